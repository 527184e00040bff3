/* The records of a perf.data file as text, one line each. */
#include <inttypes.h>

#include "capture/perf/reader.h"

/*
 * Each field is a letter and a name. The letters: i, a signed 32-bit number; u and x, an unsigned
 * 64-bit one in decimal and hexadecimal; h, a 16-bit one; s, text. A field with no name is skipped.
 */
static const struct record_kind {
	const char *name, *fields;
} kinds[] = {
	[PERF_RECORD_MMAP] = { "MMAP", "ipid itid xstart xlength xoffset spath" },
	[PERF_RECORD_LOST] = { "LOST", "uid ucount" },
	[PERF_RECORD_COMM] = { "COMM", "ipid itid sname" },
	[PERF_RECORD_EXIT] = { "EXIT", "ipid iparent_pid itid iparent_tid u" },
	[PERF_RECORD_THROTTLE] = { "THROTTLE", "u uid u" },
	[PERF_RECORD_UNTHROTTLE] = { "UNTHROTTLE", "u uid u" },
	[PERF_RECORD_FORK] = { "FORK", "ipid iparent_pid itid iparent_tid u" },
	[PERF_RECORD_READ] = { "READ", "ipid itid uvalue" },
	[PERF_RECORD_SAMPLE] = { "SAMPLE", "" },
	[PERF_RECORD_MMAP2] = { "MMAP2",
				"ipid itid xstart xlength xoffset u u u iprotection i spath" },
	[PERF_RECORD_AUX] = { "AUX", "xoffset usize xflags" },
	[PERF_RECORD_ITRACE_START] = { "ITRACE_START", "ipid itid" },
	[PERF_RECORD_LOST_SAMPLES] = { "LOST_SAMPLES", "ucount" },
	[PERF_RECORD_SWITCH] = { "SWITCH", "" },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", "iother_pid iother_tid" },
	[PERF_RECORD_NAMESPACES] = { "NAMESPACES", "ipid itid" },
	[PERF_RECORD_KSYMBOL] = { "KSYMBOL", "xaddress ilength i sname" },
	[PERF_RECORD_BPF_EVENT] = { "BPF_EVENT", "" },
	[PERF_RECORD_CGROUP] = { "CGROUP", "uid spath" },
	[PERF_RECORD_TEXT_POKE] = { "TEXT_POKE", "xaddress hold_length hnew_length" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { "AUX_OUTPUT_HW_ID", "xhw_id" },
	[SL_RECORD_ATTR] = { "ATTR", "itype iattr_size xconfig uperiod xsample_type" },
	{ "EVENT_TYPE", "xconfig sname" },
	{ "TRACING_DATA", "isize" },
	{ "BUILD_ID", "ipid u u u spath" },
	{ "FINISHED_ROUND", "" },
	{ "ID_INDEX", "ucount" },
	{ "AUXTRACE_INFO", "ikind i uversion" },
	{ "AUXTRACE", "usize xoffset u iring itid icpu" },
	{ "AUXTRACE_ERROR", "" },
	{ "THREAD_MAP", "" },
	{ "CPU_MAP", "" },
	{ "STAT_CONFIG", "" },
	{ "STAT", "" },
	{ "STAT_ROUND", "" },
	{ "EVENT_UPDATE", "ukind uid" },
	{ "TIME_CONV", "ushift umult uzero" },
	{ "FEATURE", "ufeature" },
	{ "COMPRESSED", "" },
	{ "FINISHED_INIT", "" },
	{ "COMPRESSED2", "usize" },
};

struct listing {
	sl_line_visitor *visit;
	void *user;
	struct sl_buffer line;
	uint64_t frames[SL_MAX_STORED_FRAMES];
};

static void add_value(struct sl_buffer *line, char letter, struct sl_scanner *body)
{
	if (letter == 'i')
		sl_buffer_printf(line, "%d", sl_take_id(body));
	else if (letter == 'h')
		sl_buffer_printf(line, "%u", sl_take16(body));
	else if (letter == 's')
		sl_buffer_printf(line, "%s", sl_take_text(body));
	else
		sl_buffer_printf(line, letter == 'x' ? "%#" PRIx64 : "%" PRIu64, sl_take64(body));
}

static void add_fields(struct sl_buffer *line, const char *fields, struct sl_scanner *body)
{
	while (*fields) {
		int length = (int)strcspn(fields, " ");

		if (length > 1) {
			sl_buffer_printf(line, " %.*s=", length - 1, fields + 1);
			add_value(line, fields[0], body);
		} else {
			sl_take(body, fields[0] == 'i' ? sizeof(uint32_t) : sizeof(uint64_t));
		}
		fields += length + (fields[length] == ' ');
	}
}

static void add_sample_id(struct sl_buffer *line, const struct sl_capture *capture,
			  struct sl_perf_sample_id id)
{
	sl_buffer_printf(line, " [%d/%d", id.pid, id.tid);
	if (id.cpu != SL_NO_CPU)
		sl_buffer_printf(line, " cpu=%d", id.cpu);
	if (capture->timed)
		sl_buffer_printf(line, " time=%" PRIu64, id.time);
	sl_buffer_printf(line, "]");
}

static void add_access(struct sl_buffer *line, const struct sl_sample *sample)
{
	if (sample->fields & PERF_SAMPLE_ADDR)
		sl_buffer_printf(line, " address=%#" PRIx64, sample->address);
	if (sample->fields & PERF_SAMPLE_PHYS_ADDR)
		sl_buffer_printf(line, " physical_address=%#" PRIx64, sample->physical_address);
	if (sample->fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		sl_buffer_printf(line, " latency=%" PRIu64, sample->latency);
	if (sample->fields & PERF_SAMPLE_WEIGHT_STRUCT)
		sl_buffer_printf(line, ",%u,%u", sample->latency2, sample->latency3);
	if (sample->fields & PERF_SAMPLE_DATA_SRC)
		sl_buffer_printf(line, " data_source=%#" PRIx64, sample->data_source);
}

/* Each is FROM/TO/PREDICTION/CYCLES, where M is mispredicted and P is predicted, as in perf. */
static void add_branches(struct sl_buffer *line, struct sl_branch_stack stack)
{
	for (uint32_t i = 0; i < stack.count; i++) {
		const struct sl_branch_entry branch = sl_branch_at(stack, i);
		const char *unless_missed = branch.flags & SL_BRANCH_PREDICTED ? "P" : "-";

		sl_buffer_printf(line, "%s%#" PRIx64 "/%#" PRIx64 "/%s/%" PRIu64,
				 i ? "," : " branches=", branch.from, branch.to,
				 branch.flags & SL_BRANCH_MISPREDICTED ? "M" : unless_missed,
				 SL_GET(SL_BRANCH_CYCLES, branch.flags));
	}
}

static void add_sample(struct listing *listing, const struct sl_perf_reader *reader,
		       const struct sl_perf_record *record)
{
	struct sl_buffer *line = &listing->line;
	struct sl_sample sample;

	sl_perf_read_sample(reader, record, &sample, listing->frames);
	sl_buffer_printf(line, " event=%s ip=%#" PRIx64 " period=%" PRIu64,
			 reader->capture->events.items[sample.event].name, sample.frames[0],
			 sample.period);
	for (uint32_t i = 1; i < sample.depth; i++)
		sl_buffer_printf(line, "%s%#" PRIx64, i == 1 ? " callers=" : ",", sample.frames[i]);
	add_access(line, &sample);
	add_branches(line, sample.branches);
	add_sample_id(
		line, reader->capture,
		(struct sl_perf_sample_id){ sample.pid, sample.tid, sample.cpu, sample.time });
}

/* What a record's header and flags mean, in words. */
static void add_remarks(struct sl_buffer *line, const struct sl_perf_reader *reader,
			const struct sl_perf_record *record)
{
	struct sl_scanner body = record->body;
	uint64_t flags;

	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		sl_buffer_printf(line, " exec");
	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		sl_buffer_printf(line, record->misc & PERF_RECORD_MISC_SWITCH_OUT ? " out" : " in");
	if (record->type != PERF_RECORD_AUX)
		return;
	sl_take(&body, 2 * sizeof(uint64_t));
	flags = sl_take64(&body);
	sl_buffer_printf(line, "%s%s%s%s%s", flags & PERF_AUX_FLAG_TRUNCATED ? " truncated" : "",
			 flags & PERF_AUX_FLAG_OVERWRITE ? " overwrite" : "",
			 flags & PERF_AUX_FLAG_PARTIAL ? " partial" : "",
			 flags & PERF_AUX_FLAG_COLLISION ? " collision" : "",
			 reader->aux.kind ? reader->aux.kind->describe_flags(flags) : "");
}

static uint64_t offset_in_file(const struct sl_perf_reader *reader, uint64_t position)
{
	return sl_perf_segment_at(reader, position)->offset + SL_GET(SL_POSITION_OFFSET, position);
}

static bool is_update(const struct sl_perf_record *record, uint64_t kind)
{
	struct sl_scanner body = record->body;

	return record->type == SL_RECORD_EVENT_UPDATE && sl_take64(&body) == kind;
}

static enum sl_status list_record(struct sl_perf_reader *reader, struct sl_perf_record *record,
				  void *user, struct sl_error *err)
{
	struct listing *listing = user;
	struct sl_buffer *line = &listing->line;
	bool known = record->type < SL_COUNT(kinds) && kinds[record->type].name;

	sl_buffer_clear(line);
	sl_buffer_printf(line, "%8" PRIx64 " ", offset_in_file(reader, record->span.start));
	if (is_update(record, SL_UPDATE_FACT)) {
		sl_buffer_printf(line, "FACT");
		add_fields(line, "u u sname svalue", &record->body);
	} else if (is_update(record, SL_UPDATE_CALLERS)) {
		sl_buffer_printf(line, "CALLERS size=%" PRIu64, record->size);
	} else if (is_update(record, SL_UPDATE_ALLOCATIONS)) {
		sl_buffer_printf(line, "ALLOCATIONS size=%" PRIu64, record->size);
	} else if (known) {
		sl_buffer_printf(line, "%s", kinds[record->type].name);
		add_remarks(line, reader, record);
		add_fields(line, kinds[record->type].fields, &record->body);
	} else if (record->type == SL_RECORD_SIMPLEPERF_EVENT_ID) {
		sl_buffer_printf(line, "EVENT_ID");
		add_fields(line, "ucount uevent uid", &record->body);
	} else {
		sl_buffer_printf(line, "UNKNOWN type=%u size=%" PRIu64, record->type, record->size);
	}
	if (record->type == PERF_RECORD_SAMPLE && reader->layouts.count)
		add_sample(listing, reader, record);
	else if (record->type < SL_RECORD_ATTR)
		add_sample_id(line, reader->capture, sl_perf_sample_id(reader, record));
	SL_TRY(sl_buffer_check(line, err));
	return listing->visit(listing->user, line->data, err);
}

enum sl_status sl_perf_records(struct sl_capture *capture, sl_line_visitor *visit, void *user,
			       struct sl_error *err)
{
	struct listing listing = { .visit = visit, .user = user };
	enum sl_status status =
		sl_perf_walk(capture->reader, SL_ALL_RECORDS, list_record, &listing, err);

	sl_buffer_free(&listing.line);
	return status;
}
