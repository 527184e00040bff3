#include "kernel/refusal.h"

static const struct {
	int errnum;
	const char *words;
} open_refusals[] = {
	{ ENOENT, "this machine has no such event; 'sightline list' shows those that it has" },
	{ EOPNOTSUPP, "the PMU cannot count or sample in that way; try with no modifiers" },
	{ EINVAL, "the kernel does not accept this event; check its terms, modifiers and group" },
	{ E2BIG, "this kernel is too old for one of the event's terms; leave it out" },
	{ EBUSY, "the PMU is in use by another session; end that first" },
	{ ESRCH, "the process has ended; give one that runs" },
	{ ENODEV, "the CPU is offline or lacks this PMU; choose others with -C" },
	{ ENOSPC, "the hardware has no room for this event; ask for fewer" },
	{ EMFILE, "too many files are open; raise ulimit -n, or ask for fewer events or CPUs" },
	{ EOVERFLOW, "the stack is deeper than kernel.perf_event_max_stack allows; raise that" },
	{ ENOSYS, "this kernel has no perf events; use one built with CONFIG_PERF_EVENTS" },
};

static void explain_denial(struct sl_kernel *kernel, const struct sl_perf_attr *attr, pid_t pid,
			   int errnum, struct sl_error *err)
{
	const int needed = pid < 0 ? 0 : attr->exclude_kernel ? 2 : 1;
	uint64_t level = 0;

	if (sl_kernel_view_number(kernel, &level, NULL, SL_PERF_SYSCTL "/perf_event_paranoid") ==
		    SL_OK &&
	    (int)level > needed && errnum == EACCES)
		sl_error_set(
			err, SL_E_SYSTEM, errnum,
			"perf_event_paranoid is %d, which forbids this event; run as root, or: sysctl kernel.perf_event_paranoid=%d",
			(int)level, needed);
	else
		sl_error_set(
			err, SL_E_SYSTEM, errnum,
			"this event is not permitted; it needs CAP_PERFMON, and a container that allows perf_event_open");
}

static bool explain_frequency(struct sl_kernel *kernel, const struct sl_perf_attr *attr,
			      struct sl_error *err)
{
	uint64_t limit;

	if (!attr->freq ||
	    sl_kernel_view_number(kernel, &limit, NULL,
				  SL_PERF_SYSCTL "/perf_event_max_sample_rate") != SL_OK ||
	    attr->sample_freq <= limit)
		return false;
	sl_error_set(
		err, SL_E_SYSTEM, EINVAL,
		"the kernel allows %llu samples a second; ask for fewer, or raise kernel.perf_event_max_sample_rate",
		(unsigned long long)limit);
	return true;
}

void sl_explain_open(struct sl_kernel *kernel, const struct sl_perf_attr *attr, pid_t pid, int cpu,
		     int errnum, struct sl_error *err)
{
	if (errnum == EACCES || errnum == EPERM) {
		explain_denial(kernel, attr, pid, errnum, err);
		return;
	}
	if (errnum == EINVAL && explain_frequency(kernel, attr, err))
		return;
	for (size_t i = 0; i < SL_COUNT(open_refusals); i++) {
		if (open_refusals[i].errnum == errnum) {
			sl_error_set(err, SL_E_SYSTEM, errnum, "%s", open_refusals[i].words);
			return;
		}
	}
	errno = errnum;
	sl_error_set_errno(err, "the kernel refused the event on CPU %d", cpu);
}

void sl_explain_map(size_t size, bool is_aux, int errnum, struct sl_error *err)
{
	if (errnum == EPERM) {
		sl_error_set(
			err, SL_E_SYSTEM, errnum,
			"a ring of %zu KiB is more than may be locked in memory; use a smaller one, or raise ulimit -l or kernel.perf_event_mlock_kb",
			size / SL_KIB);
	} else if (errnum == ENOMEM && is_aux) {
		sl_error_set(
			err, SL_E_SYSTEM, errnum,
			"the kernel could not set up trace: no sink is reachable, or none has the memory; see 'sightline doctor'");
	} else {
		errno = errnum;
		sl_error_set_errno(err, "cannot map a ring of %zu KiB", size / SL_KIB);
	}
}
