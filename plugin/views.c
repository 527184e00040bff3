/* The files of /sys and /proc that programs count CPUs by, written for the board. */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "arch/linux.h"
#include "base/file.h"
#include "plugin.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

#define MIDR_IMPLEMENTER SL_BITS(31, 24)
#define MIDR_VARIANT	 SL_BITS(23, 20)
#define MIDR_PART	 SL_BITS(15, 4)
#define MIDR_REVISION	 SL_BITS(3, 0)

/* Each writes a file's text, which for a CPU's own file is about @cpu. */
typedef void view_writer(struct sl_buffer *text, int cpu);

static void write_all_cpus(struct sl_buffer *text, int cpu)
{
	(void)cpu;
	sl_buffer_printf(text, control->cpus.count > 1 ? "0-%d\n" : "%d\n",
			 control->cpus.count - 1);
}

static void write_cpu(struct sl_buffer *text, int cpu)
{
	sl_buffer_printf(text, "%d\n", cpu);
}

static void write_cpu_mask(struct sl_buffer *text, int cpu)
{
	sl_buffer_printf(text, "%x", SL_BIT(cpu % 32));
	for (int i = 0; i < cpu / 32; i++)
		sl_buffer_printf(text, ",00000000");
	sl_buffer_printf(text, "\n");
}

static void write_cluster(struct sl_buffer *text, int cpu)
{
	sl_buffer_printf(text, "%d\n", control->cpus.clusters[cpu]);
}

static void write_midr(struct sl_buffer *text, int cpu)
{
	sl_buffer_printf(text, "0x%016x\n", control->cpus.midrs[cpu]);
}

static void write_features(struct sl_buffer *text)
{
	char names[] =
		"fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid "
		"asimdrdm jscvt fcma lrcpc dcpop sha3 sm3 sm4 asimddp sha512 sve asimdfhm dit "
		"uscat ilrcpc flagm ssbs sb paca pacg dcpodp sve2 sveaes svepmull svebitperm "
		"svesha3 svesm4 flagm2 frint svei8mm svef32mm svef64mm svebf16 i8mm bf16 dgh "
		"rng bti mte";
	const struct sl_core_features *features = &control->launcher.features;
	uint64_t bits = (uint64_t)features->hwcap2 << 32 | features->hwcap;

	for (char *rest = names, *name; (name = strsep(&rest, " ")); bits >>= 1)
		if (bits & 1)
			sl_buffer_printf(text, " %s", name);
}

static void write_cpuinfo(struct sl_buffer *text, int cpu)
{
	for (cpu = 0; cpu < control->cpus.count; cpu++) {
		const uint32_t midr = control->cpus.midrs[cpu];

		sl_buffer_printf(text, "processor\t: %d\nBogoMIPS\t: 100.00\nFeatures\t:", cpu);
		write_features(text);
		sl_buffer_printf(text,
				 "\nCPU implementer\t: 0x%02x\nCPU architecture: 8\n"
				 "CPU variant\t: 0x%x\nCPU part\t: 0x%03x\nCPU revision\t: %u\n\n",
				 SL_GET(MIDR_IMPLEMENTER, midr), SL_GET(MIDR_VARIANT, midr),
				 SL_GET(MIDR_PART, midr), SL_GET(MIDR_REVISION, midr));
	}
}

/* The board keeps no such times. The lines that follow them are the host's. */
static void write_stat(struct sl_buffer *text, int cpu)
{
	struct sl_buffer host = { 0 };
	const char *rest;

	sl_buffer_printf(text, "cpu  0 0 0 0 0 0 0 0 0 0\n");
	for (cpu = 0; cpu < control->cpus.count; cpu++)
		sl_buffer_printf(text, "cpu%d 0 0 0 0 0 0 0 0 0 0\n", cpu);
	sl_file_read("/proc/stat", &host, NULL);
	rest = strstr(sl_buffer_text(&host), "intr ");
	sl_buffer_printf(text, "%s",
			 rest && !control->turns.are_taken ? rest
							   : "intr 0\nctxt 0\nbtime 2000000000\n");
	sl_buffer_free(&host);
}

static const struct view {
	const char *pattern;
	view_writer *write;
	const char *text;
} views[] = {
	{ CPU_FOLDER "/online", .write = write_all_cpus },
	{ CPU_FOLDER "/possible", .write = write_all_cpus },
	{ CPU_FOLDER "/present", .write = write_all_cpus },
	{ CPU_FOLDER "/offline", .text = "\n" },
	{ CPU_FOLDER "/cpu[0-9]*/online", .text = "1\n" },
	{ CPU_FOLDER "/cpu[0-9]*/topology/core_id", .write = write_cpu },
	{ CPU_FOLDER "/cpu[0-9]*/topology/core_cpus", .write = write_cpu_mask },
	{ CPU_FOLDER "/cpu[0-9]*/topology/core_cpus_list", .write = write_cpu },
	{ CPU_FOLDER "/cpu[0-9]*/topology/thread_siblings", .write = write_cpu_mask },
	{ CPU_FOLDER "/cpu[0-9]*/topology/thread_siblings_list", .write = write_cpu },
	{ CPU_FOLDER "/cpu[0-9]*/topology/cluster_id", .write = write_cluster },
	{ CPU_FOLDER "/cpu[0-9]*/topology/physical_package_id", .text = "0\n" },
	{ CPU_FOLDER "/cpu[0-9]*/regs/identification/midr_el1", .write = write_midr },
	{ "/proc/cpuinfo", .write = write_cpuinfo },
	{ "/proc/stat", .write = write_stat },
	/* Go, Rust and Java also count by the limits of their control group. */
	{ "/sys/fs/cgroup*/cpu.max", .text = "max 100000\n" },
	{ "/sys/fs/cgroup*/cpu.cfs_quota_us", .text = "-1\n" },
	{ "/sys/fs/cgroup*/cpuset.cpus*", .write = write_all_cpus },
};

/* What the current call opens. */
static FAST_TLS struct {
	const struct view *view;
	int cpu;
	bool is_cpu_folder;
} opening;

/* That folder, while this thread has it open, and how many of its entries have been read. */
static FAST_TLS struct {
	int fd, read;
} listing = { -1, 0 };

static int64_t open_view(const uint64_t *arguments)
{
	struct sl_buffer text = { 0 };
	int fd;

	if (opening.cpu >= control->cpus.count)
		return -ENOENT;
	if (opening.view->write)
		opening.view->write(&text, opening.cpu);
	else
		sl_buffer_printf(&text, "%s", opening.view->text);
	errno = ENOMEM;
	fd = text.failed ? -1 : memfd_create("board", arguments[2] & O_CLOEXEC ? MFD_CLOEXEC : 0);
	if (fd >= 0 && pwrite(fd, text.data, text.size, 0) != (ssize_t)text.size) {
		close(fd);
		fd = -1;
	}
	sl_buffer_free(&text);
	return fd < 0 ? -errno : fd;
}

static call_answer *examine_path(const char *path)
{
	const size_t prefix = strlen(CPU_FOLDER "/cpu");

	opening.is_cpu_folder = strcmp(path, CPU_FOLDER) == 0 || strcmp(path, CPU_FOLDER "/") == 0;
	for (size_t i = 0; i < SL_COUNT(views); i++) {
		if (fnmatch(views[i].pattern, path, 0) != 0)
			continue;
		opening.view = &views[i];
		opening.cpu = strncmp(path, CPU_FOLDER "/cpu", prefix) == 0
				      ? (int)SL_MIN(strtoul(path + prefix, NULL, 10), SL_MAX_CPUS)
				      : 0;
		return open_view;
	}
	return NULL;
}

static call_answer *examine_open(const uint64_t *arguments)
{
	struct sl_buffer path = { 0 };
	call_answer *answer = NULL;

	opening.is_cpu_folder = false;
	if ((arguments[2] & O_ACCMODE) == O_RDONLY && tasks_read_string(arguments[1], &path))
		answer = examine_path(sl_buffer_text(&path));
	sl_buffer_free(&path);
	return answer;
}

/* Before 2.34, glibc counts the CPUs that could be online by their folders. */
static int64_t list_cpus(const uint64_t *arguments)
{
	struct {
		uint64_t inode, offset;
		uint16_t size;
		uint8_t type;
		char name[13];
	} entry = { .size = sizeof(entry), .type = DT_DIR };
	uint64_t at = 0;

	for (; listing.read < control->cpus.count && at + sizeof(entry) <= (uint32_t)arguments[2];
	     listing.read++, at += sizeof(entry)) {
		entry.inode = entry.offset = (uint64_t)listing.read + 1;
		snprintf(entry.name, sizeof(entry.name), "cpu%d", listing.read);
		if (!memory_write(arguments[1] + at, &entry, sizeof(entry)))
			return -EFAULT;
	}
	return (int64_t)at;
}

call_answer *views_examine(const struct call *call)
{
	if (call->number == SL_LINUX_GETDENTS && listing.fd >= 0 &&
	    (int)call->arguments[0] == listing.fd)
		return list_cpus;
	return call->number == SL_LINUX_OPENAT ? examine_open(call->arguments) : NULL;
}

void views_after_call(const struct call *call, int64_t result)
{
	if (call->number == SL_LINUX_OPENAT && result >= 0 &&
	    (opening.is_cpu_folder || result == listing.fd)) {
		listing.fd = opening.is_cpu_folder ? (int)result : -1;
		listing.read = 0;
	} else if (call->number == SL_LINUX_CLOSE && (int)call->arguments[0] == listing.fd) {
		listing.fd = -1;
	}
}
