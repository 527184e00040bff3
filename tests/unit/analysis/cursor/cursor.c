/* However a capture is walked, the same things must come out of it. */
#include "analysis/cursor/cursor.h"

#include <fcntl.h>
#include <unistd.h>

#include "analysis/cursor/ranges.h"
#include "support/recorder.h"
#include "support/test.h"

#define WHOLE	"whole.data"
#define GROWING "growing.data"

/* It runs for long enough to have many rounds of records, and the buffers are small for it. */
#define GUEST	    "padded_family 25000"
#define SHARED_SINK "trace --timing off --board quad -m 4,4K --migrate 100us"
/* It may also lose trace. */
#define SINK_EACH "trace --timing off --board armv9 -m 4,8K --drain 20us --migrate 100us"
#define NO_TIMESTAMPS \
	"trace --timing off --board per-core-etr --migrate 100us -e cs_etm/timestamp=0/u"
#define SAMPLES "record --board quad -g -e instructions,cycles -c 20000 -m 4"

#define IN_ORDER (SL_ITEMS_PATH | SL_ITEMS_SAMPLES | SL_ITEMS_SIDE_BAND)

struct walk {
	struct sl_images images;
	struct sl_input input;
	struct sl_functions functions;
	struct sl_threads threads;
	struct sl_capture *capture;
	struct sl_cursor *cursor;
};

/* What came out. The digests do not depend on its order. */
struct sum {
	uint64_t weight, side_band, first_time, last_time, last_weighed, longest_step_back;
	uint64_t by_cpu[16], by_thread[32]; /* The time of their latest item. */
	uint64_t reversals, breaks;
	uint64_t digest, counted, counted_digest, edges, edge_digest;
};

static void start(struct walk *walk, const char *path, unsigned int kinds, uint64_t from)
{
	const struct sl_cursor_options options = { .kinds = kinds,
						   .with_edges = true,
						   .input = &walk->input,
						   .functions = &walk->functions,
						   .threads = &walk->threads };

	*walk = (struct walk){ .input = { .read = { .images = &walk->images,
						    .growing = !strcmp(path, GROWING) },
					  .selection.from = from,
					  .threads = 1 } };
	assert_ok(sl_capture_open(path, &walk->input.read, &walk->capture, &test_error));
	assert_ok(sl_cursor_new(walk->capture, &options, &walk->cursor, &test_error));
}

/* Returns the instructions that the account knows of. */
static uint64_t stop(struct walk *walk)
{
	struct sl_account account = { 0 };
	uint64_t instructions;

	assert_ok(sl_cursor_finish(walk->cursor, &account, &test_error));
	instructions = account.total.instructions;
	sl_account_free(&account);
	sl_cursor_free(walk->cursor);
	sl_capture_close(walk->capture);
	sl_functions_free(&walk->functions);
	sl_threads_free(&walk->threads);
	sl_images_free(&walk->images);
	return instructions;
}

static void add_counts(struct sum *sum, const struct sl_trace_counts *code)
{
	for (const struct sl_range_count *range = code->ranges;
	     range < code->ranges + code->range_count; range++) {
		sum->counted += range->runs * range->instructions;
		sum->counted_digest += (range->runs + 3 * range->taken) *
				       sl_hash(range->offset << 16 | range->size);
	}
	for (const struct sl_edge_count *edge = code->edges; edge < code->edges + code->edge_count;
	     edge++) {
		sum->edges += edge->count;
		sum->edge_digest += edge->count * sl_hash(edge->from << 32 | edge->to);
	}
}

static void step(struct sum *sum, uint64_t *reached, const struct sl_item *item)
{
	sum->reversals += item->time < *reached;
	*reached = item->time;
}

static void add(struct sum *sum, const struct sl_item *item)
{
	const uint64_t tid = item->thread ? (uint64_t)item->thread->tid : 0;

	if (item->kind == SL_ITEM_COUNTS) {
		add_counts(sum, &item->counts->code);
		return;
	}
	if (item->kind == SL_ITEM_TRACE_EVENT) {
		sum->breaks += item->event.kind == SL_TRACE_BREAK;
		return;
	}
	sum->first_time = sum->first_time ? sum->first_time : item->time;
	sum->last_time = SL_MAX(sum->last_time, item->time);
	sum->longest_step_back = SL_MAX(sum->longest_step_back, sum->last_time - item->time);
	if (item->kind != SL_ITEM_SIDE_BAND) {
		sum->last_weighed = item->time;
		assert_true(item->who.cpu < 15 && item->who.thread < 32);
		step(sum, &sum->by_cpu[sl_cpu_slot(item->who.cpu)], item);
		step(sum, &sum->by_thread[item->who.thread], item);
	}
	sum->weight += item->weight;
	sum->side_band += item->kind == SL_ITEM_SIDE_BAND;
	if (item->kind == SL_ITEM_SAMPLE)
		sum->digest += sl_hash(tid << 32 ^ item->time) + item->frames->offset;
	for (size_t i = 0; item->kind == SL_ITEM_RANGES && i < item->range_count; i++)
		sum->digest += sl_hash(tid << 32 ^ sl_range_offset(&item->ranges[i]));
}

/* Adds what is selected of all that the cursor has for now. */
static void drain(struct walk *walk, struct sum *sum)
{
	for (;;) {
		const struct sl_item *item;

		assert_ok(sl_cursor_next(walk->cursor, &item, &test_error));
		if (!item)
			return;
		if (item->selected)
			add(sum, item);
	}
}

static struct sum sum_of(unsigned int kinds, uint64_t from)
{
	struct sum sum = { 0 };
	struct walk walk;

	start(&walk, WHOLE, kinds, from);
	drain(&walk, &sum);
	stop(&walk);
	return sum;
}

static void assert_same(const struct sum *found, const struct sum *wanted)
{
	assert_true(wanted->weight > 0);
	assert_int_equal(found->weight, wanted->weight);
	assert_int_equal(found->digest, wanted->digest);
	assert_int_equal(found->side_band, wanted->side_band);
}

TEST(items_come_in_order_of_time)
{
	static const char *const recorders[] = { SHARED_SINK, SINK_EACH, SAMPLES };

	for (size_t i = 0; i < SL_COUNT(recorders); i++) {
		struct sum sum;

		test_record_guest(recorders[i], GUEST, WHOLE);
		sum = sum_of(IN_ORDER, 0);
		assert_true(sum.weight > 1000000 && sum.side_band > 10);
		assert_int_equal(sum.reversals, 0);
		if (strcmp(recorders[i], SHARED_SINK) != 0)
			assert_int_equal(sum.longest_step_back, 0);
	}
}

/* The decoder's counting mode shares no code with the counter of ranges that go by. */
TEST(counts_are_the_same_with_and_without_the_path)
{
	static const char *const recorders[] = { SHARED_SINK, SINK_EACH, NO_TIMESTAMPS };

	for (size_t i = 0; i < SL_COUNT(recorders); i++) {
		struct sum ordered, unordered;

		test_record_guest(recorders[i], GUEST, WHOLE);
		ordered = sum_of(SL_ITEMS_PATH | SL_ITEMS_COUNTS, 0);
		unordered = sum_of(SL_ITEMS_COUNTS, 0);
		assert_true(unordered.counted > 1000000 && unordered.edges > 100000);
		assert_int_equal(ordered.weight, unordered.counted);
		assert_int_equal(ordered.counted, unordered.counted);
		assert_int_equal(ordered.counted_digest, unordered.counted_digest);
		/* Only the decoder sees where an indirect branch went, if trace is lost there. */
		assert_in_range(unordered.edges - ordered.edges, 0,
				strcmp(recorders[i], SINK_EACH) == 0 ? ordered.breaks : 0);
		if (ordered.edges == unordered.edges)
			assert_int_equal(ordered.edge_digest, unordered.edge_digest);
	}
}

static void assert_seeks(const char *recorder, unsigned int kinds)
{
	uint64_t seed = 1;
	struct walk walk;
	struct sum whole;

	test_record_guest(recorder, GUEST, WHOLE);
	whole = sum_of(kinds, 0);
	start(&walk, WHOLE, kinds, 0);
	for (int i = 0; i < 4; i++) {
		const uint64_t time = 1 + test_random(&seed, whole.last_weighed * 9 / 10);
		struct sum rest = { 0 }, wanted = sum_of(kinds, time);

		assert_ok(sl_cursor_seek(walk.cursor, time, &test_error));
		drain(&walk, &rest);
		assert_true(rest.first_time >= time && rest.weight < whole.weight);
		assert_same(&rest, &wanted);
	}
	assert_int_equal(stop(&walk), kinds & SL_ITEMS_PATH ? whole.weight : 0);
}

TEST(a_seek_gives_the_rest_of_a_whole_walk_and_leaves_the_account_whole)
{
	assert_seeks(SHARED_SINK, SL_ITEMS_PATH | SL_ITEMS_SIDE_BAND);
	assert_seeks(SINK_EACH, SL_ITEMS_PATH | SL_ITEMS_SIDE_BAND);
	assert_seeks(NO_TIMESTAMPS, SL_ITEMS_PATH);
	assert_seeks(SAMPLES, SL_ITEMS_SAMPLES | SL_ITEMS_SIDE_BAND);
}

static void catch_up(struct walk *walk, struct sum *sum)
{
	assert_ok(sl_capture_update(walk->capture, &test_error));
	assert_ok(sl_cursor_update(walk->cursor, &test_error));
	drain(walk, sum);
}

static void assert_follows(const char *recorder)
{
	struct sl_buffer final = { 0 }, early = { 0 };
	const int fd = open(GROWING, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct sum whole, grown = { 0 };
	struct walk walk;

	test_record_guest(recorder, GUEST, WHOLE);
	whole = sum_of(IN_ORDER | SL_ITEMS_COUNTS, 0);
	assert_ok(sl_file_read(WHOLE, &final, &test_error));
	assert_ok(sl_file_read(WHOLE, &early, &test_error));
	test_make_unfinished(early.data);
	assert_int_equal(pwrite(fd, early.data, 8, 0), 8);
	start(&walk, GROWING, IN_ORDER | SL_ITEMS_COUNTS, 0);
	for (size_t step = 1; step <= 20; step++) {
		const size_t size = early.size * step / 20;

		assert_int_equal(pwrite(fd, early.data, size, 0), size);
		catch_up(&walk, &grown);
	}
	assert_true(grown.weight > whole.weight / 2);
	assert_int_equal(pwrite(fd, final.data, final.size, 0), final.size);
	catch_up(&walk, &grown);
	assert_same(&grown, &whole);
	assert_int_equal(grown.counted_digest, whole.counted_digest);
	assert_int_equal(grown.edge_digest, whole.edge_digest);
	assert_int_equal(stop(&walk), whole.counted);
	close(fd);
	sl_buffer_free(&final);
	sl_buffer_free(&early);
}

TEST(a_growing_capture_gives_what_the_finished_one_does)
{
	assert_follows(SHARED_SINK);
	assert_follows(SINK_EACH);
	assert_follows(SAMPLES);
}
