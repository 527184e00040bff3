/*
 * The merger decodes a capture's trace a little at a time, and gives out all its streams in one
 * order of time. Sinks fill side by side, so each has a decoder of its own, and the one that is
 * furthest behind is fed next. What comes out waits in its stream's queue until it is due. Given
 * more threads, it has them decode ahead (read_ahead.h).
 */
#ifndef SL_ANALYSIS_CURSOR_MERGER_H
#define SL_ANALYSIS_CURSOR_MERGER_H

#include "analysis/cursor/item.h"
#include "analysis/input/account.h"
#include "analysis/input/input.h"
#include "analysis/input/threads.h"
#include "arch/witness.h"

struct sl_merger;

enum sl_path_form {
	SL_PATH_IN_RANGES,
	SL_PATH_IN_CYCLES, /* Ranges, each with its cycles. */
	SL_PATH_IN_STRIDES,
};

/* Of @input's selection it heeds only the end, past which it stops decoding. */
enum sl_status sl_merger_new(struct sl_capture *capture, const struct sl_input *input,
			     struct sl_threads *threads, enum sl_path_form form,
			     struct sl_merger **merger, struct sl_error *err);
/* Accepts NULL. The regions of its ranges live until then. */
void sl_merger_free(struct sl_merger *merger);

/* Ranges or a trace event, which the caller may change; or NULL. Valid until the next call. */
enum sl_status sl_merger_next(struct sl_merger *merger, struct sl_item **item,
			      struct sl_error *err);
/* Starts again at or before @time. */
enum sl_status sl_merger_seek(struct sl_merger *merger, uint64_t time, struct sl_error *err);
/* Starts again at the fragments that the checkpoint ended, or the first after them. */
void sl_merger_skip_to(struct sl_merger *merger, struct sl_checkpoint checkpoint);
/* Takes in the pieces that have been added to the capture. */
enum sl_status sl_merger_update(struct sl_merger *merger, struct sl_error *err);

/* Whether it has decoded every piece, each once. Only then are its figures the capture's. */
bool sl_merger_saw_all(const struct sl_merger *merger);
/* These two end the walk. The first tells whether what it did decode had any. */
bool sl_merger_saw_gaps(struct sl_merger *merger);
enum sl_status sl_merger_account(struct sl_merger *merger, struct sl_account *account,
				 struct sl_error *err);

#endif
