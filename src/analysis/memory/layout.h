/* The mappings of data that each process had at each time, and which of them were stacks. */
#ifndef SL_ANALYSIS_MEMORY_LAYOUT_H
#define SL_ANALYSIS_MEMORY_LAYOUT_H

#include "capture/capture.h"

struct sl_layout_mapping {
	struct sl_data_mapping is;
	size_t order;
	const struct sl_thread *stack_of; /* May be NULL. */
	uint32_t datum;			  /* For the user. It starts as 0. */
};

/* All zeroes is an empty one. */
struct sl_layout {
	SL_VEC(struct sl_layout_mapping) mappings; /* In order of time. */
	struct sl_address_spaces spaces;
	struct sl_map processes;
	struct sl_map next_stacks; /* By thread ID: what it has made ready for a new thread. */
	struct sl_map ends;	   /* When each thread ended. */
};

/* Addresses and times for which an answer holds. The ends are exclusive. */
struct sl_validity {
	uint64_t start, end;
	uint64_t from, until;
};

static inline void sl_validity_narrow(struct sl_validity *validity, uint64_t start, uint64_t end)
{
	validity->start = SL_MAX(validity->start, start);
	validity->end = SL_MIN(validity->end, end);
}

static inline void sl_validity_shorten(struct sl_validity *validity, uint64_t from, uint64_t until)
{
	validity->from = SL_MAX(validity->from, from);
	validity->until = SL_MIN(validity->until, until);
}

/* False when memory runs out. */
bool sl_layout_build(struct sl_layout *layout, const struct sl_capture *capture);
/* NULL if nothing is known to be there. Cuts @validity down either way. */
struct sl_layout_mapping *sl_layout_find(const struct sl_layout *layout,
					 const struct sl_process *process, uint64_t time,
					 uint64_t address, struct sl_validity *validity);
/* SL_END_OF_TIME if it did not. */
uint64_t sl_layout_end_of(const struct sl_layout *layout, const struct sl_thread *thread);
/* Leaves it empty. */
void sl_layout_free(struct sl_layout *layout);

/* The process of a record; NULL if the capture has none of that ID. */
const struct sl_process *sl_process_of(const struct sl_system *system, int32_t pid, int32_t tid,
				       uint64_t time);

#endif
