/* The answers about loads and stores, as text and as JSON. The JSON is NULL if memory runs out. */
#ifndef SL_CLI_RENDER_MEMORY_H
#define SL_CLI_RENDER_MEMORY_H

#include "analysis/memory/memory_profile.h"
#include "analysis/memory/sharing.h"
#include "base/json.h"

/* memory.c. @groupings has a bit for each enum sl_memory_grouping. */
void cli_print_memory(const struct sl_memory_profile *profile, unsigned int groupings,
		      uint64_t rows);
json_t *cli_describe_memory(const struct sl_memory_profile *profile);
/* Says so if latencies come from a model. */
void cli_print_memory_model(const struct sl_account *account);
void cli_set_access_cost(json_t **object, const struct sl_access_cost *cost);

/* sharing.c */
void cli_print_sharing(const struct sl_sharing *sharing, uint64_t rows);
json_t *cli_describe_sharing(const struct sl_sharing *sharing);

static inline double cli_mean_latency(const struct sl_access_cost *cost)
{
	return cost->samples ? (double)cost->weight / (double)cost->samples : 0;
}

#endif
