/* What the formats that are made from call stacks share. */
#ifndef SL_EXPORT_PICTURE_H
#define SL_EXPORT_PICTURE_H

#include "analysis/hits.h"
#include "analysis/stacks.h"
#include "analysis/timeline.h"
#include "export/formats.h"

/* All that such a format is drawn from. */
struct sl_picture {
	struct sl_export *request;
	struct sl_stacks stacks;
	struct sl_timeline timeline;
	struct sl_hits hits;
	const char *title; /* The program's command line, or else the capture's name. */
};

enum sl_status sl_export_picture(struct sl_export *request, const struct sl_export_format *format,
				 struct sl_error *err);

#endif
