/* The frames of the APC protocols that carry perf's own attrs and records. */
#include "capture/apc/reader.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>

#include "capture/perf/format.h"
#include "capture/proc_maps.h"

#define MAX_ATTR_SIZE 4096

/* Takes one message, whose code has been taken. False if it is not known or makes no sense. */
typedef bool message_reader(struct sl_apc_reader *reader, int64_t code, struct sl_scanner *frame);

static int take_int(struct sl_scanner *frame)
{
	return (int)sl_apc_unpack(frame);
}

static int shown(struct sl_scanner text)
{
	return (int)SL_MIN(text.left, PATH_MAX);
}

static bool is_text(struct sl_scanner text, const char *wanted)
{
	return text.left == strlen(wanted) && memcmp(text.at, wanted, text.left) == 0;
}

static void read_messages(struct sl_apc_reader *reader, struct sl_scanner *frame,
			  message_reader *read)
{
	while (frame->left && reader->status == SL_OK) {
		struct sl_scanner rest = *frame;
		const int64_t code = sl_apc_unpack(&rest);

		if (!read(reader, code, &rest) || rest.overrun)
			return;
		*frame = rest;
	}
}

/* The summary frame */

static bool read_summary(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	struct sl_scanner key;
	int64_t real, raw;

	if (!is_text(sl_apc_unpack_text(frame), SL_APC_CANARY)) {
		reader->status =
			sl_fail(reader->err, SL_E_FORMAT,
				"%s has had its line ends changed; copy it again, as binary",
				reader->capture->path);
		return false;
	}
	real = sl_apc_unpack(frame);
	sl_apc_unpack(frame);
	raw = sl_apc_unpack(frame);
	if (reader->protocol >= SL_APC_FIRST_FOURTH_CLOCK)
		sl_apc_unpack(frame);
	sl_apc_list(reader, "APC_SUMMARY protocol=%" PRIu64 " real_time=%" PRId64 " start=%" PRId64,
		    reader->protocol, real, raw);
	while ((key = sl_apc_unpack_text(frame)).left) {
		const struct sl_scanner value = sl_apc_unpack_text(frame);

		if (value.overrun)
			return false;
		sl_apc_list(reader, "APC_PROPERTY %.*s=%.*s", shown(key), key.at, shown(value),
			    value.at);
	}
	return true;
}

static bool read_summary_message(struct sl_apc_reader *reader, int64_t code,
				 struct sl_scanner *frame)
{
	struct sl_scanner name;
	int cpu, id;

	if (code == SL_APC_SUMMARY)
		return read_summary(reader, frame);
	cpu = take_int(frame);
	id = take_int(frame);
	name = sl_apc_unpack_text(frame);
	if (code != SL_APC_CORE_NAME || name.overrun)
		return false;
	sl_apc_list(reader, "APC_CORE cpu=%d id=%#x name=%.*s", cpu, id, shown(name), name.at);
	return true;
}

/* The frames of attrs */

static bool read_attr(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	struct sl_scanner fields = *frame;
	const uint32_t type = sl_take32(&fields), size = sl_take32(&fields);
	const uint8_t *attr = sl_take(frame, size);
	const int key = take_int(frame);

	if (frame->overrun || size < PERF_ATTR_SIZE_VER0 || size > MAX_ATTR_SIZE || size % 8)
		return false;
	sl_apc_list(reader, "APC_ATTR key=%#x type=%u config=%#" PRIx64, key, type,
		    sl_take64(&fields));
	sl_apc_add_event(reader, (uint32_t)key, attr, size);
	return true;
}

static void read_keys(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	for (int count = take_int(frame); count > 0 && !frame->overrun; count--) {
		const uint64_t id = (uint64_t)sl_apc_unpack(frame);
		const int key = take_int(frame);

		sl_apc_list(reader, "APC_KEY id=%" PRIu64 " key=%#x", id, key);
		sl_apc_add_id(reader, (uint32_t)key, id);
	}
}

static void read_maps(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	struct sl_perf_mmap2 mapping = { .header.misc = PERF_RECORD_MISC_USER };
	char *text, *rest, *line;

	mapping.pid = (uint32_t)take_int(frame);
	mapping.tid = (uint32_t)take_int(frame);
	rest = text = strdup(sl_take_text(frame));
	sl_apc_check_memory(reader, text);
	sl_apc_list(reader, "APC_MAPS pid=%u", mapping.pid);
	while ((line = strsep(&rest, "\n"))) {
		const char *path = sl_parse_maps_line(line, &mapping);

		if (path && mapping.protection & PROT_EXEC)
			sl_apc_add_mapping(reader, mapping, path);
	}
	free(text);
}

static void read_thread(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	const int pid = take_int(frame), tid = take_int(frame);
	const char *program = sl_take_text(frame), *name = sl_take_text(frame);

	sl_apc_list(reader, "APC_THREAD pid=%d tid=%d name=%s program=%s", pid, tid, name, program);
	sl_apc_add_thread(reader, (uint32_t)pid, (uint32_t)tid, name);
}

static void read_hotplug(struct sl_apc_reader *reader, struct sl_scanner *frame, const char *name)
{
	const int64_t time = sl_apc_unpack(frame);
	const int cpu = take_int(frame);

	sl_apc_list(reader, "%s cpu=%d time=%" PRId64, name, cpu, time);
}

static void read_values(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	const int64_t time = sl_apc_unpack(frame);
	int cpu;

	while ((cpu = take_int(frame)) != -1 && !frame->overrun) {
		const int key = take_int(frame);
		const int64_t value = sl_apc_unpack(frame);

		sl_apc_list(reader, "APC_COUNTER cpu=%d time=%" PRId64 " key=%#x value=%" PRId64,
			    cpu, time, key, value);
	}
}

static void read_kallsyms(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	const char *text = sl_take_text(frame);

	sl_apc_list(reader, "APC_KALLSYMS size=%zu", strlen(text));
	if (!reader->visit && reader->status == SL_OK)
		reader->status = sl_spool_add(&reader->kallsyms, text, strlen(text), reader->err);
}

/* Each letter of @fields is a packed integer (i), packed text (s) or text up to a NUL (z). */
static bool pass_over(struct sl_apc_reader *reader, int64_t code, struct sl_scanner *frame)
{
	static const struct {
		const char *name, *fields;
	} kinds[] = {
		[SL_APC_TRACEPOINT_FORMAT] = { "TRACEPOINT_FORMAT", "z" },
		[SL_APC_HEADER_PAGE] = { "HEADER_PAGE", "z" },
		[SL_APC_HEADER_EVENT] = { "HEADER_EVENT", "z" },
		[SL_APC_METRIC] = { "METRIC", "iiii" },
		[SL_APC_KERNEL_BUILD_ID] = { "KERNEL_BUILD_ID", "s" },
		[SL_APC_MODULE_BUILD_ID] = { "MODULE_BUILD_ID", "ss" },
	};

	if ((uint64_t)code >= SL_COUNT(kinds) || !kinds[code].name)
		return false;
	for (const char *field = kinds[code].fields; *field; field++) {
		if (*field == 'z')
			sl_take_text(frame);
		else if (*field == 's')
			sl_apc_unpack_text(frame);
		else
			sl_apc_unpack(frame);
	}
	sl_apc_list(reader, "APC_%s", kinds[code].name);
	return true;
}

static bool read_attrs_message(struct sl_apc_reader *reader, int64_t code, struct sl_scanner *frame)
{
	switch (code) {
	case SL_APC_ATTR:
		return read_attr(reader, frame);
	case SL_APC_KEYS:
		read_keys(reader, frame);
		return true;
	case SL_APC_MAPS:
		read_maps(reader, frame);
		return true;
	case SL_APC_THREAD:
		read_thread(reader, frame);
		return true;
	case SL_APC_ONLINE:
	case SL_APC_OFFLINE:
		read_hotplug(reader, frame, code == SL_APC_ONLINE ? "APC_ONLINE" : "APC_OFFLINE");
		return true;
	case SL_APC_VALUES:
		read_values(reader, frame);
		return true;
	case SL_APC_KALLSYMS:
		read_kallsyms(reader, frame);
		return true;
	default:
		return pass_over(reader, code, frame);
	}
}

/* The frames of data, in which the code of a message is the header of a record. */

static bool read_record(struct sl_apc_reader *reader, int64_t code, struct sl_scanner *frame)
{
	struct perf_event_header header;
	uint8_t *word;

	memcpy(&header, &code, sizeof(header));
	if (!header.type || header.type >= SL_RECORD_ATTR || !header.size || header.size % 8)
		return false;
	sl_apc_begin_record(reader, &header, sizeof(header));
	sl_buffer_add(&reader->record, NULL, header.size - sizeof(header));
	sl_apc_check_memory(reader, !reader->record.failed);
	if (reader->record.failed)
		return false;
	word = (uint8_t *)reader->record.data;
	for (size_t at = sizeof(header); at < header.size && !frame->overrun; at += 8)
		sl_store64(word + at, (uint64_t)sl_apc_unpack(frame));
	if (!frame->overrun)
		sl_apc_end_record(reader);
	return true;
}

static void read_data(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	const int cpu = take_int(frame);
	const uint32_t size = sl_take32(frame);

	sl_apc_list(reader, "APC_DATA cpu=%d size=%u", cpu, size);
	if (!reader->visit)
		read_messages(reader, frame, read_record);
}

void sl_apc_read_frame(struct sl_apc_reader *reader, struct sl_scanner *frame)
{
	const int type = take_int(frame);

	if (type == SL_APC_SUMMARY_FRAME) {
		read_messages(reader, frame, read_summary_message);
	} else if (type == SL_APC_ATTRS_FRAME) {
		take_int(frame);
		read_messages(reader, frame, read_attrs_message);
	} else if (type == SL_APC_DATA_FRAME) {
		read_data(reader, frame);
	} else {
		/* Polled counters, annotations and the like hold no samples. */
		sl_apc_list(reader, "APC_FRAME type=%d size=%zu", type, frame->left);
		frame->left = 0;
	}
}
