#include "analysis/cursor/sinks.h"

#include "base/bits.h"
#include "capture/checkpoints.h"

#define CHUNK (4 * SL_KIB)

/* One pass over the frames of the new pieces. */
struct pass {
	struct sl_sink_sorter *sorter;
	const struct sl_capture *capture;
	struct sl_decoder *decoder; /* Only takes frames apart, and counts their bytes. */
	SL_VEC(struct sl_trace_source) sources;
	SL_VEC(uint64_t) bytes;	  /* By stream, in the fragments so far. */
	SL_VEC(size_t) stream_of; /* For each new piece, one of its fragment's streams. */
};

/* The lowest stream on the same sink. */
static size_t root_of(const struct sl_sink_sorter *sorter, size_t stream)
{
	while (stream < sorter->parents.count && sorter->parents.items[stream] != stream)
		stream = sorter->parents.items[stream];
	return stream;
}

/* Joins the streams that the fragment just fed had bytes of, and returns the lowest. */
static size_t join_streams(struct pass *pass)
{
	const struct sl_trace_account *account = sl_decoder_account(pass->decoder);
	size_t joined = SIZE_MAX;

	for (size_t i = 0; i < pass->bytes.count; i++) {
		size_t root;

		if (pass->bytes.items[i] == account->streams[i]->bytes)
			continue;
		pass->bytes.items[i] = account->streams[i]->bytes;
		root = root_of(pass->sorter, i);
		if (joined != SIZE_MAX)
			pass->sorter->parents.items[SL_MAX(joined, root)] = SL_MIN(joined, root);
		joined = SL_MIN(joined, root);
	}
	return joined == SIZE_MAX ? 0 : joined;
}

static enum sl_status start(struct pass *pass, struct sl_error *err)
{
	struct sl_decoder_options options = { .size = sizeof(options) };
	struct sl_sink_sorter *sorter = pass->sorter;

	SL_VEC_EACH(tracer, &pass->capture->tracers) {
		if (!sl_vec_push(&pass->sources, tracer->source) || !sl_vec_push(&pass->bytes, 0))
			return sl_fail_memory(err);
		sl_vec_last(&pass->sources)->protocol = SL_PROTOCOL_NO_FLOW;
	}
	for (size_t i = sorter->parents.count; i < pass->sources.count; i++)
		if (!sl_vec_push(&sorter->parents, i))
			return sl_fail_memory(err);
	options.sources = pass->sources.items;
	options.source_count = pass->sources.count;
	options.source_size = sizeof(*options.sources);
	return sl_decoder_new(&options, &pass->decoder, err);
}

static enum sl_status find_streams(struct pass *pass, struct sl_error *err)
{
	const struct sl_trace_piece *pieces = pass->capture->pieces.items + pass->sorter->sorted;
	size_t count = pass->stream_of.count;

	SL_TRY(start(pass, err));
	for (size_t first = 0, end; first < count; first = end) {
		size_t stream;

		for (end = first + 1; end < count && pieces[end].continues;)
			end++;
		SL_TRY(sl_decoder_feed(pass->decoder, pieces + first, end - first, sizeof(*pieces),
				       err));
		stream = join_streams(pass);
		for (size_t i = first; i < end; i++)
			pass->stream_of.items[i] = stream;
	}
	return SL_OK;
}

/* Spares a look at every frame, if the capture states the sink of each ring's CPU. */
static bool take_stated_sinks(struct pass *pass)
{
	const struct sl_capture *capture = pass->capture;
	uint16_t known[SL_MAX_CPUS] = { 0 }; /* By CPU: its sink, plus one. */

	if (pass->sorter->sorted || capture->growing)
		return false;
	for (size_t i = 0; i < capture->pieces.count; i++) {
		const int32_t cpu = capture->fragments.items[capture->pieces.items[i].tag].cpu;

		if (cpu < 0 || cpu >= SL_MAX_CPUS)
			return false;
		if (!known[cpu])
			known[cpu] = (uint16_t)((uint64_t)sl_capture_sink_of(capture, cpu) + 1);
		if (!known[cpu])
			return false;
		pass->stream_of.items[i] = known[cpu];
	}
	return true;
}

static bool are_of_one_ring(const struct sl_fragment *a, const struct sl_fragment *b)
{
	return a->cpu == SL_NO_CPU && b->cpu == SL_NO_CPU && a->tid == b->tid &&
	       a->tid != SL_NO_THREAD;
}

/* If each fragment began after the one before it had ended, one list will do for all. */
static bool fragments_may_overlap(const struct sl_capture *capture)
{
	const struct sl_fragment *earlier = NULL;

	SL_VEC_EACH(piece, &capture->pieces) {
		const struct sl_fragment *fragment = &capture->fragments.items[piece->tag];

		if (piece->continues)
			continue;
		if (earlier && !are_of_one_ring(earlier, fragment) &&
		    (fragment->after < earlier->time || !fragment->after))
			return true;
		earlier = fragment;
	}
	return capture->complete_until != SL_END_OF_TIME;
}

/* With no timestamps there is nothing to merge sinks by, and one list keeps fragments in order. */
static bool needs_several_lists(const struct sl_sink_sorter *sorter,
				const struct sl_capture *capture)
{
	return sl_capture_traces_time(capture) &&
	       (sorter->sorted || fragments_may_overlap(capture));
}

static enum sl_status sort(struct pass *pass, struct sl_error *err)
{
	struct sl_sink_sorter *sorter = pass->sorter;
	const struct sl_capture *capture = pass->capture;

	if (!sl_vec_extend(&pass->stream_of, capture->pieces.count - sorter->sorted))
		return sl_fail_memory(err);
	if (pass->stream_of.count && needs_several_lists(sorter, capture) &&
	    !take_stated_sinks(pass))
		SL_TRY(find_streams(pass, err));
	SL_VEC_EACH(stream, &pass->stream_of)
		if (!sl_vec_push(&sorter->lists[root_of(sorter, *stream) % SL_MAX_PIECE_LISTS],
				 capture->pieces.items[sorter->sorted++]))
			return sl_fail_memory(err);
	return SL_OK;
}

enum sl_status sl_sort_by_sink(struct sl_sink_sorter *sorter, const struct sl_capture *capture,
			       struct sl_error *err)
{
	struct pass pass = { .sorter = sorter, .capture = capture };
	enum sl_status status = sort(&pass, err);

	sl_decoder_free(pass.decoder);
	sl_vec_free(&pass.sources);
	sl_vec_free(&pass.bytes);
	sl_vec_free(&pass.stream_of);
	return status;
}

void sl_sink_sorter_free(struct sl_sink_sorter *sorter)
{
	for (size_t i = 0; i < SL_MAX_PIECE_LISTS; i++)
		sl_vec_free(&sorter->lists[i]);
	sl_vec_free(&sorter->parents);
}

struct sl_trace_piece sl_take_chunk(const sl_piece_list *pieces, size_t *piece, size_t *offset)
{
	struct sl_trace_piece chunk = pieces->items[*piece];
	const size_t left = chunk.size - *offset;

	if (*offset) { /* An empty piece has no data to point into. */
		chunk.data = (const uint8_t *)chunk.data + *offset;
		chunk.continues = true;
	}
	chunk.size = SL_MIN(left, CHUNK);
	*offset = chunk.size < left ? *offset + chunk.size : 0;
	*piece += chunk.size == left;
	return chunk;
}
