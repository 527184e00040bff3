/* Brings a board up: its hardware, a perf core, and the drivers that join the two. */
#include "board/machine.h"
#include "drivers/coresight/coresight.h"
#include "drivers/pmus.h"

/* To perf, a time of 0 means that there is none. */
#define START_OF_TIME 1000

static uint64_t cpu_time(struct sl_perf_host *host, int cpu)
{
	const struct sl_board *board = sl_board_of(host);

	return SL_MAX(board->cpus[cpu].time, board->now);
}

static void interrupt_cpu(struct sl_perf_host *host, int cpu)
{
	struct sl_board *board = sl_board_of(host);

	sl_cpu_interrupt(board, &board->cpus[cpu], SL_EXCEPTION_IRQ);
}

static enum sl_status add_cpus(struct sl_board *board, struct sl_error *err)
{
	board->cpus = calloc(board->platform.cpus.count, sizeof(*board->cpus));
	if (!board->cpus)
		return sl_fail_memory(err);
	SL_VEC_EACH(cpu, &board->platform.cpus) {
		board->cpus[board->cpu_count] = (struct sl_cpu){ .number = board->cpu_count,
								 .hertz = cpu->hertz,
								 .online = true };
		board->cpu_count++;
	}
	return SL_OK;
}

static enum sl_status probe_drivers(struct sl_board *board, struct sl_bus *bus,
				    struct sl_error *err)
{
	const struct sl_platform *platform = &board->platform;

	SL_TRY(sl_pmu_sets_probe(platform, bus, board->perf, &board->pmus, err));
	return sl_coresight_probe(platform, bus, board->perf, board->log, &board->coresight, err);
}

static enum sl_status bring_up(struct sl_board *board, const char *name, struct sl_error *err)
{
	SL_TRY(sl_platform_load(name, &board->platform, err));
	SL_TRY(add_cpus(board, err));
	SL_TRY(sl_soc_new(&board->platform, &board->soc, err));
	SL_TRY(sl_perf_new(board->cpu_count, &board->host, board->log, &board->perf, err));
	return probe_drivers(board, sl_soc_bus(board->soc), err);
}

enum sl_status sl_board_new(const char *name, const struct sl_log *log, struct sl_board **result,
			    struct sl_error *err)
{
	struct sl_board *board = calloc(1, sizeof(*board));
	enum sl_status status;

	if (!board)
		return sl_fail_memory(err);
	board->log = log;
	board->now = START_OF_TIME;
	board->host = (struct sl_perf_host){
		.time = cpu_time,
		.interrupt = interrupt_cpu,
		.stack = sl_stack_sample,
		.insert_probe = sl_probe_insert,
		.remove_probe = sl_probe_remove,
	};
	status = bring_up(board, name, err);
	if (status == SL_OK)
		*result = board;
	else
		sl_board_free(board);
	return status;
}

void sl_board_free(struct sl_board *board)
{
	if (!board)
		return;
	sl_program_close(board);
	sl_perf_free(board->perf);
	sl_pmu_sets_free(board->pmus);
	if (board->coresight)
		sl_coresight_free(board->coresight);
	if (board->soc)
		sl_soc_free(board->soc);
	sl_platform_free(&board->platform);
	sl_board_options_free(&board->options);
	sl_binaries_free(&board->binaries);
	sl_vec_free(&board->probes);
	sl_vec_free(&board->threads);
	sl_vec_free(&board->queue);
	sl_vec_free(&board->stretch.accesses);
	free(board->cpus);
	free(board);
}

enum sl_status sl_board_set_option(struct sl_board *board, const char *name, const char *value,
				   struct sl_error *err)
{
	if (strcmp(name, "bus-log") == 0)
		return sl_soc_log_bus(board->soc, value, err);
	return sl_board_options_set(&board->options, board->cpu_count, name, value, err);
}

struct sl_perf *sl_board_perf(struct sl_board *board)
{
	return board->perf;
}

const struct sl_platform *sl_board_platform(const struct sl_board *board)
{
	return &board->platform;
}

uint64_t sl_board_time(const struct sl_board *board)
{
	return board->now;
}

uint64_t sl_board_instructions(const struct sl_board *board)
{
	return board->instructions;
}
