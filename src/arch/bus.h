/* All that a driver can do to hardware. The models implement it; so could real silicon. */
#ifndef SL_ARCH_BUS_H
#define SL_ARCH_BUS_H

#include "base/bits.h"
#include "base/error.h"

/*
 * System registers have bus addresses too, in a window of their own per CPU, so that one driver
 * serves a device that comes in both forms.
 */
#define SL_SYSREG_WINDOW SL_BIT64(63)
#define SL_SYSREG_CPU	 SL_BITS64(31, 16)
#define SL_SYSREG_NUMBER SL_BITS64(15, 0)
#define SL_SYSREG(op0, op1, crn, crm, op2) \
	((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

static inline uint64_t sl_sysreg_address(int cpu, unsigned int number)
{
	return SL_SYSREG_WINDOW | SL_FIELD(SL_SYSREG_CPU, cpu) | number;
}

/* Memory that devices can reach. */
struct sl_dma {
	uint8_t *memory;
	uint64_t address; /* As devices see it; aligned to 4 KiB. */
	size_t size;
};

/* An interrupt line is level-triggered: its handler runs until the device lowers it. */
struct sl_irq {
	unsigned int line;
	int cpu; /* Whose line it is, if each CPU has its own; else where it is routed. */
	void (*handle)(struct sl_irq *irq);
};

struct sl_bus;

struct sl_bus_ops {
	/* @size is 4 or 8. Where there is no device, reads give 0 and writes are ignored. */
	uint64_t (*read)(struct sl_bus *bus, uint64_t address, unsigned int size);
	void (*write)(struct sl_bus *bus, uint64_t address, unsigned int size, uint64_t value);
	/* Gives the caller's dma->memory a bus address, until it is unmapped. */
	enum sl_status (*map)(struct sl_bus *bus, struct sl_dma *dma, struct sl_error *err);
	void (*unmap)(struct sl_bus *bus, const struct sl_dma *dma);
	/* Borrows @irq. Changing its cpu afterwards reroutes a shared line. */
	enum sl_status (*request_irq)(struct sl_bus *bus, struct sl_irq *irq, struct sl_error *err);
	void (*free_irq)(struct sl_bus *bus, struct sl_irq *irq);
};

struct sl_bus {
	const struct sl_bus_ops *ops;
};

static inline uint32_t sl_read32(struct sl_bus *bus, uint64_t address)
{
	return (uint32_t)bus->ops->read(bus, address, 4);
}

static inline uint64_t sl_read64(struct sl_bus *bus, uint64_t address)
{
	return bus->ops->read(bus, address, 8);
}

static inline void sl_write32(struct sl_bus *bus, uint64_t address, uint32_t value)
{
	bus->ops->write(bus, address, 4, value);
}

static inline void sl_write64(struct sl_bus *bus, uint64_t address, uint64_t value)
{
	bus->ops->write(bus, address, 8, value);
}

#endif
