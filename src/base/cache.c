#include "base/cache.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bits.h"

#define UNDER_HOME "/.cache/sightline"

static enum sl_status join(const char *base, const char *folder, const char *name,
			   char path[PATH_MAX], struct sl_error *err)
{
	if (snprintf(path, PATH_MAX, "%s%s/%s", base, folder, name) >= PATH_MAX)
		return sl_fail(
			err, SL_E_INVALID,
			"the cache's path is too long; set SIGHTLINE_CACHE to a shorter one");
	return SL_OK;
}

enum sl_status sl_cache_path(const char *name, char path[PATH_MAX], struct sl_error *err)
{
	static const struct {
		const char *variable, *folder;
	} places[] = { { "SIGHTLINE_CACHE", "" },
		       { "XDG_CACHE_HOME", "/sightline" },
		       { "HOME", UNDER_HOME } };
	struct passwd entry, *user = NULL;
	char strings[2 * PATH_MAX];

	for (size_t i = 0; i < SL_COUNT(places); i++) {
		const char *base = getenv(places[i].variable);

		if (base && *base)
			return join(base, places[i].folder, name, path, err);
	}
	/* A service, or a program run by "env -i", has no HOME. */
	getpwuid_r(geteuid(), &entry, strings, sizeof(strings), &user);
	if (!user)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "there is no home folder to hold a cache; set SIGHTLINE_CACHE");
	return join(user->pw_dir, UNDER_HOME, name, path, err);
}
