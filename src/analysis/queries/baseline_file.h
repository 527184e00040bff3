/* A baseline as JSON. docs/formats.md has the keys. */
#ifndef SL_ANALYSIS_QUERIES_BASELINE_FILE_H
#define SL_ANALYSIS_QUERIES_BASELINE_FILE_H

#include "analysis/queries/baseline.h"

/* Fills in all the rest of @baseline from the bytes of its capture. */
enum sl_status sl_baseline_parse(struct sl_baseline *baseline, struct sl_error *err);
/*
 * Each event must have been counted. The functions are sorted, and each gets a line, so version
 * control shows which of them changed. Errors in writing are left for the stream's owner to find.
 */
enum sl_status sl_baseline_write(struct sl_baseline *baseline, FILE *out, struct sl_error *err);

#endif
