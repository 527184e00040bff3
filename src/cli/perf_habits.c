#include "cli/perf_habits.h"

#include <stdbool.h>
#include <string.h>

#include "base/bits.h"

static const struct {
	const char *commands, *advice;
} other_commands[] = {
	{ "inject", "use 'sightline export', which has perf-brstack and compilers' formats" },
	{ "archive buildid-cache", "use 'sightline export --format bundle'" },
	{ "buildid-list evlist", "use 'sightline report --json' or 'dump --records'" },
	{ "probe", "name the function as a trigger, as in 'sightline trace --only FUNCTION'" },
};

static const struct {
	const char *commands, *options, *advice;
} other_options[] = {
	{ "stat", "-g --group", "write the group as -e '{a,b}'" },
	{ "stat", "--per-core --per-socket --per-die", "use --per-cpu or --per-cluster" },
	{ "stat", "--append --log-fd", "redirect standard error, or use -o" },
	{ "stat record trace top", "-t --tid", "watch the thread's process with -p" },
	{ "stat record trace top", "-G --cgroup -u --uid", "watch a program, or use -p, -C or -a" },
	{ "stat record trace", "--all-user --all-kernel", "end each event in :u or :k" },
	{ "stat", "-D --delay", "show the counts of each interval with -I" },
	{ "record", "-D --delay", "select a stretch afterwards with 'report --time'" },
	{ "trace", "-D --delay", "start later with --resume-on" },
	{ "trace", "-b --branch-any -j --branch-filter",
	  "a trace has every branch, and 'export --format perf-brstack' makes branch stacks of it" },
	{ "record trace", "-z --compression-level",
	  "pack the capture afterwards with zstd, and it is read as it is" },
	{ "record", "-S --snapshot --filter --kcore", "use 'sightline trace'" },
	{ "trace", "--kcore", "kernel trace saves the kernel's code by itself" },
	{ "trace", "-g --call-graph", "stacks are rebuilt from the trace, so leave it out" },
	{ "report", "-D --dump-raw-trace --header --header-only", "use 'sightline dump'" },
	{ "report", "-F --fields -t --field-separator", "use --json" },
	{ "diff", "-d --dsos -S --symbols", "filter --json" },
	{ "script", "-s --script -g --gen-script", "pipe the text into your script" },
	{ "script",
	  "-D --dump-raw-trace --header --header-only --show-mmap-events --show-task-events",
	  "use 'sightline dump --records'" },
	{ "script", "--insn-trace", "use --itrace=i1i, or 'sightline last' for the disassembly" },
	{ "annotate", "--tui", "use 'sightline browse', and press a on the function" },
	{ "report annotate", "--gtk", "use 'sightline export --format html'" },
	{ "top", "-E --entries", "use --top" },
	{ "top", "-K --hide_kernel_symbols -U --hide_user_symbols", "end the event in :u or :k" },
	{ "report calls annotate dump export", "--itrace",
	  "every instruction is counted, so leave it out" },
};

/* @list has blanks between its words. */
static bool is_among(const char *word, const char *list)
{
	for (; *list; list += strspn(list, " ")) {
		size_t length = strcspn(list, " ");

		if (length == strlen(word) && strncmp(list, word, length) == 0)
			return true;
		list += length;
	}
	return false;
}

const char *cli_perf_command_advice(const char *command)
{
	for (size_t i = 0; i < SL_COUNT(other_commands); i++)
		if (is_among(command, other_commands[i].commands))
			return other_commands[i].advice;
	return NULL;
}

const char *cli_perf_option_advice(const char *command, const char *option)
{
	for (size_t i = 0; i < SL_COUNT(other_options); i++)
		if (is_among(command, other_options[i].commands) &&
		    is_among(option, other_options[i].options))
			return other_options[i].advice;
	return NULL;
}
