/*
 * Where a process has mapped the code that is running. QEMU translates a physical page once for
 * all its mappings, and tells a plugin only the first, so the rest come from the page tables.
 */
#ifndef SL_PLUGIN_MACHINE_SPACES_H
#define SL_PLUGIN_MACHINE_SPACES_H

#include "ram.h"

struct task {
	uint64_t virtual, physical; /* Of its ID. */
};

/* The way from a task to its page tables, which differs from one kernel build to the next. */
struct layout {
	const struct ram *ram;
	uint64_t linear;     /* A kernel object's virtual address less its physical one. */
	int64_t mm;	     /* From a task's ID to the pointer to its address space. */
	int64_t table;	     /* From an address space to the pointer to its top table. */
	unsigned int levels; /* 0 until all of this is known. */
	struct task some_task;
	uint64_t kernel_table; /* 0 until a device needs it. */
};

/* Looks for a layout by which @task maps @virtual to @physical. */
void layout_learn(struct layout *layout, struct task task, uint64_t virtual, uint64_t physical);

/* Where each physical page was last found, by the low bits of its number. Only ever a guess. */
struct page_guesses {
	uint64_t pages[1024];
};

/* Finds an address at which @task can execute @physical. */
bool space_locate(const struct layout *layout, struct task task, struct page_guesses *guesses,
		  uint64_t physical, uint64_t *virtual);
/* Tells the address space of @task from all others. */
uint32_t space_id(const struct layout *layout, struct task task);
/* Makes an @address of the kernel's physical. False if it is not mapped. */
bool space_translate_kernel(struct layout *layout, uint64_t *address);

#endif
