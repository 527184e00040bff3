/*
 * This room builds a board's hardware. It reads a device tree into a platform, makes a model for
 * each device, and wires the models to each other and to one bus, which is all that drivers see.
 *
 * The caller plays the processors: it says when a CPU enters a context, what it runs, and when it
 * takes an exception. Each run goes through the timing stage, and then to the PMUs and the tracer.
 * Interrupts stay pending until the caller delivers them.
 */
#ifndef SL_SOC_SOC_H
#define SL_SOC_SOC_H

#include <stdio.h>

#include "arch/bus.h"
#include "arch/rules.h"
#include "base/buffer.h"
#include "timing/timing.h"

/* @board is the name of a built-in board, or the path of a .dtb file. */
enum sl_status sl_platform_load(const char *board, struct sl_platform *platform,
				struct sl_error *err);
/* Copies @tree. */
enum sl_status sl_platform_parse(const void *tree, size_t size, struct sl_platform *platform,
				 struct sl_error *err);
/*
 * Makes every CPU the core @name, built in or in a file, with the clock, caches and memory of a
 * typical chip. Call it before sl_soc_new(). After a failure, the platform can only be freed.
 */
enum sl_status sl_platform_set_core(struct sl_platform *platform, const char *name,
				    struct sl_error *err);
/* Harmless on all zeroes, which is also what a failed load leaves. */
void sl_platform_free(struct sl_platform *platform);

struct sl_mmu;
struct sl_soc;

/* Borrows @platform. */
enum sl_status sl_soc_new(const struct sl_platform *platform, struct sl_soc **soc,
			  struct sl_error *err);
void sl_soc_free(struct sl_soc *soc);
struct sl_bus *sl_soc_bus(struct sl_soc *soc);
struct sl_timing *sl_soc_timing(struct sl_soc *soc);

/* What a processor does. Times are in nanoseconds, and never go back on one CPU. */

/* Execution goes on at @pc in @context: after an exception return, or in a handler. */
void sl_soc_enter(struct sl_soc *soc, int cpu, const struct sl_context *context, uint64_t pc,
		  uint64_t time);
/*
 * Cuts @run short at the slot's deadline, or where a counter overflows. What is left of it is what
 * ran. The result says when, and lasts until the next run.
 */
const struct sl_run_timeline *sl_soc_run(struct sl_soc *soc, int cpu, struct sl_run *run,
					 struct sl_time_slot slot);
/* If the next entry is to level 0, the handler counts as having run untraced. */
void sl_soc_exception(struct sl_soc *soc, int cpu, enum sl_exception exception,
		      uint64_t return_address, uint64_t time);
/* Clocks run on while processors are idle. */
void sl_soc_advance(struct sl_soc *soc, uint64_t time);
/* Something ran that the caller cannot describe. The tracer reports an overflow. */
void sl_soc_lose_track(struct sl_soc *soc, int cpu);
/* All that the processor's tracer has sent; NULL if it has none. */
const struct sl_stream_account *sl_soc_trace_sent(const struct sl_soc *soc, int cpu);
bool sl_soc_irq_pending(const struct sl_soc *soc, int cpu);
/* Runs the handlers of the raised lines that are routed to @cpu. */
void sl_soc_deliver_irqs(struct sl_soc *soc, int cpu);
/* If so, runs need their ops and accesses. */
bool sl_soc_is_timed(const struct sl_soc *soc);

/* For a machine whose drivers are not ours. */

/* What a read would give, without what it would do. */
uint64_t sl_soc_peek(const struct sl_soc *soc, uint64_t address, unsigned int size);
bool sl_soc_has_register(const struct sl_soc *soc, uint64_t address);
/* Lets devices reach @ram at its own address. The memory is borrowed. */
enum sl_status sl_soc_add_ram(struct sl_soc *soc, const struct sl_dma *ram, struct sl_error *err);

/* Has devices that are given virtual addresses ask @mmu, which is borrowed. */
void sl_soc_set_mmu(struct sl_soc *soc, struct sl_mmu *mmu);
/* Whether a PMU has a counter switched on for @cpu. */
bool sl_soc_is_counting(const struct sl_soc *soc, int cpu);

struct sl_wired_line {
	unsigned int number;
	int cpu; /* -1 if it is shared. */
	bool level;
};

/* False after the last interrupt line. */
bool sl_soc_line(const struct sl_soc *soc, size_t index, struct sl_wired_line *line);
unsigned int sl_soc_lines_raised(const struct sl_soc *soc);

/* The bus log, the rules and injected faults. */

struct sl_bus_access {
	uint64_t address, value;
	const char *device; /* NULL where there is none. */
	const char *reg;    /* NULL where the device has none. */
	bool is_write;
	enum sl_rule breach; /* The rule that it breaks, if any. */
};

/* Within its device: an offset, or the number of a system register. */
unsigned int sl_bus_access_offset(const struct sl_bus_access *access);
/* Writes DEVICE read|write OFFSET NAME VALUE, and leaves the line open. */
void sl_bus_access_log(const struct sl_bus_access *access, FILE *log);
/* Appends the rule that @access breaks, and how. */
void sl_bus_access_explain(const struct sl_bus_access *access, struct sl_buffer *text);
/* Fails, and says why, if any access so far has broken a rule. */
enum sl_status sl_soc_check_rules(const struct sl_soc *soc, struct sl_error *err);
/* @faults is FAULT[:DEVICE],... With no device, each that can have the fault gets it. */
enum sl_status sl_soc_inject(struct sl_soc *soc, const char *faults, struct sl_error *err);

typedef void sl_bus_watcher(void *context, const struct sl_bus_access *access);

/* Calls @watcher after each read and write, until it is replaced. May be NULL. */
void sl_soc_watch(struct sl_soc *soc, sl_bus_watcher *watcher, void *context);
/* Watches by writing a line for each access to a new file. */
enum sl_status sl_soc_log_bus(struct sl_soc *soc, const char *path, struct sl_error *err);

#endif
