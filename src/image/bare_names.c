#include "image/bare_names.h"

#include "base/bits.h"

#define MAX_PARTS 256 /* Of one image. More than that get no names. */

/* Each core of a snapshot names the same parts again, and so does each of its levels. */
bool sl_bare_names_note(struct sl_image *image, struct sl_placed_part part)
{
	SL_VEC_EACH(known, &image->placed)
		if (memcmp(known, &part, sizeof(part)) == 0)
			return true;
	return image->placed.count == MAX_PARTS || sl_vec_push(&image->placed, part);
}

/* A function may begin before the part does. */
static bool add_part(struct sl_symbols *symbols, const struct sl_symbols *all,
		     const struct sl_placed_part *part)
{
	for (const struct sl_symbol *symbol = sl_symbols_from(all, part->address);
	     symbol && symbol < all->functions.items + all->functions.count; symbol++) {
		const uint64_t start = SL_MAX(symbol->offset, part->address);
		const uint64_t within = start - part->address;
		const uint64_t size = symbol->offset + symbol->size - start;

		if (within >= part->size)
			break;
		if (!sl_symbols_add_named(symbols,
					  (struct sl_symbol){ part->offset + within,
							      SL_MIN(size, part->size - within),
							      .kind = symbol->kind },
					  "%s", symbol->name))
			return false;
	}
	return true;
}

enum sl_status sl_bare_names_take(struct sl_image *image, const struct sl_symbols *all,
				  struct sl_error *err)
{
	SL_VEC_EACH(part, &image->placed)
		if (!add_part(&image->symbols, all, part))
			return sl_fail_memory(err);
	return sl_symbols_sort(&image->symbols) ? SL_OK : sl_fail_memory(err);
}
