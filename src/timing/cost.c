#include "timing/cost.h"

static int32_t ticks_in(uint64_t hundredths)
{
	return (int32_t)(hundredths * SL_TICKS_PER_CYCLE / 100);
}

static enum sl_cost_path path_of(enum sl_op_kind kind, const struct sl_op_timing *timing)
{
	if (kind == SL_OP_ATOMIC || kind == SL_OP_PREFETCH || kind == SL_OP_ZERO_LINE ||
	    kind == SL_OP_BULK)
		return SL_COST_OTHER_ACCESS;
	if (kind >= SL_OP_LOAD)
		return kind >= SL_OP_STORE ? SL_COST_STORE : SL_COST_LOAD;
	if (kind == SL_OP_BARRIER)
		return SL_COST_BARRIER;
	if (kind == SL_OP_SERIALIZE)
		return SL_COST_SERIALIZE;
	return kind == SL_OP_SIMD_TABLE || timing->uses[1].cycles ? SL_COST_COMPOUND
								  : SL_COST_PLAIN;
}

/*
 * A form that is wider than a pipe passes through it in parts, and so is ready later too. Scalable
 * vectors of more than 128 bits take several pipes side by side.
 */
static struct sl_op_cost cost_of(const struct sl_core *core, enum sl_op_kind kind,
				 enum sl_op_size size)
{
	const struct sl_op_timing *timing = &core->timings[kind];
	const uint64_t passes = size == SL_OP_NARROW ? 100 : timing->wide;
	const uint64_t abreast =
		size == SL_OP_SCALABLE ? SL_MAX(core->features.sve_bytes / 16, 1) : 1;
	struct sl_op_cost cost = {
		.step = sl_cost_step(core) * (int32_t)timing->operations,
		.latency = ticks_in(timing->latency),
		.grace = ticks_in(timing->latency) - ticks_in(timing->accumulator),
		.path = (uint8_t)path_of(kind, timing),
		.kind = (uint8_t)kind,
	};

	for (size_t i = 0; i < SL_COUNT(timing->uses); i++) {
		const struct sl_port_use *use = &timing->uses[i];

		cost.ports[i] = (uint8_t)(use->cycles ? use->port : SL_CORE_PORTS);
		if (use->cycles)
			cost.busy[i] = ticks_in(use->cycles * passes * abreast / 100) /
				       (int32_t)core->ports[use->port].pipes;
	}
	cost.latency += (int32_t)((passes - 100) * timing->uses[0].cycles / 10000 /
				  SL_MAX(core->ports[timing->uses[0].port].pipes, 1)) *
			SL_TICKS_PER_CYCLE;
	return cost;
}

void sl_costs_init(struct sl_op_cost costs[SL_OP_FORMS], const struct sl_core *core)
{
	for (enum sl_op_size size = 0; size < SL_OP_SIZES; size++)
		for (enum sl_op_kind kind = 0; kind < SL_OP_KIND_COUNT; kind++)
			costs[sl_op_form(kind, size)] = cost_of(core, kind, size);
}
