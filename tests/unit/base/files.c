#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"
#include "support/test.h"

TEST(an_output_appears_only_when_committed)
{
	struct sl_output out;
	struct sl_file file;

	assert_ok(sl_output_open(&out, "result", 0666, &test_error));
	fputs("whole", out.stream);
	assert_int_not_equal(access("result", F_OK), 0);
	assert_ok(sl_output_commit(&out, &test_error));

	assert_ok(sl_output_open(&out, "result", 0666, &test_error));
	fputs("abandoned", out.stream);
	sl_output_discard(&out);

	assert_ok(sl_file_map("result", &file, &test_error));
	assert_int_equal(file.size, 5);
	assert_memory_equal(file.data, "whole", 5);
	sl_file_unmap(&file);
}

TEST(a_failed_write_fails_the_commit)
{
	struct sl_output out;

	assert_ok(sl_output_open(&out, "/dev/full", 0666, &test_error));
	fputs("lost", out.stream);
	assert_fails(sl_output_commit(&out, &test_error), "No space left");
}

TEST(a_fifo_is_refused_without_blocking)
{
	struct sl_file file;

	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_fails(sl_file_map("fifo", &file, &test_error), "not a regular file");
}
