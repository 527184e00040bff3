#include "arch/formulas.h"

#include <math.h>
#include <string.h>

#define MIDR_IMPLEMENTER SL_BITS(31, 24)
#define MIDR_VARIANT	 SL_BITS(23, 20)
#define MIDR_PART	 SL_BITS(15, 4)
#define MIDR_REVISION	 SL_BITS(3, 0)

#define ARM	  0x41
#define MICROSOFT 0x6d /* Its Cobalt 100 is an N2 r0p0. */

enum rank {
	ALL,
	WITH_SLOTS,
	NEWEST
};

struct sl_metric_core sl_metric_core_of(uint32_t midr)
{
	const uint64_t implementer = SL_GET(MIDR_IMPLEMENTER, midr), part = SL_GET(MIDR_PART, midr);
	const bool before_r0p3 = !SL_GET(MIDR_VARIANT, midr) && SL_GET(MIDR_REVISION, midr) < 3;

	if (implementer == ARM && part == 0xd0c)
		return (struct sl_metric_core){ .name = "neoverse-n1", .rank = ALL };
	if ((implementer == ARM || implementer == MICROSOFT) && part == 0xd49)
		return (struct sl_metric_core){ "neoverse-n2", WITH_SLOTS, 5, 1, 3, before_r0p3 };
	if (implementer == ARM && part == 0xd40)
		return (struct sl_metric_core){ "neoverse-v1", WITH_SLOTS, 8, 4, 0, false };
	if (implementer == ARM && part == 0xd4f)
		return (struct sl_metric_core){ "neoverse-v2", NEWEST, 8, 1, 3, false };
	return (struct sl_metric_core){ .rank = NEWEST };
}

/* In the next five, the first count is the cycles. */

static double frontend_bound(const struct sl_metric_core *core, const double *counts)
{
	const double cycles = counts[0], mispredicts = counts[1];
	const double stalled = counts[2] - core->extra_slot * cycles;

	return (stalled / core->slots - core->refill_frontend * mispredicts) / cycles;
}

static double backend_bound(const struct sl_metric_core *core, const double *counts)
{
	const double cycles = counts[0], mispredicts = counts[1], stalled = counts[2];

	return (stalled / core->slots - core->refill_backend * mispredicts) / cycles;
}

static double share_used(const struct sl_metric_core *core, const double *counts)
{
	const double cycles = counts[0], stalled = counts[1] - core->extra_slot * cycles;

	return 1 - stalled / (core->slots * cycles);
}

static double retiring(const struct sl_metric_core *core, const double *counts)
{
	const double begun = counts[2], retired = counts[3];

	return share_used(core, counts) * retired / begun;
}

static double bad_speculation(const struct sl_metric_core *core, const double *counts)
{
	const double cycles = counts[0], mispredicts = counts[4];

	return share_used(core, counts) - retiring(core, counts) +
	       (core->refill_frontend + core->refill_backend) * mispredicts / cycles;
}

static double the_rest(const struct sl_metric_core *core, const double *counts)
{
	(void)core;
	return 1 - counts[1] / counts[0];
}

#define OF_SLOTS      "percent of slots"
#define OF_OPERATIONS "percent of operations"
#define PER_TLB	      "per TLB access"
#define PER_CACHE     "per cache access"

/* clang-format off */
const struct sl_formula sl_formulas[] = {
	{ "frontend_bound", OF_SLOTS, "Topdown_L1",
	  100, { "cpu_cycles", "br_mis_pred", "stall_slot_frontend" }, frontend_bound, WITH_SLOTS },
	{ "backend_bound", OF_SLOTS, "Topdown_L1",
	  100, { "cpu_cycles", "br_mis_pred", "stall_slot_backend" }, backend_bound, WITH_SLOTS },
	{ "retiring", OF_SLOTS, "Topdown_L1",
	  100, { "cpu_cycles", "stall_slot", "op_spec", "op_retired" }, retiring, WITH_SLOTS },
	{ "bad_speculation", OF_SLOTS, "Topdown_L1",
	  100, { "cpu_cycles", "stall_slot", "op_spec", "op_retired", "br_mis_pred" }, bad_speculation, WITH_SLOTS },
	{ "frontend_stalled_cycles", "percent of cycles", "Cycle_Accounting",
	  100, { "cpu_cycles", "stall_frontend" }, NULL, ALL },
	{ "backend_stalled_cycles", "percent of cycles", "Cycle_Accounting",
	  100, { "cpu_cycles", "stall_backend" }, NULL, ALL },
	{ "ipc", "per cycle", "General",
	  1, { "cpu_cycles", "inst_retired" }, NULL, ALL },
	{ "branch_mpki", "MPKI", "MPKI Branch_Effectiveness",
	  1000, { "inst_retired", "br_mis_pred_retired" }, NULL, ALL },
	{ "branch_misprediction_ratio", "per branch", "Miss_Ratio Branch_Effectiveness",
	  1, { "br_retired", "br_mis_pred_retired" }, NULL, ALL },
	{ "itlb_mpki", "MPKI", "MPKI ITLB_Effectiveness",
	  1000, { "inst_retired", "itlb_walk" }, NULL, ALL },
	{ "itlb_walk_ratio", PER_TLB, "Miss_Ratio ITLB_Effectiveness",
	  1, { "l1i_tlb", "itlb_walk" }, NULL, ALL },
	{ "l1i_tlb_mpki", "MPKI", "MPKI ITLB_Effectiveness",
	  1000, { "inst_retired", "l1i_tlb_refill" }, NULL, ALL },
	{ "l1i_tlb_miss_ratio", PER_TLB, "Miss_Ratio ITLB_Effectiveness",
	  1, { "l1i_tlb", "l1i_tlb_refill" }, NULL, ALL },
	{ "dtlb_mpki", "MPKI", "MPKI DTLB_Effectiveness",
	  1000, { "inst_retired", "dtlb_walk" }, NULL, ALL },
	{ "dtlb_walk_ratio", PER_TLB, "Miss_Ratio DTLB_Effectiveness",
	  1, { "l1d_tlb", "dtlb_walk" }, NULL, ALL },
	{ "l1d_tlb_mpki", "MPKI", "MPKI DTLB_Effectiveness",
	  1000, { "inst_retired", "l1d_tlb_refill" }, NULL, ALL },
	{ "l1d_tlb_miss_ratio", PER_TLB, "Miss_Ratio DTLB_Effectiveness",
	  1, { "l1d_tlb", "l1d_tlb_refill" }, NULL, ALL },
	{ "l2_tlb_mpki", "MPKI", "MPKI ITLB_Effectiveness DTLB_Effectiveness",
	  1000, { "inst_retired", "l2d_tlb_refill" }, NULL, ALL },
	{ "l2_tlb_miss_ratio", PER_TLB, "Miss_Ratio ITLB_Effectiveness DTLB_Effectiveness",
	  1, { "l2d_tlb", "l2d_tlb_refill" }, NULL, ALL },
	{ "l1i_cache_mpki", "MPKI", "MPKI L1I_Cache_Effectiveness",
	  1000, { "inst_retired", "l1i_cache_refill" }, NULL, ALL },
	{ "l1i_cache_miss_ratio", PER_CACHE, "Miss_Ratio L1I_Cache_Effectiveness",
	  1, { "l1i_cache", "l1i_cache_refill" }, NULL, ALL },
	{ "l1d_cache_mpki", "MPKI", "MPKI L1D_Cache_Effectiveness",
	  1000, { "inst_retired", "l1d_cache_refill" }, NULL, ALL },
	{ "l1d_cache_miss_ratio", PER_CACHE, "Miss_Ratio L1D_Cache_Effectiveness",
	  1, { "l1d_cache", "l1d_cache_refill" }, NULL, ALL },
	{ "l2_cache_mpki", "MPKI", "MPKI L2_Cache_Effectiveness",
	  1000, { "inst_retired", "l2d_cache_refill" }, NULL, ALL },
	{ "l2_cache_miss_ratio", PER_CACHE, "Miss_Ratio L2_Cache_Effectiveness",
	  1, { "l2d_cache", "l2d_cache_refill" }, NULL, ALL },
	{ "ll_cache_read_mpki", "MPKI", "MPKI LL_Cache_Effectiveness",
	  1000, { "inst_retired", "ll_cache_miss_rd" }, NULL, ALL },
	{ "ll_cache_read_miss_ratio", PER_CACHE, "Miss_Ratio LL_Cache_Effectiveness",
	  1, { "ll_cache_rd", "ll_cache_miss_rd" }, NULL, ALL },
	{ "ll_cache_read_hit_ratio", PER_CACHE, "LL_Cache_Effectiveness",
	  1, { "ll_cache_rd", "ll_cache_miss_rd" }, the_rest, ALL },
	{ "load_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "ld_spec" }, NULL, ALL },
	{ "store_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "st_spec" }, NULL, ALL },
	{ "integer_dp_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "dp_spec" }, NULL, ALL },
	{ "simd_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "ase_spec" }, NULL, ALL },
	{ "scalar_fp_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "vfp_spec" }, NULL, ALL },
	{ "branch_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "br_immed_spec", "br_indirect_spec" }, NULL, ALL },
	{ "crypto_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "crypto_spec" }, NULL, ALL },
	{ "sve_all_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "sve_inst_spec" }, NULL, WITH_SLOTS },
	{ "barrier_percentage", OF_OPERATIONS, "Operation_Mix",
	  100, { "inst_spec", "isb_spec", "dsb_spec", "dmb_spec" }, NULL, NEWEST },
	{ "sve_predicate_percentage", OF_OPERATIONS, "SVE_Effectiveness",
	  100, { "inst_spec", "sve_pred_spec" }, NULL, NEWEST },
	{ "sve_predicate_full_percentage", OF_OPERATIONS, "SVE_Effectiveness",
	  100, { "sve_pred_spec", "sve_pred_full_spec" }, NULL, NEWEST },
	{ "sve_predicate_partial_percentage", OF_OPERATIONS, "SVE_Effectiveness",
	  100, { "sve_pred_spec", "sve_pred_partial_spec" }, NULL, NEWEST },
	{ "sve_predicate_empty_percentage", OF_OPERATIONS, "SVE_Effectiveness",
	  100, { "sve_pred_spec", "sve_pred_empty_spec" }, NULL, NEWEST },
	{ "nonsve_fp_ops_per_cycle", "operations per cycle", "FP_Arithmetic_Intensity",
	  1, { "cpu_cycles", "fp_fixed_ops_spec" }, NULL, NEWEST },
	{ "sve_fp_ops_per_cycle", "operations per cycle", "FP_Arithmetic_Intensity",
	  1, { "cpu_cycles", "fp_scale_ops_spec" }, NULL, NEWEST },
	{ "fp_ops_per_cycle", "operations per cycle", "FP_Arithmetic_Intensity",
	  1, { "cpu_cycles", "fp_scale_ops_spec", "fp_fixed_ops_spec" }, NULL, NEWEST },
	{ "fp16_percentage", OF_OPERATIONS, "FP_Precision_Mix",
	  100, { "inst_spec", "fp_hp_spec" }, NULL, NEWEST },
	{ "fp32_percentage", OF_OPERATIONS, "FP_Precision_Mix",
	  100, { "inst_spec", "fp_sp_spec" }, NULL, NEWEST },
	{ "fp64_percentage", OF_OPERATIONS, "FP_Precision_Mix",
	  100, { "inst_spec", "fp_dp_spec" }, NULL, NEWEST },
	{ 0 },
};
/* clang-format on */

const struct sl_metric_group sl_metric_groups[] = {
	{ SL_SLOTS_GROUP, false },
	{ SL_CYCLES_GROUP, false },
	{ "General", false },
	{ "MPKI", true },
	{ "Miss_Ratio", true },
	{ "SVE_Effectiveness", false },
	{ "FP_Arithmetic_Intensity", false },
	{ "FP_Precision_Mix", false },
	{ "Branch_Effectiveness", false },
	{ "ITLB_Effectiveness", false },
	{ "DTLB_Effectiveness", false },
	{ "L1I_Cache_Effectiveness", false },
	{ "L1D_Cache_Effectiveness", false },
	{ "L2_Cache_Effectiveness", false },
	{ "LL_Cache_Effectiveness", false },
	{ "Operation_Mix", false },
	{ 0 },
};

/* No group's name is part of another's. */
bool sl_formula_is_in(const struct sl_formula *formula, const char *group)
{
	return strstr(formula->groups, group);
}

size_t sl_formula_operands(const struct sl_formula *formula)
{
	size_t count = 0;

	while (count < SL_MAX_OPERANDS && formula->events[count])
		count++;
	return count;
}

double sl_formula_value(const struct sl_formula *formula, const struct sl_metric_core *core,
			const double *counts)
{
	double value = 0;

	if (formula->function)
		value = formula->function(core, counts);
	else
		for (size_t i = 1; i < sl_formula_operands(formula); i++)
			value += counts[i] / counts[0];
	return isfinite(value) ? formula->factor * value : (double)NAN;
}

const char *sl_formula_next_groups(const struct sl_formula *formula)
{
	if (strncmp(formula->name, "frontend", strlen("frontend")) == 0)
		return "Branch_Effectiveness, ITLB_Effectiveness and L1I_Cache_Effectiveness";
	if (strncmp(formula->name, "backend", strlen("backend")) == 0)
		return "DTLB_Effectiveness, the data caches and Operation_Mix";
	return formula->function == bad_speculation ? "Branch_Effectiveness" : "Operation_Mix";
}
