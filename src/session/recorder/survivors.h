/* What records that are being dropped have said about the processes that still run. */
#ifndef SL_SESSION_RECORDER_SURVIVORS_H
#define SL_SESSION_RECORDER_SURVIVORS_H

#include "base/map.h"
#include "capture/writer.h"

/* All zeroes is an empty one. */
struct sl_survivors {
	struct sl_map processes; /* By ID. */
	SL_VEC(struct sl_survivor_note) notes;
	uint64_t event_id; /* Of the event that such records come from. */
};

typedef bool sl_pid_test(void *context, uint32_t pid);

/*
 * Note any records, with a mapping's @image or NULL, and then settle, which takes them in order of
 * time. Until then they are borrowed. Both are false when memory runs out.
 */
bool sl_survivors_note(struct sl_survivors *survivors, const struct perf_event_header *record,
		       const struct sl_kept_image *image);
bool sl_survivors_settle(struct sl_survivors *survivors);
/* The record of an exit can be lost. This forgets the host's processes that are gone, if unwanted.
 */
void sl_survivors_check(struct sl_survivors *survivors, sl_pid_test *is_wanted, void *context);
/* Writes records, of time 0, for the kernel and for the wanted processes as they now are. */
enum sl_status sl_survivors_write(const struct sl_survivors *survivors, sl_pid_test *is_wanted,
				  void *context, struct sl_writer *writer, struct sl_error *err);
void sl_survivors_free(struct sl_survivors *survivors);

#endif
