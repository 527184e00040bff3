#include "session/recorder/survivors.h"

#include <signal.h>

#define KERNEL_PID UINT32_MAX

struct sl_survivor_note {
	uint64_t time;
	const struct perf_event_header *record;
	const struct sl_kept_image *image;
};

/* A child shares its parent's. The record follows it. */
struct mapping {
	size_t users;
	bool has_image;
	struct sl_kept_image image;
};

struct thread {
	uint32_t tid;
	char name[16];
};

struct process {
	SL_VEC(struct thread) threads;
	SL_VEC(struct mapping *) mappings; /* Later ones lie on top. */
};

static const struct sl_perf_mmap2 *record_of(const struct mapping *mapping)
{
	return (const void *)(mapping + 1);
}

static void release(struct mapping *mapping)
{
	if (!--mapping->users)
		free(mapping);
}

static void empty(struct process *process)
{
	SL_VEC_EACH(mapping, &process->mappings)
		release(*mapping);
	sl_vec_free(&process->mappings);
	sl_vec_free(&process->threads);
}

static void forget(struct sl_survivors *survivors, uint32_t pid)
{
	struct process *process = sl_map_pointer(&survivors->processes, pid);

	if (process)
		empty(process);
	free(process);
	sl_map_remove(&survivors->processes, pid);
}

static struct process *need_process(struct sl_survivors *survivors, uint32_t pid)
{
	struct sl_map_entry *entry = sl_map_insert(&survivors->processes, pid);

	if (entry && !entry->pointer)
		entry->pointer = calloc(1, sizeof(struct process));
	return entry ? entry->pointer : NULL;
}

/* @process may be NULL. */
static struct thread *find_thread(const struct process *process, uint32_t tid)
{
	for (size_t i = 0; process && i < process->threads.count; i++)
		if (process->threads.items[i].tid == tid)
			return &process->threads.items[i];
	return NULL;
}

static bool name_thread(struct process *process, uint32_t tid, const char *name)
{
	struct thread named = { .tid = tid }, *known = find_thread(process, tid);

	memcpy(named.name, name, strnlen(name, sizeof(named.name) - 1));
	if (known)
		*known = named;
	return known || sl_vec_push(&process->threads, named);
}

/* Taking records */

static bool take_comm(struct sl_survivors *survivors, const struct sl_perf_comm *comm)
{
	struct process *process = need_process(survivors, comm->pid);

	if (process && comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		empty(process);
	return process && name_thread(process, comm->tid, comm->name);
}

static bool take_fork(struct sl_survivors *survivors, const struct sl_perf_fork *fork)
{
	const struct process *parent = sl_map_pointer(&survivors->processes, fork->parent_pid);
	const struct thread *forker = find_thread(parent, fork->parent_tid);
	struct process *process = need_process(survivors, fork->pid);

	if (!process)
		return false;
	if (fork->pid != fork->parent_pid)
		empty(process);
	for (size_t i = 0; parent && parent != process && i < parent->mappings.count; i++) {
		if (!sl_vec_push(&process->mappings, parent->mappings.items[i]))
			return false;
		parent->mappings.items[i]->users++;
	}
	return name_thread(process, fork->tid, forker ? forker->name : "");
}

static void take_exit(struct sl_survivors *survivors, const struct sl_perf_fork *exit)
{
	struct process *process = sl_map_pointer(&survivors->processes, exit->pid);
	struct thread *thread = find_thread(process, exit->tid);

	if (thread)
		*thread = process->threads.items[--process->threads.count];
	if (process && !process->threads.count)
		forget(survivors, exit->pid);
}

static void drop_covered(struct process *process, const struct sl_perf_mmap2 *cover)
{
	size_t kept = 0;

	SL_VEC_EACH(mapping, &process->mappings) {
		const struct sl_perf_mmap2 *old = record_of(*mapping);

		if (old->start >= cover->start &&
		    old->start + old->length <= cover->start + cover->length)
			release(*mapping);
		else
			process->mappings.items[kept++] = *mapping;
	}
	process->mappings.count = kept;
}

static bool take_mapping(struct sl_survivors *survivors, const struct sl_perf_mmap2 *record,
			 const struct sl_kept_image *image)
{
	struct process *process = need_process(survivors, record->pid);
	struct mapping *mapping = process ? malloc(sizeof(*mapping) + record->header.size) : NULL;

	if (!mapping)
		return false;
	*mapping = (struct mapping){ .users = 1, .has_image = image };
	if (image)
		mapping->image = *image;
	memcpy(mapping + 1, record, record->header.size);
	drop_covered(process, record);
	if (sl_vec_push(&process->mappings, mapping))
		return true;
	free(mapping);
	return false;
}

bool sl_survivors_note(struct sl_survivors *survivors, const struct perf_event_header *record,
		       const struct sl_kept_image *image)
{
	if (record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_COMM &&
	    record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return true;
	survivors->event_id = sl_record_trailer_of(record)->id;
	return sl_vec_push(
		&survivors->notes,
		(struct sl_survivor_note){ sl_record_trailer_of(record)->time, record, image });
}

static int by_time(const void *left, const void *right)
{
	const struct sl_survivor_note *a = left, *b = right;

	return a->time != b->time ? SL_COMPARE(a->time, b->time) : SL_COMPARE(a->record, b->record);
}

bool sl_survivors_settle(struct sl_survivors *survivors)
{
	bool taken = true;

	sl_vec_sort(&survivors->notes, by_time);
	SL_VEC_EACH(note, &survivors->notes) {
		const void *record = note->record;

		if (note->record->type == PERF_RECORD_MMAP2)
			taken &= take_mapping(survivors, record, note->image);
		else if (note->record->type == PERF_RECORD_COMM)
			taken &= take_comm(survivors, record);
		else if (note->record->type == PERF_RECORD_FORK)
			taken &= take_fork(survivors, record);
		else
			take_exit(survivors, record);
	}
	survivors->notes.count = 0;
	return taken;
}

/* Short of memory, some are left for the next time. */
void sl_survivors_check(struct sl_survivors *survivors, sl_pid_test *is_wanted, void *context)
{
	SL_VEC(uint32_t) gone = { 0 };

	SL_MAP_EACH(entry, &survivors->processes) {
		const uint32_t pid = (uint32_t)entry->key;

		if ((pid_t)pid > 0 && !is_wanted(context, pid) && kill((pid_t)pid, 0) != 0 &&
		    errno == ESRCH && !sl_vec_push(&gone, pid))
			break;
	}
	SL_VEC_EACH(pid, &gone)
		forget(survivors, *pid);
	sl_vec_free(&gone);
}

/* Writing */

struct output {
	struct sl_writer *writer;
	struct sl_record_trailer trailer;
	struct sl_buffer record;
};

static enum sl_status write_record(struct output *out, const void *head, size_t head_size,
				   const char *name, struct sl_error *err)
{
	SL_TRY(sl_record_make(&out->record, head, head_size, sl_record_text(name), &out->trailer,
			      err));
	return out->writer->ops->record(out->writer, -1, (const void *)out->record.data, err);
}

static enum sl_status write_process(struct output *out, uint32_t pid, const struct process *process,
				    struct sl_error *err)
{
	out->trailer.pid = pid;
	SL_VEC_EACH(thread, &process->threads) {
		const struct sl_perf_comm comm = { { .type = PERF_RECORD_COMM }, pid, thread->tid };

		out->trailer.tid = thread->tid;
		SL_TRY(write_record(out, &comm, sizeof(comm), thread->name, err));
	}
	out->trailer.tid = pid == KERNEL_PID ? 0 : pid;
	SL_VEC_EACH(mapping, &process->mappings) {
		const char *name = record_of(*mapping)->name;
		struct sl_perf_mmap2 head = *record_of(*mapping);

		head.pid = pid;
		head.tid = out->trailer.tid;
		if ((*mapping)->has_image)
			SL_TRY(out->writer->ops->image(out->writer, name, &(*mapping)->image, err));
		SL_TRY(write_record(out, &head, sizeof(head), name, err));
	}
	return SL_OK;
}

enum sl_status sl_survivors_write(const struct sl_survivors *survivors, sl_pid_test *is_wanted,
				  void *context, struct sl_writer *writer, struct sl_error *err)
{
	struct output out = { writer, .trailer.id = survivors->event_id };
	enum sl_status status = SL_OK;

	SL_MAP_EACH(entry, &survivors->processes)
		if (status == SL_OK && entry->pointer &&
		    (entry->key == KERNEL_PID || is_wanted(context, (uint32_t)entry->key)))
			status = write_process(&out, (uint32_t)entry->key, entry->pointer, err);
	sl_buffer_free(&out.record);
	return status;
}

void sl_survivors_free(struct sl_survivors *survivors)
{
	SL_MAP_EACH(entry, &survivors->processes) {
		if (entry->pointer)
			empty(entry->pointer);
		free(entry->pointer);
	}
	sl_map_free(&survivors->processes);
	sl_vec_free(&survivors->notes);
}
