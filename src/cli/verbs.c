#include "cli/verbs.h"

#include <getopt.h>
#include <string.h>

#include "cli/cli.h"

static int run_as(const char *verb, int (*run)(int argc, char **argv), const char *command,
		  int argc, char **argv)
{
	char name[32];

	snprintf(name, sizeof(name), "%s %s", command, verb);
	argv[0] = name;
	optind = 0; /* The help parses twice. */
	return run(argc, argv);
}

/* perf takes options before the verb too. @argc if there is none. */
static int find_verb(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (strcmp(argv[i], "record") == 0 || strcmp(argv[i], "report") == 0)
			return i;
	return argc;
}

static bool asks_for_help(int argc, char **argv)
{
	return strcmp(argv[argc - 1], "--help") == 0 || strcmp(argv[argc - 1], "-h") == 0;
}

int cli_run_verb(int (*record)(int argc, char **argv), int (*report)(int argc, char **argv),
		 int argc, char **argv)
{
	const int at = find_verb(argc, argv);
	const char *command = argv[0], *verb = argv[at];

	if (verb) {
		memmove(argv + 2, argv + 1, (size_t)(at - 1) * sizeof(*argv));
		return run_as(verb, strcmp(verb, "record") ? report : record, command, argc - 1,
			      argv + 1);
	}
	if (!asks_for_help(argc, argv)) {
		cli_say("say what to do: 'sightline %s record -- PROGRAM', and then 'sightline %s report'",
			command, command);
		return CLI_USAGE;
	}
	run_as("record", record, command, 2, (char *[]){ NULL, "--help", NULL });
	putchar('\n');
	return run_as("report", report, command, 2, (char *[]){ NULL, "--help", NULL });
}
