#include "hw/coresight/view.h"

/* Which of the single comparators in @chosen match an address from @first to @last. */
static bool any_point(const struct sl_view *view, unsigned int chosen, uint64_t first,
		      uint64_t last, unsigned int level)
{
	for (; chosen; chosen &= chosen - 1) {
		int i = __builtin_ctz(chosen);

		if (view->addresses[i] - first <= last - first &&
		    !(view->ignored_levels[i] & SL_BIT(level)))
			return true;
	}
	return false;
}

static bool any_range(const struct sl_view *view, unsigned int chosen, uint64_t first,
		      uint64_t last, unsigned int level)
{
	for (; chosen; chosen &= chosen - 1) {
		int i = 2 * __builtin_ctz(chosen);

		if (view->addresses[i] <= last && first <= view->addresses[i + 1] &&
		    !(view->ignored_levels[i] & SL_BIT(level)))
			return true;
	}
	return false;
}

/* Exact for one instruction. For more, false still means that none of them is in a range. */
static bool may_be_included(const struct sl_view *view, uint64_t first, uint64_t last,
			    unsigned int level)
{
	return !view->include || any_range(view, view->include, first, last, level);
}

/* The instructions at a start point and at a stop point are both traced. */
static bool view_instruction(struct sl_view *view, uint64_t address, unsigned int level)
{
	bool started = view->started || any_point(view, view->start, address, address, level);

	view->started = started && !any_point(view, view->stop, address, address, level);
	return started && may_be_included(view, address, address, level) &&
	       !any_range(view, view->exclude, address, address, level);
}

unsigned int sl_view_block(struct sl_view *view, const struct sl_block *block, unsigned int level)
{
	uint64_t first = block->address, last = sl_block_end(block) - SL_A64_SIZE;
	bool has_points = any_point(view, view->start | view->stop, first, last, level);
	unsigned int seen = block->length;

	if (!has_points && !(view->started && may_be_included(view, first, last, level)))
		return block->length;
	for (unsigned int i = 0; i < block->length && (has_points || seen > i); i++)
		if (view_instruction(view, sl_block_address(block, i), level))
			seen = SL_MIN(seen, i);
	return view->excluded_levels & SL_BIT(level) ? block->length : seen;
}

struct sl_matches sl_view_matches(const struct sl_view *view, struct sl_matches chosen,
				  const struct sl_block *block, unsigned int level)
{
	uint64_t first = block->address, last = sl_block_end(block) - SL_A64_SIZE;
	struct sl_matches matches = { 0 };

	for (unsigned int i = 0; i < SL_VIEW_COMPARATORS; i++)
		if (any_point(view, chosen.points & SL_BIT(i), first, last, level))
			matches.points |= SL_BIT(i);
	for (unsigned int i = 0; i < SL_VIEW_COMPARATORS / 2; i++)
		if (any_range(view, chosen.ranges & SL_BIT(i), first, last, level))
			matches.ranges |= SL_BIT(i);
	return matches;
}
