#include "arch/stack_switch.h"

#include <string.h>

#include "base/bytes.h"

#define FRAME_POINTER 29
#define LINK_REGISTER 30
#define STACK_POINTER 31

#define RD	  SL_BITS(4, 0)
#define RN	  SL_BITS(9, 5)
#define RT2	  SL_BITS(14, 10)
#define ADR_WORDS SL_BITS(23, 5)

#define LABEL_REACH 64
#define EXITS_REACH 4096

enum sl_go_role sl_go_role_of(const char *name)
{
	static const struct {
		const char *name;
		enum sl_go_role role;
	} known[] = {
		{ "mcall", SL_GO_MCALL },	{ "morestack", SL_GO_MORESTACK },
		{ "newstack", SL_GO_NEWSTACK }, { "goschedImpl", SL_GO_YIELD },
		{ "preemptPark", SL_GO_YIELD }, { "recovery", SL_GO_RECOVERY },
		{ "gogo", SL_GO_GOGO },		{ "asyncPreempt", SL_GO_PREEMPT },
	};
	size_t length;

	if (!name || (name[0] != 'r' && name[0] != 'g'))
		return SL_GO_OTHER;
	if (strncmp(name, "runtime.", strlen("runtime.")) != 0)
		return strcmp(name, "gogo") == 0 ? SL_GO_GOGO : SL_GO_OTHER;
	name += strlen("runtime.");
	length = strcspn(name, ".");
	if (name[length] && strcmp(name + length, ".abi0") != 0)
		return SL_GO_OTHER;
	for (size_t i = 0; i < SL_COUNT(known); i++)
		if (strncmp(known[i].name, name, length) == 0 && !known[i].name[length])
			return known[i].role;
	return SL_GO_OTHER;
}

/* ADD or SUB with an immediate, of which a MOV to or from the stack pointer is one. */
static bool adds_immediate(uint32_t opcode)
{
	return (opcode & 0xbf800000) == 0x91000000;
}

static bool sets_stack_pointer(uint32_t opcode)
{
	return SL_GET(RD, opcode) == STACK_POINTER && adds_immediate(opcode) &&
	       SL_GET(RN, opcode) != STACK_POINTER;
}

static bool loads_other_stack(uint32_t opcode)
{
	return sets_stack_pointer(opcode) && SL_GET(RN, opcode) != FRAME_POINTER;
}

static bool copies_stack_pointer(uint32_t opcode)
{
	return adds_immediate(opcode) && SL_GET(RN, opcode) == STACK_POINTER &&
	       SL_GET(RD, opcode) != STACK_POINTER;
}

static bool loads_link_register(uint32_t opcode)
{
	const bool is_pair = (opcode & 0xfe400000) == 0xa8400000;
	const bool is_single = (opcode & 0xfec00000) == 0xf8400000;

	return ((is_pair || is_single) && SL_GET(RD, opcode) == LINK_REGISTER) ||
	       (is_pair && SL_GET(RT2, opcode) == LINK_REGISTER);
}

/* A call, a return or an unconditional jump. */
static bool always_branches(uint32_t opcode)
{
	const uint32_t class = sl_a64_may_branch(opcode) ? sl_a64_flow(opcode).class : 0;

	return class & SL_A64_BRANCH && !(class & SL_A64_CONDITIONAL);
}

static size_t readable_before(const struct sl_code_site *site)
{
	return site->code ? SL_MIN(site->before, SL_SWITCH_REACH / SL_A64_SIZE) : 0;
}

/*
 * How far back the instruction is that ran before the one at @index, which is also counted back; 0
 * if that cannot be told. Code after a jump is reached by a conditional branch over it, as where
 * glibc's setcontext() passes its loop for the guarded control stack.
 */
static size_t step_back(const struct sl_code_site *site, size_t index)
{
	const size_t reach = readable_before(site);
	uint32_t opcode;

	if (index >= reach)
		return 0;
	opcode = sl_load32(site->code - (index + 1) * SL_A64_SIZE);
	if (!always_branches(opcode))
		return index + 1;
	if (sl_a64_flow(opcode).class != SL_A64_DIRECT)
		return 0;
	for (size_t i = index + 2; i <= reach; i++) {
		const struct sl_a64_flow flow =
			sl_a64_flow(sl_load32(site->code - i * SL_A64_SIZE));

		if (flow.class & SL_A64_CONDITIONAL &&
		    flow.offset == (int32_t)((i - index) * SL_A64_SIZE))
			return i;
	}
	return 0;
}

/*
 * Reads back from the branch. A return must have saved the old stack pointer, with no call since:
 * otherwise it only borrowed a stack for that call, and is now back on its own.
 */
bool sl_switches_stack(const struct sl_code_site *site, bool is_return)
{
	bool loaded = false;
	bool has_link = site->code && SL_GET(RN, sl_load32(site->code)) == LINK_REGISTER;

	for (size_t i = step_back(site, 0); i; i = step_back(site, i)) {
		const uint32_t opcode = sl_load32(site->code - i * SL_A64_SIZE);

		if (!loaded && sets_stack_pointer(opcode) && !loads_other_stack(opcode))
			return false;
		if (loaded && copies_stack_pointer(opcode))
			return true;
		loaded |= loads_other_stack(opcode);
		has_link |= loads_link_register(opcode);
	}
	return loaded && has_link && !is_return;
}

/* It saves that address with an ADR. */
uint64_t sl_switch_label(const struct sl_code_site *site)
{
	for (size_t i = 1; i <= readable_before(site); i++) {
		const uint32_t opcode = sl_load32(site->code - i * SL_A64_SIZE);
		const uint64_t distance = (SL_GET(ADR_WORDS, opcode) - i) * SL_A64_SIZE;

		if (always_branches(opcode))
			break;
		if ((opcode & 0xff000000) == 0x10000000 && distance && distance <= LABEL_REACH)
			return distance;
	}
	return 0;
}

/* Each exit calls code just before it, which stores the link register to say which one it was. */
bool sl_exits_luajit_trace(const struct sl_code_site *site, uint64_t address,
			   uint64_t return_address)
{
	const uint32_t str_x30_at_sp = 0xf90003fe;

	return site->is_generated && site->previous == str_x30_at_sp &&
	       return_address - address <= EXITS_REACH;
}

bool sl_may_switch_stack(const char *name, const uint8_t *code, size_t size)
{
	for (size_t at = 0; code && at + SL_A64_SIZE <= size; at += SL_A64_SIZE)
		if (loads_other_stack(sl_load32(code + at)))
			return true;
	return sl_go_role_of(name) != SL_GO_OTHER;
}
