/*
 * Device trees from one line: chains such as "etm0>funnel0>etr0 etm1>funnel0". A device is one of
 * the kinds in sketch.c and a number; "etb0/2048" gives it RAM. A tracer's number is its CPU, and
 * "cpu3" is a CPU with none. Ports are numbered in the order of their mention.
 */
#ifndef SL_TESTS_SOC_SKETCH_H
#define SL_TESTS_SOC_SKETCH_H

#include "soc/soc.h"
#include "support/test.h"

/* @board is a sketch, or the name of a built-in board. */
enum sl_status sketch_load(const char *board, struct sl_platform *platform);

#endif
