#include "analysis/memory/heap.h"

#include <search.h>

#include "analysis/memory/layout.h"

#define RECENT_SLOTS 65536
#define GRANULE	     64
#define ABOVE_STACK  16384 /* Room for what a C library keeps there about the thread. */

struct process {
	const struct sl_process *key;
	void *tree;	       /* Of allocations, which never overlap. */
	int64_t other_threads; /* Beside one. */
};

/* Those that overlap are equal, so a search for a range finds any that is in its way. */
static int compare(const void *left, const void *right)
{
	const struct sl_live_allocation *a = left, *b = right;

	return (a->start >= b->end) - (b->start >= a->end);
}

static struct sl_live_allocation *find(void *const *tree, uint64_t start, uint64_t end)
{
	struct sl_live_allocation **node =
		tfind(&(struct sl_live_allocation){ start, .end = end }, tree, compare);

	return node ? *node : NULL;
}

static struct sl_live_allocation **recent_at(const struct sl_heap *heap, uint64_t address)
{
	return &heap->recent[address / GRANULE % RECENT_SLOTS];
}

static void end_allocation(struct sl_heap *heap, struct process *process,
			   struct sl_live_allocation *allocation)
{
	tdelete(allocation, &process->tree, compare);
	*allocation = (struct sl_live_allocation){ .next_spare = heap->spare };
	heap->spare = allocation;
}

static void end_range(struct sl_heap *heap, struct process *process, uint64_t start, uint64_t end)
{
	for (struct sl_live_allocation *old; (old = find(&process->tree, start, end));)
		end_allocation(heap, process, old);
}

static bool add(struct sl_heap *heap, struct process *process, struct sl_live_allocation allocation)
{
	struct sl_live_allocation *copy = heap->spare ? heap->spare : malloc(sizeof(*copy)), **node;

	if (!copy)
		return false;
	heap->spare = heap->spare ? copy->next_spare : NULL;
	*copy = allocation;
	copy->process = process->key;
	while ((node = tsearch(copy, &process->tree, compare)) && *node != copy)
		end_allocation(heap, process, *node);
	if (!node) {
		*copy = (struct sl_live_allocation){ .next_spare = heap->spare };
		heap->spare = copy;
	}
	*recent_at(heap, allocation.start) = copy;
	return node != NULL;
}

/* NULL when memory runs out. */
static struct process *process_of(struct sl_heap *heap, int32_t pid, int32_t tid, uint64_t time)
{
	const struct sl_process *key = sl_process_of(&heap->reader.capture->system, pid, tid, time);

	return sl_map_record(&heap->processes, SL_KEY((uintptr_t)key), sizeof(struct process));
}

/*
 * A board does not keep threads in step between their system calls, so it may have one thread free
 * an address after another has been given it again. Only the owner's own order can be trusted. What
 * another thread frees stays until its address is used again.
 */
static void apply_free(struct sl_heap *heap, struct process *process,
		       const struct sl_allocation *freed)
{
	struct sl_live_allocation *old = *recent_at(heap, freed->address);

	if (!sl_allocation_holds(old, process->key, freed->address))
		old = find(&process->tree, freed->address, freed->address + 1);
	if (old && old->start == freed->address && old->tid == freed->tid)
		end_allocation(heap, process, old);
}

/* A stack that begins further down is only a part of its allocation, as in Go's heap. */
static bool apply_stack(struct sl_heap *heap, struct process *process,
			const struct sl_allocation *start)
{
	struct sl_live_allocation *stack = find(&process->tree, start->address - 1, start->address);
	struct sl_map_entry *own = sl_map_insert(&heap->stacks, (uint32_t)start->tid);

	if (own && stack && stack->end - start->address <= ABOVE_STACK) {
		*stack = (struct sl_live_allocation){ stack->start, stack->end,
						      start->time,  SL_STACKED,
						      start->tid,   .process = stack->process };
		own->value = stack->start;
	}
	return own != NULL;
}

static bool apply_next(struct sl_heap *heap)
{
	const struct sl_allocation *next = &heap->next;
	struct process *process = process_of(heap, next->pid, next->tid, next->time);

	if (!process)
		return false;
	if (next->kind == SL_FREED)
		apply_free(heap, process, next);
	else if (next->kind == SL_STACKED)
		return apply_stack(heap, process, next);
	else if (next->kind == SL_REPLACED)
		end_range(heap, process, next->address, next->address + next->size);
	else if (next->size)
		return add(heap, process,
			   (struct sl_live_allocation){ next->address, next->address + next->size,
							next->time, next->kind, next->tid,
							.callers = heap->next_callers });
	return true;
}

struct inheritance {
	struct sl_heap *heap;
	struct process *child;
	int32_t tid;
	bool failed;
};

static void inherit(const void *node, VISIT visit, void *context)
{
	struct sl_live_allocation copy = **(struct sl_live_allocation *const *)node;
	struct inheritance *inheritance = context;

	if (visit != postorder && visit != leaf)
		return;
	copy.tid = inheritance->tid;
	copy.datum = 0;
	inheritance->failed |= !add(inheritance->heap, inheritance->child, copy);
}

static bool apply_fork(struct sl_heap *heap, const struct sl_side_band *fork, struct process *child)
{
	const struct process *parent =
		process_of(heap, fork->parent_pid, fork->parent_tid, fork->time);
	struct inheritance inheritance = { heap, child, fork->tid, !parent };

	if (parent == child)
		child->other_threads++;
	else if (parent)
		twalk_r(parent->tree, inherit, &inheritance);
	return !inheritance.failed;
}

static bool apply_record(struct sl_heap *heap, const struct sl_side_band *record)
{
	struct process *process;

	if (!record->time ||
	    (record->kind != SL_SIDE_BAND_FORK && record->kind != SL_SIDE_BAND_EXEC &&
	     record->kind != SL_SIDE_BAND_EXIT))
		return true;
	process = process_of(heap, record->pid, record->tid, record->time);
	if (!process)
		return false;
	if (record->kind == SL_SIDE_BAND_FORK)
		return apply_fork(heap, record, process);
	if (record->kind == SL_SIDE_BAND_EXEC || !process->other_threads--)
		end_range(heap, process, 0, UINT64_MAX);
	return true;
}

bool sl_heap_advance(struct sl_heap *heap, uint64_t time)
{
	const struct sl_system *system = &heap->reader.capture->system;
	bool ok = heap->recent || (heap->recent = calloc(RECENT_SLOTS, sizeof(void *)));

	while (ok) {
		const struct sl_side_band *record =
			heap->side_band < system->side_band.count
				? &system->side_band.items[heap->side_band]
				: NULL;

		if (!heap->has_next)
			heap->has_next = sl_allocations_next(&heap->reader, &heap->next,
							     &heap->next_callers);
		/* A sample can have the time of the exit or exec that follows it. */
		if (record && record->time < time &&
		    (!heap->has_next || record->time <= heap->next.time)) {
			ok = apply_record(heap, record);
			heap->side_band++;
		} else if (heap->has_next && heap->next.time < time) {
			ok = apply_next(heap);
			heap->has_next = false;
		} else {
			heap->quiet_until =
				SL_MIN(record ? record->time : SL_END_OF_TIME,
				       heap->has_next ? heap->next.time : SL_END_OF_TIME);
			break;
		}
	}
	return ok && !heap->reader.failed;
}

struct sl_live_allocation *sl_heap_find(struct sl_heap *heap, const struct sl_process *process,
					uint64_t address)
{
	struct sl_live_allocation **recent = recent_at(heap, address), *found;
	const struct sl_map_entry *entry;

	if (sl_allocation_holds(*recent, process, address))
		return *recent;
	entry = sl_map_find_key(&heap->processes, SL_KEY((uintptr_t)process));
	found = entry ? find(&((struct process *)entry->bytes)->tree, address, address + 1) : NULL;
	if (found)
		*recent = found;
	return found;
}

bool sl_heap_is_stack_of(const struct sl_heap *heap, const struct sl_live_allocation *stack,
			 int32_t tid)
{
	const struct sl_map_entry *own = sl_map_find(&heap->stacks, (uint32_t)tid);

	return own && own->value == stack->start;
}

void sl_heap_free(struct sl_heap *heap)
{
	SL_MAP_EACH(entry, &heap->processes)
		tdestroy(((struct process *)entry->bytes)->tree, free);
	for (struct sl_live_allocation *next; heap->spare; heap->spare = next) {
		next = heap->spare->next_spare;
		free(heap->spare);
	}
	free(heap->recent);
	sl_map_free(&heap->processes);
	sl_map_free(&heap->stacks);
	sl_allocation_reader_free(&heap->reader);
	*heap = (struct sl_heap){ 0 };
}
