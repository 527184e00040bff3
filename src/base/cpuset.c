#include "base/cpuset.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/blanks.h"

int sl_cpuset_next(const struct sl_cpuset *set, int after)
{
	for (int cpu = after + 1; cpu < SL_MAX_CPUS; cpu = (cpu | 63) + 1) {
		uint64_t rest = set->words[cpu / 64] >> cpu % 64;

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

int sl_cpuset_count(const struct sl_cpuset *set)
{
	int count = 0;

	for (size_t i = 0; i < SL_COUNT(set->words); i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

/* Takes one CPU number and the blanks around it; -1 if there is none. */
static int take_cpu(const char **text)
{
	const char *start = sl_skip_blanks(*text);
	unsigned long cpu;
	char *end;

	if (!isdigit((unsigned char)*start))
		return -1;
	cpu = strtoul(start, &end, 10);
	*text = sl_skip_blanks(end);
	return cpu < SL_MAX_CPUS ? (int)cpu : -1;
}

enum sl_status sl_cpuset_parse(const char *text, struct sl_cpuset *set, struct sl_error *err)
{
	*set = (struct sl_cpuset){ 0 };
	for (const char *at = sl_skip_blanks(text); *at; at += *at == ',') {
		int first = take_cpu(&at), last = first;

		if (*at == '-') {
			at++;
			last = take_cpu(&at);
		}
		if (first < 0 || last < first)
			return sl_fail(err, SL_E_INVALID,
				       "'%s' is not a list of CPUs below %d; write it like 0,2-3",
				       text, SL_MAX_CPUS);
		while (first <= last)
			sl_cpuset_add(set, first++);
	}
	return SL_OK;
}

void sl_cpuset_format(const struct sl_cpuset *set, struct sl_buffer *text)
{
	const char *separator = "";

	SL_CPUSET_EACH(cpu, set) {
		if (!sl_cpuset_has(set, cpu - 1))
			sl_buffer_printf(text, "%s%d", separator, cpu);
		else if (!sl_cpuset_has(set, cpu + 1))
			sl_buffer_printf(text, "-%d", cpu);
		separator = ",";
	}
}
