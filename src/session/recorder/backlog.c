#include "session/recorder/backlog.h"

#include "base/bits.h"

/* Beyond this the recorder waits for the copy, and the kernel counts what is lost meanwhile. */
#define MAX_SIZE (256 * SL_MIB)
/* How far it shrinks in one round, since no ring is emptied while it is written. */
#define CATCH_UP SL_MIB

/* One call of the writer. */
struct held_call {
	struct sl_backlog_entry entry;
	union {
		struct {
			int cpu;
			bool online;
			uint64_t time;
		};
		struct sl_aux_chunk chunk;
		bool in_order;
	};
	uint64_t bytes[];
};

static struct sl_backlog *backlog_of(struct sl_writer *writer)
{
	return SL_CONTAINER_OF(writer, struct sl_backlog, writer);
}

static const struct held_call *call_of(const struct sl_backlog_entry *entry)
{
	return (const struct held_call *)entry;
}

/* Writes entries until @size bytes are left. Unless it may @wait, it stops at an unfinished job. */
static enum sl_status shrink(struct sl_backlog *backlog, size_t size, bool wait,
			     struct sl_error *err)
{
	enum sl_status status = SL_OK;

	while (status == SL_OK && backlog->size > size) {
		struct sl_backlog_entry *entry = backlog->first;

		if (entry->job &&
		    !sl_store_thread_has_done(&backlog->store_thread, entry->job, wait))
			break;
		if (entry->write)
			status = entry->write(entry, backlog->capture, err);
		backlog->first = entry->next;
		backlog->size -= entry->size;
		free(entry);
	}
	return status;
}

enum sl_status sl_backlog_add(struct sl_backlog *backlog, struct sl_backlog_entry *entry,
			      struct sl_error *err)
{
	const bool was_empty = !backlog->first;

	if (entry->job)
		sl_store_thread_add(&backlog->store_thread, entry->job);
	*(was_empty ? &backlog->first : &backlog->last->next) = entry;
	backlog->last = entry;
	backlog->size += entry->size;
	return was_empty ? shrink(backlog, 0, false, err) : shrink(backlog, MAX_SIZE, true, err);
}

/* Keeps a copy of @call, with @first and @second for its bytes. */
static enum sl_status hold(struct sl_backlog *backlog, struct held_call call, struct iovec first,
			   struct iovec second, struct sl_error *err)
{
	const size_t size = sizeof(call) + first.iov_len + second.iov_len;
	struct held_call *held = malloc(size);

	if (!held)
		return sl_fail_memory(err);
	*held = call;
	held->entry.size = size;
	if (first.iov_len)
		memcpy(held->bytes, first.iov_base, first.iov_len);
	if (second.iov_len)
		memcpy((char *)held->bytes + first.iov_len, second.iov_base, second.iov_len);
	return sl_backlog_add(backlog, &held->entry, err);
}

static const struct iovec nothing;

static enum sl_status write_record(const struct sl_backlog_entry *entry, struct sl_writer *capture,
				   struct sl_error *err)
{
	return capture->ops->record(capture, call_of(entry)->cpu,
				    (const void *)call_of(entry)->bytes, err);
}

static enum sl_status take_record(struct sl_writer *writer, int cpu,
				  const struct perf_event_header *record, struct sl_error *err)
{
	struct sl_backlog *backlog = backlog_of(writer);

	if (!backlog->first)
		return backlog->capture->ops->record(backlog->capture, cpu, record, err);
	return hold(backlog, (struct held_call){ .entry.write = write_record, .cpu = cpu },
		    (struct iovec){ (void *)record, record->size }, nothing, err);
}

static enum sl_status write_aux(const struct sl_backlog_entry *entry, struct sl_writer *capture,
				struct sl_error *err)
{
	struct sl_aux_chunk chunk = call_of(entry)->chunk;
	char *bytes = (char *)call_of(entry)->bytes;

	chunk.parts[0].iov_base = bytes;
	chunk.parts[1].iov_base = bytes + chunk.parts[0].iov_len;
	return capture->ops->aux(capture, &chunk, err);
}

static enum sl_status take_aux(struct sl_writer *writer, const struct sl_aux_chunk *chunk,
			       struct sl_error *err)
{
	struct sl_backlog *backlog = backlog_of(writer);

	if (!backlog->first)
		return backlog->capture->ops->aux(backlog->capture, chunk, err);
	return hold(backlog, (struct held_call){ .entry.write = write_aux, .chunk = *chunk },
		    chunk->parts[0], chunk->parts[1], err);
}

static enum sl_status write_cpu(const struct sl_backlog_entry *entry, struct sl_writer *capture,
				struct sl_error *err)
{
	const struct held_call *call = call_of(entry);

	return capture->ops->cpu(capture, call->cpu, call->online, call->time, err);
}

static enum sl_status take_cpu(struct sl_writer *writer, int cpu, bool online, uint64_t time,
			       struct sl_error *err)
{
	const struct held_call call = {
		.entry.write = write_cpu, .cpu = cpu, .online = online, .time = time
	};

	return hold(backlog_of(writer), call, nothing, nothing, err);
}

static enum sl_status write_round(const struct sl_backlog_entry *entry, struct sl_writer *capture,
				  struct sl_error *err)
{
	return capture->ops->round(capture, call_of(entry)->in_order, err);
}

static enum sl_status take_round(struct sl_writer *writer, bool in_order, struct sl_error *err)
{
	const struct held_call call = { .entry.write = write_round, .in_order = in_order };
	struct sl_backlog *backlog = backlog_of(writer);
	const size_t before = backlog->size_at_last_round;

	if (backlog->first)
		SL_TRY(hold(backlog, call, nothing, nothing, err));
	else
		SL_TRY(backlog->capture->ops->round(backlog->capture, in_order, err));
	SL_TRY(shrink(backlog, before - SL_MIN(before, CATCH_UP), false, err));
	backlog->size_at_last_round = backlog->size;
	return SL_OK;
}

/* A fact may come anywhere in a capture, so it need not wait. */
static enum sl_status take_fact(struct sl_writer *writer, const char *name, const char *value,
				struct sl_error *err)
{
	struct sl_writer *capture = backlog_of(writer)->capture;

	return capture->ops->fact(capture, name, value, err);
}

static enum sl_status commit(struct sl_writer *writer, struct sl_error *err)
{
	struct sl_writer *capture = backlog_of(writer)->capture;

	return capture->ops->commit(capture, err);
}

static enum sl_status finish(struct sl_writer *writer, uint64_t *size, struct sl_error *err)
{
	struct sl_backlog *backlog = backlog_of(writer);
	const enum sl_status status = shrink(backlog, 0, true, err);
	const enum sl_status last =
		backlog->capture->ops->finish(backlog->capture, size, status ? NULL : err);

	return status ? status : last;
}

static void free_backlog(struct sl_writer *writer)
{
	struct sl_backlog *backlog = backlog_of(writer);

	sl_store_thread_stop(&backlog->store_thread);
	for (struct sl_backlog_entry *entry; (entry = backlog->first); free(entry))
		backlog->first = entry->next;
	backlog->capture->ops->free(backlog->capture);
}

void sl_backlog_init(struct sl_backlog *backlog, struct sl_writer *capture, struct sl_store *store)
{
	const struct sl_writer_ops *its = capture->ops;

	*backlog = (struct sl_backlog){
		.writer.ops = &backlog->ops,
		/* An image is stated by an entry of its own, since it is not known until its turn.
		 */
		.ops = { .commit = commit,
			 .record = take_record,
			 .fact = take_fact,
			 .aux = its->aux ? take_aux : NULL,
			 .cpu = its->cpu ? take_cpu : NULL,
			 .round = take_round,
			 .finish = finish,
			 .free = free_backlog },
		.capture = capture,
		.store_thread.store = store,
	};
}
