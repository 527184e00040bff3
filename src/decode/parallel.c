/* Sharing trace out among threads: short fragments whole, and long ones in slices. */
#include <stdatomic.h>

#include "base/thread.h"
#include "decode/decoder.h"
#include "decode/slice.h"

/* So many tasks a thread keep all of them busy until near the end. */
#define TASKS_A_THREAD 16U
#define ID_NOT_KNOWN   UINT32_MAX

/* Tasks, of which each thread takes the next until none is left. */
struct job {
	struct sl_decoder *decoder;
	void (*run)(struct job *job, struct sl_worker *worker, size_t task);
	size_t tasks;
	atomic_size_t next;
};

struct helper {
	struct job *job;
	struct sl_worker *worker;
	pthread_t thread;
};

static size_t thread_count(const struct sl_decoder *decoder)
{
	const struct sl_decode_setup *setup = &decoder->setup;

	if (decoder->fetching.inputs)
		return 1;
	/* OpenCSD keeps state in globals. */
	return setup->mode == SL_DECODE_COUNTS && !setup->opencsd ? setup->options.threads : 1;
}

static void advance(struct sl_decoder *decoder, const struct sl_worker *worker, size_t size)
{
	struct sl_decode_setup *setup = &decoder->setup;
	uint64_t done = atomic_fetch_add(&decoder->done, size) + size;

	if (!decoder->reports_progress || worker != decoder->workers[0])
		return;
	pthread_mutex_lock(&setup->lock);
	setup->options.on_progress(setup->options.user, done, decoder->total);
	pthread_mutex_unlock(&setup->lock);
}

static void *work(void *argument)
{
	struct helper *helper = argument;
	struct job *job = helper->job;

	while (sl_worker_ok(helper->worker)) {
		size_t task = atomic_fetch_add(&job->next, 1);

		if (task >= job->tasks)
			break;
		job->run(job, helper->worker, task);
	}
	return NULL;
}

static bool have_worker(struct sl_decoder *decoder, size_t index)
{
	if (index == decoder->worker_count) {
		decoder->workers[index] = sl_worker_new(&decoder->setup);
		decoder->worker_count += decoder->workers[index] != NULL;
	}
	return index < decoder->worker_count;
}

/* Returns whether all went well. Threads that cannot be had only make it slower. */
static bool run_job(struct job *job)
{
	struct sl_decoder *decoder = job->decoder;
	struct helper helpers[SL_MAX_DECODE_THREADS] = { { .job = job,
							   .worker = decoder->workers[0] } };
	size_t wanted = SL_MIN(thread_count(decoder), job->tasks), count = 1;

	for (; count < wanted && have_worker(decoder, count); count++) {
		helpers[count] = (struct helper){ .job = job, .worker = decoder->workers[count] };
		if (!sl_thread_start(&helpers[count].thread, work, &helpers[count]))
			break;
	}
	work(&helpers[0]);
	for (size_t i = 1; i < count; i++) {
		pthread_join(helpers[i].thread, NULL);
		sl_worker_note(decoder->workers[0], helpers[i].worker->graph.status);
	}
	return sl_worker_ok(decoder->workers[0]);
}

static void feed_in_order(struct sl_decoder *decoder, struct sl_worker *worker,
			  struct sl_open_fragment *fragment, const uint8_t *bytes, size_t size)
{
	for (size_t part; size && sl_worker_ok(worker); bytes += part, size -= part) {
		struct sl_fetching *fetching = &decoder->fetching;
		const uint8_t *fetched = bytes;

		part = SL_MIN(size, decoder->largest_task);
		if (fetching->inputs) {
			part = SL_MIN(part, SL_FETCH_SIZE);
			sl_worker_note(worker,
				       sl_inputs_fetch(fetching->inputs, &fetched, part,
						       fetching->buffer, fetching->failure));
			if (!sl_worker_ok(worker))
				return;
		}
		sl_fragment_feed(fragment, worker, fetched, part);
		advance(decoder, worker, part);
	}
}

struct fragments_job {
	struct job job;
	const struct sl_trace_piece *pieces;
	SL_VEC(size_t) starts; /* Each task's first piece, and then the end. */
};

static void run_fragments(struct job *job, struct sl_worker *worker, size_t task)
{
	const struct fragments_job *work = SL_CONTAINER_OF(job, struct fragments_job, job);
	struct sl_open_fragment fragment = { 0 };

	for (size_t i = work->starts.items[task]; i < work->starts.items[task + 1]; i++) {
		const struct sl_trace_piece *piece = &work->pieces[i];

		if (!piece->continues)
			sl_fragment_open(&fragment, worker, piece);
		feed_in_order(job->decoder, worker, &fragment, piece->data, piece->size);
	}
	sl_fragment_close(&fragment, worker);
	sl_fragment_free(&fragment);
}

/* Decodes the leading fragments, for as long as they are short and whole. Returns their pieces. */
static size_t decode_short_fragments(struct sl_decoder *decoder,
				     const struct sl_trace_piece *pieces, size_t count)
{
	struct fragments_job work = { { .decoder = decoder, .run = run_fragments }, pieces, { 0 } };
	uint64_t longest = SL_MAX(decoder->total / (thread_count(decoder) * TASKS_A_THREAD / 2),
				  decoder->least_task);
	uint64_t fragment_size = 0, task_size = 0;
	bool ok = sl_vec_push(&work.starts, 0);
	size_t end = 0;

	for (size_t i = 0; ok && i + 1 < count; i++) {
		fragment_size += pieces[i].size;
		if (fragment_size > longest)
			break;
		if (pieces[i + 1].continues)
			continue;
		if (task_size >= decoder->least_task) {
			ok = sl_vec_push(&work.starts, end);
			task_size = 0;
		}
		task_size += fragment_size;
		fragment_size = 0;
		end = i + 1;
	}
	work.job.tasks = work.starts.count;
	if (!ok || !sl_vec_push(&work.starts, end))
		sl_worker_note(decoder->workers[0], SL_E_MEMORY);
	else if (end)
		run_job(&work.job);
	sl_vec_free(&work.starts);
	return end;
}

struct slices_job {
	struct job job;
	struct sl_slice *slices;
	atomic_uint *ids; /* Each slice's, as soon as it is known. */
};

/* The trace ID at a slice's start is the last that the frames before it name. */
static unsigned int id_before(const struct slices_job *work, size_t task)
{
	unsigned int id;

	while ((id = atomic_load(&work->ids[task])) == ID_NOT_KNOWN) {
		const struct sl_slice *before = &work->slices[--task];

		if (sl_frames_last_id(before->bytes, before->size / SL_FRAME_SIZE, &id))
			break;
	}
	return id;
}

static void run_slice(struct job *job, struct sl_worker *worker, size_t task)
{
	struct slices_job *work = SL_CONTAINER_OF(job, struct slices_job, job);
	const struct sl_trace_piece *head = &job->decoder->fragment.head;
	struct sl_slice *slice = &work->slices[task];

	if (head->framing != SL_FRAMING_NONE) {
		slice->id = id_before(work, task);
		atomic_store(&work->ids[task], slice->id);
	}
	sl_slice_decode(slice, worker, head);
	advance(job->decoder, worker, slice->size);
}

static void run_round(struct slices_job *work, const uint8_t *bytes, size_t slice_size)
{
	struct sl_decoder *decoder = work->job.decoder;

	for (size_t i = 0; i < work->job.tasks; i++) {
		work->slices[i].bytes = bytes + i * slice_size;
		work->slices[i].size = slice_size;
		atomic_init(&work->ids[i], i ? ID_NOT_KNOWN : decoder->fragment.id);
	}
	atomic_init(&work->job.next, 0);
	if (!run_job(&work->job))
		return;
	for (size_t i = 0; i < work->job.tasks; i++)
		decoder->redone_slices +=
			!sl_slice_join(&work->slices[i], decoder->workers[0], &decoder->fragment);
}

/* Works in rounds, so that what waits to be joined stays small. Returns how much it decoded. */
static size_t decode_in_slices(struct sl_decoder *decoder, const uint8_t *bytes, size_t size)
{
	size_t most = thread_count(decoder) * TASKS_A_THREAD, done = 0;
	size_t rounds = size / (most * decoder->largest_task) + 1;
	size_t slice_size = SL_MAX(size / (rounds * most), decoder->least_task);
	struct slices_job work = { { .decoder = decoder, .run = run_slice },
				   calloc(most, sizeof(*work.slices)),
				   calloc(most, sizeof(*work.ids)) };

	slice_size = sl_round_down(slice_size, SL_FRAME_SIZE);
	while (work.slices && work.ids && size - done >= slice_size &&
	       sl_worker_ok(decoder->workers[0])) {
		work.job.tasks = SL_MIN(most, (size - done) / slice_size);
		run_round(&work, bytes + done, slice_size);
		done += work.job.tasks * slice_size;
	}
	for (size_t i = 0; work.slices && i < most; i++)
		sl_fragment_free(&work.slices[i].guess);
	free(work.slices);
	free(work.ids);
	return done;
}

static void decode_piece(struct sl_decoder *decoder, const struct sl_trace_piece *piece)
{
	struct sl_open_fragment *fragment = &decoder->fragment;
	struct sl_worker *worker = decoder->workers[0];
	const uint8_t *bytes = piece->data;
	size_t done = 0;

	if (!piece->continues)
		sl_fragment_open(fragment, worker, piece);
	if (!piece->size)
		return;
	/* A slice could not guess the number of its first stretch. */
	if (thread_count(decoder) > 1 && piece->size >= 3 * decoder->least_task &&
	    !sl_numbers_stretches(worker)) {
		/* This finishes any frame that was begun, or takes a leading barrier. */
		done = SL_FRAME_SIZE - fragment->rest_size;
		feed_in_order(decoder, worker, fragment, bytes, done);
		done += decode_in_slices(decoder, bytes + done, piece->size - done);
	}
	feed_in_order(decoder, worker, fragment, bytes + done, piece->size - done);
}

void sl_decode_pieces(struct sl_decoder *decoder, const struct sl_trace_piece *pieces, size_t count)
{
	for (size_t i = 0; i < count && sl_worker_ok(decoder->workers[0]); i++) {
		if (!pieces[i].continues && thread_count(decoder) > 1)
			i += decode_short_fragments(decoder, pieces + i, count - i);
		decode_piece(decoder, &pieces[i]);
	}
}
