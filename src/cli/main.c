#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/perf_habits.h"

#define ADDRESS_OF(name) &cli_##name,
static const struct cli_command *const commands[] = { CLI_COMMANDS(ADDRESS_OF) NULL };

static void print_help(FILE *stream)
{
	fputs("usage: sightline COMMAND [OPTIONS]\n\n"
	      "Counts, samples and traces AArch64 Linux programs. With no Arm hardware,\n"
	      "they run on a virtual board.\n\n",
	      stream);
	for (const struct cli_command *const *command = commands; *command; command++)
		fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
	fputs("\nStart with 'sightline trace ./PROGRAM', and then 'sightline report'.\n"
	      "'sightline COMMAND --help' describes each command.\n",
	      stream);
}

static int run_command(int argc, char **argv)
{
	struct sl_suggestion nearest = { .typed = argv[0] };
	const char *advice = cli_perf_command_advice(argv[0]);

	for (const struct cli_command *const *command = commands; *command; command++) {
		if (strcmp(argv[0], (*command)->name) == 0)
			return (*command)->run(argc, argv);
		sl_suggest(&nearest, (*command)->name);
	}
	if (advice)
		cli_say("there is no command '%s'; %s", argv[0], advice);
	else if (nearest.best && argv[0][0] != '-')
		cli_say("there is no command '%s'; did you mean '%s'?", argv[0], nearest.best);
	else
		cli_say("there is no command '%s'; see 'sightline --help'", argv[0]);
	return CLI_USAGE;
}

static int dispatch(int argc, char **argv)
{
	if (argc == 0) {
		print_help(stderr);
		return CLI_USAGE;
	}
	if (strcmp(argv[0], "help") == 0 && argc > 1)
		return run_command(2, (char *[]){ argv[1], "--help", NULL });
	if (strcmp(argv[0], "help") == 0 || strcmp(argv[0], "--help") == 0 ||
	    strcmp(argv[0], "-h") == 0)
		print_help(stdout);
	else if (strcmp(argv[0], "version") == 0 || strcmp(argv[0], "--version") == 0 ||
		 strcmp(argv[0], "-v") == 0)
		puts("sightline " SL_VERSION);
	else
		return run_command(argc, argv);
	return CLI_OK;
}

/* Else a capture could become descriptor 2, and get our messages. Programs still find it closed. */
static void reserve_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0 && errno == EBADF)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	struct sl_error err;
	int status;

	reserve_closed_streams();
	status = dispatch(argc - 1, argv + 1);
	if (status == CLI_OK && cli_check_buffers(&err) != SL_OK)
		return cli_fail(&err, CLI_FAILED);
	if ((fflush(stdout) != 0 || ferror(stdout)) && status == CLI_OK) {
		cli_say("cannot write the output: %s", strerror(errno));
		return CLI_FAILED;
	}
	return status;
}
