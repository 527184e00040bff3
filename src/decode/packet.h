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

#define SL_PACKET_KINDS (SL_PACKET_ATOMS + 1)

/* As struct sl_trace_packet, but small. It has no padding, so that two can be compared as bytes. */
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
/* The public form, but for where it is. */
struct sl_trace_packet sl_packet_fields(const struct sl_packet *packet);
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
