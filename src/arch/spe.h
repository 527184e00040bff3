/*
 * The packets and records of Arm's Statistical Profiling Extension.
 *
 * A record describes one sampled operation. It is packets in any order, closed by an End or a
 * Timestamp. A packet's header gives the size of its payload, which is little-endian.
 */
#ifndef SL_ARCH_SPE_H
#define SL_ARCH_SPE_H

#include "base/bits.h"
#include "base/buffer.h"

/* The kinds of packet. A record has at most one of each kind up to SL_SPE_END. */
enum sl_spe_kind {
	SL_SPE_BAD,
	SL_SPE_PC,
	SL_SPE_TARGET,
	SL_SPE_ADDRESS,
	SL_SPE_PHYSICAL_ADDRESS,
	SL_SPE_PREVIOUS_TARGET,
	SL_SPE_TOTAL_LATENCY,
	SL_SPE_ISSUE_LATENCY,
	SL_SPE_TRANSLATION_LATENCY,
	SL_SPE_CONTEXT_EL1,
	SL_SPE_CONTEXT_EL2,
	SL_SPE_EVENTS,
	SL_SPE_SOURCE,
	SL_SPE_OTHER_OPERATION,
	SL_SPE_LOAD_OR_STORE,
	SL_SPE_BRANCH,
	SL_SPE_TIMESTAMP,
	SL_SPE_END,
	SL_SPE_PADDING,
	SL_SPE_UNKNOWN, /* An address or a counter whose index is a vendor's, or is newer. */
	SL_SPE_KINDS
};

#define SL_SPE_ADDRESS_BITS SL_BITS64(55, 0)
#define SL_SPE_EL	    SL_BITS64(62, 61) /* Of an instruction's address. */
#define SL_SPE_NON_SECURE   SL_BIT64(63)

/* In SL_SPE_LOAD_OR_STORE. */
#define SL_SPE_STORE	       SL_BIT(0)
#define SL_SPE_EXTENDED	       SL_BIT(1) /* Then the next two apply, and otherwise the last two. */
#define SL_SPE_ATOMIC	       SL_BIT(2)
#define SL_SPE_EXCLUSIVE       SL_BIT(3)
#define SL_SPE_VECTOR_REGISTER SL_BIT(2)
#define SL_SPE_NO_REGISTER     SL_BIT(4)

/* In SL_SPE_BRANCH. */
#define SL_SPE_CONDITIONAL SL_BIT(0)
#define SL_SPE_INDIRECT	   SL_BIT(1)

/* Some values of SL_SPE_SOURCE, on Arm's own cores. */
enum sl_spe_source {
	SL_SPE_FROM_L1 = 0x0,
	SL_SPE_FROM_L2 = 0x8,
	SL_SPE_FROM_PEER_CORE = 0x9,
	SL_SPE_FROM_SYSTEM_CACHE = 0xb,
	SL_SPE_FROM_DRAM = 0xe,
};

/* In SL_SPE_EVENTS. */
#define SL_SPE_EXCEPTION    SL_BIT(0)
#define SL_SPE_RETIRED	    SL_BIT(1)
#define SL_SPE_L1D_ACCESS   SL_BIT(2)
#define SL_SPE_L1D_MISS	    SL_BIT(3)
#define SL_SPE_TLB_ACCESS   SL_BIT(4)
#define SL_SPE_TLB_MISS	    SL_BIT(5)
#define SL_SPE_NOT_TAKEN    SL_BIT(6)
#define SL_SPE_MISPREDICTED SL_BIT(7)
#define SL_SPE_LLC_ACCESS   SL_BIT(8)
#define SL_SPE_LLC_MISS	    SL_BIT(9)
#define SL_SPE_REMOTE	    SL_BIT(10)

struct sl_spe_packet {
	enum sl_spe_kind kind;
	size_t size;
	uint64_t value;
};

struct sl_spe_record {
	uint32_t kinds;		       /* A bit for each that it has. */
	uint64_t values[SL_SPE_KINDS]; /* Only those are set. */
};

/* Unbroken output of one unit, and how far it has been read. */
struct sl_spe_stream {
	const uint8_t *bytes;
	size_t at, size;
	size_t damaged;	   /* Bytes that were passed over to find a record. */
	size_t unfinished; /* Bytes of a last record that has no end. */
};

static inline bool sl_spe_has(const struct sl_spe_record *record, enum sl_spe_kind kind)
{
	return record->kinds & SL_BIT(kind);
}

/* 0 if the record has no such packet. */
static inline uint64_t sl_spe_value(const struct sl_spe_record *record, enum sl_spe_kind kind)
{
	return sl_spe_has(record, kind) ? record->values[kind] : 0;
}

/* A packet keeps other things in the top byte of a virtual address. */
static inline uint64_t sl_spe_virtual_address(uint64_t value)
{
	return (uint64_t)sl_sign_extend(value, 56);
}

/* The packet at .at, which is before the end. A run of padding is one, and so is a bad byte. */
struct sl_spe_packet sl_spe_peek(const struct sl_spe_stream *stream);
/* Steps past the next good record. False if there is none. */
bool sl_spe_next_record(struct sl_spe_stream *stream, struct sl_spe_record *record);

/* spe_source.c: a union perf_mem_data_src, or 0. The encoding of sources goes by the core. */
uint64_t sl_spe_data_source(const struct sl_spe_record *record, uint32_t midr);

/* spe_text.c */
void sl_spe_describe(struct sl_buffer *line, enum sl_spe_kind kind, uint64_t value);

#endif
