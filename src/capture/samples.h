/* Reads a capture's samples one at a time, with any copies of stacks turned into frames. */
#ifndef SL_CAPTURE_SAMPLES_H
#define SL_CAPTURE_SAMPLES_H

#include "capture/capture.h"

struct sl_sample_reader;

enum sl_sample_order {
	SL_STORED_ORDER, /* The faster one. It follows time only within one ring. */
	SL_TIME_ORDER,	 /* Samples of the same time keep their stored order. */
};

/* @capture must outlive the reader. Any number of readers may share it. */
enum sl_status sl_sample_reader_new(const struct sl_capture *capture, enum sl_sample_order order,
				    struct sl_sample_reader **out, struct sl_error *err);
/* From now on, SPE's records are not repeated for their misses. */
void sl_sample_reader_ignore_misses(struct sl_sample_reader *reader);
/* *@sample is valid until the next call. It is NULL when there are no more for now. */
enum sl_status sl_sample_reader_next(struct sl_sample_reader *reader,
				     const struct sl_sample **sample, struct sl_error *err);
/* In time order: the next sample will be the first at or after @time. */
void sl_sample_reader_seek(struct sl_sample_reader *reader, uint64_t time);
/* Accepts NULL. */
void sl_sample_reader_free(struct sl_sample_reader *reader);

#endif
