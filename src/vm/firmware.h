/*
 * Linux's driver for the L2 PMU probes only from ACPI, so a board that has one is described by ACPI
 * tables instead of a device tree. No firmware runs: the tables are loaded into the RAM, with just
 * enough of what UEFI would have left there for the kernel to find them.
 */
#ifndef SL_VM_FIRMWARE_H
#define SL_VM_FIRMWARE_H

#include "arch/vm.h"
#include "base/buffer.h"

/* Between QEMU's boot code and the lowest place for a kernel. */
#define SL_VM_FIRMWARE	    (SL_VM_RAM_BASE + 64 * SL_KIB)
#define SL_VM_FIRMWARE_SIZE (448 * SL_KIB)

/* For the kernel. The driver for fans must not take the L2 PMU: see dsdt.c. */
#define SL_VM_FIRMWARE_OPTIONS "acpi=force efi=noruntime initcall_blacklist=acpi_fan_driver_init"

/* Makes what belongs at SL_VM_FIRMWARE. */
enum sl_status sl_vm_make_firmware(const struct sl_platform *platform, uint64_t ram_end,
				   struct sl_buffer *image, struct sl_error *err);
/* Says where that is in @tree, which has room. Returns what libfdt does. */
int sl_vm_announce_firmware(void *tree);

#endif
