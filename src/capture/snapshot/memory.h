/* What the cores of a snapshot folder see: the dumps that their .ini files name. */
#ifndef SL_CAPTURE_SNAPSHOT_MEMORY_H
#define SL_CAPTURE_SNAPSHOT_MEMORY_H

#include "base/ini.h"
#include "capture/capture.h"

/* @ini is the file of a core, and @index its place among the cores. --image covers its dumps. */
enum sl_status sl_snapshot_map_dumps(struct sl_capture *capture, const char *folder,
				     const struct sl_ini *ini, int32_t index,
				     const struct sl_read_options *options, struct sl_error *err);
/* Once the capture's system is settled. */
void sl_snapshot_give_memory(const struct sl_capture *capture, int32_t index,
			     struct sl_captured_tracer *tracer);

#endif
