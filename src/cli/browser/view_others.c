/* The small views: the threads, the keys, and the account. */
#include "analysis/profile/ranking.h"
#include "cli/browser/view.h"

static enum sl_status fill_threads(struct cli_scene *scene, struct cli_view *view,
				   struct sl_error *err)
{
	const struct sl_profile *profile = &scene->contents->profile;
	const struct sl_measure *measure = sl_profile_weighed(profile);
	struct cli_sheet *sheet = &scene->sheet;
	sl_ranking ranking = { 0 };
	const enum sl_status status =
		sl_rank_measure(profile, measure, SL_BY_THREAD, &ranking, err);

	(void)view;
	sl_buffer_printf(&sheet->title, "Threads");
	sl_buffer_printf(&sheet->columns, "%8s %14s  Thread", "Share",
			 sl_weighting_counted(&profile->analysis->weighting, true));
	SL_VEC_EACH(rank, &ranking) {
		const double share = cli_percent(rank->share.self.weight, measure->sum.weight);

		sl_buffer_printf(&sheet->text, "%7.2f%% %14s  %s", share,
				 cli_count(sl_cost_count(rank->share.self)).text,
				 sl_thread_title(rank->thread).text);
		cli_sheet_add(sheet, (struct cli_line){ .style = cli_heat(share),
							.id = (uint64_t)rank->thread->tid + 2,
							.value = rank->thread->tid });
	}
	sl_vec_free(&ranking);
	return status;
}

static bool press_threads(struct cli_scene *scene, struct cli_view *view, int key)
{
	const struct cli_line *line = cli_sheet_line(&scene->sheet, &view->place);

	if (key != '\n' && key != CLI_KEY_RIGHT)
		return false;
	scene->reading.one_thread = line && line->value != SL_NO_THREAD;
	scene->reading.tid = line ? (int32_t)line->value : SL_NO_THREAD;
	if (!scene->reading.one_thread)
		CLI_TELL(scene, "The capture does not say which thread that is.");
	return true;
}

const struct cli_view_kind cli_threads_view = { "Enter only this thread  q back", fill_threads,
						press_threads };

static enum sl_status fill_help(struct cli_scene *scene, struct cli_view *view,
				struct sl_error *err)
{
	static const char keys[] = "Everywhere\n"
				   "  Arrows, PgUp, PgDn, Space, Home, End  Move\n"
				   "  < >            Scroll sideways\n"
				   "  q, Esc, Left   Go back; Esc first undoes a filter or zoom\n"
				   "  / n N          Search; next and previous match\n"
				   "  t              Choose one thread, or all again\n"
				   "  Tab            The next event\n"
				   "  I              Show or hide inlined functions\n"
				   "  i              The capture, what it lacks, and warnings\n"
				   "  f              In top: freeze, or go on\n"
				   "\n"
				   "Functions\n"
				   "  Enter, Right   Its callers and callees\n"
				   "  a              Its annotated code\n"
				   "  + e c          Expand or collapse its tree\n"
				   "  E C            Expand or collapse all\n"
				   "  s              Sort by self or by total\n"
				   "  /              Filter by name\n"
				   "  d k            Only its image; only the kernel\n"
				   "  L              Only from some percentage up\n"
				   "\n"
				   "Annotated code\n"
				   "  s              Source or disassembly\n"
				   "  H              The hottest line\n"
				   "  Tab, Shift-Tab The next and previous hottest\n"
				   "  Enter, Right   Follow a branch or call";

	(void)view, (void)err;
	sl_buffer_printf(&scene->sheet.title, "Keys");
	cli_sheet_add_prose(&scene->sheet, keys, scene->columns);
	return SL_OK;
}

const struct cli_view_kind cli_help_view = { "q back", fill_help, NULL };

static void describe_account(const struct sl_account *account, struct sl_buffer *text)
{
	sl_buffer_printf(text, "The capture %s is %s.\n", account->path,
			 sl_statement_of(account).text);
	if (account->origin.command)
		sl_buffer_printf(text, "\nIts command was: %s\n", account->origin.command);
	if (account->any_modelled)
		sl_buffer_printf(
			text,
			"\nOn a virtual board, instructions and calls are exact. Cycles, time and misses are %s.\n",
			sl_statement_of_model(account, "modelled").text);
	SL_VEC_EACH(missing, &account->missing)
		sl_buffer_printf(text, "\n%s is missing: %s\n", sl_image_name(missing->image),
				 sl_missing_reason(account, missing));
}

static enum sl_status fill_account(struct cli_scene *scene, struct cli_view *view,
				   struct sl_error *err)
{
	struct sl_buffer text = { 0 };
	enum sl_status status;

	(void)view;
	sl_buffer_printf(&scene->sheet.title, "The capture");
	describe_account(&scene->contents->analysis.account, &text);
	SL_VEC_EACH(warning, &scene->warnings)
		sl_buffer_printf(&text, "\nWarning: %s\n", *warning);
	cli_sheet_add_prose(&scene->sheet, sl_buffer_text(&text), scene->columns);
	status = sl_buffer_check(&text, err);
	sl_buffer_free(&text);
	return status;
}

const struct cli_view_kind cli_account_view = { "q back", fill_account, NULL };
