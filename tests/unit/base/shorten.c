#include "base/shorten.h"

#include "support/test.h"

static void assert_shortened(const char *name, size_t width, const char *expected)
{
	struct sl_buffer text = { 0 };

	sl_shorten(&text, name, width);
	assert_string_equal(sl_buffer_text(&text), expected);
	assert_true(sl_name_width(expected) <= width);
	sl_buffer_free(&text);
}

TEST(a_name_loses_its_template_arguments_first)
{
	assert_shortened("map<a<b>, c>::find", 18, "map<a<b>, c>::find");
	assert_shortened("map<a<b>, c>::find", 17, "map<…>::find");
	assert_shortened("map<a<b>, c>::operator<< <int>", 24, "map<…>::operator<< <…>");
	assert_shortened("pointer<element>::operator->", 24, "pointer<…>::operator->");
	assert_shortened("<a::B<fn() -> u8> as C>::go", 20, "<a::B<…> as C>::go");
}

TEST(a_name_then_loses_its_middle_but_no_part_of_a_character)
{
	assert_shortened("abcdefghijklmnop", 10, "abc…klmnop");
	assert_shortened("ééééééé", 7, "ééééééé");
	assert_shortened("ééééééé", 4, "é…éé");
	assert_shortened("abc", 1, "…");
	assert_shortened("never<closed", 8, "never<…");
}
