#include "session/recorder/record.h"

#include "arch/registers.h"
#include "base/parse.h"
#include "capture/apc/apc.h"
#include "capture/perf/write.h"
#include "session/events/branch_filter.h"
#include "session/recorder/record_spe.h"

#define LINUX_MAX_FREQUENCY 100000 /* Its default, for a board that sets no limit. */
#define UNTIMED_PERIOD	    100003 /* A prime, so that it falls in step with no loop. */
#define DEFAULT_STACK_COPY  8192
#define MAX_STACK_COPY	    65528 /* The ABI's limit, */
#define ROOMY_STACK_COPY    63488 /* which leaves a record no room for anything else. */

/* What every event's samples hold beside the place. */
struct stack_plan {
	bool wanted;
	/* With these, user frames are unwound later from a copy of the stack. */
	uint64_t registers;
	uint32_t copy_size;
};

static enum sl_status plan_dwarf(const struct sl_kernel *kernel, const char *size_text,
				 struct stack_plan *plan, struct sl_error *err)
{
	const char *machine = sl_kernel_info(kernel)->machine;
	const struct sl_register_set *set = sl_registers_of(machine);
	uint64_t size = DEFAULT_STACK_COPY;

	if (*size_text)
		SL_TRY(sl_parse_size(size_text + 1, &size, err));
	if (!size || size > MAX_STACK_COPY)
		return sl_fail(err, SL_E_INVALID,
			       "a copy of the stack has 1 to %d bytes; choose again",
			       MAX_STACK_COPY);
	if (sl_kernel_can(kernel, SL_CAN_EXACT_STACKS))
		return SL_OK;
	if (!set)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "stacks of %s cannot be unwound here; use --call-graph fp", machine);
	plan->registers = set->sampled;
	plan->copy_size = (uint32_t)SL_MIN(sl_round_up(size, 8), ROOMY_STACK_COPY);
	return SL_OK;
}

static enum sl_status plan_stacks(const struct sl_kernel *kernel,
				  const struct sl_record_options *options, struct stack_plan *plan,
				  struct sl_error *err)
{
	const char *method = options->call_graph;

	plan->wanted = options->stacks || method;
	if (!method || strcmp(method, "fp") == 0)
		return SL_OK;
	if (strcmp(method, "dwarf") == 0 || strncmp(method, "dwarf,", strlen("dwarf,")) == 0)
		return plan_dwarf(kernel, method + strlen("dwarf"), plan, err);
	return sl_fail(err, SL_E_INVALID, "'%s' is no way to find stacks; use fp or dwarf[,SIZE]",
		       method);
}

static void ask_for_stacks(const struct stack_plan *plan, struct sl_perf_attr *attr)
{
	if (plan->wanted)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = plan->wanted && attr->exclude_kernel;
	if (plan->registers) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = plan->registers;
		attr->sample_stack_user = plan->copy_size;
		attr->exclude_callchain_user = 1;
	}
}

static void ask_for_data(bool wanted, struct sl_perf_attr *attr)
{
	attr->sample_type |= wanted ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0;
}

static void ask_for_branches(uint64_t filter, struct sl_perf_attr *attr)
{
	attr->sample_type |= filter ? PERF_SAMPLE_BRANCH_STACK : 0;
	attr->branch_sample_type = filter;
}

/* 0 where there is no time to have a frequency in. */
static uint64_t choose_frequency(const struct sl_target *target, uint64_t asked)
{
	uint64_t limit = UINT64_MAX;

	if (sl_kernel_info(target->kernel)->untimed)
		return 0;
	sl_kernel_view_number(target->kernel, &limit, NULL,
			      SL_PERF_SYSCTL "/perf_event_max_sample_rate");
	if (asked == SL_HIGHEST_FREQUENCY)
		return limit >= SL_SECOND ? LINUX_MAX_FREQUENCY : limit;
	if (asked > limit)
		sl_warn(target->log, "sampling at %llu Hz, which is all that the kernel allows",
			(unsigned long long)limit);
	return SL_MIN(asked ? asked : SL_DEFAULT_FREQUENCY, limit);
}

/* As in perf, each hit of a tracepoint or a probe is a sample unless the user says otherwise. */
static void set_rate(const struct sl_record_options *options, uint64_t frequency,
		     const struct sl_event_spec *event, struct sl_perf_attr *attr)
{
	const bool is_probe = attr->type == PERF_TYPE_TRACEPOINT || event->probe_path;

	if (attr->sample_period)
		return;
	if (options->period || (is_probe && !options->frequency)) {
		attr->sample_period = SL_MAX(options->period, 1);
		return;
	}
	attr->freq = frequency != 0;
	attr->sample_period = frequency ? frequency : UNTIMED_PERIOD;
}

static enum sl_status check_event(const struct sl_event_spec *event,
				  const struct sl_event_form *form, struct sl_error *err)
{
	if (form->attr.aux_action || (sl_aux_kind_of(form->pmu) && !sl_event_is_spe(event)))
		return sl_fail(err, SL_E_INVALID, "%s is for tracing; use 'sightline trace'",
			       event->name);
	if (form->pmu && form->pmu->kind == SL_PMU_KIND_UNCORE)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s is shared by several CPUs, so it cannot be sampled; count it with 'sightline stat'",
			event->name);
	return SL_OK;
}

static enum sl_status add_default_event(const struct sl_target *target, sl_event_list *events,
					struct sl_error *err)
{
	const bool has_counters = sl_pmus_count_cores(&target->pmus);

	if (sl_kernel_info(target->kernel)->untimed)
		return sl_events_parse(&target->pmus, "instructions", events, err);
	if (!has_counters)
		sl_warn(target->log,
			"there are no hardware counters here, so cpu-clock is sampled");
	return sl_events_parse(&target->pmus, has_counters ? "cycles" : "cpu-clock", events, err);
}

static enum sl_status parse_events(const struct sl_target *target,
				   const struct sl_record_options *options, sl_event_list *events,
				   struct sl_error *err)
{
	SL_VEC_EACH(text, &options->events)
		SL_TRY(sl_record_parse_events(&target->pmus, *text, events, err));
	if (!events->count && !sl_record_is_all_spe(target, options))
		SL_TRY(add_default_event(target, events, err));
	return sl_record_plan_spe(target, options, events, err);
}

enum sl_status sl_record_events(const struct sl_target *target,
				const struct sl_record_options *options, sl_event_list *events,
				struct sl_error *err)
{
	struct stack_plan stacks = { 0 };
	uint64_t frequency, branches = options->branches ? PERF_SAMPLE_BRANCH_ANY : 0;

	if (options->period && options->frequency)
		return sl_fail(err, SL_E_INVALID, "-c and -F both set the rate; give one of them");
	if (options->frequency && sl_kernel_info(target->kernel)->untimed)
		return sl_fail(
			err, SL_E_INVALID,
			"with --timing off there are no seconds for -F; give a period with -c");
	SL_TRY(plan_stacks(target->kernel, options, &stacks, err));
	if (options->branch_filter)
		SL_TRY(sl_branch_filter_parse(options->branch_filter, &branches, err));
	SL_TRY(parse_events(target, options, events, err));
	frequency = choose_frequency(target, options->frequency);
	SL_VEC_EACH(event, events) {
		SL_VEC_EACH(form, &event->forms) {
			SL_TRY(check_event(event, form, err));
			if (sl_event_is_spe(event))
				continue;
			form->attr.sample_type |= PERF_SAMPLE_PERIOD;
			ask_for_data(options->data && !sl_event_is_spe(events->items), &form->attr);
			ask_for_branches(branches, &form->attr);
			set_rate(options, frequency, event, &form->attr);
			ask_for_stacks(&stacks, &form->attr);
		}
	}
	return SL_OK;
}

static enum sl_status choose_writer(const struct sl_record_options *options,
				    struct sl_recorder_options *plan, struct sl_error *err)
{
	const uint64_t asked = options->apc_protocol ? options->apc_protocol : SL_APC_CURRENT;

	plan->new_writer = sl_perf_writer_new;
	if (!sl_is_apc_name(options->output)) {
		if (options->apc_protocol)
			return sl_fail(err, SL_E_INVALID,
				       "--apc-protocol is for APC captures; add -o NAME.apc");
		return SL_OK;
	}
	SL_TRY(sl_apc_check_protocol(asked, err));
	if (options->branches || options->branch_filter || options->data)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"an APC capture cannot hold what -b, -j and -d ask for; record into perf.data");
	if (asked == SL_APC_BACKTRACES && options->call_graph &&
	    strcmp(options->call_graph, "fp") != 0)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "APC protocol 8 cannot hold copies of the stack; use -g instead");
	plan->new_writer = sl_apc_writer_new;
	plan->format_version = (unsigned int)asked;
	return SL_OK;
}

/* Linux has it from 6.0 on. */
static bool can_count_losses(const struct sl_target *target)
{
	const struct sl_perf_attr attr = { .type = PERF_TYPE_SOFTWARE,
					   .config = PERF_COUNT_SW_DUMMY,
					   .read_format = PERF_FORMAT_LOST,
					   .disabled = 1,
					   .exclude_kernel = 1 };
	int event = SL_NO_EVENT;

	if (target->threads.count)
		sl_kernel_open(target->kernel, &attr, target->threads.items[0],
			       sl_cpuset_next(&target->pmus.online, -1), SL_NO_EVENT, &event, NULL);
	sl_kernel_close(target->kernel, event);
	return event != SL_NO_EVENT;
}

/* SPE's timestamps can be turned only into the time of the kernel's own clock for perf. */
static enum sl_status make_room_for_spe(struct sl_recorder_options *plan, enum sl_event_role *roles,
					struct sl_error *err)
{
	if (plan->format_version)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "an APC capture cannot hold SPE; record into perf.data");
	roles[0] = SL_ROLE_AUX;
	plan->roles = roles;
	plan->data = plan->switches = true;
	plan->own_clock = plan->reads_deltas = false;
	return SL_OK;
}

enum sl_status sl_record(struct sl_target *target, const struct sl_record_options *options,
			 struct sl_record_result *result, struct sl_error *err)
{
	sl_event_list events = { 0 };
	struct sl_recorder_options plan = {
		.output = options->output,
		.recent = options->recent,
		.sizes = options->sizes,
		.events = &events,
		.data = options->data,
		.allocations = options->data && !sl_is_apc_name(options->output),
		.own_clock = true,
		.reads_deltas = target->cpu_wide,
	};
	enum sl_event_role roles[SL_MAX_EVENTS] = { SL_ROLE_SAMPLES };
	struct sl_recorder *recorder = NULL;
	enum sl_status status;

	SL_TRY(choose_writer(options, &plan, err));
	*result = (struct sl_record_result){ .apc_protocol = plan.format_version };
	status = sl_record_events(target, options, &events, err);
	result->spe = status == SL_OK && sl_event_is_spe(events.items);
	if (result->spe)
		status = make_room_for_spe(&plan, roles, err);
	if (status == SL_OK)
		status = sl_target_start(target, err);
	if (status == SL_OK) {
		plan.counts_losses = can_count_losses(target);
		status = sl_recorder_new(target, &plan, &recorder, err);
	}
	if (status == SL_OK && result->spe)
		status = sl_recorder_describe_aux(recorder, err);
	if (status == SL_OK)
		status = sl_recorder_run(recorder, &result->totals, err);
	sl_recorder_free(recorder);
	sl_events_free(&events);
	return status;
}
