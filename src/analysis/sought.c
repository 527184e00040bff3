#include "analysis/sought.h"

static bool goes_by(const struct sl_function *function, const char *name)
{
	return function->symbol &&
	       sl_symbols_goes_by(&function->image->symbols, function->symbol, name);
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
