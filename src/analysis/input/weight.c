#include "analysis/input/weight.h"

#include "capture/registers.h"

bool sl_names_event(const char *typed, const char *name)
{
	size_t length = strlen(typed);

	return strncmp(name, typed, length) == 0 && (!name[length] || strchr(":/", name[length]));
}

static enum sl_status refuse_cycles(const struct sl_capture *capture, struct sl_error *err)
{
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"%s has no samples of cycles, and its trace does not count them; trace with -e cs_etm/cycacc/",
		capture->path);
}

bool sl_weighting_wants_cycles(const struct sl_weighting *weighting,
			       const struct sl_capture *capture)
{
	if (!weighting->wanted || strcmp(weighting->wanted, SL_CYCLES) != 0 ||
	    !capture->pieces.count)
		return false;
	SL_VEC_EACH(event, &capture->events)
		if (event->samples && sl_names_event(SL_CYCLES, event->name))
			return false;
	SL_VEC_EACH(tracer, &capture->tracers)
		if (sl_traces_cycles(&tracer->source))
			return true;
	return false;
}

static enum sl_status choose_event(struct sl_weighting *weighting, const struct sl_capture *capture,
				   const struct sl_log *log, struct sl_error *err)
{
	const char *wanted = weighting->wanted, *chosen = NULL, *other = NULL;

	SL_VEC_EACH(event, &capture->events) {
		if (event->samples && !chosen && (!wanted || sl_names_event(wanted, event->name)))
			chosen = event->name;
		else if (event->samples && (!chosen || strcmp(chosen, event->name) != 0))
			other = event->name;
	}
	if (wanted && !chosen && capture->pieces.count && strcmp(wanted, SL_CYCLES) == 0)
		return refuse_cycles(capture, err);
	if (wanted && !chosen)
		return sl_fail(err, SL_E_NOT_FOUND, "%s has no samples of %s; %s%s", capture->path,
			       wanted, other ? "it has some of " : "leave out --event",
			       other ? other : "");
	if (other && !wanted && !weighting->shows_others)
		sl_warn(log, "these are the samples of %s; --event picks another, such as %s",
			chosen, other);
	return chosen ? sl_capture_set_text(&weighting->event, chosen, SIZE_MAX, err) : SL_OK;
}

enum sl_status sl_weighting_choose(struct sl_weighting *weighting, const struct sl_capture *capture,
				   const struct sl_log *log, struct sl_error *err)
{
	if (capture->stored && (weighting->event || weighting->wanted))
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, capture->path);
	if (capture->stored || (capture->pieces.count && !weighting->wanted))
		weighting->by_trace = true;
	else if (sl_weighting_wants_cycles(weighting, capture))
		weighting->by_trace = weighting->by_cycles = true;
	else if (!weighting->event)
		SL_TRY(choose_event(weighting, capture, log, err));
	if (weighting->by_trace && weighting->event)
		return sl_fail(err, SL_E_INVALID,
			       "trace and samples do not add up; read %s on its own",
			       capture->path);
	weighting->modelled |=
		weighting->by_cycles && (capture->origin.board || capture->origin.core);
	SL_VEC_EACH(event, &capture->events)
		weighting->modelled |= event->modelled && sl_weighting_takes(weighting, event);
	return SL_OK;
}

bool sl_weighting_takes(const struct sl_weighting *weighting, const struct sl_capture_event *event)
{
	return weighting->event && strcmp(weighting->event, event->name) == 0;
}

const char *sl_weighting_name(const struct sl_weighting *weighting)
{
	return weighting->by_cycles ? SL_CYCLES : weighting->event;
}

const char *sl_weighting_unit(const struct sl_weighting *weighting)
{
	return sl_weighting_name(weighting) ? sl_weighting_name(weighting) : "instructions";
}

const char *sl_weighting_counted(const struct sl_weighting *weighting, bool capital)
{
	if (weighting->event)
		return capital ? "Samples" : "samples";
	if (weighting->by_cycles)
		return capital ? "Cycles" : "cycles";
	return capital ? "Instructions" : "instructions";
}

void sl_weighting_free(struct sl_weighting *weighting)
{
	free(weighting->event);
	weighting->event = NULL;
}

bool sl_counts_time(const char *name)
{
	return sl_names_event("cpu-clock", name) || sl_names_event("task-clock", name);
}
