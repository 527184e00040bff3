#include "board/setup.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/file.h"
#include "image/elf.h"

#define PLUGIN_NAME "sightline-plugin.so"

static enum sl_status find_qemu(char found[PATH_MAX], struct sl_error *err)
{
	const char *chosen = getenv("SIGHTLINE_QEMU");
	char path[PATH_MAX];

	if (chosen && *chosen) {
		if (sl_find_program(NULL, chosen, path, NULL) != SL_OK)
			return sl_fail(err, SL_E_NOT_FOUND,
				       "there is no QEMU at %s; correct or unset SIGHTLINE_QEMU",
				       chosen);
	} else if (sl_find_program(NULL, "qemu-aarch64", path, NULL) != SL_OK &&
		   sl_find_program(NULL, "qemu-execve-aarch64", path, NULL) != SL_OK) {
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"the virtual board needs QEMU, and qemu-aarch64 is not on the PATH; install qemu-user, or set SIGHTLINE_QEMU");
	}
	/* The program may change folder before it execs another. */
	return realpath(path, found) ? SL_OK : sl_fail_errno(err, "cannot use %s", path);
}

/* The start of what QEMU prints for --version; empty if that fails. */
static void read_banner(const char *qemu, char *banner, size_t size)
{
	char *const argv[] = { (char *)qemu, "--version", NULL }, *const envp[] = { NULL };
	posix_spawn_file_actions_t actions;
	ssize_t length = 0;
	int ends[2];
	pid_t pid = 0;

	banner[0] = '\0';
	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	if (posix_spawn_file_actions_init(&actions) == 0) {
		if (posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0)
			posix_spawn(&pid, qemu, &actions, NULL, argv, envp);
		posix_spawn_file_actions_destroy(&actions);
	}
	close(ends[1]);
	length = TEMP_FAILURE_RETRY(read(ends[0], banner, size - 1));
	banner[SL_MAX(length, 0)] = '\0';
	close(ends[0]);
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

static enum sl_status check_version(struct sl_launcher *launcher, struct sl_error *err)
{
	char banner[512], *at;
	unsigned long major, minor;

	read_banner(launcher->qemu, banner, sizeof(banner));
	at = strstr(banner, "version ");
	if (!at)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s does not answer --version as QEMU does; install qemu-user, or set SIGHTLINE_QEMU",
			launcher->qemu);
	major = strtoul(at + strlen("version "), &at, 10);
	minor = strtoul(at + (*at == '.'), NULL, 10);
	launcher->reverses_environment = major < 8 || (major == 8 && minor < 1);
	return SL_OK;
}

/* The library, or the program that it is linked into. */
static bool find_own_file(char found[PATH_MAX])
{
	static const char inside = 0;
	struct link_map *object = NULL;
	char folder[PATH_MAX], path[PATH_MAX];
	Dl_info info;

	dladdr1(&inside, &info, (void **)&object, RTLD_DL_LINKMAP);
	if (!object || !*object->l_name)
		return realpath("/proc/self/exe", found);
	if (*object->l_name == '/' || dlinfo(object, RTLD_DI_ORIGIN, folder) != 0)
		return realpath(object->l_name, found);
	/* The name is from the folder that the host was in when it loaded us. */
	snprintf(path, sizeof(path), "%s/%s", folder, sl_path_name(object->l_name));
	return realpath(path, found);
}

enum sl_status sl_setup_find_plugin(const char *name, char found[PATH_MAX], struct sl_error *err)
{
	static const char *const places[] = { "", "sightline/",
					      "../" SL_LIBRARY_FOLDER "/sightline/" };
	char self[PATH_MAX], path[PATH_MAX];

	if (!find_own_file(self))
		return sl_fail_errno(err, "cannot find where Sightline is installed");
	for (size_t i = 0; i < SL_COUNT(places); i++) {
		snprintf(path, sizeof(path), "%.*s%s%s", (int)(sl_path_name(self) - self), self,
			 places[i], name);
		if (realpath(path, found))
			return SL_OK;
	}
	return sl_fail(err, SL_E_NOT_FOUND, "%s is not beside %s; build or install again", name,
		       self);
}

static enum sl_status find_plugin(char found[PATH_MAX], struct sl_error *err)
{
	const char *chosen = getenv("SIGHTLINE_PLUGIN");

	if (!chosen || !*chosen)
		return sl_setup_find_plugin(PLUGIN_NAME, found, err);
	if (!realpath(chosen, found))
		return sl_fail_errno(err, "cannot use SIGHTLINE_PLUGIN, %s", chosen);
	return SL_OK;
}

enum sl_status sl_setup_tools(struct sl_launcher *launcher, struct sl_error *err)
{
	SL_TRY(find_qemu(launcher->qemu, err));
	SL_TRY(check_version(launcher, err));
	return find_plugin(launcher->plugin, err);
}

static void choose_sysroot(struct sl_launcher *launcher, const char *sysroot)
{
	if (!realpath(sl_guest_sysroot(sysroot), launcher->sysroot) ||
	    strcmp(launcher->sysroot, "/") == 0)
		launcher->sysroot[0] = '\0';
}

static bool is_cut_short(const struct sl_elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; i < elf->header.e_phnum; i++)
		if (!gelf_getphdr(elf->handle, i, &header) ||
		    (header.p_filesz && !sl_fits(header.p_offset, header.p_filesz, elf->size)))
			return true;
	return false;
}

static enum sl_status check_elf(const struct sl_launcher *launcher, const struct sl_elf *elf,
				struct sl_error *err)
{
	char loader[PATH_MAX];

	if (!sl_elf_is_aarch64(elf))
		return sl_fail(
			err, SL_E_FORMAT,
			"%s is built for %s, not AArch64; build it with aarch64-linux-gnu-gcc, or use --board host",
			elf->path, sl_elf_machine_name(elf));
	if (elf->header.e_type != ET_EXEC && elf->header.e_type != ET_DYN)
		return sl_fail(err, SL_E_FORMAT, "%s is not a linked program; link it first",
			       elf->path);
	if (is_cut_short(elf))
		return sl_fail(err, SL_E_FORMAT, "%s is cut short; copy or build it again",
			       elf->path);
	if (!elf->interpreter)
		return SL_OK;
	sl_launch_locate(launcher, elf->interpreter, loader);
	if (access(loader, R_OK) != 0)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s needs the loader %s, which is not in the sysroot %s; give --sysroot the folder that holds the program's libraries",
			elf->path, elf->interpreter,
			launcher->sysroot[0] ? launcher->sysroot : "/");
	return SL_OK;
}

static enum sl_status check_program(const struct sl_launcher *launcher, const char *path,
				    struct sl_error *err)
{
	struct sl_elf *elf;
	enum sl_status status = sl_elf_open(path, &elf, err);

	if (status == SL_E_FORMAT)
		return sl_fail(
			err, status,
			"%s is not an AArch64 ELF program; give one, or a script whose #! line names one",
			path);
	SL_TRY(status);
	status = check_elf(launcher, elf, err);
	sl_elf_close(elf);
	return status;
}

enum sl_status sl_setup_program(struct sl_launcher *launcher, const char *sysroot, const char *name,
				char path[PATH_MAX], struct sl_program *program,
				struct sl_error *err)
{
	choose_sysroot(launcher, sysroot);
	SL_TRY(sl_find_program(launcher->sysroot, name, path, err));
	SL_TRY(sl_launch_identify(launcher, path, program, err));
	return check_program(launcher, program->path, err);
}
