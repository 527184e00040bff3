/* The shares that samples give functions, images, threads and CPUs in a profile. */
#include "analysis/profile.h"
#include "analysis/samples.h"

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
