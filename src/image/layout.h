/*
 * Layouts: what an address space holds at one time. A layout is a search tree that shares its nodes
 * with the layouts that it came from, so keeping every version, in every process, costs little.
 */
#ifndef SL_IMAGE_LAYOUT_H
#define SL_IMAGE_LAYOUT_H

#include "image/image.h"

#define SL_MAX_LAYOUT_NODES (UINT32_C(1) << 26)

struct sl_mapping {
	uint64_t start, end;
	struct sl_image *image;
	uint64_t offset; /* Of .start, in the image. */
	/* What the capture says is here instead of the image's bytes, or NULL. */
	const uint8_t *patch;
};

/* Names a tree. 0 is the empty one. */
typedef uint32_t sl_layout;

/* Holds the nodes of all layouts. All zeroes is an empty one. */
struct sl_layouts {
	SL_VEC(struct sl_layout_node) nodes;
	size_t frozen; /* Nodes below this index may be shared, so are copied to be changed. */
	bool failed;   /* Memory ran out. */
};

/* From now on, every layout that exists stays as it is. */
void sl_layouts_freeze(struct sl_layouts *layouts);
void sl_layouts_free(struct sl_layouts *layouts);

/* Returns @layout with @mapping on top. Unless it was frozen, the old layout is used up. */
sl_layout sl_layout_add(struct sl_layouts *layouts, sl_layout layout,
			const struct sl_mapping *mapping);
/* The first mapping that ends after @address, or NULL. Valid until the next addition. */
const struct sl_mapping *sl_layout_from(const struct sl_layouts *layouts, sl_layout layout,
					uint64_t address);
/* The mapping that holds @address, or NULL. */
const struct sl_mapping *sl_layout_at(const struct sl_layouts *layouts, sl_layout layout,
				      uint64_t address);

/* The part of @mapping from @start to @end, which must overlap it. */
struct sl_mapping sl_mapping_clip(struct sl_mapping mapping, uint64_t start, uint64_t end);
/* The @size bytes of code at @address, or NULL. @mapping holds that, or is all zeroes. */
const uint8_t *sl_mapping_bytes(const struct sl_mapping *mapping, uint64_t address, size_t size);

#endif
