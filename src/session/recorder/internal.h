/* What the recorder's files share. */
#ifndef SL_SESSION_RECORDER_INTERNAL_H
#define SL_SESSION_RECORDER_INTERNAL_H

#include "base/map.h"
#include "session/recorder/backlog.h"
#include "session/recorder/recorder.h"

/* One form of one event, ready to be opened. */
struct sl_evsel {
	const struct sl_event_spec *event;
	const struct sl_pmu_info *pmu;
	enum sl_event_role role;
	bool leads;
	bool tracks;	  /* It is the recorder's own, for mappings and threads. */
	bool adds_period; /* To its samples, because the kernel must not be asked for that. */
	struct sl_perf_attr attr;
	struct sl_sample_codec codec; /* For that attr. */
	size_t recorded; /* Its index in the recording's events, unless it is silent. */
	uint64_t count;	 /* What its descriptors had counted when they were closed. */
};

struct sl_descriptor {
	int handle;
	struct sl_evsel *evsel;
	uint64_t id, baseline;
};

struct sl_aux_record {
	struct sl_perf_aux aux;
	struct sl_record_trailer trailer;
};

struct sl_wakeups {
	SL_VEC(int) events;
	struct sl_ring map;
};

/* A ring and the events that write to it: those of one CPU or, if unbound, of one thread. */
struct sl_recorder_ring {
	int cpu;
	pid_t thread;	/* -1 unless it is unbound. */
	uint32_t index; /* perf takes this to be the CPU, if there is one. */
	SL_VEC(struct sl_descriptor) descriptors;
	int owner; /* The event whose ring it is. */
	struct sl_ring map;
	uint64_t lost; /* What LOST records have owned up to since it was opened. */
	char *dropped; /* Why its CPU is not traced, or NULL. */
	struct sl_wakeups wakeups;

	uint64_t aux_read;     /* How far the AUX ring has been read. */
	uint64_t aux_base;     /* Positions in the capture go on from the CPU's earlier rings'. */
	uint64_t cut_at;       /* Where in the ring a drain last stopped a running tracer, or 0. */
	bool may_have_stopped; /* It has lost trace, or its ring may have been full. */
	SL_VEC(struct sl_aux_record) held; /* Those whose trace a snapshot could still save. */
	uint64_t resumed_at; /* The time of a pacer's sample, while its window is open. */
};

struct sl_recorder {
	struct sl_target *target;
	struct sl_kernel *kernel;
	const struct sl_recorder_options *options;
	struct sl_ring_sizes sizes;
	const struct sl_aux_kind_recorder *aux_kind; /* NULL without trace or allocations. */
	struct sl_cpuset aux_cpus;		     /* Those that have its hardware. */

	sl_event_list tracking, crashes;
	SL_VEC(struct sl_evsel) evsels;
	SL_VEC(struct sl_recorder_ring) rings;
	struct sl_map evsel_of_id;
	struct sl_map previous_values; /* By ID: each counter's, as of its last sample. */

	struct sl_recording recording;
	struct sl_writer *writer; /* That of the backlog. */
	struct sl_backlog backlog;
	struct sl_store store;
	struct sl_map kept;	  /* By the version of a file: see images.c. */
	struct sl_map not_moved;  /* How often mappings were no copy of a file's code. */
	uint64_t last_new_image;  /* When one was last seen. */
	struct sl_map recovered;  /* By device and inode, for processes that were running. */
	SL_VEC(pid_t) containers; /* A process from each root other than ours. */
	struct sl_kept_image vdso;
	bool warned_unread;
	struct {
		int64_t most; /* By which our clock can be ahead of that of records, */
		uint64_t at;  /* as of this time; or 0. */
	} lead;
	struct sl_map jit_processes;	     /* By process ID: see jit_files.c. */
	struct sl_recorder_witness *witness; /* NULL if there is no trace. */
	struct sl_recorder_totals totals;
	bool committed, running;
	uint64_t started_at, next_drain; /* On the kernel's clock. */
	bool snapshot_due, triggered;
	uint32_t last_thread; /* For which a tracer started. */
	uint64_t settled_at;  /* The end of the last round that was in order. */
	sig_atomic_t snapshots_asked;
	/* Why an event could not be read. The run goes on, and fails at its end. */
	struct sl_error unread;
	union sl_record_copy copy;
};

/* cpu-clock or task-clock. */
static inline bool sl_is_clock(const struct sl_perf_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Whether the capture describes it as an event. */
static inline bool sl_is_described(const struct sl_evsel *evsel)
{
	return evsel->role != SL_ROLE_SILENT && evsel->role != SL_ROLE_CRASHES;
}

/* Whether the user asked for its samples. */
static inline bool sl_is_sampled(const struct sl_evsel *evsel)
{
	return evsel->role == SL_ROLE_SAMPLES && !evsel->tracks;
}

/* Whether it fills the AUX ring with samples, as SPE does. */
static inline bool sl_holds_samples(const struct sl_evsel *evsel)
{
	return evsel->role == SL_ROLE_AUX && sl_aux_kind_of(evsel->pmu)->holds_samples;
}

static inline bool sl_recorder_traces(const struct sl_recorder *recorder)
{
	return recorder->aux_kind && !recorder->aux_kind->holds_samples;
}

static inline bool sl_recorder_copies_stacks(const struct sl_recorder *recorder)
{
	SL_VEC_EACH(evsel, &recorder->evsels)
		if (evsel->attr.sample_stack_user)
			return true;
	return false;
}

/* Puts a record that comes from no ring into the capture. */
static inline enum sl_status sl_recorder_add(struct sl_recorder *recorder,
					     const struct perf_event_header *record,
					     struct sl_error *err)
{
	return recorder->writer->ops->record(recorder->writer, -1, record, err);
}

/* evsels.c */

enum sl_status sl_recorder_add_evsels(struct sl_recorder *recorder, struct sl_error *err);

/* description.c */

/* Fills in .recording, once the events are open. */
enum sl_status sl_recorder_describe(struct sl_recorder *recorder, struct sl_error *err);
/* States what is known before the run. */
enum sl_status sl_recorder_state_start(struct sl_recorder *recorder, struct sl_error *err);
/* For CPUs whose records cannot be trusted to show that something ran there. */
enum sl_status sl_recorder_state_drop(struct sl_recorder *recorder, const struct sl_cpuset *cpus,
				      struct sl_error *err);
/* From this a reader knows how much of the run a trace holds. */
enum sl_status sl_recorder_state_instructions(struct sl_recorder *recorder, struct sl_error *err);

/* rounds.c */

/* Makes one round, and takes a snapshot if one is due. */
enum sl_status sl_recorder_collect(struct sl_recorder *recorder, struct sl_error *err);
/* Takes all that is left in the ring of a CPU that has gone offline. */
enum sl_status sl_recorder_collect_cpu(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				       struct sl_error *err);
enum sl_status sl_recorder_collect_last(struct sl_recorder *recorder, struct sl_error *err);

/* cpus.c */

enum sl_status sl_recorder_start_rings(struct sl_recorder *recorder, struct sl_error *err);
enum sl_status sl_recorder_follow_hotplug(struct sl_recorder *recorder, const struct sl_news *news,
					  struct sl_error *err);

/* rings.c */

enum sl_status sl_recorder_rings_open(struct sl_recorder *recorder, struct sl_error *err);
enum sl_status sl_recorder_ring_open(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				     struct sl_error *err);
void sl_recorder_ring_close(struct sl_recorder *recorder, struct sl_recorder_ring *ring);
/* Enables every group. */
enum sl_status sl_recorder_ring_start(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				      struct sl_error *err);
/* For a record that is made up now, by no thread. */
struct sl_record_trailer sl_recorder_ring_trailer(struct sl_recorder *recorder,
						  const struct sl_recorder_ring *ring,
						  const struct sl_descriptor *descriptor);

struct sl_descriptor_reading {
	bool active; /* A pinned event that has found no counter gives nothing. */
	uint64_t count;
	uint64_t lost; /* Of records. Only with PERF_FORMAT_LOST. */
};

struct sl_descriptor_reading sl_descriptor_read(struct sl_recorder *recorder,
						const struct sl_descriptor *descriptor);

/* wakeups.c */

/* Once every ring has been opened, since those need the locked memory more. */
void sl_wakeups_open(struct sl_recorder *recorder, struct sl_recorder_ring *ring);
/* A full ring wakes nobody. */
void sl_wakeups_clear(struct sl_recorder_ring *ring);
void sl_wakeups_close(struct sl_recorder *recorder, struct sl_recorder_ring *ring);

/* aux_rings.c */

/* Takes a PERF_RECORD_AUX from the data ring. */
enum sl_status sl_aux_take_record(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				  const struct perf_event_header *record, struct sl_error *err);
/* Writes @span, which was found before the data ring was emptied, and tracing goes on. */
enum sl_status sl_aux_save(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			   const struct sl_ring_span *span, struct sl_error *err);
/* Linux says so each time that it starts a tracer. */
void sl_aux_note_start(struct sl_recorder *recorder, const struct sl_record_trailer *who);
/* Stops or starts every tracer. A sink is drained when its last tracer stops. */
void sl_aux_switch_all(struct sl_recorder *recorder, bool on);
void sl_aux_drain_sinks(struct sl_recorder *recorder);

/* witness.c */

/* Once the rings are open. */
enum sl_status sl_witness_start(struct sl_recorder *recorder, struct sl_error *err);
/* Where Linux allows it, puts the event that tells of crashes in .crashes. */
enum sl_status sl_witness_find_event(struct sl_recorder *recorder, struct sl_error *err);
void sl_witness_take_sample(struct sl_recorder *recorder, const struct perf_event_header *record,
			    const struct sl_sample *sample);
/* Writes what it has been told, once in each round. */
enum sl_status sl_witness_save(struct sl_recorder *recorder, bool with_trace, struct sl_error *err);
/* Once the program has ended, and the rings are empty. */
enum sl_status sl_witness_finish(struct sl_recorder *recorder, struct sl_error *err);
void sl_witness_free(struct sl_recorder *recorder);

/* jit_files.c */

/* Looks at a record that is being written. */
enum sl_status sl_jit_files_note(struct sl_recorder *recorder,
				 const struct perf_event_header *record, struct sl_error *err);
/* At the end: keeps the files of the processes that are still running. */
enum sl_status sl_jit_files_keep(struct sl_recorder *recorder, struct sl_error *err);
void sl_jit_files_free(struct sl_recorder *recorder);

/* samples.c */

bool sl_must_add_period(const struct sl_evsel *evsel);
enum sl_status sl_take_sample(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			      const struct perf_event_header *record, struct sl_error *err);
/* The kernel owns up to a loss only ahead of the next record, so the last has to be asked for. */
enum sl_status sl_take_last_loss(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				 struct sl_error *err);

/* deltas.c */

void sl_deltas_prepare(struct sl_evsel *evsel);
/* In place of sl_recorder_ring_start(). Closes the groups that get no counter, and says so. */
enum sl_status sl_deltas_start(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			       struct sl_error *err);
/* Sets a sample's period to what its counter has gained. False if the sample has no count. */
bool sl_deltas_apply(struct sl_recorder *recorder, struct sl_sample *sample);
void sl_deltas_stop(struct sl_recorder *recorder);
/* Once the ring's events have stopped, and its ring is empty. */
enum sl_status sl_deltas_finish(struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
				struct sl_error *err);

/* images.c */

/* Before any event runs, keeps what is known to be needed, so that no ring fills meanwhile. */
enum sl_status sl_keep_images_ahead(struct sl_recorder *recorder, struct sl_error *err);
/* Keeps the file that @record maps, and writes the record, which is from @cpu's ring. */
enum sl_status sl_record_mapping(struct sl_recorder *recorder, int cpu,
				 const struct sl_perf_mmap2 *record, struct sl_error *err);
/* Keeps @bytes as the file of @path's next mappings. The store's thread must not have started. */
enum sl_status sl_record_bytes(struct sl_recorder *recorder, const char *path, struct sl_file bytes,
			       struct sl_error *err);
/* When to look for mappings, should no wake-up come, and to write more of the backlog. */
uint64_t sl_next_look_for_images(const struct sl_recorder *recorder);

/* existing.c */

/* The kernel and its modules. Reading its symbols is slow, so this comes before any event runs. */
enum sl_status sl_record_kernel(struct sl_recorder *recorder, struct sl_error *err);
/* Makes up the records that the kernel would have sent, had we been there from the start. */
enum sl_status sl_record_existing(struct sl_recorder *recorder, struct sl_error *err);
/* If @mapping is code that has no file, and the kernel does not send it, saves it. */
enum sl_status sl_record_code(struct sl_recorder *recorder, const struct sl_perf_mmap2 *mapping,
			      const char *name, const struct sl_record_trailer *trailer,
			      struct sl_error *err);

#endif
