#include "image/elf/go_table.h"

#define ABSENT	    UINT32_MAX
#define HEADER_SIZE 8 /* Before its words: the magic number, two zeroes and two sizes. */

/* A function's record has its entry, and then these fields of 32 bits. */
enum {
	FIELD_NAME,
	FIELD_STACK_SIZES = 3,
	FIELD_FILES,
	FIELD_LINES,
	FIELD_LIST_COUNT,
	FIELD_UNIT,
	FIELD_LINE,
	MAX_FIELDS = 10
};

#define LIST_OF_CALLS 2 /* Among the further lists that follow a record. */

/* Words of the runtime's "moduledata". What precedes the base of calls varies with the release. */
enum {
	MODULE_HEADER,
	MODULE_NAMES,
	MODULE_TEXT = 22,
	MODULE_FIRST_BASE = 38,
	MODULE_WORDS = 48
};

struct sl_go_layout {
	uint32_t magic;
	bool has_parts; /* The header gives their offsets, and each unit has its own files. */
	bool relative;	/* Entries and data are offsets of 32 bits, and not addresses. */
	uint8_t fields; /* The top byte of the last one counts the function's data. */
	uint8_t calls;	/* Which of those data is the list of inlined calls. */
	uint8_t call_size, call_name, call_site, call_line; /* In bytes. */
};

static const struct sl_go_layout layouts[] = {
	{ 0xfffffffb, false, false, 8, 4, 20, 12, 16, 0 }, /* Go 1.2 */
	{ 0xfffffffa, true, false, 9, 3, 20, 12, 16, 0 },  /* Go 1.16 */
	{ 0xfffffff0, true, true, 9, 3, 20, 12, 16, 0 },   /* Go 1.18 */
	{ 0xfffffff1, true, true, 10, 3, 16, 4, 8, 12 },   /* Go 1.20 */
};

/* Reading */

static struct sl_scanner from(struct sl_scanner bytes, uint64_t offset)
{
	sl_take(&bytes, offset);
	return bytes;
}

/* To the end of the segment. */
static struct sl_scanner bytes_at(const struct sl_elf *elf, uint64_t address)
{
	SL_VEC_EACH(segment, &elf->segments)
		if (address - segment->address < segment->size)
			return from((struct sl_scanner){ .at = elf->data + segment->offset,
							 .left = segment->size },
				    address - segment->address);
	return (struct sl_scanner){ .overrun = true };
}

static uint64_t take_word(const struct sl_go_table *table, struct sl_scanner *bytes)
{
	return table->word_size == 8 ? sl_take64(bytes) : sl_take32(bytes);
}

static size_t place_size(const struct sl_go_table *table)
{
	return table->layout->relative ? 4 : table->word_size;
}

static uint64_t take_place(const struct sl_go_table *table, struct sl_scanner *bytes)
{
	return table->layout->relative ? sl_take32(bytes) : take_word(table, bytes);
}

/* NULL unless a text begins at @offset. */
static const char *text_at(struct sl_scanner texts, uint32_t offset)
{
	struct sl_scanner rest = from(texts, offset);
	const char *text = sl_take_text(&rest);

	return *text ? text : NULL;
}

/* Lists */

static struct sl_go_list list_at(const struct sl_go_table *table, uint32_t offset, uint64_t entry)
{
	return (struct sl_go_list){ from(table->lists, offset ? offset : UINT64_MAX), entry, -1 };
}

/* Each step is a change of value, with its sign in the lowest bit, and a length. */
static bool step(const struct sl_go_table *table, struct sl_go_list *list, bool is_first)
{
	const uint32_t change = (uint32_t)sl_take_varint(&list->bytes);
	const uint32_t length = (uint32_t)sl_take_varint(&list->bytes);

	if ((!change && !is_first) || !length)
		return false;
	list->value = (int32_t)((uint32_t)list->value + (-(change & 1) ^ change >> 1));
	list->end += (uint64_t)length * table->instruction_size;
	return true;
}

static void finish(struct sl_go_list *list)
{
	*list = (struct sl_go_list){ .end = UINT64_MAX, .value = -1 };
}

static struct sl_go_list begin_list(const struct sl_go_table *table, uint32_t offset,
				    uint64_t entry)
{
	struct sl_go_list list = list_at(table, offset, entry);

	if (!step(table, &list, true))
		finish(&list);
	return list;
}

void sl_go_list_seek(const struct sl_go_table *table, struct sl_go_list *list, uint64_t address)
{
	while (list->end <= address && list->end != UINT64_MAX)
		if (!step(table, list, false))
			finish(list);
}

/* Functions */

static uint64_t entry_of(const struct sl_go_table *table, size_t index)
{
	struct sl_scanner row = from(table->index, index * 2 * place_size(table));

	return table->text + take_place(table, &row);
}

/* Padding, or C code, may lie before the next function. The list of stack sizes ends with this. */
static uint64_t size_of(const struct sl_go_table *table, uint32_t stack_sizes, uint64_t room)
{
	struct sl_go_list list = begin_list(table, stack_sizes, 0);

	while (list.end < room && step(table, &list, false))
		continue;
	return SL_MIN(list.end, room);
}

/* @rest is what follows the record's fields: its further lists, and then its data. */
static void find_calls(const struct sl_go_table *table, const uint32_t *fields,
		       struct sl_scanner rest, struct sl_go_function *function)
{
	const struct sl_go_layout *layout = table->layout;
	struct sl_scanner lists = sl_take_part(&rest, (uint64_t)fields[FIELD_LIST_COUNT] * 4);
	uint64_t place;

	finish(&function->calls);
	if (!table->has_calls || fields[layout->fields - 1] >> 24 <= layout->calls)
		return;
	if (place_size(table) == 8 && (table->records.left - rest.left) % 8)
		sl_take32(&rest);
	sl_take_array(&rest, layout->calls, place_size(table));
	place = take_place(table, &rest);
	if (rest.overrun || place == (layout->relative ? ABSENT : 0))
		return;
	function->first_call = table->call_base + place;
	sl_take_array(&lists, LIST_OF_CALLS, 4);
	function->calls = begin_list(table, sl_take32(&lists), function->entry);
}

bool sl_go_function(const struct sl_go_table *table, size_t index, struct sl_go_function *function)
{
	struct sl_scanner row = from(table->index, index * 2 * place_size(table)), record;
	const uint64_t entry = table->text + take_place(table, &row);
	const uint64_t room = entry_of(table, index + 1) - entry;
	uint32_t fields[MAX_FIELDS] = { 0 };

	record = from(table->records, take_place(table, &row));
	take_place(table, &record);
	for (size_t i = 0; i < table->layout->fields; i++)
		fields[i] = sl_take32(&record);
	if (record.overrun || !room || room > bytes_at(table->elf, entry).left)
		return false;
	*function = (struct sl_go_function){
		.name = text_at(table->names, fields[FIELD_NAME]),
		.entry = entry,
		.size = size_of(table, fields[FIELD_STACK_SIZES], room),
		.line = table->has_declarations ? fields[FIELD_LINE] : 0,
		.unit = table->layout->has_parts ? fields[FIELD_UNIT] : 0,
		.files = begin_list(table, fields[FIELD_FILES], entry),
		.lines = begin_list(table, fields[FIELD_LINES], entry),
	};
	find_calls(table, fields, record, function);
	return function->name;
}

bool sl_go_function_at(const struct sl_go_table *table, uint64_t address,
		       struct sl_go_function *function)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (entry_of(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && sl_go_function(table, low - 1, function) &&
	       address - function->entry < function->size;
}

bool sl_go_call(const struct sl_go_table *table, const struct sl_go_function *function,
		int32_t index, struct sl_go_call *call)
{
	const struct sl_go_layout *layout = table->layout;
	struct sl_scanner calls;
	const uint8_t *bytes;

	if (index < 0 || !function->first_call)
		return false;
	calls = from(bytes_at(table->elf, function->first_call),
		     (uint64_t)index * layout->call_size);
	bytes = sl_take(&calls, layout->call_size);
	if (!bytes)
		return false;
	*call = (struct sl_go_call){
		.name = text_at(table->names, sl_load32(bytes + layout->call_name)),
		.line = layout->call_line ? sl_load32(bytes + layout->call_line) : 0,
		.site = function->entry + sl_load32(bytes + layout->call_site),
	};
	return call->name && call->site - function->entry < function->size;
}

const char *sl_go_file(const struct sl_go_table *table, const struct sl_go_function *function,
		       int32_t index)
{
	struct sl_scanner row =
		from(table->units, ((uint64_t)function->unit + (uint32_t)index) * 4);
	const uint32_t offset = sl_take32(&row);

	return index < 0 || row.overrun ? NULL : text_at(table->files, offset);
}

/* The runtime's record of the module */

struct module {
	uint64_t words[MODULE_WORDS];
};

/* The relocations that the loader applies. lld leaves their values out of the data itself. */
static Elf_Data *relocations_of(const struct sl_elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = sl_elf_section(elf, ".rela.dyn", &header);

	return elf_getdata(section ? section : sl_elf_section(elf, ".rela", &header), NULL);
}

/* False unless the words at @address begin by pointing to the table's header and to its names. */
static bool read_module(const struct sl_go_table *table, uint64_t address, const uint8_t *header,
			Elf_Data *relocations, struct module *module)
{
	struct sl_scanner bytes = bytes_at(table->elf, address);
	GElf_Rela relocation;

	for (size_t i = 0; i < MODULE_WORDS; i++)
		module->words[i] = take_word(table, &bytes);
	for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
		const uint64_t word = (relocation.r_offset - address) / table->word_size;

		if (word < MODULE_WORDS && !GELF_R_SYM(relocation.r_info))
			module->words[word] = (uint64_t)relocation.r_addend;
	}
	return bytes_at(table->elf, module->words[MODULE_HEADER]).at == header &&
	       bytes_at(table->elf, module->words[MODULE_NAMES]).at == table->names.at;
}

/* No symbol is left to name it, so it is known by its pointer to the table at @start. */
static bool find_module(const struct sl_go_table *table, uint64_t start, struct module *module)
{
	const uint8_t *header = bytes_at(table->elf, start).at;
	Elf_Data *relocations = relocations_of(table->elf);
	GElf_Rela relocation;

	SL_VEC_EACH(segment, &table->elf->segments) {
		struct sl_scanner bytes = bytes_at(table->elf, segment->address);

		for (uint64_t at = segment->address; segment->flags & PF_W && bytes.left;
		     at += table->word_size)
			if (take_word(table, &bytes) == start &&
			    read_module(table, at, header, NULL, module))
				return true;
	}
	for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++)
		if ((uint64_t)relocation.r_addend == start)
			return read_module(table, relocation.r_offset, header, relocations, module);
	return false;
}

/* Whether the first inlined calls make sense: each has a whole name, and lies in its caller. */
static bool calls_fit(const struct sl_go_table *table)
{
	size_t checked = 0;

	for (size_t i = 0; i < table->count && checked < 16; i++) {
		struct sl_go_function function;
		struct sl_go_call call;

		if (!sl_go_function(table, i, &function) || !function.first_call)
			continue;
		if (!sl_go_call(table, &function, 0, &call) ||
		    (const uint8_t *)call.name == table->names.at ||
		    (table->layout->has_parts && call.name[-1]))
			return false;
		checked++;
	}
	return checked;
}

static void find_bases(struct sl_go_table *table, uint64_t start)
{
	struct module module;

	table->has_calls = true;
	if (table->layout->relative && find_module(table, start, &module)) {
		table->text = module.words[MODULE_TEXT];
		for (size_t i = MODULE_FIRST_BASE; i < MODULE_WORDS; i++) {
			table->call_base = module.words[i];
			if (calls_fit(table))
				return;
		}
	}
	table->has_calls = !table->layout->relative && calls_fit(table);
}

/* The header */

/* Before Go 1.16 the index follows the count, and all offsets are from the start. */
static void find_old_parts(struct sl_go_table *table, struct sl_scanner whole)
{
	struct sl_scanner end;

	table->index = from(whole, HEADER_SIZE + (uint64_t)table->word_size);
	end = from(table->index, (table->count * 2 + 1) * table->word_size);
	table->units = from(whole, sl_take32(&end));
	table->records = table->names = table->files = table->lists = whole;
}

static void find_parts(struct sl_go_table *table, struct sl_scanner whole)
{
	struct sl_scanner words = from(whole, HEADER_SIZE + 2 * (uint64_t)table->word_size);

	if (table->layout->relative)
		table->text = take_word(table, &words);
	table->names = from(whole, take_word(table, &words));
	table->units = from(whole, take_word(table, &words));
	table->files = from(whole, take_word(table, &words));
	table->lists = from(whole, take_word(table, &words));
	table->index = table->records = from(whole, take_word(table, &words));
}

static bool ascends(const struct sl_go_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		if (entry_of(table, i) > entry_of(table, i + 1))
			return false;
	return true;
}

static const struct sl_go_layout *layout_of(const uint8_t *header)
{
	const uint8_t instruction_size = header[6], word_size = header[7];

	if (sl_load16(header + 4) || !instruction_size || instruction_size > 4 ||
	    (word_size != 4 && word_size != 8))
		return NULL;
	for (size_t i = 0; i < SL_COUNT(layouts); i++)
		if (layouts[i].magic == sl_load32(header))
			return &layouts[i];
	return NULL;
}

static bool read_table(const struct sl_elf *elf, uint64_t start, struct sl_go_table *table)
{
	const struct sl_scanner whole = bytes_at(elf, start);
	struct sl_scanner words = whole;
	const uint8_t *header = sl_take(&words, HEADER_SIZE);
	struct sl_go_function any;

	*table = (struct sl_go_table){ elf, header ? layout_of(header) : NULL, .count = 0 };
	if (!table->layout)
		return false;
	table->instruction_size = header[6];
	table->word_size = header[7];
	table->has_declarations = table->layout->call_line;
	table->count = take_word(table, &words);
	if (!table->count || table->count > whole.left)
		return false;
	if (table->layout->has_parts)
		find_parts(table, whole);
	else
		find_old_parts(table, whole);
	if ((table->count * 2 + 1) * place_size(table) > table->index.left || !ascends(table))
		return false;
	find_bases(table, start);
	return sl_go_function(table, table->count / 2, &any);
}

/* An external linker merges the table of a PIE or a library into other data. */
static bool search(const struct sl_elf *elf, struct sl_go_table *table)
{
	unsigned int tries = 16;

	SL_VEC_EACH(segment, &elf->segments) {
		for (uint64_t at = -segment->address % 4; at + HEADER_SIZE <= segment->size;
		     at += 4) {
			if (!layout_of(elf->data + segment->offset + at))
				continue;
			if (read_table(elf, segment->address + at, table))
				return true;
			if (!--tries)
				return false;
		}
	}
	return false;
}

/* Some tools drop or garble the names of sections. Go's note of its build ID remains. */
static bool may_be_go(const struct sl_elf *elf)
{
	const size_t owner = sizeof(GElf_Nhdr);
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; gelf_getphdr(elf->handle, i, &segment); i++)
		if (segment.p_type == PT_NOTE &&
		    sl_fits(segment.p_offset, owner + sizeof("Go"), elf->size) &&
		    memcmp(elf->data + segment.p_offset + owner, "Go", sizeof("Go")) == 0)
			return true;
	return sl_elf_section(elf, ".go.buildinfo", &header);
}

struct sl_go_table sl_go_table_of(const struct sl_elf *elf)
{
	struct sl_go_table table;
	GElf_Shdr header;
	bool found;

	if (sl_elf_section(elf, ".gopclntab", &header) ||
	    sl_elf_section(elf, ".data.rel.ro.gopclntab", &header))
		found = read_table(elf, header.sh_addr, &table);
	else
		found = may_be_go(elf) && search(elf, &table);
	return found ? table : (struct sl_go_table){ 0 };
}
