/* The guest's first file system: busybox, the modules, init.sh and the command to run. */
#ifndef SL_BOARD_VM_INITRAMFS_H
#define SL_BOARD_VM_INITRAMFS_H

#include "base/buffer.h"
#include "board/vm/root.h"

/* Appends a cpio archive. @folder is where the guest should mount the share, and run @argv. */
enum sl_status sl_vm_initramfs(const struct sl_vm_root *root, const char *folder, char *const *argv,
			       struct sl_buffer *archive, struct sl_error *err);

#endif
