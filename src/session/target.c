#include "session/target.h"

#include <stdio.h>

#include "base/clock.h"
#include "capture/capture.h"

/* How long a program that has been asked to end may take before SIGTERM, and before SIGKILL. */
#define PATIENCE      (2 * SL_SECOND)
#define LAST_PATIENCE (5 * SL_SECOND)

static bool has_program(const struct sl_target_options *options)
{
	return options->argv && options->argv[0];
}

static enum sl_status check_scope(const struct sl_target_options *options, struct sl_error *err)
{
	const struct sl_scope *scope = &options->scope;
	bool names_cpus = scope->all_cpus || sl_cpuset_count(&scope->cpus);

	if (scope->per_thread && names_cpus)
		return sl_fail(err, SL_E_INVALID,
			       "--per-thread binds to no CPU; leave out it, or -a and -C");
	if (scope->pid && scope->all_cpus)
		return sl_fail(err, SL_E_INVALID, "-a watches every process; leave out it or -p");
	if (scope->pid > INT32_MAX)
		return sl_fail(err, SL_E_INVALID, "%llu is not a process ID",
			       (unsigned long long)scope->pid);
	if (!has_program(options) && !scope->pid && !names_cpus)
		return sl_fail(err, SL_E_INVALID,
			       "there is nothing to run; name a program after --, or use -p or -a");
	return SL_OK;
}

static enum sl_status choose_cpus(struct sl_target *target, struct sl_error *err)
{
	const struct sl_cpuset *asked = &target->options->scope.cpus;
	struct sl_buffer present = { 0 };

	target->cpus = sl_cpuset_count(asked) ? *asked : target->pmus.present;
	SL_CPUSET_EACH(cpu, asked) {
		if (sl_cpuset_has(&target->pmus.present, cpu))
			continue;
		sl_cpuset_format(&target->pmus.present, &present);
		sl_error_set(err, SL_E_INVALID, 0, "%s has no CPU %d; choose from %s",
			     sl_kernel_info(target->kernel)->name, cpu, sl_buffer_text(&present));
		sl_buffer_free(&present);
		return SL_E_INVALID;
	}
	return SL_OK;
}

static enum sl_status pass_option(struct sl_target *target, const char *name, const char *value,
				  struct sl_error *err)
{
	return value ? sl_kernel_set_option(target->kernel, name, value, err) : SL_OK;
}

/* Where the kernel lets us choose, a program starts on a CPU that is being watched. */
static void suggest_first_cpu(struct sl_target *target)
{
	char cpu[16];

	snprintf(cpu, sizeof(cpu), "%d", sl_cpuset_next(&target->cpus, -1));
	sl_kernel_set_option(target->kernel, "start-cpu", cpu, NULL);
}

enum sl_status sl_target_init(struct sl_target *target, const struct sl_target_options *options,
			      struct sl_error *err)
{
	const struct sl_scope *scope = &options->scope;
	struct sl_kernel_choice choice = {
		.board = options->board,
		.core = options->core,
		.timing = options->timing,
		.sysroot = options->sysroot,
		.program = has_program(options) ? options->argv[0] : NULL,
		.log = options->log,
	};

	*target = (struct sl_target){
		.options = options,
		.log = options->log,
		.cpu_wide = !scope->pid && (scope->all_cpus || sl_cpuset_count(&scope->cpus)),
		.unbound = scope->per_thread,
	};
	target->starts_at_exec = !target->cpu_wide && !scope->pid;
	SL_TRY(check_scope(options, err));
	SL_TRY(sl_kernel_new(&choice, &target->kernel, err));
	sl_kernel_ignore_in_programs(target->kernel, options->ignored);
	if ((scope->pid || !has_program(options)) && !sl_kernel_can(target->kernel, SL_CAN_ATTACH))
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "nothing runs on %s but what is started there; name a program after "
			       "--, without -p",
			       sl_kernel_info(target->kernel)->name);
	SL_TRY(pass_option(target, "sysroot", options->sysroot, err));
	SL_TRY(pass_option(target, "hotplug", options->hotplug, err));
	SL_TRY(pass_option(target, "migrate", options->migrate, err));
	SL_TRY(pass_option(target, "repeatable", options->repeatable, err));
	SL_TRY(pass_option(target, "clear-env", options->clear_env, err));
	SL_TRY(pass_option(target, "max-sample-rate", options->max_sample_rate, err));
	SL_TRY(pass_option(target, "fault", options->fault, err));
	SL_TRY(sl_capture_spare(options->bus_log, "--bus-log", NULL, err));
	SL_TRY(pass_option(target, "bus-log", options->bus_log, err));
	SL_TRY(sl_pmus_load(&target->pmus, target->kernel, err));
	SL_TRY(choose_cpus(target, err));
	suggest_first_cpu(target);
	return SL_OK;
}

void sl_target_free(struct sl_target *target)
{
	sl_vec_free(&target->threads);
	sl_pmus_free(&target->pmus);
	sl_kernel_free(target->kernel);
	target->kernel = NULL;
}

static enum sl_status list_threads(struct sl_target *target, pid_t pid, struct sl_error *err)
{
	sl_names names = { 0 };
	bool stored = true;
	uint64_t thread;

	if (sl_kernel_list(target->kernel, &names, NULL, "/proc/%d/task", pid) != SL_OK)
		return sl_fail(err, SL_E_NOT_FOUND, "there is no process %d", pid);
	SL_VEC_EACH(name, &names)
		if (sl_parse_number(*name, &thread, NULL) == SL_OK)
			stored &= sl_vec_push(&target->threads, (pid_t)thread);
	sl_names_free(&names);
	return stored ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_target_start(struct sl_target *target, struct sl_error *err)
{
	const struct sl_target_options *options = target->options;
	pid_t attached = (pid_t)options->scope.pid;

	target->threads.count = 0;
	target->pid = attached;
	if (attached)
		SL_TRY(list_threads(target, attached, err));
	if (has_program(options))
		SL_TRY(sl_kernel_start(target->kernel, options->argv, &target->pid, err));
	else if (attached)
		SL_TRY(sl_kernel_attach(target->kernel, attached, err));
	if (!attached && !sl_vec_push(&target->threads, target->cpu_wide ? -1 : target->pid))
		return sl_fail_memory(err);
	return SL_OK;
}

void sl_target_prepare(const struct sl_target *target, bool leads, struct sl_perf_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->inherit = !target->cpu_wide && !target->unbound && !target->options->scope.no_inherit;
	attr->disabled = leads;
	attr->enable_on_exec = leads && target->starts_at_exec;
}

enum sl_status sl_target_open(struct sl_target *target, const struct sl_event_spec *event,
			      struct sl_perf_attr *attr, struct sl_event_place place, int *handle,
			      struct sl_error *err)
{
	const bool wanted_kernel = !attr->exclude_kernel;
	struct sl_error refusal;

	if (sl_event_open(&target->pmus, event, attr, place, handle, &refusal) == SL_OK) {
		target->user_only |= wanted_kernel && attr->exclude_kernel;
		return SL_OK;
	}
	sl_error_prefix(&refusal, "cannot open %s", event->name);
	if (refusal.status != SL_E_MEMORY)
		refusal.status = SL_E_SYSTEM;
	if (err)
		*err = refusal;
	return refusal.status;
}

enum sl_status sl_target_release(struct sl_target *target, struct sl_error *err)
{
	/* Else the run would follow a plan that was made without all the facts. */
	SL_TRY(sl_kernel_check_shortage(target->kernel, err));
	return has_program(target->options) ? sl_kernel_release(target->kernel, err) : SL_OK;
}

static void stop_program(struct sl_target *target, struct sl_requests *requests)
{
	uint64_t waited;
	int signal = requests->pass_on;

	if (!target->stopping_since)
		target->stopping_since = sl_clock_now(CLOCK_MONOTONIC);
	waited = sl_clock_now(CLOCK_MONOTONIC) - target->stopping_since;
	if (waited > LAST_PATIENCE || (requests->stops > 1 && waited > PATIENCE / 4))
		signal = SIGKILL;
	else if (waited > PATIENCE)
		signal = SIGTERM;
	if (signal && signal != target->last_signal) {
		sl_kernel_signal(target->kernel, signal);
		target->last_signal = signal;
	}
}

enum sl_status sl_target_wait(struct sl_target *target, uint64_t deadline, struct sl_news *news,
			      struct sl_error *err)
{
	struct sl_requests *requests = target->options->requests;

	if (requests && requests->stops) {
		if (!has_program(target->options)) {
			*news = (struct sl_news){ .kind = SL_NEWS_FINISHED };
			return SL_OK;
		}
		stop_program(target, requests);
	}
	return sl_kernel_wait(target->kernel, deadline, news, err);
}
