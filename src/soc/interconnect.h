/* The bus behind struct sl_bus: address decoding, interrupt lines and DMA memory. */
#ifndef SL_SOC_INTERCONNECT_H
#define SL_SOC_INTERCONNECT_H

#include "base/map.h"
#include "hw/memory.h"
#include "hw/model.h"
#include "soc/soc.h"

#define SL_WINDOW_SIZE 0x1000U /* Of each memory-mapped block of registers. */

/* One way to reach a model. A model may have many. */
struct sl_window {
	const char *name; /* Borrowed, for the bus log. */
	struct sl_model *model;
	uint64_t base; /* If it is memory-mapped. */
	/* For system registers, from a number to the model's index. NULL if they are the same. */
	unsigned int (*translate)(unsigned int number);
};

struct sl_line {
	struct sl_model *model;
	unsigned int number;
	int cpu; /* -1 if it is shared. */
	struct sl_irq *handler;
};

typedef SL_VEC(struct sl_window) sl_windows;

struct sl_interconnect {
	struct sl_bus bus;
	struct sl_map blocks;	    /* From a base address to its window. */
	SL_VEC(sl_windows) sysregs; /* By CPU. */
	SL_VEC(struct sl_line) lines;
	unsigned int raised;
	struct sl_memory memory;
	sl_bus_watcher *watcher;
	void *watcher_context;
	struct sl_bus_access first_breach;
};

/* It must not move afterwards. */
void sl_interconnect_init(struct sl_interconnect *bus);
void sl_interconnect_release(struct sl_interconnect *bus);

enum sl_status sl_interconnect_map(struct sl_interconnect *bus, struct sl_window window,
				   struct sl_error *err);
/* The model answers for those of @cpu's system registers that it has. */
enum sl_status sl_interconnect_attach(struct sl_interconnect *bus, int cpu, struct sl_window window,
				      struct sl_error *err);
/* Gives the model's interrupt a line: @cpu's own, or a shared one if @cpu is -1. */
enum sl_status sl_interconnect_wire_irq(struct sl_interconnect *bus, struct sl_model *model,
					unsigned int number, int cpu, struct sl_error *err);

bool sl_interconnect_answers(const struct sl_interconnect *bus, uint64_t address);
uint64_t sl_interconnect_peek(const struct sl_interconnect *bus, uint64_t address,
			      unsigned int size);
/* The handler of a raised line that is routed to @cpu, or NULL. */
struct sl_irq *sl_interconnect_pending(const struct sl_interconnect *bus, int cpu);

#endif
