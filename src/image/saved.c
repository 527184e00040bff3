#include "image/saved.h"

#include "arch/a64.h"
#include "base/bits.h"

/* Adds @key to @known. *@copy becomes the map's copy, or NULL if the key was there before. */
static bool remember(struct sl_map *known, struct sl_buffer *key, const char **copy)
{
	struct sl_map_entry *entry =
		key->failed ? NULL
			    : sl_map_insert_key(known, (struct sl_key){ key->data, key->size });

	sl_buffer_free(key);
	*copy = entry && !entry->value++ ? entry->bytes : NULL;
	return entry != NULL;
}

/* An earlier capture's answers point into the table, so it is kept, and a new one is loaded. */
static bool renew_symbols(struct sl_image *image, const struct sl_symbol *function)
{
	const struct sl_symbol *known = sl_symbols_at(&image->symbols, function->offset);

	if (!image->symbols_loaded ||
	    (known && known->offset == function->offset && !strcmp(known->name, function->name)))
		return true;
	if (!sl_vec_push(&image->saved.earlier_tables, image->symbols))
		return false;
	image->symbols = (struct sl_symbols){ 0 };
	image->symbols_loaded = false;
	return true;
}

bool sl_image_save_function(struct sl_image *image, struct sl_symbol function)
{
	const uint64_t fields[] = { function.offset, function.size, function.kind };
	struct sl_buffer key = { 0 };
	const char *copy;

	sl_buffer_add(&key, fields, sizeof(fields));
	sl_buffer_add(&key, function.name, strlen(function.name) + 1);
	if (!remember(&image->saved.known_functions, &key, &copy))
		return false;
	if (!copy)
		return true;
	function.name = copy + sizeof(fields);
	return sl_vec_push(&image->saved.functions, function) && renew_symbols(image, &function);
}

bool sl_image_save_code(struct sl_image *image, struct sl_extent piece)
{
	struct sl_buffer key = { 0 };
	const char *copy;

	sl_buffer_add64(&key, piece.offset);
	sl_buffer_add(&key, piece.bytes, piece.size);
	if (!remember(&image->saved.known_code, &key, &copy))
		return false;
	if (!copy)
		return true;
	piece.bytes = (const uint8_t *)copy + sizeof(piece.offset);
	return sl_vec_push(&image->saved.code, piece);
}

bool sl_image_save_all_of(struct sl_image *image, const struct sl_image *copy)
{
	if (image == copy)
		return true;
	SL_VEC_EACH(function, &copy->saved.functions)
		if (!sl_image_save_function(image, *function))
			return false;
	SL_VEC_EACH(piece, &copy->saved.code)
		if (!sl_image_save_code(image, *piece))
			return false;
	return true;
}

bool sl_image_use_saved_functions(struct sl_image *image)
{
	SL_VEC_EACH(function, &image->saved.functions)
		if (!sl_symbols_add(&image->symbols, *function))
			return false;
	return !image->saved.functions.count || sl_symbols_sort(&image->symbols);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct sl_extent *a = left, *b = right;

	if (a->offset != b->offset)
		return SL_COMPARE(a->offset, b->offset);
	return a->size != b->size ? SL_COMPARE(a->size, b->size)
				  : memcmp(a->bytes, b->bytes, a->size);
}

void sl_image_sort_saved_code(struct sl_image *image)
{
	sl_vec_sort(&image->saved.code, compare_pieces);
}

/* The part of @piece at the addresses of @size bytes from @offset, with its offset from there. */
static struct sl_extent overlap(struct sl_extent piece, uint64_t offset, uint64_t size)
{
	const uint64_t its = sl_generation_of(piece.offset), own = sl_generation_of(offset);
	const uint64_t moved = piece.offset + (own - its) * SL_GENERATION;
	const uint64_t start = SL_MAX(moved, offset),
		       end = SL_MIN(moved + piece.size, offset + size);

	if (its > own || start >= end)
		return (struct sl_extent){ 0 };
	return (struct sl_extent){ start - offset, end - start, piece.bytes + (start - moved) };
}

bool sl_image_has_saved_code(const struct sl_image *image, const struct sl_symbol *function)
{
	SL_VEC_EACH(piece, &image->saved.code)
		if (overlap(*piece, function->offset, function->size).size)
			return true;
	return false;
}

static void lay(struct sl_saved_code *code, struct sl_extent part, enum sl_byte_origin origin)
{
	char *bytes = code->bytes.data + part.offset, *others = code->others.data + part.offset;
	char *origins = code->origins.data + part.offset;

	for (size_t at = 0; at < part.size; at += SL_A64_SIZE) {
		const size_t size = SL_MIN(part.size - at, SL_A64_SIZE);
		const bool is_first = origins[at] != SL_BYTE_SAVED;

		if (is_first)
			memcpy(bytes + at, part.bytes + at, size);
		if (is_first || memcmp(bytes + at, part.bytes + at, size) != 0)
			memcpy(others + at, part.bytes + at, size);
		memset(origins + at, (int)origin, size);
	}
}

bool sl_image_saved_code(struct sl_image *image, uint64_t offset, size_t size,
			 struct sl_saved_code *code)
{
	sl_buffer_add(&code->bytes, NULL, size);
	sl_buffer_add(&code->others, NULL, size);
	sl_buffer_add(&code->origins, NULL, size);
	if (code->bytes.failed || code->others.failed || code->origins.failed)
		return false;
	sl_image_sort_saved_code(image);
	SL_VEC_EACH(piece, &image->saved.code)
		lay(code, overlap(*piece, offset, size),
		    sl_generation_of(piece->offset) == sl_generation_of(offset)
			    ? SL_BYTE_SAVED
			    : SL_BYTE_INHERITED);
	return true;
}

void sl_saved_code_free(struct sl_saved_code *code)
{
	sl_buffer_free(&code->bytes);
	sl_buffer_free(&code->others);
	sl_buffer_free(&code->origins);
}

void sl_saved_free(struct sl_saved *saved)
{
	SL_VEC_EACH(table, &saved->earlier_tables)
		sl_symbols_free(table);
	sl_vec_free(&saved->earlier_tables);
	sl_vec_free(&saved->functions);
	sl_vec_free(&saved->code);
	sl_map_free(&saved->known_functions);
	sl_map_free(&saved->known_code);
}
