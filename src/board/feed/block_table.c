#include "board/feed/block_table.h"

#include "base/tuning.h"

#define CHUNK_SIZE (64 * SL_KIB)
/* How far an id can be beyond those seen, as other threads' records may still be unread. */
#define MAX_ID_GAP SL_BIT(SL_TUNED(22, 10))

struct sl_block_table *sl_block_table_new(struct sl_block_table *parent)
{
	struct sl_block_table *table = malloc(sizeof(*table));

	if (!table)
		return NULL;
	*table = (struct sl_block_table){ .parent = parent, .users = 1 };
	if (parent)
		parent->users++;
	return table;
}

void sl_block_table_release(struct sl_block_table *table)
{
	while (table && --table->users == 0) {
		struct sl_block_table *parent = table->parent;

		SL_VEC_EACH(chunk, &table->chunks)
			free(*chunk);
		sl_vec_free(&table->chunks);
		sl_vec_free(&table->blocks);
		sl_vec_free(&table->ops);
		sl_vec_free(&table->mapping_ids);
		sl_vec_free(&table->mappings);
		sl_vec_free(&table->readers);
		free(table);
		table = parent;
	}
}

enum sl_status sl_block_table_add_reader(struct sl_block_table *table,
					 struct sl_feed_reader *reader, struct sl_error *err)
{
	return sl_vec_push(&table->readers, reader) ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_block_table_remove_reader(struct sl_block_table *table,
					    struct sl_feed_reader *reader, struct sl_error *err)
{
	for (size_t i = table->readers.count; i-- > 0;)
		if (table->readers.items[i] == reader)
			sl_vec_remove(&table->readers, i);
	return sl_block_table_read(table, reader, err);
}

static void *allocate(struct sl_block_table *table, size_t size)
{
	size = sl_round_up(size, alignof(struct sl_mapped_file));
	if (size > table->chunk_room) {
		char *chunk = malloc(CHUNK_SIZE);

		if (!chunk || !sl_vec_push(&table->chunks, chunk)) {
			free(chunk);
			return NULL;
		}
		table->chunk_room = CHUNK_SIZE;
	}
	table->chunk_room -= size;
	return *sl_vec_last(&table->chunks) + table->chunk_room;
}

static enum sl_status set_block(struct sl_block_table *table, uint32_t id, struct sl_block block,
				uint32_t mapping_id, struct sl_error *err)
{
	if (!sl_vec_extend(&table->blocks, (size_t)id + 1) ||
	    !sl_vec_extend(&table->mapping_ids, (size_t)id + 1))
		return sl_fail_memory(err);
	block.tag = SL_BLOCK_NEW;
	table->blocks.items[id] = block;
	table->mapping_ids.items[id] = mapping_id;
	return SL_OK;
}

static enum sl_status set_mapping(struct sl_block_table *table, uint32_t id,
				  struct sl_task_mapping mapping, struct sl_error *err)
{
	if (!sl_vec_extend(&table->mappings, (size_t)id + 1))
		return sl_fail_memory(err);
	table->mappings.items[id] = mapping;
	return SL_OK;
}

static bool has_block(const struct sl_block_table *table, uint32_t id)
{
	return id < table->blocks.count && table->blocks.items[id].tag != SL_BLOCK_UNKNOWN;
}

static bool has_mapping(const struct sl_block_table *table, uint32_t id)
{
	return id < table->mappings.count && table->mappings.items[id].end;
}

static bool is_plausible(const struct sl_block_table *table, const struct sl_feed_code *record)
{
	size_t seen = 0;

	/* By records, not by the highest id, or each gap would allow a further one. */
	for (const struct sl_block_table *owner = table; owner; owner = owner->parent)
		seen += owner->records;
	if (record->id > seen + MAX_ID_GAP || record->address >> 56)
		return false;
	if (record->kind == SL_FEED_MAPPING)
		return !record->size && !(record->length >> 56) && !has_mapping(table, record->id);
	return record->size && record->size <= SL_FEED_LONGEST_BLOCK * SL_A64_SIZE &&
	       !has_block(table, record->id) && (record->size | record->address) % SL_A64_SIZE == 0;
}

static enum sl_status add_mapping(struct sl_block_table *table, const struct sl_feed_code *record,
				  struct sl_error *err)
{
	struct sl_task_mapping mapping = { record->address, record->address + record->length,
					   record->offset, NULL };

	if (record->file) {
		struct sl_mapped_file *file = allocate(table, sizeof(*file));

		if (!file)
			return sl_fail_memory(err);
		*file = (struct sl_mapped_file){ .number = record->file };
		mapping.file = file;
	}
	return set_mapping(table, record->id, mapping, err);
}

static enum sl_status read_record(struct sl_block_table *table, struct sl_feed_reader *reader,
				  const struct sl_feed_code *record, struct sl_error *err)
{
	char *contents;

	if (!is_plausible(table, record))
		return sl_fail_feed(err);
	table->records++;
	if (record->kind == SL_FEED_MAPPING)
		return add_mapping(table, record, err);
	contents = allocate(table, record->size);
	if (!contents)
		return sl_fail_memory(err);
	if (!sl_feed_reader_take_code(reader, contents, record->size))
		return sl_fail_feed(err);
	return set_block(
		table, record->id,
		sl_block_make(record->address, (void *)contents, record->size / SL_A64_SIZE),
		record->mapping, err);
}

enum sl_status sl_block_table_read(struct sl_block_table *table, struct sl_feed_reader *reader,
				   struct sl_error *err)
{
	struct sl_feed_code record;

	while (sl_feed_reader_take_code(reader, &record, sizeof(record)))
		SL_TRY(read_record(table, reader, &record, err));
	return SL_OK;
}

typedef bool has_description(const struct sl_block_table *table, uint32_t id);

/*
 * A thread can run code that a younger one translated, whose clone the board has yet to reach.
 * That one is not among the table's readers, but is a sibling of them all.
 */
static enum sl_status read_until(struct sl_block_table *table, has_description *has, uint32_t id,
				 struct sl_error *err)
{
	struct sl_feed_reader *first = table->readers.count ? table->readers.items[0] : NULL;

	for (size_t i = 0; i < table->readers.count && !has(table, id); i++)
		SL_TRY(sl_block_table_read(table, table->readers.items[i], err));
	for (struct sl_feed_reader *reader = first ? first->sibling : NULL;
	     reader && reader != first && !has(table, id); reader = reader->sibling)
		SL_TRY(sl_block_table_read(table, reader, err));
	return SL_OK;
}

/* Finds the nearest of @table and its ancestors that @has the description. */
static enum sl_status find_owner(struct sl_block_table *table, has_description *has, uint32_t id,
				 const struct sl_block_table **owner, struct sl_error *err)
{
	for (; table; table = table->parent) {
		SL_TRY(read_until(table, has, id, err));
		if (has(table, id)) {
			*owner = table;
			return SL_OK;
		}
	}
	return sl_fail_feed(err);
}

enum sl_status sl_block_table_require(struct sl_block_table *table, uint32_t id,
				      struct sl_error *err)
{
	const struct sl_task_mapping *mapping;
	const struct sl_block_table *owner;
	uint32_t mapping_id;

	SL_TRY(find_owner(table, has_block, id, &owner, err));
	if (owner != table)
		SL_TRY(set_block(table, id, owner->blocks.items[id], owner->mapping_ids.items[id],
				 err));
	mapping_id = table->mapping_ids.items[id];
	SL_TRY(find_owner(table, has_mapping, mapping_id, &owner, err));
	if (owner != table)
		SL_TRY(set_mapping(table, mapping_id, owner->mappings.items[mapping_id], err));
	mapping = sl_block_table_mapping(table, id);
	if (table->blocks.items[id].address < mapping->start ||
	    table->blocks.items[id].address >= mapping->end)
		return sl_fail_feed(err);
	return SL_OK;
}

enum sl_status sl_block_table_decode(struct sl_block_table *table, uint32_t id,
				     struct sl_error *err)
{
	const struct sl_block *block = &table->blocks.items[id];
	struct sl_op *ops;

	if (!sl_vec_extend(&table->ops, (size_t)id + 1))
		return sl_fail_memory(err);
	if (table->ops.items[id])
		return SL_OK;
	ops = allocate(table, block->length * sizeof(*ops));
	if (!ops)
		return sl_fail_memory(err);
	sl_op_decode(block->code, block->length, ops);
	table->ops.items[id] = ops;
	return SL_OK;
}
