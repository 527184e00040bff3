/* Searching for a file that debug information goes on in. Each is checked by an ID of its own. */
#include <stdarg.h>
#include <stdio.h>

#include "base/bits.h"
#include "image/host.h"
#include "image/locate.h"
#include "image/store/store.h"

struct search {
	struct sl_image *image;
	struct sl_dwarf_supplement *wanted;
	bool over;
};

static void offer(struct search *search, struct sl_image_supplement found, const char *path)
{
	struct sl_image *image = search->image;

	search->over = found.bytes.size && search->wanted->take(search->wanted, found.bytes, path);
	if (!search->over)
		return;
	memcpy(found.role, search->wanted->role, sizeof(found.role));
	found.path = path ? strdup(path) : NULL;
	if ((path && !found.path) || !sl_vec_push(&image->supplements, found)) {
		free(found.path);
		(void)sl_fail_memory(&image->set->failure);
	}
}

SL_PRINTF(2, 3) static void try_path(struct search *search, const char *format, ...)
{
	struct sl_images *images = search->image->set;
	struct sl_image_supplement found = { 0 };
	char path[SL_STORE_PATH_MAX];
	struct sl_error why;
	va_list values;

	if (search->over)
		return;
	va_start(values, format);
	vsnprintf(path, sizeof(path), format, values);
	va_end(values);
	if (sl_images_map(images, path, &found.bytes, &why) == SL_OK)
		offer(search, found, path);
	else
		search->over = sl_pass_shortage(&why, &images->failure) != SL_OK;
}

static void try_supplied(struct search *search, const struct sl_image *image)
{
	const struct sl_map_entry *entry =
		image ? sl_map_find_key(&image->supplied, sl_text_key(search->wanted->role)) : NULL;

	if (entry && !search->over)
		offer(search,
		      (struct sl_image_supplement){
			      .bytes = image->supplied_files.items[entry->value] },
		      NULL);
}

static void try_store(struct search *search)
{
	const struct sl_image *image = search->image;
	struct sl_build_id digest;
	char path[SL_STORE_PATH_MAX];

	if (search->over || image->set->recording)
		return;
	digest = sl_store_follow(&image->is.build_id, search->wanted->role);
	if (sl_store_find(&digest, path))
		try_path(search, "%s", path);
}

/* A name is relative to the folder of the file that gives it, or to that of the compilation. */
static void try_name(struct search *search, const char *beside)
{
	const char *name = search->wanted->name, *folder = search->wanted->folder;
	const char *sysroot = search->image->set->sysroot;
	const int size = (int)(sl_path_name(beside) - beside);

	if (!name) {
		try_path(search, "%s.dwp", beside);
		return;
	}
	if (name[0] == '/')
		folder = "";
	else
		try_path(search, "%.*s%s", size, beside, name);
	if (folder && folder[0] && folder[0] != '/') {
		try_path(search, "%.*s%s/%s", size, beside, folder, name);
	} else if (folder) {
		if (sysroot)
			try_path(search, "%s%s/%s", sysroot, folder, name);
		try_path(search, "%s%s%s", folder, folder[0] ? "/" : "", name);
	}
	if (strchr(name, '/'))
		try_path(search, "%.*s%s", size, beside, sl_path_name(name));
}

static void try_build_id(struct search *search)
{
	const struct sl_build_id_text hex = sl_build_id_hex(&search->wanted->build_id);
	const struct sl_images *images = search->image->set;
	char *path;

	if (images->sysroot)
		try_path(search, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", images->sysroot,
			 hex.text, hex.text + 2);
	try_path(search, "/usr/lib/debug/.build-id/%.2s/%s.debug", hex.text, hex.text + 2);
	path = search->over || images->recording
		       ? NULL
		       : sl_host_download(&search->wanted->build_id, true);
	if (path)
		try_path(search, "%s", path);
	free(path);
}

void sl_locate_supplement(void *context, struct sl_dwarf_supplement *wanted)
{
	struct sl_image *image = context;
	struct search search = { image, wanted, false };
	const struct sl_elf *files[] = { image->debug, image->elf };

	try_supplied(&search, image);
	try_supplied(&search, image->lender);
	try_store(&search);
	for (size_t i = 0; i < SL_COUNT(files) && !search.over; i++) {
		char real[PATH_MAX];

		if (files[i])
			try_name(&search, files[i]->path);
		if (files[i] && realpath(files[i]->path, real) && strcmp(real, files[i]->path) != 0)
			try_name(&search, real);
	}
	if (wanted->build_id.size)
		try_build_id(&search);
}
