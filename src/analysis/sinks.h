/*
 * Which of a capture's fragments can be decoded side by side. Captures seldom say which sink a
 * fragment came from, but streams that share a sink show up in the same fragments.
 */
#ifndef SL_ANALYSIS_SINKS_H
#define SL_ANALYSIS_SINKS_H

#include "capture/capture.h"

#define SL_MAX_PIECE_LISTS 256 /* More sinks than this share lists. */

typedef SL_VEC(struct sl_trace_piece) sl_piece_list;

/* Deals out the pieces, in their order, so that all of a stream is in one list. Some stay empty. */
enum sl_status sl_sort_by_sink(const struct sl_capture *capture,
			       sl_piece_list lists[SL_MAX_PIECE_LISTS], struct sl_error *err);

#endif
