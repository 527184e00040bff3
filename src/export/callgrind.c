/*
 * Callgrind's profile format, for KCachegrind and callgrind_annotate: each real function's cost by
 * source line, and for each line the calls that it made, with their number and inclusive cost.
 *
 * Viewers take a function's inclusive cost to be that of the calls to it. So a call to a function
 * that is on the stack already is counted, but costs nothing: its cost is in the first call's.
 */
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "export/picture.h"

#define NO_FILE	  "???"
#define NO_LINE	  SL_LABEL_ALL
#define NO_CALLER SL_LABEL_ALL
#define NO_CALLEE SL_LABEL_ALL

/* The first three are numbers in the function table, and the key. */
struct cost_line {
	uint32_t function, line, callee, padding;
	uint64_t weight, calls;
};

/* What a node of the tree counts for: the real function that it is in, and that one's line. */
struct site {
	uint32_t function, line;
};

struct function_state {
	uint32_t on_stack;
	uint32_t first_line; /* It gives the function its file. */
	bool named;
};

struct writer {
	const struct sl_calltree *tree;
	FILE *out;
	struct function_state *functions;
	struct sl_map by_site; /* Records of struct cost_line. */
	SL_VEC(struct cost_line) lines;
	struct sl_map files, images; /* The numbers that stand for their names. */
	struct sl_map titles;	     /* How many functions have each. */
	bool failed;
};

static const struct sl_function *function_of(const struct writer *writer, uint32_t number)
{
	return sl_calltree_function(writer->tree, number);
}

/* Gathering */

static void charge(struct writer *writer, struct site site, uint32_t callee, uint64_t weight,
		   uint64_t calls)
{
	const struct cost_line key = { site.function, site.line, .callee = callee };
	struct cost_line *line = sl_map_record(
		&writer->by_site, (struct sl_key){ &key, offsetof(struct cost_line, weight) },
		sizeof(key));

	writer->failed |= !line;
	if (!line)
		return;
	line->weight = sl_weight_sum(line->weight, weight);
	line->calls += calls;
}

static void note_line(struct writer *writer, struct site site)
{
	uint32_t *first = &writer->functions[site.function].first_line;

	if (*first == NO_LINE ||
	    function_of(writer, site.line)->source.line < function_of(writer, *first)->source.line)
		*first = site.line;
}

/* Inlined code counts for the line of the real function that it was inlined into. */
static struct site enter(struct writer *writer, const struct sl_call_node *node, struct site outer)
{
	const struct sl_function *function = function_of(writer, node->function);
	const struct sl_tally *tally = &node->tally;
	const bool is_outermost = !writer->functions[node->function].on_stack++;

	if (sl_function_is_line(function) && outer.line == NO_LINE) {
		outer.line = node->function;
		note_line(writer, outer);
	}
	if (sl_function_is_line(function) || function->inlined)
		return outer;
	if (node->depth > 1)
		charge(writer, outer, node->function, is_outermost ? tally->total.weight : 0,
		       tally->calls + (is_outermost ? tally->total.samples : 0));
	return (struct site){ node->function, NO_LINE };
}

static void gather(struct writer *writer)
{
	struct site sites[SL_CALLTREE_MAX_DEPTH + 1] = { 0 };
	uint32_t path[SL_CALLTREE_MAX_DEPTH + 1], depth = 0;

	SL_VEC_EACH(node, &writer->tree->nodes) {
		if (!node->depth)
			continue;
		while (depth && depth >= node->depth)
			writer->functions[path[--depth]].on_stack--;
		path[depth++] = node->function;
		sites[depth] = enter(writer, node, sites[depth - 1]);
		if (node->tally.self.weight)
			charge(writer, sites[depth], NO_CALLEE, node->tally.self.weight, 0);
	}
}

static int by_site(const void *left, const void *right)
{
	const struct cost_line *a = left, *b = right;

	if (a->function != b->function)
		return SL_COMPARE(a->function, b->function);
	return a->line != b->line ? SL_COMPARE(a->line, b->line) : SL_COMPARE(a->callee, b->callee);
}

static void list_lines(struct writer *writer)
{
	SL_MAP_EACH(entry, &writer->by_site)
		writer->failed |= !sl_vec_push(&writer->lines, *(struct cost_line *)entry->bytes);
	sl_vec_sort(&writer->lines, by_site);
	SL_VEC_EACH(line, &writer->lines) {
		struct sl_map_entry *title;

		if (line > writer->lines.items && line[-1].function == line->function)
			continue;
		title = sl_map_insert_key(
			&writer->titles,
			sl_text_key(function_of(writer, line->function)->whole_title));
		writer->failed |= !title;
		if (title)
			title->value++;
	}
}

/* Writing */

/* A name is written once, with a number that stands for it from then on. */
static void put_name(struct writer *writer, const char *key, struct sl_map *numbers,
		     const char *name)
{
	struct sl_map_entry *entry = sl_map_insert_key(numbers, sl_text_key(name));

	writer->failed |= !entry;
	if (!entry)
		return;
	fprintf(writer->out, "%s=(%" PRIu64 ")", key, entry->value ? entry->value : numbers->count);
	if (!entry->value) {
		entry->value = numbers->count;
		fputc(' ', writer->out);
		sl_text_write(writer->out, *name ? name : NO_FILE);
	}
	fputc('\n', writer->out);
}

static const char *file_of(const struct writer *writer, uint32_t line)
{
	return line == NO_LINE ? NO_FILE : function_of(writer, line)->source.file;
}

/* callgrind_annotate ignores images, and would add up the functions of one name in them. */
static void put_title(const struct writer *writer, const struct sl_function *function)
{
	const struct sl_map_entry *title =
		sl_map_find_key(&writer->titles, sl_text_key(function->whole_title));

	fputc(' ', writer->out);
	sl_text_write(writer->out, function->whole_title);
	if (!title || title->value < 2)
		return;
	fputs(" (", writer->out);
	sl_text_write(writer->out, function->image ? function->image->is.path : "no image");
	fputc(')', writer->out);
}

static const char *home_of(const struct writer *writer, uint32_t function)
{
	return file_of(writer, writer->functions[function].first_line);
}

/* As in Callgrind's own files, a callee's file is named only if it is not its @caller's. */
static void put_function(struct writer *writer, uint32_t number, uint32_t caller)
{
	const bool is_callee = caller != NO_CALLER;
	const struct sl_function *function = function_of(writer, number);
	struct function_state *state = &writer->functions[number];

	put_name(writer, is_callee ? "cob" : "ob", &writer->images,
		 function->image ? function->image->is.path : NO_FILE);
	if (!is_callee || strcmp(home_of(writer, number), home_of(writer, caller)) != 0)
		put_name(writer, is_callee ? "cfi" : "fl", &writer->files, home_of(writer, number));
	fprintf(writer->out, "%s=(%" PRIu32 ")", is_callee ? "cfn" : "fn", number);
	if (!state->named)
		put_title(writer, function);
	state->named = true;
	fputc('\n', writer->out);
}

/* A line of another file than the function's would make a second function in callgrind_annotate. */
static uint32_t line_number(const struct writer *writer, uint32_t function, uint32_t line)
{
	if (line == NO_LINE || strcmp(file_of(writer, line), home_of(writer, function)) != 0)
		return 0;
	return function_of(writer, line)->source.line;
}

/* The format has no way to say that a call's start was not seen, so that counts as one call. */
static void put_line(struct writer *writer, const struct cost_line *line)
{
	if (line->callee != NO_CALLEE) {
		put_function(writer, line->callee, line->function);
		fprintf(writer->out, "calls=%" PRIu64 " %" PRIu32 "\n", SL_MAX(line->calls, 1),
			line_number(writer, line->callee,
				    writer->functions[line->callee].first_line));
	}
	fprintf(writer->out, "%" PRIu32 " %" PRIu64 "\n",
		line_number(writer, line->function, line->line), line->weight);
}

static void put_head(struct writer *writer, const struct sl_picture *picture)
{
	struct sl_buffer summary = { 0 };
	FILE *out = writer->out;

	fputs("# callgrind format\nversion: 1\ncreator: sightline " SL_VERSION "\ncmd: ", out);
	sl_text_write(out, picture->title);
	sl_stacks_summarise(&picture->stacks, &summary);
	fputs("\ndesc: Counted: ", out);
	sl_text_write(out, sl_buffer_text(&summary));
	if (sl_stacks_event(&picture->stacks))
		fputs("\ndesc: Calls: not known; the numbers are those of samples", out);
	fputs("\npositions: line\nevents: ", out);
	for (const char *letter = sl_stacks_unit(&picture->stacks); *letter; letter++)
		fputc(isascii(*letter) && isalnum(*letter) ? *letter : '_', out);
	fprintf(out, "\nsummary: %" PRIu64 "\n", sl_calltree_total(writer->tree));
	writer->failed |= summary.failed;
	sl_buffer_free(&summary);
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	struct writer writer = { &picture->stacks.tree, .out = out };

	writer.functions = calloc(writer.tree->functions->all.count, sizeof(*writer.functions));
	if (!writer.functions)
		return sl_fail_memory(err);
	gather(&writer);
	list_lines(&writer);
	put_head(&writer, picture);
	SL_VEC_EACH(line, &writer.lines) {
		if (line == writer.lines.items || line[-1].function != line->function) {
			fputc('\n', out);
			put_function(&writer, line->function, NO_CALLER);
		}
		put_line(&writer, line);
	}
	free(writer.functions);
	sl_vec_free(&writer.lines);
	sl_map_free(&writer.by_site);
	sl_map_free(&writer.files);
	sl_map_free(&writer.images);
	sl_map_free(&writer.titles);
	return writer.failed ? sl_fail_memory(err) : SL_OK;
}

const struct sl_export_format sl_export_callgrind = {
	.name = "callgrind",
	.summary = "costs by line, and calls with their counts, for KCachegrind",
	.text_start = "^# callgrind format\n",
	.draw = draw,
	.has_title = true,
	.has_lines = true,
};
