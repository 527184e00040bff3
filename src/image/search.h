/*
 * The steps of a search for one of an image's ELF files. A search stops at the first file that
 * fits, so its steps can simply follow each other. locate.c and locate_debug.c put them in order.
 */
#ifndef SL_IMAGE_SEARCH_H
#define SL_IMAGE_SEARCH_H

#include <limits.h>

#include "image/image.h"

struct sl_search {
	struct sl_image *image;
	enum sl_image_part part;
	const struct sl_build_id *wanted;
	const uint8_t *wanted_crc; /* Of a debug file, where there is no build ID to go by. */
	struct sl_elf *found;
	struct sl_error near_miss; /* Why the first file that was there did not fit. */
	struct sl_error failure;   /* A shortage, which ends the search. */
	bool wrong_build, withheld;
	bool strict;   /* Only the very file fits, or a stripped copy of it. */
	bool in_store; /* The file that is being tried has its digest for a name. */
};

static inline bool sl_search_is_over(const struct sl_search *search)
{
	return search->found || search->failure.status;
}

/* True if it is @file that fits. */
bool sl_search_bytes(struct sl_search *search, const char *name, struct sl_file file);
/* Takes over @file, which may be packed. */
void sl_search_file(struct sl_search *search, const char *name, struct sl_file file);
SL_PRINTF(2, 3) void sl_search_path(struct sl_search *search, const char *format, ...);
/*
 * The copy goes by the recorded path, beside which its debug files may lie. @digest is @exact if
 * the capture states it.
 */
void sl_search_store(struct sl_search *search, struct sl_build_id digest, bool exact);
/* Any file directly in the sysroot that has the build ID, whatever it is called. */
void sl_search_sysroot_by_id(struct sl_search *search);
/* Tries ROOT/BELOW/.build-id/12/3456SUFFIX, unless @root is NULL. */
void sl_search_id_tree(struct sl_search *search, const char *root, const char *below,
		       const char *suffix);
/* perf's copies, in the sysroot and on this machine. */
void sl_search_caches(struct sl_search *search, const char *suffix);
/* debuginfod. */
void sl_search_server(struct sl_search *search);
/* For a file that was there, and could not be tried. */
void sl_search_note_miss(struct sl_search *search, const struct sl_error *why);
/* Closes the search, and passes on what it found. */
enum sl_status sl_search_finish(struct sl_search *search, struct sl_elf **elf,
				struct sl_error *err);

/* Where perf keeps copies. It may be put together in @root. */
const char *sl_perf_cache_root(char root[PATH_MAX]);

#endif
