#include "board/sched/stack.h"

#include "board/sched/scheduler.h"
#include "image/code_site.h"
#include "image/elf/landing_pads.h"

static void describe(void *context, uint64_t address, struct sl_code_site *site)
{
	const struct sl_guest_space *space = &((struct sl_guest_thread *)context)->process->space;
	const struct sl_task_mapping *mapping = sl_task_mappings_find(&space->mappings, address);
	const struct sl_guest_image *image = mapping ? sl_guest_image_with_symbols(mapping) : NULL;

	if (image)
		sl_describe_site(&image->symbols, image->elf, sl_guest_offset(mapping, address),
				 address, site);
	site->is_generated = mapping && !image;
	if (!sl_guest_space_read(space, address - SL_A64_SIZE, &site->previous))
		site->previous = 0;
}

static bool lands_at(void *context, uint64_t call, uint64_t pad)
{
	const struct sl_task_mapping *mapping = sl_task_mappings_find(
		&((struct sl_guest_thread *)context)->process->space.mappings, call);

	return mapping && mapping->file &&
	       sl_elf_lands_at(sl_guest_image_of(mapping)->elf, sl_guest_offset(mapping, call),
			       sl_guest_offset(mapping, pad));
}

/* A call that is unwound is over too, or whatever its probe opened would never close. */
static void left(void *context, const struct sl_frame *frame, bool returned)
{
	struct sl_guest_stack *stack = ((struct sl_guest_thread *)context)->stack;

	(void)returned;
	SL_VEC_EACH(call, &stack->open) {
		if (call->frame == frame->word) {
			call->frame = 0;
			stack->returns_due = true;
		}
	}
}

static const struct sl_callstack_ops ops = { describe, left, lands_at, NULL };

static bool wants_starts(const struct sl_scheduler *sched)
{
	return sched->witness && sched->witness->trace_start;
}

static bool is_whole(const struct sl_scheduler *sched)
{
	return sched->witness && sched->witness->checkpoint;
}

static void on_trace_start(struct sl_start_watcher *watcher, const struct sl_run *run, size_t index,
			   uint64_t address, uint64_t time)
{
	struct sl_guest_stack *stack = SL_CONTAINER_OF(watcher, struct sl_guest_stack, watcher);
	struct sl_guest_thread *thread = stack->thread;
	struct sl_trace_start start = {
		thread->tid,	    thread->cpu,	   -1, time, address,
		&stack->calls.live, is_whole(stack->sched)
	};

	SL_AUX_DRIVER_EACH(driver, stack->sched->aux)
		start.buffer = SL_MAX(start.buffer, driver->ops->buffer_of(driver, thread->cpu));
	stack->sched->cpus[thread->cpu].trace_buffer = start.buffer;
	stack->sched->has_trace_starts = true;
	if (start.of_checkpoint && stack->checkpoints == stack->sched->checkpoints)
		return;
	stack->checkpoints = stack->sched->checkpoints;
	sl_guest_stack_follow(thread, run, index);
	/* The stack may have gone ahead, to look for a probed return. */
	if (wants_starts(stack->sched) && start.buffer >= 0 &&
	    stack->position <= thread->builder.reader->blocks + index)
		stack->sched->witness->trace_start(stack->sched->witness, &start);
}

/* A tracer starts when its CPU enters user code, and otherwise only at a filter or to sync. */
bool sl_guest_stack_is_watched(const struct sl_scheduler *sched, const struct sl_cpu *cpu)
{
	return sl_perf_wants_stacks(sched->perf) ||
	       (wants_starts(sched) && (!cpu->in_user || sched->witness->needs_syncs));
}

struct sl_start_watcher *sl_guest_stack_watcher(const struct sl_guest_thread *thread)
{
	return thread->stack && thread->stack->watcher.started ? &thread->stack->watcher : NULL;
}

static bool wants_stacks(const struct sl_scheduler *sched)
{
	SL_VEC_EACH(probe, &sched->probes)
		if (probe->about->on_return)
			return true;
	return sl_perf_wants_stacks(sched->perf) || wants_starts(sched) ||
	       sl_wants_allocations(sched->witness);
}

enum sl_status sl_guest_stack_start(struct sl_scheduler *sched, struct sl_guest_thread *thread,
				    const struct sl_guest_thread *forked_from, struct sl_error *err)
{
	const struct sl_guest_stack *parent = forked_from ? forked_from->stack : NULL;
	struct sl_coroutines *suspended = &thread->process->suspended;

	if (!wants_stacks(sched))
		return SL_OK;
	thread->stack = calloc(1, sizeof(*thread->stack));
	if (!thread->stack)
		return sl_fail_memory(err);
	thread->stack->watcher.started = wants_starts(sched) ? on_trace_start : NULL;
	thread->stack->sched = sched;
	thread->stack->thread = thread;
	SL_TRY(sl_callstack_init(&thread->stack->calls, &ops, thread, suspended, !forked_from,
				 err));
	if (!parent)
		return SL_OK;
	thread->stack->last_word = parent->last_word;
	SL_VEC_EACH(call, &parent->open)
		if (!sl_vec_push(&thread->stack->open, *call))
			return sl_fail_memory(err);
	if (!sl_callstack_inherit(&thread->stack->calls, &parent->calls.live) ||
	    !sl_coroutines_copy(suspended, parent->calls.suspended))
		return sl_fail_memory(err);
	return SL_OK;
}

void sl_guest_stack_free(struct sl_guest_thread *thread)
{
	if (!thread->stack)
		return;
	sl_callstack_free(&thread->stack->calls);
	sl_vec_free(&thread->stack->open);
	free(thread->stack);
	thread->stack = NULL;
}

static inline void follow_block(struct sl_guest_stack *stack, const struct sl_block *block,
				uint64_t next)
{
	sl_callstack_step(&stack->calls, block->class, sl_block_end(block) - SL_A64_SIZE, next);
}

void sl_guest_stack_follow(struct sl_guest_thread *thread, const struct sl_run *run, size_t count)
{
	struct sl_guest_stack *stack = thread->stack;
	uint64_t start = thread->builder.reader->blocks;
	size_t i;

	if (!stack || !count)
		return;
	if (count == run->count && run->to < run->blocks[run->path[count - 1]].length)
		count--;
	for (i = stack->position > start ? stack->position - start : 0;
	     i < count && !stack->returns_due; i++) {
		const struct sl_block *block = &run->blocks[run->path[i]];

		if (block->class & (SL_A64_CALL | SL_A64_INDIRECT))
			follow_block(stack, block,
				     i + 1 < run->count ? run->blocks[run->path[i + 1]].address
							: run->next);
	}
	stack->position = start + i;
}

void sl_guest_stack_signal(struct sl_guest_thread *thread)
{
	struct sl_guest_stack *stack = thread->stack;

	if (!stack)
		return;
	sl_callstack_signal(&stack->calls, stack->resumes_at ? stack->resumes_at : thread->pc);
	stack->resumes_at = 0;
}

void sl_guest_stack_sigreturn(struct sl_guest_thread *thread)
{
	struct sl_guest_stack *stack = thread->stack;

	if (!stack)
		return;
	if (stack->calls.live.top->kind == SL_FRAME_TRAMPOLINE)
		stack->resumes_at = stack->calls.live.top->return_address;
	sl_callstack_sigreturn(&stack->calls);
}

/* A function that a handler has sent the thread to stands on what was interrupted, as in a trace.
 */
void sl_guest_stack_go_on(struct sl_guest_thread *thread)
{
	struct sl_guest_stack *stack = thread->stack;
	struct sl_code_site site = { 0 };

	if (!stack || !stack->resumes_at)
		return;
	describe(thread, thread->pc, &site);
	if (thread->pc != stack->resumes_at && site.is_entry)
		sl_guest_stack_signal(thread);
	stack->resumes_at = 0;
}

size_t sl_guest_stack_sample(struct sl_perf_host *host, int number, uint64_t *addresses,
			     size_t capacity)
{
	const struct sl_cpu *cpu = &sl_scheduler_of(host)->cpus[number];
	const struct sl_guest_thread *thread = cpu->thread;

	if (!thread)
		return 0;
	addresses[0] = cpu->sample_pc ? cpu->sample_pc : thread->pc;
	return 1 + (thread->stack ? sl_frames_list(&thread->stack->calls.live, addresses + 1,
						   capacity - 1)
				  : 0);
}
