/*
 * The parts of an address space that TLBs and caches treat in their own way: anonymous memory,
 * which may get huge pages, and memory that other processes can map too.
 */
#ifndef SL_ARCH_REGIONS_H
#define SL_ARCH_REGIONS_H

#include <stdint.h>

#include "base/vec.h"

enum sl_region_kind {
	SL_REGION_NONE, /* Unmapped, or a private mapping of a file. */
	SL_REGION_SHARED,
	/* Anonymous, in order of how readily they get huge pages. */
	SL_REGION_SMALL, /* MADV_NOHUGEPAGE */
	SL_REGION_ANONYMOUS,
	SL_REGION_HUGE, /* MADV_HUGEPAGE or MAP_HUGETLB */
	SL_REGION_KINDS
};

struct sl_region {
	uint64_t start, end;
	/* If shared: added to an address, this gives one number for a byte in all its mappings. */
	uint64_t offset;
	enum sl_region_kind kind;
};

/* All zeroes is empty. */
struct sl_regions {
	SL_VEC(struct sl_region) list; /* In order. */
	uint64_t version;	       /* Grows with each change. */
};

/* The one that holds @address, or NULL. Accepts NULL. */
const struct sl_region *sl_regions_find(const struct sl_regions *regions, uint64_t address);

#endif
