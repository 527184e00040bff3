/* The types of variables, so far as they say which field lies at an offset. */
#ifndef SL_IMAGE_DWARF_TYPES_H
#define SL_IMAGE_DWARF_TYPES_H

#include "base/buffer.h"
#include "base/vec.h"

struct sl_member {
	uint64_t offset;
	const char *name; /* NULL for a base class, and for the inside of a library's type. */
	const struct sl_data_type *type;
};

/* A pointer or a union is as plain as a number. */
struct sl_data_type {
	uint64_t size;
	const struct sl_data_type *element; /* Of an array, unless it has no size. */
	SL_VEC(struct sl_member) members;   /* Ascending. */
	bool has_fields;		    /* It or its elements have members. */
};

/* One offset for all the bytes of a field, in whichever element of an array. */
uint64_t sl_type_field_at(const struct sl_data_type *type, uint64_t offset);
/* Appends the way to @offset: such as "[3].position.x", or without indexes "[].position.x". */
void sl_type_describe(struct sl_buffer *text, const struct sl_data_type *type, uint64_t offset,
		      bool with_indexes);

#endif
