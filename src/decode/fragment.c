#include "decode/fragment.h"

static void close_streams(struct sl_open_fragment *fragment, struct sl_worker *worker,
			  bool loss_known)
{
	for (size_t i = 0; i < fragment->open_count; i++)
		sl_trace_stream_close(fragment->streams.items[i], worker, loss_known);
	fragment->open_count = 0;
}

void sl_fragment_close(struct sl_open_fragment *fragment, struct sl_worker *worker)
{
	close_streams(fragment, worker, false);
	fragment->open = false;
}

static void count_loss(struct sl_open_fragment *fragment, struct sl_worker *worker)
{
	if (fragment->at_loss)
		return;
	fragment->at_loss = fragment->head.after_loss = true;
	if (fragment->head.framing == SL_FRAMING_NONE)
		worker->stream_stats[fragment->head.origin].account.gaps[SL_GAP_LOST]++;
	else
		worker->sink_losses++;
}

void sl_fragment_open(struct sl_open_fragment *fragment, struct sl_worker *worker,
		      const struct sl_trace_piece *head)
{
	sl_fragment_close(fragment, worker);
	*fragment = (struct sl_open_fragment){ .head = *head,
					       .open = true,
					       .id = SL_NO_TRACE_ID,
					       .streams.items = fragment->streams.items,
					       .streams.count = fragment->streams.count,
					       .streams.capacity = fragment->streams.capacity };
	if (head->after_loss)
		count_loss(fragment, worker);
}

static struct sl_trace_stream *spare_stream(struct sl_open_fragment *fragment)
{
	struct sl_trace_stream *stream;

	if (fragment->open_count < fragment->streams.count)
		return fragment->streams.items[fragment->open_count++];
	stream = calloc(1, sizeof(*stream));
	if (!stream || !sl_vec_push(&fragment->streams, stream)) {
		free(stream);
		return NULL;
	}
	fragment->open_count++;
	return stream;
}

struct sl_trace_stream *sl_fragment_stream(struct sl_open_fragment *fragment,
					   struct sl_worker *worker, uint32_t index)
{
	struct sl_trace_stream *stream;

	for (size_t i = 0; i < fragment->open_count; i++)
		if (fragment->streams.items[i]->state.context.stream == index)
			return fragment->streams.items[i];
	stream = spare_stream(fragment);
	if (!stream) {
		sl_worker_note(worker, SL_E_MEMORY);
		return NULL;
	}
	sl_trace_stream_open(stream, worker, index, fragment->head.tag);
	if (fragment->head.after_loss)
		sl_put_event(stream, SL_TRACE_GAP, SL_GAP_LOST, 0);
	return stream;
}

static void deliver(struct sl_open_fragment *fragment, struct sl_worker *worker, uint32_t index,
		    const uint8_t *bytes, size_t size)
{
	const struct sl_stream_setup *setup = &worker->setup->streams[index];
	struct sl_trace_stream *stream;

	if (setup->source.protocol == SL_PROTOCOL_NO_FLOW ||
	    (setup->foreign && !worker->setup->opencsd)) {
		worker->stream_stats[index].account.bytes += sl_multiplied(worker, size);
		return;
	}
	stream = sl_fragment_stream(fragment, worker, index);
	if (stream)
		(fragment->divert ? fragment->divert : sl_trace_stream_feed)(stream, worker, bytes,
									     size);
}

static void deliver_unpacked(struct sl_open_fragment *fragment, struct sl_worker *worker)
{
	const struct sl_unpacked *unpacked = worker->unpacked;

	for (size_t i = 0; i < unpacked->id_count; i++) {
		unsigned int id = unpacked->ids[i];
		const struct sl_map_entry *owner;

		if (!unpacked->sizes[id] || id == SL_TRACE_ID_NULL || id == SL_TRACE_ID_TRIGGER)
			continue;
		owner = sl_map_find(&worker->setup->stream_of,
				    sl_sink_key(fragment->head.origin, id));
		if (owner)
			deliver(fragment, worker, (uint32_t)owner->value, unpacked->data[id],
				unpacked->sizes[id]);
		else
			worker->unclaimed[id % SL_TRACE_IDS] +=
				sl_multiplied(worker, unpacked->sizes[id]);
	}
}

static void feed_frames(struct sl_open_fragment *fragment, struct sl_worker *worker,
			const uint8_t *frames, size_t count)
{
	while (count && sl_worker_ok(worker)) {
		size_t done = sl_frames_unpack(worker->setup->vector, frames, count, &fragment->id,
					       worker->unpacked);

		if (done) {
			fragment->at_loss = false;
			deliver_unpacked(fragment, worker);
		} else if (fragment->divert) {
			fragment->met_barrier = true;
			return;
		} else {
			close_streams(fragment, worker, true);
			count_loss(fragment, worker);
			fragment->id = SL_NO_TRACE_ID;
			done = 1;
		}
		frames += done * SL_FRAME_SIZE;
		count -= done;
	}
}

/* Returns how many bytes it took. */
static size_t add_to_rest(struct sl_open_fragment *fragment, struct sl_worker *worker,
			  const uint8_t *bytes, size_t size)
{
	size = SL_MIN(size, SL_FRAME_SIZE - fragment->rest_size);
	memcpy(fragment->rest + fragment->rest_size, bytes, size);
	fragment->rest_size += size;
	if (fragment->rest_size == SL_FRAME_SIZE) {
		fragment->rest_size = 0;
		feed_frames(fragment, worker, fragment->rest, 1);
	}
	return size;
}

void sl_fragment_feed(struct sl_open_fragment *fragment, struct sl_worker *worker,
		      const uint8_t *bytes, size_t size)
{
	for (size_t done; size; bytes += done, size -= done) {
		if (fragment->head.framing == SL_FRAMING_NONE) {
			done = size;
			deliver(fragment, worker, fragment->head.origin, bytes, done);
		} else if (fragment->rest_size || size < SL_FRAME_SIZE) {
			done = add_to_rest(fragment, worker, bytes, size);
		} else {
			done = sl_round_down(size, SL_FRAME_SIZE);
			feed_frames(fragment, worker, bytes, size / SL_FRAME_SIZE);
		}
	}
}

void sl_fragment_free(struct sl_open_fragment *fragment)
{
	SL_VEC_EACH(stream, &fragment->streams) {
		sl_trace_stream_free(*stream);
		free(*stream);
	}
	sl_vec_free(&fragment->streams);
	*fragment = (struct sl_open_fragment){ 0 };
}
