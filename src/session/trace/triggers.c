#include "session/trace/triggers.h"

#include <stdio.h>

#include "base/parse.h"
#include "session/events/words.h"

#define LAST_SIGNAL 64

struct trigger {
	struct sl_program_files *files;
	sl_event_list *events;
	char *what; /* Without its prefix and its ":return". */
	bool on_return;
};

static const struct sl_pmus *pmus_of(const struct trigger *trigger)
{
	return &trigger->files->target->pmus;
}

static enum sl_status add_syscall(const struct trigger *trigger, struct sl_error *err)
{
	char tracepoint[128];

	if (!*trigger->what || strpbrk(trigger->what, ",/{}:"))
		return sl_fail(err, SL_E_INVALID, "write a system call like syscall:read");
	snprintf(tracepoint, sizeof(tracepoint), "syscalls:sys_%s_%s",
		 trigger->on_return ? "exit" : "enter", trigger->what);
	return sl_events_parse(pmus_of(trigger), tracepoint, trigger->events, err);
}

/* SIGSEGV, segv or 11; else 0. */
static int signal_number(const char *name)
{
	uint64_t number;

	if (sl_parse_number(name, &number, NULL) == SL_OK)
		return number <= LAST_SIGNAL ? (int)number : 0;
	if (strncasecmp(name, "SIG", 3) == 0)
		name += 3;
	for (int signal = 1; signal <= LAST_SIGNAL; signal++)
		if (sigabbrev_np(signal) && strcasecmp(name, sigabbrev_np(signal)) == 0)
			return signal;
	return 0;
}

static enum sl_status add_signal(const struct trigger *trigger, struct sl_error *err)
{
	int signal = signal_number(trigger->what);
	char *filter;

	if (!signal || trigger->on_return)
		return sl_fail(err, SL_E_INVALID,
			       "that is not a signal; write it like signal:SIGUSR1 or signal:10");
	SL_TRY(sl_events_parse(pmus_of(trigger), "signal:signal_deliver", trigger->events, err));
	if (asprintf(&filter, "sig == %d", signal) < 0)
		return sl_fail_memory(err);
	sl_vec_last(trigger->events)->filter = filter;
	return SL_OK;
}

static enum sl_status add_probe(const struct trigger *trigger,
				const struct sl_function_span *function, struct sl_error *err)
{
	struct sl_event_spec *event;
	struct sl_perf_attr *attr;

	if (!sl_pmus_named(pmus_of(trigger), "uprobe"))
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "this kernel cannot probe functions; it needs CONFIG_UPROBE_EVENTS");
	SL_TRY(sl_events_parse(pmus_of(trigger), "uprobe//", trigger->events, err));
	event = sl_vec_last(trigger->events);
	event->probe_path = strdup(function->image->is.path);
	attr = &event->forms.items[0].attr;
	attr->config = trigger->on_return ? SL_UPROBE_RETURN : 0;
	attr->config1 = (uintptr_t)event->probe_path;
	attr->config2 = function->offset;
	return event->probe_path ? SL_OK : sl_fail_memory(err);
}

/* For a word that names no function, but something else that can be waited for. */
static void suggest_prefix(const struct trigger *trigger, struct sl_error *err)
{
	const char *name = trigger->what, *prefix = NULL;
	uint64_t id;

	if (signal_number(name))
		prefix = "signal";
	else if (sl_kernel_view_number(pmus_of(trigger)->kernel, &id, NULL,
				       SL_PERF_TRACEPOINTS "/syscalls/sys_enter_%s/id",
				       name) == SL_OK)
		prefix = "syscall";
	if (prefix)
		sl_error_set(err, SL_E_NOT_FOUND, 0,
			     "there is no function of that name; write %s:%s", prefix, name);
}

static enum sl_status add_function(const struct trigger *trigger, struct sl_error *err)
{
	char *file = sl_cut_at(trigger->what, "@");
	sl_function_spans functions = { 0 };
	enum sl_status status = sl_program_functions(trigger->files, sl_trim(trigger->what),
						     file ? sl_trim(file) : NULL, &functions, err);

	if (status == SL_E_NOT_FOUND && !file)
		suggest_prefix(trigger, err);
	for (size_t i = 0; i < functions.count && status == SL_OK; i++)
		if (!functions.items[i].is_cold)
			status = add_probe(trigger, &functions.items[i], err);
	sl_vec_free(&functions);
	return status;
}

static enum sl_status add_counter(const struct trigger *trigger, struct sl_error *err)
{
	size_t before = trigger->events->count;
	const struct sl_perf_attr *attr;

	SL_TRY(sl_events_parse(pmus_of(trigger), trigger->what, trigger->events, err));
	attr = &sl_vec_last(trigger->events)->forms.items[0].attr;
	if (trigger->events->count != before + 1 || !attr->sample_period || attr->aux_action ||
	    trigger->on_return)
		return sl_fail(err, SL_E_INVALID,
			       "write one event with a period, like cycles/period=100000/");
	return SL_OK;
}

static bool take_prefix(char **text, const char *prefix)
{
	bool found = strncmp(*text, prefix, strlen(prefix)) == 0 && (*text)[strlen(prefix)] != ':';

	if (found)
		*text += strlen(prefix);
	return found;
}

static bool take_return(char *text)
{
	size_t length = strlen(text), suffix = strlen(SL_ON_RETURN);
	bool found = length > suffix && strcmp(text + length - suffix, SL_ON_RETURN) == 0;

	if (found)
		text[length - suffix] = '\0';
	return found;
}

static enum sl_status add_events(struct trigger *trigger, struct sl_error *err)
{
	trigger->on_return = take_return(trigger->what);
	if (take_prefix(&trigger->what, "syscall:"))
		return add_syscall(trigger, err);
	if (take_prefix(&trigger->what, "signal:"))
		return add_signal(trigger, err);
	if (*sl_find_unquoted(trigger->what, "/@") == '/')
		return add_counter(trigger, err);
	return add_function(trigger, err);
}

static enum sl_status finish_event(struct sl_event_spec *event, const char *when,
				   struct sl_error *err)
{
	SL_VEC_EACH(form, &event->forms)
		if (!form->attr.sample_period)
			form->attr.sample_period = 1;
	free(event->name);
	event->name = strdup(when);
	return event->name ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_trigger_parse(struct sl_program_files *files, const char *when,
				sl_event_list *events, struct sl_error *err)
{
	struct trigger trigger = { .files = files, .events = events };
	size_t first = events->count;
	char *copy = strdup(when);
	enum sl_status status;

	if (!copy)
		return sl_fail_memory(err);
	trigger.what = sl_trim(copy);
	status = add_events(&trigger, err);
	for (size_t i = first; i < events->count && status == SL_OK; i++)
		status = finish_event(&events->items[i], when, err);
	free(copy);
	return status;
}

static enum sl_status add_action(struct sl_program_files *files, const char *when, uint32_t action,
				 sl_event_list *events, struct sl_error *err)
{
	const size_t first = events->count;
	const enum sl_status status = sl_trigger_parse(files, when, events, err);

	if (status != SL_OK)
		sl_error_prefix(err, "--only %s", when);
	for (size_t i = first; status == SL_OK && i < events->count; i++)
		events->items[i].forms.items[0].attr.aux_action = action;
	return status;
}

enum sl_status sl_trigger_parse_calls(struct sl_program_files *files, const char *function,
				      sl_event_list *events, struct sl_error *err)
{
	const size_t before = events->count;
	enum sl_status status;
	char *end;

	SL_TRY(add_action(files, function, SL_AUX_RESUME, events, err));
	if (events->count == before || !sl_vec_last(events)->probe_path ||
	    sl_vec_last(events)->forms.items[0].attr.config & SL_UPROBE_RETURN)
		return sl_fail(err, SL_E_INVALID,
			       "--only takes a function's name; for '%s' use --resume-on and "
			       "--pause-on, with trace",
			       function);
	if (asprintf(&end, "%s" SL_ON_RETURN, function) < 0)
		return sl_fail_memory(err);
	status = add_action(files, end, SL_AUX_PAUSE, events, err);
	free(end);
	return status;
}

bool sl_trigger_is_counter(const struct sl_event_spec *event)
{
	return !event->probe_path && event->forms.items[0].attr.type != PERF_TYPE_TRACEPOINT;
}
