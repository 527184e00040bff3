/*
 * An address space is a set of mappings that do not overlap. It is a search tree that shares its
 * nodes with the address spaces that it came from, so keeping every version of every process costs
 * little.
 */
#ifndef SL_IMAGE_ADDRESS_SPACE_H
#define SL_IMAGE_ADDRESS_SPACE_H

#include "image/image.h"

#define SL_MAX_MAPPING_NODES (UINT32_C(1) << 26)

struct sl_mapping {
	uint64_t start, end;
	struct sl_image *image;
	uint64_t offset; /* Of .start, in the image. */
	/* What the capture says is here instead of the image's bytes, or NULL. */
	const uint8_t *patch;
};

/* Names a tree. 0 is the empty one. */
typedef uint32_t sl_address_space;

/* Holds the nodes of many address spaces. All zeroes is an empty one. */
struct sl_address_spaces {
	SL_VEC(struct sl_mapping_node) nodes;
	size_t frozen; /* Nodes below this index may be shared, so are copied to be changed. */
	bool failed;   /* Memory ran out. */
};

/* From now on, every address space that exists stays as it is. */
void sl_address_spaces_freeze(struct sl_address_spaces *spaces);
void sl_address_spaces_free(struct sl_address_spaces *spaces);

/* Returns @space with @mapping on top. Unless it was frozen, the old one is used up. */
sl_address_space sl_address_space_add(struct sl_address_spaces *spaces, sl_address_space space,
				      const struct sl_mapping *mapping);
/* The first mapping that ends after @address, or NULL. Valid until the next addition. */
const struct sl_mapping *sl_address_space_from(const struct sl_address_spaces *spaces,
					       sl_address_space space, uint64_t address);
/* The last mapping that ends at or before @address, or NULL. */
const struct sl_mapping *sl_address_space_before(const struct sl_address_spaces *spaces,
						 sl_address_space space, uint64_t address);
/* The mapping that holds @address, or NULL. */
const struct sl_mapping *sl_address_space_at(const struct sl_address_spaces *spaces,
					     sl_address_space space, uint64_t address);

/* The part of @mapping from @start to @end, which must overlap it. */
struct sl_mapping sl_mapping_clip(struct sl_mapping mapping, uint64_t start, uint64_t end);
/* The @size bytes of code at @address, or NULL. @mapping holds that, or is all zeroes. */
const uint8_t *sl_mapping_bytes(const struct sl_mapping *mapping, uint64_t address, size_t size);

#endif
