/* Trace, thinned out into samples with branch stacks, for tools that take nothing else. */
#include <inttypes.h>

#include "analysis/attribution.h"
#include "arch/a64.h"
#include "capture/branch_writer.h"
#include "export/formats.h"

#define USUAL_PERIOD 100000

struct stream {
	struct sl_branch_stack stack;
	struct sl_branch_stamp stamp;
	uint64_t branch; /* The address of a taken branch whose target is still to come, */
	bool has_branch; /* if there is one. */
	const struct sl_code_region *region; /* That is known to have been announced, */
	uint64_t replacements;		     /* as long as there have been no more of these. */
};

struct sampler {
	struct sl_attribution attribution;
	struct sl_account account;
	struct sl_branch_writer writer;
	uint64_t countdown;
	SL_VEC(struct stream) streams;
	/* What the output has said so far. */
	struct sl_layouts layouts;
	struct sl_map layout_of_pid, name_of_tid;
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
	struct sl_mapping mapping = { region->address, region->address + region->size,
				      (struct sl_image *)region->image, region->offset, NULL };
	int32_t pid = sl_is_kernel_image(mapping.image) ? SL_KERNEL_PID : stream->stamp.pid;
	struct sl_map_entry *layout = sl_map_insert(&sampler->layout_of_pid, (uint32_t)pid);
	const struct sl_mapping *old;

	if (!layout)
		return sl_fail_memory(err);
	old = sl_layout_from(&sampler->layouts, (sl_layout)layout->value, mapping.start);
	if (old && old->start <= mapping.start && old->end >= mapping.end &&
	    old->image == mapping.image &&
	    old->start - old->offset == mapping.start - mapping.offset)
		return SL_OK;
	if (old && old->start < mapping.end) {
		sampler->replacements++;
		forget_branches(stream);
	}
	layout->value = sl_layout_add(&sampler->layouts, (sl_layout)layout->value, &mapping);
	if (sampler->layouts.failed)
		return sl_fail_memory(err);
	return sl_branch_writer_map(&sampler->writer, stream->stamp, &mapping, err);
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
		SL_TRY(sl_branch_writer_sample(
			&sampler->writer, stream->stamp, address_of(range, sampler->countdown - 1),
			sl_is_kernel_image(range->region->image), &stream->stack, err));
	return SL_OK;
}

static inline enum sl_status follow(struct sampler *sampler, struct stream *stream,
				    const struct sl_range *range, struct sl_error *err)
{
	struct sl_branch_stack *stack = &stream->stack;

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

static enum sl_status on_ranges(void *user, uint32_t index, const struct sl_range *ranges,
				size_t count)
{
	struct sampler *sampler = SL_CONTAINER_OF(user, struct sampler, attribution);
	struct stream *stream = &sampler->streams.items[index];

	for (const struct sl_range *range = ranges; range < ranges + count; range++) {
		if (range->region->owner == SL_OWNER_WANTED)
			SL_TRY(follow(sampler, stream, range, &sampler->attribution.failure));
		else
			forget_branches(stream);
	}
	return SL_OK;
}

static enum sl_status change_thread(struct sampler *sampler, struct stream *stream,
				    const struct sl_thread *thread, struct sl_error *err)
{
	uint64_t name = thread ? sl_hash_bytes(thread->name, strlen(thread->name)) : 0;
	struct sl_map_entry *named;

	if (stream->stamp.tid != (thread ? thread->tid : 0))
		forget_branches(stream);
	stream->region = NULL;
	stream->stamp.pid = thread ? thread->process->pid : 0;
	stream->stamp.tid = thread ? thread->tid : 0;
	named = sl_map_insert(&sampler->name_of_tid, (uint32_t)stream->stamp.tid);
	if (!named)
		return sl_fail_memory(err);
	if (!thread || !thread->name[0] || named->value == name)
		return SL_OK;
	named->value = name;
	return sl_branch_writer_name(&sampler->writer, stream->stamp, thread->name, err);
}

/* Tools take all between two branches of a stack to have run, so none may span a break. */
static enum sl_status on_event(void *user, const struct sl_trace_event *event)
{
	struct sampler *sampler = SL_CONTAINER_OF(user, struct sampler, attribution);
	const struct sl_capture *capture = sampler->attribution.capture;
	struct stream *stream = &sampler->streams.items[event->context->stream];
	uint64_t time = sl_attribution_time(&sampler->attribution, event->context);

	stream->stamp.cpu = capture->tracers.items[event->context->stream].cpu;
	/* A fragment's end is later than its timestamps, and would hold all their times back. */
	if (capture->timed && time < INT64_MAX && (event->context->time || !capture->clock.known))
		stream->stamp.time = time;
	if (event->kind != SL_TRACE_TIMESTAMP && event->kind != SL_TRACE_CONTEXT)
		forget_branches(stream);
	return change_thread(sampler, stream,
			     sl_attribution_thread(&sampler->attribution, event->context),
			     &sampler->attribution.failure);
}

static enum sl_status add_capture(void *user, struct sl_capture *capture,
				  const struct sl_input *input, struct sl_error *err)
{
	struct sampler *sampler = user;
	struct sl_decoder_options options = {
		.on_ranges = on_ranges,
		.on_event = on_event,
		.ignored_events = SL_BIT(SL_TRACE_CYCLES) | SL_BIT(SL_TRACE_SIGNAL) |
				  SL_BIT(SL_TRACE_INSTRUMENTATION),
	};
	struct sl_decoder *decoder = NULL;
	enum sl_status status;

	if (capture->stored)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, capture->path);
	SL_TRY(sl_account_add_capture(&sampler->account, capture, err));
	sampler->streams.count = 0;
	if (!capture->pieces.count)
		return SL_OK;
	if (!sl_vec_extend(&sampler->streams, capture->tracers.count))
		return sl_fail_memory(err);
	status = sl_attribution_start(&sampler->attribution, capture, input, &options, err);
	if (status == SL_OK)
		status = sl_attribution_decode(&sampler->attribution, &options, &decoder, err);
	if (status == SL_OK)
		status = sl_account_add_decoder(&sampler->account, capture, decoder, err);
	sl_decoder_free(decoder);
	sl_attribution_free(&sampler->attribution);
	return status;
}

static enum sl_status convert(struct sl_export *request, struct sampler *sampler,
			      struct sl_error *err)
{
	const struct sl_account *account = &sampler->account;

	SL_TRY(sl_input_each(request->input, add_capture, sampler, err));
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
	SL_TRY(sl_branch_writer_save(&sampler->writer, request->output, account->origin.board,
				     err));
	sl_export_note_losses(request, account);
	return SL_OK;
}

static enum sl_status write_samples(struct sl_export *request, struct sl_error *err)
{
	uint64_t period = request->period ? SL_MIN(request->period, INT64_MAX) : USUAL_PERIOD;
	struct sampler sampler = { .writer.period = period, .countdown = period };
	enum sl_status status = convert(request, &sampler, err);

	sl_branch_writer_free(&sampler.writer);
	sl_account_free(&sampler.account);
	sl_vec_free(&sampler.streams);
	sl_layouts_free(&sampler.layouts);
	sl_map_free(&sampler.layout_of_pid);
	sl_map_free(&sampler.name_of_tid);
	return status;
}

const struct sl_export_format sl_export_perf_brstack = {
	.name = "perf-brstack",
	.summary = "perf.data of samples with branch stacks",
	.takes_period = true,
	.write = write_samples,
};
