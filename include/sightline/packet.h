/* The packets of ETMv4 and ETE trace, as a decoder lists them. sightline.h has the rules. */
#ifndef SIGHTLINE_PACKET_H
#define SIGHTLINE_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Packets that differ only in their encoding are of one kind. */
enum sl_packet_kind {
	SL_PACKET_INCOMPLETE, /* The trace ends inside it. */
	SL_PACKET_SKIPPED,    /* value: how many bytes went by while looking for a sync. */
	SL_PACKET_OTHER,      /* Of ETMv3 or PTM, so only its bytes are given. */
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
};

enum sl_packet_flag {
	SL_PACKET_HAS_ADDRESS = 1 << 0, /* In value, and whole, however it was compressed. */
	SL_PACKET_HAS_CONTEXT = 1 << 1,
	SL_PACKET_HAS_CYCLES = 1 << 2,
	SL_PACKET_HAS_COUNT = 1 << 3, /* Of a Q packet. */
	SL_PACKET_MISPREDICTS = 1 << 4,
	SL_PACKET_ADDRESS_FOLLOWS = 1 << 5, /* In a packet of its own. */
	SL_PACKET_AT_TARGET = 1 << 6,	    /* An exception came straight after the last branch. */
};

/* What a packet does not hold is 0. */
struct sl_trace_packet {
	uint32_t stream;
	enum sl_packet_kind kind;
	uint64_t offset; /* Counts the stream's own bytes. */
	const uint8_t *bytes;
	size_t size;

	uint64_t value;
	uint32_t number;
	uint32_t flags;		    /* Bits of enum sl_packet_flag. */
	uint32_t cycles;	    /* With SL_PACKET_HAS_CYCLES. */
	uint32_t atoms, atom_count; /* Bit 0 is the oldest; 1 is E, and 0 is N. */

	/* With SL_PACKET_HAS_CONTEXT. */
	uint32_t id, vmid; /* If has_id and has_vmid. */
	uint8_t level;	   /* The exception level. */
	bool has_id, has_vmid, secure, aarch64;
};

#endif
