/*
 * Arm debugger snapshots: a folder in which snapshot.ini lists one .ini file for each core and
 * tracer, and names another that ties tracers to cores and to buffers.
 */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "arch/coresight.h"
#include "base/cpuset.h"
#include "base/ini.h"
#include "base/parse.h"
#include "capture/formats.h"
#include "capture/limits.h"
#include "capture/registers.h"
#include "capture/snapshot/bare.h"
#include "capture/snapshot/memory.h"

#define MAX_DEVICES	1024
#define MAX_BUFFERS	4096
#define MAX_INI_BYTES	(64 * SL_MIB)
#define MAX_SETTINGS	SL_BIT(20)
#define CORELESS_MEMORY INT32_MAX /* What --image gives to the tracers that have no core. */
#define NO_SINK		UINT32_MAX

struct device {
	struct sl_ini ini;
	const char *name;
	bool is_core;
	int32_t index, cpu; /* Of a core: its place among the cores, and its number. */
};

struct buffer {
	const struct sl_ini_entry *file;
	const char *name;
};

struct snapshot {
	struct sl_capture *capture;
	char folder[PATH_MAX];
	struct sl_ini index, trace;
	SL_VEC(struct device) devices;
	SL_VEC(struct buffer) buffers;
	struct sl_map buffer_named; /* By name_key(): an index, from 1. */
	struct sl_buffer key;
	int32_t cores;
	size_t ini_bytes, settings; /* Of all the files, of which one may be listed many times. */
};

static enum sl_status read_ini(struct snapshot *snapshot, const char *name, struct sl_ini *ini,
			       struct sl_error *err)
{
	const char *whole = snapshot->capture->path;
	char path[PATH_MAX];

	sl_ini_path(snapshot->folder, name, path);
	SL_TRY(sl_capture_check_reach(snapshot->capture, snapshot->folder, path, err));
	SL_TRY(sl_ini_read(&snapshot->capture->system.images->inputs, path, ini, err));
	snapshot->ini_bytes += ini->text.size;
	snapshot->settings += ini->entries.count;
	SL_TRY(sl_check_limit(whole, snapshot->ini_bytes, MAX_INI_BYTES, "bytes of .ini files",
			      err));
	return sl_check_limit(whole, snapshot->settings, MAX_SETTINGS, "settings", err);
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* False for a device that is no tracer. */
static bool protocol_of(const struct device *device, enum sl_protocol *protocol)
{
	static const struct {
		const char *type;
		enum sl_protocol protocol;
	} types[] = {
		{ "ETM4", SL_PROTOCOL_ETM4 },	{ "ETMv4", SL_PROTOCOL_ETM4 },
		{ "ETE", SL_PROTOCOL_ETE },	{ "ETM3", SL_PROTOCOL_ETM3 },
		{ "ETMv3", SL_PROTOCOL_ETM3 },	{ "PTM", SL_PROTOCOL_PTM },
		{ "PFT", SL_PROTOCOL_PTM },	{ "STM", SL_PROTOCOL_NO_FLOW },
		{ "ITM", SL_PROTOCOL_NO_FLOW },
	};

	for (size_t i = 0; i < SL_COUNT(types); i++) {
		*protocol = types[i].protocol;
		if (starts_with(sl_ini_text(&device->ini, "device", "type", ""), types[i].type))
			return true;
	}
	*protocol = SL_PROTOCOL_NO_FLOW;
	return strcasecmp(sl_ini_text(&device->ini, "device", "class", ""), "trace_source") == 0;
}

/* Only names like cpu_3 give a number. Others, like Cortex-A15_0, count within their cluster. */
static int32_t number_of(const struct device *core)
{
	const char *digits = core->name + strcspn(core->name, "0123456789");
	uint64_t number;

	if (starts_with(core->name, "cpu") && sl_parse_number(digits, &number, NULL) == SL_OK &&
	    number < SL_MAX_CPUS)
		return (int32_t)number;
	return core->index;
}

static enum sl_status add_device(struct snapshot *snapshot, const char *file, struct sl_error *err)
{
	enum sl_protocol protocol;
	struct device *device;

	SL_TRY(sl_check_limit(snapshot->index.path, snapshot->devices.count + 1, MAX_DEVICES,
			      "devices", err));
	if (!sl_vec_extend(&snapshot->devices, snapshot->devices.count + 1))
		return sl_fail_memory(err);
	device = sl_vec_last(&snapshot->devices);
	SL_TRY(read_ini(snapshot, file, &device->ini, err));
	device->name = sl_ini_text(&device->ini, "device", "name", file);
	device->is_core =
		!protocol_of(device, &protocol) &&
		strcasecmp(sl_ini_text(&device->ini, "device", "class", "core"), "core") == 0;
	device->index = snapshot->cores;
	device->cpu = number_of(device);
	snapshot->cores += device->is_core;
	return SL_OK;
}

/* Names match in any case. The key is good until the next call. */
static struct sl_key name_key(struct snapshot *snapshot, const char *name, size_t size)
{
	struct sl_buffer *key = &snapshot->key;

	sl_buffer_clear(key);
	sl_buffer_add(key, name, size);
	for (size_t i = 0; i < key->size; i++)
		key->data[i] = (char)tolower((unsigned char)key->data[i]);
	return (struct sl_key){ sl_buffer_text(key), key->size };
}

static bool note_buffer(struct snapshot *snapshot, const struct sl_ini_entry *file)
{
	const char *name = sl_ini_text_beside(&snapshot->trace, file, "name", file->section);
	struct sl_map_entry *entry =
		sl_map_insert_key(&snapshot->buffer_named, name_key(snapshot, name, strlen(name)));

	if (entry && !entry->value)
		entry->value = snapshot->buffers.count + 1;
	return entry && sl_vec_push(&snapshot->buffers, (struct buffer){ file, name });
}

/* Every section that names a file is a buffer, so the list of them may be left out. */
static enum sl_status list_buffers(struct snapshot *snapshot, struct sl_error *err)
{
	const struct sl_ini *trace = &snapshot->trace;
	const char *listed = sl_ini_text(trace, "trace_buffers", "buffers", NULL);
	size_t files = 0;

	SL_VEC_EACH(entry, &trace->entries) {
		if (strcasecmp(entry->key, "file") != 0)
			continue;
		SL_TRY(sl_check_limit(trace->path, ++files, MAX_BUFFERS, "buffers", err));
		if ((!listed || sl_ini_lists(listed, entry->section)) &&
		    !note_buffer(snapshot, entry))
			return sl_fail_memory(err);
	}
	if (!snapshot->buffers.count)
		return sl_fail(err, SL_E_FORMAT,
			       "%s names no trace buffer; add a section with file=", trace->path);
	return SL_OK;
}

static uint32_t sink_of(struct snapshot *snapshot, const struct device *tracer)
{
	const char *list = sl_ini_text(&snapshot->trace, "source_buffers", tracer->name, "");
	uint32_t first = NO_SINK;
	struct sl_ini_item name;

	while (sl_ini_take_item(&list, &name)) {
		const struct sl_map_entry *buffer = sl_map_find_key(
			&snapshot->buffer_named, name_key(snapshot, name.text, name.size));

		if (buffer)
			first = SL_MIN(first, (uint32_t)buffer->value - 1);
	}
	/* With one buffer, and nothing said about any tracer, there is no doubt. */
	SL_VEC_EACH(entry, &snapshot->trace.entries)
		if (sl_ini_is_in(entry, "source_buffers"))
			return first;
	return snapshot->buffers.count == 1 ? 0 : NO_SINK;
}

static const struct device *core_named(const struct snapshot *snapshot, const char *name)
{
	SL_VEC_EACH(core, &snapshot->devices)
		if (core->is_core && (!name || strcasecmp(core->name, name) == 0))
			return core;
	return NULL;
}

/* NULL if nothing says which it is. */
static enum sl_status find_core(const struct snapshot *snapshot, const struct device *tracer,
				const struct device **core, struct sl_error *err)
{
	*core = snapshot->cores == 1 ? core_named(snapshot, NULL) : NULL;
	SL_VEC_EACH(entry, &snapshot->trace.entries) {
		if (!sl_ini_is_in(entry, "core_trace_sources") ||
		    !sl_ini_lists(entry->value, tracer->name))
			continue;
		*core = core_named(snapshot, entry->key);
		if (*core || !snapshot->cores)
			break;
		return sl_fail(err, SL_E_FORMAT,
			       "%s, line %u: no core is called %s; use the name= of a core's file",
			       snapshot->trace.path, entry->line, entry->key);
	}
	return SL_OK;
}

/* A key is a name, and perhaps remarks in brackets: TRCIDR0(0x078). */
static enum sl_status read_register(const struct sl_ini *ini, const struct sl_ini_entry *entry,
				    struct sl_trace_source *source, struct sl_error *err)
{
	const uint32_t software_id = SL_BITS(22, 16);
	char name[32] = "";
	uint64_t value = 0;
	uint32_t *field;
	bool is_control;

	sscanf(entry->key, "%31[A-Za-z0-9_]", name);
	is_control = strcasecmp(name, "STMTCSR") == 0 || strcasecmp(name, "ITMTCR") == 0;
	field = is_control ? &source->trace_id : sl_source_register(source, name);
	if (!field)
		return SL_OK;
	SL_TRY(sl_ini_number(ini, entry, &value, err));
	*field = is_control ? SL_GET(software_id, (uint32_t)value) : (uint32_t)value;
	return SL_OK;
}

static enum sl_status add_tracer(struct snapshot *snapshot, const struct device *device,
				 struct sl_error *err)
{
	struct sl_capture *capture = snapshot->capture;
	const struct device *core;
	struct sl_captured_tracer tracer = { .cpu = SL_NO_CPU };
	struct sl_trace_source *source = &tracer.source;

	if (!protocol_of(device, &source->protocol))
		return SL_OK;
	source->sink = sink_of(snapshot, device);
	if (source->sink == NO_SINK)
		return SL_OK;
	SL_TRY(find_core(snapshot, device, &core, err));
	SL_VEC_EACH(entry, &device->ini.entries)
		if (sl_ini_is_in(entry, "regs"))
			SL_TRY(read_register(&device->ini, entry, source, err));
	source->trace_id &= SL_BITS(6, 0);
	if (source->trace_id > SL_TRACE_ID_LAST)
		source->trace_id = SL_TRACE_ID_NULL;
	sl_settle_protocol(source);
	if (core && source->protocol != SL_PROTOCOL_NO_FLOW) {
		tracer.cpu = core->cpu;
		sl_snapshot_give_memory(capture, core->index, &tracer);
	} else if (source->protocol != SL_PROTOCOL_NO_FLOW) {
		tracer.memory = sl_bare_memory(capture, CORELESS_MEMORY);
	}
	if (!sl_vec_push(&capture->tracers, tracer))
		return sl_fail_memory(err);
	return sl_capture_set_text(&sl_vec_last(&capture->tracers)->name, device->name, SIZE_MAX,
				   err);
}

static enum sl_status format_of(const struct snapshot *snapshot, const struct buffer *buffer,
				enum sl_dump_format *format, struct sl_error *err)
{
	const char *name =
		sl_ini_text_beside(&snapshot->trace, buffer->file, "format", "coresight");

	if (strcasecmp(name, "coresight") == 0)
		*format = SL_DUMP_FRAMES;
	else if (strcasecmp(name, "source_data") == 0)
		*format = SL_DUMP_STREAM;
	else if (strcasecmp(name, "dstream_coresight") == 0)
		*format = SL_DUMP_DSTREAM;
	else
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s: buffer %s has the format '%s'; use coresight, source_data or "
			       "dstream_coresight",
			       snapshot->trace.path, buffer->name, name);
	return SL_OK;
}

static enum sl_status add_buffer(struct snapshot *snapshot, uint32_t sink, const char *path,
				 struct sl_error *err)
{
	struct sl_capture *capture = snapshot->capture;
	const struct buffer *buffer = &snapshot->buffers.items[sink];
	enum sl_dump_format format;
	uint32_t stream = 0;
	struct sl_file file;

	SL_TRY(format_of(snapshot, buffer, &format, err));
	while (stream < capture->tracers.count &&
	       capture->tracers.items[stream].source.sink != sink)
		stream++;
	if (stream == capture->tracers.count && format == SL_DUMP_STREAM)
		return SL_OK;
	SL_TRY(sl_capture_check_reach(capture, snapshot->folder, path, err));
	/* Only the decoder reads a buffer, unless it must be filtered first. */
	SL_TRY(sl_inputs_map_trace(&capture->system.images->inputs, path,
				   format == SL_DUMP_DSTREAM ? NULL : sl_copy_leave_out, &file,
				   err));
	SL_TRY(sl_capture_keep(capture, file, err));
	return sl_bare_add_buffer(capture, file, format, format == SL_DUMP_STREAM ? stream : sink,
				  err);
}

static enum sl_status refuse_buffer(const struct snapshot *snapshot, const char *wanted,
				    struct sl_error *err)
{
	struct sl_buffer names = { 0 };

	SL_VEC_EACH(buffer, &snapshot->buffers)
		sl_buffer_printf(&names, "%s%s", names.size ? ", " : "", buffer->name);
	sl_error_set(err, SL_E_INVALID, 0, "%s has no buffer '%s'; it has %s",
		     snapshot->capture->path, wanted, sl_buffer_text(&names));
	sl_buffer_free(&names);
	return SL_E_INVALID;
}

/* A file that was left out of a copy costs only its own trace, if there is any other. */
static enum sl_status add_buffers(struct snapshot *snapshot, const char *wanted,
				  struct sl_error *err)
{
	struct sl_capture *capture = snapshot->capture;
	struct sl_error missing = { 0 };
	bool found = false;

	for (uint32_t sink = 0; sink < snapshot->buffers.count; sink++) {
		const struct buffer *buffer = &snapshot->buffers.items[sink];
		char path[PATH_MAX];

		if (wanted && strcasecmp(wanted, buffer->name) != 0)
			continue;
		found = true;
		if (access(sl_ini_path(snapshot->folder, buffer->file->value, path), F_OK) == 0)
			SL_TRY(add_buffer(snapshot, sink, path, err));
		else
			sl_error_set_errno(&missing, "cannot read %s", path);
	}
	capture->losses.cut = missing.message[0];
	if (capture->losses.cut && !capture->pieces.count)
		return sl_fail(err, SL_E_NOT_FOUND, "%s", missing.message);
	return found ? SL_OK : refuse_buffer(snapshot, wanted, err);
}

static enum sl_status refuse_untied(const struct snapshot *snapshot, struct sl_error *err)
{
	enum sl_protocol protocol;

	SL_VEC_EACH(device, &snapshot->devices)
		if (protocol_of(device, &protocol))
			return sl_fail(
				err, SL_E_FORMAT,
				"%s ties no tracer to a buffer; put a line like %s=%s under [source_buffers]",
				snapshot->trace.path, device->name,
				snapshot->buffers.items[0].name);
	return sl_fail(err, SL_E_FORMAT, "%s lists no tracer; add its file under [device_list]",
		       snapshot->index.path);
}

static enum sl_status check_version(const struct snapshot *snapshot, struct sl_error *err)
{
	const char *version = sl_ini_text(&snapshot->index, "snapshot", "version", "1");

	if (strtoul(version, NULL, 10) > 1)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is a snapshot of version %s; try a newer Sightline",
			       snapshot->capture->path, version);
	return SL_OK;
}

static enum sl_status read_facts(struct snapshot *snapshot, struct sl_error *err)
{
	struct sl_ini ini = { 0 };
	char path[PATH_MAX];
	enum sl_status status;

	if (access(sl_ini_path(snapshot->folder, SL_FACTS_FILE, path), F_OK) != 0 &&
	    errno == ENOENT)
		return SL_OK;
	status = read_ini(snapshot, SL_FACTS_FILE, &ini, err);
	SL_VEC_EACH(entry, &ini.entries)
		if (status == SL_OK && sl_ini_is_in(entry, "facts"))
			status = sl_facts_add(&snapshot->capture->facts, entry->key, entry->value,
					      err);
	sl_ini_free(&ini);
	return status;
}

static enum sl_status read_snapshot(struct snapshot *snapshot,
				    const struct sl_read_options *options, struct sl_error *err)
{
	const char *buffer = options->buffer;

	SL_TRY(read_ini(snapshot, "snapshot.ini", &snapshot->index, err));
	SL_TRY(check_version(snapshot, err));
	SL_TRY(read_ini(snapshot, sl_ini_text(&snapshot->index, "trace", "metadata", "trace.ini"),
			&snapshot->trace, err));
	SL_TRY(read_facts(snapshot, err));
	SL_TRY(list_buffers(snapshot, err));
	SL_VEC_EACH(entry, &snapshot->index.entries)
		if (sl_ini_is_in(entry, "device_list") && entry->value[0])
			SL_TRY(add_device(snapshot, entry->value, err));
	SL_VEC_EACH(device, &snapshot->devices)
		if (device->is_core)
			SL_TRY(sl_snapshot_map_dumps(snapshot->capture, snapshot->folder,
						     &device->ini, device->index, options, err));
	SL_VEC_EACH(image, &options->raw_images)
		SL_TRY(sl_bare_add_image(snapshot->capture, CORELESS_MEMORY, *image, err));
	SL_TRY(sl_system_settle(&snapshot->capture->system, SL_END_OF_TIME, err));
	SL_VEC_EACH(device, &snapshot->devices)
		SL_TRY(add_tracer(snapshot, device, err));
	SL_TRY(sl_buffer_check(&snapshot->key, err));
	if (!snapshot->capture->tracers.count)
		return refuse_untied(snapshot, err);
	if (buffer && snapshot->buffers.count > 1)
		SL_TRY(sl_facts_add(&snapshot->capture->facts, SL_FACT_PARTIAL,
				    sl_reason_name(SL_REASON_SELECTION), err));
	return add_buffers(snapshot, buffer, err);
}

/* The folder may also be named by its snapshot.ini. */
static void find_folder(const struct sl_capture *capture, char folder[PATH_MAX])
{
	int length = (int)(sl_path_name(capture->path) - capture->path);

	if (!capture->file.size)
		snprintf(folder, PATH_MAX, "%s", capture->path);
	else
		snprintf(folder, PATH_MAX, "%.*s.", length, capture->path);
}

static enum sl_status open_snapshot(struct sl_capture *capture,
				    const struct sl_read_options *options, struct sl_error *err)
{
	struct snapshot snapshot = { .capture = capture };
	enum sl_status status;

	capture->bare = true;
	find_folder(capture, snapshot.folder);
	status = read_snapshot(&snapshot, options, err);
	SL_VEC_EACH(device, &snapshot.devices)
		sl_ini_free(&device->ini);
	sl_vec_free(&snapshot.devices);
	sl_vec_free(&snapshot.buffers);
	sl_map_free(&snapshot.buffer_named);
	sl_buffer_free(&snapshot.key);
	sl_ini_free(&snapshot.trace);
	sl_ini_free(&snapshot.index);
	return status;
}

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	char path[PATH_MAX];

	(void)options;
	if (capture->file.size)
		return strcasecmp(sl_path_name(capture->path), "snapshot.ini") == 0;
	return access(sl_ini_path(capture->path, "snapshot.ini", path), F_OK) == 0;
}

const struct sl_capture_format sl_snapshot_format = {
	.name = "snapshot folder",
	.recognises = recognises,
	.open = open_snapshot,
};
