/* The feature sections of a perf.data file that describe a recording and where it was made. */
#ifndef SL_CAPTURE_PERF_WRITE_FEATURES_H
#define SL_CAPTURE_PERF_WRITE_FEATURES_H

#include "capture/perf_format.h"
#include "capture/writer.h"

/* All that perf 6.1 accepts. What came later has no bearing on how a capture is read. */
#define SL_WRITTEN_ATTR_SIZE PERF_ATTR_SIZE_VER7

void sl_perf_put_attr(struct sl_buffer *out, const struct sl_perf_attr *attr);
/* Appends the body of @feature. False if it is not one that describes a recording. */
bool sl_perf_put_feature(struct sl_buffer *out, const struct sl_recording *recording,
			 enum sl_perf_feature feature);
/* A record for the data or for the feature. It says that the file is a user's. */
void sl_perf_put_build_id(struct sl_buffer *out, const char *path, const struct sl_build_id *id);

#endif
