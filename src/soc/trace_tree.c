#include "soc/trace_tree.h"

#include <stdarg.h>
#include <stdio.h>

#include "arch/coresight.h"

/* Hardware knows its own RAM, so real trees do not say. */
#define DEFAULT_ETB10_SIZE (8 * SL_KIB)
#define DEFAULT_TMC_SIZE   (64 * SL_KIB)
#define LEAST_RAM_SIZE	   SL_KIB
#define MOST_RAM_SIZE	   (16 * SL_MIB)
#define USUAL_TRBE_IRQ	   31U

static const struct binding {
	const char *compatible;
	enum sl_device_kind kind;
	bool mapped;
} bindings[] = {
	{ "arm,coresight-etm4x", SL_DEVICE_ETM, true },
	{ "arm,coresight-etm4x-sysreg", SL_DEVICE_ETM, false },
	{ "arm,embedded-trace-extension", SL_DEVICE_ETE, false },
	{ "arm,trace-buffer-extension", SL_DEVICE_TRBE, false },
	{ "arm,coresight-dynamic-funnel", SL_DEVICE_FUNNEL, true },
	{ "arm,coresight-funnel", SL_DEVICE_FUNNEL, true },
	{ "arm,coresight-static-funnel", SL_DEVICE_FUNNEL, false },
	{ "arm,coresight-dynamic-replicator", SL_DEVICE_REPLICATOR, true },
	{ "arm,coresight-static-replicator", SL_DEVICE_REPLICATOR, false },
	{ "arm,coresight-replicator", SL_DEVICE_REPLICATOR, false },
	{ "arm,coresight-etb10", SL_DEVICE_ETB10, true },
	{ "arm,coresight-tmc", SL_DEVICE_TMC_ETR, true }, /* Or another form: see tmc_form(). */
	{ "arm,coresight-tpiu", SL_DEVICE_TPIU, false },
	{ "arm,coresight-catu", SL_DEVICE_CATU, false },
	{ "arm,coresight-stm", SL_DEVICE_STM, false },
	{ "arm,coresight-dummy-source", SL_DEVICE_DUMMY_SOURCE, false },
	{ "arm,coresight-dummy-sink", SL_DEVICE_DUMMY_SINK, false },
	{ "qcom,coresight-tpdm", SL_DEVICE_TPDM, false },
	{ "qcom,coresight-static-tpdm", SL_DEVICE_TPDM, false },
	{ "qcom,coresight-tpda", SL_DEVICE_TPDA, false },
	{ "qcom,coresight-tnoc", SL_DEVICE_TNOC, false },
	{ "qcom,coresight-itnoc", SL_DEVICE_TNOC, false },
	{ "qcom,coresight-remote-etm", SL_DEVICE_DUMMY_SOURCE, false },
	{ "qcom,sa8775p-ctcu", SL_DEVICE_CTCU, false },
};

static const struct binding bare_tracer = { .kind = SL_DEVICE_ETM, .mapped = true };
static const struct binding unknown_binding = { .kind = SL_DEVICE_UNKNOWN };

struct reader {
	const struct sl_tree *tree;
	struct sl_platform *platform;
	struct sl_map devices; /* From nodes to indexes. */
	unsigned int named[SL_DEVICE_KINDS];
	int trbe_node;
	struct sl_error *err;
};

static struct sl_device *device_at(const struct reader *reader, int node)
{
	const struct sl_map_entry *entry = sl_map_find(&reader->devices, (uint64_t)node);

	return entry ? &reader->platform->trace.devices.items[entry->value] : NULL;
}

SL_PRINTF(3, 4)
static enum sl_status complain(struct reader *reader, int node, const char *format, ...)
{
	char problem[400];
	int named =
		snprintf(problem, sizeof(problem), "%.100s: ", sl_tree_name(reader->tree, node));
	va_list values;

	va_start(values, format);
	vsnprintf(problem + named, sizeof(problem) - (size_t)named, format, values);
	va_end(values);
	return sl_topology_complain(&reader->platform->trace, problem, reader->err);
}

static int child(const struct sl_tree *tree, int node, const char *name)
{
	return node < 0 ? -1 : fdt_subnode_offset(tree->blob, node, name);
}

/* Devices */

static bool carries_no_trace(const char *compatible)
{
	return strstr(compatible, "coresight-cti") || strstr(compatible, "coresight-cpu-debug") ||
	       strstr(compatible, "coresight-pmu");
}

/* NULL if the node has nothing to do with trace. */
static const struct binding *binding_of(const struct sl_tree *tree, int node)
{
	int size;
	const char *list = fdt_getprop(tree->blob, node, "compatible", &size);
	const char *first = sl_tree_text(tree, node, "compatible", "");

	for (size_t i = 0; list && i < SL_COUNT(bindings); i++)
		if (fdt_stringlist_contains(list, size, bindings[i].compatible))
			return &bindings[i];
	if (!list || (child(tree, node, "in-ports") < 0 && child(tree, node, "out-ports") < 0))
		return strstr(first, "coresight") && !carries_no_trace(first) ? &unknown_binding
									      : NULL;
	/* The kernel knows a PrimeCell by its ID registers, so some trees say no more than that. */
	if (!strcmp(first, "arm,primecell") && sl_tree_has(tree, node, "cpu"))
		return &bare_tracer;
	return &unknown_binding;
}

/* The node that has the port that has @endpoint. */
static int owner_of(const struct sl_tree *tree, int endpoint)
{
	int above = sl_tree_parent(tree, sl_tree_parent(tree, endpoint));

	return strstr(sl_tree_name(tree, above), "ports") ? sl_tree_parent(tree, above) : above;
}

/* An ETR has an output only to tie it to a helper. */
static bool has_trace_output(const struct sl_tree *tree, int node)
{
	int endpoint = child(tree, child(tree, child(tree, node, "out-ports"), "port"), "endpoint");
	int peer = owner_of(tree, sl_tree_follow(tree, endpoint, "remote-endpoint", 0));
	const struct binding *binding = peer < 0 ? NULL : binding_of(tree, peer);

	return endpoint >= 0 &&
	       !(binding && (binding->kind == SL_DEVICE_CATU || binding->kind == SL_DEVICE_CTCU));
}

/* Real hardware says which form it has, so a real tree need not. */
static enum sl_device_kind tmc_form(const struct sl_tree *tree, int node)
{
	const char *hint = sl_tree_text(tree, node, "sightline,form", sl_tree_name(tree, node));

	if (has_trace_output(tree, node) || strstr(hint, "etf"))
		return SL_DEVICE_TMC_ETF;
	return strstr(hint, "etb") ? SL_DEVICE_TMC_ETB : SL_DEVICE_TMC_ETR;
}

static enum sl_status read_ram_size(struct reader *reader, int node, struct sl_device *sink)
{
	uint64_t usual = sink->kind == SL_DEVICE_ETB10 ? DEFAULT_ETB10_SIZE : DEFAULT_TMC_SIZE;
	uint64_t size = sl_tree_number(reader->tree, node, "sightline,ram-size", usual);

	if (!sl_is_power_of_two(size) || size < LEAST_RAM_SIZE || size > MOST_RAM_SIZE)
		return sl_fail(reader->err, SL_E_FORMAT,
			       "%s: sightline,ram-size must be a power of two from 1 KiB to 16 MiB",
			       sl_tree_name(reader->tree, node));
	sink->buffer_size = (uint32_t)size;
	return SL_OK;
}

static enum sl_status read_tracer(struct reader *reader, int node, struct sl_device *tracer)
{
	int cpu = sl_tree_cpu(reader->tree, reader->platform, node, "cpu", 0);

	if (cpu < 0)
		return complain(reader, node, "the tracer's \"cpu\" property names no CPU");
	if (sl_topology_tracer(&reader->platform->trace, cpu) != SL_NO_DEVICE)
		return complain(reader, node, "CPU %d has a tracer already", cpu);
	tracer->cpu = cpu;
	tracer->cannot_pause = sl_tree_has(reader->tree, node, "sightline,cannot-pause");
	return SL_OK;
}

static enum sl_status read_details(struct reader *reader, int node, struct sl_device *device)
{
	const struct sl_tree *tree = reader->tree;

	switch (device->kind) {
	case SL_DEVICE_UNKNOWN:
		return complain(reader, node, "unknown device \"%.100s\"; no trace can pass it",
				sl_tree_text(tree, node, "compatible", ""));
	case SL_DEVICE_ETM:
	case SL_DEVICE_ETE:
		return read_tracer(reader, node, device);
	case SL_DEVICE_ETB10:
	case SL_DEVICE_TMC_ETB:
	case SL_DEVICE_TMC_ETF:
		return read_ram_size(reader, node, device);
	case SL_DEVICE_TMC_ETR:
		device->scatter_gather = sl_tree_has(tree, node, "arm,scatter-gather");
		return SL_OK;
	default:
		return SL_OK;
	}
}

/* The kernel numbers tracers by CPU, and the rest in the order in which it finds them. */
static enum sl_status add_device(struct reader *reader, struct sl_device device)
{
	struct sl_topology *trace = &reader->platform->trace;
	bool is_stray = device.cpu < 0 && sl_is_tracer(device.kind);

	snprintf(device.name, sizeof(device.name), "%s%s%u", is_stray ? "stray_" : "",
		 sl_device_class(device.kind)->prefix,
		 device.cpu < 0 ? reader->named[device.kind]++ : (unsigned int)device.cpu);
	if (trace->devices.count == SL_MAX_TRACE_DEVICES)
		return sl_fail(reader->err, SL_E_LIMIT, "it has more than %d trace devices",
			       SL_MAX_TRACE_DEVICES);
	return sl_vec_push(&trace->devices, device) ? SL_OK : sl_fail_memory(reader->err);
}

static enum sl_status read_device(struct reader *reader, int node, const struct binding *binding)
{
	struct sl_device device = { .kind = binding->kind, .cpu = -1, .mapped = binding->mapped };
	struct sl_map_entry *entry;

	if (device.kind == SL_DEVICE_TMC_ETR)
		device.kind = tmc_form(reader->tree, node);
	if (!sl_tree_address(reader->tree, node, &device.base) && device.mapped)
		return complain(reader, node, "it has no \"reg\" property, so it is left out");
	SL_TRY(read_details(reader, node, &device));
	entry = sl_map_insert(&reader->devices, (uint64_t)node);
	if (!entry)
		return sl_fail_memory(reader->err);
	entry->value = reader->platform->trace.devices.count;
	return add_device(reader, device);
}

/* One node stands for the TRBE of each CPU that has an ETE. */
static enum sl_status add_trbes(struct reader *reader)
{
	const struct sl_topology *trace = &reader->platform->trace;
	unsigned int irq = sl_tree_interrupt(reader->tree, reader->trbe_node);
	struct sl_device trbe = { .kind = SL_DEVICE_TRBE, .irq = irq ? irq : USUAL_TRBE_IRQ };

	for (size_t i = 0, count = trace->devices.count; i < count; i++) {
		trbe.cpu = trace->devices.items[i].cpu;
		if (trace->devices.items[i].kind == SL_DEVICE_ETE && trbe.cpu >= 0)
			SL_TRY(add_device(reader, trbe));
	}
	return SL_OK;
}

static enum sl_status read_devices(struct reader *reader)
{
	SL_TREE_EACH(node, reader->tree) {
		const struct binding *binding = binding_of(reader->tree, node);

		if (!binding || !sl_tree_enabled(reader->tree, node))
			continue;
		if (binding->kind == SL_DEVICE_TRBE)
			reader->trbe_node = node;
		else
			SL_TRY(read_device(reader, node, binding));
	}
	return reader->trbe_node < 0 ? SL_OK : add_trbes(reader);
}

/* Connections */

/* The obsolete binding has all ports in one group, and marks the inputs. */
static bool is_input(const struct sl_tree *tree, int endpoint)
{
	int group = sl_tree_parent(tree, sl_tree_parent(tree, endpoint));

	return !strcmp(sl_tree_name(tree, group), "in-ports") ||
	       sl_tree_has(tree, endpoint, "slave-mode");
}

static unsigned int port_of(const struct sl_tree *tree, int endpoint)
{
	return (unsigned int)sl_tree_number(tree, sl_tree_parent(tree, endpoint), "reg", 0);
}

/* Why trace cannot get to the endpoint @remote, or NULL if it can. */
static const char *obstacle(const struct reader *reader, int remote)
{
	const struct sl_tree *tree = reader->tree;
	const struct sl_device *peer = device_at(reader, owner_of(tree, remote));

	if (!peer)
		return sl_tree_enabled(tree, remote) ? "is no trace device" : "is disabled";
	if (!is_input(tree, remote) || sl_is_tracer(peer->kind))
		return "has no input there";
	if (peer->kind == SL_DEVICE_FUNNEL && peer->mapped &&
	    port_of(tree, remote) >= SL_FUNNEL_INPUTS)
		return "has only 8 inputs";
	return NULL;
}

static bool has_output(const struct sl_device *device, unsigned int port)
{
	SL_VEC_EACH(output, &device->outputs)
		if (output->port == port)
			return true;
	return false;
}

/* As in the kernel, only outputs make the graph. */
static enum sl_status read_endpoint(struct reader *reader, int endpoint, int node)
{
	const struct sl_tree *tree = reader->tree;
	struct sl_device *device = device_at(reader, node);
	int remote = sl_tree_follow(tree, endpoint, "remote-endpoint", 0);
	struct sl_connection output = { port_of(tree, endpoint), 0, port_of(tree, remote) };
	unsigned int ports = device->kind == SL_DEVICE_REPLICATOR ? SL_REPLICATOR_OUTPUTS : 1;

	if (remote < 0)
		return complain(reader, node, "dangling port: %s %u is connected to nothing",
				is_input(tree, endpoint) ? "input" : "output", output.port);
	if (is_input(tree, endpoint))
		return SL_OK;
	if (obstacle(reader, remote))
		return complain(reader, node, "dangling port: output %u leads to %.100s, which %s",
				output.port, sl_tree_name(tree, owner_of(tree, remote)),
				obstacle(reader, remote));
	if (has_output(device, output.port) || device->outputs.count == ports ||
	    (ports > 1 && output.port >= ports))
		return complain(reader, node, "output %u is more than the device has", output.port);
	output.to = (int)(device_at(reader, owner_of(tree, remote)) -
			  reader->platform->trace.devices.items);
	return sl_vec_push(&device->outputs, output) ? SL_OK : sl_fail_memory(reader->err);
}

static enum sl_status read_connections(struct reader *reader)
{
	SL_TREE_EACH(node, reader->tree) {
		bool is_endpoint = !strncmp(sl_tree_name(reader->tree, node), "endpoint", 8);

		if (is_endpoint && device_at(reader, owner_of(reader->tree, node)))
			SL_TRY(read_endpoint(reader, node, owner_of(reader->tree, node)));
	}
	return sl_topology_untangle(&reader->platform->trace, reader->err);
}

enum sl_status sl_read_trace_devices(const struct sl_tree *tree, struct sl_platform *platform,
				     struct sl_error *err)
{
	struct reader reader = { .tree = tree, .platform = platform, .trbe_node = -1, .err = err };
	enum sl_status status = read_devices(&reader);

	if (status == SL_OK)
		status = read_connections(&reader);
	sl_map_free(&reader.devices);
	return status;
}
