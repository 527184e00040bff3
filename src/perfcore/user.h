/* The perf core as its users see it: the system calls, and the files of sysfs. */
#ifndef SL_PERFCORE_USER_H
#define SL_PERFCORE_USER_H

#include <sys/types.h>

#include "arch/perf.h"
#include "base/error.h"

struct sl_perf;

/* These behave as perf_event_open(), close(), ioctl(), read() and mmap() do on Linux. */
enum sl_status sl_perf_open(struct sl_perf *perf, const struct sl_perf_attr *attr, pid_t pid,
			    int cpu, int leader, int *handle, struct sl_error *err);
void sl_perf_close(struct sl_perf *perf, int handle);
enum sl_status sl_perf_ioctl(struct sl_perf *perf, int handle, unsigned long request,
			     uintptr_t argument, struct sl_error *err);
enum sl_status sl_perf_read(struct sl_perf *perf, int handle, uint64_t *words, size_t capacity,
			    size_t *count, struct sl_error *err);
/* The memory lasts until the event is closed. */
enum sl_status sl_perf_map(struct sl_perf *perf, int handle, uint64_t offset, size_t size,
			   bool writable, void **memory, struct sl_error *err);

void sl_perf_scope_triggers(struct sl_perf *perf, enum sl_trigger_scope scope);
/* Samples cost no board time, so by default nothing is throttled. */
enum sl_status sl_perf_limit_sample_rate(struct sl_perf *perf, uint64_t per_second,
					 struct sl_error *err);

/* A file's text, or NULL. */
const char *sl_perf_file(const struct sl_perf *perf, const char *path);
/* The path of each file in turn, then NULL. */
const char *sl_perf_file_path(const struct sl_perf *perf, size_t index);

#endif
