/* Reads and writes that could block: on pipes, sockets, terminals and their kin. */
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <termios.h>

#include "repeatable.h"

#define RANDOM_DEVICE  makedev(1, 8)
#define URANDOM_DEVICE makedev(1, 9)

static FAST_TLS bool reads_random;

static bool is_ready_for(int fd, short events)
{
	struct pollfd file = { fd, events, 0 };

	return poll(&file, 1, 0) != 0;
}

static bool is_readable(const uint64_t *arguments)
{
	return is_ready_for((int)arguments[0], POLLIN);
}

static bool is_writable(const uint64_t *arguments)
{
	return is_ready_for((int)arguments[0], POLLOUT);
}

static int message_flags(const struct call *call)
{
	if (call->number == SL_LINUX_RECVMSG)
		return (int)call->arguments[2];
	return call->number == SL_LINUX_RECVFROM || call->number == SL_LINUX_RECVMMSG ||
			       call->number == SL_LINUX_SENDTO
		       ? (int)call->arguments[3]
		       : 0;
}

/* The call fails at once on a descriptor that has @wrong_mode. */
static bool is_blocking(const struct call *call, int wrong_mode)
{
	const int flags = fcntl((int)call->arguments[0], F_GETFL);

	return !(flags & O_NONBLOCK) && (flags & O_ACCMODE) != wrong_mode &&
	       !(message_flags(call) & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE));
}

static uint64_t socket_deadline(int fd, int option)
{
	struct timeval time = { 0 };
	socklen_t size = sizeof(time);

	if (getsockopt(fd, SOL_SOCKET, option, &time, &size) != 0 ||
	    (!time.tv_sec && !time.tv_usec))
		return NEVER;
	return clocks_deadline((struct timespec){ time.tv_sec, time.tv_usec * 1000 }, false);
}

static int64_t result_of(enum wait_end end)
{
	if (end == WAIT_INTERRUPTED)
		return interrupted_result();
	return end == WAIT_READY ? SL_QEMU_RESTART : -EAGAIN;
}

/* Reading */

static int64_t await_input(const uint64_t *arguments)
{
	return result_of(turn_wait(is_readable, arguments, POLLS_AFTER_CHANGES,
				   socket_deadline((int)arguments[0], SO_RCVTIMEO)));
}

/* Such a terminal ends a read that it has nothing for. */
static bool may_give_nothing(int fd)
{
	struct termios mode;

	return tcgetattr(fd, &mode) == 0 && !(mode.c_lflag & ICANON) && !mode.c_cc[VMIN];
}

call_answer *transfers_examine_read(const struct call *call)
{
	const int fd = (int)call->arguments[0];
	struct stat file;

	reads_random = false;
	if (fstat(fd, &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode))
		return NULL;
	reads_random = S_ISCHR(file.st_mode) &&
		       (file.st_rdev == RANDOM_DEVICE || file.st_rdev == URANDOM_DEVICE);
	outside_note_input(fd);
	if (call->number == SL_LINUX_PREAD ||
	    (call->number == SL_LINUX_READ && !call->arguments[2]) ||
	    is_readable(call->arguments) || !is_blocking(call, O_WRONLY) || may_give_nothing(fd))
		return NULL;
	return await_input;
}

void transfers_after_read(const struct call *call, int64_t result)
{
	uint64_t left = result > 0 && reads_random ? (uint64_t)result : 0;
	uint64_t part[2] = { call->arguments[1], left };

	for (uint64_t at = call->arguments[1]; left; at += sizeof(part)) {
		if (call->number == SL_LINUX_READV && !memory_read(at, part, sizeof(part)))
			break;
		random_fill(part[0], SL_MIN(part[1], left));
		left -= SL_MIN(part[1], left);
	}
}

/* Writing */

struct output {
	struct iovec parts[IOV_MAX];
	struct msghdr rest;
};

static bool read_parts(const struct call *call, struct output *output)
{
	const bool is_vector = call->number == SL_LINUX_WRITEV;
	const size_t count = is_vector ? (uint32_t)call->arguments[2] : 1;

	output->parts[0] = (struct iovec){ (void *)call->arguments[1], call->arguments[2] };
	output->rest = (struct msghdr){ .msg_iov = output->parts, .msg_iovlen = count };
	if (is_vector &&
	    !memory_read(call->arguments[1], output->parts, count * sizeof(struct iovec)))
		return false;
	for (size_t i = 0; i < count; i++)
		output->parts[i].iov_base = (char *)output->parts[i].iov_base + guest_base;
	return true;
}

static void skip_written(struct msghdr *rest, size_t size)
{
	for (; rest->msg_iovlen && size >= rest->msg_iov->iov_len; rest->msg_iovlen--)
		size -= rest->msg_iov++->iov_len;
	if (rest->msg_iovlen)
		*rest->msg_iov = (struct iovec){ (char *)rest->msg_iov->iov_base + size,
						 rest->msg_iov->iov_len - size };
}

/* No other thread runs, so none sees the flag that a pipe needs for this. */
static ssize_t write_what_fits(int fd, const struct msghdr *rest)
{
	ssize_t size = sendmsg(fd, rest, message_flags(&current_call) | MSG_DONTWAIT);
	int flags;

	if (size >= 0 || errno != ENOTSOCK || current_call.number == SL_LINUX_SENDTO)
		return size < 0 ? -errno : size;
	flags = fcntl(fd, F_GETFL);
	fcntl(fd, F_SETFL, flags | O_NONBLOCK);
	size = writev(fd, rest->msg_iov, (int)rest->msg_iovlen);
	size = size < 0 ? -errno : size;
	fcntl(fd, F_SETFL, flags);
	return size;
}

static int64_t write_in_turns(const uint64_t *arguments)
{
	const uint64_t deadline = socket_deadline((int)arguments[0], SO_SNDTIMEO);
	struct output output;
	int64_t total = 0;

	if (!read_parts(&current_call, &output))
		return -EFAULT;
	for (;;) {
		const ssize_t size = write_what_fits((int)arguments[0], &output.rest);
		enum wait_end end;

		if (size < 0 && size != -EAGAIN)
			return total ? total : size;
		total += SL_MAX(size, 0);
		skip_written(&output.rest, (size_t)SL_MAX(size, 0));
		if (!output.rest.msg_iovlen)
			return total;
		turns->changes++;
		end = turn_wait(is_writable, arguments, POLLS_AFTER_CHANGES, deadline);
		if (end != WAIT_READY)
			return total ? total : result_of(end);
	}
}

static bool is_stream(int fd)
{
	int type = 0;
	socklen_t size = sizeof(type);

	return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

static int64_t await_room(const uint64_t *arguments)
{
	return result_of(turn_wait(is_writable, arguments, POLLS_AFTER_CHANGES,
				   socket_deadline((int)arguments[0], SO_SNDTIMEO)));
}

/* A reader outside empties its pipe whatever the run does, so the writer just keeps the turn. */
call_answer *transfers_examine_write(const struct call *call)
{
	const int fd = (int)call->arguments[0];
	struct stat file;

	if (fstat(fd, &file) != 0 || !(S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)) ||
	    outside_is_inherited(file.st_ino) || !is_blocking(call, O_RDONLY) ||
	    (call->number == SL_LINUX_WRITEV && (uint32_t)call->arguments[2] > IOV_MAX))
		return NULL;
	/* An unobserved program may share the pipe, and must not find it non-blocking. */
	if (S_ISFIFO(file.st_mode) ? !(turns->outside & SL_BIT(SL_OUTSIDE_PROGRAM)) : is_stream(fd))
		return write_in_turns;
	return is_writable(call->arguments) ? NULL : await_room;
}
