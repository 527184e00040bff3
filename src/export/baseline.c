/* Every event's figures by function, in a file to commit and to compare later runs with. */
#include "analysis/queries/baseline_file.h"
#include "export/destination.h"
#include "export/formats.h"

static enum sl_status store(struct sl_export *request, struct sl_baseline *baseline,
			    struct sl_error *err)
{
	struct sl_output out;
	enum sl_status status;

	SL_TRY(sl_baseline_open(baseline, request->input, err));
	SL_VEC_EACH(event, &baseline->events)
		SL_TRY(sl_baseline_count(baseline, event, SL_WITH_TOTALS, err));
	SL_TRY(sl_export_check_reach(request, baseline->account, false, err));
	SL_TRY(sl_baseline_check(baseline, "a gate", err));
	SL_TRY(sl_output_open(&out, request->output, 0666, err));
	status = sl_baseline_write(baseline, out.stream, err);
	if (status == SL_OK)
		status = sl_export_commit(request, &out, err);
	sl_output_discard(&out);
	return status;
}

static enum sl_status write_baseline(struct sl_export *request, struct sl_error *err)
{
	struct sl_baseline baseline = { 0 };
	const enum sl_status status = store(request, &baseline, err);

	sl_baseline_free(&baseline);
	return status;
}

const struct sl_export_format sl_export_baseline = {
	.name = "baseline",
	.summary = "each function's figures, to commit for diff",
	.text_start = "^\\{\"source\": ",
	.one_capture = true,
	.write = write_baseline,
};
