/* The guest's device tree: QEMU's own, with a board's devices added. */
#ifndef SL_VM_TREE_H
#define SL_VM_TREE_H

#include "arch/platform.h"
#include "base/buffer.h"

/* Says why a virtual machine cannot have the devices of @board, if it cannot. */
enum sl_status sl_vm_check_board(const struct sl_platform *platform, const char *board,
				 struct sl_error *err);
/* @tree holds what QEMU dumped, and is changed in place. */
enum sl_status sl_vm_add_devices(struct sl_buffer *tree, const struct sl_platform *platform,
				 struct sl_error *err);

#endif
