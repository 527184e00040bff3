/* The loss account: what was captured, what became of it, and what is missing. */
#ifndef SL_ANALYSIS_ACCOUNT_H
#define SL_ANALYSIS_ACCOUNT_H

#include "capture/capture.h"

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
};

/* All zeroes is an empty one. It adds up over captures. */
struct sl_account {
	size_t captures;
	/* These three are of the first capture, but the board is of any that has one. */
	char *path;
	const char *format;
	struct sl_origin origin;
	bool any_modelled, any_real; /* From a virtual board; from anywhere else. */
	bool any_tracers, windowed, periodic, overwritten, filtered, bare;
	bool any_stored;   /* Some captures were profiles, which know of no streams. */
	bool untimed_exec; /* A program replaced another, and no clock says where in the trace. */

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
/* Once for each decoder, after it has finished with trace of @capture. */
enum sl_status sl_account_add_decoder(struct sl_account *account, const struct sl_capture *capture,
				      struct sl_decoder *decoder, struct sl_error *err);
/* Instead of that, for a capture that is a profile. */
void sl_account_add_stored(struct sl_account *account, const struct sl_stored_counts *stored);
void sl_account_free(struct sl_account *account);

/* Of all causes. */
uint64_t sl_account_gaps(const struct sl_account *account);
/* What --strict asks. */
bool sl_account_has_loss(const struct sl_account *account);
/* Fails, with the reason, if there was neither an instruction nor a sample. */
enum sl_status sl_account_check(const struct sl_account *account, struct sl_error *err);
/* Always fails: for that reason, or else because the selection left nothing. */
enum sl_status sl_account_explain_nothing(const struct sl_account *account, struct sl_error *err);
/* One warning for all that was lost, for commands that do not show the account. */
void sl_account_warn(const struct sl_account *account, const struct sl_log *log);
/* Why the code is missing, and the way out. */
const char *sl_missing_reason(const struct sl_missing_image *missing);
/* "overflow", "lost", "no_image", "corrupt" */
const char *sl_gap_name(enum sl_gap_cause cause);

#endif
