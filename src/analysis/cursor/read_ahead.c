#include "analysis/cursor/read_ahead.h"

#include "analysis/cursor/tape.h"
#include "base/thread.h"

/* Stacks are built on one thread, and this many decode faster than it can follow. */
#define MOST_HELPERS 2U
#define LEAST_JOB    SL_TUNED(256 * SL_KIB, 256U) /* Bytes of trace. */
/* A tape ends with the chunk that brings it to so many strides, or so many other entries. */
#define TAPE_STRIDES SL_TUNED(16384U, 64U)
#define TAPE_ENTRIES SL_TUNED(2048U, 16U)
/* So many may wait in all, and yet each list's next job may always have a few. */
#define MOST_TAPES 96U
#define FEW_TAPES  4U

struct reader {
	struct sl_read_ahead *ahead;
	struct sl_decoder *decoder;
	struct sl_tape *tape; /* That it is filling. */
	bool has_job;
};

/* Whole fragments that follow each other in a list. One reader decodes them, a tape at a time. */
struct job {
	size_t piece, offset;  /* What is to be decoded next. */
	size_t end;	       /* The piece after its last. */
	struct reader *reader; /* NULL once all is decoded. */
	bool busy;	       /* A thread is decoding it, and owns the fields above. */
	struct sl_tape *first, *last;
	size_t tapes;
	struct job *next;
};

struct list {
	const sl_piece_list *pieces;
	size_t dealt;		 /* The pieces before this one have had a job. */
	struct job *jobs;	 /* That have not been played to their end, in order. */
	struct sl_tape *playing; /* The merger's thread needs no lock for it. */
};

struct sl_read_ahead {
	struct sl_read_ahead_options options;
	struct list lists[SL_MAX_PIECE_LISTS];
	SL_VEC(struct list *) used;
	pthread_t merger, helpers[MOST_HELPERS];
	size_t helper_count;

	/* It guards the rest, the jobs, and the attribution. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	SL_VEC(struct reader *) readers;
	struct sl_tape *spare_tapes;
	size_t tapes;		 /* That wait to be played. */
	struct sl_image *wanted; /* A helper waits for it to be loaded. */
	struct sl_map loaded;
	bool stopped;
};

/* A failure stays in the attribution, as those of the decoder's questions do. */
static bool is_over(const struct sl_read_ahead *ahead)
{
	return ahead->stopped || ahead->options.attribution->failure.status;
}

static void *run_out_of_memory(struct sl_read_ahead *ahead)
{
	(void)sl_fail_memory(&ahead->options.attribution->failure);
	return NULL;
}

/* What the decoders call */

static void find_space(void *user, const struct sl_trace_context *context,
		       struct sl_code_space *space)
{
	struct sl_read_ahead *ahead = ((struct reader *)user)->ahead;

	pthread_mutex_lock(&ahead->lock);
	ahead->options.decoding->find_space(ahead->options.decoding->user, context, space);
	pthread_mutex_unlock(&ahead->lock);
}

static void find_code(void *user, uint64_t space, uint64_t address, struct sl_code_region *region)
{
	struct sl_read_ahead *ahead = ((struct reader *)user)->ahead;

	pthread_mutex_lock(&ahead->lock);
	ahead->options.decoding->find_code(ahead->options.decoding->user, space, address, region);
	pthread_mutex_unlock(&ahead->lock);
}

static enum sl_status on_strides(void *user, uint32_t stream, const struct sl_stride_batch *batch)
{
	return sl_tape_add_strides(((struct reader *)user)->tape, stream, batch);
}

static enum sl_status on_event(void *user, const struct sl_trace_event *event)
{
	return sl_tape_add_event(((struct reader *)user)->tape, event);
}

/* The consumers use the images without a lock, so only their thread may load one. */

static void load(struct sl_read_ahead *ahead, struct sl_image *image)
{
	if (sl_image_load(image, &ahead->options.attribution->failure) == SL_OK &&
	    !sl_map_insert(&ahead->loaded, (uintptr_t)image))
		run_out_of_memory(ahead);
	if (ahead->wanted == image)
		ahead->wanted = NULL;
	pthread_cond_broadcast(&ahead->changed);
}

static bool have_loaded(void *context, struct sl_image *image)
{
	struct sl_read_ahead *ahead = context;

	while (!is_over(ahead) && !sl_map_find(&ahead->loaded, (uintptr_t)image)) {
		if (pthread_equal(pthread_self(), ahead->merger)) {
			load(ahead, image);
			continue;
		}
		if (!ahead->wanted) {
			ahead->wanted = image;
			pthread_cond_broadcast(&ahead->changed);
		}
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	}
	return !is_over(ahead);
}

/* Dealing out jobs */

static struct reader *new_reader(struct sl_read_ahead *ahead)
{
	struct sl_decoder_options options = *ahead->options.decoding;
	struct reader *reader = calloc(1, sizeof(*reader));

	if (!reader || !sl_vec_push(&ahead->readers, reader)) {
		free(reader);
		return run_out_of_memory(ahead);
	}
	reader->ahead = ahead;
	options.user = reader;
	options.find_space = find_space;
	options.find_code = find_code;
	options.on_ranges = NULL;
	options.on_event = on_event;
	options.on_progress = NULL;
	if (!sl_vec_push(ahead->options.decoders, NULL))
		return run_out_of_memory(ahead);
	if (sl_decoder_new(&options, sl_vec_last(ahead->options.decoders),
			   &ahead->options.attribution->failure) != SL_OK)
		return NULL;
	reader->decoder = *sl_vec_last(ahead->options.decoders);
	sl_decoder_give_strides(reader->decoder, on_strides);
	return reader;
}

/* The oldest, as it knows the most code. */
static struct reader *idle_reader(const struct sl_read_ahead *ahead)
{
	SL_VEC_EACH(reader, &ahead->readers)
		if (!(*reader)->has_job)
			return *reader;
	return NULL;
}

static struct job *new_job(struct sl_read_ahead *ahead, struct list *list)
{
	struct reader *reader = idle_reader(ahead) ? idle_reader(ahead) : new_reader(ahead);
	struct job *job = reader ? malloc(sizeof(*job)) : NULL, **link = &list->jobs;
	size_t bytes = 0;

	if (!job)
		return reader ? run_out_of_memory(ahead) : NULL;
	*job = (struct job){ .piece = list->dealt, .reader = reader };
	do
		bytes += list->pieces->items[list->dealt++].size;
	while (list->dealt < list->pieces->count &&
	       (bytes < LEAST_JOB || list->pieces->items[list->dealt].continues));
	job->end = list->dealt;
	reader->has_job = true;
	while (*link)
		link = &(*link)->next;
	return *link = job;
}

/* What could be decoded next for a list. */
struct offer {
	struct list *list;
	struct job *job; /* NULL if it would be a new one. */
	size_t distance; /* From what is being played, in tapes. */
};

static bool make_offer(const struct sl_read_ahead *ahead, struct list *list, struct offer *offer)
{
	struct job *job = list->jobs;
	size_t distance = 0;

	/* A job that is being decoded has an unknown number of tapes to come. */
	for (; job && (job->busy || !job->reader); job = job->next)
		distance += job->busy ? MOST_TAPES : job->tapes;
	*offer = (struct offer){ list, job, distance + (job ? job->tapes : 0) };
	if (!job && list->dealt == list->pieces->count)
		return false;
	if (offer->distance < FEW_TAPES)
		return true;
	/* Each reader has to learn the code for itself, so there are few. */
	return ahead->tapes < MOST_TAPES &&
	       (job || idle_reader(ahead) ||
		ahead->readers.count < ahead->used.count + ahead->helper_count);
}

/* The one that will be needed soonest, or NULL if there is none to be done now. */
static struct job *choose_job(struct sl_read_ahead *ahead, struct list **list)
{
	struct offer best = { .distance = SIZE_MAX }, offer;

	SL_VEC_EACH(each, &ahead->used)
		if (make_offer(ahead, *each, &offer) && offer.distance < best.distance)
			best = offer;
	*list = best.list;
	return best.job || !best.list ? best.job : new_job(ahead, best.list);
}

/* Decoding */

/* The lock is not held. */
static enum sl_status fill_tape(const sl_piece_list *pieces, struct job *job, struct sl_error *err)
{
	struct sl_decoder *decoder = job->reader->decoder;
	struct sl_tape *tape = job->reader->tape;

	while (job->piece < job->end && tape->strides.count < TAPE_STRIDES &&
	       tape->entries.count < TAPE_ENTRIES) {
		const struct sl_trace_piece chunk =
			sl_take_chunk(pieces, &job->piece, &job->offset);

		SL_TRY(sl_decoder_feed(decoder, &chunk, 1, sizeof(chunk), err));
		if (sl_is_between_fragments(pieces, job->piece, job->offset))
			SL_TRY(sl_decoder_finish(decoder, err));
		if (sl_tape_end_chunk(tape) != SL_OK)
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static struct sl_tape *blank_tape(struct sl_read_ahead *ahead)
{
	struct sl_tape *tape = ahead->spare_tapes;

	if (!tape)
		return calloc(1, sizeof(*tape));
	ahead->spare_tapes = tape->next;
	tape->next = NULL;
	sl_tape_erase(tape);
	return tape;
}

static void decode(struct sl_read_ahead *ahead, const struct list *list, struct job *job)
{
	struct sl_tape *tape = job->reader->tape = blank_tape(ahead);
	struct sl_error failure;
	enum sl_status status;

	job->busy = true;
	pthread_mutex_unlock(&ahead->lock);
	status = tape ? fill_tape(list->pieces, job, &failure) : sl_fail_memory(&failure);
	pthread_mutex_lock(&ahead->lock);
	job->busy = false;
	if (status != SL_OK && !is_over(ahead))
		ahead->options.attribution->failure = failure;
	*(job->tapes++ ? &job->last->next : &job->first) = tape;
	job->last = tape;
	ahead->tapes++;
	if (job->piece == job->end) {
		job->reader->has_job = false;
		job->reader = NULL;
	}
	pthread_cond_broadcast(&ahead->changed);
}

static void decode_or_wait(struct sl_read_ahead *ahead)
{
	struct list *list;
	struct job *job = choose_job(ahead, &list);

	if (job)
		decode(ahead, list, job);
	else if (is_over(ahead))
		pthread_cond_broadcast(&ahead->changed);
	else
		pthread_cond_wait(&ahead->changed, &ahead->lock);
}

static void *help(void *context)
{
	struct sl_read_ahead *ahead = context;

	pthread_mutex_lock(&ahead->lock);
	while (!is_over(ahead))
		decode_or_wait(ahead);
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

/* Playing */

static void take_tape(struct sl_read_ahead *ahead, struct list *list)
{
	struct job *job = list->jobs;

	if (list->playing) {
		list->playing->next = ahead->spare_tapes;
		ahead->spare_tapes = list->playing;
	}
	list->playing = job->first;
	job->first = job->first->next;
	list->playing->next = NULL;
	ahead->tapes--;
	if (!--job->tapes && !job->reader) {
		list->jobs = job->next;
		free(job);
	}
	pthread_cond_broadcast(&ahead->changed);
}

static enum sl_status change_tape(struct sl_read_ahead *ahead, struct list *list,
				  struct sl_error *err)
{
	enum sl_status status;

	pthread_mutex_lock(&ahead->lock);
	ahead->merger = pthread_self();
	while (!is_over(ahead) && (ahead->wanted || !list->jobs || !list->jobs->tapes)) {
		if (ahead->wanted)
			load(ahead, ahead->wanted);
		else
			decode_or_wait(ahead);
	}
	status = sl_attribution_check(ahead->options.attribution, err);
	if (status == SL_OK)
		take_tape(ahead, list);
	pthread_mutex_unlock(&ahead->lock);
	return status;
}

bool sl_read_ahead_needs_tape(const struct sl_read_ahead *ahead, size_t list)
{
	const struct sl_tape *tape = ahead->lists[list].playing;

	return !tape || sl_tape_is_played(tape);
}

enum sl_status sl_read_ahead_play(struct sl_read_ahead *ahead, size_t list, struct sl_error *err)
{
	const struct sl_read_ahead_options *options = &ahead->options;
	struct list *its = &ahead->lists[list];

	if (sl_read_ahead_needs_tape(ahead, list))
		SL_TRY(change_tape(ahead, its, err));
	if (sl_tape_play_chunk(its->playing, options->on_strides, options->decoding->on_event,
			       options->decoding->user) != SL_OK)
		return sl_fail_memory(err);
	return SL_OK;
}

/* Starting and stopping */

enum sl_status sl_read_ahead_start(const struct sl_read_ahead_options *options,
				   struct sl_read_ahead **ahead, struct sl_error *err)
{
	struct sl_read_ahead *made = calloc(1, sizeof(*made));

	if (!made || !sl_vec_reserve(&made->used, SL_MAX_PIECE_LISTS)) {
		free(made);
		return sl_fail_memory(err);
	}
	made->options = *options;
	made->merger = pthread_self();
	for (size_t i = 0; i < SL_MAX_PIECE_LISTS; i++) {
		made->lists[i].pieces = &options->sorter->lists[i];
		if (made->lists[i].pieces->count)
			made->used.items[made->used.count++] = &made->lists[i];
	}
	options->attribution->have_loaded = have_loaded;
	options->attribution->loader = made;
	pthread_mutex_init(&made->lock, NULL);
	pthread_cond_init(&made->changed, NULL);
	pthread_mutex_lock(&made->lock);
	while (made->helper_count < SL_MIN(options->threads - 1, MOST_HELPERS) &&
	       sl_thread_start(&made->helpers[made->helper_count], help, made))
		made->helper_count++;
	pthread_mutex_unlock(&made->lock);
	*ahead = made;
	return SL_OK;
}

static void free_tapes(struct sl_tape *tape)
{
	for (struct sl_tape *next; tape; tape = next) {
		next = tape->next;
		sl_tape_free(tape);
		free(tape);
	}
}

static void free_list(struct list *list)
{
	for (struct job *job = list->jobs, *next; job; job = next) {
		next = job->next;
		free_tapes(job->first);
		free(job);
	}
	free_tapes(list->playing);
}

void sl_read_ahead_stop(struct sl_read_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->stopped = true;
	pthread_cond_broadcast(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	for (size_t i = 0; i < ahead->helper_count; i++)
		pthread_join(ahead->helpers[i], NULL);
	ahead->options.attribution->have_loaded = NULL;
	SL_VEC_EACH(list, &ahead->used)
		free_list(*list);
	SL_VEC_EACH(reader, &ahead->readers)
		free(*reader);
	free_tapes(ahead->spare_tapes);
	sl_vec_free(&ahead->used);
	sl_vec_free(&ahead->readers);
	sl_map_free(&ahead->loaded);
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
	free(ahead);
}
