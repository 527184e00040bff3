#include "decode/frames.h"

#define HALF_BARRIER ((uint64_t)SL_FRAME_SYNC << 32 | SL_FRAME_SYNC)

static bool is_barrier(const uint8_t *frame)
{
	return sl_load64(frame) == HALF_BARRIER && sl_load64(frame + 8) == HALF_BARRIER;
}

static uint8_t *end_of(struct sl_unpacked *out, unsigned int id)
{
	if (!out->listed[id]) {
		out->listed[id] = true;
		out->ids[out->id_count++] = (uint8_t)id;
	}
	return out->data[id] + out->sizes[id];
}

/* A fixed size is copied, and only @size bytes of it kept. */
static void append(struct sl_unpacked *out, unsigned int id, const uint8_t *bytes,
		   unsigned int size)
{
	memcpy(end_of(out, id), bytes, SL_FRAME_SIZE);
	out->sizes[id] += size;
}

/* Bit k is set if byte 2k is an ID. */
static unsigned int id_places(const uint8_t *frame)
{
	const uint64_t gather = UINT64_C(0x0001000200040008);
	uint64_t low = sl_load64(frame) & SL_FRAME_ID_BITS;
	uint64_t high = sl_load64(frame + 8) & SL_FRAME_ID_BITS;

	return (unsigned int)((low | high << 4) * gather >> 48 & 0xff);
}

/* Returns the ID that is current afterwards. */
static unsigned int unpack_mixed(const uint8_t *frame, unsigned int id, struct sl_unpacked *out)
{
	uint8_t data[2 * SL_FRAME_SIZE] = { 0 };
	unsigned int from = 0;

	sl_frame_restore(frame, data);
	for (unsigned int places = id_places(frame); places; places &= places - 1) {
		unsigned int pair = (unsigned int)__builtin_ctz(places), at = 2 * pair;
		bool one_more = frame[SL_FRAME_DATA] >> pair & 1 && at + 1 < SL_FRAME_DATA;

		append(out, id, data + from, at - from);
		if (one_more)
			out->data[id][out->sizes[id]++] = frame[at + 1];
		id = frame[at] >> 1;
		from = at + 1 + one_more;
	}
	append(out, id, data + from, SL_FRAME_DATA - from);
	return id;
}

size_t sl_frames_unpack(const struct sl_vector *vector, const uint8_t *frames, size_t count,
			unsigned int *id, struct sl_unpacked *out)
{
	size_t done = 0;

	while (out->id_count) {
		unsigned int old = out->ids[--out->id_count];

		out->listed[old] = false;
		out->sizes[old] = 0;
	}
	count = SL_MIN(count, SL_FRAME_BATCH);
	while (done < count) {
		const uint8_t *frame = frames + done * SL_FRAME_SIZE;

		if (!sl_frame_changes_id(frame)) {
			uint8_t *end = end_of(out, *id);

			done += vector->unpack(frame, count - done, *id, &end);
			out->sizes[*id] = (uint32_t)(end - out->data[*id]);
		} else if (is_barrier(frame)) {
			break;
		} else {
			*id = unpack_mixed(frame, *id, out);
			done++;
		}
	}
	return done;
}

bool sl_frames_last_id(const uint8_t *frames, size_t count, unsigned int *id)
{
	while (count--) {
		const uint8_t *frame = frames + count * SL_FRAME_SIZE;

		if (!sl_frame_changes_id(frame))
			continue;
		if (is_barrier(frame))
			*id = SL_NO_TRACE_ID;
		else
			*id = frame[2 * (31 - __builtin_clz(id_places(frame)))] >> 1;
		return true;
	}
	return false;
}
