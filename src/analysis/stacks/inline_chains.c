#include "analysis/stacks/inline_chains.h"

#include "arch/a64.h"
#include "base/bits.h"
#include "image/source.h"

enum answer {
	UNASKED,
	NO,
	YES,
};

/* What is kept for a place. */
union place {
	uint64_t value;
	struct {
		uint32_t chain;
		uint32_t count; /* Instructions that are known to share it; 0 if it is unasked. */
	};
};

bool sl_inline_chains_cover(struct sl_inline_chains *chains, struct sl_image *image,
			    uint32_t function)
{
	uint8_t *answer;

	if (function >= chains->described.count &&
	    !sl_vec_extend(&chains->described, (size_t)function + 1)) {
		chains->failed = true;
		return false;
	}
	answer = &chains->described.items[function];
	if (*answer == UNASKED) {
		const struct sl_symbol *symbol =
			sl_function_numbered(chains->functions, function)->symbol;
		struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];

		*answer = symbol && sl_image_frames(image, symbol->offset, frames) ? YES : NO;
	}
	return *answer == YES;
}

static uint32_t extend(struct sl_inline_chains *chains, uint32_t outer, uint32_t function)
{
	struct sl_map_entry *entry =
		sl_map_insert(&chains->by_entries, (uint64_t)outer << 32 | function);

	if (entry && !entry->value && sl_vec_extend(&chains->all, SL_EMPTY_CHAIN + 1) &&
	    sl_vec_push(&chains->all, (struct sl_inline_chain){ outer, function }))
		entry->value = chains->all.count - 1;
	if (entry && entry->value)
		return (uint32_t)entry->value;
	chains->failed = true;
	return outer;
}

/* The addresses of the strings are the key, which spares demangling for each place. */
static uint32_t add_function(struct sl_inline_chains *chains, uint32_t outer,
			     struct sl_image *image, const struct sl_source_function *function)
{
	struct sl_map_entry *entry = sl_map_insert_key(
		&chains->by_source,
		SL_KEY(image->index, (uintptr_t)sl_source_name(function, NULL),
		       (uintptr_t)function->declared.file, function->declared.line));
	uint32_t number;

	if (entry && !entry->value &&
	    sl_functions_inlined(chains->functions, image, function, &number, NULL) == SL_OK)
		entry->value = (uint64_t)number + 1;
	if (entry && entry->value)
		return extend(chains, outer, (uint32_t)entry->value - 1);
	chains->failed = true;
	return outer;
}

static uint32_t add_line(struct sl_inline_chains *chains, uint32_t outer, struct sl_source_line at)
{
	uint32_t number;

	if (!chains->with_lines || !at.file || !at.line)
		return outer;
	if (sl_functions_line(chains->functions, at, &number, NULL) == SL_OK)
		return extend(chains, outer, number);
	chains->failed = true;
	return outer;
}

static bool is_same(const struct sl_source_function *a, const struct sl_source_function *b)
{
	return a->linkage_name && b->linkage_name && a->declared.line == b->declared.line &&
	       strcmp(a->linkage_name, b->linkage_name) == 0;
}

/*
 * A function that was inlined into itself stays one frame. Otherwise each mixture of real and
 * inlined levels of a recursion would be a stack of its own.
 */
static uint32_t look_up(struct sl_inline_chains *chains, struct sl_image *image, uint64_t offset)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_image_frames(image, offset, frames);
	uint32_t chain = SL_EMPTY_CHAIN;

	if (!depth)
		return chain;
	if (!chains->with_inlined)
		return add_line(chains, chain, frames[depth - 1].at);
	for (const struct sl_source_frame *frame = frames + depth - 1; frame > frames; frame--)
		if (!is_same(&frame->function, &frame[-1].function))
			chain = add_function(chains, add_line(chains, chain, frame->at), image,
					     &frame[-1].function);
	return add_line(chains, chain, frames->at);
}

bool sl_inline_chains_in(struct sl_inline_chains *chains, struct sl_image *image, uint64_t offset,
			 uint64_t size)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	struct sl_map_entry *entry;

	if (chains->with_lines)
		return true;
	entry = sl_map_insert_key(&chains->scanned, SL_KEY(image->index, offset));
	if (!entry) {
		chains->failed = true;
		return false;
	}
	for (uint64_t done = 0; entry->value == UNASKED; done += SL_A64_SIZE) {
		size_t depth = done < size ? sl_image_frames(image, offset + done, frames) : 0;

		/* A symbol whose size is unknown can reach far past the function. */
		if (depth != 1)
			entry->value = depth ? YES : NO;
	}
	return entry->value == YES;
}

static union place learn(struct sl_inline_chains *chains, struct sl_image *image, uint64_t offset,
			 uint32_t wanted)
{
	union place place = { .chain = look_up(chains, image, offset), .count = 1 };

	while (place.count < wanted &&
	       look_up(chains, image, offset + (uint64_t)place.count * SL_A64_SIZE) == place.chain)
		place.count++;
	return place;
}

uint32_t sl_inline_chain_at(struct sl_inline_chains *chains, struct sl_image *image,
			    uint64_t offset, uint32_t *count)
{
	struct sl_map_entry *entry = NULL;
	union place place;

	if (sl_vec_extend(&chains->by_place, (size_t)image->index + 1))
		entry = sl_map_insert(&chains->by_place.items[image->index], offset);
	if (!entry) {
		chains->failed = true;
		return SL_EMPTY_CHAIN;
	}
	if (!entry->value)
		entry->value = learn(chains, image, offset, *count).value;
	place.value = entry->value;
	*count = SL_MIN(*count, place.count);
	return place.chain;
}

void sl_inline_chains_free(struct sl_inline_chains *chains)
{
	SL_VEC_EACH(places, &chains->by_place)
		sl_map_free(places);
	sl_vec_free(&chains->by_place);
	sl_vec_free(&chains->all);
	sl_vec_free(&chains->described);
	sl_map_free(&chains->by_entries);
	sl_map_free(&chains->by_source);
	sl_map_free(&chains->scanned);
}
