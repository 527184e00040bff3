/*
 * Keeping the perf maps and jitdump files of JIT compilers. Each is opened as soon as it is seen,
 * since its process may delete it or take its root along, and is copied when that process ends.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/mapping.h"
#include "base/clock.h"
#include "image/jit/files.h"
#include "image/jit/jitdump.h"
#include "image/store/process.h"
#include "session/recorder/internal.h"

struct jit_process {
	pid_t pid, inner_pid;
	int tmp, map, dump; /* Each may be -1. The first is its /tmp, if that is not ours. */
	uint64_t looks;
};

static void open_map(struct jit_process *process)
{
	const int fd = sl_jit_open_map(process->tmp, process->inner_pid);

	if (fd < 0)
		return;
	if (process->map >= 0)
		close(process->map);
	process->map = fd;
}

static struct jit_process *watch(struct sl_recorder *recorder, pid_t pid)
{
	struct sl_map_entry *entry = sl_map_insert(&recorder->jit_processes, (uint32_t)pid);
	struct jit_process *process = entry ? entry->pointer : NULL;
	char tmp[32];

	if (process || !entry)
		return process;
	process = entry->pointer = malloc(sizeof(*process));
	if (!process)
		return NULL;
	snprintf(tmp, sizeof(tmp), "/proc/%d/root/tmp", pid);
	*process = (struct jit_process){ pid, sl_process_inner_pid(pid), -1, -1, -1, 0 };
	if (sl_process_has_own_root(pid))
		process->tmp = open(tmp, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return process;
}

/* A JIT may make millions of records, so it looks ever less often. */
static enum sl_status look(struct sl_recorder *recorder, pid_t pid, const char *dump,
			   struct sl_error *err)
{
	struct jit_process *process = watch(recorder, pid);

	if (!process)
		return sl_fail_memory(err);
	if (dump && process->dump < 0)
		process->dump = sl_process_open_file(pid, dump);
	if (dump && process->dump < 0 && process->inner_pid == pid)
		process->dump = sl_jit_open_file(dump);
	process->looks++;
	if (process->map < 0 && !(process->looks & (process->looks - 1)))
		open_map(process);
	return SL_OK;
}

/* The fact is "PID,SIZE,DIGEST" and then .more. */
struct jit_file {
	struct sl_backlog_entry entry;
	struct sl_store_job job;
	pid_t pid;
	const char *fact;
	char more[24];
	size_t size;
	struct sl_build_id digest;
};

/* It may still be growing, so it is read just once. */
static void copy_file(struct sl_store_job *job, struct sl_store *store)
{
	struct jit_file *file = SL_CONTAINER_OF(job, struct jit_file, job);
	struct sl_buffer contents = { 0 };
	char text[64];

	snprintf(text, sizeof(text), "/proc/self/fd/%d", job->fd);
	if (sl_file_read(text, &contents, NULL) == SL_OK && contents.size) {
		snprintf(text, sizeof(text), "the %s of process %d", file->fact, file->pid);
		file->digest = sl_store_keep_bytes(
			store, text,
			(struct sl_file){ (const uint8_t *)contents.data, contents.size });
	}
	file->size = contents.size;
	sl_buffer_free(&contents);
}

static enum sl_status state_file(const struct sl_backlog_entry *entry, struct sl_writer *writer,
				 struct sl_error *err)
{
	const struct jit_file *file = (const struct jit_file *)entry;
	char text[128];

	snprintf(text, sizeof(text), "%d,%zu,%s%s", file->pid, file->size,
		 sl_build_id_hex(&file->digest).text, file->more);
	return file->digest.size ? writer->ops->fact(writer, file->fact, text, err) : SL_OK;
}

/* Takes over *@fd, which may be -1. */
static enum sl_status keep_file(struct sl_recorder *recorder, pid_t pid, int *fd, const char *fact,
				const char *more, struct sl_error *err)
{
	struct jit_file *file;

	if (*fd < 0)
		return SL_OK;
	file = malloc(sizeof(*file));
	if (!file)
		return sl_fail_memory(err);
	*file = (struct jit_file){
		.entry = { .write = state_file, .job = &file->job, .size = sizeof(*file) },
		.job = { .run = copy_file, .fd = *fd },
		.pid = pid,
		.fact = fact,
	};
	snprintf(file->more, sizeof(file->more), "%s", more);
	*fd = -1;
	return sl_backlog_add(&recorder->backlog, &file->entry, err);
}

static void take_from_board(struct sl_recorder *recorder, pid_t pid, enum sl_jit_file_kind kind,
			    int *fd)
{
	const int held = sl_kernel_take_jit_file(recorder->kernel, pid, kind);

	if (*fd < 0)
		*fd = held;
	else if (held >= 0)
		close(held);
}

static enum sl_status keep_files(struct sl_recorder *recorder, struct jit_process *process,
				 struct sl_error *err)
{
	char offset[24] = "";

	open_map(process);
	take_from_board(recorder, process->pid, SL_JIT_MAP, &process->map);
	take_from_board(recorder, process->pid, SL_JIT_DUMP, &process->dump);
	/* A guest's clock is the host's, and not the board's. */
	if (recorder->options->own_clock && sl_kernel_can(recorder->kernel, SL_CAN_ATTACH))
		snprintf(offset, sizeof(offset), ",%" PRId64,
			 (int64_t)(sl_kernel_time(recorder->kernel) -
				   sl_clock_now(CLOCK_MONOTONIC)));
	SL_TRY(keep_file(recorder, process->pid, &process->map, SL_FACT_JIT_MAP, "", err));
	return keep_file(recorder, process->pid, &process->dump, SL_FACT_JITDUMP, offset, err);
}

static void forget(struct jit_process *process)
{
	const int fds[] = { process->tmp, process->map, process->dump };

	for (size_t i = 0; i < SL_COUNT(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(process);
}

static enum sl_status note_exit(struct sl_recorder *recorder, const struct sl_perf_fork *exit,
				struct sl_error *err)
{
	struct jit_process *process = sl_map_pointer(&recorder->jit_processes, exit->pid);
	enum sl_status status;

	if (!process || exit->pid != exit->tid)
		return SL_OK;
	status = keep_files(recorder, process, err);
	sl_map_remove(&recorder->jit_processes, exit->pid);
	forget(process);
	return status;
}

enum sl_status sl_jit_files_note(struct sl_recorder *recorder,
				 const struct perf_event_header *record, struct sl_error *err)
{
	const struct sl_perf_mmap2 *mapping = (const void *)record;

	if (record->type == PERF_RECORD_EXIT)
		return note_exit(recorder, (const void *)record, err);
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		return SL_OK;
	if (record->type == PERF_RECORD_TEXT_POKE &&
	    !sl_kernel_can(recorder->kernel, SL_CAN_ATTACH))
		return look(recorder, (pid_t)sl_record_trailer_of(record)->pid, NULL, err);
	if (record->type != PERF_RECORD_MMAP2 || !(mapping->protection & PROT_EXEC))
		return SL_OK;
	if (sl_is_jitdump_name(mapping->name))
		return look(recorder, (pid_t)mapping->pid, mapping->name, err);
	return sl_is_anonymous_name(mapping->name) ? look(recorder, (pid_t)mapping->pid, NULL, err)
						   : SL_OK;
}

enum sl_status sl_jit_files_keep(struct sl_recorder *recorder, struct sl_error *err)
{
	SL_MAP_EACH(entry, &recorder->jit_processes)
		if (entry->pointer)
			SL_TRY(keep_files(recorder, entry->pointer, err));
	return SL_OK;
}

void sl_jit_files_free(struct sl_recorder *recorder)
{
	SL_MAP_EACH(entry, &recorder->jit_processes)
		if (entry->pointer)
			forget(entry->pointer);
	sl_map_free(&recorder->jit_processes);
}
