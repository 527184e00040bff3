#include "decode/slice.h"

/* Past a sync: enough for its address, context and timestamp, and for speculation to drain. */
#define LEAD_IN SL_TUNED(512U, 32U)
/* Calls just after a sync may go unseen, so this reaches past the next at the usual period. */
#define LEAD_IN_WITH_RETURN_STACK (SL_TUNED(4096U, 32U) + LEAD_IN)

static void describe_state(const struct sl_trace_stream *stream, struct sl_buffer *out)
{
	size_t held = stream->uncommitted.count - stream->first;

	sl_buffer_add(out, &stream->state, sizeof(stream->state));
	if (held)
		sl_buffer_add(out, stream->uncommitted.items + stream->first,
			      held * sizeof(struct sl_packet));
}

static void feed_multiplied(struct sl_trace_stream *stream, struct sl_worker *worker,
			    const void *bytes, size_t size, int64_t multiplier)
{
	int64_t before = worker->multiplier;

	worker->multiplier = multiplier;
	sl_trace_stream_feed(stream, worker, bytes, size);
	worker->multiplier = before;
}

static bool is_led_in(const struct sl_trace_stream *stream)
{
	const struct sl_stream_account *account = &stream->stats.account;

	return account->bytes - account->skipped >=
	       (stream->setup->dialect.return_stack ? LEAD_IN_WITH_RETURN_STACK : LEAD_IN);
}

static void feed_guessing(struct sl_trace_stream *stream, struct sl_worker *worker,
			  const uint8_t *bytes, size_t size)
{
	struct sl_lead_in *lead_in = &stream->lead_in;

	for (size_t part; size && !lead_in->state.size; bytes += part, size -= part) {
		part = SL_MIN(size, LEAD_IN / 2);
		sl_buffer_add(&lead_in->bytes, bytes, part);
		feed_multiplied(stream, worker, bytes, part, 0);
		if (is_led_in(stream)) {
			describe_state(stream, &lead_in->state);
			stream->stats = (struct sl_stream_stats){ 0 };
		}
	}
	if (lead_in->bytes.failed || lead_in->state.failed)
		sl_worker_note(worker, SL_E_MEMORY);
	sl_trace_stream_feed(stream, worker, bytes, size);
}

void sl_slice_decode(struct sl_slice *slice, struct sl_worker *worker,
		     const struct sl_trace_piece *head)
{
	struct sl_open_fragment *guess = &slice->guess;

	guess->head = *head;
	guess->id = slice->id;
	guess->open_count = 0;
	guess->divert = feed_guessing;
	guess->met_barrier = false;
	sl_fragment_feed(guess, worker, slice->bytes, slice->size);
}

static void copy_state(struct sl_trace_stream *to, const struct sl_trace_stream *from,
		       struct sl_worker *worker)
{
	to->state = from->state;
	to->uncommitted.count = to->first = 0;
	for (size_t i = from->first; i < from->uncommitted.count; i++)
		if (!sl_vec_push(&to->uncommitted, from->uncommitted.items[i]))
			sl_worker_note(worker, SL_E_MEMORY);
}

static bool guessed_right(const struct sl_trace_stream *guess, const struct sl_trace_stream *real,
			  struct sl_worker *worker)
{
	const struct sl_lead_in *lead_in = &guess->lead_in;
	struct sl_trace_stream trial = { .setup = real->setup };
	struct sl_buffer *state = &trial.lead_in.state;
	bool same;

	if (!lead_in->state.size)
		return true; /* It was all lead-in, so nothing was counted. */
	copy_state(&trial, real, worker);
	feed_multiplied(&trial, worker, lead_in->bytes.data, lead_in->bytes.size, 0);
	describe_state(&trial, state);
	same = state->size == lead_in->state.size &&
	       memcmp(state->data, lead_in->state.data, state->size) == 0;
	sl_trace_stream_free(&trial);
	return same;
}

static bool all_guessed_right(const struct sl_open_fragment *guess, struct sl_worker *worker,
			      struct sl_open_fragment *fragment)
{
	for (size_t i = 0; i < guess->open_count; i++) {
		const struct sl_trace_stream *stream = guess->streams.items[i];
		const struct sl_trace_stream *real =
			sl_fragment_stream(fragment, worker, stream->state.context.stream);

		if (!real || !guessed_right(stream, real, worker))
			return false;
	}
	return !guess->met_barrier;
}

static void adopt(const struct sl_trace_stream *guess, struct sl_trace_stream *real,
		  struct sl_worker *worker)
{
	sl_trace_stream_feed(real, worker, (const uint8_t *)guess->lead_in.bytes.data,
			     guess->lead_in.bytes.size);
	if (!guess->lead_in.state.size)
		return;
	copy_state(real, guess, worker);
	sl_stream_stats_add(&real->stats, &guess->stats);
}

bool sl_slice_join(struct sl_slice *slice, struct sl_worker *worker,
		   struct sl_open_fragment *fragment)
{
	const struct sl_open_fragment *guess = &slice->guess;

	if (!all_guessed_right(guess, worker, fragment)) {
		worker->multiplier = -1;
		sl_slice_decode(slice, worker, &fragment->head);
		worker->multiplier = 1;
		sl_fragment_feed(fragment, worker, slice->bytes, slice->size);
		return false;
	}
	for (size_t i = 0; i < guess->open_count; i++) {
		const struct sl_trace_stream *stream = guess->streams.items[i];

		adopt(stream, sl_fragment_stream(fragment, worker, stream->state.context.stream),
		      worker);
	}
	fragment->id = guess->id;
	fragment->at_loss = false;
	return true;
}
