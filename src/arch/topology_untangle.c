/* Finds and cuts the cycles of a topology, and bounds the work of searching it. */
#include "arch/topology.h"

#include "base/buffer.h"

#define MAX_CYCLES 100

struct extent {
	bool open;	     /* The walk is inside it. */
	unsigned int length; /* Of the longest way on from it; 0 until it has been walked. */
	unsigned int routes;
};

struct walk {
	struct sl_topology *topology;
	struct sl_device *devices;
	struct extent *extents;
	int path[SL_MAX_TRACE_PATH + 1];
	bool was_cut; /* The walk ends there, and must begin again. */
	struct sl_error *err;
};

static void disconnect(struct sl_device *device, int to)
{
	for (size_t i = device->outputs.count; i--;)
		if (device->outputs.items[i].to == to)
			sl_vec_remove(&device->outputs, i);
}

/* Where a device has another output, so that no source loses its last way out. */
static unsigned int choose_cut(const struct walk *walk, unsigned int first, unsigned int end)
{
	for (unsigned int i = end; i-- > first;)
		if (walk->devices[walk->path[i]].outputs.count > 1)
			return i;
	return end - 1;
}

/* The device at @end of the path is also earlier on it, which makes a cycle. */
static enum sl_status cut_cycle(struct walk *walk, unsigned int end)
{
	struct sl_buffer text = { 0 };
	unsigned int first = 0, cut;
	enum sl_status status;

	while (walk->path[first] != walk->path[end])
		first++;
	cut = choose_cut(walk, first, end);
	for (unsigned int i = first; i <= end; i++)
		sl_buffer_printf(&text, "%s%s", i == first ? "cycle: " : " -> ",
				 walk->devices[walk->path[i]].name);
	sl_buffer_printf(&text, "; the connection from %s to %s is left out",
			 walk->devices[walk->path[cut]].name,
			 walk->devices[walk->path[cut + 1]].name);
	disconnect(&walk->devices[walk->path[cut]], walk->path[cut + 1]);
	walk->was_cut = true;
	status = sl_buffer_check(&text, walk->err);
	if (status == SL_OK)
		status = sl_topology_complain(walk->topology, text.data, walk->err);
	sl_buffer_free(&text);
	return status;
}

static enum sl_status measure(struct walk *walk, int index, unsigned int depth)
{
	struct extent *extent = &walk->extents[index], sum = { .length = 1 };

	walk->path[depth] = index;
	if (extent->open)
		return cut_cycle(walk, depth);
	if (depth + SL_MAX(extent->length, 1U) > SL_MAX_TRACE_PATH)
		return sl_fail(
			walk->err, SL_E_LIMIT,
			"trace from %s passes more than %d devices; look for a cycle, or shorten the path",
			walk->devices[walk->path[0]].name, SL_MAX_TRACE_PATH);
	if (extent->length)
		return SL_OK;
	extent->open = true;
	SL_VEC_EACH(output, &walk->devices[index].outputs) {
		SL_TRY(measure(walk, output->to, depth + 1));
		if (walk->was_cut)
			return SL_OK;
		sum.length = SL_MAX(sum.length, walk->extents[output->to].length + 1);
		sum.routes += walk->extents[output->to].routes;
	}
	sum.routes = SL_MAX(sum.routes, 1U);
	*extent = sum;
	if (sum.routes > SL_MAX_TRACE_ROUTES)
		return sl_fail(walk->err, SL_E_LIMIT,
			       "trace from %s can go more than %d ways; use fewer replicators",
			       walk->devices[index].name, SL_MAX_TRACE_ROUTES);
	return SL_OK;
}

static enum sl_status walk_until_clear(struct walk *walk)
{
	size_t count = walk->topology->devices.count;

	for (int cycles = 0; cycles <= MAX_CYCLES; cycles++) {
		memset(walk->extents, 0, count * sizeof(*walk->extents));
		walk->was_cut = false;
		for (size_t i = 0; i < count && !walk->was_cut; i++)
			SL_TRY(measure(walk, (int)i, 0));
		if (!walk->was_cut)
			return SL_OK;
	}
	return sl_fail(walk->err, SL_E_LIMIT,
		       "the trace devices form more than %d cycles; check their connections",
		       MAX_CYCLES);
}

enum sl_status sl_topology_untangle(struct sl_topology *topology, struct sl_error *err)
{
	struct walk walk = { .topology = topology, .devices = topology->devices.items, .err = err };
	enum sl_status status;

	walk.extents = calloc(topology->devices.count + 1, sizeof(*walk.extents));
	status = walk.extents ? walk_until_clear(&walk) : sl_fail_memory(err);
	free(walk.extents);
	return status;
}
