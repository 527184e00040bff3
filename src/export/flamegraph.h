/* The differential flame graph, which diff writes. */
#ifndef SL_EXPORT_FLAMEGRAPH_H
#define SL_EXPORT_FLAMEGRAPH_H

#include "analysis/queries/diff.h"
#include "export/export.h"

/* Draws the later stacks, coloured by what changed. Only the input and output of @request count. */
enum sl_status sl_export_flamegraph_of_diff(struct sl_export *request,
					    const struct sl_event_diff *event,
					    struct sl_error *err);

#endif
