/* What the formats that are made from call stacks share. */
#ifndef SL_EXPORT_PICTURE_H
#define SL_EXPORT_PICTURE_H

#include "analysis/profile/profile.h"
#include "analysis/queries/timeline.h"
#include "analysis/stacks/stacks.h"
#include "export/formats.h"

/* All that such a format is drawn from. */
struct sl_picture {
	struct sl_export *request;
	struct sl_analysis analysis;
	struct sl_stacks stacks;
	struct sl_timeline timeline;
	struct sl_profile profile; /* For its hits, if the format has listings. */
	const char *title;	   /* The program's name, or else the capture's. */
	char program[NAME_MAX + 1];
};

/* Sets up what @format needs, by the weight of @event. Free @picture even if this fails. */
enum sl_status sl_picture_init(struct sl_picture *picture, struct sl_export *request,
			       const struct sl_export_format *format, const char *event,
			       struct sl_error *err);
/* Reads the request's input; or the captures that @earlier has kept, unless that is NULL. */
enum sl_status sl_picture_read(struct sl_picture *picture, const struct sl_picture *earlier,
			       struct sl_error *err);
/* Accepts all zeroes. */
void sl_picture_free(struct sl_picture *picture);

enum sl_status sl_export_picture(struct sl_export *request, const struct sl_export_format *format,
				 struct sl_error *err);

#endif
