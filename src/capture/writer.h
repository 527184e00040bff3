/*
 * Where a recording goes. Each file format fills in one table of operations.
 *
 * A writer is given a description of the recording, and then perf's own records and AUX data as
 * they leave the rings. Nothing on disk changes before the commit. From then on the file can be
 * read wherever it stops, so a recorder that is killed loses only what it had not yet written.
 */
#ifndef SL_CAPTURE_WRITER_H
#define SL_CAPTURE_WRITER_H

#include <sys/uio.h>

#include "arch/sample.h"
#include "base/buffer.h"
#include "base/cpuset.h"
#include "base/vec.h"
#include "image/keep.h"

struct sl_recorded_event {
	const char *name;
	struct sl_perf_attr attr;
	struct sl_sample_codec codec; /* For that attr. */
	SL_VEC(uint64_t) ids;	      /* One per descriptor, so it grows when CPUs come online. */
};

struct sl_recorded_pmu {
	const char *name;
	uint32_t type;
};

/* What is being recorded. It outlives the writer. */
struct sl_recording {
	const char *board;	     /* NULL unless the figures are modelled. */
	const char *core;	     /* Whose they are; NULL too if that board's timing is off. */
	const char *machine;	     /* As from uname -m. */
	char *const *command;	     /* What followed "sightline"; may be NULL. */
	unsigned int format_version; /* For a format that has several. */
	bool is_export; /* It is made from another capture, and did not run here. It needs no
			   commit. */
	bool cpu_wide;
	struct sl_cpuset present, online;
	SL_VEC(uint32_t) midrs; /* By CPU; 0 or absent where that is not known. */
	SL_VEC(struct sl_recorded_event) events;
	SL_VEC(struct sl_recorded_pmu) pmus;
};

void sl_recording_free(struct sl_recording *recording);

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

/*
 * Makes up a side-band record in @out: the @head_size bytes at @head, which start with its header,
 * then @tail, then @trailer. SL_E_LIMIT, with no message, if that is too long for a record.
 */
enum sl_status sl_record_make(struct sl_buffer *out, const void *head, size_t head_size,
			      struct iovec tail, const struct sl_record_trailer *trailer,
			      struct sl_error *err);

static inline struct iovec sl_record_text(const char *text)
{
	return (struct iovec){ (void *)text, strlen(text) + 1 };
}

/* A sample starts with its ID, which tells whose codec decodes the rest. */
static inline uint64_t sl_record_sample_id(const struct perf_event_header *record)
{
	return sl_load64(record + 1);
}

struct sl_writer_ops {
	/* The program has started: only now is an earlier capture of that name moved aside. */
	enum sl_status (*commit)(struct sl_writer *writer, struct sl_error *err);
	/* A record from @cpu's ring. @cpu is -1 for an unbound ring, or a record that we made. */
	enum sl_status (*record)(struct sl_writer *writer, int cpu,
				 const struct perf_event_header *record, struct sl_error *err);
	/* States one of the facts in facts.h, at any time. */
	enum sl_status (*fact)(struct sl_writer *writer, const char *name, const char *value,
			       struct sl_error *err);
	/* Comes before each record that maps code from @path, and says which file that is. */
	enum sl_status (*image)(struct sl_writer *writer, const char *path,
				const struct sl_kept_image *kept, struct sl_error *err);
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

#endif
