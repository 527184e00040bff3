#include "arch/coroutines.h"

#include "base/map.h"

#define MAX_STACKS SL_TUNED(4096, 8)
#define MAX_FRAMES SL_TUNED(1U << 20, 1U << 8) /* In all of them. */
/* Go resumes an interrupted sequence of instructions from its start, up to this far back. */
#define RESTART_REACH 64

static void note_user(struct sl_coroutines *set, const void *thread)
{
	set->shared |= set->thread && set->thread != thread;
	set->thread = thread;
}

static void free_coroutine(struct sl_coroutine *coroutine)
{
	free(coroutine->frames.root);
	free(coroutine->origin);
}

static void drop(struct sl_coroutines *set, size_t index)
{
	struct sl_coroutine *dropped = &set->all.items[index];

	set->frame_count -= sl_frames_depth(&dropped->frames);
	free_coroutine(dropped);
	sl_vec_remove(&set->all, index);
}

static void forget(struct sl_coroutines *set, const struct sl_coroutine *forgotten)
{
	set->unseen |= sl_return_bit(forgotten->waits_at);
}

/* Drops the oldest that is not waiting, or else the oldest. */
static void drop_one(struct sl_coroutines *set)
{
	for (size_t i = 0; i < set->all.count; i++) {
		if (!set->all.items[i].waiting) {
			drop(set, i);
			return;
		}
	}
	forget(set, set->all.items);
	drop(set, 0);
}

static bool have_same_callers(const struct sl_frames *a, const struct sl_frames *b, size_t depth)
{
	for (size_t i = depth; i > 0; i--)
		if (a->root[i].return_address != b->root[i].return_address ||
		    a->root[i].kind != b->root[i].kind)
			return false;
	return a->complete == b->complete;
}

static bool is_same(const struct sl_coroutine *a, const struct sl_coroutine *b)
{
	const size_t depth = sl_frames_depth(&a->frames);

	return a->hash == b->hash && !a->origin && !b->origin && !a->has_words && !b->has_words &&
	       depth == sl_frames_depth(&b->frames) &&
	       have_same_callers(&a->frames, &b->frames, depth);
}

static bool join_same(struct sl_coroutines *set, const struct sl_coroutine *added)
{
	SL_VEC_EACH(known, &set->all) {
		if (!is_same(known, added))
			continue;
		known->waiting += known->waiting < UINT32_MAX;
		for (size_t i = 0; i <= sl_frames_depth(&known->frames); i++)
			known->frames.root[i].returns_seen |= added->frames.root[i].returns_seen;
		return true;
	}
	return false;
}

void sl_coroutines_take(struct sl_coroutines *set, size_t index, const void *thread)
{
	struct sl_coroutine *taken = &set->all.items[index];

	note_user(set, thread);
	taken->waiting -= taken->waiting > 0;
	if (!taken->waiting && (!set->shared || taken->has_words || taken->origin))
		drop(set, index);
}

/* Which stacks fit */

/* The frame of the function in which @waiting would go on, or NULL if it cannot. */
static const struct sl_frame *frame_resumed(const struct sl_coroutine *waiting,
					    const struct sl_resumed *resumed)
{
	const struct sl_frames *frames = &waiting->frames;
	const struct sl_frame *frame;

	switch (resumed->point) {
	case SL_RESUME_AT_RETURN:
		return waiting->waits_at == resumed->target && frames->top->kind == SL_FRAME_CALL
			       ? frames->top - 1
			       : NULL;
	case SL_RESUME_IN_SWITCH:
		if (frames->top->kind == SL_FRAME_CALL &&
		    sl_site_holds(&resumed->site, sl_frame_site(frames->top)))
			return frames->top - 1;
		return NULL;
	case SL_RESUME_AT_SETJMP:
		return sl_frames_find_instance(frames, frames->top, &resumed->site,
					       sl_return_bit(resumed->target));
	default:
		frame = sl_frames_find_return(frames, resumed->target);
		return frame ? frame - 1 : NULL;
	}
}

static bool can_return_to(const struct sl_frame *frame, uint64_t target)
{
	if (frame->kind == SL_FRAME_CALL)
		return frame->return_address == target;
	return !target || frame->return_address - target <= RESTART_REACH;
}

/* Where older frames are unknown, any return fits. */
static bool fits_returns(const struct sl_frames *frames, const struct sl_frame *frame,
			 const struct sl_resumed *resumed)
{
	SL_VEC_EACH(target, &resumed->returns) {
		if (frame == frames->root)
			return !frames->complete || !*target;
		if (!can_return_to(frame--, *target))
			return false;
	}
	return true;
}

static void add_candidate(const struct sl_coroutines *set, struct sl_candidates *found,
			  struct sl_candidate candidate)
{
	const struct sl_candidate *first = found->first;

	if (found->count && !found->differ)
		found->differ =
			candidate.depth != first->depth ||
			!have_same_callers(&set->all.items[first->index].frames,
					   &set->all.items[candidate.index].frames, first->depth);
	if (found->count < SL_MAX_CANDIDATES)
		found->first[found->count] = candidate;
	found->count += found->count <= SL_MAX_CANDIDATES;
}

void sl_coroutines_find(const struct sl_coroutines *set, const struct sl_resumed *resumed,
			bool only_waiting, struct sl_candidates *found)
{
	found->count = 0;
	found->differ = false;
	SL_VEC_EACH(each, &set->all) {
		const struct sl_frame *frame = frame_resumed(each, resumed);

		if (!frame || (only_waiting && !each->waiting) ||
		    !fits_returns(&each->frames, frame, resumed))
			continue;
		add_candidate(set, found,
			      (struct sl_candidate){ (size_t)(each - set->all.items),
						     (size_t)(frame - each->frames.root) });
		if (found->differ && found->count > SL_MAX_CANDIDATES)
			return;
	}
}

/* Adding a stack */

static struct sl_coroutine coroutine_of(struct sl_frames frames, const void *thread)
{
	struct sl_coroutine made = { frames, frames.top->return_address, .waiting = 1,
				     .has_words = frames.root->word, .thread = thread };

	for (const struct sl_frame *frame = frames.root + 1; frame <= frames.top; frame++) {
		made.hash = sl_hash(made.hash + frame->return_address);
		made.has_words |= frame->word != 0;
	}
	return made;
}

/* NULL when memory runs out, which only leaves the callers unknown. */
static struct sl_resumed *copy_origin(const struct sl_resumed *origin)
{
	const size_t size = origin->returns.count * sizeof(*origin->returns.items);
	struct sl_resumed *copy = malloc(sizeof(*copy) + size);

	if (!copy)
		return NULL;
	*copy = *origin;
	copy->returns.items = (uint64_t *)(copy + 1);
	if (size)
		memcpy(copy->returns.items, origin->returns.items, size);
	return copy;
}

/* If @late was resumed before it came here, it becomes what it was when it was suspended again. */
static void catch_up(struct sl_coroutines *set, struct sl_coroutine *late)
{
	for (size_t i = 0; i < set->all.count; i++) {
		const struct sl_coroutine *early = &set->all.items[i];
		const struct sl_frame *frame =
			early->origin ? frame_resumed(late, early->origin) : NULL;
		struct sl_frames joined;

		if (!frame || !fits_returns(&late->frames, frame, early->origin))
			continue;
		frame -= SL_MIN(sl_resumed_frames_left(early->origin),
				(size_t)(frame - late->frames.root));
		if (!sl_frames_copy(&joined, &late->frames, frame))
			return;
		if (!sl_frames_append(&joined, &early->frames, early->frames.root)) {
			free(joined.root);
			return;
		}
		free(late->frames.root);
		*late = coroutine_of(joined, NULL);
		drop(set, i--);
	}
}

void sl_coroutines_add(struct sl_coroutines *set, struct sl_frames frames,
		       const struct sl_resumed *origin, const void *thread)
{
	struct sl_coroutine added = coroutine_of(frames, thread);

	note_user(set, thread);
	if (set->shared && origin)
		added.origin = copy_origin(origin);
	else if (set->shared && frames.complete)
		catch_up(set, &added);
	if (set->unseen == UINT64_MAX || join_same(set, &added)) {
		free_coroutine(&added);
		return;
	}
	while (set->all.count >= MAX_STACKS || set->frame_count > MAX_FRAMES)
		drop_one(set);
	if (sl_vec_push(&set->all, added)) {
		set->frame_count += sl_frames_depth(&added.frames);
	} else {
		forget(set, &added);
		free_coroutine(&added);
	}
}

/* Whole sets */

void sl_coroutines_lose_track(struct sl_coroutines *set)
{
	sl_coroutines_free(set);
	set->unseen = UINT64_MAX;
}

bool sl_coroutines_copy(struct sl_coroutines *copy, const struct sl_coroutines *set)
{
	*copy = (struct sl_coroutines){ .frame_count = set->frame_count, .unseen = set->unseen };
	if (!sl_vec_reserve(&copy->all, set->all.count))
		return false;
	SL_VEC_EACH(each, &set->all) {
		struct sl_coroutine *its = &copy->all.items[copy->all.count];

		*its = *each;
		its->origin = NULL;
		if (!sl_frames_copy(&its->frames, &each->frames, each->frames.top))
			return false;
		copy->all.count++;
	}
	return true;
}

void sl_coroutines_free(struct sl_coroutines *set)
{
	SL_VEC_EACH(each, &set->all)
		free_coroutine(each);
	sl_vec_free(&set->all);
	*set = (struct sl_coroutines){ 0 };
}
