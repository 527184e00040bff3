#include "base/dynlib.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
/* GCC 12's leak checker can crash on the thread-local data of a library that is loaded late. */
SL_API const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "intercept_tls_get_addr=0";
}
#endif

enum sl_status sl_dynlib_load(const char *soname, const char *const *names, void *calls,
			      struct sl_error *err)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return sl_fail(err, SL_E_NOT_FOUND, "cannot load %s", dlerror());
	for (size_t i = 0; names[i]; i++) {
		void *call = dlsym(library, names[i]);

		if (!call)
			return sl_fail(err, SL_E_UNSUPPORTED, "%s is too old: it has no %s", soname,
				       names[i]);
		memcpy((char *)calls + i * sizeof(call), &call, sizeof(call));
	}
	return SL_OK;
}

/*
 * The library's only mutable global. What it guards is one to a process, so no handle can own it,
 * and dlmopen() has room for too few copies to give each handle a library of its own.
 */
static pthread_mutex_t dynlib_mutex = PTHREAD_MUTEX_INITIALIZER;

void sl_dynlib_lock(void)
{
	pthread_mutex_lock(&dynlib_mutex);
}

void sl_dynlib_unlock(void)
{
	pthread_mutex_unlock(&dynlib_mutex);
}
