#include "analysis/cursor/samples.h"

#include "analysis/input/weight.h"
#include "arch/frames.h"
#include "base/tuning.h"

#define CACHE_SIZE     SL_TUNED(32768, 8)
#define PROGRESS_EVERY (1U << 16)

/* Stacks repeat their addresses, so nearly every frame is found here. Neighbours stay together. */
struct sl_cached_frame {
	uint64_t space; /* See space_key(). */
	uint64_t address;
	struct sl_sample_frame frame;
};

/* The same for address spaces with the same mappings, and never 0. */
static uint64_t space_key(const struct sl_version *version)
{
	return ((uint64_t)version->before_exec << 32 | version->space) + 1;
}

static enum sl_status find_frame(struct sl_sample_source *source, const struct sl_version *version,
				 uint64_t address, struct sl_sample_frame *frame,
				 struct sl_error *err)
{
	struct sl_map_entry *entry;
	struct sl_mapping mapping;

	*frame = (struct sl_sample_frame){ .offset = address };
	if (address == SL_FRAMES_OMITTED - 1)
		return sl_functions_label(source->functions, SL_OMITTED, &frame->function, err);
	if (sl_system_find(&source->capture->system, version, address, &mapping))
		*frame = (struct sl_sample_frame){ mapping.image,
						   address - mapping.start + mapping.offset, 0 };
	SL_TRY(sl_functions_at(source->functions, frame->image, frame->offset, &frame->function,
			       NULL, err));
	if (!frame->image || !frame->image->problem || !sl_image_lacks_names(frame->image))
		return SL_OK;
	entry = sl_map_insert(&source->missing, frame->image->index);
	if (!entry)
		return sl_fail_memory(err);
	entry->pointer = frame->image;
	return SL_OK;
}

/* Frames @first to @end. A return address follows the call, so the byte before it counts. */
static enum sl_status find_frames(struct sl_sample_source *source, const struct sl_sample *sample,
				  const struct sl_process *process, uint32_t first, uint32_t end,
				  struct sl_error *err)
{
	static const struct sl_version nothing;
	const struct sl_version *version =
		process ? sl_process_version(process, sample->time, NULL) : &nothing;
	uint64_t space = space_key(version);

	for (uint32_t i = first; i < end; i++) {
		uint64_t address = sample->frames[i] - (i != first);
		struct sl_cached_frame *cached =
			&source->cache[(address / 4 +
					sl_hash(address / 4 / CACHE_SIZE ^ space << 32)) %
				       CACHE_SIZE];

		if (SL_UNLIKELY(cached->space != space || cached->address != address)) {
			SL_TRY(find_frame(source, version, address, &cached->frame, err));
			cached->space = space;
			cached->address = address;
		}
		source->frames.items[i] = cached->frame;
	}
	return SL_OK;
}

static enum sl_status number_thread(struct sl_sample_source *source, const struct sl_thread *thread,
				    int32_t cpu, uint32_t *number, struct sl_error *err)
{
	if (!thread)
		return sl_threads_number(source->threads, NULL, (int32_t)sl_cpu_slot(cpu) - 1,
					 number, err);
	if (!sl_vec_extend(&source->thread_numbers, (size_t)thread->index + 1))
		return sl_fail_memory(err);
	if (!source->thread_numbers.items[thread->index]) {
		SL_TRY(sl_threads_number(source->threads, thread, cpu, number, err));
		source->thread_numbers.items[thread->index] = *number + 1;
	}
	*number = source->thread_numbers.items[thread->index] - 1;
	return SL_OK;
}

static enum sl_status make_item(struct sl_sample_source *source, const struct sl_sample *sample,
				const struct sl_thread *thread, struct sl_error *err)
{
	const struct sl_system *system = &source->capture->system;
	uint32_t kernel_depth = SL_MIN(sample->kernel_depth, sample->depth);
	struct sl_item *item = &source->item;

	if (!source->cache)
		source->cache = calloc(CACHE_SIZE, sizeof(*source->cache));
	if (!source->cache || !sl_vec_reserve(&source->frames, sample->depth))
		return sl_fail_memory(err);
	/* The rest stays zero, and to clear it again would take as long as all this. */
	item->kind = SL_ITEM_SAMPLE;
	item->clock = sl_capture_clock(source->capture);
	item->time = item->end = sample->time;
	item->weight = sl_sample_weight(sample);
	item->thread = thread;
	item->who.cpu = sample->cpu;
	item->selected = true;
	item->sample = sample;
	item->frames = source->frames.items;
	SL_TRY(number_thread(source, thread, sample->cpu, &item->who.thread, err));
	if (kernel_depth)
		SL_TRY(find_frames(source, sample, system->kernel, 0, kernel_depth, err));
	return find_frames(source, sample, thread ? thread->process : system->only_process,
			   kernel_depth, sample->depth, err);
}

enum sl_status sl_sample_source_next(struct sl_sample_source *source, const struct sl_item **item,
				     struct sl_error *err)
{
	const struct sl_sample *sample;
	struct sl_thread *thread;

	*item = NULL;
	do {
		SL_TRY(sl_sample_reader_next(source->reader, &sample, err));
		if (!sample)
			return SL_OK;
		if (!sample->repeated && ++source->samples_read % PROGRESS_EVERY == 0)
			sl_progress_show(&source->input->progress, source->samples_read,
					 source->capture->samples);
		thread = NULL;
		if (sample->tid != SL_NO_THREAD)
			SL_TRY(sl_system_need_thread(&source->capture->system, sample->pid,
						     sample->tid, sample->time, &thread, err));
	} while (!source->selects_all &&
		 !sl_selects(&source->input->selection, thread, sample->cpu, sample->time));
	SL_TRY(make_item(source, sample, thread, err));
	*item = &source->item;
	return SL_OK;
}

void sl_sample_source_free(struct sl_sample_source *source)
{
	sl_sample_reader_free(source->reader);
	sl_vec_free(&source->frames);
	sl_vec_free(&source->thread_numbers);
	sl_map_free(&source->missing);
	free(source->cache);
}
