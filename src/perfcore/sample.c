/* Overflows: the sample, the next period, and throttling. */
#include "arch/brbe.h"
#include "perfcore/core.h"

#define TICKS_PER_SECOND (SL_SECOND / SL_TICK)
/* The header, nine plain fields, a read, and a call chain and a branch stack with two words each.
 */
#define MAX_SAMPLE_WORDS (10 + SL_MAX_READ + 2 + SL_MAX_STACK + 2 + 3 * SL_BRBE_MOST_RECORDS)

void sl_event_set_period(struct event *event, uint64_t period)
{
	event->base.period = event->base.last_period = period;
	event->base.period_left = (int64_t)period;
}

static size_t frames_wanted(const struct sl_perf_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) || attr->exclude_callchain_user)
		return 0;
	return attr->sample_max_stack ? attr->sample_max_stack : SL_MAX_STACK;
}

/* The board runs no kernel code, so every sample is of user code, and an idle CPU gives none. */
static void write_sample(struct event *event)
{
	const uint16_t misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP;
	const struct sl_sample_codec *codec = &event->family->codec;
	const size_t wanted = frames_wanted(&event->base.attr);
	struct sl_perf *perf = sl_event_perf(event);
	const int cpu = event->base.oncpu;
	const struct sl_task *task = perf->cpus[cpu].task;
	union {
		struct perf_event_header header;
		uint64_t words[MAX_SAMPLE_WORDS];
	} record;
	uint64_t frames[SL_MAX_STACK], counts[SL_MAX_READ];
	struct sl_sample sample;
	size_t depth;

	if (!event->family->ring || !task)
		return;
	depth = perf->host->stack(perf->host, cpu, frames, SL_MAX(wanted, 1));
	sample = (struct sl_sample){
		.pid = (int32_t)task->pid,
		.tid = (int32_t)task->tid,
		.cpu = cpu,
		.id = event->base.id,
		.stream_id = event->serial,
		.time = sl_perf_now(perf, cpu),
		.period = event->base.last_period,
		.ip = depth ? frames[0] : 0,
		.frames = frames,
		.depth = (uint32_t)SL_MIN(depth, wanted),
		.branches = event->base.branches,
		.counts.bytes = counts,
	};
	if (event->base.attr.sample_type & PERF_SAMPLE_READ)
		sample.counts.count = (uint32_t)sl_event_format(event, false, counts);
	/* A stack that does not fit in the ring need not cost the sample. */
	if (!sl_event_has_room(event,
			       sl_sample_encode(codec, misc, &sample, &record, sizeof(record)))) {
		sample.depth = 0;
		sl_sample_encode(codec, misc, &sample, &record, sizeof(record));
	}
	sl_event_write(event, cpu, &record.header);
}

/* Moves the period an eighth of the way to the one that would have given the frequency. */
static void adjust_period(struct sl_event *event, uint64_t count, uint64_t nanoseconds)
{
	const double ideal = (double)count * SL_SECOND /
			     ((double)SL_MAX(nanoseconds, 1) * (double)event->attr.sample_freq);
	const uint64_t target = (uint64_t)SL_MIN(SL_MAX(ideal, 1), 0x1p56);

	if (target > event->period)
		event->period += (target - event->period + 7) / 8;
	else
		event->period -= (event->period - target + 7) / 8;
}

static void start_next_period(struct event *event)
{
	struct sl_event *base = &event->base;

	if (base->attr.freq) {
		sl_event_update_times(event);
		adjust_period(base, base->last_period,
			      event->running - event->sampling.overflow_running);
		event->sampling.overflow_running = event->running;
	}
	/* What ran over counts towards the next period, unless that is now too short for it. */
	base->last_period = base->period;
	base->period_left += (int64_t)base->period;
	if (base->period_left <= 0)
		base->period_left = (int64_t)base->period;
}

static void write_throttle(struct event *event, uint32_t type)
{
	const int cpu = event->base.oncpu;
	const struct sl_perf_throttle record = { { type, 0, sizeof(record) },
						 sl_perf_now(sl_event_perf(event), cpu),
						 event->base.id,
						 event->serial };

	event->sampling.throttled = type == PERF_RECORD_THROTTLE;
	sl_event_write(event, cpu, &record.header);
}

static bool throttle(struct event *event)
{
	struct sl_perf *perf = sl_event_perf(event);
	const int cpu = event->base.oncpu;
	const uint64_t tick = sl_perf_now(perf, cpu) / SL_TICK;

	if (tick != event->sampling.tick)
		event->sampling.interrupts = 0;
	event->sampling.tick = tick;
	if (++event->sampling.interrupts * TICKS_PER_SECOND < perf->max_sample_rate ||
	    !event->base.pmu->ops->stop)
		return false;
	event->base.pmu->ops->stop(&event->base);
	write_throttle(event, PERF_RECORD_THROTTLE);
	perf->cpus[cpu].adjust_at = (tick + 1) * SL_TICK;
	sl_cpu_set_deadline(perf, cpu);
	return true;
}

void sl_event_unthrottle(struct event *event)
{
	if (event->sampling.throttled)
		write_throttle(event, PERF_RECORD_UNTHROTTLE);
}

bool sl_event_overflow(struct sl_event *base)
{
	struct event *event = sl_event_inner(base);

	if (!base->period || base->period_left > 0)
		return true;
	/* One slow instruction can stall for many periods, and its sample stands for them all. */
	base->last_period += (uint64_t)-base->period_left / base->period * base->period;
	base->period_left %= (int64_t)base->period;
	sl_trigger_fire(event, SL_AUX_PAUSE);
	write_sample(event);
	sl_trigger_fire(event, SL_AUX_RESUME);
	start_next_period(event);
	return !throttle(event);
}

/* Without this, an event that has become rare would keep the long period of its busy phase. */
static void follow_frequency(struct event *event)
{
	struct sl_event *base = &event->base;
	const struct sl_pmu_ops *ops = base->pmu->ops;

	sl_event_update(event);
	if (base->count > event->sampling.tick_count)
		adjust_period(base, base->count - event->sampling.tick_count,
			      event->running - event->sampling.tick_running);
	event->sampling.tick_count = base->count;
	event->sampling.tick_running = event->running;
	if (base->period_left <= (int64_t)(8 * base->period))
		return;
	if (ops->stop)
		ops->stop(base);
	sl_event_set_period(event, base->period);
	if (ops->start)
		ops->start(base);
}

void sl_event_tick(struct event *event)
{
	if (event->base.state != SL_EVENT_ACTIVE)
		return;
	if (event->sampling.throttled) {
		sl_event_unthrottle(event);
		event->base.pmu->ops->start(&event->base);
	}
	if (event->base.attr.freq && event->base.period)
		follow_frequency(event);
}

enum sl_status sl_perf_limit_sample_rate(struct sl_perf *perf, uint64_t per_second,
					 struct sl_error *err)
{
	if (per_second < 1 || per_second > INT32_MAX)
		return sl_fail(err, SL_E_INVALID, "a sample rate is from 1 to %d", INT32_MAX);
	perf->max_sample_rate = per_second;
	return sl_perf_publish(perf, SL_PERF_SYSCTL "/perf_event_max_sample_rate", err, "%d",
			       (int)per_second);
}
