/* The perf.data container: file, pipe or directory, packed or not, in either byte order. */
#include <limits.h>
#include <stdio.h>

#include "base/unpack.h"
#include "capture/formats.h"
#include "capture/perf_reader.h"

#define OLD_MAGIC "PERFFILE"

/* What a section holds, as far as the file does. */
static struct sl_cursor section(const struct sl_perf_reader *reader, uint64_t offset, uint64_t size)
{
	size_t start = SL_MIN(offset, reader->file.size), left = reader->file.size - start;

	return (struct sl_cursor){ reader->file.data + start, SL_MIN(size, left), reader->swapped,
				   size > left };
}

static struct sl_cursor take_section(const struct sl_perf_reader *reader, struct sl_cursor *table)
{
	uint64_t offset = sl_take64(table);

	return section(reader, offset, sl_take64(table));
}

static struct sl_cursor rest_of_file(const struct sl_perf_reader *reader, uint64_t offset)
{
	return section(reader, offset, reader->file.size - SL_MIN(offset, reader->file.size));
}

static enum sl_status add_run(struct sl_perf_reader *reader, struct sl_perf_run run,
			      struct sl_error *err)
{
	return sl_vec_push(&reader->runs, run) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status read_attrs(struct sl_perf_reader *reader, struct sl_cursor attrs,
				 uint64_t entry_size, struct sl_error *err)
{
	/* Events do not share their IDs, so together those cannot outgrow the file. */
	size_t room_for_ids = reader->file.size;

	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct sl_perf_section))
		return SL_OK;
	while (attrs.left >= entry_size) {
		struct sl_cursor attr =
			sl_take_part(&attrs, entry_size - sizeof(struct sl_perf_section));
		struct sl_cursor ids = take_section(reader, &attrs);

		if (ids.overrun || ids.left > room_for_ids)
			ids.left = 0;
		room_for_ids -= ids.left;
		SL_TRY(sl_perf_add_event(reader, attr, ids, err));
	}
	return SL_OK;
}

/* A big-endian recorder wrote the bits in words of its own size. Every one sets the host name's. */
static void take_feature_bits(struct sl_cursor *header, uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = sl_take64(header);
	if (!header->swapped || words[0] & SL_BIT64(SL_FEATURE_HOSTNAME) ||
	    !(words[0] >> 32 & SL_BIT64(SL_FEATURE_HOSTNAME)))
		return;
	for (size_t i = 0; i < count; i++)
		words[i] = words[i] << 32 | words[i] >> 32;
}

static enum sl_status read_features(struct sl_perf_reader *reader, struct sl_cursor *header,
				    struct sl_cursor table, struct sl_error *err)
{
	uint64_t bits[SL_PERF_FEATURES / 64];

	take_feature_bits(header, bits, SL_COUNT(bits));
	for (unsigned int feature = 0; feature < SL_PERF_FEATURES; feature++) {
		struct sl_cursor body;

		if (!(bits[feature / 64] & SL_BIT64(feature % 64)))
			continue;
		body = take_section(reader, &table);
		reader->capture->losses.cut |= table.overrun || body.overrun;
		SL_TRY(sl_perf_read_feature(reader, feature, body, err));
	}
	return SL_OK;
}

static enum sl_status read_file_header(struct sl_perf_reader *reader, struct sl_cursor header,
				       uint64_t header_size, struct sl_error *err)
{
	uint64_t entry_size = sl_take64(&header);
	struct sl_cursor attrs = take_section(reader, &header);
	uint64_t offset = sl_take64(&header), size = sl_take64(&header);
	struct sl_cursor data = section(reader, offset, size ? size : UINT64_MAX);

	take_section(reader, &header);
	if (header.overrun)
		return sl_fail(err, SL_E_FORMAT, "%s ends inside its header; record it again",
			       reader->capture->path);
	SL_TRY(read_attrs(reader, attrs, entry_size, err));
	reader->capture->losses.cut = data.overrun;
	if (!data.overrun && header_size >= sizeof(struct sl_perf_header))
		SL_TRY(read_features(reader, &header, rest_of_file(reader, offset + size), err));
	return add_run(reader, (struct sl_perf_run){ { data.at, data.left }, offset, data.overrun },
		       err);
}

static bool has_magic(const struct sl_file *file, uint64_t magic)
{
	return file->size >= sizeof(magic) && sl_load64(file->data) == magic;
}

static enum sl_status read_header(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_cursor header;
	uint64_t size;

	reader->swapped = has_magic(&reader->file, __builtin_bswap64(SL_PERF_MAGIC));
	if (has_magic(&reader->file, sl_load64(OLD_MAGIC)))
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is from a perf older than 3.4; convert it with 'perf inject'",
			       reader->capture->path);
	if (!reader->swapped && !has_magic(&reader->file, SL_PERF_MAGIC))
		return sl_fail(err, SL_E_FORMAT, "%s holds no perf.data", reader->capture->path);
	header = rest_of_file(reader, sizeof(uint64_t));
	size = sl_take64(&header);
	reader->is_pipe = size == SL_PERF_PIPE_HEADER;
	if (!reader->is_pipe)
		return read_file_header(reader, header, size, err);
	return add_run(reader,
		       (struct sl_perf_run){ { header.at, reader->file.size - size }, size, true },
		       err);
}

/* All the packed records of a file continue one stream, and one inner record may straddle two. */
struct unpacker {
	ZSTD_DStream *stream;
	struct sl_spool plain;
};

static enum sl_status unpack_record(struct sl_perf_reader *reader, struct sl_perf_record *record,
				    struct unpacker *unpacker, struct sl_error *err)
{
	struct sl_cursor packed = record->body;
	enum sl_status status;

	if (record->type == SL_RECORD_COMPRESSED2)
		packed = sl_take_part(&record->body, sl_take64(&record->body));
	if (!unpacker->stream)
		unpacker->stream = ZSTD_createDStream();
	if (!unpacker->stream)
		return sl_fail_memory(err);
	reader->simpleperf_packed = reader->from_simpleperf;
	status = sl_unpack_zstd(unpacker->stream, packed.at, packed.left, &unpacker->plain, err);
	if (status != SL_E_FORMAT)
		return status;
	reader->capture->losses.damaged += record->size;
	ZSTD_DCtx_reset(unpacker->stream, ZSTD_reset_session_only);
	return SL_OK;
}

static enum sl_status read_attr_record(struct sl_perf_reader *reader, struct sl_cursor body,
				       struct sl_error *err)
{
	struct sl_cursor fields = body, attr;
	uint32_t size;

	sl_take32(&fields);
	size = sl_take32(&fields);
	attr = sl_take_part(&body, size ? size : PERF_ATTR_SIZE_VER0);
	return attr.overrun ? SL_OK : sl_perf_add_event(reader, attr, body, err);
}

static enum sl_status read_event_update(struct sl_perf_reader *reader, struct sl_cursor body,
					struct sl_error *err)
{
	const uint64_t kind_is_name = 2, kind = sl_take64(&body);
	const struct sl_map_entry *event = sl_map_find(&reader->event_of_id, sl_take64(&body));

	if (kind != kind_is_name || !event)
		return SL_OK;
	return sl_capture_set_text(&reader->capture->events.items[event->value].name,
				   sl_take_text(&body), SIZE_MAX, err);
}

static enum sl_status read_event_ids(struct sl_perf_reader *reader, struct sl_cursor body,
				     struct sl_error *err)
{
	for (uint64_t count = sl_take64(&body); count && body.left; count--) {
		uint64_t event = sl_take64(&body);

		SL_TRY(sl_perf_add_id(reader, sl_take64(&body), event, err));
	}
	return SL_OK;
}

/* The first pass gathers what is needed to understand the other records. */
static enum sl_status survey(struct sl_perf_reader *reader, struct sl_perf_record *record,
			     void *unpacker, struct sl_error *err)
{
	uint64_t feature;

	switch (record->type) {
	case SL_RECORD_ATTR:
		return read_attr_record(reader, record->body, err);
	case SL_RECORD_BUILD_ID:
		return sl_perf_read_build_id(reader, record->misc, record->body, err);
	case SL_RECORD_EVENT_UPDATE:
		return read_event_update(reader, record->body, err);
	case SL_RECORD_FEATURE:
		feature = sl_take64(&record->body);
		if (feature >= SL_FEATURE_SIMPLEPERF_FILE)
			return SL_OK;
		return sl_perf_read_feature(reader, feature, record->body, err);
	case SL_RECORD_AUXTRACE_INFO:
		return sl_perf_read_aux_info(reader, record->body, err);
	case SL_RECORD_SIMPLEPERF_EVENT_ID:
		return read_event_ids(reader, record->body, err);
	case SL_RECORD_COMPRESSED:
	case SL_RECORD_COMPRESSED2:
		return unpacker ? unpack_record(reader, record, unpacker, err) : SL_OK;
	default:
		return SL_OK;
	}
}

/* Surveys the runs from @first on, and then one more that holds what was packed in them. */
static enum sl_status survey_runs(struct sl_perf_reader *reader, size_t first, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	struct unpacker unpacker = { .plain.limit = sl_capture_room_to_unpack(capture) };
	enum sl_status status =
		sl_perf_walk(reader, first, &capture->losses, survey, &unpacker, err);
	struct sl_file plain = { 0 };

	if (status == SL_OK)
		status = sl_spool_map(&unpacker.plain, &plain, err);
	ZSTD_freeDStream(unpacker.stream);
	sl_spool_free(&unpacker.plain);
	if (!plain.size)
		return status;
	capture->unpacked_size += plain.size;
	SL_TRY(sl_capture_keep(capture, plain, err));
	SL_TRY(add_run(reader, (struct sl_perf_run){ plain, 0, true }, err));
	return sl_perf_walk(reader, reader->runs.count - 1, &capture->losses, survey, NULL, err);
}

static enum sl_status survey_files(struct sl_perf_reader *reader, const struct sl_perf_files *files,
				   struct sl_error *err)
{
	SL_TRY(survey_runs(reader, 0, err));
	for (unsigned int number = 0; files->more; number++) {
		struct sl_perf_run run = { .may_end_early = true };
		enum sl_status status = files->more(files->context, number, &run.bytes, err);

		if (status != SL_OK)
			return status == SL_E_NOT_FOUND ? SL_OK : status;
		SL_TRY(sl_check_limit(reader->capture->path, number + 1, SL_MAX_DATA_FILES,
				      "numbered data files", err));
		if (!sl_vec_push(&reader->more_files, run.bytes))
			return sl_fail_memory(err);
		SL_TRY(add_run(reader, run, err));
		SL_TRY(survey_runs(reader, reader->runs.count - 1, err));
	}
	return SL_OK;
}

static void count_sample(struct sl_perf_reader *reader, const struct sl_perf_record *record)
{
	struct sl_capture *capture = reader->capture;

	if (!reader->layouts.count) {
		capture->losses.damaged += record->size;
		return;
	}
	capture->events.items[sl_perf_sample_event(reader, record->body)].samples++;
	capture->samples++;
}

/* The second pass. */
static enum sl_status note(struct sl_perf_reader *reader, struct sl_perf_record *record,
			   void *unused, struct sl_error *err)
{
	struct sl_capture_losses *losses = &reader->capture->losses;

	(void)unused;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		count_sample(reader, record);
		return SL_OK;
	case PERF_RECORD_LOST:
		sl_take64(&record->body);
		losses->records += sl_take64(&record->body);
		losses->drops++;
		return SL_OK;
	case PERF_RECORD_LOST_SAMPLES:
		losses->samples += sl_take64(&record->body);
		losses->drops++;
		return SL_OK;
	case PERF_RECORD_THROTTLE:
		losses->throttles++;
		return SL_OK;
	case PERF_RECORD_AUX:
	case SL_RECORD_AUXTRACE:
		return sl_perf_note_aux(reader, record, err);
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		return sl_perf_note_hw_id(reader, record, err);
	case SL_RECORD_TIME_CONV:
		sl_perf_read_clock(reader, record->body);
		return SL_OK;
	case SL_RECORD_SIMPLEPERF_KALLSYMS:
	case SL_RECORD_SIMPLEPERF_SPLIT:
	case SL_RECORD_SIMPLEPERF_SPLIT_END:
		return sl_simpleperf_note(reader, record, err);
	default:
		return sl_perf_note_task(reader, record, err);
	}
}

static void supply_kernel_files(struct sl_perf_reader *reader)
{
	if (reader->kernel && reader->kcore.size)
		reader->kernel->parts[SL_PART_KCORE] = reader->kcore;
	if (reader->kernel && reader->kallsyms.size)
		reader->kernel->parts[SL_PART_NAMES] = reader->kallsyms;
}

enum sl_status sl_perf_file_open(struct sl_capture *capture, const struct sl_perf_files *files,
				 struct sl_error *err)
{
	struct sl_perf_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return sl_fail_memory(err);
	*reader = (struct sl_perf_reader){ capture, files->data, .kcore = files->kcore,
					   .kallsyms = files->kallsyms };
	capture->reader = reader;
	SL_TRY(read_header(reader, err));
	SL_TRY(survey_files(reader, files, err));
	SL_TRY(sl_perf_settle_events(reader, err));
	SL_TRY(sl_perf_walk(reader, 0, NULL, note, NULL, err));
	supply_kernel_files(reader);
	SL_TRY(sl_system_settle(&capture->system, err));
	SL_TRY(sl_simpleperf_read_symbols(reader, err));
	SL_TRY(sl_perf_settle_tracers(reader, err));
	SL_TRY(sl_perf_settle_aux(reader, err));
	return sl_perf_check_shared_sinks(reader, err);
}

void sl_perf_file_close(struct sl_capture *capture)
{
	struct sl_perf_reader *reader = capture->reader;

	if (!reader)
		return;
	sl_vec_free(&reader->more_files);
	sl_vec_free(&reader->runs);
	sl_vec_free(&reader->layouts);
	sl_vec_free(&reader->build_ids);
	sl_vec_free(&reader->payloads);
	sl_vec_free(&reader->announced);
	sl_map_free(&reader->event_of_id);
	sl_map_free(&reader->build_id_of_path);
	sl_map_free(&reader->hw_id_of_cpu);
	sl_map_free(&reader->switched_in);
	sl_buffer_free(&reader->simpleperf_split);
	free(reader);
}

static enum sl_status map_data_file(void *capture, unsigned int number, struct sl_file *file,
				    struct sl_error *err)
{
	char name[32];

	snprintf(name, sizeof(name), "data.%u", number);
	return sl_capture_has(capture, name) ? sl_capture_map(capture, name, file, err)
					     : SL_E_NOT_FOUND;
}

static enum sl_status map_kernel_file(struct sl_capture *capture, const char *name,
				      struct sl_file *file, struct sl_error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", capture->path, name);
	return sl_capture_has(capture, name)
		       ? sl_images_map(capture->system.images, path, file, err)
		       : SL_OK;
}

static enum sl_status open_perf(struct sl_capture *capture, const struct sl_read_options *options,
				struct sl_error *err)
{
	struct sl_perf_files files = { .data = capture->file, .context = capture };

	(void)options;
	if (!capture->file.size) {
		SL_TRY(sl_capture_map(capture, "data", &files.data, err));
		SL_TRY(map_kernel_file(capture, "kcore_dir/kcore", &files.kcore, err));
		SL_TRY(map_kernel_file(capture, "kcore_dir/kallsyms", &files.kallsyms, err));
		files.more = map_data_file;
	}
	return sl_perf_file_open(capture, &files, err);
}

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	(void)options;
	return has_magic(&capture->file, SL_PERF_MAGIC) ||
	       has_magic(&capture->file, __builtin_bswap64(SL_PERF_MAGIC)) ||
	       has_magic(&capture->file, sl_load64(OLD_MAGIC)) ||
	       (sl_capture_has(capture, "data") && !sl_capture_has(capture, "snapshot.ini"));
}

const struct sl_capture_format sl_perf_format = {
	.name = "perf.data",
	.recognises = recognises,
	.open = open_perf,
	.samples = sl_perf_samples,
	.records = sl_perf_records,
	.close = sl_perf_file_close,
};
