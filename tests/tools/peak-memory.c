/*
 * peak-memory FILE COMMAND...: writes to FILE the most anonymous and shared memory, in bytes, that
 * the command's own process was seen to hold. The kernel's own peak would count mapped files too.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned long long memory_of(pid_t pid)
{
	unsigned long long kibibytes = 0;
	char line[256];
	FILE *status;

	snprintf(line, sizeof(line), "/proc/%d/status", pid);
	status = fopen(line, "r");
	if (!status)
		return 0;
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, "RssAnon:", 8) == 0 || strncmp(line, "RssShmem:", 9) == 0)
			kibibytes += strtoull(strchr(line, ':') + 1, NULL, 10);
	fclose(status);
	return kibibytes * 1024;
}

int main(int argc, char **argv)
{
	unsigned long long peak = 0;
	pid_t pid = argc > 2 ? fork() : -1;
	FILE *result;
	int status;

	if (pid < 0)
		return 2;
	if (pid == 0) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	while (waitpid(pid, &status, WNOHANG) == 0) {
		unsigned long long now = memory_of(pid);

		peak = now > peak ? now : peak;
		usleep(500);
	}
	result = fopen(argv[1], "w");
	if (!result)
		return 2;
	fprintf(result, "%llu\n", peak);
	return fclose(result) != 0 || status != 0;
}
