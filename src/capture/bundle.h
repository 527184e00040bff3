/*
 * A bundle is a tar file of a perf.data capture and the files of its images. docs/formats.md has
 * the layout.
 */
#ifndef SL_CAPTURE_BUNDLE_H
#define SL_CAPTURE_BUNDLE_H

#include <stdio.h>

#include "capture/capture.h"

/* Packs @capture with every part that its images have loaded. Errors of @stream stay in it. */
enum sl_status sl_bundle_write(struct sl_capture *capture, FILE *stream, struct sl_error *err);

#endif
