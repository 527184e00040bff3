#include "export/page.h"

#define FILE_TEXT(name) ".incbin \"" SL_PAGE_FOLDER name "\"\n"

/* clang-format off */
__asm__(".pushsection .rodata.sl_page, \"a\"\n"
	"sl_page_style:\n" FILE_TEXT("style.css") ".byte 0\n"
	"sl_page_body:\n" FILE_TEXT("body.html") ".byte 0\n"
	"sl_page_script:\n" FILE_TEXT("common.js") FILE_TEXT("flame.js") FILE_TEXT("functions.js")
	FILE_TEXT("timeline.js") FILE_TEXT("topology.js") FILE_TEXT("main.js") ".byte 0\n"
	".popsection");
/* clang-format on */
extern const char sl_page_style[], sl_page_body[], sl_page_script[];

void sl_page_write(FILE *out, const char *data, size_t size)
{
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>Sightline</title>\n<style>\n%s</style>\n%s"
		"<script id=\"data\" type=\"application/json\">",
		sl_page_style, sl_page_body);
	fwrite(data, 1, size, out);
	fprintf(out, "</script>\n<script>\n%s</script>\n</html>\n", sl_page_script);
}
