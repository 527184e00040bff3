/*
 * Deals one thread's legs out to the programs that its process had in turn: see execs.h.
 *
 * A program begins at an entry point, has an SVC wherever the trace shows a system call, and runs
 * on a CPU only while the switch records have it there, with a leg for each arrival. Each way in
 * which a leg goes against that has a cost. The cheapest assignment that never goes back to an
 * earlier program is chosen.
 */
#ifndef SL_ANALYSIS_CURSOR_LEGS_H
#define SL_ANALYSIS_CURSOR_LEGS_H

#include "image/system.h"

#define SL_MAX_PROGRAMS 16U

struct sl_exec_program {
	uint64_t from, until; /* Inclusive. */
	struct sl_version version;
	bool had_cpu;
};

struct sl_leg {
	uint64_t stretch; /* Its first. */
	uint8_t misfits[SL_MAX_PROGRAMS];
	uint16_t entries; /* A bit for each program at whose entry point it begins. */
	uint8_t system_calls;
	uint8_t program; /* Once it is settled. */
};

/* Fill in the first three fields, and leave the rest zero. */
struct sl_legs {
	struct sl_exec_program programs[SL_MAX_PROGRAMS];
	size_t program_count;
	uint64_t after; /* All of the legs ran after this time. */
	SL_VEC(struct sl_leg) all;
	SL_VEC(uint8_t) expected; /* The program of each leg that the switch records imply. */
	bool settled;
};

/* False when memory runs out. */
bool sl_legs_begin(struct sl_legs *legs, const struct sl_system *system, uint64_t stretch,
		   uint64_t address);
/* The last leg made one, which would return to @address. */
void sl_legs_note_system_call(struct sl_legs *legs, const struct sl_system *system,
			      uint64_t address);
/* In order: the thread had the CPU between these times, and had @moved there from another. */
bool sl_legs_note_stay(struct sl_legs *legs, uint64_t from, uint64_t until, bool moved);
/* Chooses each leg's program, once. False when memory runs out. */
bool sl_legs_settle(struct sl_legs *legs);
/* NULL for a stretch before the first leg. */
const struct sl_exec_program *sl_legs_program(const struct sl_legs *legs, uint64_t stretch);
void sl_legs_free(struct sl_legs *legs);

#endif
