/*
 * What happens between one item and the next. A trace of user code does not show the kernel, so a
 * signal, an exec or a new thread is told by where the thread goes on, compared with where it was
 * to.
 */
#include "analysis/stacks/builder.h"

#include "analysis/stacks/following.h"
#include "analysis/stacks/open_calls.h"
#include "arch/run.h"
#include "base/bytes.h"
#include "capture/callers.h"

#define MAX_CLONES 256

/* Linux's numbers on AArch64, which programs put in x8 shortly before the SVC. */
#define SYSCALL_CLONE  220
#define SYSCALL_CLONE3 435
#define SYSCALL_REACH  16 /* Instructions. */
#define MOVZ_X8	       0x52800008
#define MOVZ_NUMBER    SL_BITS(20, 5)
#define MOVZ_IS_64_BIT SL_BIT(31)

/* A system call that may have made a thread or process, which starts at its return address. */
struct clone {
	const struct sl_process *process;
	uint64_t address;
	struct sl_frames frames; /* The parent's, at that time. */
	struct sl_coroutines suspended;
};

struct sl_stack_builder {
	SL_VEC(struct sl_thread_stack *) stacks; /* See find_stack(). */
	SL_VEC(struct clone) clones;		 /* Whose child has not been seen; oldest first. */
	struct sl_callers_index callers;
	struct sl_checkpoint checkpoint; /* Where the path starts, or all zeroes. */
	bool has_checkpoints;		 /* Then all stored callers are theirs. */
	struct sl_map processes;	 /* Owns a struct process for each. */
	struct sl_stack_context context;
};

struct process {
	uint64_t key; /* Its address; or for an unknown thread, the index of its stack. */
	struct sl_coroutines suspended;
};

static struct sl_thread_stack *new_stack(struct sl_stack_builder *builder,
					 const struct sl_item *item, size_t index)
{
	struct process *process = sl_map_record(
		&builder->processes,
		SL_KEY(item->thread ? (uintptr_t)item->thread->process : index), sizeof(*process));
	struct sl_thread_stack *stack =
		process ? sl_thread_stack_new(&builder->context, &process->suspended) : NULL;

	if (stack) {
		stack->thread = item->thread;
		stack->who = item->who;
	}
	return stack;
}

/* Unknown threads have one for each CPU. NULL when memory runs out. */
static struct sl_thread_stack *find_stack(struct sl_stack_builder *builder,
					  const struct sl_item *item)
{
	size_t index =
		item->thread ? 2 * (size_t)item->thread->index : 2 * sl_cpu_slot(item->who.cpu) + 1;
	struct sl_thread_stack **stack;

	if (!sl_vec_extend(&builder->stacks, index + 1))
		return NULL;
	stack = &builder->stacks.items[index];
	if (!*stack)
		*stack = new_stack(builder, item, index);
	return *stack;
}

static const struct sl_process *process_of(const struct sl_thread_stack *stack)
{
	return stack->thread ? stack->thread->process : NULL;
}

static void report_mark(const struct sl_thread_stack *stack, struct sl_mark mark)
{
	if (!stack->context->observers)
		return;
	if (mark.address)
		mark.mapping = sl_thread_stack_mapping(stack, mark.address);
	SL_NOTIFY(stack->context->failed, stack->context->observers, mark, &mark);
}

/* New threads and processes */

static bool calls_clone(const struct sl_range *range)
{
	uint64_t end = range->start + range->size - range->region->address;

	for (size_t i = 1; i <= SL_MIN(end / SL_A64_SIZE, SYSCALL_REACH); i++) {
		uint32_t opcode = sl_load32(range->region->bytes + end - i * SL_A64_SIZE);

		if ((opcode & ~(MOVZ_NUMBER | MOVZ_IS_64_BIT)) == MOVZ_X8)
			return SL_GET(MOVZ_NUMBER, opcode) == SYSCALL_CLONE ||
			       SL_GET(MOVZ_NUMBER, opcode) == SYSCALL_CLONE3;
	}
	return false;
}

static void free_clone(struct clone *clone)
{
	free(clone->frames.root);
	sl_coroutines_free(&clone->suspended);
}

static void forget_clone(struct sl_stack_builder *builder, struct clone *clone)
{
	free_clone(clone);
	sl_vec_remove(&builder->clones, (size_t)(clone - builder->clones.items));
}

static void remember_clone(struct sl_stack_builder *builder, const struct sl_thread_stack *parent,
			   uint64_t address)
{
	struct clone clone = { .process = process_of(parent), .address = address };

	if (builder->clones.count == MAX_CLONES)
		forget_clone(builder, builder->clones.items);
	if (!sl_frames_copy(&clone.frames, &parent->returns.live, parent->returns.live.top) ||
	    !sl_coroutines_copy(&clone.suspended, parent->returns.suspended) ||
	    !sl_vec_push(&builder->clones, clone)) {
		free_clone(&clone);
		builder->context.failed = true;
	}
}

static struct clone *find_clone(const struct sl_stack_builder *builder, uint64_t address)
{
	SL_VEC_EACH(clone, &builder->clones)
		if (clone->address == address)
			return clone;
	return NULL;
}

/* A new process has its parent's stack, and a new thread an empty one. */
static void inherit(struct sl_stack_builder *builder, struct sl_thread_stack *child,
		    uint64_t address)
{
	struct clone *clone = find_clone(builder, address);

	if (!clone || clone->process == process_of(child)) {
		sl_callstack_reset(&child->returns, clone);
	} else {
		builder->context.failed |= !sl_callstack_inherit(&child->returns, &clone->frames);
		sl_coroutines_free(child->returns.suspended);
		*child->returns.suspended = clone->suspended;
		clone->suspended = (struct sl_coroutines){ 0 };
	}
	if (clone)
		forget_clone(builder, clone);
}

/* Resuming a thread */

/* How a thread got from its last range to the next. */
enum resumption {
	BY_BRANCH,     /* The last range leads to the next. */
	BY_CONTINUING, /* It goes on where it was to, or nearby. */
	BY_HANDLER,    /* A signal, or an exception that is traced. */
	BY_RETURN,     /* It is back from a call that was not traced. */
	BY_WAKING,     /* Trace of the kernel stopped as it went to sleep. */
	BY_CLONE,
	BY_EXEC,
	BY_UNKNOWN_PATH,
};

/* After an exception that was to return elsewhere than @address. */
static enum resumption diverted(const struct sl_thread_stack *stack, uint64_t address)
{
	struct sl_function_bounds bounds = *sl_thread_stack_bounds(stack, address);

	if (!stack->since.untraced)
		return BY_HANDLER;
	if (stack->since.system_call && address + SL_A64_SIZE == stack->since.next)
		return BY_CONTINUING; /* It is restarted. */
	if (stack->context->capture->signs.triggered || stack->since.in_doubt)
		return BY_UNKNOWN_PATH;
	if (bounds.is_entry || !sl_calltree_function(stack->context->tree, bounds.function)->symbol)
		return BY_HANDLER;
	return bounds.function == sl_vec_last(&stack->calls)->bounds.function ? BY_CONTINUING
									      : BY_UNKNOWN_PATH;
}

/* In a hot loop a pause often ends where it began, and then it looks like any interrupt. */
static bool may_have_paused(const struct sl_thread_stack *stack)
{
	return stack->context->capture->signs.periodic && stack->since.untraced &&
	       !stack->since.system_call;
}

static bool may_have_slept(const struct sl_thread_stack *stack, uint64_t address)
{
	return stack->thread && !stack->since.unreadable &&
	       !stack->context->capture->signs.triggered &&
	       sl_thread_stack_in_kernel(stack, address) &&
	       sl_callstack_in_scheduler(&stack->returns);
}

static enum resumption find_resumption(const struct sl_thread_stack *stack, uint64_t address)
{
	const struct sl_interruption *since = &stack->since;
	const struct sl_range *last = &stack->last;

	if (stack->calls.count && !since->exception && !since->untraced && !since->unreadable)
		return BY_BRANCH;
	if (stack->calls.count && address == since->next)
		return may_have_paused(stack) ? BY_UNKNOWN_PATH : BY_CONTINUING;
	if (sl_thread_stack_starts_program(stack, address))
		return BY_EXEC;
	if (!stack->calls.count)
		return last->region || since->lost ? BY_UNKNOWN_PATH : BY_CLONE;
	if (since->next && !since->unreadable)
		return diverted(stack, address);
	if (since->in_doubt || (!since->unreadable && may_have_paused(stack)))
		return BY_UNKNOWN_PATH;
	if (may_have_slept(stack, address))
		return BY_WAKING;
	if (address == last->start + last->size && (!last->taken || last->ending & SL_ENDS_CALL))
		return BY_CONTINUING;
	return address == stack->returns.live.top->return_address ? BY_RETURN : BY_UNKNOWN_PATH;
}

static const struct sl_stored_start *stored_start(struct sl_stack_builder *builder,
						  const struct sl_item *item)
{
	if (!item->thread || item->kind != SL_ITEM_RANGES || item->clock == SL_CLOCK_ESTIMATED)
		return NULL;
	builder->context.failed |=
		!sl_callers_update(&builder->callers, &builder->context.capture->callers);
	return sl_callers_find(&builder->callers, item->thread->tid, item->time,
			       item->ranges->start);
}

/* A whole trace needs stored callers only for a thread whose earlier path was skipped. */
static bool was_skipped(const struct sl_stack_builder *builder, const struct sl_item *item,
			enum resumption how)
{
	return builder->checkpoint.latest && how == BY_CLONE && item->thread &&
	       (item->thread->born < builder->checkpoint.earliest ||
		!find_clone(builder, item->ranges->start));
}

/* The callers that the capture has stored, unless the thread's stack leads to the same. */
static const struct sl_stored_start *find_callers(struct sl_stack_builder *builder,
						  const struct sl_thread_stack *stack,
						  const struct sl_item *item, enum resumption how)
{
	struct sl_frames frames = stack->returns.live;
	const struct sl_stored_start *start;

	if (!builder->context.capture->callers.count || how == BY_BRANCH || how == BY_EXEC ||
	    (builder->has_checkpoints && !was_skipped(builder, item, how)))
		return NULL;
	start = stored_start(builder, item);
	if (!start || how == BY_UNKNOWN_PATH || how == BY_CLONE)
		return start;
	frames.top -= how == BY_RETURN && frames.top > frames.root;
	return sl_callers_match(&builder->callers, start, &frames,
				how == BY_HANDLER ? stack->since.next : 0)
		       ? NULL
		       : start;
}

static void report_diversion(struct sl_thread_stack *stack, const struct sl_item *item)
{
	struct sl_stack_context *context = stack->context;

	if (!context->observers || !item->selected || !stack->since.exception ||
	    stack->since.next == item->ranges->start)
		return;
	if (stack->calls.count)
		sl_thread_stack_report(stack);
	SL_NOTIFY(context->failed, context->observers, diverted, context->capture, item);
}

static void resume(struct sl_stack_builder *builder, struct sl_thread_stack *stack,
		   enum resumption how, uint64_t address)
{
	switch (how) {
	case BY_BRANCH:
		sl_follow_branch(stack, &stack->last, address);
		break;
	case BY_HANDLER:
		sl_callstack_signal(&stack->returns, stack->since.next);
		/* fall through */
	case BY_CONTINUING:
		sl_thread_stack_arrive(stack, SL_STACK_SAME, address);
		sl_thread_stack_look_again(stack, address);
		break;
	case BY_RETURN:
		sl_thread_stack_arrive(stack, sl_callstack_return(&stack->returns, address),
				       address);
		break;
	case BY_WAKING:
		sl_thread_stack_wake(stack, address);
		break;
	case BY_CLONE:
		inherit(builder, stack, address);
		sl_thread_stack_start(stack, address);
		break;
	case BY_EXEC:
	case BY_UNKNOWN_PATH:
		sl_thread_stack_start_over(stack, how == BY_EXEC, address);
		break;
	}
}

/* Calls that are open when the selection starts or ends are cut in two there. */
static void set_selected(struct sl_thread_stack *stack, bool selected)
{
	const struct sl_range *last = &stack->last;
	uint64_t next = stack->since.next;
	bool running = stack->calls.count;

	if (selected == stack->selected)
		return;
	sl_thread_stack_stop(stack);
	if (running) {
		sl_thread_stack_start(stack, next ? next : last->start + last->size - SL_A64_SIZE);
		sl_vec_last(&stack->calls)->entered = false;
	}
	stack->selected = selected;
}

static double since_origin(const struct sl_stack_context *context, uint64_t time)
{
	return (double)(time - SL_MIN(time, context->origin));
}

static void take_ranges(struct sl_stack_builder *builder, struct sl_thread_stack *stack,
			const struct sl_item *item)
{
	struct sl_stack_context *context = &builder->context;
	uint64_t address = item->ranges->start;
	const struct sl_stored_start *callers;
	enum resumption how;

	if (!context->region)
		context->origin = item->time;
	context->region = item->ranges->region;
	how = find_resumption(stack, address);
	callers = find_callers(builder, stack, item, how);
	/* The callers may also just say more than the stack knew, which is no sign of a pause. */
	if (callers && (context->capture->signs.triggered || stack->returns.live.complete))
		how = BY_UNKNOWN_PATH;
	if (how == BY_HANDLER || how == BY_UNKNOWN_PATH)
		report_diversion(stack, item);
	if (how == BY_UNKNOWN_PATH && stack->calls.count) {
		if (item->selected && !stack->since.unreadable)
			report_mark(stack, (struct sl_mark){ .who = stack->who,
							     .time = sl_thread_stack_time(stack),
							     .kind = SL_MARK_PAUSE });
		sl_thread_stack_stop(stack);
	}
	if (callers)
		sl_thread_stack_stop(stack);
	if (!item->selected)
		set_selected(stack, false);
	stack->who = item->who;
	stack->time = SL_MAX(stack->time, since_origin(context, item->time));
	set_selected(stack, item->selected);
	stack->pace = SL_MAX(since_origin(context, item->end) - stack->time, 0) /
		      (double)SL_MAX(item->weight, 1);
	if (callers) {
		sl_callers_restore(&builder->callers, callers, &stack->returns);
		sl_thread_stack_start(stack, address);
		/* Only a handler's call was not made before the checkpoint. */
		if (builder->has_checkpoints && stack->returns.live.top->kind != SL_FRAME_SIGNAL)
			sl_vec_last(&stack->calls)->entered = false;
	} else {
		resume(builder, stack, how, address);
	}
	stack->since = (struct sl_interruption){ 0 };
	if (item->selected)
		SL_NOTIFY(context->failed, context->observers, ran, item);
	sl_follow_path(stack, item);
}

/* Events */

/* The return address also tells where a branch just before the exception went. */
static void take_exception(struct sl_stack_builder *builder, struct sl_thread_stack *stack,
			   uint32_t number, uint64_t address)
{
	struct sl_interruption *since = &stack->since;
	const struct sl_frame *top;

	if (!stack->calls.count || since->exception || since->untraced || since->unreadable)
		return;
	since->exception = true;
	since->system_call = number == SL_EXCEPTION_CALL;
	since->next = address;
	if (address && stack->last.taken)
		sl_follow_branch(stack, &stack->last, address);
	if (!since->system_call)
		return;
	top = stack->returns.live.top;
	if (top->kind == SL_FRAME_TRAMPOLINE) {
		since->next = top->return_address;
		sl_thread_stack_arrive(stack, sl_callstack_sigreturn(&stack->returns), since->next);
	} else if (stack->last.region && calls_clone(&stack->last)) {
		remember_clone(builder, stack, address);
	}
}

static void lose_track(struct sl_thread_stack *stack)
{
	sl_thread_stack_stop(stack);
	sl_callstack_reset(&stack->returns, false);
	stack->since.lost = true;
}

static void take_gap(struct sl_stack_builder *builder, struct sl_thread_stack *stack, int cpu,
		     enum sl_gap_cause cause)
{
	if (cause == SL_GAP_NO_IMAGE)
		stack->since.unreadable = true;
	else if (stack->who.cpu == cpu)
		lose_track(stack);
	if (cause != SL_GAP_LOST)
		return;
	/* A whole buffer is long enough for any thread that is not running now to have run. */
	SL_VEC_EACH(other, &builder->stacks)
		if (*other && (*other)->since.exception)
			lose_track(*other);
}

static void take_event(struct sl_stack_builder *builder, struct sl_thread_stack *stack,
		       const struct sl_item *item)
{
	const struct sl_trace_event *event = &item->event;
	bool is_gap = event->kind == SL_TRACE_GAP;

	if (stack->last.region)
		builder->context.region = stack->last.region;
	if (item->selected && (is_gap || event->kind == SL_TRACE_EXCEPTION))
		report_mark(stack,
			    (struct sl_mark){ .who = item->who,
					      .time = item->time,
					      .kind = is_gap ? SL_MARK_GAP : SL_MARK_EXCEPTION,
					      .number = event->number,
					      .address = event->value });
	if (event->kind == SL_TRACE_EXCEPTION)
		take_exception(builder, stack, event->number, event->value);
	else if (is_gap)
		take_gap(builder, stack, item->who.cpu, event->number);
	else if (event->kind == SL_TRACE_UNKNOWN_PATH)
		lose_track(stack);
	else if (event->kind == SL_TRACE_BREAK)
		stack->since.untraced = true;
}

/* After a break, where the thread goes on will show whether its stack still holds. */
static void doubt(struct sl_thread_stack *stack, const struct sl_item *item)
{
	if (item->kind == SL_ITEM_TRACE_EVENT && item->event.kind == SL_TRACE_BREAK)
		stack->since.in_doubt = true;
	else
		lose_track(stack);
}

/* Some CPUs reached the checkpoint later than others. A thread is followed from its own start. */
static bool is_too_early(struct sl_stack_builder *builder, const struct sl_thread_stack *stack,
			 const struct sl_item *item)
{
	return builder->checkpoint.latest && item->time <= builder->checkpoint.latest &&
	       !stack->last.region && !stored_start(builder, item);
}

void sl_stack_builder_start_at(struct sl_stack_builder *builder, struct sl_checkpoint checkpoint)
{
	builder->checkpoint = checkpoint;
}

void sl_stack_builder_take(struct sl_stack_builder *builder, const struct sl_item *item)
{
	struct sl_thread_stack *stack = find_stack(builder, item);

	if (!stack) {
		builder->context.failed = true;
		return;
	}
	if (is_too_early(builder, stack, item))
		return;
	if (item->in_doubt)
		doubt(stack, item);
	if (item->kind == SL_ITEM_RANGES)
		take_ranges(builder, stack, item);
	else
		take_event(builder, stack, item);
	sl_show_ended_calls(&builder->context);
}

struct sl_stack_builder *sl_stack_builder_new(struct sl_calltree *tree,
					      struct sl_observer *observers,
					      const struct sl_capture *capture, uint32_t index)
{
	struct sl_stack_builder *builder = calloc(1, sizeof(*builder));

	if (!builder)
		return NULL;
	builder->has_checkpoints = sl_facts_find(&capture->facts, SL_FACT_CHECKPOINT);
	builder->context.tree = tree;
	builder->context.observers = observers;
	builder->context.capture = capture;
	builder->context.capture_index = index;
	builder->context.reports_calls = sl_observers_want_calls(observers);
	return builder;
}

void sl_stack_builder_lend(struct sl_stack_builder *builder, int sign)
{
	SL_VEC_EACH(stack, &builder->stacks)
		if (*stack)
			sl_thread_stack_lend(*stack, sign);
}

bool sl_stack_builder_finish(struct sl_stack_builder *builder)
{
	SL_VEC_EACH(stack, &builder->stacks)
		if (*stack)
			sl_thread_stack_finish(*stack);
	sl_show_ended_calls(&builder->context);
	return !builder->context.failed;
}

void sl_stack_builder_free(struct sl_stack_builder *builder)
{
	if (!builder)
		return;
	SL_VEC_EACH(stack, &builder->stacks)
		sl_thread_stack_free(*stack);
	SL_VEC_EACH(clone, &builder->clones)
		free_clone(clone);
	sl_callers_index_free(&builder->callers);
	SL_MAP_EACH(entry, &builder->processes)
		sl_coroutines_free(&((struct process *)entry->bytes)->suspended);
	sl_map_free(&builder->processes);
	sl_vec_free(&builder->stacks);
	sl_vec_free(&builder->clones);
	free(builder);
}
