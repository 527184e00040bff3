#include "image/system.h"

#include "base/bits.h"
#include "base/cpuset.h"
#include "base/search.h"
#include "base/text.h"

/* A mapping on top of more pieces than this is taken to change something, without looking. */
#define MAX_PIECES_COMPARED 256

struct sl_image *sl_anonymous_image(const struct sl_system *system, int32_t pid)
{
	return sl_images_get(system->images,
			     &(struct sl_image_identity){ .kind = SL_IMAGE_ANONYMOUS,
							  .path = "[anonymous]",
							  .pid = pid,
							  .capture = system->capture });
}

static enum sl_status refuse_more(uint32_t limit, const char *what, struct sl_error *err)
{
	return sl_fail(err, SL_E_LIMIT,
		       "the capture has more than %s %s, which is the limit; record a shorter run",
		       sl_text_number(limit).text, what);
}

enum sl_status sl_system_note(struct sl_system *system, struct sl_side_band record,
			      struct sl_error *err)
{
	const size_t held = system->side_band.count + system->unsettled;

	if (system->noted == SL_MAX_SIDE_BAND)
		return refuse_more(SL_MAX_SIDE_BAND, "mappings, patches and thread events", err);
	if (!sl_vec_reserve(&system->side_band, held + 1))
		return sl_fail_memory(err);
	record.time = SL_MAX(record.time, system->settled_until);
	record.order = system->noted++;
	system->side_band.items[held] = record;
	system->unsettled++;
	return SL_OK;
}

static struct sl_process *add_process(struct sl_system *system, int32_t pid,
				      struct sl_version first)
{
	struct sl_map_entry *entry = sl_map_insert(&system->by_pid, (uint32_t)pid);
	struct sl_process *process = entry ? calloc(1, sizeof(*process)) : NULL;

	if (!process || !sl_vec_push(&system->processes, process)) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	first.from = 0;
	if (!sl_vec_push(&process->versions, first))
		return NULL;
	entry->pointer = process;
	return process;
}

static struct sl_process *need_process(struct sl_system *system, int32_t pid)
{
	struct sl_process *process = sl_map_pointer(&system->by_pid, (uint32_t)pid);

	return process ? process : add_process(system, pid, (struct sl_version){ 0 });
}

/*
 * A skew-binary skip list: where two skips in a row are equally long, the new one spans both. Any
 * earlier thread with the ID is then a logarithmic number of steps away.
 */
static void link_to_earlier(struct sl_thread *thread, struct sl_thread *earlier)
{
	struct sl_thread *first = earlier->much_earlier, *second = first->much_earlier;
	bool are_equal =
		earlier->tid_reuses - first->tid_reuses == first->tid_reuses - second->tid_reuses;

	thread->tid_reuses = earlier->tid_reuses + 1;
	thread->earlier = earlier;
	thread->much_earlier = are_equal ? second : earlier;
}

static struct sl_thread *add_thread(struct sl_system *system, struct sl_process *process,
				    int32_t tid, uint64_t born)
{
	struct sl_map_entry *entry = process ? sl_map_insert(&system->by_tid, (uint32_t)tid) : NULL;
	struct sl_thread *thread = entry ? calloc(1, sizeof(*thread)) : NULL;

	if (!thread || !sl_vec_push(&system->threads, thread)) {
		free(thread);
		return NULL;
	}
	*thread = (struct sl_thread){ .tid = tid,
				      .process = process,
				      .index = (uint32_t)system->threads.count - 1,
				      .born = born,
				      .much_earlier = thread };
	if (entry->pointer)
		link_to_earlier(thread, entry->pointer);
	if (!tid) /* The idle task, which no record names. */
		memcpy(thread->name, "swapper", sizeof("swapper"));
	if (tid == process->pid)
		process->leader = thread;
	entry->pointer = thread;
	return thread;
}

struct sl_thread *sl_system_thread(const struct sl_system *system, int32_t tid, uint64_t time)
{
	struct sl_thread *thread = sl_map_pointer(&system->by_tid, (uint32_t)tid);

	while (thread && thread->earlier && thread->born > time)
		thread = thread->much_earlier->born > time ? thread->much_earlier : thread->earlier;
	return thread;
}

static struct sl_thread *need_thread(struct sl_system *system, int32_t pid, int32_t tid,
				     uint64_t time)
{
	struct sl_thread *thread = sl_system_thread(system, tid, time);

	return thread ? thread : add_thread(system, need_process(system, pid), tid, 0);
}

/* What came of a step that adds to the system. */
static enum sl_status outcome(const struct sl_system *system, bool done, struct sl_error *err)
{
	if (system->threads.count > SL_MAX_THREADS)
		return refuse_more(SL_MAX_THREADS, "threads", err);
	if (!done && system->spaces.nodes.count == SL_MAX_MAPPING_NODES)
		return refuse_more(SL_MAX_MAPPING_NODES, "versions of its mappings", err);
	return done ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_system_need_thread(struct sl_system *system, int32_t pid, int32_t tid,
				     uint64_t time, struct sl_thread **thread, struct sl_error *err)
{
	*thread = need_thread(system, pid, tid, time);
	return outcome(system, *thread != NULL, err);
}

static struct sl_process *forked_process(struct sl_system *system, const struct sl_side_band *fork)
{
	const struct sl_process *parent =
		sl_map_pointer(&system->by_pid, (uint32_t)fork->parent_pid);

	/* Recorders describe a task that was already running with a fork at time 0. */
	if (fork->pid == fork->parent_pid || fork->pid != fork->tid || !fork->time)
		return need_process(system, fork->pid);
	sl_address_spaces_freeze(&system->spaces);
	return add_process(system, fork->pid,
			   parent ? *sl_vec_last(&parent->versions) : (struct sl_version){ 0 });
}

static bool apply_fork(struct sl_system *system, const struct sl_side_band *fork)
{
	const struct sl_thread *parent = sl_system_thread(system, fork->parent_tid, fork->time);
	struct sl_thread *child = sl_system_thread(system, fork->tid, fork->time);

	if (child && (!fork->time || child->born == fork->time))
		return true;
	child = add_thread(system, forked_process(system, fork), fork->tid, fork->time);
	if (child && parent)
		memcpy(child->name, parent->name, sizeof(child->name));
	return child != NULL;
}

static bool start_version(struct sl_system *system, struct sl_process *process,
			  struct sl_version version)
{
	if (sl_vec_last(&process->versions)->from == version.from) {
		*sl_vec_last(&process->versions) = version;
		return true;
	}
	sl_address_spaces_freeze(&system->spaces);
	return sl_vec_push(&process->versions, version);
}

/* Whether @over, which covers the same addresses as @old, gives any of them other code. */
static bool differs(const struct sl_mapping *old, const struct sl_mapping *over)
{
	bool same_place = old->image == over->image && old->offset == over->offset;

	if (!over->patch)
		return old->patch || !same_place;
	if (old->patch)
		return memcmp(old->patch, over->patch, over->end - over->start) != 0 ||
		       sl_generation_of(old->offset) != sl_generation_of(over->offset);
	/* The vDSO is a file to some captures, and comes as patches in others. */
	return old->image->is.kind != SL_IMAGE_ANONYMOUS &&
	       !(old->image->is.kind == SL_IMAGE_FILE && old->image->is.path[0] == '[');
}

enum effect {
	ADDS_CODE,
	REPLACES_CODE,
	REPEATS_CODE
};

static enum effect effect_of(const struct sl_system *system, sl_address_space space,
			     const struct sl_mapping *mapping)
{
	uint64_t at = mapping->start;

	for (int pieces = 0; at < mapping->end; pieces++) {
		const struct sl_mapping *next = sl_address_space_from(&system->spaces, space, at);
		struct sl_mapping old, over;

		if (!next || next->start >= mapping->end)
			break;
		old = sl_mapping_clip(*next, mapping->start, mapping->end);
		over = sl_mapping_clip(*mapping, old.start, old.end);
		if (pieces == MAX_PIECES_COMPARED || differs(&old, &over))
			return REPLACES_CODE;
		if (old.start == mapping->start && old.end == mapping->end &&
		    !old.patch == !mapping->patch)
			return REPEATS_CODE;
		at = old.end;
	}
	return ADDS_CODE;
}

static bool apply_mapping(struct sl_system *system, struct sl_process *process, uint64_t time,
			  const struct sl_mapping *mapping)
{
	struct sl_version version = *sl_vec_last(&process->versions), *last;
	enum effect effect;

	if (mapping->start >= mapping->end)
		return true;
	effect = effect_of(system, version.space, mapping);
	version.from = time;
	if (effect == REPEATS_CODE)
		return true;
	if (effect == REPLACES_CODE && !start_version(system, process, version))
		return false;
	last = sl_vec_last(&process->versions);
	last->space = sl_address_space_add(&system->spaces, last->space, mapping);
	return !system->spaces.failed;
}

/* A JIT that changes its pages' protection maps them again, with the same functions in them. */
static bool apply_around_placed_code(struct sl_system *system, struct sl_process *process,
				     uint64_t time, const struct sl_mapping *mapping)
{
	uint64_t from = mapping->start;

	for (uint64_t at = from; at < mapping->end;) {
		const struct sl_mapping *next = sl_address_space_from(
			&system->spaces, sl_vec_last(&process->versions)->space, at);
		struct sl_mapping hole = *mapping;

		if (next && next->start < mapping->end) {
			at = next->end;
			if (next->image != mapping->image && at < mapping->end)
				continue;
			hole.end = next->image == mapping->image ? next->start : mapping->end;
		} else {
			at = mapping->end;
		}
		hole.start = hole.offset = from;
		from = at;
		if (!apply_mapping(system, process, time, &hole))
			return false;
	}
	return true;
}

/* Patched code is still counted under the image that is mapped there. */
static bool apply_patch(struct sl_system *system, struct sl_process *process,
			struct sl_side_band *record)
{
	struct sl_mapping *patch = &record->mapping;
	const struct sl_mapping *under = sl_address_space_at(
		&system->spaces, sl_vec_last(&process->versions)->space, patch->start);

	if (patch->image)
		return apply_mapping(system, process, record->time, patch);
	patch->image = under ? under->image : sl_anonymous_image(system, process->pid);
	patch->offset = under && under->image->is.kind != SL_IMAGE_ANONYMOUS
				? patch->start - under->start + under->offset
				: patch->start;
	return patch->image && apply_mapping(system, process, record->time, patch);
}

static void note_owner_of_code(struct sl_system *system, struct sl_process *process)
{
	if (process->pid == SL_KERNEL_PID) {
		system->kernel = process;
		return;
	}
	system->several_processes |= system->only_process && system->only_process != process;
	system->only_process = system->several_processes ? NULL : process;
}

static bool apply_switch(struct sl_system *system, const struct sl_side_band *record)
{
	sl_switches *switches;

	if (record->cpu < 0 || record->cpu >= SL_MAX_CPUS)
		return true;
	if (!sl_vec_extend(&system->switches, (size_t)record->cpu + 1))
		return false;
	switches = &system->switches.items[record->cpu];
	if (switches->count)
		sl_vec_last(switches)->end = SL_MIN(sl_vec_last(switches)->end, record->time);
	return record->kind == SL_SIDE_BAND_SWITCH_OUT ||
	       sl_vec_push(switches, (struct sl_switch){ record->tid, record->time, UINT64_MAX });
}

static bool apply_to_thread(struct sl_system *system, struct sl_thread *thread,
			    struct sl_side_band *record)
{
	struct sl_process *process = thread->process;
	sl_address_space space = sl_vec_last(&process->versions)->space;

	switch (record->kind) {
	case SL_SIDE_BAND_COMM:
	case SL_SIDE_BAND_EXEC:
		memcpy(thread->name, record->name, sizeof(thread->name) - 1);
		return record->kind == SL_SIDE_BAND_COMM || !space ||
		       start_version(system, process,
				     (struct sl_version){ record->time, 0, space });
	case SL_SIDE_BAND_MMAP:
		note_owner_of_code(system, process);
		if (record->mapping.image && record->mapping.image->has_placed_code &&
		    !sl_generation_of(record->mapping.offset))
			return apply_around_placed_code(system, process, record->time,
							&record->mapping);
		return apply_mapping(system, process, record->time, &record->mapping);
	case SL_SIDE_BAND_TEXT_POKE:
		note_owner_of_code(system, process);
		return apply_patch(system, process, record);
	case SL_SIDE_BAND_SWITCH_IN:
	case SL_SIDE_BAND_SWITCH_OUT:
		return apply_switch(system, record);
	default:
		return true;
	}
}

static bool apply(struct sl_system *system, struct sl_side_band *record)
{
	struct sl_thread *thread;

	if (record->kind == SL_SIDE_BAND_EXIT || record->kind == SL_SIDE_BAND_LOST)
		return true;
	if (record->kind == SL_SIDE_BAND_FORK)
		return apply_fork(system, record);
	thread = need_thread(system, record->pid, record->tid, record->time);
	/* The ID is in use again, and the record of the fork was lost. */
	if (thread && thread->process->pid != record->pid)
		thread = add_thread(system, need_process(system, record->pid), record->tid,
				    record->time);
	return thread && apply_to_thread(system, thread, record);
}

static int compare_records(const void *left, const void *right)
{
	const struct sl_side_band *a = left, *b = right;

	return a->time != b->time ? SL_COMPARE(a->time, b->time) : SL_COMPARE(a->order, b->order);
}

void sl_system_sort(struct sl_system *system)
{
	if (system->unsettled)
		sl_sort(system->side_band.items + system->side_band.count, system->unsettled,
			sizeof(*system->side_band.items), compare_records);
}

enum sl_status sl_system_settle(struct sl_system *system, uint64_t until, struct sl_error *err)
{
	struct sl_side_band *all = system->side_band.items;
	size_t next = system->side_band.count;

	system->settled_until = until;
	if (!system->unsettled)
		return SL_OK;
	sl_system_sort(system);
	for (; system->unsettled && all[next].time < until; system->unsettled--, next++) {
		SL_TRY(outcome(system, apply(system, &all[next]), err));
		if (all[next].kind != SL_SIDE_BAND_SEEN)
			all[system->side_band.count++] = all[next];
	}
	memmove(all + system->side_band.count, all + next, system->unsettled * sizeof(*all));
	sl_address_spaces_freeze(&system->spaces);
	return SL_OK;
}

void sl_system_free(struct sl_system *system)
{
	SL_VEC_EACH(thread, &system->threads)
		free(*thread);
	SL_VEC_EACH(process, &system->processes) {
		sl_vec_free(&(*process)->versions);
		free(*process);
	}
	SL_VEC_EACH(switches, &system->switches)
		sl_vec_free(switches);
	sl_vec_free(&system->threads);
	sl_vec_free(&system->processes);
	sl_vec_free(&system->side_band);
	sl_vec_free(&system->switches);
	sl_map_free(&system->by_tid);
	sl_map_free(&system->by_pid);
	sl_address_spaces_free(&system->spaces);
}

const sl_switches *sl_system_switches(const struct sl_system *system, int32_t cpu)
{
	static const sl_switches none;

	return cpu >= 0 && (size_t)cpu < system->switches.count ? &system->switches.items[cpu]
								: &none;
}

const struct sl_version *sl_process_version(const struct sl_process *process, uint64_t time,
					    uint64_t *until)
{
	const struct sl_version *all = process->versions.items;
	size_t begun = sl_vec_count_up_to(&process->versions, from, time);

	if (until)
		*until = begun < process->versions.count ? all[begun].from - 1 : UINT64_MAX;
	return &all[begun - 1];
}

/* The part of an earlier program's mapping that nothing of the later one lies on. */
static bool find_before_exec(const struct sl_address_spaces *spaces,
			     const struct sl_version *version, uint64_t address,
			     struct sl_mapping *mapping)
{
	const struct sl_mapping *old = sl_address_space_at(spaces, version->before_exec, address),
				*next;

	if (!old)
		return false;
	*mapping = *old;
	while ((next = sl_address_space_from(spaces, version->space, mapping->start)) &&
	       next->start < address)
		*mapping = sl_mapping_clip(*mapping, next->end, mapping->end);
	if (next)
		mapping->end = SL_MIN(mapping->end, next->start);
	return true;
}

bool sl_system_find(const struct sl_system *system, const struct sl_version *version,
		    uint64_t address, struct sl_mapping *mapping)
{
	const struct sl_mapping *found =
		sl_address_space_at(&system->spaces, version->space, address);

	if (!found)
		return find_before_exec(&system->spaces, version, address, mapping);
	*mapping = *found;
	return true;
}
