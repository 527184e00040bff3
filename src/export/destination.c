#include "export/destination.h"

#include <regex.h>
#include <sys/stat.h>
#include <unistd.h>

#include "image/reach.h"
#include "image/source.h"

static bool is_capture(const struct sl_input *input, const char *path)
{
	for (size_t i = 0; i < input->count; i++)
		if (sl_same_file(strcmp(input->paths[i], "-") ? input->paths[i] : "/dev/stdin",
				 path))
			return true;
	return false;
}

static bool matches(const char *text, const char *pattern)
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	found = regexec(&compiled, text, 0, NULL, 0) == 0;
	regfree(&compiled);
	return found;
}

/* Reading all debug information is slow, so an earlier export is told by how it starts. */
static bool may_be_source(const struct sl_export *request, const char *path)
{
	char start[4096];
	ssize_t size;
	int fd;

	if (sl_file_open(path, &fd, NULL) != SL_OK)
		return true;
	size = read(fd, start, sizeof(start) - 1);
	close(fd);
	if (size <= 0)
		return size < 0;
	for (ssize_t i = 0; i < size; i++)
		if ((unsigned char)start[i] < '\a')
			return false;
	start[size] = '\0';
	for (const struct sl_export_format *const *format = request->formats; *format; format++)
		if ((*format)->text_start && matches(start, (*format)->text_start))
			return false;
	return true;
}

struct source_search {
	const char *path;
	struct sl_map seen;
	bool found;
};

static void compare_source(void *context, const char *file)
{
	struct source_search *search = context;
	struct sl_map_entry *seen = sl_map_insert_key(&search->seen, sl_text_key(file));

	if (!seen || !seen->value++)
		search->found |= sl_same_file(file, search->path);
}

/* Most formats have no use for debug information, so it may have to be opened here. */
static enum sl_status find_source(struct sl_images *images, struct source_search *search,
				  struct sl_error *err)
{
	SL_VEC_EACH(image, &images->all) {
		struct sl_dwarf *dwarf;
		struct sl_error why;

		if (search->found || !(*image)->elf)
			continue;
		if (sl_image_dwarf(*image, &dwarf, &why) != SL_OK) {
			SL_TRY(sl_pass_shortage(&why, err));
			continue;
		}
		sl_dwarf_list_files(dwarf, compare_source, search);
		SL_TRY(sl_dwarf_check(dwarf, err));
	}
	return SL_OK;
}

static enum sl_status check_not_source(struct sl_images *images, const char *path,
				       struct sl_error *err)
{
	/* A debug file that only this search wanted is not missing from the export. */
	const struct sl_error withheld = images->withheld_code;
	struct source_search search = { .path = path };
	const enum sl_status status = find_source(images, &search, err);

	images->withheld_code = withheld;
	sl_map_free(&search.seen);
	if (!search.found)
		return status;
	return sl_fail(err, SL_E_INVALID,
		       "%s is a source file of the code that ran, and -o would replace it; name "
		       "another file",
		       path);
}

enum sl_status sl_export_check_destination(const struct sl_export *request, const char *path,
					   struct sl_error *err)
{
	const struct sl_input baseline = { .paths = &request->baseline,
					   .count = !!request->baseline };
	struct sl_images *images = request->input->read.images;
	struct stat info;

	if (strcmp(path, "-") == 0 || stat(path, &info) != 0 ||
	    !(S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)))
		return SL_OK;
	if (is_capture(request->input, path) || is_capture(&baseline, path) ||
	    sl_inputs_hold(&images->inputs, path))
		return sl_fail(err, SL_E_INVALID,
			       "%s is being read, and -o would replace it; name another file",
			       path);
	/* This also covers the debug files that libdw opens without telling us. */
	SL_TRY(sl_capture_spare(path, "-o", request->replaces, err));
	return S_ISREG(info.st_mode) && may_be_source(request, path)
		       ? check_not_source(images, path, err)
		       : SL_OK;
}

/* A decoder's threads guess, so not every image that was sought has run. */
static bool was_missed(const struct sl_account *account, const struct sl_image *image)
{
	SL_VEC_EACH(missing, &account->missing)
		if (missing->image == image)
			return true;
	/* Samples need only names, which simpleperf's captures carry. */
	return account->samples && !image->recorded_symbols.functions.count;
}

/* By its name, as the file may not be read. */
static bool is_library(const struct sl_image *image)
{
	return image->is.kind != SL_IMAGE_FILE || strstr(image->name, ".so") ||
	       image->name[0] == '[';
}

enum sl_status sl_export_check_reach(const struct sl_export *request,
				     const struct sl_account *account, bool copies,
				     struct sl_error *err)
{
	const struct sl_image *chief = NULL;
	size_t count = 0;

	if (request->allow_missing)
		return SL_OK;
	SL_VEC_EACH(each, &request->input->read.images->all) {
		const struct sl_image *image = *each;

		if (!(image->withheld && was_missed(account, image)) &&
		    !(copies && !sl_reach_may_copy(image, SL_PART_PROGRAM)))
			continue;
		count++;
		/* The last program is the one that a shell or another wrapper started. */
		if (!chief || !is_library(image))
			chief = image;
	}
	if (!chief)
		return SL_OK;
	return sl_fail(err, SL_E_NOT_FOUND,
		       "the export would lack %s%s, as the capture may be someone else's; name the "
		       "folder with --sysroot, " SL_OR_TRUST " (--allow-missing writes it anyway)",
		       chief->is.path, count > 1 ? " and other code that ran" : "");
}

enum sl_status sl_export_may_finish(const struct sl_export *request, const char *path,
				    struct sl_error *err)
{
	SL_TRY(sl_inputs_check(&request->input->read.images->inputs, err));
	return sl_export_check_destination(request, path, err);
}

enum sl_status sl_export_commit(const struct sl_export *request, struct sl_output *out,
				struct sl_error *err)
{
	const enum sl_status status = sl_export_may_finish(request, out->path, err);

	if (status == SL_OK)
		return sl_output_commit(out, err);
	sl_output_discard(out);
	return status;
}
