/* Emptying the rings into the writer. */
#include <sys/wait.h>

#include "base/parse.h"
#include "session/recorder/internal.h"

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
	sl_wakeups_clear(ring);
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
	SL_TRY(sl_witness_save(recorder, with_trace, err));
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

enum sl_status sl_recorder_collect(struct sl_recorder *recorder, struct sl_error *err)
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

enum sl_status sl_recorder_collect_cpu(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				       struct sl_error *err)
{
	SL_TRY(empty_ring(recorder, ring,
			  !recorder->options->snapshot || recorder->target->cpu_wide, err));
	return settle_accounts(recorder, ring, err);
}

/* After a snapshot that a trigger chose, a normal end is of no interest and would hide it. */
enum sl_status sl_recorder_collect_last(struct sl_recorder *recorder, struct sl_error *err)
{
	recorder->running = false;
	sl_aux_switch_all(recorder, false);
	if (recorder->options->reads_deltas)
		sl_deltas_stop(recorder);
	SL_TRY(empty_all(recorder, !recorder->options->snapshot, err));
	SL_VEC_EACH(ring, &recorder->rings)
		SL_TRY(settle_accounts(recorder, ring, err));
	SL_TRY(sl_witness_finish(recorder, err));
	SL_TRY(sl_recorder_state_instructions(recorder, err));
	if (recorder->options->snapshot && (recorder->snapshot_due || !recorder->triggered ||
					    WIFSIGNALED(recorder->totals.wait_status)))
		return take_snapshot(recorder, err);
	return SL_OK;
}
