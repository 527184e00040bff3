/* The guest's first file system: busybox, the modules, init.sh and the command to run. */
#ifndef SL_VM_INITRAMFS_H
#define SL_VM_INITRAMFS_H

#include "base/buffer.h"
#include "vm/root.h"
#include "vm/streams.h"

struct sl_vm_command {
	const char *folder;
	char *const *argv;
	const struct sl_vm_streams *streams;
	bool logs_bus;
};

/* Appends a cpio archive. @folder is where the guest should mount the share, and run @argv. */
enum sl_status sl_vm_initramfs(const struct sl_vm_root *root, const struct sl_vm_command *command,
			       struct sl_buffer *archive, struct sl_error *err);

#endif
