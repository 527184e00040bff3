/* Writing captures in other formats. */
#ifndef SL_EXPORT_EXPORT_H
#define SL_EXPORT_EXPORT_H

#include <stdio.h>

#include "analysis/account.h"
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
	/* Finds a virtual board's devices, which must last until the format has finished. */
	enum sl_status (*find_topology)(struct sl_export *request, const char *board,
					const struct sl_topology **topology, struct sl_error *err);

	bool lost; /* The result is incomplete. */
};

struct sl_binary_profile;
struct sl_picture;

/* Errors in writing to @out are left for the stream's owner to find. */
typedef enum sl_status sl_binary_writer(const struct sl_binary_profile *binary,
					const struct sl_export *request, FILE *out,
					struct sl_error *err);
typedef enum sl_status sl_picture_writer(const struct sl_picture *picture, FILE *out,
					 struct sl_error *err);

/*
 * A format is one of these, in a file of its own, and one row in formats.h. It sets one of the
 * three functions, and the fields beside that.
 */
struct sl_export_format {
	const char *name;
	const char *summary;
	bool takes_gcc, takes_period; /* Of the request. */
	bool one_capture;	      /* Several are refused. */

	/* From the exact counts of one binary: see per_binary.h. */
	sl_binary_writer *write_binary;
	const char *extension; /* For the files of a folder. */

	/* From call stacks: see picture.h. */
	sl_picture_writer *draw;
	size_t max_calls; /* The timeline's usual budget; 0 if the format has no timeline. */
	bool has_listings;

	/* Anything else. It leaves no output behind if it fails. */
	enum sl_status (*write)(struct sl_export *request, struct sl_error *err);
};

/* The @index-th format, or NULL. */
const struct sl_export_format *sl_export_format_at(size_t index);
enum sl_status sl_export_format_named(const char *name, const struct sl_export_format **format,
				      struct sl_error *err);
enum sl_status sl_export_write(const struct sl_export_format *format, struct sl_export *request,
			       struct sl_error *err);
/* For a format to call once it has written: warns of what is missing, and sets .lost. */
void sl_export_note_losses(struct sl_export *request, const struct sl_account *account);

#endif
