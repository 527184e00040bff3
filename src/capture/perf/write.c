#include "capture/perf/write.h"

#include <limits.h>

#include "base/bytes.h"
#include "base/map.h"
#include "capture/capture_file.h"
#include "capture/facts.h"
#include "capture/perf/image_facts.h"
#include "capture/perf/write_features.h"
#include "capture/seal.h"

#define FLUSH_SIZE (256 * SL_KIB)
#define MAX_FACT   (32 * SL_KIB) /* A longer value is cut, so that its record fits. */

struct stated_image {
	struct sl_kept_image last;
	bool has_build_id;
};

struct perf_writer {
	struct sl_writer writer;
	const struct sl_recording *recording;
	struct sl_capture_file file;
	struct sl_seals seals;
	struct sl_perf_header header;
	uint64_t round_end;
	bool broken; /* A write has failed, perhaps in the middle of a record. */

	struct sl_map images; /* A struct stated_image for each path. */
	struct sl_buffer build_ids;
	SL_VEC(struct sl_perf_section) aux_index;
};

static struct perf_writer *perf_writer(struct sl_writer *writer)
{
	return SL_CONTAINER_OF(writer, struct perf_writer, writer);
}

static enum sl_status write_out(struct perf_writer *self, const struct iovec *parts, size_t count,
				struct sl_error *err)
{
	enum sl_status status = sl_capture_file_write(&self->file, parts, count, err);

	self->broken |= status != SL_OK;
	return status;
}

/* Returns where the record starts, for end_record(). */
static size_t begin_record(struct sl_buffer *out, uint32_t type)
{
	size_t start = out->size;

	sl_buffer_add(out, &(struct perf_event_header){ .type = type },
		      sizeof(struct perf_event_header));
	return start;
}

/* A record that has grown too large is dropped: it only repeats what the features will say. */
static void end_record(struct sl_buffer *out, size_t start)
{
	sl_buffer_add(out, NULL, (start - out->size) % 8);
	if (out->size - start > SL_PERF_RECORD_MAX)
		out->size = start;
	else if (!out->failed)
		sl_store16(out->data + start + offsetof(struct perf_event_header, size),
			   (uint16_t)(out->size - start));
}

static void put_ids(struct sl_buffer *out, const struct sl_recording *recording)
{
	SL_VEC_EACH(event, &recording->events)
		sl_buffer_add(out, event->ids.items, event->ids.count * sizeof(uint64_t));
}

/* @ids is where put_ids() puts them. */
static void put_attrs(struct sl_buffer *out, const struct sl_recording *recording, uint64_t ids)
{
	SL_VEC_EACH(event, &recording->events) {
		sl_perf_put_attr(out, recording, &event->attr);
		sl_buffer_add64(out, ids);
		sl_buffer_add64(out, event->ids.count * sizeof(uint64_t));
		ids += event->ids.count * sizeof(uint64_t);
	}
}

/* A fact is about the whole capture. perf takes the ID 0 to mean the first event. */
static void put_fact(struct sl_buffer *out, const char *name, const char *value)
{
	const size_t start = begin_record(out, SL_RECORD_EVENT_UPDATE);

	sl_buffer_add64(out, SL_UPDATE_FACT);
	sl_buffer_add64(out, 0);
	sl_buffer_add(out, name, strlen(name) + 1);
	sl_buffer_add(out, value, strnlen(value, MAX_FACT));
	sl_buffer_add(out, NULL, 1);
	end_record(out, start);
}

static void put_early_description(struct sl_buffer *out, const struct sl_recording *recording)
{
	static const enum sl_perf_feature features[] = { SL_FEATURE_HOSTNAME, SL_FEATURE_ARCH,
							 SL_FEATURE_CPU_DESC, SL_FEATURE_CMDLINE };

	for (size_t i = 0; i < SL_COUNT(features); i++) {
		size_t start = begin_record(out, SL_RECORD_FEATURE);

		sl_buffer_add64(out, features[i]);
		if (sl_perf_put_feature(out, recording, features[i]))
			end_record(out, start);
		else
			out->size = start;
	}
	SL_VEC_EACH(event, &recording->events) {
		size_t start;

		if (!event->ids.count)
			continue;
		start = begin_record(out, SL_RECORD_EVENT_UPDATE);
		sl_buffer_add64(out, SL_UPDATE_NAME);
		sl_buffer_add64(out, event->ids.items[0]);
		sl_buffer_add(out, event->name, strlen(event->name) + 1);
		end_record(out, start);
	}
	put_fact(out, SL_FACT_VERSION, SL_FACTS_VERSION);
	if (recording->board)
		put_fact(out, SL_FACT_BOARD, recording->board);
	if (recording->core)
		put_fact(out, SL_FACT_CORE, recording->core);
	else if (recording->board)
		put_fact(out, SL_FACT_UNTIMED, "1");
}

static void put_start(struct perf_writer *self)
{
	const struct sl_recording *recording = self->recording;
	struct sl_buffer *out = &self->file.pending;
	struct sl_perf_header *header = &self->header;

	header->magic = SL_PERF_MAGIC;
	header->size = sizeof(*header);
	header->attr_entry_size = sl_perf_attr_size(recording) + sizeof(struct sl_perf_section);
	header->attrs.offset = sizeof(*header);
	SL_VEC_EACH(event, &recording->events)
		header->attrs.offset += event->ids.count * sizeof(uint64_t);
	header->attrs.size = recording->events.count * header->attr_entry_size;
	header->data.offset = header->attrs.offset + header->attrs.size;

	sl_buffer_add(out, header, sizeof(*header));
	put_ids(out, recording);
	put_attrs(out, recording, sizeof(*header));
	if (!recording->is_export)
		put_early_description(out, recording);
}

static bool is_same_image(const struct sl_kept_image *a, const struct sl_kept_image *b)
{
	return sl_build_id_equal(&a->build_id, &b->build_id) &&
	       sl_build_id_equal(&a->file.digest, &b->file.digest) &&
	       a->file.size == b->file.size && a->file.start == b->file.start &&
	       a->file.unread == b->file.unread && a->deleted == b->deleted;
}

/* perf has one build ID for each path, so it is given the first. */
static enum sl_status write_image(struct sl_writer *writer, const char *path,
				  const struct sl_kept_image *kept, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);
	struct sl_map_entry *entry = sl_map_insert_key(&self->images, sl_text_key(path));
	struct sl_buffer value = { 0 }, *out = &self->file.pending;
	struct stated_image *stated;

	if (entry && !entry->pointer)
		entry->pointer = calloc(1, sizeof(*stated));
	stated = entry ? entry->pointer : NULL;
	if (!stated)
		return sl_fail_memory(err);
	if (is_same_image(&stated->last, kept))
		return SL_OK;
	stated->last = *kept;
	if (kept->build_id.size && !kept->file.start && !stated->has_build_id) {
		stated->has_build_id = true;
		sl_perf_put_build_id(out, path, &kept->build_id, PERF_RECORD_MISC_USER);
		sl_perf_put_build_id(&self->build_ids, path, &kept->build_id,
				     PERF_RECORD_MISC_USER);
	}
	sl_image_fact_format(&value, path, kept);
	put_fact(out, SL_FACT_IMAGE, sl_buffer_text(&value));
	out->failed |= value.failed;
	sl_buffer_free(&value);
	return sl_buffer_check(out, err);
}

enum sl_status sl_perf_writer_add_build_id(struct sl_writer *writer, const char *path,
					   const struct sl_build_id *id, uint16_t cpu_mode,
					   struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);

	if (id->size && strlen(path) < PATH_MAX)
		sl_perf_put_build_id(&self->build_ids, path, id, cpu_mode);
	return sl_buffer_check(&self->build_ids, err);
}

static enum sl_status seal_image(struct perf_writer *self, const struct sl_perf_mmap2 *mapping,
				 struct sl_error *err)
{
	const struct sl_map_entry *entry =
		sl_map_find_key(&self->images, sl_text_key(mapping->name));
	const struct stated_image *stated = entry ? entry->pointer : NULL;
	struct sl_sealed what = { .name = mapping->name, .pid = mapping->pid };
	struct sl_seal_text seal;

	if (stated) {
		what.build_id = stated->last.build_id;
		what.digest = stated->last.file.digest;
	}
	if (mapping->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID && mapping->build_id_size)
		what.build_id = sl_build_id_from(mapping->build_id, mapping->build_id_size);
	SL_TRY(sl_seals_make(&self->seals, &what, &seal, err));
	if (seal.text[0])
		put_fact(&self->file.pending, SL_FACT_SEAL, seal.text);
	return SL_OK;
}

static enum sl_status write_record(struct sl_writer *writer, int cpu,
				   const struct perf_event_header *record, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);
	struct sl_capture_file *file = &self->file;

	(void)cpu;
	if (record->type == PERF_RECORD_MMAP2 && !self->recording->is_export)
		SL_TRY(seal_image(self, (const void *)record, err));
	sl_buffer_add(&file->pending, record, record->size);
	if (file->pending.size >= FLUSH_SIZE && file->fd >= 0)
		return write_out(self, NULL, 0, err);
	return sl_buffer_check(&file->pending, err);
}

static enum sl_status write_fact(struct sl_writer *writer, const char *name, const char *value,
				 struct sl_error *err)
{
	struct sl_buffer *out = &perf_writer(writer)->file.pending;

	put_fact(out, name, value);
	return sl_buffer_check(out, err);
}

static enum sl_status write_aux(struct sl_writer *writer, const struct sl_aux_chunk *chunk,
				struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);
	size_t size = chunk->parts[0].iov_len + chunk->parts[1].iov_len;
	uint64_t zeroes = 0;
	struct iovec parts[] = { chunk->parts[0], chunk->parts[1], { &zeroes, -size % 8 } };
	struct sl_perf_section place = { sl_capture_file_position(&self->file),
					 sizeof(struct sl_perf_auxtrace) };
	struct sl_perf_auxtrace record = {
		.header = { .type = SL_RECORD_AUXTRACE, .size = sizeof(record) },
		.size = sl_round_up(size, 8),
		.offset = chunk->position,
		.reference = self->aux_index.count,
		.ring = chunk->ring,
		.tid = chunk->thread,
		.cpu = chunk->cpu,
	};

	if (!sl_vec_push(&self->aux_index, place))
		return sl_fail_memory(err);
	sl_buffer_add(&self->file.pending, &record, sizeof(record));
	return write_out(self, parts, SL_COUNT(parts), err);
}

static enum sl_status end_round(struct sl_writer *writer, bool in_order, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);
	struct sl_buffer *out = &self->file.pending;

	if (sl_capture_file_position(&self->file) == self->round_end)
		return SL_OK;
	if (in_order)
		end_record(out, begin_record(out, SL_RECORD_FINISHED_ROUND));
	self->round_end = sl_capture_file_position(&self->file);
	return write_out(self, NULL, 0, err);
}

static enum sl_status commit(struct sl_writer *writer, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);

	end_record(&self->file.pending, begin_record(&self->file.pending, SL_RECORD_FINISHED_INIT));
	return sl_capture_file_commit(&self->file, err);
}

static bool put_feature(struct sl_buffer *out, const struct perf_writer *self,
			enum sl_perf_feature feature)
{
	if (feature == SL_FEATURE_BUILD_ID) {
		sl_buffer_add(out, self->build_ids.data, self->build_ids.size);
		out->failed |= self->build_ids.failed;
		return self->build_ids.size;
	}
	if (feature == SL_FEATURE_AUX_INDEX && self->aux_index.count) {
		sl_buffer_add64(out, self->aux_index.count);
		sl_buffer_add(out, self->aux_index.items,
			      self->aux_index.count * sizeof(*self->aux_index.items));
		return true;
	}
	return sl_perf_put_feature(out, self->recording, feature);
}

static void put_features(struct perf_writer *self)
{
	struct sl_perf_section sections[SL_FEATURE_AUX_INDEX + 1];
	struct sl_buffer bodies = { 0 }, *out = &self->file.pending;
	uint64_t base = sl_capture_file_position(&self->file);
	size_t count = 0;

	for (unsigned int feature = 0; feature < SL_COUNT(sections); feature++) {
		size_t start = bodies.size;

		if (!put_feature(&bodies, self, feature))
			continue;
		self->header.features[0] |= SL_BIT64(feature);
		sections[count++] = (struct sl_perf_section){ start, bodies.size - start };
	}
	for (size_t i = 0; i < count; i++)
		sections[i].offset += base + count * sizeof(*sections);
	sl_buffer_add(out, sections, count * sizeof(*sections));
	sl_buffer_add(out, bodies.data, bodies.size);
	out->failed |= bodies.failed;
	sl_buffer_free(&bodies);
}

/* CPUs that came online have added IDs, so those are written again, after the features. */
static enum sl_status write_end(struct perf_writer *self, struct sl_error *err)
{
	struct sl_capture_file *file = &self->file;
	struct sl_buffer attrs = { 0 };
	enum sl_status status;

	self->header.data.size = file->written - self->header.data.offset;
	put_features(self);
	put_attrs(&attrs, self->recording, sl_capture_file_position(file));
	put_ids(&file->pending, self->recording);
	file->pending.failed |= attrs.failed;
	status = write_out(self, NULL, 0, err);
	if (status != SL_OK)
		sl_capture_file_cut(file, self->header.data.offset + self->header.data.size);
	if (status == SL_OK)
		status = sl_capture_file_patch(file, 0, &self->header, sizeof(self->header), err);
	if (status == SL_OK)
		status = sl_capture_file_patch(file, self->header.attrs.offset, attrs.data,
					       attrs.size, err);
	sl_buffer_free(&attrs);
	return status;
}

static enum sl_status finish(struct sl_writer *writer, uint64_t *size, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);

	if (self->broken)
		return sl_fail(err, SL_E_SYSTEM, "%s is incomplete", self->file.path);
	SL_TRY(write_out(self, NULL, 0, err));
	SL_TRY(write_end(self, err));
	*size = self->file.written;
	return sl_capture_file_close(&self->file, err);
}

static void free_writer(struct sl_writer *writer)
{
	struct perf_writer *self = perf_writer(writer);

	sl_seals_free(&self->seals);
	sl_capture_file_free(&self->file);
	SL_MAP_EACH(image, &self->images)
		free(image->pointer);
	sl_map_free(&self->images);
	sl_buffer_free(&self->build_ids);
	sl_vec_free(&self->aux_index);
	free(self);
}

static const struct sl_writer_ops perf_ops = {
	.commit = commit,
	.record = write_record,
	.fact = write_fact,
	.image = write_image,
	.aux = write_aux,
	.round = end_round,
	.finish = finish,
	.free = free_writer,
};

enum sl_status sl_perf_writer_new(const char *path, const struct sl_recording *recording,
				  struct sl_writer **writer, struct sl_error *err)
{
	struct perf_writer *self = calloc(1, sizeof(*self));
	enum sl_status status;

	if (!self)
		return sl_fail_memory(err);
	self->writer.ops = &perf_ops;
	self->recording = recording;
	status = recording->is_export ? sl_capture_file_init_export(&self->file, path, err)
				      : sl_capture_file_init(&self->file, path, err);
	if (status != SL_OK) {
		free_writer(&self->writer);
		return status;
	}
	put_start(self);
	*writer = &self->writer;
	return SL_OK;
}
