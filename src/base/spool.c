#include "base/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"

int sl_open_temporary(void)
{
	const char *folder = getenv("TMPDIR");
	int fd = open(folder && *folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	return fd < 0 ? memfd_create("sightline", MFD_CLOEXEC) : fd;
}

static enum sl_status create(struct sl_spool *spool, struct sl_error *err)
{
	const int fd = sl_open_temporary();

	spool->stream = fd < 0 ? NULL : fdopen(fd, "w+");
	if (spool->stream)
		return SL_OK;
	sl_error_set_errno(err, "cannot create a temporary file");
	if (fd >= 0)
		close(fd);
	return SL_E_SYSTEM;
}

static enum sl_status fail_to_write(struct sl_error *err)
{
	return sl_fail_errno(err, "cannot write a temporary file (TMPDIR says where it goes)");
}

enum sl_status sl_spool_add(struct sl_spool *spool, const void *bytes, size_t size,
			    struct sl_error *err)
{
	if (!size)
		return SL_OK;
	if (spool->limit && !sl_fits(spool->size, size, spool->limit))
		return sl_fail(err, SL_E_LIMIT,
			       "the data unpacks to more than %ju bytes, the limit for its size",
			       (uintmax_t)spool->limit);
	if (!spool->stream)
		SL_TRY(create(spool, err));
	if (fwrite(bytes, 1, size, spool->stream) != size)
		return fail_to_write(err);
	spool->size += size;
	return SL_OK;
}

enum sl_status sl_spool_add_fd(struct sl_spool *spool, int fd, struct sl_error *err)
{
	char chunk[64 * SL_KIB];
	ssize_t size;

	while ((size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0)
		SL_TRY(sl_spool_add(spool, chunk, (size_t)size, err));
	return size < 0 ? sl_fail_errno(err, "cannot read the input") : SL_OK;
}

enum sl_status sl_spool_flush(struct sl_spool *spool, int *fd, struct sl_error *err)
{
	*fd = fileno(spool->stream);
	return fflush(spool->stream) == 0 ? SL_OK : fail_to_write(err);
}

enum sl_status sl_spool_map(struct sl_spool *spool, struct sl_file *file, struct sl_error *err)
{
	void *data;
	int fd;

	*file = (struct sl_file){ 0 };
	if (!spool->size)
		return SL_OK;
	SL_TRY(sl_spool_flush(spool, &fd, err));
	data = mmap(NULL, spool->size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return sl_fail_errno(err, "cannot map a temporary file");
	*file = (struct sl_file){ data, spool->size };
	return SL_OK;
}

void sl_spool_free(struct sl_spool *spool)
{
	if (spool->stream)
		fclose(spool->stream);
	*spool = (struct sl_spool){ 0 };
}
