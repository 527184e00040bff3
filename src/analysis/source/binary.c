#include "analysis/source/binary.h"

#include "arch/a64.h"
#include "base/file.h"
#include "base/search.h"

/* Choosing */

static uint64_t weight_of(const struct sl_profile *profile, const struct sl_image *image)
{
	return sl_measure_get(&profile->traced, SL_BY_IMAGE, sl_image_slot(image)).self.weight;
}

bool sl_binary_ran(const struct sl_profile *profile, const struct sl_image *image)
{
	return image->elf && weight_of(profile, image);
}

/* What --binary says. */
struct wanted {
	const char *name;      /* NULL for the program. */
	struct sl_build_id id; /* Of the file at that path, if there is one. */
	bool by_build;	       /* No image has that path, so the build ID decides. */
};

/* A capture calls the kernel "[kernel.kallsyms]", and may call a module "[name]". */
static bool is_kernel_called(const struct sl_image *image, const char *name)
{
	const char *own = image->name + (image->name[0] == '[');
	const size_t length = strcspn(own, ".]");

	name += name[0] == '[';
	if (image->is.kind == SL_IMAGE_KERNEL && strncmp(name, "vmlinux", strlen("vmlinux")) == 0)
		return true;
	return strcspn(name, ".]") == length && strncmp(own, name, length) == 0;
}

/* "libc" and "libc.so" stand for libc.so.6 too. */
static bool is_called(const struct sl_image *image, const struct wanted *wanted)
{
	const struct sl_build_id *id = image->elf ? &image->elf->build_id : &image->is.build_id;
	const char *name = wanted->name;
	size_t length = strlen(name);

	if (wanted->by_build)
		return id->size && sl_build_id_equal(id, &wanted->id);
	if (sl_is_kernel_image(image) && !(wanted->id.size && id->size) &&
	    is_kernel_called(image, sl_path_name(name)))
		return true;
	if (strchr(name, '/'))
		return strcmp(image->is.path, name) == 0 ||
		       (image->elf && sl_same_file(image->elf->path, name));
	if (strncmp(image->name, name, length) != 0)
		return false;
	return !image->name[length] || (image->name[length] == '.' && strstr(image->name, ".so"));
}

static bool fits(const struct sl_image *image, const struct wanted *wanted)
{
	return wanted->name ? is_called(image, wanted) : sl_elf_is_program(image->elf);
}

/* Of those that fit what is @wanted, or of all that ran. */
static enum sl_status fail_with_list(const struct sl_profile *profile, const char *problem,
				     const struct wanted *wanted, bool all, struct sl_error *err)
{
	const char *name = wanted->name;
	struct sl_buffer list = { 0 };

	SL_VEC_EACH(image, &profile->images->all)
		if (sl_binary_ran(profile, *image) && (all || fits(*image, wanted)))
			sl_buffer_printf(&list, "%s%s", list.size ? ", " : "",
					 name && !all ? (*image)->is.path : (*image)->name);
	sl_error_set(err, SL_E_NOT_FOUND, 0, "%s%s; %s%s", problem, name ? name : "",
		     list.size ? "give --binary one of: "
			       : "'sightline report --by image' shows what did",
		     sl_buffer_text(&list));
	sl_buffer_free(&list);
	return SL_E_NOT_FOUND;
}

static const char *how_to_get_file(const struct sl_image *image)
{
	switch (image->is.kind) {
	case SL_IMAGE_KERNEL:
		return "put the vmlinux of that build in a folder, and name that with --sysroot";
	case SL_IMAGE_MODULE:
		return "put the .ko file of that build in a folder, and name that with --sysroot";
	case SL_IMAGE_DUMP:
		return "it is a dump of memory, so name the file that it came from with --image";
	case SL_IMAGE_ANONYMOUS:
		return "generated code has none, but 'sightline annotate' shows its counts";
	default:
		return image->problem ? image->problem
				      : "name a folder that holds it with --sysroot";
	}
}

/* Code can be decoded from a copy of memory, or be counted in a profile, with no file to hand. */
static const struct sl_image *busiest_without_file(const struct sl_profile *profile,
						   const struct wanted *wanted)
{
	const struct sl_image *busiest = NULL;

	SL_VEC_EACH(image, &profile->images->all)
		if (!(*image)->elf && (!wanted->name || is_called(*image, wanted)) &&
		    weight_of(profile, *image) > (busiest ? weight_of(profile, busiest) : 0))
			busiest = *image;
	return busiest;
}

static enum sl_status explain_absence(const struct sl_profile *profile, const struct wanted *wanted,
				      struct sl_error *err)
{
	const struct sl_account *account = &profile->analysis->account;
	const char *name = wanted->name;
	const struct wanted file = { .name = name ? sl_path_name(name) : NULL };
	const struct sl_image *image = busiest_without_file(profile, wanted);

	if (!image && name)
		image = busiest_without_file(profile, &file);
	SL_VEC_EACH(missing, &account->missing)
		if (missing->gaps && missing->image && missing->image != image &&
		    (!name || is_called(missing->image, &file)))
			return sl_fail(err, SL_E_NOT_FOUND, "%s",
				       sl_missing_reason(account, missing));
	/* A dump of memory does not say what it is a dump of. */
	if (!image && account->bare)
		image = busiest_without_file(profile, &(struct wanted){ 0 });
	if (image)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%.1f%% of the instructions ran in %s, but this format needs its ELF file; %s",
			100 * (double)weight_of(profile, image) /
				(double)profile->traced.sum.weight,
			image->name, how_to_get_file(image));
	if (!profile->traced.sum.weight)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s holds samples, and this format is made from exact counts; record with 'sightline trace'",
			account->path);
	if (!name)
		return fail_with_list(profile, "only libraries ran", wanted, true, err);
	SL_VEC_EACH(other, &profile->images->all)
		if (wanted->id.size && sl_binary_ran(profile, *other) && is_called(*other, &file))
			return fail_with_list(profile, "what ran is another build than ", wanted,
					      true, err);
	return fail_with_list(profile,
			      sl_account_reasons(account) || account->bare
				      ? "the capture shows no code of "
				      : "no code ran in ",
			      wanted, true, err);
}

static size_t count_fitting(const struct sl_profile *profile, const struct wanted *wanted,
			    struct sl_image **last)
{
	size_t count = 0;

	SL_VEC_EACH(image, &profile->images->all) {
		if (sl_binary_ran(profile, *image) && fits(*image, wanted)) {
			*last = *image;
			count++;
		}
	}
	return count;
}

enum sl_status sl_binary_choose(const struct sl_profile *profile, const char *name,
				struct sl_image **image, struct sl_error *err)
{
	struct wanted wanted = { .name = name };
	size_t found;

	if (name && strchr(name, '/'))
		SL_TRY(sl_elf_read_build_id(name, &wanted.id, err));
	found = count_fitting(profile, &wanted, image);
	/* A bare name that nothing ran under may be a file in this folder. */
	if (!found && name && !strchr(name, '/'))
		SL_TRY(sl_elf_read_build_id(name, &wanted.id, err));
	if (!found && wanted.id.size) {
		wanted.by_build = true;
		found = count_fitting(profile, &wanted, image);
	}
	if (found > 1)
		return fail_with_list(profile,
				      name ? "several binaries or builds are called "
					   : "several programs ran",
				      &wanted, false, err);
	return found ? SL_OK : explain_absence(profile, &wanted, err);
}

/* Building */

static uint64_t linked(const struct sl_binary_profile *binary, const struct sl_image *image,
		       uint64_t offset)
{
	uint64_t address;

	if (image != binary->image || !sl_image_link_address(image, offset, &address))
		return SL_ELSEWHERE;
	return address;
}

static bool add_to(struct sl_map *map, uint64_t key, uint64_t amount)
{
	struct sl_map_entry *entry = sl_map_insert(map, key);

	if (entry)
		entry->value += amount;
	return entry;
}

static bool add_blocks(struct sl_binary_profile *binary)
{
	SL_VEC_EACH(block, &binary->profile->blocks) {
		uint64_t first = linked(binary, block->image, block->offset);
		uint64_t last = first + block->size - SL_A64_SIZE;

		if (first != SL_ELSEWHERE &&
		    !(sl_vec_push(
			      &binary->blocks,
			      (struct sl_binary_block){ first, last, block->runs, block->taken }) &&
		      add_to(&binary->taken, last, block->taken) &&
		      sl_vec_push(&binary->run_counts,
				  (struct sl_run_count){ first, block->runs }) &&
		      sl_vec_push(&binary->run_counts,
				  (struct sl_run_count){ first + block->size, -block->runs })))
			return false;
	}
	return true;
}

static int compare_run_counts(const void *a, const void *b)
{
	return SL_COMPARE(((const struct sl_run_count *)a)->address,
			  ((const struct sl_run_count *)b)->address);
}

/* Until now each item holds the difference from the count before it. */
static void sum_run_counts(struct sl_binary_profile *binary)
{
	struct sl_run_count *run_counts = binary->run_counts.items;
	uint64_t count = 0;
	size_t kept = 0;

	sl_vec_sort(&binary->run_counts, compare_run_counts);
	for (size_t i = 0; i < binary->run_counts.count; i++) {
		count += run_counts[i].count;
		if (i + 1 == binary->run_counts.count ||
		    run_counts[i + 1].address != run_counts[i].address)
			run_counts[kept++] = (struct sl_run_count){ run_counts[i].address, count };
	}
	binary->run_counts.count = kept;
}

static bool loops_to_entry(const struct sl_edge *edge)
{
	const struct sl_symbol *function = sl_symbols_at(&edge->to_image->symbols, edge->to);

	return !(edge->ending & SL_ENDS_CALL) && function && function->offset == edge->to &&
	       edge->from - function->offset < function->size;
}

static int compare_branches(const void *a, const void *b)
{
	const struct sl_binary_branch *first = a, *second = b;

	return first->from != second->from ? SL_COMPARE(first->from, second->from)
					   : SL_COMPARE(first->to, second->to);
}

static bool add_branches(struct sl_binary_profile *binary)
{
	SL_VEC_EACH(edge, &binary->profile->edges) {
		struct sl_binary_branch branch = { linked(binary, edge->from_image, edge->from),
						   linked(binary, edge->to_image, edge->to), edge };
		int ends = (branch.from != SL_ELSEWHERE) + (branch.to != SL_ELSEWHERE);

		if (ends && !sl_vec_push(&binary->branches, branch))
			return false;
		if (ends == 2 && loops_to_entry(edge) &&
		    !add_to(&binary->loops, branch.to, edge->count))
			return false;
	}
	sl_vec_sort(&binary->branches, compare_branches);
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
	if (!add_blocks(binary) || !add_branches(binary))
		return sl_fail_memory(err);
	sum_run_counts(binary);
	return SL_OK;
}

void sl_binary_profile_free(struct sl_binary_profile *binary)
{
	sl_vec_free(&binary->blocks);
	sl_vec_free(&binary->branches);
	sl_vec_free(&binary->run_counts);
	sl_map_free(&binary->taken);
	sl_map_free(&binary->loops);
}

/* Asking */

/* How many run counts begin at or before @address. */
static size_t run_counts_up_to(const struct sl_binary_profile *binary, uint64_t address)
{
	return sl_vec_count_up_to(&binary->run_counts, address, address);
}

uint64_t sl_binary_runs(const struct sl_binary_profile *binary, uint64_t address)
{
	size_t end = run_counts_up_to(binary, address);

	return end ? binary->run_counts.items[end - 1].count : 0;
}

bool sl_binary_touched(const struct sl_binary_profile *binary, uint64_t address, uint64_t size)
{
	return size &&
	       (sl_binary_runs(binary, address) ||
		run_counts_up_to(binary, address) != run_counts_up_to(binary, address + size - 1));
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

bool sl_binary_image_offset(const struct sl_binary_profile *binary, uint64_t address,
			    uint64_t *offset)
{
	const struct sl_image *image = binary->image;

	if (image->is.kind == SL_IMAGE_FILE)
		return sl_elf_offset_of(image->elf, address, offset);
	*offset = address - image->anchor_address;
	return address >= image->anchor_address;
}

bool sl_binary_file_offset(const struct sl_binary_profile *binary, uint64_t address,
			   uint64_t *offset)
{
	const struct sl_image *image = binary->image;
	GElf_Shdr text;

	if (image->is.kind != SL_IMAGE_MODULE)
		return sl_elf_offset_of(image->elf, address, offset);
	if (!sl_elf_section(image->elf, ".text", &text))
		return false;
	*offset = text.sh_offset + address;
	return address < text.sh_size;
}

/* Names */

const struct sl_symbol *sl_binary_symbol(const struct sl_binary_profile *binary, uint64_t address)
{
	uint64_t offset;

	return sl_binary_image_offset(binary, address, &offset)
		       ? sl_symbols_at(&binary->image->symbols, offset)
		       : NULL;
}

/*
 * GCC's debug information has no mangled name for C++ functions that are local to a file, which
 * would make one function of all overloads, and of all lambdas. Their symbols have it.
 */
struct sl_linked_name sl_binary_function_name(const struct sl_binary_profile *binary,
					      const struct sl_source_function *function,
					      uint64_t address)
{
	bool is_plain = function->linkage_name == function->name && !strchr(function->name, '.');
	const struct sl_symbol *symbol = is_plain ? sl_binary_symbol(binary, address) : NULL;

	if (symbol && strncmp(symbol->name, "_Z", 2) == 0)
		return sl_name_of_original(sl_linked_name(symbol->name));
	return sl_linked_name(function->linkage_name);
}

struct sl_linked_name sl_linked_name(const char *text)
{
	return (struct sl_linked_name){ text, strlen(text) };
}

struct sl_linked_name sl_name_of_original(struct sl_linked_name name)
{
	const char *dot = memchr(name.text, '.', name.length);

	if (dot && dot != name.text)
		name.length = (size_t)(dot - name.text);
	return name;
}

int sl_linked_name_compare(struct sl_linked_name a, struct sl_linked_name b)
{
	int order = memcmp(a.text, b.text, SL_MIN(a.length, b.length));

	return order ? order : SL_COMPARE(a.length, b.length);
}
