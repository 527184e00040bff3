/* The public meter: sightline/count.h. */
#include <sightline/count.h>

#include <unistd.h>

#include "base/locale.h"
#include "base/sized.h"
#include "session/stat/counters.h"

struct sl_meter {
	struct sl_target_options options;
	struct sl_target target;
	sl_event_list events;
	struct sl_counter_set set;
};

static enum sl_status open_meter(struct sl_meter *meter, const struct sl_meter_options *options,
				 struct sl_error *err)
{
	struct sl_meter_options given;

	SL_TRY(sl_sized_import(&given, sizeof(given), options, err));
	if (!given.events)
		return sl_fail(err, SL_E_INVALID, "a meter needs events; name some in its options");
	meter->options = (struct sl_target_options){
		.board = "host",
		.scope = { .per_thread = true, .pid = (uint64_t)getpid() },
	};
	meter->set = (struct sl_counter_set){ .target = &meter->target, .events = &meter->events };
	SL_TRY(sl_target_init(&meter->target, &meter->options, err));
	sl_kernel_keep_limits(meter->target.kernel);
	SL_TRY(sl_events_parse(&meter->target.pmus, given.events, &meter->events, err));
	if (!sl_vec_push(&meter->target.threads, gettid()))
		return sl_fail_memory(err);
	return sl_counter_set_open(&meter->set, err);
}

enum sl_status sl_meter_new(const struct sl_meter_options *options, struct sl_meter **meter,
			    struct sl_error *err)
{
	struct sl_meter *fresh = calloc(1, sizeof(*fresh));
	locale_t callers = sl_locale_enter();
	enum sl_status status = fresh ? open_meter(fresh, options, err) : sl_fail_memory(err);

	sl_locale_leave(callers);
	if (status == SL_OK)
		*meter = fresh;
	else
		sl_meter_free(fresh);
	return status;
}

void sl_meter_free(struct sl_meter *meter)
{
	if (!meter)
		return;
	sl_counter_set_close(&meter->set);
	sl_events_free(&meter->events);
	sl_target_free(&meter->target);
	free(meter);
}

enum sl_status sl_meter_start(struct sl_meter *meter, struct sl_error *err)
{
	return sl_counter_set_start(&meter->set, err);
}

enum sl_status sl_meter_stop(struct sl_meter *meter, struct sl_error *err)
{
	SL_VEC_EACH(counter, &meter->set.counters)
		if (counter->leads)
			SL_TRY(sl_kernel_ioctl(meter->target.kernel, counter->handle,
					       PERF_EVENT_IOC_DISABLE, 0, err));
	return sl_counter_set_read(&meter->set, err);
}

size_t sl_meter_event_count(const struct sl_meter *meter)
{
	return meter->events.count;
}

enum sl_status sl_meter_read(const struct sl_meter *meter, size_t index,
			     struct sl_meter_reading *reading, struct sl_error *err)
{
	struct sl_meter_reading ours = { 0 };
	struct sl_count_sum sum = { 0 };
	struct sl_count total;

	if (index >= meter->events.count)
		return sl_fail(err, SL_E_INVALID, "there is no event %zu; the meter has %zu", index,
			       meter->events.count);
	SL_VEC_EACH(counter, &meter->set.counters)
		if (counter->event == index)
			sl_counter_set_add(&meter->set, counter, false, &sum);
	total = sl_count_total(&sum);
	ours.name = meter->events.items[index].name;
	ours.count = total.value;
	ours.counted = total.known;
	ours.estimated = total.state == SL_COUNT_MULTIPLEXED;
	return sl_sized_export(reading, &ours, sizeof(ours), err);
}
