/* What happens in a core and its caches that a counter can be set to count. */
#ifndef SL_ARCH_SIGNALS_H
#define SL_ARCH_SIGNALS_H

#include "base/bits.h"

enum sl_signal {
	SL_SIGNAL_NONE, /* Never raised. */

	/* The totals of a run and of its timeline. */
	SL_SIGNAL_INSTRUCTION,
	SL_SIGNAL_CYCLE,

	/* These follow from a block and the address that ran after it. */
	SL_SIGNAL_LOAD,
	SL_SIGNAL_STORE,
	SL_SIGNAL_LOAD_OR_STORE, /* The sum of those two. */
	SL_SIGNAL_BRANCH,
	SL_SIGNAL_DIRECT_BRANCH,
	SL_SIGNAL_INDIRECT_BRANCH, /* Returns among them. */
	SL_SIGNAL_TAKEN_BRANCH,
	SL_SIGNAL_RETURN,

	/* These take a look at every opcode. */
	SL_SIGNAL_BARRIER, /* DMB and DSB. */
	SL_SIGNAL_DMB,
	SL_SIGNAL_DSB,
	SL_SIGNAL_ISB,
	SL_SIGNAL_INTEGER,
	SL_SIGNAL_SIMD,
	SL_SIGNAL_FLOAT, /* Scalar floating point. */
	SL_SIGNAL_CRYPTO,
	SL_SIGNAL_SVE,
	SL_SIGNAL_LOAD_EXCLUSIVE,
	SL_SIGNAL_STORE_EXCLUSIVE,
	SL_SIGNAL_CLEAR_EXCLUSIVE,

	/*
	 * Where the cycles went. In each cycle a core has some slots, and each either takes an
	 * operation or stalls: slots * CYCLE = OPERATION_BEGUN + STALL_SLOT.
	 */
	SL_SIGNAL_STALL_FRONTEND, /* A cycle in which no operation had arrived. */
	SL_SIGNAL_STALL_BACKEND,  /* One in which there was no room for any. */
	SL_SIGNAL_STALL_MEMORY,	  /* Those of the latter that waited for data from beyond L2. */
	SL_SIGNAL_STALL,	  /* The sum of the first two. */
	SL_SIGNAL_STALL_SLOT_FRONTEND,
	SL_SIGNAL_STALL_SLOT_BACKEND,
	SL_SIGNAL_STALL_SLOT, /* The sum of those two. */
	SL_SIGNAL_OPERATION,
	SL_SIGNAL_OPERATION_BEGUN, /* With those that followed a mispredicted branch. */

	/* These depend on what ran before. */
	SL_SIGNAL_MISPREDICT,
	SL_SIGNAL_FETCH, /* Execution moved to another cache line. */
	SL_SIGNAL_ITLB_REFILL,
	SL_SIGNAL_DTLB_REFILL,
	SL_SIGNAL_L2_TLB_REQUEST, /* From either level 1 TLB. */
	SL_SIGNAL_L2_TLB_REFILL,
	SL_SIGNAL_ITLB_WALK,
	SL_SIGNAL_DTLB_WALK,
	SL_SIGNAL_L1I_REFILL,
	SL_SIGNAL_L1D_REFILL,
	SL_SIGNAL_L1D_LOAD_REFILL,
	SL_SIGNAL_L1D_STORE_REFILL,
	SL_SIGNAL_L1D_WRITE_BACK,
	SL_SIGNAL_L1D_INVALIDATION, /* A line was lost to another core's write. */
	SL_SIGNAL_L2_REQUEST,
	SL_SIGNAL_L2_DATA_REQUEST,
	SL_SIGNAL_L2_READ,
	SL_SIGNAL_L2_REFILL,
	SL_SIGNAL_L2_WRITE_BACK,
	SL_SIGNAL_LAST_LEVEL_READ, /* Of the system cache, or of L2 on a chip that has none. */
	SL_SIGNAL_LAST_LEVEL_MISS,
	SL_SIGNAL_BUS_ACCESS,

	/* These happen between runs. */
	SL_SIGNAL_EXCEPTION,
	SL_SIGNAL_EXCEPTION_RETURN,
	SL_SIGNAL_SYSCALL,
	SL_SIGNAL_DATA_ABORT,
	SL_SIGNAL_IRQ,

	SL_SIGNALS
};

/* A set of signals is a 64-bit mask. */
_Static_assert(SL_SIGNALS <= 64, "a mask has a bit for each signal");
#define SL_SIGNAL_BIT(name)	  SL_BIT64(SL_SIGNAL_##name)
#define SL_SIGNAL_RANGE(from, to) SL_BITS64(SL_SIGNAL_##to, SL_SIGNAL_##from)

#define SL_SIGNALS_OF_BLOCKS  SL_SIGNAL_RANGE(LOAD, RETURN)
#define SL_SIGNALS_OF_OPCODES SL_SIGNAL_RANGE(BARRIER, CLEAR_EXCLUSIVE)
#define SL_SIGNALS_OF_STALLS  SL_SIGNAL_RANGE(STALL_FRONTEND, OPERATION_BEGUN)

/* An event that a PMU knows by number. */
struct sl_pmu_event {
	const char *name; /* NULL ends a table. */
	uint16_t number;
	enum sl_signal signal;
	bool exact; /* Whether real hardware would count the same for the same instructions. */
	const char *description;
};

static inline const struct sl_pmu_event *sl_pmu_event_find(const struct sl_pmu_event *table,
							   uint64_t number)
{
	for (; table->name; table++)
		if (table->number == number)
			return table;
	return NULL;
}

#endif
