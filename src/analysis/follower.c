/*
 * What happens between stretches. A trace of user code does not show the kernel, so a signal, an
 * exec or a new thread is told by where the thread goes on, compared with where it was to.
 */
#include "analysis/follower.h"

#include "analysis/strand.h"
#include "arch/run.h"
#include "base/bytes.h"

#define MAX_BIRTHS 256

/* Linux's numbers on AArch64, which programs put in x8 shortly before the SVC. */
#define SYSCALL_CLONE  220
#define SYSCALL_CLONE3 435
#define SYSCALL_REACH  16 /* Instructions. */
#define MOVZ_X8	       0x52800008
#define MOVZ_NUMBER    SL_BITS(20, 5)
#define MOVZ_IS_64_BIT SL_BIT(31)

static struct sl_strand *find_strand(struct sl_follower *follower, const struct sl_runner *runner)
{
	struct sl_strand **strand;

	if (!sl_vec_extend(&follower->strands, (size_t)runner->index + 1)) {
		follower->failed = true;
		return NULL;
	}
	strand = &follower->strands.items[runner->index];
	if (*strand)
		return *strand;
	*strand = sl_strand_new(follower);
	if (*strand)
		(*strand)->runner = *runner;
	follower->failed |= !*strand;
	return *strand;
}

static const struct sl_process *process_of(const struct sl_strand *strand)
{
	return strand->runner.thread ? strand->runner.thread->process : NULL;
}

static void report_mark(const struct sl_strand *strand, struct sl_mark mark)
{
	if (!strand->follower->observers)
		return;
	if (mark.address)
		mark.mapping = sl_strand_mapping(strand, mark.address);
	SL_NOTIFY(strand->follower->failed, strand->follower->observers, mark, &mark);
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

static void forget_birth(struct sl_follower *follower, struct sl_birth *birth)
{
	sl_callstack_free(&birth->stack);
	sl_vec_remove(&follower->births, (size_t)(birth - follower->births.items));
}

static void expect_birth(struct sl_strand *parent, uint64_t address)
{
	struct sl_follower *follower = parent->follower;
	struct sl_birth birth = { .process = process_of(parent), .address = address };

	if (follower->births.count == MAX_BIRTHS)
		forget_birth(follower, follower->births.items);
	if (sl_callstack_copy(&birth.stack, &parent->stack, NULL, NULL) != SL_OK ||
	    !sl_vec_push(&follower->births, birth)) {
		sl_callstack_free(&birth.stack);
		follower->failed = true;
	}
}

/* A new process has its parent's stack, and a new thread an empty one. */
static void inherit(struct sl_strand *child, uint64_t address)
{
	SL_VEC_EACH(birth, &child->follower->births) {
		struct sl_callstack unused = child->stack;

		if (birth->address != address)
			continue;
		child->stack = birth->stack;
		child->stack.context = child;
		birth->stack = unused;
		if (birth->process == process_of(child))
			sl_callstack_reset(&child->stack, true);
		forget_birth(child->follower, birth);
		return;
	}
}

static bool starts_program(const struct sl_strand *strand, uint64_t address)
{
	struct sl_mapping mapping = sl_strand_mapping(strand, address);
	const struct sl_elf *elf = mapping.image ? mapping.image->elf : NULL;
	uint64_t entry;

	return elf && elf->header.e_entry && sl_elf_offset_of(elf, elf->header.e_entry, &entry) &&
	       entry == address - mapping.start + mapping.offset;
}

/* Going on */

/* What a thread did between its last range and the next. */
enum turn {
	TURN_BRANCH,   /* Nothing: the last range leads to the next. */
	TURN_NONE,     /* It goes on where it was to, or nearby. */
	TURN_HANDLER,  /* A signal, or an exception that is traced. */
	TURN_RETURNED, /* It is back from a call that was not traced. */
	TURN_BORN,
	TURN_EXEC,
	TURN_UNKNOWN,
};

/* After an exception that was to return elsewhere than @address. */
static enum turn diverted(const struct sl_strand *strand, uint64_t address)
{
	struct sl_bounds bounds = sl_strand_bounds(strand, address);

	if (!strand->interlude.untraced)
		return TURN_HANDLER;
	if (strand->interlude.system_call && address + SL_A64_SIZE == strand->interlude.next)
		return TURN_NONE; /* It is restarted. */
	if (strand->follower->capture->windowed)
		return TURN_UNKNOWN;
	if (bounds.is_entry ||
	    !sl_calltree_function(strand->follower->tree, bounds.function)->symbol)
		return TURN_HANDLER;
	return bounds.function == sl_vec_last(&strand->levels)->bounds.function ? TURN_NONE
										: TURN_UNKNOWN;
}

/* In a hot loop a pause often ends where it began, and then it looks like any interrupt. */
static bool may_have_paused(const struct sl_strand *strand)
{
	return strand->follower->capture->periodic && strand->interlude.untraced &&
	       !strand->interlude.system_call;
}

static enum turn find_turn(const struct sl_strand *strand, uint64_t address)
{
	const struct sl_interlude *since = &strand->interlude;
	const struct sl_range *last = &strand->last;

	if (strand->levels.count && !since->exception && !since->untraced && !since->unreadable)
		return TURN_BRANCH;
	if (strand->levels.count && address == since->next)
		return may_have_paused(strand) ? TURN_UNKNOWN : TURN_NONE;
	if (starts_program(strand, address))
		return TURN_EXEC;
	if (!strand->levels.count)
		return last->region || since->lost ? TURN_UNKNOWN : TURN_BORN;
	if (since->next && !since->unreadable)
		return diverted(strand, address);
	if (!since->unreadable && may_have_paused(strand))
		return TURN_UNKNOWN;
	if (address == last->start + last->size && (!last->taken || last->ending & SL_ENDS_CALL))
		return TURN_NONE;
	return address == strand->stack.live.top->return_address ? TURN_RETURNED : TURN_UNKNOWN;
}

static void start_over(struct sl_strand *strand, bool complete, uint64_t address)
{
	sl_strand_stop(strand);
	sl_callstack_reset(&strand->stack, complete);
	sl_strand_start(strand, address);
}

static void take_turn(struct sl_strand *strand, enum turn turn, uint64_t address)
{
	switch (turn) {
	case TURN_BRANCH:
		sl_strand_branch(strand, &strand->last, address);
		break;
	case TURN_HANDLER:
		sl_callstack_signal(&strand->stack, strand->interlude.next);
		/* fall through */
	case TURN_NONE:
		sl_strand_arrive(strand, SL_STACK_SAME, address);
		break;
	case TURN_RETURNED:
		sl_strand_arrive(strand, sl_callstack_return(&strand->stack, address), address);
		break;
	case TURN_BORN:
		inherit(strand, address);
		sl_strand_start(strand, address);
		break;
	case TURN_EXEC:
	case TURN_UNKNOWN:
		start_over(strand, turn == TURN_EXEC, address);
		break;
	}
}

/* Calls that are open when the selection starts or ends are cut in two there. */
static void select_strand(struct sl_strand *strand, bool selected)
{
	const struct sl_range *last = &strand->last;
	uint64_t next = strand->interlude.next;
	bool running = strand->levels.count;

	if (selected == strand->selected)
		return;
	sl_strand_stop(strand);
	if (running) {
		sl_strand_start(strand, next ? next : last->start + last->size - SL_A64_SIZE);
		sl_vec_last(&strand->levels)->entered = false;
	}
	strand->selected = selected;
}

static double since_origin(const struct sl_follower *follower, uint64_t time)
{
	return (double)(time - SL_MIN(time, follower->origin));
}

void sl_follow_stretch(struct sl_follower *follower, const struct sl_stretch *stretch,
		       bool selected)
{
	struct sl_strand *strand = find_strand(follower, &stretch->runner);
	uint64_t address = stretch->ranges->start;
	enum turn turn;

	if (!strand)
		return;
	if (!follower->region)
		follower->origin = stretch->start;
	follower->region = stretch->ranges->region;
	turn = find_turn(strand, address);
	if (turn == TURN_UNKNOWN && strand->levels.count) {
		if (selected && !strand->interlude.unreadable)
			report_mark(strand, (struct sl_mark){ .runner = strand->runner,
							      .time = sl_strand_time(strand),
							      .kind = SL_MARK_PAUSE });
		sl_strand_stop(strand);
	}
	if (!selected)
		select_strand(strand, false);
	strand->runner = stretch->runner;
	strand->time = SL_MAX(strand->time, since_origin(follower, stretch->start));
	select_strand(strand, selected);
	strand->pace = SL_MAX(since_origin(follower, stretch->end) - strand->time, 0) /
		       (double)SL_MAX(stretch->instructions, 1);
	take_turn(strand, turn, address);
	strand->interlude = (struct sl_interlude){ 0 };
	if (selected)
		SL_NOTIFY(follower->failed, follower->observers, stretch, stretch);
	sl_strand_run(strand, stretch->ranges, stretch->count);
}

/* Events */

/* The return address also tells where a branch just before the exception went. */
static void take_exception(struct sl_strand *strand, uint32_t number, uint64_t address)
{
	struct sl_interlude *since = &strand->interlude;
	const struct sl_frame *top;

	if (!strand->levels.count || since->exception || since->untraced || since->unreadable)
		return;
	since->exception = true;
	since->system_call = number == SL_EXCEPTION_CALL;
	since->next = address;
	if (address && strand->last.taken)
		sl_strand_branch(strand, &strand->last, address);
	if (!since->system_call)
		return;
	top = strand->stack.live.top;
	if (top->kind == SL_FRAME_TRAMPOLINE) {
		since->next = top->return_address;
		sl_strand_arrive(strand, sl_callstack_sigreturn(&strand->stack), since->next);
	} else if (strand->last.region && calls_clone(&strand->last)) {
		expect_birth(strand, address);
	}
}

static void lose_track(struct sl_strand *strand)
{
	sl_strand_stop(strand);
	strand->interlude.lost = true;
}

static void meet_gap(struct sl_strand *strand, int cpu, enum sl_gap_cause cause)
{
	if (cause == SL_GAP_NO_IMAGE)
		strand->interlude.unreadable = true;
	else if (strand->runner.cpu == cpu)
		lose_track(strand);
	if (cause != SL_GAP_LOST)
		return;
	/* A whole buffer is long enough for any thread that is not running now to have run. */
	SL_VEC_EACH(other, &strand->follower->strands)
		if (*other && (*other)->interlude.exception)
			lose_track(*other);
}

void sl_follow_event(struct sl_follower *follower, const struct sl_runner *runner, uint64_t time,
		     const struct sl_trace_event *event, bool selected)
{
	struct sl_strand *strand = find_strand(follower, runner);

	if (!strand)
		return;
	if (strand->last.region)
		follower->region = strand->last.region;
	if (selected && (event->kind == SL_TRACE_EXCEPTION || event->kind == SL_TRACE_GAP))
		report_mark(strand, (struct sl_mark){ .runner = *runner,
						      .time = time,
						      .kind = event->kind == SL_TRACE_GAP
								      ? SL_MARK_GAP
								      : SL_MARK_EXCEPTION,
						      .number = event->number,
						      .address = event->value });
	if (event->kind == SL_TRACE_EXCEPTION) {
		take_exception(strand, event->number, event->value);
	} else if (event->kind == SL_TRACE_GAP) {
		meet_gap(strand, runner->cpu, event->number);
	} else if (event->kind == SL_TRACE_UNKNOWN_PATH) {
		lose_track(strand);
	} else {
		strand->interlude.untraced = true;
	}
}

void sl_follower_init(struct sl_follower *follower, struct sl_calltree *tree,
		      struct sl_observer *observers, const struct sl_capture *capture)
{
	follower->tree = tree;
	follower->observers = observers;
	follower->capture = capture;
	follower->reports_calls = sl_observers_want_calls(observers);
}

bool sl_follower_finish(struct sl_follower *follower)
{
	SL_VEC_EACH(strand, &follower->strands) {
		if (!*strand)
			continue;
		sl_strand_stop(*strand);
		sl_strand_free(*strand);
	}
	SL_VEC_EACH(birth, &follower->births)
		sl_callstack_free(&birth->stack);
	sl_vec_free(&follower->strands);
	sl_vec_free(&follower->births);
	return !follower->failed;
}
