/* Tells how much room a sink has left, and empties it while it is in use. Linux does neither. */
#include "drivers/coresight/coresight.h"

/* A sync, an entry, an exception, an overflow, and the padding of a frame or of a TRBE's window. */
#define RESERVE 256U
/* Each other tracer on the sink has yet to write its last atoms and an exception. */
#define RESERVE_PER_SHARER 64U

/* Any CPU may turn out to be the last on the sink, so each of their rings must have room. */
static size_t least_ring_room(const struct sl_sink_users *users)
{
	size_t least = SIZE_MAX;

	SL_VEC_EACH(setup, &users->setups) {
		size_t room = sl_aux_room((*setup)->buffer.area);

		least = SL_MIN(least, room);
	}
	return least;
}

/* Always less than an empty sink has, or one with too many users would be waited on for ever. */
static size_t reserve_for(const struct sl_cs_device *sink, const struct sl_aux_area *ring)
{
	size_t ram = sink->info->buffer_size, size = ram ? SL_MIN(ram, ring->size) : ring->size;

	return SL_MIN(RESERVE + RESERVE_PER_SHARER * (sink->sink_users - 1), size / 4 * 3);
}

size_t sl_cs_blocks_that_fit(struct sl_aux_driver *driver, int cpu)
{
	struct sl_coresight *cs = sl_coresight_of_driver(driver);
	const struct sl_trace_cpu *on = &cs->cpus.items[cpu];
	const struct sl_sink_users *users;
	struct sl_cs_device *sink;
	size_t room, reserve;

	if (!on->event || !on->setup->buffer.handle.event)
		return SIZE_MAX;
	sink = sl_route_sink(cs, on->route);
	users = &cs->sinks.items[sl_path_sink(&on->route->path)];
	room = sink->driver->sink->room(sink, least_ring_room(users));
	reserve = reserve_for(sink, on->setup->buffer.area);
	return room > reserve ? (room - reserve) / on->block_bound : 0;
}

int sl_cs_sink_of(struct sl_aux_driver *driver, int cpu)
{
	const struct sl_route *route = sl_coresight_of_driver(driver)->cpus.items[cpu].route;

	return route ? sl_path_sink(&route->path) : SL_NO_DEVICE;
}

void sl_cs_drain(struct sl_aux_driver *driver, int cpu)
{
	struct sl_coresight *cs = sl_coresight_of_driver(driver);
	const int sink = sl_cs_sink_of(driver, cpu);
	struct sl_event *stopped[SL_TRACE_IDS];
	size_t count = 0;

	/* The asking CPU stops last, so that the trace goes to its ring. */
	for (size_t i = 1; i <= cs->cpus.count && count < SL_COUNT(stopped); i++) {
		int next = (int)(((size_t)cpu + i) % cs->cpus.count);

		if (sink != SL_NO_DEVICE && sl_cs_sink_of(driver, next) == sink) {
			stopped[count++] = cs->cpus.items[next].event;
			sl_cs_stop(cs, next);
		}
	}
	while (count)
		sl_cs_start(cs, stopped[--count]);
}
