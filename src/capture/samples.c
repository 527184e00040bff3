#include "capture/samples.h"

#include "capture/group_reads.h"
#include "capture/leaf_caller.h"
#include "capture/sample_merge.h"
#include "capture/spe_samples.h"

#define MAX_UNWOUND 1024

/* Goes through the index for the samples from .from to before .until, and then for newer ones. */
struct stored_walk {
	uint64_t from, until;
	size_t batch; /* The next one. */
	struct sl_record_span rest;
};

struct sl_sample_reader {
	const struct sl_capture *capture;
	enum sl_sample_order order;
	struct stored_walk stored;
	struct sl_sample_merge merge;
	struct sl_record_span merged;		 /* The rest of what that gave last. */
	const struct sl_register_set *registers; /* NULL if stacks cannot be unwound. */
	struct sl_unwinder *unwinder;		 /* Made for the first sample that needs it. */
	struct sl_group_walk groups;
	uint32_t misses; /* Those of an SPE record that it is still to be repeated for. */
	uint32_t wanted_misses;
	uint64_t from;			      /* Where the last seek went. */
	_Alignas(16) struct sl_sample sample; /* So that no copy into it straddles pages. */
	uint64_t frames[SL_MAX_STORED_FRAMES + MAX_UNWOUND];
};

enum sl_status sl_sample_reader_new(const struct sl_capture *capture, enum sl_sample_order order,
				    struct sl_sample_reader **out, struct sl_error *err)
{
	struct sl_sample_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return sl_fail_memory(err);
	reader->capture = capture;
	reader->order = order;
	reader->wanted_misses = SL_SPE_MISSES;
	reader->stored.until = capture->complete_until;
	reader->merge = (struct sl_sample_merge){ capture, .max_sequences = SL_MAX_SEQUENCES };
	reader->registers = sl_registers_of(capture->origin.architecture);
	*out = reader;
	return SL_OK;
}

void sl_sample_reader_ignore_misses(struct sl_sample_reader *reader)
{
	reader->wanted_misses = 0;
}

static bool read_sample(struct sl_sample_reader *reader, struct sl_record_span *span)
{
	return span->start < span->end &&
	       reader->capture->format->read_sample(reader->capture, span, &reader->sample,
						    reader->frames);
}

static bool open_next_batch(struct stored_walk *walk, const struct sl_capture *capture)
{
	const struct sl_sample_index *index = &capture->sample_index;

	for (;;) {
		while (walk->batch < index->batches.count) {
			const struct sl_sample_batch *batch = &index->batches.items[walk->batch++];

			if (batch->latest >= walk->from && batch->earliest < walk->until) {
				walk->rest = batch->span;
				return true;
			}
		}
		if (walk->until == capture->complete_until)
			return false;
		*walk = (struct stored_walk){ walk->until, .until = capture->complete_until };
	}
}

static bool read_next_stored(struct sl_sample_reader *reader)
{
	struct stored_walk *walk = &reader->stored;

	do {
		while (read_sample(reader, &walk->rest))
			if (reader->sample.time >= walk->from && reader->sample.time < walk->until)
				return true;
	} while (open_next_batch(walk, reader->capture));
	return false;
}

/* Whether the chain is as long as the kernel lets it be, or a board had no room for it. */
static bool chain_is_cut(const struct sl_capture *capture, const struct sl_sample *sample)
{
	const uint32_t usual = capture->origin.board ? SL_MAX_STACK : SL_LINUX_MAX_STACK;
	const uint32_t most = sample->max_depth ? sample->max_depth : usual;
	uint32_t addresses = 0;

	if (!sample->chain.count)
		return sample->chain.bytes && capture->origin.board;
	for (size_t i = 0; sample->chain.count >= most && i < sample->chain.count; i++)
		addresses += sl_word_at(sample->chain, i) < (uint64_t)PERF_CONTEXT_MAX;
	return addresses == most;
}

static bool needs_unwinding(const struct sl_sample *sample)
{
	return sample->fields & PERF_SAMPLE_STACK_USER &&
	       sample->depth <= SL_MAX(sample->kernel_depth, 1);
}

/* Adds the user frames after the kernel's. */
static void unwind(struct sl_sample_reader *reader, const struct sl_version *version)
{
	struct sl_sample *sample = &reader->sample;
	const uint64_t hit = reader->frames[0];
	const size_t unwound =
		sl_unwind(reader->unwinder, &reader->capture->system, version, &sample->stack,
			  reader->frames + sample->kernel_depth, MAX_UNWOUND, &sample->cut_short);

	reader->frames[0] = hit;
	sample->depth = SL_MAX(sample->kernel_depth + (uint32_t)unwound, 1);
}

static void add_leaf_caller(struct sl_sample_reader *reader, const struct sl_version *version)
{
	const uint64_t pc = reader->frames[reader->sample.kernel_depth];
	struct sl_mapping mapping;

	if (sl_system_find(&reader->capture->system, version, pc, &mapping) && mapping.image)
		sl_add_leaf_caller(reader->unwinder, mapping.image,
				   pc - mapping.start + mapping.offset, &reader->sample,
				   reader->frames);
}

/* Adds the frames that the sample's registers, and its copy of the stack if it has one, show. */
static enum sl_status complete_stack(struct sl_sample_reader *reader, struct sl_error *err)
{
	const struct sl_sample *sample = &reader->sample;
	const struct sl_version *version;
	const struct sl_thread *thread;

	if (!needs_unwinding(sample) && !sl_may_lack_leaf_caller(sample, reader->registers))
		return SL_OK;
	thread = sl_system_thread(&reader->capture->system, sample->tid, sample->time);
	if (!thread)
		return SL_OK;
	if (!reader->unwinder)
		SL_TRY(sl_unwinder_new(reader->registers, &reader->unwinder, err));
	version = sl_process_version(thread->process, sample->time, NULL);
	if (needs_unwinding(sample))
		unwind(reader, version);
	else
		add_leaf_caller(reader, version);
	return sl_images_check(reader->capture->system.images, err);
}

static enum sl_status read_record(struct sl_sample_reader *reader, const struct sl_sample **sample,
				  struct sl_error *err)
{
	bool found;

	*sample = NULL;
	if (reader->order == SL_TIME_ORDER) {
		found = read_sample(reader, &reader->merged);
		if (!found) {
			SL_TRY(sl_sample_merge_next(&reader->merge, &reader->merged, err));
			found = read_sample(reader, &reader->merged);
		}
	} else {
		found = read_next_stored(reader);
	}
	if (!found)
		return SL_OK;
	reader->sample.cut_short = chain_is_cut(reader->capture, &reader->sample);
	if (SL_UNLIKELY(reader->sample.stack.register_mask && reader->registers))
		SL_TRY(complete_stack(reader, err));
	*sample = &reader->sample;
	return SL_OK;
}

enum sl_status sl_sample_reader_next(struct sl_sample_reader *reader,
				     const struct sl_sample **sample, struct sl_error *err)
{
	*sample = &reader->sample;
	if (SL_UNLIKELY(reader->misses)) {
		reader->sample.event = sl_spe_take_miss(reader->capture, &reader->misses);
		reader->sample.repeated = true;
		return SL_OK;
	}
	for (;;) {
		if (!reader->groups.next)
			SL_TRY(read_record(reader, sample, err));
		if (!*sample)
			return SL_OK;
		if (SL_UNLIKELY(sl_sample_reads_group(*sample))) {
			SL_TRY(sl_group_walk_next(&reader->groups, reader->capture, &reader->sample,
						  err));
			if (!reader->groups.next)
				continue;
		}
		if ((*sample)->time >= reader->from)
			break;
	}
	reader->misses = (uint32_t)reader->sample.spe_events & reader->wanted_misses;
	return SL_OK;
}

/* A group's periods follow from its earlier samples, so those cannot be skipped. */
void sl_sample_reader_seek(struct sl_sample_reader *reader, uint64_t time)
{
	sl_map_free(&reader->groups.previous);
	reader->groups = (struct sl_group_walk){ 0 };
	reader->misses = 0;
	reader->from = time;
	reader->merged = (struct sl_record_span){ 0 };
	sl_sample_merge_seek(&reader->merge, reader->capture->has_group_reads ? 0 : time);
}

void sl_sample_reader_free(struct sl_sample_reader *reader)
{
	if (!reader)
		return;
	sl_sample_merge_free(&reader->merge);
	sl_map_free(&reader->groups.previous);
	sl_unwinder_free(reader->unwinder);
	free(reader);
}
