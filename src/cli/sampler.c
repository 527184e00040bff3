#include "cli/sampler.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_HELD (64 * SL_KIB)

static void remove_folder(const struct cli_sampler *sampler)
{
	unlink(sampler->newest);
	unlink(sampler->shown);
	rmdir(sampler->folder);
}

/* The child */

static enum sl_status record(const struct cli_run *run, struct sl_target *target, void *context,
			     int *wait_status, struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(target->kernel);
	struct sl_record_options *options = context;
	struct sl_record_result result;

	/* A board's second takes many of the viewer's, who would see too few samples. */
	if (info->modelled && !info->untimed && !options->period && !options->frequency)
		options->frequency = SL_HIGHEST_FREQUENCY;
	SL_TRY(sl_record(target, options, &result, err));
	if (info->modelled)
		cli_run_suggest_sysroot(run, result.totals.wait_status);
	*wait_status = result.totals.wait_status;
	return SL_OK;
}

static void leave_terminal(int output)
{
	const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (isatty(STDIN_FILENO))
		dup2(nothing, STDIN_FILENO);
	if (isatty(STDERR_FILENO))
		dup2(output, STDERR_FILENO);
	dup2(output, STDOUT_FILENO);
	close(nothing);
}

static _Noreturn void be_child(const struct cli_sampler *sampler, const struct cli_run *run,
			       struct sl_record_options *options, pid_t parent)
{
	uint8_t status = CLI_RUN_FAILED;

	if (sampler->output >= 0)
		leave_terminal(sampler->output);
	options->output = sampler->newest;
	if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent)
		status = (uint8_t)cli_run_capture(run, record, options);
	if (send(sampler->socket, &status, 1, MSG_NOSIGNAL) == 1)
		(void)!TEMP_FAILURE_RETRY(read(sampler->socket, &status, 1));
	remove_folder(sampler);
	_exit(CLI_OK);
}

/* The parent */

static enum sl_status make_folder(struct cli_sampler *sampler, struct sl_error *err)
{
	const char *root = getenv("TMPDIR");

	snprintf(sampler->folder, sizeof(sampler->folder), "%s/sightline-XXXXXX",
		 root && *root ? root : "/tmp");
	if (!mkdtemp(sampler->folder))
		return sl_fail_errno(err,
				     "cannot make a temporary folder (TMPDIR says where it goes)");
	snprintf(sampler->newest, sizeof(sampler->newest), "%s/newest.data", sampler->folder);
	snprintf(sampler->shown, sizeof(sampler->shown), "%s/top.data", sampler->folder);
	return SL_OK;
}

/* Each process keeps one end of each. */
static void keep_ends(struct cli_sampler *sampler, const int *sockets, const int *output, int end)
{
	sampler->socket = sockets[end];
	sampler->output = output[end];
	close(sockets[!end]);
	close(output[!end]);
}

enum sl_status cli_sampler_start(struct cli_sampler *sampler, const struct cli_run *run,
				 struct sl_record_options *options, bool holds_output,
				 struct sl_error *err)
{
	int sockets[2] = { -1, -1 }, output[2] = { -1, -1 };
	const pid_t parent = getpid();

	*sampler = (struct cli_sampler){ .pid = -1, .exit_status = CLI_RUN_FAILED };
	SL_TRY(make_folder(sampler, err));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
	    (!holds_output || pipe2(output, O_CLOEXEC) == 0))
		sampler->pid = fork();
	if (sampler->pid < 0)
		sl_error_set_errno(err, "cannot start the recorder");
	keep_ends(sampler, sockets, output, sampler->pid == 0);
	if (sampler->pid == 0)
		be_child(sampler, run, options, parent);
	if (sampler->pid > 0)
		return SL_OK;
	close(sampler->socket);
	close(sampler->output);
	remove_folder(sampler);
	return SL_E_SYSTEM;
}

static void take_output(struct cli_sampler *sampler)
{
	struct sl_buffer *held = &sampler->held;
	char bytes[MAX_HELD];
	const ssize_t size = read(sampler->output, bytes, sizeof(bytes));

	if (size <= 0) {
		close(sampler->output);
		sampler->output = -1;
		return;
	}
	sl_buffer_add(held, bytes, (size_t)size);
	if (held->size > 2 * MAX_HELD) {
		memmove(held->data, held->data + held->size - MAX_HELD - 1, MAX_HELD + 1);
		held->size = MAX_HELD + 1;
	}
}

static void take_status(struct cli_sampler *sampler)
{
	uint8_t status;

	if (read(sampler->socket, &status, 1) == 1)
		sampler->exit_status = status;
	sampler->has_ended = true;
}

bool cli_sampler_poll(struct cli_sampler *sampler, int milliseconds)
{
	struct pollfd watched[] = { { sampler->has_ended ? -1 : sampler->socket, POLLIN, 0 },
				    { sampler->output, POLLIN, 0 } };

	poll(watched, SL_COUNT(watched), milliseconds);
	if (watched[0].revents)
		take_status(sampler);
	if (watched[1].revents)
		take_output(sampler);
	return access(sampler->newest, F_OK) == 0;
}

enum sl_status cli_sampler_advance(struct cli_sampler *sampler, struct sl_error *err)
{
	return rename(sampler->newest, sampler->shown) == 0
		       ? SL_OK
		       : sl_fail_errno(err, "cannot rename %s", sampler->newest);
}

static void print_held(const struct sl_buffer *held)
{
	const char *start = sl_buffer_text(held), *end = start + held->size;

	if (held->size > MAX_HELD) {
		const char *line = memchr(end - MAX_HELD, '\n', MAX_HELD - 1);

		cli_say("only the last %zu KiB of the program's output were kept",
			MAX_HELD / SL_KIB);
		start = line ? line + 1 : end - MAX_HELD;
	}
	fwrite(start, 1, (size_t)(end - start), stdout);
}

void cli_sampler_finish(struct cli_sampler *sampler, int signal)
{
	if (signal && !sampler->has_ended)
		kill(sampler->pid, signal);
	while (!sampler->has_ended)
		cli_sampler_poll(sampler, -1);
	cli_sampler_poll(sampler, 0); /* The pipe holds no more than one read takes. */
	close(sampler->socket);
	close(sampler->output);
	TEMP_FAILURE_RETRY(waitpid(sampler->pid, NULL, 0));
	remove_folder(sampler);
	print_held(&sampler->held);
	sl_buffer_free(&sampler->held);
}
