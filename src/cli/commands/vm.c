/* sightline vm: boots a real kernel on a board's CoreSight models, and runs a command in it. */
#include <unistd.h>

#include "arch/rules.h"
#include "base/bits.h"
#include "base/parse.h"
#include "capture/capture.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "cli/shortened.h"
#include "vm/vm.h"

#define FIELD(member) offsetof(struct sl_vm_options, member)

#define DEFAULT_MEMORY	   (1024 * SL_MIB)
#define DEFAULT_HANG_AFTER (60 * SL_SECOND)

static enum sl_status set_size(void *field, const char *value, struct sl_error *err)
{
	return sl_parse_size(value, field, err);
}

static const struct cli_option vm_options[] = {
	{ 0, "board", "BOARD", cli_set_text, FIELD(board),
	  "a built-in board or a .dtb file (default: " SL_VM_DEFAULT_BOARD ")" },
	{ 0, "root", "DIR", cli_set_text, FIELD(root),
	  "an arm64 tree with a kernel, its modules and busybox (default: Debian's, cached)" },
	{ 0, "kernel", "IMAGE|DIR", cli_set_text, FIELD(kernel),
	  "boot this image, or this build tree with its modules, instead of the root's kernel" },
	{ 0, "memory", "SIZE", set_size, FIELD(memory), "the guest's RAM (default: 1G)" },
	{ 0, "gdb", "PORT|PATH", cli_set_text, FIELD(gdb),
	  "wait for gdb on that port of the loopback, or on a new Unix socket" },
	{ 0, "append", "TEXT", cli_set_text, FIELD(append), "add to the kernel's command line" },
	{ 0, "console", "FILE", cli_set_text, FIELD(console), "save all that the console says" },
	{ 0, "bus-log", "FILE", cli_set_text, FIELD(bus_log),
	  "list every access to a register, with its CPU, time and function" },
	{ 0, "fault", "FAULT[:DEVICE],...", cli_set_text, FIELD(fault),
	  "inject " SL_INJECTED_FAULT_NAMES },
	{ 0, "allow", "RULE,...", cli_set_text, FIELD(allow),
	  "do not fail for breaches of these rules, or for the kernel's 'warnings'" },
	{ 0, "hang-after", "TIME", cli_set_time, FIELD(hang_after),
	  "give up on a kernel that shows no life for that long (default: 60s)" },
	{ 0 },
};

static const struct cli_option qemu_options[] = {
	{ 0, "qemu-arg", "WORD", cli_add_text, 0,
	  "add a word to QEMU's command line; may be repeated" },
	{ 0 },
};

static volatile sig_atomic_t caught;

static void on_signal(int signal)
{
	caught = signal;
}

/* Dying would take the machine along, and with it what the command has not yet written. */
static void catch_signals(void)
{
	const struct sigaction action = { .sa_handler = on_signal };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (!cli_is_ignored(SIGHUP))
		sigaction(SIGHUP, &action, NULL);
	cli_survive_write_signal(SIGPIPE);
	/* Ignored, it would make the kernel discard QEMU's status. */
	signal(SIGCHLD, SIG_DFL);
}

static int run_with(int argc, char **argv, cli_strings *qemu_arguments)
{
	struct sl_vm_options options = { .memory = DEFAULT_MEMORY,
					 .hang_after = DEFAULT_HANG_AFTER,
					 .input = STDIN_FILENO,
					 .output = STDOUT_FILENO,
					 .errors = STDERR_FILENO,
					 .signal = &caught,
					 .log = &cli_log };
	const struct cli_group groups[] = { { "Options", vm_options, &options },
					    { "QEMU", qemu_options, qemu_arguments },
					    { 0 } };
	const struct cli_syntax syntax = {
		"[OPTIONS] -- COMMAND [ARGUMENT...]",
		"Boots an arm64 Linux kernel under QEMU, with a board's CoreSight models as its\n"
		"devices, and runs COMMAND as root in the current folder, which the guest shares.",
		groups, .runs_program = true
	};
	struct sl_error err;
	int status;

	options.argv = cli_parse(&syntax, argc, argv, &status);
	if (!options.argv)
		return status;
	if (!options.argv[0]) {
		cli_say("there is no command to run; try 'sightline vm -- perf list'");
		return CLI_RUN_FAILED;
	}
	if (sl_capture_spare(options.console, "--console", NULL, &err) != SL_OK ||
	    sl_capture_spare(options.bus_log, "--bus-log", NULL, &err) != SL_OK)
		return cli_fail(&err, CLI_RUN_FAILED);
	options.qemu_arguments = qemu_arguments->items;
	options.qemu_argument_count = qemu_arguments->count;
	if (options.gdb) /* A kernel that gdb holds shows no life. */
		options.hang_after = UINT64_MAX;
	catch_signals();
	cli_catch_shortened_files(CLI_RUN_FAILED);
	return sl_vm_run(&options, &status, &err) == SL_OK ? status
							   : cli_fail(&err, CLI_RUN_FAILED);
}

static int run(int argc, char **argv)
{
	cli_strings qemu_arguments = { 0 };
	const int status = run_with(argc, argv, &qemu_arguments);

	sl_vec_free(&qemu_arguments);
	return status;
}

const struct cli_command cli_vm = { "vm", "boot a real kernel on a board's CoreSight models", run };
