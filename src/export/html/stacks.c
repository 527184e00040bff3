/* The call tree and the timeline. The tree is whole, so that every share of it is exact. */
#include "export/html/sheet.h"

static void put_nodes(struct sl_sheet *sheet)
{
	uint32_t deepest = 0; /* That the next node could be. */

	sl_page_open_packed(sheet->page, "nodes");
	SL_VEC_EACH(node, &sheet->picture.stacks.tree.nodes) {
		SL_PAGE_PACK(sheet->page, deepest - node->depth,
			     sl_sheet_number(sheet, node->function));
		deepest = node->depth + 1;
	}
	sl_page_close_packed(sheet->page);
}

/* Several captures have no timeline to meet their threads on, but the tree has them as labels. */
static void number_threads(struct sl_sheet *sheet)
{
	const struct sl_threads *threads = &sheet->picture.analysis.threads;
	const struct sl_sheet *whole = sheet->whole ? sheet->whole : sheet;

	for (uint32_t i = 0; i < threads->all.count; i++) {
		struct sl_thread_text title = sl_thread_title(&threads->all.items[i]);

		if (sl_sheet_find(whole, &(struct sl_function){ .name = title.text }) >= 0)
			sl_sheet_thread(sheet, i);
	}
}

static void pack_intervals(struct sl_sheet *sheet, const struct sl_interval_series *series)
{
	size_t first = 0;

	SL_VEC_EACH(interval, &series->all) {
		if (interval->cells_end > first)
			SL_PAGE_PACK(sheet->page, sl_sheet_time(sheet, interval->start),
				     interval->end - SL_MIN(interval->start, interval->end),
				     interval->cells_end - first);
		first = interval->cells_end;
	}
}

void sl_sheet_put_tree(struct sl_sheet *sheet)
{
	struct sl_page *page = sheet->page;

	put_nodes(sheet);
	number_threads(sheet);
	sl_page_open_packed(page, "intervals");
	SL_VEC_EACH(series, &sheet->intervals.series)
		pack_intervals(sheet, series);
	sl_page_close_packed(page);
	sl_page_open_packed(page, "cells");
	SL_VEC_EACH(series, &sheet->intervals.series)
		SL_VEC_EACH(cell, &series->cells)
			SL_PAGE_PACK(page, cell->node, cell->weight, cell->count);
	sl_page_close_packed(page);
}

static void put_calls(struct sl_sheet *sheet)
{
	sl_page_open_packed(sheet->page, "calls");
	/* Samples show which stacks there were, but not where a call began or ended. */
	if (!sl_stacks_event(&sheet->picture.stacks))
		SL_VEC_EACH(call, &sheet->picture.timeline.calls.kept)
			SL_PAGE_PACK(sheet->page, sl_sheet_thread(sheet, call->thread), call->depth,
				     sl_sheet_number(sheet, call->function),
				     sl_sheet_time(sheet, call->start), call->length, call->weight,
				     call->self, call->whole);
	sl_page_close_packed(sheet->page);
}

static void put_windows(struct sl_sheet *sheet)
{
	sl_page_open_list(sheet->page, "windows");
	SL_VEC_EACH(group, &sheet->windows.groups)
		SL_PAGE_ROW(sheet->page, sl_json_number(sl_sheet_time(sheet, group->mark.time)),
			    sl_json_number(group->end - SL_MIN(group->mark.time, group->end)),
			    json_integer(sl_sheet_thread(sheet, group->mark.who.thread)),
			    sl_json_number(group->count), sl_json_number(group->traced),
			    json_string(group->mark.kind == SL_MARK_GAP ? sl_mark_name(&group->mark)
									: ""));
	sl_page_close_list(sheet->page);
}

void sl_sheet_put_timeline(struct sl_sheet *sheet)
{
	const struct sl_timeline *timeline = &sheet->picture.timeline;
	struct sl_page *page = sheet->page;

	sl_page_set(page, "time",
		    json_pack("{s:s, s:o, s:o}", "clock",
			      sl_clock_name(sheet->picture.stacks.clock), "origin",
			      sl_json_number(sheet->origin), "length",
			      sl_json_number(sl_sheet_time(sheet, timeline->end))));
	sl_page_open_packed(page, "onCpu");
	SL_VEC_EACH(slice, &timeline->on_cpu.kept)
		SL_PAGE_PACK(page, sl_sheet_time(sheet, slice->start), slice->length,
			     sl_cpu_slot(slice->cpu), sl_sheet_thread(sheet, slice->thread));
	sl_page_close_packed(page);
	put_calls(sheet);
	put_windows(sheet);
}

static void pack_example(struct sl_sheet *sheet, const struct sl_timeline_slice *call)
{
	SL_PAGE_PACK(sheet->page, sl_sheet_thread(sheet, call->thread),
		     sl_sheet_time(sheet, call->start), call->length, call->weight);
}

void sl_sheet_put_lengths(struct sl_sheet *sheet)
{
	sl_page_open_packed(sheet->page, "lengths");
	for (uint32_t i = 0; i < sheet->examples.by_function.count; i++) {
		const struct sl_function_calls *calls = sheet->examples.by_function.items[i];

		if (!calls)
			continue;
		SL_PAGE_PACK(sheet->page, sl_sheet_number(sheet, i));
		pack_example(sheet, &calls->typical.call);
		pack_example(sheet, &calls->slowest.call);
		SL_PAGE_PACK(sheet->page, calls->first_bin, calls->last_bin + 1 - calls->first_bin);
		sl_page_pack(sheet->page, calls->bins + calls->first_bin,
			     calls->last_bin + 1 - calls->first_bin);
	}
	sl_page_close_packed(sheet->page);
}
