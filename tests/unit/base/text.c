#include "base/text.h"
#include "base/cpuset.h"
#include "base/parse.h"
#include "support/test.h"

TEST(sizes_and_times_are_read_as_people_write_them)
{
	uint64_t value;

	assert_ok(sl_parse_size(" 1.5 MiB\n", &value, &test_error));
	assert_int_equal(value, 1572864);
	assert_ok(sl_parse_time("0.25ms", &value, &test_error));
	assert_int_equal(value, 250000);
	assert_ok(sl_parse_number("010", &value, &test_error));
	assert_int_equal(value, 10);
	assert_ok(sl_parse_size("\u200b64\u00a0KiB\u202f", &value, &test_error));
	assert_int_equal(value, 65536);
	assert_ok(sl_parse_time(".5 \u03bcs", &value, &test_error));
	assert_int_equal(value, 500);
	assert_ok(sl_parse_time("1.5h", &value, &test_error));
	assert_int_equal(value, 5400 * SL_SECOND);
	assert_fails(sl_parse_size("4.096", &value, &test_error), "not a size");
	assert_fails(sl_parse_size("1,5M", &value, &test_error), "not a size");
	assert_fails(sl_parse_time("5", &value, &test_error), "ns, us, ms or s");
	assert_fails(sl_parse_number("-1", &value, &test_error), "not a whole number");
	assert_fails(sl_parse_size("99999999999G", &value, &test_error), "not a size");
}

TEST(cpu_lists_survive_a_round_trip)
{
	struct sl_buffer text = { 0 };
	struct sl_cpuset set;

	assert_ok(sl_cpuset_parse("143, 0-2,63 - 65,7\n", &set, &test_error));
	assert_int_equal(sl_cpuset_count(&set), 8);
	sl_cpuset_format(&set, &text);
	assert_string_equal(text.data, "0-2,7,63-65,143");
	assert_fails(sl_cpuset_parse("3-1", &set, &test_error), "not a list of CPUs");
	assert_fails(sl_cpuset_parse("1,,2", &set, &test_error), "not a list of CPUs");
	sl_buffer_free(&text);
}

TEST(escaping_keeps_text_and_defuses_the_rest)
{
	struct sl_buffer text = { 0 };

	sl_text_escape(&text, "größe→\033[0m\xff\xc2\x9b\xe2");
	assert_string_equal(text.data, "größe→\\x1b[0m\\xff\\xc2\\x9b\\xe2");
	sl_buffer_free(&text);
}

TEST(only_a_close_name_is_suggested)
{
	struct sl_suggestion suggestion = { .typed = "instrucions" };

	sl_suggest(&suggestion, "cycles");
	assert_null(suggestion.best);
	sl_suggest(&suggestion, "instruction");
	sl_suggest(&suggestion, "instructions");
	assert_string_equal(suggestion.best, "instructions");
}
