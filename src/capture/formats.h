/* Every format that can be read. X(name) stands for "sl_name_format"; the first to fit is used. */
#ifndef SL_CAPTURE_FORMATS_H
#define SL_CAPTURE_FORMATS_H

#include "capture/capture.h"

#define SL_CAPTURE_FORMATS(X) \
	X(raw_spe) X(raw) X(perf) X(bundle) X(profile) X(snapshot) X(apc) X(baseline)

#define SL_DECLARE_FORMAT(name) extern const struct sl_capture_format sl_##name##_format;
SL_CAPTURE_FORMATS(SL_DECLARE_FORMAT)

#endif
