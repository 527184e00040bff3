#include "arch/spe_shapes.h"

#define RECORDS_STUDIED 256

/* A long header may ask for alignment, which depends on where it is, so that makes no shape. */
static bool add_packet(struct sl_spe_shape *shape, const uint8_t *bytes,
		       struct sl_spe_packet packet)
{
	const size_t fixed = packet.kind == SL_SPE_PADDING ? packet.size : 1;
	const size_t payload = packet.size - fixed;

	if (packet.kind == SL_SPE_BAD || (*bytes > 1 && *bytes < 0x40))
		return false;
	memset(shape->mask + shape->size, 0xff, fixed);
	memcpy(shape->fixed + shape->size, bytes, fixed);
	if (packet.kind < SL_SPE_END) {
		shape->offsets[packet.kind] = (uint8_t)(shape->size + 1);
		shape->value_masks[packet.kind] = UINT64_MAX >> 8 * (sizeof(uint64_t) - payload);
	}
	shape->size = (uint8_t)(shape->size + packet.size);
	return true;
}

/* @record holds one that is whole, and nothing else. */
static void add_shape(struct sl_spe_shapes *shapes, struct sl_spe_stream record, uint32_t kinds)
{
	struct sl_spe_shape shape = { .kinds = kinds };

	while (record.at < record.size) {
		const struct sl_spe_packet packet = sl_spe_peek(&record);

		if (!add_packet(&shape, record.bytes + record.at, packet))
			return;
		record.at += packet.size;
	}
	shapes->all[shapes->count++] = shape;
}

static void count_shape(struct sl_spe_shapes *shapes, struct sl_spe_shape *shape)
{
	shape->seen++;
	if (shape > shapes->all && shape->seen > shape[-1].seen) {
		const struct sl_spe_shape rarer = shape[-1];

		shape[-1] = *shape;
		*shape = rarer;
	}
}

void sl_spe_shapes_learn(struct sl_spe_shapes *shapes, struct sl_spe_stream stream)
{
	for (int i = 0; i < RECORDS_STUDIED; i++) {
		const size_t start = stream.at, left = stream.size - start;
		const struct sl_spe_shape *known;
		struct sl_spe_record record;

		stream.damaged = 0;
		if (left < SL_SPE_SHAPE_SIZE + sizeof(uint64_t) ||
		    !sl_spe_next_record(&stream, &record))
			return;
		known = sl_spe_shape_of(shapes, stream.bytes + start, left);
		if (known)
			count_shape(shapes, &shapes->all[known - shapes->all]);
		else if (!stream.damaged && stream.at - start <= SL_SPE_SHAPE_SIZE &&
			 shapes->count < SL_SPE_SHAPES)
			add_shape(shapes,
				  (struct sl_spe_stream){ stream.bytes, start, .size = stream.at },
				  record.kinds);
	}
}
