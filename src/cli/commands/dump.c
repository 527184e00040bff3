/* A capture as it is: its records, its packets, or the ranges of code that ran. */
#include <inttypes.h>

#include "analysis/cursor/attribution.h"
#include "analysis/input/functions.h"
#include "cli/commands.h"
#include "cli/read.h"

#define PACKET_BYTES_SHOWN 12
#define RANGE_LINE_MAX	   64

struct settings {
	bool records, packets, ranges;
};

struct dumper {
	struct sl_attribution attribution;
	uint64_t packets;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 0, "records", NULL, cli_set_flag, AT(records), "the records of the file (the default)" },
	{ 0, "packets", NULL, cli_set_flag, AT(packets), "TRACE_ID OFFSET BYTES MEANING" },
	{ 0, "ranges", NULL, cli_set_flag, AT(ranges), "TRACE_ID START END INSTRUCTIONS" },
	{ 0 },
};

/* There is no point in going on when the output has gone; main() says why. */
static enum sl_status output_status(void)
{
	return ferror(stdout) ? SL_E_SYSTEM : SL_OK;
}

static enum sl_status print_record(void *unused, const char *line, struct sl_error *err)
{
	(void)unused;
	(void)err;
	cli_put_text(stdout, line);
	putchar('\n');
	return output_status();
}

static uint32_t trace_id_of(const struct sl_attribution *attribution, uint32_t stream)
{
	return attribution->capture->tracers.items[stream].source.trace_id;
}

static enum sl_status print_packet(void *user, uint32_t stream, uint64_t offset,
				   const uint8_t *bytes, size_t size, const char *text)
{
	struct dumper *dumper = SL_CONTAINER_OF(user, struct dumper, attribution);
	char hex[2 * PACKET_BYTES_SHOWN + 1] = "";

	for (size_t i = 0; i < SL_MIN(size, PACKET_BYTES_SHOWN); i++)
		snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
	printf("%2x %8" PRIx64 "  %-*s%s %s\n", trace_id_of(user, stream), offset,
	       2 * PACKET_BYTES_SHOWN, hex, size > PACKET_BYTES_SHOWN ? "+" : " ", text);
	dumper->packets++;
	return output_status();
}

/* Writes backwards from @end, and returns the start. printf() would take most of the time. */
static inline char *put_number(char *end, uint64_t value, unsigned int base, char separator)
{
	*--end = separator;
	do
		*--end = "0123456789abcdef"[value % base];
	while (value /= base);
	return end;
}

static enum sl_status print_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				   size_t count)
{
	uint32_t trace_id = trace_id_of(user, stream);
	char line[RANGE_LINE_MAX], *end = line + sizeof(line);

	for (const struct sl_range *range = ranges; range < ranges + count; range++) {
		char *start = put_number(end, range->instructions, 10, '\n');

		start = put_number(start, range->start + range->size, 16, ' ');
		start = put_number(start, range->start, 16, ' ');
		start = put_number(start, trace_id, 16, ' ');
		if (range->region->owner == SL_OWNER_SELECTED)
			fwrite_unlocked(start, 1, (size_t)(end - start), stdout);
	}
	return output_status();
}

static void print_gap(const struct sl_trace_event *event)
{
	printf("gap: %s", sl_gap_name(event->number));
	if (event->number != SL_GAP_NO_IMAGE)
		return;
	printf(" at %" PRIx64 " in ", event->value);
	cli_put_text(stdout, sl_image_name(event->image));
}

static void print_context(struct sl_attribution *attribution,
			  const struct sl_trace_context *context)
{
	const struct sl_thread *thread = sl_attribution_thread(attribution, context);

	printf("context: EL%u%s", context->level, context->secure ? " secure" : "");
	if (context->has_id)
		printf(" id=%#x", context->id);
	if (context->has_vmid)
		printf(" vmid=%#x", context->vmid);
	if (thread) {
		printf(" thread=%d/%d ", thread->process->pid, thread->tid);
		cli_put_text(stdout, thread->name);
	}
}

static void print_meaning(struct sl_attribution *attribution, const struct sl_trace_event *event)
{
	static const char *const transactions[] = { "start", "commit", "fail" };

	switch (event->kind) {
	case SL_TRACE_BREAK:
		fputs("trace on", stdout);
		break;
	case SL_TRACE_GAP:
		print_gap(event);
		break;
	case SL_TRACE_UNKNOWN_PATH:
		printf("unknown path: %u instructions from %" PRIx64, event->number, event->value);
		break;
	case SL_TRACE_CONTEXT:
		print_context(attribution, event->context);
		break;
	case SL_TRACE_EXCEPTION:
		printf("exception: type=%u return=%" PRIx64, event->number, event->value);
		break;
	case SL_TRACE_HANDLER:
		printf("handler: address=%" PRIx64, event->value);
		break;
	case SL_TRACE_TIMESTAMP:
		printf("timestamp: value=%" PRIu64, event->value);
		break;
	case SL_TRACE_CYCLES:
		printf("cycles: count=%" PRIu64, event->value);
		break;
	case SL_TRACE_SIGNAL:
		printf("event: mask=%#x", event->number);
		break;
	case SL_TRACE_TRANSACTION:
		printf("transaction: %s", transactions[event->number % SL_COUNT(transactions)]);
		break;
	case SL_TRACE_INSTRUMENTATION:
		printf("instrumentation: EL%u value=%#" PRIx64, event->number, event->value);
		break;
	}
}

static enum sl_status print_event(void *user, const struct sl_trace_event *event)
{
	printf("# %x ", trace_id_of(user, event->context->stream));
	print_meaning(user, event);
	putchar('\n');
	return output_status();
}

static enum sl_status dump_trace(struct sl_capture *capture, const struct sl_input *input,
				 bool packets, struct sl_account *account, struct sl_error *err)
{
	struct sl_decoder_options decoding = { .on_ranges = print_ranges, .on_event = print_event };
	struct dumper dumper = { .attribution = { .capture = capture, .input = input } };
	enum sl_status status;

	if (packets)
		decoding = (struct sl_decoder_options){ .on_packet = print_packet };
	status = sl_attribution_decode(&dumper.attribution, decoding, account, err);
	if (status == SL_OK && !dumper.packets)
		status = sl_account_check(account, err);
	sl_attribution_free(&dumper.attribution);
	return status;
}

static enum sl_status dump_capture(struct sl_capture *capture, const struct sl_input *input,
				   const struct settings *settings, struct sl_account *account,
				   struct sl_error *err)
{
	SL_TRY(sl_account_add_capture(account, capture, err));
	if (!settings->packets && !settings->ranges) {
		SL_TRY(sl_capture_records(capture, print_record, NULL, err));
		return sl_spe_list_records(capture, print_record, NULL, err);
	}
	if (settings->packets && capture->spe.pieces.count)
		return sl_spe_list_packets(capture, print_record, NULL, err);
	if (capture->stored)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, capture->path);
	if (capture->samples && !capture->pieces.count)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "%s holds samples, but no CoreSight trace; use --records",
			       capture->path);
	account->samples = 0; /* They do not make up for trace that gives nothing. */
	if (!capture->pieces.count)
		return sl_account_check(account, err);
	return dump_trace(capture, input, settings->packets, account, err);
}

static int dump(struct cli_read *read, const struct settings *settings)
{
	struct sl_capture *capture = NULL;
	struct sl_account account = { 0 };
	struct sl_error err;
	int status = CLI_OK;

	read->input.progress.show = NULL;
	if (sl_capture_open(read->input.paths[0], &read->input.read, &capture, &err) == SL_OK &&
	    dump_capture(capture, &read->input, settings, &account, &err) == SL_OK) {
		fflush(stdout);
		/* A list of records is whole whatever they say. */
		if (settings->packets || settings->ranges || sl_account_has_loss(&account))
			sl_statement_warn(&account, &cli_log);
		status = cli_read_status(read, sl_account_has_loss(&account));
	} else if (fflush(stdout) == 0 && !ferror(stdout)) {
		status = cli_read_fail(read, &err);
	}
	sl_account_free(&account);
	sl_capture_close(capture);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "What to list", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[--records | --packets | --ranges] [OPTIONS] [CAPTURE]",
		.description =
			"Lists what a capture holds. Among ranges, other lines start with #.",
		.groups = groups,
	};
	int status;
	char **captures = cli_parse(&syntax, argc, argv, &status);

	if (captures && settings.records + settings.packets + settings.ranges > 1) {
		cli_say("give only one of --records, --packets and --ranges");
		status = CLI_USAGE;
	} else if (captures && captures[0] && captures[1]) {
		cli_say("dump takes one capture; run it once for each");
		status = CLI_USAGE;
	} else if (captures) {
		struct sl_error err;

		status = cli_read_start(&read, captures, &err) == SL_OK
				 ? dump(&read, &settings)
				 : cli_read_fail(&read, &err);
	}
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_dump = { "dump", "list a capture's records, packets or ranges", run };
