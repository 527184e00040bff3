/* What the formats that describe one binary share: its counts, and the names of files. */
#ifndef SL_EXPORT_PER_BINARY_H
#define SL_EXPORT_PER_BINARY_H

#include "analysis/source/binary.h"
#include "export/formats.h"

/* Writes one file; or, if the output is a folder, one in it for each binary that can have one. */
enum sl_status sl_export_binaries(struct sl_export *request, const struct sl_export_format *format,
				  struct sl_error *err);
/* Writes at most @length bytes of a name or path, in such a way that it cannot end its line. */
void sl_export_put_text(FILE *out, const char *text, size_t length);

#endif
