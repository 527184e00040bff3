/* A CoreSight device as its driver sees it: registers over the bus, and the roles that it plays. */
#ifndef SL_DRIVERS_CORESIGHT_DEVICE_H
#define SL_DRIVERS_CORESIGHT_DEVICE_H

#include "arch/coresight.h"
#include "arch/topology.h"

struct sl_cs_device;

/* Each connection through a link counts its users: the first and the last touch the hardware. */
struct sl_link_ops {
	bool (*enable)(struct sl_cs_device *link, const struct sl_path_step *step);
	void (*disable)(struct sl_cs_device *link, const struct sl_path_step *step);
};

/* arch/devices.h lists them. */
struct sl_cs_driver {
	size_t size; /* Of its own kind of device, whose first member is a struct sl_cs_device. */
	enum sl_status (*probe)(struct sl_cs_device *device, struct sl_error *err);
	void (*remove)(struct sl_cs_device *device); /* May be NULL. */
	const struct sl_link_ops *link;
	const struct sl_sink_ops *sink;
};

struct sl_cs_device {
	const struct sl_device *info;
	const struct sl_cs_driver *driver;
	struct sl_bus *bus;
	unsigned int link_users, sink_users; /* Enabled paths. It is never both link and sink. */
	const char *trouble;	 /* What last went wrong, to follow its name; or NULL. */
	uint64_t last_announced; /* Of a sink: see struct sl_aux_handle. */
};

/* A tracer's registers are reached by offset even where they are system registers. */
uint32_t sl_cs_read(const struct sl_cs_device *device, unsigned int offset);
void sl_cs_write(const struct sl_cs_device *device, unsigned int offset, uint32_t value);
void sl_cs_write64(const struct sl_cs_device *device, unsigned int offset, uint64_t value);
void sl_cs_modify(const struct sl_cs_device *device, unsigned int offset, uint32_t clear,
		  uint32_t set);
/* Polls, for a bounded time, until the bits of @mask are as in @value. */
bool sl_cs_wait(const struct sl_cs_device *device, unsigned int offset, uint32_t mask,
		uint32_t value);

/* Writes count only between these two. */
void sl_cs_unlock(const struct sl_cs_device *device);
void sl_cs_lock(const struct sl_cs_device *device);

/* On an unlocked device. A claim fails if a debugger, or anyone else, has one. */
bool sl_cs_claim(struct sl_cs_device *device);
void sl_cs_disclaim(const struct sl_cs_device *device);

/* Checks that a memory-mapped device is the part that the tree says, and drops a stale claim. */
enum sl_status sl_cs_identify(const struct sl_cs_device *device, enum sl_coresight_part part,
			      struct sl_error *err);

#endif
