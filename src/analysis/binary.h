/* One binary's part of a profile, at the addresses that it was linked for. */
#ifndef SL_ANALYSIS_BINARY_H
#define SL_ANALYSIS_BINARY_H

#include "analysis/profile.h"

/* Instructions that ran one after the other. Passages overlap as a profile's blocks do. */
struct sl_passage {
	uint64_t first, last; /* The addresses of its first and last instructions. */
	uint64_t runs, taken;
};

/* A taken branch with at least one end in the binary. An end that is elsewhere is 0. */
struct sl_transfer {
	uint64_t from, to;
	const struct sl_edge *edge;
};

/* From here up to the next level, each instruction ran this often. */
struct sl_level {
	uint64_t address, count;
};

struct sl_binary_profile {
	const struct sl_profile *profile;
	struct sl_image *image;
	SL_VEC(struct sl_passage) passages;   /* By first, then last address. */
	SL_VEC(struct sl_transfer) transfers; /* By source, then target. */
	SL_VEC(struct sl_level) levels;
	struct sl_map taken; /* By a branch's address. */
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

#endif
