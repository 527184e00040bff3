#include "board/sched/allocations.h"

#include <sys/mman.h>

#include "board/sched/scheduler.h"
#include "board/sched/stack.h"

/* So that an allocation deep in a recursion costs no more than another. */
#define FRAMES_SEARCHED 64

static uint64_t slot_after(uint64_t slot, const struct sl_feed_note *note)
{
	return slot + 1 + sl_feed_name_slots(note);
}

size_t sl_allocations_ahead(const struct sl_guest_thread *thread)
{
	const struct sl_feed_reader *reader = thread->builder.reader;

	for (uint64_t slot = reader->notes; slot < reader->note_head;) {
		const struct sl_feed_note note = sl_feed_reader_note(reader, slot);

		if (note.position > reader->blocks)
			return note.position - reader->blocks;
		slot = slot_after(slot, &note);
	}
	return SIZE_MAX;
}

static void report_mapping(struct sl_scheduler *sched, const struct sl_cpu *cpu,
			   const struct sl_feed_note *note)
{
	const struct sl_feed_reader *reader = cpu->thread->builder.reader;
	char name[PATH_MAX + sizeof(*note)] = "";
	const struct sl_mapped_file file = { .path = name };

	for (size_t i = 0; i < sl_feed_name_slots(note); i++) {
		const struct sl_feed_note part = sl_feed_reader_note(reader, reader->notes + 1 + i);

		memcpy(name + i * sizeof(part), &part, sizeof(part));
	}
	name[PATH_MAX - 1] = '\0';
	sl_perf_mmap(sched->perf, cpu->number,
		     &(struct sl_task_mapping){ note->address, note->address + note->size,
						note->offset, &file },
		     PROT_READ | PROT_WRITE);
}

static uint32_t add_caller(uint64_t *callers, uint32_t depth, uint64_t address)
{
	for (uint32_t i = 0; i < depth; i++)
		if (callers[i] == address)
			return depth;
	callers[depth] = address;
	return depth + 1;
}

static uint32_t add_callers(uint64_t *callers, uint32_t depth, const struct sl_frames *frames)
{
	const size_t count = SL_MIN(sl_frames_depth(frames), (size_t)FRAMES_SEARCHED);

	for (const struct sl_frame *frame = frames->top;
	     frame > frames->top - count && depth < SL_MAX_ALLOCATION_CALLERS; frame--)
		if (frame->kind == SL_FRAME_CALL)
			depth = add_caller(callers, depth, frame->return_address);
	return depth;
}

static void tell_witness(struct sl_witness *witness, const struct sl_cpu *cpu,
			 const struct sl_feed_note *note)
{
	const struct sl_guest_thread *thread = cpu->thread;
	uint64_t callers[SL_MAX_ALLOCATION_CALLERS];
	struct sl_allocation allocation = {
		note->kind,	   thread->process->pid,     thread->tid,
		.time = cpu->time, .address = note->address, .size = note->size,
		.callers = callers
	};

	if (note->kind == SL_ALLOCATED) {
		allocation.time = thread->asked_at;
		callers[allocation.depth++] = note->caller;
	}
	if (thread->stack && (note->kind == SL_ALLOCATED || note->kind == SL_MAPPED))
		allocation.depth =
			add_callers(callers, allocation.depth, &thread->stack->calls.live);
	witness->allocation(witness, &allocation);
}

void sl_allocations_report(struct sl_scheduler *sched, const struct sl_cpu *cpu)
{
	struct sl_feed_reader *reader = cpu->thread->builder.reader;

	while (reader->notes < reader->note_head) {
		const struct sl_feed_note note = sl_feed_reader_note(reader, reader->notes);

		if (note.position > reader->blocks)
			return;
		if (note.kind == SL_NOTE_ASKED)
			cpu->thread->asked_at = cpu->time;
		else if (note.kind == SL_NOTE_MAPPING)
			report_mapping(sched, cpu, &note);
		else if (note.kind < SL_ALLOCATION_KINDS && sl_wants_allocations(sched->witness))
			tell_witness(sched->witness, cpu, &note);
		reader->notes = SL_MIN(slot_after(reader->notes, &note), reader->note_head);
	}
}
