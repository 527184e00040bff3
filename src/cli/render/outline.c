#include "cli/render/outline.h"

#include "base/buffer.h"
#include "cli/render/figures.h"

/* Of a node: its children that are shown, and the size of the indent that they start with. */
struct family {
	uint32_t children, visited;
	size_t indent;
};

static void set_indent(struct sl_buffer *indent, size_t kept, const char *ending)
{
	indent->size = SL_MIN(kept, indent->size);
	sl_buffer_printf(indent, "%s", ending);
}

enum sl_status cli_outline(const struct sl_calltree *tree, double least, uint64_t all,
			   cli_outline_visitor *visit, void *context, struct sl_error *err)
{
	const struct sl_call_node *nodes = tree->nodes.items;
	struct family *families = calloc(tree->nodes.count, sizeof(*families));
	struct sl_buffer indent = { 0 };
	enum sl_status status;

	if (!families)
		return sl_fail_memory(err);
	for (size_t i = 1; i < tree->nodes.count; i++)
		families[nodes[i].parent].children +=
			cli_percent(nodes[i].tally.total.weight, all) >= least;
	for (size_t i = 1; i < tree->nodes.count; i++) {
		struct family *family = &families[nodes[i].parent];
		const bool forks = family->children > 1;
		bool is_last;

		if (cli_percent(nodes[i].tally.total.weight, all) < least)
			continue;
		is_last = ++family->visited == family->children;
		set_indent(&indent, family->indent, !forks ? "" : is_last ? "└ " : "├ ");
		visit(context, &nodes[i], sl_buffer_text(&indent));
		set_indent(&indent, family->indent, !forks ? "" : is_last ? "  " : "│ ");
		families[i].indent = indent.size;
	}
	status = sl_buffer_check(&indent, err);
	sl_buffer_free(&indent);
	free(families);
	return status;
}
