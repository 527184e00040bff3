/* Every format, in the order of --help. X(name) stands for "sl_export_name". */
#ifndef SL_EXPORT_FORMATS_H
#define SL_EXPORT_FORMATS_H

#include "export/export.h"

/* clang-format off */
#define SL_EXPORT_FORMATS(X) \
	/* For people */ \
	X(html) X(flamegraph) X(folded) X(perfetto) X(pprof) X(callgrind) \
	/* For compilers and coverage */ \
	X(llvm_prof) X(gcc_afdo) X(autofdo) X(bolt) X(lcov) \
	/* For diff */ \
	X(baseline) \
	/* Captures */ \
	X(perf_brstack) \
	X(profile) \
	X(bundle) \
	X(snapshot)
/* clang-format on */

#define SL_DECLARE_EXPORT(name) extern const struct sl_export_format sl_export_##name;
SL_EXPORT_FORMATS(SL_DECLARE_EXPORT)

#endif
