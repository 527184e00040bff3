/* What the formats that are made from call stacks share. */
#ifndef SL_EXPORT_PICTURE_H
#define SL_EXPORT_PICTURE_H

#include <stdio.h>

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

struct sl_picture_format {
	size_t max_calls; /* The timeline's usual budget; 0 if the format has no timeline. */
	bool needs_hits;
	/* Errors in writing are left for the stream's owner to find. */
	enum sl_status (*draw)(const struct sl_picture *picture, FILE *out, struct sl_error *err);
};

enum sl_status sl_export_picture(struct sl_export *request, const struct sl_picture_format *format,
				 struct sl_error *err);

#endif
