/* What all CoreSight models share: identity, lock and claim registers, and the trace bus. */
#ifndef SL_HW_COMPONENT_H
#define SL_HW_COMPONENT_H

#include "arch/coresight.h"
#include "arch/topology.h"
#include "hw/memory.h"
#include "hw/model.h"

/* The state words that come first in every component. */
enum sl_component_word {
	SL_WORD_CLAIM = 1,
	SL_WORD_LOCKED,
	SL_WORD_PID,
	SL_WORD_DEVID,
	SL_WORD_DEVTYPE,
	SL_WORD_DEVARCH,
	SL_COMPONENT_WORDS
};

struct sl_wire {
	struct sl_component *to; /* NULL if it leads nowhere. */
	unsigned int port;
};

/* Trace from one source. It moves in bulk, and at once: nothing waits in a link. */
struct sl_burst {
	unsigned int id;
	const uint8_t *bytes;
	size_t size;
};

/* The first member of its device, which is one allocation: free() it. */
struct sl_component {
	struct sl_model model;
	void (*receive)(struct sl_component *component, unsigned int port, struct sl_burst burst);
	struct sl_wire outputs[SL_MAX_TRACE_OUTPUTS];
};

/* The parent of each component's own registers. */
extern const struct sl_model_type sl_component_type;

/* Allocates @size zeroed bytes, and resets the state words, which are at @state_offset in them. */
void *sl_component_new(size_t size, const struct sl_model_type *type, size_t state_offset,
		       const struct sl_device *device);

static inline void sl_wire_send(struct sl_wire wire, struct sl_burst burst)
{
	if (wire.to)
		wire.to->receive(wire.to, wire.port, burst);
}

/* Each makes the model of @device, or returns NULL when memory runs out. @memory is borrowed. */
typedef struct sl_component *sl_component_maker(const struct sl_device *device,
						const struct sl_memory *memory);

sl_component_maker sl_etm_new, sl_funnel_new, sl_replicator_new, sl_etb10_new, sl_tmc_new,
	sl_trbe_new;

bool sl_trbe_is_enabled(const struct sl_component *trbe);

#endif
