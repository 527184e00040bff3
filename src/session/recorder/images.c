/* Keeping the file of each mapping, and telling the capture which one it was. */
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "image/host.h"
#include "image/store/process.h"
#include "image/store/recover.h"
#include "session/recorder/internal.h"

#define HUGE_PAGE	(2 * SL_MIB)
#define MAX_SMALL_TRIES 64 /* In one process. */
#define SOONEST_LOOK	(2 * SL_MILLISECOND)
#define LATEST_LOOK	(50 * SL_MILLISECOND)

/* The kernel's clocks may run at rates that differ by less than one part in this. */
#define DRIFT 1024

static const struct sl_kept_image no_file, unread_file = { .file.unread = true };

/* Says which file the next mapping of .path has. */
struct statement {
	struct sl_backlog_entry entry;
	struct sl_recorder *recorder;
	const struct sl_kept_image *kept;
	char path[];
};

static enum sl_status write_statement(const struct sl_backlog_entry *entry,
				      struct sl_writer *writer, struct sl_error *err)
{
	const struct statement *statement = (const struct statement *)entry;
	struct sl_recorder *recorder = statement->recorder;

	if (statement->kept->file.unread && !recorder->warned_unread)
		sl_warn(recorder->target->log,
			"%s was deleted or replaced before it could be read, so its code has no names; keep it until the run ends",
			statement->path);
	recorder->warned_unread |= statement->kept->file.unread;
	return writer->ops->image(writer, statement->path, statement->kept, err);
}

/* *@kept is read when the statement's turn comes, by when the store's thread has filled it in. */
static enum sl_status state(struct sl_recorder *recorder, const char *path,
			    const struct sl_kept_image *kept, struct sl_error *err)
{
	const size_t size = sizeof(struct statement) + strlen(path) + 1;
	struct statement *statement = malloc(size);

	if (!statement)
		return sl_fail_memory(err);
	*statement =
		(struct statement){ { .write = write_statement, .size = size }, recorder, kept };
	memcpy(statement->path, path, size - sizeof(*statement));
	return sl_backlog_add(&recorder->backlog, &statement->entry, err);
}

static struct sl_kept_image keep_bytes(struct sl_recorder *recorder, const char *path,
				       struct sl_file bytes)
{
	if (!bytes.size || !sl_store_has_room(&recorder->store, path, 0))
		return no_file;
	return (struct sl_kept_image){ .file = { sl_store_keep_bytes(&recorder->store, path, bytes),
						 .size = bytes.size } };
}

enum sl_status sl_record_bytes(struct sl_recorder *recorder, const char *path, struct sl_file bytes,
			       struct sl_error *err)
{
	const struct sl_kept_image kept = keep_bytes(recorder, path, bytes);

	/* Nothing waits yet, so it is written at once. */
	return kept.file.digest.size ? state(recorder, path, &kept, err) : SL_OK;
}

/*
 * With trace, records are on a clock that cannot be read from here. But none is read before it is
 * made, so the promptest so far tells how far apart the two clocks can be. The age errs low.
 */
static uint64_t age_of(struct sl_recorder *recorder, uint64_t time)
{
	const uint64_t now = sl_kernel_time(recorder->kernel);
	const int64_t lead = (int64_t)(now - time);
	const int64_t known = recorder->lead.most + (int64_t)((now - recorder->lead.at) / DRIFT);

	if (recorder->options->own_clock)
		return now - time;
	recorder->lead.most = recorder->lead.at ? SL_MIN(known, lead) : lead;
	recorder->lead.at = now;
	return (uint64_t)(lead - recorder->lead.most);
}

static struct sl_process_mapping describe(struct sl_recorder *recorder,
					  const struct sl_perf_mmap2 *record)
{
	const uint64_t time = sl_record_trailer_of(&record->header)->time;
	struct sl_process_mapping mapping = {
		.pid = (pid_t)record->pid,
		.start = record->start,
		.end = record->start + record->length,
		.offset = record->offset,
		.device = makedev(record->major, record->minor),
		.inode = record->inode,
		.generation = (uint32_t)record->generation,
		.path = record->name,
	};

	/* The age comes first, so that a delay between the two makes the mapping seem later. */
	if (time) {
		const uint64_t age = age_of(recorder, time);

		mapping.made_at = sl_clock_now(CLOCK_REALTIME) - age;
	}
	return mapping;
}

struct copy {
	struct sl_backlog_entry entry;
	struct sl_store_job job;
	struct sl_mapped_elf elf;
	pid_t pid;
	struct sl_kept_image *kept;
};

static void make_copy(struct sl_store_job *job, struct sl_store *store)
{
	struct copy *copy = SL_CONTAINER_OF(job, struct copy, job);

	*copy->kept = sl_keep_image(store, &copy->elf, copy->pid);
}

/* One state of one file. Where that cannot be told from the next, each mapping has its own. */
struct version {
	struct {
		uint8_t id[SL_BUILD_ID_MAX];
		uint32_t number;
	} key;
	bool is_known;
	struct sl_kept_image kept;
};

static struct version *version_of(struct sl_recorder *recorder, const struct sl_mapped_elf *elf)
{
	const struct sl_build_id id = sl_store_version(&elf->info, elf->start, elf->size);
	struct version version = { .key.number = id.size ? 0 : (uint32_t)recorder->kept.count };

	memcpy(version.key.id, id.bytes, id.size);
	return sl_map_record(&recorder->kept, (struct sl_key){ &version.key, sizeof(version.key) },
			     sizeof(version));
}

/* A capture that is read at once, and then dropped, needs no copy of a file that a reader will
 * find. */
static bool needs_no_copy(const struct sl_recorder *recorder, const struct sl_mapped_elf *elf)
{
	struct stat here;

	return recorder->options->recent.span && elf->build_id.size && !elf->start &&
	       stat(elf->path, &here) == 0 && here.st_dev == elf->info.st_dev &&
	       here.st_ino == elf->info.st_ino;
}

/* Takes over the descriptor. *@kept is only for state(), as it may not have been filled in yet. */
static enum sl_status keep(struct sl_recorder *recorder, const struct sl_mapped_elf *elf, pid_t pid,
			   const struct sl_kept_image **kept, struct sl_error *err)
{
	struct version *version = version_of(recorder, elf);
	struct copy *copy;

	if (version && !version->is_known && needs_no_copy(recorder, elf)) {
		version->kept = (struct sl_kept_image){ elf->build_id, .file.size = elf->size };
		version->is_known = true;
	}
	copy = version && !version->is_known ? malloc(sizeof(*copy)) : NULL;
	*kept = version ? &version->kept : &no_file;
	if (!copy) {
		close(elf->fd);
		return version && version->is_known ? SL_OK : sl_fail_memory(err);
	}
	*copy = (struct copy){ .entry = { .job = &copy->job, .size = sizeof(*copy) },
			       .job = { .run = make_copy, .fd = elf->fd },
			       .elf = *elf,
			       .pid = pid,
			       .kept = &version->kept };
	version->is_known = true;
	recorder->last_new_image = sl_kernel_time(recorder->kernel);
	return sl_backlog_add(&recorder->backlog, &copy->entry, err);
}

/* Writes a record that maps the original in place of the copy at @record. */
static enum sl_status add_original(struct sl_recorder *recorder, const struct sl_perf_mmap2 *record,
				   const struct sl_process_mapping *mapping,
				   struct sl_mapped_elf *elf, struct sl_error *err)
{
	const struct sl_kept_image *kept;
	struct sl_perf_mmap2 head = *record;
	struct sl_buffer made = { 0 };
	enum sl_status status;

	head.start = mapping->start;
	head.length = mapping->end - mapping->start;
	head.offset = mapping->offset;
	head.major = major(mapping->device);
	head.minor = minor(mapping->device);
	head.inode = mapping->inode;
	head.generation = 0;
	SL_TRY(keep(recorder, elf, mapping->pid, &kept, err));
	SL_TRY(state(recorder, mapping->path, kept, err));
	status = sl_record_make(&made, &head, sizeof(head), sl_record_text(mapping->path),
				sl_record_trailer_of(&record->header), err);
	if (status == SL_OK)
		status = sl_recorder_add(recorder, (const void *)made.data, err);
	sl_buffer_free(&made);
	return status;
}

/* A JIT makes small mappings by the thousand, and each look reads the list of them all. */
static bool is_moved_code(struct sl_recorder *recorder, const struct sl_perf_mmap2 *record,
			  struct sl_process_mapping *mapping, struct sl_mapped_elf *elf)
{
	const bool is_huge = record->length >= HUGE_PAGE;
	struct sl_map_entry *misses = sl_map_insert_key(
		&recorder->not_moved,
		SL_KEY(record->pid, is_huge ? record->start : 0, is_huge ? record->protection : 0));

	if (!misses || misses->value >= (is_huge ? 1 : MAX_SMALL_TRIES))
		return false;
	if (sl_mapped_elf_open_moved(mapping, elf))
		return true;
	misses->value++;
	return false;
}

/* After an upgrade, every process that was running has the same deleted libraries. */
static enum sl_status recover(struct sl_recorder *recorder, const struct sl_perf_mmap2 *record,
			      const struct sl_process_mapping *mapping,
			      const struct sl_kept_image **kept, struct sl_error *err)
{
	const struct sl_key key = SL_KEY(mapping->device, mapping->inode);
	struct sl_map_entry *earlier =
		recorder->committed ? NULL : sl_map_insert_key(&recorder->recovered, key);
	struct sl_mapped_elf elf;

	*kept = earlier && earlier->pointer ? earlier->pointer : &unread_file;
	if (*kept != &unread_file || record->flags & MAP_SHARED ||
	    !sl_mapped_elf_recover(mapping, &elf))
		return SL_OK;
	SL_TRY(keep(recorder, &elf, mapping->pid, kept, err));
	if (earlier)
		earlier->pointer = (void *)*kept;
	return SL_OK;
}

/*
 * The first process that is seen in a container tends to outlive the others. It enters the
 * container between two of its mappings, so it is looked at again for each.
 */
static void note_container(struct sl_recorder *recorder, pid_t pid)
{
	if (!sl_process_has_own_root(pid))
		return;
	for (size_t i = recorder->containers.count; i-- > 0;) {
		if (sl_process_shares_root(recorder->containers.items[i], pid))
			return;
		if (!sl_process_has_own_root(recorder->containers.items[i]))
			sl_vec_remove(&recorder->containers, i);
	}
	(void)sl_vec_push(&recorder->containers, pid); /* Without it, files are named as missing. */
}

/* A process that has ended has no root any more, but another in its container may have. */
static enum sl_mapped_result open_mapped(struct sl_recorder *recorder,
					 struct sl_process_mapping mapping,
					 struct sl_mapped_elf *elf, pid_t *through)
{
	const enum sl_mapped_result result = sl_mapped_elf_open(&mapping, elf);

	*through = mapping.pid;
	note_container(recorder, mapping.pid);
	for (size_t i = 0; result == SL_MAPPED_GONE && i < recorder->containers.count; i++) {
		*through = mapping.pid = recorder->containers.items[i];
		if (sl_mapped_elf_open(&mapping, elf) == SL_MAPPED_ELF)
			return SL_MAPPED_ELF;
	}
	return result;
}

static enum sl_status add_from_process(struct sl_recorder *recorder, int cpu,
				       const struct sl_perf_mmap2 *record, struct sl_error *err)
{
	struct sl_process_mapping mapping = describe(recorder, record);
	struct sl_mapped_elf elf, original;
	pid_t through;
	const enum sl_mapped_result result = open_mapped(recorder, mapping, &elf, &through);
	const bool found = result == SL_MAPPED_ELF;
	const bool moved =
		!(found && elf.whole) && is_moved_code(recorder, record, &mapping, &original);
	const struct sl_kept_image *kept = &no_file;
	enum sl_status status = SL_OK;

	if (found && moved)
		close(elf.fd);
	else if (found)
		status = keep(recorder, &elf, through, &kept, err);
	else if (result != SL_MAPPED_OTHER && !moved)
		status = recover(recorder, record, &mapping, &kept, err);
	if (status == SL_OK)
		status = state(recorder, record->name, kept, err);
	if (status == SL_OK && !(moved && mapping.end - mapping.start == record->length))
		status = recorder->writer->ops->record(recorder->writer, cpu, &record->header, err);
	if (moved && status == SL_OK)
		return add_original(recorder, record, &mapping, &original, err);
	if (moved)
		close(original.fd);
	return status;
}

enum sl_status sl_record_mapping(struct sl_recorder *recorder, int cpu,
				 const struct sl_perf_mmap2 *record, struct sl_error *err)
{
	const struct sl_kept_image *kept = sl_kernel_kept_image(recorder->kernel, record);

	SL_TRY(sl_jit_files_note(recorder, &record->header, err));
	if (kept) {
		SL_TRY(state(recorder, record->name, kept, err));
	} else if (record->protection & PROT_EXEC &&
		   sl_kernel_can(recorder->kernel, SL_CAN_ATTACH)) {
		if (strcmp(record->name, "[vdso]") != 0)
			return add_from_process(recorder, cpu, record, err);
		/* Every process of our word size has our vDSO. */
		SL_TRY(state(recorder, record->name,
			     record->start >> 32 ? &recorder->vdso : &no_file, err));
	}
	return recorder->writer->ops->record(recorder->writer, cpu, &record->header, err);
}

static enum sl_status keep_process(struct sl_recorder *recorder, pid_t pid, struct sl_error *err)
{
	struct sl_process_mapping mapping;
	const struct sl_kept_image *kept;
	enum sl_status status = SL_OK;
	struct sl_buffer maps = { 0 };
	struct sl_mapped_elf elf;
	char *rest, *line;

	sl_kernel_view(recorder->kernel, &maps, NULL, "/proc/%d/maps", pid);
	for (rest = maps.data; status == SL_OK && (line = strsep(&rest, "\n"));) {
		const char *access = strchrnul(line, ' ');

		if (strlen(access) > 3 && access[3] == 'x' &&
		    sl_process_mapping_parse(pid, line, &mapping) &&
		    sl_mapped_elf_open(&mapping, &elf) == SL_MAPPED_ELF)
			status = keep(recorder, &elf, pid, &kept, err);
	}
	sl_buffer_free(&maps);
	return status;
}

static enum sl_status keep_all_processes(struct sl_recorder *recorder, struct sl_error *err)
{
	enum sl_status status = SL_OK;
	sl_names processes = { 0 };
	uint64_t pid;

	sl_kernel_list(recorder->kernel, &processes, NULL, "/proc");
	SL_VEC_EACH(name, &processes)
		if (status == SL_OK && sl_parse_number(*name, &pid, NULL) == SL_OK)
			status = keep_process(recorder, (pid_t)pid, err);
	sl_names_free(&processes);
	return status;
}

enum sl_status sl_keep_images_ahead(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_target_options *target = recorder->target->options;
	const struct sl_kept_image *kept;
	struct sl_mapped_elf elf;
	char path[PATH_MAX];

	sl_kernel_keep_images(recorder->kernel, &recorder->store);
	if (!sl_kernel_can(recorder->kernel, SL_CAN_ATTACH))
		return SL_OK;
	if (target->scope.pid)
		SL_TRY(keep_process(recorder, (pid_t)target->scope.pid, err));
	else if (target->argv && target->argv[0] &&
		 sl_find_program(NULL, target->argv[0], path, NULL) == SL_OK &&
		 sl_mapped_elf_open_path(path, 0, &elf))
		SL_TRY(keep(recorder, &elf, getpid(), &kept, err));
	if (recorder->target->cpu_wide)
		SL_TRY(keep_all_processes(recorder, err));
	recorder->vdso = keep_bytes(recorder, "[vdso]", sl_host_vdso());
	recorder->last_new_image = sl_kernel_time(recorder->kernel);
	return SL_OK;
}

/* Files come in bursts, so the longer none has come, the longer the wait. */
uint64_t sl_next_look_for_images(const struct sl_recorder *recorder)
{
	const uint64_t now = sl_kernel_time(recorder->kernel);

	if (!sl_kernel_can(recorder->kernel, SL_CAN_ATTACH))
		return SL_NO_DEADLINE;
	if (recorder->backlog.first)
		return now + SOONEST_LOOK;
	return now + SL_MIN(SL_MAX(now - recorder->last_new_image, SOONEST_LOOK), LATEST_LOOK);
}
