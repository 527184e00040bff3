#include "session/recorder.h"

#include <sys/wait.h>
#include <time.h>

#include "base/parse.h"
#include "capture/perf_format.h"
#include "session/recorder_parts.h"

bool sl_recorder_copies_stacks(const struct sl_recorder *recorder)
{
	return recorder->channels.items[0].attr.sample_stack_user;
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

static enum sl_status add_channel(struct sl_recorder *recorder, struct sl_channel channel,
				  struct sl_error *err)
{
	struct sl_recording *recording = &recorder->recording;
	struct sl_perf_attr *attr = &channel.attr;

	sl_target_prepare(recorder->target, channel.leads, attr);
	attr->sample_type |= SL_RECORDED_FIELDS | PERF_SAMPLE_IP;
	attr->sample_id_all = 1;
	channel.adds_period = sl_must_add_period(&channel);
	if (channel.adds_period)
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	if (channel.role == SL_ROLE_SNAPSHOT)
		attr->wakeup_events = 1;
	if (channel.tracks)
		ask_for_tracking(recorder, attr);
	if (recorder->options->own_clock) {
		attr->use_clockid = 1;
		attr->clockid = SL_KERNEL_CLOCK;
	}
	if (recorder->options->counts_losses)
		attr->read_format |= PERF_FORMAT_LOST;
	if (recorder->options->keeps_changes)
		sl_changes_prepare(&channel);
	channel.recorded = recording->events.count;
	if (channel.role != SL_ROLE_SILENT &&
	    !sl_vec_push(&recording->events,
			 (struct sl_recorded_event){ .name = channel.event->name }))
		return sl_fail_memory(err);
	return sl_vec_push(&recorder->channels, channel) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status add_forms(struct sl_recorder *recorder, struct sl_channel channel,
				struct sl_error *err)
{
	SL_VEC_EACH(form, &channel.event->forms) {
		channel.pmu = form->pmu;
		channel.attr = form->attr;
		SL_TRY(add_channel(recorder, channel, err));
	}
	return SL_OK;
}

static enum sl_status add_channels(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_recorder_options *options = recorder->options;

	for (size_t i = 0; i < options->events->count; i++) {
		struct sl_channel channel = {
			.event = &options->events->items[i],
			.role = options->roles ? options->roles[i] : SL_ROLE_SAMPLES,
			.leads = options->events->items[i].leader == i,
		};

		SL_TRY(add_forms(recorder, channel, err));
	}
	SL_TRY(sl_events_parse(&recorder->target->pmus, "dummy:u", &recorder->tracking, err));
	return add_forms(recorder,
			 (struct sl_channel){
				 .event = recorder->tracking.items, .leads = true, .tracks = true },
			 err);
}

/* A model runs no kernel code. Saying so keeps perf from asking for the kernel's symbols. */
static struct sl_perf_attr described(const struct sl_kernel_info *info,
				     const struct sl_channel *channel)
{
	struct sl_perf_attr attr = channel->attr;

	if (info->modelled && channel->role == SL_ROLE_SAMPLES)
		attr.exclude_kernel = 1;
	if (channel->adds_period)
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
	SL_VEC_EACH(channel, &recorder->channels)
		if (channel->role != SL_ROLE_SILENT)
			recording->events.items[channel->recorded].attr = described(info, channel);
	recording->events.items[0].attr.config |= recorder->options->described_config;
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

static enum sl_status set_up(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_recorder_options *options = recorder->options;

	SL_TRY(add_channels(recorder, err));
	SL_TRY(sl_stations_open(recorder, err));
	SL_TRY(describe(recorder, err));
	SL_TRY(options->new_writer(options->output, &recorder->recording, &recorder->writer, err));
	SL_VEC_EACH(station, &recorder->stations)
		if (station->ring.aux)
			return add_clock(recorder, station->ring.control, err);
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
	SL_VEC_EACH(station, &recorder->stations) {
		sl_station_close(recorder, station);
		sl_vec_free(&station->openings);
		sl_vec_free(&station->held);
		free(station->dropped);
	}
	SL_VEC_EACH(event, &recorder->recording.events)
		sl_vec_free(&event->ids);
	sl_vec_free(&recorder->recording.events);
	sl_vec_free(&recorder->recording.pmus);
	sl_vec_free(&recorder->recording.midrs);
	sl_vec_free(&recorder->stations);
	sl_vec_free(&recorder->channels);
	sl_map_free(&recorder->channel_of_id);
	sl_map_free(&recorder->previous_values);
	sl_events_free(&recorder->tracking);
	free(recorder);
}

enum sl_status sl_recorder_add(struct sl_recorder *recorder, const struct perf_event_header *record,
			       struct sl_error *err)
{
	return recorder->writer->ops->record(recorder->writer, -1, record, err);
}

struct sl_cpuset sl_recorder_traced_cpus(const struct sl_recorder *recorder)
{
	struct sl_cpuset cpus = { 0 };

	SL_CPUSET_EACH(cpu, recorder->options->tracers)
		if (sl_cpuset_has(&recorder->target->cpus, cpu))
			sl_cpuset_add(&cpus, cpu);
	SL_VEC_EACH(station, &recorder->stations)
		if (station->dropped)
			sl_cpuset_remove(&cpus, station->cpu);
	return cpus;
}

uint64_t sl_recorder_count(struct sl_recorder *recorder, size_t index)
{
	const struct sl_event_spec *event = &recorder->options->events->items[index];
	uint64_t count = 0;

	SL_VEC_EACH(channel, &recorder->channels)
		count += channel->event == event ? channel->count : 0;
	SL_VEC_EACH(station, &recorder->stations)
		SL_VEC_EACH(opening, &station->openings)
			if (opening->channel->event == event)
				count += sl_opening_read(recorder, opening).count;
	return count;
}

static enum sl_status take_record(struct sl_recorder *recorder, struct sl_station *station,
				  const struct perf_event_header *record, struct sl_error *err)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sl_take_sample(recorder, station, (const void *)record, err);
	case PERF_RECORD_AUX:
		return sl_aux_take_record(recorder, station, record, err);
	case PERF_RECORD_LOST:
		station->lost += ((const struct sl_perf_lost *)record)->count;
		recorder->totals.lost_records += ((const struct sl_perf_lost *)record)->count;
		break;
	case PERF_RECORD_ITRACE_START:
		sl_aux_note_start(recorder, sl_record_trailer_of(record));
		break;
	case PERF_RECORD_THROTTLE:
		recorder->totals.throttles++;
		break;
	default:
		break;
	}
	SL_TRY(recorder->writer->ops->record(recorder->writer, station->cpu, record, err));
	if (record->type == PERF_RECORD_MMAP2)
		return sl_record_code(recorder, (const void *)record, err);
	return SL_OK;
}

/* Trace is published after its record, so each byte of @trace has one by the time it is saved. */
static enum sl_status empty_station(struct sl_recorder *recorder, struct sl_station *station,
				    bool with_trace, struct sl_error *err)
{
	struct sl_ring_span trace = { 0 }, records;
	const struct perf_event_header *record;
	size_t offset = 0;

	if (!station->ring.control)
		return SL_OK;
	if (station->ring.aux && with_trace)
		trace = sl_ring_peek_aux(&station->ring, station->aux_read);
	records = sl_ring_peek(&station->ring);
	while ((record = sl_ring_next(&records, &offset, &recorder->copy)))
		SL_TRY(take_record(recorder, station, record, err));
	sl_ring_consume(&station->ring, &records);
	return station->ring.aux ? sl_aux_save(recorder, station, &trace, err) : SL_OK;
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
	SL_VEC_EACH(station, &recorder->stations)
		SL_TRY(empty_station(recorder, station, with_trace, err));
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

static enum sl_status settle_accounts(struct sl_recorder *recorder, struct sl_station *station,
				      struct sl_error *err)
{
	if (recorder->options->counts_losses)
		SL_TRY(sl_take_last_loss(recorder, station, err));
	return sl_changes_finish(recorder, station, err);
}

/* After a snapshot that a trigger chose, a normal end is of no interest and would hide it. */
static enum sl_status collect_last(struct sl_recorder *recorder, struct sl_error *err)
{
	recorder->running = false;
	sl_aux_switch_all(recorder, false);
	if (recorder->options->keeps_changes)
		sl_changes_stop(recorder);
	SL_TRY(empty_all(recorder, !recorder->options->snapshot, err));
	SL_VEC_EACH(station, &recorder->stations)
		SL_TRY(settle_accounts(recorder, station, err));
	if (recorder->options->snapshot && (recorder->snapshot_due || !recorder->triggered ||
					    WIFSIGNALED(recorder->totals.wait_status)))
		return take_snapshot(recorder, err);
	return SL_OK;
}

static enum sl_status announce(struct sl_recorder *recorder, const struct sl_station *station,
			       bool online, struct sl_error *err)
{
	struct sl_writer *writer = recorder->writer;

	if (!writer->ops->cpu || !station->ring.control || station->cpu < 0)
		return SL_OK;
	return writer->ops->cpu(writer, station->cpu, online, sl_kernel_time(recorder->kernel),
				err);
}

/* A thread's events wait for their CPU to come back. Those of the CPU itself do not. */
static enum sl_status lose_cpu(struct sl_recorder *recorder, struct sl_station *station,
			       struct sl_error *err)
{
	SL_TRY(empty_station(recorder, station,
			     !recorder->options->snapshot || recorder->target->cpu_wide, err));
	SL_TRY(settle_accounts(recorder, station, err));
	SL_TRY(announce(recorder, station, false, err));
	if (recorder->target->cpu_wide)
		sl_station_close(recorder, station);
	return SL_OK;
}

static enum sl_status start_station(struct sl_recorder *recorder, struct sl_station *station,
				    struct sl_error *err)
{
	return recorder->options->keeps_changes ? sl_changes_start(recorder, station, err)
						: sl_station_start(recorder, station, err);
}

static enum sl_status gain_cpu(struct sl_recorder *recorder, struct sl_station *station,
			       struct sl_error *err)
{
	struct sl_error failure;

	if (!station->openings.count && (sl_station_open(recorder, station, &failure) != SL_OK ||
					 start_station(recorder, station, &failure) != SL_OK)) {
		sl_station_close(recorder, station);
		sl_warn(recorder->target->log, "CPU %d came online, but is not recorded: %s",
			station->cpu, failure.message);
	}
	return announce(recorder, station, true, err);
}

static enum sl_status follow_hotplug(struct sl_recorder *recorder, const struct sl_news *news,
				     struct sl_error *err)
{
	SL_VEC_EACH(station, &recorder->stations)
		if (station->cpu == news->cpu)
			return news->kind == SL_NEWS_CPU_ONLINE ? gain_cpu(recorder, station, err)
								: lose_cpu(recorder, station, err);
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
		SL_TRY(sl_target_wait(recorder->target, deadline, &news, err));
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
	SL_VEC_EACH(station, &recorder->stations) {
		if (!recorder->target->starts_at_exec)
			SL_TRY(start_station(recorder, station, err));
		SL_TRY(announce(recorder, station, true, err));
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
