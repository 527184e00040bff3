/*
 * One tracer's bytes, within one fragment. They pass through these files:
 *
 *	stream.c -> speculation.c -> flow.c -> output.c    the slow path, for any packet
 *	         -> fast.c                                 runs of the common ones
 *	         -> opencsd.c                              all of a foreign stream
 */
#ifndef SL_DECODE_STREAM_H
#define SL_DECODE_STREAM_H

#include "decode/worker.h"

#define SL_RETURN_STACK 16U

enum sl_stream_phase {
	SL_SEEKING_SYNC,
	SL_AWAITING_INFO,
	SL_SYNCED
};

enum sl_position {
	SL_NOWHERE,	   /* Atoms mean nothing until an address comes. */
	SL_AT_PC,	   /* The instruction at pc runs next. */
	SL_AFTER_INDIRECT, /* An indirect branch was taken, and its target is due. */
};

/*
 * With the uncommitted packets, all that decides how the next bytes decode. It means the same to
 * any worker, and can be compared as bytes: it has no padding, and what is unused is zero.
 */
struct sl_stream_state {
	struct sl_parser parser;
	uint8_t rest[SL_PACKET_MAX]; /* The start of a packet, from the end of the last piece. */
	uint32_t rest_size;
	uint32_t depth;	 /* Uncommitted P0 elements... */
	uint32_t unseen; /* ...of which this many came before the first sync. */

	uint32_t return_count;
	uint64_t returns[SL_RETURN_STACK]; /* The newest last. */
	uint64_t link;			   /* To be pushed once an indirect call has its target. */

	uint64_t pc;
	struct sl_branch branch;  /* Only when edges are counted. */
	struct sl_packet waiting; /* An exception or Q whose address is due. */
	struct sl_trace_context context;
	struct sl_code_space space;
	const void *missing_image;

	uint8_t phase, position;
	bool has_space;
	bool has_context, narrow;
	bool may_narrow;  /* Trace has restarted, so any context can come next. */
	bool handler_due; /* The next address is where an exception went. */
	bool in_missing_code;
	uint64_t returns_lost; /* Whether a gap may have hidden calls. */
};

/* What it takes to start in the middle of a fragment: see parallel.c. */
struct sl_lead_in {
	struct sl_buffer bytes;
	struct sl_buffer state; /* After those bytes. Empty while more are needed. */
};

struct sl_trace_stream {
	const struct sl_stream_setup *setup;
	struct sl_stream_state state;
	SL_VEC(struct sl_packet) uncommitted; /* The oldest is at index first. */
	size_t first;
	struct sl_stream_stats stats;

	/* These last only while a piece is being decoded. */
	struct sl_worker *worker;
	const struct sl_space_view *view;
	uint64_t instructions_before_space;
	bool view_is_empty; /* One region with no code covers all of it. */

	/* For listing packets: the place of the next byte, and how many were skipped before it. */
	uint64_t offset, unlisted;
	struct sl_foreign *foreign;
	struct sl_lead_in lead_in;
};

/* stream.c */

/* @stream is all zeroes, or was closed. */
void sl_trace_stream_open(struct sl_trace_stream *stream, struct sl_worker *worker, uint32_t index,
			  uint64_t tag);
void sl_trace_stream_feed(struct sl_trace_stream *stream, struct sl_worker *worker,
			  const uint8_t *bytes, size_t size);
/* Hands its stats over to the worker. */
void sl_trace_stream_settle(struct sl_trace_stream *stream, struct sl_worker *worker);
/* With @loss_known, ending inside a packet is no further gap. */
void sl_trace_stream_close(struct sl_trace_stream *stream, struct sl_worker *worker,
			   bool loss_known);
void sl_trace_stream_free(struct sl_trace_stream *stream);

/* speculation.c and flow.c. Each returns false if the packet makes no sense where it stands. */

bool sl_speculate(struct sl_trace_stream *stream, const struct sl_packet *packet);
/* Takes packets that are committed. */
bool sl_flow_apply(struct sl_trace_stream *stream, const struct sl_packet *packet);

/* output.c */

/* Looks @address up in the stream's space. NULL only after a failure. */
struct sl_cached_target *sl_find_target(struct sl_trace_stream *stream, uint64_t address);
struct sl_code_ref sl_find_code(struct sl_trace_stream *stream, uint64_t address);
bool sl_is_wanted(const struct sl_trace_stream *stream, enum sl_trace_event_kind kind);
void sl_put_event(struct sl_trace_stream *stream, enum sl_trace_event_kind kind, uint32_t number,
		  uint64_t value);
/* @node is the block that the range is exactly, or SL_NO_NODE. */
void sl_put_range(struct sl_trace_stream *stream, const struct sl_range *range, uint32_t node);
/* Counts the pending branch's edge, if @target is in known code. */
void sl_put_edge(struct sl_trace_stream *stream, uint64_t target);
void sl_put_gap(struct sl_trace_stream *stream, enum sl_gap_cause cause);
/* Counts a gap, unless it is the same one as before. @region may be NULL. */
void sl_put_missing(struct sl_trace_stream *stream, const struct sl_code_region *region,
		    uint64_t address);
void sl_put_context(struct sl_trace_stream *stream, const struct sl_trace_context *context);
/* Begins the next stretch, in the same context. */
void sl_put_stretch(struct sl_trace_stream *stream);
void sl_put_time(struct sl_trace_stream *stream, uint64_t time);
void sl_put_packet(struct sl_trace_stream *stream, struct sl_trace_packet packet, const char *text);
void sl_flush_ranges(struct sl_trace_stream *stream);
/* Passes on all that the worker has pending for @stream, before it turns to another. */
void sl_flush_stream(struct sl_trace_stream *stream);

#endif
