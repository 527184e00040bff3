#include "session/recorder/recorder.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "base/parse.h"
#include "capture/perf/format.h"
#include "session/recorder/internal.h"

/* That of the AUX event, if there is one. */
static const struct sl_event_form *first_form(const struct sl_recorder *recorder)
{
	return recorder->options->events->items[0].forms.items;
}

static void ask_for_tracking(const struct sl_recorder *recorder, struct sl_perf_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->mmap_data = sl_recorder_copies_stacks(recorder); /* perf cannot unwind without. */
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
	evsel.recorded = recording->events.count;
	if (evsel.role != SL_ROLE_SILENT &&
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

static enum sl_status add_evsels(struct sl_recorder *recorder, struct sl_error *err)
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
	return add_forms(recorder,
			 (struct sl_evsel){
				 .event = recorder->tracking.items, .leads = true, .tracks = true },
			 err);
}

/* A model runs no kernel code. Saying so keeps perf from asking for the kernel's symbols. */
static struct sl_perf_attr described(const struct sl_kernel_info *info,
				     const struct sl_evsel *evsel)
{
	struct sl_perf_attr attr = evsel->attr;

	if (info->modelled && evsel->role == SL_ROLE_SAMPLES)
		attr.exclude_kernel = 1;
	if (evsel->adds_period)
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	return attr;
}

static bool add_midrs(struct sl_recorder *recorder)
{
	struct sl_recording *recording = &recorder->recording;
	uint64_t midr;

	SL_CPUSET_EACH(cpu, &recording->online) {
		if (sl_kernel_view_number(recorder->kernel, &midr, NULL,
					  SL_PERF_CPUS "/cpu%d/regs/identification/midr_el1",
					  cpu) != SL_OK)
			continue;
		if (!sl_vec_extend(&recording->midrs, (size_t)cpu + 1))
			return false;
		recording->midrs.items[cpu] = (uint32_t)midr;
	}
	return true;
}

static enum sl_status describe(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(recorder->kernel);
	const struct sl_pmus *pmus = &recorder->target->pmus;
	struct sl_recording *recording = &recorder->recording;

	recording->board = info->modelled ? info->name : NULL;
	recording->machine = info->machine;
	recording->command = recorder->target->options->command;
	recording->format_version = recorder->options->format_version;
	recording->cpu_wide = recorder->target->cpu_wide;
	recording->present = pmus->present;
	recording->online = pmus->online;
	SL_VEC_EACH(evsel, &recorder->evsels)
		if (evsel->role != SL_ROLE_SILENT)
			recording->events.items[evsel->recorded].attr = described(info, evsel);
	SL_VEC_EACH(event, &recording->events)
		sl_sample_codec_init(&event->codec, &event->attr, false);
	if (recorder->aux_kind && recorder->aux_kind->described_config)
		recording->events.items[0].attr.config |=
			recorder->aux_kind->described_config(first_form(recorder));
	SL_VEC_EACH(pmu, &pmus->list)
		if (!sl_vec_push(&recording->pmus,
				 (struct sl_recorded_pmu){ pmu->name, pmu->type }))
			return sl_fail_memory(err);
	return add_midrs(recorder) ? SL_OK : sl_fail_memory(err);
}

/* From the timestamps in trace to the time of records. */
static enum sl_status add_clock(struct sl_recorder *recorder,
				const struct perf_event_mmap_page *page, struct sl_error *err)
{
	struct sl_perf_time_conv record = {
		.header = { .type = SL_RECORD_TIME_CONV, .size = sizeof(record) },
		.shift = page->time_shift,
		.mult = page->time_mult,
		.zero = page->time_zero,
		.cycles = page->time_cycles,
		.mask = page->time_mask,
		.zero_is_valid = page->cap_user_time_zero,
		.counter_is_short = page->cap_user_time_short,
	};

	return record.zero_is_valid ? sl_recorder_add(recorder, &record.header, err) : SL_OK;
}

enum sl_status sl_recorder_state_cpus(struct sl_recorder *recorder, const char *name,
				      const struct sl_cpuset *cpus, struct sl_error *err)
{
	struct sl_buffer list = { 0 };
	enum sl_status status;

	sl_cpuset_format(cpus, &list);
	status = sl_buffer_check(&list, err);
	if (status == SL_OK && list.size)
		status = sl_recorder_state(recorder, name, list.data, err);
	sl_buffer_free(&list);
	return status;
}

/* For CPUs whose records cannot be trusted to show that something ran there. */
static enum sl_status state_drop(struct sl_recorder *recorder, const struct sl_cpuset *cpus,
				 struct sl_error *err)
{
	struct sl_buffer list = { 0 };
	struct sl_reason_text fact;

	if (!sl_cpuset_count(cpus))
		return SL_OK;
	sl_cpuset_format(cpus, &list);
	fact = sl_reason_fact(SL_REASON_DROPPED_CPUS, sl_buffer_text(&list));
	sl_buffer_free(&list);
	return sl_recorder_state(recorder, SL_FACT_PARTIAL, fact.text, err);
}

/* A thread that was already running on a dropped CPU may stay there, and so leave no record. */
static enum sl_status state_scope(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_target *target = recorder->target;
	struct sl_cpuset dropped = { 0 };

	if (sl_cpuset_count(&target->cpus) < sl_cpuset_count(&target->pmus.present))
		SL_TRY(sl_recorder_state_cpus(recorder, SL_FACT_CPUS, &target->cpus, err));
	if (target->starts_at_exec || sl_kernel_info(recorder->kernel)->modelled)
		return SL_OK;
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->dropped)
			sl_cpuset_add(&dropped, ring->cpu);
	return state_drop(recorder, &dropped, err);
}

static enum sl_status state_facts(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_target_options *target = recorder->target->options;
	char pid[24];

	for (char *const *word = target->argv; word && *word; word++)
		SL_TRY(sl_recorder_state(recorder, SL_FACT_ARGUMENT, *word, err));
	snprintf(pid, sizeof(pid), "%" PRIu64, target->scope.pid);
	if (target->scope.pid)
		SL_TRY(sl_recorder_state(recorder, SL_FACT_PID, pid, err));
	SL_TRY(state_scope(recorder, err));
	return recorder->options->snapshot ? sl_recorder_state(recorder, SL_FACT_SNAPSHOT, "", err)
					   : SL_OK;
}

static enum sl_status set_up(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_recorder_options *options = recorder->options;

	SL_TRY(sl_store_open(&recorder->store, recorder->target->log, err));
	SL_TRY(add_evsels(recorder, err));
	recorder->aux_kind = sl_aux_kind_of(recorder->evsels.items[0].pmu);
	if (recorder->aux_kind)
		recorder->aux_cpus = recorder->aux_kind->cpus(recorder->evsels.items[0].pmu);
	SL_TRY(sl_recorder_rings_open(recorder, err));
	SL_TRY(describe(recorder, err));
	SL_TRY(options->new_writer(options->output, &recorder->recording, &recorder->writer, err));
	SL_TRY(state_facts(recorder, err));
	sl_keep_images_ahead(recorder);
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->map.aux)
			return add_clock(recorder, ring->map.control, err);
	return SL_OK;
}

enum sl_status sl_recorder_new(struct sl_target *target, const struct sl_recorder_options *options,
			       struct sl_recorder **recorder, struct sl_error *err)
{
	struct sl_recorder *self = calloc(1, sizeof(*self));
	enum sl_status status;

	if (!self)
		return sl_fail_memory(err);
	self->target = target;
	self->kernel = target->kernel;
	self->options = options;
	status = set_up(self, err);
	if (status == SL_OK)
		*recorder = self;
	else
		sl_recorder_free(self);
	return status;
}

void sl_recorder_free(struct sl_recorder *recorder)
{
	if (!recorder)
		return;
	if (recorder->writer)
		recorder->writer->ops->free(recorder->writer);
	SL_VEC_EACH(ring, &recorder->rings) {
		sl_recorder_ring_close(recorder, ring);
		sl_vec_free(&ring->descriptors);
		sl_vec_free(&ring->held);
		free(ring->dropped);
	}
	sl_kernel_keep_images(recorder->kernel, NULL);
	sl_map_free(&recorder->not_moved);
	sl_vec_free(&recorder->containers);
	sl_map_free(&recorder->recovered);
	sl_jit_files_free(recorder);
	sl_store_close(&recorder->store);
	sl_recording_free(&recorder->recording);
	sl_vec_free(&recorder->rings);
	sl_vec_free(&recorder->evsels);
	sl_map_free(&recorder->evsel_of_id);
	sl_map_free(&recorder->previous_values);
	sl_events_free(&recorder->tracking);
	free(recorder);
}

enum sl_status sl_recorder_state(struct sl_recorder *recorder, const char *name, const char *value,
				 struct sl_error *err)
{
	struct sl_writer *writer = recorder->writer;

	return writer->ops->fact ? writer->ops->fact(writer, name, value, err) : SL_OK;
}

/* Those in scope, less the ones that had to be dropped. */
static struct sl_cpuset traced_cpus(const struct sl_recorder *recorder)
{
	struct sl_cpuset cpus = { 0 };

	SL_CPUSET_EACH(cpu, &recorder->aux_cpus)
		if (sl_cpuset_has(&recorder->target->cpus, cpu))
			sl_cpuset_add(&cpus, cpu);
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->dropped)
			sl_cpuset_remove(&cpus, ring->cpu);
	return cpus;
}

enum sl_status sl_recorder_describe_aux(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_cpuset cpus = traced_cpus(recorder);
	struct sl_buffer record = { 0 };
	enum sl_status status = recorder->aux_kind->describe(
		first_form(recorder), &cpus, recorder->options->snapshot, &record, err);

	if (status == SL_OK)
		status = sl_recorder_add(recorder, (const void *)record.data, err);
	sl_buffer_free(&record);
	return status;
}

uint64_t sl_recorder_count(struct sl_recorder *recorder, size_t index)
{
	const struct sl_event_spec *event = &recorder->options->events->items[index];
	uint64_t count = 0;

	SL_VEC_EACH(evsel, &recorder->evsels)
		count += evsel->event == event ? evsel->count : 0;
	SL_VEC_EACH(ring, &recorder->rings)
		SL_VEC_EACH(descriptor, &ring->descriptors)
			if (descriptor->evsel->event == event)
				count += sl_descriptor_read(recorder, descriptor).count;
	return count;
}

static enum sl_status take_record(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				  const struct perf_event_header *record, struct sl_error *err)
{
	const struct sl_perf_mmap2 *mapping = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sl_take_sample(recorder, ring, record, err);
	case PERF_RECORD_AUX:
		return sl_aux_take_record(recorder, ring, record, err);
	case PERF_RECORD_MMAP2:
		SL_TRY(sl_record_mapping(recorder, ring->cpu, mapping, err));
		return sl_record_code(recorder, mapping, mapping->name,
				      sl_record_trailer_of(record), err);
	case PERF_RECORD_LOST:
		ring->lost += ((const struct sl_perf_lost *)record)->count;
		recorder->totals.lost_records += ((const struct sl_perf_lost *)record)->count;
		break;
	case PERF_RECORD_ITRACE_START:
		sl_aux_note_start(recorder, sl_record_trailer_of(record));
		break;
	case PERF_RECORD_THROTTLE:
		recorder->totals.throttles++;
		break;
	case PERF_RECORD_EXIT:
	case PERF_RECORD_TEXT_POKE:
		SL_TRY(sl_jit_files_note(recorder, record, err));
		break;
	default:
		break;
	}
	return recorder->writer->ops->record(recorder->writer, ring->cpu, record, err);
}

/* Trace is published after its record, so each byte of @trace has one by the time it is saved. */
static enum sl_status empty_ring(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				 bool with_trace, struct sl_error *err)
{
	struct sl_ring_span trace = { 0 }, records;
	const struct perf_event_header *record;
	size_t offset = 0;

	if (!ring->map.control)
		return SL_OK;
	if (ring->map.aux && with_trace)
		trace = sl_ring_peek_aux(&ring->map, ring->aux_read);
	records = sl_ring_peek(&ring->map);
	while ((record = sl_ring_next(&records, &offset, &recorder->copy)))
		SL_TRY(take_record(recorder, ring, record, err));
	sl_ring_consume(&ring->map, &records);
	return ring->map.aux ? sl_aux_save(recorder, ring, &trace, err) : SL_OK;
}

/* CPUs' clocks may differ a little, so records are in order only over a longer stretch. */
static bool settle_order(struct sl_recorder *recorder)
{
	uint64_t now = sl_kernel_time(recorder->kernel);

	if (recorder->options->snapshot || now < recorder->settled_at + SL_MILLISECOND)
		return false;
	recorder->settled_at = now;
	return true;
}

static enum sl_status empty_all(struct sl_recorder *recorder, bool with_trace, struct sl_error *err)
{
	SL_VEC_EACH(ring, &recorder->rings)
		SL_TRY(empty_ring(recorder, ring, with_trace, err));
	return recorder->writer->ops->round(recorder->writer, settle_order(recorder), err);
}

static enum sl_status take_snapshot(struct sl_recorder *recorder, struct sl_error *err)
{
	sl_aux_switch_all(recorder, false);
	SL_TRY(empty_all(recorder, true, err));
	if (recorder->running)
		sl_aux_switch_all(recorder, true);
	recorder->snapshot_due = false;
	recorder->totals.snapshots++;
	return SL_OK;
}

static enum sl_status collect(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_requests *requests = recorder->target->options->requests;

	SL_TRY(empty_all(recorder, !recorder->options->snapshot, err));
	if (requests && requests->snapshots != recorder->snapshots_asked) {
		recorder->snapshots_asked = requests->snapshots;
		recorder->snapshot_due = recorder->options->snapshot;
	}
	return recorder->snapshot_due ? take_snapshot(recorder, err) : SL_OK;
}

static enum sl_status settle_accounts(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				      struct sl_error *err)
{
	if (recorder->options->counts_losses)
		SL_TRY(sl_take_last_loss(recorder, ring, err));
	return sl_deltas_finish(recorder, ring, err);
}

/* From this a reader knows how much of the run a trace holds. */
static enum sl_status state_instructions(struct sl_recorder *recorder, struct sl_error *err)
{
	uint64_t instructions;
	char number[24];

	if (!recorder->aux_kind || !sl_kernel_instructions(recorder->kernel, &instructions))
		return SL_OK;
	snprintf(number, sizeof(number), "%" PRIu64, instructions);
	return sl_recorder_state(recorder, SL_FACT_INSTRUCTIONS, number, err);
}

/* After a snapshot that a trigger chose, a normal end is of no interest and would hide it. */
static enum sl_status collect_last(struct sl_recorder *recorder, struct sl_error *err)
{
	recorder->running = false;
	sl_aux_switch_all(recorder, false);
	if (recorder->options->reads_deltas)
		sl_deltas_stop(recorder);
	SL_TRY(empty_all(recorder, !recorder->options->snapshot, err));
	SL_VEC_EACH(ring, &recorder->rings)
		SL_TRY(settle_accounts(recorder, ring, err));
	SL_TRY(state_instructions(recorder, err));
	if (recorder->options->snapshot && (recorder->snapshot_due || !recorder->triggered ||
					    WIFSIGNALED(recorder->totals.wait_status)))
		return take_snapshot(recorder, err);
	return SL_OK;
}

static enum sl_status announce(struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
			       bool online, struct sl_error *err)
{
	struct sl_writer *writer = recorder->writer;

	if (!writer->ops->cpu || !ring->map.control || ring->cpu < 0)
		return SL_OK;
	return writer->ops->cpu(writer, ring->cpu, online, sl_kernel_time(recorder->kernel), err);
}

/* A thread's events wait for their CPU to come back. Those of the CPU itself do not. */
static enum sl_status lose_cpu(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			       struct sl_error *err)
{
	SL_TRY(empty_ring(recorder, ring,
			  !recorder->options->snapshot || recorder->target->cpu_wide, err));
	SL_TRY(settle_accounts(recorder, ring, err));
	SL_TRY(announce(recorder, ring, false, err));
	if (recorder->target->cpu_wide)
		sl_recorder_ring_close(recorder, ring);
	return SL_OK;
}

static enum sl_status start_ring(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				 struct sl_error *err)
{
	return recorder->options->reads_deltas ? sl_deltas_start(recorder, ring, err)
					       : sl_recorder_ring_start(recorder, ring, err);
}

static enum sl_status gain_cpu(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			       struct sl_error *err)
{
	struct sl_cpuset cpu = { 0 };
	struct sl_error failure;

	sl_cpuset_add(&cpu, ring->cpu);
	if (!ring->descriptors.count && (sl_recorder_ring_open(recorder, ring, &failure) != SL_OK ||
					 start_ring(recorder, ring, &failure) != SL_OK)) {
		sl_recorder_ring_close(recorder, ring);
		sl_warn(recorder->target->log, "CPU %d came online, but is not recorded: %s",
			ring->cpu, failure.message);
		if (sl_cpuset_has(&recorder->target->cpus, ring->cpu))
			SL_TRY(state_drop(recorder, &cpu, err));
	} else if (ring->dropped) {
		SL_TRY(sl_recorder_state_cpus(recorder, SL_FACT_UNTRACED_CPUS, &cpu, err));
	}
	return announce(recorder, ring, true, err);
}

static enum sl_status follow_hotplug(struct sl_recorder *recorder, const struct sl_news *news,
				     struct sl_error *err)
{
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->cpu == news->cpu)
			return news->kind == SL_NEWS_CPU_ONLINE ? gain_cpu(recorder, ring, err)
								: lose_cpu(recorder, ring, err);
	return SL_OK;
}

static uint64_t next_drain(const struct sl_recorder *recorder)
{
	uint64_t interval = recorder->options->drain_interval;
	uint64_t now = sl_kernel_time(recorder->kernel);

	return interval && interval < SL_NO_DEADLINE - now ? now + interval : SL_NO_DEADLINE;
}

static enum sl_status record_to_the_end(struct sl_recorder *recorder, struct sl_error *err)
{
	uint64_t deadline = next_drain(recorder);
	struct sl_news news;

	for (;;) {
		SL_TRY(sl_target_wait(recorder->target,
				      SL_MIN(deadline, sl_next_look_for_images(recorder)), &news,
				      err));
		if (!recorder->committed)
			SL_TRY(recorder->writer->ops->commit(recorder->writer, err));
		recorder->committed = true;
		if (news.kind == SL_NEWS_FINISHED)
			break;
		if (news.kind == SL_NEWS_CPU_ONLINE || news.kind == SL_NEWS_CPU_OFFLINE)
			SL_TRY(follow_hotplug(recorder, &news, err));
		if (sl_kernel_time(recorder->kernel) >= deadline) {
			sl_aux_drain_sinks(recorder);
			deadline = next_drain(recorder);
		}
		SL_TRY(collect(recorder, err));
	}
	recorder->totals.wait_status = news.wait_status;
	return SL_OK;
}

static enum sl_status start(struct sl_recorder *recorder, struct sl_error *err)
{
	SL_VEC_EACH(ring, &recorder->rings) {
		if (!recorder->target->starts_at_exec)
			SL_TRY(start_ring(recorder, ring, err));
		SL_TRY(announce(recorder, ring, true, err));
	}
	SL_TRY(sl_record_existing(recorder, err));
	recorder->running = true;
	return sl_target_release(recorder->target, err);
}

enum sl_status sl_recorder_run(struct sl_recorder *recorder, struct sl_recorder_totals *totals,
			       struct sl_error *err)
{
	uint64_t started = sl_kernel_time(recorder->kernel);
	struct sl_writer *writer = recorder->writer;
	enum sl_status status = start(recorder, err), last;

	if (status == SL_OK)
		status = record_to_the_end(recorder, err);
	if (!recorder->committed)
		return status;
	/* The first failure is the one to report. */
	last = collect_last(recorder, status == SL_OK ? err : NULL);
	status = status == SL_OK ? last : status;
	last = sl_jit_files_keep(recorder, status == SL_OK ? err : NULL);
	status = status == SL_OK ? last : status;
	last = writer->ops->finish(writer, &recorder->totals.file_size,
				   status == SL_OK ? err : NULL);
	recorder->totals.duration = sl_kernel_time(recorder->kernel) - started;
	*totals = recorder->totals;
	SL_TRY(status);
	SL_TRY(last);
	if (recorder->unread.status != SL_OK && err)
		*err = recorder->unread;
	return recorder->unread.status;
}
