/*
 * The AUX kind of Arm's Statistical Profiling Extension, as the perf.data reader sees it.
 *
 * The AUXTRACE_INFO record says which event is SPE's, and in version 2 what each CPU is. The pieces
 * are no trace, so they are taken out of the capture again, and their records become its samples.
 */
#include "base/cpuset.h"
#include "capture/perf/aux_kinds.h"
#include "capture/spe_samples.h"

#define VERSION_1_SIZE (2 * sizeof(uint64_t)) /* It has no number, and is known by this. */
#define HEADER_WORDS   4U
#define CPU_MAGIC      UINT64_C(0x1010101010101010)

struct state {
	uint64_t pmu_type;
	uint32_t midr_of_cpu[SL_MAX_CPUS];
	uint32_t any_midr;
	bool has_events;
};

static struct sl_scanner take_words(struct sl_scanner *info, uint64_t count)
{
	return sl_take_part(info, SL_MIN(count, UINT32_MAX) * sizeof(uint64_t));
}

/* Each part says how long it is, so that later versions can add to it. */
static bool read_version_2(struct state *state, struct sl_scanner info)
{
	uint64_t words, cpus;

	sl_take64(&info);
	words = sl_take64(&info);
	state->pmu_type = sl_take64(&info);
	cpus = sl_take64(&info);
	take_words(&info, words - HEADER_WORDS);
	for (; cpus && sl_take64(&info) == CPU_MAGIC; cpus--) {
		const uint64_t cpu = sl_take64(&info);
		struct sl_scanner values = take_words(&info, sl_take64(&info));

		state->any_midr = (uint32_t)sl_take64(&values);
		if (cpu < SL_MAX_CPUS)
			state->midr_of_cpu[cpu] = state->any_midr;
	}
	return !cpus && !info.overrun;
}

/* The records can be read without the description, so damage to it is only counted. */
static enum sl_status open_arm_spe(struct sl_perf_reader *reader, struct sl_scanner info,
				   struct sl_error *err)
{
	struct state *state = calloc(1, sizeof(*state));

	if (!state)
		return sl_fail_memory(err);
	if (info.left == VERSION_1_SIZE)
		state->pmu_type = sl_take64(&info);
	else if (!read_version_2(state, info))
		reader->capture->losses.damaged += info.left;
	if (!reader->machine)
		reader->machine = EM_AARCH64;
	reader->aux.state = state;
	reader->aux.needs_switches = true;
	return SL_OK;
}

static enum sl_status note(struct sl_perf_reader *reader, struct sl_perf_record *record,
			   struct sl_error *err)
{
	(void)err;
	if (record->type == SL_RECORD_TIME_CONV)
		sl_perf_read_clock(reader, record->body);
	return SL_OK;
}

static void note_flags(struct sl_capture *capture, uint64_t flags)
{
	capture->losses.collisions += (flags & PERF_AUX_FLAG_COLLISION) != 0;
	capture->losses.truncations +=
		(flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)) != 0;
	capture->signs.overwritten |= (flags & PERF_AUX_FLAG_OVERWRITE) != 0;
}

/* By event_filter, min_latency or inv_event_filter. Our attrs end before the last of those. */
static bool is_selective(const struct sl_perf_layout *layout, const char *name)
{
	return layout->config1 & ~(uint64_t)SL_SPE_RETIRED || layout->config2 || layout->config3 ||
	       (name && strstr(name, "inv_event_filter"));
}

static enum sl_status add_events(struct sl_perf_reader *reader, struct state *state,
				 struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	state->has_events = true;
	for (size_t i = 0; i < reader->layouts.count; i++) {
		const struct sl_perf_layout *layout = &reader->layouts.items[i];

		if (layout->type != state->pmu_type)
			continue;
		capture->spe.selective = is_selective(layout, capture->events.items[i].name);
		return sl_spe_add_events(capture, i, layout->period, err);
	}
	return sl_spe_add_events(capture, SIZE_MAX, 1, err);
}

static enum sl_status settle(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_perf_aux_data *aux = &reader->aux;
	struct state *state = aux->state;

	/* Records are older than the round that stores them, so like a snapshot they wait. */
	aux->first_snapshot = SL_MIN(aux->first_snapshot, reader->capture->complete_until);
	/* In a snapshot the driver's offsets wrap and the recorder's do not, so none would match.
	 */
	if (reader->capture->signs.overwritten)
		aux->announced.count = 0;
	return state->has_events ? SL_OK : add_events(reader, state, err);
}

/* Until it is taken out again, a piece's origin says whether its last record is broken. */
static size_t label_piece(const struct sl_perf_reader *reader, int32_t cpu, uint64_t flags,
			  struct sl_trace_piece *piece)
{
	(void)reader, (void)cpu;
	piece->origin = (flags & PERF_AUX_FLAG_PARTIAL) != 0;
	return 1;
}

static uint32_t midr_of(const struct sl_perf_reader *reader, int32_t cpu)
{
	const struct state *state = reader->aux.state;

	if (cpu >= 0 && cpu < SL_MAX_CPUS && state->midr_of_cpu[cpu])
		return state->midr_of_cpu[cpu];
	return state->any_midr ? state->any_midr : reader->midr;
}

static enum sl_status take_pieces(struct sl_perf_reader *reader, size_t first_new,
				  struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	(void)first_new;
	SL_VEC_EACH(piece, &capture->pieces) {
		const struct sl_fragment *fragment = &capture->fragments.items[piece->tag];
		const struct sl_spe_piece records = { .bytes = { piece->data, piece->size },
						      .time = fragment->time,
						      .cpu = fragment->cpu,
						      .tid = fragment->tid,
						      .midr = midr_of(reader, fragment->cpu),
						      .cut = piece->origin };

		if (piece->size)
			SL_TRY(sl_spe_add_piece(capture, records, err));
	}
	sl_vec_free(&capture->pieces);
	sl_vec_free(&capture->fragments);
	return sl_spe_index(capture, err);
}

static const char *describe_flags(uint64_t flags)
{
	(void)flags;
	return "";
}

const struct sl_aux_kind_reader sl_arm_spe_reader = {
	.type = SL_AUX_ARM_SPE,
	.padding = sizeof(uint64_t),
	.reads_unannounced = true,
	.open = open_arm_spe,
	.note = note,
	.note_flags = note_flags,
	.settle = settle,
	.check_pieces = take_pieces,
	.label_piece = label_piece,
	.describe_flags = describe_flags,
	.close = free,
};
