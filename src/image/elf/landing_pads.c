#include "image/elf/landing_pads.h"

#include <dwarf.h>

#include "base/scanner.h"
#include "image/elf/frame_index.h"

#define FORMAT_BITS   0x0f
#define RELATIVE_BITS 0x70

struct section {
	struct sl_scanner all;
	uint64_t address;
};

/* How the entries that share a CIE write their addresses. */
struct encodings {
	uint8_t code, table;
};

static struct section find_section(const struct sl_elf *elf, const char *name)
{
	GElf_Shdr header;
	const uint8_t *bytes = sl_elf_section_bytes(elf, name, &header);

	return bytes ? (struct section){ { .at = bytes, .left = header.sh_size }, header.sh_addr }
		     : (struct section){ 0 };
}

static uint8_t take_byte(struct sl_scanner *scanner)
{
	const uint8_t *byte = sl_take(scanner, 1);

	return byte ? *byte : 0;
}

static uint64_t take_number(struct sl_scanner *scanner, uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_uleb128:
		return sl_take_varint(scanner);
	case DW_EH_PE_udata4:
		return sl_take32(scanner);
	case DW_EH_PE_sdata4:
		return (uint64_t)sl_sign_extend(sl_take32(scanner), 32);
	default:
		return sl_take64(scanner);
	}
}

static uint64_t take_address(struct sl_scanner *scanner, uint8_t encoding, const struct section *in)
{
	uint64_t here = in->address + (uint64_t)(scanner->at - in->all.at);

	return take_number(scanner, encoding) +
	       ((encoding & RELATIVE_BITS) == DW_EH_PE_pcrel ? here : 0);
}

static struct encodings read_cie(const struct section *frames, uint64_t offset)
{
	struct encodings encodings = { DW_EH_PE_absptr, DW_EH_PE_omit };
	struct sl_scanner cie = frames->all;
	const char *letters;

	sl_take(&cie, offset);
	sl_take(&cie, 9); /* Its length, ID and version. */
	letters = sl_take_text(&cie);
	for (int i = 0; i < 4; i++) /* Two alignments, a register, and the size of what follows. */
		sl_take_varint(&cie);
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

/* The entries that may describe @call: one, unless there is no index to find it by. */
static struct sl_scanner likely_entries(const struct sl_elf *elf, const struct section *frames,
					uint64_t call)
{
	struct sl_frame_index index = sl_frame_index_of(elf);
	struct sl_scanner rest = frames->all, length;

	if (!index.count)
		return rest;
	sl_take(&rest, sl_frame_index_find(&index, call) - frames->address);
	length = rest;
	return sl_take_part(&rest, sizeof(uint32_t) + sl_take32(&length));
}

/* The address of the table of the function around @call, whose *@start it sets; or 0. */
static uint64_t find_table(const struct sl_elf *elf, uint64_t call, uint64_t *start)
{
	const struct section frames = find_section(elf, ".eh_frame");
	struct encodings encodings = { 0 };
	uint64_t known_cie = UINT64_MAX;

	for (struct sl_scanner rest = likely_entries(elf, &frames, call); rest.left;) {
		struct sl_scanner entry = sl_take_part(&rest, sl_take32(&rest));
		const uint8_t *field = entry.at;
		uint32_t back = sl_take32(&entry);
		uint64_t cie;

		if (!back)
			continue;
		cie = (uint64_t)(field - frames.all.at) - back;
		if (cie != known_cie)
			encodings = read_cie(&frames, known_cie = cie);
		if (encodings.table == DW_EH_PE_omit)
			continue;
		*start = take_address(&entry, encodings.code, &frames);
		if (call - *start < take_number(&entry, encodings.code) && sl_take_varint(&entry))
			return take_address(&entry, encodings.table, &frames);
	}
	return 0;
}

/* @call counts from the start of the function. So do the pads, unless they have been moved out. */
static bool table_has(const struct section *tables, uint64_t at, uint64_t function, uint64_t call,
		      uint64_t pad)
{
	struct sl_scanner table = tables->all;
	uint8_t encoding;

	sl_take(&table, at - tables->address);
	encoding = take_byte(&table);
	pad -= encoding == DW_EH_PE_omit ? function : take_address(&table, encoding, tables);
	if (take_byte(&table) != DW_EH_PE_omit)
		sl_take_varint(&table);
	encoding = take_byte(&table);
	for (table = sl_take_part(&table, sl_take_varint(&table)); table.left;
	     sl_take_varint(&table)) {
		uint64_t start = take_number(&table, encoding),
			 size = take_number(&table, encoding);

		if (take_number(&table, encoding) == pad && call - start < size)
			return true;
	}
	return false;
}

bool sl_elf_lands_at(const struct sl_elf *elf, uint64_t call, uint64_t pad)
{
	struct section tables;
	uint64_t address, start = 0, table;

	if (!elf || !sl_elf_address_of(elf, call, &address))
		return false;
	tables = find_section(elf, ".gcc_except_table");
	table = tables.all.left ? find_table(elf, address, &start) : 0;
	return table && table_has(&tables, table, start, address - start, address + pad - call);
}
