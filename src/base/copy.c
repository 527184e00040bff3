#include "base/copy.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/spool.h"

#define MOST_IN_MEMORY SL_MIB
#define LEAST_HOLE     (8 * SL_KIB)

enum sl_status sl_read_at(int fd, const char *path, uint64_t offset, void *bytes, size_t size,
			  struct sl_error *err)
{
	for (size_t done = 0; done < size;) {
		const ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)));

		if (got < 0)
			return sl_fail_errno(err, "cannot read %s", path);
		if (!got)
			return sl_fail(err, SL_E_FORMAT, SL_WAS_SHORTENED, path);
		done += (size_t)got;
	}
	return SL_OK;
}

bool sl_copy_peek(const struct sl_copy *copy, uint64_t offset, void *bytes, size_t size)
{
	return !copy->failure.status && sl_fits(offset, size, copy->size) &&
	       sl_read_at(copy->from, copy->path, offset, bytes, size, NULL) == SL_OK;
}

static enum sl_status cannot_copy(const struct sl_copy *copy, struct sl_error *err)
{
	return sl_fail_errno(err, "cannot copy %s to a temporary file (TMPDIR says where it goes)",
			     copy->path);
}

/* The kernel shares blocks where it can, but not every pair of file systems lets it copy. */
static enum sl_status copy_until(struct sl_copy *copy, uint64_t end, struct sl_error *err)
{
	char chunk[64 * SL_KIB];

	while (copy->done < end) {
		const size_t part = SL_MIN(end - copy->done, sizeof(chunk));
		off64_t from = (off64_t)copy->done, to = from;
		ssize_t size =
			copy_file_range(copy->from, &from, copy->to, &to, end - copy->done, 0);

		if (size <= 0) {
			SL_TRY(sl_read_at(copy->from, copy->path, copy->done, chunk, part, err));
			size = TEMP_FAILURE_RETRY(pwrite(copy->to, chunk, part, (off_t)copy->done));
		}
		if (size <= 0)
			return cannot_copy(copy, err);
		copy->done += (uint64_t)size;
	}
	return SL_OK;
}

void sl_copy_leave_out(struct sl_copy *copy, uint64_t start, uint64_t size)
{
	if (size < LEAST_HOLE || start < copy->done || !sl_fits(start, size, copy->size) ||
	    copy->failure.status || copy_until(copy, start, &copy->failure) != SL_OK)
		return;
	copy->done = start + size;
	copy->has_holes = true;
}

enum sl_status sl_copy_to_memory(int fd, const char *path, uint64_t start, size_t size,
				 struct sl_file *file, struct sl_error *err)
{
	void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	enum sl_status status;

	if (data == MAP_FAILED)
		return sl_fail_memory(err);
	status = sl_read_at(fd, path, start, data, size, err);
	*file = (struct sl_file){ data, size };
	if (status != SL_OK)
		sl_file_unmap(file);
	return status;
}

static enum sl_status copy_to_file(struct sl_copy *copy, sl_hole_finder *find_holes,
				   struct sl_file *file, struct sl_error *err)
{
	void *data;

	if (copy->to < 0 || ftruncate(copy->to, (off_t)copy->size) != 0)
		return cannot_copy(copy, err);
	if (find_holes)
		find_holes(copy, 0, copy->size);
	if (copy->failure.status && err)
		*err = copy->failure;
	SL_TRY(copy->failure.status);
	SL_TRY(copy_until(copy, copy->size, err));
	data = mmap(NULL, copy->size, PROT_READ, MAP_PRIVATE, copy->to, 0);
	if (data == MAP_FAILED)
		return sl_fail_errno(err, "cannot map %s", copy->path);
	/* Reading ahead would fill the holes with pages of zeroes. */
	if (copy->has_holes)
		madvise(data, copy->size, MADV_RANDOM);
	*file = (struct sl_file){ data, copy->size };
	return SL_OK;
}

enum sl_status sl_copy_map(int fd, const char *path, sl_hole_finder *find_holes,
			   struct sl_file *file, bool *has_holes, struct sl_error *err)
{
	struct sl_copy copy = { .path = path, .from = fd };
	enum sl_status status;
	struct stat info;

	*file = (struct sl_file){ 0 };
	*has_holes = false;
	if (fstat(fd, &info) != 0)
		return sl_fail_errno(err, "cannot read %s", path);
	copy.size = (uint64_t)info.st_size;
	if (copy.size <= MOST_IN_MEMORY)
		return copy.size ? sl_copy_to_memory(fd, path, 0, copy.size, file, err) : SL_OK;
	copy.to = sl_open_temporary();
	status = copy_to_file(&copy, find_holes, file, err);
	if (copy.to >= 0)
		close(copy.to);
	*has_holes = status == SL_OK && copy.has_holes;
	return status;
}
