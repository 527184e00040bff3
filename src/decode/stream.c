/* Cutting a stream into packets, and finding its syncs. */
#include "decode/stream.h"

#include <inttypes.h>

#include "decode/fast.h"
#include "decode/opencsd.h"

static bool lists_packets(const struct sl_trace_stream *stream)
{
	return stream->worker->setup->mode == SL_DECODE_PACKETS;
}

/* Forgets all but who was running and when, which are the best guess until a sync says more. */
static void restart(struct sl_trace_stream *stream, enum sl_stream_phase phase)
{
	struct sl_stream_state *state = &stream->state;

	sl_flush_stream(stream);
	*state = (struct sl_stream_state){ .phase = (uint8_t)phase, .context = state->context };
	stream->uncommitted.count = stream->first = 0;
}

void sl_trace_stream_open(struct sl_trace_stream *stream, struct sl_worker *worker, uint32_t index,
			  uint64_t tag)
{
	stream->setup = &worker->setup->streams[index];
	stream->state = (struct sl_stream_state){ .context = { .tag = tag, .stream = index } };
	stream->uncommitted.count = stream->first = 0;
	stream->stats = (struct sl_stream_stats){ 0 };
	stream->worker = worker;
	stream->offset = worker->stream_stats[index].account.bytes;
	stream->unlisted = 0;
	sl_buffer_clear(&stream->lead_in.bytes);
	sl_buffer_clear(&stream->lead_in.state);
}

static void list(struct sl_trace_stream *stream, struct sl_trace_packet packet,
		 const uint8_t *bytes)
{
	struct sl_buffer *text = &stream->worker->text;

	sl_worker_note(stream->worker, sl_buffer_check(text, NULL));
	packet.offset = stream->offset;
	packet.bytes = bytes;
	sl_put_packet(stream, packet, sl_buffer_text(text));
	sl_buffer_clear(text);
}

static void list_skipped(struct sl_trace_stream *stream)
{
	if (!stream->unlisted)
		return;
	sl_buffer_printf(&stream->worker->text, "skipped bytes=%" PRIu64, stream->unlisted);
	list(stream,
	     (struct sl_trace_packet){ .kind = SL_PACKET_SKIPPED, .value = stream->unlisted },
	     stream->state.rest);
	stream->offset += stream->unlisted;
	stream->unlisted = 0;
}

static void list_packet(struct sl_trace_stream *stream, const struct sl_packet *packet,
			const uint8_t *bytes)
{
	list_skipped(stream);
	if (stream->worker->setup->options.on_packet)
		sl_packet_describe(packet, &stream->worker->text);
	list(stream, sl_packet_fields(packet), bytes);
	stream->offset += packet->size;
}

static size_t skip(struct sl_trace_stream *stream, size_t size)
{
	stream->stats.account.skipped += size;
	stream->unlisted += size;
	return size;
}

/* Returns how many bytes can be dropped: the last few may be the start of a sync. */
static size_t seek_sync(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size)
{
	size_t found = stream->worker->setup->vector->find_sync(bytes, size);

	if (found == size)
		return skip(stream, size - SL_MIN(size, SL_ETM4_ASYNC_SIZE - 1));
	stream->state.phase = SL_AWAITING_INFO;
	return skip(stream, found);
}

static void start_flow(struct sl_trace_stream *stream, const struct sl_packet *info)
{
	struct sl_stream_state *state = &stream->state;

	state->phase = SL_SYNCED;
	state->depth = state->unseen = SL_MIN(info->number, stream->setup->dialect.speculation);
	sl_put_event(stream, SL_TRACE_BREAK, 0, 0);
}

/* Returns false if the packet shows that the trace is damaged. */
static bool handle(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	switch (packet->kind) {
	case SL_PACKET_BAD:
		return false;
	case SL_PACKET_PADDING:
		return true;
	case SL_PACKET_ASYNC:
		stream->stats.account.syncs++;
		return true;
	case SL_PACKET_OVERFLOW:
		sl_put_gap(stream, SL_GAP_OVERFLOW);
		restart(stream, SL_AWAITING_INFO);
		return true;
	default:
		break;
	}
	if (lists_packets(stream))
		return true;
	if (packet->kind == SL_PACKET_DISCARD)
		restart(stream, SL_AWAITING_INFO);
	else if (packet->kind == SL_PACKET_TRACE_INFO && stream->state.phase != SL_SYNCED)
		start_flow(stream, packet);
	return stream->state.phase != SL_SYNCED || sl_speculate(stream, packet);
}

/* Where there is no code at all, atoms and the addresses before them change only the parser. */
static size_t skim(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size)
{
	struct sl_stream_state *state = &stream->state;
	size_t at = 0;

	if (stream->setup->dialect.speculation || state->position != SL_NOWHERE ||
	    state->waiting.kind || state->handler_due)
		return 0;
	for (;;) {
		struct sl_parser parser = state->parser;
		struct sl_packet packet;

		while (at < size && bytes[at] >= SL_ETM4_ATOM_6)
			at++;
		if (size - at <= SL_PACKET_MAX)
			return at - (at == size);
		sl_packet_parse(&stream->setup->dialect, &parser, bytes + at, size - at, &packet);
		if (packet.kind != SL_PACKET_ADDRESS || packet.flags & SL_PACKET_HAS_CONTEXT ||
		    bytes[at + packet.size] < SL_ETM4_ATOM_6)
			return at;
		state->parser = parser;
		at += packet.size;
	}
}

/* Returns how many bytes it used. The rest, fewer than SL_PACKET_MAX, are an unfinished packet. */
static size_t consume(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size)
{
	struct sl_stream_state *state = &stream->state;
	struct sl_packet packet;
	size_t at = 0;

	while (at < size) {
		if (!sl_worker_ok(stream->worker))
			return size;
		if (state->phase == SL_SEEKING_SYNC)
			at += seek_sync(stream, bytes + at, size - at);
		if (state->phase == SL_SEEKING_SYNC)
			break;
		if (bytes[at] >= SL_ETM4_ATOM_6)
			at += stream->view_is_empty ? skim(stream, bytes + at, size - at)
						    : sl_decode_fast(stream, bytes + at, size - at);
		sl_packet_parse(&stream->setup->dialect, &state->parser, bytes + at, size - at,
				&packet);
		if (packet.kind == SL_PACKET_INCOMPLETE)
			break;
		if (lists_packets(stream))
			list_packet(stream, &packet, bytes + at);
		if (!handle(stream, &packet)) {
			stream->stats.bad_packets++;
			sl_put_gap(stream, SL_GAP_CORRUPT);
			restart(stream, SL_SEEKING_SYNC);
		}
		at += packet.size;
	}
	return at;
}

static void keep_rest(struct sl_stream_state *state, const uint8_t *bytes, size_t size)
{
	memset(state->rest, 0, sizeof(state->rest));
	memcpy(state->rest, bytes, size);
	state->rest_size = (uint32_t)size;
}

static void consume_after_rest(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size)
{
	struct sl_stream_state *state = &stream->state;
	size_t old = state->rest_size, added = SL_MIN(size, SL_PACKET_MAX), used = 0;
	uint8_t joined[2 * SL_PACKET_MAX];

	if (old) {
		memcpy(joined, state->rest, old);
		memcpy(joined + old, bytes, added);
		used = consume(stream, joined, old + added);
		if (used < old) {
			keep_rest(state, joined + used, old + added - used);
			return;
		}
		used -= old;
	}
	used += consume(stream, bytes + used, size - used);
	keep_rest(state, bytes + used, size - used);
}

void sl_trace_stream_feed(struct sl_trace_stream *stream, struct sl_worker *worker,
			  const uint8_t *bytes, size_t size)
{
	stream->worker = worker;
	stream->instructions_before_space = stream->stats.account.instructions;
	stream->stats.account.bytes += size;
	if (stream->setup->foreign)
		sl_foreign_feed(stream, bytes, size);
	else
		consume_after_rest(stream, bytes, size);
	sl_flush_stream(stream);
}

void sl_trace_stream_settle(struct sl_trace_stream *stream, struct sl_worker *worker)
{
	sl_stream_stats_add(&worker->stream_stats[stream->state.context.stream], &stream->stats);
	stream->stats = (struct sl_stream_stats){ 0 };
}

void sl_trace_stream_close(struct sl_trace_stream *stream, struct sl_worker *worker,
			   bool loss_known)
{
	static const uint8_t padding[SL_PACKET_MAX];
	struct sl_stream_state *state = &stream->state;

	stream->worker = worker;
	stream->instructions_before_space = stream->stats.account.instructions;
	if (stream->foreign)
		sl_foreign_close(stream);
	if (state->phase != SL_SEEKING_SYNC && !loss_known &&
	    memcmp(state->rest, padding, sizeof(padding)) != 0)
		sl_put_gap(stream, SL_GAP_LOST);
	skip(stream, state->rest_size);
	if (lists_packets(stream))
		list_skipped(stream);
	sl_flush_stream(stream);
	sl_trace_stream_settle(stream, worker);
}

void sl_trace_stream_free(struct sl_trace_stream *stream)
{
	sl_foreign_free(stream->foreign);
	sl_vec_free(&stream->uncommitted);
	sl_buffer_free(&stream->lead_in.bytes);
	sl_buffer_free(&stream->lead_in.state);
}
