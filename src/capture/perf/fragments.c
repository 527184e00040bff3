/*
 * From the AUX records of a perf.data file, which mark out fragments of trace, and the AUXTRACE
 * records, which hold the bytes, to the pieces that the decoder takes.
 */
#include "base/search.h"
#include "base/unpack.h"
#include "capture/perf/reader.h"

#define LOSS_FLAGS (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)

/* A ring belongs to a CPU, or else to a thread. */
static uint64_t ring_of(int32_t cpu, int32_t tid)
{
	return cpu == SL_NO_CPU ? SL_BIT64(32) | (uint32_t)tid : (uint32_t)cpu;
}

static struct sl_aux_span take_announcement(struct sl_perf_reader *reader,
					    struct sl_perf_record *record)
{
	struct sl_aux_span span = { .offset = sl_take64(&record->body) };

	span.size = sl_take64(&record->body);
	span.flags = sl_take64(&record->body);
	span.id = sl_perf_sample_id(reader, record);
	span.id.time = SL_MAX(span.id.time, reader->capture->complete_until);
	sl_perf_note_time(reader, span.id.time);
	/* In a snapshot, the offset is that of the end. */
	if (span.flags & PERF_AUX_FLAG_OVERWRITE) {
		span.size = SL_MIN(span.size, span.offset);
		span.offset -= span.size;
		reader->aux.first_snapshot = SL_MIN(reader->aux.first_snapshot, span.id.time);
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
	span.id.tid = sl_take_id(&record->body);
	span.id.cpu = sl_take_id(&record->body);
	span.id.time = reader->capture->timed ? SL_END_OF_TIME : record->span.end;
	span.ring = ring_of(span.id.cpu, span.id.tid);
	return span;
}

enum sl_status sl_perf_note_aux(struct sl_perf_reader *reader, struct sl_perf_record *record,
				struct sl_error *err)
{
	bool announces = record->type == PERF_RECORD_AUX;
	struct sl_aux_span span =
		announces ? take_announcement(reader, record) : take_payload(reader, record);
	sl_aux_spans *list = announces ? &reader->aux.announced : &reader->aux.payloads;

	span.size = SL_MIN(span.size, UINT64_MAX - span.offset);
	if (record->body.overrun ||
	    !(span.size || span.flags & (LOSS_FLAGS | PERF_AUX_FLAG_COLLISION)))
		return SL_OK;
	if (announces && reader->aux.kind && reader->aux.kind->note_flags)
		reader->aux.kind->note_flags(reader->capture, span.flags);
	SL_TRY(sl_check_limit(reader->capture->path, list->count + 1, SL_MAX_HELD_RECORDS,
			      "fragments of trace", err));
	return sl_vec_push(list, span) ? SL_OK : sl_fail_memory(err);
}

/* simpleperf packs each payload on its own. For now, .used says where in the spool it went. */
static enum sl_status spool_payloads(struct sl_perf_reader *reader, ZSTD_DStream *stream,
				     struct sl_spool *spool, struct sl_error *err)
{
	SL_VEC_EACH(payload, &reader->aux.payloads) {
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
		reader->aux.payloads.count = 0;
		return status;
	}
	SL_VEC_EACH(payload, &reader->aux.payloads) {
		payload->data = plain.data + payload->used;
		payload->used = 0;
	}
	return sl_capture_keep(reader->capture, plain, err);
}

static int compare_starts(const void *left, const void *right)
{
	const struct sl_aux_span *a = left, *b = right;

	return a->ring != b->ring ? SL_COMPARE(a->ring, b->ring) : SL_COMPARE(a->offset, b->offset);
}

static int compare_places(const void *left, const void *right)
{
	const struct sl_aux_span *a = left, *b = right;
	const int order = compare_starts(a, b);

	if (order)
		return order;
	return a->size != b->size ? SL_COMPARE(a->size, b->size)
				  : SL_COMPARE(a->id.time, b->id.time);
}

static int compare_times(const void *left, const void *right)
{
	const struct sl_aux_span *a = left, *b = right;

	return a->id.time != b->id.time ? SL_COMPARE(a->id.time, b->id.time) : compare_places(a, b);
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
		all[i].after = all[i - 1].id.time == SL_END_OF_TIME ? 0 : all[i - 1].id.time;
		all[i].id.time = SL_MAX(all[i].id.time, all[i].after);
	}
}

struct matcher {
	struct sl_perf_reader *reader;
	struct sl_capture *capture;
	bool per_thread;
	size_t frame_size; /* Of the fragment that was opened last. */
};

/* The first payload of @ring that ends after @offset, or NULL. Of two there, the later has it. */
static struct sl_aux_span *find_payload(const struct sl_perf_reader *reader, uint64_t ring,
					uint64_t offset)
{
	struct sl_aux_span *all = reader->aux.payloads.items;
	const struct sl_aux_span last = { .ring = ring, .offset = offset };
	const size_t low = sl_vec_count_through(&reader->aux.payloads, &last, compare_starts);

	if (low && all[low - 1].ring == ring && offset - all[low - 1].offset < all[low - 1].size)
		return &all[low - 1];
	return low < reader->aux.payloads.count && all[low].ring == ring ? &all[low] : NULL;
}

/* Starts a fragment, with an empty piece for its first bytes. */
static bool open_fragment(struct matcher *matcher, const struct sl_aux_span *span, bool after_loss)
{
	const struct sl_perf_reader *reader = matcher->reader;
	const struct sl_perf_sample_id id = span->id;
	struct sl_capture *capture = matcher->capture;
	struct sl_trace_piece piece = { .after_loss = after_loss, .tag = capture->fragments.count };
	struct sl_fragment fragment = { span->after, id.time,
					matcher->per_thread ? SL_NO_CPU : id.cpu, id.tid };

	matcher->frame_size =
		reader->aux.kind->label_piece(reader, id.cpu, reader->aux.last_flags, &piece);
	capture->signs.overwritten |= (span->flags & PERF_AUX_FLAG_OVERWRITE) != 0;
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
	uint64_t to_frame = -size % matcher->frame_size;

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
	const uint64_t padding = matcher->reader->aux.kind->padding;

	if (matcher->reader->aux.announced.count && !losses->cut && !losses->damaged &&
	    !losses->records && !matcher->reader->aux.kind->reads_unannounced)
		return true;
	SL_VEC_EACH(payload, &matcher->reader->aux.payloads)
		if (payload->size >= payload->used + (payload->used ? padding : 1) &&
		    (!open_fragment(matcher, payload, false) ||
		     !add_bytes(matcher, payload, payload->offset + payload->used,
				payload->offset + payload->size)))
			return false;
	return true;
}

/* An AUX record that does not say whose it is can be placed only if there is just one ring. */
static void find_rings(struct matcher *matcher)
{
	sl_aux_spans *announced = &matcher->reader->aux.announced,
		     *payloads = &matcher->reader->aux.payloads;
	bool one_ring = payloads->count && payloads->items[0].ring == sl_vec_last(payloads)->ring;
	size_t kept = 0;

	matcher->per_thread = payloads->count && payloads->items[0].id.cpu == SL_NO_CPU;
	SL_VEC_EACH(aux, announced) {
		bool named = matcher->per_thread ? aux->id.tid != SL_NO_THREAD
						 : aux->id.cpu != SL_NO_CPU;

		if (!named && one_ring) {
			aux->id.tid = payloads->items[0].id.tid;
			aux->id.cpu = SL_MAX(aux->id.cpu, payloads->items[0].id.cpu);
		}
		aux->ring = ring_of(matcher->per_thread ? SL_NO_CPU : aux->id.cpu, aux->id.tid);
		if (named || one_ring || !payloads->count)
			announced->items[kept++] = *aux;
	}
	announced->count = kept;
}

/* The time of the earliest AUX record whose bytes the recorder has not stored yet. */
static uint64_t stored_until(const struct sl_perf_reader *reader)
{
	uint64_t until = SL_END_OF_TIME;

	SL_VEC_EACH(aux, &reader->aux.announced) {
		bool stored = aux->size ? find_payload(reader, aux->ring,
						       aux->offset + aux->size - 1) != NULL
					: reader->aux.payloads.count != 0;

		if (!stored && !aux->shown)
			until = SL_MIN(until, aux->id.time);
	}
	return until;
}

/*
 * Keeps an update from costing more as the capture grows. The last span of each ring stays, because
 * the next one is lined up after it. @spans must be lined up.
 */
static void forget_done(sl_aux_spans *spans)
{
	size_t kept = 0;

	SL_VEC_EACH(span, spans) {
		bool has_next = span != sl_vec_last(spans) && span[1].ring == span->ring;

		if (!has_next ||
		    !(span->data ? span->used >= span->size : span->shown && span[1].shown))
			spans->items[kept++] = *span;
	}
	spans->count = kept;
}

static bool match_until(struct sl_perf_reader *reader, uint64_t *until)
{
	struct matcher matcher = { .reader = reader, .capture = reader->capture };
	struct sl_perf_aux_data *data = &reader->aux;

	line_up(&data->payloads);
	find_rings(&matcher);
	line_up(&data->announced);
	forget_done(&data->announced);
	if (reader->capture->growing)
		*until = SL_MIN(*until, stored_until(reader));
	sl_vec_sort(&data->announced, compare_times);
	SL_VEC_EACH(aux, &data->announced) {
		if (aux->shown || aux->id.time >= *until)
			continue;
		aux->shown = true;
		data->last_flags = aux->flags;
		if (!match_fragment(&matcher, aux))
			return false;
	}
	forget_done(&data->payloads);
	return reader->capture->growing || match_leftovers(&matcher);
}

static enum sl_status add_pieces(struct sl_perf_reader *reader, uint64_t *until,
				 struct sl_error *err)
{
	const struct sl_aux_kind_reader *kind = reader->aux.kind;
	const size_t first_new = reader->capture->pieces.count;

	/* A snapshot's bytes come long after its AUX records, and the next may replace them. */
	if (reader->capture->growing)
		*until = SL_MIN(*until, reader->aux.first_snapshot);
	SL_TRY(kind->settle(reader, err));
	if (*until > reader->capture->complete_until && !match_until(reader, until))
		return sl_fail_memory(err);
	return kind->check_pieces(reader, first_new, err);
}

static void count_foreign(struct sl_perf_reader *reader)
{
	struct sl_capture *capture = reader->capture;

	SL_VEC_EACH(payload, &reader->aux.payloads)
		capture->foreign_bytes += payload->size;
	if (capture->foreign_bytes && !capture->foreign_trace)
		capture->foreign_trace = "AUX data whose description is lost";
}

enum sl_status sl_perf_settle_aux(struct sl_perf_reader *reader, uint64_t *until,
				  struct sl_error *err)
{
	struct sl_perf_aux_data *data = &reader->aux;

	if (reader->simpleperf_packed)
		SL_TRY(unpack_payloads(reader, err));
	if (data->kind)
		SL_TRY(add_pieces(reader, until, err));
	else
		count_foreign(reader);
	if (!data->kind || !reader->capture->growing) {
		sl_vec_free(&data->payloads);
		sl_vec_free(&data->announced);
	}
	return SL_OK;
}

void sl_perf_aux_free(struct sl_perf_aux_data *aux)
{
	if (aux->kind)
		aux->kind->close(aux->state);
	sl_vec_free(&aux->payloads);
	sl_vec_free(&aux->announced);
}
