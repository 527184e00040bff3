#include "rig.h"

#include <sys/shm.h>

#include "arch/linux.h"

#define BASE	    0x10000
#define LOOP_LENGTH 100
#define LOOP_TIME   50 /* A chain of 100 cycles, at the 2 GHz of the board "quad". */

/* The blocks of the one program that every thread runs. */
enum {
	LOOP,
	SVC,
	JUMP_TO_LOOP,
	LOOP_AGAIN /* The same instructions, translated a second time. */
};

static void write_code(struct sl_feed *feed, struct sl_feed_code record, const void *contents)
{
	uint8_t *at = feed->code + feed->code_ring.head;

	memcpy(at, &record, sizeof(record));
	memcpy(at + sizeof(record), contents, record.size);
	feed->code_ring.head += sizeof(record) + record.size;
}

static void describe_block(struct sl_feed *feed, uint32_t id, const uint32_t *program,
			   unsigned int from, unsigned int length)
{
	write_code(feed,
		   (struct sl_feed_code){ .kind = SL_FEED_BLOCK,
					  .size = length * SL_A64_SIZE,
					  .id = id,
					  .address = BASE + from * SL_A64_SIZE },
		   program + from);
}

static void assemble(uint32_t program[LOOP_LENGTH + 2])
{
	for (size_t i = 0; i < LOOP_LENGTH - 1; i++)
		program[i] = 0x91000400;       /* add x0, x0, #1 */
	program[0] = 0x8b400400;	       /* add x0, x0, x0, lsr #1 */
	program[LOOP_LENGTH - 1] = 0x54fff3a1; /* b.ne BASE */
	program[LOOP_LENGTH] = 0xd4000001;     /* svc #0 */
	program[LOOP_LENGTH + 1] = 0x17ffff9b; /* b BASE */
}

static void describe_program(struct sl_feed *feed)
{
	const struct sl_feed_code anonymous = { .kind = SL_FEED_MAPPING,
						.address = BASE,
						.length = 4096 };
	uint32_t program[LOOP_LENGTH + 2];

	assemble(program);
	write_code(feed, anonymous, "");
	describe_block(feed, LOOP, program, 0, LOOP_LENGTH);
	describe_block(feed, SVC, program, LOOP_LENGTH, 1);
	describe_block(feed, JUMP_TO_LOOP, program, LOOP_LENGTH + 1, 1);
}

/* Scripts */

static void schedule(struct script *script)
{
	assert_true(sl_vec_push(&script->publications, (struct publication){
							       script->time,
							       script->blocks,
							       script->events,
						       }));
}

static void write_block(struct script *script, uint32_t id)
{
	assert_true(script->blocks < SL_FEED_PATH);
	script->feed->path[script->blocks++] = id;
}

static void write_event(struct script *script, struct sl_feed_event event)
{
	event.position = script->blocks;
	event.timestamp = script->time;
	script->feed->events[script->events++] = event;
	schedule(script);
}

static void enter_call(struct script *script, struct sl_feed_event call)
{
	call.kind = SL_FEED_SYSCALL;
	write_block(script, LOOP);
	write_block(script, SVC);
	write_event(script, call);
}

static void leave_call(struct script *script, uint16_t number, int64_t result)
{
	write_event(script, (struct sl_feed_event){
				    .kind = SL_FEED_RETURN, .number = number, .result = result });
	write_block(script, JUMP_TO_LOOP);
}

void script_work(struct script *script, uint64_t nanoseconds)
{
	for (uint64_t i = 0; i < nanoseconds / LOOP_TIME; i++)
		write_block(script, LOOP);
	schedule(script);
}

void script_translate(struct script *script)
{
	uint32_t program[LOOP_LENGTH + 2];

	assemble(program);
	describe_block(script->feed, LOOP_AGAIN, program, 0, LOOP_LENGTH);
}

void script_run_translation(struct script *script)
{
	write_block(script, LOOP_AGAIN);
}

void script_call(struct script *script, uint16_t number, uint64_t nanoseconds)
{
	enter_call(script, (struct sl_feed_event){ .number = number });
	script->time += nanoseconds;
	leave_call(script, number, 0);
}

void script_wake(struct script *script, int64_t count)
{
	enter_call(script,
		   (struct sl_feed_event){ .number = SL_LINUX_FUTEX, .second_argument = 1 });
	leave_call(script, SL_LINUX_FUTEX, count);
}

void script_reap(struct script *script, const struct script *child, uint64_t nanoseconds)
{
	enter_call(script, (struct sl_feed_event){ .number = SL_LINUX_WAIT4 });
	script->time += nanoseconds;
	leave_call(script, SL_LINUX_WAIT4, child->feed->tid);
}

void script_exit(struct script *script)
{
	enter_call(script, (struct sl_feed_event){ .number = SL_LINUX_EXIT });
	write_event(script, (struct sl_feed_event){ .kind = SL_FEED_END });
}

/* The feed is attached a second time, as a plugin's is, so that it outlives the board's reader. */
static struct script *add_script(struct board_rig *rig, uint64_t time, int sibling)
{
	struct script *script = &rig->scripts[rig->script_count];
	struct sl_feed_control *control = rig->board->feeds.control;
	struct sl_feed_request *request = control->requests;

	assert_true(rig->script_count++ < SL_COUNT(rig->scripts));
	*request = (struct sl_feed_request){ SL_REQUEST_PENDING, .euid = geteuid(),
					     .sibling = sibling };
	control->request_count++;
	assert_ok(sl_feed_server_answer(&rig->board->feeds, &test_error));
	*script = (struct script){ shmat(request->feed, NULL, 0), request->feed, .time = time };
	request->state = SL_REQUEST_FREE;
	assert_true(script->feed != (void *)-1);
	script->feed->tid = (int32_t)rig->script_count;
	return script;
}

static struct script *start_child(struct board_rig *rig, struct script *parent, uint64_t flags)
{
	struct script *child = add_script(rig, parent->time, flags & CLONE_VM ? parent->id : -1);

	enter_call(parent, (struct sl_feed_event){ .number = SL_LINUX_CLONE,
						   .feed = child->id,
						   .first_argument = flags });
	leave_call(parent, SL_LINUX_CLONE, 0);
	write_block(child, JUMP_TO_LOOP);
	return child;
}

struct script *script_clone(struct board_rig *rig, struct script *parent)
{
	return start_child(rig, parent, CLONE_VM);
}

struct script *script_fork(struct board_rig *rig, struct script *parent)
{
	return start_child(rig, parent, 0);
}

/* The clock */

/* Returns the time of the script's next publication, or UINT64_MAX. */
static uint64_t publish_until(struct script *script, uint64_t now)
{
	for (; script->published < script->publications.count; script->published++) {
		const struct publication *next = &script->publications.items[script->published];

		if (next->time > now)
			return next->time;
		script->feed->path_ring.head = next->blocks;
		script->feed->event_ring.head = next->events;
	}
	return UINT64_MAX;
}

static uint64_t publish(struct board_rig *rig)
{
	uint64_t next = UINT64_MAX;

	for (size_t i = 0; i < rig->script_count; i++) {
		const uint64_t time = publish_until(&rig->scripts[i], rig->now);

		next = SL_MIN(next, time);
	}
	return next;
}

static uint64_t fake_now(void *context)
{
	return ((struct board_rig *)context)->now;
}

static bool never_runnable(void *context, pid_t tid)
{
	(void)context, (void)tid;
	return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static bool fake_wait(void *context, _Atomic uint32_t *word, uint32_t value, long nanoseconds)
{
	struct board_rig *rig = context;
	const uint64_t next = publish(rig);

	assert_int_equal(*word, value);
	rig->now = SL_MIN(rig->now + (uint64_t)nanoseconds, next);
	publish(rig);
	return rig->now == next;
}

/* The board */

struct script *board_rig_open(struct board_rig *rig, uint64_t epoch)
{
	struct sl_board *board;
	struct script *script;

	*rig = (struct board_rig){ .clock = { fake_now, fake_wait, never_runnable, rig },
				   .now = epoch };
	assert_ok(sl_board_new(&(struct sl_board_choice){ .name = "quad" }, &rig->clock, NULL,
			       &rig->board, &test_error));
	board = rig->board;
	assert_ok(sl_feed_server_open(&board->feeds, &test_error));
	script = add_script(rig, epoch, -1);
	describe_program(script->feed);
	assert_ok(sl_thread_spawn(&board->sched, 1, sl_feed_server_claim(&board->feeds, script->id),
				  &test_error));
	board->subreaper.program_ended = true; /* There is no process to wait for. */
	sl_scheduler_start(&board->sched);
	return script;
}

void board_rig_close(struct board_rig *rig)
{
	sl_board_free(rig->board);
	for (size_t i = 0; i < rig->script_count; i++) {
		shmdt(rig->scripts[i].feed);
		sl_vec_free(&rig->scripts[i].publications);
	}
}

enum sl_status board_rig_run(struct board_rig *rig, uint64_t deadline, struct sl_board_stop *stop)
{
	publish(rig);
	do {
		SL_TRY(sl_board_run(rig->board, deadline, stop, &test_error));
		rig->pauses += stop->reason == SL_BOARD_PAUSE;
	} while (stop->reason == SL_BOARD_PAUSE);
	return SL_OK;
}

uint64_t board_rig_finish(struct board_rig *rig)
{
	struct sl_board_stop stop;
	uint64_t taken;

	assert_ok(board_rig_run(rig, UINT64_MAX, &stop));
	assert_int_equal(stop.reason, SL_BOARD_FINISHED);
	taken = sl_board_time(rig->board) - rig->board->sched.start_time;
	board_rig_close(rig);
	return taken;
}
