/*
 * The plugin's feeds, which a guest can overwrite, as the whole board reads them while it traces
 * and samples. The input is a list of what to write, each a letter and then its fields:
 *
 *	c	a struct sl_feed_code, and what follows that
 *	e, a	a struct sl_feed_event or sl_access, whose position counts from the blocks so far
 *	b	a block's id, of 32 bits. Any byte that is none of these letters is an id as well
 *	f	a byte: the feed to write to from here on. Events know feed N as -2 - N
 *	o	a byte that chooses a head or another word of the feed, and 64 bits to flip in it
 *	l	the board does not know from the start that this feed's writer has gone
 */
#include "base/scanner.h"
#include "board/state.h"
#include "fuzz.h"

#define FEEDS 4
/* Every ring starts this close to its end. */
#define START (SL_FEED_PATH - 7)
#define RING  (16 * SL_KIB)

static struct sl_feed feeds[FEEDS];
static struct sl_feed_control control;
static int open_events[16];
static size_t open_count;

struct pen {
	struct sl_feed *feed;
	uint64_t blocks, accesses, events, code;
	uint64_t flips[10];
	bool lives;
};

static void take_bytes(struct sl_scanner *in, void *to, size_t size)
{
	const uint8_t *bytes = sl_take(in, size);

	if (bytes)
		memcpy(to, bytes, size);
}

static void write_code(struct pen *pen, struct sl_scanner *in)
{
	struct sl_scanner ahead = *in;
	struct sl_feed_code record = { 0 };

	take_bytes(&ahead, &record, sizeof(record));
	for (size_t left = SL_MIN(sizeof(record) + record.size, in->left); left; left--)
		pen->feed->code[pen->code++ % SL_FEED_CODE] = *sl_take(in, 1);
}

static void write_event(struct pen *pen, struct sl_scanner *in)
{
	struct sl_feed_event *event = &pen->feed->events[pen->events++ % SL_FEED_EVENTS];

	take_bytes(in, event, sizeof(*event));
	event->position += pen->blocks;
}

static void write_access(struct pen *pen, struct sl_scanner *in)
{
	struct sl_access *access = &pen->feed->accesses[pen->accesses++ % SL_FEED_ACCESSES];

	take_bytes(in, access, sizeof(*access));
	access->position += (uint32_t)pen->blocks - 1;
}

static uint8_t take_byte(struct sl_scanner *in)
{
	uint8_t byte = 0;

	take_bytes(in, &byte, 1);
	return byte;
}

static void write_all(struct pen *pens, struct sl_scanner in)
{
	for (struct pen *pen = pens; in.left;) {
		uint8_t letter = take_byte(&in);

		if (letter == 'c') {
			write_code(pen, &in);
		} else if (letter == 'e') {
			write_event(pen, &in);
		} else if (letter == 'a') {
			write_access(pen, &in);
		} else if (letter == 'f') {
			pen = &pens[take_byte(&in) % FEEDS];
		} else if (letter == 'o') {
			uint8_t word = take_byte(&in);

			pen->flips[word % SL_COUNT(pen->flips)] = sl_take64(&in);
		} else if (letter == 'l') {
			pen->lives = true;
		} else {
			pen->feed->path[pen->blocks++ % SL_FEED_PATH] =
				letter == 'b' ? sl_take32(&in) : letter;
		}
	}
}

static void publish(const struct pen *pen)
{
	struct sl_feed *feed = pen->feed;

	feed->path_ring.head = pen->blocks ^ pen->flips[0];
	feed->access_ring.head = pen->accesses ^ pen->flips[1];
	feed->event_ring.head = pen->events ^ pen->flips[2];
	feed->code_ring.head = pen->code ^ pen->flips[3];
	feed->writer.blocks = pen->blocks ^ pen->flips[4];
	feed->writer.accesses = pen->accesses ^ pen->flips[5];
	feed->writer.mark = pen->flips[6];
	feed->writer.fault_blocks = pen->blocks ^ pen->flips[7];
	feed->writer.fault_mark = ~pen->flips[8];
	feed->tid = (int32_t)((feed - feeds) ^ pen->flips[9]);
}

/* Far quicker than clearing megabytes. */
static void erase(struct pen *pen)
{
	struct sl_feed *feed = pen->feed;

	while (pen->blocks-- > START)
		feed->path[pen->blocks % SL_FEED_PATH] = 0;
	while (pen->accesses-- > START)
		feed->accesses[pen->accesses % SL_FEED_ACCESSES] = (struct sl_access){ 0 };
	while (pen->events-- > START)
		feed->events[pen->events % SL_FEED_EVENTS] = (struct sl_feed_event){ 0 };
	while (pen->code-- > START)
		feed->code[pen->code % SL_FEED_CODE] = 0;
}

/* No shared memory has a negative id, so the board finds that nobody has the feed attached. */
static enum sl_status add_reader(struct sl_board *board, const struct pen *pen,
				 struct sl_error *err)
{
	struct sl_feed_reader *reader = malloc(sizeof(*reader));

	if (!reader || !sl_vec_push(&board->feeds.readers, reader)) {
		free(reader);
		return sl_fail_memory(err);
	}
	*reader = (struct sl_feed_reader){ .feed = pen->feed, .id = -2 - (int)(pen->feed - feeds) };
	reader->blocks = reader->accesses = reader->events = reader->code = START;
	reader->block_head = reader->access_head = reader->event_head = START;
	if (!pen->lives)
		sl_feed_reader_check_writer(reader);
	return SL_OK;
}

/* Nobody reads the rings: records are dropped once theirs is full, and trace overwrites itself. */
static enum sl_status observe(struct sl_perf *perf, struct sl_perf_attr attr, int cpu, bool has_aux,
			      struct sl_error *err)
{
	struct perf_event_mmap_page *control;
	void *memory;
	int event;

	attr.size = sizeof(attr);
	attr.inherit = attr.exclude_kernel = attr.sample_id_all = 1;
	attr.mmap = attr.mmap2 = attr.comm = attr.task = attr.text_poke = !has_aux;
	SL_TRY(sl_perf_open(perf, &attr, 1, cpu, -1, &event, err));
	open_events[open_count++] = event;
	SL_TRY(sl_perf_map(perf, event, 0, SL_PERF_PAGE + RING, true, &memory, err));
	if (!has_aux)
		return SL_OK;
	control = memory;
	control->aux_offset = SL_PERF_PAGE + RING;
	control->aux_size = RING;
	return sl_perf_map(perf, event, control->aux_offset, RING, false, &memory, err);
}

/* As a plugin would have asked. A mapping knows it as file 1. */
static enum sl_status show_file(struct sl_board *board, struct sl_error *err)
{
	struct sl_feed_file_request request = { .tid = getpid() };
	enum sl_status status;

	if (board->sched.images.all.count)
		return SL_OK;
	SL_TRY(sl_file_open(GUESTS "/loops", &request.fd, err));
	status = sl_guest_images_answer(&board->sched.images, &request, err);
	close(request.fd);
	return status;
}

static enum sl_status start(struct sl_board *board, struct pen *pens, struct sl_error *err)
{
	const char *tracer_type = sl_perf_file(board->perf, SL_PERF_DEVICES "/cs_etm/type");
	const struct sl_perf_attr trace = { .type = (uint32_t)strtoul(tracer_type, NULL, 10) };
	const struct sl_perf_attr misses = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CACHE_MISSES,
		.sample_period = 2,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN,
	};

	board->feeds.control = &control;
	control.version = SL_FEED_VERSION;
	control.board = getpid();
	board->subreaper.program_ended = board->subreaper.all_ended = true;
	SL_TRY(show_file(board, err));
	sl_scheduler_start(&board->sched);
	for (size_t i = 0; i < FEEDS; i++)
		SL_TRY(add_reader(board, &pens[i], err));
	SL_TRY(sl_thread_spawn(&board->sched, 1, sl_feed_server_claim(&board->feeds, -2), err));
	SL_CPU_EACH(cpu, &board->sched) {
		SL_TRY(observe(board->perf, trace, cpu->number, true, err));
		SL_TRY(observe(board->perf, misses, cpu->number, false, err));
	}
	return SL_OK;
}

/* Returns whether the board can serve again: it keeps the task of a thread that is on no CPU. */
static bool stop(struct sl_board *board)
{
	bool all_running = true;

	SL_VEC_EACH(thread, &board->sched.threads)
		all_running &= (*thread)->state == SL_THREAD_RUNNING;
	sl_program_close(board);
	while (open_count)
		sl_perf_close(board->perf, open_events[--open_count]);
	return all_running;
}

/* Bringing a board up takes five times as long as most inputs, so one serves for as long as it can.
 */
static enum sl_status run_board(struct pen *pens, struct trial *trial)
{
	static struct sl_board *board;
	static bool is_sound;
	struct sl_board_stop why = { 0 };
	enum sl_status status;
	uint64_t before;

	if (!is_sound) {
		sl_board_free(board);
		board = NULL;
		SL_TRY(sl_board_new(&(struct sl_board_choice){ .name = "quad" }, &sl_host_clock,
				    NULL, &board, &trial->err));
	}
	before = sl_board_instructions(board);
	status = start(board, pens, &trial->err);
	while (status == SL_OK && why.reason != SL_BOARD_FINISHED)
		status = sl_board_run(board, UINT64_MAX, &why, &trial->err);
	trial->found = sl_board_instructions(board) - before;
	is_sound = stop(board) && status != SL_E_MEMORY;
	return status;
}

enum sl_status fuzz_feed(struct trial *trial)
{
	struct pen pens[FEEDS];
	enum sl_status status;

	for (size_t i = 0; i < FEEDS; i++)
		pens[i] = (struct pen){ &feeds[i], START, START, START, START, { 0 }, false };
	write_all(pens, (struct sl_scanner){ .at = trial->input.data, .left = trial->input.size });
	for (size_t i = 0; i < FEEDS; i++)
		publish(&pens[i]);
	status = run_board(pens, trial);
	for (size_t i = 0; i < FEEDS; i++)
		erase(&pens[i]);
	return status;
}
