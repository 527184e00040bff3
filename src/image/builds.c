#include "image/builds.h"

#include "base/bits.h"
#include "base/checksum.h"
#include "image/saved.h"

/* One that has a digest comes first, because the store finds its file by that. */
static bool stands_before(const struct sl_image *a, const struct sl_image *b)
{
	if (!a->is.build_id.size != !b->is.build_id.size)
		return a->is.build_id.size != 0;
	return sl_image_compare(a, b) < 0;
}

/* strip rewrites the ELF header, which the first segment may hold. */
static bool loads_the_same(const struct sl_elf *a, const struct sl_elf *b)
{
	if (a->segments.count != b->segments.count)
		return false;
	for (size_t i = 0; i < a->segments.count; i++) {
		const struct sl_elf_segment *one = &a->segments.items[i];
		const struct sl_elf_segment *other = &b->segments.items[i];
		const uint64_t start = SL_MAX(one->offset, a->header.e_ehsize);
		const uint64_t end = one->offset + one->size;

		if (one->offset != other->offset || one->size != other->size ||
		    (start < end && memcmp(a->data + start, b->data + start, end - start) != 0))
			return false;
	}
	return true;
}

/* GNU ld leaves the symbol table out of a build ID. A stripped copy has fewer names, not others. */
static bool names_agree(const struct sl_symbols *a, const struct sl_symbols *b)
{
	SL_VEC_EACH(one, &a->functions) {
		const struct sl_symbol *other = sl_symbols_at(b, one->offset);

		if (other && other->offset == one->offset && one->kind < SL_SYMBOL_LABEL &&
		    other->kind < SL_SYMBOL_LABEL && strcmp(one->name, other->name) != 0 &&
		    !sl_symbols_goes_by(a, one, other->name) &&
		    !sl_symbols_goes_by(b, other, one->name))
			return false;
	}
	return true;
}

static bool code_sums_differ(const struct sl_image *a, const struct sl_image *b)
{
	const uint64_t one = sl_image_code_sum(a), other = sl_image_code_sum(b);

	return one && other && one != other;
}

/* For two images with one build ID, which a file keeps if it is patched, and which can be fixed. */
static enum sl_status tell_apart(struct sl_image *a, struct sl_image *b, bool *differ,
				 struct sl_error *err)
{
	const struct sl_recorded_file *one = &a->is.file, *other = &b->is.file;
	const bool have_digests = one->digest.size && other->digest.size;

	*differ = false;
	if (a->is.kind != SL_IMAGE_FILE || !a->is.build_id.size || a->checksum ||
	    (have_digests && sl_build_id_equal(&one->digest, &other->digest)))
		return SL_OK;
	SL_TRY(sl_image_load(a, err));
	SL_TRY(sl_image_load(b, err));
	if (!a->elf || !b->elf) {
		/* Stripping changes the size, and at one path a rebuild is to be expected. */
		*differ = have_digests ? one->size == other->size || !strcmp(a->is.path, b->is.path)
				       : code_sums_differ(a, b);
		return SL_OK;
	}
	SL_TRY(sl_image_load_symbols(a, err));
	SL_TRY(sl_image_load_symbols(b, err));
	*differ = !loads_the_same(a->elf, b->elf) || !names_agree(&a->symbols, &b->symbols);
	return SL_OK;
}

static struct sl_build_member *member_of(const struct sl_builds *builds,
					 const struct sl_image *image)
{
	return &builds->members.items[image->index];
}

/* Moves *@first along the builds of its ID to that of @image, which may begin a new one. */
static enum sl_status find_build(struct sl_builds *builds, struct sl_image *image,
				 struct sl_image **first, struct sl_error *err)
{
	while (*first != image) {
		struct sl_build_member *build = member_of(builds, *first);
		bool differ;

		SL_TRY(tell_apart(build->fullest, image, &differ, err));
		if (!differ)
			break;
		build->shares_id = member_of(builds, image)->shares_id = true;
		if (!build->next)
			build->next = image;
		*first = build->next;
	}
	return SL_OK;
}

/* A profile's sum of the code is better than nothing. */
static size_t size_found(const struct sl_image *image)
{
	return image->elf ? image->elf->size : image->is.code_sum != 0;
}

static enum sl_status add_member(struct sl_builds *builds, struct sl_image *image,
				 struct sl_error *err)
{
	const struct sl_image_identity *is = &image->is;
	/* Only some inputs give a digest in place of a build ID, but all can have a checksum. */
	const bool by_id = is->build_id.size && !image->checksum;
	const struct sl_image_key key = sl_image_key(&(struct sl_image_identity){
		.kind = is->kind,
		.path = by_id ? NULL : is->path,
		.build_id = by_id ? is->build_id : (struct sl_build_id){ 0 },
		.checksum = image->checksum,
		.file.unread = is->file.unread && !is->build_id.size });
	struct sl_map_entry *entry =
		sl_map_insert_key(&builds->first_of_key, (struct sl_key){ &key, sizeof(key) });
	struct sl_build_member *member = member_of(builds, image), *build;

	if (!entry)
		return sl_fail_memory(err);
	if (!entry->pointer)
		entry->pointer = image;
	*member = (struct sl_build_member){ image, entry->pointer, .chosen = image,
					    .fullest = image };
	SL_TRY(find_build(builds, image, &member->first, err));
	build = member_of(builds, member->first);
	if (stands_before(image, build->chosen))
		build->chosen = image;
	if (size_found(image) > size_found(build->fullest))
		build->fullest = image;
	return SL_OK;
}

enum sl_status sl_builds_unite(struct sl_builds *builds, struct sl_image **image,
			       struct sl_error *err)
{
	size_t index = (*image)->index;

	if (!sl_vec_extend(&builds->members, index + 1))
		return sl_fail_memory(err);
	if (!builds->members.items[index].image) {
		SL_TRY(sl_image_take_checksum(*image, err));
		SL_TRY(add_member(builds, *image, err));
	}
	*image = builds->members.items[index].first;
	return SL_OK;
}

struct sl_image *sl_builds_chosen(const struct sl_builds *builds, const struct sl_image *image)
{
	return member_of(builds, member_of(builds, image)->first)->chosen;
}

/* A saved profile has no digests, so there the checksum keeps builds with one ID apart. */
static void mark_shared_ids(struct sl_builds *builds)
{
	SL_VEC_EACH(build, &builds->members) {
		struct sl_image *chosen = build->chosen;

		if (!build->shares_id || build->first != build->image ||
		    (!chosen->elf && chosen->is.code_sum))
			continue;
		chosen->checksum = chosen->elf ? sl_checksum(chosen->elf->data, chosen->elf->size)
					       : sl_checksum(chosen->is.file.digest.bytes,
							     chosen->is.file.digest.size);
	}
}

enum sl_status sl_builds_share_files(struct sl_builds *builds, struct sl_error *err)
{
	SL_VEC_EACH(member, &builds->members) {
		struct sl_image *chosen =
			member->image ? sl_builds_chosen(builds, member->image) : NULL;

		if (!chosen)
			continue;
		if (!sl_image_save_all_of(chosen, member->image))
			return sl_fail_memory(err);
		SL_TRY(sl_image_load(chosen, err));
		if (chosen->elf)
			continue;
		if (!chosen->is.code_sum)
			chosen->is.code_sum = member->image->is.code_sum;
		SL_TRY(sl_image_load_debug(member->image, err));
		SL_TRY(sl_image_borrow(chosen, member->image, err));
	}
	mark_shared_ids(builds);
	return SL_OK;
}

void sl_builds_free(struct sl_builds *builds)
{
	sl_vec_free(&builds->members);
	sl_map_free(&builds->first_of_key);
}
