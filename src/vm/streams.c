#include "vm/streams.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_null(const struct stat *file)
{
	struct stat null;

	return S_ISCHR(file->st_mode) && stat("/dev/null", &null) == 0 &&
	       file->st_rdev == null.st_rdev;
}

static enum sl_vm_stream kind_of(int stream)
{
	struct stat file;

	if (fstat(stream, &file) != 0 || is_null(&file))
		return SL_VM_NOTHING;
	if (S_ISFIFO(file.st_mode))
		return SL_VM_PIPE;
	if (S_ISREG(file.st_mode))
		return SL_VM_FILE;
	return isatty(stream) ? SL_VM_TTY : SL_VM_DEVICE;
}

static bool are_one(int stream, int other)
{
	struct stat a, b;

	return fstat(stream, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* Such a job would be stopped for reading its terminal. */
static bool is_in_background(int terminal)
{
	pid_t foreground = tcgetpgrp(terminal);

	return foreground >= 0 && foreground != getpgrp();
}

struct sl_vm_streams sl_vm_streams_of(int input, int output, int errors)
{
	const char *term = getenv("TERM");
	struct sl_vm_streams streams = { .input = kind_of(input),
					 .output = kind_of(output),
					 .errors_join_output = are_one(output, errors),
					 .errors_are_file = kind_of(errors) == SL_VM_FILE,
					 .term = term ? term : "" };

	if (streams.input == SL_VM_TTY && is_in_background(input))
		streams.input = SL_VM_NOTHING;
	if (streams.input == SL_VM_TTY && streams.output != SL_VM_TTY)
		streams.input = SL_VM_DEVICE;
	if (streams.output == SL_VM_TTY)
		ioctl(output, TIOCGWINSZ, &streams.size);
	return streams;
}

bool sl_vm_make_raw(int terminal, struct termios *before)
{
	struct termios raw;

	if (tcgetattr(terminal, before) != 0)
		return false;
	raw = *before;
	cfmakeraw(&raw);
	return tcsetattr(terminal, TCSADRAIN, &raw) == 0;
}
