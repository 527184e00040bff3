#include "image/store/inventory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/digest.h"
#include "image/store/store.h"

static int compare_times(const struct timespec *a, const struct timespec *b)
{
	return a->tv_sec != b->tv_sec ? SL_COMPARE(a->tv_sec, b->tv_sec)
				      : SL_COMPARE(a->tv_nsec, b->tv_nsec);
}

static int compare_files(const void *left, const void *right)
{
	const struct sl_stored_file *a = left, *b = right;
	int order = compare_times(&b->used, &a->used);

	return order ? order : strcmp(a->name, b->name);
}

/* What is not named as a digest is not ours, and is left alone. */
static enum sl_status add_file(const char *folder, DIR *entries, const char *entry,
			       sl_stored_files *files, struct sl_error *err)
{
	char path[SL_STORE_PATH_MAX], name[PATH_MAX] = "";
	const char *rest = entry;
	struct sl_stored_file file = { .digest = sl_build_id_parse(&rest) };
	struct stat info;

	if (*rest || file.digest.size != SL_DIGEST_SIZE ||
	    fstatat(dirfd(entries), entry, &info, AT_SYMLINK_NOFOLLOW) != 0)
		return SL_OK;
	snprintf(path, sizeof(path), "%s/names/%.40s", folder, entry);
	(void)!readlink(path, name, sizeof(name) - 1);
	file.size = (uint64_t)info.st_size;
	file.used = info.st_atim;
	file.name = strdup(name);
	if (file.name && sl_vec_push(files, file))
		return SL_OK;
	free(file.name);
	return sl_fail_memory(err);
}

enum sl_status sl_store_list(const char *folder, sl_stored_files *files, struct sl_error *err)
{
	char path[SL_STORE_PATH_MAX];
	enum sl_status status = SL_OK;
	const struct dirent *entry;
	DIR *entries;

	snprintf(path, sizeof(path), "%s/files", folder);
	entries = opendir(path);
	if (!entries)
		return errno == ENOENT ? SL_OK : sl_fail_errno(err, "cannot read %s", path);
	while (status == SL_OK && (entry = readdir(entries)))
		status = add_file(folder, entries, entry->d_name, files, err);
	closedir(entries);
	sl_sort(files->items, files->count, sizeof(*files->items), compare_files);
	return status;
}

static enum sl_status remove_file(const char *folder, const struct sl_stored_file *file,
				  struct sl_error *err)
{
	const struct sl_build_id_text hex = sl_build_id_hex(&file->digest);
	char path[SL_STORE_PATH_MAX];

	snprintf(path, sizeof(path), "%s/files/%s", folder, hex.text);
	if (unlink(path) != 0 && errno != ENOENT)
		return sl_fail_errno(err, "cannot remove %s", path);
	snprintf(path, sizeof(path), "%s/names/%s", folder, hex.text);
	unlink(path);
	return SL_OK;
}

static void remove_broken_links(const char *folder)
{
	char path[SL_STORE_PATH_MAX];
	const struct dirent *entry;
	struct stat info;
	DIR *links;

	snprintf(path, sizeof(path), "%s/links", folder);
	links = opendir(path);
	while (links && (entry = readdir(links)))
		if (fstatat(dirfd(links), entry->d_name, &info, 0) != 0 && errno == ENOENT)
			unlinkat(dirfd(links), entry->d_name, 0);
	if (links)
		closedir(links);
}

enum sl_status sl_store_prune(const char *folder, uint64_t size, const struct timespec *spared,
			      sl_stored_files *removed, struct sl_error *err)
{
	size_t staying = 0;
	uint64_t total = 0;

	SL_TRY(sl_store_list(folder, removed, err));
	SL_VEC_EACH(file, removed) {
		total += file->size;
		if ((total > size || !size) && !(spared && compare_times(&file->used, spared) >= 0))
			break;
		free(file->name);
		staying++;
	}
	removed->count -= staying;
	if (!removed->count)
		return SL_OK;
	memmove(removed->items, removed->items + staying, removed->count * sizeof(*removed->items));
	SL_VEC_EACH(file, removed)
		SL_TRY(remove_file(folder, file, err));
	remove_broken_links(folder);
	return SL_OK;
}

uint64_t sl_stored_files_size(const sl_stored_files *files)
{
	uint64_t size = 0;

	SL_VEC_EACH(file, files)
		size += file->size;
	return size;
}

void sl_stored_files_free(sl_stored_files *files)
{
	SL_VEC_EACH(file, files)
		free(file->name);
	sl_vec_free(files);
}
