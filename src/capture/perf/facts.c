/* The facts of a perf.data file: those that it states, or else what its header lets us infer. */
#include "capture/perf/reader.h"

enum sl_status sl_perf_read_fact(struct sl_capture *capture, struct sl_scanner body,
				 struct sl_error *err)
{
	const char *name = sl_take_text(&body), *value = sl_take_text(&body);

	if (body.overrun)
		return SL_OK;
	SL_TRY(sl_check_limit(capture->path, capture->facts.count + 1, SL_MAX_CAPTURE_FACTS,
			      "facts", err));
	return sl_facts_add(&capture->facts, name, value, err);
}

static enum sl_status join_arguments(struct sl_capture *capture, struct sl_error *err)
{
	struct sl_buffer line = { 0 };
	enum sl_status status;

	SL_VEC_EACH(fact, &capture->facts)
		if (strcmp(fact->name, SL_FACT_ARGUMENT) == 0 && line.size < SL_PERF_MAX_TEXT)
			sl_buffer_printf(&line, "%s%s", line.size ? " " : "", fact->value);
	status = sl_buffer_check(&line, err);
	if (status == SL_OK && line.size)
		status = sl_capture_set_text(&capture->origin.program, line.data, SL_PERF_MAX_TEXT,
					     err);
	sl_buffer_free(&line);
	return status;
}

static enum sl_status apply_stated(struct sl_capture *capture, struct sl_error *err)
{
	const char *board = sl_facts_find(&capture->facts, SL_FACT_BOARD);
	struct sl_origin *origin = &capture->origin;

	if (board)
		SL_TRY(sl_capture_set_text(&origin->board, board, SL_PERF_MAX_TEXT, err));
	SL_TRY(join_arguments(capture, err));
	/* A program that records through the library has no command line of ours. */
	if (!origin->command && origin->program)
		return sl_capture_set_text(&origin->command, origin->program, SIZE_MAX, err);
	return SL_OK;
}

/* perf states no facts, nor did Sightline 0.1. APC and exports state only some. */
static enum sl_status infer(const struct sl_perf_reader *reader, struct sl_error *err)
{
	const size_t prefix = strlen(SL_PERF_VIRTUAL_BOARD);
	struct sl_origin *origin = &reader->capture->origin;
	const char *dashes = origin->command ? strstr(origin->command, " -- ") : NULL;

	if (dashes)
		SL_TRY(sl_capture_set_text(&origin->program, dashes + strlen(" -- "), SIZE_MAX,
					   err));
	if (origin->cpu && strncmp(origin->cpu, SL_PERF_VIRTUAL_BOARD, prefix) == 0)
		return sl_capture_set_text(&origin->board, origin->cpu + prefix, SIZE_MAX, err);
	return SL_OK;
}

enum sl_status sl_perf_settle_facts(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	const char *version = sl_facts_find(&capture->facts, SL_FACT_VERSION);

	if (!version)
		return infer(reader, err);
	if (strcmp(version, SL_FACTS_VERSION) != 0)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s states its facts in version %.8s; it needs a newer Sightline",
			       capture->path, version);
	return apply_stated(capture, err);
}
