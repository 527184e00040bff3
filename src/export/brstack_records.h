/* The records that a CPU with branch records would have given, for the perf.data writer. */
#ifndef SL_EXPORT_BRSTACK_RECORDS_H
#define SL_EXPORT_BRSTACK_RECORDS_H

#include "capture/writer.h"
#include "image/address_space.h"

#define SL_BRANCH_STACK_DEPTH 64

/* Whose record it is, and when. */
struct sl_branch_stamp {
	int32_t pid, tid, cpu;
	uint64_t time;
};

/* The latest taken branches. All zeroes is an empty one. */
struct sl_branch_ring {
	struct {
		uint64_t from, to;
	} ring[SL_BRANCH_STACK_DEPTH];
	uint64_t count; /* Ever pushed. */
};

/* Set .period and leave the rest zero. Records are read in the order in which they were added. */
struct sl_brstack {
	uint64_t period, samples, time;
	struct sl_recording recording;
	struct sl_writer *writer;
	struct sl_buffer record;
	struct sl_map announced; /* The images whose build IDs the writer has, by index. */
	struct sl_map stated;	 /* By path: the identity that it was last stated to have. */
};

/* Nothing is at @path before sl_brstack_finish(). */
enum sl_status sl_brstack_open(struct sl_brstack *out, const char *path, struct sl_error *err);
enum sl_status sl_brstack_name(struct sl_brstack *out, struct sl_branch_stamp stamp,
			       const char *name, struct sl_error *err);
enum sl_status sl_brstack_map(struct sl_brstack *out, struct sl_branch_stamp stamp,
			      const struct sl_mapping *mapping, struct sl_error *err);
enum sl_status sl_brstack_sample(struct sl_brstack *out, struct sl_branch_stamp stamp,
				 uint64_t address, bool in_kernel,
				 const struct sl_branch_ring *branches, struct sl_error *err);
enum sl_status sl_brstack_state(struct sl_brstack *out, const char *name, const char *value,
				struct sl_error *err);
/* @board is the virtual board that the trace came from, or NULL. */
enum sl_status sl_brstack_finish(struct sl_brstack *out, const char *board, struct sl_error *err);
void sl_brstack_free(struct sl_brstack *out);

#endif
