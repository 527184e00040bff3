/* The process that the board starts: holding it, releasing it, and collecting what became of it. */
#include "arch/qemu.h"
#include "board/feed/turn_log.h"
#include "board/process/setup.h"
#include "board/state.h"

#define START_POLL_NS 1000000

/* The first program starts as any other does: as an exec, from a feed that is otherwise empty. */
static enum sl_status launch_program(struct sl_board *board, const struct sl_program *program,
				     const struct sl_exec *exec, const sigset_t *ignored,
				     struct sl_error *err)
{
	struct sl_launch launch;
	enum sl_status status;
	struct sl_feed_reader *reader;

	SL_TRY(sl_feed_server_add(&board->feeds, 0, &reader, err));
	reader->claimed = true;
	SL_TRY(sl_launch_prepare(&board->launcher, program, exec, reader->id, &launch, err));
	launch.ignored = ignored;
	launch.has_own_pids = board->feeds.control->turns.has_own_pids;
	status = sl_subreaper_start(&board->subreaper, &launch, err);
	sl_launch_free(&launch);
	SL_TRY(status);
	sl_launch_announce(reader->feed, program, exec, board->subreaper.program);
	board->sched.images.finder = (struct sl_namespace_finder){
		.subreaper = launch.has_own_pids ? board->subreaper.pid : 0,
	};
	return sl_thread_spawn(&board->sched, board->subreaper.inner_program, reader, err);
}

/* They come in the order of @names, since that of our own environment may differ between runs. */
static bool keep_variables(const char *names, sl_words *kept)
{
	bool added = true;

	for (size_t length; added && *names; names += length + (names[length] == ',')) {
		length = strcspn(names, ",");
		for (char **variable = environ; added && variable && *variable; variable++)
			if (strncmp(*variable, names, length) == 0 && (*variable)[length] == '=')
				added = sl_words_add(kept, *variable);
	}
	return added;
}

static enum sl_status launch_with_environment(struct sl_board *board,
					      const struct sl_program *program, struct sl_exec exec,
					      const sigset_t *ignored, struct sl_error *err)
{
	const char *names = board->options.kept_variables;
	sl_words kept = { 0 };
	enum sl_status status =
		!names || keep_variables(names, &kept) ? SL_OK : sl_fail_memory(err);

	exec.envp = names ? kept.items : environ;
	if (status == SL_OK)
		status = launch_program(board, program, &exec, ignored, err);
	sl_words_free(&kept);
	return status;
}

/* A thread may move to any CPU, so like Linux this gives only what they all have. */
static struct sl_core_features common_features(const struct sl_platform *platform)
{
	struct sl_core_features features = platform->cpus.items[0].core.features;

	SL_VEC_EACH(cpu, &platform->cpus) {
		features.hwcap &= cpu->core.features.hwcap;
		features.hwcap2 &= cpu->core.features.hwcap2;
		features.sve_bytes = SL_MIN(features.sve_bytes, cpu->core.features.sve_bytes);
	}
	return features;
}

static void describe_cpus(const struct sl_board *board, struct sl_feed_cpus *cpus)
{
	SL_VEC_EACH(cpu, &board->platform.cpus) {
		cpus->midrs[cpus->count] = cpu->core.features.midr;
		cpus->clusters[cpus->count++] = (uint16_t)cpu->cluster;
	}
	cpus->first = board->options.sched.start_cpu;
}

static void ask_for_turns(struct sl_board *board)
{
	struct sl_turns *turns = &board->feeds.control->turns;

	board->feeds.log.is_used = turns->are_taken = true;
	turns->seed = board->options.seed;
	turns->has_own_pids = sl_namespace_is_allowed();
	turns->exec_count = 1;
}

enum sl_status sl_board_start(struct sl_board *board, char *const *argv, const sigset_t *ignored,
			      pid_t *pid, struct sl_error *err)
{
	struct sl_program program;
	char path[PATH_MAX];

	sl_program_close(board);
	SL_TRY(sl_setup_program(&board->launcher, board->options.sysroot, argv[0], path, &program,
				err));
	board->launcher.is_seeded = board->options.repeatable;
	board->launcher.seed = board->options.seed;
	SL_TRY(sl_setup_tools(&board->launcher, err));
	SL_TRY(sl_feed_server_open(&board->feeds, err));
	board->launcher.features = common_features(&board->platform);
	board->launcher.control_id = board->feeds.id;
	board->feeds.control->launcher = board->launcher;
	describe_cpus(board, &board->feeds.control->cpus);
	if (board->options.repeatable)
		ask_for_turns(board);
	SL_TRY(launch_with_environment(
		board, &program, (struct sl_exec){ .path = path, .argv = argv }, ignored, err));
	*pid = board->subreaper.inner_program;
	return SL_OK;
}

/* A run that QEMU cannot start must fail before its caller replaces an earlier capture. */
static enum sl_status await_plugin(struct sl_board *board, struct sl_error *err)
{
	struct sl_feed_reader *reader = board->sched.threads.items[0]->builder.reader;

	for (sl_feed_reader_refresh(reader); !reader->event_head && !reader->writer_gone;
	     sl_feed_reader_refresh(reader)) {
		SL_TRY(sl_feed_server_answer(&board->feeds, err));
		SL_TRY(sl_feed_server_answer_files(&board->feeds, sl_guest_images_answer,
						   &board->sched.images, err));
		if (sl_feed_server_sleep(&board->feeds, board->sched.clock, START_POLL_NS))
			sl_feed_reader_check_writer(reader);
	}
	SL_TRY(sl_feed_server_check(&board->feeds, err));
	if (reader->event_head)
		return SL_OK;
	return sl_fail(
		err, SL_E_SYSTEM,
		"%s ended before it had loaded our plugin, and may be too new for it; update "
		"Sightline, or set SIGHTLINE_QEMU to a QEMU " SL_QEMU_VERSIONS
		" that loads plugins",
		board->launcher.qemu);
}

enum sl_status sl_board_release(struct sl_board *board, struct sl_error *err)
{
	if (!board->sched.threads.count)
		return sl_fail(err, SL_E_INVALID, "no program has been started");
	board->feeds.control->wants_accesses = sl_soc_is_timed(board->soc);
	board->feeds.control->wants_allocations = board->sched.images.finds_allocators =
		sl_wants_allocations(board->sched.witness);
	sl_scheduler_start(&board->sched);
	SL_TRY(sl_subreaper_release(&board->subreaper, err));
	return await_plugin(board, err);
}

void sl_board_signal(struct sl_board *board, int signal)
{
	board->signalled = true;
	sl_subreaper_signal(&board->subreaper, signal);
}

static void warn_of_unobserved(struct sl_board *board)
{
	struct sl_feed_control *control = board->feeds.control;
	uint32_t foreign = atomic_exchange(&control->foreign_execs, 0),
		 unobserved = atomic_exchange(&control->unobserved, 0),
		 unnamed = atomic_exchange(&control->unnamed_pages, 0);

	if (foreign)
		sl_warn(board->log,
			"%u of the programs that were started are not AArch64, and ran unobserved with all that they started; put AArch64 builds in the sysroot to see them",
			foreign);
	if (unobserved)
		sl_warn(board->log,
			"%u threads or programs could not reach the board's shared memory, and ran unobserved; an exec after a change of user has that effect, as has a new IPC namespace",
			unobserved);
	if (unnamed)
		sl_warn(board->log,
			"some code has no names, because the program could not read /proc; leave it a descriptor free, and /proc in its root");
}

static enum sl_status warn_of_outside(struct sl_board *board, struct sl_error *err)
{
	if (board->signalled)
		board->feeds.control->turns.outside |= SL_BIT(SL_OUTSIDE_SIGNAL);
	sl_turn_log_describe_outside(&board->feeds, &board->outside);
	SL_TRY(sl_buffer_check(&board->outside, err));
	if (board->outside.size)
		sl_warn(board->log, "this run may not repeat, because it depended on %s",
			board->outside.data);
	return SL_OK;
}

const char *sl_board_outside(const struct sl_board *board)
{
	return board->outside.size ? board->outside.data : NULL;
}

enum sl_status sl_board_run(struct sl_board *board, uint64_t deadline, struct sl_board_stop *stop,
			    struct sl_error *err)
{
	SL_TRY(sl_scheduler_run(&board->sched, deadline, stop, err));
	SL_TRY(sl_soc_check_rules(board->soc, err));
	if (stop->reason != SL_BOARD_FINISHED || board->finished)
		return SL_OK;
	board->finished = true;
	warn_of_unobserved(board);
	return board->options.repeatable ? warn_of_outside(board, err) : SL_OK;
}

void sl_program_close(struct sl_board *board)
{
	/* After a normal end only unobserved programs are left, and they may go on. */
	sl_subreaper_stop(&board->subreaper, board->finished && !board->signalled);
	sl_scheduler_clear(&board->sched);
	sl_feed_server_close(&board->feeds);
	sl_buffer_free(&board->outside);
	board->finished = board->signalled = false;
}
