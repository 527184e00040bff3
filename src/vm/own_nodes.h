/* What a board's device tree says beyond its trace topology, and a guest can use. */
#ifndef SL_VM_OWN_NODES_H
#define SL_VM_OWN_NODES_H

#include "arch/platform.h"
#include "base/buffer.h"

/*
 * Copies to @tree, which has the board's devices already: their further properties, the reserved
 * memory that lies below @ram_end, and the nodes at the top that stand for no hardware.
 */
enum sl_status sl_vm_add_own_nodes(struct sl_buffer *tree, const struct sl_platform *platform,
				   uint64_t ram_end, const struct sl_log *log,
				   struct sl_error *err);

#endif
