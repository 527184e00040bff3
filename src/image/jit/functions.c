#include "image/jit/functions.h"

#include "base/bits.h"
#include "base/search.h"
#include "image/name_list.h"
#include "image/saved.h"

/* The number of generations that the addresses of @load have had. */
static uint64_t generations_under(const struct sl_jit_functions *functions,
				  const struct sl_jit_load *load)
{
	const struct sl_mapping *under;
	uint64_t count = 0;

	for (uint64_t at = load->address;
	     (under = sl_address_space_from(&functions->spaces, functions->latest, at)) &&
	     under->start < load->address + load->size;
	     at = under->end)
		count = SL_MAX(count, sl_generation_of(under->offset) + 1);
	return count;
}

/* Some runtimes list all their functions again from time to time. */
static bool is_repeat(const struct sl_jit_functions *functions, const struct sl_map *by_offset,
		      const struct sl_jit_load *load)
{
	const struct sl_mapping *under =
		sl_address_space_at(&functions->spaces, functions->latest, load->address);
	const struct sl_map_entry *entry = under ? sl_map_find(by_offset, under->offset) : NULL;
	const struct sl_jit_load *old = entry ? &functions->all.items[entry->value].load : NULL;

	return old && old->address == load->address && old->size == load->size &&
	       under->end - under->start == load->size && strcmp(old->name, load->name) == 0 &&
	       (!load->code || memcmp(old->code, load->code, load->size) == 0);
}

/* Past the last generation, functions share one with no names, so that none gets a wrong one. */
static bool add(struct sl_jit_functions *functions, struct sl_map *by_offset,
		struct sl_image *image, struct sl_jit_load load)
{
	struct sl_mapping mapping = { load.address, load.address + load.size, .image = image };
	struct sl_map_entry *entry;
	uint64_t generation;

	if (!load.size || !sl_fits(load.address, load.size, SL_GENERATION) ||
	    is_repeat(functions, by_offset, &load))
		return true;
	generation = SL_MIN(generations_under(functions, &load), SL_LAST_GENERATION);
	mapping.offset = generation * SL_GENERATION + load.address;
	functions->latest = sl_address_space_add(&functions->spaces, functions->latest, &mapping);
	entry = sl_map_insert(by_offset, mapping.offset);
	if (!entry || functions->spaces.failed ||
	    !sl_vec_push(&functions->all, (struct sl_jit_function){ mapping.offset, .load = load }))
		return false;
	entry->value = functions->all.count - 1;
	if (generation == SL_LAST_GENERATION)
		return true;
	return sl_image_save_function(image, (struct sl_symbol){ mapping.offset, load.size,
								 load.name, SL_SYMBOL_GLOBAL }) &&
	       (!load.code ||
		sl_image_save_code(image,
				   (struct sl_extent){ mapping.offset, load.size, load.code }));
}

/* A runtime may write both files. The map then counts only where the jitdump file says nothing. */
static bool add_all(struct sl_jit_functions *functions, struct sl_map *by_offset,
		    struct sl_image *image, sl_jit_loads *loads)
{
	if (!sl_read_jitdump(image->parts[SL_PART_PROGRAM], loads))
		return false;
	SL_VEC_EACH(load, loads)
		if (!add(functions, by_offset, image, *load))
			return false;
	loads->count = 0;
	SL_VEC_EACH(line, &functions->listed.functions) {
		const struct sl_jit_load load = { line->offset, line->size, .name = line->name };

		if (!generations_under(functions, &load) && !sl_vec_push(loads, load))
			return false;
	}
	SL_VEC_EACH(load, loads)
		if (!add(functions, by_offset, image, *load))
			return false;
	return true;
}

static int by_offset_and_time(const void *left, const void *right)
{
	const struct sl_jit_function *a = left, *b = right;

	return a->offset != b->offset ? SL_COMPARE(a->offset, b->offset)
				      : SL_COMPARE(a->load.time, b->load.time);
}

enum sl_status sl_jit_functions_read(struct sl_jit_functions *functions, struct sl_image *image,
				     struct sl_error *err)
{
	struct sl_map by_offset = { 0 };
	sl_jit_loads loads = { 0 };
	bool stored;

	SL_TRY(sl_list_jit_map(&functions->listed, &image->parts[SL_PART_NAMES], err));
	stored = add_all(functions, &by_offset, image, &loads);
	sl_vec_sort(&functions->all, by_offset_and_time);
	sl_vec_free(&loads);
	sl_map_free(&by_offset);
	return stored ? SL_OK : sl_fail_memory(err);
}

struct sl_jit_function *sl_jit_function_at(const struct sl_jit_functions *functions,
					   uint64_t address, const struct sl_jit_function *later)
{
	const struct sl_mapping *latest =
		sl_address_space_at(&functions->spaces, functions->latest, address);
	uint64_t generation;

	if (!latest)
		return NULL;
	generation = later ? sl_generation_of(later->offset) : sl_generation_of(latest->offset) + 1;
	while (generation--) {
		const uint64_t offset = generation * SL_GENERATION + address;
		const size_t begun = sl_vec_count_up_to(&functions->all, offset, offset);
		struct sl_jit_function *function = begun ? &functions->all.items[begun - 1] : NULL;

		if (function && offset - function->offset < function->load.size)
			return function;
	}
	return NULL;
}

void sl_jit_functions_free(struct sl_jit_functions *functions)
{
	sl_vec_free(&functions->all);
	sl_address_spaces_free(&functions->spaces);
	sl_symbols_free(&functions->listed);
}
