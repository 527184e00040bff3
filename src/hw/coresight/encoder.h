/* Writes ETMv4 packets, each in its shortest form. The tracer decides which are needed. */
#ifndef SL_HW_CORESIGHT_ENCODER_H
#define SL_HW_CORESIGHT_ENCODER_H

#include "arch/etm4.h"
#include "arch/run.h"

#define SL_ENCODER_BATCH 256U  /* The most blocks that sl_encode_blocks() takes. */
#define SL_ENCODER_ROOM	 4096U /* No call adds more bytes than this. */

#define SL_ENCODER_WINDOW 10U /* Atoms that one look-up takes. Any fewer fit in three packets. */

struct sl_atoms {
	uint64_t bits; /* Bit 0 is the oldest; those from the count on are 0. */
	unsigned int count;
};

struct sl_encoder {
	/* The caller takes the bytes away, and keeps SL_ENCODER_ROOM free. */
	uint8_t bytes[2 * SL_ENCODER_ROOM];
	size_t size;

	uint64_t history[SL_ETM4_HISTORY];
	uint64_t timestamp;
	struct sl_atoms held;	 /* Waiting to share a packet with later ones. */
	uint64_t taken_branches; /* Of all that sl_encode_blocks() has been given. */

	/* The packets for some atoms. */
	uint32_t windows[1 << SL_ENCODER_WINDOW]; /* If more may follow. */
	uint32_t tails[1 << SL_ENCODER_WINDOW];	  /* If they are the last. */
};

void sl_encoder_init(struct sl_encoder *encoder);

/* The hot path: atoms and indirect targets of @count whole blocks, which path[count] follows. */
void sl_encode_blocks(struct sl_encoder *encoder, const struct sl_block *blocks,
		      const uint32_t *path, size_t count);

void sl_encode_atom(struct sl_encoder *encoder, bool taken);
/* Writes the atoms that are held back. All of the calls below do that first. */
void sl_encode_flush(struct sl_encoder *encoder);
void sl_encode_address(struct sl_encoder *encoder, uint64_t address);
void sl_encode_context(struct sl_encoder *encoder, uint64_t address,
		       const struct sl_context *context, bool with_id);
void sl_encode_exception(struct sl_encoder *encoder, enum sl_exception exception,
			 uint64_t return_address);
void sl_encode_timestamp(struct sl_encoder *encoder, uint64_t time);
/* @excess is the count less the threshold. */
void sl_encode_cycles(struct sl_encoder *encoder, uint64_t excess);
/* A-sync and Trace Info. @cycle_threshold is 0 if cycles are not counted. */
void sl_encode_sync(struct sl_encoder *encoder, unsigned int cycle_threshold);
void sl_encode_overflow(struct sl_encoder *encoder);
/* A packet that is only its header. */
void sl_encode_header(struct sl_encoder *encoder, enum sl_etm4_header header);

#endif
