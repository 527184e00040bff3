/* Unit tests, on cmocka. TEST(name) { ... } is all that it takes to add one. */
#ifndef SL_TESTS_TEST_H
#define SL_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* cmocka 2 deprecates assertions whose successors cmocka 1 lacks, and takes the name stop. */
#define CMOCKA_DISABLE_DEPRECATION_WARNINGS
#include <cmocka.h>
#undef stop

#include "base/error.h"

struct test {
	const char *file, *name;
	void (*run)(void);
};

#define TEST(name)                                                                             \
	static void test_##name(void);                                                         \
	static const struct test about_##name = { __FILE__, #name, test_##name };              \
	__attribute__((used, section("tests"))) static const struct test *const entry_##name = \
		&about_##name;                                                                 \
	static void test_##name(void)

#ifdef __clang_analyzer__
/* cmocka does not declare that a failed assertion never returns. */
#undef assert_true
#undef assert_non_null
#define assert_true(condition)	 ((condition) ? (void)0 : __builtin_trap())
#define assert_non_null(pointer) assert_true(pointer)
#endif

/* The running test's error, for calls to fill in. */
extern struct sl_error test_error;

/* assert_ok(sl_thing(..., &test_error)) */
#define assert_ok(call)                                                           \
	do {                                                                      \
		if ((call) != SL_OK)                                              \
			test_fail(__FILE__, __LINE__, #call, test_error.message); \
	} while (0)

/* The call must fail, with @words in its message. */
#define assert_fails(call, words)                                                 \
	do {                                                                      \
		if ((call) == SL_OK)                                              \
			test_fail(__FILE__, __LINE__, #call, "it succeeded");     \
		if (!strstr(test_error.message, words))                           \
			test_fail(__FILE__, __LINE__, #call, test_error.message); \
	} while (0)

_Noreturn void test_fail(const char *file, int line, const char *call, const char *why);
_Noreturn void test_skip(const char *why);
/* Asks the kernel itself, so that no fault of Sightline's can cause the skip. */
void test_need_perf_events(void);
/* The path of a file in ../shared, valid until the next call. Skips the test if it is absent. */
const char *test_shared(const char *path);
/* A seeded generator: a number below @bound. */
uint64_t test_random(uint64_t *seed, uint64_t bound);

#endif
