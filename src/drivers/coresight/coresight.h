/* The CoreSight drivers and their cs_etm PMU, as the board sees them. */
#ifndef SL_DRIVERS_CORESIGHT_CORESIGHT_H
#define SL_DRIVERS_CORESIGHT_CORESIGHT_H

#include "arch/bus.h"
#include "arch/platform.h"

struct sl_coresight;
struct sl_perf;

/*
 * Finds the devices of @platform on @bus and, if a tracer is among them, registers cs_etm with
 * @perf. All four are borrowed. The graph is platform->trace.
 */
enum sl_status sl_coresight_probe(const struct sl_platform *platform, struct sl_bus *bus,
				  struct sl_perf *perf, const struct sl_log *log,
				  struct sl_coresight **coresight, struct sl_error *err);
/* After sl_perf_free(), and also if the probe failed. Accepts NULL. */
void sl_coresight_free(struct sl_coresight *cs);

/*
 * Recording with no loss. Before each run:
 *
 *	blocks = sl_coresight_headroom(cs, cpu) / sl_coresight_block_bound(cs, cpu);
 *
 * If that is 0, take an exception on each CPU that shares the sink, drain, and ask again. If it is
 * still 0 an AUX ring is full: let its reader run, then start over.
 */

/*
 * The bytes that @cpu can emit before its sink wraps or an AUX ring could not take them, less what
 * an entry, an exception and a stop need. SIZE_MAX if it is not tracing.
 */
size_t sl_coresight_headroom(struct sl_coresight *cs, int cpu);
/* The most that one block can add with @cpu's present options. Never 0. */
size_t sl_coresight_block_bound(const struct sl_coresight *cs, int cpu);
/* Whether both are tracing, paused or not, into one sink. A tracing CPU shares with itself. */
bool sl_coresight_shares_sink(const struct sl_coresight *cs, int cpu, int other);
/* Stops each tracer on @cpu's sink, moves the trace to an AUX ring, and starts them again. */
void sl_coresight_drain(struct sl_coresight *cs, int cpu);

#endif
