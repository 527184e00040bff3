#include "drivers/aux_driver.h"

#include "drivers/kinds.h"

enum sl_status sl_aux_drivers_probe(const struct sl_platform *platform, struct sl_bus *bus,
				    struct sl_perf *perf, struct sl_aux_driver **drivers,
				    struct sl_error *err)
{
	*drivers = NULL;
	for (size_t row = 0; sl_aux_drivers[row]; row++) {
		struct sl_aux_driver *driver = calloc(1, sl_aux_drivers[row]->size);

		if (!driver)
			return sl_fail_memory(err);
		*driver = (struct sl_aux_driver){ sl_aux_drivers[row], .next = *drivers };
		*drivers = driver;
		SL_TRY(driver->ops->probe(driver, platform, bus, perf, err));
	}
	return SL_OK;
}

void sl_aux_drivers_free(struct sl_aux_driver *drivers)
{
	for (struct sl_aux_driver *driver = drivers, *next; driver; driver = next) {
		next = driver->next;
		driver->ops->remove(driver);
		free(driver);
	}
}
