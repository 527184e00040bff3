#include "analysis/stacks/thread_code.h"

#include "analysis/cursor/ranges.h"
#include "analysis/stacks/inlining.h"
#include "arch/stack_switch.h"
#include "base/bytes.h"
#include "image/clone_name.h"
#include "image/code_site.h"
#include "image/elf/landing_pads.h"
#include "image/parts.h"

static bool find_in(const struct sl_thread_stack *stack, const struct sl_process *process,
		    uint64_t address, struct sl_mapping *mapping)
{
	return process &&
	       sl_system_find(&stack->context->capture->system,
			      sl_process_version(process, sl_thread_stack_time(stack), NULL),
			      address, mapping);
}

struct sl_mapping sl_thread_stack_mapping(const struct sl_thread_stack *stack, uint64_t address)
{
	const struct sl_system *system = &stack->context->capture->system;
	const struct sl_code_region *region = stack->context->region;
	const struct sl_thread *thread = stack->thread;
	struct sl_mapping mapping;

	if (region && address - region->address < region->size)
		return sl_mapping_of_region(region);
	if (find_in(stack, thread ? thread->process : system->only_process, address, &mapping) ||
	    (find_in(stack, system->kernel, address, &mapping) && mapping.start))
		return mapping;
	return (struct sl_mapping){ 0 };
}

/* Widens @bounds, of one address, to all of @part: its function's symbol, or a cold part's. */
static void widen(struct sl_function_bounds *bounds, const struct sl_calltree *tree,
		  struct sl_image *image, const struct sl_symbol *part)
{
	const bool is_callable =
		sl_symbols_whole(&image->symbols, part) == part || !sl_is_cold_part(part->name);

	bounds->is_entry = is_callable && bounds->offset == part->offset;
	bounds->is_callable = is_callable;
	bounds->low -= bounds->offset - part->offset;
	bounds->size = part->size;
	bounds->offset = part->offset;
	bounds->has_inlining =
		tree->inlining && sl_inlining_applies(tree->inlining, image, bounds->function,
						      part->offset, part->size);
}

static bool may_switch(const struct sl_image *image, const struct sl_symbol *part,
		       const struct sl_function_bounds *bounds)
{
	const struct sl_elf *file = sl_image_file(image);
	const size_t size = SL_MIN(bounds->size, SL_SWITCH_REACH);
	const bool is_readable = file && sl_fits(bounds->offset, size, file->size);

	return image->is.kind == SL_IMAGE_ANONYMOUS ||
	       sl_may_switch_stack(part ? part->name : NULL,
				   is_readable ? file->data + bounds->offset : NULL, size);
}

static struct sl_function_bounds bounds_in(struct sl_calltree *tree, struct sl_mapping mapping,
					   uint64_t address)
{
	struct sl_function_bounds bounds = { .low = address,
					     .size = 1,
					     .offset = address - mapping.start + mapping.offset,
					     .function = SL_LABEL_OMITTED,
					     .is_callable = true };
	const struct sl_symbol *part;
	uint64_t end = 0;

	if (sl_functions_at(tree->functions, mapping.image, bounds.offset, &bounds.function, &end,
			    NULL) != SL_OK)
		tree->failed = true;
	if (address == SL_FRAMES_OMITTED)
		bounds.function = SL_LABEL_OMITTED;
	if (!mapping.image)
		return bounds;
	part = sl_symbols_at(&mapping.image->symbols, bounds.offset);
	if (part)
		widen(&bounds, tree, mapping.image, part);
	else if (end > bounds.offset)
		bounds.size = SL_MIN(end - bounds.offset, mapping.end - address);
	bounds.may_switch = may_switch(mapping.image, part, &bounds);
	return bounds;
}

static bool is_known(const struct sl_known_bounds *known, const struct sl_mapping *mapping,
		     uint64_t address)
{
	return known->bounds.size && known->address == address && known->image == mapping->image &&
	       known->end == mapping->end &&
	       known->bounds.offset - known->bounds.low == mapping->offset - mapping->start;
}

const struct sl_function_bounds *sl_thread_stack_find_bounds(const struct sl_thread_stack *stack,
							     struct sl_known_bounds pair[2],
							     uint64_t address)
{
	const struct sl_mapping mapping = sl_thread_stack_mapping(stack, address);
	const struct sl_code_region *region = stack->context->region;
	struct sl_known_bounds *known = &pair[is_known(&pair[1], &mapping, address)];

	if (!is_known(known, &mapping, address)) {
		pair[1] = pair[0];
		pair[0] = (struct sl_known_bounds){ .address = address,
						    .bounds = bounds_in(stack->context->tree,
									mapping, address),
						    .image = mapping.image,
						    .end = mapping.end };
	}
	if (region && address - region->address < region->size)
		known->region = region;
	return &known->bounds;
}

bool sl_thread_stack_starts_program(const struct sl_thread_stack *stack, uint64_t address)
{
	struct sl_mapping mapping = sl_thread_stack_mapping(stack, address);
	const struct sl_elf *elf = mapping.image ? mapping.image->elf : NULL;
	uint64_t entry;

	return elf && elf->header.e_entry && sl_elf_offset_of(elf, elf->header.e_entry, &entry) &&
	       entry == address - mapping.start + mapping.offset;
}

bool sl_thread_stack_in_kernel(const struct sl_thread_stack *stack, uint64_t address)
{
	const struct sl_image *image = sl_thread_stack_mapping(stack, address).image;

	return image && sl_is_kernel_image(image);
}

static uint32_t instruction_at(const struct sl_thread_stack *stack, uint64_t address)
{
	struct sl_mapping mapping = sl_thread_stack_mapping(stack, address);
	const uint8_t *bytes = sl_mapping_bytes(&mapping, address, SL_A64_SIZE);

	return bytes ? sl_load32(bytes) : 0;
}

void sl_thread_stack_describe(void *context, uint64_t address, struct sl_code_site *site)
{
	const struct sl_thread_stack *stack = context;
	const struct sl_mapping mapping = sl_thread_stack_mapping(stack, address);

	if (mapping.image && sl_image_load_symbols(mapping.image, NULL) != SL_OK)
		stack->context->failed = true;
	else if (mapping.image)
		sl_describe_site(&mapping.image->symbols, sl_image_file(mapping.image),
				 address - mapping.start + mapping.offset, address, site);
	site->is_generated = mapping.image && mapping.image->is.kind == SL_IMAGE_ANONYMOUS;
	site->previous = instruction_at(stack, address - SL_A64_SIZE);
}

bool sl_thread_stack_lands_at(void *context, uint64_t call, uint64_t pad)
{
	struct sl_mapping mapping = sl_thread_stack_mapping(context, call);
	uint64_t bias = mapping.offset - mapping.start;

	return mapping.image && sl_elf_lands_at(mapping.image->elf, call + bias, pad + bias);
}
