/* When an AUX ring is mapped: a sink, a path and a trace ID for each CPU, and one buffer. */
#include "drivers/coresight/coresight.h"

/* The CPUs that were dropped for one reason. */
struct drop {
	struct sl_error why;
	struct sl_cpuset cpus;
};

struct planner {
	struct sl_coresight *cs;
	const struct sl_event *event;
	struct sl_trace_setup *setup;
	int chosen_sink;
	bool ids_in_ring[SL_TRACE_IDS];
	SL_VEC(struct drop) drops;
};

/* Trace IDs */

static bool is_free(const struct sl_sink_users *sink, const bool *taken_too, unsigned int id)
{
	return id <= SL_TRACE_ID_LAST && !sink->id_owners[id] && !(taken_too && taken_too[id]);
}

static unsigned int find_id(const struct sl_sink_users *sink, const bool *taken_too, int cpu)
{
	if (is_free(sink, taken_too, sl_legacy_trace_id(cpu)))
		return sl_legacy_trace_id(cpu);
	for (unsigned int id = SL_TRACE_ID_FIRST; id <= SL_TRACE_ID_LAST; id++)
		if (is_free(sink, taken_too, id))
			return id;
	return SL_TRACE_ID_NULL;
}

/*
 * Each sink has IDs of its own, and a CPU keeps its ID there while anyone uses the sink. Where
 * several sinks feed one ring, IDs repeat only once they must: perf cannot tell such CPUs apart.
 */
static unsigned int choose_id(const struct planner *planner, const struct sl_sink_users *sink,
			      int cpu)
{
	unsigned int id;

	for (id = SL_TRACE_ID_FIRST; id <= SL_TRACE_ID_LAST; id++)
		if (sink->id_owners[id] == cpu + 1)
			return id;
	id = find_id(sink, planner->ids_in_ring, cpu);
	return id ? id : find_id(sink, NULL, cpu);
}

/* Routes */

/* Then one buffer can follow a thread from one to the other. */
static bool are_compatible(const struct sl_cs_device *one, const struct sl_cs_device *other)
{
	return one->info->kind->sink == other->info->kind->sink &&
	       one->driver->sink == other->driver->sink;
}

static enum sl_status plan_route(const struct planner *planner, int cpu, struct sl_route *route,
				 struct sl_error *why)
{
	const struct sl_coresight *cs = planner->cs;
	const struct sl_cs_device *tracer = cs->cpus.items[cpu].tracer, *sink;
	const struct sl_cs_device *first = planner->setup->allocator;

	if (tracer && tracer->info->cannot_pause &&
	    planner->event->attr.aux_action & SL_AUX_START_PAUSED)
		return sl_fail(why, SL_E_UNSUPPORTED, "its tracer cannot pause");
	if (planner->chosen_sink == SL_NO_DEVICE)
		SL_TRY(sl_topology_default_path(cs->topology, cpu, &route->path, why));
	else
		SL_TRY(sl_topology_path(cs->topology, cpu, planner->chosen_sink, &route->path,
					why));
	sink = sl_route_sink(cs, route);
	if (first && !are_compatible(first, sink))
		return sl_fail(why, SL_E_UNSUPPORTED,
			       "its %s is incompatible with %s, whose buffer follows the thread",
			       sink->info->kind->title, first->info->name);
	route->trace_id = choose_id(planner, &cs->sinks.items[sl_path_sink(&route->path)], cpu);
	if (!route->trace_id)
		return sl_fail(why, SL_E_LIMIT, "all %u trace IDs of %s are taken",
			       SL_TRACE_ID_LAST, sink->info->name);
	return SL_OK;
}

static enum sl_status note_drop(struct planner *planner, int cpu, const struct sl_error *why,
				struct sl_error *err)
{
	SL_VEC_EACH(drop, &planner->drops)
		if (!strcmp(drop->why.message, why->message)) {
			sl_cpuset_add(&drop->cpus, cpu);
			return SL_OK;
		}
	if (!sl_vec_push(&planner->drops, (struct drop){ .why = *why }))
		return sl_fail_memory(err);
	sl_cpuset_add(&sl_vec_last(&planner->drops)->cpus, cpu);
	return SL_OK;
}

/* The first sink makes the buffer for all. */
static enum sl_status allocate(struct planner *planner, struct sl_cs_device *sink,
			       struct sl_error *err)
{
	struct sl_trace_setup *setup = planner->setup;
	const struct sl_sink_ops *ops = sink->driver->sink;

	if (setup->allocator)
		return SL_OK;
	if (ops->alloc_buffer)
		SL_TRY(ops->alloc_buffer(sink, &setup->buffer, planner->event->cpu >= 0, err));
	setup->allocator = sink;
	return SL_OK;
}

static enum sl_status add_cpu(struct planner *planner, int cpu, struct sl_error *err)
{
	struct sl_trace_setup *setup = planner->setup;
	struct sl_route route = { 0 };
	struct sl_sink_users *users;
	struct sl_error why;

	if (plan_route(planner, cpu, &route, &why) != SL_OK)
		return note_drop(planner, cpu, &why, err);
	SL_TRY(allocate(planner, sl_route_sink(planner->cs, &route), err));
	users = &planner->cs->sinks.items[sl_path_sink(&route.path)];
	if (!sl_vec_push(&users->setups, setup))
		return sl_fail_memory(err);
	users->id_owners[route.trace_id] = cpu + 1;
	planner->ids_in_ring[route.trace_id] = true;
	setup->routes.items[cpu - setup->first_cpu] = route;
	return SL_OK;
}

/* One line for each reason if some CPU is left; if none is, one refusal. */
static enum sl_status report_drops(const struct planner *planner, struct sl_error *err)
{
	bool any_left = planner->setup->allocator;
	struct sl_buffer text = { 0 };

	SL_VEC_EACH(drop, &planner->drops) {
		if (planner->event->cpu < 0) {
			sl_buffer_printf(&text, "%sCPU ", text.size ? ". " : "");
			sl_cpuset_format(&drop->cpus, &text);
			sl_buffer_printf(&text, " is not traced: ");
		}
		sl_buffer_printf(&text, "%s", drop->why.message);
		if (any_left) {
			sl_warn(planner->cs->log, "%s", sl_buffer_text(&text));
			sl_buffer_clear(&text);
		}
	}
	if (!any_left)
		sl_error_set(err, SL_E_SYSTEM, ENOMEM, "%s", sl_buffer_text(&text));
	sl_buffer_free(&text);
	return any_left ? SL_OK : SL_E_SYSTEM;
}

static enum sl_status plan(struct planner *planner, struct sl_error *err)
{
	struct sl_trace_setup *setup = planner->setup;
	size_t count = planner->event->cpu < 0 ? planner->cs->cpus.count : 1;

	SL_TRY(sl_cs_chosen_sink(planner->cs, &planner->event->attr, &planner->chosen_sink, err));
	setup->first_cpu = SL_MAX(planner->event->cpu, 0);
	if (!sl_vec_extend(&setup->routes, count))
		return sl_fail_memory(err);
	for (int i = 0; i < (int)count; i++)
		SL_TRY(add_cpu(planner, setup->first_cpu + i, err));
	return report_drops(planner, err);
}

enum sl_status sl_cs_setup_aux(struct sl_event *event, struct sl_aux_area *area,
			       struct sl_error *err)
{
	struct planner planner = { .cs = sl_coresight_of(event->pmu), .event = event };
	enum sl_status status;

	area->driver = planner.setup = calloc(1, sizeof(*planner.setup));
	if (!planner.setup)
		return sl_fail_memory(err);
	planner.setup->buffer.area = area;
	status = plan(&planner, err);
	sl_vec_free(&planner.drops);
	if (status != SL_OK)
		sl_cs_free_aux(event->pmu, area);
	return status;
}

static void leave_sink(struct sl_sink_users *users, const struct sl_trace_setup *setup)
{
	for (size_t i = 0; i < users->setups.count; i++)
		if (users->setups.items[i] == setup) {
			sl_vec_remove(&users->setups, i);
			break;
		}
	if (!users->setups.count)
		memset(users->id_owners, 0, sizeof(users->id_owners));
}

void sl_cs_free_aux(struct sl_pmu *pmu, struct sl_aux_area *area)
{
	struct sl_coresight *cs = sl_coresight_of(pmu);
	struct sl_trace_setup *setup = area->driver;

	SL_VEC_EACH(route, &setup->routes)
		if (route->path.length)
			leave_sink(&cs->sinks.items[sl_path_sink(&route->path)], setup);
	if (setup->allocator && setup->allocator->driver->sink->free_buffer)
		setup->allocator->driver->sink->free_buffer(setup->allocator, &setup->buffer);
	sl_map_free(&cs->filter_states);
	sl_vec_free(&setup->routes);
	free(setup);
	area->driver = NULL;
}
