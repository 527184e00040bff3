#include "board/sched/step.h"

#include <sys/mman.h>

#include "board/sched/allocations.h"
#include "board/sched/drain.h"
#include "board/sched/feed_events.h"
#include "board/sched/scheduler.h"
#include "board/sched/stack.h"

/* The perf core learns of a block's mapping, or of its bytes, as if in a page fault. */
static void write_side_band(struct sl_scheduler *sched, struct sl_cpu *cpu,
			    const struct sl_block *block, struct sl_space_update update)
{
	const sl_task_mappings *mappings = &cpu->thread->process->space.mappings;

	sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_INSTRUCTION_FAULT);
	if (update.replaces)
		sl_drain_for_new_code(sched, cpu);
	if (update.new_mapping)
		sl_perf_mmap(sched->perf, cpu->number,
			     sl_task_mappings_find(mappings, block->address),
			     PROT_READ | PROT_EXEC);
	if (update.new_code)
		sl_perf_text_poke(sched->perf, cpu->number, block->address, block->code,
				  block->length * SL_A64_SIZE);
	sched->side_band_time = ++cpu->time;
}

/* Gives a NEW block its ops and its tag, and says in *@update what records it needs. */
static enum sl_status prepare_block(struct sl_scheduler *sched, struct sl_guest_process *process,
				    uint32_t id, struct sl_space_update *update,
				    struct sl_error *err)
{
	struct sl_block *block = &process->table->blocks.items[id];

	SL_TRY(sl_guest_space_add_block(&process->space, &sched->images, process->table, id, update,
					err));
	if (sl_soc_is_timed(sched->soc))
		SL_TRY(sl_block_table_decode(process->table, id, err));
	block->tag = SL_BLOCK_PLAIN;
	if (sl_run_builder_must_check(block) ||
	    sl_probe_find(sched, process, block, 0) < block->length)
		block->tag = SL_BLOCK_WATCHED;
	return SL_OK;
}

static void retire(struct sl_scheduler *sched, struct sl_cpu *cpu, struct sl_feed_item *item)
{
	struct sl_run *run = &item->run;
	uint64_t planned = run->instructions;
	const struct sl_time_slot slot = {
		cpu->time, SL_MIN(sched->round_end, sl_perf_deadline(sched->perf, cpu->number))
	};

	run->ops = cpu->thread->process->table->ops.items;
	run->watcher = sl_guest_stack_watcher(cpu->thread);
	cpu->time = sl_soc_run(sched->soc, cpu->number, run, slot)->end;
	if (run->instructions != planned)
		item->raises = item->loses_track = false;
	sched->instructions += run->instructions;
	cpu->sample_pc = sl_block_address(&run->blocks[run->path[run->count - 1]], run->to - 1);
	/* A sample of a call or return sees the stack as it was before it. */
	sl_guest_stack_follow(cpu->thread, run, run->count - 1);
}

static void execute(struct sl_scheduler *sched, struct sl_cpu *cpu, struct sl_feed_item *item)
{
	struct sl_guest_thread *thread = cpu->thread;

	if (item->run.count)
		sl_probe_cut_run(sched, thread, item);
	sl_cpu_enter(sched, cpu);
	if (item->run.count)
		retire(sched, cpu, item);
	thread->pc = item->run.next;
	thread->probed_pc = 0;
	if (item->raises)
		sl_cpu_interrupt(sched, cpu, item->exception);
	if (item->loses_track)
		sl_soc_lose_track(sched->soc, cpu->number);
	sl_cpu_serve(sched, cpu);
	cpu->sample_pc = 0;
	sl_guest_stack_follow(thread, &item->run, item->run.count);
	sl_run_builder_advance(&thread->builder, item);
}

/* A call into the perf core can start or stop events, so it takes a step by itself. */
static enum sl_status run_item(struct sl_scheduler *sched, struct sl_cpu *cpu,
			       struct sl_feed_item *item, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	const struct sl_block *first = &item->run.blocks[item->ids[0]];
	unsigned int from = item->run.from;
	struct sl_space_update update = { 0 };

	if (sl_syscall_skip_repeat(thread, first))
		return SL_OK;
	thread->pc = sl_block_address(first, from);
	if (first->tag == SL_BLOCK_NEW)
		SL_TRY(prepare_block(sched, thread->process, item->ids[0], &update, err));
	if (update.new_mapping || update.new_code) {
		write_side_band(sched, cpu, first, update);
		return SL_OK;
	}
	sl_guest_stack_go_on(thread);
	sl_allocations_report(sched, cpu);
	if (first->tag == SL_BLOCK_WATCHED && thread->probed_pc != thread->pc &&
	    sl_probe_find(sched, thread->process, first, from) == from)
		return sl_probe_fire_entries(sched, cpu, err);
	execute(sched, cpu, item);
	return SL_OK;
}

static enum sl_status take_step(struct sl_scheduler *sched, struct sl_cpu *cpu, size_t blocks,
				enum sl_step_result *step, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	struct sl_feed_item *item = &sched->item;

	blocks = SL_MIN(blocks, sl_allocations_ahead(thread));
	SL_TRY(sl_run_builder_next(&thread->builder, blocks, item, err));
	if (item->kind == SL_FEED_ITEM_RUN)
		return run_item(sched, cpu, item, err);
	if (item->kind == SL_FEED_ITEM_EVENT)
		return sl_handle_feed_event(sched, cpu, &item->event, step, err);
	*step = thread->in_syscall ? sl_syscall_await(sched, thread) : SL_STEP_STARVED;
	return SL_OK;
}

enum sl_status sl_cpu_step(struct sl_scheduler *sched, struct sl_cpu *cpu,
			   enum sl_step_result *step, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	size_t blocks = sl_drain_make_room(sched, cpu);

	*step = blocks ? SL_STEP_PROGRESS : SL_STEP_NEEDS_READER;
	if (!blocks)
		return SL_OK;
	if (thread->stack && thread->stack->returns_due &&
	    thread->stack->position <= thread->builder.reader->blocks) {
		sl_probe_fire_returns(sched, cpu);
		return SL_OK;
	}
	sl_feed_reader_refresh(thread->builder.reader);
	if (thread->builder.reader->damaged)
		return sl_fail_feed(err);
	/* In a short round, most of a long run would be built in vain. */
	SL_TRY(take_step(sched, cpu, SL_MIN(blocks, sched->round / 2 + 1), step, err));
	if (*step == SL_STEP_ENDED)
		return SL_OK;
	if (*step != SL_STEP_PROGRESS)
		SL_TRY(sl_block_table_read(thread->builder.table, thread->builder.reader, err));
	sl_feed_reader_release(thread->builder.reader, *step != SL_STEP_PROGRESS);
	return SL_OK;
}
