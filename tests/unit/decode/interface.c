/* The decoder's public functions. What it makes of trace is tested in tests/traces. */
#include <signal.h>

#include "decode/decoder.h"
#include "support/test.h"

#define BASE 0x1000
#define SYNC 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x00
/* The address BASE, in a 64-bit or 32-bit context. */
#define START_64 0x82, 0x00, 0x08, 0x00, 0x00, 0x30
#define START_32 0x82, 0x00, 0x08, 0x00, 0x00, 0x20

static const uint32_t loop[] = { 0xd503201f /* NOP */, 0x17ffffff /* B BASE */ };
static const uint8_t three_laps[] = { SYNC, START_64, 0xff };

struct seen {
	unsigned int lookups, batches;
	uint64_t done, total;
};

static void find_loop(void *user, uint64_t space, uint64_t address, struct sl_code_region *region)
{
	(void)space, (void)address;
	((struct seen *)user)->lookups++;
	*region =
		(struct sl_code_region){ BASE, sizeof(loop), (const uint8_t *)loop, loop, 0x40, 7 };
}

static enum sl_status refuse_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				    size_t count)
{
	(void)stream, (void)ranges, (void)count;
	((struct seen *)user)->batches++;
	return SL_E_STOPPED;
}

static void note_progress(void *user, uint64_t done, uint64_t total)
{
	((struct seen *)user)->done = done;
	((struct seen *)user)->total = total;
}

static struct sl_decoder_options options_for(struct seen *seen)
{
	static const struct sl_trace_source source = { .trace_id = 0x10 };

	return (struct sl_decoder_options){ .size = sizeof(struct sl_decoder_options),
					    .sources = &source,
					    .source_count = 1,
					    .source_size = sizeof(source),
					    .user = seen,
					    .find_code = find_loop };
}

static struct sl_decoder *make(struct sl_decoder_options options)
{
	struct sl_decoder *decoder = NULL;

	assert_ok(sl_decoder_new(&options, &decoder, &test_error));
	return decoder;
}

static struct sl_trace_piece raw(const uint8_t *bytes, size_t size)
{
	return (struct sl_trace_piece){ bytes, size, .framing = SL_FRAMING_NONE };
}

TEST(counts_name_code_by_image_offset_and_owner)
{
	struct sl_decoder_options options = options_for(&(struct seen){ 0 });
	struct sl_trace_piece piece = raw(three_laps, sizeof(three_laps));
	const struct sl_trace_counts *counts;
	struct sl_decoder *decoder;

	options.count_edges = true;
	decoder = make(options);
	assert_ok(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error));
	assert_ok(sl_decoder_counts(decoder, &counts, &test_error));
	assert_true(counts->range_count == 1 && counts->edge_count == 1 &&
		    counts->space_count == 1);
	assert_ptr_equal(counts->ranges->image, loop);
	assert_true(counts->ranges->offset == 0x40 && counts->ranges->owner == 7);
	assert_true(counts->ranges->runs == 3 && counts->ranges->instructions == 2);
	assert_true(counts->edges->from == 0x44 && counts->edges->to == 0x40);
	assert_int_equal(counts->edges->count, 3);
	assert_int_equal(counts->spaces->instructions, 6);
	sl_decoder_free(decoder);
}

TEST(a_second_run_starts_from_nothing_but_looks_no_code_up_again)
{
	struct seen seen = { 0 };
	struct sl_decoder *decoder = make(options_for(&seen));
	struct sl_trace_piece piece = raw(three_laps, sizeof(three_laps));

	for (int run = 0; run < 2; run++) {
		const struct sl_trace_counts *counts;

		assert_ok(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error));
		assert_int_equal(sl_decoder_account(decoder)->total->instructions, 6);
		assert_ok(sl_decoder_counts(decoder, &counts, &test_error));
		assert_true(counts->ranges->runs == 3 && seen.lookups == 1);
	}
	sl_decoder_free(decoder);
}

TEST(the_account_holds_every_byte)
{
	static const struct sl_trace_source sources[] = {
		{ SL_PROTOCOL_ETM4, .sink = 1, .trace_id = 0x10 },
		{ SL_PROTOCOL_NO_FLOW, .sink = 2, .trace_id = 0x10 },
	};
	/* Four bytes before any ID, three of ID 0x10, one of 0x11 and four of padding. */
	static const uint8_t frame[] = { 2, 2, 2, 2, 0x21, 2, 2, 2, 0x23, 2, 0x01, 0, 0, 0, 0, 0 };
	struct sl_trace_piece pieces[] = { { frame, sizeof(frame), .origin = 1 },
					   { frame, sizeof(frame), .origin = 2,
					     .after_loss = true },
					   { frame, sizeof(frame), .origin = 2 } };
	struct seen seen = { 0 };
	struct sl_decoder_options options = options_for(&seen);
	const struct sl_trace_account *account;
	struct sl_decoder *decoder;

	options.sources = sources;
	options.source_count = SL_COUNT(sources);
	options.on_progress = note_progress;
	decoder = make(options);
	assert_ok(sl_decoder_run(decoder, pieces, SL_COUNT(pieces), sizeof(*pieces), &test_error));
	account = sl_decoder_account(decoder);
	assert_true(account->bytes == 48 && seen.done == 48 && seen.total == 48);
	assert_true(account->unclaimed[0] == 12 && account->unclaimed[0x11] == 3);
	assert_true(account->streams[0]->bytes == 3 && account->streams[0]->skipped == 3);
	assert_true(account->streams[1]->bytes == 6 && account->total->syncs == 0);
	assert_int_equal(account->total->gaps[SL_GAP_LOST], 1);
	sl_decoder_free(decoder);
}

TEST(the_caller_can_stop_the_decoder)
{
	struct seen seen = { 0 };
	struct sl_decoder_options options = options_for(&seen);
	struct sl_trace_piece piece = raw(three_laps, sizeof(three_laps));
	struct sl_trace_piece pieces[] = { piece, piece };
	struct sl_decoder *decoder;

	options.on_ranges = refuse_ranges;
	decoder = make(options);
	assert_fails(sl_decoder_run(decoder, pieces, 2, sizeof(piece), &test_error),
		     "a callback stopped");
	assert_int_equal(test_error.status, SL_E_STOPPED);
	assert_int_equal(seen.batches, 1);
	sl_decoder_free(decoder);
}

TEST(without_opencsd_32_bit_code_is_refused_before_any_output)
{
	static const uint8_t trace[] = { SYNC, START_64, 0xff, 0x04, START_32, 0xff };
	struct seen seen = { 0 };
	struct sl_decoder_options options = options_for(&seen);
	struct sl_trace_piece piece = raw(trace, sizeof(trace));
	struct sl_decoder *decoder;

	options.on_ranges = refuse_ranges;
	decoder = make(options);
	decoder->opencsd_library = "libabsent.so";
	assert_fails(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error),
		     "trace of 32-bit code (trace ID 0x10) needs OpenCSD");
	assert_int_equal(seen.batches, 0);
	sl_decoder_free(decoder);
}

TEST(a_run_is_not_affected_by_32_bit_code_in_the_one_before)
{
	static const uint8_t trace[] = { SYNC, START_32, 0xff };
	struct sl_decoder *decoder = make(options_for(&(struct seen){ 0 }));
	struct sl_trace_piece piece = raw(trace, sizeof(trace));

	decoder->opencsd_library = "libabsent.so";
	assert_fails(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error), "OpenCSD");
	piece = raw(three_laps, sizeof(three_laps));
	assert_ok(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error));
	assert_int_equal(sl_decoder_account(decoder)->total->instructions, 6);
	sl_decoder_free(decoder);
}

static enum sl_status count_event(void *user, const struct sl_trace_event *event)
{
	((struct seen *)user)->batches += event->kind == SL_TRACE_CONTEXT;
	return SL_OK;
}

TEST(events_can_be_had_without_ranges)
{
	struct sl_trace_piece piece = raw(three_laps, sizeof(three_laps));
	struct seen seen = { 0 };
	struct sl_decoder_options options = options_for(&seen);
	struct sl_decoder *decoder;

	options.on_event = count_event;
	decoder = make(options);
	assert_ok(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error));
	assert_int_equal(seen.batches, 1);
	sl_decoder_free(decoder);
}

/* Counts the calls that come on a thread that blocks SIGINT. */
static void note_mask(void *user, const struct sl_trace_context *context,
		      struct sl_code_space *space)
{
	sigset_t blocked;

	(void)context, (void)space;
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	((struct seen *)user)->batches += sigismember(&blocked, SIGINT) == 1;
}

TEST(the_decoders_own_threads_take_none_of_the_callers_signals)
{
	static struct sl_trace_piece pieces[4096];
	struct seen seen = { 0 }, after = { 0 };
	struct sl_decoder_options options = options_for(&seen);
	struct sl_decoder *decoder;

	for (size_t i = 0; i < SL_COUNT(pieces); i++)
		pieces[i] = raw(three_laps, sizeof(three_laps));
	options.find_space = note_mask;
	options.threads = 4;
	decoder = make(options);
	decoder->least_task = 256;
	/* The calling thread may do all of one run's work before another has started. */
	for (int run = 0; run < 5000 && !seen.batches; run++)
		assert_ok(sl_decoder_run(decoder, pieces, SL_COUNT(pieces), sizeof(*pieces),
					 &test_error));
	note_mask(&after, NULL, NULL);
	assert_true(seen.batches > 0 && after.batches == 0);
	sl_decoder_free(decoder);
}

static void *decode_32_bit_code(void *instructions)
{
	static const uint8_t trace[] = { SYNC, START_32, 0xff };
	const struct sl_decoder_options options = options_for(&(struct seen){ 0 });
	struct sl_trace_piece piece = raw(trace, sizeof(trace));
	struct sl_decoder *decoder = NULL;

	if (sl_decoder_new(&options, &decoder, NULL) != SL_OK)
		return NULL;
	for (int run = 0; run < 2000; run++)
		if (sl_decoder_run(decoder, &piece, 1, sizeof(piece), NULL) == SL_OK)
			*(uint64_t *)instructions +=
				sl_decoder_account(decoder)->total->instructions;
	sl_decoder_free(decoder);
	return NULL;
}

TEST(decoders_that_need_opencsd_can_run_on_several_threads)
{
	uint64_t alone = 0, found[4] = { 0 };
	pthread_t threads[SL_COUNT(found)];

	decode_32_bit_code(&alone);
	assert_true(alone > 0);
	for (size_t i = 0; i < SL_COUNT(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, decode_32_bit_code, &found[i]),
				 0);
	for (size_t i = 0; i < SL_COUNT(threads); i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < SL_COUNT(threads); i++)
		assert_int_equal(found[i], alone);
}

static void *decode_32_bit_code_once(void *unused)
{
	static const uint8_t trace[] = { SYNC, START_32, 0xff };
	struct sl_decoder *decoder = make(options_for(&(struct seen){ 0 }));
	struct sl_trace_piece piece = raw(trace, sizeof(trace));

	assert_ok(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error));
	sl_decoder_free(decoder);
	return unused;
}

static void wait_for_another_decoder(void *seen)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, decode_32_bit_code_once, NULL), 0);
	pthread_join(thread, NULL);
	((struct seen *)seen)->batches++;
}

static void find_loop_after_waiting(void *user, uint64_t space, uint64_t address,
				    struct sl_code_region *region)
{
	wait_for_another_decoder(user);
	find_loop(user, space, address, region);
}

static enum sl_status wait_at_event(void *user, const struct sl_trace_event *event)
{
	(void)event;
	wait_for_another_decoder(user);
	return SL_OK;
}

static enum sl_status wait_at_packet(void *user, uint32_t stream, uint64_t offset,
				     const uint8_t *bytes, size_t size, const char *text)
{
	(void)stream, (void)offset, (void)bytes, (void)size, (void)text;
	wait_for_another_decoder(user);
	return SL_OK;
}

/* As a program does that merges streams, each of which a thread decodes. */
TEST(a_callback_can_wait_for_another_thread_that_needs_opencsd)
{
	static const struct sl_trace_source ptm = { .protocol = SL_PROTOCOL_PTM };
	/* A-sync, I-sync at BASE, and an atom. */
	static const uint8_t trace[] = { 0, 0, 0, 0, 0, 0x80, 0x08, 0x00, 0x10, 0, 0, 0x20, 0x80 };
	struct sl_trace_piece piece = raw(trace, sizeof(trace));
	struct seen seen;
	struct sl_decoder_options each[] = { options_for(&seen), options_for(&seen),
					     options_for(&seen) };

	each[0].find_code = find_loop_after_waiting;
	each[1].on_event = wait_at_event;
	each[2].on_packet = wait_at_packet;
	for (size_t i = 0; i < SL_COUNT(each); i++) {
		struct sl_decoder *decoder;

		seen = (struct seen){ 0 };
		each[i].sources = &ptm;
		decoder = make(each[i]);
		assert_ok(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error));
		assert_true(seen.batches > 0);
		sl_decoder_free(decoder);
	}
}

TEST(options_may_be_older_or_newer_than_the_library)
{
	struct {
		struct sl_decoder_options options;
		uint64_t unknown;
	} newer = { options_for(NULL), 0 };
	struct sl_decoder *decoder;

	newer.options.size = sizeof(newer);
	assert_ok(sl_decoder_new(&newer.options, &decoder, &test_error));
	sl_decoder_free(decoder);
	newer.unknown = 1;
	assert_fails(sl_decoder_new(&newer.options, &decoder, &test_error), "use a newer library");

	newer.options.size = offsetof(struct sl_decoder_options, find_code);
	decoder = make(newer.options);
	assert_ok(sl_decoder_run(decoder,
				 (struct sl_trace_piece[]){ raw(three_laps, sizeof(three_laps)) },
				 1, sizeof(struct sl_trace_piece), &test_error));
	assert_int_equal(sl_decoder_account(decoder)->total->gaps[SL_GAP_NO_IMAGE], 1);
	sl_decoder_free(decoder);
	newer.options.size = 0;
	assert_fails(sl_decoder_new(&newer.options, &decoder, &test_error), "set it to sizeof");
}

TEST(too_many_sources_are_refused_before_any_is_read)
{
	struct sl_decoder_options options = options_for(NULL);
	struct sl_decoder *decoder;

	options.source_count = 65537;
	assert_fails(sl_decoder_new(&options, &decoder, &test_error), "limit of 65536");
}

TEST(sources_may_be_newer_than_the_library)
{
	struct {
		struct sl_trace_source source;
		uint32_t unknown;
	} newer[2] = { [1].source.protocol = SL_PROTOCOL_NO_FLOW };
	struct sl_decoder_options options = options_for(NULL);
	struct sl_decoder *decoder;

	options.sources = &newer->source;
	options.source_count = SL_COUNT(newer);
	options.source_size = sizeof(*newer);
	decoder = make(options);
	assert_int_equal(decoder->setup.streams[1].source.protocol, SL_PROTOCOL_NO_FLOW);
	sl_decoder_free(decoder);
	newer[1].unknown = 1;
	assert_fails(sl_decoder_new(&options, &decoder, &test_error), "use a newer library");
	options.source_size = 0;
	assert_fails(sl_decoder_new(&options, &decoder, &test_error), "give sizeof one element");
}

TEST(pieces_may_be_newer_than_the_library)
{
	struct sl_trace_piece piece = raw(three_laps, sizeof(three_laps));
	struct {
		struct sl_trace_piece piece;
		uint64_t unknown;
	} newer[] = { { piece, 0 }, { piece, 0 } };
	struct sl_decoder *decoder = make(options_for(&(struct seen){ 0 }));

	assert_ok(sl_decoder_run(decoder, &newer->piece, 2, sizeof(*newer), &test_error));
	assert_int_equal(sl_decoder_account(decoder)->total->instructions, 12);
	newer[1].unknown = 1;
	assert_fails(sl_decoder_feed(decoder, &newer->piece, 2, sizeof(*newer), &test_error),
		     "use a newer library");
	assert_fails(sl_decoder_feed(decoder, &piece, 1, sizeof(&piece), &test_error),
		     "give sizeof one element");
	assert_fails(sl_decoder_feed(decoder, NULL, 1, sizeof(piece), &test_error), "is NULL");
	sl_decoder_free(decoder);
}

TEST(a_piece_must_belong_somewhere)
{
	struct sl_decoder *decoder = make(options_for(NULL));
	struct sl_trace_piece piece = raw(three_laps, sizeof(three_laps));

	piece.origin = 1;
	assert_fails(sl_decoder_feed(decoder, &piece, 1, sizeof(piece), &test_error),
		     "has no source");
	piece.framing = SL_FRAMING_NONE + 1;
	assert_fails(sl_decoder_feed(decoder, &piece, 1, sizeof(piece), &test_error), "framing 2");
	piece.continues = true;
	assert_fails(sl_decoder_feed(decoder, &piece, 1, sizeof(piece), &test_error),
		     "continues no fragment");
	sl_decoder_free(decoder);
}
