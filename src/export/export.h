/*
 * Writing captures in other formats.
 *
 * A format is one file and one row in formats.h. export.c finds the row, and runs it in one of
 * three ways. For a format that describes one binary, per_binary.c counts the capture and calls it
 * for each binary that is wanted. For one that is made from call stacks, picture.c builds the
 * stacks and calls it once. Any other format reads the input by itself. An output file appears only
 * once it is complete.
 */
#ifndef SL_EXPORT_EXPORT_H
#define SL_EXPORT_EXPORT_H

#include <stdio.h>

#include "analysis/input/statement.h"
#include "arch/topology.h"

#define SL_AUTOFDO_VERSION(major, minor) ((major) << 16 | (minor))

struct sl_export {
	const struct sl_input *input;
	const char *output;
	const char *binary; /* For formats that describe one: its name or path. May be NULL. */
	uint32_t gcc; /* The release that gcc-afdo is for; 0 for the one that built the binary. */
	uint32_t autofdo;   /* The SL_AUTOFDO_VERSION() that autofdo is for; 0 for a current one. */
	bool allow_missing; /* It may lack hot functions, or code that is out of reach. */
	uint64_t period;    /* For formats that are made of samples: in instructions, or 0. */
	/* For formats that are made from call stacks. Each may be left zero. */
	const char *event; /* Use its samples. */
	const char *source_folder;
	bool with_arguments;  /* In the title. */
	uint64_t max_calls;   /* In a timeline. */
	const char *baseline; /* A capture to compare with. */
	/* Finds a virtual board's devices, which must last until the format has finished. */
	enum sl_status (*find_topology)(struct sl_export *request, const char *board,
					const struct sl_topology **topology, struct sl_error *err);

	bool lost; /* The result is incomplete. */

	/* All of them, and then NULL. sl_export_write() sets it. */
	const struct sl_export_format *const *formats;
	const char *replaces; /* It sets this too, to the format's .read_as. */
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
	/* Of a format that is text: a regular expression that its first 4 KiB fit, and no source.
	 */
	const char *text_start;
	const char *read_as; /* Of a format that is a capture in one file: its name as such. */
	bool takes_gcc, takes_autofdo, takes_period, takes_allow_missing; /* Of the request. */
	bool takes_event, takes_baseline; /* One that is drawn always takes an event. */
	bool one_capture;		  /* Several are refused. */

	/* From the exact counts of one binary: see per_binary.h. */
	sl_binary_writer *write_binary;
	bool takes_estimates;  /* Branch stacks will do in place of those. */
	const char *extension; /* For the files of a folder. */

	/* From call stacks: see picture.h. */
	sl_picture_writer *draw;
	size_t max_calls; /* The timeline's usual budget; 0 if the format has no timeline. */
	bool has_title, has_listings;
	bool has_lines; /* Its tree has nodes for source lines. */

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
static inline void sl_export_note_losses(struct sl_export *request,
					 const struct sl_account *account)
{
	sl_statement_warn(account, request->input->log);
	request->lost = sl_account_has_loss(account);
}

#endif
