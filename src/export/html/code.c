/* Code: listings, and the instructions of a short time in the order in which they ran. */
#include <inttypes.h>

#include "export/html/sheet.h"

static void put_rows(struct sl_page *page, uint32_t number, const sl_rows *rows, bool is_assembly)
{
	sl_page_open_list(page, "listings.%u.%s", number, is_assembly ? "assembly" : "source");
	SL_VEC_EACH(row, rows) {
		json_t *count = row->kind == SL_ROW_CAPTION ? json_integer(-1)
				: row->kind == SL_ROW_CONTEXT
					? json_integer(-2)
					: sl_json_number(is_assembly ? row->cost.weight
								     : row->total.weight);
		char place[24] = "";

		if (row->kind != SL_ROW_CAPTION)
			snprintf(place, sizeof(place),
				 is_assembly && row->kind != SL_ROW_CONTEXT ? "%" PRIx64
									    : "%" PRIu64,
				 row->place);
		SL_PAGE_ROW(page, count, json_string(place), sl_page_text(page, row->text),
			    sl_page_text(page, row->aside), sl_json_number(row->cost.weight));
	}
	sl_page_close_list(page);
}

enum sl_status sl_sheet_put_listing(struct sl_sheet *sheet, struct sl_lister *lister,
				    uint32_t number, struct sl_error *err)
{
	const struct sl_sheet *whole = sheet->whole ? sheet->whole : sheet;
	const struct sl_function *function =
		sl_sheet_function(whole, whole->functions.items[number]);
	struct sl_listing listing = { 0 };
	enum sl_status status;

	if (!function->symbol)
		return SL_OK;
	status = sl_listing_make(lister, function, &sheet->picture.profile.hits, &listing, NULL);
	if (status == SL_OK) {
		put_rows(sheet->page, number, &listing.source, false);
		put_rows(sheet->page, number, &listing.assembly, true);
	}
	sl_listing_free(&listing);
	return status == SL_E_MEMORY ? sl_fail_memory(err) : sl_lister_check(lister, err);
}

enum sl_status sl_sheet_put_listings(struct sl_sheet *sheet, struct sl_lister *lister, size_t bytes,
				     struct sl_error *err)
{
	struct sl_buffer *data = &sheet->page->data;
	const size_t limit = data->size + bytes;

	SL_VEC_EACH(row, &sheet->ranked) {
		const size_t start = data->size;

		/* One huge function need not end the list, but a second shows that it is full. */
		if (sheet->unlisted > 1) {
			sheet->unlisted += sl_sheet_function(sheet, row->function)->symbol != NULL;
			continue;
		}
		SL_TRY(sl_sheet_put_listing(sheet, lister, sl_sheet_number(sheet, row->function),
					    err));
		if (data->size > limit) {
			data->size = start;
			sheet->unlisted++;
		}
	}
	return SL_OK;
}

static enum sl_status put_instructions(struct sl_sheet *sheet, struct sl_lister *lister,
				       const struct sl_timed_range *range, struct sl_error *err)
{
	const struct sl_code_part *code = &range->code;
	const double each = range->length / SL_MAX(code->instructions, 1U);

	for (uint32_t i = 0, done = 0; i < code->instructions && done < code->size; i++) {
		const uint64_t offset = code->offset + done;
		const struct sl_instruction_text text = sl_lister_instruction(
			lister, code->image, offset, range->bytes + done, code->size - done);
		uint32_t function;

		SL_TRY(sl_functions_at(&sheet->picture.analysis.functions, code->image, offset,
				       &function, NULL, err));
		SL_PAGE_ROW(sheet->page, json_real(range->time + i * each), json_real(each),
			    json_integer(sl_sheet_thread(sheet, range->thread)),
			    json_integer(sl_sheet_number(sheet, function)),
			    json_sprintf("%" PRIx64, sl_shown_address(code->image, offset)),
			    sl_page_text(sheet->page, text.text));
		done += text.size;
	}
	return SL_OK;
}

enum sl_status sl_sheet_put_path(struct sl_sheet *sheet, struct sl_lister *lister,
				 struct sl_error *err)
{
	enum sl_status status = SL_OK;

	sl_page_open_list(sheet->page, "path");
	for (size_t i = 0; i < sheet->path.count && status == SL_OK; i++)
		status = put_instructions(sheet, lister, &sheet->path.items[i], err);
	sl_page_close_list(sheet->page);
	return status;
}
