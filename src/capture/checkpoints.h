/*
 * What lets a reader skip trace, as facts: the checkpoints at which it can start, and what each
 * tracer sent in all. Only a virtual board states them, of a whole trace.
 */
#ifndef SL_CAPTURE_CHECKPOINTS_H
#define SL_CAPTURE_CHECKPOINTS_H

#include "arch/witness.h"
#include "capture/capture.h"

struct sl_fact_value {
	char text[128];
};

/* The values of SL_FACT_CHECKPOINT and SL_FACT_TRACED. */
struct sl_fact_value sl_checkpoint_format(const struct sl_checkpoint *checkpoint);
struct sl_fact_value sl_traced_format(int cpu, int sink, const struct sl_stream_account *sent);

/*
 * Whether a walk that skips trace finds what a whole one would: the capture has checkpoints, it is
 * finished and has lost nothing, and all of its code can be read. This loads its images.
 */
enum sl_status sl_capture_can_skip(const struct sl_capture *capture, bool *can,
				   struct sl_error *err);
/* The last checkpoint that is over before @time, or the one @back before that; else all zeroes. */
struct sl_checkpoint sl_checkpoint_before(const struct sl_capture *capture, uint64_t time,
					  size_t back);
/* What decoding would find in each stream, by the board's word. False if that does not add up. */
bool sl_capture_traced(const struct sl_capture *capture, struct sl_stream_account *streams);
/* The same number for all CPUs whose trace went to one sink; -1 if the board has not stated it. */
int64_t sl_capture_sink_of(const struct sl_capture *capture, int32_t cpu);

#endif
