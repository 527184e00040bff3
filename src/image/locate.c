/* Searching for the file that holds an image's code. */
#include "image/locate.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/bits.h"
#include "image/host.h"
#include "image/reach.h"
#include "image/search.h"
#include "image/store/store.h"

#define MAX_PATH_DEPTH 64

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

/* Every machine has its own /usr/lib/libc.so.6, and the wrong one gives wrong names silently. */
static bool is_other_hosts_own(const struct sl_image *image)
{
	static const char *const folders[] = { "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/" };

	if (!image->from_other_host || image->is.build_id.size || image->is.file.digest.size)
		return false;
	for (size_t i = 0; i < SL_COUNT(folders); i++)
		if (strncmp(image->is.path, folders[i], strlen(folders[i])) == 0)
			return true;
	return false;
}

static void try_recorded_path(struct sl_search *search)
{
	const struct sl_image_identity *is = &search->image->is;
	struct sl_file archive;

	if (is->path[0] == '[' || (is->file.unread && !is->build_id.size))
		return;
	if (is_other_hosts_own(search->image))
		return;
	if (!is->file.start) {
		sl_search_path(search, "%s", is->path);
		return;
	}
	if (!sl_search_is_over(search) && is->build_id.size &&
	    sl_images_map(search->image->set, is->path, &archive, NULL) == SL_OK &&
	    sl_fits(is->file.start, is->file.size, archive.size) &&
	    sl_search_bytes(search, is->path,
			    (struct sl_file){ archive.data + is->file.start, is->file.size }))
		search->image->places[search->part] = sl_reach_place(search->image, is->path);
}

/* The recorded path may begin with another sysroot, so ever shorter tails of it are tried. */
static void try_sysroot(struct sl_search *search, const char *sysroot)
{
	const char *path = search->image->is.path;

	sl_search_path(search, "%s%s%s", sysroot, path[0] == '/' ? "" : "/", path);
	sl_search_sysroot_by_id(search);
	for (int i = 0; i < MAX_PATH_DEPTH && *path && (path = strchr(path + 1, '/')); i++)
		sl_search_path(search, "%s%s", sysroot, path);
	if (search->image->is.kind == SL_IMAGE_KERNEL) {
		sl_search_path(search, "%s/vmlinux", sysroot);
		sl_search_path(search, "%s/boot/vmlinux", sysroot);
	}
	if (search->image->release) {
		sl_search_path(search, "%s/boot/vmlinux-%s", sysroot, search->image->release);
		sl_search_path(search, "%s/usr/lib/debug/boot/vmlinux-%s", sysroot,
			       search->image->release);
	}
}

enum sl_status sl_locate_program(struct sl_image *image, struct sl_error *err)
{
	struct sl_search search = { image, SL_PART_PROGRAM, .wanted = &image->is.build_id };
	bool vdso = strcmp(image->is.path, "[vdso]") == 0;

	if (image->is.kind == SL_IMAGE_KERNEL && image->set->vmlinux)
		sl_search_path(&search, "%s", image->set->vmlinux);
	sl_search_bytes(&search, image->is.path, image->parts[SL_PART_PROGRAM]);
	if (image->set->sysroot)
		try_sysroot(&search, image->set->sysroot);
	if (image->is.kind == SL_IMAGE_FILE)
		sl_search_store(&search, image->is.file.digest, true);
	search.strict = true;
	try_recorded_path(&search);
	search.strict = false;
	if (!image->is.file.digest.size) {
		sl_search_store(&search, sl_store_follow(search.wanted, "program"), false);
		sl_search_store(&search, *search.wanted, false);
	}
	sl_search_caches(&search, vdso ? "/vdso" : "/elf");
	sl_search_caches(&search, "");
	if (vdso && sl_host_has_vdso(search.wanted))
		sl_search_bytes(&search, image->is.path, sl_host_vdso());
	if (image->is.kind == SL_IMAGE_KERNEL) {
		sl_search_id_tree(&search, image->set->sysroot, "/usr/lib/debug", ".debug");
		sl_search_id_tree(&search, "", "/usr/lib/debug", ".debug");
	}
	sl_search_server(&search);
	SL_TRY(sl_search_finish(&search, &image->elf, err));
	if (image->elf) {
		image->elf->name = image->name;
		return SL_OK;
	}
	image->withheld = search.withheld;
	image->wrong_build = search.wrong_build || image->is.file.unread ||
			     (image->is.kind == SL_IMAGE_FILE && image->is.file.digest.size);
	if (search.near_miss.status)
		return sl_image_set_problem(image, err, "%s", search.near_miss.message);
	if (is_other_hosts_own(image))
		return sl_image_set_problem(
			image, err,
			"%s ran on another machine, and the capture does not say which "
			"build it was; name that machine's files with --sysroot, which may be /",
			image->is.path);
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
