#include "image/search.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/bits.h"
#include "base/bytes.h"
#include "base/checksum.h"
#include "base/unpack.h"
#include "image/host.h"
#include "image/reach.h"
#include "image/store/store.h"

#define MAX_SYSROOT_FILES 10000

static bool holds_code(const struct sl_elf *elf)
{
	GElf_Shdr text;

	return !sl_elf_section(elf, ".text", &text) || text.sh_type != SHT_NOBITS;
}

static bool has_digest(const struct sl_elf *elf, const struct sl_build_id *digest)
{
	const struct sl_build_id its = sl_build_id_of_contents(elf->data, elf->size);

	return sl_build_id_equal(&its, digest);
}

/*
 * A build ID also fits a copy that was stripped, or was not. But GNU ld leaves the symbol table out
 * of it, a file can be patched, and an ID can be fixed. So it is not enough for a file of the
 * recorded size, nor where a rebuild is to be expected.
 */
static bool has_other_contents(const struct sl_search *search, const struct sl_elf *elf)
{
	const struct sl_image_identity *is = &search->image->is;
	GElf_Shdr header;

	if (search->part != SL_PART_PROGRAM || search->in_store)
		return false;
	if (is->checksum && sl_checksum(elf->data, elf->size) != is->checksum)
		return true;
	if (is->code_sum && sl_elf_code_sum(elf) != is->code_sum)
		return true;
	if (is->kind != SL_IMAGE_FILE || !is->file.digest.size)
		return false;
	if (elf->size == is->file.size)
		return !has_digest(elf, &is->file.digest);
	return is->build_id.is_digest ||
	       (search->strict &&
		(elf->size > is->file.size || sl_elf_section(elf, ".symtab", &header)));
}

/* A profile or an APC capture does not say whether its ID is a digest. */
static bool has_wanted_id(const struct sl_search *search, const struct sl_elf *elf)
{
	if (!search->wanted->size || search->in_store ||
	    (search->wanted->is_digest && search->image->is.file.digest.size) ||
	    sl_build_id_equal(search->wanted, &elf->build_id))
		return true;
	return search->part == SL_PART_PROGRAM && !search->image->is.file.digest.size &&
	       has_digest(elf, search->wanted);
}

static enum sl_status check_build(const struct sl_search *search, const struct sl_elf *elf,
				  struct sl_error *why)
{
	if (!has_wanted_id(search, elf))
		return sl_fail(why, SL_E_NOT_FOUND,
			       "%s is not the file that was recorded (its build ID is %s, not %s); "
			       "put the original in a folder and name that with --sysroot",
			       elf->path,
			       elf->build_id.size ? sl_build_id_hex(&elf->build_id).text : "absent",
			       sl_build_id_hex(search->wanted).text);
	if (has_other_contents(search, elf))
		return sl_fail(why, SL_E_NOT_FOUND,
			       "%s is not the file that was recorded (its contents differ); "
			       "put the original in a folder and name that with --sysroot",
			       elf->path);
	if (search->wanted_crc && crc32_z(0, elf->data, elf->size) != sl_load32(search->wanted_crc))
		return sl_fail(why, SL_E_NOT_FOUND, "%s belongs to another build", elf->path);
	return SL_OK;
}

/* A program that lacks its end can still have run, and is then what was recorded. */
static bool is_cut_short(const struct sl_search *search, const struct sl_elf *elf)
{
	const struct sl_image_identity *is = &search->image->is;

	if (search->part != SL_PART_PROGRAM)
		return sl_elf_lacks_sections(elf);
	if (is->kind == SL_IMAGE_FILE && is->file.size &&
	    (search->in_store || elf->size == is->file.size))
		return elf->size != is->file.size;
	return sl_elf_lacks_sections(elf) || (holds_code(elf) && sl_elf_lacks_segments(elf));
}

/* SL_E_NOT_FOUND is another build, or a part of one; SL_E_FORMAT is not this image at all. */
static enum sl_status check_fit(const struct sl_search *search, const struct sl_elf *elf,
				struct sl_error *why)
{
	uint16_t machine = search->image->machine, its = elf->header.e_machine;
	bool compatible =
		(machine == EM_AARCH64 && its == EM_ARM) || (machine == EM_X86_64 && its == EM_386);

	if (machine && its != machine && !compatible)
		return sl_fail(why, SL_E_FORMAT,
			       "%s is built for %s, unlike the one that was recorded; "
			       "name the recorded machine's files with --sysroot",
			       elf->path, sl_elf_machine_name(elf));
	if (is_cut_short(search, elf))
		return sl_fail(why, SL_E_NOT_FOUND,
			       "%s%s is cut short, at %zu bytes; put a whole copy in a folder and "
			       "name that with --sysroot",
			       search->in_store ? "the stored copy of " : "", elf->path, elf->size);
	if (search->part == SL_PART_PROGRAM && !holds_code(elf))
		return sl_fail(why, SL_E_FORMAT,
			       "%s holds only debug information; put the program itself there",
			       elf->path);
	return check_build(search, elf, why);
}

void sl_search_note_miss(struct sl_search *search, const struct sl_error *why)
{
	bool wrong_build = why->status == SL_E_NOT_FOUND;

	sl_pass_shortage(why, &search->failure);
	if (!search->near_miss.status || (wrong_build && !search->wrong_build))
		search->near_miss = *why;
	search->wrong_build |= wrong_build;
}

bool sl_search_bytes(struct sl_search *search, const char *name, struct sl_file file)
{
	struct sl_elf *elf = NULL;
	struct sl_error why;
	enum sl_status status;

	if (sl_search_is_over(search) || !file.data)
		return false;
	status = sl_elf_from_memory(name, file.data, file.size, &elf, &why);
	if (status == SL_OK)
		status = check_fit(search, elf, &why);
	if (status == SL_OK) {
		search->found = elf;
		search->image->parts[search->part] = file;
		return true;
	}
	sl_elf_close(elf);
	sl_search_note_miss(search, &why);
	return false;
}

void sl_search_file(struct sl_search *search, const char *name, struct sl_file file)
{
	struct sl_error why;

	if (sl_unpack_in_place(&file, &why) != SL_OK) {
		sl_error_prefix(&why, "cannot unpack %s", name);
		sl_search_note_miss(search, &why);
	} else if (sl_search_bytes(search, name, file)) {
		sl_images_keep(search->image->set, file, &search->failure);
		return;
	}
	sl_file_unmap(&file);
}

static void note_withheld(struct sl_search *search)
{
	search->withheld = true;
	if (!search->near_miss.status)
		search->near_miss = search->image->set->withheld_code;
}

static bool is_identified(const struct sl_search *search)
{
	return search->wanted->size || search->wanted_crc ||
	       (search->part == SL_PART_PROGRAM && search->image->is.checksum);
}

void sl_search_path(struct sl_search *search, const char *format, ...)
{
	char path[PATH_MAX];
	struct sl_file file;
	struct sl_error why;
	va_list values;
	int length;

	va_start(values, format);
	length = vsnprintf(path, sizeof(path), format, values);
	va_end(values);
	if (sl_search_is_over(search) || length >= PATH_MAX)
		return;
	if (!sl_reach_may_read(search->image, path, is_identified(search))) {
		note_withheld(search);
		return;
	}
	if (sl_inputs_map(&search->image->set->inputs, path, &file, &why) != SL_OK) {
		if (why.status == SL_E_MEMORY ||
		    (why.status == SL_E_SYSTEM && why.errnum != ENOENT && access(path, F_OK) == 0))
			sl_search_note_miss(search, &why);
		return;
	}
	sl_search_file(search, path, file);
	if (search->found)
		search->image->places[search->part] = sl_reach_place(search->image, path);
	if (search->found && search->found->data == file.data)
		search->found->in_memory = false;
}

void sl_search_store(struct sl_search *search, struct sl_build_id digest, bool exact)
{
	char path[SL_STORE_PATH_MAX];
	struct sl_file file;
	struct sl_error why;

	if (sl_search_is_over(search) || search->image->set->recording ||
	    !sl_store_find(&digest, path))
		return;
	if (!exact && !sl_reach_may_search_store(search->image)) {
		note_withheld(search);
		return;
	}
	if (sl_images_map(search->image->set, path, &file, &why) != SL_OK) {
		sl_pass_shortage(&why, &search->failure);
		return;
	}
	search->in_store = exact;
	if (sl_search_bytes(search, search->image->is.path, file)) {
		search->image->places[search->part] = SL_PLACE_ELSEWHERE;
		search->found->copy = strdup(path);
		search->found->in_memory = !search->found->copy;
	}
	search->in_store = false;
}

static enum sl_status note_sysroot_file(struct sl_images *images, const char *name,
					struct sl_error *err)
{
	char path[PATH_MAX];
	struct sl_known_file known;

	snprintf(path, sizeof(path), "%s/%s", images->sysroot, name);
	SL_TRY(sl_elf_read_build_id(path, &known.build_id, err));
	if (!known.build_id.size)
		return SL_OK;
	known.path = strdup(path);
	if (known.path && sl_vec_push(&images->in_sysroot, known))
		return SL_OK;
	free(known.path);
	return sl_fail_memory(err);
}

static enum sl_status list_sysroot(struct sl_images *images, struct sl_error *err)
{
	DIR *folder = opendir(images->sysroot);
	enum sl_status status = SL_OK;
	const struct dirent *entry;
	struct sl_error why;

	images->sysroot_listed = true;
	if (!folder) {
		sl_error_set_errno(&why, "cannot read %s", images->sysroot);
		return sl_pass_shortage(&why, err);
	}
	for (int i = 0; status == SL_OK && i < MAX_SYSROOT_FILES && (entry = readdir(folder)); i++)
		status = note_sysroot_file(images, entry->d_name, err);
	closedir(folder);
	return status;
}

void sl_search_sysroot_by_id(struct sl_search *search)
{
	struct sl_images *images = search->image->set;
	const struct sl_elf *program = search->image->elf;

	if (sl_search_is_over(search) || !images->sysroot || !search->wanted->size)
		return;
	sl_search_path(search, "%s/%s", images->sysroot, sl_build_id_hex(search->wanted).text);
	if (!sl_search_is_over(search) && !images->sysroot_listed)
		list_sysroot(images, &search->failure);
	SL_VEC_EACH(known, &images->in_sysroot)
		if (sl_build_id_equal(&known->build_id, search->wanted) &&
		    !(program && strcmp(known->path, program->path) == 0))
			sl_search_path(search, "%s", known->path);
}

const char *sl_perf_cache_root(char root[PATH_MAX])
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (chosen && *chosen)
		return chosen;
	snprintf(root, PATH_MAX, "%s/.debug", home ? home : "");
	return root;
}

void sl_search_id_tree(struct sl_search *search, const char *root, const char *below,
		       const char *suffix)
{
	struct sl_build_id_text hex = sl_build_id_hex(search->wanted);

	if (root && search->wanted->size)
		sl_search_path(search, "%s%s/.build-id/%.2s/%s%s", root, below, hex.text,
			       hex.text + 2, suffix);
}

void sl_search_caches(struct sl_search *search, const char *suffix)
{
	char root[PATH_MAX];

	sl_search_id_tree(search, search->image->set->sysroot, "", suffix);
	sl_search_id_tree(search, search->image->set->sysroot, "/.debug", suffix);
	sl_search_id_tree(search, sl_perf_cache_root(root), "", suffix);
}

void sl_search_server(struct sl_search *search)
{
	char *path;

	if (sl_search_is_over(search) || !search->wanted->size || search->wanted->is_digest ||
	    search->image->set->recording)
		return;
	path = sl_host_download(search->wanted, search->part == SL_PART_DEBUG);
	if (path)
		sl_search_path(search, "%s", path);
	free(path);
}

enum sl_status sl_search_finish(struct sl_search *search, struct sl_elf **elf, struct sl_error *err)
{
	if (!search->failure.status) {
		*elf = search->found;
		return SL_OK;
	}
	sl_elf_close(search->found);
	search->image->parts[search->part] = (struct sl_file){ 0 };
	return sl_pass_shortage(&search->failure, err);
}
