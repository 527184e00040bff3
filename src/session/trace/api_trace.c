/* The public way to trace: sightline/trace.h. */
#include <sightline/trace.h>

#include <signal.h>

#include "base/clock.h"
#include "base/locale.h"
#include "base/sized.h"
#include "session/trace/run.h"

struct sl_tracing {
	struct sl_trace_program_options given;
	SL_VEC(char *) argv, texts; /* Copies, as the caller's are only borrowed for the start. */
	locale_t callers_locale;    /* During a call. */
	struct sl_log log;
	struct sl_requests requests;
	struct sl_target_options where;
	struct sl_trace_options how;
	struct sl_target target;
	struct sl_trace_run run;
	bool started;
	struct sl_error failure; /* That ended the run, for every later poll. */
};

static void warn_caller(void *context, const char *message)
{
	const struct sl_tracing *tracing = context;
	locale_t ours = uselocale(tracing->callers_locale);

	if (tracing->given.on_warning)
		tracing->given.on_warning(tracing->given.user, message);
	uselocale(ours);
}

static bool copy_text(struct sl_tracing *tracing, const char *text, char **copy)
{
	*copy = text ? strdup(text) : NULL;
	if (!text || (*copy && sl_vec_push(&tracing->texts, *copy)))
		return true;
	free(*copy);
	return false;
}

static bool copy_texts(struct sl_tracing *tracing, char *const *argv)
{
	struct sl_trace_program_options *given = &tracing->given;
	const char **options[] = { &given->output,	&given->board,	   &given->sysroot,
				   &given->event,	&given->sink,	   &given->filter,
				   &given->only,	&given->resume_on, &given->pause_on,
				   &given->snapshot_on, &given->core,	   &given->timing };
	char *copy;

	for (size_t i = 0; i < SL_COUNT(options); i++) {
		if (!copy_text(tracing, *options[i], &copy))
			return false;
		*options[i] = copy;
	}
	do {
		if (!copy_text(tracing, *argv, &copy) || !sl_vec_push(&tracing->argv, copy))
			return false;
	} while (*argv++);
	return true;
}

/* A list that borrows its one text, or is empty. */
static sl_texts list_of(const char **text)
{
	return (sl_texts){ .items = text, .count = *text != NULL };
}

static void translate_options(struct sl_tracing *tracing)
{
	struct sl_trace_program_options *given = &tracing->given;

	tracing->log = (struct sl_log){ warn_caller, tracing };
	tracing->where = (struct sl_target_options){
		.board = given->board,
		.core = given->core,
		.timing = given->timing,
		.sysroot = given->sysroot,
		.argv = tracing->argv.items,
		.requests = &tracing->requests,
		.log = &tracing->log,
		.copies = true,
	};
	tracing->how = (struct sl_trace_options){
		.output = given->output,
		.sink = given->sink,
		.events = list_of(&given->event),
		.filters = list_of(&given->filter),
		.only = list_of(&given->only),
		.resume_on = list_of(&given->resume_on),
		.pause_on = list_of(&given->pause_on),
		.snapshot_on = list_of(&given->snapshot_on),
	};
}

/* The kernel would then discard the program's status, and could give its pid to another. */
static bool children_are_reaped_for_us(void)
{
	struct sigaction action;

	return sigaction(SIGCHLD, NULL, &action) == 0 &&
	       (action.sa_handler == SIG_IGN || action.sa_flags & SA_NOCLDWAIT);
}

static enum sl_status start(struct sl_tracing *tracing, char *const *argv,
			    const struct sl_trace_program_options *options, struct sl_error *err)
{
	SL_TRY(sl_sized_import(&tracing->given, sizeof(tracing->given), options, err));
	if (children_are_reaped_for_us())
		return sl_fail(
			err, SL_E_INVALID,
			"SIGCHLD is ignored, so the program's end would go unseen; restore its default action first");
	if (!copy_texts(tracing, argv))
		return sl_fail_memory(err);
	translate_options(tracing);
	SL_TRY(sl_target_init(&tracing->target, &tracing->where, err));
	sl_kernel_keep_limits(tracing->target.kernel);
	SL_TRY(sl_trace_start(&tracing->run, &tracing->target, &tracing->how, err));
	tracing->started = true;
	return SL_OK;
}

enum sl_status sl_tracing_start(char *const *argv, const struct sl_trace_program_options *options,
				struct sl_tracing **tracing, struct sl_error *err)
{
	struct sl_tracing *fresh = calloc(1, sizeof(*fresh));
	enum sl_status status;

	if (!fresh)
		return sl_fail_memory(err);
	fresh->callers_locale = sl_locale_enter();
	status = start(fresh, argv, options, err);
	sl_locale_leave(fresh->callers_locale);
	if (status == SL_OK)
		*tracing = fresh;
	else
		sl_tracing_free(fresh);
	return status;
}

enum sl_status sl_tracing_poll(struct sl_tracing *tracing, int milliseconds, bool *ended,
			       struct sl_error *err)
{
	uint64_t deadline = milliseconds < 0 ? UINT64_MAX
					     : sl_clock_now(CLOCK_MONOTONIC) +
						       (uint64_t)milliseconds * SL_MILLISECOND;

	tracing->callers_locale = sl_locale_enter();
	for (bool late = false; !tracing->run.ended && !late;
	     late = sl_clock_now(CLOCK_MONOTONIC) >= deadline)
		tracing->failure.status = sl_trace_step(&tracing->run, &tracing->failure);
	sl_locale_leave(tracing->callers_locale);
	if (ended)
		*ended = tracing->run.ended;
	if (tracing->failure.status != SL_OK && err)
		*err = tracing->failure;
	return tracing->failure.status;
}

void sl_tracing_cancel(struct sl_tracing *tracing)
{
	tracing->requests.pass_on = SIGTERM;
	tracing->requests.stops = 1;
}

int sl_tracing_wait_status(const struct sl_tracing *tracing)
{
	return tracing->run.result.totals.wait_status;
}

void sl_tracing_free(struct sl_tracing *tracing)
{
	if (!tracing)
		return;
	if (tracing->started) {
		tracing->requests = (struct sl_requests){ .stops = 1, .pass_on = SIGKILL };
		sl_tracing_poll(tracing, -1, NULL, NULL);
	}
	sl_trace_run_free(&tracing->run);
	sl_target_free(&tracing->target);
	SL_VEC_EACH(text, &tracing->texts)
		free(*text);
	sl_vec_free(&tracing->texts);
	sl_vec_free(&tracing->argv);
	free(tracing);
}

enum sl_status sl_trace_program(char *const *argv, const struct sl_trace_program_options *options,
				int *wait_status, struct sl_error *err)
{
	struct sl_tracing *tracing;
	enum sl_status status;

	SL_TRY(sl_tracing_start(argv, options, &tracing, err));
	status = sl_tracing_poll(tracing, -1, NULL, err);
	if (status == SL_OK && wait_status)
		*wait_status = sl_tracing_wait_status(tracing);
	sl_tracing_free(tracing);
	return status;
}
