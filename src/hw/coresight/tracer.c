#include "hw/coresight/tracer.h"

/* These need a look at each block. */
#define SLOW_OPTIONS (SL_TRCCONFIGR_BB | SL_TRCCONFIGR_CCI | SL_TRCCONFIGR_RS)

static bool has(const struct sl_tracer *tracer, uint32_t option)
{
	return tracer->settings.options & option;
}

static bool knows_place(const struct sl_tracer *tracer)
{
	return tracer->flow >= SL_FLOW_AT_TARGET;
}

static void send(struct sl_tracer *tracer)
{
	struct sl_encoder *encoder = &tracer->encoder;
	struct sl_burst burst = { tracer->settings.id, encoder->bytes, encoder->size };
	bool to_trbe = tracer->trbe && sl_trbe_is_enabled(tracer->trbe);

	if (!burst.size)
		return;
	sl_wire_send(to_trbe ? (struct sl_wire){ .to = tracer->trbe } : *tracer->output, burst);
	tracer->bytes_to_sync -= SL_MIN(tracer->bytes_to_sync, burst.size);
	tracer->sent.bytes += burst.size;
	tracer->sent.taken_branches += encoder->taken_branches;
	encoder->size = encoder->taken_branches = 0;
}

static void stamp(struct sl_tracer *tracer)
{
	uint64_t now;

	tracer->cycles_unstamped = 0;
	if (!has(tracer, SL_TRCCONFIGR_TS))
		return;
	/* Never backwards, whatever the rounding, and never 0, which perf takes for "none". */
	now = tracer->timeline ? sl_run_timeline_time(tracer->timeline, tracer->cycles)
			       : tracer->time;
	tracer->stamped = SL_MAX(SL_MAX(now, 1), tracer->stamped);
	sl_encode_timestamp(&tracer->encoder, tracer->stamped);
}

/* A timestamp dates the waypoint before it, so there is at most one for each block. */
static inline void pass_cycles(struct sl_tracer *tracer, uint64_t cycles)
{
	struct sl_resources *resources = &tracer->settings.resources;
	bool due;

	tracer->cycles += cycles;
	tracer->cycles_unstamped += cycles;
	due = resources->live ? sl_resources_pass(resources, cycles)
			      : tracer->cycles_unstamped >= resources->timestamp_period;
	if (due && knows_place(tracer))
		stamp(tracer);
}

static void count_cycles(struct sl_tracer *tracer)
{
	unsigned int threshold = tracer->settings.cycle_threshold;

	if (threshold && tracer->cycles_uncounted >= threshold) {
		sl_encode_cycles(&tracer->encoder, tracer->cycles_uncounted - threshold);
		tracer->cycles_uncounted = 0;
	}
}

static bool sync_is_due(const struct sl_tracer *tracer)
{
	return tracer->encoder.size >= tracer->bytes_to_sync;
}

/* Tells a decoder, even one that has only just joined if a sync is due, where the processor is. */
static void announce(struct sl_tracer *tracer, uint64_t address)
{
	if (sync_is_due(tracer)) {
		send(tracer);
		sl_encode_sync(&tracer->encoder, tracer->settings.cycle_threshold);
		tracer->sent.syncs++;
		tracer->bytes_to_sync = tracer->settings.sync_period;
		tracer->return_count = 0;
	}
	if (tracer->flow == SL_FLOW_LOST) {
		sl_encode_header(&tracer->encoder, SL_ETM4_TRACE_ON);
		tracer->return_count = 0;
	}
	sl_encode_context(&tracer->encoder, address, &tracer->context,
			  has(tracer, SL_TRCCONFIGR_CID));
	stamp(tracer);
}

/* The return stack. When it is full the oldest entry goes. */

static void push_return(struct sl_tracer *tracer, uint64_t address)
{
	tracer->return_top = (tracer->return_top + 1) % SL_COUNT(tracer->returns);
	tracer->returns[tracer->return_top] = address;
	tracer->return_count = SL_MIN(tracer->return_count + 1, SL_TRACER_RETURNS);
}

static bool pop_return(struct sl_tracer *tracer, uint64_t target)
{
	if (!tracer->return_count || tracer->returns[tracer->return_top] != target)
		return false;
	tracer->return_top = (tracer->return_top - 1) % SL_COUNT(tracer->returns);
	tracer->return_count--;
	return true;
}

static bool needs_address(struct sl_tracer *tracer, const struct sl_block *block, uint64_t next)
{
	if (has(tracer, SL_TRCCONFIGR_BB))
		return sl_block_taken(block, next);
	if (has(tracer, SL_TRCCONFIGR_RS) && block->class & SL_A64_CALL)
		push_return(tracer, sl_block_end(block));
	return block->class & SL_A64_INDIRECT &&
	       (block->class & SL_A64_CALL || !pop_return(tracer, next));
}

static void trace_waypoint(struct sl_tracer *tracer, const struct sl_block *block, uint64_t next)
{
	sl_encode_atom(&tracer->encoder, block->class & SL_A64_ISB || sl_block_taken(block, next));
	tracer->sent.taken_branches += sl_block_taken(block, next);
	count_cycles(tracer);
	tracer->flow = SL_FLOW_AT_TARGET;
	if (block->class & SL_A64_ERET) {
		if (!tracer->is_ete)
			sl_encode_header(&tracer->encoder, SL_ETM4_EXCEPTION_RETURN);
		tracer->flow = SL_FLOW_DIVERTED;
	} else if (needs_address(tracer, block, next)) {
		sl_encode_address(&tracer->encoder, next);
	}
}

static bool watches_addresses(const struct sl_resources *resources)
{
	return resources->watched.points | resources->watched.ranges;
}

/* The view event is taken as it stands at the start of a block. */
static bool event_allows(struct sl_tracer *tracer, const struct sl_block *block)
{
	struct sl_resources *resources = &tracer->settings.resources;

	if (watches_addresses(resources))
		sl_resources_match(resources,
				   sl_view_matches(&tracer->settings.view, resources->watched,
						   block, tracer->context.level));
	return resources->in_view;
}

/*
 * The index of the first instruction of @block that is traced, or its length. Trace can begin at
 * any instruction, but a decoder learns of an end only at a waypoint, so it goes on until then.
 */
static unsigned int first_traced(struct sl_tracer *tracer, const struct sl_block *block)
{
	unsigned int first = sl_view_block(&tracer->settings.view, block, tracer->context.level);

	if (tracer->settings.resources.live && !event_allows(tracer, block))
		first = block->length;
	if (tracer->flow == SL_FLOW_RUNNING)
		return 0;
	if (first)
		tracer->flow = SL_FLOW_LOST;
	return first;
}

/* The slow path, for any block with any options. */
static void step(struct sl_tracer *tracer, const struct sl_run *run, size_t index)
{
	const struct sl_block block = sl_run_part(run, index);
	const unsigned int first = tracer->sees_all ? 0 : first_traced(tracer, &block);
	uint64_t cycles = sl_run_timeline_cycles_of(tracer->timeline, index, 1);

	if (first == block.length) {
		pass_cycles(tracer, cycles);
		return;
	}
	if (first) {
		const uint64_t untraced = sl_run_timeline_cycles_before(
			tracer->timeline, index, sl_run_from(run, index) + first);

		pass_cycles(tracer, untraced);
		cycles -= untraced;
	}
	if (tracer->flow != SL_FLOW_RUNNING && (!knows_place(tracer) || sync_is_due(tracer))) {
		const uint64_t address = sl_block_address(&block, first);

		announce(tracer, address);
		if (run->watcher && has(tracer, SL_TRCCONFIGR_TS))
			run->watcher->started(run->watcher, run, index, address, tracer->stamped);
	}
	tracer->flow = SL_FLOW_RUNNING;
	tracer->cycles_uncounted += cycles;
	if (block.class & SL_A64_WAYPOINT)
		trace_waypoint(tracer, &block, sl_run_after(run, index));
	pass_cycles(tracer, cycles);
}

/* Takes a batch of the whole blocks in the middle of a run. Returns how many. */
static size_t hurry(struct sl_tracer *tracer, const struct sl_run *run, size_t index)
{
	size_t count = SL_MIN(run->count - 1 - index, SL_ENCODER_BATCH);
	const struct sl_block *last = &run->blocks[run->path[index + count - 1]];

	sl_encode_blocks(&tracer->encoder, run->blocks, run->path + index, count);
	tracer->flow = last->class & SL_A64_WAYPOINT ? SL_FLOW_AT_TARGET : SL_FLOW_RUNNING;
	pass_cycles(tracer, sl_run_timeline_cycles_of(tracer->timeline, index, count));
	return count;
}

/* What hurrying needs of the settings that cannot change while the tracer runs. */
static bool may_hurry(const struct sl_tracer *tracer)
{
	const struct sl_resources *resources = &tracer->settings.resources;
	const struct sl_view *view = &tracer->settings.view;

	return !has(tracer, SLOW_OPTIONS) && !resources->live &&
	       resources->timestamp_period == UINT64_MAX &&
	       !(view->include | view->exclude | view->stop);
}

static bool can_hurry(const struct sl_tracer *tracer)
{
	return tracer->hurries && tracer->settings.view.started && knows_place(tracer) &&
	       !sync_is_due(tracer);
}

static bool is_blind(const struct sl_tracer *tracer)
{
	const struct sl_view *view = &tracer->settings.view;
	unsigned int level = SL_BIT(tracer->context.level);

	return !tracer->enabled || tracer->prohibited_levels & level ||
	       (view->excluded_levels & level && !(view->start | view->stop));
}

/* Whether only the counters can bring a block into view. */
static bool is_between_windows(const struct sl_tracer *tracer)
{
	const struct sl_resources *resources = &tracer->settings.resources;
	const struct sl_view *view = &tracer->settings.view;

	return !resources->in_view && tracer->flow == SL_FLOW_LOST &&
	       !watches_addresses(resources) && !(view->start | view->stop);
}

/* Passes over the blocks that start before a resource can change. Returns how many. */
static size_t skip(struct sl_tracer *tracer, const struct sl_run *run, size_t index)
{
	const uint64_t quiet = tracer->settings.resources.quiet;
	size_t count = 1;

	while (index + count < run->count &&
	       sl_run_timeline_cycles_of(tracer->timeline, index, count) <= quiet)
		count++;
	pass_cycles(tracer, sl_run_timeline_cycles_of(tracer->timeline, index, count));
	return count;
}

/* Counters go on through code that is not traced, unless the processor prohibits trace there. */
static void pass_unseen(struct sl_tracer *tracer, uint64_t cycles)
{
	struct sl_resources *resources = &tracer->settings.resources;

	tracer->flow = SL_FLOW_LOST;
	if (!tracer->enabled || tracer->prohibited_levels & SL_BIT(tracer->context.level))
		return;
	tracer->cycles_owed += cycles;
	if (resources->live) {
		sl_resources_match(resources, (struct sl_matches){ 0 });
		sl_resources_pass(resources, cycles);
	}
}

void sl_tracer_run(struct sl_tracer *tracer, const struct sl_run_timeline *timeline)
{
	const struct sl_run *run = timeline->run;
	const uint64_t cycles = sl_run_timeline_cycles(timeline);

	if (is_blind(tracer)) {
		pass_unseen(tracer, cycles);
		return;
	}
	tracer->cycles_owed += cycles;
	tracer->timeline = timeline;
	tracer->cycles = 0;
	tracer->sent.instructions += run->instructions;
	for (size_t i = 0; i < run->count;) {
		if (can_hurry(tracer) && i > 0 && i + 1 < run->count)
			i += hurry(tracer, run, i);
		else if (is_between_windows(tracer))
			i += skip(tracer, run, i);
		else
			step(tracer, run, i++);
		if (tracer->encoder.size >= SL_ENCODER_ROOM)
			send(tracer);
	}
	tracer->time = sl_run_timeline_time(timeline, tracer->cycles);
	tracer->timeline = NULL;
	tracer->expected = run->next;
	send(tracer);
}

void sl_tracer_exception(struct sl_tracer *tracer, enum sl_exception exception,
			 uint64_t return_address, uint64_t time)
{
	/* An interrupt can come between an exception return and its first instruction. */
	if (tracer->flow == SL_FLOW_DIVERTED && !tracer->in_handler && !is_blind(tracer) &&
	    sl_view_is_everything(&tracer->settings.view) && tracer->settings.resources.in_view) {
		announce(tracer, return_address);
		tracer->flow = SL_FLOW_AT_TARGET;
	}
	if (!knows_place(tracer)) {
		tracer->flow = SL_FLOW_LOST;
		return;
	}
	sl_encode_exception(&tracer->encoder, exception, return_address);
	tracer->sent.exceptions++;
	count_cycles(tracer);
	tracer->time = time;
	stamp(tracer);
	send(tracer);
	tracer->flow = SL_FLOW_DIVERTED;
	tracer->in_handler = true;
}

void sl_tracer_enter(struct sl_tracer *tracer, const struct sl_context *context, uint64_t pc)
{
	bool switches =
		context->id != tracer->context.id || context->level != tracer->context.level;
	bool skips_handler = tracer->in_handler && context->level == 0;

	if (skips_handler || (knows_place(tracer) && pc != tracer->expected))
		tracer->flow = SL_FLOW_LOST;
	else if (switches && knows_place(tracer))
		tracer->flow = tracer->flow == SL_FLOW_AT_TARGET ? SL_FLOW_DIVERTED : SL_FLOW_LOST;
	tracer->in_handler = false;
	tracer->context = *context;
}

void sl_tracer_overflow(struct sl_tracer *tracer)
{
	if (is_blind(tracer))
		return;
	/* A decoder sees an Overflow packet only after a sync. */
	if (!tracer->bytes_to_sync)
		sl_encode_sync(&tracer->encoder, tracer->settings.cycle_threshold);
	sl_encode_overflow(&tracer->encoder);
	tracer->sent.gaps[SL_GAP_OVERFLOW]++;
	send(tracer);
	tracer->flow = SL_FLOW_LOST;
	tracer->bytes_to_sync = 0;
}

void sl_tracer_start(struct sl_tracer *tracer, const struct sl_tracer_settings *settings)
{
	tracer->settings = *settings;
	tracer->enabled = true;
	tracer->bytes_to_sync = tracer->cycles_uncounted = tracer->cycles_owed = 0;
	sl_resources_start(&tracer->settings.resources);
	tracer->hurries = may_hurry(tracer);
	tracer->sees_all = sl_view_is_everything(&settings->view) && !settings->view.start &&
			   !tracer->settings.resources.live;
}

/* Linux moves a TRBE to its next fragment while it prohibits trace, with the tracer left on. */
void sl_tracer_prohibit(struct sl_tracer *tracer, unsigned int levels)
{
	if (tracer->enabled && levels & ~tracer->prohibited_levels) {
		sl_encode_flush(&tracer->encoder);
		send(tracer);
		tracer->flow = SL_FLOW_LOST;
		tracer->bytes_to_sync = 0;
	}
	tracer->prohibited_levels = levels;
}

void sl_tracer_stop(struct sl_tracer *tracer)
{
	sl_encode_flush(&tracer->encoder);
	send(tracer);
	if (!tracer->settings.resources.live)
		sl_resources_catch_up(&tracer->settings.resources, tracer->cycles_owed);
	tracer->enabled = false;
	tracer->flow = SL_FLOW_LOST;
}
