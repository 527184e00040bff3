#include "capture/snapshot/memory.h"

#include <strings.h>

#include "base/bits.h"
#include "capture/snapshot/bare.h"

#define LEVELS 4
/* A core has a memory for each security state and level, and one for when they all see the same. */
#define MEMORIES (2 * LEVELS + 1)

struct core {
	struct sl_capture *capture;
	const char *folder;
	const struct sl_ini *ini;
	int32_t index;
};

/* The memories that a dump's "space" names, as a mask: bit (LEVELS * secure + level). */
static unsigned int memories_of(const char *space)
{
	static const struct {
		const char *name;
		unsigned int mask;
	} spaces[] = {
		{ "N", 0x07 },	  { "NS", 0x07 },  { "S", 0xf8 },    { "EL1N", 0x03 },
		{ "EL1S", 0x30 }, { "EL2", 0x04 }, { "EL2N", 0x04 }, { "H", 0x04 },
		{ "EL2S", 0x40 }, { "EL3", 0x88 },
	};

	for (size_t i = 0; i < SL_COUNT(spaces); i++)
		if (strcasecmp(space, spaces[i].name) == 0)
			return spaces[i].mask;
	return 0;
}

static enum sl_status read_dump(const struct core *core, const struct sl_ini_entry *file,
				struct sl_mapping *mapping, struct sl_error *err)
{
	const struct sl_ini *ini = core->ini;
	const struct sl_ini_entry *address = sl_ini_beside(ini, file, "address");
	uint64_t length = 0, size;
	char path[PATH_MAX];

	if (!address)
		return sl_fail(err, SL_E_FORMAT,
			       "%s, line %u: [%s] has no address; add address=0x...", ini->path,
			       file->line, file->section);
	SL_TRY(sl_ini_number(ini, address, &mapping->start, err));
	SL_TRY(sl_ini_number(ini, sl_ini_beside(ini, file, "offset"), &mapping->offset, err));
	SL_TRY(sl_ini_number(ini, sl_ini_beside(ini, file, "length"), &length, err));
	sl_ini_path(core->folder, file->value, path);
	SL_TRY(sl_capture_check_reach(core->capture, core->folder, path, err));
	SL_TRY(sl_bare_image(core->capture, path, SL_PLACE_CAPTURE, &mapping->image, err));
	size = mapping->image->parts[SL_PART_PROGRAM].size;
	size -= SL_MIN(size, mapping->offset);
	if (!length || (length > size && !mapping->image->problem))
		length = size;
	mapping->end = mapping->start + SL_MIN(length, UINT64_MAX - mapping->start);
	return SL_OK;
}

/* Where dumps overlap the first one counts, so they are laid down from the last. */
static enum sl_status map_dumps(const struct core *core, int32_t memory, bool only_its_own,
				struct sl_error *err)
{
	const struct sl_ini *ini = core->ini;

	for (size_t i = ini->entries.count; i--;) {
		const struct sl_ini_entry *entry = &ini->entries.items[i];
		struct sl_mapping mapping = { 0 };

		if (strncasecmp(entry->section, "dump", strlen("dump")) != 0 ||
		    strcasecmp(entry->key, "file") != 0 ||
		    (only_its_own &&
		     !(memories_of(sl_ini_text_beside(ini, entry, "space", "")) & SL_BIT(memory))))
			continue;
		SL_TRY(read_dump(core, entry, &mapping, err));
		SL_TRY(sl_bare_map(core->capture, core->index * MEMORIES + memory, mapping, err));
	}
	return SL_OK;
}

/* A dump for another state still serves where a state has none of its own. */
enum sl_status sl_snapshot_map_dumps(struct sl_capture *capture, const char *folder,
				     const struct sl_ini *ini, int32_t index,
				     const struct sl_read_options *options, struct sl_error *err)
{
	const struct core core = { capture, folder, ini, index };
	unsigned int named = 0;

	SL_VEC_EACH(entry, &ini->entries)
		if (strcasecmp(entry->key, "space") == 0)
			named |= memories_of(entry->value);
	for (int32_t memory = 0; memory < MEMORIES; memory++) {
		if (!(named & SL_BIT(memory)) && memory != MEMORIES - 1)
			continue;
		SL_TRY(sl_bare_add_kernel(capture, index * MEMORIES + memory, err));
		SL_TRY(map_dumps(&core, memory, false, err));
		if (named & SL_BIT(memory))
			SL_TRY(map_dumps(&core, memory, true, err));
		SL_VEC_EACH(image, &options->raw_images)
			SL_TRY(sl_bare_add_image(capture, index * MEMORIES + memory, *image, err));
	}
	return SL_OK;
}

void sl_snapshot_give_memory(const struct sl_capture *capture, int32_t index,
			     struct sl_captured_tracer *tracer)
{
	int32_t first = index * MEMORIES;

	tracer->memory = sl_bare_memory(capture, first + MEMORIES - 1);
	for (int32_t memory = 0; memory < MEMORIES - 1; memory++)
		tracer->memory_at[memory / LEVELS][memory % LEVELS] =
			sl_bare_memory(capture, first + memory);
}
