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

enum sl_trace_role {
	SL_ROLE_END,	/* Trace goes no further: a sink, or a source that is no tracer. */
	SL_ROLE_TRACER, /* Of a CPU. */
	SL_ROLE_LINK,	/* Passes trace on. It may be a sink as well. */
	SL_ROLE_HELPER, /* Serves the device that is connected to it, and sees no trace. */
};

/* Ordered as the kernel prefers them for a default sink. */
enum sl_sink_type {
	SL_SINK_NONE, /* Not a sink that perf can use. */
	SL_SINK_BUFFER,
	SL_SINK_MEMORY,
	SL_SINK_PER_CPU,
};

struct sl_device_kind {
	const char *prefix; /* Of the kernel's names for such devices. */
	const char *title;
	enum sl_trace_role role;
	enum sl_sink_type sink;
};

struct sl_connection {
	unsigned int port;
	int to;
	unsigned int to_port;
};

struct sl_device {
	char name[32]; /* The kernel's. */
	const struct sl_device_kind *kind;
	size_t row; /* Its kind's, in SL_TRACE_DEVICES. */
	int cpu;    /* Of a tracer, or of a CPU's own sink; else -1. */
	SL_VEC(struct sl_connection) outputs;

	/* The rest is known only from a device tree. */
	const struct sl_tree *tree;
	int node;
	const char *driven_as; /* The binding that its model follows; NULL if it has no model. */
	bool mapped;	       /* Else it has system registers, or none. */
	uint64_t base;
	unsigned int irq;
	uint32_t buffer_size; /* Of a sink's own RAM. */
	bool scatter_gather;
	bool cannot_pause;
};

static inline bool sl_is_tracer(const struct sl_device *device)
{
	return device->kind->role == SL_ROLE_TRACER;
}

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
int sl_topology_own_sink(const struct sl_topology *topology, int cpu);

/* The first way from @cpu's tracer to @sink, depth first. If there is none, @why says so. */
enum sl_status sl_topology_path(const struct sl_topology *topology, int cpu, int sink,
				struct sl_path *path, struct sl_error *why);
/* The way to @cpu's own sink, else to the best sink in reach: by type, then by nearness. */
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
