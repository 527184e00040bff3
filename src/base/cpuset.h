/* Sets of CPUs, and their text form: "0-3,8". */
#ifndef SL_BASE_CPUSET_H
#define SL_BASE_CPUSET_H

#include "base/bits.h"
#include "base/buffer.h"

#define SL_MAX_CPUS 4096

struct sl_cpuset {
	uint64_t words[SL_MAX_CPUS / 64];
};

static inline bool sl_cpuset_has(const struct sl_cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < SL_MAX_CPUS && set->words[cpu / 64] & SL_BIT64(cpu % 64);
}

static inline void sl_cpuset_add(struct sl_cpuset *set, int cpu)
{
	set->words[cpu / 64] |= SL_BIT64(cpu % 64);
}

static inline void sl_cpuset_remove(struct sl_cpuset *set, int cpu)
{
	set->words[cpu / 64] &= ~SL_BIT64(cpu % 64);
}

#define SL_CPUSET_EACH(cpu, set) \
	for (int(cpu) = sl_cpuset_next(set, -1); (cpu) >= 0; (cpu) = sl_cpuset_next(set, cpu))

/* The lowest member above @after, or -1. */
int sl_cpuset_next(const struct sl_cpuset *set, int after);
int sl_cpuset_count(const struct sl_cpuset *set);
/* Blank text is the empty set, as in sysfs. */
enum sl_status sl_cpuset_parse(const char *text, struct sl_cpuset *set, struct sl_error *err);
void sl_cpuset_format(const struct sl_cpuset *set, struct sl_buffer *text);

#endif
