/* The fixed parts of the HTML report, from the files in page/. */
#ifndef SL_EXPORT_PAGE_H
#define SL_EXPORT_PAGE_H

#include <stdio.h>

/* @data is JSON, as page/common.js describes it, with no "<" in it. */
void sl_page_write(FILE *out, const char *data, size_t size);

#endif
