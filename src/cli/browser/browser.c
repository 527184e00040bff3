#include "cli/browser/browser.h"

#include <limits.h>
#include <wchar.h>

#include "cli/browser/view.h"

#define HEAD_ROWS     3
#define MAX_WARNINGS  100
#define PRINTED_WIDTH 200
#define TRACE	      "" /* Among the names of events. */

enum prompt {
	NO_PROMPT,
	FILTER,
	SEARCH,
	LIMIT,
};

struct browser {
	const struct cli_browser_options *options;
	struct sl_input input;
	struct sl_log log;
	struct sl_analysis kept; /* Only for its captures. */
	sl_names events;	 /* Those that have been seen. */

	struct cli_scene scene; /* In top, it has no contents until the first capture comes. */
	SL_VEC(struct cli_view) views;
	enum prompt prompt;
	char typed[CLI_MAX_TYPED], sought[CLI_MAX_TYPED];
	bool is_frozen;
};

static struct cli_view *top_view(const struct browser *browser)
{
	return sl_vec_last(&browser->views);
}

static int list_rows(void)
{
	return cli_screen_size().rows - HEAD_ROWS - 1;
}

/* Reading */

/* The index of @name, which is added if it is new. It is beyond the last if memory runs out. */
static size_t note_name(sl_names *names, const char *name)
{
	char *copy;

	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i], name) == 0)
			return i;
	copy = strdup(name);
	if (copy && sl_vec_push(names, copy))
		return names->count - 1;
	free(copy);
	return names->count;
}

/* Standard error is the screen now. Each warning is shown once, and then listed with the account.
 */
static void note_warning(void *context, const char *message)
{
	struct cli_scene *scene = context;
	const size_t known = scene->warnings.count;

	if (known < MAX_WARNINGS && note_name(&scene->warnings, message) == known)
		CLI_TELL(scene, "Warning: %s", message);
}

static size_t note_events(struct browser *browser)
{
	const struct cli_contents *contents = browser->scene.contents;
	const char *shown = sl_weighting_name(&contents->analysis.weighting);

	if (contents->profile.traced.sum.weight)
		note_name(&browser->events, TRACE);
	SL_VEC_EACH(measure, &contents->profile.sampled)
		note_name(&browser->events, measure->event);
	return contents->all.weight ? note_name(&browser->events, shown ? shown : TRACE) : 0;
}

static enum sl_status read_contents(struct browser *browser, struct sl_error *err)
{
	struct cli_scene *scene = &browser->scene;
	struct cli_contents *contents;

	SL_TRY(cli_contents_read(&browser->input, &scene->reading,
				 browser->options->live ? NULL : &browser->kept, &contents, err));
	cli_sheet_free(&scene->sheet);
	cli_contents_free(scene->contents);
	scene->contents = contents;
	scene->is_stale = true;
	note_events(browser);
	return SL_OK;
}

/* The event that was chosen may have no samples in a newer capture. */
static enum sl_status read_newer(struct browser *browser, struct sl_error *err)
{
	struct cli_scene *scene = &browser->scene;

	cli_sheet_free(&scene->sheet);
	cli_contents_free(scene->contents);
	scene->contents = NULL;
	SL_TRY(browser->options->live->advance(browser->options->live, err));
	if (scene->reading.event && read_contents(browser, err) == SL_OK)
		return SL_OK;
	scene->reading.event = NULL;
	return read_contents(browser, err);
}

/* Drawing */

static void draw_bar(int row, const char *text, enum cli_style style, bool reversed)
{
	struct cli_pen pen = { row, 0, style, reversed };

	cli_screen_write(&pen, text);
	cli_screen_fill(&pen);
}

static void draw_head(const struct browser *browser)
{
	const struct cli_scene *scene = &browser->scene;
	const struct cli_live *live = browser->options->live;
	const bool has_loss =
		scene->contents && sl_account_has_loss(&scene->contents->analysis.account);
	struct cli_pen pen = { 2, -top_view(browser)->place.shift, CLI_BOLD, false };
	struct sl_buffer text = { 0 };

	if (live)
		sl_buffer_printf(&text, "%s: ", browser->is_frozen ? "Frozen" : live->state);
	if (scene->contents)
		cli_contents_summarise(scene->contents, &text);
	else
		sl_buffer_printf(&text, "waiting for samples");
	draw_bar(0, sl_buffer_text(&text), has_loss ? CLI_RED : CLI_PLAIN, !has_loss);
	sl_buffer_clear(&text);
	if (scene->reading.one_thread)
		sl_buffer_printf(&text, "[thread %d] ", scene->reading.tid);
	sl_buffer_printf(&text, "%s", sl_buffer_text(&scene->sheet.title));
	draw_bar(1, sl_buffer_text(&text), CLI_PLAIN, false);
	cli_screen_write(&pen, sl_buffer_text(&scene->sheet.columns));
	cli_buffer_free(&text);
}

static void draw_foot(const struct browser *browser)
{
	static const char *const prompts[] = { [FILTER] = "Only names with: ",
					       [SEARCH] = "Search for: ",
					       [LIMIT] = "Least percentage: " };
	const char *message = browser->scene.message;
	struct cli_pen pen = { .row = cli_screen_size().rows - 1 };

	if (browser->prompt) {
		cli_screen_write(&pen, prompts[browser->prompt]);
		cli_screen_write(&pen, browser->typed);
		pen.reversed = true;
		cli_screen_write(&pen, " ");
	} else if (*message) {
		draw_bar(pen.row, message, CLI_BOLD, false);
	} else {
		draw_bar(pen.row, top_view(browser)->kind->hints, CLI_PLAIN, true);
	}
}

static void draw(const struct browser *browser)
{
	cli_screen_erase();
	draw_head(browser);
	cli_sheet_draw(&browser->scene.sheet, &top_view(browser)->place, HEAD_ROWS, list_rows());
	draw_foot(browser);
	cli_screen_show();
}

/* A view that cannot be filled says why in place of its lines. */
static enum sl_status refill(struct browser *browser, struct sl_error *err)
{
	struct cli_scene *scene = &browser->scene;
	struct cli_view *view = top_view(browser);
	struct sl_error problem;

	scene->is_stale = false;
	scene->columns = cli_screen_size().columns;
	cli_sheet_free(&scene->sheet);
	if (!scene->contents)
		return SL_OK;
	if (view->kind->fill(scene, view, &problem) == SL_OK) {
		cli_sheet_find_place(&scene->sheet, &view->place);
		return cli_sheet_check(&scene->sheet, err);
	}
	cli_sheet_free(&scene->sheet);
	sl_buffer_printf(&scene->sheet.title, "There is nothing to show:");
	cli_sheet_add_prose(&scene->sheet, problem.message, scene->columns);
	SL_VEC_EACH(line, &scene->sheet.lines)
		line->is_heading = true;
	return cli_sheet_check(&scene->sheet, err);
}

/* Keys */

static void search(struct browser *browser, int step)
{
	if (browser->sought[0] &&
	    !cli_sheet_search(&browser->scene.sheet, &top_view(browser)->place, browser->sought,
			      step))
		CLI_TELL(&browser->scene, "No line has '%s'.", browser->sought);
}

static void edit(char *typed, int key)
{
	size_t length = strlen(typed);
	char bytes[MB_LEN_MAX];
	const int size = key >= ' ' && key < CLI_KEY_UP ? wctomb(bytes, (wchar_t)key) : 0;

	if (size > 0 && length + (size_t)size < CLI_MAX_TYPED) {
		memcpy(typed + length, bytes, (size_t)size);
		length += (size_t)size;
	}
	/* The later bytes of a character begin with the bits 10. */
	while (key == CLI_KEY_ERASE && length && (typed[--length] & 0xc0) == 0x80)
		continue;
	typed[key == CLI_KEY_ESCAPE ? 0 : length] = '\0';
}

static void press_in_prompt(struct browser *browser, int key)
{
	struct cli_scene *scene = &browser->scene;
	struct sl_error problem;

	edit(browser->typed, key);
	if (browser->prompt == FILTER && strcmp(scene->choice.name, browser->typed) != 0) {
		memcpy(scene->choice.name, browser->typed, CLI_MAX_TYPED);
		top_view(browser)->place = (struct cli_place){ 0 };
		scene->is_stale = true;
	} else if (browser->prompt == SEARCH && key == '\n') {
		memcpy(browser->sought, browser->typed, CLI_MAX_TYPED);
		search(browser, 1);
	} else if (browser->prompt == LIMIT && key == '\n') {
		if (cli_set_percent(&scene->choice.least, browser->typed[0] ? browser->typed : "0",
				    &problem) != SL_OK)
			CLI_TELL(scene, "%.400s", problem.message);
		scene->is_stale = true;
	}
	if (key == '\n' || key == CLI_KEY_ESCAPE)
		browser->prompt = NO_PROMPT;
}

/* Leaves the view, or at the first undoes one choice. Only q quits from there. */
static void go_back(struct browser *browser, int key)
{
	struct cli_scene *scene = &browser->scene;
	struct cli_function_choice *choice = &scene->choice;

	scene->is_stale = true;
	if (browser->views.count > 1 || key == 'q')
		browser->views.count--;
	else if (choice->name[0])
		choice->name[0] = '\0';
	else if (choice->image || choice->kernel)
		choice->image = choice->kernel = false;
	else if (scene->reading.one_thread)
		scene->reading.one_thread = false;
	else
		CLI_TELL(scene, "Press q to quit.");
}

static void change_event(struct browser *browser, bool back)
{
	const size_t shown = note_events(browser), count = browser->events.count;
	const char *next;

	if (count < 2) {
		CLI_TELL(&browser->scene, "There is no other event.");
		return;
	}
	next = browser->events.items[(shown + (back ? count - 1 : 1)) % count];
	browser->scene.reading.event = *next ? next : NULL;
}

static void open_view(struct browser *browser, const struct cli_view_kind *kind)
{
	if (top_view(browser)->kind != kind)
		browser->scene.next = (struct cli_view){ .kind = kind };
}

static void start_prompt(struct browser *browser, int key)
{
	const bool in_functions = top_view(browser)->kind == &cli_functions_view;

	browser->typed[0] = '\0';
	if (key == '/')
		browser->prompt = in_functions ? FILTER : SEARCH;
	else if (in_functions)
		browser->prompt = LIMIT;
}

/* The keys that mean the same in every view. */
static void press_common(struct browser *browser, int key)
{
	struct cli_reading *reading = &browser->scene.reading;

	if (key == '/' || key == 'L')
		start_prompt(browser, key);
	else if (key == 'n' || key == 'N')
		search(browser, key == 'n' ? 1 : -1);
	else if (key == '\t' || key == CLI_KEY_BACK_TAB)
		change_event(browser, key == CLI_KEY_BACK_TAB);
	else if (key == 't' && reading->one_thread)
		reading->one_thread = false;
	else if (key == 't' || key == 'i')
		open_view(browser, key == 't' ? &cli_threads_view : &cli_account_view);
	else if (key == 'h' || key == '?' || key == CLI_KEY_HELP)
		open_view(browser, &cli_help_view);
	else if (key == 'I')
		reading->no_inline = !reading->no_inline;
	else if (key == 'f' && browser->options->live)
		browser->is_frozen = !browser->is_frozen;
}

static void press(struct browser *browser, int key)
{
	struct cli_scene *scene = &browser->scene;
	struct cli_view *view = top_view(browser);

	scene->message[0] = '\0';
	if (key == CLI_KEY_HUNG_UP)
		browser->views.count = 0;
	else if (key == CLI_KEY_RESIZED)
		scene->is_stale = true;
	else if (browser->prompt)
		press_in_prompt(browser, key);
	else if (key == 'q' || key == CLI_KEY_ESCAPE || key == CLI_KEY_LEFT)
		go_back(browser, key);
	else if (scene->contents &&
		 !cli_sheet_move(&scene->sheet, &view->place, key, list_rows()) &&
		 !(view->kind->press && view->kind->press(scene, view, key)))
		press_common(browser, key);
}

/* The loop */

static bool must_read_again(const struct cli_scene *scene)
{
	const struct cli_reading *wanted = &scene->reading;
	const struct cli_reading *done = scene->contents ? &scene->contents->reading : wanted;

	return wanted->event != done->event || wanted->one_thread != done->one_thread ||
	       wanted->no_inline != done->no_inline;
}

static void read_again(struct browser *browser)
{
	struct cli_scene *scene = &browser->scene;
	struct sl_error problem;

	draw_bar(cli_screen_size().rows - 1, "Reading…", CLI_BOLD, false);
	cli_screen_show();
	if (read_contents(browser, &problem) != SL_OK) {
		CLI_TELL(scene, "%.400s", problem.message);
		scene->reading = scene->contents->reading;
	}
	if (scene->reading.one_thread && top_view(browser)->kind == &cli_threads_view)
		browser->views.count--;
}

/* Does what the last key, or a newer capture, has made necessary. */
static enum sl_status settle(struct browser *browser, struct sl_error *err)
{
	struct cli_live *live = browser->options->live;
	struct cli_scene *scene = &browser->scene;

	if (must_read_again(scene))
		read_again(browser);
	if (live && live->has_news(live) && !browser->is_frozen)
		SL_TRY(read_newer(browser, err));
	if (scene->next.kind) {
		if (!sl_vec_push(&browser->views, scene->next))
			return sl_fail_memory(err);
		scene->next.kind = NULL;
		scene->is_stale = true;
	}
	return scene->is_stale ? refill(browser, err) : SL_OK;
}

static enum sl_status interact(struct browser *browser, struct sl_error *err)
{
	const struct cli_live *live = browser->options->live;

	for (int key = CLI_KEY_RESIZED; browser->views.count;) {
		SL_TRY(settle(browser, err));
		if (live && (live->must_quit || (live->has_ended && !browser->scene.contents)))
			break;
		if (key != CLI_KEY_NONE || live)
			draw(browser);
		key = cli_screen_key(live ? live->fd : -1);
		if (key != CLI_KEY_NONE)
			press(browser, key);
	}
	return SL_OK;
}

/* The first reading has the progress bar, and its warnings stay in the terminal. */
static enum sl_status browse(struct browser *browser, struct sl_error *err)
{
	SL_TRY(cli_screen_check(err));
	if (!browser->options->live) {
		SL_TRY(read_contents(browser, err));
		if (!browser->scene.contents->all.weight)
			return sl_analysis_explain_nothing(&browser->scene.contents->analysis, err);
	}
	browser->log = (struct sl_log){ note_warning, &browser->scene };
	browser->input.progress.show = NULL;
	if (!sl_vec_push(&browser->views, (struct cli_view){ .kind = &cli_functions_view }))
		return sl_fail_memory(err);
	SL_TRY(cli_screen_open(err));
	return interact(browser, err);
}

static struct cli_scene first_scene(const struct sl_input *input,
				    const struct cli_browser_options *options)
{
	return (struct cli_scene){ .reading = { options->event, .no_inline = input->no_inline,
						.source_folder = options->source_folder },
				   .choice = { .least = options->least,
					       .by_total = options->by_total } };
}

static void free_scene(struct cli_scene *scene)
{
	cli_sheet_free(&scene->sheet);
	cli_contents_free(scene->contents);
	sl_map_free(&scene->choice.toggled);
	sl_names_free(&scene->warnings);
}

int cli_browse_captures(struct cli_read *read, const struct cli_browser_options *options)
{
	struct browser browser = { options, read->input, cli_log,
				   .scene = first_scene(&read->input, options) };
	struct sl_error err;
	enum sl_status status;
	int exit_status = CLI_OK;

	browser.input.log = &browser.log;
	status = browse(&browser, &err);
	cli_screen_close();
	if (status != SL_OK)
		exit_status = cli_read_fail(read, &err);
	else if (!options->live)
		exit_status = cli_read_status(
			read, sl_account_has_loss(&browser.scene.contents->analysis.account));
	free_scene(&browser.scene);
	sl_analysis_free(&browser.kept);
	sl_names_free(&browser.events);
	sl_vec_free(&browser.views);
	return exit_status;
}

static enum sl_status print_scene(struct cli_scene *scene, const char *state, uint64_t rows,
				  struct sl_error *err)
{
	struct sl_buffer summary = { 0 };

	scene->columns = PRINTED_WIDTH;
	SL_TRY(cli_functions_view.fill(scene, NULL, err));
	SL_TRY(cli_sheet_check(&scene->sheet, err));
	sl_buffer_printf(&summary, "%s: ", state);
	cli_contents_summarise(scene->contents, &summary);
	cli_put_text(stdout, sl_buffer_text(&summary));
	putchar('\n');
	cli_buffer_free(&summary);
	cli_sheet_print(&scene->sheet, rows);
	putchar('\n');
	return fflush(stdout) == 0 ? SL_OK : sl_fail_errno(err, "cannot write the output");
}

enum sl_status cli_print_functions(const struct sl_input *input,
				   const struct cli_browser_options *options, uint64_t rows,
				   struct sl_error *err)
{
	struct cli_scene scene = first_scene(input, options);
	enum sl_status status =
		cli_contents_read(input, &scene.reading, NULL, &scene.contents, err);

	if (status == SL_OK)
		status = print_scene(&scene, options->live->state, rows, err);
	free_scene(&scene);
	return status;
}
