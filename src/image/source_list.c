#include "image/source_list.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/bits.h"

/*
 * The list has a line of "DIGEST PATH" for each text that the build is known to have come from, and
 * a mark for how each file was first seen: see mark_of().
 */
#define ROLE "sources"

/* The program waits meanwhile, so a very large one goes by times alone. */
#define MAX_LINE_TABLES (8 * SL_MIB)
#define MAX_FILE_SIZE	(16 * SL_MIB)

struct lister {
	struct timespec built;
	const char *program;
	struct sl_buffer list;
	struct sl_map seen;
};

static void read_list(const struct sl_build_id *build, struct sl_buffer *list)
{
	const struct sl_build_id digest = sl_store_follow(build, ROLE);
	char path[SL_STORE_PATH_MAX];

	if (digest.size && sl_store_find(&digest, path) && sl_file_read(path, list, NULL) != SL_OK)
		sl_buffer_clear(list);
}

/* With no @text, whether it has any line for @path. */
static bool has_line(const struct sl_buffer *list, const char *path, const struct sl_file *text)
{
	const struct sl_build_id digest =
		text ? sl_build_id_of_contents(text->data, text->size) : (struct sl_build_id){ 0 };
	char line[PATH_MAX + sizeof(struct sl_build_id_text) + 2];

	snprintf(line, sizeof(line), "%s %s\n", sl_build_id_hex(&digest).text, path);
	return strstr(sl_buffer_text(list), line) != NULL;
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Where the comment, the literal or else the byte at @at ends. @text ends with a NUL. */
static size_t end_of_piece(const struct sl_buffer *text, size_t at, bool *is_blank)
{
	const char *start = text->data + at, *end = start + 1;

	*is_blank = isspace((uint8_t)*start) || (*start == '/' && (*end == '/' || *end == '*'));
	if (*start == '/' && *end == '/')
		return at + strcspn(start, "\n");
	if (*start == '/' && *end == '*') {
		end = strstr(start + 2, "*/");
		*is_blank = end != NULL;
		return end ? (size_t)(end + 2 - text->data) : text->size;
	}
	if (*start == '"' || *start == '\'') {
		while (*end && *end != '\n' && *end != *start)
			end += *end == '\\' && end[1] ? 2 : 1;
		end += *end == *start;
	}
	return (size_t)(end - text->data);
}

/* Adds @text without its comments and spacing, but with each word still on its line. */
static void add_code(struct sl_buffer *code, const struct sl_buffer *text)
{
	size_t lines = 0;
	bool is_blank, apart = false;

	for (size_t at = 0, end; at < text->size; at = end) {
		end = end_of_piece(text, at, &is_blank);
		if (is_blank) {
			for (size_t i = at; i < end; i++)
				lines += text->data[i] == '\n';
		} else {
			if (apart)
				sl_buffer_printf(code, " %zu ", lines);
			sl_buffer_add(code, text->data + at, end - at);
		}
		apart = is_blank;
	}
}

struct mark {
	char line[sizeof(struct sl_build_id_text) + 16]; /* Empty if memory ran out. */
};

/*
 * A line that states something of @path. "code" is of its @text. "newer" says that it was newer
 * than the program, and with @program, where that was.
 */
static struct mark mark_of(const char *kind, const char *path, const char *program,
			   const struct sl_buffer *text)
{
	struct sl_buffer about = { 0 };
	struct mark mark = { "" };
	struct sl_build_id digest;

	sl_buffer_printf(&about, "%s\n%s\n", path, program ? program : "");
	if (text)
		add_code(&about, text);
	if (!about.failed) {
		digest = sl_build_id_of_contents(about.data, about.size);
		snprintf(mark.line, sizeof(mark.line), "%s:%s\n", kind,
			 sl_build_id_hex(&digest).text);
	}
	sl_buffer_free(&about);
	return mark;
}

static bool has_mark(const struct sl_buffer *list, struct mark mark)
{
	return *mark.line && strstr(sl_buffer_text(list), mark.line);
}

static void note_newer(struct lister *lister, const char *path)
{
	const struct mark mark = mark_of("newer", path, NULL, NULL);

	if (!has_line(&lister->list, path, NULL) && !has_mark(&lister->list, mark))
		sl_buffer_printf(&lister->list, "%s%s", mark.line,
				 mark_of("newer", path, lister->program, NULL).line);
}

/*
 * A copy of a program has a new time, just as a rebuild has. So what was first seen stands, and a
 * later text joins it only if it has the same code. A file that was newer than the program has no
 * first text, and a copy of the program elsewhere does not give it one.
 */
static void note_text(struct lister *lister, const char *path, const struct sl_buffer *text)
{
	const struct sl_file file = { (const uint8_t *)text->data, text->size };
	struct sl_buffer *list = &lister->list;
	struct sl_build_id digest;
	struct mark code;

	if (has_line(list, path, &file))
		return;
	code = mark_of("code", path, NULL, text);
	if (!has_line(list, path, NULL)) {
		if (has_mark(list, mark_of("newer", path, NULL, NULL)) &&
		    !has_mark(list, mark_of("newer", path, lister->program, NULL)))
			return;
		sl_buffer_printf(list, "%s", code.line);
	} else if (!has_mark(list, code)) {
		return;
	}
	digest = sl_build_id_of_contents(file.data, file.size);
	sl_buffer_printf(list, "%s %s\n", sl_build_id_hex(&digest).text, path);
}

/* The system's headers are many, and a package gives them times that hold. */
static void list_file(void *context, const char *path)
{
	struct lister *lister = context;
	struct sl_map_entry *seen = sl_map_insert_key(&lister->seen, sl_text_key(path));
	struct sl_buffer text = { 0 };
	struct stat info;

	if (!seen || seen->value++ || path[0] != '/' || strchr(path, '\n') ||
	    (strncmp(path, "/usr/", strlen("/usr/")) == 0 && strstr(path, "/include/")) ||
	    stat(path, &info) != 0 || !info.st_size || (uint64_t)info.st_size > MAX_FILE_SIZE)
		return;
	/* The time is taken last, in case the file is being edited. */
	if (sl_file_read(path, &text, NULL) == SL_OK && text.size && stat(path, &info) == 0) {
		if (is_later(info.st_mtim, lister->built))
			note_newer(lister, path);
		else
			note_text(lister, path, &text);
	}
	sl_buffer_free(&text);
}

/* A distribution's debug files name source that is not on this machine. */
bool sl_source_list_wants(const struct sl_image *image)
{
	const struct sl_elf *elf = image->debug ? image->debug : image->elf;
	GElf_Shdr header;

	return sl_elf_section(elf, ".debug_line", &header) && header.sh_size <= MAX_LINE_TABLES &&
	       !strstr(elf->path, "/usr/lib/debug/");
}

/* An edit to a comment can leave the build as it was, so each time of building is looked at. */
static struct sl_build_id occasion_of(const struct sl_build_id *digest, struct timespec built)
{
	char text[96];

	snprintf(text, sizeof(text), "%s %lld.%ld", sl_build_id_hex(digest).text,
		 (long long)built.tv_sec, built.tv_nsec);
	return sl_build_id_of_contents(text, strlen(text));
}

bool sl_source_list_is_due(const struct sl_build_id *digest, struct timespec built)
{
	const struct sl_build_id occasion = occasion_of(digest, built);
	const struct sl_build_id list = sl_store_follow(&occasion, ROLE);
	char path[SL_STORE_PATH_MAX];

	return !list.size || !sl_store_find(&list, path);
}

/* An image that has no list links to itself. */
void sl_source_list_keep(struct sl_store *store, const struct sl_image *image,
			 const struct sl_build_id *digest, struct timespec built)
{
	const struct sl_build_id *build =
		image->elf->build_id.size ? &image->elf->build_id : digest;
	const struct sl_build_id occasion = occasion_of(digest, built);
	struct lister lister = { .built = built, .program = image->is.path };
	struct sl_build_id kept = *digest;
	char name[PATH_MAX];

	read_list(build, &lister.list);
	if (image->dwarf && sl_source_list_wants(image))
		sl_dwarf_list_files(image->dwarf, list_file, &lister);
	if (lister.list.size && !lister.list.failed) {
		snprintf(name, sizeof(name), "the digests of the source of %.4000s",
			 image->is.path);
		kept = sl_store_keep_bytes(
			store, name,
			(struct sl_file){ (const uint8_t *)lister.list.data, lister.list.size });
		sl_store_link(store, build, ROLE, &kept);
	}
	sl_store_link(store, &occasion, ROLE, &kept);
	sl_buffer_free(&lister.list);
	sl_map_free(&lister.seen);
}

bool sl_source_list_compare(const struct sl_build_id *build, const char *path, struct sl_file text,
			    bool *same)
{
	struct sl_buffer list = { 0 };
	bool known;

	read_list(build, &list);
	known = has_line(&list, path, NULL);
	*same = known && has_line(&list, path, &text);
	sl_buffer_free(&list);
	return known;
}

bool sl_source_list_saw_newer(const struct sl_build_id *build, const char *path)
{
	struct sl_buffer list = { 0 };
	bool newer;

	read_list(build, &list);
	newer = has_mark(&list, mark_of("newer", path, NULL, NULL));
	sl_buffer_free(&list);
	return newer;
}
