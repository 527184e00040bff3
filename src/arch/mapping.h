/* The mappings of a running task: one type for the feed, the board and the perf core. */
#ifndef SL_ARCH_MAPPING_H
#define SL_ARCH_MAPPING_H

#include <sys/types.h>

#include "base/bits.h"
#include "base/vec.h"

struct sl_file_id {
	dev_t device;
	ino_t inode; /* 0 for no file. */
};

static inline bool sl_file_id_equal(struct sl_file_id a, struct sl_file_id b)
{
	return a.inode == b.inode && a.device == b.device;
}

/* In the feed it has only its number. */
struct sl_mapped_file {
	const char *path; /* On the host. */
	struct sl_file_id id;
	const uint8_t *build_id;
	size_t build_id_size;
	uint32_t number; /* From 1. It serves as the generation of the inode. */
};

struct sl_task_mapping {
	uint64_t start, end;
	uint64_t offset;		   /* Of .start, in the file. */
	const struct sl_mapped_file *file; /* Borrowed. NULL if the mapping is anonymous. */
};

static inline uint64_t sl_task_mapping_offset(const struct sl_task_mapping *mapping,
					      uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

static inline bool sl_task_mapping_overlaps(const struct sl_task_mapping *mapping, uint64_t start,
					    uint64_t end)
{
	return mapping->start < end && start < mapping->end;
}

/* In order of address, and never overlapping. */
typedef SL_VEC(struct sl_task_mapping) sl_task_mappings;

/* NULL if nothing is mapped at @address. */
const struct sl_task_mapping *sl_task_mappings_find(const sl_task_mappings *mappings,
						    uint64_t address);
/* These two work as munmap() and mmap() with MAP_FIXED do. False when memory runs out. */
bool sl_task_mappings_unmap(sl_task_mappings *mappings, uint64_t start, uint64_t end);
bool sl_task_mappings_map(sl_task_mappings *mappings, struct sl_task_mapping mapping);

/* The files in which a JIT compiler lists code that is in no file. */
enum sl_jit_file_kind {
	SL_JIT_MAP,
	SL_JIT_DUMP,
	SL_JIT_FILE_KINDS
};

/* Whether Linux gives this name to memory that has no file, or none that can be opened. */
bool sl_is_anonymous_name(const char *name);

#endif
