/* Carries the command's input and output, and watches the machine until it has ended. */
#ifndef SL_VM_RELAY_H
#define SL_VM_RELAY_H

#include "vm/streams.h"
#include "vm/vm.h"

/*
 * Sockets to QEMU: the serial console, the virtio ports by their numbers, and a serial line that
 * is the command's terminal. On the control port the guest says "keys" if it wants its input on
 * that line, "alive" every second, and at last "exit STATUS OUTPUT_BYTES ERROR_BYTES". The host
 * sends the names of signals, and "end" once it has all those bytes.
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

/* @console is a file for all that the console says, or -1. */
enum sl_status sl_vm_relay(const struct sl_vm_options *options, const struct sl_vm_streams *streams,
			   const int ports[SL_VM_PORTS], int console, int *exit_status,
			   struct sl_error *err);

#endif
