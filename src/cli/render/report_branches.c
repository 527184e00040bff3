/* A report's tables of the branches in samples' branch stacks. */
#include <inttypes.h>

#include "cli/render/json_objects.h"
#include "cli/render/report.h"
#include "cli/render/rows.h"

static int by_count(const void *left, const void *right)
{
	const struct sl_seen_branch *a = left, *b = right;

	return a->count != b->count ? SL_COMPARE(b->count, a->count) : sl_seen_branch_compare(a, b);
}

static int by_mispredictions(const void *left, const void *right)
{
	const struct sl_seen_branch *a = left, *b = right;

	return a->mispredicted != b->mispredicted ? SL_COMPARE(b->mispredicted, a->mispredicted)
						  : by_count(a, b);
}

static void put_end(const struct sl_functions *functions, struct sl_branch_end end,
		    uint32_t function)
{
	printf("%" PRIx64 " ", sl_shown_address(end.image, end.offset));
	cli_put_function(sl_function_numbered(functions, function));
}

static void print_row(const struct sl_branches *branches, const struct sl_seen_branch *seen,
		      double share)
{
	printf("%6.2f%% %12s ", share, cli_count(seen->count).text);
	if (branches->mispredicted)
		printf("%12s %6.2f%% ", cli_count(seen->mispredicted).text,
		       cli_percent(seen->mispredicted, seen->count));
	putchar(' ');
	put_end(&branches->analysis->functions, seen->from, seen->from_function);
	fputs(seen->untaken ? ", not taken" : " -> ", stdout);
	if (!seen->untaken)
		put_end(&branches->analysis->functions, seen->to, seen->to_function);
	putchar('\n');
}

static void print_titles(const struct sl_branches *branches, const char *title)
{
	cli_heading("%7s %12s %s %s", "Share", "Records",
		    branches->mispredicted ? "Mispredicted    Rate " : "", title);
}

static void print_hottest(const struct sl_branches *branches, const sl_seen_branches *sorted,
			  uint64_t rows)
{
	cli_start_table(branches->analysis->weighting.event);
	printf("%s record%s of %sbranches, sampled ", cli_count(branches->count).text,
	       cli_plural(branches->count), branches->by_spe ? "" : "taken ");
	if (branches->by_spe)
		printf("by SPE%s", branches->stacks ? " and " : "");
	if (branches->stacks)
		printf("in %s branch stack%s", cli_count(branches->stacks).text,
		       cli_plural(branches->stacks));
	puts(":");
	print_titles(branches, "Branch");
	for (size_t i = 0; i < cli_top_rows(rows, sorted->count); i++)
		print_row(branches, &sorted->items[i],
			  cli_percent(sorted->items[i].count, branches->count));
	cli_put_rest(rows, sorted->count);
}

static void print_mispredicted(const struct sl_branches *branches, const sl_seen_branches *sorted,
			       uint64_t rows)
{
	size_t count = 0;

	if (!branches->mispredicted) {
		puts("\nNone is marked as mispredicted. Stacks that were made from a trace never are.");
		return;
	}
	SL_VEC_EACH(seen, sorted)
		count += seen->mispredicted > 0;
	printf("\n%s of them (%.2f%%) mispredicted:\n", cli_count(branches->mispredicted).text,
	       cli_percent(branches->mispredicted, branches->count));
	print_titles(branches, "Mispredicted branch");
	for (size_t i = 0; i < cli_top_rows(rows, count); i++)
		print_row(branches, &sorted->items[i],
			  cli_percent(sorted->items[i].mispredicted, branches->mispredicted));
	cli_put_rest(rows, count);
}

static json_t *describe_end(const struct sl_functions *functions, struct sl_branch_end end,
			    uint32_t function)
{
	json_t *place = cli_describe_function(sl_function_numbered(functions, function));

	sl_json_set(&place, "address", sl_json_address(sl_shown_address(end.image, end.offset)));
	return place;
}

static json_t *describe_branches(const struct sl_functions *functions,
				 const sl_seen_branches *sorted)
{
	json_t *list = json_array();

	SL_VEC_EACH(seen, sorted) {
		json_t *entry = json_object();

		sl_json_set(&entry, "from",
			    describe_end(functions, seen->from, seen->from_function));
		sl_json_set(&entry, "to", describe_end(functions, seen->to, seen->to_function));
		sl_json_set(&entry, "taken", json_boolean(!seen->untaken));
		sl_json_set(&entry, "records", sl_json_number(seen->count));
		sl_json_set(&entry, "mispredicted", sl_json_number(seen->mispredicted));
		sl_json_append(&list, entry);
	}
	return list;
}

static bool append(sl_seen_branches *all, const sl_seen_branches *more)
{
	SL_VEC_EACH(seen, more)
		if (!sl_vec_push(all, *seen))
			return false;
	return true;
}

enum sl_status cli_show_branches(const struct sl_branches *branches, uint64_t rows, json_t **json,
				 struct sl_error *err)
{
	sl_seen_branches sorted = { 0 };

	if (!append(&sorted, &branches->taken) || !append(&sorted, &branches->untaken)) {
		sl_vec_free(&sorted);
		return sl_fail_memory(err);
	}
	sl_vec_sort(&sorted, by_count);
	if (json) {
		sl_json_set(json, "branches",
			    describe_branches(&branches->analysis->functions, &sorted));
	} else {
		print_hottest(branches, &sorted, rows);
		sl_vec_sort(&sorted, by_mispredictions);
		print_mispredicted(branches, &sorted, rows);
	}
	sl_vec_free(&sorted);
	return SL_OK;
}
