/* A device tree's caches, TLBs, predictors and PMUs. docs/boards.md lists the properties. */
#ifndef SL_SOC_COUNTING_TREE_H
#define SL_SOC_COUNTING_TREE_H

#include "arch/tree.h"

/* Fills in platform->counting. The CPUs and their clusters must be known. */
enum sl_status sl_read_counting(struct sl_platform *platform, struct sl_error *err);
/* For cores that have been made all alike: PMUs that were named after the old ones become one. */
void sl_unite_core_pmus(struct sl_counting *counting);
void sl_counting_free(struct sl_counting *counting);

#endif
