#include "analysis/input/functions.h"

#include <inttypes.h>

#include "arch/a64.h"
#include "base/bits.h"
#include "base/shorten.h"
#include "image/clone_name.h"
#include "image/parts.h"

/* A map's value is a function's number plus one. This gives @entry a new function, if it has none.
 */
static enum sl_status add_function(struct sl_functions *functions, struct sl_map_entry *entry,
				   struct sl_function function, const char *name,
				   struct sl_error *err)
{
	struct sl_buffer text = { 0 }, title = { 0 };

	if (!entry)
		return sl_fail_memory(err);
	if (entry->value)
		return SL_OK;
	if (sl_function_linkage_name(&function))
		sl_demangle(&text, name, false);
	else
		sl_buffer_printf(&text, "%s", name);
	if (text.size > SL_NAME_WIDTH)
		sl_shorten(&title, text.data, SL_NAME_WIDTH);
	function.name = function.whole_title = text.data;
	function.title = title.data ? title.data : text.data;
	if (text.failed || title.failed || !sl_vec_push(&functions->all, function)) {
		sl_buffer_free(&title);
		sl_buffer_free(&text);
		return sl_fail_memory(err);
	}
	entry->value = functions->all.count;
	return SL_OK;
}

/* The name is part of the key because images with no build ID are one build by their path alone. */
static struct sl_map_entry *find_in_build(struct sl_functions *functions,
					  struct sl_function function, const char *name)
{
	struct sl_map_entry *entry = NULL;
	struct sl_buffer key = { 0 };

	if (sl_builds_unite(&functions->builds, &function.image, NULL) != SL_OK)
		return NULL;
	sl_buffer_printf(&key, "%u %" PRIx64 " %s", function.image->index,
			 function.symbol ? function.symbol->offset : 0, name);
	if (!key.failed)
		entry = sl_map_insert_key(&functions->by_place_in_build, sl_text_key(key.data));
	sl_buffer_free(&key);
	return entry;
}

static enum sl_status number_function(struct sl_functions *functions, struct sl_function function,
				      uint32_t *number, struct sl_error *err)
{
	const char *name = function.symbol ? function.symbol->name : SL_UNKNOWN;
	struct sl_map_entry *entry =
		sl_map_insert(&functions->by_symbol, function.symbol ? (uintptr_t)function.symbol
								     : (uintptr_t)function.image);

	if (!entry)
		return sl_fail_memory(err);
	if (!entry->value && functions->by_build && function.image) {
		struct sl_map_entry *shared = find_in_build(functions, function, name);

		if (!shared)
			return sl_fail_memory(err);
		SL_TRY(add_function(functions, shared, function, name, err));
		entry->value = shared->value;
	}
	SL_TRY(add_function(functions, entry, function, name, err));
	*number = (uint32_t)entry->value - 1;
	return SL_OK;
}

enum sl_status sl_functions_at(struct sl_functions *functions, struct sl_image *image,
			       uint64_t offset, uint32_t *number, uint64_t *end,
			       struct sl_error *err)
{
	const struct sl_symbol *next = NULL, *symbol;

	if (image) {
		SL_TRY(sl_image_load_symbols(image, err));
		next = sl_symbols_from(&image->symbols, offset);
	}
	symbol = next && next->offset <= offset ? next : NULL;
	if (end)
		*end = symbol ? symbol->offset + symbol->size : next ? next->offset : UINT64_MAX;
	if (symbol)
		symbol = sl_symbols_whole(&image->symbols, symbol);
	return number_function(functions, (struct sl_function){ .image = image, .symbol = symbol },
			       number, err);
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

/* Frees @key. */
static enum sl_status number_by_source(struct sl_functions *functions, struct sl_buffer *key,
				       struct sl_function function, const char *name,
				       uint32_t *number, struct sl_error *err)
{
	struct sl_map_entry *entry =
		key->failed ? NULL
			    : sl_map_insert_key(&functions->by_source, sl_text_key(key->data));

	sl_buffer_free(key);
	SL_TRY(add_function(functions, entry, function, name, err));
	*number = (uint32_t)entry->value - 1;
	return SL_OK;
}

/* Units reach one header by different paths, and Rust gives each copy a hash of its own. */
static void add_source_key(struct sl_buffer *key, const struct sl_source_function *function)
{
	const struct sl_source_line *declared = &function->declared;

	sl_buffer_printf(key, "%s:%u ", declared->file ? sl_path_name(declared->file) : "",
			 declared->line);
	sl_demangle(key, sl_source_name(function, SL_UNKNOWN), true);
}

enum sl_status sl_functions_inlined(struct sl_functions *functions, struct sl_image *image,
				    const struct sl_source_function *function, uint32_t *number,
				    struct sl_error *err)
{
	const char *linked = function->linkage_name ? function->linkage_name : SL_UNKNOWN;
	struct sl_buffer key = { 0 };

	if (functions->by_build)
		SL_TRY(sl_builds_unite(&functions->builds, &image, err));
	sl_buffer_printf(&key, "%u ", image->index);
	add_source_key(&key, function);
	return number_by_source(functions, &key,
				(struct sl_function){ .image = image,
						      .inlined = linked,
						      .source = function->declared },
				sl_source_name(function, SL_UNKNOWN), number, err);
}

bool sl_function_is_source(const struct sl_function *function,
			   const struct sl_source_function *source, bool *failed)
{
	struct sl_source_function own = { .linkage_name = function->inlined,
					  .declared = function->source };
	struct sl_buffer one = { 0 }, other = { 0 };
	bool same;

	if (source->declared.line != own.declared.line)
		return false;
	if (source->qualified_name)
		own.qualified_name = function->name;
	add_source_key(&one, &own);
	add_source_key(&other, source);
	same = strcmp(sl_buffer_text(&one), sl_buffer_text(&other)) == 0;
	*failed |= one.failed || other.failed;
	sl_buffer_free(&one);
	sl_buffer_free(&other);
	return same;
}

enum sl_status sl_functions_line(struct sl_functions *functions, struct sl_source_line line,
				 uint32_t *number, struct sl_error *err)
{
	struct sl_buffer key = { 0 };

	sl_buffer_printf(&key, ":%u %s", line.line, line.file);
	return number_by_source(functions, &key, (struct sl_function){ .source = line }, "", number,
				err);
}

enum sl_status sl_functions_label(struct sl_functions *functions, const char *text,
				  uint32_t *number, struct sl_error *err)
{
	struct sl_map_entry *entry = sl_map_insert_key(&functions->by_label, sl_text_key(text));

	SL_TRY(add_function(functions, entry, (struct sl_function){ 0 }, text, err));
	*number = (uint32_t)entry->value - 1;
	return SL_OK;
}

static enum sl_status move_to_image(struct sl_function *function, struct sl_image *image,
				    struct sl_error *err)
{
	const struct sl_symbol *symbol = NULL;

	SL_TRY(sl_image_load_symbols(image, err));
	if (function->symbol) {
		symbol = sl_symbols_at(&image->symbols, function->symbol->offset);
		if (!symbol || strcmp(symbol->name, function->symbol->name) != 0)
			return SL_OK;
	}
	function->image = image;
	function->symbol = symbol;
	return SL_OK;
}

enum sl_status sl_functions_finish(struct sl_functions *functions, struct sl_error *err)
{
	if (!functions->by_build)
		return SL_OK;
	SL_TRY(sl_builds_share_files(&functions->builds, err));
	SL_VEC_EACH(function, &functions->all)
		if (function->image)
			SL_TRY(move_to_image(function,
					     sl_builds_chosen(&functions->builds, function->image),
					     err));
	return SL_OK;
}

void sl_functions_free(struct sl_functions *functions)
{
	SL_VEC_EACH(function, &functions->all) {
		if (function->title != function->name)
			free(function->title);
		if (function->whole_title != function->name)
			free(function->whole_title);
		free(function->name);
	}
	sl_vec_free(&functions->all);
	sl_builds_free(&functions->builds);
	sl_map_free(&functions->by_symbol);
	sl_map_free(&functions->by_place_in_build);
	sl_map_free(&functions->by_source);
	sl_map_free(&functions->by_label);
}

static int compare_texts(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : SL_COMPARE(a != NULL, b != NULL);
}

int sl_function_compare(const struct sl_function *a, const struct sl_function *b)
{
	int order = strcmp(a->name, b->name);

	if (!order)
		order = sl_image_compare(a->image, b->image);
	if (!order && a->symbol && b->symbol)
		order = SL_COMPARE(a->symbol->offset, b->symbol->offset);
	if (!order)
		order = SL_COMPARE(a->source.line, b->source.line);
	if (!order)
		order = compare_texts(a->source.file, b->source.file);
	return order ? order : compare_texts(a->inlined, b->inlined);
}

const char *sl_function_part(const struct sl_function *function, uint64_t offset, uint64_t *into)
{
	const struct sl_symbol *part = sl_symbols_at(&function->image->symbols, offset);
	const bool is_apart = part && part->offset != function->symbol->offset;

	*into = offset - (is_apart ? part : function->symbol)->offset;
	return is_apart ? sl_clone_ending(part->name) : "";
}

const char *sl_image_name(const struct sl_image *image)
{
	return image ? image->name : SL_UNKNOWN;
}
