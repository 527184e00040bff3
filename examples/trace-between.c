/* trace-between FROM UNTIL PROGRAM...: traces from one trigger to another, into perf.data. */
#include <stdio.h>
#include <sys/wait.h>

#include <sightline/trace.h>

static void warn(void *user, const char *message)
{
	(void)user;
	fprintf(stderr, "warning: %s\n", message);
}

int main(int argc, char **argv)
{
	struct sl_trace_program_options options = { .size = sizeof(options),
						    .board = "quad",
						    .on_warning = warn };
	struct sl_error err;
	int status;

	if (argc < 4) {
		fputs("usage: trace-between FROM UNTIL PROGRAM...\n", stderr);
		return 2;
	}
	options.resume_on = argv[1];
	options.pause_on = argv[2];
	if (sl_trace_program(argv + 3, &options, &status, &err) != SL_OK) {
		fprintf(stderr, "%s\n", err.message);
		return 125;
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
