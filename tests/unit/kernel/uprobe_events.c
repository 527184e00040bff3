#include <unistd.h>

#include "base/file.h"
#include "image/elf/elf.h"
#include "session/events/pmus.h"
#include "support/test.h"

#define DEFINITIONS "/sys/kernel/tracing/uprobe_events"

static struct sl_perf_attr probe_on_entry(const struct sl_pmus *pmus, const char *path)
{
	struct sl_perf_attr attr = { .inherit = 1, .config1 = (uintptr_t)path };
	struct sl_elf *elf;

	attr.type = sl_pmus_named(pmus, "uprobe")->type;
	assert_ok(sl_elf_open(path, &elf, &test_error));
	assert_true(sl_elf_offset_of(elf, elf->header.e_entry, &attr.config2));
	sl_elf_close(elf);
	return attr;
}

TEST(a_program_can_fork_under_an_inherited_uprobe)
{
	char *argv[] = { "sh", "-c", "/bin/true; /bin/true; exit 0", NULL };
	struct sl_buffer left = { 0 };
	struct sl_news news = { 0 };
	struct sl_perf_attr attr;
	struct sl_kernel *kernel;
	struct sl_pmus pmus;
	uint64_t count;
	size_t words;
	pid_t pid;
	int event;

	if (access(DEFINITIONS, W_OK) != 0)
		test_skip("it needs root and tracefs");
	assert_ok(
		sl_kernel_new(&(struct sl_kernel_choice){ .board = "host" }, &kernel, &test_error));
	assert_ok(sl_pmus_load(&pmus, kernel, &test_error));
	attr = probe_on_entry(&pmus, "/bin/true");
	assert_ok(sl_kernel_start(kernel, argv, &pid, &test_error));
	assert_ok(sl_kernel_open(kernel, &attr, pid, -1, SL_NO_EVENT, &event, &test_error));
	assert_ok(sl_kernel_release(kernel, &test_error));
	while (news.kind != SL_NEWS_FINISHED)
		assert_ok(sl_kernel_wait(kernel, SL_NO_DEADLINE, &news, &test_error));
	assert_ok(sl_kernel_read(kernel, event, &count, 1, &words, &test_error));
	assert_int_equal(count, 2);
	sl_pmus_free(&pmus);
	sl_kernel_free(kernel);

	assert_ok(sl_file_read(DEFINITIONS, &left, &test_error));
	assert_null(strstr(sl_buffer_text(&left), "sightline_"));
	sl_buffer_free(&left);
}
