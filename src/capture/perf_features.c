/* The feature sections of a perf.data file. All are optional, and a damaged one is ignored. */
#include "capture/perf_reader.h"

#define MAX_COMMAND (4 * SL_KIB)

static const char *take_string(struct sl_cursor *body)
{
	struct sl_cursor padded = sl_take_part(body, sl_take32(body));

	return sl_take_text(&padded);
}

static enum sl_status read_string(char **field, struct sl_cursor body, struct sl_error *err)
{
	const char *text = take_string(&body);

	return *text ? sl_capture_set_text(field, text, MAX_COMMAND, err) : SL_OK;
}

static enum sl_status read_architecture(struct sl_perf_reader *reader, struct sl_cursor body,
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

static enum sl_status read_cpu(struct sl_origin *origin, struct sl_cursor body,
			       struct sl_error *err)
{
	const size_t prefix = strlen(SL_PERF_VIRTUAL_BOARD);

	SL_TRY(read_string(&origin->cpu, body, err));
	if (!origin->cpu || strncmp(origin->cpu, SL_PERF_VIRTUAL_BOARD, prefix) != 0)
		return SL_OK;
	return sl_capture_set_text(&origin->board, origin->cpu + prefix, SIZE_MAX, err);
}

static bool is_filter_option(const char *word)
{
	return strcmp(word, "--filter") == 0 ||
	       strncmp(word, "--filter=", strlen("--filter=")) == 0;
}

/* Address filters are set by an ioctl, so only the command line shows that there were any. */
static enum sl_status read_command(struct sl_capture *capture, struct sl_cursor body,
				   struct sl_error *err)
{
	struct sl_buffer line = { 0 };
	bool in_options = true;
	enum sl_status status;

	for (uint32_t words = sl_take32(&body); words && body.left && line.size < MAX_COMMAND;
	     words--) {
		const char *word = take_string(&body);

		in_options &= strcmp(word, "--") != 0;
		capture->filtered |= in_options && is_filter_option(word);
		sl_buffer_printf(&line, "%s%s", line.size ? " " : "", word);
	}
	status = sl_buffer_check(&line, err);
	if (status == SL_OK && line.size)
		status = sl_capture_set_text(&capture->origin.command, line.data, MAX_COMMAND, err);
	sl_buffer_free(&line);
	return status;
}

/* Events are described in the order of their attrs. Where those were lost, these stand in. */
static enum sl_status read_event_names(struct sl_perf_reader *reader, struct sl_cursor body,
				       struct sl_error *err)
{
	uint32_t count = sl_take32(&body), attr_size = sl_take32(&body);
	bool attrs_lost = !reader->layouts.count && !reader->is_pipe;

	for (uint32_t i = 0; i < count; i++) {
		struct sl_cursor attr = sl_take_part(&body, attr_size);
		uint64_t id_count = sl_take32(&body);
		const char *name = take_string(&body);
		struct sl_cursor ids = sl_take_part(&body, id_count * sizeof(uint64_t));

		if (body.overrun)
			break;
		if (attrs_lost)
			SL_TRY(sl_perf_add_event(reader, attr, ids, err));
		if (i < reader->layouts.count && *name)
			SL_TRY(sl_capture_set_text(&reader->capture->events.items[i].name, name,
						   MAX_COMMAND, err));
	}
	return SL_OK;
}

static uint64_t hash_path(const char *path)
{
	return sl_hash_bytes(path, strlen(path));
}

enum sl_status sl_perf_read_build_id(struct sl_perf_reader *reader, uint16_t misc,
				     struct sl_cursor body, struct sl_error *err)
{
	const unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const size_t fixed =
		offsetof(struct sl_perf_build_id, path) - sizeof(struct perf_event_header);
	const uint8_t *fields = sl_take(&body, fixed), *bytes;
	const char *path = sl_take_text(&body);
	struct sl_map_entry *entry;
	size_t size = SL_BUILD_ID_MAX;

	if (!fields || !*path || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return SL_OK;
	bytes = fields + sizeof(int32_t);
	if (misc & SL_PERF_BUILD_ID_HAS_SIZE)
		size = bytes[SL_BUILD_ID_MAX];
	else /* IDs come in whole words, so a word of zeroes at the end is padding. */
		while (size && !sl_load32(bytes + size - 4))
			size -= 4;
	entry = sl_map_insert(&reader->build_id_of_path, hash_path(path));
	if (!entry || !sl_vec_push(&reader->build_ids, sl_build_id_from(bytes, size)))
		return sl_fail_memory(err);
	entry->value = reader->build_ids.count;
	return sl_check_limit(reader->capture->path, reader->build_ids.count, SL_MAX_CAPTURE_FILES,
			      "build IDs", err);
}

static enum sl_status read_build_ids(struct sl_perf_reader *reader, struct sl_cursor body,
				     struct sl_error *err)
{
	while (body.left) {
		uint16_t misc;

		sl_take32(&body);
		misc = sl_take16(&body);
		SL_TRY(sl_perf_read_build_id(
			reader, misc,
			sl_take_part(&body, sl_take16(&body) - sizeof(struct perf_event_header)),
			err));
	}
	return SL_OK;
}

struct sl_build_id sl_perf_build_id(const struct sl_perf_reader *reader, const char *path)
{
	const struct sl_map_entry *entry = sl_map_find(&reader->build_id_of_path, hash_path(path));

	return entry ? reader->build_ids.items[entry->value - 1] : (struct sl_build_id){ 0 };
}

static enum sl_status read_simpleperf_feature(struct sl_perf_reader *reader, uint64_t feature,
					      struct sl_cursor body, struct sl_error *err)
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
		if (!sl_vec_push(&reader->runs,
				 (struct sl_perf_run){ .bytes = { body.at, body.left } }))
			return sl_fail_memory(err);
		break;
	default:
		return SL_OK;
	}
	reader->from_simpleperf = true;
	return SL_OK;
}

enum sl_status sl_perf_read_feature(struct sl_perf_reader *reader, uint64_t feature,
				    struct sl_cursor body, struct sl_error *err)
{
	struct sl_origin *origin = &reader->capture->origin;

	switch (feature) {
	case SL_FEATURE_BUILD_ID:
		return read_build_ids(reader, body, err);
	case SL_FEATURE_HOSTNAME:
		return read_string(&origin->host, body, err);
	case SL_FEATURE_OS_RELEASE:
		return read_string(&origin->kernel, body, err);
	case SL_FEATURE_VERSION:
		return read_string(&origin->recorder, body, err);
	case SL_FEATURE_ARCH:
		return read_architecture(reader, body, err);
	case SL_FEATURE_CPU_DESC:
		return read_cpu(origin, body, err);
	case SL_FEATURE_CMDLINE:
		return read_command(reader->capture, body, err);
	case SL_FEATURE_EVENT_DESC:
		return read_event_names(reader, body, err);
	default:
		return read_simpleperf_feature(reader, feature, body, err);
	}
}
