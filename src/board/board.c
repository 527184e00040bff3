/* Brings a board up: its hardware, a perf core, the drivers that join the two, and a scheduler. */
#include "board/state.h"
#include "drivers/pmus.h"

static enum sl_status load_platform(const struct sl_board_choice *choice,
				    struct sl_platform *platform, struct sl_error *err)
{
	SL_TRY(sl_platform_load(choice->name, platform, err));
	if (choice->core)
		SL_TRY(sl_platform_set_core(platform, choice->core, err));
	platform->untimed = choice->untimed;
	if (choice->untimed)
		SL_VEC_EACH(cpu, &platform->cpus)
			cpu->hertz = SL_SECOND;
	return SL_OK;
}

static enum sl_status bring_up(struct sl_board *board, const struct sl_board_choice *choice,
			       struct sl_error *err)
{
	const struct sl_platform *platform = &board->platform;
	struct sl_scheduler *sched = &board->sched;

	SL_TRY(load_platform(choice, &board->platform, err));
	SL_TRY(sl_scheduler_init(sched, (int)platform->cpus.count, err));
	SL_TRY(sl_soc_new(platform, &board->soc, err));
	SL_TRY(sl_perf_new(sched->cpu_count, &sched->host, board->log, &board->perf, err));
	SL_TRY(sl_pmu_sets_probe(platform, sl_soc_bus(board->soc), board->perf, &board->pmus, err));
	return sl_aux_drivers_probe(platform, sl_soc_bus(board->soc), board->perf, &board->aux,
				    err);
}

static void connect_scheduler(struct sl_board *board, const struct sl_board_clock *clock)
{
	struct sl_scheduler *sched = &board->sched;

	sched->soc = board->soc;
	sched->perf = board->perf;
	sched->aux = board->aux;
	sched->feeds = &board->feeds;
	sched->subreaper = &board->subreaper;
	sched->options = &board->options.sched;
	sched->clock = clock;
}

enum sl_status sl_board_new(const struct sl_board_choice *choice,
			    const struct sl_board_clock *clock, const struct sl_log *log,
			    struct sl_board **result, struct sl_error *err)
{
	struct sl_board *board = calloc(1, sizeof(*board));
	enum sl_status status;

	if (!board)
		return sl_fail_memory(err);
	board->log = log;
	status = bring_up(board, choice, err);
	if (status != SL_OK) {
		sl_board_free(board);
		return status;
	}
	connect_scheduler(board, clock);
	*result = board;
	return SL_OK;
}

void sl_board_free(struct sl_board *board)
{
	if (!board)
		return;
	sl_program_close(board);
	sl_perf_free(board->perf);
	sl_pmu_sets_free(board->pmus);
	sl_aux_drivers_free(board->aux);
	sl_soc_free(board->soc);
	sl_scheduler_free(&board->sched);
	sl_platform_free(&board->platform);
	sl_board_options_free(&board->options);
	free(board);
}

enum sl_status sl_board_set_option(struct sl_board *board, const char *name, const char *value,
				   struct sl_error *err)
{
	if (strcmp(name, "bus-log") == 0)
		return sl_soc_log_bus(board->soc, value, err);
	if (strcmp(name, "fault") == 0)
		return sl_soc_inject(board->soc, value, err);
	return sl_board_options_set(&board->options, board->sched.cpu_count, name, value, err);
}

struct sl_perf *sl_board_perf(struct sl_board *board)
{
	return board->perf;
}

const char *sl_board_qemu_version(const struct sl_board *board)
{
	return board->launcher.qemu_version;
}

const struct sl_platform *sl_board_platform(const struct sl_board *board)
{
	return &board->platform;
}

void sl_board_keep_images(struct sl_board *board, struct sl_store *store)
{
	board->sched.images.store = store;
}

const struct sl_kept_image *sl_board_kept_image(const struct sl_board *board, uint64_t generation)
{
	const struct sl_guest_image *image = sl_guest_images_at(&board->sched.images, generation);

	return image ? &image->kept : NULL;
}

int sl_board_take_jit_file(struct sl_board *board, pid_t pid, enum sl_jit_file_kind kind)
{
	return sl_guest_images_take_jit_file(&board->sched.images, pid, kind);
}

void sl_board_set_witness(struct sl_board *board, struct sl_witness *witness)
{
	board->sched.witness = witness;
}

uint64_t sl_board_time(const struct sl_board *board)
{
	return board->sched.now;
}

uint64_t sl_board_instructions(const struct sl_board *board)
{
	return board->sched.instructions;
}
