#include "board/vm/relay.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/parse.h"

#define CHUNK	   (64 * SL_KIB)
#define TAIL_SIZE  (8 * SL_KIB)
#define TAIL_LINES 50
#define TICK_MS	   250

struct relay {
	const struct sl_vm_options *options;
	const int *ports;
	struct pollfd polls[SL_VM_PORTS];
	int copies[SL_VM_PORTS]; /* Where what comes from each port goes; -1 for nowhere. */
	uint64_t received[SL_VM_PORTS], promised[SL_VM_PORTS];

	char input[4 * SL_KIB], line[128], tail[TAIL_SIZE + 1];
	size_t input_size, line_size, tail_size;

	bool started, exited, released, signalled;
	int exit_status;
	uint64_t
		silence; /* Counted in ticks of poll(), so that our own delays are no part of it. */
};

static void tell_guest(const struct relay *relay, const char *line)
{
	send(relay->ports[SL_VM_CONTROL], line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* From the guest */

static void obey(struct relay *relay, char *line)
{
	relay->started = true;
	if (strncmp(line, "exit ", strlen("exit ")) != 0)
		return;
	relay->exit_status = (uint8_t)strtoul(line + strlen("exit "), &line, 10);
	relay->promised[SL_VM_OUTPUT] = strtoull(line, &line, 10);
	relay->promised[SL_VM_ERRORS] = strtoull(line, &line, 10);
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

static void keep_tail(struct relay *relay, const char *bytes, size_t size)
{
	size_t added = SL_MIN(size, TAIL_SIZE), kept = SL_MIN(relay->tail_size, TAIL_SIZE - added);

	memmove(relay->tail, relay->tail + relay->tail_size - kept, kept);
	memcpy(relay->tail + kept, bytes + size - added, added);
	relay->tail_size = kept + added;
	relay->tail[relay->tail_size] = '\0';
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
		keep_tail(relay, bytes, (size_t)size);
	else
		relay->silence = 0; /* A kernel that is stuck can still complain. */
	if (port == SL_VM_CONTROL)
		hear_control(relay, bytes, (size_t)size);
	if (relay->copies[port] >= 0 && !write_all(relay->copies[port], bytes, (size_t)size))
		return sl_fail_errno(err, "cannot pass on the guest's output");
	return SL_OK;
}

/* To the guest */

static void end_input(struct relay *relay)
{
	shutdown(relay->ports[SL_VM_INPUT], SHUT_WR);
	relay->polls[SL_VM_INPUT].fd = -1;
}

/* Waits in turn for input to come, and for room to send it. */
static void forward_input(struct relay *relay)
{
	int port = relay->ports[SL_VM_INPUT], input = relay->options->input;
	ssize_t size;

	if (relay->input_size) {
		size = send(port, relay->input, relay->input_size, MSG_NOSIGNAL | MSG_DONTWAIT);
		relay->input_size -= (size_t)SL_MAX(size, 0);
		memmove(relay->input, relay->input + SL_MAX(size, 0), relay->input_size);
	} else {
		size = read(input, relay->input, sizeof(relay->input));
		relay->input_size = (size_t)SL_MAX(size, 0);
	}
	relay->polls[SL_VM_INPUT] = relay->input_size ? (struct pollfd){ port, POLLOUT, 0 }
						      : (struct pollfd){ input, POLLIN, 0 };
	if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN))
		end_input(relay);
}

/* Returns false if the machine should end at once. */
static bool forward_signal(struct relay *relay)
{
	int number = *relay->options->signal;
	char line[16];

	*relay->options->signal = 0;
	if (!relay->started || relay->signalled) {
		relay->exit_status = 128 + number;
		return false;
	}
	snprintf(line, sizeof(line), "%d\n", number);
	tell_guest(relay, line);
	relay->signalled = true;
	return true;
}

/* The end */

static void show_tail(struct relay *relay)
{
	char *start = relay->tail + relay->tail_size, *rest;

	for (int lines = 0; start > relay->tail && lines <= TAIL_LINES; lines += *start == '\n')
		start--;
	for (char *line = strtok_r(start, "\r\n", &rest); line;
	     line = strtok_r(NULL, "\r\n", &rest))
		sl_warn(relay->options->log, "console: %s", line);
}

static enum sl_status explain(struct relay *relay, bool hung, struct sl_error *err)
{
	bool panicked = strstr(relay->tail, "Kernel panic");

	show_tail(relay);
	if (panicked)
		return sl_fail(
			err, SL_E_SYSTEM,
			"the guest's kernel panicked; --console FILE keeps all that it said");
	if (hung)
		return sl_fail(
			err, SL_E_SYSTEM,
			"the guest hung, with no sign of life for %.3g s; if it is only slow, "
			"raise --hang-after",
			(double)relay->options->hang_after / SL_SECOND);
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
	int ready = poll(relay->polls, SL_VM_PORTS, TICK_MS);

	if (ready < 0)
		return errno == EINTR ? SL_OK : sl_fail_errno(err, "cannot wait for the guest");
	if (ready == 0)
		relay->silence += TICK_MS * SL_MILLISECOND;
	for (enum sl_vm_port port = 0; port < SL_VM_PORTS; port++)
		if (relay->polls[port].revents && port == SL_VM_INPUT)
			forward_input(relay);
		else if (relay->polls[port].revents)
			SL_TRY(receive(relay, port, err));
	release_if_done(relay);
	return SL_OK;
}

static enum sl_status watch(struct relay *relay, struct sl_error *err)
{
	while (is_running(relay) && relay->silence < relay->options->hang_after) {
		if (*relay->options->signal && !forward_signal(relay))
			return SL_OK;
		SL_TRY(serve(relay, err));
	}
	return relay->released ? SL_OK : explain(relay, is_running(relay), err);
}

enum sl_status sl_vm_relay(const struct sl_vm_options *options, const int ports[SL_VM_PORTS],
			   int console, int *exit_status, struct sl_error *err)
{
	struct relay relay = { options, ports,
			       .copies = { console, -1, options->output, options->errors, -1 } };

	for (enum sl_vm_port port = 0; port < SL_VM_PORTS; port++)
		relay.polls[port] = (struct pollfd){ ports[port], POLLIN, 0 };
	relay.polls[SL_VM_INPUT].fd = options->input;
	if (options->input < 0)
		end_input(&relay);
	SL_TRY(watch(&relay, err));
	*exit_status = relay.exit_status;
	return SL_OK;
}
