/*
 * From the AUX records of a perf.data file, which mark out fragments of trace, and the AUXTRACE
 * records, which hold the bytes, to the pieces that the decoder takes.
 */
#include "arch/coresight.h"
#include "base/cpuset.h"
#include "base/unpack.h"
#include "capture/perf_reader.h"

#define LOSS_FLAGS (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)

enum sl_status sl_perf_note_aux(struct sl_perf_reader *reader, struct sl_perf_record *record,
				struct sl_error *err)
{
	struct sl_aux_span span = { .data = record->payload.at, .size = record->payload.left };

	if (record->type == PERF_RECORD_AUX) {
		span = (struct sl_aux_span){ .offset = sl_take64(&record->body) };
		span.size = sl_take64(&record->body);
		span.flags = sl_take64(&record->body);
		span.stamp = sl_perf_stamp(reader, record);
		return record->body.overrun || sl_vec_push(&reader->announced, span)
			       ? SL_OK
			       : sl_fail_memory(err);
	}
	sl_take64(&record->body);
	span.offset = sl_take64(&record->body);
	sl_take(&record->body, sizeof(uint64_t) + sizeof(uint32_t));
	span.stamp.tid = sl_take_id(&record->body);
	span.stamp.cpu = sl_take_id(&record->body);
	span.stamp.time = reader->capture->timed ? SL_END_OF_TIME : record->ordinal;
	if (!span.size || span.offset > UINT64_MAX - span.size)
		return SL_OK;
	return sl_vec_push(&reader->payloads, span) ? SL_OK : sl_fail_memory(err);
}

/* simpleperf packs each payload on its own. Until the spool is mapped, .used holds where it went.
 */
static enum sl_status spool_payloads(struct sl_perf_reader *reader, ZSTD_DStream *stream,
				     struct sl_spool *spool, struct sl_error *err)
{
	SL_VEC_EACH(payload, &reader->payloads) {
		enum sl_status status;

		payload->used = spool->size;
		ZSTD_DCtx_reset(stream, ZSTD_reset_session_only);
		status = sl_unpack_zstd(stream, payload->data, payload->size, spool, err);
		if (status != SL_OK && status != SL_E_FORMAT)
			return status;
		payload->size = SL_MIN(spool->size - payload->used, UINT64_MAX - payload->offset);
	}
	return SL_OK;
}

static enum sl_status unpack_payloads(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_spool spool = { .limit = sl_unpack_limit(reader->file.size) };
	ZSTD_DStream *stream = ZSTD_createDStream();
	enum sl_status status =
		stream ? spool_payloads(reader, stream, &spool, err) : sl_fail_memory(err);
	struct sl_file plain = { 0 };

	if (status == SL_OK)
		status = sl_spool_map(&spool, &plain, err);
	sl_spool_free(&spool);
	ZSTD_freeDStream(stream);
	if (!plain.size) {
		reader->payloads.count = 0;
		return status;
	}
	SL_VEC_EACH(payload, &reader->payloads) {
		payload->data = plain.data + payload->used;
		payload->used = 0;
	}
	return sl_capture_keep(reader->capture, plain, err);
}

/* A ring belongs to a CPU, or else to a thread. */
static uint64_t ring_of(int32_t cpu, int32_t tid)
{
	return cpu == SL_NO_CPU ? SL_BIT64(32) | (uint32_t)tid : (uint32_t)cpu;
}

static uint64_t ring_of_payload(const struct sl_aux_span *payload)
{
	return ring_of(payload->stamp.cpu, payload->stamp.tid);
}

static int compare_payloads(const void *left, const void *right)
{
	const struct sl_aux_span *a = left, *b = right;

	if (ring_of_payload(a) != ring_of_payload(b))
		return SL_COMPARE(ring_of_payload(a), ring_of_payload(b));
	return a->offset != b->offset ? SL_COMPARE(a->offset, b->offset)
				      : SL_COMPARE(a->size, b->size);
}

struct matcher {
	struct sl_perf_reader *reader;
	struct sl_capture *capture;
	bool per_thread;
	bool raw;			     /* The format of the AUX record seen last. */
	uint32_t stream_of_cpu[SL_MAX_CPUS]; /* From 1. */
};

/* The first payload of @ring that ends after @offset, or NULL. Of two there, the later has it. */
static struct sl_aux_span *find_payload(const struct sl_perf_reader *reader, uint64_t ring,
					uint64_t offset)
{
	struct sl_aux_span *all = reader->payloads.items;
	size_t low = 0, high = reader->payloads.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		uint64_t its_ring = ring_of_payload(&all[middle]);

		if (its_ring < ring || (its_ring == ring && all[middle].offset <= offset))
			low = middle + 1;
		else
			high = middle;
	}
	if (low && ring_of_payload(&all[low - 1]) == ring &&
	    offset - all[low - 1].offset < all[low - 1].size)
		return &all[low - 1];
	return low < reader->payloads.count && ring_of_payload(&all[low]) == ring ? &all[low]
										  : NULL;
}

/* Padding, and snapshots of the same bytes, make a payload reach into the next. */
static void trim_overlaps(struct sl_perf_reader *reader)
{
	struct sl_aux_span *all = reader->payloads.items;

	for (size_t i = 1; i < reader->payloads.count; i++)
		if (ring_of_payload(&all[i - 1]) == ring_of_payload(&all[i]))
			all[i - 1].size =
				SL_MIN(all[i - 1].size, all[i].offset - all[i - 1].offset);
}

/* Starts a fragment, and returns the piece that its first bytes belong in; NULL for no memory. */
static struct sl_trace_piece *open_fragment(struct matcher *matcher, struct sl_perf_stamp stamp,
					    bool after_loss)
{
	struct sl_capture *capture = matcher->capture;
	uint32_t known =
		stamp.cpu >= 0 && stamp.cpu < SL_MAX_CPUS ? matcher->stream_of_cpu[stamp.cpu] : 0;
	uint32_t stream = known ? known - 1 : 0;
	struct sl_trace_piece piece = {
		.after_loss = after_loss,
		.framing = matcher->raw ? SL_FRAMING_NONE : SL_FRAMING_MEMORY,
		.origin = matcher->raw ? stream : capture->tracers.items[stream].source.sink,
		.tag = capture->fragments.count,
	};
	struct sl_fragment fragment = { 0, stamp.time, matcher->per_thread ? SL_NO_CPU : stamp.cpu,
					stamp.tid };

	if (!sl_vec_push(&capture->fragments, fragment) || !sl_vec_push(&capture->pieces, piece))
		return NULL;
	return sl_vec_last(&capture->pieces);
}

static bool add_bytes(struct matcher *matcher, struct sl_aux_span *payload, uint64_t start,
		      uint64_t end)
{
	struct sl_trace_piece piece = *sl_vec_last(&matcher->capture->pieces);

	matcher->capture->pieces.count -= !piece.size;
	piece.continues = piece.size != 0;
	piece.data = payload->data + (start - payload->offset);
	piece.size = end - start;
	payload->used = SL_MAX(payload->used, end - payload->offset);
	return sl_vec_push(&matcher->capture->pieces, piece);
}

/* What is missing from a snapshot was overwritten on purpose. */
static bool note_hole(struct matcher *matcher, const struct sl_aux_span *aux, uint64_t size)
{
	bool lost = !(aux->flags & PERF_AUX_FLAG_OVERWRITE);
	struct sl_trace_piece *piece = sl_vec_last(&matcher->capture->pieces);

	matcher->capture->losses.missing_trace += lost ? size : 0;
	if (piece->size)
		return open_fragment(matcher, aux->stamp, lost);
	piece->after_loss |= lost;
	return true;
}

static bool match_fragment(struct matcher *matcher, const struct sl_aux_span *aux)
{
	bool backwards = aux->flags & PERF_AUX_FLAG_OVERWRITE;
	uint64_t ring = ring_of(matcher->per_thread ? SL_NO_CPU : aux->stamp.cpu, aux->stamp.tid);
	uint64_t start = backwards ? aux->offset - SL_MIN(aux->size, aux->offset) : aux->offset;
	uint64_t end = backwards ? aux->offset : start + SL_MIN(aux->size, UINT64_MAX - start);
	uint64_t unit = matcher->raw ? 1 : SL_FRAME_SIZE;

	if (!open_fragment(matcher, aux->stamp, aux->flags & LOSS_FLAGS))
		return false;
	for (uint64_t at = start, next; at < end; at = next) {
		struct sl_aux_span *payload = find_payload(matcher->reader, ring, at);
		bool present = payload && payload->offset <= at;

		/* No two fragments share bytes, so damage cannot multiply the work. */
		if (present && at - payload->offset < payload->used) {
			next = SL_MIN(end, payload->offset + payload->used);
		} else if (present) {
			next = SL_MIN(end, payload->offset + payload->size);
			if (!add_bytes(matcher, payload, at, next))
				return false;
		} else {
			next = payload && payload->offset < end
				       ? start + SL_MIN(end - start,
							sl_round_up(payload->offset - start, unit))
				       : end;
			next = next > at ? next : end;
			if (!note_hole(matcher, aux, next - at))
				return false;
		}
	}
	return true;
}

/* Bytes that no AUX record covers are padding, unless their record may have been lost. */
static bool match_leftovers(struct matcher *matcher)
{
	const struct sl_capture_losses *losses = &matcher->capture->losses;
	const uint64_t padding = 2 * SL_FRAME_SIZE;

	if (matcher->reader->announced.count && !losses->cut && !losses->damaged &&
	    !losses->records)
		return true;
	SL_VEC_EACH(payload, &matcher->reader->payloads)
		if (payload->size - payload->used >= (payload->used ? padding : 1) &&
		    (!open_fragment(matcher, payload->stamp, false) ||
		     !add_bytes(matcher, payload, payload->offset + payload->used,
				payload->offset + payload->size)))
			return false;
	return true;
}

static int compare_announcements(const void *left, const void *right)
{
	const struct sl_aux_span *a = left, *b = right;

	if (a->stamp.time != b->stamp.time)
		return SL_COMPARE(a->stamp.time, b->stamp.time);
	if (a->stamp.cpu != b->stamp.cpu)
		return SL_COMPARE(a->stamp.cpu, b->stamp.cpu);
	return a->offset != b->offset ? SL_COMPARE(a->offset, b->offset)
				      : SL_COMPARE(a->size, b->size);
}

/* A fragment cannot be older than the one before it in the same ring. */
static bool bound_fragments(struct sl_capture *capture)
{
	struct sl_map latest = { 0 };
	bool ok = true;

	SL_VEC_EACH(fragment, &capture->fragments) {
		struct sl_map_entry *before =
			sl_map_insert(&latest, ring_of(fragment->cpu, fragment->tid));

		ok = ok && before;
		if (before && before->value < fragment->time && fragment->time != SL_END_OF_TIME)
			fragment->after = before->value;
		if (before)
			before->value = fragment->time;
	}
	sl_map_free(&latest);
	return ok;
}

static bool match_all(struct matcher *matcher)
{
	struct sl_perf_reader *reader = matcher->reader;

	for (size_t i = 0; i < matcher->capture->tracers.count; i++)
		matcher->stream_of_cpu[matcher->capture->tracers.items[i].cpu] = (uint32_t)i + 1;
	sl_vec_sort(&reader->payloads, compare_payloads);
	sl_vec_sort(&reader->announced, compare_announcements);
	trim_overlaps(reader);
	matcher->per_thread =
		reader->payloads.count && reader->payloads.items[0].stamp.cpu == SL_NO_CPU;
	SL_VEC_EACH(aux, &reader->announced) {
		matcher->raw = (aux->flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK) ==
			       PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
		if ((aux->size || aux->flags & LOSS_FLAGS) && !match_fragment(matcher, aux))
			return false;
		/* A TRBE that has filled up drops trace until it is restarted. */
		if (aux->flags & PERF_AUX_FLAG_COLLISION &&
		    !open_fragment(matcher, aux->stamp, true))
			return false;
	}
	return match_leftovers(matcher) && bound_fragments(matcher->capture);
}

enum sl_status sl_perf_settle_aux(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	struct matcher matcher = { .reader = reader, .capture = capture };

	if (reader->simpleperf_packed)
		SL_TRY(unpack_payloads(reader, err));
	if (capture->tracers.count && !match_all(&matcher))
		return sl_fail_memory(err);
	if (!capture->tracers.count)
		SL_VEC_EACH(payload, &reader->payloads)
			capture->foreign_bytes += payload->size;
	if (capture->foreign_bytes && !capture->foreign_trace)
		capture->foreign_trace = "AUX data whose description is lost";
	sl_vec_free(&reader->payloads);
	sl_vec_free(&reader->announced);
	return SL_OK;
}
