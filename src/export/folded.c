/* One line for each stack, as flamegraph.pl and speedscope read: "main;parse;next 1234". */
#include <inttypes.h>

#include "base/text.h"
#include "export/picture.h"

/* A semicolon in a name would split it in two. */
static void add_name(struct sl_buffer *line, const char *name, struct sl_buffer *scratch)
{
	sl_buffer_clear(scratch);
	sl_text_escape(scratch, name);
	for (const char *rest = sl_buffer_text(scratch); *rest;) {
		size_t length = strcspn(rest, ";");

		sl_buffer_add(line, rest, length);
		rest += length;
		if (*rest == ';')
			sl_buffer_printf(line, "\\x%02x", *rest++);
	}
	line->failed |= scratch->failed;
}

/* The marks are those of flamegraph.pl, and of perf's scripts for code that has no names. */
static void add_function(struct sl_buffer *line, const struct sl_function *function,
			 struct sl_buffer *scratch)
{
	const bool is_mapping = function->image && !sl_function_linkage_name(function);
	const char *name = is_mapping ? function->image->name : function->whole_title;
	const bool needs_brackets = is_mapping && name[0] != '[';

	sl_buffer_add(line, "[", needs_brackets);
	add_name(line, name, scratch);
	sl_buffer_add(line, "]", needs_brackets);
	if (function->inlined)
		sl_buffer_printf(line, "_[i]");
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	const struct sl_calltree *tree = &picture->stacks.tree;
	struct sl_buffer line = { 0 }, scratch = { 0 };
	size_t ends[SL_CALLTREE_MAX_DEPTH + 1] = { 0 };
	enum sl_status status;

	for (size_t i = 1; i < tree->nodes.count && !line.failed; i++) {
		const struct sl_call_node *node = &tree->nodes.items[i];

		line.size = ends[node->depth - 1];
		sl_buffer_add(&line, ";", node->depth > 1);
		add_function(&line, sl_calltree_function(tree, node->function), &scratch);
		ends[node->depth] = line.size;
		if (node->tally.self.weight)
			fprintf(out, "%s %" PRIu64 "\n", sl_buffer_text(&line),
				node->tally.self.weight);
	}
	status = sl_buffer_check(&line, err);
	sl_buffer_free(&line);
	sl_buffer_free(&scratch);
	return status;
}

const struct sl_export_format sl_export_folded = {
	.name = "folded",
	.summary = "call stacks, one to a line, for flame graph tools",
	.text_start = "^([^[:space:]#/.][^\n]* [0-9]+\n)+[^\n]*$",
	.draw = draw,
};
