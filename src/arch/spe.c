#include "arch/spe.h"

#include "base/bytes.h"

#define PC_HEADER	0xb0
#define PAYLOAD_SIZE	SL_BITS(5, 4) /* In a header, as a power of two. */
#define EXTENDED_HEADER 0x20U
#define EXTENDED_INDEX	SL_BITS(1, 0)
#define LARGEST_RECORD	2048U

#define CLOSERS	     (SL_BIT(SL_SPE_END) | SL_BIT(SL_SPE_TIMESTAMP))
#define REPEATABLE   (SL_BIT(SL_SPE_PADDING) | SL_BIT(SL_SPE_UNKNOWN))
#define ZEROES_OF_PC (SL_BITS64(59, 56) | SL_BITS64(1, 0))

/* The headers that a payload follows. */
static const uint8_t kind_of_header[256] = {
	[0x42] = SL_SPE_EVENTS,
	[0x52] = SL_SPE_EVENTS,
	[0x62] = SL_SPE_EVENTS,
	[0x72] = SL_SPE_EVENTS,
	[0x43] = SL_SPE_SOURCE,
	[0x53] = SL_SPE_SOURCE,
	[0x63] = SL_SPE_SOURCE,
	[0x73] = SL_SPE_SOURCE,
	[0x48] = SL_SPE_OTHER_OPERATION,
	[0x49] = SL_SPE_LOAD_OR_STORE,
	[0x4a] = SL_SPE_BRANCH,
	[0x64] = SL_SPE_CONTEXT_EL1,
	[0x65] = SL_SPE_CONTEXT_EL2,
	[0x71] = SL_SPE_TIMESTAMP,
	[0x98] = SL_SPE_TOTAL_LATENCY,
	[0x99] = SL_SPE_ISSUE_LATENCY,
	[0x9a] = SL_SPE_TRANSLATION_LATENCY,
	[0x9b] = SL_SPE_UNKNOWN,
	[0x9c] = SL_SPE_UNKNOWN,
	[0x9d] = SL_SPE_UNKNOWN,
	[0x9e] = SL_SPE_UNKNOWN,
	[0x9f] = SL_SPE_UNKNOWN,
	[PC_HEADER] = SL_SPE_PC,
	[0xb1] = SL_SPE_TARGET,
	[0xb2] = SL_SPE_ADDRESS,
	[0xb3] = SL_SPE_PHYSICAL_ADDRESS,
	[0xb4] = SL_SPE_PREVIOUS_TARGET,
	[0xb5] = SL_SPE_UNKNOWN,
	[0xb6] = SL_SPE_UNKNOWN,
	[0xb7] = SL_SPE_UNKNOWN,
};

static inline size_t count_zeroes(const uint8_t *bytes, size_t left)
{
	size_t count = 0;

	for (; count + sizeof(uint64_t) <= left; count += sizeof(uint64_t))
		if (sl_load64(bytes + count))
			return count + (size_t)__builtin_ctzll(sl_load64(bytes + count)) / 8;
	while (count < left && !bytes[count])
		count++;
	return count;
}

/*
 * A packet that the end cuts short is a bad one, of all that is left. Each size has its own branch,
 * so that the processor guesses where the next header is, and does not wait for this one.
 */
static inline struct sl_spe_packet with_payload(const uint8_t *bytes, size_t left)
{
	const enum sl_spe_kind kind = kind_of_header[bytes[0]];
	const unsigned int size = 1U << SL_GET(PAYLOAD_SIZE, bytes[0]);

	if (SL_UNLIKELY(left <= size))
		return (struct sl_spe_packet){ SL_SPE_BAD, left, 0 };
	switch (SL_GET(PAYLOAD_SIZE, bytes[0])) {
	case 0:
		return (struct sl_spe_packet){ kind, 2, bytes[1] };
	case 1:
		return (struct sl_spe_packet){ kind, 3, sl_load16(bytes + 1) };
	case 2:
		return (struct sl_spe_packet){ kind, 5, sl_load32(bytes + 1) };
	default:
		return (struct sl_spe_packet){ kind, 9, sl_load64(bytes + 1) };
	}
}

/* A second byte of header widens an index, or in early versions asks for alignment. */
static struct sl_spe_packet peek_extended(const uint8_t *bytes, size_t at, size_t left)
{
	const unsigned int high = bytes[0] & EXTENDED_INDEX;
	struct sl_spe_packet packet = { SL_SPE_BAD, 1, 0 };

	if (bytes[0] - high != EXTENDED_HEADER || left < 2)
		return packet;
	if (!bytes[1])
		return (struct sl_spe_packet){ SL_SPE_PADDING,
					       SL_MIN(sl_round_up(at + 2, 2U << high) - at, left),
					       0 };
	if (bytes[1] < 0x80 || !kind_of_header[bytes[1]])
		return packet;
	packet = with_payload(bytes + 1, left - 1);
	packet.size++;
	if (high && packet.kind != SL_SPE_BAD)
		packet.kind = SL_SPE_UNKNOWN;
	return packet;
}

static inline struct sl_spe_packet peek(const uint8_t *all, size_t at, size_t size)
{
	const uint8_t *bytes = all + at;

	if (kind_of_header[bytes[0]])
		return with_payload(bytes, size - at);
	if (bytes[0] == 0)
		return (struct sl_spe_packet){ SL_SPE_PADDING, count_zeroes(bytes, size - at), 0 };
	if (bytes[0] == 1)
		return (struct sl_spe_packet){ SL_SPE_END, 1, 0 };
	return peek_extended(bytes, at, size - at);
}

struct sl_spe_packet sl_spe_peek(const struct sl_spe_stream *stream)
{
	return peek(stream->bytes, stream->at, stream->size);
}

/*
 * Reads packets from *@next until one closes the record or cannot be part of it, and steps past
 * that one. A kind that comes twice shows that a record has lost its end.
 */
static inline bool take_record(const uint8_t *bytes, size_t *next, size_t size,
			       struct sl_spe_record *record)
{
	const size_t end = SL_MIN(size, *next + LARGEST_RECORD);
	uint32_t kinds = SL_BIT(SL_SPE_BAD), clashes = 0;
	size_t at = *next;

	while (at < end && !clashes && !(kinds & CLOSERS)) {
		const struct sl_spe_packet packet = peek(bytes, at, end);

		record->values[packet.kind] = packet.value;
		clashes = kinds & SL_BIT(packet.kind) & ~REPEATABLE;
		kinds |= SL_BIT(packet.kind);
		at += packet.size;
	}
	record->kinds = kinds & ~(SL_BIT(SL_SPE_BAD) | REPEATABLE);
	*next = at;
	return kinds & CLOSERS && sl_spe_has(record, SL_SPE_PC);
}

/* Nothing marks the start of a record, but the cores that are known put the PC first. */
static size_t find_pc(const struct sl_spe_stream *stream, size_t at)
{
	for (; at + sizeof(uint64_t) < stream->size; at++)
		if (stream->bytes[at] == PC_HEADER &&
		    !(sl_load64(stream->bytes + at + 1) & ZEROES_OF_PC))
			return at;
	return stream->size;
}

bool sl_spe_next_record(struct sl_spe_stream *stream, struct sl_spe_record *record)
{
	while (stream->at < stream->size) {
		const size_t start = stream->at + count_zeroes(stream->bytes + stream->at,
							       stream->size - stream->at);
		bool ran_out;

		stream->at = start;
		if (SL_LIKELY(take_record(stream->bytes, &stream->at, stream->size, record)))
			return true;
		ran_out = stream->at == stream->size && !(record->kinds & CLOSERS);
		stream->at = find_pc(stream, start + 1);
		if (ran_out && stream->at == stream->size)
			stream->unfinished += stream->at - start;
		else
			stream->damaged += stream->at - start;
	}
	return false;
}
