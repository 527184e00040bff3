/*
 * The HTML report: the files in ../page/, around the data that data.js there describes.
 *
 * The data is in JSON Lines. Each line is a path, such as "timeline.calls", and its value. A table
 * is a list of its cells, followed by its width, because Jansson is slow at many small arrays. A
 * long one continues over several lines, because Jansson needs ten times the memory of the text.
 * The longest hold only numbers, and are packed in one string: five bits to a letter of base 64,
 * the low ones first, with 32 added to all letters of a number but its last.
 */
#ifndef SL_EXPORT_HTML_PAGE_H
#define SL_EXPORT_HTML_PAGE_H

#include <stdio.h>

#include "base/bits.h"
#include "base/buffer.h"
#include "base/json.h"

/* All zeroes is an empty one. A failure is remembered until sl_page_write(). */
struct sl_page {
	struct sl_buffer data;
	char list_path[64];
	json_t *list; /* The items of the open list that are not yet in .data. */
	size_t width; /* Of its rows, or 0 if it is no table. */
	struct sl_buffer scratch;
};

/* A name or a line, with unprintable bytes spelt out, and cut if it is long. Accepts NULL. */
json_t *sl_page_text(struct sl_page *page, const char *text);
/* The same, but never cut short. */
json_t *sl_page_whole_text(struct sl_page *page, const char *text);

/* These take over the values. */
void sl_page_set(struct sl_page *page, const char *path, json_t *value);
SL_PRINTF(2, 3) void sl_page_open_list(struct sl_page *page, const char *path_format, ...);
void sl_page_add(struct sl_page *page, json_t *item);
#define SL_PAGE_ROW(page, ...) \
	sl_page_add_row(page, (json_t *[]){ __VA_ARGS__ }, SL_COUNT(((json_t *[]){ __VA_ARGS__ })))
void sl_page_add_row(struct sl_page *page, json_t *const *cells, size_t width);
void sl_page_close_list(struct sl_page *page);

void sl_page_open_packed(struct sl_page *page, const char *path);
#define SL_PAGE_PACK(page, ...) \
	sl_page_pack(page, (uint64_t[]){ __VA_ARGS__ }, SL_COUNT(((uint64_t[]){ __VA_ARGS__ })))
void sl_page_pack(struct sl_page *page, const uint64_t *numbers, size_t count);
void sl_page_close_packed(struct sl_page *page);

/* Only a page that @is_served may ask for more. Errors of @out stay in it. */
enum sl_status sl_page_write(const struct sl_page *page, bool is_served, FILE *out,
			     struct sl_error *err);
void sl_page_free(struct sl_page *page);

#endif
