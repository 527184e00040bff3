/*
 * Models, drivers and the perf core with no QEMU: the test is the scheduler and the recorder. The
 * lab keeps what ran and what was captured, for a decoder to compare.
 */
#ifndef SL_TESTS_DRIVERS_CORESIGHT_LAB_H
#define SL_TESTS_DRIVERS_CORESIGHT_LAB_H

#include "arch/etm4.h"
#include "base/buffer.h"
#include "drivers/coresight/coresight.h"
#include "kernel/ring.h"
#include "perfcore/perf.h"
#include "perfcore/user.h"
#include "unit/drivers/coresight/program.h"
#include "unit/soc/sketch.h"

#define LAB_CPUS    144
#define LAB_THREADS 6
#define LAB_PID	    1000 /* Thread n is LAB_PID + n. */
#define LAB_IDLE    (-1)

/* Bits of attr.config, as Linux has them. */
enum lab_term {
	LAB_TIMESTAMPS = 1 << 4,
	LAB_FEW_TIMESTAMPS = 15 << 4,
	LAB_BROADCAST = 1 << 8,
	LAB_CYCLES = 1 << 12,
	LAB_RETURN_STACK = 1 << 29,
};

struct lab_options {
	uint64_t terms;
	unsigned int cycle_threshold;
	struct sl_strobe strobe; /* Its window is 0 for none. */
	size_t aux_size;	 /* 0 for 1 MiB. */
	const char *sink, *filter;
	bool per_thread; /* One event, on thread 0. */
	bool snapshot, start_paused, exclude_user, exclude_kernel;
	bool triggers; /* So that lab_pause() and lab_resume() work. */
	bool lossy;    /* Headroom is ignored, as under Linux. */
};

/* One instruction. */
struct lab_step {
	uint64_t address;
	uint64_t time; /* When it began; once decoded, the last timestamp before it. */
	uint32_t tid;
	bool joined; /* To the one before, with no exception or gap. */
};

typedef SL_VEC(struct lab_step) lab_path;

/* An AUX record, with its bytes. */
struct lab_fragment {
	struct sl_buffer bytes;
	uint64_t time, offset, size, flags;
	int cpu;
};

struct lab {
	struct sl_perf_host host;
	struct sl_log log;
	struct sl_platform platform;
	struct sl_soc *soc;
	struct sl_perf *perf;
	struct sl_aux_driver *drivers;
	struct sl_coresight *cs;
	struct sl_buffer warnings;
	SL_VEC(struct sl_bus_access) writes; /* Since lab_watch(). */
	bool meddled;			     /* lab_poke() keeps to no rules. */

	uint64_t seed, now;
	struct program program;
	struct sl_op decoded[PROGRAM_BLOCKS][REGION_WORDS / REGION_BLOCKS];
	const struct sl_op *ops[PROGRAM_BLOCKS];
	struct lab_thread {
		struct sl_task *task;
		struct walker walker;
		bool paused;
	} threads[LAB_THREADS];
	struct lab_cpu {
		struct lab_thread *thread;
		bool in_user, joined;
		lab_path ran; /* All but what a pause left out. */
		uint64_t cycles, hw_id;
		unsigned int hw_id_records;
	} cpus[LAB_CPUS];
	int cpu_count;

	struct lab_options options;
	SL_VEC(int) handles;
	SL_VEC(struct lab_ring {
		int event;
		struct sl_ring ring;
	}) rings;
	SL_VEC(struct lab_fragment) fragments; /* In order of time, after lab_finish(). */
};

/* @board: see sketch_load(). */
struct lab *lab_new(const char *board, uint64_t seed);
/* Checks that, once the events are closed, no device is in use or claimed. */
void lab_free(struct lab *lab);

/* Opens one event, and the rings for it. @cpu is -1 to follow thread 0. */
enum sl_status lab_open(struct lab *lab, struct lab_options options, int cpu);
/* Opens all that the options call for. */
struct lab *lab_trace(const char *board, struct lab_options options);

void lab_switch(struct lab *lab, int cpu, int thread);
void lab_run(struct lab *lab, int cpu, size_t blocks);
/* Switches in, runs and switches out. */
void lab_slice(struct lab *lab, int cpu, int thread, size_t blocks);
void lab_interrupt(struct lab *lab, int cpu);
void lab_pause(struct lab *lab, int cpu);
void lab_resume(struct lab *lab, int cpu);
void lab_drain(struct lab *lab, int cpu);
/* Empties the rings, and enables again what was truncated. */
void lab_read(struct lab *lab);
/* Idles every CPU, and reads. */
void lab_finish(struct lab *lab);

const struct sl_cs_device *lab_device(const struct lab *lab, const char *name);
uint32_t lab_peek(const struct lab *lab, const char *device, unsigned int offset);
/* As a debugger would. */
void lab_poke(struct lab *lab, const char *device, unsigned int offset, uint32_t value);
void lab_watch(struct lab *lab);
bool lab_said(const struct lab *lab, const char *words);
/* All AUX records' flags together. */
uint64_t lab_flags(const struct lab *lab);

#endif
