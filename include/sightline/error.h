/* How every Sightline function reports failure. */
#ifndef SIGHTLINE_ERROR_H
#define SIGHTLINE_ERROR_H

/* Marks what the shared library exports. */
#define SL_API __attribute__((visibility("default")))

enum sl_status {
	SL_OK = 0,
	SL_E_INVALID = -1,     /* A bad argument, option or piece of syntax. */
	SL_E_MEMORY = -2,      /* An allocation failed. */
	SL_E_SYSTEM = -3,      /* The system refused; errnum says how. */
	SL_E_FORMAT = -4,      /* The input is not what it should be, or is damaged. */
	SL_E_NOT_FOUND = -5,   /* Something that is needed is not there. */
	SL_E_UNSUPPORTED = -6, /* Understood, but not possible here. */
	SL_E_LIMIT = -7,       /* Past one of the documented limits. */
};

/* Filled in by a function that fails, and untouched by one that succeeds. May always be NULL. */
struct sl_error {
	enum sl_status status;
	int errnum;	   /* An errno value, or 0. */
	char message[760]; /* One line: the cause, then the way out. */
};

#endif
