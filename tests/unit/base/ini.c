#include "base/ini.h"

#include <stdio.h>

#include "support/test.h"

static struct sl_ini read_text(const char *text, size_t size)
{
	FILE *file = fopen("a.ini", "w");
	struct sl_inputs inputs = { 0 };
	struct sl_ini ini;

	assert_non_null(file);
	assert_int_equal(fwrite(text, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
	assert_ok(sl_ini_read(&inputs, "a.ini", &ini, &test_error));
	sl_inputs_free(&inputs);
	return ini;
}

static void assert_value(const char *text, const char *key, const char *wanted)
{
	struct sl_ini ini = read_text(text, strlen(text));

	assert_string_equal(sl_ini_text(&ini, "s", key, "(absent)"), wanted);
	sl_ini_free(&ini);
}

TEST(quotes_and_comments_are_no_part_of_a_value)
{
	assert_value("[s]\nk = a b ; c", "k", "a b");
	assert_value("[s]\nk = a#b;c # d", "k", "a#b;c");
	assert_value("[s]\nk = \"it's ; a\" # \"b\"", "k", "it's ; a");
	assert_value("[s]\nk = \u201ca\u201d;b", "k", "a");
	assert_value("[s]\nk = caf\xe9\u00a0", "k", "caf\xe9");
	assert_value("[s]\nk = ; a", "k", "(absent)");
	assert_value("[s]\n#k = a\n;k = b", "k", "(absent)");
}

TEST(a_key_ends_at_an_equals_sign_or_else_at_a_colon)
{
	assert_value("[s]\nk(id:4) = C:\\a=b", "k(id:4)", "C:\\a=b");
	assert_value("[s]\nk: C:\\a", "k", "C:\\a");
}

TEST(an_indented_line_does_not_continue_the_one_before)
{
	assert_value("\ufeff [ s ]\r  j = a\r\n\tk = b\n", "k", "b");
}

TEST(a_line_of_any_length_is_read_whole)
{
	char text[1100], value[500] = "";

	for (size_t size = 1; size < sizeof(value); size++) {
		value[size - 1] = 'x';
		snprintf(text, sizeof(text), "[s]\nk=%s\nj=a", value);
		assert_value(text, "k", value);
		assert_value(text, "j", "a");
		snprintf(text, sizeof(text), "[s]\n;%sk=wrong\nk=%*s", value, (int)size, "a");
		assert_value(text, "k", "a");
	}
}

TEST(utf16_is_read_in_either_byte_order)
{
	static const char texts[][9] = { "\xff\xfek\0=\0\xe9\0", "\xfe\xff\0k\0=\0\xe9" };

	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		struct sl_ini ini = read_text(texts[i], sizeof(texts[i]) - 1);

		assert_string_equal(sl_ini_text(&ini, "", "k", ""), "\u00e9");
		sl_ini_free(&ini);
	}
}
