/* unit-tests [--list | PATTERN]: each test runs in an empty folder of its own. */
#include "support/test.h"

#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/map.h"

#define EXIT_SKIPPED 77

extern const struct test *const __start_tests[], *const __stop_tests[];

struct sl_error test_error;
static int skipped;

void test_fail(const char *file, int line, const char *call, const char *why)
{
	print_error("%s: %s\n", call, why);
	_fail(file, line);
	abort();
}

void test_skip(const char *why)
{
	printf("skipped: %s\n", why);
	skipped++;
	skip();
	abort();
}

void test_need_perf_events(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true,
					.exclude_hv = true };
	long event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (event < 0)
		test_skip("this user may not open perf events");
	close((int)event);
}

const char *test_shared(const char *path)
{
	static char full[PATH_MAX];

	snprintf(full, sizeof(full), SOURCE_DIR "/../shared/%s", path);
	if (access(full, F_OK) != 0)
		test_skip("it needs ../shared");
	return full;
}

uint64_t test_random(uint64_t *seed, uint64_t bound)
{
	*seed += UINT64_C(0x9e3779b97f4a7c15);
	return sl_hash(sl_hash(*seed)) % bound;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
	(void)info, (void)kind, (void)walk;
	return remove(path);
}

static void call_test(void **state)
{
	((const struct test *)*state)->run();
}

static int run_in_scratch(const struct test *test, const char *name)
{
	const struct CMUnitTest one[] = {
		{ .name = name, .test_func = call_test, .initial_state = (void *)test },
	};
	char folder[] = "/tmp/sightline-test-XXXXXX";
	char store[sizeof(folder) + sizeof("/.store")];
	int failed;

	if (!mkdtemp(folder) || chdir(folder) != 0)
		return 1;
	snprintf(store, sizeof(store), "%s/.store", folder);
	setenv("SIGHTLINE_STORE", store, true);
	unsetenv("SIGHTLINE_STORE_LIMIT");
	failed = cmocka_run_group_tests(one, NULL, NULL);
	nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return failed;
}

int main(int argc, char **argv)
{
	const char *pattern = argc > 1 ? argv[1] : "*";
	int ran = 0, failed = 0;

	for (const struct test *const *test = __start_tests; test < __stop_tests; test++) {
		const char *file = strstr((*test)->file, "tests/unit/") + strlen("tests/unit/");
		char name[256];

		snprintf(name, sizeof(name), "%.*s/%s", (int)strcspn(file, "."), file,
			 (*test)->name);
		if (strcmp(pattern, "--list") == 0) {
			puts(name);
		} else if (fnmatch(pattern, name, 0) == 0) {
			failed += run_in_scratch(*test, name);
			ran++;
		}
	}
	if (strcmp(pattern, "--list") == 0)
		return EXIT_SUCCESS;
	if (failed || !ran)
		return EXIT_FAILURE;
	return skipped == ran ? EXIT_SKIPPED : EXIT_SUCCESS;
}
