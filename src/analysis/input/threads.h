/* The thread table: threads, numbered as they are met. It outlives their captures. */
#ifndef SL_ANALYSIS_INPUT_THREADS_H
#define SL_ANALYSIS_INPUT_THREADS_H

#include "capture/capture.h"

/* Its fields are its key, so it has no padding. */
struct sl_thread_entry {
	uint64_t born, process_born; /* IDs are used again, so these tell their bearers apart. */
	int32_t pid, tid;	     /* SL_NO_THREAD if the capture does not say who ran. */
	int64_t cpu; /* Unknown threads are told apart by their CPU. Else SL_NO_CPU. */
	char name[16], process_name[16]; /* Either may be empty. A process has its leader's. */
};

/* All zeroes is an empty one. */
struct sl_threads {
	SL_VEC(struct sl_thread_entry) all; /* By number. */
	struct sl_map numbers;
};

/* @thread is NULL if it is not known, and only then does @cpu matter. */
enum sl_status sl_threads_number(struct sl_threads *threads, const struct sl_thread *thread,
				 int32_t cpu, uint32_t *number, struct sl_error *err);
void sl_threads_free(struct sl_threads *threads);

struct sl_thread_text {
	char text[48];
};

/* Meant to be used in place: sl_thread_title(entry).text is like "sqlite3 (1234)". */
struct sl_thread_text sl_thread_title(const struct sl_thread_entry *entry);

#endif
