/* The tables of slow data and of contended cache lines, for a capture that sampled accesses. */
#include <inttypes.h>

#include "analysis/memory/memory_profile.h"
#include "analysis/memory/sharing.h"
#include "export/html/sheet.h"

#define MAX_ROWS 1000

struct memory_tables {
	struct sl_page *page;
	struct sl_analysis analysis;
	struct sl_memory_profile profile;
	struct sl_sharing sharing;
};

static json_t *ratio_of(uint64_t part, uint64_t whole)
{
	return whole ? json_real((double)part / (double)whole) : json_null();
}

static json_t *name_of(struct memory_tables *tables, uint32_t function)
{
	return sl_page_whole_text(
		tables->page,
		sl_function_numbered(&tables->analysis.functions, function)->whole_title);
}

static json_t *note_of(const struct memory_tables *tables, const char *subject, bool is_cut)
{
	const struct sl_account *account = &tables->analysis.account;
	struct sl_buffer text = { 0 };
	json_t *note;

	sl_buffer_printf(&text, "%s%s", subject, is_cut ? " Only the worst are here." : "");
	if (account->any_modelled)
		sl_buffer_printf(&text, " Latencies and misses are %s.",
				 sl_statement_of_model(account, "modelled").text);
	note = text.failed ? NULL : sl_page_whole_text(tables->page, text.data);
	sl_buffer_free(&text);
	return note;
}

static json_t *datum_row(struct memory_tables *tables, const struct sl_memory_row *row)
{
	const struct sl_memory_profile *profile = &tables->profile;
	const struct sl_access_cost *cost = &row->cost;

	return json_pack("[oooooooo]",
			 sl_page_text(tables->page, profile->data.all.items[row->datum].name),
			 ratio_of(cost->weight, profile->sum.weight), sl_json_number(cost->samples),
			 ratio_of(cost->weight, profile->has_latency ? cost->samples : 0),
			 ratio_of(cost->l1_misses, cost->samples),
			 ratio_of(cost->loads[SL_LEVEL_DRAM], cost->samples),
			 ratio_of(cost->tlb_misses, cost->samples), name_of(tables, row->function));
}

static void put_data(struct memory_tables *tables)
{
	const sl_memory_rows *all = &tables->profile.by[SL_MEMORY_BY_DATUM];
	json_t *rows = json_array();

	for (size_t i = 0; i < SL_MIN(all->count, MAX_ROWS); i++)
		sl_json_append(&rows, datum_row(tables, &all->items[i]));
	sl_page_set(
		tables->page, "tables.Data",
		json_pack(
			"{so s[[ss][ss][ss][sss][ss][ss][ss][ss]] so}", "note",
			note_of(tables,
				tables->profile.has_latency
					? "Shares are of the latency of all sampled loads and stores."
					: "Shares are of all sampled loads and stores.",
				all->count > MAX_ROWS),
			"columns", "Data", "text", "Share", "share", "Samples", "count", "Latency",
			"ratio", "The mean, in cycles", "L1 misses", "share", "From DRAM", "share",
			"Table walks", "share", "Mostly in", "function", "rows", rows));
}

/* An atomic operation's helper says little, so its caller stands for it where that is certain. */
static json_t *use_row(struct memory_tables *tables, const struct sl_contended_line *line,
		       const struct sl_line_use *use)
{
	const bool has_caller = use->calls.count == 1 && !use->calls_guessed;

	return json_pack(
		"[oososoooo]", sl_page_text(tables->page, line->name),
		json_sprintf("0x%" PRIx64, line->address), line->is_true ? "true" : "false",
		sl_page_text(tables->page, use->field), use->writes ? "write" : "read",
		sl_json_number(use->cost.samples), sl_json_number(use->transfers),
		sl_page_text(
			tables->page,
			sl_thread_title(&tables->analysis.threads.all.items[use->thread]).text),
		name_of(tables, has_caller ? use->calls.items[0].function : use->function));
}

static void put_sharing(struct memory_tables *tables)
{
	json_t *rows = json_array();
	size_t count = 0;

	SL_VEC_EACH(line, &tables->sharing.lines)
		for (size_t i = 0; i < line->use_count; i++)
			if (count++ < MAX_ROWS)
				sl_json_append(&rows, use_row(tables, line, &line->uses[i]));
	sl_page_set(tables->page, "tables.Sharing",
		    json_pack("{so ss s[[ss][ss][ss][ss][ss][ss][ss][ss][ss]] so}", "note",
			      note_of(tables, "Each use of a cache line that threads fight over.",
				      count > MAX_ROWS),
			      "empty", "No cache line is contended.", "columns", "Data", "text",
			      "Line", "word", "Sharing", "word", "Field", "text", "Access", "word",
			      "Samples", "count", "Transfers", "count", "Thread", "text",
			      "Function", "function", "rows", rows));
}

enum sl_status sl_sheet_put_memory(struct sl_sheet *sheet, struct sl_error *err)
{
	struct sl_input quiet = sheet->input;
	struct memory_tables tables = { sheet->page, .analysis.input = &quiet };
	enum sl_status status;

	if (!sheet->has_accesses || !sheet->picture.analysis.keeps_captures)
		return SL_OK;
	quiet.log = NULL;
	sl_memory_profile_init(&tables.profile, &tables.analysis);
	sl_sharing_init(&tables.sharing, &tables.analysis);
	status = sl_analysis_reread(&tables.analysis, &sheet->picture.analysis, err);
	if (status == SL_OK)
		put_data(&tables);
	if (status == SL_OK && sl_sharing_check(&tables.sharing, NULL) == SL_OK)
		put_sharing(&tables);
	sl_sharing_free(&tables.sharing);
	sl_memory_profile_free(&tables.profile);
	sl_analysis_free(&tables.analysis);
	return status;
}
