/* The library inside someone else's program: what it is given, and what it leaves alone. */
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sightline/sightline.h>

#include "base/bits.h"
#include "capture/capture.h"
#include "kernel/process.h"
#include "support/test.h"

#define STORED SOURCE_DIR "/tests/stored/bundle-1.tar"

struct host_state {
	void (*handlers[NSIG])(int);
	bool blocked[NSIG];
	bool open[256];
};

static void look_at_host(struct host_state *state)
{
	sigset_t mask;

	memset(state, 0, sizeof(*state));
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	for (int signal = 1; signal < NSIG; signal++) {
		struct sigaction action = { 0 };

		sigaction(signal, NULL, &action);
		state->handlers[signal] = action.sa_handler;
		state->blocked[signal] = sigismember(&mask, signal) == 1;
	}
	for (int fd = 0; fd < (int)sizeof(state->open); fd++)
		state->open[fd] = fcntl(fd, F_GETFD) >= 0;
}

static void assert_host_is_as(const struct host_state *before)
{
	struct host_state after;

	look_at_host(&after);
	assert_memory_equal(before, &after, sizeof(after));
}

static enum sl_status trace_exit42_with(struct sl_trace_program_options options, int *status)
{
	char folder[] = "/tmp/sightline-XXXXXX", output[64];
	enum sl_status outcome;

	options.size = sizeof(options);
	options.output = output;
	setenv("SIGHTLINE_PLUGIN", BUILD_DIR "/sightline-plugin.so", 1);
	assert_non_null(mkdtemp(folder));
	snprintf(output, sizeof(output), "%s/perf.data", folder);
	outcome = sl_trace_program((char *[]){ BUILD_DIR "/tests/guests/exit42", NULL }, &options,
				   status, &test_error);
	unlink(output);
	assert_int_equal(rmdir(folder), 0);
	return outcome;
}

static enum sl_status trace_exit42(int *status)
{
	return trace_exit42_with((struct sl_trace_program_options){ .board = "quad" }, status);
}

TEST(the_options_choose_the_core_and_the_timing)
{
	struct sl_trace_program_options options = { .core = "cortex-a53", .timing = "off" };
	int status;

	assert_ok(trace_exit42_with(options, &status));
	assert_int_equal(WEXITSTATUS(status), 42);
	options.core = "cortex-z9";
	assert_int_equal(trace_exit42_with(options, &status), SL_E_NOT_FOUND);
	options.timing = "never";
	assert_int_equal(trace_exit42_with(options, &status), SL_E_INVALID);
}

TEST(tracing_leaves_the_callers_signals_descriptors_and_children_alone)
{
	struct host_state before;
	pid_t child = fork();
	siginfo_t ended;
	int status;

	if (child == 0)
		_exit(7);
	assert_int_equal(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT), 0);
	look_at_host(&before);
	assert_ok(trace_exit42(&status));
	assert_int_equal(WEXITSTATUS(status), 42);
	assert_host_is_as(&before);
	assert_int_equal(wait(&status), child);
	assert_int_equal(wait(&status), -1);
}

static bool is_read_as_filtered(const char *filter)
{
	const struct sl_trace_program_options options = { .size = sizeof(options),
							  .board = "quad",
							  .filter = filter };
	char *argv[] = { BUILD_DIR "/tests/guests/unruly", "--filter", NULL };
	struct sl_images images = { 0 };
	struct sl_capture *capture;
	bool filtered;

	setenv("SIGHTLINE_PLUGIN", BUILD_DIR "/sightline-plugin.so", 1);
	assert_ok(sl_trace_program(argv, &options, NULL, &test_error));
	assert_ok(sl_capture_open("perf.data", &(struct sl_read_options){ .images = &images },
				  &capture, &test_error));
	filtered = sl_completeness_has(&capture->completeness, SL_REASON_FILTER);
	sl_capture_close(capture);
	sl_images_free(&images);
	return filtered;
}

TEST(a_capture_tells_that_the_caller_gave_a_filter)
{
	assert_true(is_read_as_filtered("filter main"));
	assert_false(is_read_as_filtered(NULL));
}

/* Shared with the children, while a test watches them. */
static struct handlers {
	pid_t host;
	_Atomic int in_host, in_children;
} * handlers;

static void note_handler(void)
{
	if (handlers)
		*(getpid() == handlers->host ? &handlers->in_host : &handlers->in_children) += 1;
}

static void note_signal(int signal)
{
	(void)signal;
	note_handler();
}

static void signal_the_newborn(void)
{
	if (handlers)
		raise(SIGWINCH);
}

/* The program is waiting to start by now. */
static void signal_the_group(void *warnings, const char *message)
{
	(void)message;
	++*(int *)warnings;
	kill(0, SIGWINCH);
}

TEST(the_callers_signal_and_fork_handlers_do_not_run_again_in_children)
{
	struct sl_host_process process = SL_NO_PROCESS;
	int warnings = 0, status;
	struct handlers seen;

	handlers =
		mmap(NULL, sizeof(seen), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(handlers != MAP_FAILED);
	handlers->host = getpid();
	setpgid(0, 0);
	sigaction(SIGWINCH, &(struct sigaction){ .sa_handler = note_signal }, NULL);
	pthread_atfork(note_handler, NULL, signal_the_newborn);
	assert_ok(trace_exit42_with(
		(struct sl_trace_program_options){
			.board = "mixed", .user = &warnings, .on_warning = signal_the_group },
		&status));
	assert_ok(sl_host_process_start(&process, (char *[]){ "true", NULL }, NULL, &test_error));
	assert_ok(sl_host_process_release(&process, &test_error));
	sl_host_process_end(&process);

	seen = *handlers;
	handlers = NULL;
	signal(SIGWINCH, SIG_DFL);
	assert_true(warnings > 0 && WEXITSTATUS(status) == 42);
	assert_int_equal(seen.in_host, warnings + 2);
	assert_int_equal(seen.in_children, 0);
}

static void *trace_beside_others(void *status)
{
	const struct sl_trace_program_options options = { .size = sizeof(options),
							  .output = "/dev/null",
							  .board = "quad" };

	sl_trace_program((char *[]){ BUILD_DIR "/tests/guests/exit42", NULL }, &options, status,
			 NULL);
	return NULL;
}

TEST(several_threads_can_trace_at_once)
{
	int statuses[3] = { 0 };
	pthread_t threads[SL_COUNT(statuses)];

	setenv("SIGHTLINE_PLUGIN", BUILD_DIR "/sightline-plugin.so", 1);
	for (size_t i = 0; i < SL_COUNT(threads); i++)
		assert_int_equal(
			pthread_create(&threads[i], NULL, trace_beside_others, &statuses[i]), 0);
	for (size_t i = 0; i < SL_COUNT(threads); i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < SL_COUNT(threads); i++)
		assert_int_equal(statuses[i], W_EXITCODE(42, 0));
	assert_int_equal(wait(NULL), -1);
}

TEST(tracing_is_refused_while_sigchld_is_ignored)
{
	enum sl_status status;

	signal(SIGCHLD, SIG_IGN);
	status = trace_exit42(NULL);
	signal(SIGCHLD, SIG_DFL);
	assert_fails(status, "SIGCHLD is ignored");
}

TEST(a_failure_is_the_same_with_and_without_an_error_to_fill_in)
{
	struct sl_trace_program_options faulty[] = {
		{ .board = "absent" },
		{ .board = "quad", .sink = "absent" },
		{ .board = "quad", .event = "cs_etm/absent/" },
		{ .board = "quad", .only = "absent" },
		{ .board = "quad", .filter = "absent" },
		{ .board = "quad" }, /* This one gets as far as its output. */
	};
	char *const argv[] = { BUILD_DIR "/tests/guests/exit42", NULL };
	struct host_state before;

	setenv("SIGHTLINE_PLUGIN", BUILD_DIR "/sightline-plugin.so", 1);
	look_at_host(&before);
	for (size_t i = 0; i < SL_COUNT(faulty); i++) {
		faulty[i].size = sizeof(*faulty);
		faulty[i].output = "/dev/null/absent";
		assert_fails(sl_trace_program(argv, &faulty[i], NULL, &test_error), "absent");
		assert_int_equal(sl_trace_program(argv, &faulty[i], NULL, NULL), test_error.status);
	}
	assert_host_is_as(&before);
	assert_int_equal(wait(NULL), -1);
}

struct walk {
	uint64_t instructions, breaks, contexts;
};

static enum sl_status add_ranges(void *walk, uint32_t stream, const struct sl_range *ranges,
				 size_t count)
{
	(void)stream;
	for (size_t i = 0; i < count; i++)
		((struct walk *)walk)->instructions += ranges[i].instructions;
	return SL_OK;
}

static enum sl_status add_event(void *walk, const struct sl_trace_event *event)
{
	((struct walk *)walk)->breaks += event->kind == SL_TRACE_BREAK;
	((struct walk *)walk)->contexts += event->kind == SL_TRACE_CONTEXT;
	return SL_OK;
}

TEST(a_reader_walks_again_and_again_and_leaves_nothing_open)
{
	struct walk walk = { 0 };
	struct sl_reader_walk_options options = { sizeof(options), 1U << SL_TRACE_CONTEXT, &walk,
						  add_ranges, add_event };
	struct sl_reader *reader = NULL;
	struct host_state before;

	look_at_host(&before);
	assert_ok(sl_reader_open(STORED, NULL, &reader, &test_error));
	assert_null(sl_reader_account(reader));
	assert_ok(sl_reader_walk(reader, NULL, &test_error));
	assert_int_equal(sl_reader_account(reader)->total->instructions, 2005);
	assert_int_equal(sl_reader_account(reader)->stream_count, 2);
	assert_ok(sl_reader_walk(reader, &options, &test_error));
	assert_true(walk.instructions == 2005 && walk.breaks > 0 && walk.contexts == 0);

	/* As from a program that was built before there was an on_event. */
	walk = (struct walk){ 0 };
	options.size = offsetof(struct sl_reader_walk_options, on_event);
	assert_ok(sl_reader_walk(reader, &options, &test_error));
	assert_true(walk.instructions == 2005 && walk.breaks == 0);
	sl_reader_close(reader);
	assert_host_is_as(&before);
}

TEST(every_function_refuses_an_option_that_is_newer_than_the_library)
{
	size_t newer[64] = { sizeof(newer), [63] = 1 };
	const void *options = newer;
	struct sl_reader *reader = NULL;
	struct sl_meter *meter = NULL;

	assert_fails(sl_meter_new(options, &meter, &test_error), "newer library");
	assert_fails(sl_trace_program((char *[]){ "true", NULL }, options, NULL, &test_error),
		     "newer library");
	assert_fails(sl_reader_open(STORED, options, &reader, &test_error), "newer library");
	assert_true(!reader && !meter && test_error.status == SL_E_UNSUPPORTED);

	newer[63] = 0;
	assert_ok(sl_reader_open(STORED, options, &reader, &test_error));
	newer[63] = 1;
	assert_fails(sl_reader_walk(reader, options, &test_error), "newer library");
	sl_reader_close(reader);
}

static enum sl_status new_meter(const char *events, struct sl_meter **meter)
{
	const struct sl_meter_options options = { sizeof(options), events };

	return sl_meter_new(&options, meter, &test_error);
}

static struct sl_meter *clock_meter(void)
{
	struct sl_meter *meter = NULL;

	test_need_perf_events();
	assert_ok(new_meter("task-clock", &meter));
	return meter;
}

TEST(a_reading_is_filled_in_as_far_as_the_callers_struct_goes)
{
	struct sl_meter_reading older = { offsetof(struct sl_meter_reading, count), .count = 7 };
	struct {
		struct sl_meter_reading reading;
		uint64_t unknown;
	} newer = { { .size = sizeof(newer) }, 7 };
	struct sl_meter *meter = clock_meter();

	assert_int_equal(sl_meter_event_count(meter), 1);
	assert_ok(sl_meter_read(meter, 0, &older, &test_error));
	assert_ok(sl_meter_read(meter, 0, &newer.reading, &test_error));
	assert_true(strstr(older.name, "task-clock") && older.count == 7);
	assert_true(newer.reading.name == older.name && newer.unknown == 0);
	sl_meter_free(meter);
}

#define FOUR(text) text "," text "," text "," text

TEST(a_meter_does_not_raise_the_callers_limit_on_descriptors)
{
	struct rlimit usual, low, after;
	struct sl_meter *meter = NULL;
	struct host_state before;
	enum sl_status status;

	sl_meter_free(clock_meter());
	look_at_host(&before);
	getrlimit(RLIMIT_NOFILE, &usual);
	low = (struct rlimit){ 48, usual.rlim_max };
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &low), 0);
	status = new_meter(FOUR(FOUR(FOUR("task-clock"))), &meter);
	getrlimit(RLIMIT_NOFILE, &after);
	setrlimit(RLIMIT_NOFILE, &usual);
	assert_fails(status, "ulimit -n");
	assert_int_equal(after.rlim_cur, low.rlim_cur);
	assert_host_is_as(&before);
}

static bool succeeds(char *const *argv)
{
	int status;
	pid_t pid;

	return posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ) == 0 &&
	       waitpid(pid, &status, 0) == pid && status == 0;
}

/* There, "I" is not the capital of "i". */
static void speak_turkish(void)
{
	char folder[] = "/tmp/sightline-XXXXXX", path[64];
	bool made;

	assert_non_null(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/dotless", folder);
	setenv("LOCPATH", folder, 1);
	made = succeeds((char *[]){ "localedef", "-i", "tr_TR", "-f", "ISO-8859-9", path, NULL });
	setlocale(LC_CTYPE, "dotless");
	assert_true(succeeds((char *[]){ "rm", "-r", folder, NULL }));
	if (!made)
		test_skip("localedef cannot make Turkish; install locales");
	assert_string_equal(setlocale(LC_CTYPE, NULL), "dotless");
}

static void note_locale(void *locale, const char *message)
{
	(void)message;
	*(locale_t *)locale = uselocale(NULL);
}

TEST(names_mean_the_same_in_any_locale_and_callbacks_keep_the_callers)
{
	struct sl_meter *meter = NULL;
	locale_t in_callback = NULL;

	speak_turkish();
	assert_ok(trace_exit42_with((struct sl_trace_program_options){ .board = "mixed",
								       .snapshot_on = "signal:int",
								       .user = &in_callback,
								       .on_warning = note_locale },
				    NULL));
	assert_true(in_callback == LC_GLOBAL_LOCALE);
	if (new_meter("MINOR-FAULTS", &meter) != SL_OK)
		assert_int_equal(test_error.status, SL_E_SYSTEM);
	sl_meter_free(meter);
	assert_true(uselocale(NULL) == LC_GLOBAL_LOCALE);
	setlocale(LC_CTYPE, "C");
}
