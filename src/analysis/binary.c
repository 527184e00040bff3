#include "analysis/binary.h"

#include "arch/a64.h"
#include "base/file.h"
#include "base/search.h"

/* Choosing */

bool sl_binary_ran(const struct sl_profile *profile, const struct sl_image *image)
{
	return image->elf && sl_measure_get(&profile->traced, SL_BY_IMAGE, image->index + 1).self;
}

/* "libc" and "libc.so" stand for libc.so.6 too. */
static bool is_called(const struct sl_image *image, const char *name)
{
	size_t length = strlen(name);

	if (strchr(name, '/'))
		return strcmp(image->is.path, name) == 0 ||
		       (image->elf && sl_same_file(image->elf->path, name));
	if (strncmp(image->name, name, length) != 0)
		return false;
	return !image->name[length] || (image->name[length] == '.' && strstr(image->name, ".so"));
}

static bool fits(const struct sl_image *image, const char *name)
{
	return name ? is_called(image, name) : sl_elf_is_program(image->elf);
}

/* Of those that fit @name, or of all that ran. */
static enum sl_status fail_with_list(const struct sl_profile *profile, const char *problem,
				     const char *name, bool all, struct sl_error *err)
{
	struct sl_buffer list = { 0 };

	SL_VEC_EACH(image, &profile->images->all)
		if (sl_binary_ran(profile, *image) && (all || fits(*image, name)))
			sl_buffer_printf(&list, "%s%s", list.size ? ", " : "",
					 name && !all ? (*image)->is.path : (*image)->name);
	sl_error_set(err, SL_E_NOT_FOUND, 0, "%s%s; give --binary one of: %s", problem,
		     name ? name : "", sl_buffer_text(&list));
	sl_buffer_free(&list);
	return SL_E_NOT_FOUND;
}

static enum sl_status explain_absence(const struct sl_profile *profile, const char *name,
				      struct sl_error *err)
{
	SL_VEC_EACH(missing, &profile->account.missing)
		if (missing->image && (!name || is_called(missing->image, sl_path_name(name))))
			return sl_fail(err, SL_E_NOT_FOUND, "%s", sl_missing_reason(missing));
	if (!profile->traced.sum)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s holds samples, and this format is made from exact counts; record with 'sightline trace'",
			profile->account.path);
	return fail_with_list(profile, name ? "no code ran in " : "only libraries ran", name, true,
			      err);
}

enum sl_status sl_binary_choose(const struct sl_profile *profile, const char *name,
				struct sl_image **image, struct sl_error *err)
{
	size_t found = 0;

	SL_VEC_EACH(candidate, &profile->images->all) {
		if (sl_binary_ran(profile, *candidate) && fits(*candidate, name)) {
			*image = *candidate;
			found++;
		}
	}
	if (found > 1)
		return fail_with_list(profile,
				      name ? "several binaries or builds are called "
					   : "several programs ran",
				      name, false, err);
	return found ? SL_OK : explain_absence(profile, name, err);
}

/* Building */

static uint64_t linked(const struct sl_binary_profile *binary, const struct sl_image *image,
		       uint64_t offset)
{
	uint64_t address;

	if (image != binary->image || !sl_image_link_address(image, offset, &address))
		return 0;
	return address;
}

static bool add_to(struct sl_map *map, uint64_t key, uint64_t amount)
{
	struct sl_map_entry *entry = sl_map_insert(map, key);

	if (entry)
		entry->value += amount;
	return entry;
}

static bool add_passages(struct sl_binary_profile *binary)
{
	SL_VEC_EACH(block, &binary->profile->blocks) {
		uint64_t first = linked(binary, block->image, block->offset);
		uint64_t last = first + block->size - SL_A64_SIZE;

		if (first &&
		    !(sl_vec_push(&binary->passages,
				  (struct sl_passage){ first, last, block->runs, block->taken }) &&
		      add_to(&binary->taken, last, block->taken) &&
		      sl_vec_push(&binary->levels, (struct sl_level){ first, block->runs }) &&
		      sl_vec_push(&binary->levels,
				  (struct sl_level){ first + block->size, -block->runs })))
			return false;
	}
	return true;
}

static int compare_levels(const void *a, const void *b)
{
	return SL_COMPARE(((const struct sl_level *)a)->address,
			  ((const struct sl_level *)b)->address);
}

/* Until now each level holds the change in the count, and not the count. */
static void sum_levels(struct sl_binary_profile *binary)
{
	struct sl_level *levels = binary->levels.items;
	uint64_t count = 0;
	size_t kept = 0;

	sl_vec_sort(&binary->levels, compare_levels);
	for (size_t i = 0; i < binary->levels.count; i++) {
		count += levels[i].count;
		if (i + 1 == binary->levels.count || levels[i + 1].address != levels[i].address)
			levels[kept++] = (struct sl_level){ levels[i].address, count };
	}
	binary->levels.count = kept;
}

static bool loops_to_entry(const struct sl_edge *edge)
{
	const struct sl_symbol *function = sl_symbols_at(&edge->to_image->symbols, edge->to);

	return !(edge->ending & SL_ENDS_CALL) && function && function->offset == edge->to &&
	       edge->from - function->offset < function->size;
}

static int compare_transfers(const void *a, const void *b)
{
	const struct sl_transfer *first = a, *second = b;

	return first->from != second->from ? SL_COMPARE(first->from, second->from)
					   : SL_COMPARE(first->to, second->to);
}

static bool add_transfers(struct sl_binary_profile *binary)
{
	SL_VEC_EACH(edge, &binary->profile->edges) {
		struct sl_transfer transfer = { linked(binary, edge->from_image, edge->from),
						linked(binary, edge->to_image, edge->to), edge };

		if ((transfer.from || transfer.to) && !sl_vec_push(&binary->transfers, transfer))
			return false;
		if (transfer.from && transfer.to && loops_to_entry(edge) &&
		    !add_to(&binary->loops, transfer.to, edge->count))
			return false;
	}
	sl_vec_sort(&binary->transfers, compare_transfers);
	return true;
}

enum sl_status sl_binary_profile_init(struct sl_binary_profile *binary,
				      const struct sl_profile *profile, struct sl_image *image,
				      struct sl_error *err)
{
	*binary = (struct sl_binary_profile){ .profile = profile, .image = image };
	if (!sl_elf_is_aarch64(image->elf))
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is built for %s, and this format is made for AArch64 only",
			       image->name, sl_elf_machine_name(image->elf));
	SL_TRY(sl_image_load_symbols(image, err));
	if (!add_passages(binary) || !add_transfers(binary))
		return sl_fail_memory(err);
	sum_levels(binary);
	return SL_OK;
}

void sl_binary_profile_free(struct sl_binary_profile *binary)
{
	sl_vec_free(&binary->passages);
	sl_vec_free(&binary->transfers);
	sl_vec_free(&binary->levels);
	sl_map_free(&binary->taken);
	sl_map_free(&binary->loops);
}

/* Asking */

/* How many levels begin at or before @address. */
static size_t levels_up_to(const struct sl_binary_profile *binary, uint64_t address)
{
	return sl_vec_count_up_to(&binary->levels, address, address);
}

uint64_t sl_binary_runs(const struct sl_binary_profile *binary, uint64_t address)
{
	size_t levels = levels_up_to(binary, address);

	return levels ? binary->levels.items[levels - 1].count : 0;
}

bool sl_binary_touched(const struct sl_binary_profile *binary, uint64_t address, uint64_t size)
{
	return size && (sl_binary_runs(binary, address) ||
			levels_up_to(binary, address) != levels_up_to(binary, address + size - 1));
}

static uint64_t value_at(const struct sl_map *map, uint64_t key)
{
	const struct sl_map_entry *entry = sl_map_find(map, key);

	return entry ? entry->value : 0;
}

uint64_t sl_binary_taken(const struct sl_binary_profile *binary, uint64_t address)
{
	return value_at(&binary->taken, address);
}

uint64_t sl_binary_entries(const struct sl_binary_profile *binary, uint64_t address)
{
	uint64_t runs = sl_binary_runs(binary, address), loops = value_at(&binary->loops, address);

	return runs - SL_MIN(runs, loops);
}
