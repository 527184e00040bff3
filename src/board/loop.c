/*
 * The board's main loop. Time passes in short rounds, in each of which every busy CPU catches up
 * with the round's end, so CPUs are never far apart.
 */
#include "base/parse.h"
#include "board/machine.h"

/* Board time. */
#define ROUND	   (100 * SL_MICROSECOND)
#define IDLE_ROUND SL_MILLISECOND

/* The host's time. */
#define SHORTEST_NAP (500 * SL_MICROSECOND)
#define LONGEST_NAP  (10 * SL_MILLISECOND)
#define PAUSE_EVERY  (20 * SL_MILLISECOND)
/* A shorter silence may be only the host taking its time to wake a thread. */
#define IDLE_AFTER (10 * SL_MILLISECOND)

/* How many futile naps show that a feed is damaged: about half a minute, and half a second. */
#define STUCK_WHILE_RUNNING 3000
#define STUCK_AFTER_THE_END 100

static const struct sl_planned_hotplug *next_hotplug(const struct sl_board *board)
{
	return board->next_hotplug < board->options.hotplug.count
		       ? &board->options.hotplug.items[board->next_hotplug]
		       : NULL;
}

static bool hotplug(struct sl_board *board, struct sl_board_news *news)
{
	const struct sl_planned_hotplug *change = next_hotplug(board);

	if (!change || board->program.start_time + change->time > board->now)
		return false;
	board->next_hotplug++;
	sl_schedule_hotplug(board, &board->cpus[change->cpu], change->online);
	news->kind = change->online ? SL_BOARD_CPU_ONLINE : SL_BOARD_CPU_OFFLINE;
	news->cpu = change->cpu;
	return true;
}

/* Whether a timer of @period has run out. If so, it is set again. */
static bool expires(const struct sl_board *board, uint64_t *last, uint64_t period)
{
	if (!period || board->now - *last < period)
		return false;
	*last = board->now;
	return true;
}

static uint64_t next_timer(const struct sl_board *board, uint64_t deadline)
{
	const struct sl_board_options *options = &board->options;

	if (next_hotplug(board))
		deadline = SL_MIN(deadline, board->program.start_time + next_hotplug(board)->time);
	if (options->migrate_period)
		deadline = SL_MIN(deadline, board->migrated_at + options->migrate_period);
	if (options->drain_period)
		deadline = SL_MIN(deadline, board->drained_at + options->drain_period);
	SL_CPU_EACH(cpu, board)
		if (cpu->online && !cpu->thread)
			deadline = SL_MIN(deadline, sl_perf_deadline(board->perf, cpu->number));
	return SL_MAX(deadline, board->now + 1);
}

/* While every thread waits, board time passes as the host's did. False if it has caught up. */
static bool pass_idle_time(struct sl_board *board, uint64_t deadline, uint64_t stamp)
{
	uint64_t until, passed;
	bool has_wakeup = sl_board_oldest(board, &until);

	until = has_wakeup ? SL_MIN(until, stamp) : stamp;
	if (until <= board->stamp || (!has_wakeup && until - board->stamp < IDLE_AFTER))
		return false;
	passed = SL_MIN(SL_MIN(until - board->stamp, IDLE_ROUND),
			next_timer(board, deadline) - board->now);
	board->stamp += passed;
	board->now += passed;
	return true;
}

static void end_round(struct sl_board *board)
{
	uint64_t latest = board->now;

	SL_CPU_EACH(cpu, board)
		latest = SL_MAX(latest, cpu->time);
	board->now = board->threads.count ? SL_MAX(board->now, SL_MIN(latest, board->round_end))
					  : latest;
	SL_CPU_EACH(cpu, board)
		if (cpu->online)
			sl_cpu_serve(board, cpu);
	if (expires(board, &board->drained_at, board->options.drain_period))
		sl_board_drain(board);
	if (expires(board, &board->migrated_at, board->options.migrate_period))
		sl_schedule_migrate(board);
	sl_schedule_preempt(board);
	board->round_end = 0;
}

/* The next CPU that can get on with this round, or NULL. */
static struct sl_cpu *whose_turn(struct sl_board *board, bool *any_starved)
{
	*any_starved = false;
	for (int i = 0; i < board->cpu_count;
	     i++, board->turn = (board->turn + 1) % board->cpu_count) {
		struct sl_cpu *cpu = &board->cpus[board->turn];

		if (!cpu->thread || cpu->time >= board->round_end)
			continue;
		if (!cpu->starved)
			return cpu;
		*any_starved = true;
	}
	return NULL;
}

static void note_progress(struct sl_board *board, struct sl_cpu *cpu)
{
	if (cpu->thread)
		cpu->thread->starved_at = 0;
	board->naps = board->futile_naps = 0;
	sl_reception_rouse(&board->reception);
}

static enum sl_status give_turn(struct sl_board *board, struct sl_cpu *cpu, bool *needs_reader,
				struct sl_error *err)
{
	enum sl_turn step;

	SL_TRY(sl_cpu_step(board, cpu, &step, err));
	*needs_reader = step == SL_TURN_NEEDS_READER;
	cpu->starved = step == SL_TURN_STARVED;
	if (!cpu->starved)
		note_progress(board, cpu);
	else if (!cpu->thread->starved_at)
		cpu->thread->starved_at = sl_feed_stamp();
	if (step == SL_TURN_BLOCKED)
		sl_schedule_block(board, cpu);
	if (step != SL_TURN_PROGRESS)
		sl_schedule_wake(board);
	return SL_OK;
}

/* Not all news wakes the board, and the end of a writer is such news. */
static void look_around(struct sl_board *board)
{
	board->naps++;
	SL_CPU_EACH(cpu, board)
		if (cpu->thread)
			sl_tap_check_writer(cpu->thread->trail.tap);
	sl_keeper_listen(&board->keeper, false);
	if (board->keeper.all_ended || sl_reception_is_crowded(&board->reception))
		board->futile_naps++;
	else
		board->futile_naps = 0;
}

/* Nothing can go on until a feed says more. Afterwards every CPU tries again. */
static void wait_for_news(struct sl_board *board)
{
	uint64_t stamp = sl_feed_stamp();

	if (!sl_schedule_stall(board, stamp) && !sl_schedule_revive(board, stamp) &&
	    sl_reception_nap(&board->reception,
			     (long)SL_MIN(SHORTEST_NAP * (board->naps / 8 + 1), LONGEST_NAP)))
		look_around(board);
	SL_CPU_EACH(cpu, board)
		cpu->starved = false;
}

static bool has_work(const struct sl_board *board)
{
	SL_CPU_EACH(cpu, board)
		if (cpu->thread)
			return true;
	return board->queue.count;
}

static void start_round(struct sl_board *board, uint64_t deadline)
{
	uint64_t stamp = sl_feed_stamp();

	sl_schedule_revive(board, stamp);
	sl_schedule_wake(board);
	if (has_work(board))
		board->round_end = SL_MIN(board->now + ROUND, next_timer(board, deadline));
	else if (sl_schedule_is_idle(board) && pass_idle_time(board, deadline, stamp))
		end_round(board);
	else
		wait_for_news(board);
}

static enum sl_status play_round(struct sl_board *board, bool *needs_reader, struct sl_error *err)
{
	bool any_starved;
	struct sl_cpu *cpu;

	if (sl_schedule_dispatch(board))
		return SL_OK;
	cpu = whose_turn(board, &any_starved);
	if (cpu)
		return give_turn(board, cpu, needs_reader, err);
	if (any_starved)
		wait_for_news(board);
	else
		end_round(board);
	return SL_OK;
}

static bool is_finished(struct sl_board *board)
{
	if (board->threads.count)
		return false;
	sl_keeper_listen(&board->keeper, false);
	return board->keeper.program_ended;
}

static bool pause_is_due(struct sl_board *board)
{
	uint64_t stamp = sl_feed_stamp();

	if (stamp < board->paused_at + PAUSE_EVERY)
		return false;
	board->paused_at = stamp;
	sl_reception_sweep(&board->reception);
	return true;
}

static bool has_news(struct sl_board *board, uint64_t deadline, struct sl_board_news *news)
{
	if (sl_perf_take_wakeup(board->perf))
		news->kind = SL_BOARD_WAKEUP;
	else if (is_finished(board))
		news->kind = SL_BOARD_FINISHED;
	else if (!board->round_end && board->now >= deadline)
		news->kind = SL_BOARD_DEADLINE;
	else if (pause_is_due(board))
		news->kind = SL_BOARD_PAUSE;
	else
		return !board->round_end && hotplug(board, news);
	return true;
}

/* Finds the failures that had no caller to go back to. */
static enum sl_status check_health(const struct sl_board *board, struct sl_error *err)
{
	SL_TRY(sl_reception_inspect(&board->reception, err));
	SL_TRY(sl_perf_check_memory(board->perf, err));
	SL_TRY(sl_binaries_check(&board->binaries, err));
	/* Damage that looks sound can leave the board waiting for what will never come. */
	if (board->futile_naps >
	    (board->keeper.all_ended ? STUCK_AFTER_THE_END : STUCK_WHILE_RUNNING))
		return sl_fail_feed(err);
	return SL_OK;
}

enum sl_status sl_board_run(struct sl_board *board, uint64_t deadline, struct sl_board_news *news,
			    struct sl_error *err)
{
	bool needs_reader = false;

	*news = (struct sl_board_news){ .kind = SL_BOARD_WAKEUP };
	while (!needs_reader && !has_news(board, deadline, news)) {
		SL_TRY(sl_reception_answer(&board->reception, err));
		if (board->round_end)
			SL_TRY(play_round(board, &needs_reader, err));
		else
			start_round(board, deadline);
	}
	if (news->kind == SL_BOARD_PAUSE || news->kind == SL_BOARD_FINISHED)
		SL_TRY(check_health(board, err));
	if (news->kind == SL_BOARD_FINISHED) {
		end_round(board);
		board->program.finished = true;
		news->wait_status = board->keeper.wait_status;
		sl_program_report(board);
	}
	return SL_OK;
}
