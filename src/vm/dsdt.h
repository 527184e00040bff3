/* The devices of the machine and of its board, as ACPI describes them. */
#ifndef SL_VM_DSDT_H
#define SL_VM_DSDT_H

#include "arch/platform.h"
#include "base/buffer.h"

/* Where QEMU's "virt" machine has PCI's configuration space. One bus is used. */
#define SL_VM_PCI_CONFIG UINT64_C(0x4010000000)

/* The ID by which Linux knows @device under ACPI, or NULL if it needs none or has none. */
const char *sl_vm_acpi_id(const struct sl_device *device);
/* Adds the body of the table. */
void sl_vm_add_dsdt(struct sl_buffer *aml, const struct sl_platform *platform);

#endif
