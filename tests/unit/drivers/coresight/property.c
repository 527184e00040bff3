/* Random boards, rings, options, drains, pauses and migrations, from fixed seeds. */
#include <stdio.h>

#include "unit/drivers/coresight/judge.h"

#define SEEDS	  120
#define ACTIONS	  50
#define MOST_CPUS 6

#define CHOOSE(seed, ...)                                   \
	((const char *const[]){ __VA_ARGS__ })[test_random( \
		seed, SL_COUNT(((const char *const[]){ __VA_ARGS__ })))]

/* One sink, some links before it, and the tracers from @cpu up to @end. */
static void sketch_group(struct sl_buffer *text, int cpu, int end, const char *sink, uint64_t *seed)
{
	const char *funnel = CHOOSE(seed, "funnel", "sfunnel"), *ram;
	int group = cpu;

	for (; cpu < end; cpu++) {
		sl_buffer_printf(text, " %s%d>", CHOOSE(seed, "etm", "etm", "sysetm", "ete"), cpu);
		if (test_random(seed, 3) == 0)
			sl_buffer_printf(text, "funnel%d>", 100 + cpu);
		sl_buffer_printf(text, "%s%d", funnel, group);
	}
	if (strstr(sink, "etr") && test_random(seed, 2))
		sl_buffer_printf(text, ">etf%d", 100 + group);
	if (test_random(seed, 2)) {
		const char *replicator = CHOOSE(seed, "replicator", "sreplicator");

		sl_buffer_printf(text, ">%s%d>tpiu%d %s%d", replicator, group, group, replicator,
				 group);
	}
	ram = CHOOSE(seed, "/1024", "/4096", "/16384");
	sl_buffer_printf(text, ">%s%d%s", sink, group, strstr(sink, "etr") ? "" : ram);
}

/* A thread-bound event needs sinks of one kind. */
static void sketch_board(struct sl_buffer *text, bool one_kind, uint64_t *seed)
{
	int cpus = 1 + (int)test_random(seed, MOST_CPUS);
	const char *sink = NULL;

	if (test_random(seed, 5) == 0) {
		for (int cpu = 0; cpu < cpus; cpu++)
			sl_buffer_printf(text, "ete%d ", cpu);
		sl_buffer_printf(text, "trbe0");
		return;
	}
	for (int cpu = 0, end; cpu < cpus; cpu = end) {
		end = cpu + 1 + (int)test_random(seed, (uint64_t)(cpus - cpu));
		if (!sink || !one_kind)
			sink = CHOOSE(seed, "etb", "tmcetb", "etf", "etr", "sgetr");
		sketch_group(text, cpu, end, sink, seed);
	}
}

static struct lab_options choose_options(uint64_t *seed)
{
	static const uint64_t terms[] = { LAB_TIMESTAMPS, LAB_CYCLES, LAB_RETURN_STACK,
					  LAB_BROADCAST };
	struct lab_options options = { .triggers = true };

	options.aux_size = 8 * SL_KIB << test_random(seed, 4);
	options.per_thread = test_random(seed, 3) == 0;
	options.snapshot = test_random(seed, 6) == 0;
	options.start_paused = test_random(seed, 4) == 0;
	options.lossy = test_random(seed, 2);
	options.cycle_threshold = (unsigned int)test_random(seed, 30);
	for (size_t i = 0; i < SL_COUNT(terms); i++)
		if (test_random(seed, 4) == 0)
			options.terms |= terms[i];
	return options;
}

static void move_thread(struct lab *lab, int cpu, int thread)
{
	for (int other = 0; other < lab->cpu_count; other++)
		if (lab->cpus[other].thread == &lab->threads[thread])
			lab_switch(lab, other, LAB_IDLE);
	lab_switch(lab, cpu, thread);
}

static void act(struct lab *lab, uint64_t *seed)
{
	int cpu = (int)test_random(seed, (uint64_t)lab->cpu_count);
	uint64_t action = test_random(seed, 20);

	/* A truncated event is off, and so are its triggers: it would miss them. */
	if (action >= 3 && action < 7 && lab->options.lossy && !lab->options.snapshot)
		lab_read(lab);
	if (!lab->cpus[cpu].thread || action < 2)
		move_thread(lab, cpu,
			    lab->options.per_thread ? 0 : (int)test_random(seed, LAB_THREADS));
	else if (action == 2)
		lab_switch(lab, cpu, LAB_IDLE);
	else if (action == 3)
		lab_pause(lab, cpu);
	else if (action < 7)
		lab_resume(lab, cpu);
	else if (action == 7)
		lab_drain(lab, cpu);
	else if (action == 8 && !lab->options.snapshot)
		lab_read(lab);
	if (lab->cpus[cpu].thread)
		lab_run(lab, cpu, 1 + test_random(seed, test_random(seed, 4) ? 60 : 3000));
}

/* A loss is flagged on a CPU of the same sink or, for a thread-bound event, on any. */
static bool may_have_lost(const struct lab *lab, int cpu)
{
	struct sl_path own, other;

	assert_ok(sl_topology_default_path(&lab->platform.trace, cpu, &own, &test_error));
	SL_VEC_EACH(fragment, &lab->fragments) {
		assert_ok(sl_topology_default_path(&lab->platform.trace, fragment->cpu, &other,
						   &test_error));
		if (fragment->flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_COLLISION) &&
		    (lab->options.per_thread || sl_path_sink(&own) == sl_path_sink(&other)))
			return true;
	}
	return false;
}

/* Returns whether anything was missing. */
static bool check(const struct lab *lab, judge *decode)
{
	struct verdict *verdict = decode(lab);
	bool missing = false;

	for (int cpu = 0; cpu < lab->cpu_count; cpu++) {
		const lab_path *decoded = &verdict->cpus[cpu].path, *ran = &lab->cpus[cpu].ran;

		assert_true(lab->options.lossy || !may_have_lost(lab, cpu));
		if (lab->options.snapshot || may_have_lost(lab, cpu))
			assert_true_part(decoded, ran);
		else
			assert_same_path(decoded, ran);
		missing |= decoded->count < ran->count;
	}
	verdict_free(verdict);
	return missing;
}

static bool try_seed(uint64_t seed)
{
	struct lab_options options = choose_options(&seed);
	struct sl_buffer board = { 0 };
	struct lab *lab;
	bool missing;

	sketch_board(&board, options.per_thread, &seed);
	fprintf(stderr, "%s\n", sl_buffer_text(&board));
	lab = lab_new(sl_buffer_text(&board), seed);
	for (int cpu = 0; cpu < (options.per_thread ? 1 : lab->cpu_count); cpu++)
		assert_ok(lab_open(lab, options, options.per_thread ? -1 : cpu));
	for (int i = 0; i < ACTIONS; i++)
		act(lab, &seed);
	lab_finish(lab);
	assert_string_equal(sl_buffer_text(&lab->warnings), "");
	missing = check(lab, judge_by_opencsd);
	assert_int_equal(check(lab, judge_by_sightline), missing);
	lab_free(lab);
	sl_buffer_free(&board);
	return missing;
}

TEST(what_is_decoded_ran_what_is_missing_is_flagged_and_every_claim_ends)
{
	int with_loss = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		fprintf(stderr, "seed %lu: ", seed);
		with_loss += try_seed(seed);
	}
	/* Both outcomes must be common, or the seeds prove little. */
	assert_in_range(with_loss, SEEDS / 8, SEEDS * 3 / 4);
}
