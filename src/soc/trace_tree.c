#include "soc/trace_tree.h"

#include <stdarg.h>
#include <stdio.h>

#include "hw/coresight/component.h"
#include "soc/kinds.h"

struct reader {
	const struct sl_tree *tree;
	struct sl_platform *platform;
	struct sl_map devices;	    /* From nodes to indexes. */
	struct sl_map inputs;	    /* The ports that something leads to. */
	SL_VEC(unsigned int) named; /* By row: how many have had a number. */
	struct sl_device own_sink;  /* What each CPU's is made from. Of no kind if there is none. */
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

/* Kinds */

static bool has_ports(const struct sl_tree *tree, int node)
{
	return child(tree, node, "in-ports") >= 0 || child(tree, node, "out-ports") >= 0;
}

/* The kernel knows a PrimeCell by its ID registers, so some trees say no more than that. */
static bool is_bare_tracer(const struct sl_tree *tree, int node)
{
	return !strcmp(sl_tree_text(tree, node, "compatible", ""), "arm,primecell") &&
	       sl_tree_has(tree, node, "cpu") && has_ports(tree, node);
}

static const struct sl_binding *binding_of(const struct sl_tree *tree, int node,
					   const struct sl_cs_hardware *hardware)
{
	for (size_t i = 0; i < SL_MAX_BINDINGS && hardware->bindings[i].compatible; i++)
		if (sl_tree_is(tree, node, hardware->bindings[i].compatible))
			return &hardware->bindings[i];
	if (hardware->kind.role == SL_ROLE_TRACER && is_bare_tracer(tree, node))
		return &hardware->bindings[0];
	return NULL;
}

/* The node that has the port that has @endpoint. */
static int owner_of(const struct sl_tree *tree, int endpoint)
{
	int above = sl_tree_parent(tree, sl_tree_parent(tree, endpoint));

	return strstr(sl_tree_name(tree, above), "ports") ? sl_tree_parent(tree, above) : above;
}

/* A sink may have an output only to tie it to a helper. */
static bool has_trace_output(const struct sl_tree *tree, int node)
{
	int endpoint = child(tree, child(tree, child(tree, node, "out-ports"), "port"), "endpoint");
	int peer = owner_of(tree, sl_tree_follow(tree, endpoint, "remote-endpoint", 0));

	for (size_t row = 0; peer >= 0 && sl_trace_kinds[row]; row++)
		if (sl_trace_kinds[row]->kind.role == SL_ROLE_HELPER &&
		    binding_of(tree, peer, sl_trace_kinds[row]))
			return false;
	return endpoint >= 0;
}

static bool has_form(const struct sl_tree *tree, int node, const struct sl_cs_hardware *hardware)
{
	const char *hint = sl_tree_text(tree, node, "sightline,form", sl_tree_name(tree, node));

	return !hardware->form || strstr(hint, hardware->form) ||
	       (hardware->kind.role == SL_ROLE_LINK && has_trace_output(tree, node));
}

/* Gives @device the first kind that fits its node, if any does. */
static bool identify(struct sl_device *device)
{
	for (size_t row = 0; sl_trace_kinds[row]; row++) {
		const struct sl_cs_hardware *hardware = sl_trace_kinds[row];
		const struct sl_binding *binding = binding_of(device->tree, device->node, hardware);

		if (!binding || !has_form(device->tree, device->node, hardware))
			continue;
		device->kind = &hardware->kind;
		device->row = row;
		device->mapped = binding->mapped;
		if (hardware->make)
			device->driven_as =
				binding->driven_as ? binding->driven_as : binding->compatible;
		return true;
	}
	return false;
}

/* For a node of no known kind. */
static bool may_carry_trace(const struct sl_tree *tree, int node)
{
	const char *compatible = sl_tree_text(tree, node, "compatible", "");

	return has_ports(tree, node) ||
	       (strstr(compatible, "coresight") && !strstr(compatible, "coresight-cti") &&
		!strstr(compatible, "coresight-cpu-debug") && !strstr(compatible, "coresight-pmu"));
}

/* Devices */

/* The kernel numbers what belongs to a CPU by that, and the rest in the order of the tree. */
static enum sl_status add_device(struct reader *reader, struct sl_device device)
{
	struct sl_topology *trace = &reader->platform->trace;
	bool is_stray = device.cpu < 0 && sl_is_tracer(&device);

	if (trace->devices.count == SL_MAX_TRACE_DEVICES)
		return sl_fail(reader->err, SL_E_LIMIT, "it has more than %d trace devices",
			       SL_MAX_TRACE_DEVICES);
	if (!sl_vec_extend(&reader->named, device.row + 1))
		return sl_fail_memory(reader->err);
	snprintf(device.name, sizeof(device.name), "%s%s%u", is_stray ? "stray_" : "",
		 device.kind->prefix,
		 device.cpu < 0 ? reader->named.items[device.row]++ : (unsigned int)device.cpu);
	return sl_vec_push(&trace->devices, device) ? SL_OK : sl_fail_memory(reader->err);
}

static enum sl_status find_cpu(struct reader *reader, struct sl_device *tracer)
{
	int cpu = sl_tree_cpu(reader->platform, tracer->node, "cpu", 0);

	if (cpu < 0)
		return complain(reader, tracer->node, "the tracer's \"cpu\" property names no CPU");
	if (sl_topology_tracer(&reader->platform->trace, cpu) != SL_NO_DEVICE)
		return complain(reader, tracer->node, "CPU %d has a tracer already", cpu);
	tracer->cpu = cpu;
	return SL_OK;
}

static enum sl_status read_device(struct reader *reader, struct sl_device device)
{
	const struct sl_cs_hardware *hardware = sl_trace_kinds[device.row];
	const char *form = sl_tree_text(device.tree, device.node, "sightline,form", "");
	struct sl_map_entry *entry;

	if (!strstr(device.kind->prefix, form))
		SL_TRY(complain(reader, device.node,
				"sightline,form \"%.100s\" does not apply; it is taken for a %s",
				form, device.kind->prefix));
	if (hardware->read)
		SL_TRY(hardware->read(&device, reader->err));
	if (!sl_tree_address(device.tree, device.node, &device.base) && device.mapped)
		return complain(reader, device.node,
				"it has no \"reg\" property, so it is left out");
	if (device.kind->sink == SL_SINK_PER_CPU) {
		reader->own_sink = device;
		return SL_OK;
	}
	if (sl_is_tracer(&device))
		SL_TRY(find_cpu(reader, &device));
	entry = sl_map_insert(&reader->devices, (uint64_t)device.node);
	if (!entry)
		return sl_fail_memory(reader->err);
	entry->value = reader->platform->trace.devices.count;
	return add_device(reader, device);
}

static enum sl_status read_node(struct reader *reader, int node)
{
	const char *compatible = sl_tree_text(reader->tree, node, "compatible", NULL);
	struct sl_device device = sl_device_unknown();

	if (!compatible || !sl_tree_enabled(reader->tree, node))
		return SL_OK;
	device.tree = reader->tree;
	device.node = node;
	if (!identify(&device)) {
		if (!may_carry_trace(reader->tree, node))
			return SL_OK;
		SL_TRY(complain(reader, node, "unknown device \"%.100s\"; no trace can pass it",
				compatible));
	}
	return read_device(reader, device);
}

/* One node stands for the sink of each CPU whose tracer can feed one. */
static enum sl_status add_own_sinks(struct reader *reader)
{
	const struct sl_topology *trace = &reader->platform->trace;

	for (size_t i = 0, count = trace->devices.count; i < count; i++) {
		const struct sl_device *tracer = &trace->devices.items[i];

		reader->own_sink.cpu = tracer->cpu;
		if (sl_trace_kinds[tracer->row]->feeds_own_sink && tracer->cpu >= 0)
			SL_TRY(add_device(reader, reader->own_sink));
	}
	return SL_OK;
}

static enum sl_status read_devices(struct reader *reader)
{
	SL_TREE_EACH(node, reader->tree)
		SL_TRY(read_node(reader, node));
	return reader->own_sink.kind ? add_own_sinks(reader) : SL_OK;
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
	unsigned int inputs;

	if (!peer)
		return sl_tree_enabled(tree, remote) ? "is no trace device" : "is disabled";
	if (!is_input(tree, remote) || sl_is_tracer(peer))
		return "has no input there";
	inputs = peer->mapped ? sl_trace_kinds[peer->row]->inputs : 0;
	return inputs && port_of(tree, remote) >= inputs ? "has too few inputs" : NULL;
}

static bool has_output(const struct sl_device *device, unsigned int port)
{
	SL_VEC_EACH(output, &device->outputs)
		if (output->port == port)
			return true;
	return false;
}

/* Trace still flows, but the two sources cannot be switched apart. */
static enum sl_status take_input(struct reader *reader, int remote)
{
	int peer = owner_of(reader->tree, remote);
	unsigned int port = port_of(reader->tree, remote);
	uint64_t key = (uint64_t)peer << 32 | port;

	if (sl_map_find(&reader->inputs, key))
		return complain(reader, peer,
				"two outputs lead to input %u; give each port its own \"reg\"",
				port);
	return sl_map_insert(&reader->inputs, key) ? SL_OK : sl_fail_memory(reader->err);
}

/* As in the kernel, only outputs make the graph. */
static enum sl_status read_endpoint(struct reader *reader, int endpoint, int node)
{
	const struct sl_tree *tree = reader->tree;
	struct sl_device *device = device_at(reader, node);
	int remote = sl_tree_follow(tree, endpoint, "remote-endpoint", 0);
	struct sl_connection output = { port_of(tree, endpoint), 0, port_of(tree, remote) };
	unsigned int ports = SL_MAX(sl_trace_kinds[device->row]->outputs, 1U);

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
	SL_TRY(take_input(reader, remote));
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

enum sl_status sl_read_trace_devices(struct sl_platform *platform, struct sl_error *err)
{
	struct reader reader = { .tree = platform->tree, .platform = platform, .err = err };
	enum sl_status status = read_devices(&reader);

	if (status == SL_OK)
		status = read_connections(&reader);
	sl_map_free(&reader.devices);
	sl_map_free(&reader.inputs);
	sl_vec_free(&reader.named);
	return status;
}
