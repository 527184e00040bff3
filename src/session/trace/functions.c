#include "session/trace/functions.h"

#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "image/clone_name.h"

#define MAX_LIBRARIES 1024
#define SYSTEM_FOLDERS                                                                             \
	"/lib/aarch64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/local/lib:/lib64:/usr/lib64:/lib:" \
	"/usr/lib"

/* Where a board looks first for each file that the program opens. */
static const char *sysroot_of(const struct sl_target *target)
{
	return sl_kernel_info(target->kernel)->modelled ? sl_guest_sysroot(target->options->sysroot)
							: "";
}

/* Leaves *@image NULL unless @path is an ELF file for the program's machine. */
static enum sl_status add_file(struct sl_program_files *files, const char *path,
			       struct sl_image **image, struct sl_error *err)
{
	const struct sl_image *first = files->images.all.count ? files->images.all.items[0] : NULL;
	char real[PATH_MAX];
	struct sl_elf *elf = NULL;
	bool suits;

	*image = NULL;
	if (realpath(path, real))
		SL_TRY(sl_elf_try_open(real, &elf, err));
	if (!elf)
		return SL_OK;
	suits = !first || !first->elf || first->elf->header.e_machine == elf->header.e_machine;
	sl_elf_close(elf);
	if (!suits)
		return SL_OK;
	files->images.inputs.copies = true; /* The library can be the caller. */
	*image = sl_images_get(&files->images, &(struct sl_image_identity){ .path = real });
	return *image ? sl_image_load(*image, err) : sl_fail_memory(err);
}

static enum sl_status add_rooted(struct sl_program_files *files, const char *path,
				 struct sl_image **image, struct sl_error *err)
{
	char rooted[2 * PATH_MAX];

	snprintf(rooted, sizeof(rooted), "%s%s", path[0] == '/' ? sysroot_of(files->target) : "",
		 path);
	SL_TRY(add_file(files, rooted, image, err));
	return *image ? SL_OK : add_file(files, path, image, err);
}

struct need {
	const struct sl_image *user;
	const char *library;
	struct sl_image *found;
};

static enum sl_status search(struct sl_program_files *files, struct need *need, const char *folders,
			     struct sl_error *err)
{
	static const char origin[] = "$ORIGIN";
	const char *user = need->user->is.path;
	char path[PATH_MAX];

	while (folders && *folders && !need->found) {
		bool relative = strncmp(folders, origin, strlen(origin)) == 0;
		const char *folder = folders + (relative ? strlen(origin) : 0);
		size_t length = strcspn(folder, ":");

		snprintf(path, sizeof(path), "%.*s%.*s/%s",
			 relative ? (int)(need->user->name - user) : 0, user, (int)length, folder,
			 need->library);
		SL_TRY(add_rooted(files, path, &need->found, err));
		folders = folder + length + (folder[length] == ':');
	}
	return SL_OK;
}

/* The next string with @tag in the dynamic section, from entry *@index on; or NULL. */
static const char *dynamic_string(const struct sl_elf *elf, int64_t tag, int *index)
{
	GElf_Shdr header;
	Elf_Scn *section = sl_elf_section(elf, ".dynamic", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	while (data && gelf_getdyn(data, (*index)++, &entry))
		if (entry.d_tag == tag)
			return elf_strptr(elf->handle, header.sh_link, entry.d_un.d_val);
	return NULL;
}

static enum sl_status add_libraries(struct sl_program_files *files, const struct sl_image *user,
				    struct sl_error *err)
{
	const struct sl_elf *elf = user->elf;
	const char *library;

	for (int index = 0; elf && (library = dynamic_string(elf, DT_NEEDED, &index));) {
		struct need need = { .user = user, .library = library };

		if (strchr(library, '/'))
			SL_TRY(add_rooted(files, library, &need.found, err));
		SL_TRY(search(files, &need, dynamic_string(elf, DT_RPATH, &(int){ 0 }), err));
		SL_TRY(search(files, &need, getenv("LD_LIBRARY_PATH"), err));
		SL_TRY(search(files, &need, dynamic_string(elf, DT_RUNPATH, &(int){ 0 }), err));
		SL_TRY(search(files, &need, SYSTEM_FOLDERS, err));
	}
	return SL_OK;
}

/* A running process may have loaded more than it was linked with. */
static enum sl_status add_mapped(struct sl_program_files *files, pid_t pid, struct sl_error *err)
{
	struct sl_buffer maps = { 0 };
	enum sl_status status = SL_OK;
	char *rest = NULL, *line;
	struct sl_image *image;

	if (sl_kernel_view(files->target->kernel, &maps, NULL, "/proc/%d/maps", pid) == SL_OK)
		rest = maps.data;
	while (status == SL_OK && (line = strsep(&rest, "\n")))
		if (strstr(line, " r-xp ") && strchr(line, '/'))
			status = add_file(files, strchr(line, '/'), &image, err);
	sl_buffer_free(&maps);
	return status;
}

static enum sl_status list_files(struct sl_program_files *files, struct sl_error *err)
{
	const struct sl_target_options *options = files->target->options;
	pid_t attached = (pid_t)options->scope.pid;
	struct sl_image *image;
	char path[PATH_MAX];

	if (files->listed)
		return SL_OK;
	files->listed = true;
	files->images.sysroot = options->sysroot;
	snprintf(path, sizeof(path), "/proc/%d/exe", attached);
	if (attached ||
	    (options->argv && options->argv[0] &&
	     sl_find_program(sysroot_of(files->target), options->argv[0], path, NULL) == SL_OK))
		SL_TRY(add_file(files, path, &image, err));
	if (attached)
		SL_TRY(add_mapped(files, attached, err));
	for (size_t i = 0; i < SL_MIN(files->images.all.count, MAX_LIBRARIES); i++)
		SL_TRY(add_libraries(files, files->images.all.items[i], err));
	files->linked = files->images.all.count;
	return SL_OK;
}

/* libc stands for libc.so.6, and libz.so.1 for the libz.so.1.2.13 that it links to. */
static bool is_called(const struct sl_image *image, const char *name)
{
	size_t length = strlen(name);

	return strncmp(image->name, name, length) == 0 &&
	       (!image->name[length] || image->name[length] == '.');
}

enum sl_status sl_program_file(struct sl_program_files *files, const char *name,
			       struct sl_image **image, struct sl_error *err)
{
	SL_TRY(list_files(files, err));
	for (size_t i = 0; i < files->linked; i++) {
		*image = files->images.all.items[i];
		if (!name || is_called(*image, name))
			return SL_OK;
	}
	if (!name)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"there is no ELF program to look in; say which file, as in NAME@FILE");
	SL_TRY(add_rooted(files, name, image, err));
	if (!*image)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s is neither one of the program's libraries nor an ELF file for its "
			"machine; give the file's path",
			name);
	return SL_OK;
}

static enum sl_status find_in(struct sl_image *image, const char *name,
			      sl_function_spans *functions, struct sl_error *err)
{
	const struct sl_symbol *symbol = NULL;

	SL_TRY(sl_image_load_symbols(image, err));
	while ((symbol = sl_symbols_named(&image->symbols, name, symbol))) {
		const struct sl_function_span span = { image, symbol->offset, symbol->size,
						       sl_is_cold_part(symbol->name) &&
							       !sl_is_cold_part(name) };
		bool known = false;

		if (symbol->kind == SL_SYMBOL_IFUNC)
			return sl_fail(err, SL_E_UNSUPPORTED,
				       "%s only chooses one of several versions when %s is loaded; "
				       "name the one that runs, which 'sightline report' shows",
				       name, image->name);
		SL_VEC_EACH(other, functions)
			known |= other->image == image && other->offset == symbol->offset;
		if (!known && !sl_vec_push(functions, span))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static enum sl_status refuse(struct sl_image *const *images, size_t count, const char *name,
			     struct sl_error *err)
{
	const char *others = count > 1 ? " or its libraries" : "";
	struct sl_suggestion nearest = { .typed = name };

	for (size_t i = 0; i < count; i++) {
		SL_VEC_EACH(symbol, &images[i]->symbols.functions)
			sl_suggest(&nearest, symbol->name);
		SL_VEC_EACH(symbol, &images[i]->symbols.aliases)
			sl_suggest(&nearest, symbol->name);
	}
	if (nearest.best)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "there is no function '%s' in %s%s; did you mean '%s'?", name,
			       images[0]->name, others, nearest.best);
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"there is no function '%s' in %s%s; it may be inlined or stripped, or in a file "
		"that is loaded later: write %s@FILE",
		name, images[0]->name, others, name);
}

enum sl_status sl_program_functions(struct sl_program_files *files, const char *name,
				    const char *file, sl_function_spans *functions,
				    struct sl_error *err)
{
	struct sl_image *named, **images = &named;
	size_t count = 1;

	SL_TRY(sl_program_file(files, file, &named, err));
	if (!file) {
		images = files->images.all.items;
		count = files->linked;
	}
	for (size_t i = 0; i < count && !functions->count; i++)
		SL_TRY(find_in(images[i], name, functions, err));
	return functions->count ? SL_OK : refuse(images, count, name, err);
}

void sl_program_files_free(struct sl_program_files *files)
{
	SL_VEC_EACH(fd, &files->held)
		close(*fd);
	sl_vec_free(&files->held);
	sl_images_free(&files->images);
}
