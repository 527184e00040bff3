#include "vm/naming.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "image/name_list.h"

#define COPY_END "\n.\n"

/* Where the copy that begins at @start ends, or 0 if it does not. */
static size_t end_of_copy(const struct sl_file *names, size_t start)
{
	const size_t from = start - (start > 0); /* An empty copy shares a newline with the last. */
	const uint8_t *end = from < names->size ? memmem(names->data + from, names->size - from,
							 COPY_END, strlen(COPY_END))
						: NULL;

	return end ? (size_t)(end - names->data) + strlen(COPY_END) : 0;
}

/* With no memory for the symbols, the addresses stay as they are. */
static void read_copy_after(struct sl_vm_naming *naming, uint64_t size)
{
	const size_t before = naming->end;

	if (size < naming->start)
		naming->start = naming->end = 0;
	for (size_t end; naming->end <= size && (end = end_of_copy(&naming->names, naming->end));) {
		naming->start = naming->end;
		naming->end = end;
	}
	if (naming->end != before) {
		const struct sl_file copy = { naming->names.data + naming->start,
					      naming->end - naming->start };

		sl_symbols_free(&naming->symbols);
		naming->symbols = (struct sl_symbols){ 0 };
		if (sl_read_kallsyms(&naming->symbols, &copy, "*", 0, NULL) != SL_OK)
			naming->symbols.functions.count = 0;
	}
}

void sl_vm_name_line(struct sl_vm_naming *naming, const char *line, struct sl_buffer *named)
{
	const char *blank = strrchr(line, ' '), *place = blank ? blank + 1 : line;
	const struct sl_symbol *function;
	char *rest;
	const uint64_t address = strtoull(place, &rest, 16);

	if (*rest != '/') {
		sl_buffer_printf(named, "%s", line);
		return;
	}
	read_copy_after(naming, strtoull(rest + 1, NULL, 10));
	function = sl_symbols_at(&naming->symbols, address);
	sl_buffer_add(named, line, (size_t)(place - line));
	if (function)
		sl_buffer_printf(named, "%s+0x%" PRIx64, function->name,
				 address - function->offset);
	else
		sl_buffer_printf(named, "0x%" PRIx64, address);
}

static void copy_lines(struct sl_vm_naming *naming, FILE *from, FILE *to)
{
	struct sl_buffer named = { 0 };
	char *line = NULL;
	size_t room = 0;

	while (getline(&line, &room, from) > 0) {
		line[strcspn(line, "\n")] = '\0';
		sl_buffer_clear(&named);
		sl_vm_name_line(naming, line, &named);
		fprintf(to, "%s\n", named.failed ? line : sl_buffer_text(&named));
	}
	sl_buffer_free(&named);
	free(line);
}

/* Lines may grow, so they go by way of @scratch. On the way back they have no address to name. */
static bool rewrite(struct sl_vm_naming *naming, FILE *log, FILE *scratch)
{
	copy_lines(naming, log, scratch);
	if (ferror(log) || ferror(scratch) || fseek(scratch, 0, SEEK_SET) ||
	    fseek(log, 0, SEEK_SET))
		return false;
	copy_lines(naming, scratch, log);
	return !fflush(log) && !ferror(log) && !ftruncate(fileno(log), ftello(log));
}

enum sl_status sl_vm_name_log(struct sl_vm_naming *naming, int log, struct sl_error *err)
{
	enum sl_status status = SL_OK;
	FILE *lines, *scratch;
	struct stat info;
	char path[32];

	if (fstat(log, &info) != 0 || !S_ISREG(info.st_mode))
		return SL_OK;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", log);
	lines = fopen(path, "r+e");
	scratch = lines ? tmpfile() : NULL;
	if (!scratch || !rewrite(naming, lines, scratch))
		status = sl_fail_errno(err, "cannot name the functions in the bus log");
	if (scratch)
		fclose(scratch);
	if (lines)
		fclose(lines);
	return status;
}

/* Modules are left out: in another boot they may be elsewhere, and the names would be wrong. */
void sl_vm_keep_names(struct sl_file names, struct sl_file notes, struct sl_store *store)
{
	/* The head of a GNU build ID of 20 bytes. */
	static const char head[] = "\4\0\0\0\24\0\0\0\3\0\0\0GNU";
	const uint8_t *note =
		notes.size ? memmem(notes.data, notes.size, head, sizeof(head)) : NULL;
	const size_t end = end_of_copy(&names, 0);
	const uint8_t *module, *last;
	struct sl_build_id id, digest;

	if (!end || !note || notes.data + notes.size < note + sizeof(head) + SL_BUILD_ID_MAX)
		return;
	id = sl_build_id_from(note + sizeof(head), SL_BUILD_ID_MAX);
	module = memchr(names.data, '\t', end);
	last = memrchr(names.data, '\n', module ? (size_t)(module - names.data) : end - 1);
	if (!last)
		return;
	names.size = (size_t)(last + 1 - names.data);
	digest = sl_store_keep_bytes(store, "[kernel.kallsyms]", names);
	if (digest.size)
		sl_store_link(store, &id, "kallsyms", &digest);
}

void sl_vm_naming_free(struct sl_vm_naming *naming)
{
	sl_symbols_free(&naming->symbols);
}
