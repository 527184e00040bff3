#include "decode/steps.h"

#include "arch/etm4.h"

#define FIRST_SLOTS 8192U
/* Past this many, steps are forgotten and learnt again. */
#define MOST_SLOTS SL_BIT(21)

bool sl_steps_init(struct sl_steps *steps)
{
	*steps = (struct sl_steps){ .table = calloc(FIRST_SLOTS, sizeof(struct sl_step)),
				    .mask = FIRST_SLOTS - 1 };
	return steps->table;
}

void sl_steps_free(struct sl_steps *steps)
{
	free(steps->table);
}

static void spread(struct sl_step *step, struct sl_node *nodes)
{
	uint32_t sum = step->key - SL_ETM4_ATOM_6, at = sl_state_node(sum);
	struct sl_etm4_atoms atoms = sl_etm4_atoms(step->key - sl_state_of(at));

	for (; atoms.count; atoms.count--, atoms.bits >>= 1) {
		nodes[at].runs += (uint64_t)step->hits;
		if (sl_node_takes(&nodes[at], atoms.bits & 1))
			nodes[at].taken += (uint64_t)step->hits;
		at = nodes[at].next[atoms.bits & 1];
	}
	step->hits = 0;
}

void sl_steps_spread(struct sl_steps *steps, struct sl_graph *graph)
{
	for (size_t slot = 0; slot <= steps->mask; slot++)
		if (steps->table[slot].hits)
			spread(&steps->table[slot], graph->nodes.items);
	steps->bytes = 0;
}

static void make_room(struct sl_steps *steps, struct sl_graph *graph)
{
	size_t slots = steps->mask + 1;
	struct sl_step *larger = slots < MOST_SLOTS ? calloc(2 * slots, sizeof(*larger)) : NULL;

	if (!larger) {
		sl_steps_spread(steps, graph);
		memset(steps->table, 0, slots * sizeof(*steps->table));
		steps->count = 0;
		return;
	}
	steps->mask = 2 * slots - 1;
	for (const struct sl_step *step = steps->table; step < steps->table + slots; step++)
		if (step->key)
			*sl_step_slot(larger, steps->mask, step->key) = *step;
	free(steps->table);
	steps->table = larger;
}

static bool walk(struct sl_graph *graph, uint32_t at, struct sl_etm4_atoms atoms,
		 struct sl_step *step)
{
	for (; atoms.count; atoms.count--, atoms.bits >>= 1) {
		const struct sl_node *node = &graph->nodes.items[at];
		bool taken = sl_node_takes(node, atoms.bits & 1);

		if (__builtin_add_overflow(step->instructions, node->length, &step->instructions))
			return false;
		step->taken += taken;
		if (taken && node->ending & SL_A64_INDIRECT) {
			step->next = sl_state_of(at) | SL_STATE_BRANCHED;
			return atoms.count == 1;
		}
		at = sl_graph_follow(graph, at, atoms.bits & 1);
		if (!at)
			return false;
	}
	step->next = sl_state_of(at);
	return true;
}

bool sl_steps_learn(struct sl_steps *steps, struct sl_graph *graph, uint32_t state, uint8_t header)
{
	struct sl_step step = { .key = state + header };

	if (state & SL_STATE_BRANCHED ||
	    !walk(graph, sl_state_node(state), sl_etm4_atoms(header), &step))
		return false;
	if (steps->count > steps->mask / 4)
		make_room(steps, graph);
	*sl_step_slot(steps->table, steps->mask, step.key) = step;
	steps->count++;
	return true;
}
