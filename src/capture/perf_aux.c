/*
 * From the AUX records of a perf.data file, which mark out fragments of trace, and the AUXTRACE
 * records, which hold the bytes, to the pieces that the decoder takes.
 */
#include "arch/coresight.h"
#include "base/cpuset.h"
#include "base/unpack.h"
#include "capture/perf_reader.h"

#define LOSS_FLAGS (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)

/* A ring belongs to a CPU, or else to a thread. */
static uint64_t ring_of(int32_t cpu, int32_t tid)
{
	return cpu == SL_NO_CPU ? SL_BIT64(32) | (uint32_t)tid : (uint32_t)cpu;
}

static struct sl_aux_span take_announcement(const struct sl_perf_reader *reader,
					    struct sl_perf_record *record)
{
	struct sl_aux_span span = { .offset = sl_take64(&record->body) };

	span.size = sl_take64(&record->body);
	span.flags = sl_take64(&record->body);
	span.stamp = sl_perf_stamp(reader, record);
	/* In a snapshot, the offset is that of the end. */
	if (span.flags & PERF_AUX_FLAG_OVERWRITE) {
		span.size = SL_MIN(span.size, span.offset);
		span.offset -= span.size;
	}
	return span;
}

static struct sl_aux_span take_payload(const struct sl_perf_reader *reader,
				       struct sl_perf_record *record)
{
	struct sl_aux_span span = { .data = record->payload.at, .size = record->payload.left };

	sl_take64(&record->body);
	span.offset = sl_take64(&record->body);
	sl_take(&record->body, sizeof(uint64_t) + sizeof(uint32_t));
	span.stamp.tid = sl_take_id(&record->body);
	span.stamp.cpu = sl_take_id(&record->body);
	span.stamp.time = reader->capture->timed ? SL_END_OF_TIME : record->ordinal;
	span.ring = ring_of(span.stamp.cpu, span.stamp.tid);
	return span;
}

enum sl_status sl_perf_note_aux(struct sl_perf_reader *reader, struct sl_perf_record *record,
				struct sl_error *err)
{
	bool announces = record->type == PERF_RECORD_AUX;
	struct sl_aux_span span =
		announces ? take_announcement(reader, record) : take_payload(reader, record);
	sl_aux_spans *list = announces ? &reader->announced : &reader->payloads;

	span.size = SL_MIN(span.size, UINT64_MAX - span.offset);
	if (record->body.overrun ||
	    !(span.size || span.flags & (LOSS_FLAGS | PERF_AUX_FLAG_COLLISION)))
		return SL_OK;
	SL_TRY(sl_check_limit(reader->capture->path, list->count + 1, SL_MAX_HELD_RECORDS,
			      "fragments of trace", err));
	return sl_vec_push(list, span) ? SL_OK : sl_fail_memory(err);
}

/* simpleperf packs each payload on its own. For now, .used says where in the spool it went. */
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
	struct sl_spool spool = { .limit = sl_capture_room_to_unpack(reader->capture) };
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

static int compare_places(const void *left, const void *right)
{
	const struct sl_aux_span *a = left, *b = right;

	if (a->ring != b->ring)
		return SL_COMPARE(a->ring, b->ring);
	return a->offset != b->offset ? SL_COMPARE(a->offset, b->offset)
				      : SL_COMPARE(a->size, b->size);
}

static int compare_times(const void *left, const void *right)
{
	const struct sl_aux_span *a = left, *b = right;

	return a->stamp.time != b->stamp.time ? SL_COMPARE(a->stamp.time, b->stamp.time)
					      : compare_places(a, b);
}

/*
 * Puts spans in the order of their rings. Padding, damage or a second snapshot of the same bytes
 * can make one reach into the next, which then has those bytes; and none is older than the one
 * before.
 */
static void line_up(sl_aux_spans *spans)
{
	struct sl_aux_span *all = spans->items;

	sl_vec_sort(spans, compare_places);
	for (size_t i = 1; i < spans->count; i++) {
		if (all[i - 1].ring != all[i].ring)
			continue;
		all[i - 1].size = SL_MIN(all[i - 1].size, all[i].offset - all[i - 1].offset);
		all[i].after = all[i - 1].stamp.time == SL_END_OF_TIME ? 0 : all[i - 1].stamp.time;
		all[i].stamp.time = SL_MAX(all[i].stamp.time, all[i].after);
	}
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
		uint64_t its_ring = all[middle].ring;

		if (its_ring < ring || (its_ring == ring && all[middle].offset <= offset))
			low = middle + 1;
		else
			high = middle;
	}
	if (low && all[low - 1].ring == ring && offset - all[low - 1].offset < all[low - 1].size)
		return &all[low - 1];
	return low < reader->payloads.count && all[low].ring == ring ? &all[low] : NULL;
}

/* Starts a fragment, with an empty piece for its first bytes. */
static bool open_fragment(struct matcher *matcher, const struct sl_aux_span *span, bool after_loss)
{
	const struct sl_perf_stamp stamp = span->stamp;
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
	struct sl_fragment fragment = { span->after, stamp.time,
					matcher->per_thread ? SL_NO_CPU : stamp.cpu, stamp.tid };

	capture->overwritten |= (span->flags & PERF_AUX_FLAG_OVERWRITE) != 0;
	return sl_vec_push(&capture->fragments, fragment) && sl_vec_push(&capture->pieces, piece);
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
		return open_fragment(matcher, aux, lost);
	piece->after_loss |= lost;
	return true;
}

/* Where a fragment's bytes go on, after a hole: on a frame's boundary, if it has frames. */
static uint64_t end_of_hole(const struct matcher *matcher, const struct sl_aux_span *aux,
			    const struct sl_aux_span *next)
{
	uint64_t size = next ? SL_MIN(next->offset - aux->offset, aux->size) : aux->size;
	uint64_t to_frame = matcher->raw ? 0 : -size % SL_FRAME_SIZE;

	return aux->offset + size + SL_MIN(to_frame, aux->size - size);
}

static bool match_fragment(struct matcher *matcher, const struct sl_aux_span *aux)
{
	uint64_t end = aux->offset + aux->size;
	bool ok = open_fragment(matcher, aux, aux->flags & LOSS_FLAGS);

	for (uint64_t at = aux->offset, next; ok && at < end; at = next) {
		struct sl_aux_span *payload = find_payload(matcher->reader, aux->ring, at);

		if (payload && payload->offset <= at) {
			next = SL_MIN(end, payload->offset + payload->size);
			ok = add_bytes(matcher, payload, at, next);
		} else {
			next = end_of_hole(matcher, aux, payload);
			ok = note_hole(matcher, aux, next - at);
		}
	}
	/* A TRBE that has filled up drops trace until it is restarted. */
	return ok && (!(aux->flags & PERF_AUX_FLAG_COLLISION) || open_fragment(matcher, aux, true));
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
		    (!open_fragment(matcher, payload, false) ||
		     !add_bytes(matcher, payload, payload->offset + payload->used,
				payload->offset + payload->size)))
			return false;
	return true;
}

/* An AUX record that does not say whose it is can be placed only if there is just one ring. */
static void find_rings(struct matcher *matcher)
{
	sl_aux_spans *announced = &matcher->reader->announced,
		     *payloads = &matcher->reader->payloads;
	bool one_ring = payloads->count && payloads->items[0].ring == sl_vec_last(payloads)->ring;
	size_t kept = 0;

	matcher->per_thread = payloads->count && payloads->items[0].stamp.cpu == SL_NO_CPU;
	SL_VEC_EACH(aux, announced) {
		bool named = matcher->per_thread ? aux->stamp.tid != SL_NO_THREAD
						 : aux->stamp.cpu != SL_NO_CPU;

		if (!named && one_ring) {
			aux->stamp.tid = payloads->items[0].stamp.tid;
			aux->stamp.cpu = SL_MAX(aux->stamp.cpu, payloads->items[0].stamp.cpu);
		}
		aux->ring =
			ring_of(matcher->per_thread ? SL_NO_CPU : aux->stamp.cpu, aux->stamp.tid);
		if (named || one_ring || !payloads->count)
			announced->items[kept++] = *aux;
	}
	announced->count = kept;
}

static bool match_all(struct matcher *matcher)
{
	struct sl_perf_reader *reader = matcher->reader;

	for (size_t i = 0; i < matcher->capture->tracers.count; i++)
		matcher->stream_of_cpu[matcher->capture->tracers.items[i].cpu] = (uint32_t)i + 1;
	line_up(&reader->payloads);
	find_rings(matcher);
	line_up(&reader->announced);
	sl_vec_sort(&reader->announced, compare_times);
	SL_VEC_EACH(aux, &reader->announced) {
		matcher->raw = (aux->flags & PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK) ==
			       PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
		if (!match_fragment(matcher, aux))
			return false;
	}
	return match_leftovers(matcher);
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
