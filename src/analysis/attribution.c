#include "analysis/attribution.h"

#include "analysis/repeats.h"
#include "capture/registers.h"

#define MAX_TURNS_COMPARED 256

/* A time, and how far it can move either way before any answer that was based on it changes. */
struct moment {
	uint64_t time, from, until;
	bool from_timestamp;
};

static void changes_at(struct moment *moment, uint64_t time)
{
	if (time <= moment->time)
		moment->from = SL_MAX(moment->from, time);
	else
		moment->until = SL_MIN(moment->until, time - 1);
}

static const struct sl_fragment *fragment_of(const struct sl_capture *capture,
					     const struct sl_trace_context *context)
{
	return &capture->fragments.items[context->tag];
}

/* What is mapped at the very time of a fragment's end comes after it. */
static struct moment moment_of(const struct sl_capture *capture,
			       const struct sl_trace_context *context)
{
	const struct sl_fragment *fragment = fragment_of(capture, context);
	struct moment moment = { fragment->time - (fragment->time != 0), 0, UINT64_MAX,
				 capture->clock.known && context->time };

	if (moment.from_timestamp)
		moment.time =
			SL_MIN(moment.time, sl_trace_clock_time(&capture->clock, context->time));
	return moment;
}

uint64_t sl_attribution_time(const struct sl_attribution *attribution,
			     const struct sl_trace_context *context)
{
	return moment_of(attribution->capture, context).time;
}

static int32_t traced_id(const struct sl_trace_source *source,
			 const struct sl_trace_context *context)
{
	if (sl_thread_id_is_vmid(source) && context->has_vmid && context->vmid)
		return (int32_t)context->vmid;
	return sl_traces_thread_id(source) && context->has_id ? (int32_t)context->id : SL_NO_THREAD;
}

/* Without timestamps, the records of switches help only if one thread had the CPU throughout. */
static bool had_one_thread(const struct sl_system *system, const struct sl_switch *last,
			   uint64_t since)
{
	for (const struct sl_switch *turn = last; last - turn < MAX_TURNS_COMPARED; turn--) {
		if (turn == system->switches.items || turn[-1].cpu != last->cpu ||
		    turn[-1].end <= since)
			return true;
		if (turn[-1].tid != last->tid)
			break;
	}
	return false;
}

static int32_t scheduled_id(const struct sl_capture *capture,
			    const struct sl_trace_context *context, struct moment *moment)
{
	const struct sl_system *system = &capture->system;
	const struct sl_fragment *fragment = fragment_of(capture, context);
	int32_t cpu = capture->tracers.items[context->stream].cpu;
	const struct sl_switch *last = sl_system_switch(system, cpu, moment->time);

	if (fragment->cpu == SL_NO_CPU)
		return fragment->tid;
	if (!last || !capture->has_switches)
		return fragment->cpu == cpu ? fragment->tid : SL_NO_THREAD;
	changes_at(moment, last->time);
	if (last != sl_vec_last(&system->switches) && last[1].cpu == cpu)
		changes_at(moment, last[1].time);
	if (moment->from_timestamp || had_one_thread(system, last, fragment->after))
		return last->tid;
	return SL_NO_THREAD;
}

/*
 * A traced ID that the capture has never heard of is no help: the kernel may not set the register,
 * or the recorder may have seen other numbers from inside a namespace.
 */
static struct sl_thread *find_thread(struct sl_capture *capture,
				     const struct sl_trace_context *context, struct moment *moment)
{
	const struct sl_trace_source *source = &capture->tracers.items[context->stream].source;
	int32_t id = capture->bare ? SL_NO_THREAD : traced_id(source, context);
	bool per_thread = fragment_of(capture, context)->cpu == SL_NO_CPU;
	struct sl_thread *thread = NULL;

	if (id != SL_NO_THREAD)
		thread = sl_system_thread(&capture->system, id, moment->time);
	if (thread || capture->bare || (id > 0 && !per_thread))
		return thread;
	id = scheduled_id(capture, context, moment);
	return id == SL_NO_THREAD ? NULL : sl_system_thread(&capture->system, id, moment->time);
}

struct sl_thread *sl_attribution_thread(struct sl_attribution *attribution,
					const struct sl_trace_context *context)
{
	struct moment moment = moment_of(attribution->capture, context);

	return find_thread(attribution->capture, context, &moment);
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

static bool same_space(const struct sl_traced_space *a, const struct sl_traced_space *b)
{
	return a->version == b->version && a->thread == b->thread && a->cpu == b->cpu &&
	       a->owner == b->owner;
}

static uint64_t space_id(struct sl_attribution *attribution, struct sl_traced_space space)
{
	uint64_t hash = sl_hash((uintptr_t)space.version) + sl_hash((uintptr_t)space.thread * 3) +
			(uint32_t)space.cpu;
	struct sl_map_entry *entry = sl_map_insert(&attribution->space_of_hash, hash);
	const struct sl_traced_space *all = attribution->spaces.items;

	for (uint64_t at = entry ? entry->value : 0; at; at = all[at - 1].same_hash)
		if (same_space(&all[at - 1], &space))
			return at - 1;
	space.same_hash = entry ? (uint32_t)entry->value : 0;
	if (!entry || !sl_vec_push(&attribution->spaces, space)) {
		(void)sl_fail_memory(&attribution->failure);
		return 0;
	}
	entry->value = attribution->spaces.count;
	return entry->value - 1;
}

static void apply_selection(const struct sl_attribution *attribution, int32_t cpu,
			    struct moment *moment, struct sl_traced_space *space)
{
	const struct sl_selection *selection = &attribution->input->selection;

	space->cpu = cpu;
	if (!sl_selects(selection, space->thread, cpu, moment->time))
		space->owner = SL_OWNER_UNWANTED;
	changes_at(moment, selection->from);
	changes_at(moment, selection->until);
}

static void bound_timestamps(const struct sl_capture *capture,
			     const struct sl_trace_context *context, const struct moment *moment,
			     struct sl_code_space *found)
{
	uint64_t next;

	if (!capture->clock.known)
		return;
	if (!moment->from_timestamp) {
		found->until = 0;
		return;
	}
	if (moment->from)
		found->from = sl_trace_clock_timestamp(&capture->clock, moment->from);
	if (moment->until < fragment_of(capture, context)->time - 1) {
		next = sl_trace_clock_timestamp(&capture->clock, moment->until + 1);
		found->until = next - (next != 0);
	}
}

static void find_space(void *user, const struct sl_trace_context *context,
		       struct sl_code_space *found)
{
	struct sl_attribution *attribution = user;
	struct sl_capture *capture = attribution->capture;
	struct moment moment = moment_of(capture, context);
	struct sl_traced_space space = { .thread = find_thread(capture, context, &moment),
					 .cpu = SL_NO_CPU };
	const struct sl_process *process = find_process(capture, context, space.thread);
	uint64_t until;

	if (process) {
		space.version = sl_process_version(process, moment.time, &until);
		changes_at(&moment, space.version->from);
		moment.until = SL_MIN(moment.until, until);
	}
	if (!attribution->selects_all)
		apply_selection(attribution, capture->tracers.items[context->stream].cpu, &moment,
				&space);
	found->id = space_id(attribution, space);
	bound_timestamps(capture, context, &moment, found);
}

/* Older tracers do not say which level they are at, so the kernel is always worth a look. */
static bool find_mapping(const struct sl_system *system, const struct sl_traced_space *space,
			 uint64_t address, struct sl_mapping *mapping)
{
	if (space->version && sl_system_find(system, space->version, address, mapping))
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

static void find_code(void *user, uint64_t id, uint64_t address, struct sl_code_region *region)
{
	struct sl_attribution *attribution = user;
	const struct sl_traced_space *space = &attribution->spaces.items[id];
	struct sl_mapping mapping;

	if (attribution->failure.status ||
	    !find_mapping(&attribution->capture->system, space, address, &mapping))
		return;
	region->bytes = mapping.patch;
	if (!mapping.patch && sl_image_load(mapping.image, &attribution->failure) == SL_OK)
		region->bytes = find_bytes(&mapping, address);
	region->address = mapping.start;
	region->size = mapping.end - mapping.start;
	region->image = mapping.image;
	region->offset = mapping.offset;
	region->owner = space->owner;
}

static void pass_progress(void *user, uint64_t done, uint64_t total)
{
	const struct sl_input *input = ((const struct sl_attribution *)user)->input;

	input->on_progress(input->progress_context, done, total);
}

enum sl_status sl_attribution_start(struct sl_attribution *attribution, struct sl_capture *capture,
				    const struct sl_input *input,
				    struct sl_decoder_options *options, struct sl_error *err)
{
	*attribution = (struct sl_attribution){ .capture = capture,
						.input = input,
						.selects_all = sl_selects_all(&input->selection) };
	SL_TRY(sl_selection_check(&input->selection, capture, err));
	SL_TRY(sl_drop_stale_repeats(capture, err));
	SL_VEC_EACH(tracer, &capture->tracers)
		if (!sl_vec_push(&attribution->sources, tracer->source))
			return sl_fail_memory(err);
	/* Space 0 is what the decoder assumes before it has asked. */
	space_id(attribution, (struct sl_traced_space){ .cpu = SL_NO_CPU });
	options->size = sizeof(*options);
	options->sources = attribution->sources.items;
	options->source_count = attribution->sources.count;
	options->source_size = sizeof(*options->sources);
	options->user = attribution;
	options->find_space = find_space;
	options->find_code = find_code;
	options->on_progress = input->on_progress ? pass_progress : NULL;
	options->threads = input->threads;
	return sl_attribution_check(attribution, err);
}

enum sl_status sl_attribution_check(const struct sl_attribution *attribution, struct sl_error *err)
{
	if (attribution->failure.status && err)
		*err = attribution->failure;
	return attribution->failure.status;
}

enum sl_status sl_attribution_decode(struct sl_attribution *attribution,
				     const struct sl_decoder_options *options,
				     struct sl_decoder **decoder, struct sl_error *err)
{
	const struct sl_capture *capture = attribution->capture;
	enum sl_status status;

	*decoder = NULL;
	SL_TRY(sl_decoder_new(options, decoder, err));
	status = sl_decoder_run(*decoder, capture->pieces.items, capture->pieces.count,
				sizeof(*capture->pieces.items), err);
	if (options->on_progress)
		options->on_progress(attribution, 1, 1);
	SL_TRY(sl_attribution_check(attribution, err));
	return status;
}

void sl_attribution_free(struct sl_attribution *attribution)
{
	sl_vec_free(&attribution->spaces);
	sl_vec_free(&attribution->sources);
	sl_map_free(&attribution->space_of_hash);
}
