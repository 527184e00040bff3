#include "window.h"

#define REGISTER_SIZE 4U

static void show(const struct window *window, size_t index, unsigned int offset)
{
	uint64_t base = window->topology->devices.items[index].base;

	sl_store32(ram_at(window->ram, sl_vm_device_address(window->ram->size, index) + offset),
		   (uint32_t)sl_soc_peek(window->soc, base + offset, REGISTER_SIZE));
}

static enum sl_status open_device(struct window *window, size_t index, struct sl_error *err)
{
	uint64_t base = window->topology->devices.items[index].base;

	for (uint16_t offset = 0; offset < SL_CORESIGHT_SIZE; offset += REGISTER_SIZE) {
		/* From AUTHSTATUS on, registers only say what the device is. */
		bool is_live = offset < SL_CS_AUTHSTATUS &&
			       sl_soc_has_register(window->soc, base + offset);

		show(window, index, offset);
		if (is_live && !sl_vec_push(&window->live.items[index], offset))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

enum sl_status window_open(struct window *window, struct sl_error *err)
{
	if (!sl_vec_extend(&window->live, window->topology->devices.count))
		return sl_fail_memory(err);
	for (size_t i = 0; i < window->live.count; i++)
		if (window->topology->devices.items[i].mapped)
			SL_TRY(open_device(window, i, err));
	return SL_OK;
}

const struct sl_device *window_access(const struct window *window, uint64_t address,
				      unsigned int size, bool is_store)
{
	size_t index = (address - sl_vm_window(window->ram->size)) / SL_CORESIGHT_SIZE;
	unsigned int offset = address % SL_CORESIGHT_SIZE;
	struct sl_bus *bus = sl_soc_bus(window->soc);
	const struct sl_device *device;

	if (index >= window->live.count || !window->live.items[index].count ||
	    (size != REGISTER_SIZE && size != sizeof(uint64_t)) || offset % size)
		return NULL;
	device = &window->topology->devices.items[index];
	if (is_store)
		bus->ops->write(bus, device->base + offset, size,
				ram_load(window->ram, address, size));
	else
		bus->ops->read(bus, device->base + offset, size);
	for (unsigned int part = 0; part < size; part += REGISTER_SIZE)
		show(window, index, offset + part);
	SL_VEC_EACH(live, &window->live.items[index])
		show(window, index, *live);
	return device;
}
