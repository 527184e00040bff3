#include "vm/relay.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/vm.h"
#include "base/bits.h"
#include "base/clock.h"

#define CHUNK	(64 * SL_KIB)
#define TICK_MS 250

/* A file of the exchange, whose contents go the way of a port's. */
struct followed {
	int file;
	enum sl_vm_port port;
	off_t sent;
	char last[64]; /* The bytes before that place. */
	size_t last_size;
};

struct relay {
	const struct sl_vm_options *options;
	const int *ports;
	struct sl_vm_outcome *outcome;
	struct followed output, errors;
	int input; /* What the command reads, or -1. */
	struct pollfd polls[SL_VM_PORTS];
	int copies[SL_VM_PORTS]; /* Where what comes from each port goes; -1 for nowhere. */
	uint64_t received[SL_VM_PORTS], promised[SL_VM_PORTS];

	char unsent[4 * SL_KIB], line[128];
	size_t unsent_size, line_size;

	bool sends_keys; /* The input goes to the guest's terminal, and ours is raw. */
	struct termios cooked;

	bool started, exited, released, signalled, abandoned;
	int hung_up;	  /* The signal that stands for the loss of our terminal or reader, or 0. */
	uint64_t silence; /* Only time spent waiting: our own delays are no part of it. */
};

static void tell_guest(const struct relay *relay, const char *line)
{
	send(relay->ports[SL_VM_CONTROL], line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Nobody is listening any more, but a recorder in the guest must still finish its file. */
static void hang_up(struct relay *relay, int number)
{
	if (relay->hung_up || relay->exited)
		return;
	relay->hung_up = number;
	relay->abandoned = !relay->started;
	tell_guest(relay, "HUP\n");
}

/* From the guest */

static void end_input(struct relay *relay)
{
	shutdown(relay->ports[SL_VM_INPUT], SHUT_WR);
	relay->polls[SL_VM_INPUT].fd = -1;
}

/* Until now, Ctrl-C ends the boot, and other keys wait. */
static void start(struct relay *relay, bool wants_keys)
{
	relay->started = true;
	relay->sends_keys = wants_keys && sl_vm_make_raw(relay->input, &relay->cooked);
	relay->polls[SL_VM_INPUT].fd = relay->input;
	if (relay->input < 0)
		end_input(relay);
}

static void obey(struct relay *relay, char *line)
{
	if (!relay->started)
		start(relay, strcmp(line, "keys") == 0);
	if (strncmp(line, "exit ", strlen("exit ")) != 0)
		return;
	relay->outcome->exit_status = (uint8_t)strtoul(line + strlen("exit "), &line, 10);
	relay->promised[SL_VM_OUTPUT] = strtoull(line, &line, 10);
	relay->promised[SL_VM_ERRORS] = strtoull(line, &line, 10);
	relay->outcome->taints = strtoull(line, &line, 10);
	relay->exited = true;
}

static void hear_control(struct relay *relay, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] == '\n') {
			relay->line[relay->line_size] = '\0';
			relay->line_size = 0;
			obey(relay, relay->line);
		} else if (relay->line_size + 1 < sizeof(relay->line)) {
			relay->line[relay->line_size++] = bytes[i];
		}
}

static bool write_all(int file, const char *bytes, size_t size)
{
	while (size) {
		ssize_t written = write(file, bytes, size);

		if (written < 0 && errno != EINTR && errno != EAGAIN)
			return false;
		if (written < 0)
			poll(&(struct pollfd){ file, POLLOUT, 0 }, 1, TICK_MS);
		bytes += SL_MAX(written, 0);
		size -= (size_t)SL_MAX(written, 0);
	}
	return true;
}

/* A terminal that has been closed fails writes, also before its SIGHUP comes or if none does. */
static enum sl_status pass_on(struct relay *relay, enum sl_vm_port port, const char *bytes,
			      size_t size, struct sl_error *err)
{
	const int file = relay->copies[port];
	struct stat info;

	if (file < 0 || write_all(file, bytes, size))
		return SL_OK;
	if (errno == EPIPE)
		hang_up(relay, SIGPIPE);
	else if (errno != EIO || fstat(file, &info) != 0 || !S_ISCHR(info.st_mode))
		return sl_fail_errno(err, "cannot pass on the guest's output");
	relay->copies[port] = -1;
	return SL_OK;
}

static enum sl_status receive(struct relay *relay, enum sl_vm_port port, struct sl_error *err)
{
	char bytes[CHUNK];
	ssize_t size = TEMP_FAILURE_RETRY(read(relay->ports[port], bytes, sizeof(bytes)));

	if (size <= 0) {
		relay->polls[port].fd = -1;
		return SL_OK;
	}
	relay->received[port] += (size_t)size;
	if (port == SL_VM_CONSOLE)
		sl_vm_console_hear(&relay->outcome->console, bytes, (size_t)size);
	else
		relay->silence = 0; /* A kernel that is stuck can still complain. */
	if (port == SL_VM_CONTROL)
		hear_control(relay, bytes, (size_t)size);
	return pass_on(relay, port, bytes, (size_t)size, err);
}

/* The command may empty the file, as "> /dev/stderr" does, and fill it again. */
static bool was_emptied(const struct followed *followed)
{
	const ssize_t size = (ssize_t)followed->last_size;
	char now[sizeof(followed->last)];

	return pread(followed->file, now, followed->last_size, followed->sent - size) != size ||
	       memcmp(now, followed->last, followed->last_size) != 0;
}

/* Passes on what the file has now, and no more: a command may write faster than we can. */
static enum sl_status follow(struct relay *relay, struct followed *followed, struct sl_error *err)
{
	const off_t end = lseek(followed->file, 0, SEEK_END);
	char bytes[CHUNK];
	ssize_t size;

	if (was_emptied(followed))
		*followed = (struct followed){ followed->file, .port = followed->port };
	while (followed->sent < end &&
	       (size = pread(followed->file, bytes, sizeof(bytes), followed->sent)) > 0) {
		followed->sent += size;
		followed->last_size = SL_MIN((size_t)size, sizeof(followed->last));
		memcpy(followed->last, bytes + size - followed->last_size, followed->last_size);
		SL_TRY(pass_on(relay, followed->port, bytes, (size_t)size, err));
	}
	return SL_OK;
}

static enum sl_status follow_files(struct relay *relay, struct sl_error *err)
{
	SL_TRY(follow(relay, &relay->output, err));
	return follow(relay, &relay->errors, err);
}

/* To the guest */

/* Waits in turn for input to come, and for room to send it. */
static void forward_input(struct relay *relay)
{
	int port = relay->ports[relay->sends_keys ? SL_VM_TERMINAL : SL_VM_INPUT];
	int input = relay->input;
	ssize_t size;

	if (relay->unsent_size) {
		size = send(port, relay->unsent, relay->unsent_size, MSG_NOSIGNAL | MSG_DONTWAIT);
		relay->unsent_size -= (size_t)SL_MAX(size, 0);
		memmove(relay->unsent, relay->unsent + SL_MAX(size, 0), relay->unsent_size);
	} else {
		size = read(input, relay->unsent, sizeof(relay->unsent));
		relay->unsent_size = (size_t)SL_MAX(size, 0);
	}
	relay->polls[SL_VM_INPUT] = relay->unsent_size ? (struct pollfd){ port, POLLOUT, 0 }
						       : (struct pollfd){ input, POLLIN, 0 };
	if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN))
		end_input(relay);
}

static void forward_signal(struct relay *relay)
{
	int number = *relay->options->signal;
	char line[16];

	*relay->options->signal = 0;
	if (number == SIGHUP) {
		hang_up(relay, number);
		return;
	}
	if (!relay->started || relay->signalled) {
		relay->outcome->exit_status = 128 + number;
		relay->abandoned = true;
		return;
	}
	snprintf(line, sizeof(line), "%s\n", sigabbrev_np(number));
	tell_guest(relay, line);
	relay->signalled = true;
}

/* The end */

static enum sl_status explain(struct relay *relay, bool hung, struct sl_error *err)
{
	const struct sl_vm_console *console = &relay->outcome->console;

	sl_vm_console_show_tail(console, relay->options->log);
	if (console->panicked)
		return sl_fail(
			err, SL_E_SYSTEM,
			"the guest's kernel panicked; --console FILE keeps all that it said");
	if (hung)
		return sl_fail(
			err, SL_E_SYSTEM,
			"the guest hung, with no sign of life for %.3g s; if it is only slow, "
			"raise --hang-after",
			(double)relay->options->hang_after / SL_SECOND);
	if (!relay->started && !relay->received[SL_VM_CONSOLE])
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"QEMU ended before the kernel spoke, as it does if it is too new for our "
			"plugin or built without plugins; " SL_VM_USE_KNOWN_QEMU);
	return sl_fail(
		err, SL_E_SYSTEM,
		"the machine stopped before the command %s; --console FILE keeps all that it said",
		relay->started ? "had ended" : "could start");
}

static bool is_running(const struct relay *relay)
{
	for (enum sl_vm_port port = 0; port < SL_VM_PORTS; port++)
		if (port != SL_VM_INPUT && relay->polls[port].fd >= 0)
			return true;
	return false;
}

/* QEMU drops what it has not sent when the guest powers off, so the guest waits for our word. */
static void release_if_done(struct relay *relay)
{
	if (!relay->exited || relay->released ||
	    relay->received[SL_VM_OUTPUT] < relay->promised[SL_VM_OUTPUT] ||
	    relay->received[SL_VM_ERRORS] < relay->promised[SL_VM_ERRORS])
		return;
	tell_guest(relay, "end\n");
	relay->released = true;
}

static enum sl_status serve(struct relay *relay, struct sl_error *err)
{
	uint64_t since = sl_clock_now(CLOCK_MONOTONIC);

	if (poll(relay->polls, SL_VM_PORTS, TICK_MS) < 0)
		return errno == EINTR ? SL_OK : sl_fail_errno(err, "cannot wait for the guest");
	relay->silence += SL_MIN(sl_clock_now(CLOCK_MONOTONIC) - since, TICK_MS * SL_MILLISECOND);
	for (enum sl_vm_port port = 0; port < SL_VM_PORTS; port++)
		if (relay->polls[port].revents && port == SL_VM_INPUT)
			forward_input(relay);
		else if (relay->polls[port].revents)
			SL_TRY(receive(relay, port, err));
	release_if_done(relay);
	return follow_files(relay, err);
}

static enum sl_status watch(struct relay *relay, struct sl_error *err)
{
	while (is_running(relay) && !relay->abandoned &&
	       relay->silence < relay->options->hang_after)
		if (*relay->options->signal)
			forward_signal(relay);
		else
			SL_TRY(serve(relay, err));
	return follow_files(relay, err);
}

enum sl_status sl_vm_relay(const struct sl_vm_options *options,
			   const struct sl_vm_channels *channels, struct sl_vm_outcome *outcome,
			   struct sl_error *err)
{
	struct relay relay = {
		.options = options,
		.ports = channels->ports,
		.outcome = outcome,
		.input = channels->streams.input == SL_VM_NOTHING ? -1 : options->input,
		.copies = { [SL_VM_CONSOLE] = channels->console_file,
			    [SL_VM_OUTPUT] = options->output,
			    [SL_VM_ERRORS] = options->errors,
			    [SL_VM_CONTROL] = -1,
			    [SL_VM_TERMINAL] = options->output },
		.output = { channels->exchange.files[SL_VM_FILE_OUTPUT], .port = SL_VM_OUTPUT },
		.errors = { channels->exchange.files[SL_VM_FILE_ERRORS], .port = SL_VM_ERRORS },
	};
	enum sl_status status;

	for (enum sl_vm_port port = 0; port < SL_VM_PORTS; port++)
		relay.polls[port] = (struct pollfd){ relay.ports[port], POLLIN, 0 };
	relay.polls[SL_VM_INPUT].fd = -1;
	status = watch(&relay, err);
	if (relay.sends_keys)
		tcsetattr(relay.input, TCSADRAIN, &relay.cooked);
	if (status == SL_OK && !relay.released && !relay.abandoned)
		return explain(&relay, is_running(&relay), err);
	if (relay.hung_up)
		outcome->exit_status = 128 + relay.hung_up;
	return status;
}
