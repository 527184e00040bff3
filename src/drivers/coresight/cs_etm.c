/* The cs_etm PMU: starting, stopping, pausing and resuming trace on a CPU. */
#include "drivers/coresight/coresight.h"

#define HW_ID_MINOR_VERSION 1U /* It has the sink. */

/* The most that packets take, with a share of the frames and of the periodic syncs. */
#define BRANCH_BYTES	12U /* An atom and a long address. */
#define TIMESTAMP_BYTES 12U
#define CYCLES_BYTES	6U
#define TRACE_ON_BYTES	18U /* With its address and context. */

/* True the first time only, or the warning would repeat at every context switch. */
static bool first_time(bool *said)
{
	bool first = !*said;

	*said = true;
	return first;
}

/* Linux keeps this in the event, and so loses it when a thread moves to another CPU's. */
static bool filters_have_started(const struct sl_coresight *cs, uint32_t tid,
				 const struct sl_etm_config *config)
{
	bool toggled = sl_map_find(&cs->filter_states, tid);

	for (size_t i = 0; i < config->filter_count; i++)
		if (config->filters[i].action == SL_FILTER_START)
			return toggled;
	return !toggled;
}

static void save_filter_state(struct sl_coresight *cs, const struct sl_trace_cpu *cpu, bool started)
{
	if (started == cpu->filters_started)
		return;
	if (sl_map_find(&cs->filter_states, cpu->tid))
		sl_map_remove(&cs->filter_states, cpu->tid);
	else if (!sl_map_insert(&cs->filter_states, cpu->tid))
		sl_warn(cs->log, "out of memory: a start or stop filter was missed");
}

static struct sl_etm_config configure(const struct sl_coresight *cs, const struct sl_event *event,
				      const struct sl_route *route)
{
	struct sl_etm_config config = sl_cs_read_terms(&event->attr);

	config.trace_id = route->trace_id;
	config.paused = event->paused;
	config.filter_count = sl_event_filters(event, config.filters);
	config.started = filters_have_started(cs, sl_event_tid(event), &config);
	return config;
}

static void announce(const struct sl_coresight *cs, struct sl_event *event, struct sl_route *route)
{
	if (first_time(&route->announced))
		sl_aux_report_id(
			event,
			SL_FIELD(SL_HW_ID_TRACE_ID, route->trace_id) |
				SL_FIELD(SL_HW_ID_SINK,
					 sl_cs_sink_hash(sl_route_sink(cs, route)->info->name)) |
				SL_FIELD(SL_HW_ID_MINOR, HW_ID_MINOR_VERSION));
}

/* The most bytes that one block can add to the trace. */
static size_t block_bound(const struct sl_etm_config *config)
{
	size_t timestamp = config->options & SL_TRCCONFIGR_TS ? TIMESTAMP_BYTES : 0;

	return BRANCH_BYTES + (config->timestamp_period ? timestamp : 0) +
	       (config->options & SL_TRCCONFIGR_CCI ? CYCLES_BYTES : 0) +
	       (config->filter_count || config->strobe.window ? TRACE_ON_BYTES + timestamp : 0);
}

/* Returns the device that would not start, or NULL. */
static const struct sl_cs_device *enable(struct sl_coresight *cs, struct sl_cs_device *tracer,
					 const struct sl_path *path, struct sl_sink_buffer *buffer,
					 const struct sl_etm_config *config)
{
	const struct sl_cs_device *refuser = NULL;

	if (sl_path_enable(cs, path, buffer, &refuser) && !sl_etm_enable(tracer, config)) {
		sl_path_disable(cs, path);
		return tracer;
	}
	return refuser;
}

static void warn_of_trouble(struct sl_coresight *cs, int cpu, const struct sl_cs_device *device)
{
	if (first_time(&cs->said_trouble))
		sl_warn(cs->log, "trace from CPU %d is lost: %s %s", cpu, device->info->name,
			device->trouble ? device->trouble : "did not start");
}

static void start_route(struct sl_coresight *cs, struct sl_event *event,
			struct sl_trace_setup *setup, struct sl_route *route)
{
	struct sl_trace_cpu *cpu = &cs->cpus.items[event->oncpu];
	struct sl_cs_device *sink = sl_route_sink(cs, route);
	const struct sl_etm_config config = configure(cs, event, route);
	const struct sl_cs_device *refuser;

	if (!sink->driver->sink->set_buffer(sink, &setup->buffer, event))
		return;
	refuser = enable(cs, cpu->tracer, &route->path, &setup->buffer, &config);
	if (refuser) {
		warn_of_trouble(cs, event->oncpu, refuser);
		/* A recorder answers each loss by trying again, and the guest would never run. */
		setup->buffer.lost = first_time(&setup->refused);
		sink->driver->sink->unset_buffer(&setup->buffer);
		return;
	}
	setup->refused = false;
	*cpu = (struct sl_trace_cpu){
		.tracer = cpu->tracer,
		.event = event,
		.setup = setup,
		.route = route,
		.tid = sl_event_tid(event),
		.filters_started = config.started,
		.block_bound = block_bound(&config),
	};
	announce(cs, event, route);
}

/* With no ring yet, or on a CPU that was dropped, an event seems to run and records nothing. */
void sl_cs_start(struct sl_coresight *cs, struct sl_event *event)
{
	const struct sl_aux_area *area = sl_event_aux(event);
	struct sl_trace_setup *setup = area ? area->driver : NULL;
	size_t index = setup ? (size_t)(event->oncpu - setup->first_cpu) : 0;

	if (setup && index < setup->routes.count && setup->routes.items[index].path.length)
		start_route(cs, event, setup, &setup->routes.items[index]);
}

/* The last CPU to leave a sink gets everyone's trace in its ring. */
void sl_cs_stop(struct sl_coresight *cs, int number)
{
	struct sl_trace_cpu *cpu = &cs->cpus.items[number];
	struct sl_sink_buffer *buffer = &cpu->setup->buffer;
	struct sl_cs_device *sink = sl_route_sink(cs, cpu->route);

	save_filter_state(cs, cpu, sl_etm_disable(cpu->tracer));
	sink->trouble = NULL;
	if (sink->sink_users == 1 && buffer->handle.event)
		sink->driver->sink->update_buffer(sink, buffer);
	if (sink->trouble)
		warn_of_trouble(cs, number, sink);
	sink->driver->sink->unset_buffer(buffer);
	sl_path_disable(cs, &cpu->route->path);
	*cpu = (struct sl_trace_cpu){ .tracer = cpu->tracer };
}

/* NULL unless the event has started. Being scheduled is not enough to tell. */
static struct sl_trace_cpu *started_on(const struct sl_event *event)
{
	struct sl_trace_cpu *cpu = &sl_coresight_of(event->pmu)->cpus.items[event->oncpu];

	return cpu->event == event ? cpu : NULL;
}

static bool add(struct sl_event *event)
{
	struct sl_coresight *cs = sl_coresight_of(event->pmu);

	if (cs->cpus.items[event->oncpu].event)
		return false;
	sl_cs_start(cs, event);
	return true;
}

static void del(struct sl_event *event)
{
	if (started_on(event))
		sl_cs_stop(sl_coresight_of(event->pmu), event->oncpu);
}

static void pause_trace(struct sl_event *event)
{
	struct sl_coresight *cs = sl_coresight_of(event->pmu);
	const struct sl_trace_cpu *cpu = started_on(event);

	if (cpu && !sl_etm_pause(cpu->tracer) && first_time(&cs->said_cannot_pause))
		sl_warn(cs->log, "%s cannot pause, and goes on tracing", cpu->tracer->info->name);
}

static void resume_trace(struct sl_event *event)
{
	struct sl_coresight *cs = sl_coresight_of(event->pmu);
	const struct sl_trace_cpu *cpu = started_on(event);

	if (!cpu || sl_etm_resume(cpu->tracer))
		return;
	if (first_time(&cs->said_cannot_resume))
		sl_warn(cs->log, "%s failed to resume, so the event was stopped on CPU %d",
			cpu->tracer->info->name, event->oncpu);
	cpu->setup->buffer.lost = true;
	sl_cs_stop(cs, event->oncpu);
}

static bool any_can_pause(const struct sl_coresight *cs)
{
	SL_VEC_EACH(cpu, &cs->cpus)
		if (cpu->tracer && !cpu->tracer->info->cannot_pause)
			return true;
	return false;
}

static enum sl_status init(struct sl_event *event, struct sl_error *err)
{
	if (event->attr.aux_action & SL_AUX_START_PAUSED &&
	    !any_can_pause(sl_coresight_of(event->pmu)))
		return sl_refuse(err, EOPNOTSUPP,
				 "the board's tracers cannot pause; use --filter or --duty");
	return sl_cs_check_terms(&event->attr, err);
}

static unsigned int fewest_comparators(const struct sl_coresight *cs)
{
	unsigned int fewest = 2 * SL_MAX_FILTERS;

	SL_VEC_EACH(cpu, &cs->cpus)
		if (cpu->tracer)
			fewest = SL_MIN(fewest, sl_etm_comparators(cpu->tracer));
	return fewest;
}

static enum sl_status check_filters(struct sl_event *event, const struct sl_filter *filters,
				    size_t count, struct sl_error *err)
{
	unsigned int pairs = fewest_comparators(sl_coresight_of(event->pmu)) / 2;
	size_t ranges = 0;

	for (size_t i = 0; i < count; i++) {
		ranges += filters[i].action == SL_FILTER_RANGE;
		if (filters[i].action != SL_FILTER_RANGE && filters[i].size)
			return sl_refuse(
				err, EOPNOTSUPP,
				"a start or stop filter is one address; leave out its size");
	}
	if (ranges && ranges < count)
		return sl_refuse(
			err, EOPNOTSUPP,
			"ranges cannot be mixed with start and stop filters; use one kind");
	if (count + ranges > 2 * pairs)
		return sl_refuse(
			err, ENOSPC,
			"the tracers can hold %u ranges, or %u start and stop points; use fewer",
			pairs, 2 * pairs);
	return SL_OK;
}

const struct sl_pmu_ops sl_cs_etm_ops = {
	.init = init,
	.add = add,
	.del = del,
	.setup_aux = sl_cs_setup_aux,
	.free_aux = sl_cs_free_aux,
	.pause = pause_trace,
	.resume = resume_trace,
	.check_filters = check_filters,
};
