/*
 * Two faults of Linux's drivers, when CPUs share a sink, lose trace and set no flag:
 *
 * An ETR is stopped to be copied out, and let go of only afterwards. A CPU that starts in between
 * traces into it while it stands still, and the last to leave copies the old trace out again.
 * Equal bytes do not prove that, so such pieces are only listed, for analysis/repeats.h to judge.
 *
 * A CPU that joins an ETB10 in use keeps its old place in its ring. If it is the last to leave, the
 * trace goes there, and the place that is announced stays blank.
 */
#include "arch/etm4.h"
#include "capture/perf_reader.h"

/* A sign that a CPU's tracer was in use. */
struct visit {
	uint32_t sink;
	int32_t cpu;
	uint64_t time;
};

struct search {
	struct sl_perf_reader *reader;
	struct sl_map tracer_of_cpu; /* Only those with timestamps. */
	struct sl_map last_piece;    /* By sink. */
	struct sl_map last_began;    /* By sink: the time of the fragment before that. */
	SL_VEC(struct visit) visits; /* By sink and time. Few captures need them. */
	bool has_visits;
};

static enum sl_status note_visit(struct sl_perf_reader *reader, struct sl_perf_record *record,
				 void *user, struct sl_error *err)
{
	struct search *search = user;
	const struct sl_captured_tracer *tracer;
	struct sl_perf_stamp stamp;

	if (record->type == PERF_RECORD_AUX)
		sl_take(&record->body,
			sizeof(struct sl_perf_aux) - sizeof(struct perf_event_header));
	else if (record->type == PERF_RECORD_ITRACE_START)
		sl_take(&record->body,
			sizeof(struct sl_perf_thread) - sizeof(struct perf_event_header));
	else if (record->type != PERF_RECORD_SWITCH)
		return SL_OK;
	stamp = sl_perf_stamp(reader, record);
	tracer = sl_map_pointer(&search->tracer_of_cpu, (uint32_t)stamp.cpu);
	if (tracer && !sl_vec_push(&search->visits,
				   (struct visit){ tracer->source.sink, stamp.cpu, stamp.time }))
		return sl_fail_memory(err);
	return SL_OK;
}

static int compare_visits(const void *left, const void *right)
{
	const struct visit *a = left, *b = right;

	return a->sink != b->sink ? SL_COMPARE(a->sink, b->sink) : SL_COMPARE(a->time, b->time);
}

static enum sl_status read_visits(struct search *search, struct sl_error *err)
{
	SL_VEC_EACH(tracer, &search->reader->capture->tracers) {
		struct sl_map_entry *entry;

		if (tracer->source.protocol != SL_PROTOCOL_ETM4 ||
		    !(tracer->source.config & SL_TRCCONFIGR_TS))
			continue;
		entry = sl_map_insert(&search->tracer_of_cpu, (uint32_t)tracer->cpu);
		if (!entry)
			return sl_fail_memory(err);
		entry->pointer = tracer;
	}
	search->has_visits = true;
	SL_TRY(sl_perf_walk(search->reader, 0, NULL, note_visit, search, err));
	sl_vec_sort(&search->visits, compare_visits);
	return SL_OK;
}

static bool was_shared(const struct search *search, uint32_t sink, uint64_t from, uint64_t to)
{
	const struct visit *visits = search->visits.items, start = { sink, .time = from };
	size_t low = 0, high = search->visits.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_visits(&visits[middle], &start) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i < search->visits.count; i++) {
		if (visits[i].sink != sink || visits[i].time > to)
			break;
		if (visits[i].cpu != visits[low].cpu)
			return true;
	}
	return false;
}

static bool is_whole(const struct sl_capture *capture, const struct sl_trace_piece *piece)
{
	return piece == sl_vec_last(&capture->pieces) || !piece[1].continues;
}

static bool is_blank(const struct sl_trace_piece *piece)
{
	const uint8_t *bytes = piece->data;

	return !bytes[0] && memcmp(bytes, bytes + 1, piece->size - 1) == 0;
}

static bool repeats(const struct sl_trace_piece *piece, const struct sl_trace_piece *before)
{
	return before && before->size == piece->size &&
	       memcmp(before->data, piece->data, piece->size) == 0;
}

static enum sl_status check_piece(struct search *search, struct sl_trace_piece *piece,
				  struct sl_error *err)
{
	struct sl_capture *capture = search->reader->capture;
	const struct sl_fragment *fragments = capture->fragments.items;
	struct sl_map_entry *last = sl_map_insert(&search->last_piece, piece->origin);
	struct sl_map_entry *began = sl_map_insert(&search->last_began, piece->origin);
	const struct sl_trace_piece *before;
	uint64_t since;
	bool blank;

	if (!last || !began)
		return sl_fail_memory(err);
	before = last->pointer;
	since = began->value;
	blank = is_blank(piece);
	began->value = before ? fragments[before->tag].time : 0;
	last->pointer = piece;
	if (!is_whole(capture, piece) || !(blank || repeats(piece, before)))
		return SL_OK;
	if (!search->has_visits)
		SL_TRY(read_visits(search, err));
	if (!was_shared(search, piece->origin, since, fragments[piece->tag].time))
		return SL_OK;
	if (blank)
		sl_piece_lose(piece);
	else if (!sl_vec_push(&capture->repeats, (size_t)(piece - capture->pieces.items)))
		return sl_fail_memory(err);
	return SL_OK;
}

enum sl_status sl_perf_check_shared_sinks(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct search search = { .reader = reader };
	struct sl_capture *capture = reader->capture;
	enum sl_status status = SL_OK;

	if (capture->origin.board || !capture->timed)
		return SL_OK;
	SL_VEC_EACH(piece, &capture->pieces)
		if (status == SL_OK && piece->size && !piece->continues &&
		    piece->framing == SL_FRAMING_MEMORY)
			status = check_piece(&search, piece, err);
	sl_map_free(&search.tracer_of_cpu);
	sl_map_free(&search.last_piece);
	sl_map_free(&search.last_began);
	sl_vec_free(&search.visits);
	return status;
}
