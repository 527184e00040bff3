/* Strides, on any number of threads, must give to the last bit what plain ranges do. */
#include "analysis/profile/profile.h"
#include "analysis/stacks/stacks.h"
#include "support/recorder.h"
#include "support/test.h"

#define CAPTURE "whole.data"
#define PLAIN	0 /* In place of a number of threads. */

/* Digests, but for the first two. */
struct outcome {
	uint64_t weight, duration;
	uint64_t tree, calls, marks, blocks, account;
};

struct reading {
	struct sl_observer observer;
	struct outcome outcome;
	uint64_t first_time;
	bool had_strides;
};

#define MIX(digest, ...) ((digest) = sl_hash((digest) + sl_hash_key(SL_KEY(__VA_ARGS__))))

static struct reading *reading_of(struct sl_observer *observer)
{
	return SL_CONTAINER_OF(observer, struct reading, observer);
}

static bool on_ran(struct sl_observer *observer, const struct sl_item *item)
{
	struct reading *reading = reading_of(observer);

	reading->had_strides |= item->strides != NULL;
	reading->first_time = SL_MIN(reading->first_time, item->time);
	MIX(reading->outcome.marks, item->who.thread, item->time, item->end, item->weight);
	return true;
}

static bool on_mark(struct sl_observer *observer, const struct sl_mark *mark)
{
	MIX(reading_of(observer)->outcome.marks, mark->who.thread, mark->time, mark->kind,
	    mark->number, mark->address);
	return true;
}

static bool on_call(struct sl_observer *observer, const struct sl_call *call)
{
	MIX(reading_of(observer)->outcome.calls, call->who.thread, call->function, call->depth,
	    call->start, call->end, call->position, call->weight, call->self, call->whole);
	return true;
}

static void digest(struct outcome *outcome, const struct sl_stacks *stacks,
		   const struct sl_profile *profile)
{
	const struct sl_account *account = &stacks->analysis->account;

	outcome->weight = sl_calltree_total(&stacks->tree);
	outcome->duration = stacks->duration;
	SL_VEC_EACH(node, &stacks->tree.nodes) {
		MIX(outcome->tree, node->parent, node->function, node->tally.calls,
		    node->tally.self.weight,
		    sl_hash_key((struct sl_key){ &node->tally.self_time, sizeof(double) }));
	}
	SL_VEC_EACH(block, &profile->blocks)
		MIX(outcome->blocks, block->offset, block->size, block->runs, block->taken);
	outcome->account = sl_hash_key((struct sl_key){ &account->total, sizeof(account->total) });
	SL_VEC_EACH(stream, &account->streams)
		MIX(outcome->account,
		    sl_hash_key((struct sl_key){ &stream->counts, sizeof(stream->counts) }));
}

/* Moves the trace to @copy, where about one byte in 3,000 has a bit flipped. */
static void damage(struct sl_capture *capture, uint64_t seed, struct sl_buffer *copy)
{
	size_t at = 0;

	SL_VEC_EACH(piece, &capture->pieces)
		sl_buffer_add(copy, piece->data, piece->size);
	assert_ok(sl_buffer_check(copy, &test_error));
	SL_VEC_EACH(piece, &capture->pieces) {
		piece->data = copy->data + at;
		at += piece->size;
	}
	for (at = 0; at < copy->size; at += test_random(&seed, 6000))
		((uint8_t *)copy->data)[at] ^= (uint8_t)SL_BIT(test_random(&seed, 8));
}

static struct reading read_capture(uint32_t threads, struct sl_selection selection,
				   uint64_t damage_seed)
{
	struct reading reading = { .observer = { on_ran, on_mark, on_call,
						 .needs_ranges = threads == PLAIN },
				   .first_time = UINT64_MAX };
	struct sl_images images = { 0 };
	struct sl_input input = { .count = 1,
				  .read.images = &images,
				  .selection = selection,
				  .threads = SL_MAX(threads, 1) };
	struct sl_analysis opened = { .input = &input }, analysis = { .input = &input };
	struct sl_buffer copy = { 0 };
	struct sl_profile profile;
	struct sl_stacks stacks;

	assert_true(sl_vec_push(&opened.captures, NULL));
	assert_ok(sl_capture_open(CAPTURE, &input.read, opened.captures.items, &test_error));
	if (damage_seed)
		damage(opened.captures.items[0], damage_seed, &copy);
	assert_ok(sl_stacks_init(&stacks, &analysis, &test_error));
	stacks.optional = true;
	sl_stacks_watch(&stacks, &reading.observer);
	sl_profile_init(&profile, &analysis);
	assert_ok(sl_analysis_reread(&analysis, &opened, &test_error));
	digest(&reading.outcome, &stacks, &profile);
	sl_profile_free(&profile);
	sl_stacks_free(&stacks);
	sl_analysis_free(&analysis);
	sl_analysis_free(&opened);
	sl_images_free(&images);
	sl_buffer_free(&copy);
	return reading;
}

static void assert_same(const struct outcome *found, const struct outcome *wanted)
{
	assert_int_equal(found->weight, wanted->weight);
	assert_int_equal(found->duration, wanted->duration);
	assert_int_equal(found->tree, wanted->tree);
	assert_int_equal(found->calls, wanted->calls);
	assert_int_equal(found->marks, wanted->marks);
	assert_int_equal(found->blocks, wanted->blocks);
	assert_int_equal(found->account, wanted->account);
}

static struct reading assert_ways_agree(struct sl_selection selection, uint64_t damage_seed,
					uint32_t threads)
{
	const struct reading plain = read_capture(PLAIN, selection, damage_seed),
			     alone = read_capture(1, selection, damage_seed),
			     shared = read_capture(threads, selection, damage_seed);

	assert_true(!plain.had_strides);
	assert_same(&alone.outcome, &plain.outcome);
	assert_same(&shared.outcome, &plain.outcome);
	return alone;
}

/* As it is, damaged, and from a time within it. */
static void assert_agreement(const char *recorder, const char *guest, uint64_t seed)
{
	const struct sl_selection all = { 0 };
	struct reading whole;

	test_record_guest(recorder, guest, CAPTURE);
	whole = assert_ways_agree(all, 0, 2);
	assert_true(whole.had_strides && whole.outcome.weight > 100000);
	assert_true(assert_ways_agree(all, seed, 3).outcome.tree != whole.outcome.tree);
	assert_ways_agree(
		(struct sl_selection){ .from = whole.first_time +
					       test_random(&seed, whole.outcome.duration / 2) },
		0, 2);
}

TEST(every_way_agrees_on_coroutines_exceptions_and_signals)
{
	assert_agreement("trace --board quad -m 4,32K", "known_stacks coroutines", 1);
	assert_agreement("trace --board quad -m 4,32K", "known_stacks exceptions", 2);
	assert_agreement("trace --timing off --board quad -m 4,32K", "known_stacks signals", 3);
}

TEST(every_way_agrees_on_threads_that_migrate_between_sinks_and_lose_trace)
{
	assert_agreement("trace --board armv9 -m 4,32K --drain 20us --migrate 100us", "tangle", 4);
	assert_agreement(
		"trace --timing off --board per-core-etr --migrate 100us -e cs_etm/timestamp=0/u",
		"tangle", 5);
}
