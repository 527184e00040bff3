#include "unit/drivers/coresight/lab.h"

#include <stdio.h>
#include <sys/ioctl.h>

#include "base/bytes.h"
#include "base/parse.h"

#define CONTEXT_ID     SL_BIT64(14)
#define DATA_RING_SIZE (256 * SL_KIB)
#define GETPID	       172 /* The system call that resumes. */
#define GETPPID	       173 /* The one that pauses. */

static struct lab *lab_of(struct sl_perf_host *host)
{
	return SL_CONTAINER_OF(host, struct lab, host);
}

/* The host */

static void leave_user(struct lab *lab, int number, enum sl_exception exception)
{
	struct lab_cpu *cpu = &lab->cpus[number];

	if (cpu->in_user)
		sl_soc_exception(lab->soc, number, exception,
				 walker_pc(&cpu->thread->walker, &lab->program), lab->now);
	cpu->in_user = cpu->joined = false;
}

void lab_interrupt(struct lab *lab, int cpu)
{
	leave_user(lab, cpu, SL_EXCEPTION_IRQ);
}

static void interrupt(struct sl_perf_host *host, int cpu)
{
	lab_interrupt(lab_of(host), cpu);
}

/* No two records have the same time, so they can be put in order. */
static uint64_t tell_time(struct sl_perf_host *host, int cpu)
{
	(void)cpu;
	return ++lab_of(host)->now;
}

static size_t tell_stack(struct sl_perf_host *host, int cpu, uint64_t *addresses, size_t capacity)
{
	(void)host, (void)cpu, (void)capacity;
	addresses[0] = 0;
	return 1;
}

static void keep_warning(void *lab, const char *message)
{
	sl_buffer_printf(&((struct lab *)lab)->warnings, "%s\n", message);
}

struct lab *lab_new(const char *board, uint64_t seed)
{
	struct lab *lab = calloc(1, sizeof(*lab));

	assert_non_null(lab);
	lab->host = (struct sl_perf_host){ tell_time, interrupt, .stack = tell_stack };
	lab->log = (struct sl_log){ keep_warning, lab };
	lab->seed = seed;
	program_make(&lab->program, &lab->seed);
	assert_ok(sketch_load(board, &lab->platform));
	lab->cpu_count = (int)lab->platform.cpus.count;
	assert_ok(sl_soc_new(&lab->platform, &lab->soc, &test_error));
	for (size_t i = 0; i < SL_COUNT(lab->ops); i++) {
		sl_op_decode(lab->program.blocks[i].code, lab->program.blocks[i].length,
			     lab->decoded[i]);
		lab->ops[i] = lab->decoded[i];
	}
	assert_ok(sl_perf_new(lab->cpu_count, &lab->host, &lab->log, &lab->perf, &test_error));
	assert_ok(sl_aux_drivers_probe(&lab->platform, sl_soc_bus(lab->soc), lab->perf,
				       &lab->drivers, &test_error));
	SL_AUX_DRIVER_EACH(driver, lab->drivers)
		if (driver->ops->drain == sl_cs_drain)
			lab->cs = sl_coresight_of_driver(driver);
	assert_ok(sl_perf_spawn(lab->perf, LAB_PID, &lab->threads[0].task, &test_error));
	return lab;
}

static void check_released(const struct lab *lab, const struct sl_cs_device *device)
{
	const struct sl_device *info = device->info;

	assert_int_equal(device->link_users + device->sink_users, 0);
	if (info->mapped || sl_is_tracer(info))
		assert_int_equal(lab_peek(lab, info->name, SL_CS_CLAIMCLR) & SL_CS_CLAIM_SELF, 0);
	if (!info->mapped)
		return;
	assert_true(lab_peek(lab, info->name, SL_CS_LSR) & SL_CS_LSR_LOCKED);
	if (!strcmp(info->kind->prefix, "funnel"))
		assert_false(lab_peek(lab, info->name, SL_FUNNEL_CTRL) & SL_FUNNEL_CTRL_ENABLE);
	else if (device->driver->sink)
		assert_false(lab_peek(lab, info->name, SL_SINK_CTL));
}

void lab_free(struct lab *lab)
{
	sl_soc_watch(lab->soc, NULL, NULL);
	while (lab->handles.count)
		sl_perf_close(lab->perf, lab->handles.items[--lab->handles.count]);
	SL_VEC_EACH(device, &lab->cs->devices)
		if (*device)
			check_released(lab, *device);
	SL_VEC_EACH(sink, &lab->cs->sinks)
		assert_int_equal(sink->setups.count, 0);
	sl_perf_free(lab->perf);
	sl_aux_drivers_free(lab->drivers);
	if (!lab->meddled)
		assert_ok(sl_soc_check_rules(lab->soc, &test_error));
	sl_soc_free(lab->soc);
	sl_platform_free(&lab->platform);
	SL_VEC_EACH(fragment, &lab->fragments)
		sl_buffer_free(&fragment->bytes);
	for (int cpu = 0; cpu < lab->cpu_count; cpu++)
		sl_vec_free(&lab->cpus[cpu].ran);
	sl_vec_free(&lab->fragments);
	sl_vec_free(&lab->rings);
	sl_vec_free(&lab->handles);
	sl_vec_free(&lab->writes);
	sl_buffer_free(&lab->warnings);
	free(lab);
}

/* Events */

static uint64_t view_number(const struct lab *lab, const char *folder, const char *name)
{
	char path[128];
	const char *text;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	text = sl_perf_file(lab->perf, path);
	assert_non_null(text);
	return strtoull(text, NULL, 0);
}

static enum sl_status open_event(struct lab *lab, struct sl_perf_attr attr, int cpu, int leader,
				 int *event)
{
	attr.size = sizeof(attr);
	attr.inherit = cpu >= 0;
	attr.sample_period = 1;
	SL_TRY(sl_perf_open(lab->perf, &attr, LAB_PID, cpu, leader, event, &test_error));
	assert_true(sl_vec_push(&lab->handles, *event));
	return SL_OK;
}

static void open_trigger(struct lab *lab, const char *id, uint32_t action, int cpu, int leader)
{
	struct sl_perf_attr attr = { .type = PERF_TYPE_TRACEPOINT, .aux_action = action };
	int event;

	attr.config = view_number(lab, SL_PERF_TRACEPOINTS "/syscalls", id);
	assert_ok(open_event(lab, attr, cpu, leader, &event));
}

static enum sl_status map_rings(struct lab *lab, int event)
{
	struct sl_ring ring = { .data_size = DATA_RING_SIZE, .aux_size = lab->options.aux_size };
	void *memory;

	assert_ok(sl_perf_map(lab->perf, event, 0, SL_PERF_PAGE + ring.data_size, true, &memory,
			      &test_error));
	ring.control = memory;
	ring.data = (uint8_t *)memory + SL_PERF_PAGE;
	ring.control->aux_offset = SL_PERF_PAGE + ring.data_size;
	ring.control->aux_size = ring.aux_size;
	SL_TRY(sl_perf_map(lab->perf, event, ring.control->aux_offset, ring.aux_size,
			   !lab->options.snapshot, &memory, &test_error));
	ring.aux = memory;
	assert_true(sl_vec_push(&lab->rings, (struct lab_ring){ event, ring }));
	return SL_OK;
}

enum sl_status lab_open(struct lab *lab, struct lab_options options, int cpu)
{
	struct sl_perf_attr attr = {
		.type = (uint32_t)view_number(lab, SL_PERF_DEVICES, "cs_etm/type"),
		.config = options.terms | CONTEXT_ID,
		.config1 = options.strobe.window | options.strobe.period << 16,
		.config2 = options.strobe.window ? SL_FIELD(SL_CS_CONFIGID, SL_STROBE_ID) : 0,
		.config3 = options.cycle_threshold,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
		.sample_id_all = true,
		.exclude_user = options.exclude_user,
		.exclude_kernel = options.exclude_kernel,
		.aux_action = options.start_paused ? SL_AUX_START_PAUSED : 0,
	};
	int event;

	lab->options = options;
	lab->options.aux_size = options.aux_size ? options.aux_size : SL_MIB;
	if (options.sink)
		attr.config2 = view_number(lab, SL_PERF_DEVICES "/cs_etm/sinks", options.sink);
	SL_TRY(open_event(lab, attr, cpu, -1, &event));
	if (options.triggers) {
		sl_perf_scope_triggers(lab->perf, SL_TRIGGERS_PER_THREAD);
		open_trigger(lab, "sys_enter_getpid/id", SL_AUX_RESUME, cpu, event);
		open_trigger(lab, "sys_enter_getppid/id", SL_AUX_PAUSE, cpu, event);
	}
	if (options.filter)
		SL_TRY(sl_perf_ioctl(lab->perf, event, PERF_EVENT_IOC_SET_FILTER,
				     (uintptr_t)options.filter, &test_error));
	for (size_t i = 0; i < LAB_THREADS; i++)
		lab->threads[i].paused = options.start_paused;
	return map_rings(lab, event);
}

struct lab *lab_trace(const char *board, struct lab_options options)
{
	struct lab *lab = lab_new(board, 1);

	if (options.per_thread)
		assert_ok(lab_open(lab, options, -1));
	for (int cpu = 0; !options.per_thread && cpu < lab->cpu_count; cpu++)
		assert_ok(lab_open(lab, options, cpu));
	return lab;
}

/* The recorder */

static void keep_fragment(struct lab *lab, const struct sl_ring *ring,
			  const struct sl_perf_aux *aux, uint64_t time, int cpu)
{
	struct lab_fragment fragment = { { 0 }, time, aux->offset, aux->size, aux->flags, cpu };
	uint64_t from = aux->offset, end = aux->offset + aux->size, head = ring->control->aux_head;

	if (aux->flags & PERF_AUX_FLAG_OVERWRITE) {
		end = aux->offset;
		from = SL_MAX(end - aux->size, head - SL_MIN(head, ring->aux_size));
	}
	for (size_t part; from < end; from += part) {
		part = SL_MIN(end - from, ring->aux_size - from % ring->aux_size);
		sl_buffer_add(&fragment.bytes, ring->aux + from % ring->aux_size, part);
	}
	assert_true(sl_vec_push(&lab->fragments, fragment));
}

static void read_ring(struct lab *lab, struct sl_ring *ring)
{
	static union sl_record_copy copy;
	const struct sl_ring_span span = sl_ring_peek(ring);
	const struct perf_event_header *record;

	for (size_t offset = 0; (record = sl_ring_next(&span, &offset, &copy));) {
		const char *trailer = (const char *)record + record->size - 16;
		int cpu = (int)sl_load32(trailer + 8);

		assert_int_not_equal(record->type, PERF_RECORD_LOST);
		if (record->type == PERF_RECORD_AUX)
			keep_fragment(lab, ring, (const void *)record, sl_load64(trailer), cpu);
		if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID) {
			lab->cpus[cpu].hw_id = sl_load64(record + 1);
			lab->cpus[cpu].hw_id_records++;
		}
	}
	sl_ring_consume(ring, &span);
	if (!lab->options.snapshot)
		ring->control->aux_tail = ring->control->aux_head;
}

void lab_read(struct lab *lab)
{
	SL_VEC_EACH(ring, &lab->rings) {
		read_ring(lab, &ring->ring);
		assert_ok(sl_perf_ioctl(lab->perf, ring->event, PERF_EVENT_IOC_ENABLE, 0,
					&test_error));
	}
}

static int by_time(const void *left, const void *right)
{
	const struct lab_fragment *a = left, *b = right;

	return SL_COMPARE(a->time, b->time);
}

void lab_finish(struct lab *lab)
{
	for (int cpu = 0; cpu < lab->cpu_count; cpu++)
		lab_switch(lab, cpu, LAB_IDLE);
	lab_read(lab);
	sl_vec_sort(&lab->fragments, by_time);
}

/* The scheduler */

static int thread_number(const struct lab *lab, int cpu)
{
	return (int)(lab->cpus[cpu].thread - lab->threads);
}

/* Thread 0 makes the others, wherever it is. */
static void make_thread(struct lab *lab, int thread, int idle_cpu)
{
	int cpu = idle_cpu;

	for (int i = 0; i < lab->cpu_count; i++)
		if (lab->cpus[i].thread == lab->threads)
			cpu = i;
	lab_interrupt(lab, cpu);
	if (cpu == idle_cpu)
		sl_perf_switch(lab->perf, cpu, lab->threads[0].task, false);
	assert_ok(sl_perf_fork(lab->perf, cpu, LAB_PID, LAB_PID + thread,
			       &lab->threads[thread].task, &test_error));
}

void lab_switch(struct lab *lab, int cpu, int thread)
{
	struct lab_thread *next = thread == LAB_IDLE ? NULL : &lab->threads[thread];

	lab_interrupt(lab, cpu);
	lab->cpus[cpu].thread = NULL;
	sl_perf_switch(lab->perf, cpu, NULL, false);
	if (next && !next->task)
		make_thread(lab, thread, cpu);
	lab->cpus[cpu].thread = next;
	if (next)
		sl_perf_switch(lab->perf, cpu, next->task, false);
}

void lab_drain(struct lab *lab, int cpu)
{
	for (int other = 0; other < lab->cpu_count; other++)
		if (sl_aux_shares_buffer(&lab->cs->driver, cpu, other))
			lab_interrupt(lab, other);
	sl_cs_drain(&lab->cs->driver, cpu);
}

static size_t blocks_that_fit(struct lab *lab, int cpu)
{
	return sl_cs_blocks_that_fit(&lab->cs->driver, cpu);
}

/* One drain, or one more after the rings are emptied, must be enough. */
static size_t make_room(struct lab *lab, int cpu)
{
	if (!blocks_that_fit(lab, cpu))
		lab_drain(lab, cpu);
	if (!blocks_that_fit(lab, cpu))
		lab_read(lab);
	if (!blocks_that_fit(lab, cpu))
		lab_drain(lab, cpu);
	assert_true(blocks_that_fit(lab, cpu));
	return blocks_that_fit(lab, cpu);
}

static void remember_run(struct lab *lab, int number, const struct sl_run_timeline *timeline)
{
	const struct sl_run *run = timeline->run;
	struct lab_cpu *cpu = &lab->cpus[number];
	struct lab_step step = { .tid = (uint32_t)(LAB_PID + thread_number(lab, number)) };

	for (size_t i = 0; i < run->count && !cpu->thread->paused; i++) {
		const struct sl_block *block = &run->blocks[run->path[i]];
		unsigned int to = i + 1 < run->count ? block->length : run->to;

		for (unsigned int k = i ? 0 : run->from; k < to; k++) {
			step.address = sl_block_address(block, k);
			step.time = sl_run_timeline_time(
				timeline, timeline->elapsed[i] +
						  sl_run_timeline_cycles_before(timeline, i, k));
			step.joined = cpu->joined;
			assert_true(sl_vec_push(&cpu->ran, step));
			cpu->joined = true;
		}
	}
	if (!cpu->thread->paused)
		cpu->cycles += sl_run_timeline_cycles(timeline);
}

static size_t run_once(struct lab *lab, int number, size_t blocks)
{
	struct lab_cpu *cpu = &lab->cpus[number];
	struct sl_context context = { .id = (uint32_t)(LAB_PID + thread_number(lab, number)) };
	uint64_t pc = walker_pc(&cpu->thread->walker, &lab->program);
	struct sl_run run = walker_run(&cpu->thread->walker, &lab->program, blocks, &lab->seed);
	const struct sl_run_timeline *timeline;

	if (!cpu->in_user)
		sl_soc_enter(lab->soc, number, &context, pc, lab->now);
	cpu->in_user = true;
	run.ops = lab->ops;
	timeline =
		sl_soc_run(lab->soc, number, &run, (struct sl_time_slot){ lab->now, UINT64_MAX });
	remember_run(lab, number, timeline);
	lab->now = sl_run_timeline_time(timeline, sl_run_timeline_cycles(timeline)) + 1;
	if (!cpu->thread->walker.from && run.blocks[run.path[run.count - 1]].class & SL_A64_SYSCALL)
		leave_user(lab, number, SL_EXCEPTION_CALL);
	return run.count;
}

void lab_run(struct lab *lab, int cpu, size_t blocks)
{
	while (blocks) {
		size_t room = lab->options.lossy ? blocks : make_room(lab, cpu);

		blocks -= run_once(lab, cpu, SL_MIN(blocks, room));
		if (sl_soc_irq_pending(lab->soc, cpu)) {
			lab_interrupt(lab, cpu);
			sl_soc_deliver_irqs(lab->soc, cpu);
		}
	}
}

void lab_slice(struct lab *lab, int cpu, int thread, size_t blocks)
{
	lab_switch(lab, cpu, thread);
	lab_run(lab, cpu, blocks);
	lab_switch(lab, cpu, LAB_IDLE);
}

static void trigger(struct lab *lab, int cpu, bool pause)
{
	lab_interrupt(lab, cpu);
	sl_perf_syscall_enter(lab->perf, cpu, pause ? GETPPID : GETPID);
	lab->cpus[cpu].thread->paused = pause;
}

void lab_pause(struct lab *lab, int cpu)
{
	trigger(lab, cpu, true);
}

void lab_resume(struct lab *lab, int cpu)
{
	trigger(lab, cpu, false);
}

/* Looking at the hardware */

const struct sl_cs_device *lab_device(const struct lab *lab, const char *name)
{
	int index = sl_topology_find(&lab->platform.trace, name);

	assert_true(index != SL_NO_DEVICE);
	return lab->cs->devices.items[index];
}

uint32_t lab_peek(const struct lab *lab, const char *device, unsigned int offset)
{
	const struct sl_device *info = lab_device(lab, device)->info;
	uint64_t sysreg = sl_sysreg_address(info->cpu, sl_etm4_sysreg(offset));

	return (uint32_t)sl_soc_peek(lab->soc, info->mapped ? info->base + offset : sysreg, 4);
}

void lab_poke(struct lab *lab, const char *device, unsigned int offset, uint32_t value)
{
	lab->meddled = true;
	sl_cs_unlock(lab_device(lab, device));
	sl_cs_write(lab_device(lab, device), offset, value);
	sl_cs_lock(lab_device(lab, device));
}

static void keep_write(void *context, const struct sl_bus_access *access)
{
	struct lab *lab = context;

	if (access->is_write)
		assert_true(sl_vec_push(&lab->writes, *access));
}

void lab_watch(struct lab *lab)
{
	lab->writes.count = 0;
	sl_soc_watch(lab->soc, keep_write, lab);
}

bool lab_said(const struct lab *lab, const char *words)
{
	return strstr(sl_buffer_text(&lab->warnings), words);
}

uint64_t lab_flags(const struct lab *lab)
{
	uint64_t flags = 0;

	SL_VEC_EACH(fragment, &lab->fragments)
		flags |= fragment->flags;
	return flags;
}
