/* Every AUX kind that can be read. X(name) stands for "sl_name_reader", in the folder "name". */
#ifndef SL_CAPTURE_PERF_AUX_KINDS_H
#define SL_CAPTURE_PERF_AUX_KINDS_H

#include "capture/perf/reader.h"

#define SL_AUX_KIND_READERS(X) X(cs_etm) X(arm_spe)

#define SL_DECLARE_AUX_KIND_READER(name) extern const struct sl_aux_kind_reader sl_##name##_reader;
SL_AUX_KIND_READERS(SL_DECLARE_AUX_KIND_READER)

#endif
