#include "rig.h"

#include <stdlib.h>

#define RIG_OF(pointer, member) SL_CONTAINER_OF(pointer, struct rig, member)

static uint64_t host_time(struct sl_perf_host *host, int cpu)
{
	(void)cpu;
	return RIG_OF(host, host)->now;
}

static void host_interrupt(struct sl_perf_host *host, int cpu)
{
	(void)host;
	assert_in_range(cpu, 0, RIG_CPUS - 1);
}

static size_t host_stack(struct sl_perf_host *host, int cpu, uint64_t *addresses, size_t capacity)
{
	const size_t depth = SL_MIN(capacity, 3);

	(void)host, (void)cpu;
	for (size_t i = 0; i < depth; i++)
		addresses[i] = RIG_PC * (i + 1);
	return depth;
}

static enum sl_status host_insert(struct sl_perf_host *host, const struct sl_probe *probe,
				  struct sl_error *err)
{
	(void)err;
	RIG_OF(host, host)->probe = probe;
	RIG_OF(host, host)->probes++;
	return SL_OK;
}

static void host_remove(struct sl_perf_host *host, const struct sl_probe *probe)
{
	(void)probe;
	RIG_OF(host, host)->probes--;
}

static struct rig *rig_of(const struct sl_event *event)
{
	if (event->pmu->traits & SL_PMU_TRACE)
		return RIG_OF(event->pmu, tracer);
	return event->pmu->traits & SL_PMU_UNCORE ? RIG_OF(event->pmu, uncore)
						  : RIG_OF(event->pmu, counter);
}

static enum sl_status toy_init(struct sl_event *event, struct sl_error *err)
{
	(void)err;
	rig_of(event)->live_events++;
	return SL_OK;
}

static void toy_destroy(struct sl_event *event)
{
	rig_of(event)->live_events--;
}

static struct sl_event **find_slot(const struct sl_event *event, const struct sl_event *holding)
{
	struct sl_event **slots = rig_of(event)->slots[event->oncpu];

	for (int i = 0; i < RIG_COUNTERS; i++)
		if (slots[i] == holding)
			return &slots[i];
	return NULL;
}

static bool *stopped(const struct sl_event *event)
{
	return event->driver;
}

static bool counter_add(struct sl_event *event)
{
	struct sl_event **slot = find_slot(event, NULL);

	if (event->attr.config == RIG_CLASH) {
		rig_of(event)->clashes++;
		event->state = SL_EVENT_OFF;
		return false;
	}
	if (slot)
		*slot = event;
	*stopped(event) = false;
	return slot;
}

static void counter_del(struct sl_event *event)
{
	struct sl_event **slot = find_slot(event, event);

	assert_non_null(slot);
	*slot = NULL;
}

static void counter_stop(struct sl_event *event)
{
	*stopped(event) = true;
}

static void counter_start(struct sl_event *event)
{
	*stopped(event) = false;
}

static bool tracer_add(struct sl_event *event)
{
	struct rig *rig = rig_of(event);

	rig->trace_starts++;
	sl_event_filters(event, rig->filters);
	return sl_aux_begin(&rig->aux[event->oncpu], event);
}

static void tracer_del(struct sl_event *event)
{
	struct sl_aux_handle *handle = &rig_of(event)->aux[event->oncpu];

	if (handle->event)
		sl_aux_end(handle, 0);
}

static void tracer_toggle(struct sl_event *event)
{
	rig_of(event)->toggles++;
}

static enum sl_status tracer_setup(struct sl_event *event, struct sl_aux_area *area,
				   struct sl_error *err)
{
	(void)event, (void)area, (void)err;
	return SL_OK;
}

static enum sl_status tracer_check(struct sl_event *event, const struct sl_filter *filters,
				   size_t count, struct sl_error *err)
{
	(void)event, (void)filters, (void)count, (void)err;
	return SL_OK;
}

static const struct sl_pmu_ops counter_ops = {
	toy_init,    toy_destroy,	   counter_add,
	counter_del, .stop = counter_stop, .start = counter_start,
};

static const struct sl_pmu_ops tracer_ops = {
	toy_init,
	toy_destroy,
	tracer_add,
	tracer_del,
	.setup_aux = tracer_setup,
	.pause = tracer_toggle,
	.resume = tracer_toggle,
	.check_filters = tracer_check,
};

struct rig *rig_new(void)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	assert_non_null(rig);
	rig->host = (struct sl_perf_host){ host_time, host_interrupt, host_stack, host_insert,
					   host_remove };
	rig->counter = (struct sl_pmu){ "counter", &counter_ops, SL_PMU_CORE, .event_size = 1 };
	rig->uncore = (struct sl_pmu){ "uncore", &counter_ops, SL_PMU_UNCORE, .event_size = 1 };
	rig->tracer =
		(struct sl_pmu){ "tracer", &tracer_ops, .traits = SL_PMU_TRACE | SL_PMU_EXCLUSIVE };
	assert_ok(sl_perf_new(RIG_CPUS, &rig->host, NULL, &rig->perf, &test_error));
	assert_ok(sl_pmu_register(rig->perf, &rig->counter, &test_error));
	assert_ok(sl_pmu_register(rig->perf, &rig->uncore, &test_error));
	assert_ok(sl_pmu_register(rig->perf, &rig->tracer, &test_error));
	assert_ok(sl_perf_spawn(rig->perf, RIG_PID, &rig->task, &test_error));
	return rig;
}

void rig_free(struct rig *rig)
{
	sl_perf_free(rig->perf);
	assert_int_equal(rig->live_events, 0);
	assert_int_equal(rig->probes, 0);
	for (int cpu = 0; cpu < RIG_CPUS; cpu++) {
		assert_null(rig->aux[cpu].event);
		for (int i = 0; i < RIG_COUNTERS; i++)
			assert_null(rig->slots[cpu][i]);
	}
	free(rig);
}

enum sl_status rig_try_open(struct rig *rig, struct sl_perf_attr attr, pid_t pid, int cpu,
			    int leader, int *event)
{
	attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return sl_perf_open(rig->perf, &attr, pid, cpu, leader, event, &test_error);
}

int rig_open(struct rig *rig, struct sl_perf_attr attr, pid_t pid, int cpu, int leader)
{
	int event;

	assert_ok(rig_try_open(rig, attr, pid, cpu, leader, &event));
	return event;
}

void rig_ioctl(struct rig *rig, int event, unsigned long request, uintptr_t argument)
{
	assert_ok(sl_perf_ioctl(rig->perf, event, request, argument, &test_error));
}

struct reading rig_read(struct rig *rig, int event)
{
	uint64_t words[3];
	size_t count;

	assert_ok(sl_perf_read(rig->perf, event, words, 3, &count, &test_error));
	assert_int_equal(count, 3);
	return (struct reading){ words[0], words[1], words[2] };
}

bool rig_in_error(struct rig *rig, int event)
{
	uint64_t words[3];
	size_t count;

	assert_ok(sl_perf_read(rig->perf, event, words, 3, &count, &test_error));
	return count == 0;
}

struct sl_ring rig_map(struct rig *rig, int event, size_t size)
{
	void *memory;

	assert_ok(
		sl_perf_map(rig->perf, event, 0, SL_PERF_PAGE + size, true, &memory, &test_error));
	return (struct sl_ring){ memory, (uint8_t *)memory + SL_PERF_PAGE, .data_size = size };
}

void rig_map_aux(struct rig *rig, int event, struct sl_ring *ring, bool overwrite)
{
	void *memory;

	ring->control->aux_offset = SL_PERF_PAGE + ring->data_size;
	ring->control->aux_size = ring->aux_size = SL_PERF_PAGE;
	assert_ok(sl_perf_map(rig->perf, event, ring->control->aux_offset, SL_PERF_PAGE, !overwrite,
			      &memory, &test_error));
	ring->aux = memory;
}

struct sl_task *rig_fork(struct rig *rig, int cpu, uint32_t pid, uint32_t tid)
{
	struct sl_task *child;

	assert_ok(sl_perf_fork(rig->perf, cpu, pid, tid, &child, &test_error));
	return child;
}

static struct sl_event *counting(const struct rig *rig, int cpu, int slot)
{
	struct sl_event *event = rig->slots[cpu][slot];

	return event && !*stopped(event) ? event : NULL;
}

static uint64_t next_interrupt(const struct rig *rig, int cpu)
{
	uint64_t when = SL_MAX(sl_perf_deadline(rig->perf, cpu), rig->now);

	for (int i = 0; i < RIG_COUNTERS; i++)
		if (counting(rig, cpu, i) && rig->slots[cpu][i]->period)
			when = SL_MIN(when, rig->now + (uint64_t)rig->slots[cpu][i]->period_left);
	return when;
}

void rig_run(struct rig *rig, int cpu, uint64_t nanoseconds)
{
	const uint64_t end = rig->now + nanoseconds;

	do {
		const uint64_t step = SL_MIN(next_interrupt(rig, cpu), end) - rig->now;

		rig->now += step;
		for (int i = 0; i < RIG_COUNTERS; i++)
			if (counting(rig, cpu, i))
				sl_event_advance(rig->slots[cpu][i], step);
		for (int i = 0; i < RIG_COUNTERS; i++)
			if (counting(rig, cpu, i))
				sl_event_overflow(rig->slots[cpu][i]);
		if (sl_perf_deadline(rig->perf, cpu) <= rig->now)
			sl_perf_tick(rig->perf, cpu);
	} while (rig->now < end);
}

bool rig_tracing(const struct rig *rig, int cpu)
{
	return rig->aux[cpu].event && !rig->aux[cpu].event->paused;
}

const void *rig_next(struct sl_ring *ring)
{
	static union sl_record_copy copy;
	struct sl_ring_span span = sl_ring_peek(ring);
	size_t offset = 0;
	const void *record = sl_ring_next(&span, &offset, &copy);

	span.size = offset;
	sl_ring_consume(ring, &span);
	return record;
}

const void *rig_find(struct sl_ring *ring, uint32_t type)
{
	const struct perf_event_header *record;

	while ((record = rig_next(ring)) && record->type != type)
		;
	return record;
}

size_t rig_count(struct sl_ring *ring, uint32_t type)
{
	size_t count = 0;

	while (rig_find(ring, type))
		count++;
	return count;
}
