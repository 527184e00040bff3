/* Holding packets back until the tracer says that what they describe really happened. */
#include "decode/stream.h"

/* Far more than the deepest pipeline can have in flight. */
#define MOST_UNCOMMITTED 8192U

/* Commits and cancels count P0 elements: those that stand for instructions. */
static uint32_t p0_count(const struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	switch (packet->kind) {
	case SL_PACKET_ATOMS:
		return packet->atoms.count;
	case SL_PACKET_EXCEPTION:
	case SL_PACKET_Q:
	case SL_PACKET_SOURCE:
		return 1;
	case SL_PACKET_TRANSACTION_START:
		return stream->setup->dialect.transaction_is_p0;
	default:
		return 0;
	}
}

static bool survives_cancel(const struct sl_packet *packet)
{
	return packet->kind == SL_PACKET_TIMESTAMP || packet->kind == SL_PACKET_EVENT ||
	       packet->kind == SL_PACKET_TRACE_INFO;
}

static void drop_committed(struct sl_trace_stream *stream)
{
	size_t left = stream->uncommitted.count - stream->first;

	if (stream->first <= left)
		return;
	memmove(stream->uncommitted.items, stream->uncommitted.items + stream->first,
		left * sizeof(struct sl_packet));
	stream->uncommitted.count = left;
	stream->first = 0;
}

static bool commit_some_atoms(struct sl_trace_stream *stream, struct sl_packet *packet,
			      uint32_t count)
{
	struct sl_packet oldest = *packet;

	oldest.atoms.count = count;
	packet->atoms.bits >>= count;
	packet->atoms.count -= count;
	return sl_flow_apply(stream, &oldest);
}

/* Releases the oldest @count P0 elements, and all else up to the next one. */
static bool commit(struct sl_trace_stream *stream, uint32_t count)
{
	struct sl_stream_state *state = &stream->state;
	uint32_t unseen = SL_MIN(count, state->unseen);

	if (count > state->depth)
		return false;
	state->depth -= count;
	state->unseen -= unseen;
	count -= unseen;
	for (; !state->unseen && stream->first < stream->uncommitted.count; stream->first++) {
		struct sl_packet *packet = &stream->uncommitted.items[stream->first];
		uint32_t elements = p0_count(stream, packet);

		if (elements > count && count && !commit_some_atoms(stream, packet, count))
			return false;
		if (elements > count)
			break;
		if (!sl_flow_apply(stream, packet))
			return false;
		count -= elements;
	}
	drop_committed(stream);
	return true;
}

/* Drops the newest @count P0 elements, and the addresses and contexts after them. */
static bool cancel(struct sl_trace_stream *stream, uint32_t count)
{
	if (count > stream->state.depth)
		return false;
	stream->state.depth -= count;
	for (size_t at = stream->uncommitted.count; count && at-- > stream->first;) {
		struct sl_packet *packet = &stream->uncommitted.items[at];
		uint32_t elements = p0_count(stream, packet);

		if (elements > count) {
			packet->atoms.count -= count;
			packet->atoms.bits &= SL_BIT(packet->atoms.count) - 1;
			return true;
		}
		count -= elements;
		if (!survives_cancel(packet))
			sl_vec_remove(&stream->uncommitted, at);
	}
	stream->state.unseen -= count;
	return true;
}

/* Flips the newest atom. Any address after it was for the wrong outcome. */
static void mispredict(struct sl_trace_stream *stream)
{
	for (size_t at = stream->uncommitted.count; at-- > stream->first;) {
		struct sl_packet *packet = &stream->uncommitted.items[at];

		if (packet->kind == SL_PACKET_ATOMS) {
			packet->atoms.bits ^= SL_BIT(packet->atoms.count - 1);
			return;
		}
		if (packet->kind == SL_PACKET_ADDRESS)
			sl_vec_remove(&stream->uncommitted, at);
	}
}

static bool hold(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	if (stream->uncommitted.count - stream->first == MOST_UNCOMMITTED)
		return false;
	if (sl_vec_push(&stream->uncommitted, *packet))
		stream->state.depth += p0_count(stream, packet);
	else
		sl_worker_note(stream->worker, SL_E_MEMORY);
	return true;
}

static bool correct(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	struct sl_packet atoms = { .kind = SL_PACKET_ATOMS, .atoms = packet->atoms };

	if ((atoms.atoms.count && !hold(stream, &atoms)) || !cancel(stream, packet->number))
		return false;
	if (packet->flags & SL_PACKET_MISPREDICTS)
		mispredict(stream);
	return true;
}

static bool enqueue(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	switch (packet->kind) {
	case SL_PACKET_COMMIT:
		return commit(stream, packet->number);
	case SL_PACKET_CYCLES:
		return commit(stream, packet->number) && sl_flow_apply(stream, packet);
	case SL_PACKET_CANCEL:
		return correct(stream, packet);
	default:
		return hold(stream, packet);
	}
}

bool sl_speculate(struct sl_trace_stream *stream, const struct sl_packet *packet)
{
	uint32_t deepest = stream->setup->dialect.speculation;

	if (!deepest)
		return packet->kind != SL_PACKET_CANCEL && sl_flow_apply(stream, packet);
	/* Elements beyond the tracer's speculation depth are committed implicitly. */
	return enqueue(stream, packet) &&
	       commit(stream, stream->state.depth - SL_MIN(stream->state.depth, deepest));
}
