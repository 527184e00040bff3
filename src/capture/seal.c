#include "capture/seal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/mapping.h"
#include "base/bytes.h"
#include "base/cache.h"
#include "base/file.h"

/* Users may share a cache, and are strangers to each other all the same. */
static bool find_key(char path[PATH_MAX])
{
	char name[32];

	snprintf(name, sizeof(name), "seal-key-%u", geteuid());
	return sl_cache_path(name, path, NULL) == SL_OK;
}

static bool read_key(const char *path, uint8_t key[SL_SIPHASH_KEY_SIZE])
{
	struct stat info;
	bool whole;
	int fd;

	if (sl_file_open(path, &fd, NULL) != SL_OK)
		return false;
	whole = fstat(fd, &info) == 0 && info.st_uid == geteuid() &&
		read(fd, key, SL_SIPHASH_KEY_SIZE) == SL_SIPHASH_KEY_SIZE;
	close(fd);
	return whole;
}

static void make_folders_above(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, S_IRWXU);
	}
}

/* Of two recorders that make one at once, both go on with the first to be linked. */
static void make_key(const char *path)
{
	uint8_t key[SL_SIPHASH_KEY_SIZE];
	char draft[PATH_MAX + 8];
	int fd;

	snprintf(draft, sizeof(draft), "%s.XXXXXX", path);
	make_folders_above(draft);
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return;
	if (getrandom(key, sizeof(key), 0) == sizeof(key) &&
	    write(fd, key, sizeof(key)) == sizeof(key) && link(draft, path) != 0 &&
	    !read_key(path, key))
		rename(draft, path); /* What is there is damaged, or there are no links here. */
	close(fd);
	unlink(draft);
}

static bool have_key(struct sl_seals *seals, bool may_make)
{
	char path[PATH_MAX];

	if (!seals->key_sought && find_key(path)) {
		seals->has_key = read_key(path, seals->key);
		if (!seals->has_key && may_make) {
			make_key(path);
			seals->has_key = read_key(path, seals->key);
		}
	}
	seals->key_sought = true;
	return seals->has_key;
}

static uint64_t seal_of(const struct sl_seals *seals, const struct sl_sealed *what)
{
	const uint64_t name = sl_siphash(seals->key, what->name, strlen(what->name));
	uint8_t all[sizeof(name) + 2 * SL_BUILD_ID_MAX] = { 0 };

	sl_store64(all, name + (sl_is_anonymous_name(what->name) ? what->pid : 0));
	memcpy(all + sizeof(name), what->digest.bytes, SL_BUILD_ID_MAX);
	/* The digest stands in for a build ID where there is none. */
	if (!sl_build_id_equal(&what->build_id, &what->digest))
		memcpy(all + sizeof(name) + SL_BUILD_ID_MAX, what->build_id.bytes, SL_BUILD_ID_MAX);
	return sl_siphash(seals->key, all, sizeof(all));
}

enum sl_status sl_seals_make(struct sl_seals *seals, const struct sl_sealed *what,
			     struct sl_seal_text *seal, struct sl_error *err)
{
	struct sl_map_entry *entry;
	uint64_t value;

	seal->text[0] = '\0';
	if (!have_key(seals, true))
		return SL_OK;
	value = seal_of(seals, what);
	entry = sl_map_insert(&seals->known, value);
	if (!entry)
		return sl_fail_memory(err);
	if (!entry->value++)
		snprintf(seal->text, sizeof(seal->text), "%016" PRIx64, value);
	return SL_OK;
}

enum sl_status sl_seals_check(struct sl_seals *seals, const sl_facts *facts,
			      const struct sl_sealed *what, bool *sealed, struct sl_error *err)
{
	for (; seals->facts_seen < facts->count; seals->facts_seen++) {
		const struct sl_fact *fact = &facts->items[seals->facts_seen];

		if (strcmp(fact->name, SL_FACT_SEAL) == 0 &&
		    !sl_map_insert(&seals->known, strtoull(fact->value, NULL, 16)))
			return sl_fail_memory(err);
	}
	if (seals->known.count && have_key(seals, false) &&
	    sl_map_find(&seals->known, seal_of(seals, what)))
		*sealed = true;
	return SL_OK;
}

void sl_seals_free(struct sl_seals *seals)
{
	sl_map_free(&seals->known);
}
