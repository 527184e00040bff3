/* The tracer's packets and options, as OpenCSD reads them. */
#include <stdio.h>

#include "base/parse.h"
#include "unit/drivers/coresight/judge.h"

#define ONE_ETM "etm0>etr0"
#define BLOCKS	40000

static struct verdict *trace_exactly(struct lab *lab)
{
	lab_slice(lab, 0, 0, BLOCKS);
	assert_exact(lab);
	return judge_by_opencsd(lab);
}

static void clean_up(struct lab *lab, struct verdict *verdict)
{
	verdict_free(verdict);
	lab_free(lab);
}

static uint64_t count_headers(const struct verdict *verdict, unsigned int first, unsigned int last)
{
	uint64_t count = 0;

	while (first <= last)
		count += verdict->headers[first++];
	return count;
}

static uint64_t count_addresses(uint64_t terms)
{
	struct lab *lab = lab_trace(ONE_ETM, (struct lab_options){ .terms = terms });
	struct verdict *verdict = trace_exactly(lab);
	uint64_t count = count_headers(verdict, SL_ETM4_ADDRESS_MATCH, SL_ETM4_ADDRESS_64_IS1);

	clean_up(lab, verdict);
	return count;
}

TEST(every_atom_format_and_address_form_is_used_and_decodes)
{
	static const uint8_t forms[] = { 0x90, 0x91, 0x92, 0x95, 0x9a, 0x9d, 0xc0, 0xd4, 0xe0 };
	struct lab *lab = lab_trace(ONE_ETM, (struct lab_options){ 0 });
	struct verdict *verdict;

	for (size_t blocks = 1; blocks < 300; blocks++)
		lab_slice(lab, 0, 0, blocks);
	verdict = trace_exactly(lab);
	for (size_t i = 0; i < SL_COUNT(forms); i++)
		assert_true(verdict->headers[forms[i]]);
	for (unsigned int header = 0xd5; header <= 0xdf; header++)
		assert_true(verdict->headers[header]);
	for (unsigned int header = 0xf5; header <= 0xff; header++)
		assert_true(verdict->headers[header]);
	assert_true(verdict->cpus[0].exceptions > 10);
	clean_up(lab, verdict);
}

TEST(a_sync_comes_every_four_kibibytes)
{
	struct lab *lab = lab_trace(ONE_ETM, (struct lab_options){ 0 });
	struct verdict *verdict = trace_exactly(lab);
	uint64_t bytes = lab->fragments.items[0].size / SL_FRAME_SIZE * SL_FRAME_DATA;
	uint64_t syncs = verdict->headers[SL_ETM4_TRACE_INFO];

	assert_int_equal(lab->fragments.count, 1);
	assert_true(syncs > 5);
	assert_in_range(bytes / syncs, 3600, 4096 + 600);
	clean_up(lab, verdict);
}

TEST(tracers_with_system_registers_trace_alike)
{
	struct lab *lab =
		lab_trace("sysetm0>sfunnel0>etr0 ete1>sfunnel0", (struct lab_options){ 0 });

	lab_switch(lab, 1, 1);
	lab_slice(lab, 0, 0, 3000);
	lab_run(lab, 1, 3000);
	assert_exact(lab);
	lab_free(lab);
}

/* A timestamp is never later than what follows it. Returns how long before it can be. */
static uint64_t check_times(const struct lab *lab, const struct verdict *verdict)
{
	const lab_path *decoded = &verdict->cpus[0].path, *ran = &lab->cpus[0].ran;
	uint64_t oldest = 0, segment_end = 0;

	for (size_t i = ran->count; i--;) {
		const struct lab_step *step = &ran->items[i];

		if (!step->joined)
			assert_int_equal(decoded->items[i].time, step->time);
		/* OpenCSD gives the instructions up to a waypoint only once it gets there. */
		if (!segment_end ||
		    sl_a64_flow(program_opcode(&lab->program, step->address)).class ||
		    !ran->items[i + 1].joined)
			segment_end = step->time + 32;
		assert_true(decoded->items[i].time <= segment_end);
		oldest = SL_MAX(oldest, step->time - SL_MIN(step->time, decoded->items[i].time));
	}
	return oldest;
}

TEST(timestamps_are_board_time_and_come_as_often_as_asked)
{
	struct lab *often = lab_trace(ONE_ETM, (struct lab_options){ .terms = LAB_TIMESTAMPS });
	struct lab *seldom =
		lab_trace(ONE_ETM, (struct lab_options){ .terms = LAB_FEW_TIMESTAMPS });
	struct verdict *many = trace_exactly(often), *few = trace_exactly(seldom);

	/* One block can take as long as a few misses. */
	assert_true(check_times(often, many) < 600);
	assert_true(check_times(seldom, few) > 3000);
	assert_true(many->cpus[0].timestamps > 20 * few->cpus[0].timestamps);
	clean_up(often, many);
	clean_up(seldom, few);
}

TEST(a_timestamp_can_use_all_sixty_four_bits)
{
	struct lab *lab = lab_trace(ONE_ETM, (struct lab_options){ .terms = LAB_TIMESTAMPS });
	struct verdict *verdict;

	lab->now = SL_BIT64(63) - 20000;
	verdict = trace_exactly(lab);
	check_times(lab, verdict);
	assert_true(verdict->cpus[0].next.time > SL_BIT64(63));
	clean_up(lab, verdict);
}

TEST(cycle_counts_add_up_and_respect_the_threshold)
{
	static const unsigned int asked[] = { 1, 20, 0 }, given[] = { 4, 20, 256 };

	for (size_t i = 0; i < SL_COUNT(asked); i++) {
		struct lab *lab =
			lab_trace(ONE_ETM, (struct lab_options){ .terms = LAB_CYCLES,
								 .cycle_threshold = asked[i] });
		struct verdict *verdict = trace_exactly(lab);

		assert_in_range(lab->cpus[0].cycles - verdict->cpus[0].cycles, 0, given[i] - 1);
		assert_int_equal(verdict->cpus[0].least_cycles, given[i]);
		assert_true(verdict->headers[SL_ETM4_CYCLES_2] &&
			    verdict->headers[SL_ETM4_CYCLES_3]);
		clean_up(lab, verdict);
	}
}

TEST(the_return_stack_gives_the_same_path_with_fewer_addresses)
{
	assert_true(count_addresses(LAB_RETURN_STACK) < count_addresses(0) * 9 / 10);
}

TEST(branch_broadcast_gives_an_address_for_every_taken_branch)
{
	struct lab *lab = lab_trace(ONE_ETM, (struct lab_options){ .terms = LAB_BROADCAST });
	struct verdict *verdict = trace_exactly(lab);
	const lab_path *ran = &lab->cpus[0].ran;
	uint64_t taken = 0;

	for (size_t i = 0; i + 1 < ran->count; i++) {
		uint64_t address = ran->items[i].address;
		uint32_t class = sl_a64_flow(program_opcode(&lab->program, address)).class;

		taken += class & SL_A64_BRANCH && (!(class & SL_A64_CONDITIONAL) ||
						   ran->items[i + 1].address != address + 4);
	}
	/* Each exception has an address too, and the very last branch may be taken. */
	assert_in_range(count_headers(verdict, SL_ETM4_ADDRESS_MATCH, SL_ETM4_ADDRESS_64_IS1) -
				verdict->cpus[0].exceptions,
			taken, taken + 1);
	clean_up(lab, verdict);
}

TEST(an_overflow_is_a_gap_and_trace_goes_on_after_it)
{
	struct lab *lab = lab_trace(ONE_ETM, (struct lab_options){ 0 });
	struct verdict *theirs, *ours;

	lab_switch(lab, 0, 0);
	for (int i = 0; i < 3; i++) {
		sl_soc_lose_track(lab->soc, 0);
		lab->cpus[0].joined = false;
		lab_run(lab, 0, 500);
	}
	lab_finish(lab);
	theirs = judge_by_opencsd(lab);
	ours = judge_by_sightline(lab);
	assert_true_part(&theirs->cpus[0].path, &lab->cpus[0].ran);
	assert_true(theirs->cpus[0].path.count > lab->cpus[0].ran.count - 30);
	assert_int_equal(ours->cpus[0].overflows, 3);
	verdict_free(theirs);
	clean_up(lab, ours);
}

/* Filters */

struct view {
	uint64_t ranges[2][2], start, stop;
	bool started;
};

static bool is_in_view(struct view *view, uint64_t address)
{
	bool seen = view->started || address == view->start;

	view->started = seen && address != view->stop;
	for (size_t i = 0; i < SL_COUNT(view->ranges); i++)
		seen |= address >= view->ranges[i][0] && address < view->ranges[i][1];
	return seen;
}

/* What ran is cut down to what is in view, and what follows that up to a waypoint. */
static void apply_view(const struct lab *lab, lab_path *ran, struct view *view)
{
	bool open = false, kept_last = false;
	size_t kept = 0;

	SL_VEC_EACH(step, ran) {
		uint32_t class = sl_a64_flow(program_opcode(&lab->program, step->address)).class;
		bool keep = is_in_view(view, step->address) || (open && step->joined);

		step->joined &= kept_last;
		if (keep)
			ran->items[kept++] = *step;
		open = keep && !(class & SL_A64_WAYPOINT);
		kept_last = keep;
	}
	assert_in_range(kept, ran->count / 50, ran->count * 49 / 50);
	ran->count = kept;
}

TEST(range_filters_trace_only_their_code)
{
	struct view view = { .ranges = { { 0x40fe24, 0x40ff90 },
					 { 0xffffa0b1fe00, 0xffffa0b20000 } } };
	struct lab *lab = lab_trace(
		ONE_ETM, (struct lab_options){
				 .filter = "filter 0x40fe24/0x16c, filter 0xffffa0b1fe00/0x200",
				 .terms = LAB_TIMESTAMPS | LAB_RETURN_STACK });

	lab_slice(lab, 0, 0, BLOCKS);
	apply_view(lab, &lab->cpus[0].ran, &view);
	assert_exact(lab);
	lab_free(lab);
}

TEST(start_and_stop_filters_follow_a_thread_from_cpu_to_cpu)
{
	struct lab *lab = lab_new("per-core-etr", 1);
	struct view view = { .start = sl_block_end(&lab->program.blocks[REGION_BLOCKS - 1]) - 4,
			     .stop = lab->program.blocks[PROGRAM_BLOCKS - 1].address };
	lab_path whole[2] = { { 0 } };
	char filter[64];

	snprintf(filter, sizeof(filter), "start %#lx stop %#lx", view.start, view.stop);
	for (int cpu = 0; cpu < 2; cpu++)
		assert_ok(lab_open(lab, (struct lab_options){ .filter = filter }, cpu));
	for (int slice = 0; slice < 8; slice++) {
		lab_path *ran = &lab->cpus[slice % 2].ran;

		lab_slice(lab, slice % 2, 0, 5000);
		apply_view(lab, ran, &view);
		SL_VEC_EACH(step, ran)
			assert_true(sl_vec_push(&whole[slice % 2], *step));
		sl_vec_free(ran);
	}
	lab->cpus[0].ran = whole[0];
	lab->cpus[1].ran = whole[1];
	assert_exact(lab);
	lab_free(lab);
}

TEST(filters_that_the_tracer_cannot_hold_are_refused)
{
	static const char *const cases[][2] = {
		{ "filter 4/4 filter 8/4 filter 12/4 filter 16/4 filter 20/4",
		  "can hold 4 ranges" },
		{ "filter 4/4 start 8", "cannot be mixed" },
		{ "start 8/4", "leave out its size" },
	};

	for (size_t i = 0; i < SL_COUNT(cases); i++) {
		struct lab *lab = lab_new(ONE_ETM, 1);

		assert_fails(lab_open(lab, (struct lab_options){ .filter = cases[i][0] }, 0),
			     cases[i][1]);
		lab_free(lab);
	}
}
