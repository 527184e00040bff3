#include "analysis/samples.h"

#include "base/tuning.h"

#define CACHE_SIZE     SL_TUNED(32768, 8)
#define PROGRESS_EVERY (1U << 16)

/* Stacks repeat their addresses, so nearly every frame is found here. */
struct cached_place {
	const struct sl_version *version;
	uint64_t address;
	struct sl_sampled_place place;
};

struct placer {
	struct sl_capture *capture;
	const struct sl_input *input;
	struct sl_functions *functions;
	sl_placed_visitor *visit;
	void *user;
	bool selects_all;
	uint64_t seen;
	SL_VEC(struct sl_sampled_place) places;
	struct cached_place cache[CACHE_SIZE];
};

static enum sl_status find_place(struct placer *placer, const struct sl_version *version,
				 uint64_t address, struct sl_sampled_place *place,
				 struct sl_error *err)
{
	struct sl_mapping mapping;

	*place = (struct sl_sampled_place){ .offset = address };
	if (sl_system_find(&placer->capture->system, version, address, &mapping))
		*place = (struct sl_sampled_place){ mapping.image,
						    address - mapping.start + mapping.offset, 0 };
	return sl_functions_at(placer->functions, place->image, place->offset, &place->function,
			       NULL, err);
}

static inline enum sl_status place_address(struct placer *placer, const struct sl_version *version,
					   uint64_t address, struct sl_sampled_place *place,
					   struct sl_error *err)
{
	struct cached_place *cached =
		&placer->cache[sl_hash(address ^ (uintptr_t)version) % CACHE_SIZE];

	if (SL_UNLIKELY(cached->version != version || cached->address != address)) {
		SL_TRY(find_place(placer, version, address, &cached->place, err));
		cached->version = version;
		cached->address = address;
	}
	*place = cached->place;
	return SL_OK;
}

static const struct sl_version *version_of(const struct sl_process *process, uint64_t time)
{
	static const struct sl_version nothing;

	return process ? sl_process_version(process, time, NULL) : &nothing;
}

/* A return address follows the call, and may so be in the next function. */
static enum sl_status place_frames(struct placer *placer, const struct sl_sample *sample,
				   const struct sl_thread *thread, struct sl_error *err)
{
	const struct sl_system *system = &placer->capture->system;
	const struct sl_version *kernel = version_of(system->kernel, sample->time);
	const struct sl_version *user =
		version_of(thread ? thread->process : system->only_process, sample->time);

	if (!sl_vec_reserve(&placer->places, sample->depth))
		return sl_fail_memory(err);
	for (uint32_t i = 0; i < sample->depth; i++)
		SL_TRY(place_address(placer, i < sample->kernel_depth ? kernel : user,
				     sample->frames[i] - (i && i != sample->kernel_depth),
				     &placer->places.items[i], err));
	return SL_OK;
}

static enum sl_status place_sample(void *user, const struct sl_sample *sample, struct sl_error *err)
{
	struct placer *placer = user;
	const struct sl_input *input = placer->input;
	struct sl_placed_sample placed = { .sample = sample, .depth = sample->depth };
	struct sl_thread *thread = NULL;

	if (++placer->seen % PROGRESS_EVERY == 0 && input->on_progress)
		input->on_progress(input->progress_context, placer->seen, placer->capture->samples);
	if (sample->tid != SL_NO_THREAD)
		SL_TRY(sl_system_need_thread(&placer->capture->system, sample->pid, sample->tid,
					     sample->time, &thread, err));
	placed.thread = thread;
	if (!placer->selects_all &&
	    !sl_selects(&input->selection, placed.thread, sample->cpu, sample->time))
		return SL_OK;
	SL_TRY(place_frames(placer, sample, placed.thread, err));
	placed.places = placer->places.items;
	return placer->visit(placer->user, &placed, err);
}

enum sl_status sl_place_samples(struct sl_capture *capture, const struct sl_input *input,
				struct sl_functions *functions, sl_placed_visitor *visit,
				void *user, struct sl_error *err)
{
	struct placer *placer;
	enum sl_status status;

	SL_TRY(sl_selection_check(&input->selection, capture, err));
	placer = calloc(1, sizeof(*placer));
	if (!placer)
		return sl_fail_memory(err);
	placer->capture = capture;
	placer->input = input;
	placer->functions = functions;
	placer->visit = visit;
	placer->user = user;
	placer->selects_all = sl_selects_all(&input->selection);
	status = sl_capture_samples(capture, place_sample, placer, err);
	if (input->on_progress)
		input->on_progress(input->progress_context, 1, 1);
	sl_vec_free(&placer->places);
	free(placer);
	return status;
}

struct counter {
	struct sl_profile *profile;
	SL_VEC(uint32_t) measure_of_event;
	SL_VEC(uint32_t) index_of_thread; /* From 1. */
	/* The last sample to count towards each total, so that recursion counts once. */
	SL_VEC(uint64_t) counted[SL_BY_IMAGE + 1];
	uint64_t serial;
};

static bool add_self(struct sl_measure *measure, enum sl_grouping by, size_t index, uint64_t period)
{
	struct sl_share *share = sl_measure_share(measure, by, index);

	if (!share)
		return false;
	share->self += period;
	share->samples++;
	share->total += by > SL_BY_IMAGE ? period : 0;
	return true;
}

static inline bool add_total(struct counter *counter, struct sl_measure *measure,
			     enum sl_grouping by, size_t index, uint64_t period)
{
	struct sl_share *share = sl_measure_share(measure, by, index);

	if (!share || !sl_vec_extend(&counter->counted[by], index + 1))
		return false;
	share->total += counter->counted[by].items[index] == counter->serial ? 0 : period;
	counter->counted[by].items[index] = counter->serial;
	return true;
}

static size_t image_index(const struct sl_sampled_place *place)
{
	return place->image ? place->image->index + 1 : 0;
}

static bool add_stack(struct counter *counter, struct sl_measure *measure,
		      const struct sl_placed_sample *placed)
{
	const struct sl_sampled_place *places = placed->places;
	uint64_t period = placed->sample->period;

	counter->serial++;
	measure->has_stacks |= placed->depth > 1;
	for (uint32_t i = 0; i < placed->depth; i++) {
		if (!add_total(counter, measure, SL_BY_FUNCTION, places[i].function, period))
			return false;
		if ((!i || places[i].image != places[i - 1].image) &&
		    !add_total(counter, measure, SL_BY_IMAGE, image_index(&places[i]), period))
			return false;
	}
	return add_self(measure, SL_BY_FUNCTION, places[0].function, period) &&
	       add_self(measure, SL_BY_IMAGE, image_index(&places[0]), period);
}

static enum sl_status thread_index(struct counter *counter, const struct sl_thread *thread,
				   uint32_t *index, struct sl_error *err)
{
	size_t slot = thread ? thread->index + 1 : 0;

	if (!sl_vec_extend(&counter->index_of_thread, slot + 1))
		return sl_fail_memory(err);
	if (!counter->index_of_thread.items[slot]) {
		SL_TRY(sl_profile_thread(counter->profile, thread, index, err));
		counter->index_of_thread.items[slot] = *index + 1;
	}
	*index = counter->index_of_thread.items[slot] - 1;
	return SL_OK;
}

static enum sl_status count_sample(void *user, const struct sl_placed_sample *placed,
				   struct sl_error *err)
{
	struct counter *counter = user;
	const struct sl_sample *sample = placed->sample;
	struct sl_measure *measure =
		&counter->profile->sampled.items[counter->measure_of_event.items[sample->event]];
	size_t cpu = sample->cpu >= 0 && sample->cpu < SL_MAX_CPUS ? (size_t)sample->cpu + 1 : 0;
	uint32_t thread;

	SL_TRY(thread_index(counter, placed->thread, &thread, err));
	measure->sum += sample->period;
	measure->samples++;
	if (!add_stack(counter, measure, placed) ||
	    !add_self(measure, SL_BY_THREAD, thread, sample->period) ||
	    !add_self(measure, SL_BY_CPU, cpu, sample->period))
		return sl_fail_memory(err);
	return SL_OK;
}

static bool find_measure(struct counter *counter, const struct sl_capture_event *event)
{
	struct sl_profile *profile = counter->profile;
	uint32_t index = 0;

	while (event->samples && index < profile->sampled.count &&
	       strcmp(profile->sampled.items[index].event, event->name) != 0)
		index++;
	if (event->samples && index == profile->sampled.count) {
		char *name = strdup(event->name);

		if (!name ||
		    !sl_vec_push(&profile->sampled, (struct sl_measure){ .event = name })) {
			free(name);
			return false;
		}
	}
	return sl_vec_push(&counter->measure_of_event, index);
}

enum sl_status sl_profile_add_samples(struct sl_profile *profile, struct sl_capture *capture,
				      const struct sl_input *input, struct sl_error *err)
{
	struct counter counter = { .profile = profile };
	enum sl_status status = SL_OK;

	SL_VEC_EACH(event, &capture->events)
		if (status == SL_OK && !find_measure(&counter, event))
			status = sl_fail_memory(err);
	if (status == SL_OK)
		status = sl_place_samples(capture, input, &profile->functions, count_sample,
					  &counter, err);
	sl_vec_free(&counter.measure_of_event);
	sl_vec_free(&counter.index_of_thread);
	for (size_t by = 0; by < SL_COUNT(counter.counted); by++)
		sl_vec_free(&counter.counted[by]);
	return status;
}
