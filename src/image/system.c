#include "image/system.h"

#include "base/bits.h"
#include "base/search.h"
#include "base/text.h"

/* A mapping on top of more pieces than this is taken to change something, without looking. */
#define MAX_PIECES_COMPARED 256

struct sl_image *sl_anonymous_image(struct sl_images *images, int32_t pid)
{
	return sl_images_get(images, &(struct sl_image_identity){ .kind = SL_IMAGE_ANONYMOUS,
								  .path = "[anonymous]",
								  .pid = pid });
}

static enum sl_status refuse_more(uint32_t limit, const char *what, struct sl_error *err)
{
	return sl_fail(err, SL_E_LIMIT,
		       "the capture has more than %s %s, which is the limit; record a shorter run",
		       sl_text_number(limit).text, what);
}

enum sl_status sl_system_note(struct sl_system *system, struct sl_change change,
			      struct sl_error *err)
{
	if (system->changes.count >= SL_MAX_CHANGES)
		return refuse_more(SL_MAX_CHANGES, "mappings, patches and thread events", err);
	change.order = (uint32_t)system->changes.count;
	return sl_vec_push(&system->changes, change) ? SL_OK : sl_fail_memory(err);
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

/* Two equal leaps in a row make the next one, so any namesake is a logarithmic number away. */
static void follow_namesake(struct sl_thread *thread, struct sl_thread *earlier)
{
	struct sl_thread *leap = earlier->much_earlier, *second = leap->much_earlier;
	bool are_equal =
		earlier->namesakes - leap->namesakes == leap->namesakes - second->namesakes;

	thread->namesakes = earlier->namesakes + 1;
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
		follow_namesake(thread, entry->pointer);
	if (!tid) /* The idle task, which no record names. */
		memcpy(thread->name, "swapper", sizeof("swapper"));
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
	if (!done && system->layouts.nodes.count == SL_MAX_LAYOUT_NODES)
		return refuse_more(SL_MAX_LAYOUT_NODES, "versions of its mappings", err);
	return done ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_system_need_thread(struct sl_system *system, int32_t pid, int32_t tid,
				     uint64_t time, struct sl_thread **thread, struct sl_error *err)
{
	*thread = need_thread(system, pid, tid, time);
	return outcome(system, *thread != NULL, err);
}

static struct sl_process *forked_process(struct sl_system *system, const struct sl_change *fork)
{
	const struct sl_process *parent =
		sl_map_pointer(&system->by_pid, (uint32_t)fork->parent_pid);

	/* Recorders describe a task that was already running with a fork at time 0. */
	if (fork->pid == fork->parent_pid || fork->pid != fork->tid || !fork->time)
		return need_process(system, fork->pid);
	sl_layouts_freeze(&system->layouts);
	return add_process(system, fork->pid,
			   parent ? *sl_vec_last(&parent->versions) : (struct sl_version){ 0 });
}

static bool apply_fork(struct sl_system *system, const struct sl_change *fork)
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
	sl_layouts_freeze(&system->layouts);
	return sl_vec_push(&process->versions, version);
}

/* Whether @over, which covers the same addresses as @old, gives any of them other code. */
static bool differs(const struct sl_mapping *old, const struct sl_mapping *over)
{
	bool same_place = old->image == over->image && old->offset == over->offset;

	if (!over->patch)
		return old->patch || !same_place;
	if (old->patch)
		return memcmp(old->patch, over->patch, over->end - over->start) != 0;
	/* The vDSO is a file to some captures, and comes as patches in others. */
	return old->image->is.kind != SL_IMAGE_ANONYMOUS &&
	       !(old->image->is.kind == SL_IMAGE_FILE && old->image->is.path[0] == '[');
}

enum effect {
	ADDS_CODE,
	REPLACES_CODE,
	REPEATS_CODE
};

static enum effect effect_of(const struct sl_system *system, sl_layout layout,
			     const struct sl_mapping *mapping)
{
	uint64_t at = mapping->start;

	for (int pieces = 0; at < mapping->end; pieces++) {
		const struct sl_mapping *next = sl_layout_from(&system->layouts, layout, at);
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
	effect = effect_of(system, version.layout, mapping);
	version.from = time;
	if (effect == REPEATS_CODE)
		return true;
	if (effect == REPLACES_CODE && !start_version(system, process, version))
		return false;
	last = sl_vec_last(&process->versions);
	last->layout = sl_layout_add(&system->layouts, last->layout, mapping);
	return !system->layouts.failed;
}

/* Patched code is still counted under the image that is mapped there. */
static bool apply_patch(struct sl_system *system, struct sl_process *process,
			const struct sl_change *change)
{
	struct sl_mapping patch = change->mapping;
	const struct sl_mapping *under = sl_layout_at(
		&system->layouts, sl_vec_last(&process->versions)->layout, patch.start);

	patch.image = under ? under->image : sl_anonymous_image(system->images, process->pid);
	patch.offset = under ? patch.start - under->start + under->offset : patch.start;
	return patch.image && apply_mapping(system, process, change->time, &patch);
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

static bool apply_switch(struct sl_system *system, const struct sl_change *change)
{
	struct sl_map_entry *latest = sl_map_insert(&system->turn_of_cpu, (uint32_t)change->cpu);
	struct sl_switch turn = { change->cpu, change->tid, change->time, UINT64_MAX };

	if (!latest)
		return false;
	if (latest->value - 1 < system->switches.count) {
		struct sl_switch *before = &system->switches.items[latest->value - 1];

		before->end = SL_MIN(before->end, change->time);
	}
	if (change->kind == SL_CHANGE_OUT)
		return true;
	latest->value = system->switches.count + 1;
	return sl_vec_push(&system->switches, turn);
}

static bool apply_to_thread(struct sl_system *system, struct sl_thread *thread,
			    const struct sl_change *change)
{
	struct sl_process *process = thread->process;
	sl_layout layout = sl_vec_last(&process->versions)->layout;

	switch (change->kind) {
	case SL_CHANGE_NAME:
	case SL_CHANGE_EXEC:
		memcpy(thread->name, change->name, sizeof(thread->name) - 1);
		return change->kind == SL_CHANGE_NAME || !layout ||
		       start_version(system, process,
				     (struct sl_version){ change->time, 0, layout });
	case SL_CHANGE_MAP:
		note_owner_of_code(system, process);
		return apply_mapping(system, process, change->time, &change->mapping);
	case SL_CHANGE_PATCH:
		note_owner_of_code(system, process);
		return apply_patch(system, process, change);
	case SL_CHANGE_IN:
	case SL_CHANGE_OUT:
		return apply_switch(system, change);
	default:
		return true;
	}
}

static bool apply(struct sl_system *system, const struct sl_change *change)
{
	struct sl_thread *thread;

	if (change->kind == SL_CHANGE_FORK)
		return apply_fork(system, change);
	thread = need_thread(system, change->pid, change->tid, change->time);
	/* The ID is in use again, and the record of the fork was lost. */
	if (thread && thread->process->pid != change->pid)
		thread = add_thread(system, need_process(system, change->pid), change->tid,
				    change->time);
	return thread && apply_to_thread(system, thread, change);
}

static int compare_changes(const void *left, const void *right)
{
	const struct sl_change *a = left, *b = right;

	return a->time != b->time ? SL_COMPARE(a->time, b->time) : SL_COMPARE(a->order, b->order);
}

static int compare_switches(const void *left, const void *right)
{
	const struct sl_switch *a = left, *b = right;

	if (a->cpu != b->cpu)
		return SL_COMPARE(a->cpu, b->cpu);
	return a->time != b->time ? SL_COMPARE(a->time, b->time) : SL_COMPARE(a->tid, b->tid);
}

enum sl_status sl_system_settle(struct sl_system *system, struct sl_error *err)
{
	sl_vec_sort(&system->changes, compare_changes);
	SL_VEC_EACH(change, &system->changes)
		SL_TRY(outcome(system, apply(system, change), err));
	sl_vec_free(&system->changes);
	sl_vec_sort(&system->switches, compare_switches);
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
	sl_vec_free(&system->threads);
	sl_vec_free(&system->processes);
	sl_vec_free(&system->changes);
	sl_vec_free(&system->switches);
	sl_map_free(&system->turn_of_cpu);
	sl_map_free(&system->by_tid);
	sl_map_free(&system->by_pid);
	sl_layouts_free(&system->layouts);
}

const struct sl_switch *sl_system_switch(const struct sl_system *system, int32_t cpu, uint64_t time)
{
	const struct sl_switch wanted = { cpu, INT32_MAX, time, 0 }, *all = system->switches.items;
	size_t low = 0, high = system->switches.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_switches(&all[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && all[low - 1].cpu == cpu ? &all[low - 1] : NULL;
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
static bool find_before_exec(const struct sl_layouts *layouts, const struct sl_version *version,
			     uint64_t address, struct sl_mapping *mapping)
{
	const struct sl_mapping *old = sl_layout_at(layouts, version->before_exec, address), *next;

	if (!old)
		return false;
	*mapping = *old;
	while ((next = sl_layout_from(layouts, version->layout, mapping->start)) &&
	       next->start < address)
		*mapping = sl_mapping_clip(*mapping, next->end, mapping->end);
	if (next)
		mapping->end = SL_MIN(mapping->end, next->start);
	return true;
}

bool sl_system_find(const struct sl_system *system, const struct sl_version *version,
		    uint64_t address, struct sl_mapping *mapping)
{
	const struct sl_mapping *found = sl_layout_at(&system->layouts, version->layout, address);

	if (!found)
		return find_before_exec(&system->layouts, version, address, mapping);
	*mapping = *found;
	return true;
}
