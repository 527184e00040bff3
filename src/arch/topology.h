/* The graph of a board's CoreSight devices, and the ways that trace can take through it. */
#ifndef SL_ARCH_TOPOLOGY_H
#define SL_ARCH_TOPOLOGY_H

#include "base/bits.h"
#include "base/error.h"
#include "base/vec.h"

#define SL_MAX_TRACE_DEVICES 16384
#define SL_MAX_TRACE_PATH    32	 /* Devices from a tracer to its sink, both included. */
#define SL_MAX_TRACE_ROUTES  256 /* Distinct ways onward from one device. */
#define SL_MAX_TRACE_OUTPUTS 2
#define SL_NO_DEVICE	     (-1)

enum sl_device_kind {
	SL_DEVICE_UNKNOWN,
	SL_DEVICE_ETM,
	SL_DEVICE_ETE,
	SL_DEVICE_FUNNEL,
	SL_DEVICE_REPLICATOR,
	SL_DEVICE_ETB10,
	SL_DEVICE_TMC_ETB,
	SL_DEVICE_TMC_ETF,
	SL_DEVICE_TMC_ETR,
	SL_DEVICE_TRBE,
	/* The rest have a name and a place in the graph, but the board does not model them. */
	SL_DEVICE_TPIU,
	SL_DEVICE_CATU,
	SL_DEVICE_STM,
	SL_DEVICE_TPDM,
	SL_DEVICE_TPDA,
	SL_DEVICE_TNOC,
	SL_DEVICE_CTCU,
	SL_DEVICE_DUMMY_SOURCE,
	SL_DEVICE_DUMMY_SINK,
	SL_DEVICE_KINDS
};

/* Ordered as the kernel prefers them for a default sink. */
enum sl_sink_type {
	SL_SINK_NONE, /* Not a sink that perf can use. */
	SL_SINK_BUFFER,
	SL_SINK_MEMORY,
	SL_SINK_PER_CPU,
};

struct sl_device_class {
	const char *prefix; /* Of the kernel's names for such devices. */
	const char *title;
	bool is_link;
	enum sl_sink_type sink;
};

const struct sl_device_class *sl_device_class(enum sl_device_kind kind);

static inline bool sl_is_tracer(enum sl_device_kind kind)
{
	return kind == SL_DEVICE_ETM || kind == SL_DEVICE_ETE;
}

struct sl_connection {
	unsigned int port;
	int to;
	unsigned int to_port;
};

struct sl_device {
	char name[32]; /* The kernel's. */
	enum sl_device_kind kind;
	int cpu; /* Of a tracer or TRBE; else -1. */
	SL_VEC(struct sl_connection) outputs;

	/* The rest is known only from a device tree. */
	bool mapped; /* Else it has system registers, or none. */
	uint64_t base;
	unsigned int irq;
	uint32_t buffer_size; /* Of a sink's own RAM. */
	bool scatter_gather;
	bool cannot_pause;
};

struct sl_topology {
	SL_VEC(struct sl_device) devices;
	SL_VEC(char *) problems; /* What is odd about the description, one line each. */
};

/* Step 0 is the tracer and the last is the sink. */
struct sl_path {
	struct sl_path_step {
		int device;
		unsigned int in, out; /* Its ports. */
	} steps[SL_MAX_TRACE_PATH];
	unsigned int length;
};

/* These return an index into the devices, or SL_NO_DEVICE. */
int sl_topology_find(const struct sl_topology *topology, const char *name);
int sl_topology_tracer(const struct sl_topology *topology, int cpu);
int sl_topology_trbe(const struct sl_topology *topology, int cpu);

/* The first way from @cpu's tracer to @sink, depth first. If there is none, @why says so. */
enum sl_status sl_topology_path(const struct sl_topology *topology, int cpu, int sink,
				struct sl_path *path, struct sl_error *why);
/* The way to @cpu's own TRBE, else to the best sink in reach: by type, then by nearness. */
enum sl_status sl_topology_default_path(const struct sl_topology *topology, int cpu,
					struct sl_path *path, struct sl_error *why);
/* Adds a copy of @problem, unless there are very many. */
enum sl_status sl_topology_complain(struct sl_topology *topology, const char *problem,
				    struct sl_error *err);
/*
 * Makes a new topology safe to search. Real boards have cycles, so each is cut and becomes a
 * problem; what is past the limits above is a failure.
 */
enum sl_status sl_topology_untangle(struct sl_topology *topology, struct sl_error *err);
void sl_topology_free(struct sl_topology *topology);

static inline int sl_path_sink(const struct sl_path *path)
{
	return path->steps[path->length - 1].device;
}

#endif
