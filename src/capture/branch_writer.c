#include "capture/branch_writer.h"

#include <limits.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/output.h"
#include "capture/perf_write_features.h"

#define PREDICTED SL_BIT64(1)
#define EVENT_ID  1
/* Converters that are older than their perf may refuse a larger attr. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5

static void begin(struct sl_branch_writer *writer, uint32_t type, bool in_kernel)
{
	struct perf_event_header header = {
		type, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, 0
	};

	sl_buffer_clear(&writer->record);
	sl_buffer_add(&writer->record, &header, sizeof(header));
}

static void put_thread(struct sl_buffer *out, struct sl_branch_stamp stamp)
{
	sl_buffer_add32(out, (uint32_t)stamp.pid);
	sl_buffer_add32(out, (uint32_t)stamp.tid);
}

/* Readers sort by time, so it must go up even where the trace's does not. */
static void put_stamp(struct sl_branch_writer *writer, struct sl_branch_stamp stamp)
{
	writer->time = SL_MAX(writer->time + 1, stamp.time);
	put_thread(&writer->record, stamp);
	sl_buffer_add64(&writer->record, writer->time);
	sl_buffer_add64(&writer->record, EVENT_ID);
	sl_buffer_add64(&writer->record, (uint32_t)SL_MAX(stamp.cpu, 0));
}

static enum sl_status end(struct sl_branch_writer *writer, struct sl_error *err)
{
	struct sl_buffer *record = &writer->record;

	SL_TRY(sl_buffer_check(record, err));
	sl_store16(record->data + offsetof(struct perf_event_header, size), (uint16_t)record->size);
	return sl_spool_add(&writer->data, record->data, record->size, err);
}

static enum sl_status end_named(struct sl_branch_writer *writer, struct sl_branch_stamp stamp,
				const char *name, const char *suffix, struct sl_error *err)
{
	sl_buffer_printf(&writer->record, "%.*s%.*s", PATH_MAX - NAME_MAX, name, NAME_MAX - 1,
			 suffix);
	sl_buffer_add(&writer->record, NULL, 1);
	sl_buffer_align(&writer->record, sizeof(uint64_t));
	put_stamp(writer, stamp);
	return end(writer, err);
}

enum sl_status sl_branch_writer_name(struct sl_branch_writer *writer, struct sl_branch_stamp stamp,
				     const char *name, struct sl_error *err)
{
	begin(writer, PERF_RECORD_COMM, false);
	put_thread(&writer->record, stamp);
	return end_named(writer, stamp, name, "", err);
}

static enum sl_status note_build_id(struct sl_branch_writer *writer, const struct sl_image *image,
				    struct sl_error *err)
{
	struct sl_map_entry *entry = sl_map_insert(&writer->has_build_id, image->index);
	const struct sl_build_id *id = image->elf ? &image->elf->build_id : &image->is.build_id;
	size_t start = writer->build_ids.size;

	if (!entry)
		return sl_fail_memory(err);
	if (entry->value++ || !id->size || strlen(image->is.path) >= PATH_MAX)
		return SL_OK;
	sl_perf_put_build_id(&writer->build_ids, image->is.path, id);
	SL_TRY(sl_buffer_check(&writer->build_ids, err));
	if (sl_is_kernel_image(image))
		sl_store16(writer->build_ids.data + start +
				   offsetof(struct perf_event_header, misc),
			   PERF_RECORD_MISC_KERNEL | SL_PERF_BUILD_ID_HAS_SIZE);
	return SL_OK;
}

enum sl_status sl_branch_writer_map(struct sl_branch_writer *writer, struct sl_branch_stamp stamp,
				    const struct sl_mapping *mapping, struct sl_error *err)
{
	const struct sl_image_identity *is = &mapping->image->is;
	bool in_kernel = sl_is_kernel_image(mapping->image);
	struct sl_perf_mmap2 record = {
		.header = { PERF_RECORD_MMAP2,
			    in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, 0 },
		.pid = in_kernel ? UINT32_MAX : (uint32_t)stamp.pid,
		.tid = in_kernel ? 0 : (uint32_t)stamp.tid,
		.start = mapping->start,
		.length = mapping->end - mapping->start,
		.offset = is->anchor ? is->base : mapping->offset,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};

	SL_TRY(note_build_id(writer, mapping->image, err));
	sl_buffer_clear(&writer->record);
	sl_buffer_add(&writer->record, &record, sizeof(record));
	return end_named(writer, stamp, is->kind == SL_IMAGE_ANONYMOUS ? "//anon" : is->path,
			 is->anchor ? is->anchor : "", err);
}

enum sl_status sl_branch_writer_sample(struct sl_branch_writer *writer,
				       struct sl_branch_stamp stamp, uint64_t address,
				       bool in_kernel, const struct sl_branch_stack *stack,
				       struct sl_error *err)
{
	uint64_t entries[SL_BRANCH_STACK_DEPTH][3],
		depth = SL_MIN(stack->count, SL_BRANCH_STACK_DEPTH);

	for (uint64_t i = 0; i < depth; i++) {
		uint64_t newest_first = (stack->count - 1 - i) % SL_BRANCH_STACK_DEPTH;

		entries[i][0] = stack->ring[newest_first].from;
		entries[i][1] = stack->ring[newest_first].to;
		entries[i][2] = PREDICTED; /* Trace does not say; this is what perf claims. */
	}
	begin(writer, PERF_RECORD_SAMPLE, in_kernel);
	sl_buffer_add64(&writer->record, address);
	put_stamp(writer, stamp);
	sl_buffer_add64(&writer->record, writer->period);
	sl_buffer_add64(&writer->record, depth);
	sl_buffer_add(&writer->record, entries, depth * sizeof(entries[0]));
	writer->samples++;
	return end(writer, err);
}

static void put_start(struct sl_buffer *out, const struct sl_branch_writer *writer,
		      uint64_t features)
{
	const uint64_t entry_size = ATTR_SIZE + sizeof(struct sl_perf_section);
	const struct sl_perf_section ids = { sizeof(struct sl_perf_header), sizeof(uint64_t) };
	const struct sl_perf_header header = {
		.magic = SL_PERF_MAGIC,
		.size = sizeof(header),
		.attr_entry_size = entry_size,
		.attrs = { ids.offset + ids.size, entry_size },
		.data = { ids.offset + ids.size + entry_size, writer->data.size },
		.features = { features },
	};
	const struct sl_perf_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = ATTR_SIZE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = writer->period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_BRANCH_STACK,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.sample_id_all = 1,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
	};

	sl_buffer_add(out, &header, sizeof(header));
	sl_buffer_add64(out, EVENT_ID);
	sl_buffer_add(out, &attr, ATTR_SIZE);
	sl_buffer_add(out, &ids, sizeof(ids));
}

/* Makes what goes before and after the data. */
static void put_frame(const struct sl_branch_writer *writer, const char *board,
		      struct sl_buffer *start, struct sl_buffer *finish)
{
	static const enum sl_perf_feature features[] = { SL_FEATURE_BUILD_ID, SL_FEATURE_ARCH,
							 SL_FEATURE_CPU_DESC,
							 SL_FEATURE_BRANCH_STACK };
	const struct sl_recording recording = { .board = board, .machine = "aarch64" };
	struct sl_perf_section sections[SL_COUNT(features)];
	struct sl_buffer bodies = { 0 };
	uint64_t bits = 0;
	size_t count = 0;

	for (size_t i = 0; i < SL_COUNT(features); i++) {
		size_t at = bodies.size;

		if (features[i] == SL_FEATURE_BUILD_ID)
			sl_buffer_add(&bodies, writer->build_ids.data, writer->build_ids.size);
		else if (features[i] == SL_FEATURE_ARCH ||
			 (features[i] == SL_FEATURE_CPU_DESC && board))
			sl_perf_put_feature(&bodies, &recording, features[i]);
		if (bodies.size == at && features[i] != SL_FEATURE_BRANCH_STACK)
			continue;
		bits |= SL_BIT64(features[i]);
		sections[count++] = (struct sl_perf_section){ at, bodies.size - at };
	}
	put_start(start, writer, bits);
	for (size_t i = 0; i < count; i++)
		sections[i].offset += start->size + writer->data.size + count * sizeof(*sections);
	sl_buffer_add(finish, sections, count * sizeof(*sections));
	sl_buffer_add(finish, bodies.data, bodies.size);
	finish->failed |= bodies.failed || start->failed;
	sl_buffer_free(&bodies);
}

enum sl_status sl_branch_writer_save(struct sl_branch_writer *writer, const char *path,
				     const char *board, struct sl_error *err)
{
	struct sl_buffer start = { 0 }, finish = { 0 };
	struct sl_output out;
	struct sl_file data;
	enum sl_status status;

	SL_TRY(sl_spool_map(&writer->data, &data, err));
	put_frame(writer, board, &start, &finish);
	status = sl_buffer_check(&finish, err);
	if (status == SL_OK)
		status = sl_output_open(&out, path, 0600, err);
	if (status == SL_OK) {
		fwrite(start.data, 1, start.size, out.stream);
		fwrite(data.data, 1, data.size, out.stream);
		fwrite(finish.data, 1, finish.size, out.stream);
		status = sl_output_commit(&out, err);
	}
	sl_buffer_free(&start);
	sl_buffer_free(&finish);
	sl_file_unmap(&data);
	return status;
}

void sl_branch_writer_free(struct sl_branch_writer *writer)
{
	sl_spool_free(&writer->data);
	sl_buffer_free(&writer->record);
	sl_buffer_free(&writer->build_ids);
	sl_map_free(&writer->has_build_id);
}
