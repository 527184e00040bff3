/* Counts and indexes SPE's records. Each thread takes a stretch of the pieces. */
#include "base/thread.h"
#include "capture/limits.h"
#include "capture/spe_samples.h"

#define LEAST_SHARE  SL_TUNED(4 * SL_MIB, 64) /* Bytes that are worth a thread. */
#define MOST_THREADS 64U
#define EVENT_SETS   (SL_SPE_REMOTE << 1)

struct share {
	const struct sl_capture *capture;
	size_t first, end; /* Pieces. */
	struct sl_sample_index index;
	uint64_t by_misses[EVENT_SETS]; /* Records. */
	uint64_t damaged;
	bool failed, has_thread;
	pthread_t thread;
};

enum sl_status sl_spe_add_piece(struct sl_capture *capture, struct sl_spe_piece piece,
				struct sl_error *err)
{
	SL_TRY(sl_check_limit(capture->path, capture->spe.pieces.count + 1,
			      SL_GET(SL_SPE_POSITION_PIECE, UINT64_MAX), "fragments of SPE data",
			      err));
	SL_TRY(sl_check_limit(capture->path, piece.bytes.size, SL_SPE_POSITION_OFFSET,
			      "bytes in one fragment of SPE data", err));
	return sl_vec_push(&capture->spe.pieces, piece) ? SL_OK : sl_fail_memory(err);
}

static bool index_piece(struct share *share, size_t number)
{
	const struct sl_capture *capture = share->capture;
	const struct sl_spe_piece *piece = &capture->spe.pieces.items[number];
	const uint64_t base = SL_SPE_POSITION | SL_FIELD(SL_SPE_POSITION_PIECE, number);
	const uint32_t wanted = SL_BIT(SL_SPE_EVENTS) | SL_BIT(SL_SPE_TIMESTAMP);
	struct sl_spe_stream stream = { piece->bytes.data, .size = piece->bytes.size };
	struct sl_spe_record record;

	sl_sample_index_break(&share->index);
	for (size_t start = 0; sl_spe_next_shaped(capture->spe.shapes, &stream, wanted, &record);
	     start = stream.at) {
		share->by_misses[sl_spe_value(&record, SL_SPE_EVENTS) & SL_SPE_MISSES]++;
		if (!sl_sample_index_add(&share->index,
					 (struct sl_record_span){ base + start, base + stream.at },
					 sl_spe_time_of(capture, piece, &record)))
			return false;
	}
	share->damaged += stream.damaged + (piece->cut ? 0 : stream.unfinished);
	return true;
}

static void *index_share(void *context)
{
	struct share *share = context;

	for (size_t i = share->first; i < share->end && !share->failed; i++)
		share->failed = !index_piece(share, i);
	return NULL;
}

/* Also frees the share's own index. */
static bool collect(struct sl_capture *capture, struct share *share)
{
	struct sl_capture_event *events = capture->events.items;

	for (uint32_t set = 0; set < EVENT_SETS; set++) {
		capture->samples += share->by_misses[set];
		events[capture->spe.event].samples += share->by_misses[set];
		for (uint32_t misses = set & SL_SPE_MISSES; misses;)
			events[sl_spe_take_miss(capture, &misses)].samples += share->by_misses[set];
	}
	capture->losses.damaged += share->damaged;
	SL_VEC_EACH(batch, &share->index.batches)
		share->failed =
			share->failed || !sl_vec_push(&capture->sample_index.batches, *batch);
	sl_sample_index_break(&capture->sample_index);
	sl_vec_free(&share->index.batches);
	return !share->failed;
}

/* Returns the size of the new pieces. */
static uint64_t study(struct sl_spe_data *spe)
{
	uint64_t size = 0;

	for (size_t i = spe->indexed; i < spe->pieces.count; i++) {
		const struct sl_file bytes = spe->pieces.items[i].bytes;

		if (!(i & (i - 1)) || i < SL_SPE_SHAPES)
			sl_spe_shapes_learn(spe->shapes, (struct sl_spe_stream){
								 bytes.data, .size = bytes.size });
		size += bytes.size;
	}
	return size;
}

static void divide(struct sl_capture *capture, uint64_t size, struct share *shares, size_t count)
{
	struct sl_spe_data *spe = &capture->spe;
	uint64_t given = 0;

	for (size_t i = 0; i < count; i++) {
		shares[i].capture = capture;
		shares[i].first = spe->indexed;
		while (spe->indexed < spe->pieces.count &&
		       (i + 1 == count || given < size / count * (i + 1)))
			given += spe->pieces.items[spe->indexed++].bytes.size;
		shares[i].end = spe->indexed;
	}
}

enum sl_status sl_spe_index(struct sl_capture *capture, struct sl_error *err)
{
	struct sl_spe_data *spe = &capture->spe;
	struct share *shares;
	uint64_t size;
	size_t count;
	bool ok = true;

	if (spe->indexed == spe->pieces.count)
		return SL_OK;
	if (!spe->shapes)
		spe->shapes = calloc(1, sizeof(*spe->shapes));
	if (!spe->shapes)
		return sl_fail_memory(err);
	size = study(spe);
	count = SL_MIN(SL_MIN(capture->threads, MOST_THREADS), size / LEAST_SHARE);
	count = SL_MAX(count, 1);
	shares = calloc(count, sizeof(*shares));
	if (!shares)
		return sl_fail_memory(err);
	divide(capture, size, shares, count);
	for (size_t i = 1; i < count; i++)
		shares[i].has_thread = sl_thread_start(&shares[i].thread, index_share, &shares[i]);
	for (size_t i = 0; i < count; i++)
		if (!shares[i].has_thread)
			index_share(&shares[i]);
	for (size_t i = 0; i < count; i++)
		if (shares[i].has_thread)
			pthread_join(shares[i].thread, NULL);
	for (size_t i = 0; i < count; i++)
		ok &= collect(capture, &shares[i]);
	free(shares);
	return ok ? SL_OK : sl_fail_memory(err);
}
