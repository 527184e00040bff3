#include "decode/fast.h"

#include "decode/fast_loop.h"

/* Passes over trace that stays in one image that cannot be read, as all of a kernel's may. */
static void pass_missing(struct sl_trace_stream *stream, struct sl_fast_reading *in)
{
	while (in->at < in->limit) {
		uint64_t address;
		struct sl_code_ref code;
		size_t size;

		if (*in->at >= SL_ETM4_ATOM_6) {
			in->at++;
			continue;
		}
		size = sl_peek_address(in, &address);
		if (!size || in->at[size] < SL_ETM4_ATOM_6)
			return;
		code = sl_find_code(stream, address);
		if (code.node ||
		    (code.region ? code.region->image : NULL) != stream->state.missing_image)
			return;
		sl_pass_address(in, address, size);
	}
}

static bool is_plain(const struct sl_trace_stream *stream)
{
	const struct sl_stream_state *state = &stream->state;
	const struct sl_dialect *dialect = &stream->setup->dialect;

	return state->has_context && !state->narrow && !state->waiting.kind &&
	       !state->handler_due && !dialect->speculation && !dialect->return_stack;
}

size_t sl_decode_fast(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size)
{
	struct sl_stream_state *state = &stream->state;
	uint64_t *history = state->parser.history;
	struct sl_fast_reading in = { bytes, bytes, history[0], history[1], history[2] };

	if (size <= SL_FAST_MARGIN || !is_plain(stream))
		return 0;
	in.limit += SL_MIN(size - SL_FAST_MARGIN, SL_MOST_SUMMED);
	if (state->in_missing_code) {
		if (state->position == SL_NOWHERE)
			pass_missing(stream, &in);
	} else if (state->position == SL_AT_PC) {
		if (stream->worker->setup->mode == SL_DECODE_COUNTS)
			sl_count_fast(stream, &in);
		else if (stream->worker->setup->on_strides)
			sl_stride_fast(stream, &in);
		else
			sl_walk_fast(stream, &in);
	}
	history[0] = in.newest;
	history[1] = in.second;
	history[2] = in.third;
	return (size_t)(in.at - bytes);
}
