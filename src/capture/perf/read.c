/* The two passes over the records of a perf.data file, which each update makes over the new ones.
 */
#include <unistd.h>

#include "base/checksum.h"
#include "capture/perf/reader.h"

/* The size of the data and the times of the first records, which no two captures share. */
#define TELLING_BYTES (64 * SL_KIB)

static enum sl_status read_attr_record(struct sl_perf_reader *reader, struct sl_scanner body,
				       struct sl_error *err)
{
	struct sl_scanner fields = body, attr;
	uint32_t size;

	sl_take32(&fields);
	size = sl_take32(&fields);
	attr = sl_take_part(&body, size ? size : PERF_ATTR_SIZE_VER0);
	return attr.overrun ? SL_OK : sl_perf_add_event(reader, attr, body, err);
}

static enum sl_status read_event_update(struct sl_perf_reader *reader, struct sl_scanner body,
					struct sl_error *err)
{
	const uint64_t kind = sl_take64(&body);
	const struct sl_map_entry *event =
		sl_map_find(&reader->capture->event_of_id, sl_take64(&body));

	if (kind == SL_UPDATE_FACT)
		return sl_perf_read_fact(reader->capture, body, err);
	if (kind == SL_UPDATE_CALLERS)
		return sl_vec_push(&reader->capture->callers, body) ? SL_OK : sl_fail_memory(err);
	if (kind == SL_UPDATE_ALLOCATIONS)
		return sl_vec_push(&reader->capture->allocations, body) ? SL_OK
									: sl_fail_memory(err);
	if (kind != SL_UPDATE_NAME || !event)
		return SL_OK;
	return sl_capture_set_text(&reader->capture->events.items[event->value].name,
				   sl_take_text(&body), SIZE_MAX, err);
}

static enum sl_status read_event_ids(struct sl_perf_reader *reader, struct sl_scanner body,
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
			     void *unused, struct sl_error *err)
{
	uint64_t feature;

	(void)unused;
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
		return sl_perf_segment_at(reader, record->span.start)->unpacked
			       ? SL_OK
			       : sl_perf_unpack(reader, record, err);
	default:
		return SL_OK;
	}
}

/* Surveys the segments from @first on, and then the one that holds what was packed in them. */
static enum sl_status survey_segments(struct sl_perf_reader *reader, size_t first,
				      struct sl_error *err)
{
	struct sl_capture_losses *losses = &reader->capture->losses;

	for (size_t i = first; i < reader->segments.count; i++)
		if (!reader->segments.items[i].unpacked)
			SL_TRY(sl_perf_walk_span(reader, sl_perf_new_records(reader, i), losses,
						 survey, NULL, err));
	SL_TRY(sl_perf_map_unpacked(reader, err));
	if (reader->unpacker.segment)
		SL_TRY(sl_perf_walk_span(reader,
					 sl_perf_new_records(reader, reader->unpacker.segment - 1),
					 losses, survey, NULL, err));
	if (!reader->capture->growing)
		sl_perf_unpacker_free(&reader->unpacker);
	return SL_OK;
}

static enum sl_status survey_files(struct sl_perf_reader *reader, const struct sl_perf_files *files,
				   struct sl_error *err)
{
	SL_TRY(survey_segments(reader, 0, err));
	for (unsigned int number = 0; files->more; number++) {
		struct sl_perf_segment segment = { .may_end_early = true };
		enum sl_status status = files->more(files->context, number, &segment.bytes, err);

		if (status != SL_OK)
			return status == SL_E_NOT_FOUND ? SL_OK : status;
		SL_TRY(sl_check_limit(reader->capture->path, number + 1, SL_MAX_DATA_FILES,
				      "numbered data files", err));
		if (!sl_vec_push(&reader->more_files, segment.bytes) ||
		    !sl_vec_push(&reader->segments, segment))
			return sl_fail_memory(err);
		SL_TRY(survey_segments(reader, reader->segments.count - 1, err));
	}
	return SL_OK;
}

/* The second pass. */
static enum sl_status note(struct sl_perf_reader *reader, struct sl_perf_record *record,
			   void *unused, struct sl_error *err)
{
	(void)unused;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sl_perf_note_sample(reader, record, err);
	case SL_RECORD_EVENT_UPDATE:
		return sl_perf_note_image(reader, record->body, err);
	case PERF_RECORD_THROTTLE:
		reader->capture->losses.throttles++;
		return SL_OK;
	case SL_RECORD_FINISHED_ROUND:
		reader->rounds.complete_until = reader->rounds.latest_of_last;
		reader->rounds.latest_of_last = reader->rounds.latest;
		return SL_OK;
	case PERF_RECORD_AUX:
	case SL_RECORD_AUXTRACE:
		return sl_perf_note_aux(reader, record, err);
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
	case SL_RECORD_TIME_CONV:
		return reader->aux.kind ? reader->aux.kind->note(reader, record, err) : SL_OK;
	case SL_RECORD_SIMPLEPERF_KALLSYMS:
	case SL_RECORD_SIMPLEPERF_SPLIT:
	case SL_RECORD_SIMPLEPERF_SPLIT_END:
		return sl_simpleperf_note(reader, record, err);
	default:
		return sl_perf_note_side_band(reader, record, err);
	}
}

static enum sl_status supply_kernel_files(struct sl_perf_reader *reader, struct sl_error *err)
{
	const char *release = reader->capture->origin.kernel;

	if (reader->kernel && reader->kcore.size)
		reader->kernel->parts[SL_PART_KCORE] = reader->kcore;
	if (reader->kernel && reader->kallsyms.size)
		reader->kernel->parts[SL_PART_NAMES] = reader->kallsyms;
	if (!reader->kernel || reader->kernel->release || !release || strchr(release, '/'))
		return SL_OK;
	return sl_capture_set_text(&reader->kernel->release, release, strlen(release), err);
}

/* Shows all that is before the time up to which the capture is now complete. */
static enum sl_status settle(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	uint64_t until = capture->growing ? reader->rounds.complete_until : SL_END_OF_TIME;

	SL_TRY(supply_kernel_files(reader, err));
	SL_TRY(sl_perf_settle_aux(reader, &until, err));
	if (until > capture->complete_until) {
		SL_TRY(sl_perf_place_jit_code(reader, until, err));
		SL_TRY(sl_system_settle(&capture->system, until, err));
	}
	capture->complete_until = until;
	return sl_simpleperf_read_symbols(reader, err);
}

static enum sl_status read_new_records(struct sl_perf_reader *reader,
				       const struct sl_perf_files *files, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	if (reader->fd >= 0) {
		SL_TRY(sl_capture_follow(capture, reader->fd, &reader->mapping, &reader->file,
					 err));
		capture->size_on_disk = reader->file.size;
	}
	reader->jits.supply = files->supply;
	reader->jits.context = files->context;
	SL_TRY(sl_perf_read_header(reader, err));
	SL_TRY(survey_files(reader, files, err));
	SL_TRY(sl_perf_settle_facts(reader, err));
	SL_TRY(sl_perf_settle_events(reader, err));
	SL_TRY(sl_perf_walk(reader, SL_NEW_RECORDS, note, NULL, err));
	SL_TRY(settle(reader, err));
	SL_VEC_EACH(segment, &reader->segments)
		segment->read = segment->bytes.size;
	return SL_OK;
}

enum sl_status sl_perf_file_open(struct sl_capture *capture, const struct sl_perf_files *files,
				 struct sl_error *err)
{
	struct sl_perf_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return sl_fail_memory(err);
	*reader = (struct sl_perf_reader){ capture,
					   files->data,
					   .fd = -1,
					   .kcore = files->kcore,
					   .kallsyms = files->kallsyms,
					   .aux.first_snapshot = SL_END_OF_TIME };
	capture->reader = reader;
	capture->complete_until = 0;
	capture->system.capture =
		sl_checksum(files->data.data, SL_MIN(files->data.size, TELLING_BYTES));
	SL_TRY(sl_perf_list_images(reader, err));
	if (capture->growing)
		SL_TRY(sl_file_open(capture->path, &reader->fd, err));
	return read_new_records(reader, files, err);
}

enum sl_status sl_perf_file_update(struct sl_capture *capture, struct sl_error *err)
{
	return read_new_records(capture->reader, &(struct sl_perf_files){ 0 }, err);
}

void sl_perf_file_close(struct sl_capture *capture)
{
	struct sl_perf_reader *reader = capture->reader;

	if (!reader)
		return;
	if (reader->fd >= 0)
		close(reader->fd);
	sl_perf_aux_free(&reader->aux);
	sl_jits_free(&reader->jits);
	sl_perf_unpacker_free(&reader->unpacker);
	sl_vec_free(&reader->more_files);
	sl_vec_free(&reader->segments);
	sl_vec_free(&reader->layouts);
	sl_vec_free(&reader->build_ids);
	sl_vec_free(&reader->stated_images);
	sl_map_free(&reader->image_of_path);
	sl_map_free(&reader->listed_images);
	sl_map_free(&reader->groups.previous);
	sl_map_free(&reader->build_id_of_path);
	sl_map_free(&reader->switched_in);
	sl_buffer_free(&reader->simpleperf_split);
	free(reader);
}
