/* The public way to trace: sightline/trace.h. */
#include <sightline/trace.h>

#include <signal.h>

#include "base/locale.h"
#include "base/sized.h"
#include "session/trace/trace.h"

/* A list that borrows its one text, or is empty. */
static sl_texts list_of(const char **text)
{
	return (sl_texts){ .items = text, .count = *text != NULL };
}

struct caller {
	const struct sl_trace_program_options *options;
	locale_t locale;
};

static void warn_caller(void *context, const char *message)
{
	const struct caller *caller = context;
	locale_t ours = uselocale(caller->locale);

	if (caller->options->on_warning)
		caller->options->on_warning(caller->options->user, message);
	uselocale(ours);
}

static enum sl_status trace(char *const *argv, struct sl_trace_program_options *given,
			    struct sl_trace_result *result, struct sl_error *err)
{
	struct caller caller = { given, sl_locale_enter() };
	const struct sl_log log = { warn_caller, &caller };
	const struct sl_target_options where = {
		.board = given->board,
		.core = given->core,
		.timing = given->timing,
		.sysroot = given->sysroot,
		.argv = argv,
		.log = &log,
		.copies = true,
	};
	const struct sl_trace_options how = {
		.output = given->output ? given->output : SL_DEFAULT_CAPTURE,
		.sink = given->sink,
		.events = list_of(&given->event),
		.filters = list_of(&given->filter),
		.only = list_of(&given->only),
		.resume_on = list_of(&given->resume_on),
		.pause_on = list_of(&given->pause_on),
		.snapshot_on = list_of(&given->snapshot_on),
	};
	struct sl_target target;
	enum sl_status status = sl_target_init(&target, &where, err);

	if (status == SL_OK) {
		sl_kernel_keep_limits(target.kernel);
		status = sl_trace(&target, &how, result, err);
	}
	sl_target_free(&target);
	sl_locale_leave(caller.locale);
	return status;
}

/* The kernel would then discard the program's status, and could give its pid to another. */
static bool children_are_reaped_for_us(void)
{
	struct sigaction action;

	return sigaction(SIGCHLD, NULL, &action) == 0 &&
	       (action.sa_handler == SIG_IGN || action.sa_flags & SA_NOCLDWAIT);
}

enum sl_status sl_trace_program(char *const *argv, const struct sl_trace_program_options *options,
				int *wait_status, struct sl_error *err)
{
	struct sl_trace_program_options given;
	struct sl_trace_result result;

	SL_TRY(sl_sized_import(&given, sizeof(given), options, err));
	if (children_are_reaped_for_us())
		return sl_fail(
			err, SL_E_INVALID,
			"SIGCHLD is ignored, so the program's end would go unseen; restore its default action first");
	SL_TRY(trace(argv, &given, &result, err));
	if (wait_status)
		*wait_status = result.totals.wait_status;
	return SL_OK;
}
