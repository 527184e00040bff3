/* Watches the bus for the launcher: writes the bus log, and lists the breaches of rules. */
#ifndef SL_PLUGIN_MACHINE_MONITOR_H
#define SL_PLUGIN_MACHINE_MONITOR_H

#include "base/map.h"
#include "cpu.h"

struct monitor {
	const struct cluster *cluster;
	/* The instruction that is reaching for a register. */
	int cpu;
	uint64_t pc;

	FILE *log, *breaches; /* Either may be NULL. */
	int names;	      /* Only its size matters here: see vm/naming.h. */
	struct sl_map listed;
};

/* @log is a path, and @exchange the folder of vm/exchange.h. Either may be empty. */
enum sl_status monitor_start(struct monitor *monitor, const struct cluster *cluster,
			     const char *log, const char *exchange, struct sl_error *err);

#endif
