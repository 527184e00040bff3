/* The sample reader, on captures whose samples are numbered by their address. */
#include <stdio.h>

#include "arch/perf.h"
#include "capture/perf/format.h"
#include "capture/sample_merge.h"
#include "capture/samples.h"
#include "support/test.h"

#define SAMPLES 5000

struct stored_sample {
	struct perf_event_header header;
	uint64_t number, time;
};

struct scene {
	struct sl_images images;
	struct sl_capture *capture;
	struct stored_sample sorted[SAMPLES];
};

typedef uint64_t time_source(uint64_t number, uint64_t *seed);

/* Four rings that are emptied in rounds, with many equal times. */
static uint64_t in_rounds(uint64_t number, uint64_t *seed)
{
	(void)seed;
	return 10 + number / 1200 * 100 + number % 300 / 3;
}

static uint64_t backwards(uint64_t number, uint64_t *seed)
{
	(void)seed;
	return SAMPLES - number;
}

static uint64_t at_random(uint64_t number, uint64_t *seed)
{
	(void)number;
	return test_random(seed, 1000);
}

static time_source *const time_sources[] = { in_rounds, backwards, at_random };

static int compare_samples(const void *left, const void *right)
{
	const struct stored_sample *a = left, *b = right;

	return a->time != b->time ? SL_COMPARE(a->time, b->time) : SL_COMPARE(a->number, b->number);
}

static void set_up(struct scene *scene, time_source *time_of)
{
	const struct {
		uint64_t magic, size;
		struct perf_event_header header;
		struct sl_perf_attr attr;
	} start = { SL_PERF_MAGIC,
		    SL_PERF_PIPE_HEADER,
		    { SL_RECORD_ATTR, 0, sizeof(start.header) + sizeof(start.attr) },
		    { .size = sizeof(start.attr),
		      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME,
		      .sample_id_all = 1 } };
	const struct perf_event_header other = { SL_RECORD_FINISHED_INIT, 0, sizeof(other) };
	FILE *file = fopen("perf.data", "w");
	uint64_t seed = 1;

	assert_non_null(file);
	*scene = (struct scene){ 0 };
	fwrite(&start, sizeof(start), 1, file);
	for (uint64_t i = 0; i < SAMPLES; i++) {
		scene->sorted[i] = (struct stored_sample){
			{ PERF_RECORD_SAMPLE, 0, sizeof(scene->sorted[i]) }, i, time_of(i, &seed)
		};
		fwrite(&scene->sorted[i], sizeof(scene->sorted[i]), 1, file);
		fwrite(&other, sizeof(other), test_random(&seed, 2), file);
	}
	assert_int_equal(fclose(file), 0);
	qsort(scene->sorted, SAMPLES, sizeof(scene->sorted[0]), compare_samples);
	assert_ok(sl_capture_open("perf.data",
				  &(struct sl_read_options){ .images = &scene->images },
				  &scene->capture, &test_error));
}

static void tear_down(struct scene *scene)
{
	sl_capture_close(scene->capture);
	sl_images_free(&scene->images);
}

/* SAMPLES if there is none. */
static uint64_t next_number(struct sl_sample_reader *reader)
{
	const struct sl_sample *sample;

	assert_ok(sl_sample_reader_next(reader, &sample, &test_error));
	return sample ? sample->frames[0] : SAMPLES;
}

static uint64_t number_at(const struct scene *scene, size_t rank)
{
	return rank < SAMPLES ? scene->sorted[rank].number : SAMPLES;
}

TEST(stored_order_is_that_of_the_file)
{
	struct sl_sample_reader *reader;
	struct scene scene;

	set_up(&scene, at_random);
	assert_ok(sl_sample_reader_new(scene.capture, SL_STORED_ORDER, &reader, &test_error));
	for (uint64_t i = 0; i <= SAMPLES; i++)
		assert_int_equal(next_number(reader), i);
	sl_sample_reader_free(reader);
	tear_down(&scene);
}

TEST(time_order_is_total_and_stable_and_can_seek)
{
	for (size_t source = 0; source < SL_COUNT(time_sources); source++) {
		struct sl_sample_reader *reader;
		struct scene scene;
		uint64_t seed = 2;

		set_up(&scene, time_sources[source]);
		assert_ok(sl_sample_reader_new(scene.capture, SL_TIME_ORDER, &reader, &test_error));
		for (size_t i = 0; i <= SAMPLES; i++)
			assert_int_equal(next_number(reader), number_at(&scene, i));
		for (int seeks = 0; seeks < 100; seeks++) {
			const uint64_t time =
				test_random(&seed, scene.sorted[SAMPLES - 1].time + 9);
			size_t rank = 0;

			while (rank < SAMPLES && scene.sorted[rank].time < time)
				rank++;
			sl_sample_reader_seek(reader, time);
			for (size_t i = 0; i < 50; i++)
				assert_int_equal(next_number(reader), number_at(&scene, rank + i));
		}
		sl_sample_reader_free(reader);
		tear_down(&scene);
	}
}

TEST(a_full_heap_loses_no_sample_and_does_not_grow)
{
	static uint64_t frames[SL_MAX_STORED_FRAMES];

	for (size_t source = 0; source < SL_COUNT(time_sources); source++) {
		struct sl_sample_merge merge = { .max_sequences = source ? 64 : 2 };
		struct sl_record_span next;
		struct sl_sample sample;
		struct scene scene;

		set_up(&scene, time_sources[source]);
		merge.capture = scene.capture;
		for (size_t i = 0; i < SAMPLES; i++) {
			if (!i || next.start == next.end)
				assert_ok(sl_sample_merge_next(&merge, &next, &test_error));
			assert_true(scene.capture->format->read_sample(scene.capture, &next,
								       &sample, frames));
			assert_int_equal(sample.frames[0], number_at(&scene, i));
		}
		assert_ok(sl_sample_merge_next(&merge, &next, &test_error));
		assert_int_equal(next.start, next.end);
		assert_true(merge.heap.capacity <= 64);
		sl_sample_merge_free(&merge);
		tear_down(&scene);
	}
}
