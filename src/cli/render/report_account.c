/* The head of a report: where the data came from, and what was lost. */
#include "cli/render/report.h"

#include "analysis/input/statement.h"

#define MISSING_SHOWN 5
#define COMMAND_SHOWN 200

/* Prints a line under @label, which may be empty. The text may come from the capture. */
SL_PRINTF(2, 3) static void say(const char *label, const char *format, ...)
{
	va_list values;

	printf("%s%-9s%s", cli_paint(CLI_BOLD), label, cli_paint(CLI_PLAIN));
	va_start(values, format);
	cli_put_formatted(stdout, format, values);
	va_end(values);
	putchar('\n');
}

static void add_item(struct sl_buffer *list, const char *prefix, const char *text)
{
	if (text)
		sl_buffer_printf(list, "%s%s%s", list->size ? ", " : "", prefix, text);
}

static void print_source(const struct sl_account *account)
{
	const struct sl_origin *origin = &account->origin;
	const struct sl_statement modelled = sl_statement_of_model(account, "modelled");
	struct sl_buffer machine = { 0 };

	add_item(&machine, "", origin->host);
	add_item(&machine, "", origin->cpu ? origin->cpu : origin->architecture);
	add_item(&machine, "Linux ", origin->kernel);
	if (account->any_modelled && account->any_real)
		say("Source", "virtual boards and real machines; cycles and time are partly %s",
		    modelled.text);
	else if (origin->board && origin->untimed && !origin->core)
		say("Source", "virtual board %s, with timing off: instructions are exact",
		    origin->board);
	else if (origin->board)
		say("Source", "virtual board %s: instructions are exact; cycles and time are %s",
		    origin->board, modelled.text);
	else if (origin->core)
		say("Source", "%s; cycles and time are %s", account->format, modelled.text);
	else
		say("Source", "%s", machine.size ? machine.data : account->format);
	cli_buffer_free(&machine);
}

static void print_origin(const struct sl_account *account)
{
	const char *command = account->origin.command;

	if (account->captures > 1)
		say("Capture", "%s and %zu more", account->path, account->captures - 1);
	else
		say("Capture", "%s", account->path);
	say("Status", "%s", sl_statement_of(account).text);
	if (command && account->captures == 1)
		say("Command", "%.*s%s", COMMAND_SHOWN, command,
		    strlen(command) > COMMAND_SHOWN ? "..." : "");
	print_source(account);
}

static void describe_streams(const struct sl_account *account, struct sl_buffer *text)
{
	const char *protocol = "";
	size_t streams = 0;

	SL_VEC_EACH(stream, &account->streams) {
		const char *its = sl_protocol_name(stream->protocol);

		if (stream->protocol != SL_PROTOCOL_NO_FLOW)
			protocol = !streams++ || its == protocol ? its : "mixed";
	}
	if (streams && !account->any_stored)
		sl_buffer_printf(text, "; %zu %s stream%s", streams, protocol, cli_plural(streams));
}

static void print_trace(const struct sl_account *account)
{
	const struct sl_stream_account *total = &account->total;
	struct sl_buffer streams = { 0 };

	describe_streams(account, &streams);
	say("Trace", "%s captured, %s decoded, %s skipped%s", cli_bytes(account->trace_bytes).text,
	    cli_bytes(total->bytes - total->skipped).text, cli_bytes(total->skipped).text,
	    sl_buffer_text(&streams));
	cli_buffer_free(&streams);
	say("Ran", "%s instructions, %s taken branches, %s exception%s",
	    cli_count(total->instructions).text, cli_count(total->taken_branches).text,
	    cli_count(total->exceptions).text, cli_plural(total->exceptions));
	if (total->unplaced)
		say("", "and %s more, which the trace counts but gives no path for",
		    cli_count(total->unplaced).text);
}

static void print_unread(const struct sl_account *account)
{
	if (account->unclaimed_bytes && !account->unclaimed_id)
		say("Unread", "%s under trace IDs that no tracer has",
		    cli_bytes(account->unclaimed_bytes).text);
	if (account->unclaimed_id)
		say("Unread", "%s under trace IDs that no tracer has, such as %#x",
		    cli_bytes(account->unclaimed_bytes).text, account->unclaimed_id);
	if (account->no_flow_bytes)
		say("Unread", "%s of STM or ITM trace, which has no program flow",
		    cli_bytes(account->no_flow_bytes).text);
	if (account->foreign_trace)
		say("Unread", "%s of %s", cli_bytes(account->foreign_bytes).text,
		    account->foreign_trace);
}

static void print_capture_losses(const struct sl_capture_losses *losses)
{
	if (losses->cut)
		say("", "the file is cut short, or was never finished");
	if (losses->damaged)
		say("", "%s of the file is damaged", cli_bytes(losses->damaged).text);
	if (losses->missing_trace)
		say("", "%s of trace was announced, but is not in the file",
		    cli_bytes(losses->missing_trace).text);
	if (losses->records)
		say("", "the kernel dropped %s record%s; record with a larger buffer (-m)",
		    cli_count(losses->records).text, cli_plural(losses->records));
	if (losses->samples)
		say("", "%s sample%s lost", cli_count(losses->samples).text,
		    losses->samples == 1 ? " was" : "s were");
	if (losses->throttles)
		say("", "the kernel throttled an event %s time%s; use a longer period",
		    cli_count(losses->throttles).text, cli_plural(losses->throttles));
	if (losses->collisions)
		say("", "SPE's samples collided in %s fragment%s; use a longer period",
		    cli_count(losses->collisions).text, cli_plural(losses->collisions));
	if (losses->truncations)
		say("", "SPE's buffer was full %s time%s; record with a larger buffer (-m)",
		    cli_count(losses->truncations).text, cli_plural(losses->truncations));
}

static void print_gaps(const struct sl_account *account)
{
	const uint64_t *gaps = account->total.gaps;
	size_t shown = SL_MIN(account->missing.count, MISSING_SHOWN);

	if (!(sl_account_reasons(account) & ~SL_BIT(SL_REASON_MISSING_IMAGES)))
		say("Gaps", "none");
	else if (!(sl_account_reasons(account) & SL_LOSS_REASONS))
		say("Gaps", "none in the part that was recorded");
	else
		say("Gaps", "%s overflow, %s lost, %s no image, %s corrupt",
		    cli_count(gaps[SL_GAP_OVERFLOW]).text, cli_count(gaps[SL_GAP_LOST]).text,
		    cli_count(gaps[SL_GAP_NO_IMAGE]).text, cli_count(gaps[SL_GAP_CORRUPT]).text);
	if (sl_completeness_has(&account->stated, SL_REASON_DROPPED_CPUS))
		say("", "%s", sl_statement_clause(account, SL_REASON_DROPPED_CPUS).text);
	print_capture_losses(&account->losses);
	for (size_t i = 0; i < shown; i++)
		say("", "%s: %s",
		    account->missing.items[i].gaps ? cli_count(account->missing.items[i].gaps).text
						   : "samples",
		    sl_missing_reason(account, &account->missing.items[i]));
	if (shown < account->missing.count)
		say("", "and %zu more images, which --json lists", account->missing.count - shown);
	if (account->untimed_exec && gaps[SL_GAP_CORRUPT] > (account->losses.damaged != 0))
		say("",
		    "no clock places an exec in the trace, so what ran before it may be counted "
		    "as the next program's; trace that program by itself");
	if (account->trace_bytes && gaps[SL_GAP_OVERFLOW] + gaps[SL_GAP_LOST] > account->losses.cut)
		say("", "to lose less, %s or use a larger sink",
		    account->any_inferred ? "filter the trace"
					  : "trace less (--filter, --only, --duty)");
}

void cli_print_account(const struct sl_account *account)
{
	print_origin(account);
	if (account->any_tracers)
		print_trace(account);
	if (account->samples || !account->any_tracers)
		say("Samples", "%s", cli_count(account->samples).text);
	print_unread(account);
	print_gaps(account);
}
