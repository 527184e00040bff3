/* The public functions. */
#include "decode/decoder.h"

#include "base/sized.h"
#include "decode/opencsd.h"

#define LEAST_TASK   (128 * SL_KIB)
#define LARGEST_TASK SL_MIB
#define MAX_SOURCES  65536U

#define FIRST_SOURCE_SIZE SL_SIZE_UP_TO(struct sl_trace_source, devarch)
#define FIRST_PIECE_SIZE  SL_SIZE_UP_TO(struct sl_trace_piece, tag)

static void find_no_code(void *user, uint64_t space, uint64_t address,
			 struct sl_code_region *region)
{
	(void)user, (void)space, (void)address, (void)region;
}

static enum sl_status ignore_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				    size_t count)
{
	(void)user, (void)stream, (void)ranges, (void)count;
	return SL_OK;
}

static bool lists_packets(const struct sl_decoder_options *options)
{
	return options->on_packet || options->on_packet_fields;
}

static enum sl_status copy_options(struct sl_decoder_options *to,
				   const struct sl_decoder_options *from, struct sl_error *err)
{
	SL_TRY(sl_sized_import(to, sizeof(*to), from, err));
	if (to->flags & ~(uint64_t)SL_NUMBER_STRETCHES)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "the decoder's options have a flag that this library does not know; "
			       "use a newer one");
	if (to->source_count > MAX_SOURCES)
		return sl_fail(err, SL_E_LIMIT, "%zu trace sources are more than the limit of %u",
			       to->source_count, MAX_SOURCES);
	if (lists_packets(to) && (to->on_ranges || to->on_event))
		return sl_fail(err, SL_E_INVALID,
			       "a decoder gives the path or lists packets; make one for each");
	to->threads = SL_MIN(SL_MAX(to->threads, 1), SL_MAX_DECODE_THREADS);
	if (!to->on_event)
		to->ignored_events = UINT32_MAX;
	else if (!to->on_ranges)
		to->on_ranges = ignore_ranges;
	if (!to->find_code)
		to->find_code = find_no_code;
	return SL_OK;
}

static bool is_always_foreign(const struct sl_trace_source *source)
{
	return source->protocol == SL_PROTOCOL_ETM3 || source->protocol == SL_PROTOCOL_PTM;
}

static enum sl_status add_source(struct sl_decode_setup *setup, uint32_t index,
				 const struct sl_trace_source *source, struct sl_error *err)
{
	uint64_t key = sl_sink_key(source->sink, source->trace_id);
	struct sl_map_entry *entry;

	if ((unsigned int)source->protocol > SL_PROTOCOL_NO_FLOW)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "trace source %u has protocol %d, which Sightline " SL_VERSION
			       " does not know",
			       index, source->protocol);
	setup->streams[index] = (struct sl_stream_setup){ .source = *source,
							  .dialect = sl_dialect_of(source),
							  .foreign = is_always_foreign(source) };
	/* Where two claim one ID, the first has it. */
	if (source->trace_id >= SL_TRACE_IDS || sl_map_find(&setup->stream_of, key))
		return SL_OK;
	entry = sl_map_insert(&setup->stream_of, key);
	if (!entry)
		return sl_fail_memory(err);
	entry->value = index;
	return SL_OK;
}

static enum sl_status add_sources(struct sl_decode_setup *setup, struct sl_error *err)
{
	struct sl_decoder_options *options = &setup->options;
	void *sources;
	enum sl_status status = sl_sized_import_array(
		&sources, sizeof(*options->sources), FIRST_SOURCE_SIZE, options->sources,
		options->source_size, options->source_count, err);

	for (uint32_t i = 0; status == SL_OK && i < options->source_count; i++)
		status = add_source(setup, i, (const struct sl_trace_source *)sources + i, err);
	options->sources = NULL;
	free(sources);
	return status;
}

static enum sl_decode_mode mode_of(const struct sl_decoder_options *options)
{
	if (lists_packets(options))
		return SL_DECODE_PACKETS;
	return options->on_ranges ? SL_DECODE_PATH : SL_DECODE_COUNTS;
}

static enum sl_status set_up(struct sl_decoder *decoder, const struct sl_decoder_options *options,
			     struct sl_error *err)
{
	struct sl_decode_setup *setup = &decoder->setup;
	const struct sl_vector *vectors[SL_VECTOR_KINDS];
	size_t slots;

	SL_TRY(copy_options(&setup->options, options, err));
	sl_vector_list(vectors);
	setup->vector = vectors[0];
	setup->mode = mode_of(&setup->options);
	slots = setup->options.source_count + 1;
	setup->streams = calloc(slots, sizeof(*setup->streams));
	decoder->stream_accounts = calloc(slots, sizeof(*decoder->stream_accounts));
	decoder->account_of = calloc(slots, sizeof(*decoder->account_of));
	decoder->workers[0] = sl_worker_new(setup);
	decoder->worker_count = decoder->workers[0] != NULL;
	if (!setup->streams || !decoder->stream_accounts || !decoder->account_of ||
	    !decoder->worker_count)
		return sl_fail_memory(err);
	for (size_t i = 0; i < slots; i++)
		decoder->account_of[i] = &decoder->stream_accounts[i];
	return add_sources(setup, err);
}

enum sl_status sl_decoder_new(const struct sl_decoder_options *options, struct sl_decoder **decoder,
			      struct sl_error *err)
{
	struct sl_decoder *made = calloc(1, sizeof(*made));
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	pthread_mutex_init(&made->setup.lock, NULL);
	made->least_task = LEAST_TASK;
	made->largest_task = LARGEST_TASK;
	made->opencsd_library = SL_OPENCSD_LIBRARY;
	status = set_up(made, options, err);
	if (status == SL_OK)
		*decoder = made;
	else
		sl_decoder_free(made);
	return status;
}

void sl_decoder_free(struct sl_decoder *decoder)
{
	if (!decoder)
		return;
	sl_fragment_free(&decoder->fragment);
	for (size_t i = 0; i < decoder->worker_count; i++)
		sl_worker_free(decoder->workers[i]);
	sl_counts_free(&decoder->counts);
	sl_map_free(&decoder->setup.stream_of);
	pthread_mutex_destroy(&decoder->setup.lock);
	free(decoder->setup.streams);
	free(decoder->stream_accounts);
	free(decoder->account_of);
	free(decoder->opencsd);
	free(decoder->fetching.buffer);
	free(decoder);
}

void sl_decoder_reset(struct sl_decoder *decoder)
{
	sl_fragment_free(&decoder->fragment);
	for (size_t i = 0; i < decoder->worker_count; i++) {
		sl_worker_reset(decoder->workers[i]);
		if (decoder->blocks_have_counts)
			sl_worker_clear_blocks(decoder->workers[i]);
	}
	decoder->blocks_have_counts = false;
	decoder->account.bytes = 0;
	decoder->counts.current = false;
}

static enum sl_status outcome(const struct sl_decoder *decoder, struct sl_error *err)
{
	const struct sl_graph *graph = &decoder->workers[0]->graph;

	if (graph->status == SL_E_MEMORY)
		return sl_fail_memory(err);
	for (size_t i = 0; i < decoder->worker_count && graph->status == SL_E_LIMIT; i++)
		if (sl_graph_is_full(&decoder->workers[i]->graph))
			return sl_fail(
				err, SL_E_LIMIT,
				"the trace reaches more than %u blocks of code; decode it in parts",
				SL_MAX_NODES);
	if (graph->status != SL_OK)
		return sl_fail(err, graph->status, "a callback stopped the decoder");
	return SL_OK;
}

static enum sl_status check_pieces(struct sl_decoder *decoder, const struct sl_trace_piece *pieces,
				   size_t count, struct sl_error *err)
{
	decoder->done = decoder->total = 0;
	if (count && pieces->continues && !decoder->fragment.open)
		return sl_fail(err, SL_E_INVALID, "a piece of trace continues no fragment");
	for (size_t i = 0; i < count; i++) {
		const struct sl_trace_piece *piece = &pieces[i];

		if (!piece->continues && (unsigned int)piece->framing > SL_FRAMING_NONE)
			return sl_fail(
				err, SL_E_UNSUPPORTED,
				"a piece of trace has framing %d, which Sightline " SL_VERSION
				" does not know",
				piece->framing);
		if (!piece->continues && piece->framing == SL_FRAMING_NONE &&
		    piece->origin >= decoder->setup.options.source_count)
			return sl_fail(err, SL_E_INVALID,
				       "trace comes from stream %u, which has no source",
				       piece->origin);
		decoder->total += piece->size;
	}
	return SL_OK;
}

static enum sl_status decode(struct sl_decoder *decoder, const struct sl_trace_piece *pieces,
			     size_t count, struct sl_error *err)
{
	const struct sl_decode_setup *setup = &decoder->setup;

	SL_TRY(check_pieces(decoder, pieces, count, err));
	decoder->reports_progress =
		setup->options.on_progress && setup->mode == mode_of(&setup->options);
	decoder->blocks_have_counts |= setup->mode != SL_DECODE_PATH;
	decoder->account.bytes += decoder->total;
	decoder->counts.current = false;
	sl_decode_pieces(decoder, pieces, count);
	return outcome(decoder, err);
}

static enum sl_status use_opencsd(struct sl_decoder *decoder, size_t stream, struct sl_error *err)
{
	if (!decoder->opencsd)
		SL_TRY(sl_opencsd_open(decoder->opencsd_library,
				       &decoder->setup.streams[stream].source, &decoder->opencsd,
				       err));
	decoder->setup.opencsd = decoder->opencsd;
	return SL_OK;
}

static enum sl_status feed(struct sl_decoder *decoder, const struct sl_trace_piece *pieces,
			   size_t count, struct sl_error *err)
{
	for (size_t i = 0; i < decoder->setup.options.source_count; i++)
		if (decoder->setup.streams[i].foreign)
			SL_TRY(use_opencsd(decoder, i, err));
	return decode(decoder, pieces, count, err);
}

enum sl_status sl_decoder_finish(struct sl_decoder *decoder, struct sl_error *err)
{
	decoder->counts.current = false;
	sl_fragment_close(&decoder->fragment, decoder->workers[0]);
	return outcome(decoder, err);
}

static enum sl_status decode_afresh(struct sl_decoder *decoder, enum sl_decode_mode mode,
				    const struct sl_trace_piece *pieces, size_t count,
				    struct sl_error *err)
{
	enum sl_status status;

	sl_decoder_reset(decoder);
	decoder->setup.mode = mode;
	status = decode(decoder, pieces, count, err);
	if (status == SL_OK)
		status = sl_decoder_finish(decoder, err);
	decoder->setup.mode = mode_of(&decoder->setup.options);
	return status;
}

static struct sl_stream_stats stats_of(const struct sl_decoder *decoder, size_t stream)
{
	struct sl_stream_stats sum = { 0 };

	for (size_t i = 0; i < decoder->worker_count; i++)
		sl_stream_stats_add(&sum, &decoder->workers[i]->stream_stats[stream]);
	return sum;
}

/*
 * Counting is so cheap that it is also the way to learn which streams need OpenCSD. For a caller
 * who wants counts of 64-bit code, that first pass is all there is to do.
 */
static enum sl_status run(struct sl_decoder *decoder, const struct sl_trace_piece *pieces,
			  size_t count, struct sl_error *err)
{
	struct sl_decode_setup *setup = &decoder->setup;

	setup->opencsd = NULL;
	for (size_t i = 0; i < setup->options.source_count; i++)
		setup->streams[i].foreign = is_always_foreign(&setup->streams[i].source);
	SL_TRY(decode_afresh(decoder, SL_DECODE_COUNTS, pieces, count, err));
	for (size_t i = 0; i < setup->options.source_count; i++) {
		struct sl_stream_stats stats = stats_of(decoder, i);

		/* Damage can fake a 32-bit context, but makes far more bad packets. */
		if (stats.narrow_contexts > stats.bad_packets && setup->mode != SL_DECODE_PACKETS)
			setup->streams[i].foreign = true;
		if (setup->streams[i].foreign && stats.account.bytes)
			SL_TRY(use_opencsd(decoder, i, err));
	}
	if (setup->mode == SL_DECODE_COUNTS && !setup->opencsd)
		return SL_OK;
	return decode_afresh(decoder, setup->mode, pieces, count, err);
}

typedef enum sl_status piece_taker(struct sl_decoder *decoder, const struct sl_trace_piece *pieces,
				   size_t count, struct sl_error *err);

/* The pieces of a caller who was built against other headers are converted first. */
static enum sl_status give_pieces(piece_taker *take, struct sl_decoder *decoder,
				  const struct sl_trace_piece *pieces, size_t count,
				  size_t piece_size, struct sl_error *err)
{
	enum sl_status status;
	void *ours;

	if (pieces && piece_size == sizeof(*pieces))
		return take(decoder, pieces, count, err);
	status = sl_sized_import_array(&ours, sizeof(*pieces), FIRST_PIECE_SIZE, pieces, piece_size,
				       count, err);
	if (status == SL_OK)
		status = take(decoder, ours, count, err);
	free(ours);
	return status;
}

enum sl_status sl_decoder_fetch_from(struct sl_decoder *decoder, const struct sl_inputs *inputs,
				     struct sl_error *failure, struct sl_error *err)
{
	if (!inputs->originals.count)
		return SL_OK;
	decoder->fetching = (struct sl_fetching){ inputs, malloc(SL_FETCH_SIZE), failure };
	return decoder->fetching.buffer ? SL_OK : sl_fail_memory(err);
}

void sl_decoder_give_strides(struct sl_decoder *decoder, sl_stride_visitor *visit)
{
	decoder->setup.on_strides = visit;
	decoder->setup.options.ignored_events |= SL_BIT(SL_TRACE_CYCLES);
}

enum sl_status sl_decoder_run(struct sl_decoder *decoder, const struct sl_trace_piece *pieces,
			      size_t count, size_t piece_size, struct sl_error *err)
{
	return give_pieces(run, decoder, pieces, count, piece_size, err);
}

enum sl_status sl_decoder_feed(struct sl_decoder *decoder, const struct sl_trace_piece *pieces,
			       size_t count, size_t piece_size, struct sl_error *err)
{
	return give_pieces(feed, decoder, pieces, count, piece_size, err);
}

const struct sl_trace_account *sl_decoder_account(struct sl_decoder *decoder)
{
	struct sl_trace_account *account = &decoder->account;
	size_t streams = decoder->setup.options.source_count;
	struct sl_stream_stats total = { 0 };

	for (size_t i = 0; i < decoder->fragment.open_count; i++)
		sl_trace_stream_settle(decoder->fragment.streams.items[i], decoder->workers[0]);
	for (size_t i = 0; i < streams; i++) {
		struct sl_stream_stats stats = stats_of(decoder, i);

		decoder->stream_accounts[i] = stats.account;
		sl_stream_stats_add(&total, &stats);
	}
	decoder->stream_accounts[streams] = total.account;
	*account = (struct sl_trace_account){ .bytes = account->bytes,
					      .total = decoder->account_of[streams],
					      .streams = decoder->account_of,
					      .stream_count = streams };
	for (size_t i = 0; i < decoder->worker_count; i++) {
		decoder->stream_accounts[streams].gaps[SL_GAP_LOST] +=
			decoder->workers[i]->sink_losses;
		for (size_t id = 0; id < SL_TRACE_IDS; id++)
			account->unclaimed[id] += decoder->workers[i]->unclaimed[id];
	}
	return account;
}

enum sl_status sl_decoder_counts(struct sl_decoder *decoder, const struct sl_trace_counts **counts,
				 struct sl_error *err)
{
	if (!decoder->counts.current && !sl_counts_gather(decoder))
		return sl_fail_memory(err);
	decoder->counts.current = true;
	*counts = &decoder->counts.view;
	return SL_OK;
}
