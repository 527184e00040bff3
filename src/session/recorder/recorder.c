#include "session/recorder/recorder.h"

#include "session/recorder/internal.h"

static enum sl_status set_up(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_recorder_options *options = recorder->options;
	struct sl_writer *capture;

	SL_TRY(sl_store_open(&recorder->store, recorder->target->log, err));
	recorder->store.copies = recorder->target->options->copies;
	recorder->aux_kind = sl_aux_kind_of(options->events->items[0].forms.items[0].pmu);
	if (recorder->aux_kind)
		recorder->aux_cpus = sl_aux_cpus(options->events->items);
	SL_TRY(sl_recorder_add_evsels(recorder, err));
	SL_TRY(sl_recorder_rings_open(recorder, err));
	SL_TRY(sl_witness_start(recorder, err));
	SL_TRY(sl_recorder_describe(recorder, err));
	if (options->recent.span)
		SL_TRY(sl_recent_writer_new(options->output, &recorder->recording, options->recent,
					    &capture, err));
	else
		SL_TRY(options->new_writer(options->output, &recorder->recording, &capture, err));
	sl_backlog_init(&recorder->backlog, capture, &recorder->store);
	recorder->writer = &recorder->backlog.writer;
	SL_TRY(sl_keep_images_ahead(recorder, err));
	return sl_recorder_state_start(recorder, err);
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
	sl_witness_free(recorder);
	SL_VEC_EACH(ring, &recorder->rings) {
		sl_recorder_ring_close(recorder, ring);
		sl_vec_free(&ring->descriptors);
		sl_vec_free(&ring->held);
		free(ring->dropped);
	}
	sl_kernel_keep_images(recorder->kernel, NULL);
	sl_map_free(&recorder->kept);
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
	sl_events_free(&recorder->crashes);
	free(recorder);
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

static uint64_t next_drain(const struct sl_recorder *recorder)
{
	uint64_t interval = recorder->options->drain_interval;
	uint64_t now = sl_kernel_time(recorder->kernel);

	return interval && interval < SL_NO_DEADLINE - now ? now + interval : SL_NO_DEADLINE;
}

enum sl_status sl_recorder_start(struct sl_recorder *recorder, struct sl_error *err)
{
	recorder->started_at = sl_kernel_time(recorder->kernel);
	SL_TRY(sl_record_kernel(recorder, err));
	if (sl_kernel_can(recorder->kernel, SL_CAN_ATTACH))
		sl_store_thread_start(&recorder->backlog.store_thread);
	SL_TRY(sl_recorder_start_rings(recorder, err));
	SL_TRY(sl_record_existing(recorder, err));
	recorder->running = true;
	SL_TRY(sl_target_release(recorder->target, err));
	recorder->next_drain = next_drain(recorder);
	return SL_OK;
}

/* Pauses come by the host's clock, and the room in a ring decides when the board drains a sink. */
static bool must_leave_rings(const struct sl_recorder *recorder)
{
	const struct sl_requests *requests = recorder->target->options->requests;

	return sl_kernel_info(recorder->kernel)->repeatable &&
	       !(requests && requests->snapshots != recorder->snapshots_asked);
}

enum sl_status sl_recorder_step(struct sl_recorder *recorder, bool *ended, struct sl_error *err)
{
	uint64_t deadline = SL_MIN(recorder->next_drain, sl_next_look_for_images(recorder));
	struct sl_news news;

	SL_TRY(sl_target_wait(recorder->target, deadline, &news, err));
	if (!recorder->committed)
		SL_TRY(recorder->writer->ops->commit(recorder->writer, err));
	recorder->committed = true;
	*ended = news.kind == SL_NEWS_FINISHED;
	if (*ended) {
		recorder->totals.wait_status = news.wait_status;
		return SL_OK;
	}
	if (news.kind == SL_NEWS_PAUSE && must_leave_rings(recorder))
		return SL_OK;
	if (news.kind == SL_NEWS_CPU_ONLINE || news.kind == SL_NEWS_CPU_OFFLINE)
		SL_TRY(sl_recorder_follow_hotplug(recorder, &news, err));
	if (sl_kernel_time(recorder->kernel) >= recorder->next_drain) {
		sl_aux_drain_sinks(recorder);
		recorder->next_drain = next_drain(recorder);
	}
	return sl_recorder_collect(recorder, err);
}

enum sl_status sl_recorder_finish(struct sl_recorder *recorder, enum sl_status status,
				  struct sl_recorder_totals *totals, struct sl_error *err)
{
	struct sl_writer *writer = recorder->writer;
	enum sl_status last;

	if (!recorder->committed)
		return status;
	/* The first failure is the one to report. */
	last = sl_recorder_collect_last(recorder, status == SL_OK ? err : NULL);
	status = status == SL_OK ? last : status;
	last = sl_jit_files_keep(recorder, status == SL_OK ? err : NULL);
	status = status == SL_OK ? last : status;
	last = writer->ops->finish(writer, &recorder->totals.file_size,
				   status == SL_OK ? err : NULL);
	recorder->totals.duration = sl_kernel_time(recorder->kernel) - recorder->started_at;
	*totals = recorder->totals;
	SL_TRY(status);
	SL_TRY(last);
	if (recorder->unread.status != SL_OK && err)
		*err = recorder->unread;
	return recorder->unread.status;
}

enum sl_status sl_recorder_run(struct sl_recorder *recorder, struct sl_recorder_totals *totals,
			       struct sl_error *err)
{
	enum sl_status status = sl_recorder_start(recorder, err);

	for (bool ended = false; status == SL_OK && !ended;)
		status = sl_recorder_step(recorder, &ended, err);
	return sl_recorder_finish(recorder, status, totals, err);
}
