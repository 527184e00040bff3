/*
 * The mappings are kept in address spaces, as those of code are. In place of a file's offset each
 * has its start plus its index, so the index can be had from any part that later ones leave of it.
 */
#include "analysis/memory/layout.h"

#include "arch/mapping.h"
#include "base/search.h"

struct version {
	uint64_t from;
	sl_address_space space;
};

struct process {
	const struct sl_process *key;
	SL_VEC(struct version) versions;
};

static struct sl_key key_of(const struct sl_process *const *process)
{
	return (struct sl_key){ process, sizeof(uintptr_t) };
}

static const struct process *find_process(const struct sl_layout *layout,
					  const struct sl_process *process)
{
	const struct sl_map_entry *entry = sl_map_find_key(&layout->processes, key_of(&process));

	return entry ? entry->bytes : NULL;
}

static sl_address_space latest_space(const struct sl_layout *layout,
				     const struct sl_process *process)
{
	const struct process *found = find_process(layout, process);

	return found && found->versions.count ? sl_vec_last(&found->versions)->space : 0;
}

static bool add_version(struct sl_layout *layout, const struct sl_process *process,
			struct version version)
{
	struct process *found = sl_map_record(&layout->processes, key_of(&process), sizeof(*found));

	sl_address_spaces_freeze(&layout->spaces);
	return found && sl_vec_push(&found->versions, version);
}

static struct sl_layout_mapping *whole_of(const struct sl_layout *layout,
					  const struct sl_mapping *part)
{
	return &layout->mappings.items[part->offset - part->start];
}

const struct sl_process *sl_process_of(const struct sl_system *system, int32_t pid, int32_t tid,
				       uint64_t time)
{
	const struct sl_thread *thread = sl_system_thread(system, tid, time);

	return thread ? thread->process : sl_map_pointer(&system->by_pid, (uint32_t)pid);
}

/* C libraries reserve a thread's stack, and then open all of it but its low end. */
static bool opens_stack(const struct sl_layout *layout, sl_address_space space,
			const struct sl_data_mapping *mapping)
{
	const struct sl_mapping *under =
		sl_address_space_at(&layout->spaces, space, mapping->start);

	return !mapping->is_guard && sl_is_anonymous_name(mapping->name) && under &&
	       whole_of(layout, under)->is.is_guard && under->start < mapping->start &&
	       under->end <= mapping->end;
}

static bool apply_mapping(struct sl_layout *layout, const struct sl_system *system, size_t index)
{
	const struct sl_data_mapping *is = &layout->mappings.items[index].is;
	const struct sl_process *process = sl_process_of(system, is->pid, is->tid, is->time);
	sl_address_space space = latest_space(layout, process);

	if (!process || is->start >= is->end)
		return true;
	if (opens_stack(layout, space, is)) {
		struct sl_map_entry *next = sl_map_insert(&layout->next_stacks, (uint32_t)is->tid);

		if (!next)
			return false;
		next->pointer = &layout->mappings.items[index];
	}
	space = sl_address_space_add(
		&layout->spaces, space,
		&(struct sl_mapping){ is->start, is->end, .offset = is->start + index });
	return !layout->spaces.failed &&
	       add_version(layout, process, (struct version){ is->time, space });
}

static bool apply_fork(struct sl_layout *layout, const struct sl_system *system,
		       const struct sl_side_band *fork, const struct sl_thread *child)
{
	const struct sl_process *parent =
		sl_process_of(system, fork->parent_pid, fork->parent_tid, fork->time);
	struct sl_layout_mapping *stack =
		sl_map_pointer(&layout->next_stacks, (uint32_t)fork->parent_tid);

	if (child->process != parent)
		return add_version(layout, child->process,
				   (struct version){ fork->time, latest_space(layout, parent) });
	if (stack && !stack->stack_of)
		stack->stack_of = child;
	return true;
}

static bool apply_record(struct sl_layout *layout, const struct sl_system *system,
			 const struct sl_side_band *record)
{
	const struct sl_thread *thread = sl_system_thread(system, record->tid, record->time);
	struct sl_map_entry *end;

	/* Recorders describe what was already running with records at time 0. */
	if (!thread || !record->time)
		return true;
	if (record->kind == SL_SIDE_BAND_FORK)
		return apply_fork(layout, system, record, thread);
	if (record->kind == SL_SIDE_BAND_EXEC)
		return add_version(layout, thread->process, (struct version){ record->time, 0 });
	if (record->kind != SL_SIDE_BAND_EXIT)
		return true;
	end = sl_map_insert(&layout->ends, thread->index);
	if (end)
		end->value = record->time;
	return end != NULL;
}

static int by_time(const void *left, const void *right)
{
	const struct sl_layout_mapping *a = left, *b = right;

	return a->is.time != b->is.time ? SL_COMPARE(a->is.time, b->is.time)
					: SL_COMPARE(a->order, b->order);
}

bool sl_layout_build(struct sl_layout *layout, const struct sl_capture *capture)
{
	const struct sl_system *system = &capture->system;
	size_t next = 0;

	SL_VEC_EACH(mapping, &capture->data_mappings)
		if (!sl_vec_push(&layout->mappings,
				 (struct sl_layout_mapping){ *mapping, .order = next++ }))
			return false;
	sl_vec_sort(&layout->mappings, by_time);
	next = 0;
	SL_VEC_EACH(record, &system->side_band) {
		for (; next < layout->mappings.count &&
		       layout->mappings.items[next].is.time < record->time;
		     next++)
			if (!apply_mapping(layout, system, next))
				return false;
		if (!apply_record(layout, system, record))
			return false;
	}
	for (; next < layout->mappings.count; next++)
		if (!apply_mapping(layout, system, next))
			return false;
	return true;
}

static sl_address_space space_at(const struct process *process, uint64_t time,
				 struct sl_validity *validity)
{
	const size_t begun = sl_vec_count_up_to(&process->versions, from, time);
	const struct version *all = process->versions.items;

	sl_validity_shorten(validity, begun ? all[begun - 1].from : 0,
			    begun < process->versions.count ? all[begun].from : SL_END_OF_TIME);
	return begun ? all[begun - 1].space : 0;
}

struct sl_layout_mapping *sl_layout_find(const struct sl_layout *layout,
					 const struct sl_process *process, uint64_t time,
					 uint64_t address, struct sl_validity *validity)
{
	const struct process *found = find_process(layout, process);
	const sl_address_space space = found ? space_at(found, time, validity) : 0;
	const struct sl_mapping *next = sl_address_space_from(&layout->spaces, space, address),
				*before;

	if (next && next->start <= address) {
		sl_validity_narrow(validity, next->start, next->end);
		return whole_of(layout, next);
	}
	before = sl_address_space_before(&layout->spaces, space, address);
	sl_validity_narrow(validity, before ? before->end : 0, next ? next->start : UINT64_MAX);
	return NULL;
}

uint64_t sl_layout_end_of(const struct sl_layout *layout, const struct sl_thread *thread)
{
	const struct sl_map_entry *end = sl_map_find(&layout->ends, thread->index);

	return end ? end->value : SL_END_OF_TIME;
}

void sl_layout_free(struct sl_layout *layout)
{
	SL_MAP_EACH(entry, &layout->processes)
		sl_vec_free(&((struct process *)entry->bytes)->versions);
	sl_map_free(&layout->processes);
	sl_map_free(&layout->next_stacks);
	sl_map_free(&layout->ends);
	sl_vec_free(&layout->mappings);
	sl_address_spaces_free(&layout->spaces);
	*layout = (struct sl_layout){ 0 };
}
