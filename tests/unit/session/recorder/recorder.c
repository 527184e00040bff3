/* What the recorder does only on a real kernel. The mock stands in for one, and follows a script.
 */
#include "session/recorder/recorder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/test.h"
#include "unit/session/mock.h"

#define PAGE 4096
#define CPUS 5
/* Trace has a clock of its own. */
#define CLOCK_LAG (1000 * SL_SECOND)

/* CPU 3 has no tracer, and CPU 4 is offline at first. */
static const struct mock_file files[] = {
	{ SL_PERF_CPUS "/present", "0-4" },
	{ PMU_FILE("cs_etm/type"), "9" },
	{ PMU_FILE("cs_etm/cpu0/trcidr/trcidr0"), "0x28000ea1" },
	{ PMU_FILE("cs_etm/cpu1/trcidr/trcidr0"), "0x28000ea1" },
	{ PMU_FILE("cs_etm/cpu2/trcidr/trcidr0"), "0x28000ea1" },
	{ PMU_FILE("cs_etm/cpu4/trcidr/trcidr0"), "0x28000ea1" },
	{ 0 },
};

struct ring {
	union {
		struct perf_event_mmap_page control;
		char page[PAGE];
	};
	char data[PAGE], aux[PAGE];
};

/* Each step is one wait. */
typedef void step(struct sl_news *news);

static struct mock mock;
static struct ring rings[CPUS + 1]; /* The last stands for those that only wake. */
static step *const *script;
static struct sl_buffer written; /* A line for each call of the writer. */

/* The kernel. An event's number is that of its ring. */

static enum sl_status open_event(struct sl_kernel *kernel, const struct sl_perf_attr *attr,
				 pid_t pid, int cpu, int leader, int *event, struct sl_error *err)
{
	(void)kernel, (void)pid, (void)leader;
	*event = attr->wakeup_watermark == 1 ? CPUS : cpu;
	return mock.open_error ? sl_refuse(err, mock.open_error, "refused") : SL_OK;
}

static enum sl_status map(struct sl_kernel *kernel, int event, uint64_t offset, size_t size,
			  bool writable, void **memory, struct sl_error *err)
{
	(void)kernel, (void)size, (void)writable, (void)err;
	*memory = (char *)&rings[event] + offset;
	return SL_OK;
}

static enum sl_status read_event(struct sl_kernel *kernel, int event, uint64_t *words,
				 size_t capacity, size_t *count, struct sl_error *err)
{
	(void)kernel, (void)event, (void)capacity, (void)err;
	words[0] = 0;
	*count = 1;
	return SL_OK;
}

static enum sl_status follow_script(struct sl_kernel *kernel, uint64_t deadline,
				    struct sl_news *news, struct sl_error *err)
{
	(void)kernel, (void)deadline, (void)err;
	news->kind = *script ? SL_NEWS_WAKEUP : SL_NEWS_FINISHED;
	if (*script)
		(*script++)(news);
	return SL_OK;
}

static uint64_t now(struct sl_kernel *kernel)
{
	(void)kernel;
	return sl_clock_now(SL_KERNEL_CLOCK) + CLOCK_LAG;
}

/* The writer */

static enum sl_status write_record(struct sl_writer *writer, int cpu,
				   const struct perf_event_header *record, struct sl_error *err)
{
	(void)writer, (void)cpu;
	if (record->type == PERF_RECORD_MMAP2)
		sl_buffer_printf(&written, "mapping\n");
	return sl_buffer_check(&written, err);
}

static enum sl_status write_fact(struct sl_writer *writer, const char *name, const char *value,
				 struct sl_error *err)
{
	(void)writer;
	sl_buffer_printf(&written, "%s=%s\n", name, value);
	return sl_buffer_check(&written, err);
}

static enum sl_status write_image(struct sl_writer *writer, const char *path,
				  const struct sl_kept_image *kept, struct sl_error *err)
{
	(void)writer;
	sl_buffer_printf(&written, "%s %s\n", path, kept->file.digest.size ? "kept" : "lost");
	return sl_buffer_check(&written, err);
}

static enum sl_status write_aux(struct sl_writer *writer, const struct sl_aux_chunk *chunk,
				struct sl_error *err)
{
	(void)writer;
	sl_buffer_printf(&written, "%.*s\n", (int)chunk->parts[0].iov_len,
			 (const char *)chunk->parts[0].iov_base);
	return sl_buffer_check(&written, err);
}

static enum sl_status commit(struct sl_writer *writer, struct sl_error *err)
{
	(void)writer, (void)err;
	return SL_OK;
}

static enum sl_status end_round(struct sl_writer *writer, bool in_order, struct sl_error *err)
{
	(void)writer, (void)in_order, (void)err;
	return SL_OK;
}

static enum sl_status finish(struct sl_writer *writer, uint64_t *size, struct sl_error *err)
{
	(void)writer, (void)err;
	*size = written.size;
	return SL_OK;
}

static void free_writer(struct sl_writer *writer)
{
	(void)writer;
}

static enum sl_status new_writer(const char *path, const struct sl_recording *recording,
				 struct sl_writer **writer, struct sl_error *err)
{
	static const struct sl_writer_ops ops = {
		.commit = commit,
		.record = write_record,
		.fact = write_fact,
		.image = write_image,
		.aux = write_aux,
		.round = end_round,
		.finish = finish,
		.free = free_writer,
	};
	static struct sl_writer only = { &ops };

	(void)path, (void)recording, (void)err;
	*writer = &only;
	return SL_OK;
}

/* Traces whole @cpus while @steps are taken, and checks what the writer was given. */
static void assert_recording(const char *cpus, step *const *steps, const char *wanted)
{
	const struct sl_target_options where = { 0 };
	struct sl_target target = { .options = &where, .kernel = &mock.kernel, .cpu_wide = true };
	sl_event_list events = { 0 };
	const struct sl_recorder_options options = { .new_writer = new_writer,
						     .sizes = { PAGE, PAGE },
						     .events = &events,
						     .roles =
							     &(enum sl_event_role){ SL_ROLE_AUX } };
	struct sl_recorder_totals totals;
	struct sl_recorder *recorder;
	struct sl_kernel_ops ops;

	setenv("SIGHTLINE_STORE", "store", true);
	memset(rings, 0, sizeof(rings));
	mock_start(&mock, files);
	ops = *mock.kernel.ops;
	ops.open = open_event;
	ops.map = map;
	ops.read = read_event;
	ops.wait = follow_script;
	ops.time = now;
	mock.kernel.ops = &ops;
	script = steps;
	target.pmus = mock.pmus;
	assert_ok(sl_cpuset_parse(cpus, &target.cpus, &test_error));
	assert_ok(sl_events_parse(&target.pmus, "cs_etm//u", &events, &test_error));
	assert_ok(sl_target_start(&target, &test_error));
	assert_ok(sl_recorder_new(&target, &options, &recorder, &test_error));
	assert_ok(sl_recorder_run(recorder, &totals, &test_error));
	sl_recorder_free(recorder);
	assert_string_equal(sl_buffer_text(&written), wanted);
	sl_buffer_free(&written);
	sl_events_free(&events);
	sl_vec_free(&target.threads);
	sl_pmus_free(&mock.pmus);
}

/* CPUs */

static void plug_in(struct sl_news *news)
{
	*news = (struct sl_news){ SL_NEWS_CPU_ONLINE, .cpu = 4 };
}

static void plug_in_and_refuse(struct sl_news *news)
{
	plug_in(news);
	mock.open_error = EBUSY;
}

TEST(a_cpu_with_no_tracer_is_a_loss_if_it_is_in_scope)
{
	assert_recording("0-4", (step *[]){ NULL }, "partial=dropped_cpus 3\n");
	assert_recording("0-2", (step *[]){ NULL }, "cpus=0-2\n");
}

TEST(a_cpu_that_comes_online_and_cannot_be_opened_is_a_loss_if_it_is_in_scope)
{
	assert_recording("0,4", (step *[]){ plug_in, NULL }, "cpus=0,4\n");
	assert_recording("0,4", (step *[]){ plug_in_and_refuse, NULL },
			 "cpus=0,4\npartial=dropped_cpus 4\n");
	assert_recording("0", (step *[]){ plug_in_and_refuse, NULL }, "cpus=0\n");
}

/* Files */

static void write_program(const char *path, off_t size)
{
	struct sl_buffer bytes = { 0 };
	const int fd = open(path, O_WRONLY | O_CREAT, S_IRWXU);

	assert_ok(sl_file_read("/bin/true", &bytes, &test_error));
	assert_int_equal(write(fd, bytes.data, bytes.size), bytes.size);
	assert_int_equal(ftruncate(fd, size), 0);
	close(fd);
	sl_buffer_free(&bytes);
}

/* Adds a mapping of a new program at @path to CPU 0's ring, and then its name as trace. */
static void run_program(const char *path, off_t size)
{
	struct perf_event_mmap_page *control = &rings[0].control;
	struct sl_record_trailer trailer = { 0 };
	struct sl_perf_mmap2 mapping = { .header.type = PERF_RECORD_MMAP2,
					 .pid = (uint32_t)getpid(),
					 .length = PAGE,
					 .protection = PROT_EXEC };
	struct sl_buffer record = { 0 };
	struct stat info;

	write_program(path, size);
	assert_int_equal(stat(path, &info), 0);
	mapping.major = major(info.st_dev);
	mapping.minor = minor(info.st_dev);
	mapping.inode = info.st_ino;
	trailer.time = now(NULL) - CLOCK_LAG;
	assert_ok(sl_record_make(&record, &mapping, sizeof(mapping), sl_record_text(path), &trailer,
				 &test_error));
	memcpy(rings[0].data + control->data_head, record.data, record.size);
	control->data_head += record.size;
	control->aux_head += (size_t)sprintf(rings[0].aux + control->aux_head, "%s ran", path);
	sl_buffer_free(&record);
}

static void run_large(struct sl_news *news)
{
	(void)news;
	run_program("large", 16 * SL_MIB);
}

static void run_small(struct sl_news *news)
{
	(void)news;
	run_program("small", SL_MIB);
}

static void run_and_overwrite(struct sl_news *news)
{
	(void)news;
	run_program("changed", SL_MIB);
	usleep(300000);
	write_program("changed", SL_MIB);
}

TEST(records_and_trace_keep_their_order_while_files_are_copied)
{
	assert_recording(
		"0", (step *[]){ run_large, run_small, NULL },
		"cpus=0\nlarge kept\nmapping\nlarge ran\nsmall kept\nmapping\nsmall ran\n");
}

TEST(a_file_that_was_overwritten_since_it_was_mapped_is_noticed_on_the_clock_of_trace)
{
	assert_recording("0", (step *[]){ run_small, run_and_overwrite, NULL },
			 "cpus=0\nsmall kept\nmapping\nsmall ran\n"
			 "changed lost\nmapping\nchanged ran\n");
}
