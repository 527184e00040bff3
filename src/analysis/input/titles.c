#include "analysis/input/titles.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/bits.h"
#include "base/shorten.h"
#include "image/source.h"

#define MAX_KEPT       3  /* Parts of a name. */
#define MAX_WORD       24 /* Bytes of such a part, on each side of the difference. */
#define ADDITION_WIDTH 40
/* A flat report needs no debug information, and a mere title must not make it read much. */
#define MAX_DEBUG_INFO (16 * SL_MIB)

/* A function that looks like another. */
struct member {
	struct sl_function *function;
	struct sl_name_part kept[MAX_KEPT];
	size_t kept_count;
	struct sl_buffer whole, shortened; /* What follows its name. */
	struct sl_buffer offer;		   /* What it would gain by the present step. */
};

struct group {
	struct member *members;
	size_t count;
};

/* Steps */

static void offer_parameters(struct member *member)
{
	const struct sl_function *function = member->function;
	struct sl_buffer full = { 0 };
	const char *at;

	sl_demangle(&full, sl_function_linkage_name(function), true);
	/* A template's type of result comes first, and "@plt" comes last. */
	for (at = sl_buffer_text(&full); *at; at++) {
		const size_t length = strcspn(function->name, "@");

		if (strncmp(at, function->name, length) == 0 && at[length] == '(') {
			sl_buffer_add(&member->offer, at + length, strcspn(at + length, "@"));
			break;
		}
	}
	member->offer.failed |= full.failed;
	sl_buffer_free(&full);
}

static struct sl_source_function source_of(const struct sl_function *function)
{
	const struct sl_elf *elf = function->image->elf;
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	GElf_Shdr header;
	size_t depth = 0;

	if (function->symbol && elf && sl_elf_section(elf, ".debug_info", &header) &&
	    header.sh_size <= MAX_DEBUG_INFO)
		depth = sl_image_frames(function->image, function->symbol->offset, frames);
	return depth ? frames[depth - 1].function
		     : (struct sl_source_function){ .declared = function->source };
}

/* Rust's older symbols have a hash in place of these. Those of a closure only name its parent's. */
static void offer_type_arguments(struct member *member)
{
	const char *name = source_of(member->function).name;
	const char *arguments = name && name[0] != '{' ? strchr(name, '<') : NULL;
	const char *own = member->function->name;

	if (arguments && *own && own[strlen(own) - 1] != '>')
		sl_buffer_printf(&member->offer, "%s", arguments);
}

static void offer_declaration(struct member *member)
{
	const struct sl_source_line declared = source_of(member->function).declared;

	if (declared.file)
		sl_buffer_printf(&member->offer, " (%s:%u)", sl_path_name(declared.file),
				 declared.line);
}

static void offer_address(struct member *member)
{
	const struct sl_function *function = member->function;

	if (function->symbol)
		sl_buffer_printf(&member->offer, " (%#" PRIx64 ")",
				 sl_shown_address(function->image, function->symbol->offset));
}

static void (*const steps[])(struct member *member) = {
	offer_parameters,
	offer_type_arguments,
	offer_declaration,
	offer_address,
};

/* Splitting a group */

static const char *offer_of(const struct member *member)
{
	return sl_buffer_text(&member->offer);
}

static int by_offer(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	int order = strcmp(offer_of(a), offer_of(b));

	return order ? order : sl_function_compare(a->function, b->function);
}

/* Puts equal offers together. False if they are all equal. */
static bool sort_by_offer(struct group group)
{
	qsort(group.members, group.count, sizeof(*group.members), by_offer);
	return strcmp(offer_of(group.members), offer_of(&group.members[group.count - 1])) != 0;
}

/* Takes the members with the first offer off the front of @rest. */
static struct group take_equals(struct group *rest)
{
	struct group equals = { rest->members, 1 };

	while (equals.count < rest->count &&
	       strcmp(offer_of(equals.members), offer_of(&equals.members[equals.count])) == 0)
		equals.count++;
	*rest = (struct group){ rest->members + equals.count, rest->count - equals.count };
	return equals;
}

static void offer_shortened(struct member *member)
{
	sl_buffer_clear(&member->offer);
	sl_buffer_printf(&member->offer, "%s", sl_buffer_text(&member->shortened));
}

/* Last of all, what is still alike is numbered. */
static void number_alike(struct group group)
{
	for (size_t i = 0; i < group.count; i++)
		offer_shortened(&group.members[i]);
	sort_by_offer(group);
	while (group.count) {
		const struct group equals = take_equals(&group);

		for (size_t i = 0; equals.count > 1 && i < equals.count; i++) {
			sl_buffer_printf(&equals.members[i].shortened, " #%zu", i + 1);
			sl_buffer_printf(&equals.members[i].whole, " #%zu", i + 1);
		}
	}
}

static void accept_offer(struct member *member)
{
	const char *offer = offer_of(member);
	/* The bracket that an offer may begin with opens arguments, unlike one that begins a name.
	 */
	const bool is_long_list = offer[0] == '<' && strlen(offer) > ADDITION_WIDTH;

	sl_buffer_printf(&member->whole, "%s", offer);
	sl_buffer_add(&member->shortened, offer, is_long_list);
	sl_shorten(&member->shortened, offer + is_long_list, ADDITION_WIDTH);
}

static void add_differences(struct group group, size_t step)
{
	if (group.count < 2 || step == SL_COUNT(steps))
		return;
	for (size_t i = 0; i < group.count; i++) {
		sl_buffer_clear(&group.members[i].offer);
		steps[step](&group.members[i]);
	}
	if (sort_by_offer(group))
		for (size_t i = 0; i < group.count; i++)
			accept_offer(&group.members[i]);
	while (group.count)
		add_differences(take_equals(&group), step + 1);
}

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || letter & 0x80 || letter == '_' || letter == '#';
}

/* The word around @at, with any that it qualifies; or just the sign there, such as '*'. No
 * character is cut in two. */
static struct sl_name_part word_at(const char *name, size_t at)
{
	struct sl_name_part word = { at, at + (name[at] != '\0') };

	while (word.start && is_in_word(name[word.start - 1]) &&
	       (at - word.start < MAX_WORD || name[word.start] & 0x80))
		word.start--;
	while (is_in_word(name[at]) && (is_in_word(name[word.end]) || name[word.end] == ':') &&
	       (word.end - at < MAX_WORD || name[word.end] & 0x80))
		word.end++;
	return word;
}

/* Where the members' names first differ, or SIZE_MAX. */
static size_t first_difference(struct group group)
{
	const char *first = group.members->function->name;
	size_t least = SIZE_MAX;

	for (size_t i = 1; i < group.count; i++) {
		const char *name = group.members[i].function->name;
		size_t at = 0;

		while (name[at] && name[at] == first[at])
			at++;
		if (name[at] != first[at])
			least = SL_MIN(least, at);
	}
	return least;
}

static void show_differences(struct group group)
{
	const size_t at = first_difference(group);

	if (at == SIZE_MAX || group.members->kept_count == MAX_KEPT) {
		add_differences(group, 0);
		number_alike(group);
		return;
	}
	for (struct member *member = group.members; member < group.members + group.count;
	     member++) {
		const struct sl_name_part word = word_at(member->function->name, at);

		member->kept[member->kept_count++] = word;
		sl_buffer_clear(&member->offer);
		sl_shorten_keeping(&member->offer, member->function->name, SL_NAME_WIDTH,
				   member->kept, member->kept_count);
	}
	sort_by_offer(group);
	while (group.count)
		show_differences(take_equals(&group));
}

/* The table */

static bool retitle(struct member *member)
{
	struct sl_function *function = member->function;
	struct sl_buffer title = { 0 }, whole = { 0 };

	sl_shorten_keeping(&title, function->name, SL_NAME_WIDTH, member->kept, member->kept_count);
	sl_buffer_printf(&title, "%s", sl_buffer_text(&member->shortened));
	if (member->whole.size)
		sl_buffer_printf(&whole, "%s%s", function->name, member->whole.data);
	if (title.failed || whole.failed || member->whole.failed || member->shortened.failed ||
	    member->offer.failed) {
		sl_buffer_free(&title);
		sl_buffer_free(&whole);
		return false;
	}
	if (function->title != function->name)
		free(function->title);
	function->title = title.data;
	function->whole_title = whole.data ? whole.data : function->name;
	return true;
}

static bool tell_apart(struct sl_function *const *alike, size_t count)
{
	struct member *members = calloc(count, sizeof(*members));
	bool done = true;

	if (!members)
		return false;
	for (size_t i = 0; i < count; i++)
		members[i].function = alike[i];
	show_differences((struct group){ members, count });
	for (struct member *member = members; member < members + count; member++) {
		done &= retitle(member);
		sl_buffer_free(&member->whole);
		sl_buffer_free(&member->shortened);
		sl_buffer_free(&member->offer);
	}
	free(members);
	return done;
}

/* Views mark what is inlined, so an inlined function does not look like a real one. */
static int by_looks(const void *left, const void *right)
{
	const struct sl_function *a = *(struct sl_function *const *)left;
	const struct sl_function *b = *(struct sl_function *const *)right;

	if (a->image != b->image)
		return SL_COMPARE(a->image->index, b->image->index);
	return !a->inlined != !b->inlined ? (a->inlined ? 1 : -1) : strcmp(a->title, b->title);
}

enum sl_status sl_titles_tell_apart(struct sl_functions *functions, struct sl_error *err)
{
	SL_VEC(struct sl_function *) named = { 0 };
	const struct sl_images *images = NULL;
	bool done = true;

	SL_VEC_EACH(function, &functions->all)
		if (sl_function_linkage_name(function))
			done &= sl_vec_push(&named, function);
	sl_vec_sort(&named, by_looks);
	for (size_t first = 0, end = 1; done && first < named.count; first = end++) {
		while (end < named.count && !by_looks(&named.items[first], &named.items[end]))
			end++;
		images = named.items[first]->image->set;
		done = end - first == 1 || tell_apart(&named.items[first], end - first);
	}
	sl_vec_free(&named);
	if (!done)
		return sl_fail_memory(err);
	return images ? sl_images_check(images, err) : SL_OK;
}
