/*
 * A scratch folder that the launcher shares with the guest and the plugin. The guest does not cache
 * it, so a write there has reached the host when it returns, whatever the kernel does next.
 */
#ifndef SL_VM_EXCHANGE_H
#define SL_VM_EXCHANGE_H

#include "base/file.h"

enum sl_vm_file {
	SL_VM_FILE_OUTPUT, /* The command's, if it is to be a file. */
	SL_VM_FILE_ERRORS,
	SL_VM_FILE_BREACHES, /* From the plugin: a line for each. */
	SL_VM_FILE_NAMES,    /* From the guest: see naming.h. */
	SL_VM_FILE_NOTES,    /* The kernel's, if the command has left a capture. */
	SL_VM_FILES
};

/* The guest can put anything in the folder, so the files are opened before it starts. */
struct sl_vm_exchange {
	char folder[PATH_MAX];
	int files[SL_VM_FILES];
};

/* Close it even after a failure. */
enum sl_status sl_vm_exchange_open(struct sl_vm_exchange *exchange, struct sl_error *err);
/* Accepts one of all zeroes. */
void sl_vm_exchange_close(struct sl_vm_exchange *exchange);
/* Once the machine has ended. Unmap it afterwards. It is empty if it cannot be read. */
struct sl_file sl_vm_exchange_map(const struct sl_vm_exchange *exchange, enum sl_vm_file file);

#endif
