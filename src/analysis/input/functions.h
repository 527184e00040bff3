/* The function table: functions, numbered as they are met. All zeroes is an empty one. */
#ifndef SL_ANALYSIS_INPUT_FUNCTIONS_H
#define SL_ANALYSIS_INPUT_FUNCTIONS_H

#include "image/builds.h"

#define SL_UNKNOWN "[unknown]"
#define SL_OMITTED "[frames omitted]"
#define SL_INLINED "[inlined]" /* Follows the name of such a function. */

struct sl_function {
	struct sl_image *image;		/* NULL for a label, or outside all mappings. */
	const struct sl_symbol *symbol; /* NULL if inlined, and for what no symbol covers. */
	char *name;			/* Demangled, without parameters; or SL_UNKNOWN. */
	/* What views show: the name, shortened and not, with what tells it apart. See titles.h. */
	char *title, *whole_title; /* Either may be .name itself. */
	/* Only for the entry that stands for all inlined copies of a function: its linkage name. */
	const char *inlined;
	struct sl_source_line
		source; /* Where that is declared; or the line that a label stands for. */
};

struct sl_functions {
	bool by_build; /* Set it first, if copies of one build are to share their functions. */
	SL_VEC(struct sl_function) all; /* By number. */
	struct sl_builds builds;
	struct sl_map by_symbol, by_place_in_build, by_source, by_label;
};

/* Instructions that follow each other. */
struct sl_code_part {
	struct sl_image *image;
	uint64_t offset;
	uint32_t size, instructions;
};

/*
 * The number of the function at @offset in @image, which may be NULL. *@end, unless that is NULL,
 * becomes the offset at which the answer changes.
 */
enum sl_status sl_functions_at(struct sl_functions *functions, struct sl_image *image,
			       uint64_t offset, uint32_t *number, uint64_t *end,
			       struct sl_error *err);
/*
 * Code can fall from one function into the next. This takes the instructions of one function off
 * the front of @code, which must have some.
 */
enum sl_status sl_functions_take(struct sl_functions *functions, struct sl_code_part *code,
				 uint32_t *number, uint32_t *instructions, struct sl_error *err);
/* The number for the copies of @function that are inlined in @image. */
enum sl_status sl_functions_inlined(struct sl_functions *functions, struct sl_image *image,
				    const struct sl_source_function *function, uint32_t *number,
				    struct sl_error *err);
/* Whether that gives @function for @source. Sets *@failed if memory runs out. */
bool sl_function_is_source(const struct sl_function *function,
			   const struct sl_source_function *source, bool *failed);
/* The number of a label that stands for a source line. */
enum sl_status sl_functions_line(struct sl_functions *functions, struct sl_source_line line,
				 uint32_t *number, struct sl_error *err);
/* The number of a name that stands in stacks as a function does, such as a thread's. */
enum sl_status sl_functions_label(struct sl_functions *functions, const char *text,
				  uint32_t *number, struct sl_error *err);
/* After the last capture: moves each function to the image that stands for its build. */
enum sl_status sl_functions_finish(struct sl_functions *functions, struct sl_error *err);
void sl_functions_free(struct sl_functions *functions);

static inline const struct sl_function *sl_function_numbered(const struct sl_functions *functions,
							     uint32_t number)
{
	return &functions->all.items[number];
}

static inline bool sl_function_is_line(const struct sl_function *function)
{
	return !function->image && function->source.file;
}

/* As linked; NULL for a label, and for code that has no name. */
static inline const char *sl_function_linkage_name(const struct sl_function *function)
{
	return function->symbol ? function->symbol->name : function->inlined;
}

/* The ending, such as ".cold" or none, of the part that holds @offset, and how far *@into it that
 * is. */
const char *sl_function_part(const struct sl_function *function, uint64_t offset, uint64_t *into);
/* What follows its title. */
static inline const char *sl_inlined_mark(const struct sl_function *function)
{
	return function->inlined ? " " SL_INLINED : "";
}

/* Whether @text is what a view shows for it, where that is more or less than its name. */
static inline bool sl_function_has_title(const struct sl_function *function, const char *text)
{
	return function->title != function->name &&
	       (strcmp(function->title, text) == 0 || strcmp(function->whole_title, text) == 0);
}

/* By name, image and place. */
int sl_function_compare(const struct sl_function *a, const struct sl_function *b);
/* Never NULL, even if @image is. */
const char *sl_image_name(const struct sl_image *image);

#endif
