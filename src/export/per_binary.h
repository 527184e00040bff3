/* What the formats that describe one binary share: reading counts, and choosing and naming files.
 */
#ifndef SL_EXPORT_PER_BINARY_H
#define SL_EXPORT_PER_BINARY_H

#include <stdio.h>

#include "analysis/binary.h"
#include "export/export.h"

struct sl_binary_format {
	const char *extension; /* For the files of a folder. */
	enum sl_status (*write)(const struct sl_binary_profile *binary,
				const struct sl_export *request, FILE *out, struct sl_error *err);
};

/* Writes one file; or, if the output is a folder, one in it for each binary that can have one. */
enum sl_status sl_export_binaries(struct sl_export *request, const struct sl_binary_format *format,
				  struct sl_error *err);
/* Writes at most @length bytes of a name or path, in such a way that it cannot end its line. */
void sl_export_put_text(FILE *out, const char *text, size_t length);

#endif
