/* Runs a thread's instructions on a CPU's models, and takes it in and out of user code. */
#include <sys/mman.h>

#include "base/parse.h"
#include "board/machine.h"
#include "drivers/coresight/coresight.h"

static void enter(struct sl_board *board, struct sl_cpu *cpu)
{
	const struct sl_guest_thread *thread = cpu->thread;
	struct sl_context context = { .id = (uint32_t)thread->tid,
				      .space = thread->process->serial };

	if (!cpu->in_user)
		sl_soc_enter(board->soc, cpu->number, &context, thread->pc, cpu->time);
	cpu->in_user = true;
}

void sl_cpu_interrupt(struct sl_board *board, struct sl_cpu *cpu, enum sl_exception cause)
{
	if (cpu->in_user)
		sl_soc_exception(board->soc, cpu->number, cause, cpu->thread->pc, cpu->time);
	cpu->in_user = false;
	/* A drain here may hold other CPUs' trace, and must not seem older than their mappings. */
	cpu->time = SL_MAX(cpu->time, SL_MAX(board->now, board->side_band_time));
	sl_soc_advance(board->soc, cpu->time);
}

static void serve_irqs(struct sl_board *board, struct sl_cpu *cpu)
{
	if (!sl_soc_irq_pending(board->soc, cpu->number))
		return;
	sl_cpu_interrupt(board, cpu, SL_EXCEPTION_IRQ);
	sl_soc_deliver_irqs(board->soc, cpu->number);
}

void sl_cpu_serve(struct sl_board *board, struct sl_cpu *cpu)
{
	serve_irqs(board, cpu);
	if (sl_perf_deadline(board->perf, cpu->number) > SL_MAX(cpu->time, board->now))
		return;
	sl_cpu_interrupt(board, cpu, SL_EXCEPTION_IRQ);
	sl_perf_tick(board->perf, cpu->number);
}

static void drain_sink_of(struct sl_board *board, const struct sl_cpu *cpu)
{
	SL_CPU_EACH(other, board)
		if (sl_coresight_shares_sink(board->coresight, cpu->number, other->number))
			sl_cpu_interrupt(board, other, SL_EXCEPTION_IRQ);
	sl_coresight_drain(board->coresight, cpu->number);
}

static bool is_first_on_sink(struct sl_board *board, int cpu)
{
	if (!sl_coresight_shares_sink(board->coresight, cpu, cpu))
		return false;
	for (int other = 0; other < cpu; other++)
		if (sl_coresight_shares_sink(board->coresight, cpu, other))
			return false;
	return true;
}

void sl_board_drain(struct sl_board *board)
{
	SL_CPU_EACH(cpu, board)
		if (is_first_on_sink(board, cpu->number))
			drain_sink_of(board, cpu);
}

void sl_cpu_fence(struct sl_board *board, struct sl_cpu *cpu)
{
	uint64_t latest = board->now;

	if (!board->options.may_lose)
		sl_board_drain(board);
	SL_CPU_EACH(other, board)
		latest = SL_MAX(latest, other->time);
	cpu->time = latest + 1;
}

/* How many blocks can run with no trace lost. */
static size_t blocks_that_fit(struct sl_board *board, const struct sl_cpu *cpu)
{
	size_t bound = sl_coresight_block_bound(board->coresight, cpu->number);

	if (board->options.may_lose)
		return SIZE_MAX;
	if (sl_coresight_headroom(board->coresight, cpu->number) < bound)
		drain_sink_of(board, cpu);
	return sl_coresight_headroom(board->coresight, cpu->number) / bound;
}

static uint64_t cycles_left(const struct sl_board *board, const struct sl_cpu *cpu)
{
	uint64_t end = SL_MIN(board->round_end, sl_perf_deadline(board->perf, cpu->number));

	return end > cpu->time ? (end - cpu->time) * cpu->hertz / SL_SECOND + 1 : 1;
}

static void spend(struct sl_cpu *cpu, uint64_t cycles)
{
	uint64_t scaled = cycles * SL_SECOND + cpu->remainder;

	cpu->time += scaled / cpu->hertz;
	cpu->remainder = scaled % cpu->hertz;
}

static void announce_region(struct sl_board *board, const struct sl_cpu *cpu,
			    const struct sl_region *region)
{
	const struct sl_elf *elf = region->binary ? region->binary->elf : NULL;

	sl_perf_mmap(board->perf, cpu->number,
		     &(struct sl_perf_mapping){
			     .start = region->start,
			     .length = region->end - region->start,
			     .offset = elf ? region->offset : 0,
			     .protection = PROT_READ | PROT_EXEC,
			     .flags = MAP_PRIVATE,
			     .path = elf ? elf->path : "//anon",
			     .build_id = elf ? elf->build_id.bytes : NULL,
			     .build_id_size = elf ? elf->build_id.size : 0,
		     });
}

/* A block's first run is like a page fault: the perf core hears of its mapping, or of its bytes. */
static enum sl_status admit(struct sl_board *board, struct sl_cpu *cpu, uint32_t id, bool *news,
			    struct sl_error *err)
{
	struct sl_guest_process *process = cpu->thread->process;
	struct sl_block *block = &process->code->blocks.items[id];
	struct sl_novelty novelty;

	SL_TRY(sl_space_admit(&process->space, &board->binaries, process->code, id, &novelty, err));
	block->tag = SL_BLOCK_PLAIN;
	if (sl_trail_may_break_at(block) || sl_probe_find(board, process, block, 0) < block->length)
		block->tag = SL_BLOCK_WATCHED;
	*news = novelty.region || novelty.code;
	if (!*news)
		return SL_OK;
	sl_cpu_interrupt(board, cpu, SL_EXCEPTION_INSTRUCTION_FAULT);
	if (novelty.replaces)
		sl_cpu_fence(board, cpu);
	if (novelty.region)
		announce_region(board, cpu, sl_space_region(&process->space, block->address));
	if (novelty.code)
		sl_perf_text_poke(board->perf, cpu->number, block->address, block->code,
				  block->length * SL_A64_SIZE);
	board->side_band_time = ++cpu->time;
	return SL_OK;
}

/* Ends the stretch before the next probe that would fire in it. */
static void stop_at_probes(struct sl_board *board, struct sl_guest_thread *thread,
			   struct sl_trail_stretch *stretch)
{
	const struct sl_run *run = &stretch->run;
	const struct sl_block *first = &run->blocks[run->path[0]];
	struct sl_thread_stack *stack = thread->stack;

	if (first->tag == SL_BLOCK_WATCHED)
		sl_stretch_cut(stretch, 1,
			       sl_probe_find(board, thread->process, first, run->from + 1));
	if (!stack || !stack->open.count)
		return;
	/* Only the stack can tell which branch leaves a frame, so it goes ahead of the hardware. */
	sl_stack_follow(thread, run, run->count);
	if (stack->returns_due && stack->position - thread->trail.tap->blocks < run->count) {
		size_t count = stack->position - thread->trail.tap->blocks;

		sl_stretch_cut(stretch, count, run->blocks[run->path[count - 1]].length);
	}
}

static void retire(struct sl_board *board, struct sl_cpu *cpu, struct sl_trail_stretch *stretch)
{
	struct sl_run *run = &stretch->run;
	uint64_t planned = run->instructions;

	run->time = cpu->time;
	sl_soc_run(board->soc, cpu->number, run);
	if (run->instructions != planned)
		stretch->raises = stretch->loses_track = false;
	board->instructions += run->instructions;
	spend(cpu, run->cycles);
	cpu->sample_pc = sl_block_address(&run->blocks[run->path[run->count - 1]], run->to - 1);
	/* A sample of a call or return sees the stack as it was before it. */
	sl_stack_follow(cpu->thread, run, run->count - 1);
}

static void execute(struct sl_board *board, struct sl_cpu *cpu, struct sl_trail_stretch *stretch)
{
	struct sl_guest_thread *thread = cpu->thread;

	if (stretch->run.count)
		stop_at_probes(board, thread, stretch);
	enter(board, cpu);
	if (stretch->run.count)
		retire(board, cpu, stretch);
	thread->pc = stretch->run.next;
	thread->probed_pc = 0;
	if (stretch->raises)
		sl_cpu_interrupt(board, cpu, stretch->exception);
	if (stretch->loses_track)
		sl_soc_lose_track(board->soc, cpu->number);
	sl_cpu_serve(board, cpu);
	cpu->sample_pc = 0;
	sl_stack_follow(thread, &stretch->run, stretch->run.count);
	sl_trail_advance(&thread->trail, stretch);
}

/* Whatever calls the perf core is a step of its own, as it changes what may run next. */
static enum sl_status run_stretch(struct sl_board *board, struct sl_cpu *cpu,
				  struct sl_trail_stretch *stretch, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	const struct sl_block *first = &stretch->run.blocks[stretch->ids[0]];
	unsigned int from = stretch->run.from;
	bool news = false;

	if (sl_syscall_skip_repeat(thread, first))
		return SL_OK;
	thread->pc = sl_block_address(first, from);
	if (first->tag == SL_BLOCK_NEW)
		SL_TRY(admit(board, cpu, stretch->ids[0], &news, err));
	if (news)
		return SL_OK;
	if (first->tag == SL_BLOCK_WATCHED && thread->probed_pc != thread->pc &&
	    sl_probe_find(board, thread->process, first, from) == from)
		return sl_probe_fire_entries(board, cpu, err);
	execute(board, cpu, stretch);
	return SL_OK;
}

static enum sl_status take_step(struct sl_board *board, struct sl_cpu *cpu, size_t blocks,
				enum sl_turn *step, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	struct sl_trail_stretch *stretch = &board->stretch;

	SL_TRY(sl_trail_next(&thread->trail,
			     (struct sl_allowance){ blocks, cycles_left(board, cpu) }, stretch,
			     err));
	if (stretch->kind == SL_STRETCH_RUN)
		return run_stretch(board, cpu, stretch, err);
	if (stretch->kind == SL_STRETCH_EVENT)
		return sl_syscall_handle_event(board, cpu, &stretch->event, step, err);
	*step = thread->in_call ? sl_syscall_await(thread) : SL_TURN_STARVED;
	return SL_OK;
}

enum sl_status sl_cpu_step(struct sl_board *board, struct sl_cpu *cpu, enum sl_turn *step,
			   struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	size_t blocks = blocks_that_fit(board, cpu);

	*step = blocks ? SL_TURN_PROGRESS : SL_TURN_NEEDS_READER;
	if (!blocks)
		return SL_OK;
	if (thread->stack && thread->stack->returns_due &&
	    thread->stack->position <= thread->trail.tap->blocks) {
		sl_probe_fire_returns(board, cpu);
		return SL_OK;
	}
	sl_tap_refresh(thread->trail.tap);
	if (thread->trail.tap->damaged)
		return sl_fail_feed(err);
	SL_TRY(take_step(board, cpu, blocks, step, err));
	if (*step == SL_TURN_ENDED)
		return SL_OK;
	if (*step != SL_TURN_PROGRESS)
		SL_TRY(sl_code_read(thread->trail.code, thread->trail.tap, err));
	sl_tap_release(thread->trail.tap, *step != SL_TURN_PROGRESS);
	return SL_OK;
}
