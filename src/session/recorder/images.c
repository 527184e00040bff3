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

static enum sl_status state(struct sl_recorder *recorder, const char *path,
			    const struct sl_kept_image *kept, struct sl_error *err)
{
	return recorder->writer->ops->image(recorder->writer, path, kept, err);
}

enum sl_status sl_record_bytes(struct sl_recorder *recorder, const char *path, struct sl_file bytes,
			       struct sl_error *err)
{
	struct sl_kept_image kept = { .file.size = bytes.size };

	if (bytes.size && sl_store_has_room(&recorder->store, path, 0))
		kept.file.digest = sl_store_keep_bytes(&recorder->store, path, bytes);
	return kept.file.digest.size ? state(recorder, path, &kept, err) : SL_OK;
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
	if (time && recorder->options->own_clock) {
		const uint64_t age = sl_kernel_time(recorder->kernel) - time;

		mapping.made_at = sl_clock_now(CLOCK_REALTIME) - age;
	}
	return mapping;
}

static struct sl_kept_image keep_and_close(struct sl_recorder *recorder, struct sl_mapped_elf *elf,
					   pid_t pid)
{
	const size_t known = recorder->store.used.count;
	const struct sl_kept_image kept = sl_keep_image(&recorder->store, elf, pid);

	close(elf->fd);
	if (recorder->store.used.count != known)
		recorder->last_new_image = sl_kernel_time(recorder->kernel);
	return kept;
}

/* Writes a record that maps the original in place of the copy at @record. */
static enum sl_status add_original(struct sl_recorder *recorder, const struct sl_perf_mmap2 *record,
				   const struct sl_process_mapping *mapping,
				   struct sl_mapped_elf *elf, struct sl_error *err)
{
	const struct sl_kept_image kept = keep_and_close(recorder, elf, mapping->pid);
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
	SL_TRY(state(recorder, mapping->path, &kept, err));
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
static struct sl_kept_image recover(struct sl_recorder *recorder,
				    const struct sl_perf_mmap2 *record,
				    const struct sl_process_mapping *mapping)
{
	const struct sl_key key = SL_KEY(mapping->device, mapping->inode);
	struct {
		uint64_t key[2];
		struct sl_kept_image kept;
	} *earlier = recorder->running ? NULL
				       : sl_map_record(&recorder->recovered, key, sizeof(*earlier));
	struct sl_kept_image kept = { .file.unread = true };
	struct sl_mapped_elf elf;

	if (earlier && earlier->kept.file.size)
		return earlier->kept;
	if (!(record->flags & MAP_SHARED) && sl_mapped_elf_recover(mapping, &elf))
		kept = keep_and_close(recorder, &elf, mapping->pid);
	if (earlier)
		earlier->kept = kept;
	return kept;
}

/* The first process that is seen in a container tends to outlive the others. */
static void note_container(struct sl_recorder *recorder, pid_t pid)
{
	if (pid == recorder->last_mapper)
		return;
	recorder->last_mapper = pid;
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
	struct sl_kept_image kept = { 0 };
	enum sl_status status;

	if (found && moved)
		close(elf.fd);
	else if (found)
		kept = keep_and_close(recorder, &elf, through);
	else if (result != SL_MAPPED_OTHER && !moved)
		kept = recover(recorder, record, &mapping);
	if (kept.file.unread && !recorder->warned_unread)
		sl_warn(recorder->target->log,
			"%s was deleted or replaced before it could be read, so its code has no names; keep it until the run ends",
			record->name);
	recorder->warned_unread |= kept.file.unread;
	status = state(recorder, record->name, &kept, err);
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
		/* Every process of our word size has our vDSO. */
		if (strcmp(record->name, "[vdso]") != 0)
			return add_from_process(recorder, cpu, record, err);
		if (!recorder->has_vdso && record->start >> 32) {
			recorder->has_vdso = true;
			SL_TRY(sl_record_bytes(recorder, record->name, sl_host_vdso(), err));
		} else if (!(record->start >> 32)) {
			recorder->has_vdso = false;
			SL_TRY(state(recorder, record->name, &(struct sl_kept_image){ 0 }, err));
		}
	}
	return recorder->writer->ops->record(recorder->writer, cpu, &record->header, err);
}

static void keep_process(struct sl_recorder *recorder, pid_t pid)
{
	struct sl_process_mapping mapping;
	struct sl_buffer maps = { 0 };
	struct sl_mapped_elf elf;
	char *rest, *line;

	sl_kernel_view(recorder->kernel, &maps, NULL, "/proc/%d/maps", pid);
	for (rest = maps.data; (line = strsep(&rest, "\n"));) {
		const char *access = strchrnul(line, ' ');

		if (strlen(access) > 3 && access[3] == 'x' &&
		    sl_process_mapping_parse(pid, line, &mapping) &&
		    sl_mapped_elf_open(&mapping, &elf) == SL_MAPPED_ELF)
			keep_and_close(recorder, &elf, pid);
	}
	sl_buffer_free(&maps);
}

void sl_keep_images_ahead(struct sl_recorder *recorder)
{
	const struct sl_target_options *target = recorder->target->options;
	sl_names processes = { 0 };
	struct sl_mapped_elf elf;
	char path[PATH_MAX];
	uint64_t pid;

	sl_kernel_keep_images(recorder->kernel, &recorder->store);
	if (!sl_kernel_can(recorder->kernel, SL_CAN_ATTACH))
		return;
	if (target->scope.pid)
		keep_process(recorder, (pid_t)target->scope.pid);
	else if (target->argv && target->argv[0] &&
		 sl_find_program(NULL, target->argv[0], path, NULL) == SL_OK &&
		 sl_mapped_elf_open_path(path, 0, &elf))
		keep_and_close(recorder, &elf, getpid());
	if (recorder->target->cpu_wide)
		sl_kernel_list(recorder->kernel, &processes, NULL, "/proc");
	SL_VEC_EACH(name, &processes)
		if (sl_parse_number(*name, &pid, NULL) == SL_OK)
			keep_process(recorder, (pid_t)pid);
	sl_names_free(&processes);
	recorder->last_new_image = sl_kernel_time(recorder->kernel);
}

/* Files come in bursts, so the longer none has come, the longer the wait. */
uint64_t sl_next_look_for_images(const struct sl_recorder *recorder)
{
	const uint64_t now = sl_kernel_time(recorder->kernel);

	if (!sl_kernel_can(recorder->kernel, SL_CAN_ATTACH))
		return SL_NO_DEADLINE;
	return now + SL_MIN(SL_MAX(now - recorder->last_new_image, SOONEST_LOOK), LATEST_LOOK);
}
