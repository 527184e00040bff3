#include "analysis/queries/limits.h"

#include <inttypes.h>
#include <math.h>

#include "image/spelling.h"

#define JUDGE "--fail-above"

/* Parsing */

static enum sl_status parse_percent(const char *text, double *percent, struct sl_error *err)
{
	char *end;

	*percent = strtod(text, &end);
	if (end == text || end[strspn(end, "% ")] || !isfinite(*percent) || *percent < 0)
		return sl_fail(err, SL_E_INVALID,
			       "'%s' is not a percentage; write a limit like 2.5, cycles=2.5 or "
			       "cycles@parse=2.5",
			       text);
	return SL_OK;
}

/* Leaves *@name NULL if there is nothing but blanks from @start to @end. */
static bool copy_name(char **name, const char *start, const char *end)
{
	while (start < end && *start == ' ')
		start++;
	while (start < end && end[-1] == ' ')
		end--;
	return start >= end || (*name = strndup(start, (size_t)(end - start)));
}

/* Events have '=' in their terms and functions in their names, so the last one counts. */
enum sl_status sl_limits_add(sl_limits *limits, const char *text, struct sl_error *err)
{
	const char *equals = strrchr(text, '='), *end = equals ? equals : text;
	const char *at = memchr(text, '@', (size_t)(end - text));
	struct sl_limit *limit;

	if (!sl_vec_extend(limits, limits->count + 1))
		return sl_fail_memory(err);
	limit = sl_vec_last(limits);
	SL_TRY(parse_percent(equals ? equals + 1 : text, &limit->percent, err));
	if (!copy_name(&limit->event, text, at ? at : end) ||
	    (at && !copy_name(&limit->function, at + 1, end)))
		return sl_fail_memory(err);
	if (at && !limit->function)
		return sl_fail(err, SL_E_INVALID, "'%s' has no function after its @", text);
	return SL_OK;
}

void sl_limits_free(sl_limits *limits)
{
	SL_VEC_EACH(limit, limits) {
		free(limit->event);
		free(limit->function);
	}
	sl_vec_free(limits);
}

/* Whether the sides can be judged */

static bool differ(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) != 0 : a != b;
}

struct sl_statement sl_diff_origin(const struct sl_baseline *side)
{
	const struct sl_account *account = side->account;
	const struct sl_origin *origin = &account->origin;
	struct sl_statement words;

	if (!account->any_modelled)
		return (struct sl_statement){ "measured" };
	snprintf(words.text, sizeof(words.text), "%s%s by model %s under QEMU %s",
		 origin->core ? "modelled for " : "counted on a board",
		 origin->core ? origin->core : "", origin->model ? origin->model : "(unknown)",
		 origin->qemu ? origin->qemu : "(unknown)");
	for (char *letter = words.text; *letter; letter++)
		if (*letter < ' ' || *letter > '~')
			*letter = '?';
	return words;
}

/*
 * Even exact counts move with these: libc chooses its routines by the core, and threads take turns
 * by the model's time. That is small beside what one compares two captures for. But it must not
 * pass for a change in the program when one side has been kept for months.
 */
static bool origin_matters(const struct sl_diff *diff)
{
	const struct sl_baseline *before = &diff->sides[SL_BEFORE], *after = &diff->sides[SL_AFTER];

	SL_VEC_EACH(event, &diff->events)
		if (event->modelled)
			return true;
	return before->file || after->file ||
	       (before->capture->stored && before->account->origin.model);
}

const char *sl_diff_mismatch(const struct sl_diff *diff)
{
	const struct sl_account *before = diff->sides[SL_BEFORE].account;
	const struct sl_account *after = diff->sides[SL_AFTER].account;

	if (!origin_matters(diff))
		return NULL;
	if (before->any_modelled != after->any_modelled ||
	    differ(before->origin.core, after->origin.core))
		return "cores";
	if (differ(before->origin.model, after->origin.model))
		return "boards or versions of the model";
	return differ(before->origin.qemu, after->origin.qemu) ? "QEMUs" : NULL;
}

static enum sl_status check_origins(const struct sl_diff *diff, struct sl_error *err)
{
	const struct sl_baseline *before = &diff->sides[SL_BEFORE];
	const char *what = sl_diff_mismatch(diff), *path = before->capture->path;
	const char *command = before->capture->stored ? "export --format profile"
			      : !before->file	      ? NULL
			      : json_object_get(before->file, "baseline")
				      ? "export --format baseline"
				      : "stat --json";

	if (!what)
		return SL_OK;
	if (!command)
		return sl_fail(err, SL_E_LIMIT,
			       "the two sides are of different %s, so " JUDGE " cannot judge them; "
			       "record both here, with the same --board and --core",
			       what);
	return sl_fail(err, SL_E_LIMIT,
		       "the two sides are of different %s, so " JUDGE
		       " cannot judge them; to renew "
		       "the baseline, run the accepted program as this one was run, and save that "
		       "with 'sightline %s -o %s'",
		       what, command, path);
}

/* Another seed fills hash tables and orders threads otherwise, which moves exact counts too. */
static enum sl_status check_seeds(const struct sl_diff *diff, struct sl_error *err)
{
	const struct sl_baseline *before = &diff->sides[SL_BEFORE], *after = &diff->sides[SL_AFTER];

	if (!before->has_seed || !after->has_seed || before->seed == after->seed)
		return SL_OK;
	return sl_fail(err, SL_E_LIMIT,
		       "the two sides are of different seeds, so " JUDGE " cannot judge them; run "
		       "the later one with --repeatable=%" PRIu64 ", as %s was",
		       before->seed, before->capture->path);
}

/* A part of one run says nothing about the whole of another. Both may be narrowed the same way. */
static enum sl_status check_alike(const struct sl_diff *diff, struct sl_error *err)
{
	const struct sl_account *before = diff->sides[SL_BEFORE].account;
	const struct sl_account *after = diff->sides[SL_AFTER].account;
	const uint32_t differing = (before->stated.reasons ^ after->stated.reasons) &
				   (SL_BIT(SL_REASON_WINDOWS) | SL_BIT(SL_REASON_FILTER) |
				    SL_BIT(SL_REASON_CPUS) | SL_BIT(SL_REASON_LATE_START));

	if (!differing)
		return SL_OK;
	return sl_fail(err, SL_E_LIMIT,
		       "%s and %s cover different parts of their runs, so " JUDGE " cannot judge "
		       "them; record both with the same options",
		       before->path, after->path);
}

/* Judging */

static bool is_called(const struct sl_baseline_row *row, const char *name)
{
	if (row->function)
		return sl_function_goes_by(row->function, name);
	return strcmp(name, row->title) == 0 || sl_spells(name, row->name);
}

/* A limit on a function that is not there would pass for ever. Samples may just have missed it. */
static enum sl_status count_function(struct sl_limit_verdict *verdict, struct sl_error *err)
{
	const struct sl_event_diff *event = verdict->event;
	const char *name = verdict->limit->function;
	bool found = false;

	if (!event->has_functions)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "stat's counts have no functions, so %s cannot have a limit; count "
			       "it with 'stat --only', or compare traces",
			       name);
	SL_VEC_EACH(row, &event->functions.all) {
		if (!is_called(row->about, name))
			continue;
		found |= row->side == SL_AFTER || event->sides[SL_AFTER]->kind == SL_SAMPLED;
		for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
			verdict->count[side] =
				sl_weight_sum(verdict->count[side], row->shown[side]);
	}
	if (found)
		return SL_OK;
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"no function called %s has any of the later run's %s, so its limit cannot be "
		"judged; name it as 'sightline report --total' does, and if it is inlined, "
		"build both sides with -g",
		name, sl_diff_event_name(event));
}

static bool covers(const struct sl_limit *limit, const struct sl_event_diff *event)
{
	return !limit->event || sl_names_event(limit->event, sl_diff_event_name(event));
}

/* Of the limits on one thing, one that names the event wins, and then the later. */
static bool applies(const sl_limits *limits, const struct sl_limit *limit,
		    const struct sl_event_diff *event)
{
	SL_VEC_EACH(other, limits)
		if (covers(other, event) && !differ(other->function, limit->function) &&
		    (!other->event == !limit->event ? other > limit : !limit->event))
			return false;
	return covers(limit, event);
}

static enum sl_status judge(const struct sl_limit *limit, const struct sl_event_diff *event,
			    sl_limit_verdicts *verdicts, struct sl_error *err)
{
	struct sl_limit_verdict verdict = { .limit = limit, .event = event };

	if (limit->function)
		SL_TRY(count_function(&verdict, err));
	else
		memcpy(verdict.count, event->count, sizeof(verdict.count));
	verdict.passed = sl_growth(verdict.count) <= limit->percent;
	return sl_vec_push(verdicts, verdict) ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_limits_judge(const sl_limits *limits, const struct sl_diff *diff,
			       sl_limit_verdicts *verdicts, struct sl_error *err)
{
	if (!limits->count)
		return SL_OK;
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		SL_TRY(sl_baseline_check(&diff->sides[side], JUDGE, err));
	SL_TRY(check_alike(diff, err));
	SL_TRY(check_origins(diff, err));
	SL_TRY(check_seeds(diff, err));
	SL_VEC_EACH(event, &diff->events)
		SL_VEC_EACH(limit, limits)
			if (applies(limits, limit, event))
				SL_TRY(judge(limit, event, verdicts, err));
	return SL_OK;
}
