/*
 * The recorder opens events on a target, runs it, and moves what their rings receive to a writer.
 *
 * Each form of each event becomes an evsel, and one more tracks mappings and threads. An evsel has
 * a descriptor for each thread and CPU in scope, and all the descriptors of a CPU share one ring.
 * Each time that the target's wait returns, the recorder empties every ring, which makes one round.
 *
 * recorder.c has the loop, and record.c turns the options of "record" into the recorder's. evsels.c
 * makes the evsels, rings.c opens them and maps the rings, and cpus.c starts them. rounds.c empties
 * the rings, with aux_rings.c for AUX data, and samples.c and deltas.c to complete samples.
 * existing.c makes up the records of what was there before the run, and description.c states facts.
 * images.c and jit_files.c open the files that ran, and backlog.h says how those are kept.
 */
#ifndef SL_SESSION_RECORDER_RECORDER_H
#define SL_SESSION_RECORDER_RECORDER_H

#include "capture/completeness.h"
#include "capture/writer.h"
#include "session/aux_kinds.h"
#include "session/recorder/recent.h"

#define SL_DEFAULT_CAPTURE "perf.data"
#define SL_MAX_RING_SIZE   (1024 * SL_MIB)

/* Per CPU, in bytes, rounded up to a power of two of pages. 0 chooses. */
struct sl_ring_sizes {
	size_t data, aux;
};

/* How an event takes part, beside what its attr says. */
enum sl_event_role {
	SL_ROLE_SAMPLES,  /* Its samples go into the capture. */
	SL_ROLE_AUX,	  /* It fills the AUX ring, and must come first. */
	SL_ROLE_SILENT,	  /* It pauses or resumes, and writes nothing. */
	SL_ROLE_PACER,	  /* A counter that does so. Only its throttling is recorded. */
	SL_ROLE_SNAPSHOT, /* Its sample asks for a snapshot. */
	SL_ROLE_CRASHES,  /* The recorder's own: its samples are stated as incidents. */
};

struct sl_recorder_options {
	const char *output;
	sl_writer_new *new_writer;
	struct sl_recent_options recent; /* With a span, that writer is used in its place. */
	unsigned int format_version;
	struct sl_ring_sizes sizes;
	/*
	 * The caller sets each form's period and the sample fields that it wants. The recorder adds
	 * the scope, the fields that identify a record, and an event for mappings and threads.
	 */
	const sl_event_list *events;
	const enum sl_event_role *roles; /* One per event; NULL if all of them sample. */
	bool switches;			 /* Record context switches. */
	bool data;			 /* Record the mappings of data too. */
	bool allocations;		 /* And those that a virtual board sees. */
	bool code;			 /* Save the code that has no file. */
	bool own_clock;	    /* Records are on the clock of sl_kernel_time(). Trace cannot be. */
	bool counts_losses; /* The kernel has PERF_FORMAT_LOST. */
	bool reads_deltas;  /* Whole CPUs are sampled, as deltas.c explains. Needs own_clock. */

	/* For an AUX event. */
	bool snapshot; /* Keep only the newest trace. */
	/* Store those that a virtual board knows wherever trace starts, and not just at
	 * checkpoints. */
	bool callers;
	uint64_t drain_interval; /* In nanoseconds; 0 leaves draining to the kernel. */
	bool drain_all; /* Also sinks that several threads share, though that leaves gaps. */
};

struct sl_recorder_totals {
	int wait_status;
	uint64_t duration; /* On the kernel's clock. */
	uint64_t file_size;
	uint64_t samples, lost_records, lost_stacks, throttles;
	uint64_t aux_bytes, losses, snapshots;
	uint64_t windows, empty_windows; /* That pacers opened. */
	struct sl_cpuset started;	 /* The CPUs whose tracers did. */
	bool several_threads;
};

struct sl_recorder;

/* Opens everything, on a target that has been started. Both arguments must outlive the result. */
enum sl_status sl_recorder_new(struct sl_target *target, const struct sl_recorder_options *options,
			       struct sl_recorder **recorder, struct sl_error *err);
/* States a fact in the capture. */
enum sl_status sl_recorder_state(struct sl_recorder *recorder, const char *name, const char *value,
				 struct sl_error *err);
/* The same for a list of CPUs, unless it is empty. */
enum sl_status sl_recorder_state_cpus(struct sl_recorder *recorder, const char *name,
				      const struct sl_cpuset *cpus, struct sl_error *err);
/* Writes the AUXTRACE_INFO record, which a capture with an AUX event needs before it runs. */
enum sl_status sl_recorder_describe_aux(struct sl_recorder *recorder, struct sl_error *err);
/* Releases the program. */
enum sl_status sl_recorder_start(struct sl_recorder *recorder, struct sl_error *err);
/* Waits, for a tenth of a second at most, and records one round. */
enum sl_status sl_recorder_step(struct sl_recorder *recorder, bool *ended, struct sl_error *err);
/* Finishes the capture, even if @status says that one of those failed. That failure comes first. */
enum sl_status sl_recorder_finish(struct sl_recorder *recorder, enum sl_status status,
				  struct sl_recorder_totals *totals, struct sl_error *err);
/* All three, until the program ends. */
enum sl_status sl_recorder_run(struct sl_recorder *recorder, struct sl_recorder_totals *totals,
			       struct sl_error *err);
/* What the event at @index has counted, over all CPUs. */
uint64_t sl_recorder_count(struct sl_recorder *recorder, size_t index);
/* Accepts NULL. */
void sl_recorder_free(struct sl_recorder *recorder);

#endif
