/*
 * A capture's SPE records, as its samples.
 *
 * The records stay in the file. They go into the sample index like any others, at positions of
 * their own, and are decoded again as they are read: by their shapes (arch/spe_shapes.h) if they
 * can be. Decoding keeps no state from one record to the next, so any thread can index any piece.
 *
 * Each record is one sample of SPE's event. A sample reader repeats it for each miss that it had.
 */
#ifndef SL_CAPTURE_SPE_SAMPLES_H
#define SL_CAPTURE_SPE_SAMPLES_H

#include "arch/spe_shapes.h"
#include "capture/capture.h"

#define SL_SPE_POSITION	       SL_BIT64(63) /* Set in the position of every record. */
#define SL_SPE_SAMPLE_WORDS    4	    /* A frame, and an entry of a branch stack. */
#define SL_SPE_POSITION_PIECE  SL_BITS64(62, 39)
#define SL_SPE_POSITION_OFFSET SL_BITS64(38, 0)

#define SL_SPE_MISSES \
	(SL_SPE_L1D_MISS | SL_SPE_TLB_MISS | SL_SPE_MISPREDICTED | SL_SPE_LLC_MISS | SL_SPE_REMOTE)

/* Once, first. Records will be samples of @event, or of a new one if the capture lacks that. */
enum sl_status sl_spe_add_events(struct sl_capture *capture, size_t event, uint64_t period,
				 struct sl_error *err);
/* spe_index.c. Add pieces, and then index them together, once the capture's clock is set. */
enum sl_status sl_spe_add_piece(struct sl_capture *capture, struct sl_spe_piece piece,
				struct sl_error *err);
enum sl_status sl_spe_index(struct sl_capture *capture, struct sl_error *err);

/* As a format's .read_sample and .skip_sample. */
bool sl_spe_read_sample(const struct sl_capture *capture, struct sl_record_span *span,
			struct sl_sample *sample, uint64_t *frames);
bool sl_spe_skip_sample(const struct sl_capture *capture, struct sl_record_span *span,
			uint64_t *time);

static inline bool sl_spe_is_dated(const struct sl_capture *capture,
				   const struct sl_spe_record *record)
{
	return capture->clock.known && sl_spe_has(record, SL_SPE_TIMESTAMP);
}

/* No sample is at the end of time, so that a finished capture shows them all. */
static inline uint64_t sl_spe_time_of(const struct sl_capture *capture,
				      const struct sl_spe_piece *piece,
				      const struct sl_spe_record *record)
{
	uint64_t time = piece->time;

	if (sl_spe_is_dated(capture, record))
		time = sl_trace_clock_time(&capture->clock, record->values[SL_SPE_TIMESTAMP]);
	return SL_MIN(time, SL_END_OF_TIME - 1);
}

/* Takes the first of *@misses, which are some of SL_SPE_MISSES, and returns its event. */
static inline uint32_t sl_spe_take_miss(const struct sl_capture *capture, uint32_t *misses)
{
	const uint32_t before = (*misses - 1) & ~*misses;

	*misses &= *misses - 1;
	return capture->spe.first_miss + (uint32_t)__builtin_popcount(before & SL_SPE_MISSES);
}

/* The sample that @record of @piece stands for. @frames has room for SL_SPE_SAMPLE_WORDS. */
void sl_spe_make_sample(const struct sl_capture *capture, const struct sl_spe_piece *piece,
			const struct sl_spe_record *record, struct sl_sample *sample,
			uint64_t *frames);

#endif
