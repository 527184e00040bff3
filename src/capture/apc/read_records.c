/* What a protocol makes of its messages: perf records, or the lines of a listing. */
#include "capture/apc/reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/bytes.h"
#include "capture/perf/format.h"

void sl_apc_check_memory(struct sl_apc_reader *reader, bool enough)
{
	if (!enough && reader->status == SL_OK)
		reader->status = sl_fail_memory(reader->err);
}

void sl_apc_list(struct sl_apc_reader *reader, const char *format, ...)
{
	char line[1024];
	va_list values;
	int length;

	if (!reader->visit || reader->status != SL_OK)
		return;
	length = snprintf(line, sizeof(line), "%8" PRIx64 " ", reader->frame_offset);
	va_start(values, format);
	vsnprintf(line + length, sizeof(line) - (size_t)length, format, values);
	va_end(values);
	reader->status = reader->visit(reader->user, line, reader->err);
}

void sl_apc_begin_record(struct sl_apc_reader *reader, const void *start, size_t size)
{
	sl_buffer_clear(&reader->record);
	sl_buffer_add(&reader->record, start, size);
}

void sl_apc_end_record(struct sl_apc_reader *reader)
{
	struct sl_buffer *record = &reader->record;

	sl_buffer_align(record, sizeof(uint64_t));
	sl_apc_check_memory(reader, !record->failed);
	if (reader->visit || reader->status != SL_OK)
		return;
	if (record->size > SL_PERF_RECORD_MAX) {
		reader->losses.damaged += record->size;
		return;
	}
	sl_store16(record->data + offsetof(struct perf_event_header, size), (uint16_t)record->size);
	reader->status = sl_spool_add(&reader->records, record->data, record->size, reader->err);
}

static void begin_bare_record(struct sl_apc_reader *reader, uint32_t type)
{
	sl_apc_begin_record(reader, &(struct perf_event_header){ .type = type },
			    sizeof(struct perf_event_header));
}

void sl_apc_add_event(struct sl_apc_reader *reader, uint32_t key, const void *attr, size_t size)
{
	struct sl_map_entry *entry;

	if (sl_map_find(&reader->event_of_key, key))
		return;
	entry = sl_map_insert(&reader->event_of_key, key);
	sl_apc_check_memory(reader, entry);
	if (!entry)
		return;
	entry->value = reader->event_of_key.count - 1;
	begin_bare_record(reader, SL_RECORD_ATTR);
	sl_buffer_add(&reader->record, attr, size);
	sl_apc_end_record(reader);
}

/* Of the records that the perf reader knows, only simpleperf's adds an ID to an earlier attr. */
void sl_apc_add_id(struct sl_apc_reader *reader, uint32_t key, uint64_t id)
{
	const struct sl_map_entry *event = sl_map_find(&reader->event_of_key, key);

	if (!event)
		return;
	begin_bare_record(reader, SL_RECORD_SIMPLEPERF_EVENT_ID);
	sl_buffer_add64(&reader->record, 1);
	sl_buffer_add64(&reader->record, event->value);
	sl_buffer_add64(&reader->record, id);
	sl_apc_end_record(reader);
}

static void end_with_name(struct sl_apc_reader *reader, const char *name)
{
	sl_buffer_add(&reader->record, name, strlen(name) + 1);
	sl_apc_end_record(reader);
}

void sl_apc_add_mapping(struct sl_apc_reader *reader, struct sl_perf_mmap2 mapping,
			const char *path)
{
	mapping.header.type = PERF_RECORD_MMAP2;
	sl_apc_begin_record(reader, &mapping, sizeof(mapping));
	end_with_name(reader, path);
}

void sl_apc_add_thread(struct sl_apc_reader *reader, uint32_t pid, uint32_t tid, const char *name)
{
	const struct sl_perf_comm comm = { { .type = PERF_RECORD_COMM }, pid, tid };

	sl_apc_begin_record(reader, &comm, sizeof(comm));
	end_with_name(reader, name);
}
