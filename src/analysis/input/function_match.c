#include "analysis/input/function_match.h"

#include "base/text.h"
#include "image/spelling.h"

bool sl_function_goes_by(const struct sl_function *function, const char *name)
{
	if (sl_function_has_title(function, name) ||
	    (function->image && sl_spells(name, function->name)))
		return true;
	if (function->inlined)
		return sl_symbols_goes_by(&(struct sl_symbols){ 0 },
					  &(struct sl_symbol){ .name = function->inlined }, name);
	return function->symbol &&
	       sl_symbols_goes_by(&function->image->symbols, function->symbol, name);
}

bool sl_function_matches(struct sl_function_match *match, uint32_t function)
{
	const struct sl_function *all = match->functions->all.items;

	while (match->answers.count <= function)
		if (!sl_vec_push(&match->answers,
				 sl_function_goes_by(&all[match->answers.count], match->name)))
			return sl_function_goes_by(&all[function], match->name);
	return match->answers.items[function];
}

/* Whether @name is @last inside a namespace, a class or a package. */
static bool is_qualified(const char *name, const char *last)
{
	size_t depth = 0;

	for (const char *at = name; *at; at++) {
		depth += *at == '<';
		depth -= *at == '>' && depth;
		if (!depth && strchr(":./", *at) && sl_spells(last, at + 1))
			return true;
	}
	return false;
}

/* The name that @typed may have been meant for, or NULL. */
static const char *likely_name(const struct sl_functions *functions, const char *typed)
{
	struct sl_suggestion suggestion = { .typed = typed };

	SL_VEC_EACH(function, &functions->all) {
		if (!sl_function_linkage_name(function) || strcmp(function->name, typed) == 0)
			continue;
		if (is_qualified(function->name, typed))
			return function->title;
		sl_suggest(&suggestion, function->name);
	}
	return suggestion.best;
}

enum sl_status sl_function_match_fail(const struct sl_function_match *match, struct sl_error *err)
{
	const char *likely = likely_name(match->functions, match->name);

	SL_VEC_EACH(function, &match->functions->all)
		if (!likely && function->image && sl_image_lacks_names(function->image))
			return sl_fail(err, SL_E_NOT_FOUND,
				       "no function called %s is known, but it may be in %s: %s",
				       match->name, function->image->name,
				       function->image->problem);
	if (likely)
		return sl_fail(err, SL_E_NOT_FOUND, "no function called %s ran; did you mean %s?",
			       match->name, likely);
	return sl_fail(err, SL_E_NOT_FOUND,
		       "no function called %s ran, unless it was inlined; "
		       "'sightline report --total' lists those that did",
		       match->name);
}

void sl_function_match_free(struct sl_function_match *match)
{
	sl_vec_free(&match->answers);
}
