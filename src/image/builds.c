#include "image/builds.h"

static uint64_t key_of(const struct sl_image_identity *is)
{
	uint64_t hash = is->build_id.size ? sl_hash_bytes(is->build_id.bytes, SL_BUILD_ID_MAX)
					  : sl_hash_bytes(is->path, strlen(is->path));

	return hash + is->kind;
}

static bool meet(struct sl_builds *builds, struct sl_image *image)
{
	struct sl_map_entry *entry = sl_map_insert(&builds->first_of_key, key_of(&image->is));
	struct sl_image *first, **chosen;

	if (!entry)
		return false;
	if (!entry->pointer)
		entry->pointer = image;
	first = entry->pointer;
	builds->members.items[image->index] = (struct sl_build_member){ image, first, image };
	chosen = &builds->members.items[first->index].chosen;
	if (sl_image_compare(image, *chosen) < 0)
		*chosen = image;
	return true;
}

enum sl_status sl_builds_unite(struct sl_builds *builds, struct sl_image **image,
			       struct sl_error *err)
{
	size_t index = (*image)->index;

	if (!sl_vec_extend(&builds->members, index + 1) ||
	    (!builds->members.items[index].image && !meet(builds, *image)))
		return sl_fail_memory(err);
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

		if (chosen)
			SL_TRY(sl_image_load(chosen, err));
		if (!chosen || chosen->elf)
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
