#include "board/process/address_space.h"

#include "base/bytes.h"

static bool read_from(const struct sl_guest_space *space, const struct sl_task_mapping *mapping,
		      uint64_t address, uint32_t *opcode)
{
	const struct sl_map_entry *patch = sl_map_find(&space->patches, address);
	const struct sl_guest_image *image = sl_guest_image_of(mapping);
	uint64_t offset = sl_guest_offset(mapping, address);

	if (patch)
		*opcode = (uint32_t)patch->value;
	else if (image && sl_fits(offset, SL_A64_SIZE, image->elf->size))
		*opcode = sl_load32(image->elf->data + offset);
	else
		return false;
	return true;
}

bool sl_guest_space_read(const struct sl_guest_space *space, uint64_t address, uint32_t *opcode)
{
	const struct sl_task_mapping *mapping = sl_task_mappings_find(&space->mappings, address);

	return mapping && read_from(space, mapping, address, opcode);
}

static bool shows_same_bytes(const struct sl_task_mapping *a, const struct sl_task_mapping *b)
{
	return a->file == b->file && (!a->file || a->start - a->offset == b->start - b->offset);
}

/* Shrinks @mapping to the hole around @address, so that it hides no mapping that still holds. */
static void fit_between(const struct sl_guest_space *space, struct sl_task_mapping *mapping,
			uint64_t address)
{
	SL_VEC_EACH(old, &space->mappings) {
		if (!shows_same_bytes(old, mapping))
			continue;
		if (old->start > address) {
			mapping->end = SL_MIN(mapping->end, old->start);
		} else if (old->end > mapping->start) {
			mapping->offset = sl_task_mapping_offset(mapping, old->end);
			mapping->start = old->end;
		}
	}
}

static bool forget_patches(struct sl_guest_space *space, const struct sl_task_mapping *mapping)
{
	struct sl_map kept = { 0 };

	SL_MAP_EACH(patch, &space->patches) {
		struct sl_map_entry *copy;

		if (patch->key >= mapping->start && patch->key < mapping->end)
			continue;
		copy = sl_map_insert(&kept, patch->key);
		if (!copy) {
			sl_map_free(&kept);
			return false;
		}
		copy->value = patch->value;
	}
	sl_map_free(&space->patches);
	space->patches = kept;
	return true;
}

static enum sl_status add_mapping(struct sl_guest_space *space, struct sl_task_mapping mapping,
				  uint64_t address, struct sl_space_update *update,
				  struct sl_error *err)
{
	const struct sl_task_mapping *old = sl_task_mappings_find(&space->mappings, address);

	if (old && shows_same_bytes(old, &mapping))
		return SL_OK;
	update->new_mapping = true;
	fit_between(space, &mapping, address);
	SL_VEC_EACH(other, &space->mappings)
		update->replaces |= sl_task_mapping_overlaps(other, mapping.start, mapping.end);
	if ((update->replaces && !forget_patches(space, &mapping)) ||
	    !sl_task_mappings_map(&space->mappings, mapping))
		return sl_fail_memory(err);
	return SL_OK;
}

static enum sl_status add_code(struct sl_guest_space *space, const struct sl_block *block,
			       struct sl_space_update *update, struct sl_error *err)
{
	const struct sl_task_mapping *mapping =
		sl_task_mappings_find(&space->mappings, block->address);

	for (unsigned int i = 0; i < block->length; i++) {
		struct sl_map_entry *patch;
		uint32_t opcode;
		bool known = read_from(space, mapping, sl_block_address(block, i), &opcode);

		if (known && opcode == block->code[i])
			continue;
		update->new_code = true;
		update->replaces |= known;
		patch = sl_map_insert(&space->patches, sl_block_address(block, i));
		if (!patch)
			return sl_fail_memory(err);
		patch->value = block->code[i];
	}
	return SL_OK;
}

enum sl_status sl_guest_space_add_block(struct sl_guest_space *space,
					const struct sl_guest_images *images,
					const struct sl_block_table *table, uint32_t id,
					struct sl_space_update *update, struct sl_error *err)
{
	const struct sl_block *block = &table->blocks.items[id];
	struct sl_task_mapping mapping = *sl_block_table_mapping(table, id);

	*update = (struct sl_space_update){ 0 };
	if (mapping.file) {
		const struct sl_guest_image *image =
			sl_guest_images_at(images, mapping.file->number);

		if (!image)
			return sl_fail_feed(err);
		mapping.file = &image->file;
	}
	SL_TRY(add_mapping(space, mapping, block->address, update, err));
	return add_code(space, block, update, err);
}

void sl_guest_space_free(struct sl_guest_space *space)
{
	sl_vec_free(&space->mappings);
	sl_map_free(&space->patches);
}
