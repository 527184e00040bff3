/* The blocks and mappings that one process's plugin has described, by their ids. */
#ifndef SL_BOARD_FEED_BLOCK_TABLE_H
#define SL_BOARD_FEED_BLOCK_TABLE_H

#include "arch/mapping.h"
#include "arch/op.h"
#include "board/feed/reader.h"

/* A block's tag. */
enum {
	SL_BLOCK_UNKNOWN,
	SL_BLOCK_NEW,	  /* It has not run in this process, or not since the probes changed. */
	SL_BLOCK_WATCHED, /* It has a probe, or may break the path: it runs by itself. */
	SL_BLOCK_PLAIN,
};

struct sl_block_table {
	SL_VEC(struct sl_block) blocks;
	SL_VEC(const struct sl_op *) ops;	 /* Of each block that has been decoded. */
	SL_VEC(uint32_t) mapping_ids;		 /* Of each block's mapping. */
	SL_VEC(struct sl_task_mapping) mappings; /* All zeroes until it is described. */
	size_t records;				 /* How many descriptions have been read. */

	/* Of the threads that describe code. One's blocks may be run by any other. */
	SL_VEC(struct sl_feed_reader *) readers;
	/* After a fork, QEMU goes on with the blocks that it had, and they are described there. */
	struct sl_block_table *parent;
	unsigned int users;

	SL_VEC(char *) chunks; /* Hold the instructions, ops and files. */
	size_t chunk_room;
};

/* NULL when memory runs out. */
struct sl_block_table *sl_block_table_new(struct sl_block_table *parent);
void sl_block_table_release(struct sl_block_table *table);

enum sl_status sl_block_table_add_reader(struct sl_block_table *table,
					 struct sl_feed_reader *reader, struct sl_error *err);
enum sl_status sl_block_table_remove_reader(struct sl_block_table *table,
					    struct sl_feed_reader *reader, struct sl_error *err);
/* Takes in all that @reader has described. */
enum sl_status sl_block_table_read(struct sl_block_table *table, struct sl_feed_reader *reader,
				   struct sl_error *err);

/* Makes sure that blocks.items[@id] is there, and its mapping. The table may move. */
enum sl_status sl_block_table_require(struct sl_block_table *table, uint32_t id,
				      struct sl_error *err);

/* Makes sure that ops.items[@id] is there too. */
enum sl_status sl_block_table_decode(struct sl_block_table *table, uint32_t id,
				     struct sl_error *err);

static inline const struct sl_task_mapping *
sl_block_table_mapping(const struct sl_block_table *table, uint32_t id)
{
	return &table->mappings.items[table->mapping_ids.items[id]];
}

#endif
