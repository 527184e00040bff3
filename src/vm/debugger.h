/* The socket on which QEMU waits for gdb. Whoever connects controls QEMU, so it is always local. */
#ifndef SL_VM_DEBUGGER_H
#define SL_VM_DEBUGGER_H

#include "base/error.h"

/* @address is a port on the loopback interface, or a new Unix socket's path, which has a slash. */
enum sl_status sl_vm_listen_for_gdb(const char *address, int *listener, struct sl_error *err);
/* After a success. */
void sl_vm_remove_gdb_socket(const char *address);

#endif
