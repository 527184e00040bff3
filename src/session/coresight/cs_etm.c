/*
 * The recorder's row for CoreSight. Linux accepts many options that a tracer lacks, and then fails
 * in silence to start it, so this file reads each tracer's ID registers from sysfs ahead of the
 * run. From those it chooses the usual terms, checks the filters, and writes what a decoder must be
 * told. sinks.c follows each CPU's path to its sink, to warn of losses that Linux does not report.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "arch/coresight.h"
#include "arch/etm4.h"
#include "arch/strobe.h"
#include "base/bytes.h"
#include "capture/perf/cs_etm/format.h"
#include "kernel/wiring.h"
#include "session/aux_kinds.h"
#include "session/coresight/sinks.h"

/* How many CPUs can each have a trace ID of their own, by the old rule. */
#define LEGACY_ID_CPUS	 48
#define LEGACY_TIMESTAMP SL_BIT64(28)
/* Timestamps at syncs, exceptions and gaps only. The lower levels add ever more between those. */
#define SPARSE_TIMESTAMPS   15
#define UNKNOWN		    UINT64_MAX
#define FIRST_PID_NAMESPACE 0xeffffffcU /* Its inode, on every kernel. */
/* modprobe -a loads those that the kernel has, even if it lacks others. */
#define LOAD_DRIVERS                                                                             \
	"'sudo modprobe -a coresight-etm4x coresight-funnel coresight-replicator coresight-tmc " \
	"coresight-trbe'"
/* The kernel claims a path only when a thread is scheduled, and then fails in silence. */
#define SINK_IN_USE                                                              \
	"its sink is in use, or a debugger has claimed the path; end the other " \
	"session, and clear enable_source under /sys/bus/coresight/devices"

static enum sl_status explain_absence(const struct sl_pmus *pmus, struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(pmus->kernel);
	sl_names devices = { 0 };
	bool has_bus;

	if (info->modelled)
		return sl_fail(err, SL_E_UNSUPPORTED, "%s has no tracer; see 'sightline topology'",
			       info->name);
	if (strcmp(info->machine, "aarch64") != 0)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "this %s machine has no CoreSight (no cs_etm PMU); trace an AArch64 "
			       "program, which runs on the virtual board",
			       info->machine);
	has_bus = sl_kernel_list(pmus->kernel, &devices, NULL, SL_CORESIGHT_DEVICES) == SL_OK;
	sl_names_free(&devices);
	return sl_fail(
		err, SL_E_UNSUPPORTED, "this kernel has no cs_etm PMU; %s, or use --board quad",
		has_bus ? "it needs CONFIG_PERF_EVENTS" : "load the drivers with " LOAD_DRIVERS);
}

/* Linux accepts these options whatever the tracer has, and then does not start it. */
static enum sl_status explain_silence(const struct sl_event_spec *event, struct sl_error *err)
{
	static const char *const doubtful[] = { "branch_broadcast", "contextid2", "configid" };
	const bool is_linux = !sl_kernel_info(event->forms.items[0].pmu->kernel)->modelled;

	if (!is_linux)
		return sl_fail(
			err, SL_E_SYSTEM,
			"all of the trace was lost to a device that failed; leave out --fault, "
			"or choose another --sink");
	for (size_t i = 0; i < SL_COUNT(doubtful); i++)
		if (strstr(event->name, doubtful[i]))
			return sl_fail(err, SL_E_UNSUPPORTED,
				       "no tracer could start; try without %s, which they may "
				       "lack, and then 'sightline doctor'",
				       doubtful[i]);
	return sl_fail(err, SL_E_UNSUPPORTED, "no tracer could start: " SINK_IN_USE);
}

static const char *why_not_on_cpu(const struct sl_kernel *kernel)
{
	if (sl_kernel_info(kernel)->modelled)
		return "it has no tracer; keep to the others with -C";
	return "it has no tracer; try " LOAD_DRIVERS ", and check that the firmware describes one";
}

/* A register of @cpu's tracer, such as "trcidr/trcidr0"; @otherwise if it cannot be read. */
static uint64_t read_register(const struct sl_pmu_info *pmu, int cpu, const char *name,
			      uint64_t otherwise)
{
	uint64_t value;

	if (sl_kernel_view_number(pmu->kernel, &value, NULL, SL_PERF_DEVICES "/%s/cpu%d/%s",
				  pmu->name, cpu, name) != SL_OK)
		return otherwise;
	return value;
}

static struct sl_cpuset cpus_with_tracers(const struct sl_pmu_info *pmu)
{
	struct sl_cpuset tracers = { 0 };

	SL_CPUSET_EACH(cpu, &pmu->cpus)
		if (read_register(pmu, cpu, "trcidr/trcidr0", UNKNOWN) != UNKNOWN)
			sl_cpuset_add(&tracers, cpu);
	return tracers;
}

/* The kernel takes an option that a tracer lacks, and fails only when the thread is scheduled. */
static bool all_have(const struct sl_pmu_info *pmu, const char *name, uint64_t field)
{
	SL_CPUSET_EACH(cpu, &pmu->cpus) {
		uint64_t value = read_register(pmu, cpu, name, UNKNOWN);

		/* Linux shows zeroes for an offline CPU. */
		if (value && !(value & field))
			return false;
	}
	return true;
}

/*
 * Where the term is one bit, as in Linux 6.12, it does not take the level, and timestamps stay off.
 * That bit asks for one on every cycle, which fills a sink several times as fast.
 */
static void want_timestamps(const struct sl_pmu_info *pmu, struct sl_perf_attr *attr)
{
	if (all_have(pmu, "trcidr/trcidr0", SL_TRCIDR0_TSSIZE))
		sl_pmu_set_term(pmu, "timestamp", SPARSE_TIMESTAMPS, attr, NULL);
}

/* False also if the kernel's configuration is not to be had. */
static bool kernel_lacks(const char *option)
{
	char path[256], line[256], wanted[128];
	gzFile config = gzopen("/proc/config.gz", "rbe");
	struct utsname host;
	bool lacks = false;

	if (!config && uname(&host) == 0) {
		snprintf(path, sizeof(path), "/boot/config-%s", host.release);
		config = gzopen(path, "rbe");
	}
	snprintf(wanted, sizeof(wanted), "# %s is not set\n", option);
	while (config && !lacks && gzgets(config, line, sizeof(line)))
		lacks = strcmp(line, wanted) == 0;
	gzclose(config);
	return lacks;
}

/* Linux takes the option even then, and traces no IDs, or only zeroes. */
static const char *why_linux_gives_no_ids(void)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE)
		return "the kernel gives none inside a container";
	return kernel_lacks("CONFIG_PID_IN_CONTEXTIDR")
		       ? "the kernel lacks CONFIG_PID_IN_CONTEXTIDR"
		       : NULL;
}

/* Returns NULL, or else why there are none. */
static const char *want_context_ids(const struct sl_pmu_info *pmu, struct sl_perf_attr *attr)
{
	const char *why = sl_kernel_info(pmu->kernel)->modelled ? NULL : why_linux_gives_no_ids();

	if (!why && (!all_have(pmu, "trcidr/trcidr2", SL_TRCIDR2_CIDSIZE) ||
		     sl_pmu_set_term(pmu, "contextid", 1, attr, NULL) != SL_OK))
		return "the tracers do not have them";
	return why;
}

static void set_defaults(const struct sl_target *target, const sl_texts *typed,
			 struct sl_event_form *form)
{
	const char *why_not = NULL;

	form->attr.freq = 0;
	form->attr.sample_period = 1;
	if (!sl_texts_mention(typed, "timestamp"))
		want_timestamps(form->pmu, &form->attr);
	/* A board loses no trace, so it can afford the finest counts that its tracers give. */
	if (sl_kernel_info(target->kernel)->modelled && !sl_texts_mention(typed, "cc_threshold"))
		sl_pmu_set_term(form->pmu, "cc_threshold", 1, &form->attr, NULL);
	if (!sl_texts_mention(typed, "contextid"))
		why_not = want_context_ids(form->pmu, &form->attr);
	if (why_not && !target->unbound)
		sl_warn(target->log,
			"no context IDs, so only switch records tell threads apart: %s; --per-thread is exact",
			why_not);
}

static unsigned int comparators_for(const char *filters)
{
	unsigned int needed = 0;

	for (const char *at = filters; *at; at += strcspn(at, ","), at += *at == ',')
		needed += strncmp(at, "filter", strlen("filter")) == 0 ? 2 : 1;
	return needed;
}

/* Linux takes more filters than a tracer has comparators for, and then does not start it. */
static enum sl_status check_filters(const struct sl_pmu_info *pmu, const char *filters,
				    struct sl_error *err)
{
	const unsigned int needed = comparators_for(filters);

	SL_CPUSET_EACH(cpu, &pmu->cpus) {
		uint64_t resources = needed ? read_register(pmu, cpu, "trcidr/trcidr4", 0) : 0;
		unsigned int pairs = (unsigned int)SL_GET(SL_TRCIDR4_ADDRESS_PAIRS, resources);

		if (resources && needed > 2 * pairs)
			return sl_fail(
				err, SL_E_LIMIT,
				"the tracers can hold %u ranges, or %u start and stop points; use fewer",
				pairs, 2 * pairs);
	}
	return SL_OK;
}

/* Linux takes the configuration whatever a tracer has. */
static bool can_strobe(const struct sl_pmu_info *pmu)
{
	struct sl_pmu_text terms;

	SL_CPUSET_EACH(cpu, &pmu->cpus) {
		uint64_t resources = read_register(pmu, cpu, "trcidr/trcidr5", 0);

		if (resources && SL_GET(SL_TRCIDR5_COUNTERS, resources) < SL_STROBE_COUNTERS)
			return false;
	}
	return sl_pmu_read(pmu, &terms, "events/" SL_STROBE_NAME);
}

/* The register cannot be read ahead of time, so it is worked out from the event's options. */
static uint64_t trcconfigr(const struct sl_pmu_info *pmu, const struct sl_perf_attr *attr)
{
	static const struct {
		const char *term;
		uint32_t bits;
	} options[] = {
		{ "branch_broadcast", SL_TRCCONFIGR_BB },
		{ "cycacc", SL_TRCCONFIGR_CCI },
		{ "contextid1", SL_TRCCONFIGR_CID },
		{ "contextid2", SL_TRCCONFIGR_VMID | SL_TRCCONFIGR_VMIDOPT },
		{ "timestamp", SL_TRCCONFIGR_TS },
		{ "retstack", SL_TRCCONFIGR_RS },
	};
	uint64_t value = attr->config & LEGACY_TIMESTAMP ? SL_TRCCONFIGR_TS : 0;

	for (size_t i = 0; i < SL_COUNT(options); i++)
		value |= sl_pmu_get_term(pmu, options[i].term, attr) ? options[i].bits : 0;
	/* Kernels that cannot trace from EL2 have only this name for contextid1. */
	if (!(value & SL_TRCCONFIGR_VMID) && sl_pmu_get_term(pmu, "contextid", attr))
		value |= SL_TRCCONFIGR_CID;
	return value;
}

/* Old releases of perf look for timestamps in this bit. */
static void add_legacy_bit(const struct sl_pmu_info *pmu, struct sl_perf_attr *attr)
{
	attr->config |= trcconfigr(pmu, attr) & SL_TRCCONFIGR_TS ? LEGACY_TIMESTAMP : 0;
}

static bool have_legacy_ids(const struct sl_cpuset *cpus)
{
	return sl_cpuset_next(cpus, LEGACY_ID_CPUS - 1) < 0;
}

/* perf 6.1 finds a thread's trace only by a record with no CPU. Frames say which it was. */
static bool omits_cpu(const struct sl_pmus *pmus, uint64_t flags)
{
	return !(flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW) && have_legacy_ids(&pmus->present);
}

/* Linux shows zeroes for an offline CPU, so the nearest tracer that answers stands in for it. */
static int stand_in(const struct sl_pmu_info *pmu, int cpu)
{
	int nearest = -1;

	if (read_register(pmu, cpu, "trcidr/trcidr0", UNKNOWN))
		return cpu;
	SL_CPUSET_EACH(other, &pmu->cpus)
		if ((nearest < 0 || abs(other - cpu) < abs(nearest - cpu)) &&
		    read_register(pmu, other, "trcidr/trcidr0", 0))
			nearest = other;
	return nearest < 0 ? cpu : nearest;
}

static void put_tracer(const struct sl_pmu_info *pmu, int cpu, uint64_t config,
		       struct sl_buffer *record)
{
	int like = stand_in(pmu, cpu);
	uint64_t architecture = read_register(pmu, like, "mgmt/trcdevarch", 0);
	bool is_ete = (architecture & ~(uint64_t)SL_TRCDEVARCH_MINOR) == SL_TRCDEVARCH_ETE;
	size_t count = is_ete ? SL_CS_ETE_PARAMETERS : SL_CS_ETM4_PARAMETERS;
	uint64_t parameters[SL_CS_ETE_PARAMETERS] = {
		[SL_CS_TRCCONFIGR] = config,
		[SL_CS_TRCTRACEIDR] = sl_legacy_trace_id(cpu % LEGACY_ID_CPUS),
		[SL_CS_TRCIDR0] = read_register(pmu, like, "trcidr/trcidr0", 0),
		[SL_CS_TRCIDR1] = read_register(pmu, like, "trcidr/trcidr1", 0),
		[SL_CS_TRCIDR2] = read_register(pmu, like, "trcidr/trcidr2", 0),
		[SL_CS_TRCIDR8] = read_register(pmu, like, "trcidr/trcidr8", 0),
		[SL_CS_TRCAUTHSTATUS] = read_register(pmu, like, "mgmt/trcauthstatus", 0),
		[SL_CS_ETE_TRCDEVARCH] = architecture,
	};

	parameters[is_ete ? SL_CS_ETE_TS_SOURCE : SL_CS_ETM4_TS_SOURCE] =
		read_register(pmu, like, "ts_source", UNKNOWN);
	sl_buffer_add64(record, is_ete ? SL_CS_ETE_MAGIC : SL_CS_ETM4_MAGIC);
	sl_buffer_add64(record, (uint64_t)cpu);
	sl_buffer_add64(record, count);
	sl_buffer_add(record, parameters, count * sizeof(*parameters));
}

/*
 * perf 6.1 reads only version 1, whose trace IDs must be the true ones. They are, wherever a CPU
 * has a legacy ID, because the kernel prefers that. Later readers go by the HW_ID records.
 */
static enum sl_status describe(const struct sl_event_form *form, const struct sl_cpuset *cpus,
			       bool snapshot, struct sl_buffer *record, struct sl_error *err)
{
	const struct sl_pmu_info *pmu = form->pmu;
	const uint64_t config = trcconfigr(pmu, &form->attr);
	struct sl_perf_auxtrace_info info = { .header.type = SL_RECORD_AUXTRACE_INFO,
					      .kind = SL_AUX_CS_ETM };
	struct sl_cs_etm_header header = {
		.version = have_legacy_ids(cpus) ? 1 : 2,
		.cpus = (uint32_t)sl_cpuset_count(cpus),
		.pmu_type = pmu->type,
		.snapshot = snapshot,
	};

	sl_buffer_add(record, &info, sizeof(info));
	sl_buffer_add(record, &header, sizeof(header));
	SL_CPUSET_EACH(cpu, cpus)
		put_tracer(pmu, cpu, config, record);
	SL_TRY(sl_buffer_check(record, err));
	if (record->size > SL_PERF_RECORD_MAX)
		return sl_fail(err, SL_E_LIMIT,
			       "perf.data cannot describe %u tracers; choose fewer CPUs with -C",
			       header.cpus);
	sl_store16(record->data + offsetof(struct perf_event_header, size), (uint16_t)record->size);
	return SL_OK;
}

const struct sl_aux_kind_recorder sl_cs_etm_recorder = {
	.pmu_name = "cs_etm",
	.why_no_buffer =
		"no sink can be reached, or its buffer is too large (-m); load coresight-tmc, "
		"-trbe, -funnel, -replicator and the like, until 'sightline topology' shows a path",
	.why_no_data = SINK_IN_USE,
	.why_not_on_cpu = why_not_on_cpu,
	.explain_absence = explain_absence,
	.explain_silence = explain_silence,
	.cpus = cpus_with_tracers,
	.set_defaults = set_defaults,
	.check_filters = check_filters,
	.can_strobe = can_strobe,
	.describe = describe,
	.amend = add_legacy_bit,
	.omits_cpu = omits_cpu,
	.blind_cpus = sl_sinks_blind_cpus,
	.warn_of_threads = sl_sinks_warn_of_sharing,
};
