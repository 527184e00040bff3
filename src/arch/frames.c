#include "arch/frames.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 32
#define MAX_COMPARED   256 /* Older frames, in the search for a repeat. */

bool sl_frames_reserve(struct sl_frames *frames, size_t depth)
{
	const size_t used = frames->root ? sl_frames_depth(frames) : 0;
	const size_t had = frames->root ? (size_t)(frames->end - frames->root) : 0;
	const size_t capacity =
		SL_MIN(SL_MAX(SL_MAX(2 * had, depth + 1), FIRST_CAPACITY), SL_CALLSTACK_MAX_DEPTH);
	struct sl_frame *root;

	if (depth < had)
		return true;
	root = depth < capacity ? realloc(frames->root, capacity * sizeof(*root)) : NULL;
	if (!root)
		return false;
	if (!had)
		*root = (struct sl_frame){ .kind = SL_FRAME_ROOT };
	frames->root = root;
	frames->top = root + used;
	frames->end = root + capacity;
	return true;
}

bool sl_frames_append(struct sl_frames *frames, const struct sl_frames *source,
		      const struct sl_frame *below)
{
	const size_t depth = frames->root ? sl_frames_depth(frames) : 0;

	if (!sl_frames_reserve(frames, depth + (size_t)(source->top - below)))
		return false;
	frames->top->returns_seen |= below->returns_seen;
	while (below < source->top) {
		*++frames->top = *++below;
		frames->top->last_unique = 0;
	}
	return true;
}

bool sl_frames_copy(struct sl_frames *copy, const struct sl_frames *source,
		    const struct sl_frame *top)
{
	const size_t depth = (size_t)(top - source->root);

	*copy = (struct sl_frames){ .omitted = source->omitted, .complete = source->complete };
	if (!sl_frames_reserve(copy, depth))
		return false;
	memcpy(copy->root, source->root, (depth + 1) * sizeof(*top));
	copy->top = copy->root + depth;
	return true;
}

void sl_frames_omit(struct sl_frames *frames, struct sl_frame *first, const struct sl_frame *last)
{
	const struct sl_frame *top = frames->top;

	if (first->kind != SL_FRAME_OMITTED) {
		*first = (struct sl_frame){ SL_FRAMES_OMITTED,
					    .returns_seen = sl_return_bit(first->return_address),
					    .kind = SL_FRAME_OMITTED };
		frames->omitted = 1;
	}
	frames->omitted += (uint64_t)(last - first);
	for (const struct sl_frame *frame = first + 1; frame <= last; frame++)
		first->returns_seen |= sl_return_bit(frame->return_address);
	for (frames->top = first; last < top; frames->top->last_unique = 0)
		*++frames->top = *++last;
}

struct sl_frame *sl_frames_find_return(const struct sl_frames *frames, uint64_t target)
{
	for (struct sl_frame *frame = frames->top; frame > frames->root; frame--)
		if (sl_frame_returns_to(frame, target))
			return frame;
	return NULL;
}

struct sl_frame *sl_frames_find_instance(const struct sl_frames *frames, struct sl_frame *above,
					 const struct sl_code_site *function, uint64_t seen)
{
	for (struct sl_frame *callee = above; callee > frames->root; callee--)
		if (sl_site_holds(function, sl_frame_site(callee)) &&
		    (callee[-1].returns_seen & seen) == seen)
			return callee - 1;
	return NULL;
}

static bool is_repeat(const struct sl_frame *root, size_t depth)
{
	size_t older = root[depth - 1].last_unique;

	for (size_t i = 0; older && i < MAX_COMPARED; i++, older = root[older - 1].last_unique)
		if (root[older].return_address == root[depth].return_address)
			return true;
	return false;
}

/* A frame keeps its answer for as long as it is open, so each sample pays only for new ones. */
static void find_unique(struct sl_frame *root, size_t depth)
{
	size_t known = depth;

	while (known && !root[known].last_unique)
		known--;
	while (known++ < depth)
		root[known].last_unique =
			is_repeat(root, known) ? root[known - 1].last_unique : (uint32_t)known;
}

size_t sl_frames_list(struct sl_frames *frames, uint64_t *addresses, size_t limit)
{
	size_t depth = sl_frames_depth(frames), count = 0;
	const size_t exact = depth <= limit ? depth : (limit + 1) / 2;

	while (count < exact)
		addresses[count++] = frames->root[depth--].return_address;
	find_unique(frames->root, depth);
	while (depth && count < limit) {
		const struct sl_frame *frame = &frames->root[depth];
		const bool is_unique = frame->last_unique == depth;

		addresses[count++] = is_unique ? frame->return_address : SL_FRAMES_OMITTED;
		depth = frame->last_unique - is_unique;
	}
	return count;
}
