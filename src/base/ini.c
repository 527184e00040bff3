#include "base/ini.h"

#include <ctype.h>
#include <dirent.h>
#include <ini.h>
#include <stdio.h>
#include <strings.h>
#include <uniconv.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

#include "base/bits.h"
#include "base/blanks.h"
#include "base/bytes.h"
#include "base/file.h"
#include "base/limit.h"
#include "base/parse.h"

#define MAX_LINE    (64 * SL_KIB)
#define MAX_HEADING 49	/* inih cuts a longer one short. */
#define MAX_KEY	    190 /* inih reads 200 bytes of a line. */
/* Under one heading, keys beyond this many are not looked for. */
#define MAX_NEIGHBOURS 64

/*
 * inih's options are globals, which belong to the whole process, so they keep their defaults. It
 * is given each line without its indent, which would make it continue the line before.
 */
struct parser {
	struct sl_ini *ini;
	char *line, *next_line; /* In the file's text. */
	const char *copy;	/* inih's copy of the start of .line. */
	struct sl_ini_entry entry;
	enum sl_status status;
	struct sl_error *err;
};

static enum sl_status check_line(const struct parser *parser, const char *line)
{
	const char *path = parser->ini->path, *equals = strchr(line, '=');

	SL_TRY(sl_check_limit(path, strlen(line), MAX_LINE, "bytes in a line", parser->err));
	if (line[0] == '[' && !strchr(line, ']'))
		return sl_fail(parser->err, SL_E_FORMAT,
			       "%s, line %u: the heading has no end; add a ]", path,
			       parser->entry.line);
	if (line[0] == '[')
		return sl_check_limit(path, strcspn(line + 1, "]"), MAX_HEADING,
				      "bytes in a heading", parser->err);
	if (equals && line[0] != ';' && line[0] != '#')
		return sl_check_limit(path, (size_t)(equals - line), MAX_KEY, "bytes in a key",
				      parser->err);
	return SL_OK;
}

static char *give_line(char *copy, int size, void *user)
{
	struct parser *parser = user;
	char *line = parser->next_line, *end = line + strcspn(line, "\r\n");

	if (!*line || parser->status != SL_OK)
		return NULL;
	parser->next_line = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	parser->line = line = sl_trim(line);
	parser->copy = copy;
	parser->entry.line++;
	parser->status = check_line(parser, line);
	if (parser->status != SL_OK)
		return NULL;
	if (line[0] == '[')
		parser->entry.first = parser->ini->entries.count;
	snprintf(copy, (size_t)size, "%.*s\n", size - 2, line);
	/* inih would end a key such as TRCIDR0(id:0x78) at its colon. */
	for (char *at = copy, *equals = strchr(copy, '='); line[0] != '[' && equals && at < equals;
	     at++)
		if (*at == ':')
			*at = '_';
	return copy;
}

/* The size of the quotation mark that @text starts with, or 0. */
static size_t quote_size(const char *text)
{
	ucs4_t code;
	int size = u8_strmbtouc(&code, (const uint8_t *)text);

	return size > 0 && uc_is_property_quotation_mark(code) ? (size_t)size : 0;
}

/* A comment must follow a blank or a quote, so that a file's name can hold a # or a semicolon. */
static bool ends_value(const char *text)
{
	return strchr(";#", *sl_skip_blanks(text));
}

static char *bare_value(char *value)
{
	const size_t quote = quote_size(value);
	char *at;

	for (at = value + quote; quote && *at; at++) {
		if (quote_size(at) && ends_value(at + quote_size(at))) {
			*at = '\0';
			return value + quote;
		}
	}
	for (at = value; *at && !((at == value || sl_blank_size(at)) && ends_value(at)); at++)
		;
	*at = '\0';
	return value;
}

/* The key and the value are taken from the file's text, as inih's copy may lack the line's end. */
static int add_setting(void *user, const char *section, const char *key, const char *value)
{
	struct parser *parser = user;
	struct sl_ini *ini = parser->ini;
	char name[MAX_HEADING + 1];
	const struct sl_map_entry *heading;

	snprintf(name, sizeof(name), "%s", section);
	heading = sl_map_insert_key(&ini->sections, sl_text_key(sl_trim(name)));
	parser->entry.value = bare_value(sl_trim(parser->line + (value - parser->copy)));
	parser->line[strlen(key)] = '\0';
	parser->entry.key = sl_trim(parser->line);
	parser->entry.section = heading ? heading->bytes : NULL;
	if (!heading || !sl_vec_push(&ini->entries, parser->entry))
		parser->status = sl_fail_memory(parser->err);
	else
		parser->status = sl_check_limit(ini->path, ini->entries.count, SL_INI_MAX_SETTINGS,
						"settings", parser->err);
	return true;
}

static enum sl_status parse(struct sl_ini *ini, struct sl_error *err)
{
	struct parser parser = { .ini = ini, .next_line = ini->text.data, .err = err };

	/* Its errors are lines that are no heading and no setting, which debuggers ignore too. */
	if (ini->text.size)
		ini_parse_stream(give_line, &parser, add_setting, &parser);
	return parser.status;
}

/* Text that starts with UTF-16's byte order mark is converted. Any other is kept as it is. */
static enum sl_status add_text(struct sl_ini *ini, const struct sl_file *file, struct sl_error *err)
{
	const uint16_t mark = file->size >= 2 ? sl_load16(file->data) : 0;
	size_t size = 0;
	uint8_t *text;

	SL_TRY(sl_check_limit(ini->path, file->size, SL_INI_MAX_SIZE, "bytes", err));
	if (mark != 0xfeff && mark != 0xfffe) {
		sl_buffer_add(&ini->text, file->data, file->size);
		return sl_buffer_check(&ini->text, err);
	}
	text = u8_conv_from_encoding("UTF-16", iconveh_question_mark, (const char *)file->data,
				     file->size, NULL, NULL, &size);
	if (!text)
		return sl_fail_errno(err, "cannot convert %s from UTF-16", ini->path);
	sl_buffer_add(&ini->text, text, size);
	free(text);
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

enum sl_status sl_ini_parse(const struct sl_file *file, const char *path, struct sl_ini *ini,
			    struct sl_error *err)
{
	*ini = (struct sl_ini){ .path = strdup(path) };
	if (!ini->path)
		return sl_fail_memory(err);
	SL_TRY(add_text(ini, file, err));
	SL_TRY(check_text(ini, err));
	return parse(ini, err);
}

enum sl_status sl_ini_read(struct sl_inputs *inputs, const char *path, struct sl_ini *ini,
			   struct sl_error *err)
{
	struct sl_file file;
	enum sl_status status;

	*ini = (struct sl_ini){ 0 };
	SL_TRY(sl_inputs_map(inputs, path, &file, err));
	status = sl_ini_parse(&file, path, ini, err);
	sl_file_unmap(&file);
	return status;
}

void sl_ini_free(struct sl_ini *ini)
{
	sl_vec_free(&ini->entries);
	sl_map_free(&ini->sections);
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
	if (last != name && !sl_path_is_inside(path, folder)) {
		char nearby[PATH_MAX];

		if (access(sl_ini_path(folder, last, nearby), F_OK) == 0)
			memcpy(path, nearby, PATH_MAX);
	}
	return path;
}
