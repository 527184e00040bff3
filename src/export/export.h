/* Writing captures in other formats. */
#ifndef SL_EXPORT_EXPORT_H
#define SL_EXPORT_EXPORT_H

#include "analysis/input.h"
#include "arch/topology.h"

struct sl_export {
	const struct sl_input *input;
	const char *output;
	const char *binary; /* For formats that describe one: its name or path. May be NULL. */
	uint64_t gcc;	    /* The release that gcc-afdo is for; 0 for a current one. */
	uint64_t period;    /* For formats that are made of samples: in instructions, or 0. */
	/* For formats that are made from call stacks. Each may be left zero. */
	const char *event; /* Use its samples. */
	const char *source_folder;
	uint64_t max_calls; /* In a timeline. */
	/* A virtual board's devices, which must last until the format has finished; or NULL. */
	const struct sl_topology *(*find_topology)(struct sl_export *request, const char *board);

	bool lost; /* The format sets this if its account has a loss. */
};

/* A format is one of these, in a file of its own, and one row in formats.h. */
struct sl_export_format {
	const char *name;
	const char *summary;
	/* Leaves no output behind if it fails, or if there is nothing to write. */
	enum sl_status (*write)(struct sl_export *request, struct sl_error *err);
};

/* The @index-th format, or NULL. */
const struct sl_export_format *sl_export_format_at(size_t index);
enum sl_status sl_export_format_named(const char *name, const struct sl_export_format **format,
				      struct sl_error *err);
/* For formats that take one capture only. */
enum sl_status sl_export_open_one(const struct sl_export *request, struct sl_capture **capture,
				  struct sl_error *err);

#endif
