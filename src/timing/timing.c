#include "timing/timing.h"

#include "timing/pipeline.h"
#include "timing/retire.h"

struct core {
	struct sl_pipeline pipeline;
	uint32_t space;
	uint64_t hertz;
	uint64_t remainder; /* What its runs took beyond whole nanoseconds, in hertz-ths of one. */
};

struct sl_timing {
	SL_VEC(struct core) cores;
	SL_VEC(struct sl_cache) l2_caches;
	struct sl_run_timeline timeline;
};

static enum sl_status build(struct sl_timing *timing, const struct sl_platform *platform,
			    struct sl_error *err)
{
	const struct sl_counting *counting = &platform->counting;

	if (!sl_vec_extend(&timing->cores, counting->cores.count) ||
	    !sl_vec_extend(&timing->l2_caches, counting->l2_caches.count))
		return sl_fail_memory(err);
	for (size_t i = 0; i < timing->l2_caches.count; i++)
		SL_TRY(sl_cache_init(&timing->l2_caches.items[i], &counting->l2_caches.items[i],
				     err));
	for (size_t cpu = 0; cpu < timing->cores.count; cpu++) {
		const struct sl_core_geometry *geometry = &counting->cores.items[cpu];
		struct core *core = &timing->cores.items[cpu];

		core->hertz = platform->cpus.items[cpu].hertz;
		SL_TRY(sl_pipeline_init(&core->pipeline, geometry,
					&timing->l2_caches.items[geometry->l2], err));
	}
	return SL_OK;
}

enum sl_status sl_timing_new(const struct sl_platform *platform, struct sl_timing **timing,
			     struct sl_error *err)
{
	struct sl_timing *made = calloc(1, sizeof(*made));
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	status = build(made, platform, err);
	if (status == SL_OK)
		*timing = made;
	else
		sl_timing_free(made);
	return status;
}

void sl_timing_free(struct sl_timing *timing)
{
	if (!timing)
		return;
	SL_VEC_EACH(core, &timing->cores)
		sl_pipeline_release(&core->pipeline);
	SL_VEC_EACH(cache, &timing->l2_caches)
		sl_cache_release(cache);
	sl_vec_free(&timing->cores);
	sl_vec_free(&timing->l2_caches);
	free(timing);
}

struct sl_block_cost sl_timing_block_cost(const struct sl_timing *timing,
					  const struct sl_block *block)
{
	(void)timing;
	return (struct sl_block_cost){ sl_cost_of_instructions(block, 0, block->length) };
}

void sl_timing_enter(struct sl_timing *timing, int cpu, const struct sl_context *context)
{
	timing->cores.items[cpu].space = context->space;
}

static void cut_at_deadline(const struct sl_run_timeline *timeline, struct sl_run *run,
			    uint64_t deadline)
{
	const uint64_t time_left = deadline - SL_MIN(deadline, timeline->start);
	size_t last;

	if (deadline > sl_run_timeline_time(timeline, sl_run_timeline_cycles(timeline)))
		return;
	last = sl_run_timeline_find(timeline, time_left * timeline->hertz / SL_SECOND + 1);
	if (last + 1 < run->count)
		sl_run_cut(run, last + 1, sl_run_to(run, last));
}

/* Ends the run on the instruction during which the cycles reach @limit. 0 is no limit. */
static void cut_at_cycle(const struct sl_run_timeline *timeline, struct sl_run *run, uint64_t limit)
{
	size_t index;
	unsigned int to;

	if (!limit || limit > sl_run_timeline_cycles(timeline))
		return;
	index = sl_run_timeline_find(timeline, limit);
	to = sl_run_from(run, index);
	for (uint64_t cycles = timeline->elapsed[index]; cycles < limit; to++)
		cycles += sl_cost_of_instructions(&run->blocks[run->path[index]], to, to + 1);
	sl_run_cut(run, index + 1, to);
}

/* The pipeline goes last, so that it never sees an instruction that another limit cuts off. */
static void count(struct core *core, struct sl_run_timeline *timeline, struct sl_run *run,
		  struct sl_signal_tally *tally)
{
	cut_at_cycle(timeline, run, tally->limits[SL_SIGNAL_CYCLE]);
	sl_retire_cut(run, tally);
	sl_pipeline_run(&core->pipeline, run, core->space, tally);
	sl_retire_count(run, tally);
	sl_run_timeline_trim(timeline);
	tally->counts[SL_SIGNAL_CYCLE] = sl_run_timeline_cycles(timeline);
}

/* Returns how many nanoseconds @cycles take. */
static uint64_t spend(struct core *core, uint64_t cycles)
{
	const uint64_t scaled = cycles * SL_SECOND + core->remainder;

	core->remainder = scaled % core->hertz;
	return scaled / core->hertz;
}

const struct sl_run_timeline *sl_timing_run(struct sl_timing *timing, int cpu, struct sl_run *run,
					    struct sl_time_slot slot, struct sl_signal_tally *tally)
{
	struct core *core = &timing->cores.items[cpu];
	struct sl_run_timeline *timeline = &timing->timeline;

	timeline->start = slot.start;
	timeline->hertz = core->hertz;
	sl_run_timeline_price(timeline, run);
	cut_at_deadline(timeline, run, slot.deadline);
	if (tally)
		count(core, timeline, run, tally);
	timeline->end = slot.start + spend(core, sl_run_timeline_cycles(timeline));
	return timeline;
}
