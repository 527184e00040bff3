#include "image/locate.h"

#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <unistd.h>
#include <zlib.h>

#include "base/bytes.h"
#include "base/checksum.h"
#include "base/unpack.h"
#include "image/host.h"
#include "image/reach.h"
#include "image/store/store.h"

#define MAX_SYSROOT_FILES 10000
#define MAX_PATH_DEPTH	  64

static const struct sl_build_id any_build;

/* A search stops at the first file that fits, so its steps can simply follow each other. */
struct search {
	struct sl_image *image;
	enum sl_image_part part;
	const struct sl_build_id *wanted;
	const uint8_t *wanted_crc; /* Of a debug file, where there is no build ID to go by. */
	struct sl_elf *found;
	struct sl_error near_miss; /* Why the first file that was there did not fit. */
	struct sl_error failure;   /* A shortage, which ends the search. */
	bool wrong_build, withheld;
	bool strict;   /* Only the very file fits, or a stripped copy of it. */
	bool in_store; /* The file that is being tried has its digest for a name. */
};

enum sl_status sl_image_set_problem(struct sl_image *image, struct sl_error *err,
				    const char *format, ...)
{
	char text[sizeof(err->message)];
	va_list values;

	va_start(values, format);
	vsnprintf(text, sizeof(text), format, values);
	va_end(values);
	free(image->problem);
	image->problem = strdup(text);
	return image->problem ? SL_OK : sl_fail_memory(err);
}

static bool is_over(const struct search *search)
{
	return search->found || search->failure.status;
}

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
static bool has_other_contents(const struct search *search, const struct sl_elf *elf)
{
	const struct sl_image_identity *is = &search->image->is;
	GElf_Shdr header;

	if (search->part != SL_PART_PROGRAM || search->in_store)
		return false;
	if (is->checksum && sl_checksum(elf->data, elf->size) != is->checksum)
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
static bool has_wanted_id(const struct search *search, const struct sl_elf *elf)
{
	if (!search->wanted->size || search->in_store ||
	    (search->wanted->is_digest && search->image->is.file.digest.size) ||
	    sl_build_id_equal(search->wanted, &elf->build_id))
		return true;
	return search->part == SL_PART_PROGRAM && !search->image->is.file.digest.size &&
	       has_digest(elf, search->wanted);
}

static enum sl_status check_build(const struct search *search, const struct sl_elf *elf,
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
static bool is_cut_short(const struct search *search, const struct sl_elf *elf)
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
static enum sl_status check_fit(const struct search *search, const struct sl_elf *elf,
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

static void note_miss(struct search *search, const struct sl_error *why)
{
	bool wrong_build = why->status == SL_E_NOT_FOUND;

	sl_pass_shortage(why, &search->failure);
	if (!search->near_miss.status || (wrong_build && !search->wrong_build))
		search->near_miss = *why;
	search->wrong_build |= wrong_build;
}

static bool try_bytes(struct search *search, const char *name, struct sl_file file)
{
	struct sl_elf *elf = NULL;
	struct sl_error why;
	enum sl_status status;

	if (is_over(search) || !file.data)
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
	note_miss(search, &why);
	return false;
}

/* Takes over @file, which may be packed. */
static void try_file(struct search *search, const char *name, struct sl_file file)
{
	struct sl_error why;

	if (sl_unpack_in_place(&file, &why) != SL_OK) {
		sl_error_prefix(&why, "cannot unpack %s", name);
		note_miss(search, &why);
	} else if (try_bytes(search, name, file)) {
		sl_images_keep(search->image->set, file, &search->failure);
		return;
	}
	sl_file_unmap(&file);
}

static bool is_identified(const struct search *search)
{
	return search->wanted->size || search->wanted_crc ||
	       (search->part == SL_PART_PROGRAM && search->image->is.checksum);
}

SL_PRINTF(2, 3) static void try_path(struct search *search, const char *format, ...)
{
	char path[PATH_MAX];
	struct sl_file file;
	struct sl_error why;
	va_list values;
	int length;

	va_start(values, format);
	length = vsnprintf(path, sizeof(path), format, values);
	va_end(values);
	if (is_over(search) || length >= PATH_MAX)
		return;
	if (!sl_reach_may_read(search->image, path, is_identified(search))) {
		search->withheld = true;
		if (!search->near_miss.status)
			search->near_miss = search->image->set->withheld_code;
		return;
	}
	if (sl_inputs_map(&search->image->set->inputs, path, &file, &why) != SL_OK) {
		if (why.status == SL_E_MEMORY ||
		    (why.status == SL_E_SYSTEM && why.errnum != ENOENT && access(path, F_OK) == 0))
			note_miss(search, &why);
		return;
	}
	try_file(search, path, file);
	if (search->found)
		search->image->places[search->part] = sl_reach_place(search->image, path);
	if (search->found && search->found->data == file.data)
		search->found->in_memory = false;
}

/* The copy goes by the recorded path, beside which its debug files may lie. */
static void try_store(struct search *search, struct sl_build_id digest, bool exact)
{
	char path[SL_STORE_PATH_MAX];
	struct sl_file file;
	struct sl_error why;

	if (is_over(search) || search->image->set->recording || !sl_store_find(&digest, path))
		return;
	if (sl_images_map(search->image->set, path, &file, &why) != SL_OK) {
		sl_pass_shortage(&why, &search->failure);
		return;
	}
	search->in_store = exact;
	if (try_bytes(search, search->image->is.path, file)) {
		search->image->places[search->part] = SL_PLACE_ELSEWHERE;
		search->found->copy = strdup(path);
		search->found->in_memory = !search->found->copy;
	}
	search->in_store = false;
}

static void try_recorded_path(struct search *search)
{
	const struct sl_image_identity *is = &search->image->is;
	struct sl_file archive;

	if (is->path[0] == '[' || (is->file.unread && !is->build_id.size))
		return;
	if (!is->file.start) {
		try_path(search, "%s", is->path);
		return;
	}
	if (!is_over(search) && is->build_id.size &&
	    sl_images_map(search->image->set, is->path, &archive, NULL) == SL_OK &&
	    sl_fits(is->file.start, is->file.size, archive.size) &&
	    try_bytes(search, is->path,
		      (struct sl_file){ archive.data + is->file.start, is->file.size }))
		search->image->places[search->part] = sl_reach_place(search->image, is->path);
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

/* Any file directly in the sysroot that has the build ID, whatever it is called. */
static void try_sysroot_by_id(struct search *search)
{
	struct sl_images *images = search->image->set;
	const struct sl_elf *program = search->image->elf;

	if (is_over(search) || !images->sysroot || !search->wanted->size)
		return;
	try_path(search, "%s/%s", images->sysroot, sl_build_id_hex(search->wanted).text);
	if (!is_over(search) && !images->sysroot_listed)
		list_sysroot(images, &search->failure);
	SL_VEC_EACH(known, &images->in_sysroot)
		if (sl_build_id_equal(&known->build_id, search->wanted) &&
		    !(program && strcmp(known->path, program->path) == 0))
			try_path(search, "%s", known->path);
}

/* Where perf keeps copies. */
static const char *cache_root(char root[PATH_MAX])
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (chosen && *chosen)
		return chosen;
	snprintf(root, PATH_MAX, "%s/.debug", home ? home : "");
	return root;
}

/* @suffix follows ROOT/.build-id/12/3456. */
static void try_id_tree(struct search *search, const char *root, const char *below,
			const char *suffix)
{
	struct sl_build_id_text hex = sl_build_id_hex(search->wanted);

	if (root && search->wanted->size)
		try_path(search, "%s%s/.build-id/%.2s/%s%s", root, below, hex.text, hex.text + 2,
			 suffix);
}

static void try_caches(struct search *search, const char *suffix)
{
	char root[PATH_MAX];

	try_id_tree(search, search->image->set->sysroot, "", suffix);
	try_id_tree(search, search->image->set->sysroot, "/.debug", suffix);
	try_id_tree(search, cache_root(root), "", suffix);
}

static void try_server(struct search *search)
{
	char *path;

	if (is_over(search) || !search->wanted->size || search->wanted->is_digest ||
	    search->image->set->recording)
		return;
	path = sl_host_download(search->wanted, search->part == SL_PART_DEBUG);
	if (path)
		try_path(search, "%s", path);
	free(path);
}

/* The recorded path may begin with another sysroot, so ever shorter tails of it are tried. */
static void try_sysroot(struct search *search, const char *sysroot)
{
	const char *path = search->image->is.path;

	try_path(search, "%s%s%s", sysroot, path[0] == '/' ? "" : "/", path);
	try_sysroot_by_id(search);
	for (int i = 0; i < MAX_PATH_DEPTH && *path && (path = strchr(path + 1, '/')); i++)
		try_path(search, "%s%s", sysroot, path);
	if (search->image->is.kind == SL_IMAGE_KERNEL) {
		try_path(search, "%s/vmlinux", sysroot);
		try_path(search, "%s/boot/vmlinux", sysroot);
	}
}

/* Closes the search, and passes on what it found. */
static enum sl_status finish(struct search *search, struct sl_elf **elf, struct sl_error *err)
{
	if (!search->failure.status) {
		*elf = search->found;
		return SL_OK;
	}
	sl_elf_close(search->found);
	search->image->parts[search->part] = (struct sl_file){ 0 };
	return sl_pass_shortage(&search->failure, err);
}

enum sl_status sl_locate_program(struct sl_image *image, struct sl_error *err)
{
	struct search search = { image, SL_PART_PROGRAM, .wanted = &image->is.build_id };
	bool vdso = strcmp(image->is.path, "[vdso]") == 0;

	try_bytes(&search, image->is.path, image->parts[SL_PART_PROGRAM]);
	if (image->set->sysroot)
		try_sysroot(&search, image->set->sysroot);
	if (image->is.kind == SL_IMAGE_FILE)
		try_store(&search, image->is.file.digest, true);
	search.strict = true;
	try_recorded_path(&search);
	search.strict = false;
	if (!image->is.file.digest.size) {
		try_store(&search, sl_store_follow(search.wanted, "program"), false);
		try_store(&search, *search.wanted, false);
	}
	try_caches(&search, vdso ? "/vdso" : "/elf");
	try_caches(&search, "");
	if (vdso && sl_host_has_vdso(search.wanted))
		try_bytes(&search, image->is.path, sl_host_vdso());
	if (image->is.kind == SL_IMAGE_KERNEL) {
		try_id_tree(&search, image->set->sysroot, "/usr/lib/debug", ".debug");
		try_id_tree(&search, "", "/usr/lib/debug", ".debug");
	}
	try_server(&search);
	SL_TRY(finish(&search, &image->elf, err));
	if (image->elf) {
		image->elf->name = image->name;
		return SL_OK;
	}
	image->withheld = search.withheld;
	image->wrong_build = search.wrong_build || image->is.file.unread ||
			     (image->is.kind == SL_IMAGE_FILE && image->is.file.digest.size);
	if (search.near_miss.status)
		return sl_image_set_problem(image, err, "%s", search.near_miss.message);
	if (image->is.file.unread)
		return sl_image_set_problem(image, err,
					    "%s was deleted or replaced before the recorder could "
					    "read it; name a folder that holds it with --sysroot",
					    image->is.path);
	return sl_image_set_problem(
		image, err, "cannot find %s%s; name a folder that holds it with --sysroot",
		image->is.path, image->wrong_build ? ", nor a copy in the image store" : "");
}

enum sl_status sl_locate_dump(struct sl_image *image, struct sl_error *err)
{
	struct sl_file file;
	struct sl_error why;

	if (image->parts[SL_PART_PROGRAM].data)
		return SL_OK;
	image->withheld = !sl_reach_may_read(image, image->is.path, false);
	if (image->withheld)
		return sl_image_set_problem(image, err, "%s", image->set->withheld_code.message);
	image->places[SL_PART_PROGRAM] = sl_reach_place(image, image->is.path);
	if (sl_inputs_map(&image->set->inputs, image->is.path, &file, &why) != SL_OK) {
		SL_TRY(sl_pass_shortage(&why, err));
		return sl_image_set_problem(image, err, "%s", why.message);
	}
	SL_TRY(sl_images_keep(image->set, file, err));
	image->parts[SL_PART_PROGRAM] = file;
	return SL_OK;
}

/* .gnu_debuglink holds a file name, padding to four bytes, and the checksum of that file. */
static void try_debug_link(struct search *search)
{
	const struct sl_image *image = search->image;
	const char *here = image->elf->path, *recorded = image->is.path, *name;
	int here_size = (int)(sl_path_name(here) - here);
	int recorded_size = (int)(sl_path_name(recorded) - recorded);
	GElf_Shdr header;
	uint64_t crc_at;

	name = (const char *)sl_elf_section_bytes(image->elf, ".gnu_debuglink", &header);
	crc_at = name ? sl_round_up(strnlen(name, header.sh_size) + 1, 4) : 0;
	if (!name || !sl_fits(crc_at, 4, header.sh_size))
		return;
	if (!search->wanted->size)
		search->wanted_crc = (const uint8_t *)name + crc_at;
	if (strcmp(name, sl_path_name(here)) != 0)
		try_path(search, "%.*s%s", here_size, here, name);
	try_path(search, "%.*s.debug/%s", here_size, here, name);
	if (image->set->sysroot)
		try_path(search, "%s/usr/lib/debug%.*s%s", image->set->sysroot, recorded_size,
			 recorded, name);
	try_path(search, "/usr/lib/debug%.*s%s", recorded_size, recorded, name);
	search->wanted_crc = NULL;
}

/* A sysroot's own debug files, when the capture names the program with the sysroot in front. */
static void try_roots_above(struct search *search)
{
	char root[PATH_MAX], *slash;

	snprintf(root, sizeof(root), "%s", search->image->elf->path);
	while (!is_over(search) && (slash = strrchr(root, '/'))) {
		*slash = '\0';
		try_id_tree(search, root, "/usr/lib/debug", ".debug");
	}
}

/* Android and Fedora keep a stripped file's symbols inside it, as a packed ELF file. */
static void try_embedded(struct search *search)
{
	const struct sl_elf *elf = search->image->elf;
	struct sl_file packed, plain;
	struct sl_error why;
	GElf_Shdr header;

	packed.data = is_over(search) ? NULL : sl_elf_section_bytes(elf, ".gnu_debugdata", &header);
	if (!packed.data)
		return;
	packed.size = header.sh_size;
	search->wanted = &any_build;
	search->image->places[SL_PART_DEBUG] = search->image->places[SL_PART_PROGRAM];
	if (sl_unpack(&packed, &plain, &why) == SL_OK)
		try_file(search, elf->path, plain);
	else
		note_miss(search, &why);
}

/* It may be a stripped copy too, which must not end the search. */
static void try_named_file(struct search *search)
{
	struct sl_image *image = search->image;
	const struct sl_file supplied = image->parts[SL_PART_DEBUG];
	const enum sl_part_place place = image->places[SL_PART_DEBUG];
	GElf_Shdr header;

	if (!image->set->named_build.size ||
	    !sl_build_id_equal(&image->set->named_build, &image->elf->build_id))
		return;
	search->wanted = &image->elf->build_id;
	try_path(search, "%s", image->set->named_file);
	search->wanted = &any_build;
	if (search->found && sl_elf_section(search->found, ".debug_info", &header)) {
		image->places[SL_PART_DEBUG] = SL_PLACE_NAMED;
		return;
	}
	sl_elf_close(search->found);
	search->found = NULL;
	image->parts[SL_PART_DEBUG] = supplied;
	image->places[SL_PART_DEBUG] = place;
}

enum sl_status sl_locate_debug(struct sl_image *image, struct sl_error *err)
{
	struct search search = { image, SL_PART_DEBUG, .wanted = &any_build };
	GElf_Shdr header;

	if (sl_elf_section(image->elf, ".debug_info", &header))
		return SL_OK;
	try_named_file(&search);
	try_bytes(&search, image->is.path, image->parts[SL_PART_DEBUG]);
	search.wanted = &image->elf->build_id;
	try_id_tree(&search, image->set->sysroot, "/usr/lib/debug", ".debug");
	try_id_tree(&search, "", "/usr/lib/debug", ".debug");
	try_roots_above(&search);
	try_debug_link(&search);
	try_store(&search, sl_store_follow(&image->is.file.digest, "debug"), false);
	try_store(&search, sl_store_follow(&image->is.build_id, "debug"), false);
	try_caches(&search, "/debug");
	try_sysroot_by_id(&search);
	try_server(&search);
	if (!image->set->recording)
		try_embedded(&search);
	SL_TRY(finish(&search, &image->debug, err));
	if (image->debug || !search.wrong_build ||
	    sl_elf_section(image->elf, ".zdebug_info", &header))
		return SL_OK;
	image->debug_problem = strdup(search.near_miss.message);
	return image->debug_problem ? SL_OK : sl_fail_memory(err);
}

SL_PRINTF(3, 4)
static enum sl_status try_names(struct sl_image *image, struct sl_error *err, const char *format,
				...)
{
	char path[PATH_MAX];
	struct sl_error why;
	va_list values;

	if (image->parts[SL_PART_NAMES].data)
		return SL_OK;
	va_start(values, format);
	vsnprintf(path, sizeof(path), format, values);
	va_end(values);
	if (!sl_reach_may_read(image, path, image->is.build_id.size))
		return SL_OK;
	if (sl_images_map(image->set, path, &image->parts[SL_PART_NAMES], &why) != SL_OK)
		return sl_pass_shortage(&why, err);
	image->places[SL_PART_NAMES] = sl_reach_place(image, path);
	return SL_OK;
}

/* Process IDs come round again, so a file that the recorder saw must still begin as it did then. */
SL_PRINTF(5, 6)
static enum sl_status try_jit_file(struct sl_image *image, enum sl_image_part part,
				   const struct sl_jit_file *wanted, struct sl_error *err,
				   const char *format, ...)
{
	struct sl_build_id digest;
	char path[SL_STORE_PATH_MAX];
	struct sl_file file;
	struct sl_error why;
	va_list values;

	va_start(values, format);
	vsnprintf(path, sizeof(path), format, values);
	va_end(values);
	if (image->parts[part].data || !sl_reach_may_read(image, path, wanted->digest.size))
		return SL_OK;
	if (sl_images_map(image->set, path, &file, &why) != SL_OK)
		return sl_pass_shortage(&why, err);
	if (wanted->digest.size) {
		file.size = SL_MIN(file.size, wanted->size);
		digest = sl_build_id_of_contents(file.data, file.size);
		if (!sl_build_id_equal(&digest, &wanted->digest))
			return SL_OK;
	}
	image->parts[part] = file;
	image->places[part] = sl_reach_place(image, path);
	return SL_OK;
}

static enum sl_status locate_jit_file(struct sl_image *image, enum sl_image_part part,
				      const struct sl_jit_file *wanted, const char *path,
				      struct sl_error *err)
{
	const char *sysroot = image->set->sysroot;
	char stored[SL_STORE_PATH_MAX];

	if (sysroot) {
		SL_TRY(try_jit_file(image, part, wanted, err, "%s%s", sysroot, path));
		SL_TRY(try_jit_file(image, part, wanted, err, "%s/%s", sysroot,
				    sl_path_name(path)));
	}
	if (wanted->digest.size && sl_store_find(&wanted->digest, stored))
		SL_TRY(try_jit_file(image, part, wanted, err, "%s", stored));
	if (wanted->digest.size || wanted->path || part == SL_PART_NAMES)
		SL_TRY(try_jit_file(image, part, wanted, err, "%s", path));
	if (image->parts[part].data || !wanted->digest.size)
		return SL_OK;
	image->wrong_build = true;
	return sl_image_set_problem(image, err,
				    "%s, as it was recorded, is neither in the image store nor at "
				    "its path; name a folder that holds it with --sysroot",
				    sl_path_name(path));
}

static enum sl_status locate_map(struct sl_image *image, const struct sl_jit_file *map,
				 struct sl_error *err)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", image->is.pid);
	return locate_jit_file(image, SL_PART_NAMES, map, path, err);
}

enum sl_status sl_locate_jit_map(struct sl_image *image, struct sl_error *err)
{
	return locate_map(image, &(struct sl_jit_file){ 0 }, err);
}

enum sl_status sl_locate_jit_files(struct sl_image *image, const struct sl_jit_file *map,
				   const struct sl_jit_file *dump, struct sl_error *err)
{
	char path[32];

	image->jit_files_sought = true;
	snprintf(path, sizeof(path), "/tmp/jit-%d.dump", image->is.pid);
	SL_TRY(locate_map(image, map, err));
	return locate_jit_file(image, SL_PART_PROGRAM, dump, dump->path ? dump->path : path, err);
}

enum sl_status sl_locate_kallsyms(struct sl_image *image, struct sl_error *err)
{
	struct sl_build_id_text hex = sl_build_id_hex(&image->is.build_id);
	const char *sysroot = image->set->sysroot;
	struct sl_file live;
	char root[PATH_MAX], stored[SL_STORE_PATH_MAX];

	if (sl_store_find(&image->is.file.digest, stored))
		SL_TRY(try_names(image, err, "%s", stored));
	if (sysroot) {
		SL_TRY(try_names(image, err, "%s/proc/kallsyms", sysroot));
		SL_TRY(try_names(image, err, "%s/kallsyms", sysroot));
	}
	SL_TRY(try_names(image, err, "%s/[kernel.kallsyms]/%s/kallsyms", cache_root(root),
			 hex.text));
	if (image->parts[SL_PART_NAMES].data || !sl_host_kallsyms(&image->is.build_id, &live))
		return SL_OK;
	SL_TRY(sl_images_keep(image->set, live, err));
	image->parts[SL_PART_NAMES] = live;
	image->places[SL_PART_NAMES] = SL_PLACE_ELSEWHERE;
	return SL_OK;
}
