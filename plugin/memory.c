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

bool memory_write(uint64_t address, const void *from, size_t size)
{
	struct iovec local = { (void *)from, size },
		     guest = { (void *)(guest_base + address), size };

	return process_vm_writev(gettid(), &local, 1, &guest, 1, 0) == (ssize_t)size;
}

void memory_show_file(int fd, uint64_t offset)
{
	self.feed->file_request.fd = fd;
	self.feed->file_request.offset = offset;
	feed_ask_for_file();
}

/* Takes a line of /proc/self/maps. If it is the one for @address, completes the record. */
static bool match_line(const char *line, uint64_t address, struct sl_feed_code *record)
{
	struct sl_feed_file_request *request = &self.feed->file_request;
	char *at;
	uint64_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);

	if (guest_base + address - start >= end - start)
		return false;
	request->fd = -1;
	request->address = guest_base + address;
	request->start = start;
	request->end = end;
	request->offset = strtoull(at + strlen(" rwxp "), NULL, 16);
	snprintf(request->line, sizeof(request->line), "%s", line);
	feed_ask_for_file();
	record->address = request->start - guest_base;
	record->length = request->end - request->start;
	record->offset = request->offset;
	record->file = request->file;
	allocations_learn(record->id, record->address, request);
	return true;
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
	bool found = false;

	if (sl_file_read("/proc/thread-self/maps", &maps, NULL) == SL_OK)
		for (char *rest = maps.data, *line;
		     !found && (line = strsep(&rest, "\n")) && *line;)
			found = match_line(line, address, &record);
	if (!found)
		atomic_fetch_add(&control->unnamed_pages, 1);
	feed_define(record, "");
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
