/* ETMv4 and ETE packets: from bytes to fields, and to text. */
#ifndef SL_DECODE_PACKET_H
#define SL_DECODE_PACKET_H

#include <sightline/decode.h>

#include "arch/etm4.h"
#include "base/buffer.h"
#include "base/bytes.h"

/* No packet is longer. */
#define SL_PACKET_MAX 32U

/* What a tracer's registers mean for decoding. */
struct sl_dialect {
	uint32_t speculation; /* The most P0 elements that can be uncommitted. */
	uint32_t waypoints;   /* The classes of instruction that get an atom. */
	uint8_t id_size, vmid_size;
	bool ete, return_stack;
	bool cycles_commit;	/* Cycle counts carry commits. */
	bool transaction_is_p0; /* A transaction's start counts towards commits. */
};

struct sl_dialect sl_dialect_of(const struct sl_trace_source *source);

/* What packets leave out because earlier ones said it. All zeroes at a sync. */
struct sl_parser {
	uint64_t history[SL_ETM4_HISTORY]; /* The newest first. */
	uint64_t time;
	uint32_t cycle_threshold;
	uint32_t narrow; /* The context is 32-bit, so addresses have no upper half. */
};

enum sl_packet_kind {
	SL_PACKET_INCOMPLETE, /* More bytes are needed to tell. */
	SL_PACKET_BAD,
	SL_PACKET_PADDING,
	SL_PACKET_ASYNC,
	SL_PACKET_DISCARD,
	SL_PACKET_OVERFLOW,
	SL_PACKET_TRACE_INFO, /* number: the speculation depth. value: the cycle threshold. */
	SL_PACKET_TRACE_ON,
	SL_PACKET_TIMESTAMP, /* value */
	SL_PACKET_TIMESTAMP_MARKER,
	SL_PACKET_CYCLES,    /* number: commits. */
	SL_PACKET_EXCEPTION, /* number: the type. */
	SL_PACKET_EXCEPTION_RETURN,
	SL_PACKET_INSTRUMENTATION, /* number: the exception level. value */
	SL_PACKET_TRANSACTION_START,
	SL_PACKET_TRANSACTION_COMMIT,
	SL_PACKET_COMMIT, /* number */
	SL_PACKET_CANCEL, /* First any atoms, then number cancels, then perhaps a mispredict. */
	SL_PACKET_IGNORE,
	SL_PACKET_EVENT, /* number: the mask. */
	SL_PACKET_CONTEXT,
	SL_PACKET_ADDRESS,
	SL_PACKET_Q, /* number: instructions. */
	SL_PACKET_SOURCE,
	SL_PACKET_ATOMS,
	SL_PACKET_KINDS
};

enum sl_packet_flag {
	SL_PACKET_HAS_ADDRESS = SL_BIT(0), /* In value. */
	SL_PACKET_HAS_CONTEXT = SL_BIT(1),
	SL_PACKET_HAS_CYCLES = SL_BIT(2),
	SL_PACKET_HAS_COUNT = SL_BIT(3), /* Of a Q packet. */
	SL_PACKET_MISPREDICTS = SL_BIT(4),
	SL_PACKET_ADDRESS_FOLLOWS = SL_BIT(5), /* In a packet of its own. */
	SL_PACKET_AT_TARGET = SL_BIT(6), /* An exception came straight after the last branch. */
};

/* It has no padding, so that two can be compared as bytes. */
struct sl_packet {
	uint64_t value;
	struct sl_etm4_atoms atoms;
	uint32_t number, cycles;
	uint32_t id, vmid;
	uint8_t context; /* The SL_ETM4_CONTEXT_ fields. */
	uint8_t flags;
	uint16_t kind;
	uint32_t size;
};

/* Reads the packet at @bytes. @parser changes only if it is whole and good. @size is not 0. */
void sl_packet_parse(const struct sl_dialect *dialect, struct sl_parser *parser,
		     const uint8_t *bytes, size_t size, struct sl_packet *packet);
void sl_packet_describe(const struct sl_packet *packet, struct sl_buffer *text);

/* The low bits of an A64 address, from the payload of a long address packet. */
static inline uint64_t sl_unpack_address(uint64_t payload)
{
	return (payload & ~UINT64_C(0xffff)) | (payload & 0x7f00) << 1 | (payload & 0x7f) << 2;
}

static inline uint64_t sl_replace_low_bits(uint64_t old, uint64_t low, unsigned int width)
{
	return old ^ ((old ^ low) & UINT64_MAX >> (64 - width));
}

#endif
