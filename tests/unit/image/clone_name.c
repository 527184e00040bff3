#include "image/clone_name.h"

#include "image/symbols.h"
#include "support/test.h"

static bool finds(const char *typed, const char *linked)
{
	return sl_symbols_goes_by(&(struct sl_symbols){ 0 }, &(struct sl_symbol){ .name = linked },
				  typed);
}

TEST(a_name_finds_its_clones_and_parts)
{
	assert_true(finds("scale", "scale.constprop.0.isra.0"));
	assert_true(finds("scale", "scale.llvm.1234567"));
	assert_true(finds("scale", "scale.3"));
	assert_true(finds("scale.isra.0", "scale.isra.0.cold"));
	assert_true(finds("runtime.futex", "runtime.futex.abi0"));
	assert_true(finds("ns::f", "_ZN2ns1fEi.isra.0"));
	assert_true(finds("ns::f(int)", "_ZN2ns1fEi.part.0"));
	assert_true(finds("a::b", "_ZN1a1b17h0123456789abcdefE.llvm.42"));
}

TEST(other_names_with_dots_are_no_clones)
{
	assert_false(finds("main", "main.main"));
	assert_false(finds("main.f", "main.f.func1"));
	assert_false(finds("main.f.func1", "main.f.func1.2"));
	assert_false(finds("work", "work._omp_fn.0"));
	assert_false(finds("scale.isra.0", "scale.isra.01"));
	assert_false(finds("scale.isra.0", "scale"));
}

TEST(only_what_is_jumped_to_is_a_cold_part)
{
	assert_true(sl_is_cold_part("f.cold"));
	assert_true(sl_is_cold_part("f.isra.0.cold.1"));
	assert_false(sl_is_cold_part("f.part.0"));
	assert_false(sl_is_cold_part("pkg.cold.Start"));
}
