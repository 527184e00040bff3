#include "image/symbols.h"

#include <stdarg.h>
#include <stdio.h>

/* Tells libiberty not to declare its own. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/bits.h"
#include "base/search.h"
#include "image/clone_name.h"
#include "image/spelling.h"

#define DIGIT_BITS 12U
#define MAX_STEM \
	4096 /* Bytes of a mangled name before "@plt". The demangler refuses far shorter. */

bool sl_symbols_add(struct sl_symbols *symbols, struct sl_symbol symbol)
{
	symbol.size = SL_MIN(symbol.size, UINT64_MAX - symbol.offset);
	return sl_vec_push(&symbols->functions, symbol);
}

bool sl_symbols_add_named(struct sl_symbols *symbols, struct sl_symbol symbol, const char *format,
			  ...)
{
	va_list values;
	char *name;
	int length;

	va_start(values, format);
	length = vasprintf(&name, format, values);
	va_end(values);
	if (length < 0)
		return false;
	if (!sl_vec_push(&symbols->names, name)) {
		free(name);
		return false;
	}
	symbol.name = name;
	return sl_symbols_add(symbols, symbol);
}

/* Among names for one address, prefers the one that a programmer would have typed. */
static int compare_symbols(const void *left, const void *right)
{
	const struct sl_symbol *a = left, *b = right;
	bool both_exported = a->kind <= SL_SYMBOL_WEAK && b->kind <= SL_SYMBOL_WEAK;

	if (a->offset != b->offset)
		return SL_COMPARE(a->offset, b->offset);
	if (a->kind != b->kind && !both_exported)
		return SL_COMPARE(a->kind, b->kind);
	if (strspn(a->name, "_") != strspn(b->name, "_"))
		return SL_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	if (a->kind != b->kind)
		return SL_COMPARE(a->kind, b->kind);
	return strcmp(a->name, b->name);
}

static bool hides(const struct sl_symbol *earlier, const struct sl_symbol *symbol)
{
	if (earlier->offset == symbol->offset)
		return true;
	return symbol->offset - earlier->offset < earlier->size &&
	       earlier->kind != SL_SYMBOL_LABEL && earlier->kind != SL_SYMBOL_UNNAMED &&
	       (symbol->kind == SL_SYMBOL_LABEL || symbol->kind == SL_SYMBOL_UNNAMED);
}

/* One pass of a radix sort, by the digit of the offset at @shift. */
static void sort_by_digit(const struct sl_symbol *from, struct sl_symbol *to, size_t count,
			  unsigned int shift)
{
	size_t places[SL_BIT(DIGIT_BITS) + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		places[(from[i].offset >> shift) % SL_BIT(DIGIT_BITS) + 1]++;
	for (size_t digit = 1; digit < SL_COUNT(places); digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].offset >> shift) % SL_BIT(DIGIT_BITS)]++] = from[i];
}

/* A large program has a hundred thousand, in the order of a hash table: too many for qsort(). */
static bool sort_symbols(sl_symbol_list *list)
{
	struct sl_symbol *spare = reallocarray(NULL, list->count + 1, sizeof(*spare));
	uint64_t differing = 0;

	if (!spare)
		return false;
	SL_VEC_EACH(symbol, list)
		differing |= symbol->offset ^ list->items->offset;
	for (unsigned int shift = differing ? (unsigned int)__builtin_ctzll(differing) : 64;
	     shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		struct sl_symbol *unsorted = list->items;

		sort_by_digit(unsorted, spare, list->count, shift);
		*list = (sl_symbol_list){ spare, list->count, list->count };
		spare = unsorted;
	}
	free(spare);
	for (size_t first = 0, end = 0; first < list->count; first = end) {
		while (end < list->count && list->items[end].offset == list->items[first].offset)
			end++;
		sl_sort(list->items + first, end - first, sizeof(*list->items), compare_symbols);
	}
	return true;
}

bool sl_symbols_sort(struct sl_symbols *symbols)
{
	struct sl_symbol *kept = NULL;
	size_t count = 0;

	if (!sort_symbols(&symbols->functions))
		return false;
	SL_VEC_EACH(symbol, &symbols->functions) {
		if (kept && hides(kept, symbol)) {
			if (symbol->kind != SL_SYMBOL_UNNAMED &&
			    strcmp(symbol->name, kept->name) != 0 &&
			    !sl_vec_push(&symbols->aliases, *symbol))
				return false;
			continue;
		}
		if (kept)
			kept->size = SL_MIN(kept->size, symbol->offset - kept->offset);
		kept = &symbols->functions.items[count++];
		*kept = *symbol;
	}
	symbols->functions.count = count;
	sl_vec_sort(&symbols->aliases, compare_symbols);
	return true;
}

void sl_symbols_free(struct sl_symbols *symbols)
{
	SL_VEC_EACH(name, &symbols->names)
		free(*name);
	sl_vec_free(&symbols->names);
	sl_vec_free(&symbols->functions);
	sl_vec_free(&symbols->aliases);
	sl_vec_free(&symbols->parts);
}

const struct sl_symbol *sl_symbols_from(const struct sl_symbols *symbols, uint64_t offset)
{
	size_t low = 0, high = symbols->functions.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct sl_symbol *symbol = &symbols->functions.items[middle];

		if (symbol->offset + symbol->size <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < symbols->functions.count ? &symbols->functions.items[low] : NULL;
}

const struct sl_symbol *sl_symbols_at(const struct sl_symbols *symbols, uint64_t offset)
{
	const struct sl_symbol *symbol = sl_symbols_from(symbols, offset);

	return symbol && symbol->offset <= offset ? symbol : NULL;
}

static bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* Where a demangled name goes, in pieces. */
struct reader {
	demangle_callbackref read;
	void (*restart)(void *context); /* Forgets the pieces so far. */
	void *context;
};

/* The forms with a callback allocate nothing, so they cannot end the process for want of memory. */
static bool demangle_stem(const char *stem, int options, struct reader reader)
{
	if (rust_demangle_callback(stem, options, reader.read, reader.context))
		return true;
	reader.restart(reader.context);
	return cplus_demangle_v3_callback(stem, options, reader.read, reader.context);
}

static bool demangle(const char *name, bool with_parameters, struct reader reader)
{
	const size_t length = strcspn(name, "@");
	const char *suffix = name + length;
	char stem[MAX_STEM];

	if (!is_mangled(name) || (*suffix && length >= sizeof(stem)))
		return false;
	if (*suffix)
		snprintf(stem, sizeof(stem), "%.*s", (int)length, name);
	if (!demangle_stem(*suffix ? stem : name, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0),
			   reader))
		return false;
	reader.read(suffix, strlen(suffix), reader.context);
	return true;
}

static void add_piece(const char *piece, size_t size, void *buffer)
{
	sl_buffer_add(buffer, piece, size);
}

static void restart_buffer(void *buffer)
{
	sl_buffer_clear(buffer);
}

void sl_demangle(struct sl_buffer *out, const char *name, bool with_parameters)
{
	struct sl_buffer plain = { 0 };

	if (demangle(name, with_parameters, (struct reader){ add_piece, restart_buffer, &plain }))
		name = sl_buffer_text(&plain);
	sl_buffer_add(out, name, strlen(name));
	out->failed |= plain.failed;
	sl_buffer_free(&plain);
}

/* What follows @start in @text, or NULL if it begins otherwise. */
static const char *past(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static void spell_piece(const char *piece, size_t size, void *spelling)
{
	sl_spelling_read(spelling, piece, size);
}

static void restart_spelling(void *context)
{
	struct sl_spelling *spelling = context;

	*spelling = (struct sl_spelling){ .typed = spelling->typed };
}

static bool demangles_to(const struct sl_symbol *symbol, const char *name, bool with_parameters)
{
	struct sl_spelling spelling = { .typed = name };

	return demangle(symbol->name, with_parameters,
			(struct reader){ spell_piece, restart_spelling, &spelling }) &&
	       sl_spelling_agrees(&spelling);
}

/* A parenthesis may begin the parameters, or be part of the name, as in "f<(kind)0>". */
static bool is_called(const struct sl_symbol *symbol, const char *name)
{
	const char *rest = past(symbol->name, name);

	if (rest && *rest == '.' && rest >= sl_clone_ending(symbol->name))
		return true;
	return sl_spells(name, symbol->name) || demangles_to(symbol, name, false) ||
	       (strchr(name, '(') && demangles_to(symbol, name, true));
}

const struct sl_symbol *sl_symbols_named(const struct sl_symbols *symbols, const char *name,
					 const struct sl_symbol *after)
{
	const sl_symbol_list *lists[] = { &symbols->functions, &symbols->aliases };

	for (size_t i = 0; i < SL_COUNT(lists); i++) {
		SL_VEC_EACH(symbol, lists[i]) {
			if (!after && is_called(symbol, name))
				return symbol;
			if (symbol == after)
				after = NULL;
		}
	}
	return NULL;
}

bool sl_symbols_goes_by(const struct sl_symbols *symbols, const struct sl_symbol *function,
			const char *name)
{
	const struct sl_symbol *aliases = symbols->aliases.items;
	size_t i = sl_vec_count_up_to(&symbols->aliases, offset, function->offset);

	while (i-- && aliases[i].offset == function->offset)
		if (is_called(&aliases[i], name))
			return true;
	return is_called(function, name);
}
