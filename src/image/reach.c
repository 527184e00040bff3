#include "image/reach.h"

#include <sys/stat.h>

#include "image/store/store.h"

/* Whoever opens anything else will say what is wrong with it. */
static bool has_contents(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size;
}

static bool is_own(const struct sl_image *image)
{
	return image->sealed || image->set->trusted;
}

enum sl_part_place sl_reach_place(const struct sl_image *image, const char *path)
{
	const bool is_vmlinux = image->set->vmlinux && strcmp(path, image->set->vmlinux) == 0;

	return is_vmlinux || sl_path_is_inside(path, image->set->sysroot) ? SL_PLACE_NAMED
									  : SL_PLACE_ELSEWHERE;
}

static bool withhold_code(const struct sl_image *image, const char *path)
{
	if (!image->set->withheld_code.status)
		sl_error_set(&image->set->withheld_code, SL_E_NOT_FOUND, 0,
			     "files of this machine, such as %s, are left out, as the capture may "
			     "be someone else's; name their folder with --sysroot, " SL_OR_TRUST,
			     path);
	return false;
}

bool sl_reach_may_read(const struct sl_image *image, const char *path, bool identified)
{
	return !image->set->exporting || is_own(image) || identified ||
	       sl_reach_place(image, path) == SL_PLACE_NAMED || !has_contents(path) ||
	       withhold_code(image, path);
}

/* The store has all that the user ever recorded, and any stripped copy gives its build ID away. */
bool sl_reach_may_search_store(const struct sl_image *image)
{
	const struct sl_image_identity *is = &image->is;
	const struct sl_build_id program = sl_store_follow(&is->build_id, "program");

	return !image->set->exporting || is_own(image) ||
	       (image->elf && image->places[SL_PART_PROGRAM] == SL_PLACE_NAMED) ||
	       sl_store_came_from(&is->file.digest, is->path) ||
	       sl_store_came_from(&is->build_id, is->path) ||
	       sl_store_came_from(&program, is->path) || withhold_code(image, is->path);
}

bool sl_reach_may_copy(const struct sl_image *image, enum sl_image_part part)
{
	return !image->set->exporting || is_own(image) || !image->parts[part].size ||
	       image->places[part] != SL_PLACE_ELSEWHERE || withhold_code(image, image->is.path);
}

/* A seal vouches for the paths in a file of this machine, and not for those in a bundle's. */
bool sl_reach_may_copy_supplement(const struct sl_image *image,
				  const struct sl_image_supplement *supplement)
{
	const enum sl_part_place place =
		image->places[image->debug ? SL_PART_DEBUG : SL_PART_PROGRAM];

	return !image->set->exporting || image->set->trusted || !supplement->path ||
	       (image->sealed && place != SL_PLACE_CAPTURE) ||
	       sl_reach_place(image, supplement->path) == SL_PLACE_NAMED ||
	       withhold_code(image, supplement->path);
}

/* A seal vouches for a path, and not for what a bundle has put in its stead. */
static bool follows_paths(const struct sl_image *image)
{
	const enum sl_part_place place =
		image->places[image->debug ? SL_PART_DEBUG : SL_PART_PROGRAM];

	if (image->set->trusted)
		return true;
	if (place == SL_PLACE_CAPTURE)
		return false;
	return image->sealed || (place == SL_PLACE_ELSEWHERE && !image->set->exporting);
}

bool sl_reach_may_show(const struct sl_image *image, const char *path, const char *folder,
		       struct sl_error *withheld)
{
	if (follows_paths(image) || sl_path_is_inside(path, folder) ||
	    sl_reach_place(image, path) == SL_PLACE_NAMED)
		return true;
	if (has_contents(path))
		sl_error_set(
			withheld, SL_E_NOT_FOUND, 0,
			"source files, such as %s, are left out, as the capture may be someone "
			"else's; name their folder with --source-dir, " SL_OR_TRUST,
			path);
	return false;
}

/* Then the account has said it. */
static bool is_a_problem(const struct sl_images *images, const char *message)
{
	SL_VEC_EACH(image, &images->all)
		if ((*image)->problem && strcmp((*image)->problem, message) == 0)
			return true;
	return false;
}

void sl_reach_warn(const struct sl_images *images, const struct sl_log *log)
{
	if (images->withheld_code.status && !is_a_problem(images, images->withheld_code.message))
		sl_warn(log, "%s", images->withheld_code.message);
	if (images->withheld_source.status)
		sl_warn(log, "%s", images->withheld_source.message);
}
