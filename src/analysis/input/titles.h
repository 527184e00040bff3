/*
 * Tells apart the functions of an image that would look alike. Each gets the first of these that
 * makes a difference, and more if that is not enough:
 *
 *	where its shortened name differs	executor<…true…>::run
 *	its parameters				put(double)
 *	its name in the debug information	largest<u32>
 *	where it is declared			helper (list.c:12)
 *	its address				helper (0x8a0)
 */
#ifndef SL_ANALYSIS_INPUT_TITLES_H
#define SL_ANALYSIS_INPUT_TITLES_H

#include "analysis/input/functions.h"

/* Changes .title and .whole_title of such functions. Call it once, when the table is finished. */
enum sl_status sl_titles_tell_apart(struct sl_functions *functions, struct sl_error *err);

#endif
