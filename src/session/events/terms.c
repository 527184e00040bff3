/* What stands between an event's slashes. */
#include <stdio.h>

#include "base/parse.h"
#include "base/text.h"
#include "session/events/names.h"
#include "session/events/words.h"

#define SINKS_TO_LIST 8

struct term {
	struct sl_event_spec *event;
	struct sl_event_form *form;
	const char *name;
	char *value;   /* NULL if it has none. */
	bool in_alias; /* It comes from sysfs, where one alias never names another. */
};

static enum sl_status apply_all(struct term context, const char *terms, struct sl_error *err);

static enum sl_status number_of(const struct term *term, uint64_t *number, struct sl_error *err)
{
	*number = 1;
	if (!term->value || sl_parse_number(term->value, number, err) == SL_OK)
		return SL_OK;
	sl_error_prefix(err, "%s", term->name);
	return SL_E_INVALID;
}

static enum sl_status set_rate(const struct term *term, struct sl_error *err)
{
	uint64_t rate;

	SL_TRY(number_of(term, &rate, err));
	if (!term->value || rate == 0 || rate > INT64_MAX)
		return sl_fail(err, SL_E_INVALID, "%s needs a number from 1 to 2^63 - 1",
			       term->name);
	term->form->attr.sample_period = rate;
	term->form->attr.freq = strcmp(term->name, "freq") == 0;
	return SL_OK;
}

static enum sl_status set_name(const struct term *term, struct sl_error *err)
{
	size_t length = term->value ? strlen(term->value) : 0;
	bool quoted = length >= 2 && term->value[0] == '\'' && term->value[length - 1] == '\'';
	char *name;

	if (length == (quoted ? 2 : 0))
		return sl_fail(err, SL_E_INVALID, "name needs a value; write it like name=misses");
	name = quoted ? strndup(term->value + 1, length - 2) : strdup(term->value);
	if (!name)
		return sl_fail_memory(err);
	free(term->event->name);
	term->event->name = name;
	return SL_OK;
}

static enum sl_status set_aux_action(const struct term *term, struct sl_error *err)
{
	static const char *const actions[] = { "start-paused", "pause", "resume" };

	for (unsigned int bit = 0; term->value && bit < SL_COUNT(actions); bit++) {
		if (strcmp(term->value, actions[bit]) == 0) {
			term->form->attr.aux_action |= SL_BIT(bit);
			return SL_OK;
		}
	}
	return sl_fail(err, SL_E_INVALID, "aux-action must be start-paused, pause or resume");
}

static enum sl_status set_call_graph(const struct term *term, struct sl_error *err)
{
	if (term->value && strcmp(term->value, "fp") == 0)
		term->form->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	else if (!term->value || strcmp(term->value, "no") != 0)
		return sl_fail(err, SL_E_INVALID, "the call-graph term must be fp or no");
	return SL_OK;
}

/* These mean the same on every PMU. */
static const struct {
	const char *name;
	enum sl_status (*apply)(const struct term *term, struct sl_error *err);
} common_terms[] = {
	{ "period", set_rate },
	{ "freq", set_rate },
	{ "name", set_name },
	{ "aux-action", set_aux_action },
	{ "call-graph", set_call_graph },
};

static enum sl_status refuse_sink(const struct sl_pmu_info *pmu, const char *sink,
				  struct sl_error *err)
{
	struct sl_buffer list = { 0 };
	sl_names sinks = { 0 }, first;

	sl_pmu_list(pmu, "sinks", &sinks, NULL);
	first = sinks;
	first.count = SL_MIN(sinks.count, SINKS_TO_LIST);
	sl_join_names(&list, &first);
	if (sinks.count > first.count)
		sl_buffer_printf(&list, " and %zu more, up to %s", sinks.count - first.count,
				 *sl_vec_last(&sinks));
	sl_error_set(err, SL_E_NOT_FOUND, 0, "there is no sink '%s'; %s has %s", sink,
		     sl_kernel_info(pmu->kernel)->name, sl_buffer_text(&list));
	sl_buffer_free(&list);
	sl_names_free(&sinks);
	return SL_E_NOT_FOUND;
}

/* Checked here, because the kernel takes a sink that it does not know to mean the default. */
enum sl_status sl_event_set_sink(struct sl_event_form *form, const char *sink, struct sl_error *err)
{
	struct sl_pmu_text hash;
	uint64_t id;

	if (strchr(sink, '/') || !sl_pmu_read(form->pmu, &hash, "sinks/%s", sink) ||
	    sl_parse_number(hash.text, &id, NULL) != SL_OK)
		return refuse_sink(form->pmu, sink, err);
	return sl_pmu_set_term(form->pmu, "sinkid", id, &form->attr, err);
}

static enum sl_status apply_alias(const struct term *term, const char *alias, struct sl_error *err)
{
	const struct sl_pmu_info *pmu = term->form->pmu;
	struct sl_event_spec *event = term->event;
	struct term context = *term;
	struct sl_pmu_text file;

	if (sl_pmu_read(pmu, &file, "events/%s.scale", alias))
		event->scale = strtod(file.text, NULL);
	if (sl_pmu_read(pmu, &file, "events/%s.unit", alias))
		snprintf(event->unit, sizeof(event->unit), "%s", file.text);
	sl_pmu_read(pmu, &file, "events/%s", alias);
	context.in_alias = true;
	return apply_all(context, file.text, err);
}

/* armv8_cortex_a53/cycles/ or armv8_cortex_a53/r11/ */
static bool apply_generic(struct sl_event_form *form, const char *name)
{
	struct sl_perf_attr generic = { 0 };

	if (!sl_generic_event(name, &generic))
		return false;
	if (generic.type == PERF_TYPE_RAW) {
		form->attr.config = generic.config;
		return true;
	}
	if (form->pmu->kind != SL_PMU_KIND_CORE || generic.type == PERF_TYPE_SOFTWARE)
		return false;
	form->attr.type = generic.type;
	form->attr.config = generic.config | (uint64_t)form->pmu->type << PERF_PMU_TYPE_SHIFT;
	return true;
}

static enum sl_status refuse_term(const struct term *term, struct sl_error *err)
{
	const struct sl_pmu_info *pmu = term->form->pmu;
	struct sl_suggestion nearest = { .typed = term->name };
	sl_names formats = { 0 }, aliases = { 0 };
	struct sl_buffer advice = { 0 };

	if (pmu) {
		sl_pmu_list(pmu, "format", &formats, NULL);
		sl_pmu_list(pmu, "events", &aliases, NULL);
	}
	SL_VEC_EACH(name, &formats)
		sl_suggest(&nearest, *name);
	SL_VEC_EACH(name, &aliases)
		sl_suggest(&nearest, *name);
	for (size_t i = 0; i < SL_COUNT(common_terms); i++)
		sl_suggest(&nearest, common_terms[i].name);
	if (nearest.best) {
		sl_buffer_printf(&advice, "did you mean '%s'?", nearest.best);
	} else {
		sl_buffer_printf(&advice, "beside period, freq and name it has ");
		sl_join_names(&advice, &formats);
	}
	sl_error_set(err, SL_E_INVALID, 0, "%s has no term '%s'; %s",
		     pmu ? pmu->name : "this event", term->name, sl_buffer_text(&advice));
	sl_buffer_free(&advice);
	sl_names_free(&formats);
	sl_names_free(&aliases);
	return SL_E_INVALID;
}

static enum sl_status apply(const struct term *term, struct sl_error *err)
{
	struct sl_event_form *form = term->form;
	struct sl_pmu_text alias;
	struct sl_error failure;
	enum sl_status status;
	uint64_t number;

	for (size_t i = 0; i < SL_COUNT(common_terms); i++)
		if (strcmp(term->name, common_terms[i].name) == 0)
			return common_terms[i].apply(term, err);
	if (form->pmu && term->name[0] == '@' && !term->value)
		return sl_event_set_sink(form, term->name + 1, err);
	if (term->in_alias && term->value && strcmp(term->value, "?") == 0)
		return SL_OK; /* The user gives this one. */
	SL_TRY(number_of(term, &number, err));
	status = sl_pmu_set_term(form->pmu, term->name, number, &form->attr, &failure);
	if (status != SL_E_NOT_FOUND)
		return status == SL_OK ? SL_OK : sl_fail(err, status, "%s", failure.message);
	if (form->pmu && !term->value && !term->in_alias) {
		if (sl_pmu_find_event(form->pmu, term->name, &alias))
			return apply_alias(term, alias.text, err);
		if (apply_generic(form, term->name))
			return SL_OK;
	}
	return refuse_term(term, err);
}

static enum sl_status apply_all(struct term context, const char *terms, struct sl_error *err)
{
	char *copy = strdup(terms), *rest;
	enum sl_status status = copy ? SL_OK : sl_fail_memory(err);

	for (char *text = copy; text && status == SL_OK; text = rest) {
		char *value;

		rest = sl_cut_at(text, ",");
		value = sl_cut_at(text, "=");
		context.name = sl_trim(text);
		context.value = value ? sl_trim(value) : NULL;
		if (*context.name || value)
			status = apply(&context, err);
	}
	free(copy);
	return status;
}

enum sl_status sl_event_apply_terms(struct sl_event_spec *event, struct sl_event_form *form,
				    const char *terms, struct sl_error *err)
{
	return apply_all((struct term){ .event = event, .form = form }, terms, err);
}
