/* What a cursor gives out. */
#ifndef SL_ANALYSIS_CURSOR_ITEM_H
#define SL_ANALYSIS_CURSOR_ITEM_H

#include "base/bits.h"
#include "base/cpuset.h"
#include "capture/capture.h"
#include "decode/stride.h"

enum sl_item_kind {
	SL_ITEM_RANGES,	     /* An unbroken part of one thread's path. */
	SL_ITEM_TRACE_EVENT, /* A break, gap, unknown path, exception or transaction in that path.
			      */
	SL_ITEM_SAMPLE,
	SL_ITEM_SIDE_BAND,
	SL_ITEM_COUNTS, /* How often the selected ranges ran. It follows all other items. */
};

/* Sets of kinds. */
#define SL_ITEMS_PATH	   (SL_BIT(SL_ITEM_RANGES) | SL_BIT(SL_ITEM_TRACE_EVENT))
#define SL_ITEMS_SAMPLES   SL_BIT(SL_ITEM_SAMPLE)
#define SL_ITEMS_SIDE_BAND SL_BIT(SL_ITEM_SIDE_BAND)
#define SL_ITEMS_COUNTS	   SL_BIT(SL_ITEM_COUNTS)

/* From most to least trustworthy. Between two timestamps, time is shared out by instructions. */
enum sl_clock {
	SL_CLOCK_MEASURED,
	SL_CLOCK_MODELLED,  /* On a virtual board. */
	SL_CLOCK_TICKS,	    /* Timestamps of an unknown rate, each tick taken for a nanosecond. */
	SL_CLOCK_ESTIMATED, /* No timestamps: each instruction is taken for a nanosecond. */
	SL_CLOCK_NONE, /* A board with its timing off. Times give the order, and are not shown. */
};

/* The .owner of the decoder's regions and counts. */
enum sl_owner {
	SL_OWNER_SELECTED,
	SL_OWNER_UNSELECTED,
};

/* Who ran, and where. */
struct sl_thread_on_cpu {
	uint32_t thread; /* Its number in the thread table. */
	int32_t cpu;	 /* Or SL_NO_CPU. */
};

/* One address of a sample's call chain, as a place in an image. */
struct sl_sample_frame {
	struct sl_image *image; /* NULL if nothing was mapped there. */
	uint64_t offset;	/* For a caller, inside its call instruction. */
	uint32_t function;
};

/* Trace with its order taken out. */
struct sl_counted_trace {
	/* Only its ranges and edges, and of those only the ones of SL_OWNER_SELECTED. */
	struct sl_trace_counts code;
	/* Instructions by number in the thread table, and by sl_cpu_slot(). */
	SL_VEC(uint64_t) by_thread, by_cpu;
};

struct sl_item {
	enum sl_item_kind kind;
	enum sl_clock clock;
	uint64_t time, end;		/* In nanoseconds. They differ only for ranges. */
	uint64_t weight;		/* Of ranges or a sample: see analysis/input/weight.h. */
	const struct sl_thread *thread; /* NULL if the capture does not say. */
	struct sl_thread_on_cpu who;
	uint32_t stream; /* Of ranges or a trace event. */
	/* Only the path is given if it is not selected, since later stacks depend on it. */
	bool selected;
	bool in_doubt; /* It may not be what its thread did next: see migrations.h. */
	union {
		struct {
			const struct sl_range *ranges; /* There is at least one. */
			size_t range_count;
			/* Of each range, if they are the weight; else NULL. */
			const uint64_t *cycles;
			/* If there are strides they hold the path, and .ranges only its first. */
			const struct sl_placed_stride *strides;
			size_t stride_count;
		};
		struct sl_trace_event event; /* Without its context. */
		struct {
			const struct sl_sample *sample;
			const struct sl_sample_frame *frames; /* sample->depth, innermost first. */
		};
		const struct sl_side_band *side_band;
		struct {
			const struct sl_counted_trace *counts;
			/* The same with cycles for runs and instructions, if they are the weight.
			 */
			const struct sl_counted_trace *cycle_counts;
		};
	};
};

static inline uint64_t sl_item_range_weight(const struct sl_item *item, size_t index)
{
	return item->cycles ? item->cycles[index] : item->ranges[index].instructions;
}

/*
 * Its place in the order. An exception goes with the ranges before it, since what it causes on
 * other CPUs and in the side band must come after it.
 */
static inline uint64_t sl_item_due(const struct sl_item *item)
{
	return item->kind == SL_ITEM_TRACE_EVENT && item->event.kind == SL_TRACE_EXCEPTION
		       ? 0
		       : item->time;
}

/* An index for tables by CPU: its number plus one, or 0 if it is unknown or impossible. */
static inline size_t sl_cpu_slot(int32_t cpu)
{
	return cpu >= 0 && cpu < SL_MAX_CPUS ? (size_t)cpu + 1 : 0;
}

/* The clock of a capture's records. */
static inline enum sl_clock sl_capture_clock(const struct sl_capture *capture)
{
	if (capture->origin.untimed)
		return SL_CLOCK_NONE;
	return capture->origin.board ? SL_CLOCK_MODELLED : SL_CLOCK_MEASURED;
}

static inline const char *sl_clock_name(enum sl_clock clock)
{
	static const char *const names[] = {
		[SL_CLOCK_MEASURED] = "measured",  [SL_CLOCK_MODELLED] = "modelled",
		[SL_CLOCK_TICKS] = "uncalibrated", [SL_CLOCK_ESTIMATED] = "estimated",
		[SL_CLOCK_NONE] = "none",
	};

	return names[clock];
}

#endif
