/*
 * Input that cannot be mapped as it is, because it is piped or compressed, goes through a file with
 * no name. Its size then costs no memory.
 */
#ifndef SL_BASE_SPOOL_H
#define SL_BASE_SPOOL_H

#include <stdio.h>

#include "base/file.h"

/* All zeroes is an empty one. */
struct sl_spool {
	FILE *stream;
	uint64_t size;
	uint64_t limit; /* 0 for none. */
};

enum sl_status sl_spool_add(struct sl_spool *spool, const void *bytes, size_t size,
			    struct sl_error *err);
/* Adds all that can be read from @fd. */
enum sl_status sl_spool_add_fd(struct sl_spool *spool, int fd, struct sl_error *err);
/* Writes out what was added so far, which must be something, and lends the descriptor. */
enum sl_status sl_spool_flush(struct sl_spool *spool, int *fd, struct sl_error *err);
/* Maps what was added so far. The mapping outlives the spool. */
enum sl_status sl_spool_map(struct sl_spool *spool, struct sl_file *file, struct sl_error *err);
void sl_spool_free(struct sl_spool *spool);

/* A descriptor for a new file with no name, in TMPDIR; or -1, with errno. */
int sl_open_temporary(void);

#endif
