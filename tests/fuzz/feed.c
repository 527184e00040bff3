/* The plugin's descriptions of blocks and mappings, which a guest can overwrite. */
#include "board/code.h"
#include "fuzz.h"

/* Asks for each block in turn, as a forked child that runs its parent's code would. */
static enum sl_status run_blocks(struct sl_code *parent, struct sl_code *child, struct sl_tap *tap,
				 struct trial *trial)
{
	SL_TRY(sl_code_add_tap(parent, tap, &trial->err));
	SL_TRY(sl_code_read(parent, tap, &trial->err));
	for (uint32_t id = 0; id < parent->blocks.count; id++) {
		SL_TRY(sl_code_require(child, id, &trial->err));
		trial->found += child->blocks.items[id].length;
		require(strlen(sl_code_home(child, id)->path) < PATH_MAX, "a path has an end");
	}
	return SL_OK;
}

enum sl_status fuzz_feed(struct trial *trial)
{
	static struct sl_feed feed;
	struct sl_tap tap = { .feed = &feed, .code = SL_FEED_CODE - 64 }; /* The ring soon wraps. */
	struct sl_code *parent = sl_code_new(NULL), *child = sl_code_new(parent);
	enum sl_status status;

	for (size_t i = 0; i < trial->input.size; i++)
		feed.code[(tap.code + i) % SL_FEED_CODE] = trial->input.data[i];
	feed.code_ring.head = tap.code + trial->input.size;
	status = parent && child ? run_blocks(parent, child, &tap, trial)
				 : sl_fail_memory(&trial->err);
	sl_code_release(child);
	sl_code_release(parent);
	return status;
}
