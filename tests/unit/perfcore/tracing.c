/* AUX handles, triggers, address filters, probes and the records that a decoder needs. */
#include "rig.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define ENTER 63 /* The system calls that resume and pause in these tests. */
#define LEAVE 64
#define FILE_ "/proc/self/exe"

static int open_tracer(struct rig *rig, struct sl_perf_attr attr, int cpu, struct sl_ring *ring)
{
	int event;

	attr.type = rig->tracer.type;
	event = rig_open(rig, attr, RIG_PID, cpu, -1);
	*ring = rig_map(rig, event, 1 << 16);
	rig_map_aux(rig, event, ring, attr.config);
	return event;
}

static struct rig *start_tracing(struct sl_perf_attr attr, struct sl_ring *ring)
{
	struct rig *rig = rig_new();

	open_tracer(rig, attr, -1, ring);
	sl_perf_switch(rig->perf, 0, rig->task, false);
	return rig;
}

static void emit(struct rig *rig, uint64_t size, uint64_t flags)
{
	struct sl_event *event = rig->aux[0].event;

	rig->aux[0].flags = flags;
	sl_aux_end(&rig->aux[0], size);
	sl_aux_begin(&rig->aux[0], event);
}

TEST(a_handle_grants_all_but_one_of_the_free_bytes)
{
	struct sl_ring ring;
	struct rig *rig = start_tracing(PLAIN, &ring);
	struct sl_aux_handle second;
	struct sl_ring_span span;

	assert_int_equal(rig->aux[0].size, 4095);
	assert_false(sl_aux_begin(&second, rig->aux[0].event));
	emit(rig, 3000, 0);
	assert_int_equal(rig->aux[0].size, 1095);
	assert_true(sl_perf_take_wakeup(rig->perf));
	span = sl_ring_peek_aux(&ring, 0);
	sl_ring_consume_aux(&ring, &span);
	assert_int_equal(sl_aux_room(rig->aux[0].area), 4095);
	emit(rig, 2000, 0);
	span = sl_ring_peek_aux(&ring, 3000);
	assert_int_equal(span.parts[0].size, 1096);
	assert_int_equal(span.parts[1].size, 904);
	rig_free(rig);
}

TEST(no_record_covers_padding_or_an_empty_drain)
{
	struct sl_ring ring;
	struct rig *rig = start_tracing(PLAIN, &ring);
	const struct sl_perf_aux *record;

	emit(rig, 0, PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW);
	assert_false(sl_aux_skip(&rig->aux[0], 4096));
	assert_true(sl_aux_skip(&rig->aux[0], 64));
	emit(rig, 16, 0);
	record = rig_find(&ring, PERF_RECORD_AUX);
	assert_int_equal(record->offset, 64);
	assert_int_equal(record->size, 16);
	assert_null(rig_next(&ring));
	rig_free(rig);
}

TEST(truncation_disables_the_event_until_the_reader_enables_it)
{
	struct sl_ring ring;
	struct rig *rig = start_tracing(PLAIN, &ring);

	emit(rig, 16, PERF_AUX_FLAG_TRUNCATED);
	assert_true(sl_perf_take_wakeup(rig->perf));
	rig_run(rig, 0, 1);
	assert_false(rig_tracing(rig, 0));
	rig_ioctl(rig, 0, PERF_EVENT_IOC_ENABLE, 0);
	assert_true(rig_tracing(rig, 0));

	/* The reader may also be quicker than the disable. */
	emit(rig, 16, PERF_AUX_FLAG_TRUNCATED);
	rig_ioctl(rig, 0, PERF_EVENT_IOC_ENABLE, 0);
	rig_run(rig, 0, 1);
	assert_true(rig_tracing(rig, 0));
	rig_free(rig);
}

TEST(a_snapshot_record_names_the_end_of_its_data_and_wakes_nobody)
{
	struct sl_ring ring;
	struct rig *rig = start_tracing(ATTR(.config = 1), &ring);
	const struct sl_perf_aux *record;

	rig->aux[0].head += 10000;
	emit(rig, 4096, 0);
	record = rig_find(&ring, PERF_RECORD_AUX);
	assert_int_equal(record->offset, 10000);
	assert_int_equal(record->flags, PERF_AUX_FLAG_OVERWRITE);
	assert_int_equal(sl_ring_peek_aux(&ring, 0).position, 10000 - 4096);
	assert_false(sl_perf_take_wakeup(rig->perf));
	rig_free(rig);
}

TEST(an_exclusive_pmu_refuses_a_second_event_that_could_meet_the_first)
{
	struct rig *rig = rig_new();
	const struct sl_perf_attr attr = { .type = rig->tracer.type };
	int event;

	rig_open(rig, attr, RIG_PID, 0, -1);
	rig_open(rig, attr, RIG_PID, 1, -1);
	assert_fails(rig_try_open(rig, attr, RIG_PID, -1, -1, &event), "one event at a time");
	assert_fails(rig_try_open(rig, attr, -1, 2, -1, &event), "one event at a time");
	assert_int_equal(test_error.errnum, EBUSY);
	rig_free(rig);
}

static int open_trigger(struct rig *rig, const char *tracepoint, uint32_t action, int cpu,
			int leader)
{
	char path[128];
	uint64_t id;

	snprintf(path, sizeof(path), SL_PERF_TRACEPOINTS "/syscalls/%s/id", tracepoint);
	assert_ok(sl_parse_number(sl_perf_file(rig->perf, path), &id, &test_error));
	return rig_open(rig,
			ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id, .sample_period = 1,
			     .inherit = 1, .aux_action = action),
			RIG_PID, cpu, leader);
}

/* A paused tracer and its triggers on CPUs 0 and 1, and the task on CPU 0. */
static struct rig *start_paused(enum sl_trigger_scope scope)
{
	struct rig *rig = rig_new();
	struct sl_ring ring;

	sl_perf_scope_triggers(rig->perf, scope);
	for (int cpu = 0; cpu < 2; cpu++) {
		const int leader = open_tracer(
			rig, ATTR(.inherit = 1, .aux_action = SL_AUX_START_PAUSED), cpu, &ring);

		open_trigger(rig, "sys_enter_read", SL_AUX_RESUME, cpu, leader);
		open_trigger(rig, "sys_enter_write", SL_AUX_PAUSE, cpu, leader);
	}
	sl_perf_switch(rig->perf, 0, rig->task, false);
	assert_false(rig_tracing(rig, 0));
	return rig;
}

static bool tracing_after(struct rig *rig, int cpu, unsigned int syscall)
{
	sl_perf_syscall_enter(rig->perf, cpu, syscall);
	return rig_tracing(rig, cpu);
}

static bool tracing_after_move(struct rig *rig, int from, int to)
{
	sl_perf_switch(rig->perf, from, NULL, true);
	sl_perf_switch(rig->perf, to, rig->task, false);
	return rig_tracing(rig, to);
}

TEST(linuxs_triggers_do_not_nest_and_stay_with_their_event)
{
	struct rig *rig = start_paused(SL_TRIGGERS_PER_EVENT);

	assert_true(tracing_after(rig, 0, ENTER));
	assert_true(tracing_after(rig, 0, ENTER));
	assert_int_equal(rig->toggles, 1);
	assert_false(tracing_after_move(rig, 0, 1));
	assert_true(tracing_after_move(rig, 1, 0));
	assert_false(tracing_after(rig, 0, LEAVE));
	rig_free(rig);
}

TEST(triggers_that_belong_to_a_thread_follow_it)
{
	struct rig *rig = start_paused(SL_TRIGGERS_PER_THREAD);

	assert_true(tracing_after(rig, 0, ENTER));
	assert_true(tracing_after(rig, 0, ENTER));
	assert_true(tracing_after_move(rig, 0, 1));
	assert_false(tracing_after(rig, 1, LEAVE));
	assert_false(tracing_after_move(rig, 1, 0));
	rig_free(rig);
}

TEST(nested_triggers_count_depth_and_ignore_a_stray_pause)
{
	struct rig *rig = start_paused(SL_TRIGGERS_NESTED);

	assert_false(tracing_after(rig, 0, LEAVE));
	assert_true(tracing_after(rig, 0, ENTER));
	assert_true(tracing_after(rig, 0, ENTER));
	assert_true(tracing_after_move(rig, 0, 1));
	assert_true(tracing_after(rig, 1, LEAVE));
	assert_false(tracing_after(rig, 1, LEAVE));
	rig_free(rig);
}

TEST(an_open_window_passes_to_a_forked_process_but_not_to_a_thread_or_an_exec)
{
	struct rig *rig = start_paused(SL_TRIGGERS_NESTED);

	assert_true(tracing_after(rig, 0, ENTER));
	sl_perf_switch(rig->perf, 1, rig_fork(rig, 0, RIG_PID, 101), false);
	assert_false(rig_tracing(rig, 1));
	sl_perf_switch(rig->perf, 1, rig_fork(rig, 0, 102, 102), false);
	assert_true(rig_tracing(rig, 1));
	sl_perf_exec(rig->perf, 1, "other");
	assert_false(rig_tracing(rig, 1));
	rig_free(rig);
}

TEST(a_trigger_needs_a_leader_that_can_pause_and_fails_without_it)
{
	struct rig *rig = start_paused(SL_TRIGGERS_PER_EVENT);
	int event;

	assert_fails(rig_try_open(rig, ATTR(.aux_action = SL_AUX_PAUSE), RIG_PID, 0, -1, &event),
		     "nothing to pause");
	assert_fails(rig_try_open(rig, ATTR(.aux_action = SL_AUX_PAUSE | SL_AUX_RESUME), RIG_PID, 0,
				  0, &event),
		     "both");
	assert_fails(
		rig_try_open(rig, ATTR(.aux_action = SL_AUX_START_PAUSED), RIG_PID, 0, -1, &event),
		"cannot pause");
	assert_int_equal(test_error.errnum, EOPNOTSUPP);
	sl_perf_close(rig->perf, 0);
	assert_true(rig_in_error(rig, 1));
	rig_free(rig);
}

/* Maps FILE_, or with @anonymous no file. */
static void map(struct rig *rig, uint64_t start, uint64_t length, uint64_t offset, bool anonymous)
{
	static struct sl_mapped_file file = { FILE_, .build_id = (const uint8_t *)"id", 2 };
	const struct sl_task_mapping mapping = { start, start + length, offset,
						 anonymous ? NULL : &file };
	struct stat info;

	assert_int_equal(stat(FILE_, &info), 0);
	file.id = (struct sl_file_id){ info.st_dev, info.st_ino };
	sl_perf_mmap(rig->perf, 0, &mapping, PROT_READ | PROT_EXEC);
}

TEST(a_filter_follows_its_file_through_mappings)
{
	struct sl_ring ring;
	struct rig *rig = start_tracing(PLAIN, &ring);
	int starts;

	rig_ioctl(rig, 0, PERF_EVENT_IOC_SET_FILTER,
		  (uintptr_t) "filter 0x1f00/0x200@" FILE_ ", stop 0x2800@" FILE_);
	assert_false(rig->filters[0].mapped);
	map(rig, 0x50000, 0x3000, 0x1000, false);
	map(rig, 0x51000, 0x1000, 0x2000, false); /* As mprotect() reports it. */
	assert_int_equal(rig->filters[0].address, 0x50f00);
	assert_int_equal(rig->filters[0].size, 0x200);
	assert_int_equal(rig->filters[1].address, 0x51800);
	assert_int_equal(rig->filters[1].action, SL_FILTER_STOP);
	starts = rig->trace_starts;
	map(rig, 0x90000, 0x1000, 0, true);
	assert_int_equal(rig->trace_starts, starts);
	sl_perf_exec(rig->perf, 0, "other");
	assert_false(rig->filters[0].mapped);
	rig_free(rig);
}

TEST(a_bad_filter_is_refused)
{
	static const char *const bad[] = {
		"filter 16",  "filter",	   "begin 16",
		"start -1",   "start 16x", "filter 2/0xffffffffffffffff",
		"start 16@/", "stop 1@",
	};
	struct sl_ring ring;
	struct rig *rig = start_tracing(PLAIN, &ring);

	for (size_t i = 0; i < SL_COUNT(bad); i++)
		assert_fails(sl_perf_ioctl(rig->perf, 0, PERF_EVENT_IOC_SET_FILTER,
					   (uintptr_t)bad[i], &test_error),
			     "filter");
	rig_free(rig);
}

TEST(side_band_carries_build_ids_and_code_of_any_size)
{
	static uint8_t code[5001] = { [5000] = 7 };
	struct sl_ring ring;
	struct rig *rig = start_tracing(ATTR(.mmap2 = 1, .build_id = 1, .text_poke = 1), &ring);
	const struct sl_perf_text_poke *poke;
	const struct sl_perf_mmap2 *mapping;
	uint64_t next = 0x7000;

	assert_non_null(rig_find(&ring, PERF_RECORD_ITRACE_START));
	map(rig, 0x50000, 0x3000, 0x1000, false);
	mapping = rig_next(&ring);
	assert_true(mapping->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
	assert_memory_equal(mapping->build_id, "id", mapping->build_id_size);
	assert_string_equal(mapping->name, FILE_);
	sl_perf_text_poke(rig->perf, 0, next, code, sizeof(code));
	for (; (poke = rig_next(&ring)); next += poke->new_length) {
		assert_int_equal(poke->address, next);
		assert_int_equal(poke->header.size % 8, 0);
		assert_memory_equal(poke->bytes, code + (next - 0x7000), poke->new_length);
	}
	assert_int_equal(next, 0x7000 + sizeof(code));
	rig_free(rig);
}

TEST(events_on_one_place_share_a_probe)
{
	struct rig *rig = rig_new();
	struct sl_perf_attr attr = { .config1 = (uintptr_t)FILE_, .config2 = 0x40 };
	uint64_t type;

	assert_ok(sl_parse_number(sl_perf_file(rig->perf, SL_PERF_DEVICES "/uprobe/type"), &type,
				  &test_error));
	attr.type = (uint32_t)type;
	rig_open(rig, attr, RIG_PID, 0, -1);
	rig_open(rig, attr, RIG_PID, 1, -1);
	assert_int_equal(rig->probes, 1);
	attr.config = SL_UPROBE_RETURN;
	rig_open(rig, attr, RIG_PID, 0, -1);
	assert_true(rig->probes == 2 && rig->probe->on_return && rig->probe->offset == 0x40);
	sl_perf_switch(rig->perf, 0, rig->task, false);
	sl_perf_probe_hit(rig->perf, 0, rig->probe);
	assert_int_equal(rig_read(rig, 0).count, 0);
	assert_int_equal(rig_read(rig, 2).count, 1);
	rig_free(rig);
}

TEST(a_tracepoints_filter_picks_signals)
{
	struct rig *rig = rig_new();
	struct sl_perf_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	int event;

	assert_ok(sl_parse_number(
		sl_perf_file(rig->perf, SL_PERF_TRACEPOINTS "/signal/signal_deliver/id"),
		&attr.config, &test_error));
	event = rig_open(rig, attr, RIG_PID, -1, -1);
	assert_fails(sl_perf_ioctl(rig->perf, event, PERF_EVENT_IOC_SET_FILTER,
				   (uintptr_t) "sig > 3", &test_error),
		     "sig == NUMBER");
	rig_ioctl(rig, event, PERF_EVENT_IOC_SET_FILTER, (uintptr_t) "sig == 11 || (sig==6)");
	sl_perf_switch(rig->perf, 0, rig->task, false);
	for (int signal = 1; signal < 32; signal++)
		sl_perf_signal(rig->perf, 0, signal);
	assert_int_equal(rig_read(rig, event).count, 2);
	rig_free(rig);
}
