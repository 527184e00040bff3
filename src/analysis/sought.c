#include "analysis/sought.h"

static bool is_called(const char *linked, const char *name)
{
	struct sl_buffer text = { 0 };
	bool same = !strcmp(linked, name);

	if (!same) {
		sl_demangle(&text, linked, strchr(name, '('));
		same = !strcmp(sl_buffer_text(&text), name);
	}
	sl_buffer_free(&text);
	return same;
}

static bool goes_by(const struct sl_function *function, const char *name)
{
	if (!function->symbol)
		return false;
	SL_VEC_EACH(alias, &function->image->symbols.aliases)
		if (alias->offset == function->symbol->offset && is_called(alias->name, name))
			return true;
	return is_called(function->symbol->name, name);
}

bool sl_is_sought(struct sl_sought *sought, uint32_t function)
{
	const struct sl_function *all = sought->functions->all.items;

	while (sought->answers.count <= function)
		if (!sl_vec_push(&sought->answers,
				 goes_by(&all[sought->answers.count], sought->name)))
			return goes_by(&all[function], sought->name);
	return sought->answers.items[function];
}

void sl_sought_free(struct sl_sought *sought)
{
	sl_vec_free(&sought->answers);
}
