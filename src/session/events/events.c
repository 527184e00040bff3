#include "session/events/events.h"

#include <fnmatch.h>
#include <stdio.h>

#include "session/events/names.h"
#include "session/events/traits.h"
#include "session/events/words.h"

#define MODIFIERS   "ukhIGHpPDWe"
#define WILDCARDS   "*?["
#define MAX_PRECISE 3

/* One event's text, cut up. */
struct parts {
	char *name;
	const char *terms; /* NULL if it has no slashes. */
	const char *modifiers;
};

struct parser {
	const struct sl_pmus *pmus;
	sl_event_list *events;
	/* Of the group that is being read, if any. */
	const char *group_modifiers;
	size_t leader;
};

static enum sl_status add_form(struct sl_event_spec *event, const struct sl_pmu_info *pmu,
			       struct sl_perf_attr attr, struct sl_error *err)
{
	attr.size = sizeof(attr);
	if (!sl_vec_push(&event->forms, (struct sl_event_form){ .attr = attr, .pmu = pmu }))
		return sl_fail_memory(err);
	return SL_OK;
}

/* With several kinds of core, the attr must name the PMU, or the kernel takes the first. */
static struct sl_perf_attr for_core(struct sl_perf_attr attr, const struct sl_pmu_info *pmu)
{
	if (attr.type == PERF_TYPE_RAW)
		attr.type = pmu->type;
	else
		attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	return attr;
}

static enum sl_status add_generic(const struct sl_pmus *pmus, struct sl_event_spec *event,
				  struct sl_perf_attr attr, struct sl_error *err)
{
	size_t cores = sl_pmus_count_cores(pmus);

	if (attr.type != PERF_TYPE_HARDWARE && attr.type != PERF_TYPE_HW_CACHE &&
	    attr.type != PERF_TYPE_RAW)
		return add_form(event, sl_pmus_of_type(pmus, attr.type), attr, err);
	SL_VEC_EACH(pmu, &pmus->list)
		if (pmu->kind == SL_PMU_KIND_CORE)
			SL_TRY(add_form(event, pmu, cores > 1 ? for_core(attr, pmu) : attr, err));
	return cores ? SL_OK : add_form(event, NULL, attr, err);
}

static enum sl_status add_aliases(const struct sl_pmus *pmus, struct sl_event_spec *event,
				  const char *name, bool of_cores, struct sl_error *err)
{
	struct sl_pmu_text alias;

	SL_VEC_EACH(pmu, &pmus->list) {
		if ((pmu->kind == SL_PMU_KIND_CORE) != of_cores ||
		    !sl_pmu_find_event(pmu, name, &alias))
			continue;
		SL_TRY(add_form(event, pmu, (struct sl_perf_attr){ .type = pmu->type }, err));
		SL_TRY(sl_event_apply_terms(event, sl_vec_last(&event->forms), alias.text, err));
	}
	return SL_OK;
}

static bool is_instance(const char *pmu, const char *name)
{
	return strpbrk(name, WILDCARDS) ? fnmatch(name, pmu, 0) == 0 : sl_pmu_name_fits(pmu, name);
}

static enum sl_status add_pmus(const struct sl_pmus *pmus, struct sl_event_spec *event,
			       const char *name, struct sl_error *err)
{
	const struct sl_pmu_info *exact = sl_pmus_named(pmus, name);
	bool any_core = strcmp(name, "cpu") == 0;

	SL_VEC_EACH(pmu, &pmus->list)
		if (exact ? pmu == exact
			  : is_instance(pmu->name, name) ||
				    (any_core && pmu->kind == SL_PMU_KIND_CORE))
			SL_TRY(add_form(event, pmu, (struct sl_perf_attr){ .type = pmu->type },
					err));
	return SL_OK;
}

static enum sl_status add_tracepoint(const struct sl_pmus *pmus, struct sl_event_spec *event,
				     const char *name, struct sl_error *err)
{
	struct sl_perf_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	const char *colon = strchr(name, ':');
	sl_names subsystems = { 0 };
	bool hidden;

	if (sl_kernel_view_number(pmus->kernel, &attr.config, NULL,
				  SL_PERF_TRACEPOINTS "/%.*s/%s/id", (int)(colon - name), name,
				  colon + 1) == SL_OK)
		return add_generic(pmus, event, attr, err);
	if (sl_vendor_event(pmus, name, &attr))
		return add_generic(pmus, event, attr, err);
	hidden = sl_kernel_list(pmus->kernel, &subsystems, NULL, SL_PERF_TRACEPOINTS) != SL_OK;
	sl_names_free(&subsystems);
	if (hidden)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "cannot look up the tracepoint %s; run as root, after 'mount -t "
			       "tracefs none /sys/kernel/tracing'",
			       name);
	return sl_event_refuse_name(pmus, name, err);
}

static enum sl_status add_forms(const struct sl_pmus *pmus, struct sl_event_spec *event,
				const struct parts *parts, struct sl_error *err)
{
	struct sl_perf_attr attr = { 0 };

	if (strpbrk(parts->name, "; \t\n"))
		return sl_fail(err, SL_E_INVALID,
			       "'%s' is not one event; put commas between events", parts->name);
	if (strchr(parts->name, ':'))
		return add_tracepoint(pmus, event, parts->name, err);
	if (parts->terms)
		SL_TRY(add_pmus(pmus, event, parts->name, err));
	if (!event->forms.count && sl_generic_event(parts->name, &attr))
		return add_generic(pmus, event, attr, err);
	if (!event->forms.count)
		SL_TRY(add_aliases(pmus, event, parts->name, true, err));
	if (!event->forms.count)
		SL_TRY(add_aliases(pmus, event, parts->name, false, err));
	if (event->forms.count)
		return SL_OK;
	if (sl_vendor_event(pmus, parts->name, &attr))
		return add_generic(pmus, event, attr, err);
	return sl_event_refuse_name(pmus, parts->name, err);
}

static bool are_modifiers(const char *text)
{
	return !text[strspn(text, MODIFIERS)];
}

/* After terms or a group, the colon is optional. */
static const char *modifiers_in(const char *rest)
{
	rest = sl_skip_blanks(rest);
	return sl_skip_blanks(rest + (*rest == ':'));
}

static enum sl_status check_modifiers(const char *text, struct sl_error *err)
{
	if (are_modifiers(text))
		return SL_OK;
	if (strchr(text, 'S') && !text[strspn(text, MODIFIERS "S")])
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"perf's modifier S is not taken; leave it out, and each event is sampled on its own");
	return sl_fail(err, SL_E_INVALID, "'%s' is not a list of modifiers; choose from " MODIFIERS,
		       text);
}

static void apply_modifiers(struct sl_perf_attr *attr, const char *letters, bool leads)
{
	if (strpbrk(letters, "ukh")) {
		attr->exclude_user = !strchr(letters, 'u');
		attr->exclude_kernel = !strchr(letters, 'k');
		attr->exclude_hv = !strchr(letters, 'h');
	}
	if (strpbrk(letters, "GH")) {
		attr->exclude_guest = !strchr(letters, 'G');
		attr->exclude_host = !strchr(letters, 'H');
	}
	attr->exclude_idle = strchr(letters, 'I') != NULL;
	attr->pinned = leads && strchr(letters, 'D');
	attr->exclusive = leads && strchr(letters, 'e');
	for (; *letters; letters++)
		if (*letters == 'p' && attr->precise_ip < MAX_PRECISE)
			attr->precise_ip++;
}

/* What follows the last colon is modifiers, unless it is the second half of a tracepoint's name. */
static enum sl_status split_modifiers(char *text, struct parts *parts, struct sl_error *err)
{
	char *colon = strrchr(text, ':');
	struct sl_perf_attr unused;

	if (!colon)
		return SL_OK;
	*colon = '\0';
	if (are_modifiers(sl_skip_blanks(colon + 1)) || strchr(text, ':') ||
	    sl_generic_event(text, &unused)) {
		parts->name = sl_trim(text);
		parts->modifiers = sl_skip_blanks(colon + 1);
		return check_modifiers(parts->modifiers, err);
	}
	*colon = ':';
	return SL_OK;
}

static enum sl_status split(char *text, struct parts *parts, struct sl_error *err)
{
	char *terms = sl_cut_at(text, "/"), *after = terms ? sl_cut_at(terms, "/") : NULL;

	*parts = (struct parts){ .name = sl_trim(text), .terms = terms, .modifiers = "" };
	if (!terms)
		return split_modifiers(parts->name, parts, err);
	if (!after)
		return sl_fail(err, SL_E_INVALID, "the terms of %s have no end; write %s/%s/",
			       parts->name, parts->name, terms);
	parts->modifiers = modifiers_in(after);
	return check_modifiers(parts->modifiers, err);
}

static enum sl_status parse_event(struct parser *parser, char *text, struct sl_error *err)
{
	size_t index = parser->events->count;
	struct sl_event_spec *event;
	char modifiers[64];
	struct parts parts;

	if (!*text)
		return sl_fail(err, SL_E_INVALID,
			       "an event's name is missing; look for a stray comma");
	if (index >= SL_MAX_EVENTS)
		return sl_fail(err, SL_E_LIMIT, "there can be at most %d events", SL_MAX_EVENTS);
	if (!sl_vec_extend(parser->events, index + 1))
		return sl_fail_memory(err);
	event = sl_vec_last(parser->events);
	event->leader = parser->group_modifiers ? parser->leader : index;
	event->scale = 1;
	event->name = strdup(text);
	if (!event->name)
		return sl_fail_memory(err);
	SL_TRY(split(text, &parts, err));
	SL_TRY(add_forms(parser->pmus, event, &parts, err));
	snprintf(modifiers, sizeof(modifiers), "%s%s", parts.modifiers,
		 parser->group_modifiers ? parser->group_modifiers : "");
	event->levels_given = strpbrk(modifiers, "ukh");
	event->guests_given = strpbrk(modifiers, "GH");
	SL_VEC_EACH(form, &event->forms) {
		SL_TRY(sl_event_apply_terms(event, form, parts.terms ? parts.terms : "", err));
		apply_modifiers(&form->attr, modifiers, event->leader == index);
	}
	return SL_OK;
}

/* A pattern for tracepoints, such as syscalls:sys_enter_*, while it is matched. */
struct expansion {
	struct parser *parser;
	char pattern[256];
	const char *rest; /* The terms and modifiers, which each match gets. */
	enum sl_status status;
	struct sl_error *err;
};

/* Where the name ends, if @text starts with such a pattern; else NULL. */
static const char *end_of_pattern(const char *text)
{
	const char *colon = text + strcspn(text, ":/");
	const char *end = *colon == ':' ? colon + 1 + strcspn(colon + 1, ":/") : text;

	return text + strcspn(text, WILDCARDS) < end ? end : NULL;
}

static void parse_match(void *context, const struct sl_event_name *event)
{
	struct expansion *expansion = context;
	struct sl_buffer text = { 0 };

	if (expansion->status != SL_OK || event->kind != SL_EVENT_TRACEPOINT ||
	    fnmatch(expansion->pattern, event->name, 0) != 0)
		return;
	sl_buffer_printf(&text, "%s%s", event->name, expansion->rest);
	expansion->status = text.failed ? sl_fail_memory(expansion->err)
					: parse_event(expansion->parser, text.data, expansion->err);
	sl_buffer_free(&text);
}

/* A pattern that matches nothing is refused like any other unknown name. */
static enum sl_status parse_pattern(struct parser *parser, char *text, struct sl_error *err)
{
	struct expansion expansion = { .parser = parser, .rest = end_of_pattern(text), .err = err };
	size_t before = parser->events->count;

	if (expansion.rest) {
		snprintf(expansion.pattern, sizeof(expansion.pattern), "%.*s",
			 (int)(expansion.rest - text), text);
		SL_TRY(sl_events_each(parser->pmus, parse_match, &expansion, err));
		SL_TRY(expansion.status);
	}
	return parser->events->count > before ? SL_OK : parse_event(parser, text, err);
}

/* Ends @text at its first comma outside terms and groups, and returns the rest, or NULL. */
static char *cut_item(char *text)
{
	bool in_terms = false, in_group = false;

	for (; *(text = sl_find_unquoted(text, ",/{}")); text++) {
		if (*text == '/') {
			in_terms = !in_terms;
		} else if (*text != ',') {
			in_group = *text == '{';
		} else if (!in_terms && !in_group) {
			*text = '\0';
			return text + 1;
		}
	}
	return NULL;
}

static enum sl_status parse_list(struct parser *parser, char *text, struct sl_error *err);

/* @text follows the opening brace. */
static enum sl_status parse_group(const struct parser *parser, char *text, struct sl_error *err)
{
	struct parser inner = *parser;
	char *after = sl_cut_at(text, "}");

	if (parser->group_modifiers || *sl_find_unquoted(text, "{"))
		return sl_fail(err, SL_E_INVALID, "groups do not nest; write {a,b},{c,d}");
	if (!after)
		return sl_fail(err, SL_E_INVALID,
			       "a group has no closing brace; quote it, as '{a,b}'");
	inner.group_modifiers = modifiers_in(after);
	inner.leader = parser->events->count;
	SL_TRY(check_modifiers(inner.group_modifiers, err));
	return parse_list(&inner, text, err);
}

static enum sl_status parse_list(struct parser *parser, char *text, struct sl_error *err)
{
	for (char *rest; text; text = rest) {
		char *members;

		rest = cut_item(text);
		text = sl_trim(text);
		members =
			sl_cut_at(text, "{"); /* A group's name, before the brace, has no effect. */
		SL_TRY(members ? parse_group(parser, members, err)
			       : parse_pattern(parser, text, err));
	}
	return SL_OK;
}

static void shorten(sl_event_list *events, size_t count)
{
	for (; events->count > count; events->count--) {
		struct sl_event_spec *event = sl_vec_last(events);

		free(event->name);
		free(event->probe_path);
		free(event->filter);
		sl_vec_free(&event->forms);
	}
}

static enum sl_status check_untimed(const sl_event_list *events, size_t first, struct sl_error *err)
{
	for (size_t i = first; i < events->count; i++)
		if (sl_event_needs_timing(events->items[i].forms.items))
			return sl_fail(
				err, SL_E_UNSUPPORTED,
				"%s comes from the timing model; leave out it, or --timing off",
				events->items[i].name);
	return SL_OK;
}

enum sl_status sl_events_parse(const struct sl_pmus *pmus, const char *text, sl_event_list *events,
			       struct sl_error *err)
{
	struct parser parser = { .pmus = pmus, .events = events };
	size_t before = events->count;
	char *copy = strdup(text);
	enum sl_status status = copy ? parse_list(&parser, copy, err) : sl_fail_memory(err);
	enum sl_status shortage;

	free(copy);
	shortage = sl_kernel_check_shortage(pmus->kernel, err);
	status = shortage != SL_OK ? shortage : status;
	if (status == SL_OK && sl_kernel_info(pmus->kernel)->untimed)
		status = check_untimed(events, before, err);
	if (status != SL_OK)
		shorten(events, before);
	return status;
}

void sl_events_free(sl_event_list *events)
{
	shorten(events, 0);
	sl_vec_free(events);
}

const struct sl_event_form *sl_event_form_on(const struct sl_event_spec *event, int cpu)
{
	SL_VEC_EACH(form, &event->forms)
		if (!form->pmu || sl_cpuset_has(&form->pmu->cpus, cpu))
			return form;
	return NULL;
}

void sl_events_move_to_front(sl_event_list *events, size_t index)
{
	struct sl_event_spec moved = events->items[index];

	memmove(events->items + 1, events->items, index * sizeof(moved));
	events->items[0] = moved;
	SL_VEC_EACH(event, events)
		event->leader =
			event->leader == index ? 0 : event->leader + (event->leader < index);
}
