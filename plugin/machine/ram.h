/* The guest's memory, by physical address. */
#ifndef SL_PLUGIN_MACHINE_RAM_H
#define SL_PLUGIN_MACHINE_RAM_H

#include "arch/vm.h"
#include "base/bytes.h"

#define PAGE_BITS 12U
#define PAGE	  SL_BIT64(PAGE_BITS)

struct ram {
	uint8_t *bytes; /* QEMU's own mapping of it. */
	size_t size;
};

static inline bool ram_holds(const struct ram *ram, uint64_t address, size_t size)
{
	return sl_fits(address - SL_VM_RAM_BASE, size, ram->size);
}

static inline uint8_t *ram_at(const struct ram *ram, uint64_t address)
{
	return ram->bytes + (address - SL_VM_RAM_BASE);
}

/* 0 outside the RAM: addresses come from the guest. */
static inline uint64_t ram_load(const struct ram *ram, uint64_t address, unsigned int size)
{
	uint64_t value = 0;

	if (ram_holds(ram, address, size))
		memcpy(&value, ram_at(ram, address), size);
	return value;
}

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

#endif
