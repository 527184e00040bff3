/* The events of a perf.data file: their attrs, IDs and names. */
#include <inttypes.h>
#include <stdio.h>

#include "capture/perf_reader.h"

enum {
	FLAG_FREQUENCY = 10,
	FLAG_SAMPLE_ID_ALL = 18
};

/* A big-endian compiler lays bit fields out from the other end. */
static bool has_flag(const struct sl_cursor *attr, uint64_t flags, unsigned int bit)
{
	return flags & SL_BIT64(attr->swapped ? 63 - bit : bit);
}

/* An attr may be of any size: what an older one lacks reads as zero. */
static struct sl_perf_layout read_attr(struct sl_cursor attr)
{
	struct sl_perf_layout layout = { .type = sl_take32(&attr) };
	uint64_t flags;

	sl_take32(&attr);
	layout.config = sl_take64(&attr);
	layout.period = sl_take64(&attr);
	layout.sample_type = sl_take64(&attr);
	layout.read_format = sl_take64(&attr);
	flags = sl_take64(&attr);
	layout.frequency = has_flag(&attr, flags, FLAG_FREQUENCY);
	layout.sample_id_all = has_flag(&attr, flags, FLAG_SAMPLE_ID_ALL);
	sl_take(&attr, offsetof(struct sl_perf_attr, branch_sample_type) -
			       offsetof(struct sl_perf_attr, wakeup_events));
	layout.branch_sample_type = sl_take64(&attr);
	layout.user_registers = sl_take64(&attr);
	sl_take(&attr, offsetof(struct sl_perf_attr, aux_action) -
			       offsetof(struct sl_perf_attr, sample_stack_user));
	layout.aux_action = sl_take32(&attr);
	return layout;
}

enum sl_status sl_perf_add_id(struct sl_perf_reader *reader, uint64_t id, uint64_t event,
			      struct sl_error *err)
{
	struct sl_map_entry *entry;

	if (event >= reader->layouts.count)
		return SL_OK;
	entry = sl_map_insert(&reader->event_of_id, id);
	if (!entry)
		return sl_fail_memory(err);
	entry->value = event;
	return sl_check_limit(reader->capture->path, reader->event_of_id.count, SL_MAX_HELD_RECORDS,
			      "IDs of events", err);
}

enum sl_status sl_perf_add_event(struct sl_perf_reader *reader, struct sl_cursor attr,
				 struct sl_cursor ids, struct sl_error *err)
{
	size_t event = reader->layouts.count;

	SL_TRY(sl_check_limit(reader->capture->path, event + 1, SL_MAX_CAPTURE_EVENTS, "events",
			      err));
	if (!sl_vec_extend(&reader->capture->events, event + 1) ||
	    !sl_vec_push(&reader->layouts, read_attr(attr)))
		return sl_fail_memory(err);
	while (ids.left >= sizeof(uint64_t))
		SL_TRY(sl_perf_add_id(reader, sl_take64(&ids), event, err));
	return SL_OK;
}

uint32_t sl_perf_event_of_id(const struct sl_perf_reader *reader, uint64_t id)
{
	const struct sl_map_entry *entry = sl_map_find(&reader->event_of_id, id);

	return entry ? (uint32_t)entry->value : 0;
}

static const char *generic_name(const struct sl_perf_layout *layout)
{
	static const char *const hardware[] = { "cycles",	"instructions", "cache-references",
						"cache-misses", "branches",	"branch-misses",
						"bus-cycles" };
	static const char *const software[] = { "cpu-clock",	    "task-clock",
						"page-faults",	    "context-switches",
						"cpu-migrations",   "minor-faults",
						"major-faults",	    "alignment-faults",
						"emulation-faults", "dummy" };

	if (layout->type == PERF_TYPE_HARDWARE && layout->config < SL_COUNT(hardware))
		return hardware[layout->config];
	if (layout->type == PERF_TYPE_SOFTWARE && layout->config < SL_COUNT(software))
		return software[layout->config];
	return NULL;
}

static enum sl_status name_event(struct sl_capture_event *event,
				 const struct sl_perf_layout *layout, struct sl_error *err)
{
	const char *name = generic_name(layout);
	char numbers[64];

	snprintf(numbers, sizeof(numbers), "type=%u,config=%#" PRIx64, layout->type,
		 layout->config);
	return sl_capture_set_text(&event->name, name ? name : numbers, SIZE_MAX, err);
}

enum sl_status sl_perf_settle_events(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	capture->timed = reader->layouts.count != 0;
	for (size_t i = 0; i < reader->layouts.count; i++) {
		const struct sl_perf_layout *layout = &reader->layouts.items[i];

		capture->timed &= layout->sample_id_all && layout->sample_type & PERF_SAMPLE_TIME;
		capture->windowed |= layout->aux_action != 0;
		capture->periodic |=
			layout->aux_action && (layout->period > 1 || layout->frequency);
		reader->layouts_differ |=
			layout->sample_type != reader->layouts.items[0].sample_type;
		if (!capture->events.items[i].name)
			SL_TRY(name_event(&capture->events.items[i], layout, err));
	}
	return SL_OK;
}
