/*
 * The recorder as a virtual board's witness. It is told things while the board runs, and keeps them
 * until the rings are emptied. On Linux, it learns of crashes from a tracepoint, if it may.
 *
 * A snapshot needs the callers of only the trace that survives. So they wait with the buffer that
 * their trace is in, move to a ring when that is drained there, and go when it is overwritten.
 */
#include <sys/wait.h>

#include "arch/linux.h"
#include "capture/allocations.h"
#include "capture/callers.h"
#include "capture/checkpoints.h"
#include "capture/incidents.h"
#include "capture/perf/format.h"
#include "session/events/open.h"
#include "session/recorder/internal.h"

/* Some runtimes handle faults all the time. Only the latest can have led to a crash. */
#define HANDLED_KEPT 256

struct batch {
	struct sl_buffer bytes;
	uint64_t trace_end; /* Once it is with a ring: where its trace ends there. */
};

typedef SL_VEC(struct batch) batches;

struct buffer_callers {
	struct sl_callers_batch open;
	batches closed;
};

struct ring_callers {
	int buffer; /* The one that was last seen to feed it. */
	uint64_t head;
	batches kept;
	size_t overwritten; /* That many of those have been freed. */
};

struct sl_recorder_witness {
	struct sl_witness witness;
	struct sl_recorder *recorder;
	SL_VEC(struct sl_incident) incidents;
	size_t due; /* So many of those lead up to the end of some process. */
	bool explained_program;
	sl_facts unstated; /* About checkpoints. */
	SL_VEC(struct buffer_callers) buffers;
	SL_VEC(struct ring_callers) rings; /* As the recorder's, if it takes snapshots. */
	struct sl_allocation_writer allocations;
	bool failed;
};

static struct sl_recorder_witness *witness_of(struct sl_witness *witness)
{
	return SL_CONTAINER_OF(witness, struct sl_recorder_witness, witness);
}

/* Incidents */

static pid_t program_of(const struct sl_recorder *recorder)
{
	return recorder->target->threads.items[0];
}

static void on_incident(struct sl_witness *witness, const struct sl_incident *incident)
{
	struct sl_recorder_witness *self = witness_of(witness);

	if (self->incidents.count == self->due + HANDLED_KEPT)
		sl_vec_remove(&self->incidents, self->due);
	self->failed |= !sl_vec_push(&self->incidents, *incident);
	if (incident->kind == SL_INCIDENT_HANDLED)
		return;
	self->due = self->incidents.count;
	self->explained_program |= incident->pid == program_of(self->recorder);
}

static enum sl_status state_incidents(struct sl_recorder_witness *self, struct sl_error *err)
{
	for (; self->due; self->due--) {
		const struct sl_incident_fact fact = sl_incident_format(self->incidents.items);

		SL_TRY(sl_recorder_state(self->recorder, fact.name, fact.value, err));
		sl_vec_remove(&self->incidents, 0);
	}
	return SL_OK;
}

enum sl_status sl_witness_find_event(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_pmus *pmus = &recorder->target->pmus;
	sl_event_list *events = &recorder->crashes;
	struct sl_buffer filter = { 0 };
	struct sl_error why;

	if (!sl_recorder_traces(recorder) || sl_kernel_info(recorder->kernel)->modelled)
		return SL_OK;
	if (sl_events_parse(pmus, "signal:signal_deliver", events, &why) == SL_OK) {
		events->items->forms.items->attr.sample_period = 1;
		events->items->forms.items->attr.sample_type |= PERF_SAMPLE_RAW;
		if (sl_event_try(pmus, events->items, &why) == SL_OK)
			why.status = SL_OK;
	}
	if (why.status != SL_OK) {
		sl_events_free(events);
		return sl_pass_shortage(&why, err);
	}
	for (uint32_t signal = 1; signal < NSIG; signal++)
		if (sl_linux_is_crash(signal))
			sl_buffer_printf(&filter, "%ssig == %u", filter.size ? " || " : "", signal);
	events->items->filter = filter.data;
	return sl_buffer_check(&filter, err);
}

void sl_witness_take_sample(struct sl_recorder *recorder, const struct perf_event_header *record,
			    const struct sl_sample *sample)
{
	/* The raw data ends the sample: its size, the fields of all tracepoints, and its own. */
	struct __attribute__((packed)) {
		uint32_t size;
		uint64_t common;
		uint32_t signal, error, code, padding;
		uint64_t handler, flags;
		uint32_t alignment;
	} raw;

	if (record->size < sizeof(*record) + sizeof(raw))
		return;
	memcpy(&raw, (const char *)record + record->size - sizeof(raw), sizeof(raw));
	if (raw.size != sizeof(raw) - sizeof(raw.size) || !sl_linux_is_crash(raw.signal) ||
	    raw.handler == (uintptr_t)SIG_IGN)
		return;
	on_incident(&recorder->witness->witness,
		    &(struct sl_incident){ raw.handler ? SL_INCIDENT_HANDLED : SL_INCIDENT_KILLED,
					   sample->pid, sample->tid, sample->time, raw.signal });
}

/* Callers */

static void close_batch(struct sl_recorder_witness *self, struct buffer_callers *buffer)
{
	struct sl_buffer *bytes = &buffer->open.bytes;

	self->failed |= bytes->failed;
	if (!bytes->size)
		return;
	if (!sl_vec_push(&buffer->closed, (struct batch){ .bytes = *bytes })) {
		self->failed = true;
		sl_buffer_free(bytes);
	}
	*bytes = (struct sl_buffer){ 0 };
	buffer->open.latest.count = 0;
}

static void drop_overwritten(struct ring_callers *ring, size_t ring_size)
{
	batches *kept = &ring->kept;

	while (ring->overwritten < kept->count &&
	       kept->items[ring->overwritten].trace_end + ring_size <= ring->head)
		sl_buffer_free(&kept->items[ring->overwritten++].bytes);
	if (ring->overwritten <= kept->count / 2)
		return;
	kept->count -= ring->overwritten;
	memmove(kept->items, kept->items + ring->overwritten, kept->count * sizeof(*kept->items));
	ring->overwritten = 0;
}

static void move_to_ring(struct sl_recorder_witness *self, struct ring_callers *ring)
{
	struct buffer_callers *buffer = &self->buffers.items[ring->buffer];

	close_batch(self, buffer);
	if (!sl_vec_reserve(&ring->kept, ring->kept.count + buffer->closed.count)) {
		self->failed = true;
		return;
	}
	SL_VEC_EACH(batch, &buffer->closed)
		ring->kept.items[ring->kept.count++] = (struct batch){ batch->bytes, ring->head };
	buffer->closed.count = 0;
}

/* A ring whose head has moved has been given all that its buffer held. */
static void follow_drains(struct sl_recorder_witness *self)
{
	for (size_t i = 0; i < self->rings.count && self->buffers.count; i++) {
		const struct sl_recorder_ring *real = &self->recorder->rings.items[i];
		struct ring_callers *ring = &self->rings.items[i];

		if (!real->map.aux || ring->head == real->aux_base + real->map.control->aux_head)
			continue;
		ring->head = real->aux_base + real->map.control->aux_head;
		move_to_ring(self, ring);
		drop_overwritten(ring, real->map.aux_size);
	}
}

static void on_trace_start(struct sl_witness *witness, const struct sl_trace_start *start)
{
	struct sl_recorder_witness *self = witness_of(witness);
	struct buffer_callers *buffer;

	if (!sl_vec_extend(&self->buffers, (size_t)start->buffer + 1)) {
		self->failed = true;
		return;
	}
	follow_drains(self);
	for (size_t i = 0; i < self->rings.count; i++) {
		const struct sl_recorder_ring *real = &self->recorder->rings.items[i];

		if (real->cpu == start->cpu || real->cpu < 0)
			self->rings.items[i].buffer = start->buffer;
	}
	buffer = &self->buffers.items[start->buffer];
	sl_callers_add(&buffer->open, start);
	if (buffer->open.bytes.size >= SL_FULL_CALLERS_BATCH)
		close_batch(self, buffer);
}

static enum sl_status write_batch(struct sl_recorder *recorder, uint64_t kind,
				  const struct sl_buffer *bytes, struct sl_error *err)
{
	const struct {
		struct perf_event_header header;
		uint64_t kind, id;
	} head = { { SL_RECORD_EVENT_UPDATE, 0,
		     (uint16_t)(sizeof(head) + sl_round_up(bytes->size, sizeof(uint64_t))) },
		   kind,
		   0 };
	char *body = mempcpy(&recorder->copy, &head, sizeof(head));

	memset(mempcpy(body, bytes->data, bytes->size), 0, -bytes->size % sizeof(uint64_t));
	return sl_recorder_add(recorder, &recorder->copy.header, err);
}

static enum sl_status write_batches(struct sl_recorder *recorder, batches *list,
				    struct sl_error *err)
{
	SL_VEC_EACH(batch, list) {
		if (batch->bytes.size)
			SL_TRY(write_batch(recorder, SL_UPDATE_CALLERS, &batch->bytes, err));
		sl_buffer_free(&batch->bytes);
	}
	list->count = 0;
	return SL_OK;
}

static enum sl_status write_callers(struct sl_recorder_witness *self, struct sl_error *err)
{
	follow_drains(self);
	SL_VEC_EACH(ring, &self->rings) {
		SL_TRY(write_batches(self->recorder, &ring->kept, err));
		ring->overwritten = 0;
	}
	SL_VEC_EACH(buffer, &self->buffers) {
		close_batch(self, buffer);
		SL_TRY(write_batches(self->recorder, &buffer->closed, err));
	}
	return SL_OK;
}

/* Checkpoints */

static void state_later(struct sl_recorder_witness *self, const char *name,
			struct sl_fact_value value)
{
	self->failed |= sl_facts_add(&self->unstated, name, value.text, NULL) != SL_OK;
}

static void on_checkpoint(struct sl_witness *witness, const struct sl_checkpoint *checkpoint)
{
	state_later(witness_of(witness), SL_FACT_CHECKPOINT, sl_checkpoint_format(checkpoint));
}

static void on_traced(struct sl_witness *witness, int cpu, int buffer,
		      const struct sl_stream_account *sent)
{
	state_later(witness_of(witness), SL_FACT_TRACED, sl_traced_format(cpu, buffer, sent));
}

static enum sl_status state_checkpoints(struct sl_recorder_witness *self, struct sl_error *err)
{
	SL_VEC_EACH(fact, &self->unstated)
		SL_TRY(sl_recorder_state(self->recorder, fact->name, fact->value, err));
	sl_facts_free(&self->unstated);
	return SL_OK;
}

/* Allocations */

static void on_allocation(struct sl_witness *witness, const struct sl_allocation *allocation)
{
	struct sl_recorder_witness *self = witness_of(witness);

	self->failed |= !sl_allocations_add(&self->allocations, allocation);
}

/* What CPUs did ahead of the board's time waits for the others, to keep the order. */
static enum sl_status write_allocations(struct sl_recorder_witness *self, struct sl_error *err)
{
	struct sl_recorder *recorder = self->recorder;
	const uint64_t until = recorder->running ? sl_kernel_time(recorder->kernel) : UINT64_MAX;
	struct sl_buffer batch = { 0 };
	enum sl_status status = SL_OK;

	while (status == SL_OK && sl_allocations_take_batch(&self->allocations, until, &batch))
		status = batch.failed ? sl_fail_memory(err)
				      : write_batch(recorder, SL_UPDATE_ALLOCATIONS, &batch, err);
	sl_buffer_free(&batch);
	return status;
}

/* The recorder's calls */

enum sl_status sl_witness_start(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_recorder_options *options = recorder->options;
	struct sl_recorder_witness *self;

	if (!sl_recorder_traces(recorder) && !options->allocations)
		return SL_OK;
	recorder->witness = self = calloc(1, sizeof(*self));
	if (!self || (options->snapshot && !sl_vec_extend(&self->rings, recorder->rings.count)))
		return sl_fail_memory(err);
	self->recorder = recorder;
	if (sl_recorder_traces(recorder))
		self->witness = (struct sl_witness){ on_incident, on_trace_start, options->snapshot,
						     options->callers ? NULL : on_checkpoint,
						     .traced = on_traced };
	else
		self->witness = (struct sl_witness){ on_incident, .allocation = on_allocation };
	sl_kernel_set_witness(recorder->kernel, &self->witness);
	return SL_OK;
}

enum sl_status sl_witness_save(struct sl_recorder *recorder, bool with_trace, struct sl_error *err)
{
	struct sl_recorder_witness *self = recorder->witness;

	if (!self)
		return SL_OK;
	SL_TRY(state_incidents(self, err));
	SL_TRY(state_checkpoints(self, err));
	SL_TRY(write_allocations(self, err));
	if (with_trace)
		SL_TRY(write_callers(self, err));
	return self->failed ? sl_fail_memory(err) : SL_OK;
}

/* The program's status says which signal killed it, but not which thread took that, or when. */
enum sl_status sl_witness_finish(struct sl_recorder *recorder, struct sl_error *err)
{
	struct sl_recorder_witness *self = recorder->witness;
	const int status = recorder->totals.wait_status;

	if (!self)
		return SL_OK;
	if (WIFSIGNALED(status) && !self->explained_program && program_of(recorder) > 0)
		on_incident(&self->witness,
			    &(struct sl_incident){ SL_INCIDENT_KILLED, program_of(recorder), -1, 0,
						   (uint32_t)WTERMSIG(status) });
	self->due = self->incidents.count;
	return sl_witness_save(recorder, false, err);
}

static void free_batches(batches *list)
{
	SL_VEC_EACH(batch, list)
		sl_buffer_free(&batch->bytes);
	sl_vec_free(list);
}

void sl_witness_free(struct sl_recorder *recorder)
{
	struct sl_recorder_witness *self = recorder->witness;

	if (!self)
		return;
	sl_kernel_set_witness(recorder->kernel, NULL);
	SL_VEC_EACH(buffer, &self->buffers) {
		sl_callers_batch_free(&buffer->open);
		free_batches(&buffer->closed);
	}
	SL_VEC_EACH(ring, &self->rings)
		free_batches(&ring->kept);
	sl_vec_free(&self->buffers);
	sl_vec_free(&self->rings);
	sl_vec_free(&self->incidents);
	sl_facts_free(&self->unstated);
	sl_allocation_writer_free(&self->allocations);
	free(self);
}
