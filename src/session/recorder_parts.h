/* What the recorder's files share. */
#ifndef SL_SESSION_RECORDER_PARTS_H
#define SL_SESSION_RECORDER_PARTS_H

#include "base/map.h"
#include "session/recorder.h"

/* One form of one event, ready to be opened. */
struct sl_channel {
	const struct sl_event_spec *event;
	const struct sl_pmu_info *pmu;
	enum sl_event_role role;
	bool leads;
	bool tracks;	  /* It is the recorder's own, for mappings and threads. */
	bool adds_period; /* To its samples, because the kernel must not be asked for that. */
	struct sl_perf_attr attr;
	size_t recorded; /* Its index in the recording's events, unless it is silent. */
	uint64_t count;	 /* What its openings had counted when they were closed. */
};

struct sl_opening {
	int handle;
	struct sl_channel *channel;
	uint64_t id, baseline;
};

struct sl_aux_record {
	struct sl_perf_aux aux;
	struct sl_record_trailer trailer;
};

/* A ring and the events that write to it: those of one CPU or, if unbound, of one thread. */
struct sl_station {
	int cpu;
	pid_t thread;	/* -1 unless it is unbound. */
	uint32_t index; /* perf takes this to be the CPU, if there is one. */
	SL_VEC(struct sl_opening) openings;
	int owner; /* The event whose ring it is. */
	struct sl_ring ring;
	uint64_t lost; /* What LOST records have owned up to since it was opened. */
	char *dropped; /* Why its CPU is not traced, or NULL. */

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

	sl_event_list tracking;
	SL_VEC(struct sl_channel) channels;
	SL_VEC(struct sl_station) stations;
	struct sl_map channel_of_id;
	struct sl_map previous_values; /* By ID: each counter's, as of its last sample. */

	struct sl_recording recording;
	struct sl_writer *writer;
	struct sl_recorder_totals totals;
	bool committed, running;
	bool snapshot_due, triggered;
	uint32_t last_thread; /* For which a tracer started. */
	uint64_t settled_at;  /* The end of the last round that was in order. */
	sig_atomic_t snapshots_asked;
	/* Why an event could not be read. The run goes on, and fails at its end. */
	struct sl_error unread;
	union sl_record_copy copy;
};

/* recorder.c */

/* cpu-clock or task-clock. */
static inline bool sl_is_clock(const struct sl_perf_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Whether the user asked for its samples. */
static inline bool sl_is_sampled(const struct sl_channel *channel)
{
	return channel->role == SL_ROLE_SAMPLES && !channel->tracks;
}

bool sl_recorder_copies_stacks(const struct sl_recorder *recorder);

/* stations.c */

enum sl_status sl_stations_open(struct sl_recorder *recorder, struct sl_error *err);
enum sl_status sl_station_open(struct sl_recorder *recorder, struct sl_station *station,
			       struct sl_error *err);
void sl_station_close(struct sl_recorder *recorder, struct sl_station *station);
/* Enables every group. */
enum sl_status sl_station_start(struct sl_recorder *recorder, struct sl_station *station,
				struct sl_error *err);

struct sl_opening_reading {
	bool active; /* A pinned event that has found no counter gives nothing. */
	uint64_t count;
	uint64_t lost; /* Of records. Only with PERF_FORMAT_LOST. */
};

struct sl_opening_reading sl_opening_read(struct sl_recorder *recorder,
					  const struct sl_opening *opening);

/* aux_rings.c */

/* Takes a PERF_RECORD_AUX from the data ring. */
enum sl_status sl_aux_take_record(struct sl_recorder *recorder, struct sl_station *station,
				  const struct perf_event_header *record, struct sl_error *err);
/* Writes @span, which was found before the data ring was emptied, and tracing goes on. */
enum sl_status sl_aux_save(struct sl_recorder *recorder, struct sl_station *station,
			   const struct sl_ring_span *span, struct sl_error *err);
/* Linux says so each time that it starts a tracer. */
void sl_aux_note_start(struct sl_recorder *recorder, const struct sl_record_trailer *who);
/* Stops or starts every tracer. A sink is drained when its last tracer stops. */
void sl_aux_switch_all(struct sl_recorder *recorder, bool on);
void sl_aux_drain_sinks(struct sl_recorder *recorder);

/* samples.c */

/* For a record that is made up now, by no thread. */
struct sl_record_trailer sl_station_trailer(struct sl_recorder *recorder,
					    const struct sl_station *station,
					    const struct sl_opening *opening);
bool sl_must_add_period(const struct sl_channel *channel);
enum sl_status sl_take_sample(struct sl_recorder *recorder, struct sl_station *station,
			      const struct sl_recorded_sample *sample, struct sl_error *err);
/* The kernel owns up to a loss only ahead of the next record, so the last has to be asked for. */
enum sl_status sl_take_last_loss(struct sl_recorder *recorder, struct sl_station *station,
				 struct sl_error *err);

/* changes.c */

void sl_changes_prepare(struct sl_channel *channel);
/* In place of sl_station_start(). Closes the groups that get no counter, and says so. */
enum sl_status sl_changes_start(struct sl_recorder *recorder, struct sl_station *station,
				struct sl_error *err);
/* Sets a sample's period to its counter's change. Returns it, or its copy in recorder->copy. */
const struct sl_recorded_sample *sl_changes_apply(struct sl_recorder *recorder,
						  const struct sl_recorded_sample *sample);
void sl_changes_stop(struct sl_recorder *recorder);
/* Once the station's events have stopped, and its ring is empty. */
enum sl_status sl_changes_finish(struct sl_recorder *recorder, const struct sl_station *station,
				 struct sl_error *err);

/* existing.c */

/* Makes up the records that the kernel would have sent, had we been there from the start. */
enum sl_status sl_record_existing(struct sl_recorder *recorder, struct sl_error *err);
/* If @mapping is code that has no file, and the kernel does not send it, saves it. */
enum sl_status sl_record_code(struct sl_recorder *recorder, const struct sl_perf_mmap2 *mapping,
			      struct sl_error *err);

#endif
