/*
 * A sheet: all that the page shows of a capture by one weight. sheet.c reads it and names its
 * functions and threads, and each other file writes one part.
 */
#ifndef SL_EXPORT_HTML_SHEET_H
#define SL_EXPORT_HTML_SHEET_H

#include "analysis/queries/examples.h"
#include "analysis/queries/windows.h"
#include "analysis/source/listing.h"
#include "analysis/stacks/intervals.h"
#include "export/html/page.h"
#include "export/picture.h"

enum sl_sheet_part {
	SL_SHEET_TIMELINE = 1 << 0,
	SL_SHEET_EXAMPLES = 1 << 1,
	SL_SHEET_HITS = 1 << 2,	    /* For listings. */
	SL_SHEET_PATH = 1 << 3,	    /* Each instruction, if there are few. */
	SL_SHEET_ACCESSES = 1 << 4, /* Whether there are any. */
};

struct sl_timed_range {
	struct sl_code_part code;
	const uint8_t *bytes;
	uint32_t thread;
	double time, length; /* From the sheet's origin. */
};

struct sl_sheet {
	struct sl_export request;
	struct sl_input input;
	struct sl_picture picture;
	struct sl_intervals intervals;
	struct sl_examples examples;
	struct sl_trace_windows windows;
	struct sl_observer path_observer;
	SL_VEC(struct sl_timed_range) path;
	uint64_t path_instructions;
	struct sl_consumer access_finder;
	bool has_accesses; /* Some sample is of a load or a store. */
	sl_tallies ranked; /* The functions, by self. */

	struct sl_page *page; /* Where its parts go. */
	/* Set this for a sheet that is a part of another, and has its numbers and origin. */
	const struct sl_sheet *whole;
	uint64_t origin; /* The page's times count from here. */

	/*
	 * The page numbers only what it refers to, so it names nothing that was not selected. The
	 * first two lists go from its numbers to the analysis's, and the others back, plus one.
	 */
	SL_VEC(uint32_t) functions, threads, function_numbers, thread_numbers;
	struct sl_map by_identity, by_title; /* The page's numbers, plus one. */
	size_t unlisted, shortened;
	bool failed; /* Memory ran out. */
};

/*
 * Makes a sheet that is ready for sl_sheet_read(). Until then, its input may be changed. @parts
 * has bits of enum sl_sheet_part. The caller frees *@made, also after a failure.
 */
enum sl_status sl_sheet_new(const struct sl_export *request, const char *event, unsigned int parts,
			    struct sl_sheet **made, struct sl_error *err);
/* See sl_picture_read(). */
enum sl_status sl_sheet_read(struct sl_sheet *sheet, const struct sl_sheet *earlier,
			     struct sl_error *err);
/* Accepts NULL. */
void sl_sheet_free(struct sl_sheet *sheet);

/* The page's numbers for those of the analysis. */
uint32_t sl_sheet_number(struct sl_sheet *sheet, uint32_t function);
uint32_t sl_sheet_thread(struct sl_sheet *sheet, uint32_t thread);
/* The page's number for a function of another analysis of the capture; -1 if it has none. */
int64_t sl_sheet_find(const struct sl_sheet *sheet, const struct sl_function *function);

void sl_sheet_put_tree(struct sl_sheet *sheet);
void sl_sheet_put_timeline(struct sl_sheet *sheet);
void sl_sheet_put_lengths(struct sl_sheet *sheet);
enum sl_status sl_sheet_put_path(struct sl_sheet *sheet, struct sl_lister *lister,
				 struct sl_error *err);
/* Of the page's function @number, in the analysis of the whole sheet. */
enum sl_status sl_sheet_put_listing(struct sl_sheet *sheet, struct sl_lister *lister,
				    uint32_t number, struct sl_error *err);
/* As many as fit in @bytes, the costliest first. */
enum sl_status sl_sheet_put_listings(struct sl_sheet *sheet, struct sl_lister *lister, size_t bytes,
				     struct sl_error *err);
void sl_sheet_put_top_down(struct sl_sheet *sheet);
/* These two are the same for every weight. */
enum sl_status sl_sheet_put_memory(struct sl_sheet *sheet, struct sl_error *err);
enum sl_status sl_sheet_put_devices(struct sl_sheet *sheet, struct sl_export *request,
				    struct sl_error *err);
/* These two come last, in this order. */
void sl_sheet_put_names(struct sl_sheet *sheet);
void sl_sheet_put_summary(struct sl_sheet *sheet);

static inline const struct sl_function *sl_sheet_function(const struct sl_sheet *sheet,
							  uint32_t function)
{
	return sl_function_numbered(&sheet->picture.analysis.functions, function);
}

static inline uint64_t sl_sheet_time(const struct sl_sheet *sheet, uint64_t time)
{
	return time - SL_MIN(time, sheet->origin);
}

#endif
