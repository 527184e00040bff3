/* A board's caches, TLBs and DRAM: as its tree gives them, or else as is typical of its cores. */
#ifndef SL_SOC_MEMORY_TREE_H
#define SL_SOC_MEMORY_TREE_H

#include "arch/tree.h"

/* Fills that part of platform->counting, anew. With no @tree, all of it is typical. */
enum sl_status sl_read_memory(struct sl_platform *platform, const struct sl_tree *tree,
			      struct sl_error *err);

#endif
