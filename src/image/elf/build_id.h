/* Build IDs: what tells one build of a file from another. */
#ifndef SL_IMAGE_ELF_BUILD_ID_H
#define SL_IMAGE_ELF_BUILD_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SL_BUILD_ID_MAX 20 /* As in perf.data. A longer ID is known by its first bytes. */

struct sl_build_id {
	uint8_t size;			/* 0 if there is none. */
	uint8_t bytes[SL_BUILD_ID_MAX]; /* Zero beyond the size. */
	bool is_digest; /* No linker made it: it is the digest of a file's contents. */
};

struct sl_build_id_text {
	char text[2 * SL_BUILD_ID_MAX + 1];
};

struct sl_build_id sl_build_id_from(const void *bytes, size_t size);
/* The digest of a file, which can stand in for a build ID. */
struct sl_build_id sl_build_id_of_contents(const void *bytes, size_t size);
/* Reads hexadecimal digits, and steps *@text past them. Empty if there are none. */
struct sl_build_id sl_build_id_parse(const char **text);
/* Older recorders pad an ID with zeroes and do not give its size, so sizes are not compared. */
bool sl_build_id_equal(const struct sl_build_id *a, const struct sl_build_id *b);
/* Meant to be used in place: printf("%s", sl_build_id_hex(id).text). */
struct sl_build_id_text sl_build_id_hex(const struct sl_build_id *id);

#endif
