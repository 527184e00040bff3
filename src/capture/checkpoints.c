#include "capture/checkpoints.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	CPU,
	SINK,
	BYTES,
	SYNCS,
	INSTRUCTIONS,
	TAKEN,
	EXCEPTIONS,
	TRACED_FIELDS
};

struct sl_fact_value sl_checkpoint_format(const struct sl_checkpoint *checkpoint)
{
	struct sl_fact_value value;

	snprintf(value.text, sizeof(value.text), "%" PRIu64 ",%" PRIu64, checkpoint->earliest,
		 checkpoint->latest);
	return value;
}

struct sl_fact_value sl_traced_format(int cpu, int sink, const struct sl_stream_account *sent)
{
	struct sl_fact_value value;

	snprintf(value.text, sizeof(value.text),
		 "%d,%d,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, cpu, sink,
		 sent->bytes, sent->syncs, sent->instructions, sent->taken_branches,
		 sent->exceptions);
	return value;
}

static bool parse_checkpoint(const struct sl_fact *fact, struct sl_checkpoint *checkpoint)
{
	int64_t times[2];

	if (!sl_fact_numbers(fact, SL_FACT_CHECKPOINT, times, SL_COUNT(times)) || times[0] <= 0 ||
	    times[1] < times[0])
		return false;
	*checkpoint = (struct sl_checkpoint){ (uint64_t)times[0], (uint64_t)times[1] };
	return true;
}

struct sl_checkpoint sl_checkpoint_before(const struct sl_capture *capture, uint64_t time,
					  size_t back)
{
	struct sl_checkpoint checkpoint;

	for (size_t i = capture->facts.count; i-- > 0;)
		if (parse_checkpoint(&capture->facts.items[i], &checkpoint) &&
		    checkpoint.latest < time && !back--)
			return checkpoint;
	return (struct sl_checkpoint){ 0 };
}

static bool has_lost_nothing(const struct sl_capture *capture)
{
	const struct sl_capture_losses *losses = &capture->losses;

	SL_VEC_EACH(piece, &capture->pieces)
		if (piece->after_loss)
			return false;
	return !capture->growing && !capture->completeness.reasons && !losses->cut &&
	       !losses->damaged && !losses->drops && !losses->missing_trace;
}

enum sl_status sl_capture_can_skip(const struct sl_capture *capture, bool *can,
				   struct sl_error *err)
{
	const struct sl_images *images = capture->system.images;

	*can = capture->callers.count && capture->timed && capture->clock.known &&
	       sl_facts_find(&capture->facts, SL_FACT_CHECKPOINT) && has_lost_nothing(capture);
	/* Code that has no file is in the capture. */
	for (size_t i = 0; *can && i < images->all.count; i++) {
		struct sl_image *image = images->all.items[i];

		if (image->is.kind == SL_IMAGE_ANONYMOUS)
			continue;
		SL_TRY(sl_image_load(image, err));
		*can = !image->problem;
	}
	return SL_OK;
}

static void take_traced(const struct sl_capture *capture, const struct sl_fact *fact,
			struct sl_stream_account *streams)
{
	int64_t numbers[TRACED_FIELDS];

	if (!sl_fact_numbers(fact, SL_FACT_TRACED, numbers, SL_COUNT(numbers)))
		return;
	SL_VEC_EACH(tracer, &capture->tracers)
		if (tracer->cpu == numbers[CPU])
			streams[tracer - capture->tracers.items] = (struct sl_stream_account){
				.bytes = (uint64_t)numbers[BYTES],
				.syncs = (uint64_t)numbers[SYNCS],
				.instructions = (uint64_t)numbers[INSTRUCTIONS],
				.taken_branches = (uint64_t)numbers[TAKEN],
				.exceptions = (uint64_t)numbers[EXCEPTIONS]
			};
}

int64_t sl_capture_sink_of(const struct sl_capture *capture, int32_t cpu)
{
	int64_t numbers[TRACED_FIELDS];

	for (size_t i = capture->facts.count; i-- > 0;)
		if (sl_fact_numbers(&capture->facts.items[i], SL_FACT_TRACED, numbers,
				    TRACED_FIELDS) &&
		    numbers[CPU] == cpu)
			return numbers[SINK];
	return -1;
}

/* With no frames, the padding that a sink adds is part of the stream. */
static void measure_unframed(const struct sl_capture *capture, struct sl_stream_account *streams)
{
	SL_VEC_EACH(piece, &capture->pieces)
		if (piece->framing == SL_FRAMING_NONE && piece->origin < capture->tracers.count)
			streams[piece->origin].bytes = 0;
	SL_VEC_EACH(piece, &capture->pieces)
		if (piece->framing == SL_FRAMING_NONE && piece->origin < capture->tracers.count)
			streams[piece->origin].bytes += piece->size;
}

bool sl_capture_traced(const struct sl_capture *capture, struct sl_stream_account *streams)
{
	uint64_t instructions = 0;

	SL_VEC_EACH(fact, &capture->facts)
		take_traced(capture, fact, streams);
	measure_unframed(capture, streams);
	for (size_t i = 0; i < capture->tracers.count; i++)
		instructions += streams[i].instructions;
	return instructions && instructions == capture->instructions_run;
}
