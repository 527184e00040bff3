/* The events of a perf.data file: their attrs, IDs and names. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "arch/pmuv3.h"
#include "capture/perf/reader.h"

#define BETWEEN(from, to) (offsetof(struct sl_perf_attr, to) - offsetof(struct sl_perf_attr, from))

enum {
	FLAG_INHERIT = 1,
	FLAG_FREQUENCY = 10,
	FLAG_ENABLE_ON_EXEC = 12,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_USE_CLOCKID = 25,
	FLAG_WRITE_BACKWARD = 27
};

/* A big-endian compiler lays bit fields out from the other end. */
static bool has_flag(const struct sl_scanner *attr, uint64_t flags, unsigned int bit)
{
	return flags & SL_BIT64(attr->swapped ? 63 - bit : bit);
}

/* An attr may be of any size: what an older one lacks reads as zero. */
static struct sl_perf_layout read_attr(struct sl_scanner bytes)
{
	struct sl_perf_attr attr = { .type = sl_take32(&bytes) };
	struct sl_perf_layout layout = { .type = attr.type };
	uint64_t flags;

	sl_take32(&bytes);
	layout.config = sl_take64(&bytes);
	layout.period = attr.sample_period = sl_take64(&bytes);
	layout.sample_type = attr.sample_type = sl_take64(&bytes);
	attr.read_format = sl_take64(&bytes);
	flags = sl_take64(&bytes);
	layout.frequency = has_flag(&bytes, flags, FLAG_FREQUENCY);
	attr.freq = layout.frequency;
	layout.sample_id_all = has_flag(&bytes, flags, FLAG_SAMPLE_ID_ALL);
	layout.inherit = has_flag(&bytes, flags, FLAG_INHERIT);
	attr.inherit = layout.inherit;
	layout.enable_on_exec = has_flag(&bytes, flags, FLAG_ENABLE_ON_EXEC);
	layout.write_backward = has_flag(&bytes, flags, FLAG_WRITE_BACKWARD);
	sl_take(&bytes, BETWEEN(wakeup_events, config1));
	layout.config1 = sl_take64(&bytes);
	layout.config2 = sl_take64(&bytes);
	attr.branch_sample_type = sl_take64(&bytes);
	attr.sample_regs_user = sl_take64(&bytes);
	sl_take(&bytes, BETWEEN(sample_stack_user, clockid));
	layout.monotonic =
		sl_take32(&bytes) == CLOCK_MONOTONIC && has_flag(&bytes, flags, FLAG_USE_CLOCKID);
	attr.sample_regs_intr = sl_take64(&bytes);
	sl_take(&bytes, BETWEEN(aux_watermark, aux_action));
	layout.aux_action = sl_take32(&bytes);
	sl_take(&bytes, BETWEEN(sig_data, config3));
	layout.config3 = sl_take64(&bytes);
	sl_sample_codec_init(&layout.codec, &attr, bytes.swapped);
	return layout;
}

enum sl_status sl_perf_add_id(struct sl_perf_reader *reader, uint64_t id, uint64_t event,
			      struct sl_error *err)
{
	struct sl_map_entry *entry;

	if (event >= reader->layouts.count)
		return SL_OK;
	entry = sl_map_insert(&reader->capture->event_of_id, id);
	if (!entry)
		return sl_fail_memory(err);
	entry->value = event;
	return sl_check_limit(reader->capture->path, reader->capture->event_of_id.count,
			      SL_MAX_HELD_RECORDS, "IDs of events", err);
}

enum sl_status sl_perf_add_ids(struct sl_perf_reader *reader, struct sl_scanner ids, uint64_t event,
			       struct sl_error *err)
{
	while (ids.left >= sizeof(uint64_t))
		SL_TRY(sl_perf_add_id(reader, sl_take64(&ids), event, err));
	return SL_OK;
}

enum sl_status sl_perf_add_event(struct sl_perf_reader *reader, struct sl_scanner attr,
				 struct sl_scanner ids, struct sl_error *err)
{
	size_t event = reader->layouts.count;

	SL_TRY(sl_check_limit(reader->capture->path, event + 1, SL_MAX_CAPTURE_EVENTS, "events",
			      err));
	if (!sl_vec_extend(&reader->capture->events, event + 1) ||
	    !sl_vec_push(&reader->layouts, read_attr(attr)))
		return sl_fail_memory(err);
	return sl_perf_add_ids(reader, ids, event, err);
}

uint32_t sl_perf_event_of_id(const struct sl_perf_reader *reader, uint64_t id)
{
	const struct sl_map_entry *entry = sl_map_find(&reader->capture->event_of_id, id);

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

static void note_scope(struct sl_scope_signs *signs, const struct sl_perf_layout *layout,
		       bool is_first)
{
	if (is_first) {
		signs->from_exec = layout->enable_on_exec;
		signs->inherited = layout->inherit;
	}
	signs->overwritten |= layout->write_backward;
	signs->triggered |= layout->aux_action != 0;
	signs->periodic |= layout->aux_action && (layout->period > 1 || layout->frequency);
}

/* On a virtual board, where the core PMU is the only hardware that can sample. */
static bool is_modelled(const struct sl_perf_layout *layout)
{
	const struct sl_pmu_event *row;

	if (layout->type == PERF_TYPE_SOFTWARE || layout->type == PERF_TYPE_TRACEPOINT)
		return layout->type == PERF_TYPE_SOFTWARE;
	if (layout->type == PERF_TYPE_HARDWARE || layout->type == PERF_TYPE_HW_CACHE)
		row = sl_pmuv3_generic_event(layout->type, (uint32_t)layout->config);
	else
		row = sl_pmu_event_find(sl_pmuv3_events, (uint16_t)layout->config);
	return !row || !row->exact;
}

enum sl_status sl_perf_settle_events(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;

	capture->timed = reader->layouts.count != 0;
	for (size_t i = 0; i < reader->layouts.count; i++) {
		const struct sl_perf_layout *layout = &reader->layouts.items[i];

		capture->timed &= layout->sample_id_all && layout->sample_type & PERF_SAMPLE_TIME;
		note_scope(&capture->signs, layout, i == 0);
		capture->events.items[i].modelled = capture->origin.board && is_modelled(layout);
		reader->layouts_differ |=
			layout->sample_type != reader->layouts.items[0].sample_type;
		if (!capture->events.items[i].name)
			SL_TRY(name_event(&capture->events.items[i], layout, err));
	}
	return SL_OK;
}
