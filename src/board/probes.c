/* Probes on a function's entry and return. The program is not patched: runs just end there. */
#include "board/machine.h"

/* Each block learns anew whether it has a probe. */
static void forget_tags(struct sl_board *board)
{
	SL_VEC_EACH(thread, &board->threads)
		SL_VEC_EACH(block, &(*thread)->process->code->blocks)
			if (block->tag != SL_BLOCK_UNKNOWN)
				block->tag = SL_BLOCK_NEW;
}

enum sl_status sl_probe_insert(struct sl_perf_host *host, const struct sl_probe *about,
			       struct sl_error *err)
{
	struct sl_board *board = sl_board_of(host);
	struct stat file;

	if (stat(about->path, &file) != 0)
		return sl_fail_errno(err, "cannot put a probe in %s", about->path);
	if (!sl_vec_push(&board->probes,
			 (struct sl_placed_probe){ about, file.st_dev, file.st_ino }))
		return sl_fail_memory(err);
	forget_tags(board);
	return SL_OK;
}

void sl_probe_remove(struct sl_perf_host *host, const struct sl_probe *about)
{
	struct sl_board *board = sl_board_of(host);

	for (size_t i = board->probes.count; i-- > 0;)
		if (board->probes.items[i].about == about)
			sl_vec_remove(&board->probes, i);
	SL_VEC_EACH(thread, &board->threads) {
		struct sl_thread_stack *stack = (*thread)->stack;

		for (size_t i = stack ? stack->open.count : 0; i-- > 0;)
			if (stack->open.items[i].probe == about)
				sl_vec_remove(&stack->open, i);
	}
}

/* How many bytes past @address the probe is; huge if it is not ahead in the same file. */
static uint64_t distance_to(const struct sl_placed_probe *probe, const struct sl_region *region,
			    uint64_t address)
{
	if (!region || !region->binary || region->binary->identity.st_ino != probe->inode ||
	    region->binary->identity.st_dev != probe->device)
		return UINT64_MAX;
	return probe->about->offset - sl_region_offset(region, address);
}

unsigned int sl_probe_find(const struct sl_board *board, const struct sl_guest_process *process,
			   const struct sl_block *block, unsigned int from)
{
	const struct sl_region *region =
		board->probes.count ? sl_space_region(&process->space, block->address) : NULL;
	uint64_t first = block->length;

	SL_VEC_EACH(probe, &board->probes) {
		uint64_t index = distance_to(probe, region, block->address) / SL_A64_SIZE;

		if (index >= from && index < first)
			first = index;
	}
	return (unsigned int)first;
}

static enum sl_status open_call(struct sl_thread_stack *stack, const struct sl_probe *probe,
				struct sl_error *err)
{
	struct sl_frame *frame = stack->calls.live.top;
	size_t count = stack->open.count;

	if (!frame->word)
		frame->word = ++stack->last_word;
	if (count && stack->open.items[count - 1].probe == probe &&
	    stack->open.items[count - 1].frame == frame->word)
		stack->open.items[count - 1].count++;
	else if (!sl_vec_push(&stack->open, (struct sl_open_call){ probe, frame->word, 1 }))
		return sl_fail_memory(err);
	return SL_OK;
}

enum sl_status sl_probe_fire_entries(struct sl_board *board, struct sl_cpu *cpu,
				     struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	const struct sl_region *region = sl_space_region(&thread->process->space, thread->pc);

	thread->probed_pc = thread->pc;
	sl_cpu_interrupt(board, cpu, SL_EXCEPTION_INSTRUCTION_DEBUG);
	SL_VEC_EACH(probe, &board->probes) {
		if (distance_to(probe, region, thread->pc) >= SL_A64_SIZE)
			continue;
		if (!probe->about->on_return)
			sl_perf_probe_hit(board->perf, cpu->number, probe->about);
		else if (thread->stack)
			SL_TRY(open_call(thread->stack, probe->about, err));
	}
	return SL_OK;
}

void sl_probe_fire_returns(struct sl_board *board, struct sl_cpu *cpu)
{
	struct sl_thread_stack *stack = cpu->thread->stack;

	sl_cpu_interrupt(board, cpu, SL_EXCEPTION_INSTRUCTION_DEBUG);
	for (size_t i = stack->open.count; i-- > 0;) {
		struct sl_open_call call = stack->open.items[i];

		if (call.frame)
			continue;
		sl_vec_remove(&stack->open, i);
		while (call.count--)
			sl_perf_probe_hit(board->perf, cpu->number, call.probe);
	}
	stack->returns_due = false;
}

void sl_probe_abandon_calls(struct sl_board *board, struct sl_cpu *cpu)
{
	struct sl_thread_stack *stack = cpu->thread->stack;

	if (!stack)
		return;
	SL_VEC_EACH(call, &stack->open)
		call->frame = 0;
	sl_probe_fire_returns(board, cpu);
}
