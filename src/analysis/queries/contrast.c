#include "analysis/queries/contrast.h"

#include "base/bits.h"

static bool is_inside(const struct sl_call *call, const struct sl_call *outer)
{
	return call->capture == outer->capture && call->who.thread == outer->who.thread &&
	       call->depth >= outer->depth && call->position - outer->position < outer->weight;
}

static bool compare_call(struct sl_observer *observer, const struct sl_call *call)
{
	struct sl_contrast *contrast = SL_CONTAINER_OF(observer, struct sl_contrast, observer);

	for (int side = 0; side < SL_SIDES; side++) {
		struct sl_difference *difference;

		if (!is_inside(call, &contrast->calls[side]))
			continue;
		if (!sl_vec_extend(&contrast->differences, (size_t)call->function + 1))
			return false;
		difference = &contrast->differences.items[call->function];
		difference->function = call->function;
		difference->calls[side]++;
		difference->self[side] += call->self;
	}
	return true;
}

void sl_contrast_init(struct sl_contrast *contrast, const struct sl_call *typical,
		      const struct sl_call *slowest)
{
	*contrast = (struct sl_contrast){ .observer.call = compare_call,
					  .calls = { *typical, *slowest } };
}

static int64_t extra(const struct sl_difference *difference)
{
	return (int64_t)(difference->self[SL_SLOWEST] - difference->self[SL_TYPICAL]);
}

static int most_extra_first(const void *left, const void *right)
{
	const struct sl_difference *a = left, *b = right;

	return extra(a) != extra(b) ? SL_COMPARE(extra(b), extra(a))
				    : SL_COMPARE(a->function, b->function);
}

void sl_contrast_finish(struct sl_contrast *contrast)
{
	size_t kept = 0;

	SL_VEC_EACH(difference, &contrast->differences)
		if (extra(difference))
			contrast->differences.items[kept++] = *difference;
	contrast->differences.count = kept;
	sl_vec_sort(&contrast->differences, most_extra_first);
}

void sl_contrast_free(struct sl_contrast *contrast)
{
	sl_vec_free(&contrast->differences);
}
