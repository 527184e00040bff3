#include "capture/completeness.h"

#include <stdio.h>

#include "base/parse.h"
#include "capture/capture.h"

#define ELLIPSIS "..."
/* perf record's short options that take no value, and so may come first in one word. */
#define PERF_FLAGS "abdgiqsvBNPRTW"

static const char *const names[SL_REASONS] = {
	[SL_REASON_DROPPED_CPUS] = "dropped_cpus",
	[SL_REASON_GAPS] = "gaps",
	[SL_REASON_UNCLAIMED] = "unclaimed",
	[SL_REASON_THROTTLED] = "throttled",
	[SL_REASON_SNAPSHOT] = "snapshot",
	[SL_REASON_WINDOWS] = "windows",
	[SL_REASON_DUTY] = "duty",
	[SL_REASON_FILTER] = "filter",
	[SL_REASON_CPUS] = "cpus",
	[SL_REASON_THREADS] = "threads",
	[SL_REASON_LATE_START] = "late_start",
	[SL_REASON_DUMP] = "dump",
	[SL_REASON_SELECTION] = "selection",
	[SL_REASON_MISSING_IMAGES] = "missing_images",
};

const char *sl_reason_name(enum sl_reason reason)
{
	return names[reason];
}

struct sl_reason_text sl_reason_fact(enum sl_reason reason, const char *detail)
{
	struct sl_reason_text fact;

	snprintf(fact.text, sizeof(fact.text), "%s%s%s", names[reason], *detail ? " " : "", detail);
	return fact;
}

/* Details go into files of lines, so they are kept to printable ASCII. */
static void append(char detail[SL_MAX_DETAIL], const char *text)
{
	size_t size = strlen(detail);

	for (; *text && size < SL_MAX_DETAIL - 1; text++)
		detail[size++] = (char)(*text >= ' ' && *text <= '~' ? *text : '?');
	detail[size] = '\0';
	if (*text)
		memcpy(detail + SL_MAX_DETAIL - sizeof(ELLIPSIS), ELLIPSIS, sizeof(ELLIPSIS));
}

void sl_completeness_add(struct sl_completeness *completeness, enum sl_reason reason,
			 const char *detail)
{
	char *known = completeness->details[reason], kept[SL_MAX_DETAIL] = "";

	append(kept, detail ? detail : "");
	if (!sl_completeness_has(completeness, reason))
		memcpy(known, kept, sizeof(kept));
	else if (strcmp(known, kept) != 0)
		known[0] = '\0';
	completeness->reasons |= SL_BIT(reason);
}

void sl_completeness_merge(struct sl_completeness *sum, const struct sl_completeness *more)
{
	for (enum sl_reason reason = 0; reason < SL_REASONS; reason++)
		if (sl_completeness_has(more, reason))
			sl_completeness_add(sum, reason, more->details[reason]);
}

/* What the recorder was asked to do. */
struct request {
	bool snapshot, windows, filter, late_start;
	bool names_cpus;
	struct sl_cpuset cpus;	   /* Empty if they were named in a way that is not understood. */
	struct sl_cpuset untraced; /* Those that the recorder knew it could not trace. */
	char windows_detail[SL_MAX_DETAIL], filter_detail[SL_MAX_DETAIL], duty[SL_MAX_DETAIL];
};

static void add_cpus(struct sl_cpuset *set, const char *text)
{
	struct sl_cpuset more;

	if (sl_cpuset_parse(text, &more, NULL) == SL_OK)
		SL_CPUSET_EACH(cpu, &more)
			sl_cpuset_add(set, cpu);
}

static void add_stated(struct sl_completeness *completeness, const char *value)
{
	const size_t length = strcspn(value, " ");

	for (enum sl_reason reason = 0; reason < SL_REASONS; reason++)
		if (strlen(names[reason]) == length && strncmp(value, names[reason], length) == 0)
			sl_completeness_add(completeness, reason,
					    value + length + (value[length] != '\0'));
}

static bool is_fact(const struct sl_fact *fact, const char *name)
{
	return strcmp(fact->name, name) == 0;
}

static void read_fact(struct sl_capture *capture, const struct sl_fact *fact,
		      struct request *request)
{
	if (is_fact(fact, SL_FACT_PARTIAL)) {
		add_stated(&capture->completeness, fact->value);
	} else if (is_fact(fact, SL_FACT_ONLY) || is_fact(fact, SL_FACT_RESUME_ON) ||
		   is_fact(fact, SL_FACT_PAUSE_ON)) {
		append(request->windows_detail, request->windows ? " --" : "--");
		append(request->windows_detail, fact->name);
		append(request->windows_detail, " ");
		append(request->windows_detail, fact->value);
		request->windows = true;
	} else if (is_fact(fact, SL_FACT_FILTER)) {
		append(request->filter_detail, request->filter ? ", " : "");
		append(request->filter_detail, fact->value);
		request->filter = true;
	} else if (is_fact(fact, SL_FACT_DUTY)) {
		append(request->duty, "--duty ");
		append(request->duty, fact->value);
	} else if (is_fact(fact, SL_FACT_CPUS)) {
		add_cpus(&request->cpus, fact->value);
		request->names_cpus = true;
	} else if (is_fact(fact, SL_FACT_UNTRACED_CPUS)) {
		add_cpus(&request->untraced, fact->value);
	} else if (is_fact(fact, SL_FACT_INSTRUCTIONS)) {
		sl_parse_number(fact->value, &capture->instructions_run, NULL);
	}
	request->snapshot |= is_fact(fact, SL_FACT_SNAPSHOT);
	request->late_start |= is_fact(fact, SL_FACT_PID);
}

/* Where the value is, if the word at @word is the option --@name or -@letter; else NULL. */
static const char *option_value(const char *word, char letter, const char *name)
{
	const size_t length = strlen(name);
	const char *end;

	if (word[0] != '-')
		return NULL;
	if (word[1] == '-') {
		end = word + 2 + length;
		return strncmp(word + 2, name, length) == 0 && strchr(" =", *end)
			       ? end + (*end != '\0')
			       : NULL;
	}
	end = word + 1 + strspn(word + 1, PERF_FLAGS);
	return letter && *end == letter ? end + 1 + (end[1] == ' ') : NULL;
}

static void read_scope_option(const char *word, struct request *request)
{
	const char *cpus = option_value(word, 'C', "cpu");
	char list[256];

	request->late_start |= option_value(word, 'p', "pid") || option_value(word, 't', "tid") ||
			       option_value(word, 'D', "delay");
	if (!cpus)
		return;
	snprintf(list, sizeof(list), "%.*s", (int)strcspn(cpus, " "), cpus);
	add_cpus(&request->cpus, list);
	request->names_cpus = true;
}

/*
 * Filters are set by an ioctl, and the scope by the arguments of perf_event_open(), so no record
 * shows them. With no "--" the program's own options follow the recorder's; but an event that
 * waits for an exec proves that the scope is the program.
 */
static void read_command(const struct sl_capture *capture, struct request *request)
{
	for (const char *word = capture->origin.command; word && (word = strchr(word, ' '));) {
		if (strncmp(++word, "-- ", strlen("-- ")) == 0)
			return;
		request->filter |= option_value(word, 0, "filter") ||
				   option_value(word, 0, "addr-filter") ||
				   option_value(word, 0, "include-filter");
		request->windows |= capture->tracers.count && option_value(word, 0, "pause-on");
		if (!capture->signs.from_exec)
			read_scope_option(word, request);
	}
}

static void add_cpu_reason(struct sl_completeness *completeness, enum sl_reason reason,
			   const struct sl_cpuset *cpus)
{
	struct sl_buffer list = { 0 };

	sl_cpuset_format(cpus, &list);
	sl_completeness_add(completeness, reason, list.failed ? NULL : list.data);
	sl_buffer_free(&list);
}

/*
 * A CPU with no tracer costs nothing until something runs there, which its records show. After
 * a late start, a thread may have left a CPU before that CPU's tracer was wanted.
 */
static void judge_cpus(struct sl_capture *capture, const struct request *request)
{
	/* Nothing runs on a board but the program, and a trace has all of its switches. */
	bool outside = !(capture->origin.board && capture->tracers.count);
	struct sl_cpuset traced = { 0 }, dropped = { 0 };

	SL_VEC_EACH(tracer, &capture->tracers)
		if (tracer->cpu >= 0 && tracer->cpu < SL_MAX_CPUS &&
		    !sl_cpuset_has(&request->untraced, tracer->cpu) &&
		    (!tracer->never_started || request->late_start))
			sl_cpuset_add(&traced, tracer->cpu);
	SL_CPUSET_EACH(cpu, &capture->signs.busy_cpus) {
		if (request->names_cpus && !sl_cpuset_has(&request->cpus, cpu))
			outside = true;
		else if (capture->tracers.count && !sl_cpuset_has(&traced, cpu))
			sl_cpuset_add(&dropped, cpu);
	}
	if (request->names_cpus && outside)
		add_cpu_reason(&capture->completeness, SL_REASON_CPUS, &request->cpus);
	if (sl_cpuset_count(&dropped) &&
	    !sl_completeness_has(&capture->completeness, SL_REASON_DROPPED_CPUS))
		add_cpu_reason(&capture->completeness, SL_REASON_DROPPED_CPUS, &dropped);
}

void sl_capture_find_completeness(struct sl_capture *capture)
{
	struct sl_completeness *completeness = &capture->completeness;
	const struct sl_scope_signs *signs = &capture->signs;
	const bool states_facts = sl_facts_find(&capture->facts, SL_FACT_VERSION);
	struct request request = { 0 };

	*completeness = (struct sl_completeness){ 0 };
	SL_VEC_EACH(fact, &capture->facts)
		read_fact(capture, fact, &request);
	if (!states_facts)
		read_command(capture, &request);
	if (request.snapshot || signs->overwritten)
		sl_completeness_add(completeness, SL_REASON_SNAPSHOT, NULL);
	if (signs->periodic)
		sl_completeness_add(completeness, SL_REASON_DUTY,
				    request.windows ? request.windows_detail : request.duty);
	else if (signs->triggered || request.windows)
		sl_completeness_add(completeness, SL_REASON_WINDOWS, request.windows_detail);
	if (request.filter)
		sl_completeness_add(completeness, SL_REASON_FILTER, request.filter_detail);
	if (request.late_start)
		sl_completeness_add(completeness, SL_REASON_LATE_START, NULL);
	if (signs->from_exec && !signs->inherited && signs->forked)
		sl_completeness_add(completeness, SL_REASON_THREADS, NULL);
	if (capture->bare && !sl_facts_find(&capture->facts, SL_FACT_EXPORTED))
		sl_completeness_add(completeness, SL_REASON_DUMP, NULL);
	judge_cpus(capture, &request);
}
