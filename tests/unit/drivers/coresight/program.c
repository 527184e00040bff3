#include "unit/drivers/coresight/program.h"

#include "support/test.h"

enum opcode {
	ADD = 0x11000400,
	B = 0x14000000,
	B_NE = 0x54000001,
};

#define BL    0x94000000U
#define BR    0xd61f0020U
#define BLR   0xd63f0020U
#define RET   0xd65f03c0U
#define RETAA 0xd65f0bffU
#define ISB   0xd5033fdfU
#define SVC   0xd4000001U

static uint32_t choose_ending(uint64_t *seed)
{
	static const uint32_t usual[] = { ADD,	B_NE, B_NE, B_NE, B_NE, B_NE, B_NE, B_NE,  B_NE,
					  B_NE, B,    BL,   BL,	  BLR,	RET,  RET,  RETAA, BR };

	if (test_random(seed, 40) == 0)
		return ISB;
	return usual[test_random(seed, SL_COUNT(usual))];
}

/* Jumps go forward, so that no loop is endless. Some conditional branches are tight loops. */
static unsigned int choose_target(uint32_t ending, unsigned int index, uint64_t *seed)
{
	if (ending == B || ending == BL)
		return index + 1 + (unsigned int)test_random(seed, REGION_BLOCKS - 1 - index);
	return test_random(seed, 8) ? (unsigned int)test_random(seed, REGION_BLOCKS) : index;
}

static void make_region(struct program *program, unsigned int number, uint64_t *seed)
{
	struct region *region = &program->regions[number];
	unsigned int starts[REGION_BLOCKS + 1] = { 0 }, first = number * REGION_BLOCKS;

	for (unsigned int i = 0; i < REGION_WORDS; i++)
		region->code[i] = ADD;
	for (unsigned int i = 0; i < REGION_BLOCKS; i++)
		starts[i + 1] = starts[i] + 1 + (unsigned int)test_random(seed, 5);
	for (unsigned int i = 0; i < REGION_BLOCKS; i++) {
		uint32_t ending = i == REGION_BLOCKS - 1 ? BR : choose_ending(seed);
		unsigned int last = starts[i + 1] - 1, target = choose_target(ending, i, seed);
		uint32_t distance = starts[target] - last;

		if (number == 0 && i == REGION_BLOCKS / 2)
			ending = SVC;
		else if (ending == B || ending == BL)
			ending |= distance & SL_BITS(25, 0);
		else if (ending == B_NE)
			ending |= SL_FIELD(SL_BITS(23, 5), distance);
		region->code[last] = ending;
		program->blocks[first + i] =
			sl_block_make(region->address + starts[i] * SL_A64_SIZE,
				      region->code + starts[i], starts[i + 1] - starts[i]);
		program->blocks[first + i].tag = (uint16_t)(first + target);
	}
}

void program_make(struct program *program, uint64_t *seed)
{
	static const uint64_t addresses[] = { 0x40fe00, 0x7f9000, 0xffffa0b1fd00 };

	for (unsigned int i = 0; i < PROGRAM_REGIONS; i++) {
		program->regions[i].address = addresses[i];
		make_region(program, i, seed);
	}
}

const struct region *program_region(const struct program *program, uint64_t address)
{
	for (size_t i = 0; i < PROGRAM_REGIONS; i++)
		if (address - program->regions[i].address < sizeof(program->regions[i].code))
			return &program->regions[i];
	return NULL;
}

uint32_t program_opcode(const struct program *program, uint64_t address)
{
	const struct region *region = program_region(program, address);

	assert_non_null(region);
	return region->code[(address - region->address) / SL_A64_SIZE];
}

uint64_t walker_pc(const struct walker *walker, const struct program *program)
{
	return sl_block_address(&program->blocks[walker->block], walker->from);
}

static uint32_t successor(struct walker *walker, const struct sl_block *block, uint64_t *seed)
{
	uint32_t next = walker->block + 1;

	if (block->class & SL_A64_CALL)
		walker->stack[walker->depth++ % SL_COUNT(walker->stack)] = next;
	if (block->class & SL_A64_CONDITIONAL)
		return test_random(seed, block->tag == walker->block ? 14 : 2) ? block->tag : next;
	if (block->class & SL_A64_DIRECT)
		return block->tag;
	if (block->class & SL_A64_RETURN && walker->depth && test_random(seed, 16))
		return walker->stack[--walker->depth % SL_COUNT(walker->stack)];
	return block->class & SL_A64_INDIRECT ? (uint32_t)test_random(seed, PROGRAM_BLOCKS) : next;
}

struct sl_run walker_run(struct walker *walker, const struct program *program, size_t blocks,
			 uint64_t *seed)
{
	struct sl_run run = { program->blocks, walker->path, .from = walker->from };

	for (bool goes_on = true; goes_on;) {
		const struct sl_block *block = &program->blocks[walker->block];

		walker->path[run.count++] = walker->block;
		goes_on = run.count < SL_MIN(blocks, WALK_MOST) && !(block->class & SL_A64_SYSCALL);
		run.to = block->length;
		if (!goes_on)
			run.to -= (unsigned int)test_random(seed, block->length - walker->from);
		walker->from = run.to % block->length;
		if (!walker->from)
			walker->block = successor(walker, block, seed);
	}
	run.next = walker_pc(walker, program);
	sl_run_cut(&run, run.count, run.to);
	return run;
}
