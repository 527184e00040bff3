/* The tracers of a perf.data file: their registers, trace IDs, sinks and clock. */
#include <inttypes.h>

#include "arch/coresight.h"
#include "arch/etm4.h"
#include "base/cpuset.h"
#include "capture/perf_reader.h"
#include "capture/registers.h"

#define LATEST_VERSION	2
#define LIKELY_VERSIONS 256 /* A larger number is damage, and no newer format. */
#define TRACE_ID_BITS	SL_BITS(6, 0)

static const char *foreign_name(uint32_t kind)
{
	static const char *const names[] = {
		[SL_AUX_INTEL_PT] = "Intel PT",	     [SL_AUX_INTEL_BTS] = "Intel BTS",
		[SL_AUX_ARM_SPE] = "Arm SPE",	     [SL_AUX_S390_CPUMSF] = "s390 CPU-MF",
		[SL_AUX_HISI_PTT] = "HiSilicon PTT",
	};

	return kind < SL_COUNT(names) && names[kind] ? names[kind] : "an unknown kind of AUX data";
}

static struct sl_trace_source etm3_source(const uint64_t *values)
{
	return (struct sl_trace_source){
		.protocol = sl_etm3_protocol((uint32_t)values[SL_CS_ETMIDR]),
		.trace_id = values[SL_CS_ETMTRACEIDR] & TRACE_ID_BITS,
		.config = (uint32_t)values[SL_CS_ETMCR],
		.idr0 = (uint32_t)values[SL_CS_ETMCCER],
		.idr1 = (uint32_t)values[SL_CS_ETMIDR],
	};
}

static struct sl_trace_source etm4_source(const uint64_t *values, bool is_ete)
{
	struct sl_trace_source source = {
		.protocol = is_ete ? SL_PROTOCOL_ETE : SL_PROTOCOL_ETM4,
		.trace_id = values[SL_CS_TRCTRACEIDR] & TRACE_ID_BITS,
		.config = (uint32_t)values[SL_CS_TRCCONFIGR],
		.idr0 = (uint32_t)values[SL_CS_TRCIDR0],
		.idr1 = (uint32_t)values[SL_CS_TRCIDR1],
		.idr2 = (uint32_t)values[SL_CS_TRCIDR2],
		.idr8 = (uint32_t)values[SL_CS_TRCIDR8],
		.devarch = is_ete ? (uint32_t)values[SL_CS_ETE_TRCDEVARCH] : 0,
	};

	sl_settle_protocol(&source);
	return source;
}

/* False if the block is damaged, or for a tracer that is not known. */
static bool take_tracer(struct sl_perf_reader *reader, struct sl_cursor *body,
			struct sl_captured_tracer *tracer)
{
	uint64_t magic = sl_take64(body), cpu = sl_take64(body), count;
	uint64_t values[SL_CS_ETE_PARAMETERS] = { 0 };
	bool is_etm3 = magic == SL_CS_ETM3_MAGIC, is_ete = magic == SL_CS_ETE_MAGIC;

	if (!(is_etm3 || is_ete || magic == SL_CS_ETM4_MAGIC) || cpu >= SL_MAX_CPUS)
		return false;
	if (reader->cs_version)
		count = sl_take64(body);
	else
		count = is_etm3 ? SL_CS_ETM3_PARAMETERS : SL_CS_ETM4_V0_PARAMETERS;
	for (uint64_t i = 0; i < count && !body->overrun; i++) {
		uint64_t value = sl_take64(body);

		if (i < SL_COUNT(values))
			values[i] = value;
	}
	if (body->overrun)
		return false;
	*tracer = (struct sl_captured_tracer){ is_etm3 ? etm3_source(values)
						       : etm4_source(values, is_ete),
					       .cpu = (int32_t)cpu };
	reader->timestamps_are_time &=
		values[is_ete ? SL_CS_ETE_TS_SOURCE : SL_CS_ETM4_TS_SOURCE] ==
		SL_CS_TS_SOURCE_VIRTUAL;
	reader->needs_switches |= !sl_traces_thread_id(&tracer->source);
	return true;
}

/* After a block that makes no sense, the next is looked for a word at a time. */
static enum sl_status take_tracers(struct sl_perf_reader *reader, struct sl_cursor body,
				   uint32_t count, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	while (capture->tracers.count < count && body.left) {
		struct sl_captured_tracer tracer;
		struct sl_cursor after = body;

		if (!take_tracer(reader, &after, &tracer)) {
			capture->losses.damaged += sizeof(uint64_t);
			sl_take64(&body);
		} else if (sl_vec_push(&capture->tracers, tracer)) {
			body = after;
		} else {
			return sl_fail_memory(err);
		}
	}
	return SL_OK;
}

enum sl_status sl_perf_read_aux_info(struct sl_perf_reader *reader, struct sl_cursor body,
				     struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	uint32_t kind = sl_take32(&body), cpus;

	if (kind != SL_AUX_CS_ETM) {
		capture->foreign_trace = foreign_name(kind);
		return SL_OK;
	}
	if (capture->tracers.count)
		return SL_OK;
	sl_take32(&body);
	reader->cs_version = sl_take64(&body);
	if (reader->cs_version >= LIKELY_VERSIONS) {
		capture->losses.damaged += sizeof(uint64_t);
		reader->cs_version = LATEST_VERSION;
	}
	if (reader->cs_version > LATEST_VERSION)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s has a version %" PRIu64
			       " CoreSight header, and only 0 to %d are "
			       "known; try a newer Sightline",
			       capture->path, reader->cs_version, LATEST_VERSION);
	cpus = (uint32_t)sl_take64(&body);
	sl_take64(&body);
	reader->timestamps_are_time = true;
	if (!reader->machine)
		reader->machine = EM_AARCH64;
	return take_tracers(reader, body, cpus, err);
}

enum sl_status sl_perf_note_hw_id(struct sl_perf_reader *reader, struct sl_perf_record *record,
				  struct sl_error *err)
{
	uint64_t hw_id = sl_take64(&record->body);
	int32_t cpu = sl_perf_stamp(reader, record).cpu;
	struct sl_map_entry *entry;

	if (cpu < 0 || cpu >= SL_MAX_CPUS || SL_GET(SL_HW_ID_MAJOR, hw_id))
		return SL_OK;
	entry = sl_map_insert(&reader->hw_id_of_cpu, (uint64_t)cpu);
	if (!entry)
		return sl_fail_memory(err);
	entry->value = hw_id;
	return SL_OK;
}

void sl_perf_read_clock(struct sl_perf_reader *reader, struct sl_cursor body)
{
	struct sl_trace_clock *clock = &reader->capture->clock;
	const uint8_t *flags;

	clock->shift = sl_take64(&body);
	clock->mult = sl_take64(&body);
	clock->zero = sl_take64(&body);
	clock->known = !body.overrun && clock->mult && clock->shift < 64 &&
		       reader->timestamps_are_time && reader->capture->timed;
	clock->cycles = sl_take64(&body);
	clock->mask = sl_take64(&body);
	flags = sl_take(&body, 2);
	if (!flags || !flags[1]) {
		clock->cycles = 0;
		clock->mask = UINT64_MAX;
	}
}

/* In version 2, a CPU that never reported an ID has only a made-up one. */
static void settle_trace_id(const struct sl_perf_reader *reader, struct sl_captured_tracer *tracer)
{
	const struct sl_map_entry *reported =
		sl_map_find(&reader->hw_id_of_cpu, (uint64_t)tracer->cpu);
	struct sl_trace_source *source = &tracer->source;

	if (reported)
		source->trace_id = (uint32_t)SL_GET(SL_HW_ID_TRACE_ID, reported->value);
	else if (reader->hw_id_of_cpu.count && reader->cs_version == LATEST_VERSION)
		source->trace_id = SL_TRACE_ID_NULL;
	if (source->trace_id > SL_TRACE_ID_LAST)
		source->trace_id = SL_TRACE_ID_NULL;
}

/* A tracer whose sink is not known gets one to itself. */
static enum sl_status number_sinks(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_map numbers = { 0 };
	struct sl_map_entry *number = NULL;

	SL_VEC_EACH(tracer, &reader->capture->tracers) {
		const struct sl_map_entry *reported =
			sl_map_find(&reader->hw_id_of_cpu, (uint64_t)tracer->cpu);

		number = sl_map_insert(&numbers, reported ? SL_GET(SL_HW_ID_SINK, reported->value)
							  : SL_BIT64(32) + (uint64_t)tracer->cpu);
		if (!number)
			break;
		if (!number->value)
			number->value = numbers.count;
		tracer->source.sink = (uint32_t)number->value - 1;
	}
	sl_map_free(&numbers);
	return number ? SL_OK : sl_fail_memory(err);
}

/* Sinks matter only where an ID is used twice. Otherwise the ID alone tells whose trace it is. */
enum sl_status sl_perf_settle_tracers(struct sl_perf_reader *reader, struct sl_error *err)
{
	bool taken[SL_TRACE_ID_LAST + 1] = { false }, repeated = false;

	SL_VEC_EACH(tracer, &reader->capture->tracers) {
		settle_trace_id(reader, tracer);
		repeated |= tracer->source.trace_id && taken[tracer->source.trace_id];
		taken[tracer->source.trace_id] = true;
	}
	return repeated ? number_sinks(reader, err) : SL_OK;
}
