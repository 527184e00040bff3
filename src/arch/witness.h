/* What a virtual board knows of its threads and perf's records cannot say: its witness is told. */
#ifndef SL_ARCH_WITNESS_H
#define SL_ARCH_WITNESS_H

#include <stdbool.h>
#include <stdint.h>

struct sl_allocation;
struct sl_frames;
struct sl_stream_account;

/* A step towards the bad end of a process. */
struct sl_incident {
	enum sl_incident_kind {
		SL_INCIDENT_HANDLED, /* A handler starts, for a signal that stands for a crash. */
		SL_INCIDENT_KILLED,  /* A signal ends the process. */
		SL_INCIDENT_EXITED,  /* The thread ends it, with a status other than 0. */
	} kind;
	int32_t pid, tid; /* The thread that took the signal or made the call; -1 if not known. */
	uint64_t time;	  /* 0 if it is not known. */
	uint32_t number;  /* The signal, or the status. */
};

/* Where a decoder can start to follow a thread, and the calls that are open there. */
struct sl_trace_start {
	int32_t tid, cpu;
	int buffer;	  /* The same number for all CPUs whose trace is drained together. */
	uint64_t time;	  /* Of the timestamp that comes just before the first instruction. */
	uint64_t address; /* Of that instruction. */
	const struct sl_frames *frames;
	bool of_checkpoint; /* It is the thread's first since one. */
};

/* No thread is deeper at a checkpoint. */
#define SL_MAX_CHECKPOINT_DEPTH 2048U

/* All sinks were drained, and each thread's next start is reported. CPUs' clocks differ a little.
 */
struct sl_checkpoint {
	uint64_t earliest, latest;
};

/* Its functions are called while the board runs, and must not call the board. */
struct sl_witness {
	void (*incident)(struct sl_witness *witness, const struct sl_incident *incident);
	/* May be NULL, which spares the board from keeping stacks. */
	void (*trace_start)(struct sl_witness *witness, const struct sl_trace_start *start);
	bool needs_syncs; /* Otherwise it may miss some of the starts in the midst of trace. */

	/* For a whole trace; else NULL. It then hears of no starts but those of checkpoints. */
	void (*checkpoint)(struct sl_witness *witness, const struct sl_checkpoint *checkpoint);
	/* At the end, if there were checkpoints: all that a CPU's tracer has sent, and where. */
	void (*traced)(struct sl_witness *witness, int cpu, int buffer,
		       const struct sl_stream_account *sent);

	/* May be NULL. If it is not, the board also writes records of the mappings of data. */
	void (*allocation)(struct sl_witness *witness, const struct sl_allocation *allocation);
};

static inline bool sl_wants_allocations(const struct sl_witness *witness)
{
	return witness && witness->allocation;
}

#endif
