/*
 * What people type. The first byte says what it is: e for events, t a trigger, f filters, c CPUs,
 * s a size, and anything else a time.
 */
#include "base/parse.h"
#include "fuzz.h"
#include "session/trace/filters.h"
#include "session/trace/triggers.h"

/* Brought up once, as that takes far longer than any parse. Its program is never started. */
static const struct sl_target *board(void)
{
	static char *const argv[] = { GUESTS "/loops", NULL };
	static const struct sl_target_options options = { .board = "quad", .argv = argv };
	static struct sl_target target;

	if (!target.kernel)
		require(sl_target_init(&target, &options, NULL) == SL_OK, "the board comes up");
	return &target;
}

static enum sl_status parse_value(char kind, const char *text, struct trial *trial)
{
	struct sl_cpuset cpus;

	if (kind == 's')
		return sl_parse_size(text, &trial->found, &trial->err);
	if (kind != 'c')
		return sl_parse_time(text, &trial->found, &trial->err);
	SL_TRY(sl_cpuset_parse(text, &cpus, &trial->err));
	trial->found = (uint64_t)sl_cpuset_count(&cpus);
	return SL_OK;
}

static enum sl_status parse(char kind, const char *text, struct trial *trial)
{
	struct sl_program_files files = { .target = board() };
	struct sl_buffer filters = { 0 };
	sl_event_list events = { 0 };
	enum sl_status status;

	if (kind == 'e')
		status = sl_events_parse(&files.target->pmus, text, &events, &trial->err);
	else if (kind == 't')
		status = sl_trigger_parse(&files, text, &events, &trial->err);
	else if (kind == 'f')
		status = sl_filters_resolve(&files, text, &filters, &trial->err);
	else
		status = parse_value(kind, text, trial);
	trial->found += events.count + filters.size;
	sl_events_free(&events);
	sl_buffer_free(&filters);
	sl_program_files_free(&files);
	return status;
}

enum sl_status fuzz_syntax(struct trial *trial)
{
	char *text = strndup((const char *)trial->input.data, trial->input.size);
	enum sl_status status;

	if (!text)
		return sl_fail_memory(&trial->err);
	status = parse(*text, *text ? text + 1 : text, trial);
	free(text);
	return status;
}
