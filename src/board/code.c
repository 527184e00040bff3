#include "board/code.h"

#include "base/tuning.h"

#define CHUNK_SIZE (64 * SL_KIB)
/* How far an id can be beyond those seen: the rings of very many threads' worth. */
#define LONGEST_LEAP SL_BIT(SL_TUNED(22, 10))

struct sl_code *sl_code_new(struct sl_code *parent)
{
	struct sl_code *code = malloc(sizeof(*code));

	if (!code)
		return NULL;
	*code = (struct sl_code){ .parent = parent, .users = 1 };
	if (parent)
		parent->users++;
	return code;
}

void sl_code_release(struct sl_code *code)
{
	while (code && --code->users == 0) {
		struct sl_code *parent = code->parent;

		SL_VEC_EACH(chunk, &code->chunks)
			free(*chunk);
		sl_vec_free(&code->chunks);
		sl_vec_free(&code->blocks);
		sl_vec_free(&code->homes);
		sl_vec_free(&code->mappings);
		sl_vec_free(&code->taps);
		free(code);
		code = parent;
	}
}

enum sl_status sl_code_add_tap(struct sl_code *code, struct sl_tap *tap, struct sl_error *err)
{
	return sl_vec_push(&code->taps, tap) ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_code_remove_tap(struct sl_code *code, struct sl_tap *tap, struct sl_error *err)
{
	for (size_t i = code->taps.count; i-- > 0;)
		if (code->taps.items[i] == tap)
			sl_vec_remove(&code->taps, i);
	return sl_code_read(code, tap, err);
}

static void *allocate(struct sl_code *code, size_t size)
{
	size = sl_round_up(size, SL_A64_SIZE);
	if (size > code->chunk_room) {
		char *chunk = malloc(CHUNK_SIZE);

		if (!chunk || !sl_vec_push(&code->chunks, chunk)) {
			free(chunk);
			return NULL;
		}
		code->chunk_room = CHUNK_SIZE;
	}
	code->chunk_room -= size;
	return *sl_vec_last(&code->chunks) + code->chunk_room;
}

static enum sl_status set_block(struct sl_code *code, uint32_t id, struct sl_block block,
				uint32_t home, struct sl_error *err)
{
	if (!sl_vec_extend(&code->blocks, (size_t)id + 1) ||
	    !sl_vec_extend(&code->homes, (size_t)id + 1))
		return sl_fail_memory(err);
	block.tag = SL_BLOCK_NEW;
	code->blocks.items[id] = block;
	code->homes.items[id] = home;
	return SL_OK;
}

static enum sl_status set_mapping(struct sl_code *code, uint32_t id, struct sl_code_mapping mapping,
				  struct sl_error *err)
{
	if (!sl_vec_extend(&code->mappings, (size_t)id + 1))
		return sl_fail_memory(err);
	code->mappings.items[id] = mapping;
	return SL_OK;
}

static bool has_block(const struct sl_code *code, uint32_t id)
{
	return id < code->blocks.count && code->blocks.items[id].tag != SL_BLOCK_UNKNOWN;
}

static bool has_mapping(const struct sl_code *code, uint32_t id)
{
	return id < code->mappings.count && code->mappings.items[id].path;
}

static bool is_plausible(const struct sl_code *code, const struct sl_feed_code *record)
{
	size_t seen = 0;

	/* By records, not by the highest id, or each leap would make room for the next. */
	for (const struct sl_code *owner = code; owner; owner = owner->parent)
		seen += owner->records;
	if (record->size == 0 || record->id > seen + LONGEST_LEAP || record->address >> 56)
		return false;
	if (record->kind == SL_FEED_MAPPING)
		return record->size <= PATH_MAX && !(record->length >> 56) &&
		       !has_mapping(code, record->id);
	return record->size <= SL_FEED_LONGEST_BLOCK * SL_A64_SIZE &&
	       !has_block(code, record->id) && (record->size | record->address) % SL_A64_SIZE == 0;
}

static enum sl_status read_record(struct sl_code *code, struct sl_tap *tap,
				  const struct sl_feed_code *record, struct sl_error *err)
{
	char *contents;

	if (!is_plausible(code, record))
		return sl_fail_feed(err);
	code->records++;
	contents = allocate(code, record->size);
	if (!contents)
		return sl_fail_memory(err);
	if (!sl_tap_take_code(tap, contents, record->size))
		return sl_fail_feed(err);
	if (record->kind != SL_FEED_MAPPING)
		return set_block(code, record->id,
				 sl_block_make(record->address, (void *)contents,
					       record->size / SL_A64_SIZE),
				 record->mapping, err);
	contents[record->size - 1] = '\0';
	return set_mapping(code, record->id,
			   (struct sl_code_mapping){ record->address,
						     record->address + record->length,
						     record->offset, contents },
			   err);
}

enum sl_status sl_code_read(struct sl_code *code, struct sl_tap *tap, struct sl_error *err)
{
	struct sl_feed_code record;

	while (sl_tap_take_code(tap, &record, sizeof(record)))
		SL_TRY(read_record(code, tap, &record, err));
	return SL_OK;
}

/* Finds the nearest of @code and its ancestors that @has the description. */
static enum sl_status find_owner(struct sl_code *code,
				 bool (*has)(const struct sl_code *, uint32_t), uint32_t id,
				 const struct sl_code **owner, struct sl_error *err)
{
	for (; code; code = code->parent) {
		for (size_t i = 0; i < code->taps.count && !has(code, id); i++)
			SL_TRY(sl_code_read(code, code->taps.items[i], err));
		if (has(code, id)) {
			*owner = code;
			return SL_OK;
		}
	}
	return sl_fail_feed(err);
}

enum sl_status sl_code_require(struct sl_code *code, uint32_t id, struct sl_error *err)
{
	const struct sl_code_mapping *mapping;
	const struct sl_code *owner;
	uint32_t home;

	SL_TRY(find_owner(code, has_block, id, &owner, err));
	if (owner != code)
		SL_TRY(set_block(code, id, owner->blocks.items[id], owner->homes.items[id], err));
	home = code->homes.items[id];
	SL_TRY(find_owner(code, has_mapping, home, &owner, err));
	if (owner != code)
		SL_TRY(set_mapping(code, home, owner->mappings.items[home], err));
	mapping = sl_code_home(code, id);
	if (code->blocks.items[id].address < mapping->start ||
	    code->blocks.items[id].address >= mapping->end)
		return sl_fail_feed(err);
	return SL_OK;
}
