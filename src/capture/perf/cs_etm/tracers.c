/* The tracers of a perf.data file: their registers, trace IDs, sinks and clock. */
#include <inttypes.h>

#include "arch/coresight.h"
#include "arch/etm4.h"
#include "arch/strobe.h"
#include "capture/perf/aux_kinds.h"
#include "capture/perf/cs_etm/cs_etm.h"
#include "capture/perf/cs_etm/format.h"
#include "capture/registers.h"

#define LATEST_VERSION	2
#define LIKELY_VERSIONS 256 /* A larger number is damage, and no newer format. */
#define TRACE_ID_BITS	SL_BITS(6, 0)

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
static bool take_tracer(struct sl_cs_etm_state *state, struct sl_scanner *body,
			struct sl_captured_tracer *tracer)
{
	uint64_t magic = sl_take64(body), cpu = sl_take64(body), count;
	uint64_t values[SL_CS_ETE_PARAMETERS] = { 0 };
	bool is_etm3 = magic == SL_CS_ETM3_MAGIC, is_ete = magic == SL_CS_ETE_MAGIC;

	if (!(is_etm3 || is_ete || magic == SL_CS_ETM4_MAGIC) || cpu >= SL_MAX_CPUS)
		return false;
	if (state->version)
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
	state->timestamps_are_time &= values[is_ete ? SL_CS_ETE_TS_SOURCE : SL_CS_ETM4_TS_SOURCE] ==
				      SL_CS_TS_SOURCE_VIRTUAL;
	return true;
}

/* After a block that makes no sense, the next is looked for a word at a time. */
static enum sl_status take_tracers(struct sl_perf_reader *reader, struct sl_cs_etm_state *state,
				   struct sl_scanner body, uint32_t count, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	while (capture->tracers.count < count && body.left) {
		struct sl_captured_tracer tracer;
		struct sl_scanner after = body;

		if (!take_tracer(state, &after, &tracer)) {
			capture->losses.damaged += sizeof(uint64_t);
			sl_take64(&body);
			continue;
		}
		if (!sl_vec_push(&capture->tracers, tracer))
			return sl_fail_memory(err);
		state->stream_of_cpu[tracer.cpu] = (uint32_t)capture->tracers.count;
		reader->aux.needs_switches |=
			!sl_traces_thread_id(&tracer.source) || !sl_traces_time(&tracer.source);
		body = after;
	}
	return SL_OK;
}

static enum sl_status read_info(struct sl_perf_reader *reader, struct sl_cs_etm_state *state,
				struct sl_scanner info, struct sl_error *err)
{
	uint32_t cpus;

	state->version = sl_take64(&info);
	if (state->version >= LIKELY_VERSIONS) {
		reader->capture->losses.damaged += sizeof(uint64_t);
		state->version = LATEST_VERSION;
	}
	if (state->version > LATEST_VERSION)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s has a version %" PRIu64
			       " CoreSight header, and only 0 to %d are "
			       "known; try a newer Sightline",
			       reader->capture->path, state->version, LATEST_VERSION);
	cpus = sl_take32(&info);
	state->pmu_type = sl_take32(&info);
	sl_take64(&info);
	state->timestamps_are_time = true;
	state->ids_may_follow = reader->capture->growing;
	if (!reader->machine)
		reader->machine = EM_AARCH64;
	return take_tracers(reader, state, info, cpus, err);
}

static enum sl_status open_cs_etm(struct sl_perf_reader *reader, struct sl_scanner info,
				  struct sl_error *err)
{
	struct sl_cs_etm_state *state = calloc(1, sizeof(*state));
	enum sl_status status = state ? read_info(reader, state, info, err) : sl_fail_memory(err);

	if (status == SL_OK && reader->capture->tracers.count)
		reader->aux.state = state;
	else
		free(state);
	return status;
}

static enum sl_status note_hw_id(struct sl_perf_reader *reader, struct sl_perf_record *record,
				 struct sl_error *err)
{
	struct sl_cs_etm_state *state = reader->aux.state;
	uint64_t hw_id = sl_take64(&record->body);
	int32_t cpu = sl_perf_sample_id(reader, record).cpu;
	struct sl_map_entry *entry;

	if (cpu < 0 || cpu >= SL_MAX_CPUS || SL_GET(SL_HW_ID_MAJOR, hw_id))
		return SL_OK;
	entry = sl_map_insert(&state->hw_id_of_cpu, (uint64_t)cpu);
	if (!entry)
		return sl_fail_memory(err);
	entry->value = hw_id;
	return SL_OK;
}

static enum sl_status note(struct sl_perf_reader *reader, struct sl_perf_record *record,
			   struct sl_error *err)
{
	const struct sl_cs_etm_state *state = reader->aux.state;

	if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID)
		return note_hw_id(reader, record, err);
	sl_perf_read_clock(reader, record->body);
	reader->capture->clock.known &= state->timestamps_are_time;
	return SL_OK;
}

/* In version 2, a CPU that never reported an ID has only a made-up one. */
static void settle_trace_id(const struct sl_cs_etm_state *state, struct sl_captured_tracer *tracer)
{
	const struct sl_map_entry *reported =
		sl_map_find(&state->hw_id_of_cpu, (uint64_t)tracer->cpu);
	struct sl_trace_source *source = &tracer->source;

	tracer->never_started = !reported && state->hw_id_of_cpu.count;
	if (reported)
		source->trace_id = (uint32_t)SL_GET(SL_HW_ID_TRACE_ID, reported->value);
	else if (state->hw_id_of_cpu.count && state->version == LATEST_VERSION)
		source->trace_id = SL_TRACE_ID_NULL;
	if (source->trace_id > SL_TRACE_ID_LAST)
		source->trace_id = SL_TRACE_ID_NULL;
}

/* A tracer whose sink is not known gets one to itself, if @even_unknown. */
static bool number_sink(struct sl_cs_etm_state *state, struct sl_captured_tracer *tracer,
			bool even_unknown)
{
	const struct sl_map_entry *reported =
		sl_map_find(&state->hw_id_of_cpu, (uint64_t)tracer->cpu);
	struct sl_map_entry *number;

	if (!reported && !even_unknown)
		return true;
	number = sl_map_insert(&state->number_of_sink,
			       reported ? SL_GET(SL_HW_ID_SINK, reported->value)
					: SL_BIT64(32) + (uint64_t)tracer->cpu);
	if (!number)
		return false;
	if (!number->value)
		number->value = state->number_of_sink.count;
	tracer->source.sink = (uint32_t)number->value - 1;
	return true;
}

/* A tracer that strobes opens and closes windows as a pair of counters would. */
static void note_strobing(struct sl_perf_reader *reader, uint32_t pmu_type)
{
	struct sl_scope_signs *signs = &reader->capture->signs;

	SL_VEC_EACH(layout, &reader->layouts)
		if (layout->type == pmu_type &&
		    SL_GET(SL_CS_CONFIGID, layout->config2) == SL_STROBE_ID)
			signs->triggered = signs->periodic = true;
}

/*
 * Sinks matter only where an ID is used twice. Otherwise the ID alone tells whose trace it is. In a
 * growing capture the second use may be yet to come, so sinks are told apart from the start.
 */
static enum sl_status settle_tracers(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_cs_etm_state *state = reader->aux.state;
	bool taken[SL_TRACE_ID_LAST + 1] = { false }, repeated = false;

	note_strobing(reader, state->pmu_type);
	SL_VEC_EACH(tracer, &reader->capture->tracers) {
		settle_trace_id(state, tracer);
		repeated |= tracer->source.trace_id && taken[tracer->source.trace_id];
		taken[tracer->source.trace_id] = true;
	}
	SL_VEC_EACH(tracer, &reader->capture->tracers)
		if ((repeated || state->ids_may_follow) && !number_sink(state, tracer, repeated))
			return sl_fail_memory(err);
	return SL_OK;
}

static bool is_raw(uint64_t flags)
{
	return (flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK) == PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
}

static size_t label_piece(const struct sl_perf_reader *reader, int32_t cpu, uint64_t flags,
			  struct sl_trace_piece *piece)
{
	const uint32_t known = sl_cs_etm_stream_of(reader->aux.state, cpu);
	const uint32_t stream = known ? known - 1 : 0;

	piece->framing = is_raw(flags) ? SL_FRAMING_NONE : SL_FRAMING_MEMORY;
	piece->origin = is_raw(flags) ? stream : reader->capture->tracers.items[stream].source.sink;
	return is_raw(flags) ? 1 : SL_FRAME_SIZE;
}

static const char *describe_flags(uint64_t flags)
{
	return is_raw(flags) ? " raw" : "";
}

static void close_cs_etm(void *own)
{
	struct sl_cs_etm_state *state = own;

	sl_map_free(&state->hw_id_of_cpu);
	sl_map_free(&state->number_of_sink);
	sl_vec_free(&state->history.sinks);
	sl_vec_free(&state->history.uses);
	free(state);
}

const struct sl_aux_kind_reader sl_cs_etm_reader = {
	.type = SL_AUX_CS_ETM,
	.padding = 2 * SL_FRAME_SIZE,
	.open = open_cs_etm,
	.note = note,
	.settle = settle_tracers,
	.check_pieces = sl_cs_etm_check_shared_sinks,
	.label_piece = label_piece,
	.describe_flags = describe_flags,
	.close = close_cs_etm,
};
