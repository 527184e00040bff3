/* The calling thread's turns: counts its work, and ends each turn when it is used up. */
#include <pthread.h>
#include <string.h>

#include "base/vec.h"
#include "repeatable.h"

/* A turn has from this many instructions to 256 times as many, and short ones are as common. */
#define SHORTEST_TURN 1024
#define TURN_SIZES    8
/* A turn then ends within this many blocks and accesses. */
#define MOST_LAST_STEPS 16

#define CALL_WORK 200 /* For each half of a system call. */

/* In blocks: how soon a thread is first suspected of spinning, and for how long it is watched. */
#define FIRST_CHECK  32
#define LONGEST_SPIN 6

/* What is known of each block, by its id. */
struct block_facts {
	uint16_t length : 14;
	uint16_t pauses : 1;   /* It has a hint that only spin loops use. */
	uint16_t computes : 1; /* It may change registers that are not compared. */
};

/* A thread that comes back to a block with the same registers can only be waiting for another. */
struct loop_visit {
	uint32_t block;
	uint64_t registers[31];
};

FAST_TLS unsigned int turn_steps_left;
FAST_TLS bool turn_is_borrowed, call_has_waited;

static SL_VEC(struct block_facts) blocks;
static uint64_t process_work;

static FAST_TLS struct {
	uint64_t counted; /* Blocks of the feed. */
	uint64_t thread_work;
	int64_t left;
	uint64_t check_gap, first_gap;
	unsigned int watched; /* Blocks since .visit, plus 1; or 0. */
	bool pauses;
	struct loop_visit visit, last_spin;
} turn;

static bool is_pause(uint32_t opcode)
{
	return opcode == 0xd503203f /* YIELD */ || opcode == 0xd503205f /* WFE */ ||
	       opcode == 0xd5033fdf /* ISB */;
}

static bool is_vector_or_float(uint32_t opcode)
{
	return (opcode & 0x0e000000) == 0x0e000000 || (opcode & 0x1e000000) == 0x04000000;
}

void turn_learn_block(uint32_t id, const uint32_t *code, size_t length)
{
	struct block_facts facts = { .length = length & SL_BITS(13, 0) };

	for (size_t i = 0; i < length; i++) {
		facts.pauses |= is_pause(code[i]);
		facts.computes |= is_vector_or_float(code[i]);
	}
	errno = ENOMEM;
	if (!sl_vec_extend(&blocks, (size_t)id + 1))
		give_up();
	blocks.items[id] = facts;
}

/* Work */

/* Threads that could run side by side share the clock, as they would on the board. */
static void add_work(uint64_t work)
{
	const uint64_t rate = (uint64_t)WORK_IN_NANOSECOND * turns->running;

	turn.left -= (int64_t)work;
	turn.thread_work += work;
	process_work += work;
	own_seat->work += work;
	work += turns->spare_work;
	turns->now += work / rate;
	turns->spare_work = work % rate;
}

/* From the path, afterwards, so that a block's own callback does no more than in any other run. */
void turn_count_work(void)
{
	const struct sl_feed *feed = self.feed;
	const uint64_t end = feed->writer.blocks;
	uint64_t work = 0;

	for (uint64_t at = turn.counted; at < end; at++) {
		const uint32_t id = feed->path[at % SL_FEED_PATH];

		work += id < blocks.count ? blocks.items[id].length : 0;
	}
	turn.counted = end;
	add_work(work);
}

static void stop_after(uint64_t count)
{
	feed_stop = self.feed->writer.blocks + count;
	self.feed->writer.block_limit = SL_MIN(self.feed->writer.block_limit, feed_stop);
}

void turn_charge_call(void)
{
	turn_count_work();
	add_work(CALL_WORK);
	turn.watched = 0;
	if (turn.left <= 0)
		stop_after(0);
}

uint64_t turn_cpu_time(bool of_process)
{
	return (of_process ? process_work : turn.thread_work) / WORK_IN_NANOSECOND;
}

/* Beginning and ending */

static void begin(void)
{
	const uint64_t random = random_next(&turns->order_random);
	const uint64_t least = (uint64_t)SHORTEST_TURN << random % TURN_SIZES;

	turn.left = (int64_t)(least + (random >> 32) % least);
	turn.check_gap = turn.first_gap;
	turn.watched = turn_steps_left = 0;
	stop_after(SL_MIN(turn.check_gap, least / 8));
}

/* After the turn has come back, or been lent. */
static void resume(void)
{
	turn_is_borrowed = own_seat->state == SEAT_LENT;
	own_seat->in_code = false;
	if (turn_is_borrowed) {
		turn_steps_left = 0;
		stop_after(0);
		return;
	}
	begin();
	timers_fire();
}

static void pass(bool in_code)
{
	turn_count_work();
	own_seat->in_code = in_code;
	handover_pass();
	resume();
}

static void give_back(bool in_code)
{
	if (own_seat->state == SEAT_LENT) /* A new thread has done none, and its parent is awake. */
		turn_count_work();
	log_own_feed();
	own_seat->in_code = in_code;
	sl_futex_set(&own_seat->state, SEAT_PARKED);
	handover_await();
	resume();
}

/* Every other thread that can run goes first. */
static void yield(bool in_code)
{
	turn_count_work();
	SEAT_EACH(seat)
		if (!seat->waits && seat != own_seat)
			own_seat->work = SL_MAX(own_seat->work, seat->work + 1);
	pass(in_code);
}

void turn_start_thread(void)
{
	memset(&turn, 0, sizeof(turn));
	turn.first_gap = FIRST_CHECK;
	turn_steps_left = 0;
	feed_stop = 0;
	log_start_thread();
}

void turn_await_first(void)
{
	process_work = 0;
	give_back(false);
}

/* Spinning */

static struct loop_visit visit_of(uint32_t block)
{
	struct loop_visit visit = { .block = block };

	memcpy(visit.registers, cpu_registers->x, sizeof(visit.registers));
	return visit;
}

static bool is_same(const struct loop_visit *a, const struct loop_visit *b)
{
	return a->block == b->block &&
	       memcmp(a->registers, b->registers, sizeof(a->registers)) == 0;
}

/* If nothing came of the last time that it gave way, it spins for longer before the next. */
static void stop_spinning(void)
{
	const bool in_vain =
		turn.pauses ? turn.visit.block == turn.last_spin.block && turns->running > 2
			    : is_same(&turn.visit, &turn.last_spin);

	turn.first_gap = in_vain ? SL_MIN(turn.first_gap * 2, SL_FEED_BATCH) : FIRST_CHECK;
	turn.last_spin = turn.visit;
	yield(true);
}

static void check_later(void)
{
	turn.watched = 0;
	turn.check_gap = SL_MIN(turn.check_gap * 4, SL_FEED_BATCH);
	stop_after(SL_MIN(turn.check_gap, (uint64_t)turn.left / 8 + 1));
}

static void watch_for_spinning(uint32_t id)
{
	const struct loop_visit visit = visit_of(id);

	if (!turn.watched) {
		turn.visit = visit;
		turn.pauses = false;
	} else if (turn.pauses ? id == turn.visit.block : is_same(&visit, &turn.visit)) {
		stop_spinning();
		return;
	}
	turn.pauses |= blocks.items[id].pauses;
	if (blocks.items[id].computes || ++turn.watched > LONGEST_SPIN)
		check_later();
}

void turn_before_access(void)
{
	if (--turn_steps_left == 0)
		pass(true);
}

void turn_before_block(uint32_t id)
{
	if (!cpu_registers) {
		errno = ENOTSUP;
		give_up();
	}
	if (turn_is_borrowed) {
		give_back(true);
	} else if (turn_steps_left) {
		turn_before_access();
	} else if (self.feed->writer.blocks >= feed_stop) {
		turn_count_work();
		if (turn.left <= 0)
			turn_steps_left = random_next(&turns->order_random) % MOST_LAST_STEPS + 1;
		else if (turns->seat_count > 1)
			watch_for_spinning(id);
		else
			check_later();
	}
}

/* Waiting */

int64_t turn_yield(const uint64_t *arguments)
{
	(void)arguments;
	yield(false);
	return 0;
}

void turn_give_back(void)
{
	give_back(false);
}

static bool is_over(wait_test *is_ready, const uint64_t *arguments, enum wait_end *end)
{
	timers_fire();
	own_seat->signalled = false;
	own_seat->polled = turns->changes;
	if (is_ready && is_ready(arguments))
		*end = WAIT_READY;
	else if (signals_are_due())
		*end = WAIT_INTERRUPTED;
	else if (turns->now >= own_seat->deadline)
		*end = WAIT_TIMED_OUT;
	else
		return false;
	return true;
}

enum wait_end turn_wait(wait_test *is_ready, const uint64_t *arguments, enum seat_polling polls,
			uint64_t deadline)
{
	enum wait_end end;
	bool waited = false;

	own_seat->polls = (uint8_t)polls;
	own_seat->deadline = deadline;
	for (; !is_over(is_ready, arguments, &end); waited = true) {
		own_seat->waits = true;
		handover_pass();
	}
	own_seat->waits = false;
	if (!waited)
		return end;
	if (turns->idle_steps && end == WAIT_READY && turns->now < own_seat->alarm &&
	    !outside_may_wake())
		outside_note(SL_OUTSIDE_WAKEUP);
	turns->idle_steps = 0;
	own_seat->work = SL_MAX(own_seat->work, turns->least_work);
	call_has_waited = true;
	begin();
	return end;
}

/* QEMU's own waits */

static struct sl_seat *sibling_in_code(void)
{
	SEAT_EACH(seat)
		if (seat->pid == own_seat->pid && seat->in_code && seat->state == SEAT_PARKED)
			return seat;
	return NULL;
}

/*
 * For a fork, an exit or a flush of its translations, QEMU waits until the other threads have left
 * translated code. Each one that waits for the turn there is lent it, to finish its block, and then
 * comes here itself. QEMU tests its condition again after each return.
 */
static int on_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
	struct sl_seat *sibling;

	if (!own_seat || own_seat->makes_thread)
		return pthread_cond_wait(condition, mutex);
	pthread_mutex_unlock(mutex);
	if (turn_is_borrowed) {
		give_back(false);
	} else if ((sibling = sibling_in_code())) {
		sl_futex_set(&sibling->state, SEAT_LENT);
		handover_escort(sibling);
	} else {
		sched_yield();
	}
	return pthread_mutex_lock(mutex);
}

void turn_init(void)
{
	errno = ENOTSUP;
	if (!imports_redirect("pthread_cond_wait", (any_function *)on_cond_wait))
		give_up();
}
