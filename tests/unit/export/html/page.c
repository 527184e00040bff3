#include "export/html/page.h"

#include <stdlib.h>

#include "support/test.h"

TEST(no_text_can_end_the_script_element_of_the_data)
{
	struct sl_page page = { 0 };
	char *html;
	size_t size;
	FILE *out = open_memstream(&html, &size);

	sl_page_set(&page, "title", sl_page_text(&page, "<!--<script></script>\"\xff\n"));
	assert_ok(sl_page_write(&page, false, out, &test_error));
	assert_int_equal(fclose(out), 0);
	assert_non_null(strstr(
		html,
		">[\"title\",\"\\u003c!--\\u003cscript>\\u003c/script>\\\"\\\\xff\\\\x0a\"]\n</script>"));
	free(html);
	sl_page_free(&page);
}

TEST(a_long_text_is_cut_between_characters)
{
	struct sl_page page = { 0 };
	struct sl_buffer text = { 0 };
	json_t *cut;

	sl_buffer_printf(&text, "%299s\u20acmore", "");
	cut = sl_page_text(&page, text.data);
	assert_string_equal(json_string_value(cut) + 299, "\u20ac\u2026");
	json_decref(cut);
	sl_buffer_free(&text);
	sl_page_free(&page);
}

/* The letters are those of a source map's numbers, without their sign. */
TEST(numbers_are_packed_five_bits_to_a_letter)
{
	struct sl_page page = { 0 };

	sl_page_open_packed(&page, "cells");
	SL_PAGE_PACK(&page, 0, 31, 32, UINT64_MAX);
	sl_page_close_packed(&page);
	assert_string_equal(page.data.data, "[\"cells\",\"AfgB////////////P\"]\n");
	sl_page_free(&page);
}
