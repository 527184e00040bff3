#include "image/store/store.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cache.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/output.h"
#include "base/parse.h"
#include "image/store/inventory.h"

#define CHUNK_SIZE (64 * SL_KIB)
#define TO_FILES   "../files/"

/* What is to be kept: bytes in memory, or else a part of an open file. */
struct original {
	const char *name;
	const uint8_t *bytes;
	int fd;
	uint64_t start, size;
	struct stat info;
};

struct seen {
	uint8_t version[SL_BUILD_ID_MAX];
	struct sl_build_id digest;
};

enum sl_status sl_store_folder(char folder[PATH_MAX], struct sl_error *err)
{
	const char *chosen = getenv("SIGHTLINE_STORE");

	if (!chosen || !*chosen)
		return sl_cache_path("images", folder, err);
	if (snprintf(folder, PATH_MAX, "%s", chosen) >= PATH_MAX)
		return sl_fail(err, SL_E_INVALID,
			       "SIGHTLINE_STORE is too long; set a shorter path");
	return SL_OK;
}

static bool use_file(const char *folder, const struct sl_build_id *digest,
		     char path[SL_STORE_PATH_MAX], struct stat *info)
{
	snprintf(path, SL_STORE_PATH_MAX, "%s/files/%s", folder, sl_build_id_hex(digest).text);
	if (!digest->size || stat(path, info) != 0)
		return false;
	utimensat(AT_FDCWD, path,
		  (struct timespec[]){ { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT } }, 0);
	return true;
}

bool sl_store_find(const struct sl_build_id *digest, char path[SL_STORE_PATH_MAX])
{
	char folder[PATH_MAX];
	struct stat info;

	return sl_store_folder(folder, NULL) == SL_OK && use_file(folder, digest, path, &info);
}

bool sl_store_came_from(const struct sl_build_id *digest, const char *path)
{
	char folder[PATH_MAX], link[SL_STORE_PATH_MAX], name[PATH_MAX] = "";

	if (!digest->size || sl_store_folder(folder, NULL) != SL_OK)
		return false;
	snprintf(link, sizeof(link), "%s/names/%s", folder, sl_build_id_hex(digest).text);
	return readlink(link, name, sizeof(name) - 1) > 0 && strcmp(name, path) == 0;
}

static void name_link(const char *folder, const struct sl_build_id *id, const char *role,
		      char path[SL_STORE_PATH_MAX])
{
	snprintf(path, SL_STORE_PATH_MAX, "%s/links/%s.%s", folder, sl_build_id_hex(id).text, role);
}

struct sl_build_id sl_store_follow(const struct sl_build_id *id, const char *role)
{
	char folder[PATH_MAX], path[SL_STORE_PATH_MAX], target[64] = "";
	const char *hex = target + strlen(TO_FILES);
	struct sl_build_id digest = { 0 };

	if (!id->size || sl_store_folder(folder, NULL) != SL_OK)
		return digest;
	name_link(folder, id, role, path);
	if (readlink(path, target, sizeof(target) - 1) > 0)
		digest = sl_build_id_parse(&hex);
	digest.is_digest = true;
	return digest;
}

static void warn_once(struct sl_store *store, const char *name, const char *why)
{
	if (!store->warned)
		sl_warn(store->log,
			"no copy of %s is kept, so the capture will need the file itself: %s", name,
			why);
	store->warned = true;
}

enum sl_status sl_store_open(struct sl_store *store, const struct sl_log *log, struct sl_error *err)
{
	const char *limit = getenv("SIGHTLINE_STORE_LIMIT");
	struct sl_error why;

	*store = (struct sl_store){ .limit = SL_STORE_DEFAULT_LIMIT, .log = log };
	clock_gettime(CLOCK_REALTIME_COARSE, &store->opened);
	if (limit && *limit && sl_parse_size(limit, &store->limit, &why) != SL_OK)
		return sl_fail(err, SL_E_INVALID, "SIGHTLINE_STORE_LIMIT: %s", why.message);
	if (sl_store_folder(store->folder, &why) != SL_OK && store->limit) {
		warn_once(store, "the program", why.message);
		store->limit = 0;
	}
	return SL_OK;
}

void sl_store_close(struct sl_store *store)
{
	sl_stored_files removed = { 0 };
	struct sl_error why;

	if (store->grown &&
	    sl_store_prune(store->folder, store->limit, &store->opened, &removed, &why) != SL_OK)
		sl_warn(store->log, "the image store may be over its limit: %s", why.message);
	sl_stored_files_free(&removed);
	sl_map_free(&store->used);
	sl_map_free(&store->seen);
	store->grown = false;
}

/*
 * Under sudo, HOME may still be the user's. A folder of root's in there would lock them out of
 * their own cache, and root would trust files that they can change.
 */
static enum sl_status make_folder(char *path, struct sl_error *err)
{
	char *slash = strrchr(path, '/');
	enum sl_status status = SL_OK;
	struct stat info;

	if (stat(path, &info) == 0)
		return info.st_uid == geteuid() || !info.st_uid
			       ? SL_OK
			       : sl_fail(err, SL_E_SYSTEM, "%s belongs to another user", path);
	if (errno == ENOENT && slash && slash != path) {
		*slash = '\0';
		status = make_folder(path, err);
		*slash = '/';
	}
	if (status == SL_OK && mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
		return sl_fail_errno(err, "cannot make %s", path);
	return status;
}

enum sl_status sl_store_make_folders(struct sl_store *store, struct sl_error *err)
{
	static const char *const folders[] = { "files", "names", "links" };
	char path[SL_STORE_PATH_MAX];

	for (size_t i = 0; !store->made && i < SL_COUNT(folders); i++) {
		snprintf(path, sizeof(path), "%s/%s", store->folder, folders[i]);
		SL_TRY(make_folder(path, err));
	}
	store->made = true;
	return SL_OK;
}

void sl_store_link(struct sl_store *store, const struct sl_build_id *id, const char *role,
		   const struct sl_build_id *digest)
{
	const struct sl_build_id now = sl_store_follow(id, role);
	char path[SL_STORE_PATH_MAX], draft[SL_STORE_PATH_MAX + 16], target[64];

	if (!store->limit || !id->size || !digest->size || sl_build_id_equal(&now, digest) ||
	    sl_store_make_folders(store, NULL) != SL_OK)
		return;
	name_link(store->folder, id, role, path);
	snprintf(draft, sizeof(draft), "%s.%d", path, gettid());
	snprintf(target, sizeof(target), TO_FILES "%s", sl_build_id_hex(digest).text);
	if (symlink(target, draft) != 0 || rename(draft, path) != 0)
		unlink(draft);
}

static bool is_unchanged(const struct original *original)
{
	const struct stat *before = &original->info;
	struct stat now;

	return original->bytes ||
	       (fstat(original->fd, &now) == 0 && now.st_size == before->st_size &&
		now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
		now.st_mtim.tv_nsec == before->st_mtim.tv_nsec);
}

/* Gives the file to @digest or else to @copy. It is not mapped, as it may shrink at any time. */
static bool read_through(const struct original *original, struct sl_digest *digest, FILE *copy)
{
	uint8_t chunk[CHUNK_SIZE];

	for (uint64_t done = 0; done < original->size;) {
		ssize_t size = TEMP_FAILURE_RETRY(
			pread(original->fd, chunk, SL_MIN(sizeof(chunk), original->size - done),
			      (off_t)(original->start + done)));

		if (size <= 0)
			return false;
		if (digest)
			sl_digest_add(digest, chunk, (size_t)size);
		else if (!fwrite(chunk, (size_t)size, 1, copy))
			break; /* The stream has the error. */
		done += (uint64_t)size;
	}
	return true;
}

static bool share_blocks(const struct original *original, int copy)
{
	return original->size == (uint64_t)original->info.st_size &&
	       ioctl(copy, FICLONE, original->fd) == 0;
}

static bool fill(const struct original *original, FILE *copy)
{
	if (original->bytes) {
		fwrite(original->bytes, 1, original->size, copy);
		return true;
	}
	if (!share_blocks(original, fileno(copy)) && !read_through(original, NULL, copy))
		return false;
	fflush(copy);
	futimens(fileno(copy),
		 (struct timespec[]){ { .tv_nsec = UTIME_NOW }, original->info.st_mtim });
	return is_unchanged(original);
}

static enum sl_status write_copy(struct sl_store *store, const struct original *original,
				 const char *path, struct sl_error *err)
{
	char name[SL_STORE_PATH_MAX];
	struct sl_output out;

	SL_TRY(sl_store_make_folders(store, err));
	SL_TRY(sl_output_open(&out, path, S_IRUSR | S_IWUSR, err));
	if (!fill(original, out.stream)) {
		sl_output_discard(&out);
		return sl_fail(err, SL_E_FORMAT, "it changed while it was copied");
	}
	SL_TRY(sl_output_commit(&out, err));
	store->grown = true;
	snprintf(name, sizeof(name), "%s/names/%s", store->folder, sl_path_name(path));
	(void)!symlink(original->name, name); /* Without it, the list has only the digest. */
	return SL_OK;
}

bool sl_store_has_room(struct sl_store *store, const char *name, uint64_t size)
{
	if (store->limit && size <= store->limit - store->used_size)
		return true;
	if (store->limit)
		warn_once(store, name,
			  "this run's files exceed the store's limit; raise SIGHTLINE_STORE_LIMIT");
	return false;
}

static bool keep(struct sl_store *store, const struct original *original,
		 const struct sl_build_id *digest)
{
	struct sl_map_entry *used =
		sl_map_insert_key(&store->used, (struct sl_key){ digest->bytes, digest->size });
	const bool counted = used && used->value;
	char path[SL_STORE_PATH_MAX];
	struct sl_error why;
	struct stat info;

	if (!counted && !sl_store_has_room(store, original->name, original->size))
		return false;
	/* A copy of another size was cut short, as by a crash. */
	if (use_file(store->folder, digest, path, &info) &&
	    (uint64_t)info.st_size == original->size) {
		/* Source files are no newer than the last build that gave these bytes. */
		if (sl_nanoseconds(original->info.st_mtim) > sl_nanoseconds(info.st_mtim))
			utimensat(AT_FDCWD, path,
				  (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
						       original->info.st_mtim },
				  0);
	} else if (write_copy(store, original, path, &why) != SL_OK) {
		snprintf(path, sizeof(path), "%s%s", why.message,
			 why.status == SL_E_SYSTEM ? "; set SIGHTLINE_STORE to another folder"
						   : "");
		warn_once(store, original->name, path);
		return false;
	}
	store->used_size += counted ? 0 : original->size;
	if (used)
		used->value = true;
	return true;
}

struct sl_build_id sl_store_keep_bytes(struct sl_store *store, const char *name,
				       struct sl_file bytes)
{
	const struct sl_build_id digest = sl_build_id_of_contents(bytes.data, bytes.size);
	const struct original original = { name, bytes.data ? bytes.data : (const uint8_t *)"",
					   .size = bytes.size };

	keep(store, &original, &digest);
	return digest;
}

struct sl_build_id sl_store_version(const struct stat *info, uint64_t start, uint64_t size)
{
	const uint64_t tick = info->st_ctim.tv_nsec ? 20 * SL_MILLISECOND : 2 * SL_SECOND;
	const uint64_t fields[] = {
		sl_nanoseconds(info->st_ctim),
		sl_nanoseconds(info->st_mtim),
		info->st_dev,
		info->st_ino,
		start,
		size,
	};

	/* Some file systems give every file the same time, and so tell nothing. */
	if (info->st_ctim.tv_sec <= 1 || fields[0] + tick > sl_clock_now(CLOCK_REALTIME))
		return (struct sl_build_id){ 0 };
	return sl_build_id_of_contents(fields, sizeof(fields));
}

static struct sl_build_id read_digest(const struct original *original)
{
	struct sl_build_id id = { .size = SL_DIGEST_SIZE, .is_digest = true };
	struct sl_digest digest;

	sl_digest_init(&digest);
	if (!read_through(original, &digest, NULL) || !is_unchanged(original))
		return (struct sl_build_id){ 0 };
	sl_digest_finish(&digest, id.bytes);
	return id;
}

struct sl_build_id sl_store_keep_part(struct sl_store *store, const char *name, int fd,
				      uint64_t start, uint64_t size)
{
	struct original original = { name, .fd = fd, .start = start, .size = size };
	struct sl_build_id version, digest;
	struct seen *seen;

	if (fstat(fd, &original.info) != 0)
		return (struct sl_build_id){ 0 };
	version = sl_store_version(&original.info, start, size);
	seen = version.size ? sl_map_record(&store->seen,
					    (struct sl_key){ version.bytes, sizeof(version.bytes) },
					    sizeof(*seen))
			    : NULL;
	if (seen && seen->digest.size)
		return seen->digest;
	if (!original.info.st_nlink)
		version.size = 0;
	digest = sl_store_follow(&version, "seen");
	if (!digest.size)
		digest = read_digest(&original);
	if (digest.size && keep(store, &original, &digest))
		sl_store_link(store, &version, "seen", &digest);
	if (seen)
		seen->digest = digest;
	return digest;
}

struct sl_build_id sl_store_keep_file(struct sl_store *store, const char *name, int fd)
{
	struct stat info;

	if (fstat(fd, &info) != 0)
		return (struct sl_build_id){ 0 };
	return sl_store_keep_part(store, name, fd, 0, (uint64_t)info.st_size);
}
