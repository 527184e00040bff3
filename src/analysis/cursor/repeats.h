/*
 * Telling old trace that Linux delivered again from a program that did the same thing twice. Only
 * a timestamp can, and only on a board whose clock runs: firmware often leaves it stopped.
 */
#ifndef SL_ANALYSIS_CURSOR_REPEATS_H
#define SL_ANALYSIS_CURSOR_REPEATS_H

#include "capture/capture.h"

/* Makes a loss of each of the capture's repeats that is old trace, and empties that list. */
enum sl_status sl_drop_stale_repeats(struct sl_capture *capture, struct sl_error *err);

#endif
