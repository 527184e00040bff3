/* What the files that read perf.data share. */
#ifndef SL_CAPTURE_PERF_READER_H
#define SL_CAPTURE_PERF_READER_H

#include "arch/perf.h"
#include "base/cursor.h"
#include "capture/capture.h"
#include "capture/limits.h"
#include "capture/perf_format.h"

/* The fields of an attr that say what its records look like. */
struct sl_perf_layout {
	uint32_t type;
	uint64_t config, period;
	uint64_t sample_type, read_format, branch_sample_type, user_registers;
	uint32_t aux_action;
	bool frequency, sample_id_all;
};

/* Records that lie together: the data section, a data.N file, or what was unpacked. */
struct sl_perf_run {
	struct sl_file bytes;
	uint64_t offset;    /* Of its start in its file, for people. */
	bool may_end_early; /* So a last record that is not whole is no damage. */
};

struct sl_perf_record {
	uint32_t type;
	uint16_t misc;
	uint64_t offset, size;
	uint64_t ordinal;	  /* From 1. It serves as the time where records have none. */
	struct sl_cursor body;	  /* What follows the header. */
	struct sl_cursor payload; /* What follows an AUXTRACE record. */
};

/* The sample_id at the end of a kernel's record. */
struct sl_perf_stamp {
	int32_t pid, tid, cpu;
	uint64_t time;
};

/* The payload of an AUXTRACE record, or with no data what an AUX record announces. */
struct sl_aux_span {
	uint64_t ring, offset, size;
	const uint8_t *data;
	uint64_t flags;
	uint64_t used;	/* Of a payload: how far AUX records have claimed it. */
	uint64_t after; /* The time of the one before it in the ring. */
	struct sl_perf_stamp stamp;
};

typedef SL_VEC(struct sl_aux_span) sl_aux_spans;

struct sl_perf_reader {
	struct sl_capture *capture;
	struct sl_file file;
	bool swapped, is_pipe;
	bool from_simpleperf, simpleperf_packed;
	uint16_t machine;
	SL_VEC(struct sl_file) more_files; /* data.0 and on */
	SL_VEC(struct sl_perf_run) runs;

	SL_VEC(struct sl_perf_layout) layouts; /* In step with the capture's events. */
	struct sl_map event_of_id;
	bool layouts_differ;
	struct sl_map build_id_of_path; /* The hash of a path gives an index, from 1. */
	SL_VEC(struct sl_build_id) build_ids;
	struct sl_cursor simpleperf_files, simpleperf_files2;
	struct sl_buffer simpleperf_split; /* The parts so far of a long record. */

	struct sl_file kcore, kallsyms;
	struct sl_image *kernel;

	uint64_t cs_version;
	bool timestamps_are_time; /* Every tracer counts what the kernel's clock counts. */
	bool needs_switches;
	struct sl_map switched_in; /* By process and thread ID. */
	struct sl_map hw_id_of_cpu;
	sl_aux_spans payloads, announced;
};

typedef enum sl_status sl_record_visitor(struct sl_perf_reader *reader,
					 struct sl_perf_record *record, void *user,
					 struct sl_error *err);

/* perf_file.c: reads @file, with what else a directory or a bundle holds, into the capture. */
struct sl_perf_files {
	struct sl_file data, kcore, kallsyms; /* The last two belong to the images. */
	/* Maps data.@number; SL_E_NOT_FOUND, with no message, if there is none. May be NULL. */
	enum sl_status (*more)(void *context, unsigned int number, struct sl_file *file,
			       struct sl_error *err);
	void *context;
};

enum sl_status sl_perf_file_open(struct sl_capture *capture, const struct sl_perf_files *files,
				 struct sl_error *err);
void sl_perf_file_close(struct sl_capture *capture);

/* perf_records.c. Damage is stepped over, and added to @losses unless that is NULL. */
enum sl_status sl_perf_walk(struct sl_perf_reader *reader, size_t first_run,
			    struct sl_capture_losses *losses, sl_record_visitor *visit, void *user,
			    struct sl_error *err);
/* Reads the stamp from what is left of a body whose own fields have been taken. */
struct sl_perf_stamp sl_perf_stamp(const struct sl_perf_reader *reader,
				   const struct sl_perf_record *record);

/* perf_events.c */
enum sl_status sl_perf_add_event(struct sl_perf_reader *reader, struct sl_cursor attr,
				 struct sl_cursor ids, struct sl_error *err);
enum sl_status sl_perf_add_id(struct sl_perf_reader *reader, uint64_t id, uint64_t event,
			      struct sl_error *err);
/* The event that has @id, or else the first. */
uint32_t sl_perf_event_of_id(const struct sl_perf_reader *reader, uint64_t id);
/* Once all events are known: names those that have no name, and sees what they have in common. */
enum sl_status sl_perf_settle_events(struct sl_perf_reader *reader, struct sl_error *err);

/* perf_features.c */
enum sl_status sl_perf_read_feature(struct sl_perf_reader *reader, uint64_t feature,
				    struct sl_cursor body, struct sl_error *err);
enum sl_status sl_perf_read_build_id(struct sl_perf_reader *reader, uint16_t misc,
				     struct sl_cursor body, struct sl_error *err);
/* Empty if the capture gives none. */
struct sl_build_id sl_perf_build_id(const struct sl_perf_reader *reader, const char *path);

/* simpleperf.c */
enum sl_status sl_simpleperf_read_meta(struct sl_perf_reader *reader, struct sl_cursor body,
				       struct sl_error *err);
enum sl_status sl_simpleperf_note(struct sl_perf_reader *reader, struct sl_perf_record *record,
				  struct sl_error *err);
/* Gives the images the symbols that the capture holds for them. */
enum sl_status sl_simpleperf_read_symbols(struct sl_perf_reader *reader, struct sl_error *err);

/* perf_tasks.c: notes a record about threads or mappings in the capture's system. */
enum sl_status sl_perf_note_task(struct sl_perf_reader *reader, struct sl_perf_record *record,
				 struct sl_error *err);

/* perf_tracers.c */
enum sl_status sl_perf_read_aux_info(struct sl_perf_reader *reader, struct sl_cursor body,
				     struct sl_error *err);
enum sl_status sl_perf_note_hw_id(struct sl_perf_reader *reader, struct sl_perf_record *record,
				  struct sl_error *err);
void sl_perf_read_clock(struct sl_perf_reader *reader, struct sl_cursor body);
/* Once all records are read: gives each tracer its true ID and its sink. */
enum sl_status sl_perf_settle_tracers(struct sl_perf_reader *reader, struct sl_error *err);

/* perf_aux.c */
enum sl_status sl_perf_note_aux(struct sl_perf_reader *reader, struct sl_perf_record *record,
				struct sl_error *err);
/* Once the tracers are settled: matches AUX records with their bytes, to give the pieces. */
enum sl_status sl_perf_settle_aux(struct sl_perf_reader *reader, struct sl_error *err);

/* perf_shared_sinks.c: finds the pieces that Linux may have delivered in place of the trace. */
enum sl_status sl_perf_check_shared_sinks(struct sl_perf_reader *reader, struct sl_error *err);

/* perf_samples.c */
#define SL_PERF_MAX_FRAMES (SL_PERF_RECORD_MAX / sizeof(uint64_t) + 1)

/* The event of a sample record. The capture must have one. */
uint32_t sl_perf_sample_event(const struct sl_perf_reader *reader, struct sl_cursor body);
/* @frames has room for SL_PERF_MAX_FRAMES. */
void sl_perf_read_sample(const struct sl_perf_reader *reader, const struct sl_perf_record *record,
			 struct sl_sample *sample, uint64_t *frames);
enum sl_status sl_perf_samples(struct sl_capture *capture, sl_sample_visitor *visit, void *user,
			       struct sl_error *err);

/* perf_listing.c */
enum sl_status sl_perf_records(struct sl_capture *capture, sl_line_visitor *visit, void *user,
			       struct sl_error *err);

#endif
