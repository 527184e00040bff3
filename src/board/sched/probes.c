#include "board/sched/probes.h"

#include "board/sched/scheduler.h"
#include "board/sched/stack.h"

/* Makes every block NEW, so that it is searched for probes when it next runs. */
static void reset_tags(struct sl_scheduler *sched)
{
	SL_VEC_EACH(thread, &sched->threads)
		SL_VEC_EACH(block, &(*thread)->process->table->blocks)
			if (block->tag != SL_BLOCK_UNKNOWN)
				block->tag = SL_BLOCK_NEW;
}

enum sl_status sl_probe_insert(struct sl_perf_host *host, const struct sl_probe *about,
			       struct sl_error *err)
{
	struct sl_scheduler *sched = sl_scheduler_of(host);
	struct stat file;

	if (stat(about->path, &file) != 0)
		return sl_fail_errno(err, "cannot put a probe in %s", about->path);
	if (!sl_vec_push(&sched->probes,
			 (struct sl_inserted_probe){ about, { file.st_dev, file.st_ino } }))
		return sl_fail_memory(err);
	reset_tags(sched);
	return SL_OK;
}

void sl_probe_remove(struct sl_perf_host *host, const struct sl_probe *about)
{
	struct sl_scheduler *sched = sl_scheduler_of(host);

	for (size_t i = sched->probes.count; i-- > 0;)
		if (sched->probes.items[i].about == about)
			sl_vec_remove(&sched->probes, i);
	SL_VEC_EACH(thread, &sched->threads) {
		struct sl_guest_stack *stack = (*thread)->stack;

		for (size_t i = stack ? stack->open.count : 0; i-- > 0;)
			if (stack->open.items[i].probe == about)
				sl_vec_remove(&stack->open, i);
	}
}

/* How many bytes past @address the probe is; huge if it is not ahead in the same file. */
static uint64_t distance_to(const struct sl_inserted_probe *probe,
			    const struct sl_task_mapping *mapping, uint64_t address)
{
	if (!mapping || !mapping->file || !sl_file_id_equal(mapping->file->id, probe->file))
		return UINT64_MAX;
	return probe->about->offset - sl_task_mapping_offset(mapping, address);
}

unsigned int sl_probe_find(const struct sl_scheduler *sched, const struct sl_guest_process *process,
			   const struct sl_block *block, unsigned int from)
{
	const struct sl_task_mapping *mapping =
		sched->probes.count
			? sl_task_mappings_find(&process->space.mappings, block->address)
			: NULL;
	uint64_t first = block->length;

	SL_VEC_EACH(probe, &sched->probes) {
		uint64_t index = distance_to(probe, mapping, block->address) / SL_A64_SIZE;

		if (index >= from && index < first)
			first = index;
	}
	return (unsigned int)first;
}

/* Only the stack can tell which branch leaves a probed frame, so it goes ahead of the hardware. */
static size_t blocks_to_next_return(struct sl_guest_thread *thread, const struct sl_run *run)
{
	sl_guest_stack_follow(thread, run, run->count);
	return thread->stack->returns_due ? thread->stack->position - thread->builder.reader->blocks
					  : run->count;
}

/* For when the stack may not go ahead, because it may be copied inside the run. */
static size_t blocks_to_next_frame_change(const struct sl_run *run)
{
	for (size_t i = 0; i < run->count; i++)
		if (run->blocks[run->path[i]].class & (SL_A64_CALL | SL_A64_INDIRECT))
			return i + 1;
	return run->count;
}

void sl_probe_cut_run(struct sl_scheduler *sched, struct sl_guest_thread *thread,
		      struct sl_feed_item *item)
{
	const struct sl_run *run = &item->run;
	const struct sl_block *first = &run->blocks[run->path[0]];
	struct sl_guest_stack *stack = thread->stack;
	size_t count;

	if (first->tag == SL_BLOCK_WATCHED)
		sl_feed_item_cut(item, 1,
				 sl_probe_find(sched, thread->process, first, run->from + 1));
	if (!stack || !stack->open.count)
		return;
	count = sl_guest_stack_is_watched(sched, &sched->cpus[thread->cpu])
			? blocks_to_next_frame_change(run)
			: blocks_to_next_return(thread, run);
	if (count < run->count)
		sl_feed_item_cut(item, count, run->blocks[run->path[count - 1]].length);
}

static enum sl_status open_call(struct sl_guest_stack *stack, const struct sl_probe *probe,
				struct sl_error *err)
{
	struct sl_frame *frame = stack->calls.live.top;
	size_t count = stack->open.count;

	if (!frame->word)
		frame->word = ++stack->last_word;
	if (count && stack->open.items[count - 1].probe == probe &&
	    stack->open.items[count - 1].frame == frame->word)
		stack->open.items[count - 1].count++;
	else if (!sl_vec_push(&stack->open, (struct sl_probed_call){ probe, frame->word, 1 }))
		return sl_fail_memory(err);
	return SL_OK;
}

enum sl_status sl_probe_fire_entries(struct sl_scheduler *sched, struct sl_cpu *cpu,
				     struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	const struct sl_task_mapping *mapping =
		sl_task_mappings_find(&thread->process->space.mappings, thread->pc);

	thread->probed_pc = thread->pc;
	sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_INSTRUCTION_DEBUG);
	SL_VEC_EACH(probe, &sched->probes) {
		if (distance_to(probe, mapping, thread->pc) >= SL_A64_SIZE)
			continue;
		if (!probe->about->on_return)
			sl_perf_probe_hit(sched->perf, cpu->number, probe->about);
		else if (thread->stack)
			SL_TRY(open_call(thread->stack, probe->about, err));
	}
	return SL_OK;
}

void sl_probe_fire_returns(struct sl_scheduler *sched, struct sl_cpu *cpu)
{
	struct sl_guest_stack *stack = cpu->thread->stack;

	sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_INSTRUCTION_DEBUG);
	for (size_t i = stack->open.count; i-- > 0;) {
		struct sl_probed_call call = stack->open.items[i];

		if (call.frame)
			continue;
		sl_vec_remove(&stack->open, i);
		while (call.count--)
			sl_perf_probe_hit(sched->perf, cpu->number, call.probe);
	}
	stack->returns_due = false;
}

void sl_probe_abandon_calls(struct sl_scheduler *sched, struct sl_cpu *cpu)
{
	struct sl_guest_stack *stack = cpu->thread->stack;

	if (!stack)
		return;
	SL_VEC_EACH(call, &stack->open)
		call->frame = 0;
	sl_probe_fire_returns(sched, cpu);
}
