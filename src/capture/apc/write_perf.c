/* Today's APC protocol: perf's own attrs and records, packed, with messages that explain them. */
#include "capture/apc/writer.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

struct perf_dialect {
	struct sl_apc_writer base;
	SL_VEC(size_t) ids_sent; /* For each event. */
};

static struct perf_dialect *dialect_of(struct sl_apc_writer *self)
{
	return SL_CONTAINER_OF(self, struct perf_dialect, base);
}

static void put_pair(struct sl_buffer *out, const char *key, const char *value)
{
	sl_apc_pack_text(out, key);
	sl_apc_pack_text(out, value);
}

static void put_system(struct sl_buffer *out, const struct sl_recording *recording)
{
	struct utsname host;
	char text[sizeof(host) + 32], key[128];

	uname(&host);
	if (recording->board)
		snprintf(text, sizeof(text), "Linux virtual-board %s", recording->machine);
	else
		snprintf(text, sizeof(text), "%s %s %s %s %s GNU/Linux", host.sysname,
			 host.nodename, host.release, host.version, host.machine);
	put_pair(out, "uname", text);
	snprintf(text, sizeof(text), "%d", recording->board ? 4096 : getpagesize());
	put_pair(out, "PAGESIZE", text);
	put_pair(out, "nosync", "");
	put_pair(out, "perf.is_root", geteuid() == 0 ? "1" : "0");
	put_pair(out, "perf.is_system_wide", recording->cpu_wide ? "1" : "0");
	put_pair(out, "perf.can_access_tracepoints", "0");
	put_pair(out, "perf.has_attr_context_switch", "1");
	SL_VEC_EACH(pmu, &recording->pmus) {
		snprintf(key, sizeof(key), "perf.devices.%s.type", pmu->name);
		snprintf(text, sizeof(text), "%u", pmu->type);
		put_pair(out, key, text);
	}
	sl_apc_pack_text(out, "");
}

static void put_summary(struct sl_apc_writer *self)
{
	struct sl_buffer *out = &self->file.pending;
	const size_t start = sl_apc_begin_frame(self);

	sl_apc_pack(out, SL_APC_SUMMARY_FRAME);
	sl_apc_pack(out, SL_APC_SUMMARY);
	sl_apc_pack_text(out, SL_APC_CANARY);
	sl_apc_pack(out, (int64_t)self->started.real);
	sl_apc_pack(out, (int64_t)self->started.boot);
	sl_apc_pack(out, (int64_t)self->started.raw);
	if (self->protocol >= SL_APC_FIRST_FOURTH_CLOCK)
		sl_apc_pack(out, (int64_t)self->started.monotonic);
	put_system(out, self->recording);
	SL_CPUSET_EACH(cpu, &self->recording->present) {
		sl_apc_pack(out, SL_APC_CORE_NAME);
		sl_apc_pack(out, cpu);
		sl_apc_pack(out, (int32_t)sl_apc_cpu_id(self->recording, cpu));
		sl_apc_pack_text(out, self->recording->machine);
	}
	sl_apc_end_frame(self, start);
}

static size_t begin_message(struct sl_apc_writer *self, enum sl_apc_attrs_message code)
{
	const size_t start = sl_apc_begin_frame(self);

	sl_apc_pack(&self->file.pending, SL_APC_ATTRS_FRAME);
	sl_apc_pack(&self->file.pending, 0);
	sl_apc_pack(&self->file.pending, code);
	return start;
}

static void put_new_ids(struct sl_apc_writer *self)
{
	struct sl_buffer *out = &self->file.pending;

	for (size_t i = 0; i < dialect_of(self)->ids_sent.count; i++) {
		const struct sl_recorded_event *event = &self->recording->events.items[i];
		size_t *sent = &dialect_of(self)->ids_sent.items[i], start;

		if (*sent == event->ids.count)
			continue;
		start = begin_message(self, SL_APC_KEYS);
		sl_apc_pack(out, (int64_t)(event->ids.count - *sent));
		for (; *sent < event->ids.count; ++*sent) {
			sl_apc_pack(out, (int64_t)event->ids.items[*sent]);
			sl_apc_pack(out, sl_apc_key(self->recording, event));
		}
		sl_apc_end_frame(self, start);
	}
}

static void begin(struct sl_apc_writer *self)
{
	struct sl_buffer *out = &self->file.pending;

	put_summary(self);
	SL_VEC_EACH(event, &self->recording->events) {
		const size_t start = begin_message(self, SL_APC_ATTR);

		sl_buffer_add(out, &event->attr, sizeof(event->attr));
		sl_apc_pack(out, sl_apc_key(self->recording, event));
		sl_apc_end_frame(self, start);
	}
	out->failed |= !sl_vec_extend(&dialect_of(self)->ids_sent, self->recording->events.count);
	put_new_ids(self);
}

static void note_cpu(struct sl_apc_writer *self, int cpu, bool online, uint64_t time)
{
	size_t start;

	put_new_ids(self);
	start = begin_message(self, online ? SL_APC_ONLINE : SL_APC_OFFLINE);
	sl_apc_pack(&self->file.pending, (int64_t)(time - self->started.raw));
	sl_apc_pack(&self->file.pending, cpu);
	sl_apc_end_frame(self, start);
}

static void put_value(struct sl_apc_writer *self, int cpu, const struct sl_perf_read *read)
{
	const struct sl_recorded_event *event = sl_apc_event_of(self, read->id);
	struct sl_buffer *out = &self->file.pending;
	size_t start;

	if (!event)
		return;
	start = begin_message(self, SL_APC_VALUES);
	sl_apc_pack(out, (int64_t)(sl_record_trailer_of(&read->header)->time - self->started.raw));
	sl_apc_pack(out, cpu);
	sl_apc_pack(out, sl_apc_key(self->recording, event));
	sl_apc_pack(out, (int64_t)read->value);
	sl_apc_pack(out, -1);
	sl_apc_end_frame(self, start);
}

static void put_words(struct sl_buffer *out, const void *start, size_t size)
{
	size_t count = size / sizeof(uint64_t);
	const uint8_t *words = start;
	uint8_t packed[64 * SL_APC_MAX_PACKED];

	while (count) {
		uint8_t *end = packed;

		for (; count && end + SL_APC_MAX_PACKED <= packed + sizeof(packed); count--) {
			end = sl_apc_pack_at(end, (int64_t)sl_load64(words));
			words += sizeof(uint64_t);
		}
		sl_buffer_add(out, packed, (size_t)(end - packed));
	}
}

/*
 * APC has no other place for a build ID. It goes where a kernel that is asked for it puts it. A
 * file that has none is known by its digest, and one that could not be read by an ID that no file
 * has.
 */
static void put_mapping(struct sl_apc_writer *self, struct sl_buffer *out,
			const struct sl_perf_mmap2 *mapping)
{
	const struct sl_kept_image *kept = &self->image;
	struct sl_build_id id = kept->build_id.size ? kept->build_id : kept->file.digest;
	struct sl_perf_mmap2 start = *mapping;

	start.offset -= kept->file.start;
	if (!id.size && kept->file.unread)
		id = sl_build_id_of_contents(mapping->name, strlen(mapping->name));
	if (id.size) {
		start.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		start.major = id.size; /* Clears the padding too. */
		memcpy(start.build_id, id.bytes, sizeof(start.build_id));
	} else if (start.header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		id = sl_build_id_from(start.build_id, start.build_id_size);
	}
	sl_apc_seal(self, mapping, id);
	put_words(out, &start, sizeof(start));
	put_words(out, mapping->name, mapping->header.size - sizeof(start));
}

static void put_record(struct sl_apc_writer *self, int cpu, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_READ)
		put_value(self, cpu, (const void *)record);
	else if (record->type == PERF_RECORD_MMAP2)
		put_mapping(self, &self->cpus.items[cpu], (const void *)record);
	else
		put_words(&self->cpus.items[cpu], record, record->size);
	sl_apc_check_buffer(self, cpu);
}

static void put_frame_header(struct sl_buffer *out, int cpu, size_t size)
{
	sl_apc_pack(out, SL_APC_DATA_FRAME);
	sl_apc_pack(out, cpu);
	sl_buffer_add32(out, (uint32_t)size);
}

static void free_dialect(struct sl_apc_writer *self)
{
	sl_vec_free(&dialect_of(self)->ids_sent);
}

const struct sl_apc_dialect sl_apc_perf_dialect = {
	.size = sizeof(struct perf_dialect),
	.record = put_record,
	.frame_header = put_frame_header,
	.begin = begin,
	.cpu = note_cpu,
	.free = free_dialect,
};
