/* The side-band records of a perf.data file: who ran, what they had mapped, and what was lost. */
#include <sys/mman.h>

#include "arch/mapping.h"
#include "capture/perf/reader.h"
#include "image/host.h"

#define DELETED " (deleted)"

static enum sl_status note(struct sl_perf_reader *reader, struct sl_side_band side_band,
			   struct sl_error *err)
{
	sl_perf_note_time(reader, side_band.time);
	return sl_system_note(&reader->capture->system, side_band, err);
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static unsigned int mode_of(const struct sl_perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* The name goes on with a symbol, whose address is in the offset field, or else is the start. */
static struct sl_image_identity kernel_identity(const struct sl_perf_reader *reader,
						const char *path, struct sl_mapping *mapping)
{
	struct sl_image_identity is = { .kind = SL_IMAGE_KERNEL, .path = SL_KERNEL_NAME };
	const char *anchor = strchr(path, ']') + 1;

	is.build_id = sl_perf_build_id(reader, SL_KERNEL_NAME);
	is.anchor = *anchor ? anchor : NULL;
	is.base = is.anchor && mapping->offset ? mapping->offset : mapping->start;
	mapping->start = SL_MAX(mapping->start, is.base);
	mapping->offset = mapping->start - is.base;
	return is;
}

/* @name has room for the path, should that need a change. */
static void apply_statement(const struct sl_kept_image *kept, struct sl_image_identity *is,
			    struct sl_mapping *mapping, char name[PATH_MAX])
{
	const size_t length = strlen(is->path), bare = length - strlen(DELETED);

	is->file = kept->file;
	if (is->kind != SL_IMAGE_FILE)
		return;
	is->build_id = kept->build_id.size ? kept->build_id : kept->file.digest;
	mapping->offset -= kept->file.start;
	if (kept->deleted && bare < SL_MIN(length, PATH_MAX) &&
	    strcmp(is->path + bare, DELETED) == 0) {
		*(char *)mempcpy(name, is->path, bare) = '\0';
		is->path = name;
	}
}

static struct sl_image *image_of(struct sl_perf_reader *reader, struct sl_side_band *side_band,
				 const char *path, struct sl_build_id build_id)
{
	struct sl_image_identity is = { .path = path, .build_id = sl_perf_build_id(reader, path) };
	struct sl_images *images = reader->capture->system.images;
	struct sl_mapping *mapping = &side_band->mapping;
	const struct sl_kept_image *kept = sl_perf_stated_image(reader, path, &build_id);
	char name[PATH_MAX];

	/* A memfd may hold an ELF file. */
	if (sl_is_anonymous_name(path) && !build_id.size && !(kept && kept->file.size)) {
		mapping->offset = mapping->start;
		return sl_anonymous_image(&reader->capture->system, side_band->pid);
	}
	if (side_band->pid == SL_KERNEL_PID && starts_with(path, SL_KERNEL_NAME)) {
		is = kernel_identity(reader, path, mapping);
	} else if (side_band->pid == SL_KERNEL_PID) {
		is.kind = SL_IMAGE_MODULE;
		is.base = mapping->start;
		is.kernel = reader->kernel;
		mapping->offset = 0;
	} else if (starts_with(path, "[vdso")) {
		mapping->offset = 0; /* Older kernels give its address instead. */
	}
	if (kept)
		apply_statement(kept, &is, mapping, name);
	/* APC gives a digest in place of a missing build ID, and only the statement says so. */
	if (build_id.size && !sl_build_id_equal(&build_id, &is.build_id) &&
	    !(kept && kept->file.unread && !kept->build_id.size))
		is.build_id = build_id;
	return sl_images_get(images, &is);
}

/* Steps over what MMAP2 adds to MMAP. Returns the protection. */
static uint32_t take_mmap2_fields(struct sl_perf_record *record, struct sl_build_id *build_id)
{
	const uint8_t *file = sl_take(&record->body, offsetof(struct sl_perf_mmap2, protection) -
							     offsetof(struct sl_perf_mmap2, major));
	uint32_t protection = sl_take32(&record->body);

	sl_take32(&record->body);
	if (file && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		*build_id = sl_build_id_from(file + sizeof(uint32_t), file[0]);
	return protection;
}

static enum sl_status note_data(struct sl_capture *capture, const struct sl_side_band *side_band,
				const char *name, uint32_t protection, struct sl_error *err)
{
	const struct sl_data_mapping mapping = { side_band->time,	 side_band->mapping.start,
						 side_band->mapping.end, side_band->pid,
						 side_band->tid,	 name,
						 protection == PROT_NONE };

	return sl_vec_push(&capture->data_mappings, mapping) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status note_mapping(struct sl_perf_reader *reader, struct sl_perf_record *record,
				   struct sl_side_band side_band, struct sl_error *err)
{
	struct sl_mapping *mapping = &side_band.mapping;
	uint32_t protection = PROT_READ;
	struct sl_build_id build_id = { 0 };
	const char *path;

	mapping->start = sl_take64(&record->body);
	if (__builtin_add_overflow(mapping->start, sl_take64(&record->body), &mapping->end))
		mapping->end = UINT64_MAX;
	mapping->offset = sl_take64(&record->body);
	if (record->type == PERF_RECORD_MMAP2)
		protection = take_mmap2_fields(record, &build_id);
	path = sl_take_text(&record->body);
	if (record->body.overrun)
		return SL_OK;
	if (mode_of(record) == PERF_RECORD_MISC_KERNEL)
		side_band.pid = side_band.tid = SL_KERNEL_PID;
	side_band.time = sl_perf_sample_id(reader, record).time;
	if (record->misc & PERF_RECORD_MISC_MMAP_DATA && !(protection & PROT_EXEC))
		return note_data(reader->capture, &side_band, path, protection, err);
	mapping->image = image_of(reader, &side_band, path, build_id);
	if (!mapping->image)
		return sl_fail_memory(err);
	SL_TRY(sl_capture_check_images(reader->capture, err));
	SL_TRY(sl_seals_check(&reader->capture->seals, &reader->capture->facts,
			      &(struct sl_sealed){ path, mapping->image->is.build_id,
						   mapping->image->is.file.digest,
						   (uint32_t)side_band.pid },
			      &mapping->image->sealed, err));
	if (sl_is_jitdump_name(path))
		SL_TRY(sl_perf_note_jitdump(reader, side_band.pid, path, mapping->image->sealed,
					    err));
	mapping->image->machine = reader->machine;
	mapping->image->from_other_host = sl_host_is_not(reader->capture->origin.host);
	if (mapping->image->is.kind == SL_IMAGE_KERNEL)
		reader->kernel = mapping->image;
	return note(reader, side_band, err);
}

static enum sl_status note_text_poke(struct sl_perf_reader *reader, struct sl_perf_record *record,
				     struct sl_error *err)
{
	struct sl_side_band side_band = { .kind = SL_SIDE_BAND_TEXT_POKE,
					  .mapping.start = sl_take64(&record->body) };
	uint16_t old_size = sl_take16(&record->body), size = sl_take16(&record->body);
	bool in_kernel = mode_of(record) == PERF_RECORD_MISC_KERNEL;
	struct sl_perf_sample_id id;

	sl_take(&record->body, old_size);
	side_band.mapping.patch = sl_take(&record->body, size);
	side_band.mapping.end = side_band.mapping.start + size;
	id = sl_perf_sample_id(reader, record);
	side_band.time = id.time;
	side_band.pid = in_kernel ? SL_KERNEL_PID : id.pid;
	side_band.tid = in_kernel ? SL_KERNEL_PID : id.tid;
	return record->body.overrun ? SL_OK : note(reader, side_band, err);
}

static struct sl_side_band take_thread(struct sl_perf_record *record, enum sl_side_band_kind kind)
{
	struct sl_side_band side_band = { .kind = kind, .pid = sl_take_id(&record->body) };

	side_band.tid = sl_take_id(&record->body);
	return side_band;
}

static struct sl_side_band take_comm(struct sl_perf_record *record)
{
	struct sl_side_band side_band =
		take_thread(record, record->misc & PERF_RECORD_MISC_COMM_EXEC ? SL_SIDE_BAND_EXEC
									      : SL_SIDE_BAND_COMM);

	strncpy(side_band.name, sl_take_text(&record->body), sizeof(side_band.name) - 1);
	return side_band;
}

static struct sl_side_band take_task(struct sl_perf_record *record, enum sl_side_band_kind kind)
{
	struct sl_side_band side_band = { .kind = kind, .pid = sl_take_id(&record->body) };

	side_band.parent_pid = sl_take_id(&record->body);
	side_band.tid = sl_take_id(&record->body);
	side_band.parent_tid = sl_take_id(&record->body);
	sl_take64(&record->body);
	return side_band;
}

/* Records that a recorder makes up have no time, and say nothing of where a thread ran. */
static void note_busy_cpu(struct sl_perf_reader *reader, struct sl_perf_sample_id id)
{
	if (id.time && id.pid > 0 && id.cpu >= 0 && id.cpu < SL_MAX_CPUS)
		sl_cpuset_add(&reader->capture->signs.busy_cpus, id.cpu);
}

/* There can be millions of switches, so each is kept only if the trace cannot do without. */
static enum sl_status note_switch(struct sl_perf_reader *reader, struct sl_perf_record *record,
				  struct sl_error *err)
{
	struct sl_perf_sample_id id = sl_perf_sample_id(reader, record);
	struct sl_side_band side_band = { .kind = SL_SIDE_BAND_SEEN, .pid = id.pid, .tid = id.tid };
	struct sl_map_entry *seen;

	/* perf can watch the switches of all processes while it traces one. */
	if (record->type != PERF_RECORD_SWITCH_CPU_WIDE || !reader->capture->signs.from_exec)
		note_busy_cpu(reader, id);
	if (record->type == PERF_RECORD_ITRACE_START)
		side_band = take_thread(record, SL_SIDE_BAND_SEEN);
	else
		reader->capture->has_switches = reader->aux.needs_switches;
	side_band.time = id.time;
	side_band.cpu = id.cpu;
	if (reader->aux.needs_switches)
		side_band.kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT
					 ? SL_SIDE_BAND_SWITCH_OUT
					 : SL_SIDE_BAND_SWITCH_IN;
	seen = sl_map_insert(&reader->switched_in,
			     (uint64_t)(uint32_t)side_band.pid << 32 | (uint32_t)side_band.tid);
	if (!seen)
		return sl_fail_memory(err);
	if (seen->value++ && !reader->aux.needs_switches)
		return SL_OK;
	return note(reader, side_band, err);
}

static enum sl_status note_loss(struct sl_perf_reader *reader, struct sl_perf_record *record,
				struct sl_error *err)
{
	struct sl_capture_losses *losses = &reader->capture->losses;
	struct sl_side_band loss = { .kind = SL_SIDE_BAND_LOST };
	struct sl_perf_sample_id id;

	if (record->type == PERF_RECORD_LOST)
		sl_take64(&record->body);
	loss.lost = sl_take64(&record->body);
	*(record->type == PERF_RECORD_LOST ? &losses->records : &losses->samples) += loss.lost;
	losses->drops++;
	id = sl_perf_sample_id(reader, record);
	loss.time = id.time;
	loss.pid = id.pid;
	loss.tid = id.tid;
	loss.cpu = id.cpu;
	return note(reader, loss, err);
}

enum sl_status sl_perf_note_side_band(struct sl_perf_reader *reader, struct sl_perf_record *record,
				      struct sl_error *err)
{
	struct sl_side_band side_band;
	struct sl_perf_sample_id id;

	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
		return note_loss(reader, record, err);
	if (mode_of(record) == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode_of(record) == PERF_RECORD_MISC_GUEST_USER)
		return SL_OK;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return note_mapping(reader, record, take_thread(record, SL_SIDE_BAND_MMAP), err);
	case PERF_RECORD_TEXT_POKE:
		return note_text_poke(reader, record, err);
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return note_switch(reader, record, err);
	case PERF_RECORD_COMM:
		side_band = take_comm(record);
		break;
	case PERF_RECORD_FORK:
		side_band = take_task(record, SL_SIDE_BAND_FORK);
		break;
	case PERF_RECORD_EXIT:
		side_band = take_task(record, SL_SIDE_BAND_EXIT);
		break;
	default:
		return SL_OK;
	}
	id = sl_perf_sample_id(reader, record);
	if (record->body.overrun)
		return SL_OK;
	side_band.time = id.time;
	if (side_band.kind == SL_SIDE_BAND_EXEC || side_band.kind == SL_SIDE_BAND_EXIT)
		note_busy_cpu(reader, id);
	reader->capture->signs.forked |= side_band.kind == SL_SIDE_BAND_FORK && id.time;
	return note(reader, side_band, err);
}
