/* Lays out a call tree in rows. It is indented only where it forks, so deep stacks stay narrow. */
#ifndef SL_CLI_RENDER_OUTLINE_H
#define SL_CLI_RENDER_OUTLINE_H

#include "analysis/stacks/calltree.h"

#define CLI_LEAST_IN_OUTLINE 0.5 /* Per cent of all, as in perf. */

/* @indent has the lines that lead to the node. */
typedef void cli_outline_visitor(void *context, const struct sl_call_node *node,
				 const char *indent);

/* Visits the nodes under the root that have at least @least per cent of @all. */
enum sl_status cli_outline(const struct sl_calltree *tree, double least, uint64_t all,
			   cli_outline_visitor *visit, void *context, struct sl_error *err);

#endif
