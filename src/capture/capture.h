/*
 * A capture, whatever its format: who ran, what was mapped, the trace and the samples.
 *
 * Opening one tries each format of formats.h in turn. The format maps its files and goes through
 * them once. It notes side-band records in the capture's system, lists the trace as pieces that
 * point into the files, and indexes the samples, which stay on disk until samples.h reads them.
 * Nothing is decoded here. Damage is counted in the losses, and is no error.
 *
 * A capture may be opened while it is still being recorded. It then shows only what is before
 * .complete_until, and each update moves that time on. An update appends to the pieces, fragments
 * and side-band records, in time order. Those arrays may move, and so may the events and tracers.
 * The bytes of pieces, and threads, processes and images, never do. A tracer's trace ID and sink
 * may be filled in by the update that brings its first piece. The counts of samples and losses
 * cover all that has been read, shown or not.
 */
#ifndef SL_CAPTURE_CAPTURE_H
#define SL_CAPTURE_CAPTURE_H

#include <sightline/decode.h>

#include "arch/sample.h"
#include "base/scanner.h"
#include "capture/completeness.h"
#include "capture/sample_index.h"
#include "capture/seal.h"
#include "capture/spe_data.h"
#include "image/unwind.h"

#define SL_NO_CPU (-1)

struct sl_read_options {
	struct sl_images *images; /* Must outlive the capture. */
	struct sl_file bytes;	  /* If it has data, a copy of that is read in place of the path. */
	const char *buffer;	  /* Read only this buffer of a snapshot folder. */
	bool growing;		  /* If it is an unfinished perf.data file, expect more of it. */
	bool takes_baselines;	  /* See baseline.c. */
	uint32_t threads;	  /* To index SPE's records on; 0 is 1. */
	/* For a bare dump of a sink, which says nothing about itself. */
	const char *raw;		 /* How its bytes are framed; NULL for any other capture. */
	SL_VEC(const char *) raw_images; /* FILE or FILE@ADDRESS */
	SL_VEC(const char *) registers;	 /* NAME=VALUE */
};

/* Where a capture came from. Any of the strings may be NULL. */
struct sl_origin {
	char *board;	    /* The virtual board that made it: its cycles and time are modelled. */
	char *core;	    /* Whose they are, as in arch/core_names.h. */
	bool untimed;	    /* That board's timing was off, so its times only give the order. */
	char *model, *qemu; /* The versions of that board's. Several are joined as cores are. */
	char *host, *architecture, *cpu, *kernel, *recorder, *command;
	char *program; /* What was run, with its arguments. */
	uint32_t midr; /* Of the first CPU; 0 if it is not known. */
};

/* What was lost before any decoding. */
struct sl_capture_losses {
	uint64_t records, samples; /* That the kernel dropped. */
	uint64_t drops;		   /* How often it did so. */
	uint64_t throttles;
	/* Fragments in which SPE was too busy to take a sample, and that it had no room after. */
	uint64_t collisions, truncations;
	uint64_t missing_trace; /* Bytes that the kernel announced, but nobody kept. */
	uint64_t damaged;	/* Bytes of the file that make no sense. */
	bool cut;		/* The file ends early, or was never finished. */
};

struct sl_capture_event {
	char *name;
	uint64_t samples;
	bool modelled; /* It counts something that a virtual board makes up, such as cycles. */
};

struct sl_captured_tracer {
	struct sl_trace_source source;
	char *name; /* May be NULL. */
	int32_t cpu;
	bool never_started; /* The kernel announced other tracers as they started, but not this. */
	/* In a bare capture, this process holds its memory (NULL if there is none), */
	struct sl_process *memory;
	/* or one of these, by [secure][exception level]. */
	struct sl_process *memory_at[2][4];
};

/* What the recorder knew about a stretch of unbroken trace. A piece's tag is the index of one. */
struct sl_fragment {
	uint64_t after, time; /* All of it ran between these times. */
	int32_t cpu; /* Whose buffer it came through, or SL_NO_CPU if that follows a thread. */
	int32_t tid; /* Who was running as it ended, or SL_NO_THREAD. */
};

/* As callers.h reads them. They point into the files. */
typedef SL_VEC(struct sl_scanner) sl_callers_batches;

/* A mapping that holds no code. Those are no part of the system, which is searched for code. */
struct sl_data_mapping {
	uint64_t time, start, end;
	int32_t pid, tid;
	const char *name; /* It points into the files. */
	bool is_guard;	  /* It can be neither read nor written. */
};

/* Turns the tracers' timestamps into the capture's time. */
struct sl_trace_clock {
	bool known;
	uint64_t shift, mult, zero;
	uint64_t cycles, mask; /* For a short counter; else 0 and all ones. */
};

/* What is left of trace that was decoded earlier: its counts, and its totals of bytes and gaps. */
struct sl_stored_counts {
	struct sl_trace_counts code; /* Only ranges and edges. */
	uint64_t trace_bytes, unclaimed_bytes;
	struct sl_stream_account total;
	bool any_real; /* Some of it came from no virtual board. */
};

#define SL_NEEDS_CAPTURE "%s is a profile, which holds only counts; this needs the capture itself"

struct sl_capture {
	char *path;
	const struct sl_capture_format *format;
	struct sl_file file; /* All of it, unless it is a folder. */
	struct sl_origin origin;
	sl_facts facts;
	struct sl_seals seals;
	struct sl_scope_signs signs;
	struct sl_completeness completeness;
	uint64_t instructions_run; /* Traced or not; 0 if the capture does not say. */
	struct sl_capture_losses losses;
	struct sl_system system;
	size_t earlier_images; /* Those of its set that other captures brought. */
	/*
	 * Its recorder has not finished it. A caller who knows that no more will come, because the
	 * recorder died or wrote the pipe form, clears this and updates once more to get the rest.
	 */
	bool growing;
	/* Nothing earlier can still arrive. SL_END_OF_TIME unless the capture is growing. */
	uint64_t complete_until;
	bool timed; /* Times are nanoseconds. If not, they only say what came before what. */
	bool bare;  /* There was no operating system: memory belongs to tracers, not to threads. */

	SL_VEC(struct sl_capture_event) events;
	struct sl_map event_of_id; /* An index into those, by the ID of a descriptor. */
	uint64_t samples;
	bool has_group_reads; /* See group_reads.h. */
	struct sl_sample_index sample_index;
	struct sl_spe_data spe;
	uint32_t threads; /* As in the options. */

	/* An index here is the decoder's stream number. */
	SL_VEC(struct sl_captured_tracer) tracers;
	SL_VEC(struct sl_trace_piece) pieces; /* By the time of their fragments. */
	SL_VEC(struct sl_fragment) fragments;
	/* The pieces that equal the one before them, from a sink that CPUs shared. */
	SL_VEC(size_t) repeats;
	sl_callers_batches callers;
	SL_VEC(struct sl_scanner) allocations;	      /* Batches: see allocations.h. */
	SL_VEC(struct sl_data_mapping) data_mappings; /* As they are stored. */
	struct sl_trace_clock clock;
	bool has_switches;	   /* The system knows of every context switch. */
	const char *foreign_trace; /* The name of an AUX kind that cannot be read. */
	uint64_t foreign_bytes;

	const struct sl_stored_counts *stored; /* NULL unless the capture is a profile. */

	SL_VEC(struct sl_file) files; /* Mapped for as long as the capture is open. */
	uint64_t size_on_disk,
		unpacked_size; /* Of the files so far, and of what was packed in them. */
	void *reader;	       /* The format's own. */
};

/* For a whole fragment whose bytes are not the trace that they stand for. */
static inline void sl_piece_lose(struct sl_trace_piece *piece)
{
	piece->size = 0;
	piece->after_loss = true;
}

/* The line is valid only during the call. Any status but SL_OK ends the walk. */
typedef enum sl_status sl_line_visitor(void *user, const char *line, struct sl_error *err);

/* A format is one of these, and one word in formats.h. */
struct sl_capture_format {
	const char *name;
	/* Sees .path and .file. */
	bool (*recognises)(const struct sl_capture *capture, const struct sl_read_options *options);
	/* Fills in the capture, and settles its system. .close is called even if this fails. */
	enum sl_status (*open)(struct sl_capture *capture, const struct sl_read_options *options,
			       struct sl_error *err);
	/*
	 * For a format that fills in the sample index. Both step @span past its first sample, and
	 * are false if it has none. @frames has room for SL_MAX_STORED_FRAMES.
	 */
	bool (*read_sample)(const struct sl_capture *capture, struct sl_record_span *span,
			    struct sl_sample *sample, uint64_t *frames);
	bool (*skip_sample)(const struct sl_capture *capture, struct sl_record_span *span,
			    uint64_t *time);
	/* The rest may be NULL. */
	sl_hole_finder *find_holes; /* It is shown files of any format. */
	enum sl_status (*update)(struct sl_capture *capture, struct sl_error *err);
	enum sl_status (*records)(struct sl_capture *capture, sl_line_visitor *visit, void *user,
				  struct sl_error *err);
	void (*close)(struct sl_capture *capture);
};

/* @path is a file, a folder, or "-" for standard input. */
enum sl_status sl_capture_open(const char *path, const struct sl_read_options *options,
			       struct sl_capture **out, struct sl_error *err);
/*
 * As sl_output_spare_program(), and fails for a capture too. One in the format called @replaces,
 * which may be NULL, is taken for an earlier export, unless it is a recording.
 */
enum sl_status sl_capture_spare(const char *path, const char *option, const char *replaces,
				struct sl_error *err);
/* Reads what a growing capture has gained. After a failure, the capture can only be closed. */
enum sl_status sl_capture_update(struct sl_capture *capture, struct sl_error *err);
/* Accepts NULL. */
void sl_capture_close(struct sl_capture *capture);
/* Whether any of its tracers may give timestamps. */
bool sl_capture_traces_time(const struct sl_capture *capture);

/* Describes what the capture is made of, a line to a record. The lines are not yet escaped. */
enum sl_status sl_capture_records(struct sl_capture *capture, sl_line_visitor *visit, void *user,
				  struct sl_error *err);
/* The same for SPE's records, and for their packets. */
enum sl_status sl_spe_list_records(const struct sl_capture *capture, sl_line_visitor *visit,
				   void *user, struct sl_error *err);
enum sl_status sl_spe_list_packets(const struct sl_capture *capture, sl_line_visitor *visit,
				   void *user, struct sl_error *err);

static inline uint64_t sl_trace_clock_time(const struct sl_trace_clock *clock, uint64_t timestamp)
{
	uint64_t cycles = clock->cycles + ((timestamp - clock->cycles) & clock->mask);

	return clock->zero + (uint64_t)((__uint128_t)cycles * clock->mult >> clock->shift);
}

/* The first timestamp whose time is not before @time. */
uint64_t sl_trace_clock_timestamp(const struct sl_trace_clock *clock, uint64_t time);
const char *sl_protocol_name(enum sl_protocol protocol);
void sl_origin_free(struct sl_origin *origin);

/* For the formats. */

/* Takes over a mapped file. On failure it is unmapped. */
enum sl_status sl_capture_keep(struct sl_capture *capture, struct sl_file file,
			       struct sl_error *err);
/* The limit for the next spool. All layers of packing share one, or their ratios would multiply. */
uint64_t sl_capture_room_to_unpack(const struct sl_capture *capture);
/* After adding to its images. */
enum sl_status sl_capture_check_images(const struct sl_capture *capture, struct sl_error *err);
/* Whether the capture is a folder, with a file called @name. */
bool sl_capture_has(const struct sl_capture *capture, const char *name);
/* Refuses a @path that a name or a link in the capture's @folder has led out of it. */
enum sl_status sl_capture_check_reach(const struct sl_capture *capture, const char *folder,
				      const char *path, struct sl_error *err);
/* Maps a file in the capture's folder, for as long as the capture is open. */
enum sl_status sl_capture_map(struct sl_capture *capture, const char *name, struct sl_file *file,
			      struct sl_error *err);
/* *@file becomes all that @fd holds now. It lies in *@mapping, which starts as all zeroes. */
enum sl_status sl_capture_follow(struct sl_capture *capture, int fd, struct sl_file *mapping,
				 struct sl_file *file, struct sl_error *err);
/* Replaces *@field by a copy of @text, of which at most @size bytes are read. */
enum sl_status sl_capture_set_text(char **field, const char *text, size_t size,
				   struct sl_error *err);

#endif
