/* Carries the command's input and output, and watches the machine until it has ended. */
#ifndef SL_VM_RELAY_H
#define SL_VM_RELAY_H

#include "vm/console.h"
#include "vm/exchange.h"
#include "vm/streams.h"
#include "vm/vm.h"

/*
 * Sockets to QEMU: the serial console, the virtio ports by their numbers, and a serial line that
 * is the command's terminal. On the control port the guest says "keys" if it wants its input on
 * that line, "alive" every second, and at last "exit STATUS OUTPUT_BYTES ERROR_BYTES TAINTS". The
 * host sends the names of signals, and "end" once it has all those bytes.
 */
enum sl_vm_port {
	SL_VM_CONSOLE,
	SL_VM_INPUT,
	SL_VM_OUTPUT,
	SL_VM_ERRORS,
	SL_VM_CONTROL,
	SL_VM_TERMINAL,
	SL_VM_PORTS
};

struct sl_vm_channels {
	struct sl_vm_streams streams;
	struct sl_vm_exchange exchange;
	int ports[SL_VM_PORTS];
	int console_file; /* For all that the console says, or -1. */
};

/* What the guest has said about itself. All zeroes to begin with. */
struct sl_vm_outcome {
	int exit_status;
	uint64_t taints;
	struct sl_vm_console console;
};

enum sl_status sl_vm_relay(const struct sl_vm_options *options,
			   const struct sl_vm_channels *channels, struct sl_vm_outcome *outcome,
			   struct sl_error *err);

#endif
