/* Stepping through the records of a perf.data file, and finding the next one after damage. */
#include "capture/perf_reader.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
/* Well beyond the types that exist, so that records yet to be invented are merely skipped. */
#define TYPES_ALLOWED 128U
/* After damage, this many records in a row must make sense. */
#define RECORDS_TO_TRUST  4
#define PREFETCH_DISTANCE 2048U

enum shape {
	WHOLE,
	CUT,
	NONSENSE
};

static bool is_known_type(uint32_t type)
{
	return type - 1 < TYPES_ALLOWED || type - SL_RECORD_SIMPLEPERF < TYPES_ALLOWED;
}

/* A few records are followed by bytes that their size leaves out. */
static uint64_t payload_size(const struct sl_perf_record *record)
{
	struct sl_cursor body = record->body;

	if (record->type == SL_RECORD_AUXTRACE)
		return sl_take64(&body);
	return record->type == SL_RECORD_TRACING_DATA ? sl_take32(&body) : 0;
}

/* Steps over one record. Of one that is cut inside its payload, gives what is there. */
static inline enum shape take_record(const struct sl_perf_reader *reader, struct sl_cursor *rest,
				     struct sl_perf_record *record)
{
	uint64_t payload;

	record->type = sl_take32(rest);
	record->misc = sl_take16(rest);
	record->size = sl_take16(rest);
	record->payload.left = 0;
	if (record->type > SL_RECORD_SIMPLEPERF)
		record->size |= (uint64_t)record->misc << 16;
	if (rest->overrun)
		return CUT;
	if (!is_known_type(record->type) || record->size < HEADER_SIZE)
		return NONSENSE;
	record->body = sl_take_part(rest, record->size - HEADER_SIZE);
	if (rest->overrun)
		return CUT;
	/* simpleperf keeps its tracing data inside the record. */
	payload = reader->from_simpleperf && record->type == SL_RECORD_TRACING_DATA
			  ? 0
			  : payload_size(record);
	record->payload = sl_take_part(rest, SL_MIN(payload, rest->left));
	return payload > record->payload.left ? CUT : WHOLE;
}

/* A stricter test than for records in sequence, since any bytes at all may be tried. */
static bool looks_like_records(const struct sl_perf_reader *reader, struct sl_cursor rest)
{
	struct sl_perf_record record;

	for (int i = 0; i < RECORDS_TO_TRUST && rest.left; i++) {
		enum shape shape = take_record(reader, &rest, &record);

		if (shape != WHOLE)
			return shape == CUT && i > 1;
		if (record.type < SL_RECORD_ATTR && record.size % sizeof(uint64_t))
			return false;
	}
	return true;
}

/* Damage can be long, so most of it is passed over with this test alone. */
static size_t distance_to_type(const uint8_t *bytes, size_t size, bool swapped)
{
	for (size_t at = 0; at + HEADER_SIZE <= size; at++) {
		uint32_t type = sl_load32(bytes + at);

		if (is_known_type(swapped ? __builtin_bswap32(type) : type))
			return at;
	}
	return size;
}

/* Steps @rest from a bad record to the next good one, or to its end. */
static size_t skip_damage(const struct sl_perf_reader *reader, struct sl_cursor *rest)
{
	size_t before = rest->left;

	do
		sl_take(rest, 1 + distance_to_type(rest->at + 1, rest->left - 1, rest->swapped));
	while (!looks_like_records(reader, *rest));
	return before - rest->left;
}

struct walk {
	struct sl_perf_reader *reader;
	struct sl_capture_losses *losses;
	sl_record_visitor *visit;
	void *user;
	struct sl_perf_record record;
};

static bool starts_with_header(struct sl_cursor rest)
{
	uint32_t type = sl_take32(&rest), misc_and_size = sl_take32(&rest);

	return (is_known_type(type) && misc_and_size) || rest.overrun;
}

/*
 * The record at @start is not whole, or no header follows it. If records go on within the bytes
 * that it claims, then it is its size that is damaged, and those are not to be swallowed.
 */
static enum sl_status recover(struct walk *walk, enum shape shape, bool may_end_early,
			      struct sl_cursor start, struct sl_cursor *rest, struct sl_error *err)
{
	struct sl_perf_record *record = &walk->record;
	struct sl_cursor next = start;
	size_t skipped = skip_damage(walk->reader, &next), kept = 0;
	bool is_sound =
		next.left <= rest->left && (shape == WHOLE || (shape == CUT && may_end_early));

	if (is_sound) {
		walk->losses->cut |= shape == CUT;
	} else {
		if (record->payload.left && next.at > record->payload.at)
			kept = SL_MIN(record->payload.left, (size_t)(next.at - record->payload.at));
		record->payload.left = kept;
		walk->losses->damaged += skipped - kept;
		*rest = next;
	}
	if ((is_sound && shape == WHOLE) || record->payload.left)
		return walk->visit(walk->reader, record, walk->user, err);
	return SL_OK;
}

static enum sl_status walk_run(struct walk *walk, struct sl_perf_run run, struct sl_error *err)
{
	struct sl_cursor rest = { run.bytes.data, run.bytes.size, walk->reader->swapped, false };
	struct sl_perf_record *record = &walk->record;

	while (rest.left) {
		struct sl_cursor start = rest;
		enum shape shape = take_record(walk->reader, &rest, record);

		/* Each header says where the next is, which the processor cannot guess. */
		__builtin_prefetch(rest.at + SL_MIN(rest.left, PREFETCH_DISTANCE));
		record->offset = run.offset + run.bytes.size - start.left;
		record->ordinal++;
		if (SL_LIKELY(shape == WHOLE && starts_with_header(rest)))
			SL_TRY(walk->visit(walk->reader, record, walk->user, err));
		else
			SL_TRY(recover(walk, shape, run.may_end_early, start, &rest, err));
	}
	return SL_OK;
}

enum sl_status sl_perf_walk(struct sl_perf_reader *reader, size_t first_run,
			    struct sl_capture_losses *losses, sl_record_visitor *visit, void *user,
			    struct sl_error *err)
{
	struct sl_capture_losses counted_before = { 0 };
	struct walk walk = { reader, losses ? losses : &counted_before, visit, user, { 0 } };

	for (size_t i = first_run; i < reader->runs.count; i++)
		SL_TRY(walk_run(&walk, reader->runs.items[i], err));
	return SL_OK;
}

/* Events that differ in their fields all end them with an ID. */
static const struct sl_perf_layout *layout_of_stamp(const struct sl_perf_reader *reader,
						    struct sl_cursor body)
{
	if (!reader->layouts_differ || body.left < sizeof(uint64_t) ||
	    !(reader->layouts.items[0].sample_type & PERF_SAMPLE_IDENTIFIER))
		return &reader->layouts.items[0];
	sl_take(&body, body.left - sizeof(uint64_t));
	return &reader->layouts.items[sl_perf_event_of_id(reader, sl_take64(&body))];
}

static void read_stamp(struct sl_cursor body, uint64_t fields, struct sl_perf_stamp *stamp)
{
	size_t size = (size_t)__builtin_popcountll(fields & SL_PERF_ID_FIELDS) * sizeof(uint64_t);

	/* Some recorders leave it off the records that they make up. */
	if (body.left < size)
		return;
	sl_take(&body, body.left - size);
	if (fields & PERF_SAMPLE_TID) {
		stamp->pid = sl_take_id(&body);
		stamp->tid = sl_take_id(&body);
	}
	if (fields & PERF_SAMPLE_TIME)
		stamp->time = sl_take64(&body);
	if (fields & PERF_SAMPLE_ID)
		sl_take64(&body);
	if (fields & PERF_SAMPLE_STREAM_ID)
		sl_take64(&body);
	if (fields & PERF_SAMPLE_CPU)
		stamp->cpu = sl_take_id(&body);
}

struct sl_perf_stamp sl_perf_stamp(const struct sl_perf_reader *reader,
				   const struct sl_perf_record *record)
{
	struct sl_perf_stamp stamp = { SL_NO_THREAD, SL_NO_THREAD, SL_NO_CPU, 0 };
	const struct sl_perf_layout *layout =
		reader->layouts.count ? layout_of_stamp(reader, record->body) : NULL;

	if (layout && layout->sample_id_all)
		read_stamp(record->body, layout->sample_type, &stamp);
	if (!reader->capture->timed)
		stamp.time = record->ordinal;
	else if (stamp.time == UINT64_MAX)
		stamp.time = 0;
	return stamp;
}
