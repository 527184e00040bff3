#include "image/dwarf/package.h"

#include "base/bits.h"
#include "base/bytes.h"

#define MAX_SECTIONS 8

/* What the columns of the index are called. 8 is another section before version 5. */
enum {
	COLUMN_STRING_OFFSETS = 6,
	COLUMN_RANGE_LISTS = 8,
};

static const char *const columns[] = {
	[1] = ".debug_info.dwo",
	[3] = ".debug_abbrev.dwo",
	[4] = ".debug_line.dwo",
	[COLUMN_STRING_OFFSETS] = ".debug_str_offsets.dwo",
	[COLUMN_RANGE_LISTS] = ".debug_rnglists.dwo",
};

/* Writing an ELF file */

struct builder {
	struct sl_buffer *out, names;
	Elf64_Shdr sections[MAX_SECTIONS + 2];
	uint16_t count;
};

static struct builder begin(struct sl_buffer *out)
{
	struct builder builder = { out, .count = 1 };

	sl_buffer_add(out, NULL, sizeof(Elf64_Ehdr));
	sl_buffer_add(&builder.names, NULL, 1);
	return builder;
}

static void add_section(struct builder *builder, const char *name, const void *bytes, size_t size)
{
	if (builder->count > MAX_SECTIONS)
		return;
	builder->sections[builder->count++] =
		(Elf64_Shdr){ (uint32_t)builder->names.size, SHT_PROGBITS,
			      .sh_offset = builder->out->size, .sh_size = size };
	sl_buffer_add(&builder->names, name, strlen(name) + 1);
	sl_buffer_add(builder->out, bytes, size);
}

static void finish(struct builder *builder)
{
	struct sl_buffer *out = builder->out;
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_REL,
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(header),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = (uint16_t)(builder->count + 1),
		.e_shstrndx = builder->count,
	};

	builder->sections[builder->count] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
							  .sh_offset = out->size,
							  .sh_size = builder->names.size };
	sl_buffer_add(out, builder->names.data, builder->names.size);
	sl_buffer_align(out, 8);
	header.e_shoff = out->size;
	sl_buffer_add(out, builder->sections, header.e_shnum * sizeof(Elf64_Shdr));
	out->failed |= builder->names.failed;
	if (!out->failed)
		memcpy(out->data, &header, sizeof(header));
	sl_buffer_free(&builder->names);
}

void sl_package_make_empty(struct sl_buffer *file)
{
	struct builder builder = begin(file);

	add_section(&builder, ".debug_line", NULL, sizeof(uint32_t));
	finish(&builder);
}

/* Reading the package */

static struct sl_scanner section_of(const struct sl_dwarf_file *package, const struct sl_elf *elf,
				    const char *name)
{
	const Elf_Data *data = sl_dwarf_file_section(package, elf, name);

	return data ? (struct sl_scanner){ .at = data->d_buf, .left = data->d_size }
		    : (struct sl_scanner){ 0 };
}

/* All the units share one table of strings, so this unit's are copied out and numbered anew. */
static void add_strings(struct builder *builder, struct sl_scanner offsets, struct sl_scanner all,
			bool has_header)
{
	const size_t width =
		has_header && offsets.left >= 4 && sl_load32(offsets.at) == UINT32_MAX ? 8 : 4;
	struct sl_buffer strings = { 0 }, moved = { 0 };

	if (has_header)
		sl_buffer_add(&moved, sl_take(&offsets, 2 * width), 2 * width);
	/* No string is listed twice, so only damage makes the copy larger than the table. */
	while (offsets.left >= width && strings.size <= all.left) {
		struct sl_scanner rest = all;
		const uint64_t now = strings.size;
		const char *text;

		sl_take(&rest, width == 8 ? sl_take64(&offsets) : sl_take32(&offsets));
		text = sl_take_text(&rest);
		sl_buffer_add(&moved, &now, width);
		sl_buffer_add(&strings, text, strlen(text) + 1);
	}
	add_section(builder, columns[COLUMN_STRING_OFFSETS], moved.data, moved.size);
	add_section(builder, ".debug_str.dwo", strings.data, strings.size);
	builder->out->failed |= strings.failed || moved.failed;
	sl_buffer_free(&strings);
	sl_buffer_free(&moved);
}

/* The unit's row, from 1; or 0. The table is hashed as section 7.3.5.3 of DWARF 5 says. */
static uint32_t find_row(struct sl_scanner *index, uint32_t slots, uint64_t unit_id)
{
	const uint8_t *ids = sl_take_array(index, slots, 8), *rows = sl_take_array(index, slots, 4);
	uint64_t slot = unit_id;

	for (uint32_t tries = 0; ids && rows && tries < slots; tries++, slot += unit_id >> 32 | 1) {
		const uint32_t row = sl_load32(rows + 4 * (slot & (slots - 1)));

		if (!row || sl_load64(ids + 8 * (slot & (slots - 1))) == unit_id)
			return row;
	}
	return 0;
}

bool sl_package_extract(const struct sl_dwarf_file *package, const struct sl_elf *elf,
			uint64_t unit_id, struct sl_buffer *dwo)
{
	struct sl_scanner index = section_of(package, elf, ".debug_cu_index");
	const uint32_t version = sl_take32(&index), width = sl_take32(&index);
	const uint32_t units = sl_take32(&index), slots = sl_take32(&index);
	const uint32_t row = find_row(&index, slots, unit_id);
	const uint8_t *kinds = sl_take_array(&index, width, 4);
	const uint8_t *offsets = sl_take_array(&index, (uint64_t)width * units, 4);
	const uint8_t *sizes = sl_take_array(&index, (uint64_t)width * units, 4);
	struct builder builder;

	if (!row || row > units || index.overrun || width > MAX_SECTIONS ||
	    (version != 2 && version != 5))
		return false;
	builder = begin(dwo);
	for (size_t i = 0, at = (size_t)4 * width * (row - 1); i < width; i++, at += 4) {
		const uint32_t kind = sl_load32(kinds + 4 * i);
		struct sl_scanner part;

		if (kind >= SL_COUNT(columns) || !columns[kind] ||
		    (kind == COLUMN_RANGE_LISTS && version < 5))
			continue;
		part = section_of(package, elf, columns[kind]);
		sl_take(&part, sl_load32(offsets + at));
		part = sl_take_part(&part, sl_load32(sizes + at));
		if (kind == COLUMN_STRING_OFFSETS)
			add_strings(&builder, part, section_of(package, elf, ".debug_str.dwo"),
				    version == 5);
		else
			add_section(&builder, columns[kind], part.at, part.left);
	}
	finish(&builder);
	return true;
}
