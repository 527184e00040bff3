#include "session/trials.h"

#include <elf.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/cs_etm.h"
#include "session/diagnose.h"

#define LOAD_ADDRESS 0x400000
#define TRIAL_AUX    (128 * SL_KIB)

struct tiny_program {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	uint32_t code[4];
};

static const struct tiny_program tiny_program = {
	.header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = EM_AARCH64,
		.e_version = EV_CURRENT,
		.e_entry = LOAD_ADDRESS + offsetof(struct tiny_program, code),
		.e_phoff = offsetof(struct tiny_program, segment),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
	},
	.segment = {
		.p_type = PT_LOAD,
		.p_flags = PF_R | PF_X,
		.p_vaddr = LOAD_ADDRESS,
		.p_filesz = sizeof(struct tiny_program),
		.p_memsz = sizeof(struct tiny_program),
		.p_align = 64 * SL_KIB,
	},
	.code = { 0xd2800000 /* mov x0, 0 */, 0xd2800bc8 /* mov x8, exit_group */, 0xd4000001 /* svc 0 */ },
};

static enum sl_status run_to_the_end(struct sl_kernel *kernel, char *path, struct sl_error *err)
{
	struct sl_news news = { 0 };
	pid_t pid;

	SL_TRY(sl_kernel_start(kernel, (char *[]){ path, NULL }, &pid, err));
	SL_TRY(sl_kernel_release(kernel, err));
	while (news.kind != SL_NEWS_FINISHED)
		SL_TRY(sl_kernel_wait(kernel, SL_NO_DEADLINE, &news, err));
	if (news.wait_status)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"QEMU cannot run a program that only exits; install qemu-user again");
	return SL_OK;
}

enum sl_status sl_try_program(struct sl_kernel *kernel, struct sl_error *err)
{
	const char *folder = getenv("TMPDIR");
	enum sl_status status = SL_OK;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/sightline-XXXXXX", folder && *folder ? folder : P_tmpdir);
	fd = mkstemp(path);
	if (fd < 0)
		return sl_fail_errno(err, "cannot make a trial program like %s", path);
	if (write(fd, &tiny_program, sizeof(tiny_program)) != sizeof(tiny_program) ||
	    fchmod(fd, S_IRWXU) != 0)
		status = sl_fail_errno(err, "cannot write the trial program %s", path);
	close(fd);
	if (status == SL_OK)
		status = run_to_the_end(kernel, path, err);
	unlink(path);
	return status;
}

struct trial {
	const struct sl_pmus *pmus;
	struct sl_kernel *kernel;
	int cpu, event;
	struct sl_ring ring;
};

static bool runs_us(const struct trial *trial)
{
	return sl_kernel_can(trial->kernel, SL_CAN_ATTACH);
}

/* On our own thread, which takes the least privilege; or where we have none, on the CPU. */
static enum sl_status open_trial(struct trial *trial, struct sl_perf_attr *attr, size_t aux_size,
				 struct sl_error *err)
{
	const size_t page = sl_kernel_info(trial->kernel)->page_size;
	const pid_t thread = runs_us(trial) ? 0 : -1;
	enum sl_status status;

	attr->disabled = attr->exclude_kernel = attr->exclude_hv = 1;
	status = sl_kernel_open(trial->kernel, attr, thread, trial->cpu, SL_NO_EVENT, &trial->event,
				err);
	if (status != SL_OK) {
		trial->event = SL_NO_EVENT;
		sl_diagnose_open(trial->pmus, attr, thread, err);
		return status;
	}
	if (attr->sample_period)
		status = sl_kernel_map(trial->kernel, trial->event, page, &trial->ring, err);
	if (status == SL_OK && aux_size)
		status = sl_kernel_map_aux(trial->kernel, trial->event, aux_size, false,
					   &trial->ring, err);
	if (status != SL_OK)
		sl_diagnose_map(trial->pmus, page + aux_size, err);
	return status;
}

enum sl_status sl_try_event(const struct sl_pmus *pmus, struct sl_perf_attr attr,
			    struct sl_error *err)
{
	struct trial trial = { .pmus = pmus, .kernel = pmus->kernel };
	enum sl_status status;

	trial.cpu = runs_us(&trial) ? -1 : sl_cpuset_next(&pmus->online, -1);
	status = open_trial(&trial, &attr, 0, err);
	sl_kernel_close(trial.kernel, trial.event);
	return status;
}

/* False if this thread may not run on the CPU. */
static bool visit(const struct trial *trial)
{
	cpu_set_t before, only;

	CPU_ZERO(&only);
	CPU_SET((size_t)trial->cpu, &only);
	if (sched_getaffinity(0, sizeof(before), &before) != 0 ||
	    sched_setaffinity(0, sizeof(only), &only) != 0)
		return false;
	sl_kernel_ioctl(trial->kernel, trial->event, PERF_EVENT_IOC_ENABLE, 0, NULL);
	sl_kernel_ioctl(trial->kernel, trial->event, PERF_EVENT_IOC_DISABLE, 0, NULL);
	sched_setaffinity(0, sizeof(before), &before);
	return true;
}

enum sl_status sl_try_tracer(const struct sl_pmus *pmus, const struct sl_pmu_info *pmu, int cpu,
			     struct sl_error *err)
{
	struct trial trial = { .pmus = pmus, .kernel = pmus->kernel, .cpu = cpu };
	struct sl_perf_attr attr = { .type = pmu->type, .sample_period = 1 };
	enum sl_status status = open_trial(&trial, &attr, TRIAL_AUX, err);

	if (status == SL_OK && runs_us(&trial) && visit(&trial) &&
	    !sl_ring_peek_aux(&trial.ring, 0).size)
		status = sl_fail(err, SL_E_UNSUPPORTED, SL_SINK_IN_USE);
	sl_kernel_close(trial.kernel, trial.event);
	return status;
}
