#include "board/process/setup.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "board/process/qemu.h"
#include "image/elf/elf.h"

#define PLUGIN_NAME "sightline-plugin.so"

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
	struct sl_qemu qemu;

	SL_TRY(sl_qemu_find(&qemu, err));
	memcpy(launcher->qemu, qemu.path, sizeof(launcher->qemu));
	snprintf(launcher->qemu_version, sizeof(launcher->qemu_version), "%lu.%lu", qemu.major,
		 qemu.minor);
	launcher->reverses_environment = qemu.major < 8 || (qemu.major == 8 && qemu.minor < 1);
	return find_plugin(launcher->plugin, err);
}

static void choose_sysroot(struct sl_launcher *launcher, const char *sysroot)
{
	if (!realpath(sl_guest_sysroot(sysroot), launcher->sysroot) ||
	    strcmp(launcher->sysroot, "/") == 0)
		launcher->sysroot[0] = '\0';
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
	if (sl_elf_lacks_segments(elf))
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
