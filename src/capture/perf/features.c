/* The feature sections of a perf.data file. All are optional, and a damaged one is ignored. */
#include "capture/perf/reader.h"

static const char *take_string(struct sl_scanner *body)
{
	struct sl_scanner padded = sl_take_part(body, sl_take32(body));

	return sl_take_text(&padded);
}

static enum sl_status read_string(char **field, struct sl_scanner body, struct sl_error *err)
{
	const char *text = take_string(&body);

	return *text ? sl_capture_set_text(field, text, SL_PERF_MAX_TEXT, err) : SL_OK;
}

static enum sl_status read_architecture(struct sl_perf_reader *reader, struct sl_scanner body,
					struct sl_error *err)
{
	static const struct {
		const char *prefix;
		uint16_t machine;
	} machines[] = {
		{ "aarch64", EM_AARCH64 }, { "arm64", EM_AARCH64 }, { "armv8", EM_AARCH64 },
		{ "arm", EM_ARM },	   { "x86_64", EM_X86_64 }, { "i686", EM_386 },
	};
	char **name = &reader->capture->origin.architecture;

	SL_TRY(read_string(name, body, err));
	for (size_t i = 0; *name && !reader->machine && i < SL_COUNT(machines); i++)
		if (strncmp(*name, machines[i].prefix, strlen(machines[i].prefix)) == 0)
			reader->machine = machines[i].machine;
	return SL_OK;
}

static enum sl_status read_command(struct sl_perf_reader *reader, struct sl_scanner body,
				   struct sl_error *err)
{
	struct sl_buffer line = { 0 };
	enum sl_status status;

	for (uint32_t words = sl_take32(&body); words && body.left && line.size < SL_PERF_MAX_TEXT;
	     words--) {
		const char *word = take_string(&body);

		sl_buffer_printf(&line, "%s%s", line.size ? " " : "", word);
	}
	status = sl_buffer_check(&line, err);
	if (status == SL_OK && line.size)
		status = sl_capture_set_text(&reader->capture->origin.command, line.data,
					     SL_PERF_MAX_TEXT, err);
	sl_buffer_free(&line);
	return status;
}

/* Events are described in the order of their attrs. Where those were lost, these stand in. */
static enum sl_status read_event_names(struct sl_perf_reader *reader, struct sl_scanner body,
				       struct sl_error *err)
{
	uint32_t count = sl_take32(&body), attr_size = sl_take32(&body);
	bool attrs_lost = !reader->layouts.count && !reader->is_pipe;

	for (uint32_t i = 0; i < count; i++) {
		struct sl_scanner attr = sl_take_part(&body, attr_size);
		uint64_t id_count = sl_take32(&body);
		const char *name = take_string(&body);
		struct sl_scanner ids = sl_take_part(&body, id_count * sizeof(uint64_t));

		if (body.overrun)
			break;
		if (attrs_lost)
			SL_TRY(sl_perf_add_event(reader, attr, ids, err));
		if (i < reader->layouts.count && *name)
			SL_TRY(sl_capture_set_text(&reader->capture->events.items[i].name, name,
						   SL_PERF_MAX_TEXT, err));
	}
	return SL_OK;
}

static enum sl_status read_simpleperf_feature(struct sl_perf_reader *reader, uint64_t feature,
					      struct sl_scanner body, struct sl_error *err)
{
	switch (feature) {
	case SL_FEATURE_SIMPLEPERF_META:
		return sl_simpleperf_read_meta(reader, body, err);
	case SL_FEATURE_SIMPLEPERF_FILE:
		reader->simpleperf_files = body;
		break;
	case SL_FEATURE_SIMPLEPERF_FILE2:
		reader->simpleperf_files2 = body;
		break;
	case SL_FEATURE_SIMPLEPERF_INIT_MAP:
		if (!sl_vec_push(&reader->segments,
				 (struct sl_perf_segment){ .bytes = { body.at, body.left } }))
			return sl_fail_memory(err);
		break;
	default:
		return SL_OK;
	}
	reader->from_simpleperf = true;
	return SL_OK;
}

enum sl_status sl_perf_read_feature(struct sl_perf_reader *reader, uint64_t feature,
				    struct sl_scanner body, struct sl_error *err)
{
	struct sl_origin *origin = &reader->capture->origin;

	switch (feature) {
	case SL_FEATURE_BUILD_ID:
		return sl_perf_read_build_ids(reader, body, err);
	case SL_FEATURE_HOSTNAME:
		return read_string(&origin->host, body, err);
	case SL_FEATURE_OS_RELEASE:
		return read_string(&origin->kernel, body, err);
	case SL_FEATURE_VERSION:
		return read_string(&origin->recorder, body, err);
	case SL_FEATURE_ARCH:
		return read_architecture(reader, body, err);
	case SL_FEATURE_CPU_DESC:
		return read_string(&origin->cpu, body, err);
	case SL_FEATURE_CPU_ID:
		origin->midr = reader->midr = (uint32_t)strtoull(take_string(&body), NULL, 16);
		return SL_OK;
	case SL_FEATURE_CMDLINE:
		return read_command(reader, body, err);
	case SL_FEATURE_EVENT_DESC:
		return read_event_names(reader, body, err);
	default:
		return read_simpleperf_feature(reader, feature, body, err);
	}
}
