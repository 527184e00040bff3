/*
 * Decoding CoreSight trace: bytes from trace sinks in, the executed path or its counts out.
 * Damaged trace is no failure: it is counted, and decoding goes on. sightline.h has the rules.
 */
#ifndef SIGHTLINE_DECODE_H
#define SIGHTLINE_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sightline/error.h>
#include <sightline/packet.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What goes in. */

enum sl_protocol {
	SL_PROTOCOL_ETM4,
	SL_PROTOCOL_ETE,
	SL_PROTOCOL_ETM3, /* Needs OpenCSD at run time, as 32-bit code under the two above does. */
	SL_PROTOCOL_PTM,  /* Likewise. */
	SL_PROTOCOL_NO_FLOW /* STM, ITM: the bytes are only counted. */
};

/* A tracer, as its registers describe it. Its index in the options is its stream number. */
struct sl_trace_source {
	enum sl_protocol protocol;
	uint32_t sink;	   /* Any number: trace IDs need only be unique within a sink. */
	uint32_t trace_id; /* 1 to 0x6f. Unused if its trace is not in frames. */
	uint32_t config;   /* TRCCONFIGR, or ETMCR. */
	uint32_t idr0;	   /* TRCIDR0, or ETMCCER. */
	uint32_t idr1;	   /* TRCIDR1, or ETMIDR. */
	uint32_t idr2, idr8;
	uint32_t devarch; /* ETE only. */
};

enum sl_framing {
	SL_FRAMING_MEMORY, /* 16-byte frames, as ETB, ETF and ETR write them. */
	SL_FRAMING_NONE,   /* The bytes of one tracer, as TRBE writes them. */
};

/*
 * A fragment is unbroken trace, such as one AUX record: every stream in it is decoded afresh from
 * its first sync. It comes as one piece, or as several in a row, cut anywhere.
 */
struct sl_trace_piece {
	const void *data;
	size_t size;
	bool continues; /* More of the fragment before. The fields below are then ignored. */
	bool after_loss;
	enum sl_framing framing;
	uint32_t origin; /* The sink, or with SL_FRAMING_NONE the stream. */
	uint64_t tag;	 /* The caller's own: see sl_trace_context. */
};

/* Finding code. */

/* What is known about who is running. */
struct sl_trace_context {
	uint64_t tag;  /* Of the fragment. */
	uint64_t time; /* The fragment's latest timestamp, in the tracer's units; 0 before any. */
	uint32_t stream;
	uint32_t id, vmid; /* As traced, if has_id and has_vmid. */
	uint8_t level;	   /* The exception level. */
	bool has_id, has_vmid, secure;
	uint64_t stretch; /* 0, unless the options have SL_NUMBER_STRETCHES. */
};

/* An address space whose contents do not change. What is found in it, or not, is kept for good. */
struct sl_code_space {
	uint64_t id; /* The caller's own. */
	/* A timestamp outside these bounds, which are inclusive, makes the decoder ask again. */
	uint64_t from, until;
};

/*
 * Part of an image, where a space has it. Regions that differ only in their address share their
 * disassembly and their counts, so code that changes needs a new image or new bytes.
 */
struct sl_code_region {
	uint64_t address, size;
	const uint8_t *bytes; /* Must outlive the decoder. NULL if the code is not to be had. */
	const void *image;    /* The caller's own; also names a gap, if there are no bytes. */
	uint64_t offset;      /* Of the first byte, in the image. */
	uint64_t owner;	      /* Counts are kept apart by this, such as a process; or leave it 0. */
};

/* What comes out in order. */

/* How a range's last instruction changes the flow. 0 if it does not, as before an exception. */
enum sl_ending {
	SL_ENDS_DIRECT = 1 << 0,
	SL_ENDS_INDIRECT = 1 << 1,
	SL_ENDS_CONDITIONAL = 1 << 2,
	SL_ENDS_CALL = 1 << 3,
	SL_ENDS_RETURN = 1 << 4,
	SL_ENDS_ERET = 1 << 5,
	SL_ENDS_ISB = 1 << 6,
	SL_ENDS_WAIT = 1 << 7,
	SL_ENDS_TSTART = 1 << 8,
};

enum sl_instruction_set {
	SL_SET_A64,
	SL_SET_A32,
	SL_SET_T32
};

/* Instructions that ran one after the other. */
struct sl_range {
	uint64_t start;
	const struct sl_code_region *region; /* Lives as long as the decoder. */
	uint32_t size;			     /* In bytes. */
	uint32_t instructions;
	uint16_t ending; /* Bits of enum sl_ending. */
	bool taken;	 /* It ended in a branch, which was taken. */
	uint8_t set;	 /* enum sl_instruction_set */
};

/* Fixed. */
enum sl_gap_cause {
	SL_GAP_OVERFLOW, /* The tracer could not keep up. */
	SL_GAP_LOST,	 /* A buffer wrapped, was dropped or ends inside a packet. */
	SL_GAP_NO_IMAGE, /* Code ran that could not be read. */
	SL_GAP_CORRUPT,	 /* The trace is damaged, or does not fit the code. */
	SL_GAP_CAUSES
};

/* The path is unbroken from one range to the next unless BREAK, GAP or UNKNOWN_PATH is between. */
enum sl_trace_event_kind {
	SL_TRACE_BREAK,	       /* Tracing starts, or was off on purpose. */
	SL_TRACE_GAP,	       /* number: the cause. For NO_IMAGE, value: the address; and image. */
	SL_TRACE_UNKNOWN_PATH, /* number: how many instructions ran; value: where they began. */
	SL_TRACE_CONTEXT,      /* The context has changed. */
	SL_TRACE_EXCEPTION,    /* number: as in ETMv4; value: the return address, or 0. */
	SL_TRACE_HANDLER,      /* value: where the exception just before went, traced or not. */
	SL_TRACE_TIMESTAMP,    /* value */
	SL_TRACE_CYCLES,       /* value: since the count before; number: the threshold, or 0. */
	SL_TRACE_SIGNAL,       /* number: the mask of an Event packet. */
	SL_TRACE_TRANSACTION,  /* number: enum sl_transaction. */
	SL_TRACE_INSTRUMENTATION, /* number: the exception level; value: what TRCIT wrote. */
};

enum sl_transaction {
	SL_TRANSACTION_START,
	SL_TRANSACTION_COMMIT,
	SL_TRANSACTION_FAIL
};

/* What a kind does not name is 0 or NULL. */
struct sl_trace_event {
	enum sl_trace_event_kind kind;
	uint32_t number;
	uint64_t value;
	const void *image;
	const struct sl_trace_context *context;
};

/* What comes out as counts. Places are offsets in images. */

/* A range, and how often it ran. Ranges overlap where code has several ways in or out. */
struct sl_range_count {
	const void *image;
	uint64_t owner, offset;
	uint64_t runs, taken;
	uint32_t size, instructions;
	uint16_t ending;
};

/* A taken branch, direct or not, between two places in known code. */
struct sl_edge_count {
	const void *from_image, *to_image;
	uint64_t owner; /* Of the branch. */
	uint64_t from;	/* The branch instruction. */
	uint64_t to;
	uint64_t count;
	uint16_t ending;
};

struct sl_space_count {
	uint64_t space, instructions;
};

/* The SL_GAP_NO_IMAGE gaps that began in one image; it is NULL for those outside all regions. */
struct sl_missing_count {
	const void *image;
	uint64_t gaps;
};

/* Each array is sorted by its fields in order, and is the same for any number of threads. */
struct sl_trace_counts {
	const struct sl_range_count *ranges;
	const struct sl_edge_count *edges; /* Only if the options asked. */
	const struct sl_space_count *spaces;
	const struct sl_missing_count *missing;
	size_t range_count, edge_count, space_count, missing_count;
};

struct sl_stream_account {
	uint64_t bytes;
	uint64_t skipped; /* Those of the bytes that went by while looking for a sync. */
	uint64_t syncs;
	uint64_t instructions, taken_branches, exceptions;
	uint64_t unplaced; /* More instructions, which Q packets count but give no path for. */
	uint64_t gaps[SL_GAP_CAUSES]; /* By cause. */
};

struct sl_trace_account {
	uint64_t bytes;		 /* All input. What no field below holds was framing and padding. */
	uint64_t unclaimed[128]; /* By trace ID; [0] came before any ID. */
	/* The streams' sum, but a loss that hit a whole sink is here only. */
	const struct sl_stream_account *total;
	const struct sl_stream_account *const *streams; /* By stream number. */
	size_t stream_count;
};

/* The decoder. */

/*
 * What callbacks are given is valid during the call only. To stop the work, return anything but
 * SL_OK, such as SL_E_STOPPED: the function that you called then fails with that.
 */
typedef enum sl_status sl_range_visitor(void *user, uint32_t stream, const struct sl_range *ranges,
					size_t count);
typedef enum sl_status sl_trace_event_visitor(void *user, const struct sl_trace_event *event);
/* @offset counts the stream's own bytes. @text is for people, and its wording may change. */
typedef enum sl_status sl_packet_visitor(void *user, uint32_t stream, uint64_t offset,
					 const uint8_t *bytes, size_t size, const char *text);
typedef enum sl_status sl_packet_fields_visitor(void *user, const struct sl_trace_packet *packet);

enum sl_decoder_flag {
	/*
	 * Each Trace On and each change of context adds one to the context's stretch, which is 0 at
	 * a fragment's start, and the space is asked for again. The numbers do not depend on the
	 * code, so one pass can tell another where something happened. A fragment is then never
	 * shared among threads. Streams that go through OpenCSD have no numbers.
	 */
	SL_NUMBER_STRETCHES = 1 << 0,
};

struct sl_decoder_options {
	size_t size;			       /* sizeof(struct sl_decoder_options) */
	const struct sl_trace_source *sources; /* Copied. */
	size_t source_count;
	size_t source_size; /* sizeof(struct sl_trace_source) */

	uint32_t threads;	 /* For counting. 0 means 1. They last only as long as a call. */
	uint32_t ignored_events; /* Bit (1 << kind) keeps that kind from on_event. */
	bool count_edges;

	/* Passed to every function below. Each may be NULL, and no two ever run at once. */
	void *user;

	/*
	 * These two are called on any of the decoder's threads. @space comes filled in as space 0,
	 * valid for all time. @region comes zeroed, to be filled in if there is one at @address.
	 */
	void (*find_space)(void *user, const struct sl_trace_context *context,
			   struct sl_code_space *space);
	void (*find_code)(void *user, uint64_t space, uint64_t address,
			  struct sl_code_region *region);

	/*
	 * The rest are called on the calling thread. With on_ranges or on_event the decoder gives
	 * the path, each stream in its own order. With on_packet in their place it lists packets.
	 * With none of the three it counts, which is fastest.
	 */
	sl_range_visitor *on_ranges;
	sl_trace_event_visitor *on_event;
	sl_packet_visitor *on_packet;
	/* Now and then: how many bytes of this call's input are done. */
	void (*on_progress)(void *user, uint64_t done, uint64_t total);

	uint64_t flags; /* Bits of enum sl_decoder_flag. */
	/* Lists packets too, beside on_packet or in its place, with their fields for their text. */
	sl_packet_fields_visitor *on_packet_fields;
};

/* Use from one thread at a time. Those that need OpenCSD take turns, as it has global state. */
struct sl_decoder;

SL_API enum sl_status sl_decoder_new(const struct sl_decoder_options *options,
				     struct sl_decoder **decoder, struct sl_error *err);
/* Accepts NULL. */
SL_API void sl_decoder_free(struct sl_decoder *decoder);

/*
 * Decodes a whole capture, in place of any earlier results. Streams that hold 32-bit code are found
 * before there is any output, and go through OpenCSD. @piece_size is sizeof(*@pieces).
 */
SL_API enum sl_status sl_decoder_run(struct sl_decoder *decoder,
				     const struct sl_trace_piece *pieces, size_t count,
				     size_t piece_size, struct sl_error *err);

/*
 * Decodes trace as it arrives, and adds to the results; nothing of @pieces is kept. As it cannot
 * look ahead, 32-bit code is an SL_GAP_NO_IMAGE here, unless the latest sl_decoder_run() met some
 * in that stream. If it fails or is stopped, reset the decoder before feeding it more.
 */
SL_API enum sl_status sl_decoder_feed(struct sl_decoder *decoder,
				      const struct sl_trace_piece *pieces, size_t count,
				      size_t piece_size, struct sl_error *err);
/* Ends the last fragment that was fed. */
SL_API enum sl_status sl_decoder_finish(struct sl_decoder *decoder, struct sl_error *err);
/* Forgets the results, and keeps what it has learnt about the code. */
SL_API void sl_decoder_reset(struct sl_decoder *decoder);

/* The results so far. The decoder owns both, until it next decodes, or is reset or freed. */
SL_API const struct sl_trace_account *sl_decoder_account(struct sl_decoder *decoder);
/* When the decoder gives the path, only spaces and missing are counted. */
SL_API enum sl_status sl_decoder_counts(struct sl_decoder *decoder,
					const struct sl_trace_counts **counts,
					struct sl_error *err);

#ifdef __cplusplus
}
#endif

#endif
