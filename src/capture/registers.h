/* A tracer's registers, by the names that people and debuggers use, and what follows from them. */
#ifndef SL_CAPTURE_REGISTERS_H
#define SL_CAPTURE_REGISTERS_H

#include <sightline/decode.h>

/* The field for "TRCIDR0" or "etmcr", or NULL if decoding does not depend on that register. */
uint32_t *sl_source_register(struct sl_trace_source *source, const char *name);
/* The name of the @index-th register of @source, with its value; NULL after the last. */
const char *sl_source_register_at(const struct sl_trace_source *source, size_t index,
				  uint32_t *value);

/* ETMv3 or PTM, which share their registers. */
enum sl_protocol sl_etm3_protocol(uint32_t etmidr);
/* Tells ETE from ETMv4 by the registers, since older recorders call both ETMv4. */
void sl_settle_protocol(struct sl_trace_source *source);
/* Where a context can hold a thread's ID: a kernel at EL2 has it traced as the VMID. */
bool sl_thread_id_is_vmid(const struct sl_trace_source *source);
bool sl_traces_thread_id(const struct sl_trace_source *source);
/* False only if the configuration of an ETMv4 or ETE rules timestamps out. */
bool sl_traces_time(const struct sl_trace_source *source);
bool sl_traces_cycles(const struct sl_trace_source *source);

#endif
