#include "unit/drivers/pmu_rig.h"

#include <stdio.h>

#define BATCH 1000
#define DATA  UINT64_C(0x10000000)

static const uint32_t loop[RIG_LOOP_LENGTH] = { 0x91000400, 0xf9400001, 0x9ac20821, 0xf9000041,
						0x54ffff81 };

static struct pmu_rig *rig_of(struct sl_perf_host *host)
{
	return SL_CONTAINER_OF(host, struct pmu_rig, host);
}

static uint64_t host_time(struct sl_perf_host *host, int cpu)
{
	(void)cpu;
	return rig_of(host)->time;
}

static void host_interrupt(struct sl_perf_host *host, int cpu)
{
	(void)host, (void)cpu;
}

static size_t host_stack(struct sl_perf_host *host, int cpu, uint64_t *addresses, size_t capacity)
{
	(void)host, (void)cpu, (void)capacity;
	addresses[0] = RIG_LOOP;
	return 1;
}

static void remember(void *context, const char *message)
{
	sl_buffer_printf(context, "%s\n", message);
}

static void limit_headroom(sl_pmu_places *places, uint64_t headroom)
{
	SL_VEC_EACH(place, places)
		place->headroom = headroom ? headroom : place->headroom;
}

struct pmu_rig *pmu_rig_new(const char *board, uint64_t headroom)
{
	const struct sl_region huge = { DATA, 2 * DATA, .kind = SL_REGION_HUGE };
	struct pmu_rig *rig = calloc(1, sizeof(*rig));

	assert_non_null(rig);
	rig->host = (struct sl_perf_host){ host_time, host_interrupt, .stack = host_stack };
	rig->log = (struct sl_log){ remember, &rig->warnings };
	assert_ok(sl_platform_load(board, &rig->platform, &test_error));
	SL_VEC_EACH(places, &rig->platform.counting.pmus)
		limit_headroom(places, headroom);
	SL_VEC_EACH(cpu, &rig->platform.cpus)
		cpu->core.prefetcher.lines = 0;
	assert_true(sl_vec_push(&rig->regions.list, huge));
	assert_ok(sl_soc_new(&rig->platform, &rig->soc, &test_error));
	assert_ok(sl_perf_new((int)rig->platform.cpus.count, &rig->host, &rig->log, &rig->perf,
			      &test_error));
	assert_ok(sl_pmu_sets_probe(&rig->platform, sl_soc_bus(rig->soc), rig->perf, &rig->pmus,
				    &test_error));
	assert_ok(sl_perf_spawn(rig->perf, RIG_PID, &rig->task, &test_error));
	return rig;
}

void pmu_rig_free(struct pmu_rig *rig)
{
	sl_perf_free(rig->perf);
	sl_pmu_sets_free(rig->pmus);
	sl_soc_free(rig->soc);
	sl_platform_free(&rig->platform);
	sl_buffer_free(&rig->warnings);
	sl_vec_free(&rig->interrupts);
	sl_vec_free(&rig->regions.list);
	free(rig);
}

uint32_t pmu_rig_type(const struct pmu_rig *rig, const char *pmu)
{
	char path[128];
	const char *text;

	snprintf(path, sizeof(path), SL_PERF_DEVICES "/%s/type", pmu);
	text = sl_perf_file(rig->perf, path);
	assert_non_null(text);
	return (uint32_t)strtoul(text, NULL, 10);
}

enum sl_status pmu_rig_try(struct pmu_rig *rig, struct sl_perf_attr attr, int cpu, int leader,
			   int *event)
{
	attr.size = sizeof(attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return sl_perf_open(rig->perf, &attr, -1, cpu, leader, event, &test_error);
}

int pmu_rig_open(struct pmu_rig *rig, struct sl_perf_attr attr, int cpu, int leader)
{
	int event;

	assert_ok(pmu_rig_try(rig, attr, cpu, leader, &event));
	return event;
}

struct pmu_rig_reading pmu_rig_read(struct pmu_rig *rig, int event)
{
	uint64_t words[3];
	size_t count;

	assert_ok(sl_perf_read(rig->perf, event, words, SL_COUNT(words), &count, &test_error));
	assert_int_equal(count, SL_COUNT(words));
	return (struct pmu_rig_reading){ words[0], words[1], words[2] };
}

/* The rig's clock moves by a nanosecond for each cycle, or by @duration if that is not 0. */
static void execute(struct pmu_rig *rig, int cpu, struct sl_run *run, uint64_t duration)
{
	struct sl_op ops[64];
	const struct sl_op *const table = ops;
	const struct sl_run_timeline *timeline;

	assert_true(run->blocks->length <= SL_COUNT(ops));
	sl_op_decode(run->blocks->code, run->blocks->length, ops);
	run->ops = &table;
	sl_soc_enter(rig->soc, cpu, &(struct sl_context){ .id = RIG_PID, .regions = &rig->regions },
		     RIG_LOOP, rig->time);
	timeline = sl_soc_run(rig->soc, cpu, run, (struct sl_time_slot){ rig->time, UINT64_MAX });
	run->ops = NULL;
	rig->time += duration ? duration : sl_run_timeline_cycles(timeline);
	rig->instructions += run->instructions;
	sl_soc_exception(rig->soc, cpu, SL_EXCEPTION_IRQ, run->next, rig->time);
	if (sl_soc_irq_pending(rig->soc, cpu))
		assert_true(sl_vec_push(&rig->interrupts, rig->instructions));
	for (int each = 0; each < (int)rig->platform.cpus.count; each++) {
		if (!sl_cpuset_has(sl_perf_online(rig->perf), each))
			continue;
		sl_soc_deliver_irqs(rig->soc, each);
		if (sl_perf_deadline(rig->perf, each) <= rig->time)
			sl_perf_tick(rig->perf, each);
	}
}

/* Runs what is left of @rounds from instruction @done, or some of it. Returns how much. */
static uint64_t run_some(struct pmu_rig *rig, int cpu, const struct sl_access *accesses,
			 size_t rounds, uint64_t done)
{
	static const uint32_t path[BATCH];
	const struct sl_block block = sl_block_make(RIG_LOOP, loop, RIG_LOOP_LENGTH);
	size_t round = done / RIG_LOOP_LENGTH, from = done % RIG_LOOP_LENGTH;
	size_t accessed = 2 * round + from / 2;
	struct sl_run run = {
		.blocks = &block,
		.path = path,
		.count = rounds - round,
		.from = (unsigned int)from,
		.next = RIG_LOOP,
		.accesses = accesses + accessed,
		.access_count = 2 * rounds - accessed,
		.position = (uint32_t)round,
	};

	sl_run_cut(&run, run.count, RIG_LOOP_LENGTH);
	execute(rig, cpu, &run, 0);
	return run.instructions;
}

void pmu_rig_loop(struct pmu_rig *rig, int cpu, uint64_t rounds)
{
	struct sl_access accesses[2 * BATCH];

	for (size_t batch; (batch = SL_MIN(rounds, BATCH)); rounds -= batch) {
		for (uint32_t i = 0; i < batch; i++) {
			uint64_t address = DATA + 64 * rig->next_line++;

			accesses[2 * i] = (struct sl_access){ address, i, 1, 8, false };
			accesses[2 * i + 1] = (struct sl_access){ address, i, 3, 8, true };
		}
		for (uint64_t done = 0; done < batch * RIG_LOOP_LENGTH;)
			done += run_some(rig, cpu, accesses, batch, done);
	}
}

void pmu_rig_leap(struct pmu_rig *rig, int cpu, uint64_t instructions)
{
	const struct sl_block block = sl_block_make(RIG_LOOP, loop, RIG_LOOP_LENGTH);
	struct sl_run run = {
		.blocks = &block,
		.path = &(const uint32_t){ 0 },
		.count = 1,
		.to = RIG_LOOP_LENGTH,
		.next = RIG_LOOP,
		.instructions = instructions,
	};

	execute(rig, cpu, &run, instructions);
}
