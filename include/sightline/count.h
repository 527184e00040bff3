/* Counting events around a part of the caller's own code. sightline.h has the rules. */
#ifndef SIGHTLINE_COUNT_H
#define SIGHTLINE_COUNT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sightline/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Watches the thread that made it, and no other. Use it from one thread at a time. It holds
 * descriptors, at least one for each event, which an exec closes.
 */
struct sl_meter;

struct sl_meter_options {
	size_t size; /* sizeof(struct sl_meter_options) */
	/* As for "sightline stat -e": "instructions,{cycles,branch-misses}". */
	const char *events;
};

struct sl_meter_reading {
	size_t size;	  /* The caller sets it to sizeof(struct sl_meter_reading). */
	const char *name; /* Lives as long as the meter. */
	uint64_t count;
	bool counted;	/* If not, this machine could not count it, which is not a count of 0. */
	bool estimated; /* It took turns with other events, and the count is scaled up. */
};

/* It starts stopped. */
SL_API enum sl_status sl_meter_new(const struct sl_meter_options *options, struct sl_meter **meter,
				   struct sl_error *err);
/* Accepts NULL. */
SL_API void sl_meter_free(struct sl_meter *meter);

/* Counts add up over all the times between a start and a stop. */
SL_API enum sl_status sl_meter_start(struct sl_meter *meter, struct sl_error *err);
SL_API enum sl_status sl_meter_stop(struct sl_meter *meter, struct sl_error *err);

SL_API size_t sl_meter_event_count(const struct sl_meter *meter);
/* The event at @index in the list, as of the latest stop. */
SL_API enum sl_status sl_meter_read(const struct sl_meter *meter, size_t index,
				    struct sl_meter_reading *reading, struct sl_error *err);

#ifdef __cplusplus
}
#endif

#endif
