/*
 * Fault injection. Each run makes one call fail, and a ledger that the runs share decides which:
 *the first with a function on its stack that no failure of that kind has come back through yet,
 *from that place. So a few hundred runs try every path by which an error can travel.
 *
 *	FAULT_LEDGER		a file, empty at first
 *	FAULT_RUN		a number that is new for each run; without one, nothing fails
 *	FAULT_LOG		gets the call's name and its stack, as offsets for addr2line
 *	FAULT_EVERY_STACK	if not empty, every distinct stack fails once, which takes longer
 */
#ifndef SL_TESTS_FAULTS_H
#define SL_TESTS_FAULTS_H

#include <stdatomic.h>
#include <stdbool.h>

enum fault_kind {
	MEMORY,
	SYSTEM
};

bool is_doomed(enum fault_kind kind, const char *call);
/* If the run has ended in an error, its fault has come back through its whole stack. */
void note_outcome(bool is_error);

/* Mappings and shared memory that have been made and not undone. */
extern atomic_int live_mappings;

#endif
