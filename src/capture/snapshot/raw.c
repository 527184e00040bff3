/* A bare dump of a trace sink, whose tracers and code are described by options. */
#include <stdio.h>
#include <strings.h>

#include "arch/coresight.h"
#include "arch/etm4.h"
#include "base/parse.h"
#include "capture/formats.h"
#include "capture/registers.h"
#include "capture/snapshot/bare.h"

/* The ETMv4 of a Cortex-A53, tracing context IDs and VMIDs. */
static const struct sl_trace_source usual_tracer = {
	.config = SL_TRCCONFIGR_CID | SL_TRCCONFIGR_VMID,
	.idr0 = 0x28000ea1,
	.idr1 = 0x4100f403,
	.idr2 = 0x488,
};

static enum sl_status parse_format(const char *name, enum sl_dump_format *format,
				   struct sl_error *err)
{
	static const char *const names[] = { [SL_DUMP_FRAMES] = "frames",
					     [SL_DUMP_STREAM] = "stream",
					     [SL_DUMP_PORT] = "port",
					     [SL_DUMP_DSTREAM] = "dstream" };

	for (*format = 0; *format < SL_COUNT(names); (*format)++)
		if (strcasecmp(name, names[*format]) == 0)
			return SL_OK;
	return sl_fail(err, SL_E_INVALID,
		       "--raw does not know '%s'; use frames, stream, port, dstream or spe", name);
}

static enum sl_status set_register(struct sl_trace_source *source, const char *setting,
				   struct sl_error *err)
{
	const char *equals = strchr(setting, '=');
	char name[32] = "";
	uint32_t *field;
	uint64_t value;

	if (!equals || sscanf(setting, " %31[A-Za-z0-9]", name) != 1)
		return sl_fail(err, SL_E_INVALID, "'%s' sets no register; write NAME=VALUE",
			       setting);
	field = sl_source_register(source, name);
	if (!field)
		return sl_fail(
			err, SL_E_INVALID,
			"decoding does not use a register %s; give TRCCONFIGR, TRCTRACEIDR, "
			"TRCIDR0, 1, 2 and 8 and TRCDEVARCH, or else ETMCR, ETMTRACEIDR, ETMCCER "
			"and ETMIDR",
			name);
	SL_TRY(sl_parse_number(equals + 1, &value, err));
	*field = (uint32_t)value;
	return SL_OK;
}

static enum sl_status describe_tracer(const struct sl_read_options *options,
				      struct sl_trace_source *source, struct sl_error *err)
{
	*source = usual_tracer;
	if (options->registers.count && strncasecmp(options->registers.items[0], "ETM", 3) == 0)
		*source = (struct sl_trace_source){ .protocol = SL_PROTOCOL_ETM3 };
	SL_VEC_EACH(setting, &options->registers)
		SL_TRY(set_register(source, *setting, err));
	if (source->protocol == SL_PROTOCOL_ETM3)
		source->protocol = sl_etm3_protocol(source->idr1);
	sl_settle_protocol(source);
	if (source->trace_id > SL_TRACE_ID_LAST)
		return sl_fail(err, SL_E_INVALID, "%#x is not a trace ID; they go up to %#x",
			       source->trace_id, SL_TRACE_ID_LAST);
	return SL_OK;
}

/* With no ID given, whichever IDs the frames hold are decoded alike. */
static enum sl_status add_tracers(struct sl_capture *capture, struct sl_trace_source source,
				  bool framed, struct sl_error *err)
{
	uint32_t last = source.trace_id || !framed ? source.trace_id : SL_TRACE_ID_LAST;
	struct sl_captured_tracer tracer = { source, .cpu = SL_NO_CPU,
					     .memory = sl_bare_memory(capture, 0) };

	if (framed && !source.trace_id)
		tracer.source.trace_id = SL_TRACE_ID_FIRST;
	for (; tracer.source.trace_id <= last; tracer.source.trace_id++)
		if (!sl_vec_push(&capture->tracers, tracer))
			return sl_fail_memory(err);
	return SL_OK;
}

static enum sl_status open_raw(struct sl_capture *capture, const struct sl_read_options *options,
			       struct sl_error *err)
{
	enum sl_dump_format format;
	struct sl_trace_source source;

	SL_TRY(parse_format(options->raw, &format, err));
	SL_TRY(describe_tracer(options, &source, err));
	SL_TRY(sl_bare_open_dump(capture, options, err));
	SL_TRY(add_tracers(capture, source, format != SL_DUMP_STREAM, err));
	return sl_bare_add_buffer(capture, capture->file, format, 0, err);
}

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	(void)capture;
	return options->raw != NULL;
}

const struct sl_capture_format sl_raw_format = {
	.name = "bare dump",
	.recognises = recognises,
	.open = open_raw,
};
