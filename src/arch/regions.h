/*
 * The parts of an address space that TLBs and caches treat in their own way: anonymous memory,
 * which may get huge pages, and memory that other processes can map too.
 */
#ifndef SL_ARCH_REGIONS_H
#define SL_ARCH_REGIONS_H

#include "base/bits.h"
#include "base/vec.h"

#define SL_PAGE_SIZE	  4096U
#define SL_HUGE_PAGE_SIZE (2 * SL_MIB)

enum sl_region_kind {
	SL_REGION_NONE, /* Private, and in small pages. */
	SL_REGION_SHARED,
	SL_REGION_ANONYMOUS, /* Mapped at one go, so that a kernel can give it huge pages. */
	SL_REGION_HUGE,	     /* It has asked for them. */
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

/* What a system call did to a range. */
enum sl_region_change {
	SL_CHANGE_UNMAP,
	SL_CHANGE_DETACH, /* The range is the region at its start. */
	SL_CHANGE_ANONYMOUS,
	SL_CHANGE_SHARE, /* The offset is a number for its first byte, in a file or segment. */
	SL_CHANGE_SHARE_ANONYMOUS,
	SL_CHANGE_ADVISE_HUGE,
	SL_CHANGE_ADVISE_SMALL,
	SL_CHANGE_MOVE, /* The offset is the address that it came from. */
};

struct sl_region_range {
	uint64_t start, length, offset;
};

/* These two return false if there is no memory. @space numbers the address space. */
bool sl_regions_change(struct sl_regions *regions, enum sl_region_change change,
		       const struct sl_region_range *range, uint32_t space);
/* @to is empty. */
bool sl_regions_copy(struct sl_regions *to, const struct sl_regions *from);

/* The one that holds @address, or NULL. Accepts NULL. */
const struct sl_region *sl_regions_find(const struct sl_regions *regions, uint64_t address);

#endif
