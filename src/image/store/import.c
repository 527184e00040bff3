#include "image/store/import.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool sl_store_begin_import(struct sl_store *store, char folder[SL_STORE_PATH_MAX])
{
	snprintf(folder, SL_STORE_PATH_MAX, "%s/import.XXXXXX", store->folder);
	if (!store->limit || sl_store_make_folders(store, NULL) != SL_OK || !mkdtemp(folder))
		folder[0] = '\0';
	return folder[0];
}

/* A symbolic link in there could lead to any file of ours, so none is followed. */
static DIR *open_folder(const char *folder, const char *name)
{
	char path[SL_STORE_PATH_MAX + 8];
	DIR *entries;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	entries = fd < 0 ? NULL : fdopendir(fd);
	if (fd >= 0 && !entries)
		close(fd);
	return entries;
}

static void import_file(struct sl_store *store, DIR *files, DIR *names, const char *entry)
{
	char name[PATH_MAX] = "";
	struct stat info;
	int fd;

	if (fstatat(dirfd(files), entry, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode))
		return;
	fd = openat(dirfd(files), entry, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return;
	if (!names || readlinkat(dirfd(names), entry, name, sizeof(name) - 1) < 0)
		snprintf(name, sizeof(name), "%s", entry);
	sl_store_keep_file(store, name, fd);
	close(fd);
}

/* What was seen there says nothing of the inodes here. */
static void import_link(struct sl_store *store, DIR *links, const char *entry)
{
	const char *role = entry, *hex;
	const struct sl_build_id id = sl_build_id_parse(&role);
	struct sl_build_id digest;
	char target[64] = "";

	if (*role++ != '.' || strcmp(role, "seen") == 0 ||
	    readlinkat(dirfd(links), entry, target, sizeof(target) - 1) < 0)
		return;
	hex = sl_path_name(target);
	digest = sl_build_id_parse(&hex);
	if (sl_map_find_key(&store->used, (struct sl_key){ digest.bytes, digest.size }))
		sl_store_link(store, &id, role, &digest);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
	(void)info, (void)kind, (void)walk;
	remove(path);
	return 0;
}

void sl_store_import(struct sl_store *store, const char *folder)
{
	DIR *files = open_folder(folder, "files"), *names = open_folder(folder, "names");
	DIR *links = open_folder(folder, "links");
	const struct dirent *entry;

	while (files && (entry = readdir(files)))
		import_file(store, files, names, entry->d_name);
	while (links && (entry = readdir(links)))
		import_link(store, links, entry->d_name);
	if (files)
		closedir(files);
	if (names)
		closedir(names);
	if (links)
		closedir(links);
	nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
