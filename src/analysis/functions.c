#include "analysis/functions.h"

#include "arch/a64.h"
#include "base/bits.h"

static enum sl_status add_function(struct sl_functions *functions, struct sl_image *image,
				   const struct sl_symbol *symbol, struct sl_error *err)
{
	struct sl_buffer name = { 0 };

	sl_demangle(&name, symbol ? symbol->name : SL_UNKNOWN, false);
	if (!name.failed &&
	    sl_vec_push(&functions->all, (struct sl_function){ image, symbol, name.data }))
		return SL_OK;
	sl_buffer_free(&name);
	return sl_fail_memory(err);
}

enum sl_status sl_functions_at(struct sl_functions *functions, struct sl_image *image,
			       uint64_t offset, uint32_t *number, uint64_t *end,
			       struct sl_error *err)
{
	const struct sl_symbol *next = NULL, *symbol;
	struct sl_map_entry *entry;

	if (image) {
		SL_TRY(sl_image_load_symbols(image, err));
		next = sl_symbols_from(&image->symbols, offset);
	}
	symbol = next && next->offset <= offset ? next : NULL;
	if (end)
		*end = symbol ? symbol->offset + symbol->size : next ? next->offset : UINT64_MAX;
	entry = sl_map_insert(&functions->numbers, symbol ? (uintptr_t)symbol : (uintptr_t)image);
	if (!entry)
		return sl_fail_memory(err);
	if (!entry->value) {
		SL_TRY(add_function(functions, image, symbol, err));
		entry->value = functions->all.count;
	}
	*number = (uint32_t)entry->value - 1;
	return SL_OK;
}

/* Thumb instructions differ in size, so there the first function gets them all. */
enum sl_status sl_functions_take(struct sl_functions *functions, struct sl_code_part *code,
				 uint32_t *number, uint32_t *instructions, struct sl_error *err)
{
	uint64_t end, count = code->instructions;

	SL_TRY(sl_functions_at(functions, code->image, code->offset, number, &end, err));
	if (code->size == count * SL_A64_SIZE)
		count = SL_MIN(count, (end - code->offset - 1) / SL_A64_SIZE + 1);
	*instructions = (uint32_t)count;
	code->offset += count * SL_A64_SIZE;
	code->instructions -= *instructions;
	code->size = code->instructions * SL_A64_SIZE;
	return SL_OK;
}

void sl_functions_free(struct sl_functions *functions)
{
	SL_VEC_EACH(function, &functions->all)
		free(function->name);
	sl_vec_free(&functions->all);
	sl_map_free(&functions->numbers);
}

int sl_function_compare(const struct sl_function *a, const struct sl_function *b)
{
	int order = strcmp(a->name, b->name);

	if (!order)
		order = sl_image_compare(a->image, b->image);
	if (order || !a->symbol || !b->symbol)
		return order;
	return SL_COMPARE(a->symbol->offset, b->symbol->offset);
}

const char *sl_image_name(const struct sl_image *image)
{
	return image ? image->name : SL_UNKNOWN;
}
