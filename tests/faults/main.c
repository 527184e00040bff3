/* Runs a program's main(), and then looks for the leaks that LeakSanitizer cannot see. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "faults.h"

#define EXIT_LEAKED 99

int __real_main(int argc, char **argv);
int __real_fcntl(int fd, int command, long argument);

static int open_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 256; fd++)
		count += __real_fcntl(fd, F_GETFD, 0) >= 0;
	return count;
}

int __wrap_main(int argc, char **argv)
{
	const int descriptors = open_descriptors(), mappings = live_mappings;
	const int status = __real_main(argc, argv);
	const char *leak = NULL;

	note_outcome(status != 0);
	if (open_descriptors() != descriptors)
		leak = "a descriptor";
	else if (live_mappings != mappings)
		leak = "a mapping";
	else if (waitpid(-1, NULL, WNOHANG) >= 0)
		leak = "a process";
	if (leak)
		fprintf(stderr, "leaked %s\n", leak);
	return leak ? EXIT_LEAKED : status;
}
