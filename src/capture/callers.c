#include "capture/callers.h"

#include "base/cpuset.h"

/* A frame is its return address, with one of these in the two bits that alignment leaves free. */
#define FRAME_KIND SL_BITS64(1, 0)

/* A start's flags. */
#define COMPLETE      1U
#define OF_CHECKPOINT 2U /* The filters of its root and of each frame follow. */

static const enum sl_frame_kind kinds[FRAME_KIND + 1] = { SL_FRAME_CALL, SL_FRAME_SIGNAL,
							  SL_FRAME_TRAMPOLINE, SL_FRAME_CALL };

/* Both are numbered from 1, so that 0 is none. */
struct sl_stored_frame {
	uint64_t encoded;
	uint32_t caller;
};

struct sl_stored_start {
	uint64_t address;
	int32_t tid;
	uint32_t innermost;
	uint32_t same_time;  /* Another start, on another CPU. */
	size_t returns_seen; /* Where its filters begin. */
	bool complete, of_checkpoint;
};

static uint64_t encode(const struct sl_frame *frame)
{
	return (frame->return_address & ~FRAME_KIND) | (frame->kind == SL_FRAME_SIGNAL) |
	       (uint64_t)(frame->kind == SL_FRAME_TRAMPOLINE) << 1;
}

/* Writing */

static size_t storable_depth(const struct sl_frames *frames)
{
	const size_t most = SL_MIN(sl_frames_depth(frames), SL_MAX_STORED_CALLERS);
	size_t depth = frames->omitted ? 0 : most;

	while (depth < most && (frames->top - depth)->kind != SL_FRAME_OMITTED)
		depth++;
	return depth;
}

void sl_callers_add(struct sl_callers_batch *batch, const struct sl_trace_start *start)
{
	const size_t all = sl_frames_depth(start->frames), depth = storable_depth(start->frames);
	const struct sl_frame *outermost = start->frames->top - depth + 1;
	struct sl_buffer *out = &batch->bytes;
	const bool of_checkpoint =
		start->of_checkpoint && depth == all && all <= SL_MAX_CHECKPOINT_DEPTH;
	size_t shared = 0;

	if (!sl_vec_reserve(&batch->latest, depth)) {
		out->failed = true;
		return;
	}
	while (shared < SL_MIN(depth, batch->latest.count) &&
	       batch->latest.items[shared] == encode(&outermost[shared]))
		shared++;
	sl_buffer_add_varint(out, (uint32_t)start->tid);
	sl_buffer_add_varint(out, start->time);
	sl_buffer_add_varint(out, start->address);
	sl_buffer_add_varint(out, (start->frames->complete && depth == all ? COMPLETE : 0) |
					  (of_checkpoint ? OF_CHECKPOINT : 0));
	sl_buffer_add_varint(out, shared);
	sl_buffer_add_varint(out, depth - shared);
	for (size_t i = shared; i < depth; i++)
		sl_buffer_add_varint(out, batch->latest.items[i] = encode(&outermost[i]));
	batch->latest.count = depth;
	for (size_t i = 0; of_checkpoint && i <= depth; i++)
		sl_buffer_add_varint(out, start->frames->root[i].returns_seen);
}

void sl_callers_batch_free(struct sl_callers_batch *batch)
{
	sl_buffer_free(&batch->bytes);
	sl_vec_free(&batch->latest);
}

/* Reading */

/* Leaves the start's frames in .path, which has those of the one before. Damage is an overrun. */
static bool take_frames(struct sl_callers_index *index, struct sl_scanner *in)
{
	const uint64_t shared = sl_take_varint(in), added = sl_take_varint(in);

	if (shared > index->path.count || added > SL_MAX_STORED_CALLERS - shared ||
	    index->frames.count + added > INT32_MAX) {
		in->overrun = true;
		return true;
	}
	for (index->path.count = shared; index->path.count < shared + added && !in->overrun;) {
		struct sl_stored_frame frame = { sl_take_varint(in),
						 index->path.count ? *sl_vec_last(&index->path)
								   : 0 };

		if (!sl_vec_push(&index->frames, frame) ||
		    !sl_vec_push(&index->path, (uint32_t)index->frames.count))
			return false;
	}
	return true;
}

static bool take_filters(struct sl_callers_index *index, struct sl_scanner *in)
{
	for (size_t i = 0; i <= index->path.count && !in->overrun; i++)
		if (!sl_vec_push(&index->returns_seen, sl_take_varint(in)))
			return false;
	return true;
}

static bool take_start(struct sl_callers_index *index, struct sl_scanner *in)
{
	struct sl_stored_start start = { .tid = (int32_t)sl_take_varint(in) };
	const uint64_t time = sl_take_varint(in);
	struct sl_map_entry *entry;
	uint64_t flags;

	start.address = sl_take_varint(in);
	flags = sl_take_varint(in);
	start.complete = flags & COMPLETE;
	start.of_checkpoint = flags & OF_CHECKPOINT;
	start.returns_seen = index->returns_seen.count;
	if (!take_frames(index, in) || (start.of_checkpoint && !take_filters(index, in)))
		return false;
	if (in->overrun)
		return true;
	entry = sl_map_insert(&index->by_time, time);
	if (!entry)
		return false;
	start.innermost = index->path.count ? *sl_vec_last(&index->path) : 0;
	start.same_time = (uint32_t)entry->value;
	if (!sl_vec_push(&index->starts, start))
		return false;
	entry->value = index->starts.count;
	return true;
}

bool sl_callers_update(struct sl_callers_index *index, const sl_callers_batches *batches)
{
	while (index->batches < batches->count) {
		struct sl_scanner in = batches->items[index->batches++];

		/* A zero, which is no thread's ID, begins the padding. */
		for (index->path.count = 0; in.left && *in.at && !in.overrun;)
			if (!take_start(index, &in))
				return false;
	}
	return true;
}

const struct sl_stored_start *sl_callers_find(const struct sl_callers_index *index, int32_t tid,
					      uint64_t time, uint64_t address)
{
	const struct sl_map_entry *entry = sl_map_find(&index->by_time, time);
	uint64_t number = entry ? entry->value : 0;

	for (int tries = 0; number && tries < SL_MAX_CPUS; tries++) {
		const struct sl_stored_start *start = &index->starts.items[number - 1];

		if (start->tid == tid && start->address == address)
			return start;
		number = start->same_time;
	}
	return NULL;
}

bool sl_callers_match(const struct sl_callers_index *index, const struct sl_stored_start *start,
		      const struct sl_frames *frames, uint64_t interrupted)
{
	const struct sl_frame signal = { .return_address = interrupted, .kind = SL_FRAME_SIGNAL };
	const struct sl_frame *frame = frames->top;

	for (uint32_t at = start->innermost; at; at = index->frames.items[at - 1].caller) {
		const struct sl_frame *expected = interrupted ? &signal : frame;

		if (expected == frames->root ||
		    encode(expected) != index->frames.items[at - 1].encoded)
			return false;
		frame -= !interrupted;
		interrupted = 0;
	}
	return !interrupted && (!start->complete || (frame == frames->root && frames->complete));
}

void sl_callers_restore(struct sl_callers_index *index, const struct sl_stored_start *start,
			struct sl_callstack *stack)
{
	size_t depth = 0;

	for (uint32_t at = start->innermost; at; at = index->frames.items[at - 1].caller)
		index->path.items[depth++] = at;
	/* At a checkpoint no stack was suspended, so none can have been missed. */
	sl_callstack_reset(stack, start->of_checkpoint);
	stack->live.complete = start->complete;
	while (depth--) {
		const uint64_t encoded = index->frames.items[index->path.items[depth] - 1].encoded;

		sl_callstack_call(stack, encoded & ~FRAME_KIND);
		stack->live.top->kind = kinds[encoded & FRAME_KIND];
	}
	for (size_t i = 0; start->of_checkpoint && i <= sl_callstack_depth(stack); i++)
		stack->live.root[i].returns_seen =
			index->returns_seen.items[start->returns_seen + i];
}

void sl_callers_index_free(struct sl_callers_index *index)
{
	sl_map_free(&index->by_time);
	sl_vec_free(&index->starts);
	sl_vec_free(&index->frames);
	sl_vec_free(&index->returns_seen);
	sl_vec_free(&index->path);
}
