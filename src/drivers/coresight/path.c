/* Switching on and off the devices between a tracer and its sink, and counting their users. */
#include "drivers/coresight/coresight.h"

/* A driver sees the count of the other users. */
static bool enable_step(struct sl_coresight *cs, const struct sl_path *path, unsigned int index,
			struct sl_sink_buffer *buffer)
{
	struct sl_cs_device *device = cs->devices.items[path->steps[index].device];
	bool enabled;

	if (index + 1 == path->length) {
		enabled = device->sink_users || device->driver->sink->enable(device, buffer);
		device->sink_users += enabled;
	} else {
		enabled = device->driver->link->enable(device, &path->steps[index]);
		device->link_users += enabled;
	}
	return enabled;
}

static void disable_from(struct sl_coresight *cs, const struct sl_path *path, unsigned int first)
{
	for (unsigned int i = first; i < path->length; i++) {
		struct sl_cs_device *device = cs->devices.items[path->steps[i].device];

		if (i + 1 < path->length) {
			device->link_users--;
			device->driver->link->disable(device, &path->steps[i]);
		} else if (--device->sink_users == 0) {
			device->driver->sink->disable(device);
		}
	}
}

bool sl_path_enable(struct sl_coresight *cs, const struct sl_path *path,
		    struct sl_sink_buffer *buffer, const struct sl_cs_device **refuser)
{
	for (unsigned int i = path->length - 1; i > 0; i--)
		if (!enable_step(cs, path, i, buffer)) {
			*refuser = cs->devices.items[path->steps[i].device];
			disable_from(cs, path, i + 1);
			return false;
		}
	return true;
}

void sl_path_disable(struct sl_coresight *cs, const struct sl_path *path)
{
	disable_from(cs, path, 1);
}
