#include "image/builds.h"

#include "image/saved.h"

/* One that has a digest comes first, because the store finds its file by that. */
static bool stands_before(const struct sl_image *a, const struct sl_image *b)
{
	if (!a->is.build_id.size != !b->is.build_id.size)
		return a->is.build_id.size != 0;
	return sl_image_compare(a, b) < 0;
}

static bool add_member(struct sl_builds *builds, struct sl_image *image)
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
	struct sl_image *first, **chosen;

	if (!entry)
		return false;
	if (!entry->pointer)
		entry->pointer = image;
	first = entry->pointer;
	builds->members.items[image->index] = (struct sl_build_member){ image, first, image };
	chosen = &builds->members.items[first->index].chosen;
	if (stands_before(image, *chosen))
		*chosen = image;
	return true;
}

enum sl_status sl_builds_unite(struct sl_builds *builds, struct sl_image **image,
			       struct sl_error *err)
{
	size_t index = (*image)->index;

	if (!sl_vec_extend(&builds->members, index + 1))
		return sl_fail_memory(err);
	if (!builds->members.items[index].image) {
		SL_TRY(sl_image_take_checksum(*image, err));
		if (!add_member(builds, *image))
			return sl_fail_memory(err);
	}
	*image = builds->members.items[index].first;
	return SL_OK;
}

struct sl_image *sl_builds_chosen(const struct sl_builds *builds, const struct sl_image *image)
{
	const struct sl_build_member *all = builds->members.items;

	return all[all[image->index].first->index].chosen;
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
		SL_TRY(sl_image_load_debug(member->image, err));
		SL_TRY(sl_image_borrow(chosen, member->image, err));
	}
	return SL_OK;
}

void sl_builds_free(struct sl_builds *builds)
{
	sl_vec_free(&builds->members);
	sl_map_free(&builds->first_of_key);
}
