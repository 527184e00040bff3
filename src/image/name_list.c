#include "image/name_list.h"

#include <ctype.h>

#include "base/bits.h"
#include "base/map.h"

/* kallsyms gives no sizes, and nothing follows the last function of a module. */
#define MAX_FUNCTION_SIZE (64 * SL_KIB)
#define MAX_NAME	  4096

struct span {
	const char *at;
	size_t size;
};

static struct span span_of(const struct sl_file *text)
{
	return (struct span){ (const char *)text->data, text->size };
}

static struct span cut(struct span *text, size_t size)
{
	struct span front = { text->at, size };

	text->at += size;
	text->size -= size;
	return front;
}

static void skip_blanks(struct span *text)
{
	while (text->size && isspace((unsigned char)*text->at))
		cut(text, 1);
}

static bool next_line(struct span *text, struct span *line)
{
	const char *end;

	skip_blanks(text);
	if (!text->size)
		return false;
	end = memchr(text->at, '\n', text->size);
	*line = cut(text, end ? (size_t)(end - text->at) : text->size);
	line->size = SL_MIN(line->size - (line->at[line->size - 1] == '\r'), MAX_NAME);
	return true;
}

static struct span next_word(struct span *line)
{
	size_t size = 0;
	struct span word;

	while (size < line->size && !isspace((unsigned char)line->at[size]))
		size++;
	word = cut(line, size);
	skip_blanks(line);
	return word;
}

/* 0 if it is not a number. */
static uint64_t next_hex(struct span *line)
{
	struct span word = next_word(line);
	uint64_t value = 0;

	if (word.size > 2 && strncasecmp(word.at, "0x", 2) == 0)
		cut(&word, 2);
	for (size_t i = 0; i < word.size; i++) {
		int digit = (unsigned char)word.at[i];

		if (!isxdigit(digit))
			return 0;
		value = value << 4 |
			(uint64_t)(digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
	}
	return value;
}

enum sl_status sl_list_jit_map(struct sl_symbols *symbols, const struct sl_file *text,
			       struct sl_error *err)
{
	struct span rest = span_of(text), line;

	while (next_line(&rest, &line)) {
		struct sl_symbol symbol = { .offset = next_hex(&line) };

		symbol.size = next_hex(&line);
		if (symbol.size && line.size &&
		    !sl_symbols_add_named(symbols, symbol, "%.*s", (int)line.size, line.at))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

/* A JIT that reuses an address lists it again, and the later line is the one to believe. */
enum sl_status sl_read_jit_map(struct sl_symbols *symbols, const struct sl_file *text,
			       struct sl_error *err)
{
	struct sl_map place_of = { 0 };
	struct sl_map_entry *place;
	size_t done = 0;
	bool whole;

	SL_TRY(sl_list_jit_map(symbols, text, err));
	while (done < symbols->functions.count &&
	       (place = sl_map_insert(&place_of, symbols->functions.items[done].offset))) {
		place->value = place->value ? place->value : place_of.count;
		symbols->functions.items[place->value - 1] = symbols->functions.items[done++];
	}
	whole = done == symbols->functions.count;
	symbols->functions.count = place_of.count;
	sl_map_free(&place_of);
	return whole && sl_symbols_sort(symbols) ? SL_OK : sl_fail_memory(err);
}

/* @tag is "[name]" or empty. File names have dashes where module names have underscores. */
static bool is_module(struct span tag, const char *module)
{
	if (module && strcmp(module, "*") == 0)
		return true;
	if (!module || tag.size != strlen(module) + 2)
		return !module && !tag.size;
	for (size_t i = 0; module[i]; i++)
		if (tag.at[i + 1] != (module[i] == '-' ? '_' : module[i]))
			return false;
	return true;
}

static bool is_code(struct span type)
{
	return type.size == 1 && type.at[0] && strchr("tTwW", type.at[0]);
}

bool sl_kallsyms_has_code(const struct sl_file *text)
{
	struct span rest = span_of(text), line;

	while (next_line(&rest, &line))
		if (next_hex(&line) && is_code(next_word(&line)))
			return true;
	return false;
}

enum sl_status sl_read_kallsyms(struct sl_symbols *symbols, const struct sl_file *text,
				const char *module, uint64_t base, struct sl_error *err)
{
	struct span rest = span_of(text), line;

	while (next_line(&rest, &line)) {
		uint64_t address = next_hex(&line);
		struct span type = next_word(&line), name = next_word(&line);
		struct sl_symbol symbol = { .offset = address - base, .size = MAX_FUNCTION_SIZE };

		if (!address || address < base || !name.size || name.at[0] == '$' ||
		    !is_code(type) || !is_module(line, module))
			continue;
		symbol.kind = type.at[0] == 'T' ? SL_SYMBOL_GLOBAL : SL_SYMBOL_LOCAL;
		if (!sl_symbols_add_named(symbols, symbol, "%.*s", (int)name.size, name.at))
			return sl_fail_memory(err);
	}
	return sl_symbols_sort(symbols) ? SL_OK : sl_fail_memory(err);
}

uint64_t sl_kallsyms_address(const struct sl_file *text, const char *name)
{
	struct span rest = span_of(text), line;

	while (next_line(&rest, &line)) {
		uint64_t address = next_hex(&line);

		next_word(&line);
		if (line.size == strlen(name) && memcmp(line.at, name, line.size) == 0)
			return address;
	}
	return 0;
}
