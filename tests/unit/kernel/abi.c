/*
 * One suite for both back ends, so that Linux keeps the board's perf core honest. It uses only
 * software events on user code, which any machine and any user has.
 */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/parse.h"
#include "kernel/kernel.h"
#include "support/test.h"

#define TIMES	 (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define PERIOD	 (100 * SL_MICROSECOND)
#define BIG_RING (256 * SL_KIB)

#define SOFTWARE(id, ...)                                     \
	((struct sl_perf_attr){ .type = PERF_TYPE_SOFTWARE,   \
				.config = PERF_COUNT_SW_##id, \
				.exclude_kernel = 1,          \
				.exclude_hv = 1,              \
				__VA_ARGS__ })
#define CLOCK(...) SOFTWARE(TASK_CLOCK, __VA_ARGS__)
#define DUMMY(...) SOFTWARE(DUMMY, __VA_ARGS__)
#define AT_EXEC	   .disabled = 1, .enable_on_exec = 1

/* The program, started and held. */
struct subject {
	struct sl_kernel *kernel;
	char *path;
	pid_t pid;
	int wait_status;
};

static enum sl_status try_open(struct subject *subject, struct sl_perf_attr attr, int cpu,
			       int leader, int *event)
{
	return sl_kernel_open(subject->kernel, &attr, subject->pid, cpu, leader, event,
			      &test_error);
}

static void run_on(const char *board, char *path, void (*test)(struct subject *))
{
	struct subject subject = { .path = path };

	if (strcmp(board, "host") == 0)
		test_need_perf_events();
	setenv("SIGHTLINE_PLUGIN", BUILD_DIR "/sightline-plugin.so", true);
	assert_ok(sl_kernel_new(&(struct sl_kernel_choice){ .board = board }, &subject.kernel,
				&test_error));
	assert_ok(sl_kernel_start(subject.kernel, (char *[]){ path, NULL }, &subject.pid,
				  &test_error));
	test(&subject);
	sl_kernel_free(subject.kernel);
}

#define ABI_TEST(name)                                                       \
	static void name(struct subject *subject);                           \
	TEST(name##_on_linux)                                                \
	{                                                                    \
		run_on("host", BUILD_DIR "/tests/tools/abi-subject", name);  \
	}                                                                    \
	TEST(name##_on_the_board)                                            \
	{                                                                    \
		run_on("quad", BUILD_DIR "/tests/guests/abi_subject", name); \
	}                                                                    \
	static void name(struct subject *subject)

#define assert_errno(call, wanted)                           \
	do {                                                 \
		assert_int_not_equal(call, SL_OK);           \
		assert_int_equal(test_error.errnum, wanted); \
	} while (0)

static int open_on(struct subject *subject, struct sl_perf_attr attr, int cpu, int leader)
{
	int event;

	assert_ok(try_open(subject, attr, cpu, leader, &event));
	return event;
}

static int open_alone(struct subject *subject, struct sl_perf_attr attr)
{
	return open_on(subject, attr, -1, -1);
}

static enum sl_status control(struct subject *subject, int event, unsigned long request,
			      uintptr_t argument)
{
	return sl_kernel_ioctl(subject->kernel, event, request, argument, &test_error);
}

static uint64_t id_of(struct subject *subject, int event)
{
	uint64_t id;

	assert_ok(control(subject, event, PERF_EVENT_IOC_ID, (uintptr_t)&id));
	return id;
}

struct words {
	uint64_t at[16];
	size_t count;
};

static struct words read_words(struct subject *subject, int event)
{
	struct words words = { 0 };

	assert_ok(sl_kernel_read(subject->kernel, event, words.at, SL_COUNT(words.at), &words.count,
				 &test_error));
	return words;
}

static struct sl_ring map_ring(struct subject *subject, int event, size_t size)
{
	struct sl_ring ring;

	assert_ok(sl_kernel_map(subject->kernel, event, size, &ring, &test_error));
	return ring;
}

static void finish(struct subject *subject)
{
	struct sl_news news;

	assert_ok(sl_kernel_release(subject->kernel, &test_error));
	do
		assert_ok(sl_kernel_wait(subject->kernel, SL_NO_DEADLINE, &news, &test_error));
	while (news.kind != SL_NEWS_FINISHED);
	subject->wait_status = news.wait_status;
}

/* The records of one type, without consuming any. */
struct walk {
	struct sl_ring_span span;
	size_t offset;
	uint32_t type;
	union sl_record_copy copy;
};

static const void *next_record(struct walk *walk)
{
	const struct perf_event_header *record;

	while ((record = sl_ring_next(&walk->span, &walk->offset, &walk->copy)))
		if (record->type == walk->type)
			return record;
	return NULL;
}

#define WALK(ring, type_) ((struct walk){ .span = sl_ring_peek(ring), .type = (type_) })

/* Refusals */

ABI_TEST(a_bad_attr_is_refused_with_the_abis_errno)
{
	const struct {
		struct sl_perf_attr attr;
		int errnum;
	} cases[] = {
		{ { .type = 0x7fff0000, .exclude_kernel = 1 }, ENOENT },
		{ { .type = PERF_TYPE_SOFTWARE, .config = 1000, .exclude_kernel = 1 }, ENOENT },
		{ CLOCK(.reserved_flags = 1 << 25), EINVAL },
		{ CLOCK(.read_format = SL_BIT64(40)), EINVAL },
		{ CLOCK(.sample_type = SL_BIT64(60)), EINVAL },
		{ CLOCK(.sample_period = SL_BIT64(63)), EINVAL },
		{ CLOCK(.freq = 1, .sample_freq = SL_BIT64(40)), EINVAL },
		{ CLOCK(.inherit = 1, .sample_type = PERF_SAMPLE_READ), EINVAL },
		{ CLOCK(.aux_action = SL_BIT(20)), EINVAL },
		{ CLOCK(.sample_period = 1, .aux_action = SL_AUX_PAUSE), EINVAL },
		{ CLOCK(.sample_type = PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 60000,
			.exclude_callchain_kernel = 1),
		  EOVERFLOW },
	};
	int event;

	for (size_t i = 0; i < SL_COUNT(cases); i++)
		assert_errno(try_open(subject, cases[i].attr, -1, -1, &event), cases[i].errnum);
}

ABI_TEST(a_bad_place_is_refused)
{
	int event;

	assert_errno(try_open(subject, CLOCK(), 100000, -1, &event), EINVAL);
	assert_errno(try_open(subject, CLOCK(), -1, 9999, &event), EBADF);
	subject->pid = INT32_MAX;
	assert_errno(try_open(subject, CLOCK(), -1, -1, &event), ESRCH);
}

ABI_TEST(a_group_has_one_leader_one_cpu_and_only_that_is_pinned)
{
	int leader = open_alone(subject, CLOCK()), member = open_on(subject, CLOCK(), -1, leader);
	int event;

	assert_errno(try_open(subject, CLOCK(), -1, member, &event), EINVAL);
	assert_errno(try_open(subject, CLOCK(), 0, leader, &event), EINVAL);
	assert_errno(try_open(subject, CLOCK(.pinned = 1), -1, leader, &event), EINVAL);
	assert_errno(try_open(subject, CLOCK(.exclusive = 1), -1, leader, &event), EINVAL);
	assert_errno(try_open(subject, CLOCK(.inherit = 1), -1, leader, &event), EINVAL);
}

ABI_TEST(a_ring_is_refused_where_it_could_not_work)
{
	int inherited = open_alone(subject, CLOCK(.inherit = 1));
	int first = open_on(subject, CLOCK(), 0, -1), unbound = open_alone(subject, CLOCK());
	struct sl_ring ring;

	assert_errno(sl_kernel_map(subject->kernel, inherited, BIG_RING, &ring, &test_error),
		     EINVAL);
	assert_errno(control(subject, open_on(subject, CLOCK(), 0, -1), PERF_EVENT_IOC_SET_OUTPUT,
			     (uintptr_t)first),
		     EINVAL);
	ring = map_ring(subject, first, BIG_RING);
	assert_errno(control(subject, unbound, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)first),
		     EINVAL);
	assert_errno(
		sl_kernel_map_aux(subject->kernel, first, 64 * SL_KIB, false, &ring, &test_error),
		EOPNOTSUPP);
	assert_int_equal(ring.control->data_size, BIG_RING);
	assert_int_equal(ring.control->data_offset, sl_kernel_info(subject->kernel)->page_size);
}

ABI_TEST(an_ioctl_that_does_not_suit_the_event_is_refused)
{
	int counting = open_alone(subject, CLOCK());
	int sampling = open_alone(subject, CLOCK(.sample_period = PERIOD));
	uint64_t period = 2 * PERIOD, zero = 0;

	assert_errno(control(subject, counting, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period), EINVAL);
	assert_errno(control(subject, sampling, PERF_EVENT_IOC_PERIOD, (uintptr_t)&zero), EINVAL);
	assert_ok(control(subject, sampling, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period));
	assert_errno(control(subject, counting, PERF_EVENT_IOC_SET_FILTER, (uintptr_t) "start 0"),
		     EINVAL);
	assert_errno(control(subject, counting, _IO('$', 200), 0), ENOTTY);
}

/* Counting */

ABI_TEST(a_read_is_laid_out_as_its_format_says)
{
	const uint64_t format = TIMES | PERF_FORMAT_ID;
	int alone = open_alone(subject, CLOCK(AT_EXEC, .read_format = format));
	int leader = open_alone(subject, DUMMY(AT_EXEC, .read_format = format | PERF_FORMAT_GROUP));
	int member = open_on(subject, CLOCK(), -1, leader);
	struct words words;

	finish(subject);
	words = read_words(subject, alone);
	assert_int_equal(words.count, 4);
	assert_true(words.at[0] > 0 && words.at[1] > 0);
	assert_int_equal(words.at[2], words.at[1]);
	assert_int_equal(words.at[3], id_of(subject, alone));
	assert_errno(sl_kernel_read(subject->kernel, alone, words.at, 3, &words.count, &test_error),
		     ENOSPC);

	words = read_words(subject, leader);
	assert_int_equal(words.count, 7);
	assert_int_equal(words.at[0], 2);
	assert_int_equal(words.at[3], 0);
	assert_int_equal(words.at[4], id_of(subject, leader));
	assert_true(words.at[5] > 0);
	assert_int_equal(words.at[6], id_of(subject, member));
}

ABI_TEST(a_disabled_leader_stops_its_whole_group_and_its_times)
{
	int leader = open_alone(subject, CLOCK(.disabled = 1, .read_format = TIMES));
	int member = open_on(subject, CLOCK(.read_format = TIMES), -1, leader);
	const uint64_t nothing[3] = { 0 };

	finish(subject);
	assert_memory_equal(read_words(subject, leader).at, nothing, sizeof(nothing));
	assert_memory_equal(read_words(subject, member).at, nothing, sizeof(nothing));
}

ABI_TEST(enable_reaches_disabled_members_only_with_the_group_flag)
{
	int leaders[2], members[2];

	for (int flag = 0; flag <= PERF_IOC_FLAG_GROUP; flag++) {
		leaders[flag] = open_alone(subject, CLOCK(.disabled = 1));
		members[flag] = open_on(subject, CLOCK(.disabled = 1), -1, leaders[flag]);
		assert_ok(control(subject, leaders[flag], PERF_EVENT_IOC_ENABLE, (uintptr_t)flag));
	}
	finish(subject);
	assert_true(read_words(subject, leaders[0]).at[0] > 0);
	assert_int_equal(read_words(subject, members[0]).at[0], 0);
	assert_true(read_words(subject, members[1]).at[0] > 0);
}

ABI_TEST(reset_clears_the_count_but_not_the_times)
{
	int event = open_alone(subject, CLOCK(AT_EXEC, .read_format = TIMES));
	struct words before, after;

	finish(subject);
	before = read_words(subject, event);
	assert_ok(control(subject, event, PERF_EVENT_IOC_RESET, 0));
	after = read_words(subject, event);
	assert_true(before.at[0] > 0);
	assert_int_equal(after.at[0], 0);
	assert_int_equal(after.at[1], before.at[1]);
}

ABI_TEST(members_go_on_alone_when_their_leader_is_closed)
{
	int leader = open_alone(subject, CLOCK(.disabled = 1));
	int member = open_on(subject, CLOCK(.read_format = PERF_FORMAT_GROUP), -1, leader);
	struct words words;

	sl_kernel_close(subject->kernel, leader);
	finish(subject);
	words = read_words(subject, member);
	assert_int_equal(words.at[0], 1);
	assert_true(words.at[1] > 0);
}

ABI_TEST(an_inherited_event_also_counts_threads_and_children)
{
	int own = open_alone(subject, CLOCK(AT_EXEC));
	int all = open_alone(subject, CLOCK(AT_EXEC, .inherit = 1));

	finish(subject);
	assert_true(read_words(subject, all).at[0] > read_words(subject, own).at[0] + 200000);
}

/* Records */

ABI_TEST(side_band_tells_the_programs_story_with_the_ids_fields_last)
{
	int event = open_alone(subject, DUMMY(AT_EXEC, .comm = 1, .comm_exec = 1, .task = 1,
					      .mmap = 1, .mmap2 = 1, .sample_id_all = 1,
					      .sample_type = SL_PERF_ID_FIELDS));
	const struct sl_ring ring = map_ring(subject, event, BIG_RING);
	const struct sl_perf_mmap2 *mapping;
	const struct sl_perf_fork *task;
	const struct sl_perf_comm *comm;
	const uint64_t *end;
	struct walk walk;

	finish(subject);
	walk = WALK(&ring, PERF_RECORD_COMM);
	assert_non_null(comm = next_record(&walk));
	assert_true(comm->header.misc & PERF_RECORD_MISC_COMM_EXEC);
	assert_string_equal(comm->name, strrchr(subject->path, '/') + 1);
	end = (const uint64_t *)((const char *)comm + comm->header.size);
	assert_int_equal(end[-6], (uint64_t)subject->pid << 32 | (uint64_t)subject->pid);
	assert_int_equal(end[-4], id_of(subject, event));
	assert_int_equal(end[-1], id_of(subject, event));
	assert_non_null(comm = next_record(&walk));
	assert_string_equal(comm->name, "parent");
	assert_int_equal(comm->header.misc, 0);

	walk = WALK(&ring, PERF_RECORD_MMAP2);
	while ((mapping = next_record(&walk)) && !strstr(mapping->name, "subject"))
		;
	assert_non_null(mapping);
	assert_int_equal(mapping->header.misc, PERF_RECORD_MISC_USER);
	assert_true(mapping->inode != 0 && mapping->length != 0);

	walk = WALK(&ring, PERF_RECORD_FORK);
	assert_non_null(task = next_record(&walk));
	assert_true(task->pid == task->tid && task->parent_pid == (uint32_t)subject->pid);
	assert_non_null(task = next_record(&walk));
	assert_true(task->pid == (uint32_t)subject->pid && task->tid != task->pid);

	walk = WALK(&ring, PERF_RECORD_EXIT);
	assert_non_null(task = next_record(&walk));
	assert_int_equal(task->tid, subject->pid);
	assert_null(next_record(&walk));
}

ABI_TEST(switch_records_alternate_between_out_and_in)
{
	const struct sl_ring ring = map_ring(
		subject, open_alone(subject, DUMMY(AT_EXEC, .context_switch = 1)), BIG_RING);
	const struct perf_event_header *record;
	unsigned int count = 0;
	struct walk walk;

	finish(subject);
	walk = WALK(&ring, PERF_RECORD_SWITCH);
	for (; (record = next_record(&walk)); count++)
		assert_int_equal(record->misc & PERF_RECORD_MISC_SWITCH_OUT,
				 count % 2 ? 0 : PERF_RECORD_MISC_SWITCH_OUT);
	assert_true(count >= 2);
}

struct sample {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time, period, depth, chain[];
};

#define SAMPLER(...)                                                                        \
	CLOCK(AT_EXEC, .sample_period = PERIOD, .exclude_callchain_kernel = 1,              \
	      .sample_max_stack = 2,                                                        \
	      .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |    \
			     PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN, \
	      __VA_ARGS__)

ABI_TEST(samples_come_in_order_and_their_chains_open_with_the_place)
{
	int event = open_alone(subject, SAMPLER());
	const struct sl_ring ring = map_ring(subject, event, BIG_RING);
	const struct sample *sample;
	uint64_t time = 0;
	struct walk walk;

	finish(subject);
	walk = WALK(&ring, PERF_RECORD_SAMPLE);
	for (; (sample = next_record(&walk)); time = sample->time) {
		assert_int_equal(sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
				 PERF_RECORD_MISC_USER);
		assert_int_equal(sample->tid, subject->pid);
		assert_true(sample->period && sample->period % PERIOD == 0); /* Timers overrun. */
		assert_true(sample->time >= time);
		assert_in_range(sample->depth, 2, 3);
		assert_int_equal(sample->chain[0], PERF_CONTEXT_USER);
		assert_int_equal(sample->chain[1], sample->ip);
	}
	assert_true(time > 0);
}

ABI_TEST(redirected_and_inherited_events_write_under_their_own_ids)
{
	struct sl_cpuset online;
	struct sl_ring rings[SL_MAX_CPUS];
	uint64_t ids[SL_MAX_CPUS];
	unsigned int of_others = 0;

	assert_ok(
		sl_kernel_view_cpus(subject->kernel, &online, &test_error, SL_PERF_CPUS "/online"));
	SL_CPUSET_EACH(cpu, &online) {
		int owner = open_on(subject, DUMMY(), cpu, -1);
		int event = open_on(subject, SAMPLER(.inherit = 1), cpu, -1);

		rings[cpu] = map_ring(subject, owner, BIG_RING);
		ids[cpu] = id_of(subject, event);
		assert_ok(control(subject, event, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)owner));
	}
	finish(subject);
	SL_CPUSET_EACH(cpu, &online) {
		struct walk walk = WALK(&rings[cpu], PERF_RECORD_SAMPLE);
		const struct sample *sample;

		while ((sample = next_record(&walk))) {
			assert_int_equal(sample->id, ids[cpu]);
			of_others += sample->tid != (uint32_t)subject->pid;
		}
	}
	assert_true(of_others > 0);
}

ABI_TEST(a_full_ring_keeps_its_oldest_records_whole)
{
	const size_t size = sl_kernel_info(subject->kernel)->page_size;
	int event = open_alone(subject, DUMMY(AT_EXEC, .comm = 1));
	const struct sl_ring ring = map_ring(subject, event, size);
	struct walk walk;

	finish(subject);
	walk = WALK(&ring, PERF_RECORD_COMM);
	assert_in_range(ring.control->data_head, size - 64, size - 1);
	assert_true(((const struct perf_event_header *)next_record(&walk))->misc &
		    PERF_RECORD_MISC_COMM_EXEC);
	while (next_record(&walk))
		;
	assert_int_equal(walk.offset, ring.control->data_head);
}

/* The program */

ABI_TEST(the_exit_status_comes_back_and_another_program_can_follow)
{
	finish(subject);
	assert_int_equal(subject->wait_status, W_EXITCODE(7, 0));
	assert_ok(sl_kernel_start(subject->kernel, (char *[]){ subject->path, NULL }, &subject->pid,
				  &test_error));
	finish(subject);
	assert_int_equal(subject->wait_status, W_EXITCODE(7, 0));
}

ABI_TEST(a_record_past_the_watermark_wakes_the_reader_and_a_signal_ends_the_program)
{
	struct sl_news news;
	int event;

	finish(subject);
	assert_ok(sl_kernel_start(subject->kernel, (char *[]){ subject->path, "wait", NULL },
				  &subject->pid, &test_error));
	event = open_alone(subject,
			   DUMMY(AT_EXEC, .comm = 1, .watermark = 1, .wakeup_watermark = 1));
	map_ring(subject, event, BIG_RING);
	assert_ok(sl_kernel_release(subject->kernel, &test_error));
	do
		assert_ok(sl_kernel_wait(subject->kernel, SL_NO_DEADLINE, &news, &test_error));
	while (news.kind == SL_NEWS_PAUSE);
	assert_int_equal(news.kind, SL_NEWS_WAKEUP);
	sl_kernel_signal(subject->kernel, SIGKILL);
	while (news.kind != SL_NEWS_FINISHED)
		assert_ok(sl_kernel_wait(subject->kernel, SL_NO_DEADLINE, &news, &test_error));
	assert_int_equal(news.wait_status, W_EXITCODE(0, SIGKILL));
}

ABI_TEST(a_program_that_is_not_there_is_named)
{
	finish(subject);
	assert_fails(sl_kernel_start(subject->kernel, (char *[]){ "./absent", NULL }, &subject->pid,
				     &test_error),
		     "absent");
}

ABI_TEST(the_view_lists_and_reads_pmus)
{
	sl_names names = { 0 };
	uint64_t type;
	int seen = 0;

	assert_ok(sl_kernel_list(subject->kernel, &names, &test_error, SL_PERF_DEVICES));
	SL_VEC_EACH(name, &names) {
		assert_ok(sl_kernel_view_number(subject->kernel, &type, &test_error,
						SL_PERF_DEVICES "/%s/type", *name));
		seen += type == PERF_TYPE_SOFTWARE && strcmp(*name, "software") == 0;
	}
	sl_names_free(&names);
	assert_int_equal(seen, 1);
	assert_int_equal(sl_kernel_list(subject->kernel, &names, NULL, SL_PERF_DEVICES "/soft"),
			 SL_E_NOT_FOUND);
	assert_int_equal(
		sl_kernel_view_number(subject->kernel, &type, NULL, SL_PERF_DEVICES "/no/type"),
		SL_E_NOT_FOUND);
}
