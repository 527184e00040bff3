#include "image/symbols.h"

#include "support/test.h"

static void add(struct sl_symbols *symbols, uint64_t offset, uint64_t size, const char *name,
		enum sl_symbol_kind kind)
{
	assert_true(sl_symbols_add(symbols, (struct sl_symbol){ offset, size, name, kind }));
}

TEST(an_address_is_shown_by_its_plainest_name_and_found_by_any)
{
	struct sl_symbols symbols = { 0 };

	add(&symbols, 16, 16, "__libc_malloc", SL_SYMBOL_GLOBAL);
	add(&symbols, 16, 16, "malloc", SL_SYMBOL_WEAK);
	add(&symbols, 24, 99, "retry", SL_SYMBOL_LABEL);
	add(&symbols, 40, 99, "label", SL_SYMBOL_LABEL);
	add(&symbols, 48, 4, "next", SL_SYMBOL_LOCAL);
	assert_true(sl_symbols_sort(&symbols));
	assert_string_equal(sl_symbols_at(&symbols, 28)->name, "malloc");
	assert_null(sl_symbols_at(&symbols, 32));
	assert_int_equal(sl_symbols_at(&symbols, 40)->size, 8);
	assert_int_equal(sl_symbols_named(&symbols, "__libc_malloc", NULL)->offset, 16);
	assert_int_equal(sl_symbols_named(&symbols, "retry", NULL)->offset, 24);
	assert_true(sl_symbols_goes_by(&symbols, sl_symbols_at(&symbols, 16), "__libc_malloc"));
	assert_false(sl_symbols_goes_by(&symbols, sl_symbols_at(&symbols, 16), "retry"));
	assert_false(sl_symbols_goes_by(&symbols, sl_symbols_at(&symbols, 48), "__libc_malloc"));
	sl_symbols_free(&symbols);
}

TEST(overloads_are_found_together_or_by_their_parameters)
{
	struct sl_symbols symbols = { 0 };
	const struct sl_symbol *found;

	add(&symbols, 0, 4, "_ZN1a1fEi", SL_SYMBOL_GLOBAL);
	add(&symbols, 4, 4, "_ZN1a1fEd", SL_SYMBOL_GLOBAL);
	assert_true(sl_symbols_sort(&symbols));
	found = sl_symbols_named(&symbols, "a::f", sl_symbols_named(&symbols, "a::f", NULL));
	assert_int_equal(found->offset, 4);
	assert_null(sl_symbols_named(&symbols, "a::f", found));
	assert_ptr_equal(sl_symbols_named(&symbols, "a::f(double)", NULL), found);
	sl_symbols_free(&symbols);
}

TEST(a_templates_instances_are_found_together_or_by_their_arguments)
{
	struct sl_symbols symbols = { 0 };
	const struct sl_symbol *found;

	add(&symbols, 0, 4, "_ZN1a1fIiEEvT_", SL_SYMBOL_WEAK);
	add(&symbols, 4, 4, "_ZN1a1fIdEEvT_", SL_SYMBOL_WEAK);
	add(&symbols, 8, 4, "_ZN1a1fIiE1gIiEEvT_", SL_SYMBOL_WEAK); /* a::f<int>::g<int> */
	assert_true(sl_symbols_sort(&symbols));
	found = sl_symbols_named(&symbols, "a::f", sl_symbols_named(&symbols, "a::f", NULL));
	assert_int_equal(found->offset, 4);
	assert_null(sl_symbols_named(&symbols, "a::f", found));
	assert_ptr_equal(sl_symbols_named(&symbols, "a::f<double>", NULL), found);
	sl_symbols_free(&symbols);
}

TEST(any_list_of_arguments_and_any_tag_may_be_left_out)
{
	static const struct {
		const char *linked, *typed;
		bool agrees;
	} cases[] = {
		{ "_ZNSt6vectorIiSaIiEE5clearEv", "std::vector::clear", true },
		{ "_ZNSt6vectorIiSaIiEE5clearEv", "std::vector::clear()", true },
		{ "_ZNSt6vectorIiSaIiEE5clearEv@plt", "std::vector::clear@plt", true },
		{ "_ZNSt6vectorIiSaIiEE5clearEv@plt", "std::vector::clear", false },
		{ "_ZNSt6vectorIiSaIiEE5clearEv", "std::vector", false },
		{ "_ZNSt6vectorIiSaIiEE5clearEv", "std::vector<char>::clear", false },
		{ "_ZN1a1fIiE1gIiEEvT_", "a::f::g<int>", true },
		{ "_Z4nameB5cxx11i", "name", true },
		{ "_Z4nameB5cxx11i.cold", "name(int)", true },
		{ "_ZN1altERKS_", "a::operator<", true },
		{ "_ZN1alsEi", "a::operator<", false },
		{ "_ZN5alloc3vec12Vec$LT$T$GT$4push17h0123456789abcdefE", "alloc::vec::Vec::push",
		  true },
		{ "main.(*List[go.shape.[]int]).Push", "main.(*List).Push", true },
		{ "main.Map[...]", "main.Ma", false },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++)
		if (sl_symbols_goes_by(&(struct sl_symbols){ 0 },
				       &(struct sl_symbol){ .name = cases[i].linked },
				       cases[i].typed) != cases[i].agrees)
			fail_msg("%s and %s", cases[i].linked, cases[i].typed);
}

TEST(names_are_demangled_where_they_can_be)
{
	static const char *const cases[][2] = {
		{ "_ZNSt6vectorIiSaIiEE5clearEv", "std::vector<int, std::allocator<int> >::clear" },
		{ "_Znwm@plt", "operator new@plt" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_RNvC5crate4main", "crate::main" },
		{ "_Zebra", "_Zebra" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		struct sl_buffer plain = { 0 };

		sl_demangle(&plain, cases[i][0], false);
		assert_string_equal(sl_buffer_text(&plain), cases[i][1]);
		sl_buffer_free(&plain);
	}
}

TEST(a_parenthesis_in_a_name_need_not_begin_its_parameters)
{
	struct sl_symbols symbols = { 0 };

	add(&symbols, 0, 4, "_Z1fIL4kind0EEvi", SL_SYMBOL_GLOBAL);
	add(&symbols, 4, 4, "_ZN12_GLOBAL__N_11gEi", SL_SYMBOL_LOCAL);
	assert_true(sl_symbols_sort(&symbols));
	assert_non_null(sl_symbols_named(&symbols, "f<(kind)0>", NULL));
	assert_null(sl_symbols_named(&symbols, "f<(kind)1>", NULL));
	assert_non_null(sl_symbols_named(&symbols, "(anonymous namespace)::g(int)", NULL));
	sl_symbols_free(&symbols);
}
