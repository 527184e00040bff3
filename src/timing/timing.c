#include "timing/timing.h"

#include "timing/pipeline.h"
#include "timing/retire.h"

/* A run ends after this many cycles, so that its timeline's fit their type. */
#define MOST_CYCLES SL_BIT(30)

struct core {
	struct sl_pipeline *pipeline; /* NULL on an untimed platform. */
	uint64_t hertz;
	uint64_t remainder; /* What its runs took beyond whole nanoseconds, in hertz-ths of one. */
};

struct sl_timing {
	SL_VEC(struct core) cores;
	struct sl_chip_memory *memory;
	struct sl_signal_tally unheard; /* For runs that nobody counts. It has no limits. */
	struct sl_run_timeline timeline;
};

static enum sl_status build(struct sl_timing *timing, const struct sl_platform *platform,
			    struct sl_error *err)
{
	if (!sl_vec_extend(&timing->cores, platform->cpus.count))
		return sl_fail_memory(err);
	if (!platform->untimed)
		SL_TRY(sl_chip_memory_new(platform, &timing->memory, err));
	for (int cpu = 0; cpu < (int)timing->cores.count; cpu++) {
		struct core *core = &timing->cores.items[cpu];

		core->hertz = platform->cpus.items[cpu].hertz;
		if (timing->memory)
			SL_TRY(sl_pipeline_new(&platform->cpus.items[cpu].core,
					       sl_chip_memory_core(timing->memory, cpu),
					       &core->pipeline, err));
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
		sl_pipeline_free(core->pipeline);
	sl_vec_free(&timing->cores);
	sl_chip_memory_free(timing->memory);
	free(timing);
}

void sl_timing_enter(struct sl_timing *timing, int cpu, const struct sl_context *context)
{
	if (timing->memory)
		sl_core_memory_enter(sl_chip_memory_core(timing->memory, cpu), context);
}

uint64_t sl_timing_end_round(struct sl_timing *timing)
{
	return timing->memory ? sl_chip_memory_end_round(timing->memory) : 0;
}

/* The run ends on the instruction during which this many cycles have passed. */
static uint32_t cycles_allowed(const struct core *core, struct sl_time_slot slot,
			       const struct sl_signal_tally *tally)
{
	const uint64_t time = SL_MIN(slot.deadline - SL_MIN(slot.deadline, slot.start), SL_SECOND);
	const uint64_t scaled = time * core->hertz - SL_MIN(time * core->hertz, core->remainder);
	const uint64_t cycles = SL_MIN(scaled / SL_SECOND + 1, MOST_CYCLES);
	const uint64_t limit = tally->limits[SL_SIGNAL_CYCLE];

	return (uint32_t)(limit ? SL_MIN(limit, cycles) : cycles);
}

/* With no model, each instruction takes one cycle. */
static void run_untimed(struct sl_run *run, uint32_t cycles, uint32_t *elapsed)
{
	const struct sl_block *blocks = run->blocks;
	const uint32_t *path = run->path;
	size_t count = run->count;
	uint32_t sum = -run->from;

#pragma GCC unroll 8
	for (size_t i = 1; i < count; i++)
		elapsed[i] = sum += blocks[path[i - 1]].length;
	elapsed[0] = 0;
	elapsed[count] = sum + run->to;
	if (elapsed[count] <= cycles)
		return;
	while (elapsed[count - 1] >= cycles)
		count--;
	elapsed[count] = cycles;
	sl_run_cut(run, count, sl_run_from(run, count - 1) + cycles - elapsed[count - 1]);
}

/* Returns how many nanoseconds @cycles take. */
static uint64_t spend(struct core *core, uint64_t cycles)
{
	const uint64_t scaled = cycles * SL_SECOND + core->remainder;

	core->remainder = scaled % core->hertz;
	return scaled / core->hertz;
}

/* The model goes after the exact limits, so that it never sees an instruction that they cut off. */
const struct sl_run_timeline *sl_timing_run(struct sl_timing *timing, int cpu, struct sl_run *run,
					    struct sl_time_slot slot, struct sl_signal_tally *tally,
					    struct sl_picker *picker)
{
	struct core *core = &timing->cores.items[cpu];
	struct sl_run_timeline *timeline = &timing->timeline;
	uint32_t cycles;

	tally = tally ? tally : &timing->unheard;
	cycles = cycles_allowed(core, slot, tally);
	sl_retire_cut(run, tally);
	timeline->run = run;
	timeline->hertz = core->hertz;
	timeline->start = slot.start;
	timeline->misprediction_count = 0;
	if (core->pipeline) {
		sl_core_memory_begin(sl_chip_memory_core(timing->memory, cpu), tally, slot.start);
		sl_pipeline_run(core->pipeline, run, cycles, tally, picker, timeline);
	} else {
		run_untimed(run, cycles, timeline->elapsed);
	}
	sl_retire_count(run, tally);
	timeline->end = slot.start + spend(core, sl_run_timeline_cycles(timeline));
	tally->counts[SL_SIGNAL_CYCLE] = sl_run_timeline_cycles(timeline);
	return timeline;
}
