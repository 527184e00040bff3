#include "analysis/memory/globals.h"

#include "analysis/input/weight.h"
#include "base/search.h"

struct sl_image_globals {
	uint64_t start, end; /* As linked. */
	sl_variables variables;
	bool has_extent, has_variables;
};

/* NULL in *@known if the image has no file. */
static enum sl_status look_up(struct sl_globals *globals, struct sl_image *image,
			      struct sl_image_globals **known, struct sl_error *err)
{
	*known = NULL;
	if (!image || image->is.kind != SL_IMAGE_FILE)
		return SL_OK;
	SL_TRY(sl_image_load(image, err));
	if (!image->elf)
		return SL_OK;
	if (!sl_vec_extend(&globals->by_image, (size_t)image->index + 1))
		return sl_fail_memory(err);
	*known = &globals->by_image.items[image->index];
	if (!(*known)->has_extent)
		sl_elf_extent(image->elf, &(*known)->start, &(*known)->end);
	(*known)->has_extent = true;
	return SL_OK;
}

/* A mapping starts at a page, so it may begin with the end of the segment before its code. */
static bool bias_of(const struct sl_mapping *code, uint64_t *bias)
{
	SL_VEC_EACH(segment, &code->image->elf->segments) {
		if (segment->flags & PF_X && segment->offset + segment->size > code->offset &&
		    segment->offset < code->offset + (code->end - code->start)) {
			*bias = code->start - code->offset + segment->offset - segment->address;
			return true;
		}
	}
	return false;
}

static void find_variable(const sl_variables *variables, uint64_t address, struct sl_global *found,
			  struct sl_validity *validity)
{
	const size_t count = sl_vec_count_up_to(variables, address, address - found->bias);
	const struct sl_variable *last = count ? &variables->items[count - 1] : NULL;

	if (count < variables->count)
		sl_validity_narrow(validity, 0, found->bias + variables->items[count].address);
	if (last && address - found->bias - last->address < last->size) {
		found->variable = last;
		sl_validity_narrow(validity, found->bias + last->address,
				   found->bias + last->address + last->size);
	} else if (last) {
		sl_validity_narrow(validity, found->bias + last->address + last->size, UINT64_MAX);
	}
}

static enum sl_status try_image(struct sl_globals *globals, const struct sl_mapping *code,
				uint64_t address, struct sl_global *found,
				struct sl_validity *validity, struct sl_error *err)
{
	struct sl_image_globals *known;
	uint64_t bias, start, end;

	SL_TRY(look_up(globals, code->image, &known, err));
	if (!known || !bias_of(code, &bias))
		return SL_OK;
	start = bias + known->start;
	end = bias + known->end;
	if (address < start || address >= end) {
		sl_validity_narrow(validity, address < start ? 0 : end,
				   address < start ? start : UINT64_MAX);
		return SL_OK;
	}
	SL_TRY(sl_image_load_debug(code->image, err));
	if (!known->has_variables &&
	    !sl_variables_load(&known->variables, code->image->elf, code->image->debug))
		return sl_fail_memory(err);
	known->has_variables = true;
	*found = (struct sl_global){ code->image, NULL, bias };
	sl_validity_narrow(validity, start, end);
	find_variable(&known->variables, address, found, validity);
	return SL_OK;
}

/* An image's constants can lie before its code, and its other data lies after. */
enum sl_status sl_globals_find(struct sl_globals *globals, const struct sl_system *system,
			       const struct sl_process *process, uint64_t time, uint64_t address,
			       struct sl_global *found, struct sl_validity *validity,
			       struct sl_error *err)
{
	uint64_t last;
	const struct sl_version *version = sl_process_version(process, time, &last);
	const struct sl_mapping *before =
		sl_address_space_before(&system->spaces, version->space, address);
	const struct sl_mapping *next =
		sl_address_space_from(&system->spaces, version->space, address);

	*found = (struct sl_global){ 0 };
	sl_validity_shorten(validity, version->from, sl_weight_sum(last, 1));
	sl_validity_narrow(validity, before ? before->end : 0, next ? next->end : UINT64_MAX);
	if (before)
		SL_TRY(try_image(globals, before, address, found, validity, err));
	return next && !found->image ? try_image(globals, next, address, found, validity, err)
				     : SL_OK;
}

void sl_globals_free(struct sl_globals *globals)
{
	SL_VEC_EACH(known, &globals->by_image)
		sl_vec_free(&known->variables);
	sl_vec_free(&globals->by_image);
}
