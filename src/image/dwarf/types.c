#include "image/dwarf/types.h"

#include <inttypes.h>

#include "base/search.h"

/* NULL in padding. */
static const struct sl_member *member_at(const struct sl_data_type *type, uint64_t offset)
{
	const size_t count = sl_vec_count_up_to(&type->members, offset, offset);
	const struct sl_member *member = count ? &type->members.items[count - 1] : NULL;

	return member && offset - member->offset < member->type->size ? member : NULL;
}

uint64_t sl_type_field_at(const struct sl_data_type *type, uint64_t offset)
{
	uint64_t field = 0;

	while (type->has_fields) {
		const struct sl_member *member;

		if (type->element) {
			type = type->element;
			offset %= type->size;
			continue;
		}
		member = member_at(type, offset);
		if (!member)
			return field + offset;
		field += member->offset;
		offset -= member->offset;
		type = member->type;
	}
	return field;
}

void sl_type_describe(struct sl_buffer *text, const struct sl_data_type *type, uint64_t offset,
		      bool with_indexes)
{
	const struct sl_member *member;
	unsigned int arrays = 0; /* Without indexes, they show only before a field. */

	for (;;) {
		for (; type->element; offset %= type->size) {
			type = type->element;
			if (with_indexes)
				sl_buffer_printf(text, "[%" PRIu64 "]", offset / type->size);
			else
				arrays++;
		}
		member = member_at(type, offset);
		if (!member)
			return;
		for (; arrays && member->name; arrays--)
			sl_buffer_printf(text, "[]");
		if (member->name)
			sl_buffer_printf(text, ".%s", member->name);
		offset -= member->offset;
		type = member->type;
	}
}
