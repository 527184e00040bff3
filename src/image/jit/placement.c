#include "image/jit/placement.h"

#include "arch/a64.h"
#include "base/bits.h"
#include "image/saved.h"

#define MAX_ANCESTORS 16

/* A patch, and the process whose function it is in. */
struct patch {
	size_t index; /* Of its record. */
	struct sl_jit *jit;
};

struct placer {
	struct sl_jits *jits;
	struct sl_system *system;
	SL_VEC(struct patch) patches;
	struct sl_map words; /* By process and address. */
};

/* What an instruction was, in the earliest patch that the walk back has passed. */
struct word {
	uint64_t key[2];
	const uint8_t *bytes;
	uint64_t time;
	struct sl_jit_function *function;
};

static struct sl_jit *find(const struct sl_jits *jits, int32_t pid)
{
	const struct sl_map_entry *entry = sl_map_find_key(&jits->by_pid, SL_KEY((uint32_t)pid));

	return entry ? entry->bytes : NULL;
}

struct sl_jit *sl_jits_get(struct sl_jits *jits, int32_t pid)
{
	return sl_map_record(&jits->by_pid, SL_KEY((uint32_t)pid), sizeof(struct sl_jit));
}

static struct sl_side_band *record_at(const struct placer *placer, size_t index)
{
	return &placer->system->side_band.items[index];
}

/* Going through the records */

static enum sl_status read_files(struct placer *placer, struct sl_jit *jit, struct sl_error *err)
{
	if (jit->image)
		return SL_OK;
	jit->image = sl_anonymous_image(placer->system, (int32_t)jit->pid);
	if (!jit->image)
		return sl_fail_memory(err);
	if (jit->parent && jit->parent->image)
		jit->image->sealed |= jit->parent->image->sealed;
	jit->image->sealed &= !jit->dump_is_unsealed;
	if (placer->jits->supply && !placer->jits->supply(placer->jits->context, jit->image))
		return sl_fail_memory(err);
	SL_TRY(sl_locate_jit_files(jit->image, &jit->map, &jit->dump, err));
	return sl_jit_functions_read(&jit->functions, jit->image, err);
}

static enum sl_status note_patch(struct placer *placer, struct sl_jit *jit, size_t index,
				 struct sl_error *err)
{
	const uint64_t address = record_at(placer, index)->mapping.start;

	SL_TRY(read_files(placer, jit, err));
	for (int i = 0; jit && i < MAX_ANCESTORS; i++, jit = jit->parent) {
		if (!sl_jit_function_at(&jit->functions, address, NULL))
			continue;
		jit->is_patched = true;
		return sl_vec_push(&placer->patches, (struct patch){ index, jit })
			       ? SL_OK
			       : sl_fail_memory(err);
	}
	return SL_OK;
}

static bool concerns_generated_code(const struct sl_side_band *record, const struct sl_jit *jit)
{
	if (record->pid == SL_KERNEL_PID)
		return false;
	if (record->kind == SL_SIDE_BAND_MMAP)
		return record->mapping.image->is.kind == SL_IMAGE_ANONYMOUS;
	return record->kind == SL_SIDE_BAND_TEXT_POKE && jit && !record->mapping.image;
}

static enum sl_status survey(struct placer *placer, size_t index, struct sl_error *err)
{
	const struct sl_side_band *record = record_at(placer, index);
	struct sl_jit *jit = find(placer->jits, record->pid), *parent = NULL;

	if (jit && record->kind == SL_SIDE_BAND_EXEC) {
		jit->parent = NULL;
		jit->is_mapped = false;
	}
	if (record->kind == SL_SIDE_BAND_FORK && record->pid != record->parent_pid)
		parent = find(placer->jits, record->parent_pid);
	if (!parent && !concerns_generated_code(record, jit))
		return SL_OK;
	jit = sl_jits_get(placer->jits, record->pid);
	if (!jit)
		return sl_fail_memory(err);
	if (parent) {
		jit->parent = parent;
		return SL_OK;
	}
	if (record->kind == SL_SIDE_BAND_TEXT_POKE)
		return note_patch(placer, jit, index, err);
	jit->mapped_at = jit->is_mapped ? jit->mapped_at : record->time;
	jit->is_mapped = true;
	return read_files(placer, jit, err);
}

/* Patches */

static struct sl_jit_function *last_unretired(const struct sl_jit *jit, uint64_t address)
{
	struct sl_jit_function *function = sl_jit_function_at(&jit->functions, address, NULL),
			       *older;

	while (function && function->retired &&
	       (older = sl_jit_function_at(&jit->functions, address, function)))
		function = older;
	return function;
}

/*
 * A map has no times, and lists functions that never ran. So the walk is backwards, from the last
 * function at each address: where the code was different before, so was the function.
 */
static bool walk_back(struct placer *placer, const struct patch *patch)
{
	const struct sl_side_band *record = record_at(placer, patch->index);
	const struct sl_mapping *code = &record->mapping;

	for (uint64_t at = 0; at + SL_A64_SIZE <= code->end - code->start; at += SL_A64_SIZE) {
		const uint64_t address = code->start + at;
		struct word *word = sl_map_record(
			&placer->words, SL_KEY((uint32_t)record->pid, address), sizeof(*word));
		struct sl_jit_function *later = word ? word->function : NULL;

		if (!word)
			return false;
		if (later && memcmp(word->bytes, code->patch + at, SL_A64_SIZE) != 0 &&
		    sl_jit_function_at(&patch->jit->functions, address, later)) {
			later->since =
				later->retired ? SL_MIN(later->since, word->time) : word->time;
			later->retired = true;
		}
		word->bytes = code->patch + at;
		word->time = record->time;
		word->function = last_unretired(patch->jit, address);
	}
	return true;
}

static bool has_code(const struct sl_jit_function *function, const struct sl_mapping *patch)
{
	const uint64_t into = patch->start - function->load.address;

	return !function->load.code ||
	       memcmp(function->load.code + into, patch->patch,
		      SL_MIN(patch->end - patch->start, function->load.size - into)) == 0;
}

/* Of those that have begun, the last with this code; or else the last, which was changed in place.
 */
static struct sl_jit_function *function_of(const struct sl_jit *jit,
					   const struct sl_side_band *record)
{
	struct sl_jit_function *function = NULL, *last = NULL, *first = NULL;

	while ((function = sl_jit_function_at(&jit->functions, record->mapping.start, function))) {
		first = function;
		if (function->since > record->time)
			continue;
		if (has_code(function, &record->mapping))
			return function;
		last = last ? last : function;
		if (function->entered)
			break;
	}
	return last ? last : first;
}

static bool remember(struct sl_jit *jit, const struct sl_mapping *patch)
{
	jit->patches = sl_address_space_add(&jit->functions.spaces, jit->patches, patch);
	return !jit->functions.spaces.failed;
}

/* Code that @function shares with the one before it is not patched in again, so it is taken over.
 */
static enum sl_status enter(struct placer *placer, struct sl_jit *jit,
			    struct sl_jit_function *function, struct sl_side_band record,
			    struct sl_error *err)
{
	const uint64_t start = function->load.address, end = start + function->load.size;
	const struct sl_mapping *old;

	function->entered = true;
	for (uint64_t at = start;
	     (old = sl_address_space_from(&jit->functions.spaces, jit->patches, at)) &&
	     old->start < end;
	     at = record.mapping.end) {
		record.mapping = sl_mapping_clip(*old, start, end);
		if (sl_generation_of(old->offset) >= sl_generation_of(function->offset))
			continue;
		record.mapping.offset = function->offset + (record.mapping.start - start);
		if (!remember(jit, &record.mapping))
			return sl_fail_memory(err);
		SL_TRY(sl_system_note(placer->system, record, err));
	}
	return SL_OK;
}

static enum sl_status place_patch(struct placer *placer, const struct patch *patch,
				  struct sl_error *err)
{
	struct sl_side_band *record = record_at(placer, patch->index);
	struct sl_jit_function *function = function_of(patch->jit, record);
	struct sl_mapping *code = &record->mapping;

	if (code->end <= code->start)
		return SL_OK;
	code->image = patch->jit->image;
	code->offset = function->offset + (code->start - function->load.address);
	if (!remember(patch->jit, code) ||
	    !sl_image_save_code(
		    code->image,
		    (struct sl_extent){ code->offset, code->end - code->start, code->patch }))
		return sl_fail_memory(err);
	return function->entered ? SL_OK : enter(placer, patch->jit, function, *record, err);
}

/* Functions by themselves */

static enum sl_status place_function(struct placer *placer, const struct sl_jit *jit,
				     const struct sl_jit_function *function, struct sl_error *err)
{
	const struct sl_jit_load *load = &function->load;
	const bool timed = load->time && (jit->has_clock || placer->jits->monotonic);
	struct sl_side_band record = {
		.time = jit->mapped_at,
		.kind = SL_SIDE_BAND_TEXT_POKE,
		.pid = (int32_t)jit->pid,
		.tid = (int32_t)jit->pid,
		.mapping = { load->address, load->address + load->size, jit->image,
			     function->offset, load->code },
	};

	if (timed)
		record.time = SL_MAX(record.time, load->time + (uint64_t)jit->clock_offset);
	else if (sl_generation_of(function->offset))
		record.mapping.patch = NULL; /* Trace is not to be read against a guess. */
	if (!record.mapping.patch && !sl_generation_of(function->offset))
		return SL_OK;
	record.kind = record.mapping.patch ? record.kind : SL_SIDE_BAND_MMAP;
	jit->image->has_placed_code = true;
	return sl_system_note(placer->system, record, err);
}

static enum sl_status place_all(struct placer *placer, uint64_t until, struct sl_error *err)
{
	const size_t first = placer->system->side_band.count;
	const size_t end = first + placer->system->unsettled;

	sl_system_sort(placer->system);
	for (size_t i = first; i < end && record_at(placer, i)->time < until; i++)
		SL_TRY(survey(placer, i, err));
	for (size_t i = placer->patches.count; i--;)
		if (!walk_back(placer, &placer->patches.items[i]))
			return sl_fail_memory(err);
	SL_VEC_EACH(patch, &placer->patches)
		SL_TRY(place_patch(placer, patch, err));
	SL_MAP_EACH(entry, &placer->jits->by_pid) {
		struct sl_jit *jit = entry->bytes;

		if (!jit->image || jit->is_patched || jit->is_placed)
			continue;
		jit->is_placed = true;
		SL_VEC_EACH(function, &jit->functions.all)
			SL_TRY(place_function(placer, jit, function, err));
	}
	return SL_OK;
}

enum sl_status sl_jits_place(struct sl_jits *jits, struct sl_system *system, uint64_t until,
			     struct sl_error *err)
{
	struct placer placer = { .jits = jits, .system = system };
	const enum sl_status status = place_all(&placer, until, err);

	sl_vec_free(&placer.patches);
	sl_map_free(&placer.words);
	return status;
}

void sl_jits_free(struct sl_jits *jits)
{
	SL_MAP_EACH(entry, &jits->by_pid) {
		struct sl_jit *jit = entry->bytes;

		sl_jit_functions_free(&jit->functions);
		free(jit->dump.path);
	}
	sl_map_free(&jits->by_pid);
}
