/*
 * A capture's completeness: the reasons why it holds less than the whole run.
 *
 * Some reasons are stated, as facts. Others show in the events, in the side-band records or in the
 * recorder's command line, which is all that perf's captures have. The account adds those that only
 * decoding finds, and puts them all into words.
 */
#ifndef SL_CAPTURE_COMPLETENESS_H
#define SL_CAPTURE_COMPLETENESS_H

#include "base/cpuset.h"
#include "capture/facts.h"

/* Profiles store these numbers, so a new one goes at the end. */
enum sl_reason {
	SL_REASON_DROPPED_CPUS, /* Code ran on CPUs that were in scope and could not be recorded. */
	SL_REASON_GAPS,
	SL_REASON_UNCLAIMED,
	SL_REASON_THROTTLED,
	SL_REASON_SNAPSHOT, /* Only the newest data was kept. */
	SL_REASON_WINDOWS,  /* Triggers paused and resumed the trace. */
	SL_REASON_DUTY,	    /* They did so after a period, and so at any instruction. */
	SL_REASON_FILTER,
	SL_REASON_CPUS,	   /* The scope left some out. */
	SL_REASON_THREADS, /* The program started some, and the scope left them out. */
	SL_REASON_LATE_START,
	SL_REASON_DUMP, /* A sink's contents, with no word on what came before them. */
	SL_REASON_SELECTION,
	SL_REASON_MISSING_IMAGES, /* Samples fell in them. It depends on the reader's files. */
	SL_REASONS
};

/* These are always losses: see sl_account_losses(). */
#define SL_LOSS_REASONS                                                                          \
	(SL_BIT(SL_REASON_DROPPED_CPUS) | SL_BIT(SL_REASON_GAPS) | SL_BIT(SL_REASON_UNCLAIMED) | \
	 SL_BIT(SL_REASON_THROTTLED))

#define SL_MAX_DETAIL 80

/* All zeroes is a whole capture. */
struct sl_completeness {
	uint32_t reasons; /* A bit for each. */
	/* Which CPUs, which filter, and so on. Empty if that is unknown, or differs by capture. */
	char details[SL_REASONS][SL_MAX_DETAIL];
};

/* What a capture's events and records show of its scope. A format fills in what it knows. */
struct sl_scope_signs {
	struct sl_cpuset busy_cpus; /* A thread was seen to run on these. */
	bool from_exec;		    /* The first event was enabled by the program's exec. */
	bool inherited;		    /* It went on to the threads that the program started. */
	bool forked;
	bool triggered, periodic; /* Events pause or resume the trace; some after a period. */
	bool overwritten;
};

static inline bool sl_completeness_has(const struct sl_completeness *completeness,
				       enum sl_reason reason)
{
	return completeness->reasons & SL_BIT(reason);
}

/* @detail may be NULL. No order or grouping of these two changes the result. */
void sl_completeness_add(struct sl_completeness *completeness, enum sl_reason reason,
			 const char *detail);
void sl_completeness_merge(struct sl_completeness *sum, const struct sl_completeness *more);

/* As in facts and JSON: "dropped_cpus", "snapshot". */
const char *sl_reason_name(enum sl_reason reason);

struct sl_reason_text {
	char text[SL_MAX_DETAIL + 16];
};

/* The value of the SL_FACT_PARTIAL that states @reason. */
struct sl_reason_text sl_reason_fact(enum sl_reason reason, const char *detail);

struct sl_capture;

/* Sets the capture's completeness from its facts, signs and command line, as far as it is read. */
void sl_capture_find_completeness(struct sl_capture *capture);

#endif
