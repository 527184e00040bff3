/*
 * Two faults of Linux's drivers, when CPUs share a sink, lose trace and set no flag:
 *
 * An ETR is stopped to be copied out, and let go of only afterwards. A CPU that starts in between
 * traces into it while it stands still, and the last to leave copies the old trace out again.
 * Equal bytes do not prove that, so such pieces are only listed, for analysis/cursor/repeats.h to
 * judge.
 *
 * A CPU that joins an ETB10 in use keeps its old place in its ring. If it is the last to leave, the
 * trace goes there, and the place that is announced stays blank.
 */
#include "arch/etm4.h"
#include "base/search.h"
#include "capture/perf/cs_etm/cs_etm.h"

#define CHUNK (4 * SL_KIB)

/* A sign that a CPU's tracer was in use. */
struct sl_sink_use {
	uint32_t sink;
	int32_t cpu;
	uint64_t time;
};

struct sl_sink_pieces {
	size_t last;	/* The index of the sink's last piece, from 1. */
	uint64_t since; /* The time of the fragment before that. */
};

/* NULL unless @cpu has a tracer that these faults can be seen in. */
static const struct sl_trace_source *timestamped_source(const struct sl_perf_reader *reader,
							int32_t cpu)
{
	const uint32_t stream = sl_cs_etm_stream_of(reader->aux.state, cpu);
	const struct sl_trace_source *source =
		stream ? &reader->capture->tracers.items[stream - 1].source : NULL;

	return source && source->protocol == SL_PROTOCOL_ETM4 && source->config & SL_TRCCONFIGR_TS
		       ? source
		       : NULL;
}

static enum sl_status note_use(struct sl_perf_reader *reader, struct sl_perf_record *record,
			       void *user, struct sl_error *err)
{
	struct sl_sink_history *history = user;
	const struct sl_trace_source *source;
	struct sl_perf_sample_id id;

	if (record->type == PERF_RECORD_AUX)
		sl_take(&record->body,
			sizeof(struct sl_perf_aux) - sizeof(struct perf_event_header));
	else if (record->type == PERF_RECORD_ITRACE_START)
		sl_take(&record->body,
			sizeof(struct sl_perf_thread) - sizeof(struct perf_event_header));
	else if (record->type != PERF_RECORD_SWITCH)
		return SL_OK;
	id = sl_perf_sample_id(reader, record);
	source = timestamped_source(reader, id.cpu);
	history->uses_sorted = false;
	if (source &&
	    !sl_vec_push(&history->uses, (struct sl_sink_use){ source->sink, id.cpu, id.time }))
		return sl_fail_memory(err);
	return SL_OK;
}

static int compare_uses(const void *left, const void *right)
{
	const struct sl_sink_use *a = left, *b = right;

	return a->sink != b->sink ? SL_COMPARE(a->sink, b->sink) : SL_COMPARE(a->time, b->time);
}

static enum sl_status need_uses(struct sl_perf_reader *reader, struct sl_sink_history *history,
				struct sl_error *err)
{
	if (!history->has_uses)
		SL_TRY(sl_perf_walk(reader, SL_ALL_RECORDS, note_use, history, err));
	if (!history->uses_sorted)
		sl_vec_sort(&history->uses, compare_uses);
	history->has_uses = history->uses_sorted = true;
	return SL_OK;
}

static bool was_shared(const struct sl_sink_history *history, uint32_t sink, uint64_t from,
		       uint64_t to)
{
	const struct sl_sink_use *uses = history->uses.items, start = { sink, .time = from };
	const size_t low = sl_vec_count_through(&history->uses, &start, compare_uses);

	for (size_t i = low; i < history->uses.count; i++) {
		if (uses[i].sink != sink || uses[i].time > to)
			break;
		if (uses[i].cpu != uses[low].cpu)
			return true;
	}
	return false;
}

static bool is_whole(const struct sl_capture *capture, const struct sl_trace_piece *piece)
{
	return piece == sl_vec_last(&capture->pieces) || !piece[1].continues;
}

/* Compares @piece with as many bytes at @other, or with zeroes if that is NULL. */
static enum sl_status compare(const struct sl_capture *capture, const struct sl_trace_piece *piece,
			      const uint8_t *other, bool *same, struct sl_error *err)
{
	static const uint8_t zeroes[CHUNK];
	const struct sl_inputs *inputs = &capture->system.images->inputs;
	uint8_t buffers[2][CHUNK];

	*same = true;
	for (size_t at = 0; *same && at < piece->size; at += CHUNK) {
		const uint8_t *ours = (const uint8_t *)piece->data + at;
		const uint8_t *theirs = other ? other + at : zeroes;
		const size_t size = SL_MIN(piece->size - at, CHUNK);

		SL_TRY(sl_inputs_fetch(inputs, &ours, size, buffers[0], err));
		SL_TRY(sl_inputs_fetch(inputs, &theirs, size, buffers[1], err));
		*same = memcmp(ours, theirs, size) == 0;
	}
	return SL_OK;
}

static enum sl_status check_piece(struct sl_perf_reader *reader, struct sl_sink_history *history,
				  size_t index, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	const struct sl_fragment *fragments = capture->fragments.items;
	struct sl_trace_piece *piece = &capture->pieces.items[index];
	const struct sl_trace_piece *before;
	bool blank, repeats = false;
	struct sl_sink_pieces sink;

	if (!sl_vec_extend(&history->sinks, (size_t)piece->origin + 1))
		return sl_fail_memory(err);
	sink = history->sinks.items[piece->origin];
	before = sink.last ? &capture->pieces.items[sink.last - 1] : NULL;
	history->sinks.items[piece->origin] =
		(struct sl_sink_pieces){ index + 1, before ? fragments[before->tag].time : 0 };
	if (!is_whole(capture, piece))
		return SL_OK;
	SL_TRY(compare(capture, piece, NULL, &blank, err));
	if (!blank && before && before->size == piece->size)
		SL_TRY(compare(capture, piece, before->data, &repeats, err));
	if (!blank && !repeats)
		return SL_OK;
	SL_TRY(need_uses(reader, history, err));
	if (!was_shared(history, piece->origin, sink.since, fragments[piece->tag].time))
		return SL_OK;
	if (blank)
		sl_piece_lose(piece);
	else if (!sl_vec_push(&capture->repeats, index))
		return sl_fail_memory(err);
	return SL_OK;
}

enum sl_status sl_cs_etm_check_shared_sinks(struct sl_perf_reader *reader, size_t first_new,
					    struct sl_error *err)
{
	struct sl_cs_etm_state *state = reader->aux.state;
	const struct sl_capture *capture = reader->capture;

	if (capture->origin.board || !capture->timed)
		return SL_OK;
	if (state->history.has_uses)
		SL_TRY(sl_perf_walk(reader, SL_NEW_RECORDS, note_use, &state->history, err));
	for (size_t i = first_new; i < capture->pieces.count; i++) {
		const struct sl_trace_piece *piece = &capture->pieces.items[i];

		if (piece->size && !piece->continues && piece->framing == SL_FRAMING_MEMORY)
			SL_TRY(check_piece(reader, &state->history, i, err));
	}
	return SL_OK;
}
