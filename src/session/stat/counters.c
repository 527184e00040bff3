#include "session/stat/counters.h"

#include "session/events/traits.h"

#define READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Where a group is being opened. */
struct site {
	struct sl_event_place place;
	const struct sl_pmu_info *uncore; /* The group's, or NULL. */
	size_t clock;
	int origin; /* The CPU whose traffic a filtered L2 event counts. */
};

static bool is_generic(const struct sl_perf_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

/* Whether the machine just lacks the event, as opposed to its having been asked for wrongly. */
static bool is_lacking(const struct sl_perf_attr *attr, bool leads, int errnum)
{
	if (errnum == ENOENT || errnum == ENXIO)
		return true;
	return is_generic(attr) && !attr->exclude_idle &&
	       (errnum == EOPNOTSUPP ||
		(errnum == EINVAL && leads && attr->type == PERF_TYPE_HW_CACHE));
}

/* These happen inside the kernel, so a user who may not look there would always read 0. */
static bool is_blind(const struct sl_event_spec *event, const struct sl_perf_attr *attr)
{
	return attr->exclude_kernel && !event->levels_given && attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static enum sl_status keep(struct sl_counter_set *set, struct sl_counter counter,
			   struct sl_error *err)
{
	if (sl_vec_push(&set->counters, counter))
		return SL_OK;
	sl_kernel_close(set->target->kernel, counter.handle);
	return sl_fail_memory(err);
}

static struct sl_perf_attr attr_at(const struct sl_counter_set *set, struct sl_perf_attr attr,
				   const struct site *site)
{
	sl_target_prepare(set->target, site->place.leader == SL_NO_EVENT, &attr);
	attr.read_format = READ_FORMAT;
	if (set->paused)
		attr.aux_action = SL_AUX_START_PAUSED;
	if (site->uncore)
		attr.inherit = attr.enable_on_exec = false;
	return attr;
}

/* Opens nothing, and succeeds, if the thread or CPU has gone or the event is lacking. */
static enum sl_status open_counter(struct sl_counter_set *set, const struct sl_event_spec *event,
				   size_t index, struct sl_perf_attr typed, struct site *site,
				   struct sl_error *err)
{
	struct sl_perf_attr attr = attr_at(set, typed, site);
	struct sl_counter counter = {
		.event = index,
		.cpu = site->place.cpu,
		.leads = site->place.leader == SL_NO_EVENT,
		.starts_itself = attr.enable_on_exec,
		.clock = site->clock,
	};
	struct sl_error refusal;

	if (sl_target_open(set->target, event, &attr, site->place, &counter.handle, &refusal)) {
		if (is_lacking(&attr, counter.leads, refusal.errnum))
			set->refused.items[index] = true;
		else if (refusal.errnum != ESRCH && refusal.errnum != ENODEV)
			return sl_fail(err, SL_E_SYSTEM, "%s", refusal.message);
		return SL_OK;
	}
	if (is_blind(event, &attr)) {
		sl_kernel_close(set->target->kernel, counter.handle);
		return SL_OK;
	}
	SL_TRY(keep(set, counter, err));
	if (counter.leads)
		site->place.leader = counter.handle;
	if (!event->filter)
		return SL_OK;
	return sl_kernel_ioctl(set->target->kernel, counter.handle, PERF_EVENT_IOC_SET_FILTER,
			       (uintptr_t)event->filter, err);
}

static const struct sl_event_form *form_at(const struct sl_event_spec *event,
					   const struct site *site)
{
	const struct sl_event_form *form;

	if (!site->uncore && site->place.cpu >= 0)
		return sl_event_form_on(event, site->place.cpu);
	/* One of another PMU is offered all the same, for the kernel to say why not. */
	form = sl_event_form_for(event, site->uncore);
	return form ? form : &event->forms.items[0];
}

static enum sl_status open_group(struct sl_counter_set *set, size_t leader, struct site site,
				 struct sl_error *err)
{
	const int cpu = site.place.cpu;

	for (size_t i = leader, end = sl_events_group_end(set->events, leader); i < end; i++) {
		const struct sl_event_spec *event = &set->events->items[i];
		const struct sl_event_form *form = form_at(event, &site);

		if (!form)
			continue;
		site.place.cpu = site.uncore && sl_event_has_origin(form) ? site.origin : cpu;
		SL_TRY(open_counter(set, event, i, form->attr, &site, err));
	}
	return SL_OK;
}

static bool is_chosen(const struct sl_counter_set *set, size_t index)
{
	return set->events->items[index].leader == index && (!set->chosen || set->chosen[index]);
}

/* Core and software events */

static enum sl_status open_clock(struct sl_counter_set *set, struct site *site,
				 struct sl_error *err)
{
	const struct sl_event_spec clock = { .name = "task-clock" };
	struct sl_perf_attr attr = { .type = PERF_TYPE_SOFTWARE,
				     .config = PERF_COUNT_SW_TASK_CLOCK };
	struct site alone = *site;

	SL_TRY(open_counter(set, &clock, set->events->count, attr, &alone, err));
	if (alone.place.leader != SL_NO_EVENT)
		site->clock = set->counters.count - 1;
	return SL_OK;
}

static enum sl_status open_groups(struct sl_counter_set *set, pid_t thread, int cpu,
				  struct sl_error *err)
{
	struct site site = { .place = { thread, cpu, SL_NO_EVENT }, .clock = SL_NO_CLOCK };

	if (thread >= 0 && cpu >= 0)
		SL_TRY(open_clock(set, &site, err));
	for (size_t i = 0; i < set->events->count; i++)
		if (is_chosen(set, i) && !sl_events_group_find(set->events, i, SL_PMU_KIND_UNCORE))
			SL_TRY(open_group(set, i, site, err));
	return SL_OK;
}

static enum sl_status open_thread(struct sl_counter_set *set, pid_t thread, struct sl_error *err)
{
	const struct sl_target *target = set->target;

	if (!set->per_cpu && !target->cpu_wide && !sl_cpuset_count(&target->options->scope.cpus) &&
	    sl_pmus_count_cores(&target->pmus) <= 1)
		return open_groups(set, thread, -1, err);
	SL_CPUSET_EACH(cpu, &target->cpus)
		SL_TRY(open_groups(set, thread, cpu, err));
	return SL_OK;
}

/* Uncore events */

static struct sl_cpuset asked_for_in_cluster(const struct sl_target *target, int owner)
{
	int cluster = sl_cpu_cluster(&target->pmus, owner);
	struct sl_cpuset cpus = { 0 };

	SL_CPUSET_EACH(cpu, &target->options->scope.cpus)
		if (sl_cpu_cluster(&target->pmus, cpu) == cluster)
			sl_cpuset_add(&cpus, cpu);
	return cpus;
}

static bool group_has_origin(const sl_event_list *events, size_t leader)
{
	for (size_t i = leader, end = sl_events_group_end(events, leader); i < end; i++)
		if (sl_event_has_origin(&events->items[i].forms.items[0]))
			return true;
	return false;
}

/* With -C, a cluster counts only if one of its CPUs is named, and that is the filter's origin. */
static enum sl_status open_unit(struct sl_counter_set *set, size_t leader, struct site site,
				struct sl_error *err)
{
	struct sl_cpuset asked;

	if (!sl_cpuset_count(&set->target->options->scope.cpus) || !sl_pmu_has_columns(site.uncore))
		return open_group(set, leader, site, err);
	asked = asked_for_in_cluster(set->target, site.place.cpu);
	if (!sl_cpuset_count(&asked))
		return SL_OK;
	if (group_has_origin(set->events, leader)) {
		if (sl_cpuset_count(&asked) > 1)
			return sl_fail(err, SL_E_INVALID,
				       "%s cannot count for two CPUs of a cluster, as both would "
				       "need its column; name one of each cluster with -C",
				       set->events->items[leader].name);
		site.origin = sl_cpuset_next(&asked, -1);
	}
	return open_group(set, leader, site, err);
}

static enum sl_status open_uncore(struct sl_counter_set *set, size_t leader, struct sl_error *err)
{
	const struct sl_event_spec *event =
		sl_events_group_find(set->events, leader, SL_PMU_KIND_UNCORE);

	if (!event)
		return SL_OK;
	SL_VEC_EACH(form, &event->forms)
		SL_CPUSET_EACH(cpu, &form->pmu->cpus)
			SL_TRY(open_unit(
				set, leader,
				(struct site){
					{ -1, cpu, SL_NO_EVENT }, form->pmu, SL_NO_CLOCK, cpu },
				err));
	return SL_OK;
}

/* The set */

enum sl_status sl_counter_set_open(struct sl_counter_set *set, struct sl_error *err)
{
	if (!sl_vec_extend(&set->refused, set->events->count + 1))
		return sl_fail_memory(err);
	SL_VEC_EACH(thread, &set->target->threads)
		SL_TRY(open_thread(set, *thread, err));
	for (size_t i = 0; i < set->events->count; i++)
		if (is_chosen(set, i))
			SL_TRY(open_uncore(set, i, err));
	return SL_OK;
}

static enum sl_status start_from(struct sl_counter_set *set, size_t first, struct sl_error *err)
{
	for (size_t i = first; i < set->counters.count; i++)
		if (set->counters.items[i].leads && !set->counters.items[i].starts_itself)
			SL_TRY(sl_kernel_ioctl(set->target->kernel, set->counters.items[i].handle,
					       PERF_EVENT_IOC_ENABLE, 0, err));
	return SL_OK;
}

enum sl_status sl_counter_set_start(struct sl_counter_set *set, struct sl_error *err)
{
	return start_from(set, 0, err);
}

enum sl_status sl_counter_set_revive(struct sl_counter_set *set, int cpu, struct sl_error *err)
{
	size_t first = set->counters.count;

	if (!set->target->cpu_wide || !sl_cpuset_has(&set->target->cpus, cpu))
		return SL_OK;
	SL_TRY(open_groups(set, -1, cpu, err));
	return start_from(set, first, err);
}

enum sl_status sl_counter_set_read(struct sl_counter_set *set, struct sl_error *err)
{
	SL_VEC_EACH(counter, &set->counters) {
		uint64_t words[3];
		size_t count;

		SL_TRY(sl_kernel_read(set->target->kernel, counter->handle, words, SL_COUNT(words),
				      &count, err));
		counter->marked = counter->now;
		counter->evicted = count < SL_COUNT(words);
		if (!counter->evicted)
			counter->now = (struct sl_reading){ words[0], words[1], words[2] };
	}
	return SL_OK;
}

static struct sl_reading reading_of(const struct sl_counter *counter, bool lately)
{
	struct sl_reading since = lately ? counter->marked : (struct sl_reading){ 0 };

	return (struct sl_reading){ counter->now.count - since.count,
				    counter->now.enabled - since.enabled,
				    counter->now.running - since.running };
}

/*
 * At each switch Linux starts a task's clock and its counters one after the other, so their times
 * never quite agree. Taking turns loses more than that: a PMU has at most 33 counters, so one event
 * too many costs each a 34th of its time.
 */
static uint64_t time_there(const struct sl_counter_set *set, uint64_t running, uint64_t by_clock)
{
	uint64_t skew = sl_kernel_info(set->target->kernel)->modelled ? 0 : by_clock / 40;

	return running + skew >= by_clock ? running : by_clock;
}

void sl_counter_set_add(const struct sl_counter_set *set, const struct sl_counter *counter,
			bool lately, struct sl_count_sum *sum)
{
	struct sl_reading reading = reading_of(counter, lately);

	if (counter->clock != SL_NO_CLOCK)
		reading.enabled = time_there(
			set, reading.running,
			reading_of(&set->counters.items[counter->clock], lately).running);
	sum->evicted |= counter->evicted;
	sl_count_add(sum, reading);
}

void sl_counter_set_close(struct sl_counter_set *set)
{
	for (size_t i = set->counters.count; i > 0; i--)
		sl_kernel_close(set->target->kernel, set->counters.items[i - 1].handle);
	sl_vec_free(&set->counters);
	sl_vec_free(&set->refused);
}
