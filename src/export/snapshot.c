/*
 * An Arm debugger snapshot folder, as trc_pkt_lister reads. It has one memory for all time, so
 * where different code ran at one address, the busiest gets it.
 */
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/queries/footprint.h"
#include "arch/coresight.h"
#include "base/output.h"
#include "capture/registers.h"
#include "export/destination.h"
#include "export/formats.h"
#include "image/reach.h"

struct writer {
	const struct sl_capture *capture;
	const struct sl_footprint *footprint;
	struct sl_output_folder folder;
	struct sl_buffer dumps; /* The sections that every core's file ends with. */
	struct sl_buffer devices, buffers, buffer_sections, source_buffers, core_sources;
	struct sl_map written; /* The names of the files of images and buffers. */
};

static enum sl_status write_file(struct writer *writer, const char *name, const void *bytes,
				 size_t size, struct sl_error *err)
{
	FILE *stream;

	SL_TRY(sl_output_folder_add(&writer->folder, name, &stream, err));
	fwrite(bytes, 1, size, stream);
	return SL_OK;
}

SL_PRINTF(4, 5)
static enum sl_status write_text(struct writer *writer, const char *name, struct sl_error *err,
				 const char *format, ...)
{
	va_list values;
	FILE *stream;

	SL_TRY(sl_output_folder_add(&writer->folder, name, &stream, err));
	va_start(values, format);
	vfprintf(stream, format, values);
	va_end(values);
	return SL_OK;
}

static enum sl_status is_first_time(struct writer *writer, const char *file, bool *first,
				    struct sl_error *err)
{
	struct sl_map_entry *entry = sl_map_insert_key(&writer->written, sl_text_key(file));

	if (!entry)
		return sl_fail_memory(err);
	*first = !entry->value++;
	return SL_OK;
}

/* The name comes from the capture, so only harmless characters are kept. */
static void name_dump(const struct sl_image *image, const char *prefix, char name[NAME_MAX])
{
	snprintf(name, NAME_MAX, "%s-%.100s", prefix, image->name);
	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(".-+", *at))
			*at = '_';
}

/* A program is copied whole, so that its symbols come along. */
static enum sl_status write_dump(struct writer *writer, const struct sl_mapping *code,
				 size_t number, struct sl_error *err)
{
	const struct sl_file *file = &code->image->parts[SL_PART_PROGRAM];
	bool in_file = (uintptr_t)code->patch - (uintptr_t)file->data < file->size, first = true;
	struct sl_file bytes =
		in_file ? *file : (struct sl_file){ code->patch, code->end - code->start };
	char prefix[32], name[NAME_MAX];

	if (in_file && !sl_reach_may_copy(code->image, SL_PART_PROGRAM))
		return SL_OK;
	snprintf(prefix, sizeof(prefix), in_file ? "%zu" : "memory%zu",
		 in_file ? code->image->index : number);
	name_dump(code->image, prefix, name);
	if (in_file)
		SL_TRY(is_first_time(writer, name, &first, err));
	sl_buffer_printf(
		&writer->dumps,
		"\n[dump%zu]\nfile=%s\naddress=%#" PRIx64 "\nlength=%#" PRIx64 "\noffset=%#tx\n",
		number, name, code->start, code->end - code->start, code->patch - bytes.data);
	return first ? write_file(writer, name, bytes.data, bytes.size, err) : SL_OK;
}

static enum sl_status write_dumps(struct writer *writer, struct sl_error *err)
{
	const struct sl_footprint *footprint = writer->footprint;
	const struct sl_mapping *code;
	size_t number = 0;

	for (uint64_t at = 0;
	     (code = sl_address_space_from(&footprint->address_spaces, footprint->code, at));
	     at = code->end)
		SL_TRY(write_dump(writer, code, number++, err));
	return sl_buffer_check(&writer->dumps, err);
}

static bool is_raw(const struct sl_capture *capture, uint32_t stream)
{
	SL_VEC_EACH(piece, &capture->pieces)
		if (piece->framing == SL_FRAMING_NONE && piece->origin == stream)
			return true;
	return false;
}

/* Fragments open with a sync, so they can follow each other. A barrier marks a loss. */
static void write_fragments(const struct sl_capture *capture, enum sl_framing framing,
			    uint32_t origin, FILE *stream)
{
	static const uint32_t barrier[] = { SL_FRAME_SYNC, SL_FRAME_SYNC, SL_FRAME_SYNC,
					    SL_FRAME_SYNC };
	static const uint8_t zeroes[SL_FRAME_SIZE];
	uint64_t size = 0;

	SL_VEC_EACH(piece, &capture->pieces) {
		if (piece->framing != framing || piece->origin != origin)
			continue;
		if (framing == SL_FRAMING_MEMORY && !piece->continues) {
			size += fwrite(zeroes, 1, sl_round_up(size, SL_FRAME_SIZE) - size, stream);
			if (piece->after_loss &&
			    (piece->size < sizeof(barrier) ||
			     memcmp(piece->data, barrier, sizeof(barrier)) != 0))
				fwrite(barrier, 1, sizeof(barrier), stream);
		}
		if (piece->size)
			size += fwrite(piece->data, 1, piece->size, stream);
	}
}

/* Puts the tracer's buffer into the folder, unless another tracer shares it and already has. */
static enum sl_status write_buffer(struct writer *writer, uint32_t stream, struct sl_error *err)
{
	bool raw = is_raw(writer->capture, stream), first;
	uint32_t origin = raw ? stream : writer->capture->tracers.items[stream].source.sink;
	char name[32], file[64];
	FILE *out;

	snprintf(name, sizeof(name), "%s_%u", raw ? "stream" : "sink", origin);
	snprintf(file, sizeof(file), "%s.bin", name);
	sl_buffer_printf(&writer->source_buffers, "tracer_%u=%s\n", stream, name);
	SL_TRY(is_first_time(writer, file, &first, err));
	if (!first)
		return SL_OK;
	sl_buffer_printf(&writer->buffers, "%s%s", writer->buffers.size ? "," : "", name);
	sl_buffer_printf(&writer->buffer_sections, "\n[%s]\nname=%s\nfile=%s\nformat=%s\n", name,
			 name, file, raw ? "source_data" : "coresight");
	SL_TRY(sl_output_folder_add(&writer->folder, file, &out, err));
	write_fragments(writer->capture, raw ? SL_FRAMING_NONE : SL_FRAMING_MEMORY, origin, out);
	return SL_OK;
}

static enum sl_status write_tracer(struct writer *writer, uint32_t stream, struct sl_error *err)
{
	static const char *const types[] = { [SL_PROTOCOL_ETM4] = "ETM4",
					     [SL_PROTOCOL_ETE] = "ETE",
					     [SL_PROTOCOL_ETM3] = "ETM3.5",
					     [SL_PROTOCOL_PTM] = "PTM1.1" };
	struct sl_trace_source source = writer->capture->tracers.items[stream].source;
	const char *name;
	char file[32];
	uint32_t value;
	FILE *out;

	source.trace_id = SL_MAX(source.trace_id, SL_TRACE_ID_FIRST);
	snprintf(file, sizeof(file), "tracer_%u.ini", stream);
	sl_buffer_printf(&writer->devices, "tracer%u=%s\n", stream, file);
	SL_TRY(sl_output_folder_add(&writer->folder, file, &out, err));
	fprintf(out, "[device]\nname=tracer_%u\nclass=trace_source\ntype=%s\n\n[regs]\n", stream,
		types[source.protocol]);
	for (size_t i = 0; (name = sl_source_register_at(&source, i, &value)); i++)
		fprintf(out, "%s=0x%08x\n", name, value);
	return SL_OK;
}

static enum sl_status write_core(struct writer *writer, uint32_t stream, struct sl_error *err)
{
	const struct sl_captured_tracer *tracer = &writer->capture->tracers.items[stream];
	bool is_64_bit = tracer->source.protocol == SL_PROTOCOL_ETM4 ||
			 tracer->source.protocol == SL_PROTOCOL_ETE;
	uint32_t cpu = tracer->cpu == SL_NO_CPU ? stream : (uint32_t)tracer->cpu;
	char file[32];

	snprintf(file, sizeof(file), "core_%u.ini", stream);
	sl_buffer_printf(&writer->devices, "core%u=%s\n", stream, file);
	sl_buffer_printf(&writer->core_sources, "cpu_%u=tracer_%u\n", cpu, stream);
	return write_text(writer, file, err,
			  "[device]\nname=cpu_%u\nclass=core\ntype=%s\n\n[regs]\n%s", cpu,
			  is_64_bit ? "ARM-AA64" : "Cortex-A15", sl_buffer_text(&writer->dumps));
}

static enum sl_status write_lists(struct writer *writer, struct sl_error *err)
{
	if (writer->devices.failed || writer->buffers.failed || writer->buffer_sections.failed ||
	    writer->source_buffers.failed || writer->core_sources.failed)
		return sl_fail_memory(err);
	SL_TRY(write_text(
		writer, "snapshot.ini", err,
		"[snapshot]\nversion=1.0\n\n[device_list]\n%s\n[trace]\nmetadata=trace.ini\n",
		sl_buffer_text(&writer->devices)));
	return write_text(
		writer, "trace.ini", err,
		"[trace_buffers]\nbuffers=%s\n%s\n[source_buffers]\n%s\n[core_trace_sources]\n%s",
		sl_buffer_text(&writer->buffers), sl_buffer_text(&writer->buffer_sections),
		sl_buffer_text(&writer->source_buffers), sl_buffer_text(&writer->core_sources));
}

/* Gaps of other causes show in the trace itself, and a missing image may yet be supplied. */
static enum sl_status write_facts(struct writer *writer, struct sl_error *err)
{
	const struct sl_account *account = &writer->footprint->account;
	uint32_t reasons = sl_account_reasons(account);
	sl_facts facts = { 0 };
	FILE *stream = NULL;
	enum sl_status status;

	if (!account->total.gaps[SL_GAP_LOST])
		reasons &= ~SL_BIT(SL_REASON_GAPS) | account->stated.reasons;
	status = sl_account_facts(account, reasons, &facts, err);
	if (status == SL_OK)
		status = sl_output_folder_add(&writer->folder, SL_FACTS_FILE, &stream, err);
	if (status == SL_OK) {
		fputs("[facts]\n" SL_FACT_EXPORTED "=1\n", stream);
		SL_VEC_EACH(fact, &facts)
			fprintf(stream, "%s=%s\n", fact->name, fact->value);
	}
	sl_facts_free(&facts);
	return status;
}

static enum sl_status write_files(struct writer *writer, struct sl_error *err)
{
	SL_TRY(write_dumps(writer, err));
	SL_VEC_EACH(stream, &writer->footprint->streams) {
		SL_TRY(write_buffer(writer, *stream, err));
		SL_TRY(write_tracer(writer, *stream, err));
		SL_TRY(write_core(writer, *stream, err));
	}
	SL_TRY(write_facts(writer, err));
	return write_lists(writer, err);
}

static enum sl_status write_folder(struct writer *writer, const char *path, struct sl_error *err)
{
	struct sl_buffer *texts[] = { &writer->dumps,	       &writer->devices,
				      &writer->buffers,	       &writer->buffer_sections,
				      &writer->source_buffers, &writer->core_sources };
	enum sl_status status;

	writer->folder.path = path;
	status = write_files(writer, err);
	if (status == SL_OK)
		status = sl_inputs_check(&writer->capture->system.images->inputs, err);
	if (status == SL_OK)
		status = sl_output_folder_commit(&writer->folder, err);
	sl_output_folder_free(&writer->folder);
	for (size_t i = 0; i < SL_COUNT(texts); i++)
		sl_buffer_free(texts[i]);
	sl_map_free(&writer->written);
	return status;
}

static enum sl_status write_capture(struct sl_export *request, struct sl_capture *capture,
				    struct sl_footprint *footprint, struct sl_error *err)
{
	struct writer writer = { .capture = capture, .footprint = footprint };

	if (capture->samples && !capture->pieces.count)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s holds samples, and a snapshot holds only trace; try --format bundle",
			capture->path);
	SL_TRY(sl_footprint_find(footprint, capture, request->input, err));
	/* Packets are worth listing even where no code could be found for them. */
	if (!footprint->streams.count)
		SL_TRY(sl_account_check(&footprint->account, err));
	SL_TRY(sl_export_check_reach(request, &footprint->account, true, err));
	SL_TRY(write_folder(&writer, request->output, err));
	sl_export_note_losses(request, &footprint->account);
	if (footprint->contested)
		sl_warn(request->input->log,
			"a snapshot has one memory, and other code ran where it has %s; "
			"choose a process with --pid, or a stretch with --time",
			footprint->contested->name);
	request->lost |= footprint->contested != NULL;
	return SL_OK;
}

static enum sl_status write_snapshot(struct sl_export *request, struct sl_error *err)
{
	struct sl_footprint footprint = { 0 };
	struct sl_capture *capture;
	enum sl_status status;

	if (strcmp(request->output, "-") == 0)
		return sl_fail(err, SL_E_INVALID, "a snapshot is a folder; give -o its name");
	SL_TRY(sl_capture_open(request->input->paths[0], &request->input->read, &capture, err));
	status = write_capture(request, capture, &footprint, err);
	sl_footprint_free(&footprint);
	sl_capture_close(capture);
	return status;
}

const struct sl_export_format sl_export_snapshot = {
	.name = "snapshot",
	.summary = "an Arm debugger snapshot folder, for trc_pkt_lister",
	.one_capture = true,
	.write = write_snapshot,
};
