/* sightline script */
#include "analysis/analysis.h"
#include "cli/commands.h"
#include "cli/read.h"
#include "cli/render/script_line.h"

#define WHO_AND_WHEN (CLI_FIELD(COMM) | CLI_FIELD(TID) | CLI_FIELD(CPU) | CLI_FIELD(TIME))
#define USUAL_FIELDS                                                                            \
	(WHO_AND_WHEN | CLI_FIELD(PERIOD) | CLI_FIELD(EVENT) | CLI_FIELD(IP) | CLI_FIELD(SYM) | \
	 CLI_FIELD(SYMOFF) | CLI_FIELD(DSO))
#define CALL_FIELDS (WHO_AND_WHEN | CLI_FIELD(DSO) | CLI_FIELD(CALLINDENT))
#define ACCESS_FIELDS                                                                     \
	(CLI_FIELD(ADDR) | CLI_FIELD(DATA_SRC) | CLI_FIELD(WEIGHT) | CLI_FIELD(INS_LAT) | \
	 CLI_FIELD(RETIRE_LAT) | CLI_FIELD(PHYS_ADDR))
#define TRACE_FIELDS                                                                \
	(USUAL_FIELDS | CLI_FIELD(PID) | CLI_FIELD(FLAGS) | CLI_FIELD(CALLINDENT) | \
	 CLI_FIELD(ADDR) | CLI_FIELD(DSOFF) | CLI_FIELD(SRCLINE))

#define CALLS	 (SL_BIT(SL_PATH_CALL) | SL_BIT(SL_PATH_SYSTEM_CALL) | SL_BIT(SL_PATH_INTERRUPT))
#define RETURNS	 (SL_BIT(SL_PATH_RETURN) | SL_BIT(SL_PATH_EXCEPTION_RETURN))
#define BRANCHES (SL_BIT(SL_PATH_INSTRUCTION) - 1)

#define USUAL_PERIOD 100000

#define FIELD_NAME(upper, lower, needs) #lower,
static const char *const field_names[] = { CLI_SCRIPT_FIELDS(FIELD_NAME) };

struct settings {
	uint32_t only, added, removed; /* Fields. */
	bool has_only;
	uint32_t kinds; /* Of a trace's entries. */
	uint64_t period;
	bool call_trace, call_return_trace;
	const char *event;
	struct cli_script_form form;
};

/* A thread's name when it was sampled, where other answers have its last. */
struct comm {
	int32_t tid;
	char name[16];
};

struct script {
	struct sl_consumer consumer;
	struct sl_analysis analysis;
	const struct settings *settings;
	struct cli_script_form form;
	struct sl_path_log log;
	struct sl_map comms; /* Records of struct comm. */
	size_t side_band_read;
	enum sl_clock clock; /* Of the trace. */
	uint32_t shown_fields;
	uint64_t lines;
};

/* Options */

static enum sl_status find_field(const char *word, size_t length, uint32_t *field,
				 struct sl_error *err)
{
	for (unsigned int i = 0; i < CLI_FIELDS; i++) {
		*field = SL_BIT(i);
		if (strlen(field_names[i]) == length && strncmp(word, field_names[i], length) == 0)
			return SL_OK;
	}
	/* A tracepoint's own fields are not read, so there is nothing to add for them. */
	*field = 0;
	if (length == strlen("trace") && strncmp(word, "trace", length) == 0)
		return SL_OK;
	return sl_fail(err, SL_E_INVALID,
		       "there is no field '%.*s'; 'sightline script --help' lists them",
		       (int)length, word);
}

static enum sl_status set_fields(void *target, const char *value, struct sl_error *err)
{
	struct settings *settings = target;

	do {
		const int sign = *value == '+' || *value == '-' ? *value++ : '\0';
		const size_t length = strcspn(value, ",");
		uint32_t field;

		SL_TRY(find_field(value, length, &field, err));
		*(!sign		? &settings->only
		  : sign == '+' ? &settings->added
				: &settings->removed) |= field;
		settings->has_only |= !sign;
		value += length;
	} while (*value++);
	return SL_OK;
}

/* perf's units of time for it are not taken: a period of time is what record is for. */
static const char *take_period(struct settings *settings, const char *rest)
{
	char *end = (char *)rest;

	settings->period = *rest >= '0' && *rest <= '9' ? strtoull(rest, &end, 10) : USUAL_PERIOD;
	settings->period = SL_MIN(SL_MAX(settings->period, 1), INT64_MAX);
	settings->kinds |= SL_BIT(SL_PATH_INSTRUCTION);
	return end == rest ? rest : *end == 'i' ? end + 1 : NULL;
}

static enum sl_status set_itrace(void *target, const char *value, struct sl_error *err)
{
	struct settings *settings = target;

	for (const char *rest = value; rest;) {
		const char letter = *rest++;

		if (!letter)
			return SL_OK;
		if (letter == 'i')
			rest = take_period(settings, rest);
		else if (strchr("bcr", letter))
			settings->kinds |= letter == 'b'   ? BRANCHES
					   : letter == 'c' ? CALLS
							   : RETURNS;
		else if (letter != 'e')
			break;
	}
	return sl_fail(
		err, SL_E_INVALID,
		"'%s' is not taken; use b, c, r or a period like i1000i, and for stacks 'sightline export --format folded'",
		value);
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 'F', "fields", "FIELDS", set_fields, 0,
	  "what to print; +FIELD adds to the usual ones, and -FIELD takes away" },
	{ 0, "itrace", "WHAT", set_itrace, 0,
	  "of a trace: b for branches (the default), c for calls, r for returns, i1000i for one in 1000 instructions" },
	{ 0, "call-trace", NULL, cli_set_flag, AT(call_trace), "a trace's calls, indented" },
	{ 0, "call-ret-trace", NULL, cli_set_flag, AT(call_return_trace),
	  "the same, with its returns" },
	{ 'e', "event", "NAME", cli_set_text, AT(event), "only this event's samples" },
	{ 0, "ns", NULL, cli_set_flag, AT(form.nanoseconds), "print times to the nanosecond" },
	{ 'G', "hide-call-graph", NULL, cli_set_flag, AT(form.no_stacks),
	  "leave out the stacks of samples" },
	{ 0, "max-stack", "N", cli_set_number, AT(form.max_stack),
	  "print only the N innermost frames" },
	{ 0, "inline", NULL, cli_ignore, 0, NULL },
	{ 'f', "force", NULL, cli_ignore, 0, NULL },
	{ 0 },
};

static void settle(struct settings *settings)
{
	if (settings->call_trace || settings->call_return_trace) {
		settings->kinds |= CALLS | (settings->call_return_trace ? RETURNS : 0);
		settings->form.nanoseconds = true;
	}
	if (!settings->kinds)
		settings->kinds = BRANCHES;
}

/* Lines */

static struct comm *comm_of(struct script *script, int32_t tid)
{
	return sl_map_record(&script->comms, (struct sl_key){ &tid, sizeof(tid) },
			     sizeof(struct comm));
}

static bool note_name(struct script *script, const struct sl_side_band *record)
{
	const bool is_fork = record->kind == SL_SIDE_BAND_FORK;
	struct comm *comm, *parent;

	if (!is_fork && record->kind != SL_SIDE_BAND_COMM && record->kind != SL_SIDE_BAND_EXEC)
		return true;
	comm = comm_of(script, record->tid);
	parent = is_fork ? comm_of(script, record->parent_tid) : comm;
	if (comm && parent)
		memmove(comm->name, is_fork ? parent->name : record->name, sizeof(comm->name) - 1);
	return comm && parent;
}

/*
 * Fills in .comm. Without a name, perf calls a thread after its ID. A trace's clock may not be that
 * of the records, so it also gives its @thread.
 */
static enum sl_status name_thread(struct script *script, const struct sl_thread *thread,
				  struct cli_script_line *line, struct sl_error *err)
{
	const struct sl_system *system = &script->form.capture->system;
	struct comm *comm;

	for (; script->side_band_read < system->side_band.count &&
	       system->side_band.items[script->side_band_read].time <= line->time;
	     script->side_band_read++)
		if (!note_name(script, &system->side_band.items[script->side_band_read]))
			return sl_fail_memory(err);
	comm = comm_of(script, line->tid);
	if (!comm)
		return sl_fail_memory(err);
	if (!comm->name[0] && thread)
		memcpy(comm->name, thread->name, sizeof(comm->name));
	if (!comm->name[0])
		snprintf(comm->name, sizeof(comm->name), line->tid ? ":%d" : "swapper", line->tid);
	line->comm = comm->name;
	return SL_OK;
}

/* Of the @possible fields, those that were asked for. */
static uint32_t choose_fields(struct script *script, uint32_t usual, uint32_t possible)
{
	const struct settings *settings = script->settings;
	const uint32_t fields = ((settings->has_only ? settings->only : usual) | settings->added) &
				~settings->removed & possible;

	script->shown_fields |= fields;
	script->lines++;
	return fields;
}

static enum sl_status print_sample(struct script *script, const struct sl_item *item,
				   struct sl_error *err)
{
	const struct sl_sample *sample = item->sample;
	const uint32_t possible = cli_script_fields_of(sample);
	const bool is_access = possible & CLI_FIELD(DATA_SRC) && possible & CLI_FIELD(WEIGHT);
	struct cli_script_line line = {
		.event = script->form.capture->events.items[sample->event].name,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.time = sample->time,
		.period = sample->period,
	};

	if (script->settings->event && !sl_names_event(script->settings->event, line.event))
		return SL_OK;
	line.fields =
		choose_fields(script, USUAL_FIELDS | (is_access ? ACCESS_FIELDS : 0), possible);
	SL_TRY(name_thread(script, NULL, &line, err));
	return cli_script_sample(&script->form, &line, item, err);
}

static uint32_t usual_for_trace(const struct settings *settings)
{
	if (settings->call_return_trace)
		return CALL_FIELDS | CLI_FIELD(FLAGS);
	if (settings->call_trace)
		return CALL_FIELDS;
	/* As in perf, any -F takes a branch's target away, unless it names addr. */
	return USUAL_FIELDS | (settings->added || settings->removed ? 0 : CLI_FIELD(ADDR));
}

/* perf's names, which say whether only user code is traced. */
static const char *event_of(const struct script *script, bool is_branch)
{
	if (script->log.saw_kernel)
		return is_branch ? "branches" : "instructions";
	return is_branch ? "branches:u" : "instructions:u";
}

static enum sl_status print_entry(struct script *script, const struct sl_path_entry *entry,
				  struct sl_error *err)
{
	const struct settings *settings = script->settings;
	const bool is_branch = entry->kind != SL_PATH_INSTRUCTION;
	const bool has_time = script->clock <= SL_CLOCK_MODELLED;
	struct cli_script_line line = {
		.event = event_of(script, is_branch),
		.pid = entry->thread ? entry->thread->process->pid : SL_NO_THREAD,
		.tid = entry->thread ? entry->thread->tid : SL_NO_THREAD,
		.cpu = entry->who.cpu,
		.time = entry->time,
		.period = is_branch ? 1 : settings->period,
	};

	if (!(settings->kinds & SL_BIT(entry->kind)) && !entry->starts && !entry->ends)
		return SL_OK;
	line.fields = choose_fields(script, usual_for_trace(settings),
				    TRACE_FIELDS & ~(has_time ? 0 : CLI_FIELD(TIME)));
	SL_TRY(name_thread(script, entry->thread, &line, err));
	return cli_script_entry(&script->form, &line, entry, err);
}

static enum sl_status print_entries(struct script *script, uint64_t until, struct sl_error *err)
{
	for (;;) {
		const struct sl_path_entry *entry;

		SL_TRY(sl_path_log_next(&script->log, until, &entry, err));
		if (!entry)
			return SL_OK;
		SL_TRY(print_entry(script, entry, err));
	}
}

/* Reading */

static struct script *script_of(struct sl_consumer *consumer)
{
	return SL_CONTAINER_OF(consumer, struct script, consumer);
}

static enum sl_status begin(struct sl_consumer *consumer, const struct sl_capture *capture,
			    struct sl_error *err)
{
	struct script *script = script_of(consumer);
	const struct settings *settings = script->settings;

	if (capture->stored)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, capture->path);
	sl_path_log_free(&script->log);
	sl_map_free(&script->comms);
	script->side_band_read = 0;
	script->log = (struct sl_path_log){ .system = &capture->system,
					    .with_branches = settings->kinds & BRANCHES,
					    .period = settings->period };
	script->form.capture = capture;
	script->form.event_width = 0;
	SL_VEC_EACH(event, &capture->events)
		script->form.event_width =
			SL_MAX(script->form.event_width, (int)strnlen(event->name, NAME_MAX));
	consumer->kinds =
		SL_ITEMS_SAMPLES | (capture->pieces.count && !settings->event ? SL_ITEMS_PATH : 0);
	return SL_OK;
}

static enum sl_status take(struct sl_consumer *consumer, const struct sl_item *item,
			   struct sl_error *err)
{
	struct script *script = script_of(consumer);

	if (ferror(stdout))
		return sl_fail_errno(err, "cannot write the output");
	SL_TRY(print_entries(script, SL_MIN(sl_item_due(item), SL_END_OF_TIME - 1), err));
	if (item->kind == SL_ITEM_SAMPLE)
		return print_sample(script, item, err);
	script->clock = item->clock;
	return sl_path_log_add(&script->log, item) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status end(struct sl_consumer *consumer, struct sl_error *err)
{
	return print_entries(script_of(consumer), SL_END_OF_TIME, err);
}

static enum sl_status explain_no_lines(const struct script *script, struct sl_error *err)
{
	const struct sl_account *account = &script->analysis.account;

	if (script->settings->event && account->samples)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "no sample of %s was found; 'sightline report' lists the events",
			       script->settings->event);
	if (script->settings->period > account->total.instructions && account->total.instructions)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"the trace is shorter than the period of --itrace; give a shorter one");
	return sl_account_explain_nothing(account, err);
}

/* The form has no room for remarks, so they go to standard error. */
static enum sl_status print_all(struct script *script, struct sl_error *err)
{
	const struct settings *settings = script->settings;
	const struct sl_account *account = &script->analysis.account;
	uint32_t lacking;

	sl_analysis_add_consumer(&script->analysis, &script->consumer);
	SL_TRY(sl_analysis_read(&script->analysis, err));
	if (!script->lines)
		return explain_no_lines(script, err);
	fflush(stdout);
	lacking = (settings->only | settings->added) & ~settings->removed & ~script->shown_fields;
	for (unsigned int i = 0; i < CLI_FIELDS; i++)
		if (lacking & SL_BIT(i))
			cli_say("warning: the field %s is left out, as the capture lacks it",
				field_names[i]);
	if (account->any_modelled && script->shown_fields & CLI_FIELD(TIME))
		cli_say("times are %s", account->origin.untimed
						? "only an order, as the board's timing was off"
						: sl_statement_of_model(account, "modelled").text);
	return SL_OK;
}

static int print_script(struct cli_read *read, const struct settings *settings)
{
	struct script script = {
		.consumer = { .needs_sample_order = true,
			      .begin = begin,
			      .take = take,
			      .end = end },
		.analysis.input = &read->input,
		.settings = settings,
		.form = settings->form,
	};
	struct sl_error err;
	int status;

	read->input.progress.show = NULL; /* The bar would run into the lines. */
	script.form.functions = &script.analysis.functions;
	script.form.no_inline = read->input.no_inline;
	status = print_all(&script, &err) == SL_OK
			 ? cli_read_conclude(read, &script.analysis.account)
			 : cli_read_fail(read, &err);
	sl_path_log_free(&script.log);
	sl_map_free(&script.comms);
	sl_analysis_free(&script.analysis);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [CAPTURE...]",
		.description =
			"Prints samples, and a trace's branches, in order of time, as perf script does.\n"
			"The fields are comm, pid, tid, cpu, time, period, event, flags, callindent,\n"
			"addr, data_src, weight, ins_lat, retire_lat, ip, sym, symoff, dso, dsoff,\n"
			"srcline, brstack, brstacksym, brstackoff and phys_addr.",
		.groups = groups,
	};
	int status;

	if (cli_read_parse(&syntax, &read, argc, argv, &status)) {
		settle(&settings);
		status = print_script(&read, &settings);
	}
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_script = { "script", "print samples or branches as perf script does",
					run };
