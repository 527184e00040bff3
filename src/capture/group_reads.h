/*
 * With perf's modifier S, only a group's leader takes samples, and each holds the whole group's
 * counts. As in perf, it stands for one sample of each event that has counted since the last.
 */
#ifndef SL_CAPTURE_GROUP_READS_H
#define SL_CAPTURE_GROUP_READS_H

#include "capture/capture.h"

/* All zeroes is one at the start of a capture. It must see each counter's samples in order. */
struct sl_group_walk {
	struct sl_map previous; /* Each counter's last value. */
	size_t next;		/* The member of the present sample; 0 between samples. */
};

static inline bool sl_sample_reads_group(const struct sl_sample *sample)
{
	return sample->counts.count && sample->read_format & PERF_FORMAT_GROUP &&
	       sample->read_format & PERF_FORMAT_ID;
}

/* Sets the event and period of @sample to its next member's. After the last, .next is 0 again. */
enum sl_status sl_group_walk_next(struct sl_group_walk *walk, const struct sl_capture *capture,
				  struct sl_sample *sample, struct sl_error *err);

#endif
