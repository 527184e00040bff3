#include "board/options.h"

#include <stdio.h>
#include <strings.h>

#include "base/cpuset.h"
#include "base/parse.h"

/* Anything shorter would leave no time to run in between. */
#define SHORTEST_PERIOD 100

static enum sl_status parse_period(const char *text, uint64_t *period, struct sl_error *err)
{
	SL_TRY(sl_parse_time(text, period, err));
	if (*period < SHORTEST_PERIOD)
		return sl_fail(err, SL_E_INVALID, "%s is too short; give %dns or more", text,
			       SHORTEST_PERIOD);
	return SL_OK;
}

static enum sl_status parse_cpu(const char *text, int cpus, int *cpu, struct sl_error *err)
{
	uint64_t number;

	SL_TRY(sl_parse_number(text, &number, err));
	if (number >= (uint64_t)cpus)
		return sl_fail(err, SL_E_INVALID, "this board has no CPU %s; it has 0 to %d", text,
			       cpus - 1);
	*cpu = (int)number;
	return SL_OK;
}

static enum sl_status set_sysroot(struct sl_board_options *options, int cpus, const char *value,
				  struct sl_error *err)
{
	(void)cpus;
	free(options->sysroot);
	options->sysroot = realpath(value, NULL);
	return options->sysroot ? SL_OK : sl_fail_errno(err, "cannot use %s", value);
}

static enum sl_status set_drain(struct sl_board_options *options, int cpus, const char *value,
				struct sl_error *err)
{
	(void)cpus;
	options->sched.may_lose = strcasecmp(value, "auto") != 0;
	options->sched.drain_period = 0;
	if (!options->sched.may_lose || strcasecmp(value, "switch") == 0)
		return SL_OK;
	if (sl_parse_time(value, &options->sched.drain_period, NULL) != SL_OK)
		return sl_fail(err, SL_E_INVALID,
			       "'%s' is no way to drain; give auto, switch, or a time such as 1ms",
			       value);
	return parse_period(value, &options->sched.drain_period, err);
}

static enum sl_status set_migrate(struct sl_board_options *options, int cpus, const char *value,
				  struct sl_error *err)
{
	(void)cpus;
	return parse_period(value, &options->sched.migrate_period, err);
}

static enum sl_status set_start_cpu(struct sl_board_options *options, int cpus, const char *value,
				    struct sl_error *err)
{
	return parse_cpu(value, cpus, &options->sched.start_cpu, err);
}

static enum sl_status set_repeatable(struct sl_board_options *options, int cpus, const char *value,
				     struct sl_error *err)
{
	(void)cpus;
	options->repeatable = true;
	return sl_parse_number(value, &options->seed, err);
}

static enum sl_status set_clear_env(struct sl_board_options *options, int cpus, const char *value,
				    struct sl_error *err)
{
	(void)cpus;
	if (strchr(value, '='))
		return sl_fail(
			err, SL_E_INVALID,
			"give only names, such as LANG,TZ, and set their values in the shell");
	free(options->kept_variables);
	options->kept_variables = strdup(value);
	return options->kept_variables ? SL_OK : sl_fail_memory(err);
}

static enum sl_status add_hotplug(struct sl_board_options *options, int cpus, const char *text,
				  struct sl_error *err)
{
	struct sl_planned_hotplug change, *list;
	char action[4], cpu[32];
	int time_at = 0;
	size_t at;

	if (sscanf(text, " %3[a-zA-Z] :%31[^@]@%n", action, cpu, &time_at) != 2 || !time_at ||
	    (strcasecmp(action, "on") != 0 && strcasecmp(action, "off") != 0))
		return sl_fail(err, SL_E_INVALID,
			       "cannot read '%s'; write it like off:1@2ms,on:1@5ms", text);
	change.online = strcasecmp(action, "on") == 0;
	SL_TRY(parse_cpu(cpu, cpus, &change.cpu, err));
	SL_TRY(sl_parse_time(text + time_at, &change.time, err));
	if (!sl_vec_push(&options->sched.hotplug, change))
		return sl_fail_memory(err);
	list = options->sched.hotplug.items;
	for (at = options->sched.hotplug.count - 1; at && list[at - 1].time > change.time; at--)
		list[at] = list[at - 1];
	list[at] = change;
	return SL_OK;
}

static enum sl_status check_hotplug(const struct sl_board_options *options, int cpus,
				    struct sl_error *err)
{
	struct sl_cpuset offline = { 0 };

	SL_VEC_EACH(change, &options->sched.hotplug) {
		if (change->online != sl_cpuset_has(&offline, change->cpu))
			return sl_fail(err, SL_E_INVALID,
				       "CPU %d is already %s by then; all CPUs start online",
				       change->cpu, change->online ? "online" : "offline");
		(change->online ? sl_cpuset_remove : sl_cpuset_add)(&offline, change->cpu);
		if (sl_cpuset_count(&offline) == cpus)
			return sl_fail(err, SL_E_INVALID,
				       "CPU %d is the last one online; leave one running",
				       change->cpu);
	}
	return SL_OK;
}

static enum sl_status set_hotplug(struct sl_board_options *options, int cpus, const char *value,
				  struct sl_error *err)
{
	char *copy = strdup(value), *rest = copy;
	enum sl_status status = copy ? SL_OK : sl_fail_memory(err);

	options->sched.hotplug.count = 0;
	while (status == SL_OK && rest)
		status = add_hotplug(options, cpus, strsep(&rest, ","), err);
	free(copy);
	return status == SL_OK ? check_hotplug(options, cpus, err) : status;
}

static const struct {
	const char *name;
	enum sl_status (*set)(struct sl_board_options *options, int cpus, const char *value,
			      struct sl_error *err);
} setters[] = {
	{ "sysroot", set_sysroot },	{ "drain", set_drain },
	{ "migrate", set_migrate },	{ "hotplug", set_hotplug },
	{ "start-cpu", set_start_cpu }, { "repeatable", set_repeatable },
	{ "clear-env", set_clear_env },
};

enum sl_status sl_board_options_set(struct sl_board_options *options, int cpus, const char *name,
				    const char *value, struct sl_error *err)
{
	for (size_t i = 0; i < SL_COUNT(setters); i++)
		if (strcmp(name, setters[i].name) == 0)
			return setters[i].set(options, cpus, value, err);
	return sl_fail(err, SL_E_INVALID, "the virtual board has no option %s", name);
}

void sl_board_options_free(struct sl_board_options *options)
{
	free(options->sysroot);
	free(options->kept_variables);
	sl_vec_free(&options->sched.hotplug);
}
