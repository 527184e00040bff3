#include "session/recorder/recent.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/perf/write.h"
#include "session/recorder/survivors.h"

#define MAX_SLICE (SL_MAX_RECENT / 16)

/* A call of the writer's, saved. What it points to follows it. */
struct entry {
	enum {
		RECORD,
		FACT,  /* Its name and its value. */
		IMAGE, /* A struct sl_kept_image, and its path. */
	} kind;
	uint32_t size; /* With this head, and the padding. */
};

/* The entries of some whole rounds. They are dropped together. */
struct slice {
	struct sl_buffer entries;
	struct sl_map pids; /* Of the processes that they concern. */
	uint64_t ended;
};

struct recent {
	struct sl_writer writer;
	const struct sl_recording *recording;
	struct sl_recent_options options;
	char path[PATH_MAX], draft[PATH_MAX + 8];

	struct sl_buffer first_facts; /* Those that are about the whole run. */
	struct sl_survivors survivors;
	SL_VEC(struct slice) slices;
	struct slice open;
	size_t size; /* Of the slices. */
	uint64_t published;
	bool committed;
};

#define EACH_ENTRY(each, buffer) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (const struct entry *each = (const void *)(buffer)->data;             \
	     (each) && (const char *)(each) < (buffer)->data + (buffer)->size;    \
	     (each) = (const void *)((const char *)(each) + (each)->size))

static struct recent *recent_of(struct sl_writer *writer)
{
	return SL_CONTAINER_OF(writer, struct recent, writer);
}

/* Saving */

static enum sl_status save(struct sl_buffer *entries, struct entry entry, struct iovec first,
			   struct iovec second, struct sl_error *err)
{
	entry.size = (uint32_t)sl_round_up(sizeof(entry) + first.iov_len + second.iov_len,
					   sizeof(uint64_t));
	sl_buffer_add(entries, &entry, sizeof(entry));
	sl_buffer_add(entries, first.iov_base, first.iov_len);
	sl_buffer_add(entries, second.iov_base, second.iov_len);
	sl_buffer_align(entries, sizeof(uint64_t));
	return sl_buffer_check(entries, err);
}

/* For a fork, it is the parent. The samples of all events have theirs in one place. */
static uint32_t pid_of(const struct recent *self, const struct perf_event_header *record)
{
	struct sl_sample sample;

	if (record->type == PERF_RECORD_FORK)
		return ((const struct sl_perf_fork *)record)->parent_pid;
	if (record->type != PERF_RECORD_SAMPLE)
		return sl_record_trailer_of(record)->pid;
	sl_sample_decode_record(&self->recording->events.items[0].codec, record, &sample, NULL);
	return (uint32_t)sample.pid;
}

static enum sl_status save_record(struct sl_writer *writer, int cpu,
				  const struct perf_event_header *record, struct sl_error *err)
{
	struct recent *self = recent_of(writer);

	(void)cpu;
	if (!sl_map_insert(&self->open.pids, pid_of(self, record)))
		return sl_fail_memory(err);
	return save(&self->open.entries, (struct entry){ .kind = RECORD },
		    (struct iovec){ (void *)record, record->size }, (struct iovec){ "", 0 }, err);
}

static enum sl_status save_fact(struct sl_writer *writer, const char *name, const char *value,
				struct sl_error *err)
{
	struct recent *self = recent_of(writer);

	return save(self->committed ? &self->open.entries : &self->first_facts,
		    (struct entry){ .kind = FACT }, sl_record_text(name), sl_record_text(value),
		    err);
}

static enum sl_status save_image(struct sl_writer *writer, const char *path,
				 const struct sl_kept_image *kept, struct sl_error *err)
{
	return save(&recent_of(writer)->open.entries, (struct entry){ .kind = IMAGE },
		    (struct iovec){ (void *)kept, sizeof(*kept) }, sl_record_text(path), err);
}

/* Dropping */

static void free_slice(struct slice *slice)
{
	sl_buffer_free(&slice->entries);
	sl_map_free(&slice->pids);
}

static bool is_recent(void *context, uint32_t pid)
{
	const struct recent *self = context;

	SL_VEC_EACH(slice, &self->slices)
		if (sl_map_find(&slice->pids, pid))
			return true;
	return false;
}

/* A mapping's record follows the entry that says which file it is of. */
static enum sl_status drop_oldest(struct recent *self, struct sl_error *err)
{
	struct slice oldest = self->slices.items[0];
	const struct sl_kept_image *image = NULL;
	bool noted = true;

	sl_vec_remove(&self->slices, 0);
	self->size -= oldest.entries.size;
	EACH_ENTRY(entry, &oldest.entries)
	{
		const struct sl_perf_mmap2 *mapping = (const void *)(entry + 1);
		const bool has_image = entry->kind == RECORD && image &&
				       mapping->header.type == PERF_RECORD_MMAP2 &&
				       strcmp(mapping->name, (const char *)(image + 1)) == 0;

		if (entry->kind == IMAGE)
			image = (const void *)(entry + 1);
		else if (entry->kind == RECORD)
			noted &= sl_survivors_note(&self->survivors, &mapping->header,
						   has_image ? image : NULL);
	}
	noted &= sl_survivors_settle(&self->survivors);
	free_slice(&oldest);
	return noted ? SL_OK : sl_fail_memory(err);
}

static enum sl_status end_slice(struct recent *self, uint64_t now, struct sl_error *err)
{
	self->open.ended = now;
	if (!sl_vec_push(&self->slices, self->open))
		return sl_fail_memory(err);
	self->size += self->open.entries.size;
	self->open = (struct slice){ 0 };
	while (self->slices.count > 1 && (self->size > SL_MAX_RECENT ||
					  now - self->slices.items[0].ended >= self->options.span))
		SL_TRY(drop_oldest(self, err));
	return SL_OK;
}

/* Publishing */

static enum sl_status replay(const struct sl_buffer *entries, struct sl_writer *capture,
			     struct sl_error *err)
{
	EACH_ENTRY(entry, entries)
	{
		const void *body = entry + 1;
		const struct sl_kept_image *image = body;

		if (entry->kind == RECORD)
			SL_TRY(capture->ops->record(capture, -1, body, err));
		else if (entry->kind == FACT)
			SL_TRY(capture->ops->fact(capture, body, strchr(body, '\0') + 1, err));
		else
			SL_TRY(capture->ops->image(capture, (const char *)(image + 1), image, err));
	}
	return SL_OK;
}

static enum sl_status write_all(struct recent *self, struct sl_writer *capture, uint64_t *size,
				struct sl_error *err)
{
	SL_TRY(replay(&self->first_facts, capture, err));
	SL_TRY(capture->ops->commit(capture, err));
	SL_TRY(sl_survivors_write(&self->survivors, is_recent, self, capture, err));
	SL_VEC_EACH(slice, &self->slices)
		SL_TRY(replay(&slice->entries, capture, err));
	return capture->ops->finish(capture, size, err);
}

static enum sl_status publish(struct recent *self, uint64_t *size, struct sl_error *err)
{
	struct sl_writer *capture;
	enum sl_status status;

	if (!self->recording->board)
		sl_survivors_check(&self->survivors, is_recent, self);
	SL_TRY(sl_perf_writer_new(self->draft, self->recording, &capture, err));
	status = write_all(self, capture, size, err);
	capture->ops->free(capture);
	if (status == SL_OK && rename(self->draft, self->path) != 0)
		status = sl_fail_errno(err, "cannot write %s", self->path);
	if (status != SL_OK)
		unlink(self->draft);
	return status;
}

static enum sl_status end_round(struct sl_writer *writer, bool in_order, struct sl_error *err)
{
	struct recent *self = recent_of(writer);
	const uint64_t now = sl_clock_now(CLOCK_MONOTONIC);
	const bool is_due = self->committed && now - self->published >= self->options.interval;

	(void)in_order;
	if (is_due || self->open.entries.size >= MAX_SLICE)
		SL_TRY(end_slice(self, now, err));
	if (!is_due)
		return SL_OK;
	self->published = now;
	return publish(self, &(uint64_t){ 0 }, err);
}

static enum sl_status commit(struct sl_writer *writer, struct sl_error *err)
{
	(void)err;
	recent_of(writer)->committed = true;
	recent_of(writer)->published = sl_clock_now(CLOCK_MONOTONIC);
	return SL_OK;
}

static enum sl_status finish(struct sl_writer *writer, uint64_t *size, struct sl_error *err)
{
	SL_TRY(end_slice(recent_of(writer), sl_clock_now(CLOCK_MONOTONIC), err));
	return publish(recent_of(writer), size, err);
}

static void free_writer(struct sl_writer *writer)
{
	struct recent *self = recent_of(writer);

	SL_VEC_EACH(slice, &self->slices)
		free_slice(slice);
	free_slice(&self->open);
	sl_vec_free(&self->slices);
	sl_survivors_free(&self->survivors);
	sl_buffer_free(&self->first_facts);
	free(self);
}

enum sl_status sl_recent_writer_new(const char *path, const struct sl_recording *recording,
				    struct sl_recent_options options, struct sl_writer **writer,
				    struct sl_error *err)
{
	static const struct sl_writer_ops ops = {
		.commit = commit,
		.record = save_record,
		.fact = save_fact,
		.image = save_image,
		.round = end_round,
		.finish = finish,
		.free = free_writer,
	};
	struct recent *self = malloc(sizeof(*self));

	if (!self)
		return sl_fail_memory(err);
	*self = (struct recent){ { &ops }, recording, .options = options };
	snprintf(self->path, sizeof(self->path), "%s", path);
	snprintf(self->draft, sizeof(self->draft), "%s.new", path);
	*writer = &self->writer;
	return SL_OK;
}
