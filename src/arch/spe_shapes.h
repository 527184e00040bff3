/*
 * A short cut through SPE's packets. A core writes its records in a handful of shapes, each with
 * the same headers and padding at the same places. Once a shape is known, one comparison under a
 * mask recognises a record of it, and each value is at a known offset.
 */
#ifndef SL_ARCH_SPE_SHAPES_H
#define SL_ARCH_SPE_SHAPES_H

#include "arch/spe.h"
#include "base/bytes.h"

#define SL_SPE_SHAPE_SIZE 64U /* A longer record has none. */
#define SL_SPE_SHAPES	  12U
#define SL_SPE_READ_AHEAD 1024U

typedef uint64_t sl_spe_words __attribute__((vector_size(16), aligned(1), may_alias));

struct sl_spe_shape {
	uint8_t mask[SL_SPE_SHAPE_SIZE], fixed[SL_SPE_SHAPE_SIZE]; /* Of all but the payloads. */
	uint64_t value_masks[SL_SPE_END];			   /* By kind; 0 if it has none. */
	uint8_t offsets[SL_SPE_END];
	uint8_t size; /* With any padding before the record. */
	uint32_t kinds;
	uint32_t seen;
};

/* All zeroes knows none. */
struct sl_spe_shapes {
	size_t count;
	struct sl_spe_shape all[SL_SPE_SHAPES]; /* The commonest first. */
};

/* From the first records of @stream, while there is room. */
void sl_spe_shapes_learn(struct sl_spe_shapes *shapes, struct sl_spe_stream stream);

static inline bool sl_spe_shape_fits(const struct sl_spe_shape *shape, const uint8_t *bytes)
{
	const sl_spe_words *words = (const void *)bytes, *mask = (const void *)shape->mask,
			   *fixed = (const void *)shape->fixed;
	const sl_spe_words wrong =
		((words[0] & mask[0]) ^ fixed[0]) | ((words[1] & mask[1]) ^ fixed[1]) |
		((words[2] & mask[2]) ^ fixed[2]) | ((words[3] & mask[3]) ^ fixed[3]);

	return !(wrong[0] | wrong[1]);
}

/* That of the record at @bytes, of which @left may be read; or NULL. */
static inline const struct sl_spe_shape *sl_spe_shape_of(const struct sl_spe_shapes *shapes,
							 const uint8_t *bytes, size_t left)
{
	if (left < SL_SPE_SHAPE_SIZE + sizeof(uint64_t))
		return NULL;
	/* Loads and stores come in no order that a processor could predict, so both are tried. */
	if (shapes->count >= 2) {
		const bool first = sl_spe_shape_fits(&shapes->all[0], bytes),
			   second = sl_spe_shape_fits(&shapes->all[1], bytes);

		if (SL_LIKELY(first != second))
			return &shapes->all[second];
	}
	for (size_t i = 0; i < shapes->count; i++)
		if (sl_spe_shape_fits(&shapes->all[i], bytes))
			return &shapes->all[i];
	return NULL;
}

/* As sl_spe_next_record(), but only the values of @wanted kinds are sure to be set. */
static inline __attribute__((always_inline)) bool
sl_spe_next_shaped(const struct sl_spe_shapes *shapes, struct sl_spe_stream *stream,
		   uint32_t wanted, struct sl_spe_record *record)
{
	const uint8_t *bytes = stream->bytes + stream->at;
	const struct sl_spe_shape *shape =
		sl_spe_shape_of(shapes, bytes, stream->size - stream->at);

	/* Records are read once, and should not push the tables of answers out of the caches. */
	__builtin_prefetch((const void *)((uintptr_t)bytes + SL_SPE_READ_AHEAD), 0, 0);
	if (SL_UNLIKELY(!shape))
		return sl_spe_next_record(stream, record);
#pragma GCC unroll 32
	for (unsigned int kind = SL_SPE_PC; kind < SL_SPE_END; kind++)
		if (wanted & SL_BIT(kind))
			record->values[kind] =
				sl_load64(bytes + shape->offsets[kind]) & shape->value_masks[kind];
	record->values[SL_SPE_END] = 0;
	record->kinds = shape->kinds;
	stream->at += shape->size;
	return true;
}

#endif
