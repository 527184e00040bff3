/*
 * Loading a heavy or optional library only when it is needed, to keep start-up short.
 *
 *	#define ZIP_CALLS(X) X(zip_open) X(zip_close)
 *	SL_DYNLIB(zip, ZIP_CALLS)
 *
 * declares "struct zip", with a pointer of the right type per call, and zip_load().
 */
#ifndef SL_BASE_DYNLIB_H
#define SL_BASE_DYNLIB_H

#include "base/error.h"

#define SL_DYNLIB_MEMBER(call) __typeof__(call) *(call);
#define SL_DYNLIB_NAME(call)   #call,

#define SL_DYNLIB(name, CALLS)                                                           \
	struct name {                                                                    \
		CALLS(SL_DYNLIB_MEMBER)                                                  \
	};                                                                               \
	static inline enum sl_status name##_load(struct name *calls, const char *soname, \
						 struct sl_error *err)                   \
	{                                                                                \
		static const char *const names[] = { CALLS(SL_DYNLIB_NAME) NULL };       \
		return sl_dynlib_load(soname, names, calls, err);                        \
	}

/* Fills @calls with one pointer per name. The library then stays loaded. */
enum sl_status sl_dynlib_load(const char *soname, const char *const *names, void *calls,
			      struct sl_error *err);

/*
 * Surround each call into a library that has unguarded global state, as OpenCSD and libpfm do. Our
 * caller's callbacks must not run in between: they may wait for a thread that wants the lock.
 */
void sl_dynlib_lock(void);
void sl_dynlib_unlock(void);

#endif
