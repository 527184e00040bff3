#include "capture/allocations.h"

#define FULL_BATCH (32 * SL_KIB)

/* What an entry starts with. Zeroes pad a batch. */
enum {
	PADDING,
	CALLERS,
	FIRST_KIND
};

struct sl_waiting_allocation {
	struct sl_allocation is; /* Its callers are the map's copy. */
	uint64_t order;
};

static struct sl_key key_of(const struct sl_allocation *allocation)
{
	return (struct sl_key){ allocation->callers, allocation->depth * sizeof(uint64_t) };
}

bool sl_allocations_add(struct sl_allocation_writer *writer, const struct sl_allocation *allocation)
{
	struct sl_waiting_allocation waiting = { *allocation, writer->added++ };

	if (allocation->depth) {
		const struct sl_map_entry *entry =
			sl_map_insert_key(&writer->callers, key_of(allocation));

		if (!entry)
			return false;
		waiting.is.callers = entry->bytes;
	}
	return sl_vec_push(&writer->waiting, waiting);
}

static int by_time(const void *left, const void *right)
{
	const struct sl_waiting_allocation *a = left, *b = right;

	return a->is.time != b->is.time ? SL_COMPARE(a->is.time, b->is.time)
					: SL_COMPARE(a->order, b->order);
}

/* Returns the number of the list. */
static uint64_t put_callers(struct sl_allocation_writer *writer,
			    const struct sl_allocation *allocation, struct sl_buffer *batch)
{
	struct sl_map_entry *entry = sl_map_find_key(&writer->callers, key_of(allocation));

	if (!entry->value) {
		entry->value = ++writer->lists;
		sl_buffer_add_varint(batch, CALLERS);
		sl_buffer_add_varint(batch, allocation->depth);
		for (uint32_t i = 0; i < allocation->depth; i++)
			sl_buffer_add_varint(batch, allocation->callers[i]);
	}
	return entry->value;
}

static void put_allocation(struct sl_allocation_writer *writer,
			   const struct sl_allocation *allocation, uint64_t since,
			   struct sl_buffer *batch)
{
	const uint64_t fields[] = { FIRST_KIND + allocation->kind,
				    (uint32_t)allocation->pid,
				    (uint32_t)allocation->tid,
				    allocation->time - since,
				    allocation->address,
				    allocation->size,
				    allocation->depth ? put_callers(writer, allocation, batch)
						      : 0 };

	for (size_t i = 0; i < SL_COUNT(fields); i++)
		sl_buffer_add_varint(batch, fields[i]);
}

static void drop_written(struct sl_allocation_writer *writer)
{
	writer->waiting.count -= writer->written;
	if (writer->written)
		memmove(writer->waiting.items, writer->waiting.items + writer->written,
			writer->waiting.count * sizeof(*writer->waiting.items));
	writer->written = 0;
}

bool sl_allocations_take_batch(struct sl_allocation_writer *writer, uint64_t until,
			       struct sl_buffer *batch)
{
	const size_t first = writer->written;
	uint64_t since = 0;

	sl_buffer_clear(batch);
	if (!first)
		sl_vec_sort(&writer->waiting, by_time);
	for (; writer->written < writer->waiting.count && batch->size < FULL_BATCH;
	     writer->written++) {
		const struct sl_allocation *next = &writer->waiting.items[writer->written].is;

		if (next->time >= until)
			break;
		put_allocation(writer, next, since, batch);
		since = next->time;
	}
	if (writer->written > first)
		return true;
	drop_written(writer);
	return false;
}

void sl_allocation_writer_free(struct sl_allocation_writer *writer)
{
	sl_vec_free(&writer->waiting);
	sl_map_free(&writer->callers);
}

/* Reading */

static void take_callers(struct sl_allocation_reader *reader)
{
	struct sl_scanner *rest = &reader->rest;

	reader->failed |= !sl_vec_push(&reader->lists, *rest);
	for (uint64_t count = sl_take_varint(rest); count && rest->left; count--)
		sl_take_varint(rest);
}

static bool take_allocation(struct sl_allocation_reader *reader, uint64_t kind,
			    struct sl_allocation *allocation, uint32_t *list)
{
	struct sl_scanner *rest = &reader->rest;

	*allocation = (struct sl_allocation){ .kind = (enum sl_allocation_kind)kind };
	allocation->pid = (int32_t)sl_take_varint(rest);
	allocation->tid = (int32_t)sl_take_varint(rest);
	allocation->time = reader->time += sl_take_varint(rest);
	allocation->address = sl_take_varint(rest);
	allocation->size = sl_take_varint(rest);
	*list = (uint32_t)sl_take_varint(rest);
	return !rest->overrun && kind < SL_ALLOCATION_KINDS && *list <= reader->lists.count &&
	       allocation->size <= ~allocation->address;
}

bool sl_allocations_next(struct sl_allocation_reader *reader, struct sl_allocation *allocation,
			 uint32_t *list)
{
	while (reader->rest.left || reader->batches < reader->capture->allocations.count) {
		uint64_t entry;

		if (!reader->rest.left) {
			reader->rest = reader->capture->allocations.items[reader->batches++];
			reader->time = 0;
		}
		entry = sl_take_varint(&reader->rest);
		if (entry == CALLERS)
			take_callers(reader);
		else if (entry != PADDING &&
			 take_allocation(reader, entry - FIRST_KIND, allocation, list))
			return true;
	}
	return false;
}

uint32_t sl_allocations_callers(const struct sl_allocation_reader *reader, uint32_t list,
				uint64_t callers[SL_MAX_ALLOCATION_CALLERS])
{
	struct sl_scanner stored = list ? reader->lists.items[list - 1] : (struct sl_scanner){ 0 };
	const uint64_t count = sl_take_varint(&stored);
	uint32_t depth = 0;

	while (depth < count && depth < SL_MAX_ALLOCATION_CALLERS)
		callers[depth++] = sl_take_varint(&stored);
	return depth;
}

void sl_allocation_reader_free(struct sl_allocation_reader *reader)
{
	sl_vec_free(&reader->lists);
}
