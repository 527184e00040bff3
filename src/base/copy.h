/*
 * A private copy of a file. Nobody else can shorten it, so its mapping never raises SIGBUS. A small
 * one is in memory. A large one is in a temporary file, and may have holes where trace lies, which
 * is then read from the original as it is needed.
 */
#ifndef SL_BASE_COPY_H
#define SL_BASE_COPY_H

#include "base/file.h"

struct sl_copy {
	const char *path;
	int from, to;
	uint64_t size;
	uint64_t done; /* All before this has been copied or left out. */
	bool has_holes;
	struct sl_error failure;
};

/* Looks through the @size bytes at @start of a large file, and leaves out what is only trace. */
typedef void sl_hole_finder(struct sl_copy *copy, uint64_t start, uint64_t size);

/* For hole finders. False if the original does not have those bytes. */
bool sl_copy_peek(const struct sl_copy *copy, uint64_t offset, void *bytes, size_t size);
/* Holes come in the file's order. One that is too small to be worth it is copied all the same. */
void sl_copy_leave_out(struct sl_copy *copy, uint64_t start, uint64_t size);

/*
 * Copies the file that is open as @fd. @find_holes may be NULL. Release *@file as any mapped file.
 * If it *@has_holes, those read as zeroes.
 */
enum sl_status sl_copy_map(int fd, const char *path, sl_hole_finder *find_holes,
			   struct sl_file *file, bool *has_holes, struct sl_error *err);
/* The same for @size bytes, at least one, from @start on, and without a temporary file. */
enum sl_status sl_copy_to_memory(int fd, const char *path, uint64_t start, size_t size,
				 struct sl_file *file, struct sl_error *err);
/* Reads exactly @size bytes, or says that the file was shortened. */
enum sl_status sl_read_at(int fd, const char *path, uint64_t offset, void *bytes, size_t size,
			  struct sl_error *err);

#define SL_WAS_SHORTENED "%s was shortened while it was being read; open it again"

#endif
