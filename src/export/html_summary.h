/* The HTML report's summary: where the capture was made, its totals, and what it lost. */
#ifndef SL_EXPORT_HTML_SUMMARY_H
#define SL_EXPORT_HTML_SUMMARY_H

#include "export/page.h"
#include "export/picture.h"

/* @functions is how many ran, or were sampled. */
void sl_html_summary(struct sl_page *page, const struct sl_picture *picture, size_t functions);

#endif
