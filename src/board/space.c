#include "board/space.h"

#include "base/bytes.h"

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static void free_binary(struct sl_binary *binary)
{
	sl_symbols_free(&binary->symbols);
	sl_elf_close(binary->elf);
	free(binary);
}

enum sl_status sl_binaries_check(const sl_binaries *binaries, struct sl_error *err)
{
	SL_VEC_EACH(binary, binaries)
		SL_TRY(sl_pass_shortage(&(*binary)->shortage, err));
	return SL_OK;
}

void sl_binaries_free(sl_binaries *binaries)
{
	SL_VEC_EACH(binary, binaries)
		free_binary(*binary);
	sl_vec_free(binaries);
}

/* Leaves *@found NULL if there is no such ELF file: its code is then saved, like a JIT's. */
static enum sl_status find_binary(sl_binaries *binaries, const char *path, struct sl_binary **found,
				  struct sl_error *err)
{
	struct sl_binary binary = { 0 };

	*found = NULL;
	if (stat(path, &binary.identity) != 0)
		return errno == ENOMEM ? sl_fail_memory(err) : SL_OK;
	SL_VEC_EACH(known, binaries) {
		if (is_same_file(&(*known)->identity, &binary.identity)) {
			*found = *known;
			return SL_OK;
		}
	}
	SL_TRY(sl_elf_try_open(path, &binary.elf, err));
	if (!binary.elf)
		return SL_OK;
	*found = sl_vec_reserve(binaries, binaries->count + 1) ? malloc(sizeof(binary)) : NULL;
	if (!*found) {
		sl_elf_close(binary.elf);
		return sl_fail_memory(err);
	}
	**found = binary;
	binaries->items[binaries->count++] = *found;
	return SL_OK;
}

const struct sl_symbol *sl_region_function(const struct sl_region *region, uint64_t address)
{
	struct sl_binary *binary = region->binary;
	struct sl_error why;

	if (!binary)
		return NULL;
	if (!binary->symbols_tried &&
	    sl_symbols_load(&binary->symbols, binary->elf, NULL, &why) != SL_OK) {
		sl_pass_shortage(&why, &binary->shortage);
		sl_symbols_free(&binary->symbols);
	}
	binary->symbols_tried = true;
	return sl_symbols_at(&binary->symbols, sl_region_offset(region, address));
}

const struct sl_region *sl_space_region(const struct sl_space *space, uint64_t address)
{
	SL_VEC_EACH(region, &space->regions)
		if (address >= region->start && address < region->end)
			return region;
	return NULL;
}

static bool read_from(const struct sl_space *space, const struct sl_region *region,
		      uint64_t address, uint32_t *opcode)
{
	const struct sl_map_entry *patch = sl_map_find(&space->patches, address);
	uint64_t offset = sl_region_offset(region, address);

	if (patch)
		*opcode = (uint32_t)patch->value;
	else if (region->binary && sl_fits(offset, SL_A64_SIZE, region->binary->elf->size))
		*opcode = sl_load32(region->binary->elf->data + offset);
	else
		return false;
	return true;
}

bool sl_space_read(const struct sl_space *space, uint64_t address, uint32_t *opcode)
{
	const struct sl_region *region = sl_space_region(space, address);

	return region && read_from(space, region, address, opcode);
}

static bool shows_same_bytes(const struct sl_region *a, const struct sl_region *b)
{
	return a->binary == b->binary &&
	       (!a->binary || a->start - a->offset == b->start - b->offset);
}

/* Shrinks @region to the hole around @address, so that it hides no region that still holds. */
static void fit_between(const struct sl_space *space, struct sl_region *region, uint64_t address)
{
	SL_VEC_EACH(old, &space->regions) {
		if (!shows_same_bytes(old, region))
			continue;
		if (old->start > address) {
			region->end = SL_MIN(region->end, old->start);
		} else if (old->end > region->start) {
			region->offset = sl_region_offset(region, old->end);
			region->start = old->end;
		}
	}
}

static bool forget_patches(struct sl_space *space, const struct sl_region *region)
{
	struct sl_map kept = { 0 };

	SL_MAP_EACH(patch, &space->patches) {
		struct sl_map_entry *copy;

		if (patch->key >= region->start && patch->key < region->end)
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

/* Takes @region out of those that it overlaps, and keeps what is left of them. */
static bool carve(struct sl_space *space, const struct sl_region *region, bool *overlaps)
{
	for (size_t i = space->regions.count; i-- > 0;) {
		struct sl_region old = space->regions.items[i], below = old, above = old;

		if (old.end <= region->start || old.start >= region->end)
			continue;
		*overlaps = true;
		sl_vec_remove(&space->regions, i);
		below.end = region->start;
		above.start = region->end;
		above.offset = sl_region_offset(&old, region->end);
		if ((below.start < below.end && !sl_vec_push(&space->regions, below)) ||
		    (above.start < above.end && !sl_vec_push(&space->regions, above)))
			return false;
	}
	return !*overlaps || forget_patches(space, region);
}

static enum sl_status admit_region(struct sl_space *space, struct sl_region region,
				   uint64_t address, struct sl_novelty *novelty,
				   struct sl_error *err)
{
	const struct sl_region *old = sl_space_region(space, address);

	if (old && shows_same_bytes(old, &region))
		return SL_OK;
	novelty->region = true;
	fit_between(space, &region, address);
	if (!carve(space, &region, &novelty->replaces) || !sl_vec_push(&space->regions, region))
		return sl_fail_memory(err);
	return SL_OK;
}

static enum sl_status admit_code(struct sl_space *space, const struct sl_block *block,
				 struct sl_novelty *novelty, struct sl_error *err)
{
	const struct sl_region *region = sl_space_region(space, block->address);

	for (unsigned int i = 0; i < block->length; i++) {
		struct sl_map_entry *patch;
		uint32_t opcode;
		bool known = read_from(space, region, sl_block_address(block, i), &opcode);

		if (known && opcode == block->code[i])
			continue;
		novelty->code = true;
		novelty->replaces |= known;
		patch = sl_map_insert(&space->patches, sl_block_address(block, i));
		if (!patch)
			return sl_fail_memory(err);
		patch->value = block->code[i];
	}
	return SL_OK;
}

enum sl_status sl_space_admit(struct sl_space *space, sl_binaries *binaries,
			      const struct sl_code *code, uint32_t id, struct sl_novelty *novelty,
			      struct sl_error *err)
{
	const struct sl_block *block = &code->blocks.items[id];
	const struct sl_code_mapping *home = sl_code_home(code, id);
	struct sl_map_entry *file = sl_map_find(&space->files, code->homes.items[id]);
	struct sl_binary *binary;

	*novelty = (struct sl_novelty){ 0 };
	if (!file) {
		SL_TRY(find_binary(binaries, home->path, &binary, err));
		file = sl_map_insert(&space->files, code->homes.items[id]);
		if (!file)
			return sl_fail_memory(err);
		file->pointer = binary;
	}
	SL_TRY(admit_region(
		space, (struct sl_region){ home->start, home->end, home->offset, file->pointer },
		block->address, novelty, err));
	return admit_code(space, block, novelty, err);
}

void sl_space_free(struct sl_space *space)
{
	sl_vec_free(&space->regions);
	sl_map_free(&space->patches);
	sl_map_free(&space->files);
}
