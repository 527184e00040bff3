/* Where a recording goes. Each file format fills in one table of these operations. */
#ifndef SL_CAPTURE_WRITER_H
#define SL_CAPTURE_WRITER_H

#include <sys/uio.h>

#include "arch/perf.h"
#include "base/cpuset.h"
#include "base/vec.h"

struct sl_recorded_event {
	const char *name;
	struct sl_perf_attr attr;
	SL_VEC(uint64_t) ids; /* One per opening, so it grows when CPUs come online. */
};

struct sl_recorded_pmu {
	const char *name;
	uint32_t type;
};

/* What is being recorded. It outlives the writer. */
struct sl_recording {
	const char *board;	     /* NULL unless the figures are modelled. */
	const char *machine;	     /* As from uname -m. */
	char *const *command;	     /* What followed "sightline"; may be NULL. */
	unsigned int format_version; /* For a format that has several. */
	bool cpu_wide;
	struct sl_cpuset present, online;
	SL_VEC(uint32_t) midrs; /* By CPU; 0 or absent where that is not known. */
	SL_VEC(struct sl_recorded_event) events;
	SL_VEC(struct sl_recorded_pmu) pmus;
};

/* Bytes of an AUX ring, in place. */
struct sl_aux_chunk {
	uint64_t position;
	uint32_t ring;
	int32_t thread, cpu;
	struct iovec parts[2];
};

struct sl_writer {
	const struct sl_writer_ops *ops;
};

/* Every event has these in its sample_type, */
#define SL_RECORDED_FIELDS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

/* so every record of the kernel's but a sample ends with this. */
struct sl_record_trailer {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, padding;
	uint64_t id;
};

static inline const struct sl_record_trailer *
sl_record_trailer_of(const struct perf_event_header *record)
{
	return (const struct sl_record_trailer *)((const char *)record + record->size) - 1;
}

/* How a sample starts. All have an IP, and those that go into a capture have a period. */
struct sl_recorded_sample {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, padding;
	uint64_t period;
	uint64_t rest[]; /* Of these, those that the attr asks for: a read; a chain. */
};

/* The length of a sample's call chain, which the chain follows; NULL if it has none. */
static inline const uint64_t *sl_recorded_chain(const struct sl_recorded_sample *sample,
						const struct sl_perf_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return NULL;
	if (!(attr->sample_type & PERF_SAMPLE_READ))
		return sample->rest;
	return sample->rest + 1 + __builtin_popcountll(attr->read_format);
}

struct sl_writer_ops {
	/* The program has started: only now is an earlier capture of that name moved aside. */
	enum sl_status (*commit)(struct sl_writer *writer, struct sl_error *err);
	/* A record from @cpu's ring. @cpu is -1 for an unbound ring, or a record that we made. */
	enum sl_status (*record)(struct sl_writer *writer, int cpu,
				 const struct perf_event_header *record, struct sl_error *err);
	/* May be NULL, if the format cannot hold trace. */
	enum sl_status (*aux)(struct sl_writer *writer, const struct sl_aux_chunk *chunk,
			      struct sl_error *err);
	/* May be NULL. After a CPU's events have opened, and after its ring's last record. */
	enum sl_status (*cpu)(struct sl_writer *writer, int cpu, bool online, uint64_t time,
			      struct sl_error *err);
	/* Every ring has been emptied once. Unless @in_order, older records may still follow. */
	enum sl_status (*round)(struct sl_writer *writer, bool in_order, struct sl_error *err);
	/* Also called after a failure, to keep what can be kept. */
	enum sl_status (*finish)(struct sl_writer *writer, uint64_t *size, struct sl_error *err);
	/* Before a commit, leaves nothing behind. */
	void (*free)(struct sl_writer *writer);
};

/* Called once the events are open. Fails if @path cannot be written, and does not yet touch it. */
typedef enum sl_status sl_writer_new(const char *path, const struct sl_recording *recording,
				     struct sl_writer **writer, struct sl_error *err);

sl_writer_new sl_perf_writer_new;

#endif
