#include "arch/pmuv3.h"

#include "arch/perf.h"

#define EXACT(name, number, signal, text)                    \
	{                                                    \
		name, number, SL_SIGNAL_##signal, true, text \
	}
#define MODELLED(name, number, signal, text)                  \
	{                                                     \
		name, number, SL_SIGNAL_##signal, false, text \
	}

const struct sl_pmu_event sl_pmuv3_events[] = {
	EXACT("sw_incr", SL_PMUV3_SW_INCR, NONE, "Writes to the software increment register"),
	MODELLED("l1i_cache_refill", 0x01, L1I_REFILL, "Level 1 instruction cache misses"),
	MODELLED("l1i_tlb_refill", 0x02, ITLB_REFILL, "Instruction TLB misses"),
	MODELLED("l1d_cache_refill", 0x03, L1D_REFILL, "Level 1 data cache misses"),
	MODELLED("l1d_cache", 0x04, LOAD_OR_STORE, "Level 1 data cache accesses"),
	MODELLED("l1d_tlb_refill", 0x05, DTLB_REFILL, "Data TLB misses"),
	EXACT("ld_retired", 0x06, LOAD, "Instructions that read memory"),
	EXACT("st_retired", 0x07, STORE, "Instructions that write memory"),
	EXACT("inst_retired", 0x08, INSTRUCTION, "Instructions"),
	EXACT("exc_taken", 0x09, EXCEPTION, "Exceptions taken, interrupts among them"),
	EXACT("exc_return", 0x0a, EXCEPTION_RETURN, "Returns from the kernel"),
	EXACT("pc_write_retired", 0x0c, TAKEN_BRANCH, "Branches that were taken"),
	EXACT("br_immed_retired", 0x0d, DIRECT_BRANCH, "Direct branches, taken or not"),
	EXACT("br_return_retired", 0x0e, RETURN, "Returns from functions"),
	MODELLED("br_mis_pred", 0x10, MISPREDICT, "Mispredicted branches"),
	MODELLED("cpu_cycles", SL_PMUV3_CPU_CYCLES, CYCLE, "Cycles"),
	MODELLED("br_pred", 0x12, BRANCH, "Branches that the predictor saw"),
	MODELLED("mem_access", 0x13, LOAD_OR_STORE, "Data accesses"),
	MODELLED("l1i_cache", 0x14, FETCH, "Level 1 instruction cache accesses"),
	MODELLED("l1d_cache_wb", 0x15, L1D_WRITE_BACK, "Level 1 data cache write-backs"),
	MODELLED("l2d_cache", 0x16, L2_REQUEST, "Level 2 cache accesses"),
	MODELLED("l2d_cache_refill", 0x17, L2_REFILL, "Level 2 cache misses"),
	MODELLED("l2d_cache_wb", 0x18, L2_WRITE_BACK, "Level 2 cache write-backs"),
	MODELLED("bus_access", 0x19, BUS_ACCESS, "Lines read from or written to memory"),
	MODELLED("inst_spec", 0x1b, INSTRUCTION, "Instructions begun; the board never speculates"),
	EXACT("br_retired", 0x21, BRANCH, "Branches, taken or not"),
	MODELLED("br_mis_pred_retired", 0x22, MISPREDICT, "Mispredicted branches that completed"),
	MODELLED("stall_frontend", 0x23, STALL_FRONTEND, "Cycles with no operation to start"),
	MODELLED("stall_backend", 0x24, STALL_BACKEND, "Cycles with no room for an operation"),
	MODELLED("l1d_tlb", 0x25, LOAD_OR_STORE, "Data TLB accesses"),
	MODELLED("l1i_tlb", 0x26, FETCH, "Instruction TLB accesses"),
	MODELLED("l2d_tlb_refill", 0x2d, L2_TLB_REFILL, "Level 2 TLB misses"),
	MODELLED("l2d_tlb", 0x2f, L2_TLB_REQUEST, "Level 2 TLB accesses"),
	MODELLED("dtlb_walk", 0x34, DTLB_WALK, "Page table walks for data"),
	MODELLED("itlb_walk", 0x35, ITLB_WALK, "Page table walks for instructions"),
	MODELLED("ll_cache_rd", 0x36, LAST_LEVEL_READ, "Last-level cache reads"),
	MODELLED("ll_cache_miss_rd", 0x37, LAST_LEVEL_MISS, "Last-level cache read misses"),
	MODELLED("op_retired", 0x3a, OPERATION, "Operations that completed"),
	MODELLED("op_spec", 0x3b, OPERATION_BEGUN, "Operations begun, on wrong paths too"),
	MODELLED("stall", 0x3c, STALL, "Cycles in which no operation started"),
	MODELLED("stall_slot_backend", 0x3d, STALL_SLOT_BACKEND, "Slots lost for want of room"),
	MODELLED("stall_slot_frontend", 0x3e, STALL_SLOT_FRONTEND, "Slots lost for want of work"),
	MODELLED("stall_slot", 0x3f, STALL_SLOT, "Slots in which no operation started"),
	MODELLED("l1d_cache_rd", 0x40, LOAD, "Level 1 data cache reads"),
	MODELLED("l1d_cache_wr", 0x41, STORE, "Level 1 data cache writes"),
	MODELLED("l1d_cache_refill_rd", 0x42, L1D_LOAD_REFILL, "Level 1 data cache read misses"),
	MODELLED("l1d_cache_refill_wr", 0x43, L1D_STORE_REFILL, "Level 1 data cache write misses"),
	MODELLED("l1d_cache_inval", 0x48, L1D_INVALIDATION, "Lines lost to other cores' writes"),
	MODELLED("ld_spec", 0x70, LOAD, "Loads begun"),
	MODELLED("st_spec", 0x71, STORE, "Stores begun"),
	MODELLED("dp_spec", 0x73, INTEGER, "Integer instructions begun"),
	MODELLED("ase_spec", 0x74, SIMD, "Advanced SIMD instructions begun"),
	MODELLED("vfp_spec", 0x75, FLOAT, "Scalar floating-point instructions begun"),
	MODELLED("crypto_spec", 0x77, CRYPTO, "Cryptographic instructions begun"),
	MODELLED("br_immed_spec", 0x78, DIRECT_BRANCH, "Direct branches begun"),
	MODELLED("br_return_spec", 0x79, RETURN, "Returns begun"),
	MODELLED("br_indirect_spec", 0x7a, INDIRECT_BRANCH, "Indirect branches and returns begun"),
	MODELLED("isb_spec", 0x7c, ISB, "ISB instructions begun"),
	MODELLED("dsb_spec", 0x7d, DSB, "DSB instructions begun"),
	MODELLED("dmb_spec", 0x7e, DMB, "DMB instructions begun"),
	EXACT("exc_svc", 0x82, SYSCALL, "System calls"),
	EXACT("exc_dabort", 0x84, DATA_ABORT, "Loads and stores that ended in a signal"),
	MODELLED("exc_irq", 0x86, IRQ, "Interrupts taken"),
	MODELLED("stall_backend_mem", 0x4005, STALL_MEMORY, "Cycles spent waiting for memory"),
	MODELLED("sve_inst_spec", 0x8006, SVE, "SVE instructions begun"),
	{ 0 },
};

const struct sl_pmu_event sl_pmuv3_silicon_events[] = {
	{ .name = "fp_hp_spec", .number = 0x8014 },
	{ .name = "fp_sp_spec", .number = 0x8018 },
	{ .name = "fp_dp_spec", .number = 0x801c },
	{ .name = "sve_pred_spec", .number = 0x8074 },
	{ .name = "sve_pred_empty_spec", .number = 0x8075 },
	{ .name = "sve_pred_full_spec", .number = 0x8076 },
	{ .name = "sve_pred_partial_spec", .number = 0x8077 },
	{ .name = "fp_scale_ops_spec", .number = 0x80c0 },
	{ .name = "fp_fixed_ops_spec", .number = 0x80c1 },
	{ 0 },
};

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct generic_event {
	uint32_t type, config;
	uint16_t number;
} generic_events[] = {
	{ HARDWARE(CPU_CYCLES), SL_PMUV3_CPU_CYCLES },
	{ HARDWARE(INSTRUCTIONS), 0x08 },
	{ HARDWARE(CACHE_REFERENCES), 0x04 },
	{ HARDWARE(CACHE_MISSES), 0x03 },
	{ HARDWARE(BRANCH_INSTRUCTIONS), 0x21 },
	{ HARDWARE(BRANCH_MISSES), 0x10 },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), 0x23 },
	{ HARDWARE(STALLED_CYCLES_BACKEND), 0x24 },
	{ CACHE(L1D, READ, ACCESS), 0x40 },
	{ CACHE(L1D, READ, MISS), 0x42 },
	{ CACHE(L1D, WRITE, ACCESS), 0x41 },
	{ CACHE(L1D, WRITE, MISS), 0x43 },
	{ CACHE(L1I, READ, ACCESS), 0x14 },
	{ CACHE(L1I, READ, MISS), 0x01 },
	{ CACHE(LL, READ, ACCESS), 0x36 },
	{ CACHE(LL, READ, MISS), 0x37 },
	{ CACHE(DTLB, READ, ACCESS), 0x25 },
	{ CACHE(DTLB, READ, MISS), 0x05 },
	{ CACHE(ITLB, READ, ACCESS), 0x26 },
	{ CACHE(ITLB, READ, MISS), 0x02 },
	{ CACHE(BPU, READ, ACCESS), 0x12 },
	{ CACHE(BPU, READ, MISS), 0x10 },
};

const struct sl_pmu_event *sl_pmuv3_generic_event(uint32_t type, uint64_t config)
{
	/* The upper half of the config can name a PMU. */
	for (size_t i = 0; i < SL_COUNT(generic_events); i++)
		if (generic_events[i].type == type && generic_events[i].config == (uint32_t)config)
			return sl_pmu_event_find(sl_pmuv3_events, generic_events[i].number);
	return NULL;
}
