/*
 * The page, as a file and as the answers of a server.
 *
 * Its data is a sheet (sheet.h) for each weight of the capture, and the same for a baseline. A file
 * holds all that it ever will. A served page starts with the same sheets, less their listings, and
 * asks for more: the answer is a sheet of a shorter time, in the same shapes.
 */
#ifndef SL_EXPORT_HTML_HTML_H
#define SL_EXPORT_HTML_HTML_H

#include "export/export.h"

struct sl_html;

/* What a served page asks for. It uses the page's numbers and times. */
struct sl_html_question {
	uint64_t sheet;
	uint64_t from, until; /* If .until is 0, the whole time. */
	uint64_t thread;      /* Plus one, or 0 for all. */
	uint64_t function;    /* Plus one, for its listing; or 0 for the stacks and the timeline. */
};

/* Reads the request's input. The request must outlive the result. */
enum sl_status sl_html_new(struct sl_export *request, bool is_served, struct sl_html **made,
			   struct sl_error *err);
/* Accepts NULL. */
void sl_html_free(struct sl_html *html);

const struct sl_account *sl_html_account(const struct sl_html *html);
/* Errors of @out stay in it. */
enum sl_status sl_html_write(const struct sl_html *html, FILE *out, struct sl_error *err);
/* Gives lines of data in @answer, which the caller frees. */
enum sl_status sl_html_answer(struct sl_html *html, const struct sl_html_question *question,
			      struct sl_buffer *answer, struct sl_error *err);

#endif
