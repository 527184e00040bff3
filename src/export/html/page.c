#include "export/html/page.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

#define MAX_TEXT       300 /* Bytes. */
#define CELLS_PER_LINE 1024

#define FILE_TEXT(name) ".incbin \"" SL_PAGE_FOLDER name "\"\n"

/* clang-format off */
__asm__(".pushsection .rodata.sl_page, \"a\"\n"
	"sl_page_style:\n" FILE_TEXT("style.css") ".byte 0\n"
	"sl_page_body:\n" FILE_TEXT("body.html") ".byte 0\n"
	"sl_page_script:\n" FILE_TEXT("data.js") FILE_TEXT("common.js") FILE_TEXT("state.js")
	FILE_TEXT("tree.js") FILE_TEXT("scope.js") FILE_TEXT("grid.js") FILE_TEXT("flame.js")
	FILE_TEXT("functions.js") FILE_TEXT("details.js") FILE_TEXT("lengths.js")
	FILE_TEXT("strip.js") FILE_TEXT("tracks.js") FILE_TEXT("timeline.js") FILE_TEXT("summary.js")
	FILE_TEXT("topology.js") FILE_TEXT("main.js") ".byte 0\n"
	".popsection");
/* clang-format on */
extern const char sl_page_style[], sl_page_body[], sl_page_script[];

static json_t *text_within(struct sl_page *page, const char *text, size_t size)
{
	struct sl_buffer *safe = &page->scratch;

	sl_buffer_clear(safe);
	sl_text_escape(safe, text ? text : "");
	while (size < safe->size && (safe->data[size] & 0xc0) == 0x80)
		size++;
	if (size < safe->size) {
		safe->size = size;
		sl_buffer_printf(safe, "…");
	}
	return safe->failed ? NULL : json_stringn_nocheck(sl_buffer_text(safe), safe->size);
}

json_t *sl_page_text(struct sl_page *page, const char *text)
{
	return text_within(page, text, MAX_TEXT);
}

json_t *sl_page_whole_text(struct sl_page *page, const char *text)
{
	return text_within(page, text, SIZE_MAX);
}

static int add_json(const char *json, size_t size, void *data)
{
	sl_buffer_add(data, json, size);
	return 0;
}

static void add_line(struct sl_page *page, json_t *line)
{
	if (json_dump_callback(line, add_json, &page->data, JSON_COMPACT) != 0)
		page->data.failed = true;
	sl_buffer_add(&page->data, "\n", 1);
	json_decref(line);
}

void sl_page_set(struct sl_page *page, const char *path, json_t *value)
{
	add_line(page, json_pack("[so]", path, value));
}

void sl_page_open_list(struct sl_page *page, const char *path_format, ...)
{
	va_list values;

	va_start(values, path_format);
	vsnprintf(page->list_path, sizeof(page->list_path), path_format, values);
	va_end(values);
	page->width = 0;
	page->list = json_array();
}

void sl_page_add(struct sl_page *page, json_t *item)
{
	sl_json_append(&page->list, item);
}

void sl_page_add_row(struct sl_page *page, json_t *const *cells, size_t width)
{
	if (json_array_size(page->list) >= CELLS_PER_LINE) {
		sl_page_close_list(page);
		page->list = json_array();
	}
	page->width = width;
	for (size_t i = 0; i < width; i++)
		sl_page_add(page, cells[i]);
}

void sl_page_close_list(struct sl_page *page)
{
	add_line(page, json_pack("[soi]", page->list_path, page->list, (int)page->width));
	page->list = NULL;
}

void sl_page_open_packed(struct sl_page *page, const char *path)
{
	sl_buffer_printf(&page->data, "[\"%s\",\"", path);
}

void sl_page_pack(struct sl_page *page, const uint64_t *numbers, size_t count)
{
	static const char letters[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	char text[256];
	size_t size = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t rest = numbers[i];

		for (; rest >= 32; rest /= 32)
			text[size++] = letters[32 + rest % 32];
		text[size++] = letters[rest];
		if (i + 1 == count || size > sizeof(text) / 2) {
			sl_buffer_add(&page->data, text, size);
			size = 0;
		}
	}
}

void sl_page_close_packed(struct sl_page *page)
{
	sl_buffer_printf(&page->data, "\"]\n");
}

/* JSON has "<" only inside strings. Without it, nothing can end the data's script element. */
static void write_data(const char *json, FILE *out)
{
	for (const char *less; (less = strchr(json, '<')); json = less + 1) {
		fwrite(json, 1, (size_t)(less - json), out);
		fputs("\\u003c", out);
	}
	fputs(json, out);
}

enum sl_status sl_page_write(const struct sl_page *page, bool is_served, FILE *out,
			     struct sl_error *err)
{
	SL_TRY(sl_buffer_check(&page->data, err));
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'unsafe-inline'%s\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n"
		"<title>Sightline</title>\n<style>\n%s</style>\n%s"
		"<script id=\"data\" type=\"application/jsonl\">",
		is_served ? "; connect-src 'self'; img-src data:" : "; img-src data:",
		sl_page_style, sl_page_body);
	write_data(sl_buffer_text(&page->data), out);
	fprintf(out, "</script>\n<script>\n%s</script>\n</html>\n", sl_page_script);
	return SL_OK;
}

void sl_page_free(struct sl_page *page)
{
	sl_buffer_free(&page->data);
	sl_buffer_free(&page->scratch);
}
