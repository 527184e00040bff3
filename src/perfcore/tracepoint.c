/* The tracepoint PMU: system calls and signal delivery. */
#include "perfcore/core.h"

#include <limits.h>
#include <stdio.h>

#include "arch/syscalls.h"

enum tracepoint_id {
	ANY_ENTER = 1,
	ANY_EXIT,
	SIGNAL_DELIVER,
	FIRST_SYSCALL, /* Then an entry and an exit for each number. */
};

static const struct {
	const char *name;
	const char *field; /* The one that a filter can test. */
} general[FIRST_SYSCALL] = {
	[ANY_ENTER] = { "raw_syscalls/sys_enter", "id" },
	[ANY_EXIT] = { "raw_syscalls/sys_exit", "id" },
	[SIGNAL_DELIVER] = { "signal/signal_deliver", "sig" },
};

static uint64_t syscall_id(unsigned int number, bool is_exit)
{
	return FIRST_SYSCALL + 2 * (uint64_t)number + is_exit;
}

static bool exists(uint64_t id)
{
	return id < FIRST_SYSCALL ? id != 0 : sl_syscall_name((id - FIRST_SYSCALL) / 2) != NULL;
}

static enum sl_status tracepoint_init(struct sl_event *event, struct sl_error *err)
{
	if (!exists(event->attr.config))
		return sl_refuse(
			err, EINVAL,
			"the board has no such tracepoint; 'sightline list' shows those that it has");
	sl_event_inner(event)->key = event->attr.config;
	return SL_OK;
}

/* Takes "FIELD == NUMBER". */
static bool take_test(const char **text, const char *field, uint64_t *value)
{
	const char *at = *text + strspn(*text, " (");
	char *end;

	if (strncmp(at, field, strlen(field)) != 0)
		return false;
	at += strlen(field);
	at += strspn(at, " ");
	if (strncmp(at, "==", 2) != 0)
		return false;
	*value = strtoull(at + 2, &end, 0);
	*text = end + strspn(end, " )");
	return end != at + 2;
}

enum sl_status sl_tracepoint_set_filter(struct family *family, const char *text,
					struct sl_error *err)
{
	const uint64_t id = family->parent->key;
	const char *field = id < FIRST_SYSCALL ? general[id].field : NULL;
	uint64_t values[SL_MAX_FIELD_SET];
	size_t count = 0;

	if (!field)
		return sl_refuse(err, EINVAL,
				 "the board cannot filter on a system call's arguments");
	for (; count < SL_MAX_FIELD_SET && take_test(&text, field, &values[count++]); text += 2) {
		if (!*text) {
			memcpy(family->field_values, values, count * sizeof(*values));
			family->field_count = count;
			return SL_OK;
		}
		if (strncmp(text, "||", 2) != 0)
			break;
	}
	return sl_refuse(
		err, EINVAL,
		"the board cannot apply that filter; write %s == NUMBER, with || between up to %d",
		field, SL_MAX_FIELD_SET);
}

static void count_syscall(struct sl_perf *perf, int cpu, unsigned int number, bool is_exit)
{
	struct hit hit = { &perf->tracepoint, is_exit ? ANY_EXIT : ANY_ENTER, .field = number };

	sl_count_hit(perf, cpu, hit);
	hit.key = syscall_id(number, is_exit);
	sl_count_hit(perf, cpu, hit);
}

void sl_perf_syscall_enter(struct sl_perf *perf, int cpu, unsigned int number)
{
	count_syscall(perf, cpu, number, false);
}

void sl_perf_syscall_exit(struct sl_perf *perf, int cpu, unsigned int number)
{
	count_syscall(perf, cpu, number, true);
}

void sl_perf_signal(struct sl_perf *perf, int cpu, int signal)
{
	sl_count_hit(perf, cpu,
		     (struct hit){ &perf->tracepoint, SIGNAL_DELIVER, (uint64_t)signal,
				   .in_kernel = true });
}

static enum sl_status publish_id(struct sl_perf *perf, const char *prefix, const char *name,
				 uint64_t id, struct sl_error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), SL_PERF_TRACEPOINTS "/%s%s/id", prefix, name);
	return sl_perf_publish(perf, path, err, "%u", (unsigned int)id);
}

enum sl_status sl_tracepoint_register(struct sl_perf *perf, struct sl_error *err)
{
	static const struct sl_pmu_ops ops = {
		.init = tracepoint_init,
		.add = sl_hit_counter_add,
		.del = sl_hit_counter_del,
	};

	for (uint64_t id = ANY_ENTER; id < FIRST_SYSCALL; id++)
		SL_TRY(publish_id(perf, "", general[id].name, id, err));
	for (unsigned int number = 0; number < SL_SYSCALL_LIMIT; number++) {
		const char *name = sl_syscall_name(number);

		if (!name)
			continue;
		SL_TRY(publish_id(perf, "syscalls/sys_enter_", name, syscall_id(number, false),
				  err));
		SL_TRY(publish_id(perf, "syscalls/sys_exit_", name, syscall_id(number, true), err));
	}
	perf->tracepoint = (struct sl_pmu){ "tracepoint", &ops, .traits = SL_PMU_SOFTWARE };
	return sl_pmu_register_as(perf, &perf->tracepoint, PERF_TYPE_TRACEPOINT, err);
}
