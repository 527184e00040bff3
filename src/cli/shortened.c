#include "cli/shortened.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

/* All of this runs in a signal handler, so it has neither stdio nor a heap. */

static int exit_status;
static atomic_flag reporting = ATOMIC_FLAG_INIT;

static bool read_line(int fd, char *line, size_t size)
{
	size_t length = 0;
	char next;

	while (read(fd, &next, 1) == 1 && next != '\n')
		if (length + 1 < size)
			line[length++] = (char)((unsigned char)next < ' ' ? '?' : next);
	line[length] = '\0';
	return length;
}

/* Also steps over the character after the number. */
static uintptr_t take_hex(const char **text)
{
	static const char digits[] = "0123456789abcdef";
	uintptr_t value = 0;

	for (const char *digit; **text && (digit = strchr(digits, *(*text)++));)
		value = value << 4 | (uintptr_t)(digit - digits);
	return value;
}

/* The result is in @line. NULL if no file is mapped there. */
static const char *file_at(uintptr_t address, char *line, size_t size)
{
	const int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	const char *path = fd < 0 ? "a file" : NULL;

	while (!path && read_line(fd, line, size)) {
		const char *rest = line;
		const uintptr_t start = take_hex(&rest), end = take_hex(&rest);

		if (address >= start && address < end)
			path = strchr(rest, '/');
	}
	close(fd);
	return path;
}

static bool say(const char *text)
{
	return write(STDERR_FILENO, text, strlen(text)) >= 0;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	char line[PATH_MAX + 128];
	const char *path;

	(void)context;
	/* Several threads can meet the same hole, and one message will do. */
	while (atomic_flag_test_and_set(&reporting))
		pause();
	path = info->si_code == BUS_ADRERR ? file_at((uintptr_t)info->si_addr, line, sizeof(line))
					   : NULL;
	if (path) {
		if (say("sightline: ") && say(path))
			say(" was shortened while it was being read; open it again\n");
		_exit(exit_status);
	}
	signal(number, SIG_DFL);
	raise(number);
}

void cli_catch_shortened_files(int status)
{
	exit_status = status;
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO },
		  NULL);
}
