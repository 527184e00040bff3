#include "session/doctor/trials.h"

#include <elf.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/aux_kinds.h"
#include "session/events/diagnose.h"
#include "session/events/open.h"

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

/* Runs this thread on @cpu for a moment, with the event enabled. False if it may not run there. */
static bool run_enabled(struct sl_kernel *kernel, int handle, int cpu)
{
	cpu_set_t before, only;

	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	if (sched_getaffinity(0, sizeof(before), &before) != 0 ||
	    sched_setaffinity(0, sizeof(only), &only) != 0)
		return false;
	sl_kernel_ioctl(kernel, handle, PERF_EVENT_IOC_ENABLE, 0, NULL);
	sl_kernel_ioctl(kernel, handle, PERF_EVENT_IOC_DISABLE, 0, NULL);
	sched_setaffinity(0, sizeof(before), &before);
	return true;
}

static enum sl_status map_rings(const struct sl_pmus *pmus, const struct sl_aux_kind_recorder *kind,
				int handle, struct sl_ring *ring, struct sl_error *err)
{
	const size_t page = sl_kernel_info(pmus->kernel)->page_size;
	enum sl_status status = sl_kernel_map(pmus->kernel, handle, page, ring, err);
	const bool mapped = status == SL_OK;

	if (mapped)
		status = sl_kernel_map_aux(pmus->kernel, handle, TRIAL_AUX, false, ring, err);
	if (status != SL_OK)
		sl_diagnose_map(pmus, page + TRIAL_AUX, mapped ? kind->why_no_buffer : NULL, err);
	return status;
}

enum sl_status sl_try_aux_event(const struct sl_pmus *pmus, const struct sl_event_spec *event,
				int cpu, struct sl_error *err)
{
	const struct sl_event_place place = sl_event_trial_place(pmus, cpu);
	const struct sl_event_form *form = sl_event_form_on(event, cpu);
	const struct sl_aux_kind_recorder *kind = sl_aux_kind_of(form->pmu);
	struct sl_perf_attr attr = form->attr;
	enum sl_status status;
	struct sl_ring ring;
	int handle;

	attr.disabled = 1;
	SL_TRY(sl_event_open(pmus, event, &attr, place, &handle, err));
	status = map_rings(pmus, kind, handle, &ring, err);
	if (status == SL_OK && kind->why_no_data && place.thread == 0 &&
	    run_enabled(pmus->kernel, handle, cpu) && !sl_ring_peek_aux(&ring, 0).size)
		status = sl_fail(err, SL_E_UNSUPPORTED, "%s", kind->why_no_data);
	sl_kernel_close(pmus->kernel, handle);
	return status;
}
