/* Searching for an image's separate debug file. */
#include <stdio.h>

#include "base/bits.h"
#include "base/bytes.h"
#include "base/unpack.h"
#include "image/locate.h"
#include "image/search.h"
#include "image/store/store.h"

static const struct sl_build_id any_build;

/* .gnu_debuglink holds a file name, padding to four bytes, and the checksum of that file. */
static void try_debug_link(struct sl_search *search)
{
	const struct sl_image *image = search->image;
	const char *here = image->elf->path, *recorded = image->is.path, *name;
	int here_size = (int)(sl_path_name(here) - here);
	int recorded_size = (int)(sl_path_name(recorded) - recorded);
	GElf_Shdr header;
	uint64_t crc_at;

	name = (const char *)sl_elf_section_bytes(image->elf, ".gnu_debuglink", &header);
	crc_at = name ? sl_round_up(strnlen(name, header.sh_size) + 1, 4) : 0;
	if (!name || !sl_fits(crc_at, 4, header.sh_size))
		return;
	if (!search->wanted->size)
		search->wanted_crc = (const uint8_t *)name + crc_at;
	if (strcmp(name, sl_path_name(here)) != 0)
		sl_search_path(search, "%.*s%s", here_size, here, name);
	sl_search_path(search, "%.*s.debug/%s", here_size, here, name);
	if (image->set->sysroot)
		sl_search_path(search, "%s/usr/lib/debug%.*s%s", image->set->sysroot, recorded_size,
			       recorded, name);
	sl_search_path(search, "/usr/lib/debug%.*s%s", recorded_size, recorded, name);
	search->wanted_crc = NULL;
}

/* A sysroot's own debug files, when the capture names the program with the sysroot in front. */
static void try_roots_above(struct sl_search *search)
{
	char root[PATH_MAX], *slash;

	snprintf(root, sizeof(root), "%s", search->image->elf->path);
	while (!sl_search_is_over(search) && (slash = strrchr(root, '/'))) {
		*slash = '\0';
		sl_search_id_tree(search, root, "/usr/lib/debug", ".debug");
	}
}

/* Android and Fedora keep a stripped file's symbols inside it, as a packed ELF file. */
static void try_embedded(struct sl_search *search)
{
	const struct sl_elf *elf = search->image->elf;
	struct sl_file packed, plain;
	struct sl_error why;
	GElf_Shdr header;

	packed.data = sl_search_is_over(search)
			      ? NULL
			      : sl_elf_section_bytes(elf, ".gnu_debugdata", &header);
	if (!packed.data)
		return;
	packed.size = header.sh_size;
	search->wanted = &any_build;
	search->image->places[SL_PART_DEBUG] = search->image->places[SL_PART_PROGRAM];
	if (sl_unpack(&packed, &plain, &why) == SL_OK)
		sl_search_file(search, elf->path, plain);
	else
		sl_search_note_miss(search, &why);
}

/* It may be a stripped copy too, which must not end the search. */
static void try_named_file(struct sl_search *search)
{
	struct sl_image *image = search->image;
	const struct sl_file supplied = image->parts[SL_PART_DEBUG];
	const enum sl_part_place place = image->places[SL_PART_DEBUG];
	GElf_Shdr header;

	if (!image->set->named_build.size ||
	    !sl_build_id_equal(&image->set->named_build, &image->elf->build_id))
		return;
	search->wanted = &image->elf->build_id;
	sl_search_path(search, "%s", image->set->named_file);
	search->wanted = &any_build;
	if (search->found && sl_elf_section(search->found, ".debug_info", &header)) {
		image->places[SL_PART_DEBUG] = SL_PLACE_NAMED;
		return;
	}
	sl_elf_close(search->found);
	search->found = NULL;
	image->parts[SL_PART_DEBUG] = supplied;
	image->places[SL_PART_DEBUG] = place;
}

enum sl_status sl_locate_debug(struct sl_image *image, struct sl_error *err)
{
	struct sl_search search = { image, SL_PART_DEBUG, .wanted = &any_build };
	GElf_Shdr header;

	if (sl_elf_section(image->elf, ".debug_info", &header))
		return SL_OK;
	try_named_file(&search);
	sl_search_bytes(&search, image->is.path, image->parts[SL_PART_DEBUG]);
	search.wanted = &image->elf->build_id;
	sl_search_id_tree(&search, image->set->sysroot, "/usr/lib/debug", ".debug");
	sl_search_id_tree(&search, "", "/usr/lib/debug", ".debug");
	try_roots_above(&search);
	try_debug_link(&search);
	sl_search_store(&search, sl_store_follow(&image->is.file.digest, "debug"), false);
	sl_search_store(&search, sl_store_follow(&image->is.build_id, "debug"), false);
	sl_search_caches(&search, "/debug");
	sl_search_sysroot_by_id(&search);
	sl_search_server(&search);
	if (!image->set->recording)
		try_embedded(&search);
	SL_TRY(sl_search_finish(&search, &image->debug, err));
	if (image->debug || !search.wrong_build ||
	    sl_elf_section(image->elf, ".zdebug_info", &header))
		return SL_OK;
	image->debug_problem = strdup(search.near_miss.message);
	return image->debug_problem ? SL_OK : sl_fail_memory(err);
}
