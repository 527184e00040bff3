/*
 * The devices' registers, as the guest sees them: RAM that is kept equal to what each read would
 * give. A plugin hears of an access only afterwards, and then passes it on to the models.
 */
#ifndef SL_PLUGIN_MACHINE_WINDOW_H
#define SL_PLUGIN_MACHINE_WINDOW_H

#include "ram.h"
#include "soc/soc.h"

struct window {
	const struct ram *ram;
	const struct sl_topology *topology;
	struct sl_soc *soc;
	/* By device: the offsets of the registers that can change. */
	SL_VEC(SL_VEC(uint16_t)) live;
};

static inline bool window_holds(const struct window *window, uint64_t address)
{
	return address - sl_vm_window(window->ram->size) < SL_VM_WINDOW_SIZE;
}

/* Shows every register, once the first three members are set. */
enum sl_status window_open(struct window *window, struct sl_error *err);
/* Returns the device that was reached, or NULL. */
const struct sl_device *window_access(const struct window *window, uint64_t address,
				      unsigned int size, bool is_store);

#endif
