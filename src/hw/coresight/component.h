/*
 * This room models CoreSight. A tracer (etm.c, tracer.c) follows the runs of its CPU, filters them
 * (view.c) and encodes them as ETMv4 packets (encoder.c). The bytes go at once, in bursts, through
 * funnels and replicators (links.c) to a sink. The ETB10 and the TMC interleave their sources in
 * frames (formatter.c), and a TRBE stores one CPU's bytes as they are.
 *
 * This header has what all components share: the identity, lock and claim registers, and the wires.
 */
#ifndef SL_HW_CORESIGHT_COMPONENT_H
#define SL_HW_CORESIGHT_COMPONENT_H

#include "arch/coresight.h"
#include "arch/topology.h"
#include "arch/tree.h"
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

#define SL_MAX_BINDINGS 3

struct sl_binding {
	const char *compatible;
	bool mapped;	       /* Its node must have a "reg". */
	const char *driven_as; /* The binding that the model follows, if that is another. */
};

/* A kind of trace device, as the board knows it. arch/devices.h lists them. */
struct sl_cs_hardware {
	struct sl_device_kind kind;
	struct sl_binding bindings[SL_MAX_BINDINGS];
	/*
	 * Tells apart kinds that share a binding: the node's name or "sightline,form" must contain
	 * it, unless this is a link and trace leaves the node. NULL fits any node.
	 */
	const char *form;
	unsigned int inputs;  /* If it is mapped, its registers serve so many. 0 for any number. */
	unsigned int outputs; /* If it has more than one. */
	bool feeds_own_sink;  /* A tracer whose CPU can have an SL_SINK_PER_CPU. */

	/* Fills in @device from the kind's own properties of its node. May be NULL. */
	enum sl_status (*read)(struct sl_device *device, struct sl_error *err);
	/* Borrows @memory, and returns NULL if it runs out. NULL if the kind has no model. */
	struct sl_component *(*make)(const struct sl_device *device,
				     const struct sl_memory *memory);
};

bool sl_trbe_is_enabled(const struct sl_component *trbe);

#endif
