#include "board/process/qemu.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/qemu.h"
#include "base/bits.h"
#include "base/cache.h"
#include "base/child.h"
#include "base/embed.h"
#include "base/file.h"

#define QEMU_NAME "qemu-aarch64"
#define NEED	  "the virtual board needs a QEMU that loads plugins, and "
#define WAY_OUT	  "; run 'sightline doctor --fix' to build one, or set SIGHTLINE_QEMU to one"

extern const char sl_script_build_qemu[];
SL_EMBED_TEXT(sl_script_build_qemu, "scripts/build-qemu");

/*
 * The start of what QEMU prints for --version. One without plugins refuses the option before that,
 * and so prints nothing; one with them exits before it looks for the plugin.
 */
static void read_banner(const char *path, char *banner, size_t size)
{
	char *const argv[] = { (char *)path, "-plugin", "none", "--version", NULL };
	char *const envp[] = { NULL };

	sl_child_ask(argv, envp, banner, size);
}

/* Whether @path is a QEMU that loads plugins. If so, fills in @qemu. */
static bool try_qemu(const char *path, struct sl_qemu *qemu)
{
	char banner[512], *at;

	/* The program may change folder before it execs another. */
	if (!realpath(path, qemu->path))
		return false;
	read_banner(qemu->path, banner, sizeof(banner));
	at = strstr(banner, "version ");
	if (!at)
		return false;
	qemu->major = strtoul(at + strlen("version "), &at, 10);
	qemu->minor = strtoul(at + (*at == '.'), NULL, 10);
	return true;
}

/* An older one, such as Ubuntu 22.04's, is used only if it is chosen, as no test has run under it.
 */
static bool is_new_enough(const struct sl_qemu *qemu)
{
	return qemu->major > 7 || (qemu->major == 7 && qemu->minor >= 2);
}

static const char *chosen_qemu(void)
{
	const char *name = getenv("SIGHTLINE_QEMU");

	return name && *name ? name : NULL;
}

static enum sl_status use_chosen(const char *name, struct sl_qemu *qemu, struct sl_error *err)
{
	char path[PATH_MAX];

	if (sl_find_program(NULL, name, path, NULL) != SL_OK)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "there is no QEMU at %s; correct or unset SIGHTLINE_QEMU", name);
	if (!try_qemu(path, qemu))
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s is not a QEMU that loads plugins; correct SIGHTLINE_QEMU, or unset it and run 'sightline doctor --fix'",
			path);
	return SL_OK;
}

static enum sl_status use_systems(struct sl_qemu *qemu, struct sl_error *err)
{
	static const char *const names[] = { QEMU_NAME, "qemu-execve-aarch64" };
	char path[PATH_MAX];

	for (size_t i = 0; i < SL_COUNT(names); i++)
		if (sl_find_program(NULL, names[i], path, NULL) == SL_OK && try_qemu(path, qemu) &&
		    is_new_enough(qemu))
			return SL_OK;
	if (sl_find_program(NULL, QEMU_NAME, path, NULL) != SL_OK)
		return sl_fail(err, SL_E_NOT_FOUND, NEED QEMU_NAME " is not on the PATH" WAY_OUT);
	if (!try_qemu(path, qemu))
		return sl_fail(err, SL_E_UNSUPPORTED, NEED "%s does not" WAY_OUT, path);
	return sl_fail(err, SL_E_UNSUPPORTED,
		       "the virtual board needs QEMU " SL_QEMU_VERSIONS
		       ", and %s is %lu.%lu" WAY_OUT,
		       path, qemu->major, qemu->minor);
}

/* The cache comes first because it is filled only where trying the system's would waste time. */
enum sl_status sl_qemu_find(struct sl_qemu *qemu, struct sl_error *err)
{
	const char *chosen = chosen_qemu();
	char cached[PATH_MAX];

	if (chosen)
		return use_chosen(chosen, qemu, err);
	if (sl_cache_path(QEMU_NAME, cached, NULL) != SL_OK || access(cached, F_OK) != 0)
		return use_systems(qemu, err);
	if (try_qemu(cached, qemu) || use_systems(qemu, NULL) == SL_OK)
		return SL_OK;
	return sl_fail(err, SL_E_UNSUPPORTED,
		       NEED "%s no longer runs, as may follow a system upgrade" WAY_OUT, cached);
}

enum sl_status sl_qemu_provide(const struct sl_log *log, struct sl_error *err)
{
	char cached[PATH_MAX];
	const char *const argv[] = { "/bin/sh",	   "-c",   sl_script_build_qemu,
				     "build-qemu", cached, NULL };
	struct sl_qemu qemu;
	enum sl_status status = sl_qemu_find(&qemu, err);

	if (status == SL_OK || chosen_qemu())
		return status;
	SL_TRY(sl_cache_path(QEMU_NAME, cached, err));
	sl_warn(log, "no QEMU here can run the board, so one will be built, and kept as %s",
		cached);
	if (!sl_child_succeeds((char *const *)argv, false))
		return sl_fail(
			err, SL_E_SYSTEM,
			"QEMU was not built; mend the above, or set SIGHTLINE_QEMU to a " QEMU_NAME
			" that loads plugins");
	return sl_qemu_find(&qemu, err);
}
