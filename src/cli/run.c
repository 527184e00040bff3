#include "cli/run.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/shortened.h"

#define LOADER_FAILED 127 /* The exit status. */

#define FIELD(member) offsetof(struct cli_run, member)

static enum sl_status set_pid(void *field, const char *value, struct sl_error *err)
{
	if (strchr(value, ','))
		return sl_fail(err, SL_E_INVALID, "name one process, or watch them all with -a");
	SL_TRY(cli_set_number(field, value, err));
	return *(uint64_t *)field ? SL_OK : sl_fail(err, SL_E_INVALID, "0 is not a process ID");
}

static enum sl_status set_seed(void *field, const char *value, struct sl_error *err)
{
	uint64_t seed;

	if (value)
		SL_TRY(cli_set_number(&seed, value, err));
	return cli_set_text(field, value ? value : "0", err);
}

static enum sl_status set_kept(void *field, const char *value, struct sl_error *err)
{
	return cli_set_text(field, value ? value : "", err);
}

const struct cli_option cli_scope_options[] = {
	{ 'i', "no-inherit", NULL, cli_set_flag, FIELD(target.scope.no_inherit),
	  "not the program's other threads and children" },
	{ 0, "per-thread", NULL, cli_set_flag, FIELD(target.scope.per_thread),
	  "the same, with one event that follows the first thread from CPU to CPU" },
	{ 'C', "cpu", "CPUS", cli_set_cpus, FIELD(target.scope.cpus),
	  "whatever runs on these CPUs, such as 0,2-3" },
	{ 'a', "all-cpus", NULL, cli_set_flag, FIELD(target.scope.all_cpus),
	  "whatever runs on any CPU" },
	{ 'p', "pid", "PID", set_pid, FIELD(target.scope.pid),
	  "a process that is already running" },
	{ 0 },
};

const struct cli_option cli_board_options[] = {
	{ 0, "board", "BOARD", cli_set_text, FIELD(target.board),
	  "host, a built-in board or a .dtb file (default: host if it can run the program, else quad)" },
	CLI_CORE_OPTION(FIELD(target.core)),
	CLI_TIMING_OPTION(FIELD(target.timing)),
	{ 0, "sysroot", "DIR", cli_set_text, FIELD(target.sysroot),
	  "where the program's loader and libraries are (default: $QEMU_LD_PREFIX, else the cross compiler's)" },
	{ 0, "hotplug", "PLAN", cli_set_text, FIELD(target.hotplug),
	  "on a virtual board: off:CPU@TIME,on:CPU@TIME,..." },
	{ 0, "migrate", "TIME", cli_set_text, FIELD(target.migrate),
	  "on a virtual board: move each thread that often" },
	{ 0, "repeatable", "[=SEED]", set_seed, FIELD(target.repeatable),
	  "on a virtual board: the same figures every time; another seed orders threads otherwise. "
	  "Not the default, since it makes the program's random numbers predictable" },
	{ 0, "clear-env", "[=NAMES]", set_kept, FIELD(target.clear_env),
	  "on a virtual board: give the program no environment variables but these, such as LANG,TZ" },
	{ 0, "bus-log", "FILE", cli_set_text, FIELD(target.bus_log),
	  "on a virtual board: list every access to a register" },
	{ 0 },
};

const struct cli_option cli_capture_options[] = {
	{ 'o', "output", "FILE", cli_set_text, FIELD(output),
	  "the capture (default: " SL_DEFAULT_CAPTURE ")" },
	{ 'q', "quiet", NULL, cli_set_flag, FIELD(quiet), "say only what went wrong" },
	{ 0, "max-sample-rate", "HZ", cli_set_text, FIELD(target.max_sample_rate),
	  "on a virtual board: throttle as Linux would" },
	{ 'T', "timestamp", NULL, cli_ignore, 0, NULL },
	{ 'N', "no-buildid-cache", NULL, cli_ignore, 0, NULL },
	{ 0 },
};

static enum sl_status parse_ring_size(const char *text, size_t *size, struct sl_error *err)
{
	uint64_t amount;

	if (!text[strspn(text, " ")])
		return SL_OK;
	if (sl_parse_number(text, &amount, NULL) == SL_OK)
		amount = SL_MIN(amount, SL_MAX_RING_SIZE) * (uint64_t)getpagesize();
	else
		SL_TRY(sl_parse_size(text, &amount, err));
	if (amount == 0 || amount > SL_MAX_RING_SIZE)
		return sl_fail(err, SL_E_INVALID, "'%s' is not between one page and %zu MiB", text,
			       SL_MAX_RING_SIZE / SL_MIB);
	*size = amount;
	return SL_OK;
}

enum sl_status cli_set_ring_sizes(void *field, const char *value, struct sl_error *err)
{
	struct sl_ring_sizes *sizes = field;
	const char *comma = strchrnul(value, ',');
	char data[64];

	snprintf(data, sizeof(data), "%.*s", (int)(comma - value), value);
	SL_TRY(parse_ring_size(data, &sizes->data, err));
	return *comma ? parse_ring_size(comma + 1, &sizes->aux, err) : SL_OK;
}

static struct sl_requests requests;
static sigset_t found_ignored;

static void on_signal(int signal, siginfo_t *info, void *context)
{
	(void)context;
	if (signal == SIGUSR2) {
		requests.snapshots++;
	} else {
		/* The terminal sends Ctrl-C to the program too. */
		requests.pass_on = info->si_code == SI_KERNEL ? 0 : signal;
		requests.stops++;
	}
}

static void on_failed_write(int signal)
{
	(void)signal;
}

bool cli_is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* Ignoring @signal would do too, but the program would inherit that. */
void cli_survive_write_signal(int signal)
{
	if (!cli_is_ignored(signal))
		sigaction(signal, &(struct sigaction){ .sa_handler = on_failed_write }, NULL);
}

/* Dying of any of these would lose what is still in sinks, rings and counters. */
static void catch_signals(void)
{
	static const int always[] = { SIGINT, SIGTERM, SIGUSR2 };
	static const int unless_ignored[] = { SIGHUP, SIGQUIT, SIGUSR1, SIGALRM, SIGXCPU };
	const struct sigaction action = { .sa_sigaction = on_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };

	sigemptyset(&found_ignored);
	for (int signal = 1; signal < NSIG; signal++)
		if (cli_is_ignored(signal))
			sigaddset(&found_ignored, signal);
	for (size_t i = 0; i < SL_COUNT(always); i++)
		sigaction(always[i], &action, NULL);
	for (size_t i = 0; i < SL_COUNT(unless_ignored); i++)
		if (!cli_is_ignored(unless_ignored[i]))
			sigaction(unless_ignored[i], &action, NULL);
	cli_survive_write_signal(SIGXFSZ);
	/* Ignored, it would make the kernel discard the program's status. */
	signal(SIGCHLD, SIG_DFL);
}

bool cli_run_parse(const struct cli_syntax *syntax, struct cli_run *run, int argc, char **argv,
		   int *exit_status)
{
	run->target.argv = cli_parse(syntax, argc, argv, exit_status);
	if (!run->target.argv)
		return false;
	run->target.command = argv;
	run->target.requests = &requests;
	run->target.ignored = &found_ignored;
	run->target.log = &cli_log;
	catch_signals();
	cli_catch_shortened_files(CLI_RUN_FAILED);
	return true;
}

int cli_run_capture(const struct cli_run *run, cli_capturer *capture, void *options)
{
	struct sl_target target;
	struct sl_error err;
	int wait_status, status;

	/* A warning that is written to a closed pipe must not end the recording. */
	cli_survive_write_signal(SIGPIPE);
	if (sl_target_init(&target, &run->target, &err) == SL_OK &&
	    capture(run, &target, options, &wait_status, &err) == SL_OK)
		status = cli_run_status(wait_status);
	else
		status = cli_fail(&err, CLI_RUN_FAILED);
	sl_target_free(&target);
	return status;
}

void cli_run_suggest_sysroot(const struct cli_run *run, int wait_status)
{
	if (!run->target.sysroot && cli_run_status(wait_status) == LOADER_FAILED)
		cli_say("if a library was not found, name the tree that has it with --sysroot");
}

void cli_run_describe(const struct cli_run *run, const struct sl_target *target,
		      const struct sl_recorder_totals *totals, uint64_t instructions)
{
	const struct sl_kernel_info *info = sl_kernel_info(target->kernel);
	int status = totals->wait_status;

	if (WIFSIGNALED(status))
		cli_say("the program was killed by signal %d (%s)", WTERMSIG(status),
			strsignal(WTERMSIG(status)));
	if (info->modelled)
		cli_run_suggest_sysroot(run, status);
	if (info->untimed && !run->quiet)
		cli_say("%s instructions ran on the virtual board %s", cli_count(instructions).text,
			info->name);
	else if (info->modelled && !run->quiet)
		cli_say("%s instructions ran on the virtual board %s, in %s of modelled time on %s",
			cli_count(instructions).text, info->name,
			cli_duration(totals->duration).text, info->core);
}

int cli_run_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
