#include "analysis/queries/inlined_code.h"

#include "analysis/input/function_match.h"
#include "analysis/input/titles.h"
#include "analysis/stacks/inline_chains.h"
#include "base/bits.h"

struct search {
	const struct sl_hits *hits;
	const struct sl_image *image;
	struct sl_inline_chains chains;
	struct sl_function_match match;
	sl_inlined_codes *found;
};

static uint32_t chain_of(struct search *search, const struct sl_hit *hit)
{
	uint32_t count = 1;

	if (!hit->image || (search->image && hit->image != search->image) ||
	    !sl_symbols_at(&hit->image->symbols, hit->offset))
		return SL_EMPTY_CHAIN;
	return sl_inline_chain_at(&search->chains, hit->image, hit->offset, &count);
}

static struct sl_inlined_code *code_of(sl_inlined_codes *found, uint32_t function)
{
	SL_VEC_EACH(code, found)
		if (code->function == function)
			return code;
	return sl_vec_push(found, (struct sl_inlined_code){ .function = function })
		       ? sl_vec_last(found)
		       : NULL;
}

static bool charge(struct search *search, uint32_t function, const struct sl_hit *hit)
{
	const struct sl_symbol *host = sl_symbols_at(&hit->image->symbols, hit->offset);
	struct sl_inlined_code *code = code_of(search->found, function);

	if (!code)
		return false;
	sl_cost_add(&code->cost, hit->cost);
	sl_columns_add(&code->columns, sl_hits_columns_at(search->hits, hit->image, hit->offset));
	SL_VEC_EACH(known, &code->hosts)
		if (*known == host)
			return true;
	return sl_vec_push(&code->hosts, host);
}

static bool is_in_chain(const struct sl_inline_chain *all, uint32_t chain, uint32_t function)
{
	while (chain != SL_EMPTY_CHAIN && all[chain].function != function)
		chain = all[chain].outer;
	return chain != SL_EMPTY_CHAIN;
}

/* A function that is in the chain twice has the cost once. */
static bool add_hit(struct search *search, const struct sl_hit *hit)
{
	uint32_t chain = chain_of(search, hit);

	for (const struct sl_inline_chain *all = search->chains.all.items; chain != SL_EMPTY_CHAIN;
	     chain = all[chain].outer)
		if (sl_function_matches(&search->match, all[chain].function) &&
		    !is_in_chain(all, all[chain].outer, all[chain].function) &&
		    !charge(search, all[chain].function, hit))
			return false;
	return true;
}

static int by_address(const void *left, const void *right)
{
	const struct sl_symbol *const *a = left, *const *b = right;

	return SL_COMPARE((*a)->offset, (*b)->offset);
}

static int costliest_first(const void *left, const void *right)
{
	const struct sl_inlined_code *a = left, *b = right;

	return a->cost.weight != b->cost.weight ? SL_COMPARE(b->cost.weight, a->cost.weight)
						: SL_COMPARE(a->function, b->function);
}

/* The name may be a title, and titles depend on all the functions that ran. */
static enum sl_status find(struct search *search, struct sl_error *err)
{
	SL_VEC_EACH(hit, &search->hits->all)
		if (chain_of(search, hit) == SL_EMPTY_CHAIN && hit->image)
			SL_TRY(sl_images_check(hit->image->set, err));
	SL_TRY(sl_titles_tell_apart(search->chains.functions, err));
	SL_VEC_EACH(hit, &search->hits->all)
		if (search->chains.failed || !add_hit(search, hit))
			return sl_fail_memory(err);
	SL_VEC_EACH(code, search->found)
		sl_vec_sort(&code->hosts, by_address);
	sl_vec_sort(search->found, costliest_first);
	return SL_OK;
}

enum sl_status sl_inlined_codes_find(struct sl_functions *functions, const struct sl_hits *hits,
				     const struct sl_image *image, const char *name,
				     sl_inlined_codes *found, struct sl_error *err)
{
	struct search search = { .hits = hits,
				 .image = image,
				 .chains = { .functions = functions, .with_inlined = true },
				 .match = { .name = name, .functions = functions },
				 .found = found };
	const enum sl_status status = find(&search, err);

	sl_function_match_free(&search.match);
	sl_inline_chains_free(&search.chains);
	return status;
}

void sl_inlined_codes_free(sl_inlined_codes *found)
{
	SL_VEC_EACH(code, found)
		sl_vec_free(&code->hosts);
	sl_vec_free(found);
}
