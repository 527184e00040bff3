#include "base/inputs.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct identity {
	uint64_t device, inode;
};

struct input {
	struct identity is;
	off_t size;
	char path[];
};

static bool identify(const char *path, struct identity *is, off_t *size)
{
	struct stat info;

	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
		return false;
	*is = (struct identity){ info.st_dev, info.st_ino };
	*size = info.st_size;
	return true;
}

enum sl_status sl_inputs_note(struct sl_inputs *inputs, const char *path, struct sl_error *err)
{
	const size_t path_size = strlen(path) + 1;
	struct sl_map_entry *entry;
	struct input now, *input;

	if (!identify(path, &now.is, &now.size))
		return SL_OK;
	entry = sl_map_insert_key(&inputs->files, (struct sl_key){ &now.is, sizeof(now.is) });
	if (entry && entry->pointer)
		return SL_OK;
	input = entry ? malloc(sizeof(*input) + path_size) : NULL;
	if (!input)
		return sl_fail_memory(err);
	*input = now;
	memcpy(input->path, path, path_size);
	entry->pointer = input;
	return SL_OK;
}

/* Takes over @fd. On failure @copy is unmapped. */
static enum sl_status keep_original(struct sl_inputs *inputs, int fd, const char *path,
				    struct sl_file *copy, struct sl_error *err)
{
	const struct sl_original original = { *copy, fd, strdup(path) };

	if (original.path && sl_vec_push(&inputs->originals, original))
		return SL_OK;
	free(original.path);
	close(fd);
	sl_file_unmap(copy);
	return sl_fail_memory(err);
}

enum sl_status sl_inputs_map_trace(struct sl_inputs *inputs, const char *path,
				   sl_hole_finder *find_holes, struct sl_file *file,
				   struct sl_error *err)
{
	enum sl_status status;
	bool has_holes;
	int fd;

	SL_TRY(sl_inputs_note(inputs, path, err));
	if (!inputs->copies)
		return sl_file_map(path, file, err);
	SL_TRY(sl_file_open(path, &fd, err));
	status = sl_copy_map(fd, path, find_holes, file, &has_holes, err);
	if (has_holes)
		return keep_original(inputs, fd, path, file, err);
	close(fd);
	return status;
}

enum sl_status sl_inputs_map(struct sl_inputs *inputs, const char *path, struct sl_file *file,
			     struct sl_error *err)
{
	return sl_inputs_map_trace(inputs, path, NULL, file, err);
}

enum sl_status sl_inputs_fetch(const struct sl_inputs *inputs, const uint8_t **bytes, size_t size,
			       uint8_t *buffer, struct sl_error *err)
{
	SL_VEC_EACH(original, &inputs->originals) {
		const uintptr_t offset = (uintptr_t)*bytes - (uintptr_t)original->copy.data;

		if (offset < original->copy.size) {
			*bytes = buffer;
			return sl_read_at(original->fd, original->path, offset, buffer, size, err);
		}
	}
	return SL_OK;
}

bool sl_inputs_hold(const struct sl_inputs *inputs, const char *path)
{
	struct identity is;
	off_t size;

	return identify(path, &is, &size) &&
	       sl_map_find_key(&inputs->files, (struct sl_key){ &is, sizeof(is) });
}

/* A file that has only lost its name to another is still whole. */
static bool was_shortened(const struct input *input)
{
	struct identity is;
	off_t size;

	return identify(input->path, &is, &size) && memcmp(&is, &input->is, sizeof(is)) == 0 &&
	       size < input->size;
}

enum sl_status sl_inputs_check(const struct sl_inputs *inputs, struct sl_error *err)
{
	SL_MAP_EACH(entry, &inputs->files) {
		const struct input *input = entry->pointer;

		if (input && was_shortened(input))
			return sl_fail(err, SL_E_FORMAT, SL_WAS_SHORTENED, input->path);
	}
	return SL_OK;
}

void sl_inputs_free(struct sl_inputs *inputs)
{
	SL_MAP_EACH(entry, &inputs->files)
		free(entry->pointer);
	sl_map_free(&inputs->files);
	SL_VEC_EACH(original, &inputs->originals) {
		close(original->fd);
		free(original->path);
	}
	sl_vec_free(&inputs->originals);
}
