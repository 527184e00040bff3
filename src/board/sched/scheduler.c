#include "board/sched/scheduler.h"
#include "board/feed/turn_log.h"

#include "board/sched/checkpoint.h"
#include "board/sched/drain.h"
#include "board/sched/runqueue.h"
#include "board/sched/stack.h"
#include "board/sched/step.h"

/* Board time. It does not start at 0, which to perf means that there is no time. */
#define START_OF_TIME 1000
#define LONGEST_ROUND (100 * SL_MICROSECOND)
#define IDLE_ROUND    SL_MILLISECOND

/* The clock's time. */
#define SHORTEST_SLEEP (500 * SL_MICROSECOND)
#define LONGEST_SLEEP  (10 * SL_MILLISECOND)
#define PAUSE_EVERY    (20 * SL_MILLISECOND)
/* A shorter silence may be only the host taking its time to wake a thread. */
#define IDLE_AFTER (10 * SL_MILLISECOND)

/* How many stuck sleeps show that a feed is damaged: about half a minute, and half a second. */
#define STUCK_WHILE_RUNNING 3000
#define STUCK_AFTER_THE_END 100

static uint64_t cpu_time(struct sl_perf_host *host, int cpu)
{
	const struct sl_scheduler *sched = sl_scheduler_of(host);

	return SL_MAX(sched->cpus[cpu].time, sched->now);
}

static void interrupt_cpu(struct sl_perf_host *host, int cpu)
{
	struct sl_scheduler *sched = sl_scheduler_of(host);

	sl_cpu_interrupt(sched, &sched->cpus[cpu], SL_EXCEPTION_IRQ);
}

enum sl_status sl_scheduler_init(struct sl_scheduler *sched, int cpus, struct sl_error *err)
{
	sched->cpus = calloc((size_t)cpus, sizeof(*sched->cpus));
	if (!sched->cpus)
		return sl_fail_memory(err);
	sched->cpu_count = cpus;
	for (int i = 0; i < cpus; i++)
		sched->cpus[i] = (struct sl_cpu){ .number = i, .online = true };
	sched->now = START_OF_TIME;
	sched->round = LONGEST_ROUND;
	sched->host = (struct sl_perf_host){
		.time = cpu_time,
		.interrupt = interrupt_cpu,
		.stack = sl_guest_stack_sample,
		.insert_probe = sl_probe_insert,
		.remove_probe = sl_probe_remove,
	};
	return SL_OK;
}

void sl_scheduler_free(struct sl_scheduler *sched)
{
	sl_guest_images_free(&sched->images);
	sl_vec_free(&sched->probes);
	sl_vec_free(&sched->threads);
	sl_vec_free(&sched->queue);
	sl_vec_free(&sched->item.accesses);
	free(sched->cpus);
}

void sl_scheduler_start(struct sl_scheduler *sched)
{
	sched->start_time = sched->migrated_at = sched->drained_at = sched->now;
	sched->clock_accounted = sl_scheduler_clock(sched);
	sched->paused_at = sl_board_clock_now(sched->clock);
}

void sl_scheduler_clear(struct sl_scheduler *sched)
{
	while (sched->threads.count)
		sl_thread_abandon(sched, *sl_vec_last(&sched->threads));
	sched->queue.count = 0;
	sched->has_execed = sched->awaits_log = false;
}

static const struct sl_planned_hotplug *next_hotplug(const struct sl_scheduler *sched)
{
	return sched->next_hotplug < sched->options->hotplug.count
		       ? &sched->options->hotplug.items[sched->next_hotplug]
		       : NULL;
}

static bool hotplug(struct sl_scheduler *sched, struct sl_board_stop *stop)
{
	const struct sl_planned_hotplug *change = next_hotplug(sched);

	if (!change || sched->start_time + change->time > sched->now)
		return false;
	sched->next_hotplug++;
	sl_runqueue_hotplug(sched, &sched->cpus[change->cpu], change->online);
	stop->reason = change->online ? SL_BOARD_CPU_ONLINE : SL_BOARD_CPU_OFFLINE;
	stop->cpu = change->cpu;
	return true;
}

/* Whether a timer of @period has run out. If so, it is set again. */
static bool expires(const struct sl_scheduler *sched, uint64_t *last, uint64_t period)
{
	if (!period || sched->now - *last < period)
		return false;
	*last = sched->now;
	return true;
}

static uint64_t next_timer(const struct sl_scheduler *sched, uint64_t deadline)
{
	const struct sl_sched_options *options = sched->options;

	if (next_hotplug(sched))
		deadline = SL_MIN(deadline, sched->start_time + next_hotplug(sched)->time);
	if (options->migrate_period)
		deadline = SL_MIN(deadline, sched->migrated_at + options->migrate_period);
	if (options->drain_period)
		deadline = SL_MIN(deadline, sched->drained_at + options->drain_period);
	SL_CPU_EACH(cpu, sched)
		if (cpu->online && !cpu->thread)
			deadline = SL_MIN(deadline, sl_perf_deadline(sched->perf, cpu->number));
	return SL_MAX(deadline, sched->now + 1);
}

/* While every thread waits, board time passes as the clock's did. False if it has caught up. */
static bool pass_idle_time(struct sl_scheduler *sched, uint64_t deadline, uint64_t clock_now)
{
	uint64_t until, passed;
	bool has_wakeup = sl_thread_with_oldest_event(sched, &until);

	until = has_wakeup ? SL_MIN(until, clock_now) : clock_now;
	if (until <= sched->clock_accounted ||
	    (!has_wakeup && until - sched->clock_accounted < IDLE_AFTER))
		return false;
	passed = SL_MIN(SL_MIN(until - sched->clock_accounted, IDLE_ROUND),
			next_timer(sched, deadline) - sched->now);
	sched->clock_accounted += passed;
	sched->now += passed;
	return true;
}

/* A line changes hands only once in each CPU's turn, so a fight over one needs short rounds. */
static void fit_round(struct sl_scheduler *sched)
{
	const uint64_t lap = sl_timing_end_round(sl_soc_timing(sched->soc));

	sched->round = SL_MIN(lap ? SL_MAX(sched->round / 16, lap) : sched->round * 3 / 2 + 1,
			      LONGEST_ROUND);
}

static void end_round(struct sl_scheduler *sched)
{
	uint64_t latest = sched->now;

	SL_CPU_EACH(cpu, sched)
		latest = SL_MAX(latest, cpu->time);
	sched->now = sched->threads.count ? SL_MAX(sched->now, SL_MIN(latest, sched->round_end))
					  : latest;
	SL_CPU_EACH(cpu, sched)
		if (cpu->online)
			sl_cpu_serve(sched, cpu);
	if (expires(sched, &sched->drained_at, sched->options->drain_period))
		sl_drain_all(sched);
	sl_checkpoint_if_due(sched);
	if (expires(sched, &sched->migrated_at, sched->options->migrate_period))
		sl_runqueue_migrate(sched);
	sl_runqueue_preempt(sched);
	fit_round(sched);
	sched->next_cpu = 0; /* Or the last would have two turns in a row. */
	sched->round_end = 0;
}

/* The next CPU that can get on with this round, or NULL. */
static struct sl_cpu *next_runnable_cpu(struct sl_scheduler *sched, bool *any_starved)
{
	*any_starved = false;
	for (int i = 0; i < sched->cpu_count;
	     i++, sched->next_cpu = (sched->next_cpu + 1) % sched->cpu_count) {
		struct sl_cpu *cpu = &sched->cpus[sched->next_cpu];

		if (!cpu->thread || cpu->time >= sched->round_end)
			continue;
		if (!cpu->starved)
			return cpu;
		*any_starved = true;
	}
	return NULL;
}

static void note_progress(struct sl_scheduler *sched, struct sl_cpu *cpu)
{
	if (cpu->thread)
		cpu->thread->starved_at = 0;
	sched->sleeps = sched->stuck_sleeps = 0;
	sl_feed_server_cancel_sleep(sched->feeds);
}

static enum sl_status step_cpu(struct sl_scheduler *sched, struct sl_cpu *cpu, bool *needs_reader,
			       struct sl_error *err)
{
	enum sl_step_result step;

	SL_TRY(sl_cpu_step(sched, cpu, &step, err));
	*needs_reader = step == SL_STEP_NEEDS_READER;
	cpu->starved = step == SL_STEP_STARVED;
	if (!cpu->starved)
		note_progress(sched, cpu);
	else if (!cpu->thread->starved_at)
		cpu->thread->starved_at = sl_board_clock_now(sched->clock);
	if (step == SL_STEP_BLOCKED)
		sl_runqueue_block(sched, cpu);
	if (step != SL_STEP_PROGRESS)
		sl_runqueue_wake(sched);
	return SL_OK;
}

/* A writer that dies does not wake the board, so this runs after each sleep that times out. */
static void poll_writers(struct sl_scheduler *sched)
{
	sched->sleeps++;
	SL_CPU_EACH(cpu, sched)
		if (cpu->thread)
			sl_feed_reader_check_writer(cpu->thread->builder.reader);
	sl_subreaper_poll(sched->subreaper, false);
	if (sched->subreaper->all_ended || sl_feed_server_has_waiting_writer(sched->feeds))
		sched->stuck_sleeps++;
	else
		sched->stuck_sleeps = 0;
}

static void sleep_for_feeds(struct sl_scheduler *sched)
{
	if (sl_feed_server_sleep(
		    sched->feeds, sched->clock,
		    (long)SL_MIN(SHORTEST_SLEEP * (sched->sleeps / 8 + 1), LONGEST_SLEEP)))
		poll_writers(sched);
}

static void await_log(struct sl_scheduler *sched)
{
	if (sl_turn_log_read(sched->feeds) ||
	    (sched->sleeps && sl_turn_log_check_end(sched->feeds, sched->subreaper->all_ended))) {
		sched->awaits_log = false;
		sched->sleeps = sched->stuck_sleeps = 0;
		sl_feed_server_cancel_sleep(sched->feeds);
		return;
	}
	SL_VEC_EACH(reader, &sched->feeds->readers)
		sl_feed_reader_release(*reader, true);
	sleep_for_feeds(sched);
}

/* Nothing can go on until a feed says more. Afterwards every CPU tries again. */
static void wait_for_feeds(struct sl_scheduler *sched)
{
	const uint64_t clock_now = sl_scheduler_clock(sched);

	if (sched->feeds->log.is_used && sl_turn_log_has_room(sched->feeds))
		sched->awaits_log = !sl_runqueue_requeue_stalled(sched, clock_now);
	else if (!sl_runqueue_stall(sched, clock_now) &&
		 !sl_runqueue_requeue_stalled(sched, clock_now))
		sleep_for_feeds(sched);
	SL_CPU_EACH(cpu, sched)
		cpu->starved = false;
}

static bool has_work(const struct sl_scheduler *sched)
{
	SL_CPU_EACH(cpu, sched)
		if (cpu->thread)
			return true;
	return sched->queue.count;
}

static void start_round(struct sl_scheduler *sched, uint64_t deadline)
{
	const uint64_t clock_now = sl_scheduler_clock(sched);

	sl_runqueue_requeue_stalled(sched, clock_now);
	sl_runqueue_wake(sched);
	if (has_work(sched))
		sched->round_end = SL_MIN(sched->now + sched->round, next_timer(sched, deadline));
	else if (sl_runqueue_is_idle(sched) && pass_idle_time(sched, deadline, clock_now))
		end_round(sched);
	else
		wait_for_feeds(sched);
}

static enum sl_status continue_round(struct sl_scheduler *sched, bool *needs_reader,
				     struct sl_error *err)
{
	bool any_starved;
	struct sl_cpu *cpu;

	if (sl_runqueue_dispatch(sched))
		return SL_OK;
	cpu = next_runnable_cpu(sched, &any_starved);
	if (cpu)
		return step_cpu(sched, cpu, needs_reader, err);
	if (any_starved)
		wait_for_feeds(sched);
	else
		end_round(sched);
	return SL_OK;
}

static bool is_finished(struct sl_scheduler *sched)
{
	if (sched->threads.count)
		return false;
	sl_subreaper_poll(sched->subreaper, false);
	return sched->subreaper->program_ended;
}

static bool pause_is_due(struct sl_scheduler *sched)
{
	uint64_t clock_now = sl_board_clock_now(sched->clock);

	if (clock_now < sched->paused_at + PAUSE_EVERY)
		return false;
	sched->paused_at = clock_now;
	sl_feed_server_check_writers(sched->feeds);
	return true;
}

static bool must_stop(struct sl_scheduler *sched, uint64_t deadline, struct sl_board_stop *stop)
{
	if (sl_perf_take_wakeup(sched->perf))
		stop->reason = SL_BOARD_WAKEUP;
	else if (is_finished(sched))
		stop->reason = SL_BOARD_FINISHED;
	else if (!sched->round_end && sched->now >= deadline)
		stop->reason = SL_BOARD_DEADLINE;
	else if (pause_is_due(sched))
		stop->reason = SL_BOARD_PAUSE;
	else
		return !sched->round_end && hotplug(sched, stop);
	return true;
}

/* Finds the failures that had no caller to go back to. */
static enum sl_status check_health(const struct sl_scheduler *sched, struct sl_error *err)
{
	SL_TRY(sl_feed_server_check(sched->feeds, err));
	SL_TRY(sl_perf_check_memory(sched->perf, err));
	SL_TRY(sl_guest_images_check(&sched->images, err));
	/* Damage that passes every check can leave the board waiting for ever. */
	if (sched->stuck_sleeps >
	    (sched->subreaper->all_ended ? STUCK_AFTER_THE_END : STUCK_WHILE_RUNNING))
		return sl_fail_feed(err);
	return SL_OK;
}

enum sl_status sl_scheduler_run(struct sl_scheduler *sched, uint64_t deadline,
				struct sl_board_stop *stop, struct sl_error *err)
{
	bool needs_reader = false;

	*stop = (struct sl_board_stop){ .reason = SL_BOARD_WAKEUP };
	while (!needs_reader && !must_stop(sched, deadline, stop)) {
		SL_TRY(sl_feed_server_answer(sched->feeds, err));
		SL_TRY(sl_feed_server_answer_files(sched->feeds, sl_guest_images_answer,
						   &sched->images, err));
		if (sched->awaits_log)
			await_log(sched);
		else if (sched->round_end)
			SL_TRY(continue_round(sched, &needs_reader, err));
		else if (sl_turn_log_is_wanted(sched->feeds))
			sched->awaits_log = true;
		else
			start_round(sched, deadline);
	}
	if (stop->reason == SL_BOARD_PAUSE || stop->reason == SL_BOARD_FINISHED)
		SL_TRY(check_health(sched, err));
	if (stop->reason == SL_BOARD_FINISHED) {
		end_round(sched);
		sl_checkpoint_finish(sched);
		stop->wait_status = sched->subreaper->wait_status;
	}
	return SL_OK;
}
