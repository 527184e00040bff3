/*
 * The loss account: what was captured, what became of it, and what is missing. It alone decides
 * whether an input is whole or partial, and whether that is a loss. statement.h has the words.
 */
#ifndef SL_ANALYSIS_INPUT_ACCOUNT_H
#define SL_ANALYSIS_INPUT_ACCOUNT_H

#include "analysis/input/input.h"

/* One tracer that sent anything. */
struct sl_tracer_account {
	int32_t cpu;
	uint32_t trace_id;
	enum sl_protocol protocol;
	struct sl_stream_account counts;
};

/* Code that was wanted and could not be had. */
struct sl_missing_image {
	const struct sl_image *image; /* NULL for addresses outside all mappings. */
	uint64_t gaps;
	bool sampled; /* Samples fell in it, and have no names. */
};

/* All zeroes is an empty one. It adds up over captures. */
struct sl_account {
	size_t captures;
	/* These three are of the first capture, but the board and its model are of any. */
	char *path;
	const char *format;
	struct sl_origin origin;
	bool any_modelled, any_real; /* From a virtual board; from anywhere else. */
	bool any_tracers, bare;
	bool any_inferred; /* Some captures state no facts, and so may lack more than shows. */
	bool any_stored;   /* Some captures were profiles, which know of no streams. */
	bool untimed_exec; /* A program replaced another, and no clock says where in the trace. */

	struct sl_completeness stated; /* The reasons that are known without decoding. */
	uint64_t instructions_run;     /* Traced or not; 0 unless every capture says. */
	struct sl_capture_losses losses;
	uint64_t samples;
	uint64_t trace_bytes;	  /* As captured: with framing and padding. */
	uint64_t unclaimed_bytes; /* Under trace IDs that no known tracer has. */
	uint32_t unclaimed_id;	  /* One of those. */
	uint64_t no_flow_bytes;	  /* From STM and ITM. */
	const char *foreign_trace;
	uint64_t foreign_bytes;
	/* Of program flow. The gaps include those that the capture's own losses made. */
	struct sl_stream_account total;
	SL_VEC(struct sl_tracer_account) streams; /* By CPU and trace ID. */
	SL_VEC(struct sl_missing_image) missing;  /* Most gaps first. */
};

/* Once for each capture. */
enum sl_status sl_account_add_capture(struct sl_account *account, const struct sl_capture *capture,
				      struct sl_error *err);
/* Notes that the answer leaves out whatever @selection does not select. */
void sl_account_add_selection(struct sl_account *account, const struct sl_selection *selection);
/* Once for the decoders that have shared the trace of @capture, after they have finished. */
enum sl_status sl_account_add_decoders(struct sl_account *account, const struct sl_capture *capture,
				       struct sl_decoder *const *decoders, size_t count,
				       struct sl_error *err);
/* Instead of that: what a virtual board has stated, by stream. */
enum sl_status sl_account_add_stated(struct sl_account *account, const struct sl_capture *capture,
				     const struct sl_stream_account *streams, struct sl_error *err);
/* The pointers of @images are those that samples fell in, and that lack names. */
enum sl_status sl_account_add_sampled(struct sl_account *account, const struct sl_map *images,
				      struct sl_error *err);
void sl_account_free(struct sl_account *account);

/* Of all causes. */
uint64_t sl_account_gaps(const struct sl_account *account);
/* A bit for each enum sl_reason why the input is partial; 0 if it is whole. */
uint32_t sl_account_reasons(const struct sl_account *account);
/* Of the instructions that ran, how many were decoded: up to 1, or 0 if that is not known. */
double sl_account_share(const struct sl_account *account);
/* Adds the facts with which an export passes on @reasons, and the share. */
enum sl_status sl_account_facts(const struct sl_account *account, uint32_t reasons, sl_facts *facts,
				struct sl_error *err);
/* Those of the reasons that were not somebody's choice. */
uint32_t sl_account_losses(const struct sl_account *account);
/* What --strict asks: whether there are any. */
bool sl_account_has_loss(const struct sl_account *account);
/* Fails, with the reason, if there was neither an instruction nor a sample. */
enum sl_status sl_account_check(const struct sl_account *account, struct sl_error *err);
/* Always fails: for that reason, or else because the selection left nothing. */
enum sl_status sl_account_explain_nothing(const struct sl_account *account, struct sl_error *err);
/* The likeliest way out of a loss. */
const char *sl_account_advice(const struct sl_account *account);
/* Why the code is missing, and the way out. */
const char *sl_missing_reason(const struct sl_account *account,
			      const struct sl_missing_image *missing);
/* "overflow", "lost", "no_image", "corrupt" */
const char *sl_gap_name(enum sl_gap_cause cause);

#endif
