/* The records of a perf.data file that say who ran and what they had mapped. */
#include <sys/mman.h>

#include "capture/perf_reader.h"

#define KERNEL_NAME "[kernel.kallsyms]"

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static unsigned int mode_of(const struct sl_perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/anon_hugepage", "/dev/zero", "[heap]",
						"[stack", "[anon",	    "/memfd:",	 "/SYSV" };

	for (size_t i = 0; i < SL_COUNT(prefixes); i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return !*path;
}

/* The name goes on with a symbol, whose address is in the offset field, or else is the start. */
static struct sl_image_identity kernel_identity(const struct sl_perf_reader *reader,
						const char *path, struct sl_mapping *mapping)
{
	struct sl_image_identity is = { .kind = SL_IMAGE_KERNEL, .path = KERNEL_NAME };
	const char *anchor = strchr(path, ']') + 1;

	is.build_id = sl_perf_build_id(reader, KERNEL_NAME);
	is.anchor = *anchor ? anchor : NULL;
	is.base = is.anchor && mapping->offset ? mapping->offset : mapping->start;
	mapping->start = SL_MAX(mapping->start, is.base);
	mapping->offset = mapping->start - is.base;
	return is;
}

static struct sl_image *image_of(struct sl_perf_reader *reader, struct sl_change *change,
				 const char *path, struct sl_build_id id)
{
	struct sl_image_identity is = { .path = path, .build_id = sl_perf_build_id(reader, path) };
	struct sl_images *images = reader->capture->system.images;
	struct sl_mapping *mapping = &change->mapping;

	if (is_anonymous(path)) {
		mapping->offset = mapping->start;
		return sl_anonymous_image(images, change->pid);
	}
	if (change->pid == SL_KERNEL_PID && starts_with(path, KERNEL_NAME)) {
		is = kernel_identity(reader, path, mapping);
	} else if (change->pid == SL_KERNEL_PID) {
		is.kind = SL_IMAGE_MODULE;
		is.base = mapping->start;
		is.kernel = reader->kernel;
		mapping->offset = 0;
	} else if (starts_with(path, "[vdso")) {
		mapping->offset = 0; /* Older kernels give its address instead. */
	}
	if (id.size)
		is.build_id = id;
	return sl_images_get(images, &is);
}

/* Steps over what MMAP2 adds to MMAP. Returns whether the mapping can hold code. */
static bool take_mmap2_fields(struct sl_perf_record *record, struct sl_build_id *id)
{
	const uint8_t *file = sl_take(&record->body, offsetof(struct sl_perf_mmap2, protection) -
							     offsetof(struct sl_perf_mmap2, major));
	uint32_t protection = sl_take32(&record->body);

	sl_take32(&record->body);
	if (file && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		*id = sl_build_id_from(file + sizeof(uint32_t), file[0]);
	return protection & PROT_EXEC || !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
}

static enum sl_status note_mapping(struct sl_perf_reader *reader, struct sl_perf_record *record,
				   struct sl_change change, struct sl_error *err)
{
	struct sl_mapping *mapping = &change.mapping;
	bool holds_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	struct sl_build_id id = { 0 };
	const char *path;

	mapping->start = sl_take64(&record->body);
	if (__builtin_add_overflow(mapping->start, sl_take64(&record->body), &mapping->end))
		mapping->end = UINT64_MAX;
	mapping->offset = sl_take64(&record->body);
	if (record->type == PERF_RECORD_MMAP2)
		holds_code = take_mmap2_fields(record, &id);
	path = sl_take_text(&record->body);
	if (!holds_code || record->body.overrun)
		return SL_OK;
	if (mode_of(record) == PERF_RECORD_MISC_KERNEL)
		change.pid = change.tid = SL_KERNEL_PID;
	change.time = sl_perf_stamp(reader, record).time;
	mapping->image = image_of(reader, &change, path, id);
	if (!mapping->image)
		return sl_fail_memory(err);
	SL_TRY(sl_capture_check_images(reader->capture, err));
	mapping->image->machine = reader->machine;
	if (mapping->image->is.kind == SL_IMAGE_KERNEL)
		reader->kernel = mapping->image;
	return sl_system_note(&reader->capture->system, change, err);
}

static enum sl_status note_patch(struct sl_perf_reader *reader, struct sl_perf_record *record,
				 struct sl_error *err)
{
	struct sl_change change = { .kind = SL_CHANGE_PATCH,
				    .mapping.start = sl_take64(&record->body) };
	uint16_t old_size = sl_take16(&record->body), size = sl_take16(&record->body);
	bool in_kernel = mode_of(record) == PERF_RECORD_MISC_KERNEL;
	struct sl_perf_stamp stamp;

	sl_take(&record->body, old_size);
	change.mapping.patch = sl_take(&record->body, size);
	change.mapping.end = change.mapping.start + size;
	stamp = sl_perf_stamp(reader, record);
	change.time = stamp.time;
	change.pid = in_kernel ? SL_KERNEL_PID : stamp.pid;
	change.tid = in_kernel ? SL_KERNEL_PID : stamp.tid;
	return record->body.overrun ? SL_OK : sl_system_note(&reader->capture->system, change, err);
}

static struct sl_change take_thread(struct sl_perf_record *record, enum sl_change_kind kind)
{
	struct sl_change change = { .kind = kind, .pid = sl_take_id(&record->body) };

	change.tid = sl_take_id(&record->body);
	return change;
}

static struct sl_change take_name(struct sl_perf_record *record)
{
	struct sl_change change =
		take_thread(record, record->misc & PERF_RECORD_MISC_COMM_EXEC ? SL_CHANGE_EXEC
									      : SL_CHANGE_NAME);

	strncpy(change.name, sl_take_text(&record->body), sizeof(change.name) - 1);
	return change;
}

static struct sl_change take_fork(struct sl_perf_record *record)
{
	struct sl_change change = { .kind = SL_CHANGE_FORK, .pid = sl_take_id(&record->body) };

	change.parent_pid = sl_take_id(&record->body);
	change.tid = sl_take_id(&record->body);
	change.parent_tid = sl_take_id(&record->body);
	sl_take64(&record->body);
	return change;
}

/* There can be millions of switches, so each is kept only if the trace cannot say who ran. */
static enum sl_status note_switch(struct sl_perf_reader *reader, struct sl_perf_record *record,
				  struct sl_error *err)
{
	struct sl_perf_stamp stamp = sl_perf_stamp(reader, record);
	struct sl_change change = { .pid = stamp.pid, .tid = stamp.tid };
	struct sl_map_entry *seen;

	if (record->type == PERF_RECORD_ITRACE_START)
		change = take_thread(record, SL_CHANGE_SEEN);
	else
		reader->capture->has_switches = reader->needs_switches;
	change.time = stamp.time;
	change.cpu = stamp.cpu;
	if (reader->needs_switches)
		change.kind =
			record->misc & PERF_RECORD_MISC_SWITCH_OUT ? SL_CHANGE_OUT : SL_CHANGE_IN;
	seen = sl_map_insert(&reader->switched_in,
			     (uint64_t)(uint32_t)change.pid << 32 | (uint32_t)change.tid);
	if (!seen)
		return sl_fail_memory(err);
	if (seen->value++ && !reader->needs_switches)
		return SL_OK;
	return sl_system_note(&reader->capture->system, change, err);
}

enum sl_status sl_perf_note_task(struct sl_perf_reader *reader, struct sl_perf_record *record,
				 struct sl_error *err)
{
	struct sl_change change;

	if (mode_of(record) == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode_of(record) == PERF_RECORD_MISC_GUEST_USER)
		return SL_OK;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return note_mapping(reader, record, take_thread(record, SL_CHANGE_MAP), err);
	case PERF_RECORD_TEXT_POKE:
		return note_patch(reader, record, err);
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return note_switch(reader, record, err);
	case PERF_RECORD_COMM:
		change = take_name(record);
		break;
	case PERF_RECORD_FORK:
		change = take_fork(record);
		break;
	default:
		return SL_OK;
	}
	change.time = sl_perf_stamp(reader, record).time;
	return record->body.overrun ? SL_OK : sl_system_note(&reader->capture->system, change, err);
}
