/* Searching for the files that name code which has no ELF file: kallsyms, and those of a JIT. */
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/bits.h"
#include "image/host.h"
#include "image/locate.h"
#include "image/name_list.h"
#include "image/reach.h"
#include "image/search.h"
#include "image/store/store.h"

SL_PRINTF(3, 4)
static enum sl_status try_names(struct sl_image *image, struct sl_error *err, const char *format,
				...)
{
	char path[PATH_MAX];
	struct sl_error why;
	struct sl_file list;
	va_list values;

	if (image->parts[SL_PART_NAMES].data)
		return SL_OK;
	va_start(values, format);
	vsnprintf(path, sizeof(path), format, values);
	va_end(values);
	if (!sl_reach_may_read(image, path, image->is.build_id.size))
		return SL_OK;
	if (sl_images_map(image->set, path, &list, &why) != SL_OK)
		return sl_pass_shortage(&why, err);
	/* Debian's /boot/System.map only says where the real one is. */
	if (!sl_kallsyms_has_code(&list))
		return SL_OK;
	image->parts[SL_PART_NAMES] = list;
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

/* Where the capture does not name the release, a folder's only map is taken. */
static enum sl_status try_system_maps(struct sl_image *image, const char *below,
				      struct sl_error *err)
{
	const char *sysroot = image->set->sysroot;
	enum sl_status status = SL_OK;
	char pattern[PATH_MAX];
	glob_t found;

	if (image->release)
		SL_TRY(try_names(image, err, "%s%s/System.map-%s", sysroot, below, image->release));
	SL_TRY(try_names(image, err, "%s%s/System.map", sysroot, below));
	snprintf(pattern, sizeof(pattern), "%s%s/System.map-*", sysroot, below);
	if (image->release || glob(pattern, 0, NULL, &found) != 0)
		return SL_OK;
	if (found.gl_pathc == 1)
		status = try_names(image, err, "%s", found.gl_pathv[0]);
	globfree(&found);
	return status;
}

static enum sl_status try_running_kernel(struct sl_image *image, struct sl_error *err)
{
	struct sl_file live;

	if (image->parts[SL_PART_NAMES].data || !sl_host_kallsyms(&image->is.build_id, &live))
		return SL_OK;
	SL_TRY(sl_images_keep(image->set, live, err));
	image->parts[SL_PART_NAMES] = live;
	image->places[SL_PART_NAMES] = SL_PLACE_ELSEWHERE;
	return SL_OK;
}

/* A System.map comes last: it has no modules, and nothing shows that it is of this build. */
enum sl_status sl_locate_kallsyms(struct sl_image *image, struct sl_error *err)
{
	struct sl_build_id_text hex = sl_build_id_hex(&image->is.build_id);
	const struct sl_build_id of_guest = sl_store_follow(&image->is.build_id, "kallsyms");
	const char *sysroot = image->set->sysroot;
	static const char *const map_folders[] = { "", "/boot", "/usr/lib/debug/boot" };
	char root[PATH_MAX], stored[SL_STORE_PATH_MAX];

	if (image->set->kallsyms.data) {
		image->parts[SL_PART_NAMES] = image->set->kallsyms;
		image->places[SL_PART_NAMES] = SL_PLACE_NAMED;
	}
	if (sl_store_find(&image->is.file.digest, stored))
		SL_TRY(try_names(image, err, "%s", stored));
	if (sysroot) {
		SL_TRY(try_names(image, err, "%s/proc/kallsyms", sysroot));
		SL_TRY(try_names(image, err, "%s/kallsyms", sysroot));
	}
	SL_TRY(try_names(image, err, "%s/[kernel.kallsyms]/%s/kallsyms", sl_perf_cache_root(root),
			 hex.text));
	SL_TRY(try_running_kernel(image, err));
	if (sl_reach_may_search_store(image) && sl_store_find(&of_guest, stored))
		SL_TRY(try_names(image, err, "%s", stored));
	for (size_t i = 0; sysroot && i < SL_COUNT(map_folders); i++)
		SL_TRY(try_system_maps(image, map_folders[i], err));
	return SL_OK;
}
