/*
 * Writes perf.data as it is recorded. The events come first, and all else that a reader needs is
 * also among the records, so the file can be read wherever it stops. Finishing adds the features.
 */
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/map.h"
#include "capture/perf_write_features.h"
#include "capture/stream.h"
#include "image/elf.h"

#define FLUSH_SIZE	  (256 * SL_KIB)
#define EVENT_NAME_UPDATE 2

struct perf_writer {
	struct sl_writer writer;
	const struct sl_recording *recording;
	struct sl_stream stream;
	struct sl_perf_header header;
	uint64_t round_end;
	bool broken; /* A write has failed, perhaps in the middle of a record. */

	struct sl_map images; /* Hashes of the paths that have been looked at. */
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
	enum sl_status status = sl_stream_write(&self->stream, parts, count, err);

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
		sl_perf_put_attr(out, &event->attr);
		sl_buffer_add64(out, ids);
		sl_buffer_add64(out, event->ids.count * sizeof(uint64_t));
		ids += event->ids.count * sizeof(uint64_t);
	}
}

static void put_early_description(struct sl_buffer *out, const struct sl_recording *recording)
{
	static const enum sl_perf_feature features[] = { SL_FEATURE_HOSTNAME, SL_FEATURE_ARCH,
							 SL_FEATURE_CPU_DESC, SL_FEATURE_CMDLINE };

	for (size_t i = 0; i < SL_COUNT(features); i++) {
		size_t start = begin_record(out, SL_RECORD_FEATURE);

		sl_buffer_add64(out, features[i]);
		sl_perf_put_feature(out, recording, features[i]);
		end_record(out, start);
	}
	SL_VEC_EACH(event, &recording->events) {
		size_t start;

		if (!event->ids.count)
			continue;
		start = begin_record(out, SL_RECORD_EVENT_UPDATE);
		sl_buffer_add64(out, EVENT_NAME_UPDATE);
		sl_buffer_add64(out, event->ids.items[0]);
		sl_buffer_add(out, event->name, strlen(event->name) + 1);
		end_record(out, start);
	}
}

static void put_start(struct perf_writer *self)
{
	const struct sl_recording *recording = self->recording;
	struct sl_buffer *out = &self->stream.pending;
	struct sl_perf_header *header = &self->header;

	header->magic = SL_PERF_MAGIC;
	header->size = sizeof(*header);
	header->attr_entry_size = SL_WRITTEN_ATTR_SIZE + sizeof(struct sl_perf_section);
	header->attrs.offset = sizeof(*header);
	SL_VEC_EACH(event, &recording->events)
		header->attrs.offset += event->ids.count * sizeof(uint64_t);
	header->attrs.size = recording->events.count * header->attr_entry_size;
	header->data.offset = header->attrs.offset + header->attrs.size;

	sl_buffer_add(out, header, sizeof(*header));
	put_ids(out, recording);
	put_attrs(out, recording, sizeof(*header));
	put_early_description(out, recording);
}

/* The file is read now, because by the end of a long run it may have been rebuilt. */
static enum sl_status note_image(struct perf_writer *self, const struct sl_perf_mmap2 *mapping,
				 struct sl_error *err)
{
	struct sl_map_entry *seen;
	struct sl_build_id id;

	if (!(mapping->protection & PROT_EXEC) || mapping->name[0] != '/')
		return SL_OK;
	seen = sl_map_insert(&self->images, sl_hash_bytes(mapping->name, strlen(mapping->name)));
	if (!seen)
		return sl_fail_memory(err);
	if (seen->value++)
		return SL_OK;
	SL_TRY(sl_elf_read_build_id(mapping->name, &id, err));
	if (id.size) {
		sl_perf_put_build_id(&self->stream.pending, mapping->name, &id);
		sl_perf_put_build_id(&self->build_ids, mapping->name, &id);
	}
	return SL_OK;
}

static enum sl_status write_record(struct sl_writer *writer, int cpu,
				   const struct perf_event_header *record, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);
	struct sl_stream *stream = &self->stream;

	(void)cpu;
	if (record->type == PERF_RECORD_MMAP2)
		SL_TRY(note_image(self, (const void *)record, err));
	sl_buffer_add(&stream->pending, record, record->size);
	if (stream->pending.size >= FLUSH_SIZE && stream->fd >= 0)
		return write_out(self, NULL, 0, err);
	return sl_buffer_check(&stream->pending, err);
}

static enum sl_status write_aux(struct sl_writer *writer, const struct sl_aux_chunk *chunk,
				struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);
	size_t size = chunk->parts[0].iov_len + chunk->parts[1].iov_len;
	uint64_t zeroes = 0;
	struct iovec parts[] = { chunk->parts[0], chunk->parts[1], { &zeroes, -size % 8 } };
	struct sl_perf_section place = { sl_stream_position(&self->stream),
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
	sl_buffer_add(&self->stream.pending, &record, sizeof(record));
	return write_out(self, parts, SL_COUNT(parts), err);
}

static enum sl_status end_round(struct sl_writer *writer, bool in_order, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);
	struct sl_buffer *out = &self->stream.pending;

	if (sl_stream_position(&self->stream) == self->round_end)
		return SL_OK;
	if (in_order)
		end_record(out, begin_record(out, SL_RECORD_FINISHED_ROUND));
	self->round_end = sl_stream_position(&self->stream);
	return write_out(self, NULL, 0, err);
}

static enum sl_status commit(struct sl_writer *writer, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);

	end_record(&self->stream.pending,
		   begin_record(&self->stream.pending, SL_RECORD_FINISHED_INIT));
	return sl_stream_commit(&self->stream, err);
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
	struct sl_buffer bodies = { 0 }, *out = &self->stream.pending;
	uint64_t base = sl_stream_position(&self->stream);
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
	struct sl_stream *stream = &self->stream;
	struct sl_buffer attrs = { 0 };
	enum sl_status status;

	self->header.data.size = stream->written - self->header.data.offset;
	put_features(self);
	put_attrs(&attrs, self->recording, sl_stream_position(stream));
	put_ids(&stream->pending, self->recording);
	stream->pending.failed |= attrs.failed;
	status = write_out(self, NULL, 0, err);
	if (status != SL_OK)
		sl_stream_cut(stream, self->header.data.offset + self->header.data.size);
	if (status == SL_OK)
		status = sl_stream_patch(stream, 0, &self->header, sizeof(self->header), err);
	if (status == SL_OK)
		status = sl_stream_patch(stream, self->header.attrs.offset, attrs.data, attrs.size,
					 err);
	sl_buffer_free(&attrs);
	return status;
}

static enum sl_status finish(struct sl_writer *writer, uint64_t *size, struct sl_error *err)
{
	struct perf_writer *self = perf_writer(writer);

	if (self->broken)
		return sl_fail(err, SL_E_SYSTEM, "%s is incomplete", self->stream.path);
	SL_TRY(write_out(self, NULL, 0, err));
	SL_TRY(write_end(self, err));
	*size = self->stream.written;
	return sl_stream_close(&self->stream, err);
}

static void free_writer(struct sl_writer *writer)
{
	struct perf_writer *self = perf_writer(writer);

	sl_stream_free(&self->stream);
	sl_map_free(&self->images);
	sl_buffer_free(&self->build_ids);
	sl_vec_free(&self->aux_index);
	free(self);
}

static const struct sl_writer_ops perf_ops = {
	.commit = commit,
	.record = write_record,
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
	status = sl_stream_init(&self->stream, path, err);
	if (status != SL_OK) {
		free_writer(&self->writer);
		return status;
	}
	put_start(self);
	*writer = &self->writer;
	return SL_OK;
}
