/*
 * A virtual machine: a real Linux kernel under QEMU, with a board's CoreSight models as devices.
 *
 * root.c finds the kernel, its modules and busybox. vm.c has QEMU dump its own device tree, to
 * which tree.c adds the board's devices, and initramfs.c packs the guest's first file system. vm.c
 * then starts QEMU with the machine plugin, which runs the models. In the guest, init.sh loads the
 * drivers and runs the command. relay.c carries the command's input, output, signals and exit
 * status, and watches the machine until it has ended. checks.c then fails the run if a driver broke
 * a rule, or the kernel reported a bug.
 */
#ifndef SL_VM_VM_H
#define SL_VM_VM_H

#include <signal.h>
#include <stdint.h>

#include "base/error.h"

/* A machine can have all of it, and with no shared sink Linux loses nothing between CPUs. */
#define SL_VM_DEFAULT_BOARD "per-core-etr"

struct sl_vm_options {
	char *const *argv; /* Runs in the current folder, which the guest shares. */
	/* Each of these may be NULL. */
	const char *board;
	const char *root, *kernel;
	const char *append;	       /* More for the kernel's command line. */
	const char *console, *bus_log; /* Files to write. */
	const char *fault;	       /* As for sl_soc_inject(). */
	const char *allow;	       /* As for sl_vm_checks_allow(). */
	const char *gdb;	       /* As for sl_vm_listen_for_gdb(). */
	const char *const *qemu_arguments;
	size_t qemu_argument_count;

	uint64_t memory;	   /* In bytes. */
	uint64_t hang_after;	   /* Nanoseconds with no sign of life. */
	int input, output, errors; /* The command's. */
	/*
	 * A signal to pass to the command. The second one ends the machine. SIGHUP is neither: it
	 * asks all of the command's processes to end, and gives them time.
	 */
	volatile sig_atomic_t *signal;
	const struct sl_log *log;
};

/*
 * Boots, runs the command and powers off. *@exit_status is as a shell would give it. If the machine
 * ends any other way, the last lines of its console go to the log.
 */
enum sl_status sl_vm_run(const struct sl_vm_options *options, int *exit_status,
			 struct sl_error *err);

#endif
