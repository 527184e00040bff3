#include "analysis/sinks.h"

#include "base/bits.h"

struct stream {
	uint64_t bytes; /* In the fragments so far. */
	size_t fellow;	/* A lower stream on the same sink, or itself. */
};

struct sorter {
	const struct sl_capture *capture;
	struct sl_decoder *decoder; /* Only takes frames apart, and counts their bytes. */
	SL_VEC(struct sl_trace_source) sources;
	SL_VEC(struct stream) streams;
	SL_VEC(size_t) owners; /* For each fragment, one of its streams. */
};

static size_t lowest_fellow(const struct sorter *sorter, size_t stream)
{
	while (stream < sorter->streams.count && sorter->streams.items[stream].fellow != stream)
		stream = sorter->streams.items[stream].fellow;
	return stream;
}

/* Joins the streams that the fragment just fed had bytes of, and returns the lowest. */
static size_t join_streams(struct sorter *sorter)
{
	const struct sl_trace_account *account = sl_decoder_account(sorter->decoder);
	size_t joined = SIZE_MAX;

	for (size_t i = 0; i < sorter->streams.count; i++) {
		size_t lowest;

		if (sorter->streams.items[i].bytes == account->streams[i]->bytes)
			continue;
		sorter->streams.items[i].bytes = account->streams[i]->bytes;
		lowest = lowest_fellow(sorter, i);
		if (joined != SIZE_MAX)
			sorter->streams.items[SL_MAX(joined, lowest)].fellow =
				SL_MIN(joined, lowest);
		joined = SL_MIN(joined, lowest);
	}
	return joined == SIZE_MAX ? 0 : joined;
}

static enum sl_status start(struct sorter *sorter, struct sl_error *err)
{
	struct sl_decoder_options options = { .size = sizeof(options) };

	SL_VEC_EACH(tracer, &sorter->capture->tracers) {
		if (!sl_vec_push(&sorter->streams, (struct stream){ 0, sorter->sources.count }) ||
		    !sl_vec_push(&sorter->sources, tracer->source))
			return sl_fail_memory(err);
		sl_vec_last(&sorter->sources)->protocol = SL_PROTOCOL_NO_FLOW;
	}
	options.sources = sorter->sources.items;
	options.source_count = sorter->sources.count;
	options.source_size = sizeof(*options.sources);
	return sl_decoder_new(&options, &sorter->decoder, err);
}

static enum sl_status sort(struct sorter *sorter, sl_piece_list *lists, struct sl_error *err)
{
	const struct sl_trace_piece *first = sorter->capture->pieces.items;
	const struct sl_trace_piece *end = first + sorter->capture->pieces.count;
	size_t fragment = 0;

	SL_TRY(start(sorter, err));
	for (const struct sl_trace_piece *piece = first; piece < end; piece++) {
		SL_TRY(sl_decoder_feed(sorter->decoder, piece, 1, sizeof(*piece), err));
		if ((piece + 1 == end || !piece[1].continues) &&
		    !sl_vec_push(&sorter->owners, join_streams(sorter)))
			return sl_fail_memory(err);
	}
	for (const struct sl_trace_piece *piece = first; fragment < sorter->owners.count; piece++) {
		size_t sink = lowest_fellow(sorter, sorter->owners.items[fragment]);

		if (!sl_vec_push(&lists[sink % SL_MAX_PIECE_LISTS], *piece))
			return sl_fail_memory(err);
		fragment += piece + 1 == end || !piece[1].continues;
	}
	return SL_OK;
}

enum sl_status sl_sort_by_sink(const struct sl_capture *capture,
			       sl_piece_list lists[SL_MAX_PIECE_LISTS], struct sl_error *err)
{
	struct sorter sorter = { .capture = capture };
	enum sl_status status = sort(&sorter, lists, err);

	sl_decoder_free(sorter.decoder);
	sl_vec_free(&sorter.sources);
	sl_vec_free(&sorter.streams);
	sl_vec_free(&sorter.owners);
	return status;
}
