#include "arch/run.h"

struct sl_block sl_block_make(uint64_t address, const uint32_t *code, unsigned int length)
{
	struct sl_a64_flow flow = sl_a64_flow(code[length - 1]);
	unsigned int loads = 0, stores = 0;

	for (unsigned int i = 0; i < length; i++) {
		unsigned int memory = sl_a64_memory(code[i]);

		loads += (memory & SL_A64_LOAD) != 0;
		stores += (memory & SL_A64_STORE) != 0;
	}
	return (struct sl_block){
		.address = address,
		.code = code,
		.offset = flow.offset,
		.class = (uint16_t)flow.class,
		.length = (uint16_t)length,
		.loads = (uint16_t)loads,
		.stores = (uint16_t)stores,
	};
}

struct sl_block sl_block_slice(const struct sl_block *block, unsigned int from, unsigned int to)
{
	if (from == 0 && to == block->length)
		return *block;
	return sl_block_make(sl_block_address(block, from), block->code + from, to - from);
}

static void count_instructions(struct sl_run *run)
{
	uint64_t instructions = run->to;

	for (size_t i = 0; i + 1 < run->count; i++)
		instructions += run->blocks[run->path[i]].length;
	run->instructions = instructions - run->from;
}

size_t sl_run_accesses_before(const struct sl_run *run, size_t index, unsigned int at)
{
	size_t first = 0;

	for (size_t count = run->access_count; count > 0;) {
		const struct sl_access *middle = &run->accesses[first + count / 2];
		size_t its_index = (uint32_t)(middle->position - run->position);
		bool before = its_index < index || (its_index == index && middle->index < at);

		first = before ? first + count / 2 + 1 : first;
		count = before ? (count - 1) / 2 : count / 2;
	}
	return first;
}

void sl_run_cut(struct sl_run *run, size_t count, unsigned int to)
{
	const struct sl_block *last = &run->blocks[run->path[count - 1]];

	if (to < last->length)
		run->next = sl_block_address(last, to);
	else if (count < run->count)
		run->next = run->blocks[run->path[count]].address;
	run->count = count;
	run->to = to;
	run->access_count = sl_run_accesses_before(run, count - 1, to);
	count_instructions(run);
}
