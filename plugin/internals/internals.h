/*
 * What QEMU's plugin interface cannot give a machine: system registers, interrupts and its clock.
 *
 * This plugin gets them by calling QEMU's own functions, which are under the GPL and which QEMU
 * does not promise to keep. So it is a file of its own, holds nothing else, and serves only the
 * versions that it knows. The plugin for machines loads it for the boards that need it.
 */
#ifndef SL_PLUGIN_INTERNALS_H
#define SL_PLUGIN_INTERNALS_H

#include <stdbool.h>
#include <stdint.h>

/* System registers are numbered as by SL_SYSREG(). */
struct internals_hooks {
	void (*ready)(void); /* The machine has been built, and has not run yet. */
	uint64_t (*read)(int cpu, unsigned int number);
	void (*write)(int cpu, unsigned int number, uint64_t value);
};

struct internals {
	/* From qemu_plugin_install(). Returns NULL, or why it cannot serve this QEMU. */
	const char *(*start)(const struct internals_hooks *hooks);
	/* From the ready hook: sends EL1's accesses to the hooks, even if QEMU has the register. */
	void (*define)(int cpu, unsigned int number);
	/* @line is numbered as by a GIC. @cpu matters only for those that each CPU has. */
	void (*set_line)(unsigned int line, int cpu, bool level);
	int (*running_cpu)(void);
	/* The running CPU is about to run WFE, so the others should have a turn. */
	void (*wait)(void);
	/* The nanoseconds that the guest's system counter has counted. */
	uint64_t (*now)(void);
};

#define INTERNALS_SYMBOL "sightline_internals"
__attribute__((visibility("default"))) extern const struct internals sightline_internals;

#endif
