/*
 * This room starts guest processes and keeps what the board knows of each. Setup finds QEMU, the
 * plugin and the sysroot, and launch makes QEMU's command line, for the first program and for each
 * exec. The subreaper is the first program's parent, and ends all its descendants with the run.
 *
 * The board learns of a mapping when code first runs there, and the process's address space then
 * says which side-band records are needed. Only the regions follow mmap() calls.
 */
#ifndef SL_BOARD_PROCESS_PROCESS_H
#define SL_BOARD_PROCESS_PROCESS_H

#include "arch/coroutines.h"
#include "board/process/address_space.h"

struct sl_guest_process {
	pid_t pid, parent;
	SL_VEC(pid_t) zombies; /* Children that have ended on the board, until it reaps them. */
	uint32_t asid;	       /* Tells its address space from others, for caches and TLBs. */
	struct sl_block_table *table;
	struct sl_guest_space space;
	struct sl_regions regions;
	struct sl_coroutines suspended; /* Kept only while its threads' stacks are. */
	unsigned int threads;
	unsigned int killed_threads; /* That ended with no call to exit(). */
	/* It has called exit_group() or exec, or its fatal signal has been reported. */
	bool end_explained;
};

/* It has no threads yet. @forked_from may be NULL. Returns NULL when memory runs out. */
struct sl_guest_process *sl_guest_process_new(pid_t pid, uint32_t asid,
					      const struct sl_guest_process *forked_from);
/* Frees it unless it still has threads. Accepts NULL. */
void sl_guest_process_release(struct sl_guest_process *process);

#endif
