#include "image/parts.h"

#include "arch/a64.h"
#include "base/bytes.h"
#include "base/map.h"
#include "base/search.h"
#include "image/clone_name.h"

/* A symbol that is named like a part, and the search for its function. */
struct search {
	const struct sl_symbol *part, *whole;
	bool has_rival; /* Another function has that name too. */
	size_t next;	/* One more than the index of another with the same stem, or 0. */
};

typedef SL_VEC(struct search) search_list;

static bool list_parts(const struct sl_symbols *symbols, search_list *searches,
		       struct sl_map *by_stem)
{
	SL_VEC_EACH(symbol, &symbols->functions) {
		const bool is_local =
			symbol->kind == SL_SYMBOL_LOCAL || symbol->kind == SL_SYMBOL_LABEL;
		const size_t length = is_local ? sl_length_without_part(symbol->name) : 0;
		struct sl_map_entry *entry;

		if (!length)
			continue;
		entry = sl_map_insert_key(by_stem, (struct sl_key){ symbol->name, length });
		if (!entry ||
		    !sl_vec_push(searches, (struct search){ .part = symbol, .next = entry->value }))
			return false;
		entry->value = searches->count;
	}
	return true;
}

static bool branches_into(const struct sl_elf *elf, const struct sl_symbol *from,
			  const struct sl_symbol *to)
{
	if (!elf || !sl_elf_is_aarch64(elf) || !sl_fits(from->offset, from->size, elf->size))
		return false;
	for (uint64_t at = from->offset; at + SL_A64_SIZE <= from->offset + from->size;
	     at += SL_A64_SIZE) {
		struct sl_a64_flow flow = sl_a64_flow(sl_load32(elf->data + at));

		if (flow.class & SL_A64_DIRECT &&
		    at + (uint64_t)flow.offset - to->offset < to->size)
			return true;
	}
	return false;
}

static void consider(struct search *search, const struct sl_symbol *function,
		     const struct sl_elf *elf)
{
	if (!function || function == search->whole || function == search->part)
		return;
	search->has_rival |= search->whole != NULL;
	if (!search->whole || branches_into(elf, function, search->part))
		search->whole = function;
}

static void look_among(const struct sl_symbols *symbols, const sl_symbol_list *names,
		       const struct sl_elf *elf, const struct sl_map *by_stem,
		       struct search *searches)
{
	SL_VEC_EACH(symbol, names) {
		const struct sl_map_entry *entry = sl_map_find_key(
			by_stem, (struct sl_key){ symbol->name, strlen(symbol->name) });

		for (size_t next = entry ? entry->value : 0; next; next = searches[next - 1].next)
			consider(&searches[next - 1], sl_symbols_at(symbols, symbol->offset), elf);
	}
}

bool sl_symbols_find_parts(struct sl_symbols *symbols, const struct sl_elf *elf)
{
	struct sl_map by_stem = { 0 };
	search_list searches = { 0 };
	bool ok = list_parts(symbols, &searches, &by_stem);

	symbols->parts.count = 0;
	if (ok && searches.count) {
		look_among(symbols, &symbols->functions, elf, &by_stem, searches.items);
		look_among(symbols, &symbols->aliases, elf, &by_stem, searches.items);
	}
	SL_VEC_EACH(search, &searches)
		if (ok && search->whole &&
		    (!search->has_rival || branches_into(elf, search->whole, search->part)))
			ok = sl_vec_push(&symbols->parts,
					 (struct sl_part){ search->part->offset, search->part,
							   search->whole });
	/* A part can have parts, as in "work.part.0.cold". */
	SL_VEC_EACH(part, &symbols->parts)
		part->whole = sl_symbols_whole(symbols, part->whole);
	sl_vec_free(&searches);
	sl_map_free(&by_stem);
	return ok;
}

const struct sl_symbol *sl_symbols_whole(const struct sl_symbols *symbols,
					 const struct sl_symbol *symbol)
{
	const size_t end = symbol ? sl_vec_count_up_to(&symbols->parts, offset, symbol->offset) : 0;
	const struct sl_part *part = end ? &symbols->parts.items[end - 1] : NULL;

	return part && part->symbol == symbol ? part->whole : symbol;
}

const struct sl_symbol *sl_symbols_next_part(const struct sl_symbols *symbols,
					     const struct sl_symbol *whole,
					     const struct sl_symbol *after)
{
	size_t i = after == whole ? 0 : sl_vec_count_up_to(&symbols->parts, offset, after->offset);

	for (; i < symbols->parts.count; i++)
		if (symbols->parts.items[i].whole == whole &&
		    symbols->parts.items[i].symbol != whole)
			return symbols->parts.items[i].symbol;
	return NULL;
}
