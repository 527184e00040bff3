/*
 * family.c with ten times as many instructions for each branch, so that a long run has a short
 * trace. build: -O1 -static -pthread
 */
#define COUNTED_PADDING "18"

#include "family.c" /* NOLINT(bugprone-suspicious-include) */
