/*
 * This room sets a finished profile beside the code, through debug information. For people there
 * are lines.h and listing.h. Compilers' profiles (source_profile.h) and coverage (coverage.h) are
 * of one binary, and start here.
 *
 * One binary's part of a profile, at the addresses that it was linked for. A kernel module
 * is not linked, so its addresses count from the start of its .text, as its symbols do.
 */
#ifndef SL_ANALYSIS_SOURCE_BINARY_H
#define SL_ANALYSIS_SOURCE_BINARY_H

#include "analysis/profile/profile.h"
#include "image/dwarf/dwarf.h"

#define SL_ELSEWHERE UINT64_MAX /* In place of an address outside the binary. */

/* A function's name, as linked. */
struct sl_linked_name {
	const char *text;
	size_t length; /* The text need not end there. */
};

/* Instructions that ran one after the other. They overlap, as a profile's blocks do. */
struct sl_binary_block {
	uint64_t first, last; /* The addresses of its first and last instructions. */
	uint64_t runs, taken;
};

/* A taken branch with at least one end in the binary. The other may be SL_ELSEWHERE. */
struct sl_binary_branch {
	uint64_t from, to;
	const struct sl_edge *edge;
};

/* How often each instruction ran, from this address up to that of the next item. */
struct sl_run_count {
	uint64_t address, count;
};

struct sl_binary_profile {
	const struct sl_profile *profile;
	struct sl_image *image;
	SL_VEC(struct sl_binary_block) blocks;	  /* By first, then last address. */
	SL_VEC(struct sl_binary_branch) branches; /* By source, then target. */
	SL_VEC(struct sl_run_count) run_counts;	  /* By address. */
	struct sl_map taken;			  /* By a branch's address. */
	struct sl_map loops; /* By a function's address: branches back to it that are no calls. */
};

/* The image that @name stands for: a path or a file's name, or if NULL the program that ran. */
enum sl_status sl_binary_choose(const struct sl_profile *profile, const char *name,
				struct sl_image **image, struct sl_error *err);
/* Whether it ran, and is an ELF file. */
bool sl_binary_ran(const struct sl_profile *profile, const struct sl_image *image);

/* @profile must have edges. Free @binary even if this fails. */
enum sl_status sl_binary_profile_init(struct sl_binary_profile *binary,
				      const struct sl_profile *profile, struct sl_image *image,
				      struct sl_error *err);
void sl_binary_profile_free(struct sl_binary_profile *binary);

/* How often the instruction at @address ran; was a taken branch; began a call of its function. */
uint64_t sl_binary_runs(const struct sl_binary_profile *binary, uint64_t address);
uint64_t sl_binary_taken(const struct sl_binary_profile *binary, uint64_t address);
uint64_t sl_binary_entries(const struct sl_binary_profile *binary, uint64_t address);
/* Whether any instruction of those @size bytes ran. */
bool sl_binary_touched(const struct sl_binary_profile *binary, uint64_t address, uint64_t size);

/* Where @address is in the image, and in its ELF file. False if it is not there. */
bool sl_binary_image_offset(const struct sl_binary_profile *binary, uint64_t address,
			    uint64_t *offset);
bool sl_binary_file_offset(const struct sl_binary_profile *binary, uint64_t address,
			   uint64_t *offset);
/* The function symbol around @address, or NULL. */
const struct sl_symbol *sl_binary_symbol(const struct sl_binary_profile *binary, uint64_t address);
/* The name of @function, whose own code, not an inlined copy, is at @address. */
struct sl_linked_name sl_binary_function_name(const struct sl_binary_profile *binary,
					      const struct sl_source_function *function,
					      uint64_t address);

struct sl_linked_name sl_linked_name(const char *text);
/* Without the ending that a compiler gives a clone or a part, such as ".isra.0" or ".cold". */
struct sl_linked_name sl_name_of_original(struct sl_linked_name name);
int sl_linked_name_compare(struct sl_linked_name a, struct sl_linked_name b);

#endif
