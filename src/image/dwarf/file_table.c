#include "image/dwarf/file_table.h"

#include <dwarf.h>

/* Returns where the value begins. A form that a line table may not have ends the table. */
static const uint8_t *take_value(struct sl_scanner *table, uint64_t form, size_t offset_size)
{
	static const uint8_t sizes[] = {
		[DW_FORM_data1] = 1, [DW_FORM_data2] = 2,   [DW_FORM_data4] = 4,
		[DW_FORM_data8] = 8, [DW_FORM_data16] = 16, [DW_FORM_strx1] = 1,
		[DW_FORM_strx2] = 2, [DW_FORM_strx3] = 3,   [DW_FORM_strx4] = 4,
	};
	const uint8_t *value = table->at;

	if (form == DW_FORM_string)
		sl_take_text(table);
	else if (form == DW_FORM_udata || form == DW_FORM_strx)
		sl_take_varint(table);
	else if (form == DW_FORM_block)
		sl_take(table, sl_take_varint(table));
	else if (form == DW_FORM_line_strp || form == DW_FORM_strp || form == DW_FORM_strp_sup ||
		 form == DW_FORM_GNU_strp_alt)
		sl_take(table, offset_size);
	else
		sl_take(table, form < SL_COUNT(sizes) && sizes[form] ? sizes[form] : UINT64_MAX);
	return table->overrun ? NULL : value;
}

static uint8_t take_byte(struct sl_scanner *table)
{
	const uint8_t *byte = sl_take(table, 1);

	return byte ? *byte : 0;
}

/* Steps through a list of folders or files, as far as the MD5 of entry @index if it has one. */
static const uint8_t *take_list(struct sl_scanner *table, size_t offset_size, uint64_t index)
{
	const unsigned int fields = take_byte(table);
	const struct sl_scanner layout = *table;
	uint64_t count;

	for (unsigned int i = 0; i < 2 * fields; i++)
		sl_take_varint(table);
	count = sl_take_varint(table);
	for (uint64_t entry = 0; fields && entry < count && !table->overrun; entry++) {
		struct sl_scanner field = layout;

		for (unsigned int i = 0; i < fields; i++) {
			const uint64_t content = sl_take_varint(&field);
			const uint64_t form = sl_take_varint(&field);
			const uint8_t *value = take_value(table, form, offset_size);

			if (entry == index && content == DW_LNCT_MD5 && form == DW_FORM_data16)
				return value;
		}
	}
	return NULL;
}

bool sl_file_table_md5(struct sl_scanner table, uint64_t index, struct sl_md5 *md5)
{
	static const struct sl_md5 none; /* What gas writes for a file that came without one. */
	const size_t offset_size = sl_take32(&table) == DWARF3_LENGTH_64_BIT ? 8 : 4;
	const uint8_t *found;

	sl_take(&table, offset_size == 8 ? 8 : 0);
	if (sl_take16(&table) < 5)
		return false;
	/* The sizes of an address, a segment and the header, and what special opcodes mean. */
	sl_take(&table, 2 + offset_size + 5);
	sl_take(&table, (uint64_t)take_byte(&table) - 1);
	take_list(&table, offset_size, UINT64_MAX);
	found = take_list(&table, offset_size, index);
	if (!found || memcmp(found, none.bytes, sizeof(none.bytes)) == 0)
		return false;
	memcpy(md5->bytes, found, sizeof(md5->bytes));
	return true;
}
