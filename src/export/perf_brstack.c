/* Trace, thinned out into samples with branch stacks, for tools that take nothing else. */
#include <inttypes.h>

#include "analysis/analysis.h"
#include "analysis/cursor/ranges.h"
#include "arch/a64.h"
#include "export/brstack_records.h"
#include "export/destination.h"
#include "export/formats.h"

#define USUAL_PERIOD 100000

struct stream {
	struct sl_branch_ring stack;
	struct sl_branch_stamp stamp;
	uint32_t thread; /* Its number in the thread table, plus one; 0 before any has run. */
	uint64_t branch; /* The address of a taken branch whose target is still to come, */
	bool has_branch; /* if there is one. */
	const struct sl_code_region *region; /* That is known to have been announced, */
	uint64_t replacements;		     /* as long as there have been no more of these. */
};

struct sampler {
	struct sl_consumer consumer;
	struct sl_analysis analysis;
	struct sl_brstack writer;
	uint64_t countdown;
	SL_VEC(struct stream) streams;
	/* What the output has said so far. */
	struct sl_address_spaces address_spaces;
	struct sl_map space_of_pid, thread_of_tid;
	uint64_t replacements;
};

static void forget_branches(struct stream *stream)
{
	stream->stack.count = 0;
	stream->has_branch = false;
}

static enum sl_status announce(struct sampler *sampler, struct stream *stream,
			       const struct sl_code_region *region, struct sl_error *err)
{
	struct sl_mapping mapping = sl_mapping_of_region(region);
	int32_t pid = sl_is_kernel_image(mapping.image) ? SL_KERNEL_PID : stream->stamp.pid;
	struct sl_map_entry *space = sl_map_insert(&sampler->space_of_pid, (uint32_t)pid);
	const struct sl_mapping *old;

	if (!space)
		return sl_fail_memory(err);
	old = sl_address_space_from(&sampler->address_spaces, (sl_address_space)space->value,
				    mapping.start);
	if (old && old->start <= mapping.start && old->end >= mapping.end &&
	    old->image == mapping.image &&
	    old->start - old->offset == mapping.start - mapping.offset)
		return SL_OK;
	if (old && old->start < mapping.end) {
		sampler->replacements++;
		forget_branches(stream);
	}
	space->value = sl_address_space_add(&sampler->address_spaces,
					    (sl_address_space)space->value, &mapping);
	if (sampler->address_spaces.failed)
		return sl_fail_memory(err);
	return sl_brstack_map(&sampler->writer, stream->stamp, &mapping, err);
}

/* Where instructions differ in size, the place of all but the first is an estimate. */
static uint64_t address_of(const struct sl_range *range, uint64_t instruction)
{
	return range->start + sl_round_down(range->size * instruction / range->instructions, 2);
}

static enum sl_status take_samples(struct sampler *sampler, const struct stream *stream,
				   const struct sl_range *range, struct sl_error *err)
{
	for (; sampler->countdown <= range->instructions;
	     sampler->countdown += sampler->writer.period)
		SL_TRY(sl_brstack_sample(
			&sampler->writer, stream->stamp, address_of(range, sampler->countdown - 1),
			sl_is_kernel_image(range->region->image), &stream->stack, err));
	return SL_OK;
}

static inline enum sl_status follow(struct sampler *sampler, struct stream *stream,
				    const struct sl_range *range, struct sl_error *err)
{
	struct sl_branch_ring *stack = &stream->stack;

	if (!range->region)
		__builtin_unreachable(); /* Analysers cannot see that every range has one. */
	if (range->region != stream->region || stream->replacements != sampler->replacements) {
		SL_TRY(announce(sampler, stream, range->region, err));
		stream->region = range->region;
		stream->replacements = sampler->replacements;
	}
	if (stream->has_branch) {
		stack->ring[stack->count % SL_BRANCH_STACK_DEPTH].from = stream->branch;
		stack->ring[stack->count++ % SL_BRANCH_STACK_DEPTH].to = range->start;
	}
	if (SL_UNLIKELY(sampler->countdown <= range->instructions))
		SL_TRY(take_samples(sampler, stream, range, err));
	sampler->countdown -= range->instructions;
	stream->has_branch = range->taken;
	stream->branch = range->start + range->size - SL_A64_SIZE;
	return SL_OK;
}

static enum sl_status change_thread(struct sampler *sampler, struct stream *stream,
				    const struct sl_item *item, struct sl_error *err)
{
	const struct sl_thread *thread = item->thread;
	struct sl_map_entry *named;

	forget_branches(stream);
	stream->region = NULL;
	stream->thread = item->who.thread + 1;
	stream->stamp.pid = thread ? thread->process->pid : 0;
	stream->stamp.tid = thread ? thread->tid : 0;
	named = sl_map_insert(&sampler->thread_of_tid, (uint32_t)stream->stamp.tid);
	if (!named)
		return sl_fail_memory(err);
	if (!thread || !thread->name[0] || named->value == stream->thread)
		return SL_OK;
	named->value = stream->thread;
	return sl_brstack_name(&sampler->writer, stream->stamp, thread->name, err);
}

/* Tools take all between two branches of a stack to have run, so none may span a break. */
static enum sl_status take(struct sl_consumer *consumer, const struct sl_item *item,
			   struct sl_error *err)
{
	struct sampler *sampler = SL_CONTAINER_OF(consumer, struct sampler, consumer);
	struct stream *stream = &sampler->streams.items[item->stream];

	if (item->kind != SL_ITEM_RANGES || !item->selected) {
		forget_branches(stream);
		return SL_OK;
	}
	stream->stamp.cpu = item->who.cpu;
	stream->stamp.time = item->time;
	if (stream->thread != item->who.thread + 1)
		SL_TRY(change_thread(sampler, stream, item, err));
	for (size_t i = 0; i < item->range_count; i++)
		SL_TRY(follow(sampler, stream, &item->ranges[i], err));
	return SL_OK;
}

static enum sl_status begin(struct sl_consumer *consumer, const struct sl_capture *capture,
			    struct sl_error *err)
{
	struct sampler *sampler = SL_CONTAINER_OF(consumer, struct sampler, consumer);

	if (capture->stored)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, capture->path);
	sampler->streams.count = 0;
	return sl_vec_extend(&sampler->streams, capture->tracers.count) ? SL_OK
									: sl_fail_memory(err);
}

/* The other facts are about trace, and this holds none. */
static bool holds_for_samples(const struct sl_fact *fact)
{
	return strcmp(fact->name, SL_FACT_PARTIAL) == 0 || strcmp(fact->name, SL_FACT_CORE) == 0 ||
	       strcmp(fact->name, SL_FACT_UNTIMED) == 0;
}

static enum sl_status state_facts(struct sampler *sampler, struct sl_error *err)
{
	const struct sl_account *account = &sampler->analysis.account;
	sl_facts facts = { 0 };
	enum sl_status status = sl_account_facts(account, sl_account_reasons(account), &facts, err);

	if (status == SL_OK)
		status = sl_brstack_state(&sampler->writer, SL_FACT_EXPORTED, "1", err);
	SL_VEC_EACH(fact, &facts)
		if (status == SL_OK && holds_for_samples(fact))
			status = sl_brstack_state(&sampler->writer, fact->name, fact->value, err);
	sl_facts_free(&facts);
	return status;
}

static enum sl_status convert(struct sl_export *request, struct sampler *sampler,
			      struct sl_error *err)
{
	const struct sl_account *account = &sampler->analysis.account;

	SL_TRY(sl_brstack_open(&sampler->writer, request->output, err));
	sl_analysis_add_consumer(&sampler->analysis, &sampler->consumer);
	SL_TRY(sl_analysis_read(&sampler->analysis, err));
	SL_TRY(sl_export_check_reach(request, account, false, err));
	SL_TRY(sl_account_check(account, err));
	if (!account->total.instructions)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s gives only samples, and branch stacks are made from trace; record with "
			"'sightline trace'",
			account->path);
	if (!sampler->writer.samples)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "fewer than %" PRIu64
			       " instructions were traced, so there is no sample; "
			       "give a shorter --period",
			       sampler->writer.period);
	SL_TRY(sl_export_may_finish(request, request->output, err));
	SL_TRY(state_facts(sampler, err));
	SL_TRY(sl_brstack_finish(&sampler->writer, account->origin.board, err));
	sl_export_note_losses(request, account);
	return SL_OK;
}

static enum sl_status write_samples(struct sl_export *request, struct sl_error *err)
{
	uint64_t period = request->period ? SL_MIN(request->period, INT64_MAX) : USUAL_PERIOD;
	struct sampler sampler = { .consumer = { SL_ITEMS_PATH, .begin = begin, .take = take },
				   .analysis.input = request->input,
				   .writer.period = period,
				   .countdown = period };
	enum sl_status status = convert(request, &sampler, err);

	sl_brstack_free(&sampler.writer);
	sl_analysis_free(&sampler.analysis);
	sl_vec_free(&sampler.streams);
	sl_address_spaces_free(&sampler.address_spaces);
	sl_map_free(&sampler.space_of_pid);
	sl_map_free(&sampler.thread_of_tid);
	return status;
}

const struct sl_export_format sl_export_perf_brstack = {
	.name = "perf-brstack",
	.summary = "perf.data of samples with branch stacks",
	.takes_period = true,
	.read_as = "perf.data",
	.write = write_samples,
};
