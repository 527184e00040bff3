/* The guest's memory, which is part of our own: reading it, and finding what is mapped where. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/vec.h"
#include "plugin.h"

#define PAGE 4096

struct mapping {
	uint64_t start, end;
	uint32_t id;
};

uintptr_t guest_base;

/* Those that code has been translated from. System calls on other threads change the list. */
static SL_VEC(struct mapping) mappings;
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t next_mapping;

static void lock(void)
{
	pthread_mutex_lock(&mappings_lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&mappings_lock);
}

void memory_init(void)
{
	pthread_atfork(lock, unlock, unlock);
}

bool memory_read(uint64_t address, void *to, size_t size)
{
	struct iovec local = { to, size }, guest = { (void *)(guest_base + address), size };

	return process_vm_readv(gettid(), &local, 1, &guest, 1, 0) == (ssize_t)size;
}

/* Takes a line of /proc/self/maps. If it is the one for record->address, completes the record. */
static const char *match_line(const char *line, struct sl_feed_code *record)
{
	char *at;
	uint64_t start = strtoull(line, &at, 16) - guest_base;
	uint64_t end = strtoull(at + 1, &at, 16) - guest_base;

	if (record->address - start >= end - start)
		return NULL;
	record->address = start;
	record->length = end - start;
	record->offset = strtoull(at + strlen(" rwxp "), &at, 16);
	at = strchr(at, '/');
	if (!at || strncmp(at, "/dev/zero", 9) == 0)
		return "";
	if (access(at, R_OK) == 0)
		return at;
	if (errno == ENOMEM)
		give_up();
	/* What cannot be opened later counts as having no file, so that its code is saved. */
	return "";
}

static struct mapping define_mapping(uint64_t address)
{
	struct sl_feed_code record = {
		.kind = SL_FEED_MAPPING,
		.id = next_mapping++,
		.address = sl_round_down(address, PAGE),
		.length = PAGE,
	};
	struct sl_buffer maps = { 0 };
	const char *path = NULL;

	if (sl_file_read("/proc/thread-self/maps", &maps, NULL) == SL_OK)
		for (char *rest = maps.data, *line; !path && (line = strsep(&rest, "\n")) && *line;)
			path = match_line(line, &record);
	if (!path) {
		atomic_fetch_add(&lobby->nameless, 1);
		path = "";
	}
	record.size = (uint32_t)strlen(path) + 1;
	feed_define(record, path);
	sl_buffer_free(&maps);
	return (struct mapping){ record.address, record.address + record.length, record.id };
}

static struct mapping find_mapping(uint64_t address)
{
	struct mapping found;

	SL_VEC_EACH(mapping, &mappings)
		if (address >= mapping->start && address < mapping->end)
			return *mapping;
	found = define_mapping(address);
	(void)sl_vec_push(&mappings, found); /* Without memory, it is just defined again. */
	return found;
}

uint32_t memory_mapping_at(uint64_t address)
{
	uint32_t id;

	lock();
	id = find_mapping(address).id;
	unlock();
	return id;
}

void memory_forget(uint64_t address, uint64_t length)
{
	lock();
	for (size_t i = mappings.count; i-- > 0;)
		if (mappings.items[i].start < address + length && address < mappings.items[i].end)
			sl_vec_remove(&mappings, i);
	unlock();
}
