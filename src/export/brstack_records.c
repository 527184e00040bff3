#include "export/brstack_records.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "capture/facts.h"
#include "capture/perf/image_facts.h"
#include "capture/perf/write.h"

#define EVENT_ID 1

static uint16_t cpu_mode(bool in_kernel)
{
	return in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

enum sl_status sl_brstack_open(struct sl_brstack *out, const char *path, struct sl_error *err)
{
	struct sl_recorded_event *event;

	out->recording = (struct sl_recording){ .machine = "aarch64", .is_export = true };
	if (!sl_vec_extend(&out->recording.events, 1))
		return sl_fail_memory(err);
	event = out->recording.events.items;
	event->name = "instructions";
	event->attr = (struct sl_perf_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = out->period,
		.sample_type = SL_RECORDED_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_BRANCH_STACK,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.sample_id_all = 1,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
	};
	sl_sample_codec_init(&event->codec, &event->attr, false);
	if (!sl_vec_push(&event->ids, EVENT_ID))
		return sl_fail_memory(err);
	return sl_perf_writer_new(path, &out->recording, &out->writer, err);
}

/* Readers sort by time, so it must go up even where the trace's does not. */
static uint64_t next_time(struct sl_brstack *out, struct sl_branch_stamp stamp)
{
	out->time = SL_MAX(out->time + 1, stamp.time);
	return out->time;
}

static enum sl_status add_named(struct sl_brstack *out, struct sl_branch_stamp stamp,
				const void *head, size_t head_size, const char *name,
				const char *suffix, struct sl_error *err)
{
	const struct sl_record_trailer trailer = { (uint32_t)stamp.pid, (uint32_t)stamp.tid,
						   next_time(out, stamp),
						   (uint32_t)SL_MAX(stamp.cpu, 0), .id = EVENT_ID };
	char text[PATH_MAX];

	snprintf(text, sizeof(text), "%.*s%s", PATH_MAX - NAME_MAX, name, suffix);
	SL_TRY(sl_record_make(&out->record, head, head_size, sl_record_text(text), &trailer, err));
	return out->writer->ops->record(out->writer, -1, (const void *)out->record.data, err);
}

enum sl_status sl_brstack_name(struct sl_brstack *out, struct sl_branch_stamp stamp,
			       const char *name, struct sl_error *err)
{
	const struct sl_perf_comm comm = { .header = { PERF_RECORD_COMM, PERF_RECORD_MISC_USER, 0 },
					   .pid = (uint32_t)stamp.pid,
					   .tid = (uint32_t)stamp.tid };

	return add_named(out, stamp, &comm, sizeof(comm), name, "", err);
}

/* A build ID may be missing or shared, so a reader needs the digest to find the file that ran. */
static enum sl_status state_image(struct sl_brstack *out, const struct sl_image_identity *is,
				  struct sl_error *err)
{
	struct sl_kept_image kept = { .file = { is->file.digest, .size = is->file.size } };
	struct sl_map_entry *last = sl_map_insert_key(&out->stated, sl_text_key(is->path));
	struct sl_buffer value = { 0 };
	enum sl_status status;

	if (!last)
		return sl_fail_memory(err);
	if (last->pointer == is || is->kind != SL_IMAGE_FILE ||
	    !(last->pointer || is->file.digest.size))
		return SL_OK;
	last->pointer = (void *)is;
	if (!is->build_id.is_digest)
		kept.build_id = is->build_id;
	sl_image_fact_format(&value, is->path, &kept);
	status = sl_buffer_check(&value, err);
	if (status == SL_OK)
		status = sl_brstack_state(out, SL_FACT_IMAGE, value.data, err);
	sl_buffer_free(&value);
	return status;
}

enum sl_status sl_brstack_map(struct sl_brstack *out, struct sl_branch_stamp stamp,
			      const struct sl_mapping *mapping, struct sl_error *err)
{
	const struct sl_image *image = mapping->image;
	const struct sl_image_identity *is = &image->is;
	const bool in_kernel = sl_is_kernel_image(image);
	const struct sl_perf_mmap2 record = {
		.header = { PERF_RECORD_MMAP2, cpu_mode(in_kernel), 0 },
		.pid = in_kernel ? UINT32_MAX : (uint32_t)stamp.pid,
		.tid = in_kernel ? 0 : (uint32_t)stamp.tid,
		.start = mapping->start,
		.length = mapping->end - mapping->start,
		.offset = is->anchor ? is->base : mapping->offset,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};
	struct sl_map_entry *announced = sl_map_insert(&out->announced, image->index);

	if (!announced)
		return sl_fail_memory(err);
	if (!announced->value++)
		SL_TRY(sl_perf_writer_add_build_id(
			out->writer, is->path, image->elf ? &image->elf->build_id : &is->build_id,
			record.header.misc, err));
	SL_TRY(state_image(out, is, err));
	return add_named(out, stamp, &record, sizeof(record),
			 is->kind == SL_IMAGE_ANONYMOUS ? "//anon" : is->path,
			 is->anchor ? is->anchor : "", err);
}

enum sl_status sl_brstack_sample(struct sl_brstack *out, struct sl_branch_stamp stamp,
				 uint64_t address, bool in_kernel,
				 const struct sl_branch_ring *branches, struct sl_error *err)
{
	struct sl_branch_entry entries[SL_BRANCH_STACK_DEPTH];
	const struct sl_sample sample = {
		.id = EVENT_ID,
		.ip = address,
		.pid = stamp.pid,
		.tid = stamp.tid,
		.cpu = SL_MAX(stamp.cpu, 0),
		.time = next_time(out, stamp),
		.period = out->period,
		.branches = { entries,
			      .count = (uint32_t)SL_MIN(branches->count, SL_BRANCH_STACK_DEPTH) },
	};
	union {
		struct perf_event_header header;
		uint8_t bytes[sizeof(sample) + sizeof(entries)];
	} record;

	for (uint64_t i = 0; i < sample.branches.count; i++) {
		const uint64_t at = (branches->count - 1 - i) % SL_BRANCH_STACK_DEPTH;

		/* Trace does not say what was predicted. perf claims that everything was. */
		entries[i] = (struct sl_branch_entry){ branches->ring[at].from,
						       branches->ring[at].to, SL_BRANCH_PREDICTED };
	}
	sl_sample_encode(&out->recording.events.items[0].codec, cpu_mode(in_kernel), &sample,
			 &record, sizeof(record));
	out->samples++;
	return out->writer->ops->record(out->writer, -1, &record.header, err);
}

enum sl_status sl_brstack_state(struct sl_brstack *out, const char *name, const char *value,
				struct sl_error *err)
{
	return out->writer->ops->fact(out->writer, name, value, err);
}

enum sl_status sl_brstack_finish(struct sl_brstack *out, const char *board, struct sl_error *err)
{
	uint64_t size;

	out->recording.board = board;
	return out->writer->ops->finish(out->writer, &size, err);
}

void sl_brstack_free(struct sl_brstack *out)
{
	if (out->writer)
		out->writer->ops->free(out->writer);
	sl_recording_free(&out->recording);
	sl_buffer_free(&out->record);
	sl_map_free(&out->announced);
	sl_map_free(&out->stated);
}
