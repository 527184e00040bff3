#include "image/dwarf/supplements.h"

#include <dwarf.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/dynlib.h"
#include "base/spool.h"
#include "image/dwarf/package.h"

/* A package that lacks so many of the units is not this program's. */
#define MAX_PACKAGE_SEARCHES 8
#define LINK_SIZE	     32

#define LIBDW_CALLS(X) X(dwarf_setalt) X(dwarf_get_units) X(dwarf_cu_info)
SL_DYNLIB(libdw, LIBDW_CALLS)

struct search {
	struct sl_dwarf_supplement wanted;
	struct sl_supplements *supplements;
	struct libdw dw;
	Dwarf_CU *skeleton;
	uint64_t unit_id;
	const char *dwo_name;
	Dwarf_Die *tree;
};

static struct search *search_of(struct sl_dwarf_supplement *wanted)
{
	return SL_CONTAINER_OF(wanted, struct search, wanted);
}

static void close_one(struct sl_opened_supplement *one)
{
	sl_dwarf_file_close(&one->file);
	sl_elf_close(one->elf);
	*one = (struct sl_opened_supplement){ 0 };
}

static bool open_one(struct sl_supplements *supplements, struct sl_file bytes, const char *path,
		     struct sl_opened_supplement *one)
{
	struct sl_error why;

	if (sl_elf_from_memory(path ? path : "", bytes.data, bytes.size, &one->elf, &why) ==
	    SL_OK) {
		one->elf->in_memory = !path;
		/* Older releases of libdw refuse a package, of which only the sections are needed.
		 */
		if (sl_dwarf_file_open(&one->file, one->elf, &why) == SL_OK ||
		    (one == &supplements->package && one->file.elf))
			return true;
	}
	sl_pass_shortage(&why, &supplements->shortage);
	close_one(one);
	return false;
}

/* What dwz has moved out of several programs */

/* DWARF 5's form of the link: a version, a flag, a name and an ID. Both files have one. */
static const char *read_standard_link(const struct sl_dwarf_file *file, const struct sl_elf *elf,
				      struct sl_build_id *id)
{
	const Elf_Data *data = sl_dwarf_file_section(file, elf, ".debug_sup");
	struct sl_scanner rest = { .at = data ? data->d_buf : NULL,
				   .left = data ? data->d_size : 0 };
	const char *name;

	sl_take(&rest, 3);
	name = sl_take_text(&rest);
	rest = sl_take_part(&rest, sl_take_varint(&rest));
	if (!rest.left)
		return NULL;
	*id = sl_build_id_from(rest.at, rest.left);
	return name;
}

static const char *read_link(const struct sl_supplements *supplements, struct sl_build_id *id)
{
	GElf_Shdr header = { 0 };
	struct sl_scanner rest = { .at = sl_elf_section_bytes(supplements->elf, ".gnu_debugaltlink",
							      &header) };
	const char *name;

	if (!rest.at)
		return read_standard_link(supplements->file, supplements->elf, id);
	rest.left = header.sh_size;
	name = sl_take_text(&rest);
	if (rest.left)
		*id = sl_build_id_from(rest.at, rest.left);
	return name;
}

static bool take_shared(struct sl_dwarf_supplement *wanted, struct sl_file bytes, const char *path)
{
	struct sl_supplements *supplements = search_of(wanted)->supplements;
	struct sl_opened_supplement *shared = &supplements->shared;
	struct sl_build_id id;

	if (!open_one(supplements, bytes, path, shared))
		return false;
	id = shared->elf->build_id;
	read_standard_link(&shared->file, shared->elf, &id);
	if (!id.size || !sl_build_id_equal(&id, &wanted->build_id))
		close_one(shared);
	return shared->elf;
}

const char *sl_supplements_join_shared(struct sl_supplements *supplements)
{
	struct search search = { { .role = "dwz", .take = take_shared },
				 .supplements = supplements };
	struct sl_buffer *empty = &supplements->empty;
	const char *missing = NULL;

	search.wanted.name = read_link(supplements, &search.wanted.build_id);
	if (!search.wanted.name ||
	    libdw_load(&search.dw, SL_LIBDW, &supplements->shortage) != SL_OK)
		return NULL;
	supplements->finder.find(supplements->finder.context, &search.wanted);
	/* Left to itself, libdw would take whatever is at the path, of any build. */
	if (!supplements->shared.elf) {
		missing = search.wanted.name;
		sl_package_make_empty(empty);
		if (sl_buffer_check(empty, &supplements->shortage) == SL_OK)
			open_one(supplements,
				 (struct sl_file){ (uint8_t *)empty->data, empty->size }, NULL,
				 &supplements->shared);
	}
	search.dw.dwarf_setalt(supplements->file->handle, supplements->shared.file.handle);
	return missing;
}

/* Split units */

/* The same string in a copy of its section that may be changed, or NULL. */
static char *writable(struct sl_supplements *supplements, const char *text)
{
	Elf_Data *data = sl_dwarf_file_section(supplements->file, supplements->elf, ".debug_str");
	struct sl_buffer *strings = &supplements->strings;
	const uintptr_t offset = data ? (uintptr_t)text - (uintptr_t)data->d_buf : 0;

	if (!data || offset >= data->d_size)
		return NULL;
	if (!strings->size) {
		sl_buffer_add(strings, data->d_buf, data->d_size);
		sl_buffer_add(strings, NULL, LINK_SIZE);
	}
	if (sl_buffer_check(strings, &supplements->shortage) != SL_OK)
		return NULL;
	sl_dwarf_file_replace_section(supplements->file, supplements->elf, ".debug_str",
				      strings->data, data->d_size);
	return strings->data + offset;
}

/*
 * libdw has no call that joins a skeleton to a given file: it opens the name in the skeleton. So
 * for as long as that takes, the name is replaced by that of @fd.
 */
static bool join(struct search *search, int fd)
{
	struct sl_supplements *supplements = search->supplements;
	char *name = writable(supplements, search->dwo_name), saved[LINK_SIZE];

	if (name && access("/proc/self/fd", F_OK) != 0)
		name = NULL;
	if (!sl_dwarf_file_may_follow(supplements->file, search->wanted.folder,
				      name ? NULL : search->dwo_name))
		return false;
	if (name) {
		memcpy(saved, name, sizeof(saved));
		snprintf(name, sizeof(saved), "/proc/self/fd/%d", fd);
	}
	search->dw.dwarf_cu_info(search->skeleton, NULL, NULL, NULL, search->tree, NULL, NULL,
				 NULL);
	if (name)
		memcpy(name, saved, sizeof(saved));
	return search->tree->addr;
}

static bool join_bytes(struct search *search, const void *bytes, size_t size)
{
	struct sl_spool spool = { 0 };
	bool joined = false;
	struct sl_error why;
	int fd;

	if (sl_spool_add(&spool, bytes, size, &why) == SL_OK &&
	    sl_spool_flush(&spool, &fd, &why) == SL_OK)
		joined = join(search, fd);
	else
		sl_pass_shortage(&why, &search->supplements->shortage);
	sl_spool_free(&spool);
	return joined;
}

static bool holds_unit(const struct search *search, const struct sl_dwarf_file *file)
{
	Dwarf_CU *unit = NULL;
	uint64_t id;
	uint8_t type;

	while (!search->dw.dwarf_get_units(file->handle, unit, &unit, NULL, &type, NULL, NULL))
		if (type == DW_UT_split_compile &&
		    !search->dw.dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) &&
		    id == search->unit_id)
			return true;
	return false;
}

/* libdw tries a skeleton only once, so the file is checked first. */
static bool take_split(struct sl_dwarf_supplement *wanted, struct sl_file bytes, const char *path)
{
	struct search *search = search_of(wanted);
	struct sl_opened_supplement dwo = { 0 };
	bool joined;
	int fd;

	if (!open_one(search->supplements, bytes, path, &dwo))
		return false;
	if (!holds_unit(search, &dwo.file)) {
		joined = false;
	} else if (dwo.file.path && sl_file_open(dwo.file.path, &fd, NULL) == SL_OK) {
		joined = join(search, fd);
		close(fd);
	} else {
		joined = dwo.file.copy.size > bytes.size
				 ? join_bytes(search, dwo.file.copy.data, dwo.file.copy.size)
				 : join_bytes(search, bytes.data, bytes.size);
	}
	close_one(&dwo);
	return joined;
}

static bool join_from_package(struct search *search)
{
	const struct sl_opened_supplement *package = &search->supplements->package;
	struct sl_buffer dwo = { 0 };
	const bool joined =
		package->elf &&
		sl_package_extract(&package->file, package->elf, search->unit_id, &dwo) &&
		sl_buffer_check(&dwo, &search->supplements->shortage) == SL_OK &&
		join_bytes(search, dwo.data, dwo.size);

	sl_buffer_free(&dwo);
	return joined;
}

static bool take_package(struct sl_dwarf_supplement *wanted, struct sl_file bytes, const char *path)
{
	struct search *search = search_of(wanted);
	struct sl_opened_supplement *package = &search->supplements->package;

	if (open_one(search->supplements, bytes, path, package) && !join_from_package(search))
		close_one(package);
	return package->elf;
}

bool sl_supplements_join_split(struct sl_supplements *supplements, Dwarf_CU *skeleton,
			       const char *folder, const char *name, Dwarf_Die *tree)
{
	const struct sl_dwarf_finder *finder = &supplements->finder;
	struct search search = { { .name = name, .folder = folder, .take = take_split },
				 supplements,
				 .skeleton = skeleton,
				 .dwo_name = name,
				 .tree = tree };

	*tree = (Dwarf_Die){ 0 };
	if (!name || libdw_load(&search.dw, SL_LIBDW, &supplements->shortage) != SL_OK ||
	    search.dw.dwarf_cu_info(skeleton, NULL, NULL, NULL, NULL, &search.unit_id, NULL, NULL))
		return false;
	if (join_from_package(&search))
		return true;
	snprintf(search.wanted.role, sizeof(search.wanted.role), "dwo-%016" PRIx64, search.unit_id);
	finder->find(finder->context, &search.wanted);
	if (!tree->addr && !supplements->package.elf &&
	    supplements->package_searches++ < MAX_PACKAGE_SEARCHES) {
		search.wanted = (struct sl_dwarf_supplement){ "dwp", .folder = folder,
							      .take = take_package };
		finder->find(finder->context, &search.wanted);
	}
	return tree->addr;
}

void sl_supplements_free(struct sl_supplements *supplements)
{
	close_one(&supplements->shared);
	close_one(&supplements->package);
	sl_buffer_free(&supplements->empty);
	sl_buffer_free(&supplements->strings);
}
