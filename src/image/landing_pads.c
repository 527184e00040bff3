#include "image/landing_pads.h"

#include <dwarf.h>

#include "base/cursor.h"

#define FORMAT_BITS   0x0f
#define RELATIVE_BITS 0x70

struct section {
	struct sl_cursor all;
	uint64_t address;
};

/* How the entries that share a CIE write their addresses. */
struct encodings {
	uint8_t code, table;
};

static struct section find_section(const struct sl_elf *elf, const char *name)
{
	GElf_Shdr header;
	const uint8_t *bytes =
		sl_elf_section(elf, name, &header) ? sl_elf_contents(elf, &header) : NULL;

	return bytes ? (struct section){ { .at = bytes, .left = header.sh_size }, header.sh_addr }
		     : (struct section){ 0 };
}

static uint8_t take_byte(struct sl_cursor *cursor)
{
	const uint8_t *byte = sl_take(cursor, 1);

	return byte ? *byte : 0;
}

static uint64_t take_leb128(struct sl_cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = take_byte(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

static uint64_t take_number(struct sl_cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_uleb128:
		return take_leb128(cursor);
	case DW_EH_PE_udata4:
		return sl_take32(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)sl_sign_extend(sl_take32(cursor), 32);
	default:
		return sl_take64(cursor);
	}
}

static uint64_t take_address(struct sl_cursor *cursor, uint8_t encoding, const struct section *in)
{
	uint64_t here = in->address + (uint64_t)(cursor->at - in->all.at);

	return take_number(cursor, encoding) +
	       ((encoding & RELATIVE_BITS) == DW_EH_PE_pcrel ? here : 0);
}

static struct encodings read_cie(const struct section *frames, uint64_t offset)
{
	struct encodings encodings = { DW_EH_PE_absptr, DW_EH_PE_omit };
	struct sl_cursor cie = frames->all;
	const char *letters;

	sl_take(&cie, offset);
	sl_take(&cie, 9); /* Its length, ID and version. */
	letters = sl_take_text(&cie);
	for (int i = 0; i < 4; i++) /* Two alignments, a register, and the size of what follows. */
		take_leb128(&cie);
	for (letters = *letters == 'z' ? letters : ""; *letters; letters++) {
		if (*letters == 'P')
			take_number(&cie, take_byte(&cie));
		else if (*letters == 'L')
			encodings.table = take_byte(&cie);
		else if (*letters == 'R')
			encodings.code = take_byte(&cie);
	}
	return encodings;
}

/* The address of the table of the function around @call, whose *@start it sets; or 0. */
static uint64_t find_table(const struct section *frames, uint64_t call, uint64_t *start)
{
	struct encodings encodings = { 0 };
	uint64_t known_cie = UINT64_MAX;

	for (struct sl_cursor rest = frames->all; rest.left;) {
		struct sl_cursor entry = sl_take_part(&rest, sl_take32(&rest));
		uint64_t offset = frames->all.left - rest.left - entry.left;
		uint32_t back = sl_take32(&entry);

		if (!back)
			continue;
		if (offset - back != known_cie)
			encodings = read_cie(frames, known_cie = offset - back);
		if (encodings.table == DW_EH_PE_omit)
			continue;
		*start = take_address(&entry, encodings.code, frames);
		if (call - *start < take_number(&entry, encodings.code) && take_leb128(&entry))
			return take_address(&entry, encodings.table, frames);
	}
	return 0;
}

/* @call and @pad count from the start of the function. */
static bool table_has(struct sl_cursor table, uint64_t call, uint64_t pad)
{
	uint8_t encoding;

	if (take_byte(&table) != DW_EH_PE_omit) /* The pads count from somewhere else. */
		return false;
	if (take_byte(&table) != DW_EH_PE_omit)
		take_leb128(&table);
	encoding = take_byte(&table);
	for (table = sl_take_part(&table, take_leb128(&table)); table.left; take_leb128(&table)) {
		uint64_t start = take_number(&table, encoding),
			 size = take_number(&table, encoding);

		if (take_number(&table, encoding) == pad && call - start < size)
			return true;
	}
	return false;
}

bool sl_elf_lands_at(const struct sl_elf *elf, uint64_t call, uint64_t pad)
{
	struct section frames, tables;
	uint64_t address, start = 0, table;

	if (!elf || !sl_elf_address_of(elf, call, &address))
		return false;
	frames = find_section(elf, ".eh_frame");
	tables = find_section(elf, ".gcc_except_table");
	table = tables.all.left ? find_table(&frames, address, &start) : 0;
	return table && sl_take(&tables.all, table - tables.address) &&
	       table_has(tables.all, address - start, address - start + pad - call);
}
