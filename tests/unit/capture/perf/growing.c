/* A capture that is read while it grows must give what it gives when it is opened whole. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/perf.h"
#include "capture/perf/format.h"
#include "capture/samples.h"
#include "support/recorder.h"
#include "support/test.h"

#define GROWING "growing.data"

enum topic {
	PIECES,
	SIDE_BAND,
	SAMPLES,
	TOTALS,
	TOPICS
};

/* Writes down each thing when the capture first shows it. */
struct observer {
	struct sl_images images;
	struct sl_capture *capture;
	struct sl_sample_reader *in_time, *as_stored;
	struct sl_buffer seen[TOPICS];
	SL_VEC(struct sl_trace_piece) pieces;
	size_t side_band;
	uint64_t stored_sum;
	uint64_t until;
	unsigned int advances; /* How often .until moved before the end. */
};

static void assert_is_new(const struct observer *observer, uint64_t time)
{
	assert_true(time >= observer->until);
	assert_true(time < observer->capture->complete_until || !observer->capture->growing);
}

static uint64_t digest(const void *bytes, size_t size)
{
	return size ? sl_hash_key((struct sl_key){ bytes, size }) : 0;
}

static void observe_pieces(struct observer *observer)
{
	const struct sl_capture *capture = observer->capture;

	while (observer->pieces.count < capture->pieces.count) {
		const struct sl_trace_piece piece = capture->pieces.items[observer->pieces.count];
		const struct sl_fragment *fragment = &capture->fragments.items[piece.tag];

		assert_is_new(observer, fragment->time);
		assert_true(sl_vec_push(&observer->pieces, piece));
		sl_buffer_printf(&observer->seen[PIECES],
				 "%zu %d %d %d %" PRIu64 " %" PRIu64 " %d %d\n", piece.size,
				 piece.framing, piece.after_loss, piece.continues, fragment->after,
				 fragment->time, fragment->cpu, fragment->tid);
	}
}

static void observe_side_band(struct observer *observer)
{
	const struct sl_system *system = &observer->capture->system;

	while (observer->side_band < system->side_band.count) {
		const struct sl_side_band *record = &system->side_band.items[observer->side_band++];

		assert_is_new(observer, record->time);
		sl_buffer_printf(&observer->seen[SIDE_BAND], "%" PRIu64 " %d %d %d %s\n",
				 record->time, record->kind, record->pid, record->tid,
				 record->kind == SL_SIDE_BAND_MMAP ? record->mapping.image->is.path
								   : "");
	}
}

static const struct sl_sample *next_sample(const struct observer *observer,
					   struct sl_sample_reader *reader)
{
	const struct sl_sample *sample;

	assert_ok(sl_sample_reader_next(reader, &sample, &test_error));
	if (sample)
		assert_is_new(observer, sample->time);
	return sample;
}

static void observe(struct observer *observer)
{
	const struct sl_sample *sample;

	observe_pieces(observer);
	observe_side_band(observer);
	while ((sample = next_sample(observer, observer->in_time)))
		sl_buffer_printf(&observer->seen[SAMPLES], "%" PRIu64 " %u %d %" PRIx64 "\n",
				 sample->time, sample->event, sample->tid, sample->frames[0]);
	while ((sample = next_sample(observer, observer->as_stored)))
		observer->stored_sum += sl_hash(sample->time) + sample->frames[0];
	assert_true(observer->capture->complete_until >= observer->until);
	observer->advances +=
		observer->capture->growing && observer->capture->complete_until > observer->until;
	observer->until = observer->capture->complete_until;
}

static void start(struct observer *observer, const char *path, bool growing)
{
	const struct sl_read_options options = { .images = &observer->images, .growing = growing };

	*observer = (struct observer){ 0 };
	assert_ok(sl_capture_open(path, &options, &observer->capture, &test_error));
	assert_ok(sl_sample_reader_new(observer->capture, SL_TIME_ORDER, &observer->in_time,
				       &test_error));
	assert_ok(sl_sample_reader_new(observer->capture, SL_STORED_ORDER, &observer->as_stored,
				       &test_error));
	observe(observer);
}

static void update(struct observer *observer)
{
	assert_ok(sl_capture_update(observer->capture, &test_error));
	observe(observer);
}

static void stop(struct observer *observer)
{
	for (enum topic topic = 0; topic < TOPICS; topic++)
		sl_buffer_free(&observer->seen[topic]);
	sl_vec_free(&observer->pieces);
	sl_sample_reader_free(observer->in_time);
	sl_sample_reader_free(observer->as_stored);
	sl_capture_close(observer->capture);
	sl_images_free(&observer->images);
}

/* The bytes of the pieces are read through the pointers that were shown at the time. */
static void observe_totals(struct observer *observer)
{
	const struct sl_capture *capture = observer->capture;
	const struct sl_capture_losses *losses = &capture->losses;
	struct sl_buffer *out = &observer->seen[TOTALS];

	sl_buffer_printf(out, "%" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n",
			 observer->stored_sum, capture->foreign_bytes, losses->samples,
			 losses->missing_trace, losses->damaged, losses->cut);
	SL_VEC_EACH(piece, &observer->pieces)
		sl_buffer_printf(out, "%" PRIx64 "\n", digest(piece->data, piece->size));
	SL_VEC_EACH(event, &capture->events)
		sl_buffer_printf(out, "%s %" PRIu64 "\n", event->name, event->samples);
	SL_VEC_EACH(tracer, &capture->tracers)
		sl_buffer_printf(out, "%d %u\n", tracer->cpu, tracer->source.trace_id);
	SL_VEC_EACH(thread, &capture->system.threads)
		sl_buffer_printf(out, "%d %s %zu\n", (*thread)->tid, (*thread)->name,
				 (*thread)->process->versions.count);
}

/* Stops the observer, and returns how often the capture had shown more before its end. */
static unsigned int finish_as_if_whole(struct observer *grown)
{
	struct observer whole;

	assert_int_equal(grown->capture->complete_until, SL_END_OF_TIME);
	start(&whole, GROWING, false);
	observe_totals(&whole);
	observe_totals(grown);
	assert_true(whole.pieces.count || whole.seen[SAMPLES].size);
	for (enum topic topic = 0; topic < TOPICS; topic++) {
		assert_int_equal(grown->seen[topic].size, whole.seen[topic].size);
		assert_memory_equal(grown->seen[topic].data, whole.seen[topic].data,
				    whole.seen[topic].size);
	}
	stop(&whole);
	stop(grown);
	return grown->advances;
}

static void write_at(int fd, const char *bytes, size_t start, size_t end)
{
	assert_int_equal(pwrite(fd, bytes + start, end - start, (off_t)start), end - start);
}

/* Writes the capture at @path again in random portions, as a recorder or else as "cp" would. */
static unsigned int grow(const char *path, uint64_t seed, bool as_recorder)
{
	struct sl_buffer final = { 0 }, early = { 0 };
	int fd = open(GROWING, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	size_t size = sizeof(uint64_t);
	struct observer observer;
	bool is_pipe;

	assert_ok(sl_file_read(path, &final, &test_error));
	assert_ok(sl_file_read(path, &early, &test_error));
	is_pipe = ((const struct sl_perf_header *)(void *) final.data)->size == SL_PERF_PIPE_HEADER;
	if (as_recorder && !is_pipe)
		test_make_unfinished(early.data);
	write_at(fd, early.data, 0, size);
	start(&observer, GROWING, true);
	while (size < early.size) {
		const size_t most = test_random(&seed, 2) ? 100 : early.size / 30;
		const size_t portion = test_random(&seed, most),
			     end = SL_MIN(size + portion, early.size);

		assert_true(observer.capture->growing);
		assert_false(observer.capture->losses.cut);
		write_at(fd, early.data, size, end);
		size = end;
		update(&observer);
	}
	write_at(fd, final.data, 0, final.size);
	if (is_pipe)
		observer.capture->growing = false;
	update(&observer);
	close(fd);
	sl_buffer_free(&final);
	sl_buffer_free(&early);
	return finish_as_if_whole(&observer);
}

static void assert_grows(const char *path, unsigned int least_advances)
{
	for (uint64_t seed = 0; seed < 4; seed++)
		assert_in_range(grow(path, seed, true), least_advances, UINT32_MAX);
}

static void assert_recording_grows(const char *words, unsigned int least_advances)
{
	test_record(words, "whole.data");
	assert_grows("whole.data", least_advances);
}

TEST(samples_of_several_events_appear_round_by_round)
{
	assert_recording_grows("record --board quad -g -e instructions,cycles -c 20000 -m 4", 5);
}

TEST(trace_appears_round_by_round)
{
	assert_recording_grows("trace --timing off --board quad -m 4,32K --migrate 100us", 5);
	assert_recording_grows("trace --timing off --board armv9 -m 4,32K --drain 20us", 5);
	assert_recording_grows("trace --timing off --board etb -m 4,8K --per-thread", 0);
}

TEST(a_snapshot_waits_for_its_bytes)
{
	assert_recording_grows("trace --timing off --board quad -m 1,32K --migrate 20us --snapshot",
			       0);
}

TEST(captures_from_perf_grow_too)
{
	assert_grows(test_shared("captures/perf/quipper/perf.data.weight_struct"), 1);
	assert_grows(test_shared("captures/perf/quipper/perf.data.intel_pt-4.14"), 1);
	assert_grows(test_shared("captures/perf/linux-perf-data/fibo.compressed2.pipe.data"), 5);
	assert_grows(test_shared("captures/perf-cs-etm/simpleperf-etm-loop/perf_etm.data"), 0);
}

TEST(a_finished_capture_that_is_being_copied_appears_at_the_end)
{
	assert_int_equal(grow(SOURCE_DIR "/tests/stored/perf-1.data", 1, false), 0);
}

TEST(a_running_recorder_can_be_followed)
{
	const pid_t recorder =
		test_start_recorder("trace --timing off --board quad -m 4,32K", GROWING);
	struct observer observer = { 0 };
	int status;

	for (bool ended = false; !ended; usleep(1000)) {
		ended = waitpid(recorder, &status, WNOHANG) == recorder;
		if (observer.capture)
			update(&observer);
		else if (access(GROWING, F_OK) == 0)
			start(&observer, GROWING, true);
	}
	assert_int_equal(status, 0);
	assert_non_null(observer.capture);
	finish_as_if_whole(&observer);
}

static void append(const void *bytes, size_t size)
{
	FILE *file = fopen(GROWING, "a");

	assert_non_null(file);
	fwrite(bytes, size, 1, file);
	assert_int_equal(fclose(file), 0);
}

static void append_round(uint64_t time)
{
	const struct {
		struct perf_event_header sample;
		uint64_t time;
		struct perf_event_header round;
	} records = { { PERF_RECORD_SAMPLE, 0, 16 }, time, { SL_RECORD_FINISHED_ROUND, 0, 8 } };

	append(&records, sizeof(records));
}

/* Rounds of one sample each, at the times 10, 30 and 20. */
static void start_three_rounds(struct observer *observer)
{
	const struct {
		uint64_t magic, size;
		struct perf_event_header header;
		struct sl_perf_attr attr;
	} pipe = {
		SL_PERF_MAGIC,
		SL_PERF_PIPE_HEADER,
		{ SL_RECORD_ATTR, 0, sizeof(pipe.header) + sizeof(pipe.attr) },
		{ .size = sizeof(pipe.attr), .sample_type = PERF_SAMPLE_TIME, .sample_id_all = 1 }
	};

	append(&pipe, sizeof(pipe));
	append_round(10);
	append_round(30);
	start(observer, GROWING, true);
	assert_int_equal(observer->capture->complete_until, 10);
	append_round(20);
	update(observer);
	assert_int_equal(observer->capture->complete_until, 30);
	assert_string_equal(observer->seen[SAMPLES].data, "10 0 -1 0\n20 0 -1 0\n");
}

TEST(a_sample_that_breaks_the_order_of_rounds_is_counted_as_lost)
{
	struct observer observer;

	start_three_rounds(&observer);
	append_round(29);
	append_round(30);
	observer.capture->growing = false;
	update(&observer);
	assert_int_equal(observer.capture->losses.samples, 1);
	assert_int_equal(observer.capture->samples, 4);
	assert_string_equal(observer.seen[SAMPLES].data,
			    "10 0 -1 0\n20 0 -1 0\n30 0 -1 0\n30 0 -1 0\n");
	stop(&observer);
}

TEST(a_capture_that_shrinks_gives_an_error)
{
	struct observer observer;

	start_three_rounds(&observer);
	assert_int_equal(truncate(GROWING, 0), 0);
	assert_fails(sl_capture_update(observer.capture, &test_error), "was shortened");
	stop(&observer);
}
