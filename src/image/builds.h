/*
 * Images that are one build under several names, as across a fleet: those with one build ID, unless
 * their files show otherwise; or with none, one path and the same contents. All zeroes is an empty
 * set.
 */
#ifndef SL_IMAGE_BUILDS_H
#define SL_IMAGE_BUILDS_H

#include "image/image.h"

struct sl_build_member {
	struct sl_image *image; /* NULL until sl_builds_unite() has seen it. */
	struct sl_image *first;

	/* These are kept up to date only in the first. */
	struct sl_image *chosen;
	struct sl_image *fullest; /* The one with the largest file, to compare others with. */
	struct sl_image *next;	  /* The first of another build with the same ID. */
	bool shares_id;
};

struct sl_builds {
	SL_VEC(struct sl_build_member) members; /* By the image's index. */
	struct sl_map first_of_key;
};

/* Replaces *@image by the first image of its build that was given here. */
enum sl_status sl_builds_unite(struct sl_builds *builds, struct sl_image **image,
			       struct sl_error *err);
/* The one that stands for the build of @image, which has been united, in whatever order. */
struct sl_image *sl_builds_chosen(const struct sl_builds *builds, const struct sl_image *image);
/* Loads the chosen ones, from the file of any copy that is to be found. */
enum sl_status sl_builds_share_files(struct sl_builds *builds, struct sl_error *err);
void sl_builds_free(struct sl_builds *builds);

#endif
