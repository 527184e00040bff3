/* A processor that runs its kernel too, as under a virtual machine. */
#include "unit/drivers/coresight/judge.h"

#define NOP  0xd503201fU
#define SVC  0xd4000001U
#define ERET 0xd69f03e0U

static void execute(struct lab *lab, uint8_t level, const struct sl_block *block, uint64_t next)
{
	const struct sl_context context = { .id = LAB_PID, .level = level };
	const uint32_t first = 0;
	struct sl_op ops[8];
	const struct sl_op *const table = ops;
	struct sl_run run = { block, &first, 1, .to = block->length, .next = next, .ops = &table };

	sl_op_decode(block->code, block->length, ops);
	sl_soc_enter(lab->soc, 0, &context, block->address, ++lab->now);
	sl_soc_run(lab->soc, 0, &run, (struct sl_time_slot){ lab->now, UINT64_MAX });
}

/*
 * Two instructions of a program, three of the kernel, and one more of the program. Before that one,
 * @interrupts run the kernel's three again.
 */
static struct verdict *trace_system_call(struct lab *lab, struct lab_options options,
					 int interrupts)
{
	static const uint32_t call[] = { NOP, SVC, NOP }, handler[] = { NOP, NOP, ERET };
	struct region *user = &lab->program.regions[0], *kernel = &lab->program.regions[2];
	struct sl_block blocks[3];

	kernel->address = 0xffff800080010400;
	memcpy(user->code, call, sizeof(call));
	memcpy(kernel->code, handler, sizeof(handler));
	blocks[0] = sl_block_make(user->address, user->code, 2);
	blocks[1] = sl_block_make(kernel->address, kernel->code, 3);
	blocks[2] = sl_block_make(user->address + 8, user->code + 2, 1);

	assert_ok(lab_open(lab, options, 0));
	lab_switch(lab, 0, 0);
	execute(lab, 0, &blocks[0], blocks[2].address);
	sl_soc_exception(lab->soc, 0, SL_EXCEPTION_CALL, blocks[2].address, lab->now);
	execute(lab, 1, &blocks[1], blocks[2].address);
	for (int i = 0; i < interrupts; i++) {
		sl_soc_enter(lab->soc, 0, &(struct sl_context){ .id = LAB_PID }, blocks[2].address,
			     lab->now);
		sl_soc_exception(lab->soc, 0, SL_EXCEPTION_IRQ, blocks[2].address, lab->now);
		execute(lab, 1, &blocks[1], blocks[2].address);
	}
	execute(lab, 0, &blocks[2], sl_block_end(&blocks[2]));
	sl_soc_exception(lab->soc, 0, SL_EXCEPTION_IRQ, sl_block_end(&blocks[2]), lab->now);
	lab_finish(lab);
	return judge_by_opencsd(lab);
}

TEST(a_system_call_is_traced_through_the_kernel_with_no_gap)
{
	struct lab *lab = lab_new("etm0>etr0", 1);
	struct verdict *verdict = trace_system_call(lab, (struct lab_options){ 0 }, 0);

	assert_int_equal(verdict->cpus[0].path.count, 6);
	assert_int_equal(verdict->cpus[0].path.items[2].address, 0xffff800080010400);
	assert_int_equal(verdict->headers[SL_ETM4_TRACE_ON], 1);
	assert_int_equal(verdict->headers[SL_ETM4_EXCEPTION_RETURN], 1);
	verdict_free(verdict);
	lab_free(lab);
}

TEST(an_interrupt_straight_after_an_exception_return_leaves_no_gap)
{
	struct lab *lab = lab_new("etm0>etr0", 1);
	struct verdict *verdict = trace_system_call(lab, (struct lab_options){ 0 }, 2);

	assert_int_equal(verdict->cpus[0].path.count, 12);
	assert_int_equal(verdict->headers[SL_ETM4_TRACE_ON], 1);
	assert_int_equal(verdict->headers[SL_ETM4_EXCEPTION], 4);
	assert_int_equal(verdict->headers[SL_ETM4_EXCEPTION_RETURN], 3);
	verdict_free(verdict);
	lab_free(lab);
}

TEST(an_excluded_level_is_left_out)
{
	static const char *const boards[] = { "etm0>etr0", "ete0 trbe0" };

	for (size_t i = 0; i < 2 * SL_COUNT(boards); i++) {
		struct lab *lab = lab_new(boards[i / 2], 1);
		struct verdict *verdict = trace_system_call(
			lab,
			(struct lab_options){ .exclude_kernel = i % 2, .exclude_user = !(i % 2) },
			0);

		assert_int_equal(verdict->cpus[0].path.count, 3);
		SL_VEC_EACH(step, &verdict->cpus[0].path)
			assert_int_equal(step->address >> 63, !(i % 2));
		verdict_free(verdict);
		lab_free(lab);
	}
}
