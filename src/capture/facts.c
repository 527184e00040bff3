#include "capture/facts.h"

#include <stdlib.h>
#include <string.h>

enum sl_status sl_facts_add(sl_facts *facts, const char *name, const char *value,
			    struct sl_error *err)
{
	const size_t name_size = strlen(name) + 1, value_size = strlen(value) + 1;
	char *texts = malloc(name_size + value_size);

	if (!texts || !sl_vec_push(facts, (struct sl_fact){ texts, texts + name_size })) {
		free(texts);
		return sl_fail_memory(err);
	}
	memcpy(texts, name, name_size);
	memcpy(texts + name_size, value, value_size);
	return SL_OK;
}

const char *sl_facts_find(const sl_facts *facts, const char *name)
{
	for (size_t i = facts->count; i-- > 0;)
		if (strcmp(facts->items[i].name, name) == 0)
			return facts->items[i].value;
	return NULL;
}

bool sl_fact_numbers(const struct sl_fact *fact, const char *name, int64_t *numbers, size_t count)
{
	const char *text = fact->value;

	if (strcmp(fact->name, name) != 0)
		return false;
	for (size_t i = 0; i < count; i++) {
		char *end;

		numbers[i] = strtoll(text, &end, 10);
		if (end == text || *end != (i + 1 < count ? ',' : '\0'))
			return false;
		text = end + 1;
	}
	return true;
}

void sl_facts_free(sl_facts *facts)
{
	SL_VEC_EACH(fact, facts)
		free(fact->name);
	sl_vec_free(facts);
}
