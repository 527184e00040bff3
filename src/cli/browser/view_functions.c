/* The views whose lines are functions: all of them, and one with its callers and callees. */
#include "analysis/queries/function_tree.h"
#include "base/shorten.h"
#include "cli/browser/view.h"
#include "cli/render/outline.h"
#include "cli/render/report.h"

#define IMAGE_PART	6  /* The names of images get at most this part of the width. */
#define NAME_ROOM	36 /* For less, the counts are left out; for less than the next, more. */
#define LEAST_NAME_ROOM 28
#define SHARE_WIDTH	8

/* The widths of the columns, each with its blank; 0 for one that is left out. */
struct table {
	struct cli_scene *scene;
	const struct cli_contents *contents;
	struct cli_sheet *sheet;
	bool by_total;
	int total, count, calls, image;
	/* While a function's tree is added: the ID of the line at each depth. */
	uint64_t ids[SL_CALLTREE_MAX_DEPTH + 1];
};

static double share_of(const struct table *table, struct sl_cost cost)
{
	return cli_percent(cost.weight, table->contents->all.weight);
}

static struct sl_cost cost_of(const struct table *table, const struct sl_tally *tally)
{
	return table->by_total ? tally->total : tally->self;
}

static int room_left(const struct table *table)
{
	return table->scene->columns - 2 - table->total - SHARE_WIDTH - table->count -
	       table->calls - table->image - 1;
}

static void measure(struct table *table, const char *unit)
{
	const struct cli_contents *contents = table->contents;
	uint64_t calls = 0;

	table->total = contents->has_totals ? SHARE_WIDTH : 0;
	table->count =
		1 + (int)SL_MAX(strlen(unit), strlen(cli_count(sl_cost_count(contents->all)).text));
	table->image = (int)strlen("Image");
	SL_VEC_EACH(row, &contents->functions) {
		const struct sl_image *image =
			cli_contents_function(contents, row->function)->image;

		calls = SL_MAX(calls, row->tally.calls);
		table->image = SL_MAX(table->image, image ? (int)sl_name_width(image->name) : 0);
	}
	table->image = 2 + SL_MIN(table->image, table->scene->columns / IMAGE_PART);
	table->calls = calls ? 1 + (int)SL_MAX(strlen("Calls"), strlen(cli_count(calls).text)) : 0;
	if (room_left(table) < NAME_ROOM)
		table->count = 0;
	if (room_left(table) < LEAST_NAME_ROOM)
		table->image = 0;
	if (room_left(table) < LEAST_NAME_ROOM)
		table->calls = 0;
}

static void add_cell(struct sl_buffer *text, int width, const char *cell)
{
	if (width)
		sl_buffer_printf(text, "%*s", width, cell);
}

static void add_share(const struct table *table, int width, const struct sl_cost *cost)
{
	if (width && cost)
		sl_buffer_printf(&table->sheet->text, "%*.2f%%", width - 1, share_of(table, *cost));
	else
		add_cell(&table->sheet->text, width, "");
}

static void add_image(const struct table *table, struct sl_buffer *text, const char *name)
{
	size_t start;

	if (table->image) {
		sl_buffer_printf(text, "  ");
		start = text->size;
		sl_shorten(text, name, (size_t)table->image - 2);
		add_cell(text,
			 SL_MAX(table->image - 2 -
					cli_text_width(text->failed ? "" : text->data + start),
				0),
			 "");
	}
	sl_buffer_printf(text, "  ");
}

static void start_table(struct table *table, struct cli_scene *scene, bool by_total)
{
	const char *unit = sl_weighting_counted(&scene->contents->analysis.weighting, true);
	struct sl_buffer *titles = &scene->sheet.columns;

	*table = (struct table){ scene, scene->contents, &scene->sheet, .by_total = by_total };
	measure(table, unit);
	add_cell(titles, 1, "");
	add_cell(titles, table->total, "Total");
	add_cell(titles, SHARE_WIDTH, "Self");
	add_cell(titles, table->count, unit);
	add_cell(titles, table->calls, "Calls");
	add_image(table, titles, "Image");
	sl_buffer_printf(titles, "Function");
}

static void add_rest(const struct table *table, const struct sl_function *function,
		     struct sl_cost cost, uint64_t calls)
{
	struct sl_buffer *text = &table->sheet->text;

	add_cell(text, table->count, cli_count(sl_cost_count(cost)).text);
	add_cell(text, table->calls, calls ? cli_count(calls).text : "");
	add_image(table, text, function->image ? function->image->name : "");
}

/* @side tells the lines of a function apart, where it is listed twice. */
static void add_row(const struct table *table, const struct sl_function_tally *row, char mark,
		    uint64_t side)
{
	const struct sl_function *function = cli_contents_function(table->contents, row->function);
	const struct sl_cost cost = cost_of(table, &row->tally);

	sl_buffer_add(&table->sheet->text, &mark, 1);
	add_share(table, table->total, &row->tally.total);
	add_share(table, SHARE_WIDTH, &row->tally.self);
	add_rest(table, function, cost, row->tally.calls);
	cli_sheet_add(table->sheet,
		      (struct cli_line){ .function = function,
					 .style = cli_heat(share_of(table, cost)),
					 .id = cli_function_id(function) + 2 * side,
					 .value = (int64_t)table->sheet->lines.count });
}

/* All functions */

static uint64_t image_id(const struct sl_image *image)
{
	return sl_hash_key(sl_text_key(image ? image->is.path : "")) | 1;
}

static bool is_chosen(const struct table *table, const struct sl_function_tally *row)
{
	const struct cli_function_choice *choice = &table->scene->choice;
	const struct sl_function *function = cli_contents_function(table->contents, row->function);

	return share_of(table, cost_of(table, &row->tally)) >= choice->least &&
	       (!choice->image || choice->image == image_id(function->image)) &&
	       (!choice->kernel || (function->image && sl_is_kernel_image(function->image))) &&
	       strcasestr(function->whole_title, choice->name);
}

static void add_node(void *context, const struct sl_call_node *node, const char *indent)
{
	struct table *table = context;
	const struct sl_function *function = cli_contents_function(table->contents, node->function);
	const struct cli_line *above = sl_vec_last(&table->sheet->lines);

	table->ids[node->depth] =
		sl_hash_key(SL_KEY(table->ids[node->depth - 1], cli_function_id(function))) | 1;
	add_cell(&table->sheet->text, 1, "");
	add_share(table, table->total, table->by_total ? &node->tally.total : NULL);
	add_share(table, SHARE_WIDTH, table->by_total ? NULL : &node->tally.total);
	add_rest(table, function, node->tally.total, 0);
	sl_buffer_printf(&table->sheet->text, "  %s", indent);
	cli_sheet_add(table->sheet, (struct cli_line){ .function = function,
						       .id = table->ids[node->depth],
						       .value = above->value });
}

/* A small function's tree is shown down to a part of its own share. */
static enum sl_status add_tree(struct table *table, const struct sl_function_tally *row,
			       struct sl_error *err)
{
	const double least =
		SL_MIN(CLI_LEAST_IN_OUTLINE, share_of(table, cost_of(table, &row->tally)) / 10);
	struct sl_calltree tree;
	enum sl_status status = sl_function_tree_make(
		&table->contents->stacks.tree, row->function,
		table->by_total ? SL_ALL_CALLEES : SL_CALLERS_OF_SELF, &tree, err);

	table->ids[0] = cli_function_id(cli_contents_function(table->contents, row->function));
	if (status == SL_OK)
		status = cli_outline(&tree, least, table->contents->all.weight, add_node, table,
				     err);
	sl_calltree_free(&tree);
	return status;
}

static bool is_expanded(const struct table *table, const struct sl_function_tally *row)
{
	const struct cli_function_choice *choice = &table->scene->choice;
	const uint64_t id = cli_function_id(cli_contents_function(table->contents, row->function));
	const bool with_all = choice->all_expanded &&
			      share_of(table, cost_of(table, &row->tally)) >= CLI_LEAST_IN_OUTLINE;

	return with_all != (sl_map_find(&choice->toggled, id) != NULL);
}

static enum sl_status add_chosen(struct table *table, const sl_tallies *rows, struct sl_error *err)
{
	SL_VEC_EACH(row, rows) {
		const bool has_tree =
			table->contents->has_totals && cost_of(table, &row->tally).weight;

		if (!is_chosen(table, row))
			continue;
		add_row(table, row,
			(char)(!has_tree		 ? ' '
			       : is_expanded(table, row) ? '-'
							 : '+'),
			0);
		SL_TRY(cli_sheet_check(table->sheet, err));
		if (has_tree && is_expanded(table, row))
			SL_TRY(add_tree(table, row, err));
	}
	return SL_OK;
}

static void add_title(struct cli_scene *scene)
{
	const struct cli_function_choice *choice = &scene->choice;
	const struct cli_line *first = scene->sheet.lines.items;
	struct sl_buffer *title = &scene->sheet.title;

	sl_buffer_printf(title, "%s", choice->kernel ? "The kernel's functions" : "Functions");
	if (choice->image)
		sl_buffer_printf(title, " in %s",
				 first ? sl_image_name(first->function->image) : "one image");
	if (choice->name[0])
		sl_buffer_printf(title, " with '%s'", choice->name);
	if (choice->least > 0)
		sl_buffer_printf(title, " from %g%% up", choice->least);
	if (scene->contents->has_totals)
		sl_buffer_printf(title, choice->by_total ? ", by total; + shows callees"
							 : ", by self; + shows callers");
	if (!first)
		sl_buffer_printf(title, ": there are none");
}

static enum sl_status fill_functions(struct cli_scene *scene, struct cli_view *view,
				     struct sl_error *err)
{
	const struct cli_contents *contents = scene->contents;
	sl_tallies rows = { 0 };
	struct table table;
	enum sl_status status = SL_OK;

	(void)view;
	start_table(&table, scene, scene->choice.by_total && contents->has_totals);
	SL_VEC_EACH(row, &contents->functions)
		if (!sl_vec_push(&rows, *row))
			status = sl_fail_memory(err);
	if (!table.by_total)
		cli_sort_by_self(&contents->stacks.tree, &rows);
	if (status == SL_OK)
		status = add_chosen(&table, &rows, err);
	add_title(scene);
	sl_vec_free(&rows);
	return status;
}

static bool open_function(struct cli_scene *scene, const struct cli_view *view, int key)
{
	const struct cli_line *line = cli_sheet_line(&scene->sheet, &view->place);

	if (key != 'a' && key != '\n' && key != CLI_KEY_RIGHT)
		return false;
	if (line && line->function &&
	    cli_contents_find(scene->contents, cli_function_id(line->function)))
		scene->next = (struct cli_view){ key == 'a' ? &cli_code_view : &cli_relatives_view,
						 .function = cli_function_id(line->function) };
	else if (line && line->function)
		CLI_TELL(scene, "That is a thread; press t to choose one.");
	return true;
}

/* From inside a tree, it is the function that the tree belongs to. */
static void toggle(struct cli_scene *scene, struct cli_place *place, const struct cli_line *line)
{
	struct sl_map *toggled = &scene->choice.toggled;

	cli_sheet_go(&scene->sheet, place, (size_t)line->value);
	if (!scene->contents->has_totals)
		CLI_TELL(scene, "There are no stacks; record with -g.");
	else if (sl_map_find(toggled, place->id))
		sl_map_remove(toggled, place->id);
	else if (!sl_map_insert(toggled, place->id))
		CLI_TELL(scene, "There is not enough memory.");
}

static bool press_functions(struct cli_scene *scene, struct cli_view *view, int key)
{
	const struct cli_line *line = cli_sheet_line(&scene->sheet, &view->place);
	struct cli_function_choice *choice = &scene->choice;

	if ((key == '+' || key == 'e' || key == 'c') && line) {
		toggle(scene, &view->place, line);
	} else if (key == 'E' || key == 'C') {
		choice->all_expanded = key == 'E';
		sl_map_free(&choice->toggled);
	} else if (key == 'd') {
		choice->image = choice->image || !line ? 0 : image_id(line->function->image);
	} else if (key == 'k') {
		choice->kernel = !choice->kernel;
	} else if (key == 's') {
		choice->by_total = !choice->by_total;
		view->place = (struct cli_place){ 0 };
	} else {
		return open_function(scene, view, key);
	}
	scene->is_stale = true;
	return true;
}

const struct cli_view_kind cli_functions_view = {
	"Enter callers, callees  a annotate  + expand  / filter  s sort  ? help  q quit",
	fill_functions,
	press_functions,
};

/* Callers and callees */

static void add_heading(struct cli_sheet *sheet, const char *text)
{
	sl_buffer_printf(&sheet->text, "%s", text);
	cli_sheet_add(sheet, (struct cli_line){ .style = CLI_CYAN, .is_heading = true });
}

static enum sl_status add_relatives(const struct table *table, uint32_t function,
				    enum sl_relation relation, struct sl_error *err)
{
	const struct sl_calltree *tree = &table->contents->stacks.tree;
	struct sl_function_match match = { .functions = tree->functions };
	sl_tallies rows = { 0 };
	enum sl_status status;

	if (!sl_vec_extend(&match.answers, tree->functions->all.count))
		return sl_fail_memory(err);
	for (size_t i = 0; i < match.answers.count; i++)
		match.answers.items[i] = i == function;
	status = sl_calltree_tally(tree, relation, &match, &rows, err);
	for (size_t i = 0; status == SL_OK && i < rows.count; i++)
		add_row(table, &rows.items[i], ' ', relation);
	if (!rows.count)
		add_heading(table->sheet, "    none were seen");
	sl_vec_free(&rows);
	sl_function_match_free(&match);
	return status;
}

static enum sl_status fill_relatives(struct cli_scene *scene, struct cli_view *view,
				     struct sl_error *err)
{
	const struct sl_function_tally *row = cli_contents_find(scene->contents, view->function);
	struct table table;

	if (!row)
		return sl_fail(err, SL_E_NOT_FOUND, "nothing is counted for this function now");
	start_table(&table, scene, true);
	sl_buffer_printf(&scene->sheet.title, "Callers and callees of %s",
			 cli_contents_function(scene->contents, row->function)->title);
	view->place.id = view->place.id ? view->place.id : view->function;
	add_heading(&scene->sheet, "Callers, each with the part of the function that it caused");
	SL_TRY(add_relatives(&table, row->function, SL_CALLERS, err));
	add_heading(&scene->sheet, "");
	add_heading(&scene->sheet, "The function");
	add_row(&table, row, ' ', SL_ALL_FUNCTIONS);
	add_heading(&scene->sheet, "");
	add_heading(&scene->sheet, "Callees, each with what it cost when called from here");
	return add_relatives(&table, row->function, SL_CALLEES, err);
}

static bool press_relatives(struct cli_scene *scene, struct cli_view *view, int key)
{
	const bool is_known = open_function(scene, view, key);

	if (scene->next.kind == view->kind && scene->next.function == view->function)
		scene->next.kind = &cli_code_view;
	return is_known;
}

const struct cli_view_kind cli_relatives_view = {
	"Enter follow  a annotate  / search  ? help  q back",
	fill_relatives,
	press_relatives,
};
