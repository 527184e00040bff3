/* Reading APC in any protocol: splits the data into frames, and opens what they become. */
#include "capture/apc/reader.h"

#include "capture/formats.h"
#include "capture/perf/reader.h"
#include "image/name_list.h"

/* A packed word takes a byte at least; paths, which may be repeated, get the rest. */
#define MAX_GROWTH 64

/* Messages have no length, so one that makes no sense costs the rest of its frame. */
static void read_frames(struct sl_apc_reader *reader, const struct sl_file *data,
			struct sl_apc8_reader *old)
{
	struct sl_scanner rest = { .at = data->data, .left = data->size };

	while (rest.left && reader->status == SL_OK) {
		struct sl_scanner frame;
		uint32_t size;
		bool is_cut;

		reader->frame_offset = data->size - rest.left;
		size = sl_take32(&rest);
		is_cut = rest.overrun || size > rest.left;
		reader->losses.cut |= is_cut;
		frame = sl_take_part(&rest, SL_MIN(size, rest.left));
		if (!frame.left)
			continue;
		if (old)
			sl_apc8_read_frame(old, &frame);
		else
			sl_apc_read_frame(reader, &frame);
		if (!is_cut)
			reader->losses.damaged += frame.left;
	}
}

static enum sl_status add_facts(struct sl_capture *capture, char *lines, struct sl_error *err)
{
	for (char *value; (value = strsep(&lines, "\n"));) {
		const char *name = strsep(&value, "=");

		SL_TRY(sl_check_limit(capture->path, capture->facts.count + 1, SL_MAX_CAPTURE_FACTS,
				      "facts", err));
		if (value)
			SL_TRY(sl_facts_add(&capture->facts, name, value, err));
	}
	return SL_OK;
}

static enum sl_status read_facts(struct sl_capture *capture, struct sl_error *err)
{
	enum sl_status status;
	struct sl_file file;
	char *lines;

	if (!sl_capture_has(capture, SL_APC_FACTS))
		return SL_OK;
	SL_TRY(sl_capture_map(capture, SL_APC_FACTS, &file, err));
	lines = strndup(file.size ? (const char *)file.data : "", file.size);
	status = lines ? add_facts(capture, lines, err) : sl_fail_memory(err);
	free(lines);
	return status;
}

static enum sl_status read_all(struct sl_apc_reader *reader, struct sl_error *err)
{
	struct sl_apc8_reader *old = NULL;
	struct sl_file data;

	reader->err = err;
	SL_TRY(sl_apc_read_description(reader, err));
	SL_TRY(sl_capture_map(reader->capture, SL_APC_DATA, &data, err));
	reader->records.limit = 64 * SL_MIB + MAX_GROWTH * (uint64_t)data.size;
	if (reader->protocol < SL_APC_FIRST_PERF_PROTOCOL) {
		old = sl_apc8_reader_new(reader);
		sl_apc_check_memory(reader, old);
	}
	read_frames(reader, &data, old);
	sl_apc8_reader_free(old);
	return reader->status;
}

static void free_reader(struct sl_apc_reader *reader)
{
	SL_VEC_EACH(counter, &reader->counters)
		free(counter->name);
	sl_vec_free(&reader->counters);
	sl_map_free(&reader->counter_of_key);
	sl_map_free(&reader->event_of_key);
	sl_spool_free(&reader->records);
	sl_spool_free(&reader->kallsyms);
	sl_buffer_free(&reader->record);
}

/* gatord saves the kernel's symbols, but no record of where the kernel is. */
static enum sl_status add_kernel(struct sl_apc_reader *reader, struct sl_file *kallsyms,
				 struct sl_error *err)
{
	struct sl_perf_mmap2 mapping = { .header.misc = PERF_RECORD_MISC_KERNEL };

	if (!reader->kallsyms.size)
		return SL_OK;
	SL_TRY(sl_spool_map(&reader->kallsyms, kallsyms, err));
	SL_TRY(sl_images_keep(reader->capture->system.images, *kallsyms, err));
	mapping.start = mapping.offset = sl_kallsyms_address(kallsyms, "_stext");
	mapping.length = UINT64_MAX - mapping.start;
	if (mapping.start)
		sl_apc_add_mapping(reader, mapping, "[kernel.kallsyms]_stext");
	return reader->status;
}

static enum sl_status name_events(const struct sl_apc_reader *reader, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	SL_VEC_EACH(counter, &reader->counters) {
		const struct sl_map_entry *event = sl_map_find(&reader->event_of_key, counter->key);

		if (counter->name && event && event->value < capture->events.count)
			SL_TRY(sl_capture_set_text(&capture->events.items[event->value].name,
						   counter->name, SIZE_MAX, err));
	}
	return SL_OK;
}

static enum sl_status translate(struct sl_apc_reader *reader, struct sl_error *err)
{
	const uint64_t header[] = { SL_PERF_MAGIC, SL_PERF_PIPE_HEADER };
	struct sl_capture *capture = reader->capture;
	struct sl_perf_files files = { 0 };

	SL_TRY(sl_spool_add(&reader->records, header, sizeof(header), err));
	SL_TRY(read_facts(capture, err));
	SL_TRY(read_all(reader, err));
	SL_TRY(add_kernel(reader, &files.kallsyms, err));
	SL_TRY(sl_spool_map(&reader->records, &files.data, err));
	SL_TRY(sl_capture_keep(capture, files.data, err));
	capture->losses = reader->losses;
	SL_TRY(sl_perf_file_open(capture, &files, err));
	return name_events(reader, err);
}

static enum sl_status open_apc(struct sl_capture *capture, const struct sl_read_options *options,
			       struct sl_error *err)
{
	struct sl_apc_reader reader = { .capture = capture };
	const enum sl_status status = translate(&reader, err);

	(void)options;
	free_reader(&reader);
	return status;
}

/* APC's own messages, and then the perf records that its data frames hold. */
static enum sl_status list_apc(struct sl_capture *capture, sl_line_visitor *visit, void *user,
			       struct sl_error *err)
{
	struct sl_apc_reader reader = { .capture = capture, .visit = visit, .user = user };
	const enum sl_status status = read_all(&reader, err);

	free_reader(&reader);
	if (status != SL_OK || reader.protocol < SL_APC_FIRST_PERF_PROTOCOL)
		return status;
	return sl_perf_records(capture, visit, user, err);
}

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	(void)options;
	return sl_capture_has(capture, SL_APC_DATA) || sl_capture_has(capture, SL_APC_DESCRIPTION);
}

const struct sl_capture_format sl_apc_format = {
	.name = "APC",
	.recognises = recognises,
	.open = open_apc,
	.read_sample = sl_perf_next_sample,
	.skip_sample = sl_perf_skip_sample,
	.records = list_apc,
	.close = sl_perf_file_close,
};
