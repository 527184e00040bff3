/* A function's source and disassembly with counts, as rows for a terminal or a page to show. */
#ifndef SL_ANALYSIS_SOURCE_LISTING_H
#define SL_ANALYSIS_SOURCE_LISTING_H

#include "analysis/input/functions.h"
#include "analysis/profile/hits.h"
#include "analysis/source/frames.h"
#include "image/disassembler.h"
#include "image/source.h"

enum sl_row_kind {
	SL_ROW_CODE,
	SL_ROW_CAPTION,
	SL_ROW_CONTEXT, /* A source line that has no instructions. */
};

struct sl_row {
	enum sl_row_kind kind;
	struct sl_cost cost;  /* For a source line, the sum over its instructions. */
	struct sl_cost total; /* Of a source line: with what was inlined into it. */
	struct sl_columns columns, total_columns; /* The same two, for each event. */
	uint64_t place;				  /* A line number, or an address as linked. */
	uint64_t offset;			  /* Of an instruction, in its image. */
	char *text;				  /* Not yet escaped. */
	char *aside; /* Such as how often a branch was taken; may be NULL. */
};

typedef SL_VEC(struct sl_row) sl_rows;

struct sl_listing {
	sl_rows source; /* Empty without debug information, or the files that it names. */
	sl_rows assembly;
	bool has_inlining; /* Some line's total is more than its own cost. */
};

/* What listings are made with. Set what is wanted of the first three, and leave the rest zero. */
struct sl_lister {
	struct sl_sources sources;
	bool no_inline; /* Inlined code counts as the line that it was inlined into. */
	bool all_lines; /* Otherwise inlined lines of libraries are listed only if they are hot. */
	struct sl_disassembler *disassembler;
	unsigned int machine;	 /* That the disassembler was last wanted for. */
	struct sl_error problem; /* Why there is none. */
};

bool sl_listing_has_code(const struct sl_function *function);
/* @function must have a symbol. The caller frees @listing, also after a failure. */
enum sl_status sl_listing_make(struct sl_lister *lister, const struct sl_function *function,
			       const struct sl_hits *hits, struct sl_listing *listing,
			       struct sl_error *err);
/* The same for an inlined @function: its instructions in the @count @hosts, and their lines. */
enum sl_status sl_listing_make_inlined(struct sl_lister *lister, const struct sl_function *function,
				       const struct sl_symbol *const *hosts, size_t count,
				       const struct sl_hits *hits, struct sl_listing *listing,
				       struct sl_error *err);
void sl_listing_free(struct sl_listing *listing);
/*
 * Whether the source at @path is there, but out of reach. Then the caller says @why, in place of
 * the usual warning. @folder may be NULL.
 */
bool sl_listing_take_withheld(const struct sl_image *image, const char *path, const char *folder,
			      struct sl_error *why);

/* The instruction that starts @size bytes of code, which lie at @offset in @image. */
struct sl_instruction_text sl_lister_instruction(struct sl_lister *lister, struct sl_image *image,
						 uint64_t offset, const uint8_t *bytes,
						 size_t size);
/* Fails if a shortage has cost any source text, or the disassembler. */
enum sl_status sl_lister_check(const struct sl_lister *lister, struct sl_error *err);
void sl_lister_free(struct sl_lister *lister);

#endif
