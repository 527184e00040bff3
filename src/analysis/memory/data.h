/*
 * Names the data that a sample touched. The first of these that holds its address names it:
 *
 *	a variable of an image, with its field	globals.h, and image/dwarf/types.h
 *	an allocation that a board saw		heap.h, by the call that user_call.h picks
 *	a thread's stack, or another mapping	layout.h
 *
 * Two answers are made of that: memory_profile.h says which data is slow, and sharing.h which cache
 * lines threads fight over. access.h decodes the samples for both.
 */
#ifndef SL_ANALYSIS_MEMORY_DATA_H
#define SL_ANALYSIS_MEMORY_DATA_H

#include "analysis/analysis.h"
#include "analysis/memory/globals.h"
#include "analysis/memory/heap.h"
#include "analysis/memory/user_call.h"
#include "image/dwarf/types.h"

enum sl_datum_kind {
	SL_DATUM_UNKNOWN,
	SL_DATUM_GLOBAL,
	SL_DATUM_HEAP,
	SL_DATUM_STACK,
	SL_DATUM_MAPPING,
};

/* "unknown", "global", "heap", "stack", "mapping" */
const char *sl_datum_kind_name(enum sl_datum_kind kind);

struct sl_datum {
	enum sl_datum_kind kind;
	uint32_t whole;	   /* The variable that it is a field of; else its own number. */
	const char *name;  /* Not yet escaped. */
	const char *image; /* The name of a global's; else NULL. */
	const struct sl_user_call *call; /* That allocated it; may be NULL. */
};

/* Embed it in a consumer. */
struct sl_data {
	SL_VEC(struct sl_datum) all; /* By number. */
	struct sl_map by_name, by_variable, by_field;
	struct sl_buffer name;
	struct sl_analysis *analysis;
	struct sl_globals globals;
	struct sl_user_calls calls;

	/* Of the current capture. */
	const struct sl_capture *capture;
	uint32_t captures;
	struct sl_layout layout;
	struct sl_heap heap;
	struct sl_map by_callers;
	SL_VEC(uint32_t) stacks; /* By a thread's index. */
};

/*
 * What one instruction touched last, which is nearly always what it touches next. Set .opcode, or
 * leave it 0, and leave the rest zero.
 */
struct sl_data_place {
	struct sl_validity validity;
	const struct sl_thread *thread;
	uint32_t capture;
	uint32_t opcode;
	uint32_t datum, whole;
	uint64_t start; /* Of the whole; 0 unless it is a variable or allocation. */
	const struct sl_data_type *type; /* Of a variable; may be NULL. */
	uint64_t field;
	/* Where allocations come and go: what is under them, and the latest that was found. */
	bool is_allocatable;
	uint32_t mapping;
	struct sl_live_allocation *allocation;
};

void sl_data_init(struct sl_data *data, struct sl_analysis *analysis);
/* From a consumer's .begin. If the capture has allocations, it makes the consumer need order. */
enum sl_status sl_data_begin(struct sl_data *data, struct sl_consumer *consumer,
			     const struct sl_capture *capture, struct sl_error *err);
/* Makes @place that of the sample's address. */
enum sl_status sl_data_find(struct sl_data *data, const struct sl_item *item,
			    struct sl_data_place *place, struct sl_error *err);
/* Appends what is at @address in @place: such as "table[3].count", or "+8" in an allocation. */
void sl_data_describe(struct sl_buffer *text, const struct sl_data *data,
		      const struct sl_data_place *place, uint64_t address);
void sl_data_free(struct sl_data *data);

#endif
