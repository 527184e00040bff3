/* The feature sections of a perf.data file that describe a recording and where it was made. */
#ifndef SL_CAPTURE_PERF_WRITE_FEATURES_H
#define SL_CAPTURE_PERF_WRITE_FEATURES_H

#include "capture/perf/format.h"
#include "capture/writer.h"

uint32_t sl_perf_attr_size(const struct sl_recording *recording);
void sl_perf_put_attr(struct sl_buffer *out, const struct sl_recording *recording,
		      const struct sl_perf_attr *attr);
/* Appends the body of @feature. False if the recording has no such feature. */
bool sl_perf_put_feature(struct sl_buffer *out, const struct sl_recording *recording,
			 enum sl_perf_feature feature);
/* A record for the data or for the feature. */
void sl_perf_put_build_id(struct sl_buffer *out, const char *path, const struct sl_build_id *id,
			  uint16_t cpu_mode);

#endif
