#include "session/trace/filters.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

#include "base/blanks.h"
#include "base/file.h"
#include "base/parse.h"

#define KERNEL_ADDRESS SL_BIT64(63)

struct word {
	char text[PATH_MAX];
};

/* ACTION START [/ END] [@ FILE]. What is left out is empty. */
struct filter {
	struct word action, start, end, file;
};

static size_t word_length(const char *text, const char *ends)
{
	size_t length = 0;

	while (!strchr(ends, text[length]) && !sl_blank_size(text + length))
		length++;
	return length;
}

/* Takes the text up to a blank or one of @ends, or what stands between single quotes. */
static enum sl_status take_word(const char **text, const char *ends, const char *what,
				struct word *word, struct sl_error *err)
{
	const char *start = sl_skip_blanks(*text);
	bool quoted = *start == '\'';
	size_t length = quoted ? strcspn(start + 1, "'") : word_length(start, ends);

	if (!length || length >= sizeof(word->text) || (quoted && !start[1 + length]))
		return sl_fail(err, SL_E_INVALID,
			       "%s is missing; write 'filter START[/SIZE][@FILE]', 'start ...' or "
			       "'stop ...'",
			       what);
	snprintf(word->text, sizeof(word->text), "%.*s", (int)length, start + quoted);
	*text = start + length + (quoted ? 2 : 0);
	return SL_OK;
}

static bool take_mark(const char **text, char mark)
{
	*text = sl_skip_blanks(*text);
	if (**text != mark)
		return false;
	++*text;
	return true;
}

static bool is(const struct word *word, const char *text)
{
	return strcmp(word->text, text) == 0;
}

/* No function's name starts with a digit. */
static bool is_number(const struct word *word)
{
	return isdigit((unsigned char)*word->text);
}

static enum sl_status parse(const char **text, struct filter *filter, struct sl_error *err)
{
	struct word *action = &filter->action;

	*filter = (struct filter){ 0 };
	SL_TRY(take_word(text, ",/@", "a function or address", action, err));
	if (is(action, "tracestop"))
		return sl_fail(err, SL_E_UNSUPPORTED, "CoreSight has no tracestop; use stop");
	if (is(action, "filter") || is(action, "start") || is(action, "stop")) {
		SL_TRY(take_word(text, ",/@", "a function or address", &filter->start, err));
	} else {
		filter->start = *action;
		*action = (struct word){ "filter" };
	}
	if (take_mark(text, '/'))
		SL_TRY(take_word(text, ",@", "the size after /", &filter->end, err));
	if (take_mark(text, '@'))
		SL_TRY(take_word(text, ",", "the file after @", &filter->file, err));
	if (*filter->end.text && !is(action, "filter"))
		return sl_fail(err, SL_E_INVALID, "%s takes an address and no size", action->text);
	return SL_OK;
}

static const char *file_of(const struct filter *filter)
{
	return *filter->file.text ? filter->file.text : NULL;
}

static struct sl_function_span all_code(const struct sl_image *image)
{
	uint64_t start = UINT64_MAX, end = 0;

	SL_VEC_EACH(extent, &image->code) {
		start = SL_MIN(start, extent->offset);
		end = SL_MAX(end, extent->offset + extent->size);
	}
	return (struct sl_function_span){ image, SL_MIN(start, end),
					  .size = end - SL_MIN(start, end) };
}

/* As in perf, a number with a file is an offset in it. Alone it is an address, as nm shows it. */
static enum sl_status place_number(struct sl_program_files *files, const struct filter *filter,
				   struct sl_function_span *place, struct sl_error *err)
{
	struct sl_image *image;

	if (!file_of(filter) && place->offset & KERNEL_ADDRESS)
		return SL_OK;
	SL_TRY(sl_program_file(files, file_of(filter), &image, err));
	place->image = image;
	if (is(&filter->start, "*"))
		*place = all_code(image);
	else if (!file_of(filter) &&
		 !(image->elf && sl_elf_offset_of(image->elf, place->offset, &place->offset)))
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s has nothing at address %s; for an offset in a file write %s@FILE",
			image->name, filter->start.text, filter->start.text);
	return SL_OK;
}

static enum sl_status find_starts(struct sl_program_files *files, const struct filter *filter,
				  sl_function_spans *places, struct sl_error *err)
{
	struct sl_function_span place = { 0 };

	if (is_number(&filter->start) &&
	    sl_parse_number(filter->start.text, &place.offset, NULL) != SL_OK)
		return sl_fail(
			err, SL_E_INVALID,
			"'%s' is not an address; write it like 0x4000d4, or 0x4000d4/16 for a range",
			filter->start.text);
	if (!is_number(&filter->start) && !is(&filter->start, "*"))
		return sl_program_functions(files, filter->start.text, file_of(filter), places,
					    err);
	SL_TRY(place_number(files, filter, &place, err));
	return sl_vec_push(places, place) ? SL_OK : sl_fail_memory(err);
}

/* The end is a size, or the last function of the range. */
static enum sl_status set_size(struct sl_program_files *files, const struct filter *filter,
			       struct sl_function_span *place, struct sl_error *err)
{
	sl_function_spans lasts = { 0 };
	enum sl_status status;
	uint64_t end = 0;

	if (!*filter->end.text)
		return SL_OK;
	if (is_number(&filter->end))
		return sl_parse_size(filter->end.text, &place->size, err);
	status = sl_program_functions(files, filter->end.text,
				      place->image ? place->image->is.path : NULL, &lasts, err);
	SL_VEC_EACH(last, &lasts)
		if (!last->is_cold)
			end = SL_MAX(end, last->offset + last->size);
	sl_vec_free(&lasts);
	if (status == SL_OK && end <= place->offset)
		return sl_fail(err, SL_E_INVALID, "%s comes before %s; swap them", filter->end.text,
			       filter->start.text);
	place->size = end - place->offset;
	return status;
}

/* The kernel ends a path at a blank or comma, so such a file is named by a descriptor. */
static enum sl_status put_file(struct sl_program_files *files, const char *path,
			       struct sl_buffer *out, struct sl_error *err)
{
	int fd;

	if (!path[word_length(path, ",")]) {
		sl_buffer_printf(out, "@%s", path);
		return SL_OK;
	}
	if (!sl_vec_reserve(&files->held, files->held.count + 1))
		return sl_fail_memory(err);
	SL_TRY(sl_file_open(path, &fd, err));
	files->held.items[files->held.count++] = fd;
	sl_buffer_printf(out, "@/proc/self/fd/%d", fd);
	return SL_OK;
}

static enum sl_status put(struct sl_program_files *files, const struct filter *filter,
			  const struct sl_function_span *place, struct sl_buffer *out,
			  struct sl_error *err)
{
	const char *path = place->image ? place->image->is.path : NULL;
	bool is_range = is(&filter->action, "filter");

	if (is_range && !place->size)
		return sl_fail(err, SL_E_INVALID, "the range at %s has no size; write %s/SIZE",
			       filter->start.text, filter->start.text);
	sl_buffer_printf(out, "%s%s 0x%llx", out->size ? "," : "", filter->action.text,
			 (unsigned long long)place->offset);
	/* Linux makes START + SIZE the last address, which would take in the next function. */
	if (is_range)
		sl_buffer_printf(out, "/0x%llx",
				 (unsigned long long)place->size - (place->size % 4 == 0));
	if (path)
		SL_TRY(put_file(files, path, out, err));
	return sl_buffer_check(out, err);
}

static enum sl_status resolve(struct sl_program_files *files, const struct filter *filter,
			      struct sl_buffer *out, struct sl_error *err)
{
	sl_function_spans places = { 0 };
	enum sl_status status = find_starts(files, filter, &places, err);

	SL_VEC_EACH(place, &places) {
		if (place->is_cold && (!is(&filter->action, "filter") || *filter->end.text))
			continue;
		if (status == SL_OK)
			status = set_size(files, filter, place, err);
		if (status == SL_OK)
			status = put(files, filter, place, out, err);
	}
	sl_vec_free(&places);
	return status;
}

enum sl_status sl_filters_resolve(struct sl_program_files *files, const char *text,
				  struct sl_buffer *out, struct sl_error *err)
{
	struct filter filter;

	do {
		SL_TRY(parse(&text, &filter, err));
		SL_TRY(resolve(files, &filter, out, err));
		while (take_mark(&text, ','))
			continue;
	} while (*text);
	return SL_OK;
}
