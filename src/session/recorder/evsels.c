/* Turning the events that were asked for into evsels, with all that the recorder needs of them. */
#include "session/recorder/internal.h"

static void ask_for_tracking(const struct sl_recorder *recorder, struct sl_perf_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	/* perf cannot unwind without these either. */
	attr->mmap_data = recorder->options->data || sl_recorder_copies_stacks(recorder);
	attr->context_switch = recorder->options->switches;
	attr->text_poke =
		recorder->options->code && sl_kernel_can(recorder->kernel, SL_CAN_POKE_CODE);
	attr->sample_period = 1;
}

/* Frame pointers miss the caller of a leaf. A reader puts it back from this register. */
static void ask_for_link_register(const struct sl_kernel *kernel, struct sl_perf_attr *attr)
{
	const struct sl_register_set *set = sl_registers_of(sl_kernel_info(kernel)->machine);

	if (!set || !set->link || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    sl_kernel_can(kernel, SL_CAN_EXACT_STACKS))
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user |= set->link;
}

static enum sl_status add_evsel(struct sl_recorder *recorder, struct sl_evsel evsel,
				struct sl_error *err)
{
	struct sl_recording *recording = &recorder->recording;
	struct sl_perf_attr *attr = &evsel.attr;

	sl_target_prepare(recorder->target, evsel.leads, attr);
	attr->sample_type |= SL_RECORDED_FIELDS | PERF_SAMPLE_IP;
	attr->sample_id_all = 1;
	ask_for_link_register(recorder->kernel, attr);
	evsel.adds_period = sl_must_add_period(&evsel);
	if (evsel.adds_period)
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	if (evsel.role == SL_ROLE_SNAPSHOT)
		attr->wakeup_events = 1;
	if (evsel.tracks)
		ask_for_tracking(recorder, attr);
	if (recorder->options->own_clock) {
		attr->use_clockid = 1;
		attr->clockid = SL_KERNEL_CLOCK;
	}
	if (recorder->options->counts_losses)
		attr->read_format |= PERF_FORMAT_LOST;
	if (recorder->options->reads_deltas)
		sl_deltas_prepare(&evsel);
	sl_sample_codec_init(&evsel.codec, attr, false);
	/* A LOST record may bear any ID of its ring, so the crashes' count as the tracking event's.
	 */
	evsel.recorded = recording->events.count - (evsel.role == SL_ROLE_CRASHES);
	if (sl_is_described(&evsel) &&
	    !sl_vec_push(&recording->events,
			 (struct sl_recorded_event){ .name = evsel.event->name }))
		return sl_fail_memory(err);
	return sl_vec_push(&recorder->evsels, evsel) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status add_forms(struct sl_recorder *recorder, struct sl_evsel evsel,
				struct sl_error *err)
{
	SL_VEC_EACH(form, &evsel.event->forms) {
		evsel.pmu = form->pmu;
		evsel.attr = form->attr;
		SL_TRY(add_evsel(recorder, evsel, err));
	}
	return SL_OK;
}

enum sl_status sl_recorder_add_evsels(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_recorder_options *options = recorder->options;

	for (size_t i = 0; i < options->events->count; i++) {
		struct sl_evsel evsel = {
			.event = &options->events->items[i],
			.role = options->roles ? options->roles[i] : SL_ROLE_SAMPLES,
			.leads = options->events->items[i].leader == i,
		};

		SL_TRY(add_forms(recorder, evsel, err));
	}
	SL_TRY(sl_events_parse(&recorder->target->pmus, "dummy:u", &recorder->tracking, err));
	SL_TRY(add_forms(recorder,
			 (struct sl_evsel){
				 .event = recorder->tracking.items, .leads = true, .tracks = true },
			 err));
	SL_TRY(sl_witness_find_event(recorder, err));
	SL_VEC_EACH(event, &recorder->crashes)
		SL_TRY(add_forms(
			recorder,
			(struct sl_evsel){ .event = event, .role = SL_ROLE_CRASHES, .leads = true },
			err));
	return SL_OK;
}
