/*
 * The image store: copies of the files that recordings need, in Sightline's cache.
 *
 * A file is kept once, under the digest of its contents, and a capture states that digest. So what
 * is read from here is what was recorded, or else it is missing. A link leads to a file from a
 * build ID and a role, such as "debug". Nothing here is ever reached by a path that input gives.
 *
 * - files/DIGEST is the copy. It has its original's mtime, and its atime is its last use.
 * - names/DIGEST is a symbolic link that says where the original was.
 * - links/ID.ROLE is a symbolic link to a file.
 *
 * The role "seen" belongs to an original's inode and times, and saves reading it again. Everything
 * appears by a rename and is never changed, so recorders, readers and pruning need no lock.
 */
#ifndef SL_IMAGE_STORE_STORE_H
#define SL_IMAGE_STORE_STORE_H

#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/map.h"
#include "image/elf/build_id.h"

#define SL_STORE_DEFAULT_LIMIT (UINT64_C(4) << 30)
#define SL_STORE_PATH_MAX      (PATH_MAX + 128)

/* Reading. These need no open store. */

/* SIGHTLINE_STORE, or else a folder in the cache. It need not exist. */
enum sl_status sl_store_folder(char folder[PATH_MAX], struct sl_error *err);
/* Where the file with @digest is. False if the store lacks it. It counts as a use. */
bool sl_store_find(const struct sl_build_id *digest, char path[SL_STORE_PATH_MAX]);
/* Whether the file with @digest was first kept from @path. */
bool sl_store_came_from(const struct sl_build_id *digest, const char *path);
/* The digest that a link leads to; empty if there is no such link. The file may have been pruned.
 */
struct sl_build_id sl_store_follow(const struct sl_build_id *id, const char *role);

/*
 * What any change to that part of a file would change. It is empty where that is not sure: times
 * are coarse, so a file that has just changed can do so again within the same tick.
 */
struct sl_build_id sl_store_version(const struct stat *info, uint64_t start, uint64_t size);

/* Writing */

struct sl_store {
	char folder[PATH_MAX];
	uint64_t limit; /* In bytes. With 0, nothing is kept. */
	bool copies;	/* Debug files are not mapped as they are looked for: see base/inputs.h. */
	const struct sl_log *log;
	struct timespec opened;
	struct sl_map used; /* The digests that were kept since then, */
	uint64_t used_size; /* and the size of their files. */
	struct sl_map seen; /* Like the links of that role, but also for files with no name. */
	bool made, grown, warned;
};

/* Touches no file. It fails only if SIGHTLINE_STORE_LIMIT is not a size. @log is borrowed. */
enum sl_status sl_store_open(struct sl_store *store, const struct sl_log *log,
			     struct sl_error *err);
/* Prunes the store to its limit, if it has grown. Accepts one of all zeroes. */
void sl_store_close(struct sl_store *store);
/* The calls below do this by themselves. */
enum sl_status sl_store_make_folders(struct sl_store *store, struct sl_error *err);

/*
 * These keep a file, and return its digest. @name is only for people. A recording matters more than
 * its copies, so a file that cannot be written gives one warning, and still has its digest. That is
 * empty only if the file cannot be read, or changes meanwhile.
 */
struct sl_build_id sl_store_keep_bytes(struct sl_store *store, const char *name,
				       struct sl_file bytes);
struct sl_build_id sl_store_keep_file(struct sl_store *store, const char *name, int fd);
/* The same for @size bytes from @start on, such as a member of an archive. */
struct sl_build_id sl_store_keep_part(struct sl_store *store, const char *name, int fd,
				      uint64_t start, uint64_t size);
/* Whether a file of @size bytes would be kept. If not, this warns as the calls above do. */
bool sl_store_has_room(struct sl_store *store, const char *name, uint64_t size);
/* Lets @id and @role lead to the file with @digest, in place of any other. */
void sl_store_link(struct sl_store *store, const struct sl_build_id *id, const char *role,
		   const struct sl_build_id *digest);

#endif
