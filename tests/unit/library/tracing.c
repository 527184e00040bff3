#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sightline/sightline.h>

#include "support/test.h"

struct scene {
	char folder[32], output[64];
	struct sl_tracing *tracing;
};

static void start_marathon(struct scene *scene, const char *rounds)
{
	char argument[32], board[] = "quad";
	const struct sl_trace_program_options options = {
		.size = sizeof(options), .output = scene->output, .board = board, .timing = "off"
	};

	setenv("SIGHTLINE_PLUGIN", BUILD_DIR "/sightline-plugin.so", 1);
	snprintf(scene->folder, sizeof(scene->folder), "/tmp/sightline-XXXXXX");
	assert_non_null(mkdtemp(scene->folder));
	snprintf(scene->output, sizeof(scene->output), "%s/perf.data", scene->folder);
	snprintf(argument, sizeof(argument), "%s", rounds);
	assert_ok(sl_tracing_start((char *[]){ BUILD_DIR "/tests/guests/marathon", argument, NULL },
				   &options, &scene->tracing, &test_error));
	argument[0] = board[0] = '\0'; /* They were only borrowed. */
}

/* Checks that the capture is whole, and removes it. */
static uint64_t instructions_captured(const struct scene *scene)
{
	struct sl_stream_account total;
	struct sl_reader *reader = NULL;

	assert_ok(sl_reader_open(scene->output, NULL, &reader, &test_error));
	assert_ok(sl_reader_walk(reader, NULL, &test_error));
	total = *sl_reader_account(reader)->total;
	sl_reader_close(reader);
	assert_true(!total.gaps[SL_GAP_LOST] && !total.gaps[SL_GAP_CORRUPT]);
	assert_int_equal(unlink(scene->output), 0);
	assert_int_equal(rmdir(scene->folder), 0);
	return total.instructions;
}

static void poll_until_there_is_trace(const struct scene *scene)
{
	bool ended;
	FILE *file;
	long size = 0;

	while (size < 1 << 16) {
		assert_ok(sl_tracing_poll(scene->tracing, 0, &ended, &test_error));
		assert_false(ended);
		file = fopen(scene->output, "rbe");
		if (file && fseek(file, 0, SEEK_END) == 0)
			size = ftell(file);
		if (file)
			fclose(file);
	}
}

TEST(short_polls_record_the_whole_program)
{
	struct scene scene;
	bool ended = false;

	start_marathon(&scene, "100000");
	while (!ended)
		assert_ok(sl_tracing_poll(scene.tracing, 0, &ended, &test_error));
	assert_ok(sl_tracing_poll(scene.tracing, -1, &ended, &test_error));
	assert_true(ended && sl_tracing_wait_status(scene.tracing) == 0);
	sl_tracing_free(scene.tracing);
	assert_int_equal(instructions_captured(&scene) / 100000, 100);
}

TEST(a_cancelled_program_ends_by_sigterm_and_leaves_its_capture)
{
	struct scene scene;
	int status;

	start_marathon(&scene, "1000000000000");
	poll_until_there_is_trace(&scene);
	sl_tracing_cancel(scene.tracing);
	assert_ok(sl_tracing_poll(scene.tracing, -1, NULL, &test_error));
	status = sl_tracing_wait_status(scene.tracing);
	sl_tracing_free(scene.tracing);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
	assert_true(instructions_captured(&scene) > 100000);
}

TEST(freeing_a_tracing_that_still_runs_leaves_its_capture_and_no_child)
{
	struct scene scene;

	start_marathon(&scene, "1000000000000");
	poll_until_there_is_trace(&scene);
	sl_tracing_free(scene.tracing);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	assert_true(instructions_captured(&scene) > 100000);
}
