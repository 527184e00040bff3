/*
 * The frames of APC protocol 8. A backtrace names files by cookies and has no addresses, so each
 * file is given a place of its own, where no real address lies.
 */
#include "capture/apc/reader.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>

#include "capture/limits.h"
#include "capture/writer.h"

#define FIRST_PLACE SL_BIT64(56)
#define PLACE_SIZE  SL_BIT64(32)
#define MAX_FRAMES  4000

struct cookie {
	uint64_t place;
	char path[];
};

/* A backtrace belongs to the increment that came before it on its CPU, if their times agree. */
struct increment {
	uint64_t time, amount;
	uint32_t key;
};

struct sl_apc8_reader {
	struct sl_apc_reader *base;
	int cpu;			 /* Of the frame that is being read. */
	SL_VEC(struct increment) latest; /* By CPU. */
	struct sl_map cookies;
	struct sl_map mapped; /* By process and cookie. */
	struct sl_map names;  /* By thread: those that no backtrace has placed in a process yet. */
	struct sl_sample_codec codec;
	uint64_t frames[MAX_FRAMES];
	uint8_t record[SL_PERF_RECORD_MAX];
};

static uint32_t take32(struct sl_scanner *frame)
{
	return (uint32_t)sl_apc8_unpack(frame);
}

static struct sl_scanner take_text(struct sl_scanner *frame)
{
	struct sl_scanner text = sl_take_part(frame, sl_apc8_unpack(frame));

	text.left = SL_MIN(text.left, PATH_MAX - 1);
	return text;
}

/* What every counter is translated to. */
static const struct sl_perf_attr counter_attr = {
	.type = PERF_TYPE_RAW,
	.size = sizeof(counter_attr),
	.sample_type =
		SL_RECORDED_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
	.sample_id_all = 1,
};

/* A key serves as its event's ID. */
static void add_event(struct sl_apc_reader *base, uint32_t key)
{
	if (sl_map_find(&base->event_of_key, key))
		return;
	sl_apc_add_event(base, key, &counter_attr, sizeof(counter_attr));
	sl_apc_add_id(base, key, key);
}

struct sl_apc8_reader *sl_apc8_reader_new(struct sl_apc_reader *reader)
{
	struct sl_apc8_reader *self = calloc(1, sizeof(*self));

	if (!self)
		return NULL;
	self->base = reader;
	sl_sample_codec_init(&self->codec, &counter_attr, false);
	SL_VEC_EACH(counter, &reader->counters)
		add_event(reader, counter->key);
	return self;
}

void sl_apc8_reader_free(struct sl_apc8_reader *self)
{
	if (!self)
		return;
	SL_MAP_EACH(entry, &self->cookies)
		free(entry->pointer);
	SL_MAP_EACH(entry, &self->names)
		free(entry->pointer);
	sl_map_free(&self->cookies);
	sl_map_free(&self->mapped);
	sl_map_free(&self->names);
	sl_vec_free(&self->latest);
	free(self);
}

static void read_cookie(struct sl_apc8_reader *self, struct sl_scanner *frame)
{
	const uint32_t number = take32(frame);
	const struct sl_scanner path = take_text(frame);
	struct sl_map_entry *entry;
	struct cookie *cookie;

	if (frame->overrun)
		return;
	sl_apc_list(self->base, "APC_COOKIE cpu=%d cookie=%u name=%.*s", self->cpu, number,
		    (int)path.left, path.at);
	if (sl_map_find(&self->cookies, number) || self->base->status != SL_OK)
		return;
	self->base->status =
		sl_check_limit(self->base->capture->path, self->cookies.count + 1,
			       SL_MAX_CAPTURE_FILES, "programs and libraries", self->base->err);
	cookie = calloc(1, sizeof(*cookie) + path.left + 1);
	entry = cookie ? sl_map_insert(&self->cookies, number) : NULL;
	sl_apc_check_memory(self->base, entry);
	if (!entry) {
		free(cookie);
		return;
	}
	cookie->place = FIRST_PLACE + self->cookies.count * PLACE_SIZE;
	memcpy(cookie->path, path.at, path.left);
	entry->pointer = cookie;
}

static void read_thread(struct sl_apc8_reader *self, struct sl_scanner *frame)
{
	const uint64_t time = sl_apc8_unpack(frame);
	const uint32_t tid = take32(frame);
	const struct sl_scanner name = take_text(frame);
	struct sl_map_entry *entry;

	if (frame->overrun)
		return;
	sl_apc_list(self->base, "APC_THREAD cpu=%d time=%" PRIu64 " tid=%u name=%.*s", self->cpu,
		    time, tid, (int)name.left, name.at);
	entry = sl_map_insert(&self->names, tid);
	if (entry) {
		free(entry->pointer);
		entry->pointer = strndup((const char *)name.at, name.left);
	}
	sl_apc_check_memory(self->base, entry && entry->pointer);
}

static void read_counters(struct sl_apc8_reader *self, struct sl_scanner *frame)
{
	struct increment increment = { .time = sl_apc8_unpack(frame) };
	uint64_t length;

	while ((length = sl_apc8_unpack(frame))) {
		for (; length >= 2 && !frame->overrun; length -= 2) {
			increment.key = take32(frame);
			increment.amount = sl_apc8_unpack(frame);
			self->latest.items[self->cpu] = increment;
			sl_apc_list(self->base,
				    "APC_CHANGE cpu=%d time=%" PRIu64 " key=%#x change=%" PRIu64,
				    self->cpu, increment.time, increment.key, increment.amount);
		}
		if (length)
			sl_apc8_unpack(frame);
	}
}

/* If its increment was dropped, a backtrace stands for one period of the counter that samples. */
static struct increment increment_at(struct sl_apc8_reader *self, uint64_t time)
{
	const struct increment latest = self->latest.items[self->cpu];
	const struct sl_map_entry *index = sl_map_find(&self->base->counter_of_key, latest.key);

	if (latest.time == time && latest.amount)
		return latest;
	return (struct increment){
		time, index ? SL_MAX(self->base->counters.items[index->value].period, 1) : 1,
		latest.key
	};
}

static uint64_t address_of(struct sl_apc8_reader *self, uint32_t pid, uint64_t offset,
			   uint32_t number)
{
	const struct cookie *cookie = sl_map_pointer(&self->cookies, number);
	struct sl_map_entry *mapped;

	if (!cookie || number == SL_APC8_KERNEL_COOKIE || number == SL_APC8_UNKNOWN_COOKIE)
		return offset;
	mapped = sl_map_insert(&self->mapped, (uint64_t)pid << 32 | number);
	sl_apc_check_memory(self->base, mapped);
	if (mapped && !mapped->value++)
		sl_apc_add_mapping(self->base,
				   (struct sl_perf_mmap2){ { .misc = PERF_RECORD_MISC_USER },
							   pid,
							   pid,
							   cookie->place,
							   PLACE_SIZE,
							   .protection = PROT_EXEC },
				   cookie->path);
	return cookie->place + offset % PLACE_SIZE;
}

static void read_frames(struct sl_apc8_reader *self, struct sl_scanner *frame,
			struct sl_sample *sample)
{
	uint64_t offset;

	while ((offset = sl_apc8_unpack(frame)) != SL_APC8_END_BACKTRACE && !frame->overrun) {
		uint32_t cookie;

		if (offset == SL_APC8_COOKIE) {
			read_cookie(self, frame);
			continue;
		}
		cookie = take32(frame);
		if (sample->depth == MAX_FRAMES)
			continue;
		sample->kernel_depth +=
			cookie == SL_APC8_KERNEL_COOKIE && sample->kernel_depth == sample->depth;
		self->frames[sample->depth++] =
			address_of(self, (uint32_t)sample->pid, offset, cookie);
	}
}

static void place_name(struct sl_apc8_reader *self, uint32_t pid, uint32_t tid)
{
	char *name = sl_map_pointer(&self->names, tid);

	if (name)
		sl_apc_add_thread(self->base, pid, tid, name);
	free(name);
	sl_map_remove(&self->names, tid);
}

static void read_backtrace(struct sl_apc8_reader *self, struct sl_scanner *frame)
{
	struct sl_sample sample = { .cpu = self->cpu, .frames = self->frames };
	struct increment increment;
	uint16_t mode;
	size_t size;

	sample.time = sl_apc8_unpack(frame);
	take32(frame); /* The program's cookie. */
	sample.pid = (int32_t)take32(frame);
	sample.tid = (int32_t)take32(frame);
	mode = take32(frame) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	read_frames(self, frame, &sample);
	if (frame->overrun)
		return;
	increment = increment_at(self, sample.time);
	sample.id = increment.key;
	sample.period = increment.amount;
	sample.ip = sample.depth ? sample.frames[0] : 0;
	sl_apc_list(self->base,
		    "APC_BACKTRACE cpu=%d time=%" PRIu64 " pid=%u tid=%u offset=%#" PRIx64,
		    self->cpu, sample.time, (uint32_t)sample.pid, (uint32_t)sample.tid,
		    sample.ip >> 56 == 1 ? sample.ip % PLACE_SIZE : sample.ip);
	add_event(self->base, increment.key);
	place_name(self, (uint32_t)sample.pid, (uint32_t)sample.tid);
	size = sl_sample_encode(&self->codec, mode, &sample, self->record, sizeof(self->record));
	sl_apc_begin_record(self->base, self->record, size);
	sl_apc_end_record(self->base);
}

static void read_loss(struct sl_apc8_reader *self, struct sl_scanner *frame)
{
	const uint64_t time = sl_apc8_unpack(frame);

	sl_apc_list(self->base, "APC_LOSS cpu=%d time=%" PRIu64, self->cpu, time);
	self->base->losses.records++;
}

static bool read_message(struct sl_apc8_reader *self, struct sl_scanner *frame)
{
	static void (*const readers[])(struct sl_apc8_reader *, struct sl_scanner *) = {
		[SL_APC8_COOKIE] = read_cookie,	      [SL_APC8_COUNTERS] = read_counters,
		[SL_APC8_BACKTRACE] = read_backtrace, [SL_APC8_THREAD] = read_thread,
		[SL_APC8_LOSS] = read_loss,
	};
	const uint64_t code = sl_apc8_unpack(frame);

	if (code >= SL_COUNT(readers) || !readers[code])
		return false;
	readers[code](self, frame);
	return !frame->overrun;
}

void sl_apc8_read_frame(struct sl_apc8_reader *self, struct sl_scanner *frame)
{
	struct sl_scanner rest = *frame;
	const uint64_t type = sl_apc8_unpack(&rest), cpu = sl_apc8_unpack(&rest);

	if (cpu >= SL_MAX_CPUS)
		return;
	self->cpu = (int)cpu;
	sl_apc_check_memory(self->base, sl_vec_extend(&self->latest, cpu + 1));
	sl_apc_list(self->base, "APC_FRAME type=%" PRIu64 " cpu=%d size=%zu", type, self->cpu,
		    frame->left);
	if (type == SL_APC8_EVENT_FRAME || type == SL_APC8_TIMER_FRAME)
		for (*frame = rest;
		     rest.left && self->base->status == SL_OK && read_message(self, &rest);)
			*frame = rest;
	/* The other frames also hold messages that have nothing to do with sampling. */
	if (type != SL_APC8_EVENT_FRAME)
		frame->left = 0;
}
