/*
 * The CoreSight drivers and their cs_etm PMU, which work as Linux's do. Probing gives each device
 * of the topology its driver. When the user maps an AUX ring, setup.c picks a sink, and for each
 * CPU a path to it and a trace ID. Starting an event enables that path from the sink back, and then
 * the tracer. The last CPU to stop on a sink copies all of its trace to that CPU's AUX ring.
 *
 * The rest of the board knows only sl_coresight_driver, which is one row of SL_AUX_KINDS. This
 * header has what the files of the room share.
 */
#ifndef SL_DRIVERS_CORESIGHT_CORESIGHT_H
#define SL_DRIVERS_CORESIGHT_CORESIGHT_H

#include "base/map.h"
#include "drivers/aux_driver.h"
#include "drivers/coresight/etm.h"
#include "drivers/coresight/sink.h"

/* One CPU's way to a sink, for one AUX ring. */
struct sl_route {
	struct sl_path path; /* Of length 0 if the CPU was dropped. */
	unsigned int trace_id;
	bool announced; /* In a HW_ID record. */
};

/* What an AUX ring has, from its mapping on. */
struct sl_trace_setup {
	struct sl_sink_buffer buffer;
	struct sl_cs_device *allocator; /* The sink that made the buffer. */
	int first_cpu;
	SL_VEC(struct sl_route) routes; /* By CPU, from first_cpu on. */
	bool refused;			/* Its last start failed, and a record has said so. */
};

struct sl_trace_cpu {
	struct sl_cs_device *tracer; /* NULL if it has none. */

	/* Set only once an event has started here, so this is also what says that one has. */
	struct sl_event *event;
	struct sl_trace_setup *setup;
	const struct sl_route *route;
	uint32_t tid;
	bool filters_started; /* As it was at the start. */
	size_t block_bound;
};

/* What the PMU keeps about a device that can be a sink. */
struct sl_sink_users {
	SL_VEC(struct sl_trace_setup *) setups; /* With a route to it, once for each such route. */
	int id_owners[SL_TRACE_IDS];		/* A CPU's number plus 1, or 0. */
};

struct sl_coresight {
	struct sl_aux_driver driver;
	struct sl_pmu pmu;
	const struct sl_topology *topology;
	const struct sl_log *log;
	SL_VEC(struct sl_cs_device *) devices; /* As in the topology; NULL if nothing drives it. */
	SL_VEC(struct sl_sink_users) sinks;    /* The same. */
	SL_VEC(struct sl_trace_cpu) cpus;
	/* The threads whose start and stop filters are not as they began. */
	struct sl_map filter_states;
	bool said_trouble, said_cannot_pause, said_cannot_resume;
};

static inline struct sl_coresight *sl_coresight_of(const struct sl_pmu *pmu)
{
	return SL_CONTAINER_OF(pmu, struct sl_coresight, pmu);
}

static inline struct sl_coresight *sl_coresight_of_driver(struct sl_aux_driver *driver)
{
	return SL_CONTAINER_OF(driver, struct sl_coresight, driver);
}

static inline struct sl_cs_device *sl_route_sink(const struct sl_coresight *cs,
						 const struct sl_route *route)
{
	return cs->devices.items[sl_path_sink(&route->path)];
}

/* path.c: all but the tracer. Enabling goes from the sink back, and is undone if it fails. */
bool sl_path_enable(struct sl_coresight *cs, const struct sl_path *path,
		    struct sl_sink_buffer *buffer, const struct sl_cs_device **refuser);
void sl_path_disable(struct sl_coresight *cs, const struct sl_path *path);

/* setup.c */
enum sl_status sl_cs_setup_aux(struct sl_event *event, struct sl_aux_area *area,
			       struct sl_error *err);
void sl_cs_free_aux(struct sl_pmu *pmu, struct sl_aux_area *area);

/* cs_etm.c */
extern const struct sl_pmu_ops sl_cs_etm_ops;
void sl_cs_start(struct sl_coresight *cs, struct sl_event *event);
void sl_cs_stop(struct sl_coresight *cs, int number);

/* terms.c: what the bits of an event's attributes mean, and the view that tells users so. */
enum sl_status sl_cs_check_terms(const struct sl_perf_attr *attr, struct sl_error *err);
struct sl_etm_config sl_cs_read_terms(const struct sl_perf_attr *attr);
/* SL_NO_DEVICE if the event names none. */
enum sl_status sl_cs_chosen_sink(const struct sl_coresight *cs, const struct sl_perf_attr *attr,
				 int *sink, struct sl_error *err);
uint32_t sl_cs_sink_hash(const char *name);
enum sl_status sl_cs_publish(struct sl_coresight *cs, struct sl_error *err);

/* drain.c: see struct sl_aux_driver_ops. The buffer is the sink. */
size_t sl_cs_blocks_that_fit(struct sl_aux_driver *driver, int cpu);
int sl_cs_sink_of(struct sl_aux_driver *driver, int cpu);
void sl_cs_drain(struct sl_aux_driver *driver, int cpu);

#endif
