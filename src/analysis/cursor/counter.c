#include "analysis/cursor/counter.h"

#include "analysis/cursor/ranges.h"
#include "arch/a64.h"
#include "base/bytes.h"
#include "base/tuning.h"

#define RECENT_RANGES SL_TUNED(32768, 8)

/* Nearly every range is counted in a slot of this cache. It goes to the map when it loses that. */
struct sl_recent_range {
	struct sl_range range;
	uint64_t runs, taken;
};

static enum sl_status add_to_thread(struct sl_counted_trace *counts, uint32_t thread,
				    uint64_t instructions, struct sl_error *err)
{
	if (!sl_vec_extend(&counts->by_thread, (size_t)thread + 1))
		return sl_fail_memory(err);
	counts->by_thread.items[thread] += instructions;
	return SL_OK;
}

static enum sl_status add_to_cpu(struct sl_counted_trace *counts, int32_t cpu,
				 uint64_t instructions, struct sl_error *err)
{
	if (!sl_vec_extend(&counts->by_cpu, sl_cpu_slot(cpu) + 1))
		return sl_fail_memory(err);
	counts->by_cpu.items[sl_cpu_slot(cpu)] += instructions;
	return SL_OK;
}

/* From ranges in order */

static bool store_recent(struct sl_range_counter *counter, const struct sl_recent_range *recent)
{
	const struct sl_range *range = &recent->range;
	struct sl_range_count count = { range->region->image,
					SL_OWNER_SELECTED,
					sl_range_offset(range),
					.size = range->size,
					.instructions = range->instructions,
					.ending = range->ending };
	struct sl_map_entry *entry = sl_map_insert_key(
		&counter->ranges, SL_KEY((uintptr_t)count.image, count.offset, count.size,
					 count.instructions, count.ending));

	if (entry && !entry->value && sl_vec_push(&counter->range_list, count))
		entry->value = counter->range_list.count;
	if (!entry || !entry->value)
		return false;
	counter->range_list.items[entry->value - 1].runs += recent->runs;
	counter->range_list.items[entry->value - 1].taken += recent->taken;
	return true;
}

static bool count_ranges(struct sl_range_counter *counter, const struct sl_item *item)
{
	const uint64_t *cycles = counter->of_cycles ? item->cycles : NULL;

	if (!counter->recent)
		counter->recent = calloc(RECENT_RANGES, sizeof(*counter->recent));
	if (!counter->recent)
		return false;
	for (const struct sl_range *range = item->ranges, *end = range + item->range_count;
	     range < end; range++) {
		struct sl_recent_range *slot =
			&counter->recent[sl_hash(range->start) % RECENT_RANGES];

		if (SL_UNLIKELY(slot->range.start != range->start ||
				slot->range.region != range->region ||
				slot->range.size != range->size)) {
			if (slot->runs && !store_recent(counter, slot))
				return false;
			*slot = (struct sl_recent_range){ .range = *range };
		}
		slot->runs += cycles ? *cycles++ : 1;
		slot->taken += range->taken;
	}
	return true;
}

static bool count_strides(struct sl_range_counter *counter, const struct sl_item *item)
{
	for (const struct sl_placed_stride *at = item->strides, *end = at + item->stride_count;
	     at < end; at++) {
		if (SL_UNLIKELY(!at->stride->runs) && !sl_vec_push(&counter->strides, *at))
			return false;
		at->stride->runs++;
	}
	return true;
}

static bool store_strides(struct sl_range_counter *counter, const struct sl_placed_stride *at)
{
	const uint64_t runs = at->stride->runs;

	for (const struct sl_stride *stride = at->stride; stride; stride = stride->next)
		for (size_t i = 0; i < stride->count; i++) {
			const struct sl_recent_range counted = {
				sl_stride_range(stride, at->region, i), runs,
				stride->ranges[i].taken ? runs : 0
			};

			if (!store_recent(counter, &counted))
				return false;
		}
	return true;
}

static bool count_edge(struct sl_range_counter *counter, const struct sl_range *from,
		       const struct sl_range *to)
{
	struct sl_edge_count edge = {
		from->region->image, to->region->image,
		SL_OWNER_SELECTED,   sl_range_offset(from) + from->size - SL_A64_SIZE,
		sl_range_offset(to), .ending = from->ending
	};
	struct sl_map_entry *entry =
		sl_map_insert_key(&counter->edges, SL_KEY((uintptr_t)edge.from_image, edge.from,
							  (uintptr_t)edge.to_image, edge.to));

	if (entry && !entry->value && sl_vec_push(&counter->edge_list, edge))
		entry->value = counter->edge_list.count;
	if (!entry || !entry->value)
		return false;
	counter->edge_list.items[entry->value - 1].count++;
	return true;
}

/* 0 unless the code says. */
static uint64_t direct_target(const struct sl_range *range)
{
	const struct sl_code_region *region = range->region;
	uint64_t branch = range->start + range->size - SL_A64_SIZE;
	struct sl_a64_flow flow;

	if (!(range->ending & SL_ENDS_DIRECT) || range->size != range->instructions * SL_A64_SIZE)
		return 0;
	flow = sl_a64_flow(sl_load32(region->bytes + (branch - region->address)));
	return flow.class & SL_A64_DIRECT ? branch + (uint64_t)(int64_t)flow.offset : 0;
}

/*
 * An edge belongs to its branch, so it counts even if nothing was seen to run at the target. An
 * exception straight after the branch has the target as its address. @next is NULL at the end.
 */
static bool close_branch(struct sl_range_counter *counter, const struct sl_range *from,
			 const struct sl_item *next)
{
	struct sl_range target = { .region = from->region };

	if (next && next->kind == SL_ITEM_RANGES)
		return count_edge(counter, from, next->ranges);
	target.start = next && next->event.kind == SL_TRACE_EXCEPTION ? next->event.value
								      : direct_target(from);
	return target.start - from->region->address >= from->region->size ||
	       count_edge(counter, from, &target);
}

static bool count_edges(struct sl_range_counter *counter, const struct sl_item *item)
{
	struct sl_range *open;

	if (!sl_vec_extend(&counter->last_ranges, (size_t)item->stream + 1))
		return false;
	open = &counter->last_ranges.items[item->stream];
	if (open->taken && !close_branch(counter, open, item))
		return false;
	open->taken = false;
	if (item->kind != SL_ITEM_RANGES || !item->selected)
		return true;
	for (size_t i = 1; i < item->range_count; i++)
		if (item->ranges[i - 1].taken &&
		    !count_edge(counter, &item->ranges[i - 1], &item->ranges[i]))
			return false;
	*open = item->ranges[item->range_count - 1];
	return true;
}

static uint64_t amount_of(const struct sl_range_counter *counter, const struct sl_item *item)
{
	uint64_t instructions = 0;

	if (counter->of_cycles || !item->cycles)
		return item->weight;
	for (size_t i = 0; i < item->range_count; i++)
		instructions += item->ranges[i].instructions;
	return instructions;
}

enum sl_status sl_range_counter_add(struct sl_range_counter *counter, const struct sl_item *item,
				    struct sl_error *err)
{
	if (counter->with_edges && !count_edges(counter, item))
		return sl_fail_memory(err);
	if (item->kind != SL_ITEM_RANGES || !item->selected)
		return SL_OK;
	if (!(item->strides ? count_strides : count_ranges)(counter, item))
		return sl_fail_memory(err);
	SL_TRY(add_to_thread(&counter->counts, item->who.thread, amount_of(counter, item), err));
	return add_to_cpu(&counter->counts, item->who.cpu, amount_of(counter, item), err);
}

enum sl_status sl_range_counter_close(struct sl_range_counter *counter, struct sl_error *err)
{
	for (size_t i = 0; counter->recent && i < RECENT_RANGES; i++)
		if (counter->recent[i].runs && !store_recent(counter, &counter->recent[i]))
			return sl_fail_memory(err);
	SL_VEC_EACH(at, &counter->strides)
		if (!store_strides(counter, at))
			return sl_fail_memory(err);
	SL_VEC_EACH(open, &counter->last_ranges)
		if (open->taken && !close_branch(counter, open, NULL))
			return sl_fail_memory(err);
	counter->counts.code = (struct sl_trace_counts){ .ranges = counter->range_list.items,
							 .range_count = counter->range_list.count,
							 .edges = counter->edge_list.items,
							 .edge_count = counter->edge_list.count };
	return SL_OK;
}

/* From elsewhere */

/* Spaces are kept apart by CPU only if some are selected, as that costs the decoder time. */
enum sl_status sl_range_counter_from_decoder(struct sl_range_counter *counter,
					     const struct sl_attribution *attribution,
					     struct sl_threads *threads, struct sl_error *err)
{
	const struct sl_trace_account *account = sl_decoder_account(attribution->decoder);
	struct sl_counted_trace *counts = &counter->counts;
	const struct sl_trace_counts *code;

	for (size_t i = 0; attribution->selects_all && i < account->stream_count; i++)
		SL_TRY(add_to_cpu(counts, attribution->capture->tracers.items[i].cpu,
				  account->streams[i]->instructions, err));
	SL_TRY(sl_decoder_counts(attribution->decoder, &code, err));
	counts->code = *code;
	for (size_t i = 0; i < code->space_count; i++) {
		const struct sl_traced_space *space =
			&attribution->spaces.items[code->spaces[i].space];
		uint64_t instructions = code->spaces[i].instructions;
		uint32_t thread;

		if (space->owner != SL_OWNER_SELECTED || !instructions)
			continue;
		SL_TRY(sl_threads_number(threads, space->thread, space->cpu, &thread, err));
		SL_TRY(add_to_thread(counts, thread, instructions, err));
		if (!attribution->selects_all)
			SL_TRY(add_to_cpu(counts, space->cpu, instructions, err));
	}
	return SL_OK;
}

enum sl_status sl_range_counter_from_stored(struct sl_range_counter *counter,
					    const struct sl_stored_counts *stored,
					    struct sl_threads *threads, struct sl_error *err)
{
	uint64_t instructions = 0;
	uint32_t unknown;

	counter->counts.code = stored->code;
	for (size_t i = 0; i < stored->code.range_count; i++)
		instructions += stored->code.ranges[i].runs * stored->code.ranges[i].instructions;
	SL_TRY(sl_threads_number(threads, NULL, SL_NO_CPU, &unknown, err));
	SL_TRY(add_to_thread(&counter->counts, unknown, instructions, err));
	return add_to_cpu(&counter->counts, SL_NO_CPU, instructions, err);
}

void sl_range_counter_free(struct sl_range_counter *counter)
{
	sl_vec_free(&counter->counts.by_thread);
	sl_vec_free(&counter->counts.by_cpu);
	free(counter->recent);
	SL_VEC_EACH(at, &counter->strides)
		at->stride->runs = 0;
	sl_vec_free(&counter->strides);
	sl_map_free(&counter->ranges);
	sl_map_free(&counter->edges);
	sl_vec_free(&counter->last_ranges);
	sl_vec_free(&counter->range_list);
	sl_vec_free(&counter->edge_list);
	*counter = (struct sl_range_counter){ .with_edges = counter->with_edges,
					      .of_cycles = counter->of_cycles };
}
