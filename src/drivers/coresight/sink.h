/* The sink role, and the way from a sink's own memory to an AUX ring. */
#ifndef SL_DRIVERS_CORESIGHT_SINK_H
#define SL_DRIVERS_CORESIGHT_SINK_H

#include "drivers/coresight/device.h"
#include "perfcore/pmu.h"

/* An AUX ring as sinks see it. It serves every compatible sink, one at a time. */
struct sl_sink_buffer {
	struct sl_aux_area *area;
	void *driver; /* For alloc_buffer() to set. */

	/* Between set_buffer() and unset_buffer(). */
	struct sl_aux_handle handle;
	size_t page, offset; /* Where the next byte goes. */
	size_t data_size;
	bool lost;
};

/* A path starts with set_buffer and enable. It ends with update_buffer, unset_buffer, disable. */
struct sl_sink_ops {
	/* Both may be NULL. @shared: other events will send trace to this sink at the same time. */
	enum sl_status (*alloc_buffer)(struct sl_cs_device *sink, struct sl_sink_buffer *buffer,
				       bool shared, struct sl_error *err);
	void (*free_buffer)(struct sl_cs_device *sink, struct sl_sink_buffer *buffer);

	/* These open and close the AUX handle. */
	bool (*set_buffer)(struct sl_cs_device *sink, struct sl_sink_buffer *buffer,
			   struct sl_event *event);
	void (*unset_buffer)(struct sl_sink_buffer *buffer);

	/* These are for the sink's first user and its last. */
	bool (*enable)(struct sl_cs_device *sink, struct sl_sink_buffer *buffer);
	void (*update_buffer)(struct sl_cs_device *sink, struct sl_sink_buffer *buffer);
	void (*disable)(struct sl_cs_device *sink);

	/* How much more a running sink can take with no loss, if a ring has @ring_room in all. */
	size_t (*room)(struct sl_cs_device *sink, size_t ring_room);
};

/* The usual set_buffer and unset_buffer. */
bool sl_sink_set_buffer(struct sl_cs_device *sink, struct sl_sink_buffer *buffer,
			struct sl_event *event);
void sl_sink_unset_buffer(struct sl_sink_buffer *buffer);

/* What a stopped sink holds. */
struct sl_sink_contents {
	size_t size;
	bool wrapped;
	/* Copies @size bytes, from @position after the oldest. Later calls go on from there. */
	void (*fetch)(const struct sl_sink_contents *contents, size_t position, uint8_t *to,
		      size_t size);
	struct sl_cs_device *sink;
	size_t oldest; /* Its offset in the sink's memory. */
};

/* Moves as much of the newest trace to the ring as fits, and marks any loss. */
void sl_sink_deliver(struct sl_sink_buffer *buffer, const struct sl_sink_contents *contents);
/* The usual room, for a sink of @size that holds @held. */
size_t sl_sink_room(size_t size, size_t held, size_t ring_room);

/* For sinks with RAM: reads @size bytes through the data register. */
void sl_sink_read_ram(const struct sl_cs_device *sink, uint8_t *to, size_t size);
/* These two note the trouble if they fail. The first stops the formatter. */
bool sl_sink_flush(struct sl_cs_device *sink);
bool sl_sink_wait_until_ready(struct sl_cs_device *sink, unsigned int offset, uint32_t bit);

#endif
