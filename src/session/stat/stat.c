#include "session/stat/stat.h"

#include <sys/stat.h>
#include <unistd.h>

#include "session/aux_kinds.h"
#include "session/events/traits.h"
#include "session/stat/calls.h"
#include "session/stat/counters.h"
#include "session/stat/plan.h"

#define DEFAULT_SOFTWARE "task-clock,context-switches,cpu-migrations,"
#define DEFAULT_HARDWARE "cycles,instructions,branches,branch-misses"
#define DEFAULT_EXACT	 "instructions,branches,ld_retired,st_retired"
#define DETAILED	 "L1-dcache-loads,L1-dcache-load-misses,LLC-load-misses"

/* One run of the program. Each has a kernel of its own, so that a board starts cold. */
struct run {
	struct sl_target target;
	sl_event_list events;
	size_t named_events;
	sl_metrics metrics;
	struct sl_counter_set set;
	struct sl_counted_calls calls;
	uint64_t started, marked;
};

struct job {
	const struct sl_target_options *target;
	const struct sl_stat_options *options;
	struct sl_stat *stat;
	SL_VEC(size_t) passes;	   /* By event. */
	SL_VEC(bool) chosen;	   /* By event: whether it is in the present pass. */
	SL_VEC(size_t) row_of_cpu; /* 0 if it has none of its own. */
	/* Each as the table's cells. */
	SL_VEC(struct sl_count_sum) sums;
	SL_VEC(struct sl_count_mean) means;
	struct sl_count_mean elapsed;
	off_t input_start; /* Of standard input, or -1 if it cannot be wound back. */
};

const char *sl_stat_default_events(const struct sl_kernel *kernel)
{
	if (sl_kernel_info(kernel)->untimed)
		return DEFAULT_EXACT;
	/* A board has no pages to fault in. */
	return sl_kernel_info(kernel)->modelled ? DEFAULT_SOFTWARE DEFAULT_HARDWARE
						: DEFAULT_SOFTWARE "page-faults," DEFAULT_HARDWARE;
}

static enum sl_status parse_events(struct run *run, const struct sl_stat_options *options,
				   struct sl_error *err)
{
	const struct sl_pmus *pmus = &run->target.pmus;

	if (!options->event_count && !options->metrics.name_count && !options->metrics.stages)
		SL_TRY(sl_events_parse(pmus, sl_stat_default_events(pmus->kernel), &run->events,
				       err));
	for (size_t i = 0; i < options->event_count; i++)
		SL_TRY(sl_events_parse(pmus, options->events[i], &run->events, err));
	if (options->detailed)
		SL_TRY(sl_events_parse(pmus, DETAILED, &run->events, err));
	if (options->on_conflict == SL_CONFLICT_MULTIPLEX)
		sl_plan_take_turns(&run->events);
	run->named_events = run->events.count;
	return sl_metrics_plan(pmus, &options->metrics, &run->events, &run->metrics, err);
}

static enum sl_status with_run(struct job *job,
			       enum sl_status (*use)(struct job *, struct run *, struct sl_error *),
			       struct sl_error *err)
{
	struct run run = { .set = { .target = &run.target, .events = &run.events },
			   .calls.files.target = &run.target };
	enum sl_status status = sl_target_init(&run.target, job->target, err);

	if (status == SL_OK)
		status = parse_events(&run, job->options, err);
	for (size_t i = 0; status == SL_OK && i < job->options->only_count; i++)
		status = sl_counted_calls_add(&run.calls, job->options->only[i], err);
	if (status == SL_OK)
		status = use(job, &run, err);
	sl_counter_set_close(&run.set);
	sl_counted_calls_free(&run.calls);
	sl_vec_free(&run.metrics);
	sl_events_free(&run.events);
	sl_target_free(&run.target);
	return status;
}

/* Before the first run */

static enum sl_status describe_event(struct job *job, const struct run *run, size_t index,
				     struct sl_error *err)
{
	const struct sl_event_spec *spec = &run->events.items[index];
	const struct sl_event_form *form = &spec->forms.items[0];
	struct sl_stat_event *event = &job->stat->events.items[index];

	*event = (struct sl_stat_event){
		.name = strdup(spec->name),
		.scale = spec->scale,
		.pass = job->passes.items[index],
		.modelled = sl_event_is_modelled(&run->target.pmus, form),
		.is_time = form->attr.type == PERF_TYPE_SOFTWARE &&
			   form->attr.config <= PERF_COUNT_SW_TASK_CLOCK,
		.shared = sl_events_group_find(&run->events, spec->leader, SL_PMU_KIND_UNCORE),
	};
	memcpy(event->unit, spec->unit, sizeof(event->unit));
	if (event->shared && job->options->only_count)
		return sl_fail(
			err, SL_E_INVALID,
			"%s counts more than the program, so it cannot go with --only; leave out one of them",
			spec->name);
	if (event->pass != SL_NO_PASS)
		job->stat->passes = SL_MAX(job->stat->passes, event->pass + 1);
	return event->name ? SL_OK : sl_fail_memory(err);
}

static enum sl_status add_row(struct job *job, int cpu, int label, struct sl_error *err)
{
	struct sl_stat *stat = job->stat;
	size_t row = 1;

	while (row < stat->rows.count && stat->rows.items[row] != label)
		row++;
	if (!sl_vec_extend(&stat->rows, row + 1) ||
	    !sl_vec_extend(&job->row_of_cpu, (size_t)cpu + 1))
		return sl_fail_memory(err);
	stat->rows.items[row] = label;
	job->row_of_cpu.items[cpu] = row;
	return SL_OK;
}

static enum sl_status lay_out_table(struct job *job, const struct sl_pmus *pmus,
				    struct sl_error *err)
{
	struct sl_stat *stat = job->stat;
	size_t cells;

	if (!sl_vec_push(&stat->rows, -1))
		return sl_fail_memory(err);
	if (stat->view != SL_VIEW_TOTAL)
		SL_CPUSET_EACH(cpu, &pmus->present)
			SL_TRY(add_row(job, cpu,
				       stat->view == SL_VIEW_CPUS ? cpu : sl_cpu_cluster(pmus, cpu),
				       err));
	cells = stat->rows.count * stat->events.count;
	stat->table.cells = calloc(cells, sizeof(*stat->table.cells));
	if (!stat->table.cells || !sl_vec_extend(&job->sums, cells) ||
	    !sl_vec_extend(&job->means, cells))
		return sl_fail_memory(err);
	return SL_OK;
}

static enum sl_status plan(struct job *job, struct run *run, struct sl_error *err)
{
	SL_VEC_EACH(event, &run->events)
		if (sl_aux_kind_of(event->forms.items[0].pmu))
			return sl_fail(err, SL_E_INVALID, "%s %s", event->name,
				       sl_aux_kind_of(event->forms.items[0].pmu)->holds_samples
					       ? "takes samples; use 'sightline record'"
					       : "is for tracing; use 'sightline trace'");
	SL_TRY(sl_plan_check_groups(&run->events, err));
	if (job->options->on_conflict == SL_CONFLICT_OFF)
		sl_plan_switch_off(&run->events, job->passes.items, job->target->log);
	if (job->options->on_conflict != SL_CONFLICT_RERUN)
		return SL_OK;
	SL_TRY(sl_target_start(&run->target, err));
	return sl_plan_passes(&run->target, &run->events, job->passes.items, err);
}

static enum sl_status prepare(struct job *job, struct run *run, struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(run->target.kernel);
	struct sl_stat *stat = job->stat;
	size_t count = run->events.count;

	stat->source = strdup(info->name);
	stat->modelled = info->modelled;
	stat->named_events = run->named_events;
	stat->metrics = run->metrics;
	run->metrics = (sl_metrics){ 0 };
	stat->untimed = info->untimed;
	stat->repeatable = info->repeatable;
	stat->seed = info->seed;
	stat->core = info->core ? strdup(info->core) : NULL;
	if (info->untimed && job->options->interval)
		return sl_fail(err, SL_E_INVALID, "-I needs time; leave out it, or --timing off");
	if (!stat->source || (info->core && !stat->core) || !sl_vec_extend(&stat->events, count) ||
	    !sl_vec_extend(&job->passes, count) || !sl_vec_extend(&job->chosen, count))
		return sl_fail_memory(err);
	SL_TRY(plan(job, run, err));
	for (size_t i = 0; i < count; i++)
		SL_TRY(describe_event(job, run, i, err));
	SL_TRY(lay_out_table(job, &run->target.pmus, err));
	return sl_kernel_check_shortage(run->target.kernel, err);
}

/* One run */

static void add_up(struct job *job, const struct sl_counter_set *set, bool lately)
{
	size_t width = job->stat->events.count;

	memset(job->sums.items, 0, job->sums.count * sizeof(*job->sums.items));
	SL_VEC_EACH(counter, &set->counters) {
		size_t cpu = (size_t)counter->cpu;
		size_t row = cpu < job->row_of_cpu.count ? job->row_of_cpu.items[cpu] : 0;

		if (counter->event == width)
			continue;
		sl_counter_set_add(set, counter, lately, &job->sums.items[counter->event]);
		if (row)
			sl_counter_set_add(set, counter, lately,
					   &job->sums.items[row * width + counter->event]);
	}
}

static struct sl_count duration(uint64_t nanoseconds)
{
	return (struct sl_count){ .state = SL_COUNT_WHOLE, .known = true, .value = nanoseconds };
}

/* Sets the table to what this run has counted, in all or between its last two readings. */
static void fill_table(struct job *job, const struct run *run, bool lately)
{
	struct sl_count *cells = job->stat->table.cells;

	add_up(job, &run->set, lately);
	for (size_t i = 0; i < job->sums.count; i++)
		cells[i] = sl_count_total(&job->sums.items[i]);
	for (size_t i = 0; i < job->stat->events.count; i++)
		if (job->passes.items[i] == SL_NO_PASS)
			cells[i].state = SL_COUNT_CONFLICT;
		else if (job->chosen.items[i] && cells[i].state == SL_COUNT_ABSENT)
			cells[i].state = SL_COUNT_UNSUPPORTED;
}

static enum sl_status take_readings(struct job *job, struct run *run, struct sl_error *err)
{
	const struct sl_stat_options *options = job->options;
	uint64_t before = run->marked;

	run->marked = sl_kernel_time(run->target.kernel);
	SL_TRY(sl_counter_set_read(&run->set, err));
	if (!options->interval)
		return SL_OK;
	fill_table(job, run, true);
	job->stat->table.elapsed = duration(run->marked - before);
	return options->on_interval(options->context, job->stat, &job->stat->table,
				    run->marked - run->started, err);
}

static uint64_t next_deadline(const struct run *run, uint64_t interval)
{
	if (!interval)
		return SL_NO_DEADLINE;
	return run->marked + interval - (run->marked - run->started) % interval;
}

static enum sl_status follow(struct job *job, struct run *run, struct sl_error *err)
{
	struct sl_news news;

	do {
		SL_TRY(sl_target_wait(&run->target, next_deadline(run, job->options->interval),
				      &news, err));
		if (news.kind == SL_NEWS_CPU_ONLINE)
			SL_TRY(sl_counter_set_revive(&run->set, news.cpu, err));
		if (news.kind == SL_NEWS_DEADLINE || news.kind == SL_NEWS_FINISHED)
			SL_TRY(take_readings(job, run, err));
	} while (news.kind != SL_NEWS_FINISHED);
	if (!job->stat->wait_status)
		job->stat->wait_status = news.wait_status;
	return SL_OK;
}

static void warn_of_hollow_events(const struct job *job, const struct run *run)
{
	for (size_t i = 0; i < run->events.count; i++) {
		const struct sl_event_spec *event = &run->events.items[i];
		const struct sl_event_form *form = &event->forms.items[0];

		if (!job->chosen.items[i] || !job->sums.items[i].counters)
			continue;
		if (run->set.refused.items[i])
			sl_warn(job->target->log,
				"only some CPUs have %s; the rest are not counted", event->name);
		else if (sl_event_table(form) && !sl_event_row(form))
			sl_warn(job->target->log,
				"nothing on the board raises %s, so it stays at 0; see 'sightline list'",
				event->name);
	}
}

/* Which QEMU it is, is known only once a program has started. */
static enum sl_status note_versions(struct sl_stat *stat, const struct sl_kernel_info *info,
				    struct sl_error *err)
{
	if (stat->model || !info->model)
		return SL_OK;
	stat->model = strdup(info->model);
	stat->qemu = strdup(info->qemu);
	return stat->model && stat->qemu ? SL_OK : sl_fail_memory(err);
}

static enum sl_status count_once(struct job *job, struct run *run, struct sl_error *err)
{
	struct sl_count elapsed;

	if (run->events.count != job->stat->events.count)
		return sl_fail(err, SL_E_SYSTEM, "the machine's events changed; try again");
	run->set.chosen = job->chosen.items;
	run->set.per_cpu = job->stat->view != SL_VIEW_TOTAL;
	run->set.paused = job->options->only_count;
	SL_TRY(sl_target_start(&run->target, err));
	SL_TRY(note_versions(job->stat, sl_kernel_info(run->target.kernel), err));
	SL_TRY(sl_counted_calls_open(&run->calls, &run->target, err));
	SL_TRY(sl_counter_set_open(&run->set, err));
	job->stat->user_only |= run->target.user_only;
	run->started = run->marked = sl_kernel_time(run->target.kernel);
	SL_TRY(sl_counter_set_start(&run->set, err));
	SL_TRY(sl_target_release(&run->target, err));
	SL_TRY(follow(job, run, err));
	for (size_t i = 0; i < job->options->only_count; i++)
		SL_TRY(sl_counted_calls_check(&run->calls, job->options->only[i], err));

	fill_table(job, run, false);
	for (size_t i = 0; i < job->means.count; i++)
		if (job->stat->table.cells[i].state != SL_COUNT_ABSENT)
			sl_count_sample(&job->means.items[i], &job->stat->table.cells[i]);
	elapsed = duration(run->marked - run->started);
	sl_count_sample(&job->elapsed, &elapsed);
	if (!job->stat->repeats)
		warn_of_hollow_events(job, run);
	return SL_OK;
}

/* All the runs */

/* Each run should read the same input. */
static void rewind_input(const struct job *job)
{
	struct stat input;

	if (job->input_start >= 0)
		lseek(STDIN_FILENO, job->input_start, SEEK_SET);
	else if (job->elapsed.runs == 1 && fstat(STDIN_FILENO, &input) == 0 &&
		 S_ISFIFO(input.st_mode))
		sl_warn(job->target->log,
			"standard input is a pipe, which only the first run can read; if the "
			"program needs it, redirect it from a file");
}

static bool is_stopped(const struct job *job)
{
	return job->elapsed.runs && job->target->requests && job->target->requests->stops;
}

static enum sl_status count_all(struct job *job, struct sl_error *err)
{
	struct sl_stat *stat = job->stat;

	for (; stat->repeats < SL_MAX(job->options->repeats, 1U) && !is_stopped(job);
	     stat->repeats++)
		for (size_t pass = 0; pass < stat->passes && !is_stopped(job); pass++) {
			for (size_t i = 0; i < job->chosen.count; i++)
				job->chosen.items[i] = job->passes.items[i] == pass;
			if (job->elapsed.runs)
				rewind_input(job);
			SL_TRY(with_run(job, count_once, err));
		}
	for (size_t i = 0; i < job->means.count; i++)
		stat->table.cells[i] = sl_count_average(&job->means.items[i]);
	/* These were waiting for a pass that was called off. */
	for (size_t i = 0; i < stat->events.count; i++)
		if (stat->table.cells[i].state == SL_COUNT_ABSENT)
			stat->table.cells[i].state = SL_COUNT_CONFLICT;
	stat->table.elapsed = sl_count_average(&job->elapsed);
	return SL_OK;
}

static enum sl_status check_options(const struct sl_target_options *target,
				    const struct sl_stat_options *options, struct sl_error *err)
{
	bool reruns = options->repeats > 1 || options->on_conflict == SL_CONFLICT_RERUN;

	if (reruns && !(target->argv && target->argv[0]))
		return sl_fail(
			err, SL_E_INVALID,
			"-r and --on-conflict rerun need a program to run; name one after --");
	if (reruns && options->interval)
		return sl_fail(
			err, SL_E_INVALID,
			"-I follows a single run, so it cannot go with -r or --on-conflict rerun");
	return SL_OK;
}

enum sl_status sl_stat_run(const struct sl_target_options *target,
			   const struct sl_stat_options *options, struct sl_stat *stat,
			   struct sl_error *err)
{
	struct job job = {
		.target = target,
		.options = options,
		.stat = stat,
		.input_start = lseek(STDIN_FILENO, 0, SEEK_CUR),
	};
	enum sl_status status = check_options(target, options, err);

	*stat = (struct sl_stat){ .view = options->view,
				  .only = options->only,
				  .only_count = options->only_count };
	if (status == SL_OK)
		status = with_run(&job, prepare, err);
	if (status == SL_OK)
		status = count_all(&job, err);
	sl_vec_free(&job.passes);
	sl_vec_free(&job.chosen);
	sl_vec_free(&job.row_of_cpu);
	sl_vec_free(&job.sums);
	sl_vec_free(&job.means);
	return status;
}

void sl_stat_free(struct sl_stat *stat)
{
	SL_VEC_EACH(event, &stat->events)
		free(event->name);
	sl_vec_free(&stat->events);
	sl_vec_free(&stat->metrics);
	sl_vec_free(&stat->rows);
	free(stat->table.cells);
	free(stat->source);
	free(stat->core);
	free(stat->model);
	free(stat->qemu);
	*stat = (struct sl_stat){ 0 };
}
