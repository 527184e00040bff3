#include "sysregs.h"

#include "arch/etm4.h"
#include "arch/spe_unit.h"

#define MPIDR	   SL_SYSREG(3, 0, 0, 0, 5)
#define MPIDR_AFF1 SL_BITS64(15, 8)
#define MPIDR_RES1 SL_BIT64(31)

#define DEBUG_FEATURES SL_SYSREG(3, 0, 0, 5, 0) /* ID_AA64DFR0_EL1 */
#define QEMUS_FEATURES UINT64_C(0x10305408)	/* A Neoverse N1's debug unit and PMU. */
#define HAS_TRACER     SL_BIT64(4)
#define HAS_SPE_1_2    SL_FIELD(SL_BITS64(35, 32), 3)
#define HAS_TRFCR      SL_BIT64(40)
#define HAS_TRBE       SL_BIT64(44)

#define FIRST_SYSREG   SL_SYSREG(2, 0, 0, 0, 0)
#define TRBE_REGISTERS 8U

static bool has(const struct sysregs *sysregs, int cpu, unsigned int number)
{
	return sl_soc_has_register(sysregs->soc, sl_sysreg_address(cpu, number));
}

static uint64_t debug_features(const struct sysregs *sysregs, int cpu)
{
	return QEMUS_FEATURES | HAS_TRFCR |
	       (has(sysregs, cpu, sl_etm4_sysreg(SL_TRCSTATR)) ? HAS_TRACER : 0) |
	       (has(sysregs, cpu, SL_PMBLIMITR) ? HAS_SPE_1_2 : 0) |
	       (has(sysregs, cpu, SL_TRBLIMITR) ? HAS_TRBE : 0);
}

/*
 * QEMU has all CPUs in one cluster, but Linux's driver finds a CPU's L2 PMU by this register. For
 * all else Linux goes by the firmware's tables, which keep QEMU's numbers.
 */
static uint64_t affinity(const struct sysregs *sysregs, int cpu)
{
	const struct sl_pmu_place *place = sl_vm_l2_pmu(sysregs->platform, cpu);

	return MPIDR_RES1 | SL_FIELD(MPIDR_AFF1, place ? sl_vm_cluster_id(place) : cpu) |
	       (uint64_t)cpu;
}

bool sysregs_is_of_tracer(unsigned int number)
{
	return number >= SL_SYSREG(2, 1, 0, 0, 0) && number < SL_SYSREG(2, 1, 8, 0, 0);
}

/* A device also answers for those of its registers that its model lacks, as a mapped one does. */
static bool is_ours(const struct sysregs *sysregs, int cpu, unsigned int number)
{
	if (sysregs_is_of_tracer(number))
		return has(sysregs, cpu, sl_etm4_sysreg(SL_TRCSTATR));
	if (number - SL_TRBLIMITR < TRBE_REGISTERS)
		return has(sysregs, cpu, SL_TRBLIMITR);
	if (number == MPIDR)
		return sl_vm_has_l2_pmu(sysregs->platform);
	return number == DEBUG_FEATURES || number == SL_TRFCR_EL1 || has(sysregs, cpu, number);
}

void sysregs_define(const struct sysregs *sysregs, const struct internals *internals)
{
	for (int cpu = 0; cpu < (int)sysregs->platform->cpus.count; cpu++)
		for (unsigned int number = FIRST_SYSREG; number <= SL_SYSREG_NUMBER; number++)
			if (is_ours(sysregs, cpu, number))
				internals->define(cpu, number);
}

uint64_t sysregs_read(const struct sysregs *sysregs, int cpu, unsigned int number)
{
	if (number == MPIDR)
		return affinity(sysregs, cpu);
	if (number == DEBUG_FEATURES)
		return debug_features(sysregs, cpu);
	if (number == SL_TRFCR_EL1 && !has(sysregs, cpu, number))
		return sysregs->trace_filters[cpu];
	return sl_read64(sl_soc_bus(sysregs->soc), sl_sysreg_address(cpu, number));
}

void sysregs_write(struct sysregs *sysregs, int cpu, unsigned int number, uint64_t value)
{
	if (number == SL_TRFCR_EL1 && !has(sysregs, cpu, number))
		sysregs->trace_filters[cpu] = value;
	else
		sl_write64(sl_soc_bus(sysregs->soc), sl_sysreg_address(cpu, number), value);
}
