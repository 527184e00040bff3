#include "timing/memory/outer.h"

/* A word is the place of its line's last byte, with this bit cleared if the line is dirty. */
#define CLEAN UINT64_C(1)
/* The lowest bits of a line's number reach the set's as they are. */
#define UNHASHED_LINES 8

bool sl_outer_init(struct sl_outer *cache, const struct sl_cache_geometry *geometry)
{
	*cache = (struct sl_outer){
		.words = calloc((size_t)geometry->sets * geometry->ways, sizeof(*cache->words)),
		.line_mask = geometry->line_size - 1,
		.sets = geometry->sets,
		.scatter = geometry->line_size < SL_PAGE_SIZE ? UINT64_C(0x9e3779b97f4a7c15) : 0,
		.line_shift = (unsigned int)__builtin_ctz(geometry->line_size),
		.ways = geometry->ways,
	};
	return cache->words;
}

void sl_outer_release(struct sl_outer *cache)
{
	free(cache->words);
}

static uint64_t *set_of(const struct sl_outer *cache, uint64_t place)
{
	uint64_t hash = place / SL_PAGE_SIZE * cache->scatter;

	hash = ((hash ^ hash >> 32) * cache->scatter >> 40) * UNHASHED_LINES;
	return cache->words +
	       (size_t)((uint32_t)((place >> cache->line_shift) + hash) % cache->sets) *
		       cache->ways;
}

struct sl_outer_outcome sl_outer_touch(struct sl_outer *cache, uint64_t place, bool dirties)
{
	uint64_t *set = set_of(cache, place);
	const uint64_t tag = place | cache->line_mask;
	uint64_t carried = tag - dirties;

	for (uint64_t *word = set, *end = set + cache->ways; word < end; word++) {
		const uint64_t displaced = *word;

		*word = carried;
		if ((displaced | CLEAN) == tag) {
			*set &= displaced;
			return (struct sl_outer_outcome){ 0 };
		}
		carried = displaced;
	}
	return (struct sl_outer_outcome){ true, carried & CLEAN ? 0 : carried };
}

enum sl_line_state sl_outer_snoop(struct sl_outer *cache, uint64_t place, bool removes)
{
	uint64_t *word = set_of(cache, place), *last = word + cache->ways - 1;
	const uint64_t tag = place | cache->line_mask;
	enum sl_line_state state;

	while ((*word | CLEAN) != tag)
		if (word++ == last)
			return SL_LINE_ABSENT;
	state = *word & CLEAN ? SL_LINE_CLEAN : SL_LINE_DIRTY;
	*word = tag;
	if (removes) {
		memmove(word, word + 1, (size_t)(last - word) * sizeof(*word));
		*last = 0;
	}
	return state;
}
