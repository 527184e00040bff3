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
