/*
 * One CPU's unit of the Statistical Profiling Extension, version 1.2, with its buffer in fill mode.
 *
 * It has the timing stage pick an instruction at each interval, filters it, and writes a record to
 * memory. Unlike silicon, it can follow any number at once, so picks never collide.
 */
#ifndef SL_HW_SPE_H
#define SL_HW_SPE_H

#include "arch/run.h"
#include "arch/spe_unit.h"
#include "hw/memory.h"
#include "hw/model.h"
#include "timing/picker.h"

#define SL_SPE_UNIT_WORDS 11

struct sl_spe_unit {
	struct sl_model model;
	uint64_t state[SL_SPE_UNIT_WORDS];
	const struct sl_memory *memory;
	struct sl_context context; /* Who is running, for its owner to set. */
	struct sl_picker picker;
	uint64_t delay,
		seed; /* Of jitter: what the next pick has, and where the next comes from. */
};

/* @unit is all zeroes, and must not move afterwards. */
void sl_spe_unit_init(struct sl_spe_unit *unit, int cpu, const struct sl_memory *memory);
/* For the next run. NULL unless the unit is sampling. */
struct sl_picker *sl_spe_unit_picker(struct sl_spe_unit *unit);

/* spe_record.c: all that is known of @picked, which ran at exception level @level. */
struct sl_spe_record sl_spe_record_of(const struct sl_picked *picked, unsigned int level);

static inline void sl_spe_put(struct sl_spe_record *record, enum sl_spe_kind kind, uint64_t value)
{
	record->kinds |= SL_BIT(kind);
	record->values[kind] = value;
}

#endif
