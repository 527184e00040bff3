/* The table of Arm's metrics for each function, for a capture that sampled their events. */
#include <math.h>

#include "arch/formulas.h"
#include "export/html/sheet.h"

#define MAX_ROWS      500
#define MAX_METRICS   12
#define LEAST_SAMPLES 20 /* With fewer, a function's ratios are noise. */

struct column {
	const struct sl_formula *formula;
	const struct sl_measure *operands[SL_MAX_OPERANDS];
};

/* Formulas use Arm's names. A capture may have perf's, or a PMU around them. */
static bool is_event(const char *arms, const char *name)
{
	static const char *const perfs[][2] = {
		{ "cpu_cycles", "cycles" },
		{ "cpu_cycles", "cpu-cycles" },
		{ "inst_retired", "instructions" },
		{ "stall_frontend", "stalled-cycles-frontend" },
		{ "stall_backend", "stalled-cycles-backend" },
	};
	const char *inside = strchr(name, '/');

	for (size_t i = 0; i < SL_COUNT(perfs); i++)
		if (strcmp(perfs[i][0], arms) == 0 && sl_names_event(perfs[i][1], name))
			return true;
	return sl_names_event(arms, name) || (inside && sl_names_event(arms, inside + 1));
}

static bool find_operands(const struct sl_profile *profile, struct column *column)
{
	for (size_t i = 0; i < sl_formula_operands(column->formula); i++) {
		SL_VEC_EACH(measure, &profile->sampled)
			if (is_event(column->formula->events[i], measure->event))
				column->operands[i] = measure;
		if (!column->operands[i])
			return false;
	}
	return column->operands[0];
}

static json_t *metric_of(const struct column *column, const struct sl_metric_core *core,
			 int64_t function)
{
	double counts[SL_MAX_OPERANDS] = { 0 }, value;

	for (size_t i = 0; i < SL_MAX_OPERANDS && column->operands[i]; i++) {
		const struct sl_measure *measure = column->operands[i];
		const struct sl_cost cost =
			function < 0
				? measure->sum
				: sl_measure_get(measure, SL_BY_FUNCTION, (size_t)function).self;

		if (!i && cost.samples < LEAST_SAMPLES)
			return json_null();
		counts[i] = (double)cost.weight;
	}
	value = sl_formula_value(column->formula, core, counts);
	return isfinite(value) ? json_real(value) : json_null();
}

/* @function is -1 for all of them. */
static json_t *top_down_row(struct sl_sheet *sheet, const struct column *columns, size_t count,
			    const struct sl_metric_core *core, int64_t function)
{
	const struct sl_measure *weighed = sl_profile_weighed(&sheet->picture.profile);
	const uint64_t weight =
		function < 0
			? weighed->sum.weight
			: sl_measure_get(weighed, SL_BY_FUNCTION, (size_t)function).self.weight;
	const struct sl_function *named =
		sl_sheet_function(sheet, function < 0 ? SL_LABEL_ALL : (uint32_t)function);
	json_t *row = json_pack("[of]", sl_page_whole_text(sheet->page, named->whole_title),
				(double)weight / (double)SL_MAX(weighed->sum.weight, 1));

	for (size_t i = 0; i < count; i++)
		sl_json_append(&row, metric_of(&columns[i], core, function));
	return row;
}

void sl_sheet_put_top_down(struct sl_sheet *sheet)
{
	const struct sl_profile *profile = &sheet->picture.profile;
	const struct sl_account *account = &sheet->picture.analysis.account;
	const struct sl_metric_core core = sl_metric_core_of(account->origin.midr);
	struct column columns[MAX_METRICS];
	json_t *headings, *rows;
	size_t count = 0;

	for (const struct sl_formula *each = sl_formulas; each->name && count < MAX_METRICS;
	     each++) {
		columns[count] = (struct column){ .formula = each };
		count += (core.slots || !sl_formula_is_in(each, SL_SLOTS_GROUP)) &&
			 each->least_rank <= core.rank && find_operands(profile, &columns[count]);
	}
	if (!count)
		return;
	headings = json_pack("[[ss][ss]]", "Function", "function", "Self", "share");
	for (size_t i = 0; i < count; i++)
		sl_json_append(&headings,
			       json_pack("[sss]", columns[i].formula->name,
					 columns[i].formula->factor == 100 ? "percent" : "ratio",
					 columns[i].formula->unit));
	rows = json_pack("[o]", top_down_row(sheet, columns, count, &core, -1));
	SL_VEC_EACH(row, &sheet->ranked)
		if (json_array_size(rows) <= MAX_ROWS &&
		    sl_measure_get(columns->operands[0], SL_BY_FUNCTION, row->function)
				    .self.samples >= LEAST_SAMPLES)
			sl_json_append(&rows,
				       top_down_row(sheet, columns, count, &core, row->function));
	sl_page_set(
		sheet->page, "tables.Top-down",
		json_pack(
			"{so so so}", "note",
			json_sprintf(
				"Estimated for functions with at least %d samples. The counts are %s.",
				LEAST_SAMPLES,
				sl_statement_of_model(account, account->any_modelled ? "modelled"
										     : "measured")
					.text),
			"columns", headings, "rows", rows));
}
