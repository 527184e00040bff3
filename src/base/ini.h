/*
 * .ini files, as tools write them and people edit them: UTF-8 or UTF-16, with any line ending, with
 * comments, quotes and blanks. Names are matched without regard to case.
 */
#ifndef SL_BASE_INI_H
#define SL_BASE_INI_H

#include <limits.h>

#include "base/buffer.h"
#include "base/inputs.h"
#include "base/map.h"
#include "base/vec.h"

#define SL_INI_MAX_SIZE	    (4 * SL_MIB)
#define SL_INI_MAX_SETTINGS 100000

struct sl_ini_entry {
	const char *section;
	const char *key, *value;
	unsigned int line;
	size_t first; /* The index of the first entry under its heading. */
};

struct sl_ini {
	char *path;
	struct sl_buffer text;
	struct sl_map sections; /* Holds their names. */
	SL_VEC(struct sl_ini_entry) entries;
};

/* Free @ini even if this fails. */
enum sl_status sl_ini_read(struct sl_inputs *inputs, const char *path, struct sl_ini *ini,
			   struct sl_error *err);
/* The same for what is in memory. Messages call it @path. */
enum sl_status sl_ini_parse(const struct sl_file *file, const char *path, struct sl_ini *ini,
			    struct sl_error *err);
void sl_ini_free(struct sl_ini *ini);

bool sl_ini_is_in(const struct sl_ini_entry *entry, const char *section);
/* The value of the first entry of that name. */
const char *sl_ini_text(const struct sl_ini *ini, const char *section, const char *key,
			const char *otherwise);
/* The same under the heading that @entry is under, even if another heading has the same name. */
const struct sl_ini_entry *sl_ini_beside(const struct sl_ini *ini, const struct sl_ini_entry *entry,
					 const char *key);
const char *sl_ini_text_beside(const struct sl_ini *ini, const struct sl_ini_entry *entry,
			       const char *key, const char *otherwise);
/* Leaves *@number alone if @entry is NULL or has no value. */
enum sl_status sl_ini_number(const struct sl_ini *ini, const struct sl_ini_entry *entry,
			     uint64_t *number, struct sl_error *err);

struct sl_ini_item {
	const char *text;
	size_t size;
};

/* Steps over the next item of a value that is a list, with commas. False at its end. */
bool sl_ini_take_item(const char **list, struct sl_ini_item *item);
bool sl_ini_lists(const char *list, const char *name);

/*
 * Fills in and returns the @path of a file that a value names. The name may come from Windows, or
 * from a machine where the folder was somewhere else.
 */
const char *sl_ini_path(const char *folder, const char *name, char path[PATH_MAX]);

#endif
