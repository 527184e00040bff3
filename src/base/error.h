/*
 * Raising errors, and warnings that do not stop the work.
 *
 * This room has what any C program needs: errors, containers (vec.h, map.h, buffer.h), reading and
 * writing files, and text. It includes no other room. Its conventions hold everywhere: a function
 * that can fail returns an enum sl_status and fills in a struct sl_error, a struct of all zeroes is
 * an empty container, and nothing prints or exits.
 */
#ifndef SL_BASE_ERROR_H
#define SL_BASE_ERROR_H

#include <errno.h>

#include <sightline/error.h>

#define SL_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))

/* Passes a failure on to the caller. For functions that hold nothing they must release. */
#define SL_TRY(call)                              \
	do {                                      \
		enum sl_status sl_tried = (call); \
		if (sl_tried != SL_OK)            \
			return sl_tried;          \
	} while (0)

/*
 * Each fills in @err and yields its status: "return sl_fail(err, ...)". They are macros so that
 * compilers and analysers can see that the result is never SL_OK.
 */
#define sl_fail(err, status, ...) (sl_error_set(err, status, 0, __VA_ARGS__), (status))
#define sl_fail_memory(err)	  sl_fail(err, SL_E_MEMORY, "out of memory")
/* After a failed system call: appends ": " and the text of errno. */
#define sl_fail_errno(err, ...) (sl_error_set_errno(err, __VA_ARGS__), SL_E_SYSTEM)
/* Where the perf ABI prescribes an errno value, and the message can say more than it does. */
#define sl_refuse(err, errnum, ...) \
	(sl_error_set(err, SL_E_SYSTEM, errnum, __VA_ARGS__), SL_E_SYSTEM)

SL_PRINTF(4, 5)
void sl_error_set(struct sl_error *err, enum sl_status status, int errnum, const char *format, ...);
SL_PRINTF(2, 3) void sl_error_set_errno(struct sl_error *err, const char *format, ...);
/* Puts context and ": " in front of the message that @err already holds. */
SL_PRINTF(2, 3) void sl_error_prefix(struct sl_error *err, const char *format, ...);
/*
 * For work that may fail harmlessly, such as trying a path. Passes @why on if it is a want of
 * memory or descriptors, which says nothing about what was tried. Anything else gives SL_OK.
 */
enum sl_status sl_pass_shortage(const struct sl_error *why, struct sl_error *err);

/* The library never prints: what the user should know goes to the caller's function. */
struct sl_log {
	void (*warn)(void *context, const char *message);
	void *context;
};

/* @log and its function may be NULL. */
SL_PRINTF(2, 3) void sl_warn(const struct sl_log *log, const char *format, ...);

#endif
