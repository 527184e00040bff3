/*
 * Reading perf.data: a file, a pipe or a folder, packed or not, in either byte order.
 *
 * The header gives the events and the segments, which hold the records. Two passes go over those.
 * The first gathers what is needed to understand the rest: attrs, build IDs, the AUX kind and
 * whatever is packed. The second notes side-band records, samples and AUX data. Settling then puts
 * what was noted in time order, and matches each AUX record with its bytes.
 *
 * An update does all that for the records that are new, and opening a file is its first update.
 * While a file grows, only what its rounds prove to be complete is settled.
 */
#ifndef SL_CAPTURE_PERF_READER_H
#define SL_CAPTURE_PERF_READER_H

#include <zstd.h>

#include "arch/perf.h"
#include "base/scanner.h"
#include "base/spool.h"
#include "capture/capture.h"
#include "capture/group_reads.h"
#include "capture/limits.h"
#include "capture/perf/format.h"
#include "capture/perf/image_facts.h"
#include "image/jit/placement.h"

/* The fields of an attr that say what its records look like. */
struct sl_perf_layout {
	uint32_t type;
	uint64_t config, config1, config2, config3;
	uint64_t period;
	uint64_t sample_type;
	uint32_t aux_action;
	bool frequency, sample_id_all, inherit, enable_on_exec, write_backward, monotonic;
	struct sl_sample_codec codec;
};

/* Records that lie together: the data section, a data.N file, or what was unpacked. */
struct sl_perf_segment {
	struct sl_file bytes;
	uint64_t offset;    /* Of its start in its file, for people. */
	bool may_end_early; /* So a last record that is not whole is no damage. */
	bool unpacked;
	size_t read;	/* The updates before this one have taken so many of its bytes. */
	size_t checked; /* While it grows: so many are whole records, maybe more than .bytes. */
};

/* A record's position is the index of its segment, and below that its offset in the segment. */
#define SL_POSITION_SEGMENT SL_BITS64(63, 48)
#define SL_POSITION_OFFSET  SL_BITS64(47, 0)

struct sl_perf_record {
	uint32_t type;
	uint16_t misc;
	uint64_t size;
	struct sl_record_span span; /* Its end serves as the time where records have none. */
	struct sl_scanner body;	    /* What follows the header. */
	struct sl_scanner payload;  /* What follows an AUXTRACE record. */
};

/* The sample_id at the end of a kernel's record. */
struct sl_perf_sample_id {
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
	struct sl_perf_sample_id id;
	bool shown; /* Of an AUX record: it has become a fragment. */
};

typedef SL_VEC(struct sl_aux_span) sl_aux_spans;

struct sl_perf_reader;

/* What differs between AUX kinds. A kind is one of these, and one word in aux_kinds.h. */
struct sl_aux_kind_reader {
	uint32_t type; /* In the AUXTRACE_INFO record. */
	/* A payload that AUX records have claimed may end with fewer unclaimed bytes than this. */
	size_t padding;
	bool reads_unannounced; /* Those after the last that were claimed are data all the same. */
	/* From the rest of that record. Sets reader->aux.state, unless the record is of no use. */
	enum sl_status (*open)(struct sl_perf_reader *reader, struct sl_scanner info,
			       struct sl_error *err);
	/* An AUX_OUTPUT_HW_ID or TIME_CONV record. */
	enum sl_status (*note)(struct sl_perf_reader *reader, struct sl_perf_record *record,
			       struct sl_error *err);
	/* Those of each AUX record, once. May be NULL. */
	void (*note_flags)(struct sl_capture *capture, uint64_t flags);
	/* Each update calls these two, before and after it adds pieces to the capture. */
	enum sl_status (*settle)(struct sl_perf_reader *reader, struct sl_error *err);
	enum sl_status (*check_pieces)(struct sl_perf_reader *reader, size_t first_new,
				       struct sl_error *err);
	/*
	 * Sets the framing and origin of a piece from the ring of @cpu, whose AUX record has
	 * @flags. Returns the size of its frames, or 1 if it has none.
	 */
	size_t (*label_piece)(const struct sl_perf_reader *reader, int32_t cpu, uint64_t flags,
			      struct sl_trace_piece *piece);
	/* Words for the kind's own flags in an AUX record, each after a space. */
	const char *(*describe_flags)(uint64_t flags);
	void (*close)(void *state);
};

struct sl_perf_aux_data {
	const struct sl_aux_kind_reader *kind; /* NULL if there is none that can be read. */
	void *state;			       /* The kind's own. */
	bool needs_switches; /* Set by the kind: its data does not say who ran, or when. */
	/* Those that are not done with, and the last of each ring. */
	sl_aux_spans payloads, announced;
	uint64_t last_flags; /* Of the AUX record that was shown last. */
	/* The earliest AUX record of a ring that overwrites itself, or SL_END_OF_TIME. */
	uint64_t first_snapshot;
};

/* All the packed records of a file continue one stream, and one inner record may straddle two. */
struct sl_perf_unpacker {
	ZSTD_DStream *stream;
	struct sl_spool plain;
	struct sl_file mapping;
	size_t segment; /* From 1. */
};

/*
 * In each round, the recorder empties every ring once. What it finds in the next round but one was
 * written after this round had ended, and so is no older than anything in this one.
 */
struct sl_perf_rounds {
	uint64_t latest;	 /* Of the times so far, */
	uint64_t latest_of_last; /* of those up to the end of the last round, */
	uint64_t complete_until; /* and of those up to the end of the round before. */
};

struct sl_perf_reader {
	struct sl_capture *capture;
	struct sl_file file;
	int fd; /* -1 unless it was opened as growing. Then .file lies in .mapping. */
	struct sl_file mapping;
	bool swapped, is_pipe;
	bool from_simpleperf, simpleperf_packed;
	uint16_t machine;
	uint32_t midr;			   /* Of the first CPU, if that is an Arm one; else 0. */
	SL_VEC(struct sl_file) more_files; /* data.0 and on */
	SL_VEC(struct sl_perf_segment) segments;
	size_t data_segment; /* From 1. */
	struct sl_perf_unpacker unpacker;
	struct sl_perf_rounds rounds;

	SL_VEC(struct sl_perf_layout) layouts; /* In step with the capture's events. */
	struct sl_group_walk groups;	       /* Through the samples that are indexed. */
	bool layouts_differ;
	struct sl_map build_id_of_path; /* An index, from 1. */
	SL_VEC(struct sl_build_id) build_ids;
	struct sl_map image_of_path; /* An index, from 1, as of the last record that was noted. */
	struct sl_map listed_images; /* The same, by build ID and path. */
	SL_VEC(struct sl_kept_image) stated_images;
	struct sl_jits jits;
	struct sl_scanner simpleperf_files, simpleperf_files2;
	struct sl_buffer simpleperf_split; /* The parts so far of a long record. */

	struct sl_file kcore, kallsyms;
	struct sl_image *kernel;

	struct sl_map switched_in; /* By process and thread ID. */
	struct sl_perf_aux_data aux;
};

static inline const struct sl_perf_segment *sl_perf_segment_at(const struct sl_perf_reader *reader,
							       uint64_t position)
{
	return &reader->segments.items[SL_GET(SL_POSITION_SEGMENT, position)];
}

static inline void sl_perf_note_time(struct sl_perf_reader *reader, uint64_t time)
{
	reader->rounds.latest = SL_MAX(reader->rounds.latest, time);
}

typedef enum sl_status sl_record_visitor(struct sl_perf_reader *reader,
					 struct sl_perf_record *record, void *user,
					 struct sl_error *err);

/* read.c: reads .data, with what else a directory or a bundle holds, into the capture. */
struct sl_perf_files {
	struct sl_file data, kcore, kallsyms; /* The last two belong to the images. */
	/* Maps data.@number; SL_E_NOT_FOUND, with no message, if there is none. May be NULL. */
	enum sl_status (*more)(void *context, unsigned int number, struct sl_file *file,
			       struct sl_error *err);
	/* Gives an image of generated code its parts, which are needed at once. May be NULL. */
	bool (*supply)(void *context, struct sl_image *image);
	void *context;
};

enum sl_status sl_perf_file_open(struct sl_capture *capture, const struct sl_perf_files *files,
				 struct sl_error *err);
enum sl_status sl_perf_file_update(struct sl_capture *capture, struct sl_error *err);
sl_hole_finder sl_perf_find_holes;
void sl_perf_file_close(struct sl_capture *capture);

/* header.c */
bool sl_perf_has_magic(const struct sl_file *file);
/* Sets the data segment. Of a finished file it reads the features too, and clears .growing. */
enum sl_status sl_perf_read_header(struct sl_perf_reader *reader, struct sl_error *err);

/* packed.c */
enum sl_status sl_perf_unpack(struct sl_perf_reader *reader, struct sl_perf_record *record,
			      struct sl_error *err);
/* Sets the unpacker's segment to all that it has unpacked, if anything. */
enum sl_status sl_perf_map_unpacked(struct sl_perf_reader *reader, struct sl_error *err);
void sl_perf_unpacker_free(struct sl_perf_unpacker *unpacker);

/* records.c */
enum sl_record_choice {
	SL_ALL_RECORDS,
	SL_NEW_RECORDS /* Those of the update that is under way. */
};

/* Adds a segment if *@number is 0, and else lengthens that one. Numbers are from 1. */
enum sl_status sl_perf_set_segment(struct sl_perf_reader *reader, size_t *number,
				   struct sl_perf_segment now, struct sl_error *err);
struct sl_record_span sl_perf_new_records(const struct sl_perf_reader *reader, size_t index);
/* These two step over damage. The second adds it to @losses, unless that is NULL. */
enum sl_status sl_perf_walk(struct sl_perf_reader *reader, enum sl_record_choice choice,
			    sl_record_visitor *visit, void *user, struct sl_error *err);
enum sl_status sl_perf_walk_span(struct sl_perf_reader *reader, struct sl_record_span span,
				 struct sl_capture_losses *losses, sl_record_visitor *visit,
				 void *user, struct sl_error *err);
/* Steps @span, which lies in one segment, past its first record of @type. False if it has none. */
bool sl_perf_find_record(const struct sl_perf_reader *reader, struct sl_record_span *span,
			 uint32_t type, struct sl_perf_record *record);
/* Reads the sample_id from what is left of a body whose own fields have been taken. */
struct sl_perf_sample_id sl_perf_sample_id(const struct sl_perf_reader *reader,
					   const struct sl_perf_record *record);

/* events.c */
enum sl_status sl_perf_add_event(struct sl_perf_reader *reader, struct sl_scanner attr,
				 struct sl_scanner ids, struct sl_error *err);
enum sl_status sl_perf_add_id(struct sl_perf_reader *reader, uint64_t id, uint64_t event,
			      struct sl_error *err);
enum sl_status sl_perf_add_ids(struct sl_perf_reader *reader, struct sl_scanner ids, uint64_t event,
			       struct sl_error *err);
/* The event that has @id, or else the first. */
uint32_t sl_perf_event_of_id(const struct sl_perf_reader *reader, uint64_t id);
/* Names the events that have no name, and sees what they have in common. */
enum sl_status sl_perf_settle_events(struct sl_perf_reader *reader, struct sl_error *err);

/* features.c */
enum sl_status sl_perf_read_feature(struct sl_perf_reader *reader, uint64_t feature,
				    struct sl_scanner body, struct sl_error *err);

/* build_ids.c: from a feature section, and from one record. */
enum sl_status sl_perf_read_build_ids(struct sl_perf_reader *reader, struct sl_scanner body,
				      struct sl_error *err);
enum sl_status sl_perf_read_build_id(struct sl_perf_reader *reader, uint16_t misc,
				     struct sl_scanner body, struct sl_error *err);
/* Empty if the capture gives none. */
struct sl_build_id sl_perf_build_id(const struct sl_perf_reader *reader, const char *path);

/* From an EVENT_UPDATE record, in the second pass: a path can stand for one file after another. */
enum sl_status sl_perf_note_image(struct sl_perf_reader *reader, struct sl_scanner body,
				  struct sl_error *err);
/* Takes in the images among the facts that the capture has before any record, as APC does. */
enum sl_status sl_perf_list_images(struct sl_perf_reader *reader, struct sl_error *err);
/* What has been stated about @path, or NULL. @id is from its mapping's record, and may be empty. */
const struct sl_kept_image *sl_perf_stated_image(const struct sl_perf_reader *reader,
						 const char *path, const struct sl_build_id *id);
/* jit.c */
/* Process @pid has mapped a jitdump file. */
enum sl_status sl_perf_note_jitdump(struct sl_perf_reader *reader, int32_t pid, const char *path,
				    bool sealed, struct sl_error *err);
/* Before the records up to @until are settled. */
enum sl_status sl_perf_place_jit_code(struct sl_perf_reader *reader, uint64_t until,
				      struct sl_error *err);

/* facts.c */
#define SL_PERF_MAX_TEXT (4 * SL_KIB) /* More than this of a name or a command line is dropped. */

enum sl_status sl_perf_read_fact(struct sl_capture *capture, struct sl_scanner body,
				 struct sl_error *err);
/* Once the features and the first records are read: gives the capture what its facts imply. */
enum sl_status sl_perf_settle_facts(struct sl_perf_reader *reader, struct sl_error *err);

/* simpleperf.c */
enum sl_status sl_simpleperf_read_meta(struct sl_perf_reader *reader, struct sl_scanner body,
				       struct sl_error *err);
enum sl_status sl_simpleperf_note(struct sl_perf_reader *reader, struct sl_perf_record *record,
				  struct sl_error *err);
/* Gives the images the symbols that the capture holds for them. */
enum sl_status sl_simpleperf_read_symbols(struct sl_perf_reader *reader, struct sl_error *err);

/* side_band.c: notes it in the capture's system. Records of other types are ignored. */
enum sl_status sl_perf_note_side_band(struct sl_perf_reader *reader, struct sl_perf_record *record,
				      struct sl_error *err);

/* aux_kinds.c */
enum sl_status sl_perf_read_aux_info(struct sl_perf_reader *reader, struct sl_scanner body,
				     struct sl_error *err);
/* From a TIME_CONV record. */
void sl_perf_read_clock(struct sl_perf_reader *reader, struct sl_scanner body);

/* fragments.c */
enum sl_status sl_perf_note_aux(struct sl_perf_reader *reader, struct sl_perf_record *record,
				struct sl_error *err);
/*
 * Matches the AUX records before *@until with their bytes, to give the pieces. Lowers that time to
 * that of any record whose bytes are still to come.
 */
enum sl_status sl_perf_settle_aux(struct sl_perf_reader *reader, uint64_t *until,
				  struct sl_error *err);
void sl_perf_aux_free(struct sl_perf_aux_data *aux);

/* samples.c */
/* The event of a sample record. The capture must have one. */
uint32_t sl_perf_sample_event(const struct sl_perf_reader *reader, struct sl_scanner body);
/* @frames has room for SL_MAX_STORED_FRAMES. */
void sl_perf_read_sample(const struct sl_perf_reader *reader, const struct sl_perf_record *record,
			 struct sl_sample *sample, uint64_t *frames);

/* sample_records.c: adds a sample to the capture's index, and finds it again from there. */
enum sl_status sl_perf_note_sample(struct sl_perf_reader *reader,
				   const struct sl_perf_record *record, struct sl_error *err);
bool sl_perf_next_sample(const struct sl_capture *capture, struct sl_record_span *span,
			 struct sl_sample *sample, uint64_t *frames);
bool sl_perf_skip_sample(const struct sl_capture *capture, struct sl_record_span *span,
			 uint64_t *time);

/* listing.c */
enum sl_status sl_perf_records(struct sl_capture *capture, sl_line_visitor *visit, void *user,
			       struct sl_error *err);

#endif
