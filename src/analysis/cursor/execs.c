#include "analysis/cursor/execs.h"

#include "analysis/cursor/legs.h"
#include "arch/run.h"
#include "base/search.h"
#include "capture/registers.h"

/* The times at which one process began another program, ascending. */
struct exec_times {
	uint64_t key; /* The process. */
	SL_VEC(struct exec { uint64_t time; }) all;
};

/* One thread in one stream of one fragment. */
struct track {
	uint64_t key[3];
	struct sl_legs legs;
	uint64_t resumes_at; /* Where it was last interrupted. */
};

struct stream {
	struct track *running; /* Has run something since its last exception. */
	bool parity;
	uint64_t bytes, drained; /* In the fragments that were measured, and the end of the last. */
};

/* A thread's time on the CPU of a stream. */
struct stay {
	struct sl_switch in;
	const struct sl_thread *thread;
	size_t stream;
};

struct pass {
	struct sl_execs *execs;
	const struct sl_system *system;
	const struct sl_trace_source *sources;
	struct sl_map times;   /* By process. */
	struct sl_map doubted; /* The processes, in the fragment that is being read. */
	SL_VEC(struct stream) streams;
	SL_VEC(struct stay) stays;
	struct sl_decoder *decoder;
	struct sl_decoder *measurer; /* Only takes frames apart, and counts their bytes. */
	size_t pieces_measured;
};

/* Which fragments are in doubt */

static bool is_untimed(const struct sl_capture *capture, const struct sl_trace_source *source)
{
	return !capture->clock.known || !sl_traces_time(source);
}

static bool list_execs(struct pass *pass)
{
	SL_VEC_EACH(record, &pass->system->side_band) {
		const struct sl_thread *thread =
			record->kind == SL_SIDE_BAND_EXEC
				? sl_system_thread(pass->system, record->tid, record->time)
				: NULL;
		struct exec_times *times;

		if (!thread || !record->time)
			continue;
		times = sl_map_record(&pass->times, SL_KEY((uintptr_t)thread->process),
				      sizeof(*times));
		if (!times || !sl_vec_push(&times->all, (struct exec){ record->time }))
			return false;
	}
	return true;
}

/* The last programs that @process had in @fragment. One with no code is left out. */
static void list_programs(const struct pass *pass, const struct sl_process *process,
			  const struct sl_fragment *fragment, struct sl_legs *legs)
{
	const struct sl_map_entry *entry =
		sl_map_find_key(&pass->times, SL_KEY((uintptr_t)process));
	const struct exec_times *times = entry->bytes;
	const uint64_t end = fragment->time - (fragment->time != 0);
	const size_t last = sl_vec_count_up_to(&times->all, time, end);
	size_t first = sl_vec_count_up_to(&times->all, time, fragment->after);

	first = SL_MAX(first, last - SL_MIN(last, SL_MAX_PROGRAMS - 1));
	for (size_t i = first; i <= last; i++) {
		struct sl_exec_program program = { .from = i ? times->all.items[i - 1].time : 0,
						   .until = i < last ? times->all.items[i].time - 1
								     : end };

		program.version = *sl_process_version(process, program.until, NULL);
		if (program.version.space)
			legs->programs[legs->program_count++] = program;
	}
}

/* Whether @last would give other code, or none, for an address that @earlier has. */
static bool hides(const struct sl_system *system, const struct sl_version *last,
		  sl_address_space earlier)
{
	const struct sl_mapping *old, *over;

	if (last->before_exec != earlier)
		return true;
	for (uint64_t at = 0; (old = sl_address_space_from(&system->spaces, earlier, at));
	     at = old->end) {
		over = sl_address_space_from(&system->spaces, last->space, old->start);
		if (over && over->start < old->end &&
		    (over->image != old->image || over->patch || old->patch ||
		     over->start - over->offset != old->start - old->offset))
			return true;
	}
	return false;
}

static bool note_if_doubted(struct pass *pass, const struct sl_side_band *exec,
			    const struct sl_fragment *fragment)
{
	const struct sl_thread *thread = sl_system_thread(pass->system, exec->tid, exec->time);
	const struct sl_version *last;
	struct sl_legs legs = { 0 };

	if (!thread)
		return true;
	last = sl_process_version(thread->process, fragment->time - 1, NULL);
	list_programs(pass, thread->process, fragment, &legs);
	for (size_t i = 0; i < legs.program_count; i++) {
		const sl_address_space space = legs.programs[i].version.space;

		if (space != last->space && hides(pass->system, last, space))
			return sl_map_insert(&pass->doubted, (uintptr_t)thread->process) != NULL;
	}
	return true;
}

static bool list_doubted(struct pass *pass, const struct sl_fragment *fragment)
{
	const struct sl_side_band *all = pass->system->side_band.items;
	size_t i = sl_vec_count_up_to(&pass->system->side_band, time, fragment->after);

	sl_map_free(&pass->doubted);
	for (; i < pass->system->side_band.count && all[i].time < fragment->time; i++)
		if (all[i].kind == SL_SIDE_BAND_EXEC && !note_if_doubted(pass, &all[i], fragment))
			return false;
	return true;
}

/* Reading a fragment */

/*
 * The decoder tells of missing code once for each image. With two images that take turns, it tells
 * where each stretch begins.
 */
static void take_turns(void *user, const struct sl_trace_context *context,
		       struct sl_code_space *space)
{
	struct stream *stream = &((struct pass *)user)->streams.items[context->stream];

	stream->parity = !stream->parity;
	space->id = stream->parity;
}

static void find_no_code(void *user, uint64_t space, uint64_t address,
			 struct sl_code_region *region)
{
	static const char images[2];

	(void)user, (void)address;
	*region = (struct sl_code_region){ .size = UINT64_MAX, .image = &images[space] };
}

/* Where CPUs share a sink, another's ring may have taken this stream's earlier trace. */
static uint64_t start_of(const struct pass *pass, uint64_t tag, size_t stream)
{
	const struct sl_fragment *fragment = &pass->execs->capture->fragments.items[tag];
	const uint64_t drained = pass->streams.items[stream].drained;

	return drained < fragment->time ? SL_MAX(drained, fragment->after) : fragment->after;
}

static enum sl_status begin_stretch(struct pass *pass, const struct sl_trace_context *context,
				    uint64_t address)
{
	struct sl_execs *execs = pass->execs;
	const struct sl_thread *thread = execs->thread_at(execs->capture, context);
	struct track *track;

	pass->streams.items[context->stream].running = NULL;
	if (context->level || !thread ||
	    !is_untimed(execs->capture, &pass->sources[context->stream]) ||
	    !sl_map_find(&pass->doubted, (uintptr_t)thread->process))
		return SL_OK;
	track = sl_map_record(&execs->tracks,
			      SL_KEY(context->tag, context->stream, (uintptr_t)thread),
			      sizeof(*track));
	if (!track)
		return SL_E_MEMORY;
	if (!track->legs.all.count) {
		list_programs(pass, thread->process, &execs->capture->fragments.items[context->tag],
			      &track->legs);
		track->legs.after = start_of(pass, context->tag, context->stream);
	}
	pass->streams.items[context->stream].running = track;
	if (track->legs.all.count && track->resumes_at == address)
		return SL_OK;
	return sl_legs_begin(&track->legs, pass->system, context->stretch, address) ? SL_OK
										    : SL_E_MEMORY;
}

static enum sl_status on_event(void *user, const struct sl_trace_event *event)
{
	struct pass *pass = user;
	struct stream *stream = &pass->streams.items[event->context->stream];

	if (event->kind == SL_TRACE_GAP && event->image)
		return begin_stretch(pass, event->context, event->value);
	if (event->kind == SL_TRACE_EXCEPTION && stream->running) {
		stream->running->resumes_at = event->value;
		if (event->number == SL_EXCEPTION_CALL)
			sl_legs_note_system_call(&stream->running->legs, pass->system,
						 event->value);
	}
	stream->running = NULL;
	return SL_OK;
}

static enum sl_status make_decoder(struct pass *pass, struct sl_error *err)
{
	const struct sl_decoder_options options = {
		.size = sizeof(options),
		.sources = pass->sources,
		.source_count = pass->execs->capture->tracers.count,
		.source_size = sizeof(*pass->sources),
		.ignored_events = ~(SL_BIT(SL_TRACE_GAP) | SL_BIT(SL_TRACE_EXCEPTION) |
				    SL_BIT(SL_TRACE_CONTEXT)),
		.user = pass,
		.find_space = take_turns,
		.find_code = find_no_code,
		.on_event = on_event,
		.flags = SL_NUMBER_STRETCHES,
	};

	if (!sl_vec_extend(&pass->streams, options.source_count))
		return sl_fail_memory(err);
	return sl_decoder_new(&options, &pass->decoder, err);
}

static enum sl_status make_measurer(struct pass *pass, struct sl_error *err)
{
	struct sl_trace_source *sources = calloc(pass->streams.count, sizeof(*sources));
	const struct sl_decoder_options options = { .size = sizeof(options),
						    .sources = sources,
						    .source_count = pass->streams.count,
						    .source_size = sizeof(*sources) };
	enum sl_status status;

	if (!sources)
		return sl_fail_memory(err);
	for (size_t i = 0; i < pass->streams.count; i++) {
		sources[i] = pass->sources[i];
		sources[i].protocol = SL_PROTOCOL_NO_FLOW;
	}
	status = sl_decoder_new(&options, &pass->measurer, err);
	free(sources);
	return status;
}

/* Finds when each stream was last drained, in the pieces before @end. */
static enum sl_status measure_up_to(struct pass *pass, const struct sl_trace_piece *end,
				    struct sl_error *err)
{
	const struct sl_capture *capture = pass->execs->capture;
	uint64_t time = 0;

	for (const struct sl_trace_piece *piece = capture->pieces.items + pass->pieces_measured;
	     piece < end; piece++, pass->pieces_measured++) {
		const struct sl_stream_account *const *counts;

		SL_TRY(sl_decoder_feed(pass->measurer, piece, 1, sizeof(*piece), err));
		time = piece->continues ? time : capture->fragments.items[piece->tag].time;
		counts = sl_decoder_account(pass->measurer)->streams;
		for (size_t i = 0; i < pass->streams.count; i++) {
			struct stream *stream = &pass->streams.items[i];

			stream->drained =
				stream->bytes == counts[i]->bytes ? stream->drained : time;
			stream->bytes = counts[i]->bytes;
		}
	}
	return SL_OK;
}

static struct track *find_track(const struct sl_execs *execs, uint64_t fragment, uint64_t stream,
				const struct sl_thread *thread)
{
	const struct sl_map_entry *entry =
		sl_map_find_key(&execs->tracks, SL_KEY(fragment, stream, (uintptr_t)thread));

	return entry ? entry->bytes : NULL;
}

static int compare_stays(const void *left, const void *right)
{
	const struct stay *a = left, *b = right;

	return a->in.tid != b->in.tid ? SL_COMPARE(a->in.tid, b->in.tid)
				      : SL_COMPARE(a->in.time, b->in.time);
}

static bool list_stays(struct pass *pass, const struct sl_fragment *fragment, size_t stream)
{
	const sl_switches *switches =
		sl_system_switches(pass->system, pass->execs->capture->tracers.items[stream].cpu);
	size_t i = sl_vec_count_up_to(switches, time, fragment->after);

	for (i -= i != 0; i < switches->count && switches->items[i].time < fragment->time; i++) {
		const struct sl_switch *in = &switches->items[i];
		const struct sl_thread *thread = sl_system_thread(pass->system, in->tid, in->time);

		if (thread && sl_map_find(&pass->doubted, (uintptr_t)thread->process) &&
		    !sl_vec_push(&pass->stays, (struct stay){ *in, thread, stream }))
			return false;
	}
	return true;
}

static bool note_stays(struct pass *pass, uint64_t tag)
{
	pass->stays.count = 0;
	for (size_t i = 0; i < pass->streams.count; i++)
		if (!list_stays(pass, &pass->execs->capture->fragments.items[tag], i))
			return false;
	sl_vec_sort(&pass->stays, compare_stays);
	SL_VEC_EACH(stay, &pass->stays) {
		struct track *track = find_track(pass->execs, tag, stay->stream, stay->thread);
		const bool moved = stay > pass->stays.items && stay[-1].stream != stay->stream;

		if (track && !sl_legs_note_stay(&track->legs, stay->in.time, stay->in.end, moved))
			return false;
	}
	return true;
}

static enum sl_status read_fragment(struct pass *pass, const struct sl_trace_piece *pieces,
				    size_t count, struct sl_error *err)
{
	if (!list_doubted(pass, &pass->execs->capture->fragments.items[pieces->tag]))
		return sl_fail_memory(err);
	if (!pass->doubted.count)
		return SL_OK;
	if (!pass->decoder) {
		SL_TRY(make_decoder(pass, err));
		SL_TRY(make_measurer(pass, err));
	}
	SL_TRY(measure_up_to(pass, pieces, err));
	SL_TRY(sl_decoder_feed(pass->decoder, pieces, count, sizeof(*pieces), err));
	SL_TRY(sl_decoder_finish(pass->decoder, err));
	SL_VEC_EACH(stream, &pass->streams)
		stream->running = NULL;
	return note_stays(pass, pieces->tag) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status read_new_fragments(struct pass *pass, struct sl_error *err)
{
	struct sl_execs *execs = pass->execs;
	const struct sl_trace_piece *pieces = execs->capture->pieces.items;
	const size_t count = execs->capture->pieces.count;

	if (!list_execs(pass))
		return sl_fail_memory(err);
	for (size_t first = execs->pieces_seen, end; pass->times.count && first < count;
	     first = end) {
		for (end = first + 1; end < count && pieces[end].continues;)
			end++;
		SL_TRY(read_fragment(pass, pieces + first, end - first, err));
	}
	execs->pieces_seen = count;
	SL_MAP_EACH(entry, &execs->tracks)
		if (!sl_legs_settle(&((struct track *)entry->bytes)->legs))
			return sl_fail_memory(err);
	return sl_images_check(pass->system->images, err);
}

enum sl_status sl_execs_place(struct sl_execs *execs, const struct sl_trace_source *sources,
			      struct sl_error *err)
{
	struct pass pass = { .execs = execs,
			     .system = &execs->capture->system,
			     .sources = sources };
	bool any_untimed = false;
	enum sl_status status;

	SL_VEC_EACH(tracer, &execs->capture->tracers)
		any_untimed |= is_untimed(execs->capture, &tracer->source);
	status = any_untimed ? read_new_fragments(&pass, err) : SL_OK;
	SL_MAP_EACH(entry, &pass.times)
		sl_vec_free(&((struct exec_times *)entry->bytes)->all);
	sl_map_free(&pass.times);
	sl_map_free(&pass.doubted);
	sl_vec_free(&pass.streams);
	sl_vec_free(&pass.stays);
	sl_decoder_free(pass.decoder);
	sl_decoder_free(pass.measurer);
	return status;
}

uint64_t sl_execs_time(const struct sl_execs *execs, const struct sl_trace_context *context,
		       const struct sl_thread *thread, uint64_t otherwise)
{
	const struct track *track =
		execs->tracks.count ? find_track(execs, context->tag, context->stream, thread)
				    : NULL;
	const struct sl_exec_program *program =
		track ? sl_legs_program(&track->legs, context->stretch) : NULL;

	return program ? program->until : otherwise;
}

void sl_execs_free(struct sl_execs *execs)
{
	SL_MAP_EACH(entry, &execs->tracks)
		sl_legs_free(&((struct track *)entry->bytes)->legs);
	sl_map_free(&execs->tracks);
	execs->pieces_seen = 0;
}
