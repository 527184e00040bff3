/*
 * The calls that can be made to fail, and how. Left out are those that only undo or look at what we
 * own, such as munmap, unlink, kill and waitpid, and what other libraries call for themselves.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "faults.h"

atomic_int live_mappings;

static bool fails(enum fault_kind kind, const char *call, int errnum)
{
	const int before = errno;
	const bool doomed = is_doomed(kind, call);

	errno = doomed ? errnum : before;
	return doomed;
}

/* All of these take at most six integers or pointers, and return one, so one signature serves. */
#define PARAMETERS intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f
#define ARGUMENTS  a, b, c, d, e, f

#define FAILS(kind, name, result, errnum)                                                \
	intptr_t __real_##name(PARAMETERS);                                              \
	intptr_t __wrap_##name(PARAMETERS)                                               \
	{                                                                                \
		return fails(kind, #name, errnum) ? (result) : __real_##name(ARGUMENTS); \
	}

FAILS(MEMORY, aligned_alloc, 0, ENOMEM)
FAILS(MEMORY, calloc, 0, ENOMEM)
FAILS(MEMORY, fdopen, 0, ENOMEM)
FAILS(MEMORY, getdelim, -1, ENOMEM)
FAILS(MEMORY, getline, -1, ENOMEM)
FAILS(MEMORY, iconv_open, -1, ENOMEM)
FAILS(MEMORY, malloc, 0, ENOMEM)
FAILS(MEMORY, open_memstream, 0, ENOMEM)
FAILS(MEMORY, posix_spawn_file_actions_adddup2, ENOMEM, ENOMEM)
FAILS(MEMORY, realloc, 0, ENOMEM)
FAILS(MEMORY, reallocarray, 0, ENOMEM)
FAILS(MEMORY, scandir, -1, ENOMEM)
FAILS(MEMORY, strdup, 0, ENOMEM)
FAILS(MEMORY, strndup, 0, ENOMEM)
FAILS(MEMORY, vasprintf, -1, ENOMEM)

FAILS(SYSTEM, _Fork, -1, EAGAIN)
FAILS(SYSTEM, access, -1, ENOMEM)
FAILS(SYSTEM, bind, -1, EADDRINUSE)
FAILS(SYSTEM, execv, -1, ENOMEM)
FAILS(SYSTEM, execve, -1, ENOMEM)
FAILS(SYSTEM, fchmod, -1, EIO)
FAILS(SYSTEM, fcntl, -1, EMFILE)
FAILS(SYSTEM, fopen, 0, EMFILE)
FAILS(SYSTEM, fork, -1, EAGAIN)
FAILS(SYSTEM, fseek, -1, EIO)
FAILS(SYSTEM, fstat, -1, ENOMEM)
FAILS(SYSTEM, fsync, -1, EIO)
FAILS(SYSTEM, ftruncate, -1, EIO)
FAILS(SYSTEM, getcwd, 0, ENOENT)
FAILS(SYSTEM, ioctl, -1, EIO)
FAILS(SYSTEM, linkat, -1, ENOSPC)
FAILS(SYSTEM, lstat, -1, ENOMEM)
FAILS(SYSTEM, memfd_create, -1, EMFILE)
FAILS(SYSTEM, mkdir, -1, ENOSPC)
FAILS(SYSTEM, mkdtemp, 0, ENOSPC)
FAILS(SYSTEM, mkostemp, -1, ENOSPC)
FAILS(SYSTEM, mkstemp, -1, ENOSPC)
FAILS(SYSTEM, mremap, -1, ENOMEM)
FAILS(SYSTEM, open, -1, EMFILE)
FAILS(SYSTEM, opendir, 0, EMFILE)
FAILS(SYSTEM, pipe2, -1, EMFILE)
FAILS(SYSTEM, poll, -1, ENOMEM)
FAILS(SYSTEM, posix_spawn, EAGAIN, EAGAIN)
FAILS(SYSTEM, ppoll, -1, ENOMEM)
FAILS(SYSTEM, pread, -1, EIO)
FAILS(SYSTEM, pthread_create, EAGAIN, EAGAIN)
FAILS(SYSTEM, pwrite, -1, ENOSPC)
FAILS(SYSTEM, read, -1, EIO)
FAILS(SYSTEM, readdir, 0, EIO)
FAILS(SYSTEM, readlink, -1, EIO)
FAILS(SYSTEM, realpath, 0, ENOMEM)
FAILS(SYSTEM, rename, -1, ENOSPC)
FAILS(SYSTEM, sched_getaffinity, -1, EINVAL)
FAILS(SYSTEM, send, -1, ENOBUFS)
FAILS(SYSTEM, shmget, -1, ENOSPC)
FAILS(SYSTEM, signalfd, -1, EMFILE)
FAILS(SYSTEM, socket, -1, EMFILE)
FAILS(SYSTEM, socketpair, -1, EMFILE)
FAILS(SYSTEM, stat, -1, ENOMEM)
FAILS(SYSTEM, write, -1, ENOSPC)
FAILS(SYSTEM, writev, -1, ENOSPC)

intptr_t __real_syscall(PARAMETERS, intptr_t g);
intptr_t __real_mmap(PARAMETERS), __real_munmap(PARAMETERS);
intptr_t __real_shmat(PARAMETERS), __real_shmdt(PARAMETERS);
size_t __real_fwrite(const void *bytes, size_t size, size_t count, FILE *stream);
int __real_fflush(FILE *stream), __real_fclose(FILE *stream), __real_close(int fd);
intptr_t __real_fcntl(PARAMETERS), __real_fstat(PARAMETERS);

int __wrap_asprintf(char **text, const char *format, ...)
{
	va_list values;
	int length;

	va_start(values, format);
	length = vasprintf(text, format, values);
	va_end(values);
	return length;
}

/* It is how we call perf_event_open and pidfd_open. */
intptr_t __wrap_syscall(PARAMETERS, intptr_t g)
{
	return a != SYS_futex && fails(SYSTEM, "syscall", ENFILE) ? -1
								  : __real_syscall(ARGUMENTS, g);
}

static intptr_t count_mapping(intptr_t result, int change)
{
	live_mappings += result == -1 ? 0 : change;
	return result;
}

intptr_t __wrap_mmap(PARAMETERS)
{
	return fails(SYSTEM, "mmap", ENOMEM) ? -1 : count_mapping(__real_mmap(ARGUMENTS), 1);
}

intptr_t __wrap_munmap(PARAMETERS)
{
	return count_mapping((int)__real_munmap(ARGUMENTS), -1);
}

intptr_t __wrap_shmat(PARAMETERS)
{
	return fails(SYSTEM, "shmat", ENOMEM) ? -1 : count_mapping(__real_shmat(ARGUMENTS), 1);
}

intptr_t __wrap_shmdt(PARAMETERS)
{
	return count_mapping((int)__real_shmdt(ARGUMENTS), -1);
}

/* As after a real failure, the stream remembers. */
static bool stream_fails(FILE *stream, const char *call)
{
	if (stream == stderr || !fails(SYSTEM, call, ENOSPC))
		return false;
	stream->_flags |= _IO_ERR_SEEN;
	return true;
}

size_t __wrap_fwrite(const void *bytes, size_t size, size_t count, FILE *stream)
{
	return stream_fails(stream, "fwrite") ? 0 : __real_fwrite(bytes, size, count, stream);
}

int __wrap_fflush(FILE *stream)
{
	return __fpending(stream) && stream_fails(stream, "fflush") ? EOF : __real_fflush(stream);
}

/* Closing fails only for a file that was written, and closes it all the same. */
static bool is_written_file(int fd)
{
	struct stat info;

	return (int)__real_fstat(fd, (intptr_t)&info, 0, 0, 0, 0) == 0 && S_ISREG(info.st_mode) &&
	       (__real_fcntl(fd, F_GETFL, 0, 0, 0, 0) & O_ACCMODE) != O_RDONLY;
}

int __wrap_fclose(FILE *stream)
{
	const bool written = is_written_file(fileno(stream));

	return __real_fclose(stream) != 0 || (written && fails(SYSTEM, "fclose", ENOSPC)) ? EOF : 0;
}

int __wrap_close(int fd)
{
	const bool written = is_written_file(fd);

	return __real_close(fd) != 0 || (written && fails(SYSTEM, "close", ENOSPC)) ? -1 : 0;
}
