#include "image/jit/jitdump.h"

#include "base/map.h"
#include "base/scanner.h"

#define MAGIC		 0x4a695444
#define NEWEST_VERSION	 2
#define FILE_HEADER_SIZE 40
#define HEADER_SIZE	 16 /* Of a record. */
#define OWN_CLOCK	 1  /* A flag: the times are a counter of the processor's. */

enum {
	CODE_LOAD,
	CODE_MOVE
};

bool sl_is_jitdump_name(const char *path)
{
	const char *name = sl_path_name(path);
	size_t digits;

	if (strncmp(name, "jit-", strlen("jit-")) != 0)
		return false;
	name += strlen("jit-");
	digits = strspn(name, "0123456789");
	return digits && strcmp(name + digits, ".dump") == 0;
}

/* Both records begin with a process, a thread and an address that only repeats the code's. */
static void skip_origin(struct sl_scanner *body)
{
	sl_take(body, 2 * sizeof(uint32_t) + sizeof(uint64_t));
}

static bool take_load(struct sl_scanner body, uint64_t time, sl_jit_loads *loads,
		      struct sl_map *by_index)
{
	struct sl_jit_load load = { .time = time };
	struct sl_map_entry *entry;
	uint64_t index;

	skip_origin(&body);
	load.address = sl_take64(&body);
	load.size = sl_take64(&body);
	index = sl_take64(&body);
	load.name = sl_take_text(&body);
	load.code = sl_take(&body, load.size);
	if (body.overrun)
		return true;
	entry = sl_map_insert(by_index, index);
	if (entry)
		entry->value = loads->count;
	return entry && sl_vec_push(loads, load);
}

static bool take_move(struct sl_scanner body, uint64_t time, sl_jit_loads *loads,
		      const struct sl_map *by_index)
{
	const struct sl_map_entry *entry;
	struct sl_jit_load load;
	uint64_t address;

	skip_origin(&body);
	sl_take64(&body);
	address = sl_take64(&body);
	sl_take64(&body);
	entry = sl_map_find(by_index, sl_take64(&body));
	if (body.overrun || !entry)
		return true;
	load = loads->items[entry->value];
	load.address = address;
	load.time = time;
	return sl_vec_push(loads, load);
}

/* Steps over the header. False if it is no jitdump file. */
static bool take_header(struct sl_scanner *in, bool *has_times)
{
	const uint32_t magic = sl_take32(in);
	uint32_t version, size;

	in->swapped = magic == __builtin_bswap32(MAGIC);
	version = sl_take32(in);
	size = sl_take32(in);
	/* The machine, padding, the process and the time of creation. */
	sl_take(in, 3 * sizeof(uint32_t) + sizeof(uint64_t));
	*has_times = !(sl_take64(in) & OWN_CLOCK);
	return (magic == MAGIC || in->swapped) && version <= NEWEST_VERSION &&
	       sl_take(in, (uint64_t)size - FILE_HEADER_SIZE);
}

bool sl_read_jitdump(struct sl_file file, sl_jit_loads *loads)
{
	struct sl_scanner in = { .at = file.data, .left = file.size };
	struct sl_map by_index = { 0 };
	bool has_times, stored = true;

	if (!take_header(&in, &has_times))
		return true;
	while (stored && in.left) {
		const uint32_t type = sl_take32(&in);
		const uint64_t size = sl_take32(&in);
		const uint64_t time = sl_take64(&in) * has_times;
		const struct sl_scanner body = sl_take_part(&in, size - HEADER_SIZE);

		if (type == CODE_LOAD)
			stored = take_load(body, time, loads, &by_index);
		else if (type == CODE_MOVE)
			stored = take_move(body, time, loads, &by_index);
	}
	sl_map_free(&by_index);
	return stored;
}
