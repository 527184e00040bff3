/* What the launcher of a virtual machine and its plugin agree on: mainly, where things are. */
#ifndef SL_ARCH_VM_H
#define SL_ARCH_VM_H

#include "arch/coresight.h"
#include "arch/platform.h"
#include "arch/qemu.h"

/* The way out, when either of them finds fault with QEMU. */
#define SL_VM_USE_KNOWN_QEMU \
	"put a qemu-system-aarch64 of version " SL_QEMU_VERSIONS " first on the PATH"

#define SL_VM_MAX_CPUS	  32
#define SL_VM_MAX_DEVICES 1024
#define SL_VM_MAX_LINES	  (4 * SL_VM_MAX_CPUS) /* Two PMUs, a TRBE and SPE for each. */
#define SL_VM_PMU_LINE	  23U		       /* Where QEMU has the core PMUs' interrupt. */

/* The plugin's part of vm/exchange.h, and the last word of its lines: see vm/naming.h. */
#define SL_VM_BREACHES_FILE "breaches"
#define SL_VM_NAMES_FILE    "names"
#define SL_VM_PLACE_FORMAT  "0x%" PRIx64 "/%" PRIu64

/* The base is that of QEMU's "virt" machine. */
#define SL_VM_RAM_BASE SL_BIT64(30)

/* A plugin cannot add devices, so their registers are in RAM that the kernel is not told about. */
#define SL_VM_WINDOW_SIZE ((size_t)SL_VM_MAX_DEVICES * SL_CORESIGHT_SIZE)

static inline uint64_t sl_vm_window(size_t ram_size)
{
	return SL_VM_RAM_BASE + ram_size - SL_VM_WINDOW_SIZE;
}

/* @device is an index into the board's topology. */
static inline uint64_t sl_vm_device_address(size_t ram_size, size_t device)
{
	return sl_vm_window(ram_size) + device * SL_CORESIGHT_SIZE;
}

/* Whether it has devices with system registers, which only plugin/internals/ can give QEMU. */
bool sl_vm_needs_internals(const struct sl_platform *platform);
bool sl_vm_has_l2_pmu(const struct sl_platform *platform);
/* NULL if @cpu has none. */
const struct sl_pmu_place *sl_vm_l2_pmu(const struct sl_platform *platform, int cpu);

/* What the guest knows an L2 PMU's cluster by. CPU 0 must be in cluster 0. */
static inline int sl_vm_cluster_id(const struct sl_pmu_place *place)
{
	return sl_cpuset_next(&place->cpus, -1);
}

#endif
