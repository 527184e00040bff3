/* How every Sightline function reports failure. sightline.h has the other common rules. */
#ifndef SIGHTLINE_ERROR_H
#define SIGHTLINE_ERROR_H

#include <sightline/version.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Anything but SL_OK is a failure, and is negative. */
enum sl_status {
	SL_OK = 0,
	SL_E_INVALID = -1,     /* A bad argument, option or piece of syntax. */
	SL_E_MEMORY = -2,      /* An allocation failed. */
	SL_E_SYSTEM = -3,      /* The system refused; errnum says how. */
	SL_E_FORMAT = -4,      /* The input is not what it should be, or is damaged. */
	SL_E_NOT_FOUND = -5,   /* Something that is needed is not there. */
	SL_E_UNSUPPORTED = -6, /* Understood, but not possible here. */
	SL_E_LIMIT = -7,       /* Past one of the documented limits. */
	SL_E_STOPPED = -8,     /* For your callbacks to stop with. The library has no other use. */
};

/*
 * The last argument of every function that can fail, where it may be NULL. A failure fills it in.
 * It owns nothing, and can be copied. Fixed.
 */
struct sl_error {
	enum sl_status status; /* The same as the function returned. */
	int errnum;	       /* An errno value, or 0. */
	/* For people, not for parsing: the cause, then the way out. Names in it are not escaped. */
	char message[760];
};

#ifdef __cplusplus
}
#endif

#endif
