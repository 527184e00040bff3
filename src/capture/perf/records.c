/* Stepping through the records of a perf.data file, and finding the next one after damage. */
#include "capture/perf/reader.h"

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
	struct sl_scanner body = record->body;

	if (record->type == SL_RECORD_AUXTRACE)
		return sl_take64(&body);
	return record->type == SL_RECORD_TRACING_DATA ? sl_take32(&body) : 0;
}

/* Steps over one record. Of one that is cut inside its payload, gives what is there. */
static inline enum shape take_record(const struct sl_perf_reader *reader, struct sl_scanner *rest,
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
static bool looks_like_records(const struct sl_perf_reader *reader, struct sl_scanner rest)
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
static size_t skip_damage(const struct sl_perf_reader *reader, struct sl_scanner *rest)
{
	size_t before = rest->left;

	do
		sl_take(rest, 1 + distance_to_type(rest->at + 1, rest->left - 1, rest->swapped));
	while (!looks_like_records(reader, *rest));
	return before - rest->left;
}

static bool starts_with_header(struct sl_scanner rest)
{
	uint32_t type = sl_take32(&rest), misc_and_size = sl_take32(&rest);

	return (is_known_type(type) && misc_and_size) || rest.overrun;
}

/*
 * The record at @start is not whole, or no header follows it. If records go on within the bytes
 * that it claims, then it is its size that is damaged, and those are not to be swallowed. Returns
 * whether anything of the record can be used.
 */
static bool recover(const struct sl_perf_reader *reader, bool may_end_early,
		    struct sl_scanner *rest, struct sl_perf_record *record,
		    struct sl_capture_losses *losses)
{
	struct sl_scanner next = *rest;
	size_t skipped = skip_damage(reader, &next), kept = 0;
	enum shape shape = take_record(reader, rest, record);

	if (next.left <= rest->left && (shape == WHOLE || (shape == CUT && may_end_early))) {
		if (losses)
			losses->cut |= shape == CUT;
		return shape == WHOLE || record->payload.left;
	}
	if (record->payload.left && next.at > record->payload.at)
		kept = SL_MIN(record->payload.left, (size_t)(next.at - record->payload.at));
	record->payload.left = kept;
	if (losses)
		losses->damaged += skipped - kept;
	*rest = next;
	return kept;
}

/* Steps @span past a record, or past damage. False if that gave nothing to use. */
static inline bool step(const struct sl_perf_reader *reader, const struct sl_perf_segment *segment,
			struct sl_record_span *span, struct sl_perf_record *record,
			struct sl_capture_losses *losses)
{
	const size_t offset = SL_GET(SL_POSITION_OFFSET, span->start);
	const struct sl_scanner start = { segment->bytes.data + offset,
					  segment->bytes.size - offset, reader->swapped, false };
	struct sl_scanner rest = start;
	bool usable = take_record(reader, &rest, record) == WHOLE && starts_with_header(rest);

	/* Each header says where the next is, which the processor cannot guess. */
	__builtin_prefetch(rest.at + SL_MIN(rest.left, PREFETCH_DISTANCE));
	if (SL_UNLIKELY(!usable)) {
		struct sl_scanner again = start;

		usable = recover(reader, segment->may_end_early, &again, record, losses);
		rest = again;
	}
	record->span = (struct sl_record_span){ span->start, span->start + start.left - rest.left };
	span->start = record->span.end;
	return usable;
}

enum sl_status sl_perf_walk_span(struct sl_perf_reader *reader, struct sl_record_span span,
				 struct sl_capture_losses *losses, sl_record_visitor *visit,
				 void *user, struct sl_error *err)
{
	const struct sl_perf_segment segment = *sl_perf_segment_at(reader, span.start);
	struct sl_perf_record record;

	while (span.start < span.end)
		if (step(reader, &segment, &span, &record, losses))
			SL_TRY(visit(reader, &record, user, err));
	return SL_OK;
}

struct sl_record_span sl_perf_new_records(const struct sl_perf_reader *reader, size_t index)
{
	const struct sl_perf_segment *segment = &reader->segments.items[index];
	const uint64_t start = SL_FIELD(SL_POSITION_SEGMENT, index);

	return (struct sl_record_span){ start + segment->read, start + segment->bytes.size };
}

enum sl_status sl_perf_walk(struct sl_perf_reader *reader, enum sl_record_choice choice,
			    sl_record_visitor *visit, void *user, struct sl_error *err)
{
	for (size_t i = 0; i < reader->segments.count; i++) {
		struct sl_record_span span = sl_perf_new_records(reader, i);

		if (choice == SL_ALL_RECORDS)
			span.start &= SL_POSITION_SEGMENT;
		SL_TRY(sl_perf_walk_span(reader, span, NULL, visit, user, err));
	}
	return SL_OK;
}

bool sl_perf_find_record(const struct sl_perf_reader *reader, struct sl_record_span *span,
			 uint32_t type, struct sl_perf_record *record)
{
	while (span->start < span->end)
		if (step(reader, sl_perf_segment_at(reader, span->start), span, record, NULL) &&
		    record->type == type)
			return true;
	return false;
}

/*
 * How much of a growing segment can be read: up to the end of a round, or of what a recorder writes
 * first. Damage cannot yet be told from bytes that are still to come, so nothing after it is read
 * until the file is finished.
 */
static size_t readable_size(const struct sl_perf_reader *reader, struct sl_perf_segment *segment,
			    struct sl_file all)
{
	struct sl_scanner rest = { all.data + segment->checked, all.size - segment->checked,
				   reader->swapped, false };
	size_t size = segment->bytes.size;
	struct sl_perf_record record;

	while (take_record(reader, &rest, &record) == WHOLE) {
		segment->checked = all.size - rest.left;
		if (segment->unpacked || record.type == SL_RECORD_FINISHED_ROUND ||
		    record.type == SL_RECORD_FINISHED_INIT)
			size = segment->checked;
	}
	return size;
}

enum sl_status sl_perf_set_segment(struct sl_perf_reader *reader, size_t *number,
				   struct sl_perf_segment now, struct sl_error *err)
{
	struct sl_perf_segment *segment;

	if (!*number) {
		if (!sl_vec_push(&reader->segments,
				 (struct sl_perf_segment){ .offset = now.offset,
							   .unpacked = now.unpacked }))
			return sl_fail_memory(err);
		*number = reader->segments.count;
	}
	segment = &reader->segments.items[*number - 1];
	if (now.bytes.size < segment->checked)
		return sl_fail(err, SL_E_FORMAT, SL_WAS_SHORTENED, reader->capture->path);
	if (reader->capture->growing)
		now.bytes.size = readable_size(reader, segment, now.bytes);
	segment->bytes = now.bytes;
	segment->may_end_early = now.may_end_early;
	return SL_OK;
}

/* Events that differ in their fields all end them with an ID. */
static const struct sl_perf_layout *layout_of_sample_id(const struct sl_perf_reader *reader,
							struct sl_scanner body)
{
	if (!reader->layouts_differ || body.left < sizeof(uint64_t) ||
	    !(reader->layouts.items[0].sample_type & PERF_SAMPLE_IDENTIFIER))
		return &reader->layouts.items[0];
	sl_take(&body, body.left - sizeof(uint64_t));
	return &reader->layouts.items[sl_perf_event_of_id(reader, sl_take64(&body))];
}

static void read_sample_id(struct sl_scanner body, uint64_t fields, struct sl_perf_sample_id *id)
{
	size_t size = (size_t)__builtin_popcountll(fields & SL_PERF_ID_FIELDS) * sizeof(uint64_t);

	/* Some recorders leave it off the records that they make up. */
	if (body.left < size)
		return;
	sl_take(&body, body.left - size);
	if (fields & PERF_SAMPLE_TID) {
		id->pid = sl_take_id(&body);
		id->tid = sl_take_id(&body);
	}
	if (fields & PERF_SAMPLE_TIME)
		id->time = sl_take64(&body);
	if (fields & PERF_SAMPLE_ID)
		sl_take64(&body);
	if (fields & PERF_SAMPLE_STREAM_ID)
		sl_take64(&body);
	if (fields & PERF_SAMPLE_CPU)
		id->cpu = sl_take_id(&body);
}

struct sl_perf_sample_id sl_perf_sample_id(const struct sl_perf_reader *reader,
					   const struct sl_perf_record *record)
{
	struct sl_perf_sample_id id = { SL_NO_THREAD, SL_NO_THREAD, SL_NO_CPU, 0 };
	const struct sl_perf_layout *layout =
		reader->layouts.count ? layout_of_sample_id(reader, record->body) : NULL;

	if (layout && layout->sample_id_all)
		read_sample_id(record->body, layout->sample_type, &id);
	if (!reader->capture->timed)
		id.time = record->span.end;
	else if (id.time == UINT64_MAX)
		id.time = 0;
	return id;
}
