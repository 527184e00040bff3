/* Writes a perf.data of samples with branch stacks, as a CPU that records branches would give. */
#ifndef SL_CAPTURE_BRANCH_WRITER_H
#define SL_CAPTURE_BRANCH_WRITER_H

#include "base/spool.h"
#include "image/layout.h"

#define SL_BRANCH_STACK_DEPTH 64

/* Whose record it is, and when. */
struct sl_branch_stamp {
	int32_t pid, tid, cpu;
	uint64_t time;
};

/* The latest taken branches. All zeroes is an empty one. */
struct sl_branch_stack {
	struct {
		uint64_t from, to;
	} ring[SL_BRANCH_STACK_DEPTH];
	uint64_t count; /* Ever pushed. */
};

/* Set .period and leave the rest zero. Records are read in the order in which they were added. */
struct sl_branch_writer {
	uint64_t period, samples, time;
	struct sl_spool data;
	struct sl_buffer record, build_ids;
	struct sl_map has_build_id;
};

enum sl_status sl_branch_writer_name(struct sl_branch_writer *writer, struct sl_branch_stamp stamp,
				     const char *name, struct sl_error *err);
enum sl_status sl_branch_writer_map(struct sl_branch_writer *writer, struct sl_branch_stamp stamp,
				    const struct sl_mapping *mapping, struct sl_error *err);
enum sl_status sl_branch_writer_sample(struct sl_branch_writer *writer,
				       struct sl_branch_stamp stamp, uint64_t address,
				       bool in_kernel, const struct sl_branch_stack *stack,
				       struct sl_error *err);
/* Writes the file. @board is the virtual board that the trace came from, or NULL. */
enum sl_status sl_branch_writer_save(struct sl_branch_writer *writer, const char *path,
				     const char *board, struct sl_error *err);
void sl_branch_writer_free(struct sl_branch_writer *writer);

static inline bool sl_is_kernel_image(const struct sl_image *image)
{
	return image->is.kind == SL_IMAGE_KERNEL || image->is.kind == SL_IMAGE_MODULE;
}

#endif
