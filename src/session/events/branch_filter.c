#include "session/events/branch_filter.h"

#include <string.h>
#include <strings.h>

#include "arch/perf.h"
#include "base/buffer.h"

static const struct word {
	const char *text;
	uint64_t bit;
	bool is_kind;
} words[] = {
	{ "any", PERF_SAMPLE_BRANCH_ANY, true },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL, true },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN, true },
	{ "call", PERF_SAMPLE_BRANCH_CALL, true },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL, true },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP, true },
	{ "cond", PERF_SAMPLE_BRANCH_COND, true },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX, true },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK, true },
	{ "u", PERF_SAMPLE_BRANCH_USER, false },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL, false },
	{ "hv", PERF_SAMPLE_BRANCH_HV, false },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX, false },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX, false },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS, false },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES, false },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE, false },
	{ "hw_index", PERF_SAMPLE_BRANCH_HW_INDEX, false },
	{ "priv", PERF_SAMPLE_BRANCH_PRIV_SAVE, false },
	{ "counter", PERF_SAMPLE_BRANCH_COUNTERS, false },
};

static const struct word *find_word(const char *text, size_t length)
{
	for (const struct word *word = words; word < words + SL_COUNT(words); word++)
		if (strlen(word->text) == length && strncasecmp(text, word->text, length) == 0)
			return word;
	return NULL;
}

static enum sl_status refuse_word(const char *text, size_t length, struct sl_error *err)
{
	struct sl_buffer list = { 0 };

	for (size_t i = 0; i < SL_COUNT(words); i++)
		sl_buffer_printf(&list, "%s%s", i ? ", " : "", words[i].text);
	sl_error_set(err, SL_E_INVALID, 0, "'%.*s' is no branch filter; choose among %s",
		     (int)SL_MIN(length, 100), text, sl_buffer_text(&list));
	sl_buffer_free(&list);
	return SL_E_INVALID;
}

enum sl_status sl_branch_filter_parse(const char *text, uint64_t *filter, struct sl_error *err)
{
	bool has_kind = false;

	*filter = 0;
	do {
		const size_t length = strcspn(text, ",");
		const struct word *word = find_word(text, length);

		if (!word)
			return refuse_word(text, length, err);
		*filter |= word->bit;
		has_kind |= word->is_kind;
		text += length;
	} while (*text++);
	*filter |= has_kind ? 0 : PERF_SAMPLE_BRANCH_ANY;
	return SL_OK;
}
