#include "capture/ini.h"

#include <ctype.h>
#include <dirent.h>
#include <iconv.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/blanks.h"
#include "base/file.h"
#include "base/parse.h"
#include "capture/limits.h"

#define MAX_LINE (64 * SL_KIB)
/* Under one heading, keys beyond this many are not looked for. */
#define MAX_NEIGHBOURS 64

/* The text between a pair of quotes that @value starts with, or NULL. */
static char *unquote(char *value)
{
	static const char *const pairs[][2] = {
		{ "\"", "\"" }, { "'", "'" }, { "\u201c", "\u201d" }, { "\u2018", "\u2019" }
	};

	for (size_t i = 0; i < SL_COUNT(pairs); i++) {
		size_t size = strlen(pairs[i][0]);
		char *end = strncmp(value, pairs[i][0], size) ? NULL
							      : strstr(value + size, pairs[i][1]);

		if (end) {
			*end = '\0';
			return value + size;
		}
	}
	return NULL;
}

/* In a value, a comment must follow a blank, so that a file's name can hold a # or a semicolon. */
static char *bare_value(char *value)
{
	char *start = sl_trim(value), *quoted = unquote(start);

	if (quoted)
		return quoted;
	for (char *at = start; *at; at++) {
		size_t blank = sl_blank_size(at);

		if ((blank || at == start) && (at[blank] == ';' || at[blank] == '#')) {
			*at = '\0';
			break;
		}
	}
	return sl_trim(start);
}

/* Lines that are neither a heading nor an assignment are ignored, as debuggers ignore them. */
static enum sl_status read_line(struct sl_ini *ini, char *line, struct sl_ini_entry *entry,
				struct sl_error *err)
{
	char *equals = strchr(line, '=') ? strchr(line, '=') : strstr(line, ": ");

	if (line[0] == '[') {
		*strchrnul(line, ']') = '\0';
		entry->section = sl_trim(line + 1);
		entry->first = ini->entries.count;
		return SL_OK;
	}
	if (line[0] == ';' || line[0] == '#' || !equals)
		return SL_OK;
	*equals = '\0';
	entry->key = sl_trim(line);
	entry->value = bare_value(equals + 1);
	if (!sl_vec_push(&ini->entries, *entry))
		return sl_fail_memory(err);
	return sl_check_limit(ini->path, ini->entries.count, SL_INI_MAX_SETTINGS, "settings", err);
}

static enum sl_status read_lines(struct sl_ini *ini, struct sl_error *err)
{
	struct sl_ini_entry entry = { .section = "" };

	for (char *line = ini->text.data, *next; line && *line; line = next) {
		char *end = line + strcspn(line, "\r\n");

		next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		entry.line++;
		SL_TRY(sl_check_limit(ini->path, (size_t)(end - line), MAX_LINE, "bytes in a line",
				      err));
		SL_TRY(read_line(ini, sl_trim(line), &entry, err));
	}
	return SL_OK;
}

static void add_utf16(struct sl_buffer *text, const struct sl_file *file)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *in = (char *)file->data, *out, chunk[1024];
	size_t in_left = file->size, out_left;

	if (converter == (iconv_t)-1) {
		text->failed = true;
		return;
	}
	do {
		out = chunk;
		out_left = sizeof(chunk);
		iconv(converter, &in, &in_left, &out, &out_left);
		sl_buffer_add(text, chunk, (size_t)(out - chunk));
	} while (out != chunk);
	iconv_close(converter);
}

static bool starts_with(const struct sl_file *file, const char *mark)
{
	return file->size >= strlen(mark) && memcmp(file->data, mark, strlen(mark)) == 0;
}

static enum sl_status add_text(struct sl_ini *ini, const struct sl_file *file, struct sl_error *err)
{
	SL_TRY(sl_check_limit(ini->path, file->size, SL_INI_MAX_SIZE, "bytes", err));
	if (starts_with(file, "\xff\xfe") || starts_with(file, "\xfe\xff"))
		add_utf16(&ini->text, file);
	else if (starts_with(file, "\xef\xbb\xbf"))
		sl_buffer_add(&ini->text, file->data + 3, file->size - 3);
	else
		sl_buffer_add(&ini->text, file->data, file->size);
	return sl_buffer_check(&ini->text, err);
}

/* Some editors and file systems pad a file with NULs. Anywhere else one would hide the rest. */
static enum sl_status check_text(const struct sl_ini *ini, struct sl_error *err)
{
	for (size_t at = strlen(sl_buffer_text(&ini->text)); at < ini->text.size; at++)
		if (ini->text.data[at])
			return sl_fail(err, SL_E_FORMAT,
				       "%s is damaged, or in an unknown encoding; save it as UTF-8",
				       ini->path);
	return SL_OK;
}

enum sl_status sl_ini_read(const char *path, struct sl_ini *ini, struct sl_error *err)
{
	struct sl_file file;
	enum sl_status status;

	*ini = (struct sl_ini){ .path = strdup(path) };
	if (!ini->path)
		return sl_fail_memory(err);
	SL_TRY(sl_file_map(path, &file, err));
	status = add_text(ini, &file, err);
	sl_file_unmap(&file);
	SL_TRY(status);
	SL_TRY(check_text(ini, err));
	return read_lines(ini, err);
}

void sl_ini_free(struct sl_ini *ini)
{
	sl_vec_free(&ini->entries);
	sl_buffer_free(&ini->text);
	free(ini->path);
	ini->path = NULL;
}

bool sl_ini_is_in(const struct sl_ini_entry *entry, const char *section)
{
	return strcasecmp(entry->section, section) == 0;
}

static const struct sl_ini_entry *find(const struct sl_ini *ini, const char *section,
				       const char *key)
{
	SL_VEC_EACH(entry, &ini->entries)
		if (strcasecmp(entry->key, key) == 0 && sl_ini_is_in(entry, section))
			return entry;
	return NULL;
}

const struct sl_ini_entry *sl_ini_beside(const struct sl_ini *ini, const struct sl_ini_entry *entry,
					 const char *key)
{
	const struct sl_ini_entry *all = ini->entries.items;
	size_t end = SL_MIN(ini->entries.count, entry->first + MAX_NEIGHBOURS);

	for (size_t i = entry->first; i < end && all[i].first == entry->first; i++)
		if (strcasecmp(all[i].key, key) == 0)
			return &all[i];
	return NULL;
}

static const char *text_of(const struct sl_ini_entry *entry, const char *otherwise)
{
	return entry && entry->value[0] ? entry->value : otherwise;
}

const char *sl_ini_text(const struct sl_ini *ini, const char *section, const char *key,
			const char *otherwise)
{
	return text_of(find(ini, section, key), otherwise);
}

const char *sl_ini_text_beside(const struct sl_ini *ini, const struct sl_ini_entry *entry,
			       const char *key, const char *otherwise)
{
	return text_of(sl_ini_beside(ini, entry, key), otherwise);
}

enum sl_status sl_ini_number(const struct sl_ini *ini, const struct sl_ini_entry *entry,
			     uint64_t *number, struct sl_error *err)
{
	struct sl_error why;

	if (!entry || !entry->value[0])
		return SL_OK;
	if (sl_parse_number(entry->value, number, &why) != SL_OK)
		return sl_fail(err, SL_E_FORMAT, "%s, line %u: %s", ini->path, entry->line,
			       why.message);
	/* A debugger shows hexadecimal so, and OpenCSD would take it for octal. */
	if (entry->value[0] == '0' && isdigit((unsigned char)entry->value[1]) && *number > 7)
		return sl_fail(err, SL_E_FORMAT,
			       "%s, line %u: the base of %s is unclear; write 0x%s if it is "
			       "hexadecimal, or leave out the leading zeroes",
			       ini->path, entry->line, entry->value, entry->value);
	return SL_OK;
}

bool sl_ini_take_item(const char **list, struct sl_ini_item *item)
{
	const char *at = sl_skip_blanks(*list), *end = at;

	item->text = at;
	for (; *at && *at != ','; at = sl_skip_blanks(at))
		end = ++at;
	item->size = (size_t)(end - item->text);
	*list = at + (*at == ',');
	return item->size || *at;
}

bool sl_ini_lists(const char *list, const char *name)
{
	const size_t size = strlen(name);
	struct sl_ini_item item;

	while (sl_ini_take_item(&list, &item))
		if (size && item.size == size && strncasecmp(item.text, name, size) == 0)
			return true;
	return false;
}

/* Respells the last part of @path as its folder has it, if that differs only in case. */
static void match_case(char *path)
{
	char *slash = strrchr(path, '/');
	const struct dirent *entry;
	DIR *folder;

	if (!slash || access(path, F_OK) == 0)
		return;
	*slash = '\0';
	folder = opendir(path);
	*slash = '/';
	while (folder && (entry = readdir(folder)))
		if (strcasecmp(entry->d_name, slash + 1) == 0)
			memcpy(slash + 1, entry->d_name, strlen(entry->d_name));
	if (folder)
		closedir(folder);
}

const char *sl_ini_path(const char *folder, const char *name, char path[PATH_MAX])
{
	const char *last = name;
	size_t size = (size_t)snprintf(path, PATH_MAX, "%s", name[0] == '/' ? "" : folder);

	for (const char *part = name; *part && size < PATH_MAX; part += strspn(part, "/\\")) {
		int length = (int)strcspn(part, "/\\");

		if (length)
			size += (size_t)snprintf(path + size, PATH_MAX - size, "/%.*s", length,
						 part);
		match_case(path);
		last = part;
		part += length;
	}
	if (last != name && access(path, F_OK) != 0) {
		char nearby[PATH_MAX];

		if (access(sl_ini_path(folder, last, nearby), F_OK) == 0)
			memcpy(path, nearby, PATH_MAX);
	}
	return path;
}
