#include "hw/coresight/formatter.h"

#include "base/bytes.h"

/* Juno's formatters repeat the ID this often, so that a buffer that has wrapped can be read. */
#define ID_PERIOD 8U

#define EVEN_LOW_BITS UINT64_C(0x0001000100010001)
#define BATCH_FRAMES  512U
#define PADDED_FRAMES 2

struct batch {
	uint8_t frames[BATCH_FRAMES * SL_FRAME_SIZE];
	size_t size;
};

/* Bit 0 of each even byte of @word, side by side. */
static uint64_t gather_low_bits(uint64_t word)
{
	return (word & EVEN_LOW_BITS) * UINT64_C(0x0001000200040008) >> 48 & 0xf;
}

/* Moves the even bytes' low bits to the last byte, which the input does not have. */
static inline void pack(uint8_t *frame, uint64_t low, uint64_t high)
{
	uint64_t last = gather_low_bits(low) | gather_low_bits(high) << 4;

	sl_store64(frame, low & ~EVEN_LOW_BITS);
	sl_store64(frame + 8, (high & ~EVEN_LOW_BITS & SL_BITS64(55, 0)) | last << 56);
}

static void finish_frame(struct sl_formatter *formatter, struct batch *batch)
{
	uint8_t *frame = batch->frames + batch->size;

	pack(frame, sl_load64(formatter->bytes), sl_load64(formatter->bytes + 8));
	for (size_t i = 0; i < SL_FRAME_SIZE; i++)
		frame[i] |= formatter->is_id[i];
	memset(formatter->is_id, 0, SL_FRAME_SIZE);
	formatter->fill = 0;
	formatter->frames_to_repeat--;
	batch->size += SL_FRAME_SIZE;
}

/* An ID needs an even byte. At an odd one it trades places with the data before it. */
static void put_id(struct sl_formatter *formatter, unsigned int id)
{
	unsigned int late = formatter->fill & 1, at = formatter->fill - late;

	formatter->bytes[formatter->fill++] = formatter->bytes[at];
	formatter->bytes[at] = (uint8_t)(id << 1 | late);
	formatter->is_id[at] = 1;
	formatter->id = id;
	formatter->frames_to_repeat = ID_PERIOD;
}

/* Nearly all trace goes this way: whole frames, straight from the burst. */
static void pack_frames(struct sl_formatter *formatter, struct sl_burst *burst, struct batch *batch)
{
	const uint8_t *in = burst->bytes, *last_in = in + burst->size - SL_FRAME_SIZE;
	uint8_t *out = batch->frames + batch->size;
	const uint8_t *out_end = batch->frames + sizeof(batch->frames);
	unsigned int to_repeat = formatter->frames_to_repeat, id = burst->id;

	for (; in <= last_in && out < out_end; out += SL_FRAME_SIZE, to_repeat--) {
		if (to_repeat) {
			pack(out, sl_load64(in), sl_load64(in + 8));
			in += SL_FRAME_DATA;
		} else {
			pack(out, sl_load64(in) << 8, sl_load64(in + 7));
			out[0] = (uint8_t)(id << 1 | 1);
			in += SL_FRAME_DATA - 1;
			to_repeat = ID_PERIOD;
		}
	}
	formatter->frames_to_repeat = to_repeat;
	batch->size = (size_t)(out - batch->frames);
	burst->size -= (size_t)(in - burst->bytes);
	burst->bytes = in;
}

static void fill_frame(struct sl_formatter *formatter, struct sl_burst *burst, struct batch *batch)
{
	size_t size;

	if (burst->id != formatter->id || !formatter->frames_to_repeat)
		put_id(formatter, burst->id);
	size = SL_MIN(burst->size, SL_FRAME_DATA - formatter->fill);
	memcpy(formatter->bytes + formatter->fill, burst->bytes, size);
	formatter->fill += (unsigned int)size;
	burst->bytes += size;
	burst->size -= size;
	if (formatter->fill == SL_FRAME_DATA)
		finish_frame(formatter, batch);
}

void sl_formatter_add(struct sl_formatter *formatter, struct sl_burst burst)
{
	struct batch batch;

	while (burst.size) {
		for (batch.size = 0; burst.size && batch.size < sizeof(batch.frames);) {
			if (!formatter->fill && burst.id == formatter->id &&
			    burst.size >= SL_FRAME_SIZE)
				pack_frames(formatter, &burst, &batch);
			else
				fill_frame(formatter, &burst, &batch);
		}
		if (batch.size)
			formatter->store(formatter, batch.frames, batch.size);
	}
}

/*
 * Padding goes on for a whole frame more. When perf stops at a timestamp, OpenCSD has read a frame
 * ahead, and if that was a fragment's last, perf never asks for the trace in it.
 */
void sl_formatter_flush(struct sl_formatter *formatter)
{
	struct batch batch;

	if (formatter->id == SL_TRACE_ID_NULL)
		return;
	batch.size = 0;
	for (int i = 0; i < PADDED_FRAMES; i++) {
		put_id(formatter, SL_TRACE_ID_NULL);
		memset(formatter->bytes + formatter->fill, 0, SL_FRAME_SIZE - formatter->fill);
		finish_frame(formatter, &batch);
	}
	formatter->store(formatter, batch.frames, batch.size);
}
