#include "analysis/input/statement.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define IMAGES_NAMED 5

/* A clause is .plain, or else has its detail between .before and .after. */
static const struct {
	const char *plain, *before, *after;
} clauses[SL_REASONS] = {
	[SL_REASON_DROPPED_CPUS] = { "some CPUs were dropped, and what ran there is missing",
				     "CPU ", " was dropped, and what ran there is missing" },
	[SL_REASON_GAPS] = { .plain = "it has gaps" },
	[SL_REASON_UNCLAIMED] = { .plain = "some trace belongs to no known tracer" },
	[SL_REASON_THROTTLED] = { .plain = "the kernel throttled an event" },
	[SL_REASON_SNAPSHOT] = { .plain = "it is a snapshot, which keeps only the newest data" },
	[SL_REASON_WINDOWS] = { "it was traced in windows", "it was traced in windows (", ")" },
	[SL_REASON_DUTY] = { "it was traced in periodic windows",
			     "it was traced in periodic windows (", ")" },
	[SL_REASON_FILTER] = { "it was filtered", "it was filtered (", ")" },
	[SL_REASON_CPUS] = { "only some CPUs were in scope", "only CPU ", " was in scope" },
	[SL_REASON_THREADS] = { .plain =
					"threads or processes that the program started were out of scope" },
	[SL_REASON_LATE_START] = { .plain = "recording began after the program had started" },
	[SL_REASON_DUMP] = { .plain =
				     "it is a dump of trace buffers, which may hold any part of the run" },
	[SL_REASON_SELECTION] = { .plain = "only some threads, CPUs or times were selected" },
	[SL_REASON_MISSING_IMAGES] = { .plain =
					       "samples have no names where an image is missing or does not match" },
};

SL_PRINTF(2, 3) static void add(struct sl_statement *statement, const char *format, ...)
{
	const size_t size = strlen(statement->text);
	va_list values;

	va_start(values, format);
	vsnprintf(statement->text + size, sizeof(statement->text) - size, format, values);
	va_end(values);
}

static void add_gaps(struct sl_statement *statement, const uint64_t *gaps)
{
	static const char *const causes[SL_GAP_CAUSES] = { [SL_GAP_OVERFLOW] = "overflow",
							   [SL_GAP_LOST] = "lost",
							   [SL_GAP_NO_IMAGE] = "no image",
							   [SL_GAP_CORRUPT] = "corrupt" };
	bool any = false;

	for (size_t cause = 0; cause < SL_GAP_CAUSES; cause++) {
		if (gaps[cause])
			add(statement, "%s%" PRIu64 " %s", any ? ", " : " (", gaps[cause],
			    causes[cause]);
		any |= gaps[cause] != 0;
	}
	add(statement, "%s", any ? ")" : "");
}

static void add_sampled_images(struct sl_statement *statement, const struct sl_account *account)
{
	const size_t start = strlen(statement->text);
	size_t count = 0;

	SL_VEC_EACH(missing, &account->missing)
		if (missing->sampled && count++ < IMAGES_NAMED)
			add(statement, "%s%.*s", count > 1 ? ", " : " (", SL_MAX_DETAIL,
			    missing->image->name);
	if (count > IMAGES_NAMED)
		add(statement, " and %zu more", count - IMAGES_NAMED);
	add(statement, "%s", count ? ")" : "");
	for (char *at = statement->text + start; *at; at++)
		if (*at < ' ' || *at > '~')
			*at = '?';
}

struct sl_statement sl_statement_clause(const struct sl_account *account, enum sl_reason reason)
{
	const char *detail = account->stated.details[reason];
	struct sl_statement clause = { "" };

	if (*detail && clauses[reason].before)
		add(&clause, "%s%s%s", clauses[reason].before, detail, clauses[reason].after);
	else
		add(&clause, "%s", clauses[reason].plain);
	if (reason == SL_REASON_GAPS)
		add_gaps(&clause, account->total.gaps);
	if (reason == SL_REASON_MISSING_IMAGES)
		add_sampled_images(&clause, account);
	return clause;
}

/* A part is never rounded to all, or to nothing. */
static void add_share(struct sl_statement *statement, double percent)
{
	if (percent > 99.9)
		add(statement, "over 99.9%%");
	else if (percent < 0.01)
		add(statement, "under 0.01%%");
	else
		add(statement, "%.*f%%", percent < 1 ? 2 : 1, percent);
}

struct sl_statement sl_statement_of(const struct sl_account *account)
{
	const uint32_t reasons = sl_account_reasons(account);
	const double share = sl_account_share(account);
	struct sl_statement statement = { "" };
	const char *separator = ": ";

	add(&statement, "%s", reasons ? "partial" : "whole");
	if (!reasons && account->any_inferred)
		add(&statement, ", as far as it says");
	if (reasons && share > 0 && share < 1) {
		add(&statement, ", with ");
		add_share(&statement, 100 * share);
		add(&statement, " of the instructions that ran");
	}
	for (enum sl_reason reason = 0; reason < SL_REASONS; reason++) {
		if (!(reasons & SL_BIT(reason)))
			continue;
		add(&statement, "%s%s", separator, sl_statement_clause(account, reason).text);
		separator = "; ";
	}
	return statement;
}

void sl_statement_warn(const struct sl_account *account, const struct sl_log *log)
{
	if (sl_account_has_loss(account))
		sl_warn(log, "the result is incomplete because the capture is %s; %s",
			sl_statement_of(account).text, sl_account_advice(account));
	else if (account->missing.count)
		sl_warn(log, "the capture is %s; %s", sl_statement_of(account).text,
			sl_account_advice(account));
	else if (sl_account_reasons(account))
		sl_warn(log, "the capture is %s", sl_statement_of(account).text);
}

struct sl_statement sl_statement_of_model(const struct sl_account *account, const char *adjective)
{
	const char *core = strcmp(adjective, "modelled") == 0 ? account->origin.core : NULL;
	struct sl_statement words;

	snprintf(words.text, sizeof(words.text), "%s%s%s", adjective, core ? " for " : "",
		 core ? core : "");
	for (char *letter = words.text; *letter; letter++)
		if (*letter < ' ' || *letter > '~')
			*letter = '?';
	return words;
}
