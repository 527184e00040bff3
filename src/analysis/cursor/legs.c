#include "analysis/cursor/legs.h"

#include "arch/a64.h"
#include "base/bits.h"
#include "base/bytes.h"
#include "base/search.h"

#define MAX_SYSTEM_CALLS 64 /* Of a leg. More would say nothing new. */

/* Costs. Below these, a few units only break ties. */
#define MISFIT	      SL_BIT64(34) /* No code, or no SVC, or not on the CPU. */
#define STARTED_TWICE SL_BIT64(33)
#define NOT_AT_ENTRY  SL_BIT64(32)
#define UNEXPECTED    SL_BIT64(21)
#define UNSEEN_START  SL_BIT64(20)
#define TOO_EXPENSIVE SL_BIT64(62)

/* A failure to load stays in the set of images, which the caller checks. */
static const struct sl_mapping *loaded_mapping(const struct sl_system *system,
					       const struct sl_exec_program *program,
					       uint64_t address)
{
	const struct sl_mapping *mapping =
		sl_address_space_at(&system->spaces, program->version.space, address);

	if (mapping && !mapping->patch)
		sl_image_load(mapping->image, NULL);
	return mapping;
}

static bool is_entry(const struct sl_mapping *mapping, uint64_t address)
{
	uint64_t linked;

	return sl_image_link_address(mapping->image, address - mapping->start + mapping->offset,
				     &linked) &&
	       linked == mapping->image->elf->header.e_entry;
}

bool sl_legs_begin(struct sl_legs *legs, const struct sl_system *system, uint64_t stretch,
		   uint64_t address)
{
	struct sl_leg leg = { .stretch = stretch };

	/* After a gap, a stretch goes on from somewhere else. */
	if (legs->all.count && sl_vec_last(&legs->all)->stretch == stretch)
		return true;
	for (size_t i = 0; i < legs->program_count; i++) {
		const struct sl_mapping *mapping =
			loaded_mapping(system, &legs->programs[i], address);

		leg.misfits[i] = !mapping;
		if (mapping && is_entry(mapping, address))
			leg.entries |= (uint16_t)SL_BIT(i);
	}
	return sl_vec_push(&legs->all, leg);
}

void sl_legs_note_system_call(struct sl_legs *legs, const struct sl_system *system,
			      uint64_t address)
{
	struct sl_leg *leg = sl_vec_last(&legs->all);

	if (leg->system_calls == MAX_SYSTEM_CALLS)
		return;
	leg->system_calls++;
	address -= SL_A64_SIZE;
	for (size_t i = 0; i < legs->program_count; i++) {
		const struct sl_mapping *mapping =
			loaded_mapping(system, &legs->programs[i], address);
		const uint8_t *code =
			mapping ? sl_mapping_bytes(mapping, address, SL_A64_SIZE) : NULL;

		/* The code of a missing file may be anything. */
		if (code ? !(sl_a64_flow(sl_load32(code)).class & SL_A64_SYSCALL)
			 : !mapping || mapping->image->code.count)
			leg->misfits[i]++;
	}
}

bool sl_legs_note_stay(struct sl_legs *legs, uint64_t from, uint64_t until, bool moved)
{
	for (size_t i = 0; i < legs->program_count && until > legs->after; i++) {
		struct sl_exec_program *program = &legs->programs[i];

		if (from > program->until || until <= program->from)
			continue;
		if ((moved || !program->had_cpu) && !sl_vec_push(&legs->expected, (uint8_t)i))
			return false;
		program->had_cpu = true;
	}
	return true;
}

/* A signal adds a leg, and a stay in the kernel has none, so the two lists are matched in
 * proportion. */
static bool is_unexpected(const struct sl_legs *legs, const struct sl_leg *leg, size_t program)
{
	const size_t last = legs->all.count - 1, index = (size_t)(leg - legs->all.items);

	return last && legs->expected.count &&
	       legs->expected.items[(index * (legs->expected.count - 1) + last / 2) / last] !=
		       program;
}

/* Of two programs that could begin here, the first does. With no evidence at all, it is the last.
 */
static uint64_t cost_of(const struct sl_legs *legs, const struct sl_leg *leg, size_t index,
			bool is_first)
{
	const struct sl_exec_program *program = &legs->programs[index];
	const uint64_t misfits = (leg->misfits[index] + (uint64_t)!program->had_cpu) * MISFIT +
				 is_unexpected(legs, leg, index) * UNEXPECTED;
	const bool at_entry = leg->entries & SL_BIT(index);

	if (at_entry && !is_first)
		return misfits + STARTED_TWICE;
	if (at_entry && program->from > legs->after)
		return misfits + index;
	return misfits + NOT_AT_ENTRY + (is_first ? UNSEEN_START + SL_MAX_PROGRAMS - index : 0);
}

/*
 * @costs holds, for each program, the least that it costs to end there. This takes them past @leg,
 * and notes in @before which program each then comes from.
 */
static void step(const struct sl_legs *legs, const struct sl_leg *leg, uint64_t *costs,
		 uint8_t *before)
{
	uint64_t earlier = leg == legs->all.items ? 0 : TOO_EXPENSIVE, least = UINT64_MAX;
	size_t earlier_index = 0;

	for (size_t i = 0; i < legs->program_count; i++) {
		const uint64_t stay = costs[i] + cost_of(legs, leg, i, false);
		const uint64_t enter = earlier + cost_of(legs, leg, i, true);

		before[i] = (uint8_t)(stay <= enter ? i : earlier_index);
		if (costs[i] < earlier) {
			earlier = costs[i];
			earlier_index = i;
		}
		costs[i] = SL_MIN(stay, enter);
		least = SL_MIN(least, costs[i]);
	}
	for (size_t i = 0; i < legs->program_count; i++)
		costs[i] = SL_MIN(costs[i] - least, TOO_EXPENSIVE);
}

bool sl_legs_settle(struct sl_legs *legs)
{
	uint64_t costs[SL_MAX_PROGRAMS];
	uint8_t(*before)[SL_MAX_PROGRAMS];
	uint8_t chosen = 0;

	if (legs->settled || !legs->all.count)
		return true;
	before = calloc(legs->all.count, sizeof(*before));
	if (!before)
		return false;
	for (size_t i = 0; i < SL_MAX_PROGRAMS; i++)
		costs[i] = TOO_EXPENSIVE;
	for (size_t i = 0; i < legs->all.count; i++)
		step(legs, &legs->all.items[i], costs, before[i]);
	for (size_t i = 0; i < legs->program_count; i++)
		chosen = costs[i] <= costs[chosen] ? (uint8_t)i : chosen;
	for (size_t i = legs->all.count; i--; chosen = before[i][chosen])
		legs->all.items[i].program = chosen;
	free(before);
	legs->settled = true;
	return true;
}

const struct sl_exec_program *sl_legs_program(const struct sl_legs *legs, uint64_t stretch)
{
	const size_t begun = sl_vec_count_up_to(&legs->all, stretch, stretch);

	return begun ? &legs->programs[legs->all.items[begun - 1].program] : NULL;
}

void sl_legs_free(struct sl_legs *legs)
{
	sl_vec_free(&legs->all);
	sl_vec_free(&legs->expected);
}
