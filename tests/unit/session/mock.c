#include "unit/session/mock.h"

#include "support/test.h"

const struct mock_file mock_big_little[] = {
	{ PMU_FILE("big/type"), "8" },
	{ PMU_FILE("big/cpus"), "0-1" },
	{ PMU_FILE("big/format/event"), "config:0-15" },
	{ PMU_FILE("big/format/long"), "config1:0" },
	{ PMU_FILE("big/events/inst_retired"), "event=0x0008" },
	{ PMU_FILE("big/events/inst_spec"), "event=0x001b" },
	{ PMU_FILE("little/type"), "9" },
	{ PMU_FILE("little/cpus"), "2-3" },
	{ PMU_FILE("little/format/event"), "config:0-15" },
	{ PMU_FILE("little/events/inst_retired"), "event=0x0008" },
	{ PMU_FILE("mesh_0/type"), "10" },
	{ PMU_FILE("mesh_0/cpumask"), "0" },
	{ PMU_FILE("mesh_0/format/event"), "config:0-3,32-35" },
	{ PMU_FILE("mesh_0/events/bytes"), "event=0x21" },
	{ PMU_FILE("mesh_0/events/bytes.scale"), "0.5" },
	{ PMU_FILE("mesh_0/events/bytes.unit"), "MiB" },
	{ PMU_FILE("cs_etm/type"), "11" },
	{ PMU_FILE("cs_etm/format/sinkid"), "config2:0-31" },
	{ PMU_FILE("cs_etm/sinks/tmc_etr0"), "0xa6509eae" },
	{ SL_PERF_TRACEPOINTS "/syscalls/sys_enter_read/id", "77" },
	{ 0 },
};

#define SPE_FILES(name, type, cpus, least, ernd)                               \
	{ PMU_FILE(name "/type"), type }, { PMU_FILE(name "/cpumask"), cpus }, \
		{ PMU_FILE(name "/caps/min_interval"), least },                \
		{ PMU_FILE(name "/caps/ernd"), ernd },                         \
		{ PMU_FILE(name "/format/ts_enable"), "config:0" },            \
		{ PMU_FILE(name "/format/pa_enable"), "config:1" },            \
		{ PMU_FILE(name "/format/jitter"), "config:16" },              \
		{ PMU_FILE(name "/format/load_filter"), "config:33" },         \
		{ PMU_FILE(name "/format/store_filter"), "config:34" },        \
	{                                                                      \
		PMU_FILE(name "/format/event_filter"), "config1:0-63"          \
	}

const struct mock_file mock_spe[] = {
	{ PMU_FILE("armv8_pmuv3_0/type"), "8" },
	{ PMU_FILE("armv8_pmuv3_0/cpus"), "0-3" },
	SPE_FILES("arm_spe_0", "9", "0-1", "1024", "0"),
	SPE_FILES("arm_spe_1", "10", "2", "256", "1"),
	{ SL_PERF_SYSCTL "/perf_event_paranoid", "2" },
	{ 0 },
};

const struct mock_file mock_brbe[] = {
	{ PMU_FILE("armv8_pmuv3_0/type"), "8" },
	{ PMU_FILE("armv8_pmuv3_0/cpus"), "0-3" },
	{ PMU_FILE("armv8_pmuv3_0/caps/branches"), "32" },
	{ SL_PERF_SYSCTL "/perf_event_paranoid", "2" },
	{ 0 },
};

static struct mock *mock_of(struct sl_kernel *kernel)
{
	return SL_CONTAINER_OF(kernel, struct mock, kernel);
}

static enum sl_status view(struct sl_kernel *kernel, const char *path, struct sl_buffer *text,
			   struct sl_error *err)
{
	const char *found = strcmp(path, SL_PERF_CPUS "/online") == 0 ? "0-3" : NULL;

	for (const struct mock_file *file = mock_of(kernel)->files; file->path; file++)
		if (strcmp(file->path, path) == 0)
			found = file->text;
	if (!found)
		return sl_fail(err, SL_E_NOT_FOUND, "no %s", path);
	sl_buffer_printf(text, "%s\n", found);
	return SL_OK;
}

static enum sl_status list(struct sl_kernel *kernel, const char *path, sl_names *names,
			   struct sl_error *err)
{
	size_t length = strlen(path);

	for (const struct mock_file *file = mock_of(kernel)->files; file->path; file++)
		if (strncmp(file->path, path, length) == 0 && file->path[length] == '/')
			SL_TRY(sl_names_add(names, file->path + length + 1,
					    strcspn(file->path + length + 1, "/"), err));
	return names->count ? SL_OK : sl_fail(err, SL_E_NOT_FOUND, "no %s", path);
}

static enum sl_status refuse_with(int errnum, struct sl_error *err)
{
	errno = errnum;
	return errnum ? sl_fail_errno(err, "refused") : SL_OK;
}

/* The first core PMU that has @type, unless that is 0, and @cpu, unless that is -1. */
static const struct sl_pmu_info *find_core(const struct mock *mock, uint32_t type, int cpu)
{
	SL_VEC_EACH(pmu, &mock->pmus.list)
		if (pmu->kind == SL_PMU_KIND_CORE && (!type || type == pmu->type) &&
		    (cpu < 0 || sl_cpuset_has(&pmu->cpus, cpu)))
			return pmu;
	return NULL;
}

/* Returns an errno value, or 0. */
static int choose_pmu(struct mock *mock, const struct sl_perf_attr *attr, int cpu)
{
	uint32_t type = (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT);

	mock->opened_pmu = sl_pmus_of_type(&mock->pmus, attr->type);
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
		return 0;
	if (type && mock->release == MOCK_LINUX_6_1)
		return ENOENT;
	if (type && mock->release == MOCK_LINUX_5_10 && attr->type == PERF_TYPE_HARDWARE)
		return EINVAL;
	mock->opened_pmu = find_core(mock, mock->release == MOCK_LINUX_6_6 ? type : 0, cpu);
	return mock->opened_pmu && !mock->no_counters ? 0 : ENOENT;
}

static int check_exclusions(const struct mock *mock, const struct sl_perf_attr *attr)
{
	const enum sl_pmu_kind kind = mock->opened_pmu ? mock->opened_pmu->kind : SL_PMU_KIND_OTHER;

	if (kind == SL_PMU_KIND_UNCORE && (attr->exclude_guest || attr->exclude_kernel))
		return EINVAL;
	return kind == SL_PMU_KIND_CORE && mock->apple && !attr->exclude_guest ? EOPNOTSUPP : 0;
}

/* What Linux's core and its arm_spe_pmu and arm_pmu drivers make of the newer kinds of sampling. */
static int check_sampling(const struct mock *mock, const struct sl_perf_attr *attr)
{
	const struct sl_pmu_info *pmu = mock->opened_pmu;
	struct sl_pmu_text records;

	if (mock->user_only && (attr->sample_type & PERF_SAMPLE_PHYS_ADDR ||
				attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL ||
				sl_pmu_get_term(pmu, "pa_enable", attr)))
		return EACCES;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    (!pmu || !sl_pmu_read(pmu, &records, "caps/branches") ||
	     attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return EOPNOTSUPP;
	if (!pmu || !sl_pmu_name_fits(pmu->name, "arm_spe"))
		return 0;
	return attr->freq ? EINVAL : attr->config1 & 1 ? EOPNOTSUPP : 0;
}

static enum sl_status open_event(struct sl_kernel *kernel, const struct sl_perf_attr *attr,
				 pid_t pid, int cpu, int leader, int *event, struct sl_error *err)
{
	struct mock *mock = mock_of(kernel);

	(void)pid;
	mock->in_group = leader == SL_NO_EVENT ? 1 : mock->in_group + 1;
	SL_TRY(refuse_with(mock->counters && mock->in_group > mock->counters ? EINVAL : 0, err));
	SL_TRY(refuse_with(mock->open_error, err));
	SL_TRY(refuse_with(mock->user_only && !attr->exclude_kernel ? EACCES : 0, err));
	SL_TRY(refuse_with(choose_pmu(mock, attr, cpu), err));
	SL_TRY(refuse_with(check_exclusions(mock, attr), err));
	SL_TRY(refuse_with(check_sampling(mock, attr), err));
	mock->opened = *attr;
	*event = 0;
	return SL_OK;
}

static void close_event(struct sl_kernel *kernel, int event)
{
	(void)kernel, (void)event;
}

static enum sl_status control(struct sl_kernel *kernel, int event, unsigned long request,
			      uintptr_t argument, struct sl_error *err)
{
	(void)kernel, (void)event, (void)request, (void)argument, (void)err;
	return SL_OK;
}

static enum sl_status map(struct sl_kernel *kernel, int event, uint64_t offset, size_t size,
			  bool writable, void **memory, struct sl_error *err)
{
	struct mock *mock = mock_of(kernel);

	(void)event, (void)size, (void)writable;
	*memory = &mock->page;
	return refuse_with(offset ? mock->aux_error : mock->map_error, err);
}

static const struct sl_kernel_ops ops = {
	.view = view,
	.list = list,
	.open = open_event,
	.close = close_event,
	.ioctl = control,
	.map = map,
};

void mock_start_release(struct mock *mock, const struct mock_file *files, enum mock_release release)
{
	*mock = (struct mock){
		.kernel = { .ops = &ops,
			    .info = { .name = "host",
				      .machine = "aarch64",
				      .capabilities = SL_CAN_ATTACH,
				      .page_size = 4096 } },
		.files = files,
		.release = release,
	};
	assert_ok(sl_pmus_load(&mock->pmus, &mock->kernel, &test_error));
}

void mock_start(struct mock *mock, const struct mock_file *files)
{
	mock_start_release(mock, files, MOCK_LINUX_6_6);
}
