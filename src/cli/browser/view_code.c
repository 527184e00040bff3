/* The view of one function's source or disassembly. */
#include "analysis/queries/inlined_code.h"
#include "cli/browser/view.h"
#include "cli/render/listing_rows.h"

static enum sl_status list_inlined(struct cli_contents *contents, uint32_t number,
				   struct sl_listing *listing, struct sl_error *err)
{
	const struct sl_hits *hits = &contents->profile.hits;
	const struct sl_function *function = cli_contents_function(contents, number);
	sl_inlined_codes found = { 0 };
	enum sl_status status = sl_inlined_codes_find(&contents->analysis.functions, hits,
						      function->image, function->name, &found, err);

	SL_VEC_EACH(code, &found)
		if (status == SL_OK && code->function == number)
			status = sl_listing_make_inlined(
				&contents->lister, cli_contents_function(contents, number),
				code->hosts.items, code->hosts.count, hits, listing, err);
	sl_inlined_codes_free(&found);
	if (status == SL_OK && !listing->assembly.count)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "nothing is counted in its own code, only in what it called");
	return status;
}

static enum sl_status list(struct cli_contents *contents, uint32_t number,
			   struct sl_listing *listing, struct sl_error *err)
{
	const struct sl_function *function = cli_contents_function(contents, number);

	if (function->inlined)
		return list_inlined(contents, number, listing, err);
	if (sl_listing_has_code(function))
		return sl_listing_make(&contents->lister, function, &contents->profile.hits,
				       listing, err);
	if (function->image && function->image->problem)
		return sl_fail(err, SL_E_NOT_FOUND, "%s", function->image->problem);
	return sl_fail(err, SL_E_NOT_FOUND, "%s has no code that can be listed", function->title);
}

/* Where a branch goes, if its text ends in an address; or 0. */
static uint64_t target_of(const char *text)
{
	static const char *const starts[] = { "b ", "b.", "bl ", "bc.", "cb", "tb", "j", "call" };
	const char *last = strrchr(text, ' ');
	char *end;
	uint64_t target;

	if (!last)
		return 0;
	target = strtoull(last + strspn(last, " #"), &end, 16);
	for (size_t i = 0; i < SL_COUNT(starts); i++)
		if (!*end && strncmp(text, starts[i], strlen(starts[i])) == 0)
			return target;
	return 0;
}

/* An instruction's line has its address for an ID, so that a branch can be followed. */
static void add_row(struct cli_sheet *sheet, const struct cli_listing_layout *layout,
		    const struct sl_row *row)
{
	struct cli_line line = { .style = cli_listing_style(layout, row),
				 .id = ~(uint64_t)sheet->lines.count,
				 .weight = row->cost.weight };

	if (layout->is_assembly && row->kind == SL_ROW_CODE) {
		line.id = row->place;
		line.value = (int64_t)target_of(row->text);
	}
	cli_listing_add_row(&sheet->text, layout, row);
	cli_sheet_add(sheet, line);
}

/* Hotter lines come first, and equal ones in their order. */
static bool is_hotter(const struct cli_line *a, const struct cli_line *b)
{
	return a->weight != b->weight ? a->weight > b->weight : a < b;
}

/* The hottest line after @from, which may be NULL, in that order; or with @back before it. */
static const struct cli_line *next_hot(const struct cli_sheet *sheet, const struct cli_line *from,
				       bool back)
{
	const struct cli_line *best = NULL;

	SL_VEC_EACH(line, &sheet->lines)
		if (line->weight && line != from && (!from || is_hotter(line, from) == back) &&
		    (!best || is_hotter(line, best) != back))
			best = line;
	return best || !from ? best : next_hot(sheet, NULL, back);
}

static void go_to(const struct cli_sheet *sheet, struct cli_place *place,
		  const struct cli_line *line)
{
	if (line)
		cli_sheet_go(sheet, place, (size_t)(line - sheet->lines.items));
}

static void add_listing(struct cli_scene *scene, uint32_t number, const struct sl_listing *listing)
{
	const struct cli_contents *contents = scene->contents;
	const struct sl_function *function = cli_contents_function(contents, number);
	struct cli_listing_layout layout = {
		&contents->profile,
		{ &contents->branches, function->image },
		.is_assembly = !scene->with_source || !listing->source.count,
		.width = SL_MAX(scene->columns, 1),
	};

	SL_VEC_EACH(row, &listing->assembly)
		layout.all += row->kind == SL_ROW_CODE ? row->cost.weight : 0;
	cli_listing_lay_out(&layout, listing);
	sl_buffer_printf(&scene->sheet.title, "%.2f%% of all is in the code of %s%s (%s)",
			 cli_percent(layout.all, contents->all.weight), function->title,
			 sl_inlined_mark(function), sl_image_name(function->image));
	if (scene->with_source && layout.is_assembly)
		CLI_TELL(
			scene,
			"There is no source: build with -g, or name its folder with --source-dir.");
	cli_listing_add_titles(&scene->sheet.columns, &layout);
	SL_VEC_EACH(row, layout.rows)
		add_row(&scene->sheet, &layout, row);
}

static enum sl_status fill(struct cli_scene *scene, struct cli_view *view, struct sl_error *err)
{
	const struct sl_function_tally *row = cli_contents_find(scene->contents, view->function);
	struct sl_listing listing = { 0 };
	enum sl_status status;

	if (!row)
		return sl_fail(err, SL_E_NOT_FOUND, "nothing is counted for this function now");
	status = list(scene->contents, row->function, &listing, err);
	if (status == SL_OK)
		add_listing(scene, row->function, &listing);
	if (!view->place.id)
		go_to(&scene->sheet, &view->place, next_hot(&scene->sheet, NULL, false));
	sl_listing_free(&listing);
	return status;
}

static void follow(struct cli_scene *scene, struct cli_view *view, uint64_t target)
{
	const struct cli_contents *contents = scene->contents;
	const struct sl_function_tally *own = cli_contents_find(contents, view->function);

	SL_VEC_EACH(line, &scene->sheet.lines)
		if (line->id == target)
			scene->next =
				(struct cli_view){ view->kind, view->function, { .id = target } };
	SL_VEC_EACH(row, &contents->functions) {
		const struct sl_function *function = cli_contents_function(contents, row->function);

		if (!scene->next.kind && function->symbol &&
		    function->image == cli_contents_function(contents, own->function)->image &&
		    target - sl_shown_address(function->image, function->symbol->offset) <
			    function->symbol->size)
			scene->next = (struct cli_view){ view->kind,
							 cli_function_id(function),
							 { .id = target } };
	}
	if (!scene->next.kind)
		CLI_TELL(scene, "Nothing is counted for the function there.");
}

static bool press(struct cli_scene *scene, struct cli_view *view, int key)
{
	const struct cli_sheet *sheet = &scene->sheet;
	const struct cli_line *line = cli_sheet_line(sheet, &view->place);
	const bool enters = key == '\n' || key == CLI_KEY_RIGHT;

	if (key == 'H' || key == '\t' || key == CLI_KEY_BACK_TAB) {
		go_to(sheet, &view->place,
		      next_hot(sheet, key == 'H' ? NULL : line, key == CLI_KEY_BACK_TAB));
	} else if (key == 's') {
		scene->with_source = !scene->with_source;
		scene->is_stale = true;
		view->place = (struct cli_place){ 0 };
	} else if (enters && line && line->value) {
		follow(scene, view, (uint64_t)line->value);
	} else if (enters) {
		CLI_TELL(scene, "Only a branch to a fixed address can be followed.");
	} else {
		return false;
	}
	return true;
}

const struct cli_view_kind cli_code_view = {
	"s source  H hottest  Tab next hot  Enter follow  / search  ? help  q back",
	fill,
	press,
};
