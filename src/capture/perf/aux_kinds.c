#include "capture/perf/aux_kinds.h"

#define ADDRESS_OF(name) &sl_##name##_reader,
static const struct sl_aux_kind_reader *const kinds[] = { SL_AUX_KIND_READERS(ADDRESS_OF) };

static const char *foreign_name(uint32_t type)
{
	static const char *const names[] = {
		[SL_AUX_INTEL_PT] = "Intel PT",
		[SL_AUX_INTEL_BTS] = "Intel BTS",
		[SL_AUX_S390_CPUMSF] = "s390 CPU-MF",
		[SL_AUX_HISI_PTT] = "HiSilicon PTT",
	};

	return type < SL_COUNT(names) && names[type] ? names[type] : "an unknown kind of AUX data";
}

/* perf records one kind at a time, so the first description that can be used holds for all. */
enum sl_status sl_perf_read_aux_info(struct sl_perf_reader *reader, struct sl_scanner body,
				     struct sl_error *err)
{
	const uint32_t type = sl_take32(&body);
	const struct sl_aux_kind_reader *kind = NULL;

	sl_take32(&body);
	for (size_t i = 0; i < SL_COUNT(kinds); i++)
		if (kinds[i]->type == type)
			kind = kinds[i];
	if (!kind)
		reader->capture->foreign_trace = foreign_name(type);
	if (!kind || reader->aux.kind)
		return SL_OK;
	SL_TRY(kind->open(reader, body, err));
	reader->aux.kind = reader->aux.state ? kind : NULL;
	return SL_OK;
}

void sl_perf_read_clock(struct sl_perf_reader *reader, struct sl_scanner body)
{
	struct sl_trace_clock *clock = &reader->capture->clock;
	const uint8_t *flags;

	clock->shift = sl_take64(&body);
	clock->mult = sl_take64(&body);
	clock->zero = sl_take64(&body);
	clock->known = !body.overrun && clock->mult && clock->shift < 64 && reader->capture->timed;
	clock->cycles = sl_take64(&body);
	clock->mask = sl_take64(&body);
	flags = sl_take(&body, 2);
	if (!flags || !flags[1]) {
		clock->cycles = 0;
		clock->mask = UINT64_MAX;
	}
}
