/*
 * Stored allocations: what a board saw of how its guests got memory. They are kept in batches, in
 * order of time. Each list of callers is stored once, and then known by its number. docs/formats.md
 * has the encoding.
 */
#ifndef SL_CAPTURE_ALLOCATIONS_H
#define SL_CAPTURE_ALLOCATIONS_H

#include "arch/allocations.h"
#include "capture/capture.h"

/* All zeroes is an empty one. */
struct sl_allocation_writer {
	SL_VEC(struct sl_waiting_allocation) waiting;
	size_t written;	       /* So many of those are in batches. */
	struct sl_map callers; /* Each value is the list's number once it is stored, from 1. */
	uint64_t added, lists;
};

/* They may come in any order. False when memory runs out. */
bool sl_allocations_add(struct sl_allocation_writer *writer,
			const struct sl_allocation *allocation);
/* Fills @batch, which fits a record, with some of those before @until. False if there are none. */
bool sl_allocations_take_batch(struct sl_allocation_writer *writer, uint64_t until,
			       struct sl_buffer *batch);
void sl_allocation_writer_free(struct sl_allocation_writer *writer);

/* Set .capture, and leave the rest zero. */
struct sl_allocation_reader {
	const struct sl_capture *capture;
	size_t batches; /* How many have been begun. */
	struct sl_scanner rest;
	uint64_t time;
	SL_VEC(struct sl_scanner) lists;
	bool failed; /* Memory ran out. */
};

/* Gives the number of its list in place of callers; 0 if it has none. False at the end. */
bool sl_allocations_next(struct sl_allocation_reader *reader, struct sl_allocation *allocation,
			 uint32_t *list);
/* Returns how many the list has. */
uint32_t sl_allocations_callers(const struct sl_allocation_reader *reader, uint32_t list,
				uint64_t callers[SL_MAX_ALLOCATION_CALLERS]);
void sl_allocation_reader_free(struct sl_allocation_reader *reader);

#endif
