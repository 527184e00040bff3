#include "cli/render/memory.h"

#include "analysis/source/frames.h"
#include "cli/render/json_objects.h"
#include "cli/render/rows.h"

/* Text */

void cli_print_memory_model(const struct sl_account *account)
{
	if (account->any_modelled)
		printf("Latencies, and where loads were served from, are %s.\n",
		       sl_statement_of_model(account, "modelled").text);
}

static void print_titles(const struct sl_memory_profile *profile, const char *title)
{
	static const char *const levels[] = { "L1", "L2", "L3", "Peer", "DRAM", "Remote", "Other" };
	const struct sl_access_cost *sum = &profile->sum;
	struct sl_buffer text = { 0 };

	sl_buffer_printf(&text, "%s%s", profile->has_latency ? "  Latency" : "",
			 sum->issue ? "    Issue" : "");
	for (size_t i = 0; i < SL_LEVELS; i++)
		if (sum->loads[i])
			sl_buffer_printf(&text, " %6s", levels[i]);
	sl_buffer_printf(&text, "%s%s%s", sum->stores ? " Stores" : "",
			 sum->l1_misses ? " L1miss" : "", sum->tlb_misses ? "  Walks" : "");
	putchar('\n');
	cli_heading("%7s %10s%s%s%s", "Share", "Samples", sl_buffer_text(&text), *title ? "  " : "",
		    title);
	cli_buffer_free(&text);
}

/* A column that is empty for the whole capture is left out. */
static void print_part(uint64_t in_capture, uint64_t part, uint64_t whole)
{
	if (in_capture && part)
		printf(" %5.1f%%", cli_percent(part, whole));
	else if (in_capture)
		printf(" %6s", "-");
}

static void print_cost(const struct sl_memory_profile *profile, const struct sl_access_cost *cost)
{
	printf("%6.2f%% %10s", cli_percent(cost->weight, profile->sum.weight),
	       cli_count(cost->samples).text);
	if (profile->has_latency)
		printf(" %8.1f", cli_mean_latency(cost));
	if (profile->sum.issue)
		printf(" %8.1f", (double)cost->issue / (double)cost->samples);
	for (size_t i = 0; i < SL_LEVELS; i++)
		print_part(profile->sum.loads[i], cost->loads[i], cost->samples);
	print_part(profile->sum.stores, cost->stores, cost->samples);
	print_part(profile->sum.l1_misses, cost->l1_misses, cost->samples);
	print_part(profile->sum.tlb_misses, cost->tlb_misses, cost->samples);
	fputs("  ", stdout);
}

static void put_line(struct sl_source_line line)
{
	struct sl_buffer text = { 0 };

	if (line.line)
		sl_describe_line(&text, line);
	cli_put_text(stdout, line.line ? sl_buffer_text(&text) : "no line information");
	fputs(" in ", stdout);
	cli_buffer_free(&text);
}

/* Each row ends with the code that used its data most, or the data that its code used most. */
static void print_row(const struct sl_memory_profile *profile, enum sl_memory_grouping by,
		      const struct sl_memory_row *row)
{
	const struct sl_function *function =
		sl_function_numbered(&profile->data.analysis->functions, row->function);
	const char *datum = profile->data.all.items[row->datum].name;

	print_cost(profile, &row->cost);
	if (by == SL_MEMORY_BY_LINE)
		put_line(row->line);
	cli_put_text(stdout, by == SL_MEMORY_BY_DATUM ? datum : function->title);
	printf("  %s(%.0f%% %s ", cli_paint(CLI_DIM),
	       cli_percent(row->main_weight, row->cost.weight),
	       by == SL_MEMORY_BY_DATUM ? "in" : "on");
	cli_put_text(stdout, by == SL_MEMORY_BY_DATUM ? function->title : datum);
	printf(")%s\n", cli_paint(CLI_PLAIN));
}

void cli_print_memory(const struct sl_memory_profile *profile, unsigned int groupings,
		      uint64_t rows)
{
	static const char *const titles[] = { "Data", "Function", "Line" };

	putchar('\n');
	puts(profile->has_latency
		     ? "Latency is the mean, in cycles from issue to completion. Shares are of its sum."
		     : "The samples have no latencies, so shares are of their number.");
	cli_print_memory_model(&profile->data.analysis->account);
	print_titles(profile, "");
	print_cost(profile, &profile->sum);
	puts("all");
	for (enum sl_memory_grouping by = 0; by < SL_MEMORY_GROUPINGS; by++) {
		const sl_memory_rows *table = &profile->by[by];

		if (!(groupings & SL_BIT(by)))
			continue;
		print_titles(profile, titles[by]);
		for (size_t i = 0; i < cli_top_rows(rows, table->count); i++)
			print_row(profile, by, &table->items[i]);
		cli_put_rest(rows, table->count);
	}
}

/* JSON */

void cli_set_access_cost(json_t **object, const struct sl_access_cost *cost)
{
	json_t *levels = json_object();

	for (enum sl_level level = 0; level < SL_LEVELS; level++)
		sl_json_set(&levels, sl_level_name(level), sl_json_number(cost->loads[level]));
	sl_json_set(object, "samples", sl_json_number(cost->samples));
	sl_json_set(object, "weight", sl_json_number(cost->weight));
	sl_json_set(object, "issue_latency", sl_json_number(cost->issue));
	sl_json_set(object, "translation_latency", sl_json_number(cost->translation));
	sl_json_set(object, "loads", sl_json_number(cost->samples - cost->stores));
	sl_json_set(object, "stores", sl_json_number(cost->stores));
	sl_json_set(object, "l1_misses", sl_json_number(cost->l1_misses));
	sl_json_set(object, "tlb_misses", sl_json_number(cost->tlb_misses));
	sl_json_set(object, "served", levels);
}

static void set_line(json_t **object, struct sl_source_line line)
{
	sl_json_set(object, "file", sl_json_text_or_null(line.file));
	sl_json_set(object, "line", sl_json_number(line.line));
}

static json_t *describe_datum(const struct sl_datum *datum)
{
	json_t *object = json_pack("{so ss}", "name", sl_json_text(datum->name), "kind",
				   sl_datum_kind_name(datum->kind));

	if (datum->image)
		sl_json_set(&object, "image", sl_json_text(datum->image));
	if (datum->call) {
		json_t *call = json_pack("{so}", "function", sl_json_text(datum->call->function));

		set_line(&call, datum->call->at);
		sl_json_set(&object, "allocated", call);
	}
	return object;
}

static json_t *describe_row(const struct sl_memory_profile *profile, enum sl_memory_grouping by,
			    const struct sl_memory_row *row)
{
	const struct sl_function *function =
		sl_function_numbered(&profile->data.analysis->functions, row->function);
	const struct sl_datum *datum = &profile->data.all.items[row->datum];
	json_t *object =
		by == SL_MEMORY_BY_DATUM ? describe_datum(datum) : cli_describe_function(function);

	if (by == SL_MEMORY_BY_LINE)
		set_line(&object, row->line);
	cli_set_access_cost(&object, &row->cost);
	sl_json_set(&object, "mostly",
		    json_pack("{so so}", "name",
			      sl_json_text(by == SL_MEMORY_BY_DATUM ? function->name : datum->name),
			      "weight", sl_json_number(row->main_weight)));
	return object;
}

json_t *cli_describe_memory(const struct sl_memory_profile *profile)
{
	static const char *const keys[] = { "data", "functions", "lines" };
	json_t *answer = cli_describe_account(&profile->data.analysis->account);

	cli_set_access_cost(&answer, &profile->sum);
	for (enum sl_memory_grouping by = 0; by < SL_MEMORY_GROUPINGS; by++) {
		json_t *list = json_array();

		SL_VEC_EACH(row, &profile->by[by])
			sl_json_append(&list, describe_row(profile, by, row));
		sl_json_set(&answer, keys[by], list);
	}
	return answer;
}
