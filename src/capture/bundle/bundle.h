/*
 * A bundle is a tar file of a perf.data capture and the files of its images. docs/formats.md has
 * the layout.
 *
 * Nothing is unpacked. The reader maps the tar file, lists its members by name, gives the capture's
 * member to the perf.data reader, and points each image at the members that hold its parts. A
 * member's name is never used as a path, so a bundle cannot reach other files.
 */
#ifndef SL_CAPTURE_BUNDLE_BUNDLE_H
#define SL_CAPTURE_BUNDLE_BUNDLE_H

#include <stdio.h>

#include "capture/capture.h"

/* Packs @capture with every part that its images have loaded. Errors of @stream stay in it. */
enum sl_status sl_bundle_write(struct sl_capture *capture, FILE *stream, struct sl_error *err);

#endif
