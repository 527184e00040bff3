#include "analysis/cursor/attribution.h"

#include "analysis/cursor/repeats.h"
#include "base/search.h"
#include "capture/registers.h"
#include "decode/fetch.h"

#define MAX_SWITCHES_COMPARED 256

/* A time, and how far it can move either way before any answer that was based on it changes. */
struct trace_time {
	uint64_t time, from, until;
	bool from_timestamp;
};

/* An answer would be different on the other side of @time. */
static void limit_to(struct trace_time *when, uint64_t time)
{
	if (time <= when->time)
		when->from = SL_MAX(when->from, time);
	else
		when->until = SL_MIN(when->until, time - 1);
}

static const struct sl_fragment *fragment_of(const struct sl_capture *capture,
					     const struct sl_trace_context *context)
{
	return &capture->fragments.items[context->tag];
}

/* Without a timestamp, it is just before the fragment's end: a mapping made then comes later. */
static struct trace_time time_of(const struct sl_capture *capture,
				 const struct sl_trace_context *context)
{
	const struct sl_fragment *fragment = fragment_of(capture, context);
	struct trace_time when = { fragment->time - (fragment->time != 0), 0, UINT64_MAX,
				   capture->clock.known && context->time };

	if (when.from_timestamp)
		when.time = SL_MIN(when.time, sl_trace_clock_time(&capture->clock, context->time));
	return when;
}

static int32_t traced_id(const struct sl_trace_source *source,
			 const struct sl_trace_context *context)
{
	if (sl_thread_id_is_vmid(source) && context->has_vmid && context->vmid)
		return (int32_t)context->vmid;
	return sl_traces_thread_id(source) && context->has_id ? (int32_t)context->id : SL_NO_THREAD;
}

/* Without timestamps, the records of switches help only if one thread had the CPU throughout. */
static bool had_one_thread(const sl_switches *switches, const struct sl_switch *last,
			   uint64_t since)
{
	for (const struct sl_switch *at = last; last - at < MAX_SWITCHES_COMPARED; at--) {
		if (at == switches->items || at[-1].end <= since)
			return true;
		if (at[-1].tid != last->tid)
			break;
	}
	return false;
}

static int32_t scheduled_id(const struct sl_capture *capture,
			    const struct sl_trace_context *context, struct trace_time *when)
{
	const struct sl_fragment *fragment = fragment_of(capture, context);
	int32_t cpu = capture->tracers.items[context->stream].cpu;
	const sl_switches *switches = sl_system_switches(&capture->system, cpu);
	const size_t begun = sl_vec_count_up_to(switches, time, when->time);
	const struct sl_switch *last = begun ? &switches->items[begun - 1] : NULL;

	if (fragment->cpu == SL_NO_CPU)
		return fragment->tid;
	if (!last || !capture->has_switches)
		return fragment->cpu == cpu ? fragment->tid : SL_NO_THREAD;
	limit_to(when, last->time);
	if (begun < switches->count)
		limit_to(when, last[1].time);
	if (when->from_timestamp || had_one_thread(switches, last, fragment->after))
		return last->tid;
	return SL_NO_THREAD;
}

/*
 * A traced ID that the capture has never heard of is no help: the kernel may not set the register,
 * or the recorder may have seen other numbers from inside a namespace.
 */
static struct sl_thread *find_thread(struct sl_capture *capture,
				     const struct sl_trace_context *context,
				     struct trace_time *when)
{
	const struct sl_trace_source *source = &capture->tracers.items[context->stream].source;
	int32_t id = capture->bare ? SL_NO_THREAD : traced_id(source, context);
	bool per_thread = fragment_of(capture, context)->cpu == SL_NO_CPU;
	struct sl_thread *thread = NULL;

	if (id != SL_NO_THREAD)
		thread = sl_system_thread(&capture->system, id, when->time);
	if (thread || capture->bare || (id > 0 && !per_thread))
		return thread;
	id = scheduled_id(capture, context, when);
	return id == SL_NO_THREAD ? NULL : sl_system_thread(&capture->system, id, when->time);
}

struct sl_thread *sl_attribution_thread(struct sl_attribution *attribution,
					const struct sl_trace_context *context)
{
	struct trace_time when = time_of(attribution->capture, context);

	return find_thread(attribution->capture, context, &when);
}

/* Trace of no known thread is read against the only process, and so may be its leader's. */
static const struct sl_thread *thread_or_leader(const struct sl_capture *capture,
						const struct sl_thread *thread)
{
	const struct sl_process *only = capture->system.only_process;

	return thread || !only ? thread : only->leader;
}

static const struct sl_thread *thread_at(struct sl_capture *capture,
					 const struct sl_trace_context *context)
{
	struct trace_time when = time_of(capture, context);

	return thread_or_leader(capture, find_thread(capture, context, &when));
}

static const struct sl_process *find_process(const struct sl_capture *capture,
					     const struct sl_trace_context *context,
					     const struct sl_thread *thread)
{
	const struct sl_captured_tracer *tracer = &capture->tracers.items[context->stream];
	const struct sl_process *special = tracer->memory_at[context->secure][context->level % 4];

	if (capture->bare)
		return special ? special : tracer->memory;
	if (context->level && capture->system.kernel)
		return capture->system.kernel;
	return thread ? thread->process : capture->system.only_process;
}

static uint64_t space_id(struct sl_attribution *attribution, struct sl_traced_space space)
{
	struct sl_map_entry *entry = sl_map_insert_key(
		&attribution->space_ids,
		SL_KEY(space.version.space, space.version.before_exec, (uintptr_t)space.thread,
		       (uint32_t)space.cpu, space.owner));

	if (entry && !entry->value && sl_vec_push(&attribution->spaces, space))
		entry->value = attribution->spaces.count;
	if (entry && entry->value)
		return entry->value - 1;
	(void)sl_fail_memory(&attribution->failure);
	return 0;
}

static void apply_selection(const struct sl_attribution *attribution, int32_t cpu,
			    struct trace_time *when, struct sl_traced_space *space)
{
	const struct sl_selection *selection = &attribution->input->selection;

	space->cpu = cpu;
	if (!sl_selects(selection, space->thread, cpu, when->time))
		space->owner = SL_OWNER_UNSELECTED;
	limit_to(when, selection->from);
	limit_to(when, selection->until);
}

static void bound_timestamps(const struct sl_capture *capture,
			     const struct sl_trace_context *context, const struct trace_time *when,
			     struct sl_code_space *found)
{
	uint64_t next;

	if (!capture->clock.known)
		return;
	if (!when->from_timestamp) {
		found->until = 0;
		return;
	}
	if (when->from)
		found->from = sl_trace_clock_timestamp(&capture->clock, when->from);
	if (when->until < fragment_of(capture, context)->time - 1) {
		next = sl_trace_clock_timestamp(&capture->clock, when->until + 1);
		found->until = next - (next != 0);
	}
}

static void find_space(void *user, const struct sl_trace_context *context,
		       struct sl_code_space *found)
{
	struct sl_attribution *attribution = user;
	struct sl_capture *capture = attribution->capture;
	struct trace_time when = time_of(capture, context);
	struct sl_traced_space space = { .thread = find_thread(capture, context, &when),
					 .cpu = SL_NO_CPU };
	const struct sl_process *process = find_process(capture, context, space.thread);
	uint64_t time = when.time, until;

	if (!when.from_timestamp && !context->level)
		time = sl_execs_time(&attribution->execs, context,
				     thread_or_leader(capture, space.thread), time);
	if (process) {
		space.version = *sl_process_version(process, time, &until);
		limit_to(&when, space.version.from);
		when.until = SL_MIN(when.until, until);
	}
	if (!attribution->selects_all)
		apply_selection(attribution, capture->tracers.items[context->stream].cpu, &when,
				&space);
	found->id = space_id(attribution, space);
	bound_timestamps(capture, context, &when, found);
}

/* Older tracers do not say which level they are at, so the kernel is always worth a look. */
static bool find_mapping(const struct sl_system *system, const struct sl_traced_space *space,
			 uint64_t address, struct sl_mapping *mapping)
{
	if (sl_system_find(system, &space->version, address, mapping))
		return true;
	return system->kernel &&
	       sl_system_find(system, sl_vec_last(&system->kernel->versions), address, mapping) &&
	       mapping->start;
}

/* Narrows @mapping to the code around @address, and returns its bytes; or NULL if there is none. */
static const uint8_t *find_bytes(struct sl_mapping *mapping, uint64_t address)
{
	uint64_t offset = address - mapping->start + mapping->offset, before, after;
	const struct sl_extent *code = sl_image_code(mapping->image, offset);

	if (!code && mapping->image->code.count)
		*mapping = sl_mapping_clip(*mapping, address, address + 1);
	if (!code)
		return NULL;
	before = SL_MIN(offset - code->offset, address - mapping->start);
	after = SL_MIN(code->size - (offset - code->offset), mapping->end - address);
	*mapping = sl_mapping_clip(*mapping, address - before, address + after);
	return code->bytes + (mapping->offset - code->offset);
}

static bool have_loaded(struct sl_attribution *attribution, struct sl_image *image)
{
	return attribution->have_loaded ? attribution->have_loaded(attribution->loader, image)
					: sl_image_load(image, &attribution->failure) == SL_OK;
}

static void find_code(void *user, uint64_t id, uint64_t address, struct sl_code_region *region)
{
	struct sl_attribution *attribution = user;
	const struct sl_traced_space space = attribution->spaces.items[id];
	struct sl_mapping mapping;

	if (attribution->failure.status ||
	    !find_mapping(&attribution->capture->system, &space, address, &mapping))
		return;
	region->bytes = mapping.patch;
	if (!mapping.patch && have_loaded(attribution, mapping.image))
		region->bytes = find_bytes(&mapping, address);
	region->address = mapping.start;
	region->size = mapping.end - mapping.start;
	region->image = mapping.image;
	region->offset = mapping.offset;
	region->owner = space.owner;
	if (attribution->on_code)
		attribution->on_code(attribution, id, region);
}

static void pass_progress(void *user, uint64_t done, uint64_t total)
{
	sl_progress_show(&((const struct sl_attribution *)user)->input->progress, done, total);
}

enum sl_status sl_attribution_start(struct sl_attribution *attribution,
				    struct sl_decoder_options *options, struct sl_error *err)
{
	struct sl_capture *capture = attribution->capture;
	const struct sl_input *input = attribution->input;

	attribution->selects_all = sl_selects_all(&input->selection);
	SL_TRY(sl_selection_check(&input->selection, capture, err));
	SL_TRY(sl_drop_stale_repeats(capture, err));
	attribution->sources.count = 0;
	SL_VEC_EACH(tracer, &capture->tracers)
		if (!sl_vec_push(&attribution->sources, tracer->source))
			return sl_fail_memory(err);
	attribution->execs.capture = capture;
	attribution->execs.thread_at = thread_at;
	SL_TRY(sl_execs_place(&attribution->execs, attribution->sources.items, err));
	if (attribution->execs.tracks.count)
		options->flags |= SL_NUMBER_STRETCHES;
	/* Space 0 is what the decoder assumes before it has asked. */
	space_id(attribution, (struct sl_traced_space){ .cpu = SL_NO_CPU });
	options->size = sizeof(*options);
	options->sources = attribution->sources.items;
	options->source_count = attribution->sources.count;
	options->source_size = sizeof(*options->sources);
	options->user = attribution;
	options->find_space = find_space;
	options->find_code = find_code;
	options->on_progress = input->progress.show ? pass_progress : NULL;
	options->threads = options->threads ? options->threads : input->threads;
	return sl_attribution_check(attribution, err);
}

enum sl_status sl_attribution_check(const struct sl_attribution *attribution, struct sl_error *err)
{
	if (attribution->failure.status && err)
		*err = attribution->failure;
	return attribution->failure.status;
}

enum sl_status sl_attribution_decode(struct sl_attribution *attribution,
				     struct sl_decoder_options options, struct sl_account *account,
				     struct sl_error *err)
{
	const struct sl_capture *capture = attribution->capture;
	enum sl_status status;

	SL_TRY(sl_attribution_start(attribution, &options, err));
	SL_TRY(sl_decoder_new(&options, &attribution->decoder, err));
	SL_TRY(sl_decoder_fetch_from(attribution->decoder, &capture->system.images->inputs,
				     &attribution->failure, err));
	status = sl_decoder_run(attribution->decoder, capture->pieces.items, capture->pieces.count,
				sizeof(*capture->pieces.items), err);
	pass_progress(attribution, 1, 1);
	SL_TRY(sl_attribution_check(attribution, err));
	if (status != SL_OK || !account)
		return status;
	return sl_account_add_decoders(account, capture, &attribution->decoder, 1, err);
}

void sl_attribution_free(struct sl_attribution *attribution)
{
	sl_decoder_free(attribution->decoder);
	attribution->decoder = NULL;
	sl_vec_free(&attribution->spaces);
	sl_vec_free(&attribution->sources);
	sl_map_free(&attribution->space_ids);
	sl_execs_free(&attribution->execs);
}
