/* The drivers of AUX kinds, as the board sees them. */
#ifndef SL_DRIVERS_AUX_DRIVER_H
#define SL_DRIVERS_AUX_DRIVER_H

#include "arch/bus.h"
#include "arch/platform.h"

struct sl_perf;

/* A board's driver for one AUX kind: the first member of that driver's state. */
struct sl_aux_driver {
	const struct sl_aux_driver_ops *ops;
	struct sl_aux_driver *next;
};

/*
 * SL_AUX_KINDS in arch/devices.h lists them. The last three let the board record with no loss,
 * which Linux cannot. If no block fits before a run, the board takes an exception on each CPU that
 * shares the buffer, drains it, and asks again. If still none fits, an AUX ring is full, and the
 * board lets its reader run.
 */
struct sl_aux_driver_ops {
	size_t size; /* Of its state, which is zero after the first member. */
	/* Registers its PMU, if the platform has the hardware. It may borrow all three. */
	enum sl_status (*probe)(struct sl_aux_driver *driver, const struct sl_platform *platform,
				struct sl_bus *bus, struct sl_perf *perf, struct sl_error *err);
	/* Also after a probe that failed. */
	void (*remove)(struct sl_aux_driver *driver);

	/* How many blocks @cpu can run with no data lost. SIZE_MAX if it is not recording. */
	size_t (*blocks_that_fit)(struct sl_aux_driver *driver, int cpu);
	/* A small number for the buffer that @cpu records into, paused or not; or -1 if none. */
	int (*buffer_of)(struct sl_aux_driver *driver, int cpu);
	/* Stops all that writes to @cpu's buffer, moves the data to an AUX ring, and starts again.
	 */
	void (*drain)(struct sl_aux_driver *driver, int cpu);
};

/* Whether both record into one buffer. A recording CPU shares with itself. */
static inline bool sl_aux_shares_buffer(struct sl_aux_driver *driver, int cpu, int other)
{
	const int buffer = driver->ops->buffer_of(driver, cpu);

	return buffer >= 0 && buffer == driver->ops->buffer_of(driver, other);
}

#define SL_AUX_DRIVER_EACH(driver, first) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (struct sl_aux_driver *driver = (first); driver; (driver) = (driver)->next)

/* Probes every AUX kind. Even after a failure *@drivers must be freed, and only after @perf. */
enum sl_status sl_aux_drivers_probe(const struct sl_platform *platform, struct sl_bus *bus,
				    struct sl_perf *perf, struct sl_aux_driver **drivers,
				    struct sl_error *err);
/* Accepts NULL. */
void sl_aux_drivers_free(struct sl_aux_driver *drivers);

#endif
