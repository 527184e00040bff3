/*
 * What the files that read APC share. Every protocol is translated into the pipe form of perf.data,
 * which its own reader then takes, so that both formats give the same answers.
 */
#ifndef SL_CAPTURE_APC_READER_H
#define SL_CAPTURE_APC_READER_H

#include "arch/perf.h"
#include "base/spool.h"
#include "capture/apc/format.h"
#include "capture/capture.h"

/* From the XML. */
struct sl_apc_counter {
	uint32_t key;
	uint64_t period;
	char *name; /* NULL if its attr names it better. */
};

struct sl_apc_reader {
	struct sl_capture *capture;
	uint64_t protocol;
	SL_VEC(struct sl_apc_counter) counters;
	struct sl_map counter_of_key;

	struct sl_spool records;
	struct sl_map event_of_key; /* Events are numbered in the order of their attrs. */
	struct sl_spool kallsyms;
	struct sl_capture_losses losses;

	/* With a visitor, the messages are listed, and nothing is translated. */
	sl_line_visitor *visit;
	void *user;
	uint64_t frame_offset;

	struct sl_buffer record; /* The one that is being put together. */
	enum sl_status status;	 /* After a failure, all else does nothing. */
	struct sl_error *err;
};

/* Each takes one frame, and leaves in it what it cannot make sense of. */
void sl_apc_read_frame(struct sl_apc_reader *reader, struct sl_scanner *frame);
struct sl_apc8_reader *sl_apc8_reader_new(struct sl_apc_reader *reader);
void sl_apc8_read_frame(struct sl_apc8_reader *self, struct sl_scanner *frame);
void sl_apc8_reader_free(struct sl_apc8_reader *self);

/* Fills in the protocol, the counters and the capture's origin. */
enum sl_status sl_apc_read_description(struct sl_apc_reader *reader, struct sl_error *err);

/* read_records.c, for the protocols. */

SL_PRINTF(2, 3) void sl_apc_list(struct sl_apc_reader *reader, const char *format, ...);
void sl_apc_check_memory(struct sl_apc_reader *reader, bool enough);
/* Starts reader->record with @size bytes, of which the first are a header. */
void sl_apc_begin_record(struct sl_apc_reader *reader, const void *start, size_t size);
void sl_apc_end_record(struct sl_apc_reader *reader);
/* Does nothing if the key already has an event. */
void sl_apc_add_event(struct sl_apc_reader *reader, uint32_t key, const void *attr, size_t size);
void sl_apc_add_id(struct sl_apc_reader *reader, uint32_t key, uint64_t id);
/* These are as of the start of the capture. */
void sl_apc_add_mapping(struct sl_apc_reader *reader, struct sl_perf_mmap2 mapping,
			const char *path);
void sl_apc_add_thread(struct sl_apc_reader *reader, uint32_t pid, uint32_t tid, const char *name);

#endif
