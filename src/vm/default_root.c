#include "vm/default_root.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cache.h"
#include "base/child.h"
#include "vm/scripts.h"

#define PACKAGES \
	"linux-image-arm64", "busybox-static", "linux-perf", "bash", "binutils", "coreutils", "grep"

/* A file from each package that earlier versions left out. */
static const char *const signs[] = { "usr/bin/bash", "usr/bin/objdump", "usr/bin/ls",
				     "usr/bin/grep" };

static bool is_current(int root)
{
	for (size_t i = 0; i < SL_COUNT(signs); i++)
		if (faccessat(root, signs[i], F_OK, 0) != 0)
			return false;
	return true;
}

static bool fetch(const char *folder, const struct sl_log *log)
{
	const char *const argv[] = { "/bin/sh",	    "-c",     sl_script_debian_root,
				     "debian-root", "arm64",  "forky",
				     folder,	    PACKAGES, NULL };

	sl_warn(log, "fetching Debian's arm64 kernel, perf and tools into %s (560 MB, once)",
		folder);
	return sl_child_succeeds((char *const *)argv, false);
}

/* Machines may be running on the old root, and captures may need its files, so it is kept. */
static void renew(const char *folder, const struct sl_log *log)
{
	char other[PATH_MAX + 32];

	snprintf(other, sizeof(other), "%s.old.XXXXXX", folder);
	if (mkdtemp(other) && rmdir(other) == 0 && fetch(other, log) &&
	    (renameat2(AT_FDCWD, other, AT_FDCWD, folder, RENAME_EXCHANGE) == 0))
		sl_warn(log, "that is now %s; the earlier root is in %s, and can be removed",
			folder, other);
	else
		sl_warn(log, "cannot renew %s, which lacks bash, coreutils or binutils", folder);
}

enum sl_status sl_vm_default_root(char folder[PATH_MAX], const struct sl_log *log,
				  struct sl_error *err)
{
	int root, now;

	SL_TRY(sl_cache_path("vm-root", folder, err));
	root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		return fetch(folder, log)
			       ? SL_OK
			       : sl_fail(err, SL_E_NOT_FOUND,
					 "cannot build a root from Debian's packages; mend that, "
					 "or give --root");
	if (!is_current(root)) {
		flock(root, LOCK_EX); /* Another run may be renewing it. */
		now = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (now >= 0 && !is_current(now))
			renew(folder, log);
		if (now >= 0)
			close(now);
	}
	close(root);
	return SL_OK;
}
