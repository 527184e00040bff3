/* Perfetto's own format: a track of nested calls for each thread, with gaps and pauses marked. */
#include "export/picture.h"
#include "export/protobuf.h"

/* clang-format off */
enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT, PACKET_INTERNED, PACKET_FLAGS,
       PACKET_TRACK = 60 };
enum { STATE_CLEARED = 1, NEEDS_STATE };
enum { INTERNED_NAME = 2 };
enum { NAME_ID = 1, NAME_TEXT };
enum { TRACK_ID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum { EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_NAME_ID, EVENT_TRACK, EVENT_NAME = 23 };
enum { ANNOTATION_NUMBER = 3, ANNOTATION_NAME = 10 };
enum event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT };
/* clang-format on */

#define MAX_CALLS     500000 /* About 30 MB. */
#define NOTES_TRACK   1
#define FIRST_TRACK   2			  /* That of thread 0. */
#define FIRST_PROCESS (UINT64_C(1) << 33) /* The track of the first process. */

struct writer {
	struct sl_map processes; /* Those that have a track. */
	FILE *out;
	struct sl_buffer packet;
	size_t packet_start, event_start;
	bool failed;
};

static struct sl_buffer *begin_packet(struct writer *writer)
{
	writer->packet_start = sl_proto_begin(&writer->packet, TRACE_PACKET);
	sl_proto_number(&writer->packet, PACKET_SEQUENCE, 1);
	return &writer->packet;
}

static void end_packet(struct writer *writer)
{
	sl_proto_end(&writer->packet, writer->packet_start);
	fwrite(sl_buffer_text(&writer->packet), 1, writer->packet.size, writer->out);
	writer->failed |= writer->packet.failed;
	sl_buffer_clear(&writer->packet);
}

static struct sl_buffer *begin_event(struct writer *writer, enum event_type type, uint64_t track,
				     uint64_t time)
{
	struct sl_buffer *out = begin_packet(writer);

	sl_proto_number(out, PACKET_TIME, time);
	sl_proto_number(out, PACKET_FLAGS, NEEDS_STATE);
	writer->event_start = sl_proto_begin(out, PACKET_EVENT);
	sl_proto_number(out, EVENT_TYPE, type);
	sl_proto_number(out, EVENT_TRACK, track);
	return out;
}

static void end_event(struct writer *writer)
{
	sl_proto_end(&writer->packet, writer->event_start);
	end_packet(writer);
}

static void put_instant(struct writer *writer, uint64_t track, uint64_t time, const char *name)
{
	sl_proto_text(begin_event(writer, INSTANT, track, time), EVENT_NAME, name);
	end_event(writer);
}

static void put_names(struct writer *writer, const struct sl_functions *functions)
{
	struct sl_buffer *out = begin_packet(writer), name = { 0 };
	size_t all;

	sl_proto_number(out, PACKET_FLAGS, STATE_CLEARED);
	all = sl_proto_begin(out, PACKET_INTERNED);
	for (size_t i = 1; i < functions->all.count; i++) {
		const struct sl_function *function = &functions->all.items[i];
		size_t one = sl_proto_begin(out, INTERNED_NAME);

		sl_proto_number(out, NAME_ID, i);
		sl_buffer_clear(&name);
		sl_buffer_printf(&name, "%s%s", function->whole_title, sl_inlined_mark(function));
		sl_proto_text(out, NAME_TEXT, sl_buffer_text(&name));
		sl_proto_end(out, one);
	}
	sl_proto_end(out, all);
	out->failed |= name.failed;
	sl_buffer_free(&name);
	end_packet(writer);
}

static void put_track(struct writer *writer, uint64_t id, const char *name,
		      const struct sl_thread_entry *thread)
{
	struct sl_buffer *out = begin_packet(writer);
	size_t track = sl_proto_begin(out, PACKET_TRACK), inner;

	sl_proto_number(out, TRACK_ID, id);
	sl_proto_text(out, TRACK_NAME, name);
	if (thread) {
		inner = sl_proto_begin(out, TRACK_THREAD);
		sl_proto_number(out, THREAD_PID, (uint64_t)thread->pid);
		sl_proto_number(out, THREAD_TID, (uint64_t)thread->tid);
		sl_proto_text(out, THREAD_NAME, thread->name);
		sl_proto_end(out, inner);
	}
	sl_proto_end(out, track);
	end_packet(writer);
}

/* As in ps, a process has the name of its first thread, even if that one was never traced. */
static void put_process(struct writer *writer, const struct sl_thread_entry *thread)
{
	const size_t number = writer->processes.count;
	struct sl_buffer *out;
	size_t track, inner;

	writer->failed |= !sl_map_insert_key(&writer->processes,
					     SL_KEY((uint64_t)thread->pid, thread->process_born));
	if (writer->processes.count == number)
		return;
	out = begin_packet(writer);
	track = sl_proto_begin(out, PACKET_TRACK);
	sl_proto_number(out, TRACK_ID, FIRST_PROCESS + number);
	inner = sl_proto_begin(out, TRACK_PROCESS);
	sl_proto_number(out, PROCESS_PID, (uint64_t)thread->pid);
	sl_proto_text(out, PROCESS_NAME, thread->process_name);
	sl_proto_end(out, inner);
	sl_proto_end(out, track);
	end_packet(writer);
}

static void put_thread(struct writer *writer, uint32_t number, const struct sl_thread_entry *thread)
{
	if (thread->process_name[0])
		put_process(writer, thread);
	put_track(writer, FIRST_TRACK + number, sl_thread_title(thread).text,
		  thread->tid == SL_NO_THREAD ? NULL : thread);
}

static void put_notes(struct writer *writer, const struct sl_picture *picture)
{
	struct sl_buffer text = { 0 };

	if (sl_stacks_have_time(&picture->stacks))
		sl_buffer_printf(&text, "Sightline: %s time", sl_clock_name(picture->stacks.clock));
	else
		sl_buffer_printf(
			&text, "Sightline: timing was off; a nanosecond stands for an instruction");
	put_track(writer, NOTES_TRACK, sl_buffer_text(&text), NULL);
	sl_buffer_clear(&text);
	sl_stacks_summarise(&picture->stacks, &text);
	put_instant(writer, NOTES_TRACK, picture->timeline.start, sl_buffer_text(&text));
	sl_buffer_clear(&text);
	sl_timeline_omissions(&picture->timeline, &text);
	if (text.size) {
		put_instant(writer, NOTES_TRACK, picture->timeline.start, text.data);
		sl_warn(picture->request->input->log, "%s", text.data);
	}
	writer->failed |= text.failed;
	sl_buffer_free(&text);
}

static void begin_call(struct writer *writer, const struct sl_timeline_slice *call,
		       const char *unit)
{
	struct sl_buffer *out =
		begin_event(writer, SLICE_BEGIN, FIRST_TRACK + call->thread, call->start);
	size_t annotation;

	sl_proto_number(out, EVENT_NAME_ID, call->function);
	annotation = sl_proto_begin(out, EVENT_ANNOTATION);
	sl_proto_text(out, ANNOTATION_NAME, unit);
	sl_proto_number(out, ANNOTATION_NUMBER, call->weight);
	sl_proto_end(out, annotation);
	end_event(writer);
}

/* Writes @call and the calls inside it. Returns the one after those. */
static const struct sl_timeline_slice *put_call(struct writer *writer,
						const struct sl_timeline_slice *call,
						const struct sl_timeline_slice *end,
						const char *unit)
{
	const struct sl_timeline_slice *next = call + 1;

	begin_call(writer, call, unit);
	while (next < end && next->thread == call->thread && next->depth > call->depth)
		next = put_call(writer, next, end, unit);
	begin_event(writer, SLICE_END, FIRST_TRACK + call->thread, call->start + call->length);
	end_event(writer);
	return next;
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	const struct sl_timeline *timeline = &picture->timeline;
	const struct sl_timeline_slice *call = timeline->calls.kept.items;
	struct writer writer = { .out = out };

	put_names(&writer, &picture->analysis.functions);
	put_notes(&writer, picture);
	for (uint32_t i = 0; i < picture->analysis.threads.all.count; i++)
		if (sl_timeline_has(timeline, i))
			put_thread(&writer, i, &picture->analysis.threads.all.items[i]);
	while (call && call < timeline->calls.kept.items + timeline->calls.kept.count)
		call = put_call(&writer, call,
				timeline->calls.kept.items + timeline->calls.kept.count,
				sl_stacks_unit(&picture->stacks));
	SL_VEC_EACH(mark, &timeline->marks)
		put_instant(&writer, FIRST_TRACK + mark->who.thread, mark->time,
			    sl_mark_name(mark));
	sl_buffer_free(&writer.packet);
	sl_map_free(&writer.processes);
	return writer.failed ? sl_fail_memory(err) : SL_OK;
}

const struct sl_export_format sl_export_perfetto = {
	.name = "perfetto",
	.summary = "a timeline of each thread's calls, for ui.perfetto.dev",
	.one_capture = true,
	.draw = draw,
	.max_calls = MAX_CALLS,
};
