#include "session/stat/plan.h"

#include "arch/l2_pmu.h"
#include "arch/pmuv3.h"
#include "session/events/traits.h"

/* Packing is a hard problem. After this many trials the best plan so far will do. */
#define MAX_TRIALS 2000

/* Columns */

static bool clash(const struct sl_event_spec *a, const struct sl_event_spec *b)
{
	const struct sl_event_form *first = &a->forms.items[0], *second = &b->forms.items[0];

	return first->pmu == second->pmu &&
	       sl_l2_events_clash(first->attr.config, second->attr.config) &&
	       sl_pmu_has_columns(first->pmu);
}

static struct sl_l2_label contested(const struct sl_event_spec *event)
{
	return sl_l2_resource_label(event->forms.items[0].attr.config);
}

enum sl_status sl_plan_check_groups(const sl_event_list *events, struct sl_error *err)
{
	SL_VEC_EACH(event, events)
		for (const struct sl_event_spec *other = &events->items[event->leader];
		     other < event; other++)
			if (clash(other, event))
				return sl_fail(err, SL_E_INVALID,
					       "%s and %s both need %s of the L2 PMU, so they "
					       "cannot be in one group; split it",
					       other->name, event->name, contested(event).text);
	return SL_OK;
}

static bool loses_column(const sl_event_list *events, const size_t *passes,
			 const struct sl_event_spec *event, const struct sl_log *log)
{
	bool alone = sl_events_group_end(events, event->leader) == event->leader + 1;

	for (size_t i = 0; i < event->leader; i++) {
		if (passes[i] == SL_NO_PASS || !clash(&events->items[i], event))
			continue;
		sl_warn(log,
			"%s is switched off%s, as %s has %s; to count both, use --on-conflict "
			"rerun or multiplex",
			event->name, alone ? "" : " with its group", events->items[i].name,
			contested(event).text);
		return true;
	}
	return false;
}

static void assign(const sl_event_list *events, size_t *passes, size_t leader, size_t pass)
{
	for (size_t i = leader, end = sl_events_group_end(events, leader); i < end; i++)
		passes[i] = pass;
}

void sl_plan_switch_off(const sl_event_list *events, size_t *passes, const struct sl_log *log)
{
	for (size_t i = 0; i < events->count; i++)
		if (passes[i] != SL_NO_PASS && loses_column(events, passes, &events->items[i], log))
			assign(events, passes, events->items[i].leader, SL_NO_PASS);
}

void sl_plan_take_turns(sl_event_list *events)
{
	/* Linux has no such term, and always does. */
	SL_VEC_EACH(event, events)
		SL_VEC_EACH(form, &event->forms)
			if (sl_pmu_has_columns(form->pmu))
				sl_pmu_set_term(form->pmu, "rotate", 1, &form->attr, NULL);
}

/* Passes */

struct group {
	size_t leader, weight;
	size_t pass; /* In the plan that is being tried. */
};

/* The search for a plan for the groups that share one PMU, or the core PMUs. */
struct search {
	struct sl_target *target;
	const sl_event_list *events;
	SL_VEC(struct group) groups;
	size_t *passes; /* The best plan so far... */
	size_t best;	/* ...and how many passes it has. */
	size_t trials;
};

/* A kernel refuses a group that would not fit its PMU, so a pass is tried as one large group. */
struct trial {
	struct sl_target *target;
	const struct sl_pmu_info *pmu;
	int handles[SL_MAX_EVENTS];
	size_t count;
};

/* An event that cannot even be opened alone takes no room; the real run will report it. */
static bool trial_add(struct trial *trial, const struct sl_event_spec *event)
{
	const struct sl_event_form *form = sl_event_form_for(event, trial->pmu);
	struct sl_event_place place = {
		.thread =
			trial->pmu->kind == SL_PMU_KIND_CORE ? trial->target->threads.items[0] : -1,
		.cpu = sl_cpuset_next(&trial->pmu->cpus, -1),
		.leader = trial->count ? trial->handles[0] : SL_NO_EVENT,
	};
	struct sl_perf_attr attr;
	int handle;

	if (!form)
		return true;
	attr = form->attr;
	attr.pinned = attr.exclusive = false;
	attr.disabled = !trial->count;
	if (sl_target_open(trial->target, event, &attr, place, &handle, NULL) == SL_OK) {
		trial->handles[trial->count++] = handle;
		return true;
	}
	place.leader = SL_NO_EVENT;
	attr.disabled = true;
	if (sl_target_open(trial->target, event, &attr, place, &handle, NULL) != SL_OK)
		return true;
	sl_kernel_close(trial->target->kernel, handle);
	return false;
}

static bool fits_pmu(const struct search *search, size_t last, const struct sl_pmu_info *pmu)
{
	struct trial trial = { .target = search->target, .pmu = pmu };
	const struct group *groups = search->groups.items;
	bool fits = true;

	for (size_t g = 0; g <= last; g++) {
		size_t end = sl_events_group_end(search->events, groups[g].leader);

		for (size_t i = groups[g].leader; i < end && fits; i++)
			if (groups[g].pass == groups[last].pass)
				fits = trial_add(&trial, &search->events->items[i]);
	}
	while (trial.count)
		sl_kernel_close(trial.target->kernel, trial.handles[--trial.count]);
	return fits;
}

static bool is_exclusive(const struct search *search, const struct group *group)
{
	return search->events->items[group->leader].forms.items[0].attr.exclusive;
}

/* Whether group @last can join those before it in its pass. */
static bool fits(struct search *search, size_t last)
{
	const struct group *groups = search->groups.items;

	search->trials++;
	for (size_t g = 0; g < last; g++)
		if (groups[g].pass == groups[last].pass &&
		    (is_exclusive(search, &groups[g]) || is_exclusive(search, &groups[last])))
			return false;
	SL_VEC_EACH(pmu, &search->target->pmus.list)
		if (pmu->kind != SL_PMU_KIND_OTHER && !fits_pmu(search, last, pmu))
			return false;
	return true;
}

/* Its first plan puts each group in the first pass with room. Then it looks for shorter ones. */
static void place_from(struct search *search, size_t next, size_t used)
{
	if (next == search->groups.count) {
		search->best = used;
		SL_VEC_EACH(group, &search->groups)
			assign(search->events, search->passes, group->leader, group->pass);
		return;
	}
	for (size_t pass = 0; pass <= used && SL_MAX(used, pass + 1) < search->best; pass++) {
		if (search->trials > MAX_TRIALS && search->best != SIZE_MAX)
			return;
		search->groups.items[next].pass = pass;
		if (pass == used || fits(search, next))
			place_from(search, next + 1, SL_MAX(used, pass + 1));
	}
}

/* Roughly how many counters the group needs. Cycles go last, as they have one of their own. */
static size_t weigh(const sl_event_list *events, size_t leader)
{
	size_t weight = 0;

	for (size_t i = leader, end = sl_events_group_end(events, leader); i < end; i++) {
		const struct sl_event_form *form = &events->items[i].forms.items[0];
		uint32_t cycles = form->attr.type == PERF_TYPE_HARDWARE ? PERF_COUNT_HW_CPU_CYCLES
									: SL_PMUV3_CPU_CYCLES;

		if (form->pmu && form->pmu->kind != SL_PMU_KIND_OTHER &&
		    (uint32_t)form->attr.config != cycles)
			weight += 1 + sl_pmu_get_term(form->pmu, "long", &form->attr);
	}
	return weight;
}

static int heaviest_first(const void *a, const void *b)
{
	const struct group *first = a, *second = b;

	if (first->weight != second->weight)
		return SL_COMPARE(second->weight, first->weight);
	return SL_COMPARE(first->leader, second->leader);
}

static enum sl_status plan_kind(struct search search, enum sl_pmu_kind kind, struct sl_error *err)
{
	const sl_event_list *events = search.events;
	bool stored = true;

	for (size_t i = 0; i < events->count; i = sl_events_group_end(events, i))
		if (sl_events_group_find(events, i, kind))
			stored &= sl_vec_push(
				&search.groups,
				(struct group){ .leader = i, .weight = weigh(events, i) });
	sl_vec_sort(&search.groups, heaviest_first);
	place_from(&search, 0, 0);
	sl_vec_free(&search.groups);
	return stored ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_plan_passes(struct sl_target *target, const sl_event_list *events, size_t *passes,
			      struct sl_error *err)
{
	struct search search = { .target = target, .events = events, .best = SIZE_MAX };

	search.passes = passes;
	SL_TRY(plan_kind(search, SL_PMU_KIND_CORE, err));
	return plan_kind(search, SL_PMU_KIND_UNCORE, err);
}
