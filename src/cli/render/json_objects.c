#include "cli/render/json_objects.h"

#include "analysis/input/statement.h"
#include "analysis/source/listing.h"

static const char *source_of(const struct sl_account *account)
{
	if (account->any_modelled && account->any_real)
		return "mixed sources";
	if (account->origin.board)
		return account->origin.board;
	return account->bare ? account->format : "host";
}

json_t *cli_describe_completeness(const struct sl_account *account)
{
	const uint32_t reasons = sl_account_reasons(account);
	const double share = sl_account_share(account);
	json_t *list = json_array();

	for (enum sl_reason reason = 0; reason < SL_REASONS; reason++)
		if (reasons & SL_BIT(reason))
			sl_json_append(
				&list,
				json_pack("{ss sb ss}", "name", sl_reason_name(reason), "loss",
					  (sl_account_losses(account) & SL_BIT(reason)) != 0,
					  "text", sl_statement_clause(account, reason).text));
	return json_pack("{sb ss so so}", "whole", !reasons, "statement",
			 sl_statement_of(account).text, "share",
			 share > 0 ? json_real(share) : json_null(), "reasons", list);
}

json_t *cli_describe_account(const struct sl_account *account)
{
	return json_pack("{so so sb sb so}", "source", sl_json_text(source_of(account)), "core",
			 sl_json_text_or_null(account->origin.core), "modelled",
			 account->any_modelled, "complete", !sl_account_has_loss(account),
			 "completeness", cli_describe_completeness(account));
}

json_t *cli_describe_stacks(const struct sl_stacks *stacks)
{
	json_t *object = cli_describe_account(&stacks->analysis->account);

	sl_json_set(&object, "event",
		    sl_json_text_or_null(sl_weighting_name(&stacks->analysis->weighting)));
	sl_json_set(&object, "clock", json_string(sl_clock_name(stacks->clock)));
	return object;
}

json_t *cli_describe_function(const struct sl_function *function)
{
	json_t *object = json_pack("{so}", "name", sl_json_text(function->name));
	const char *symbol = sl_function_linkage_name(function);

	if (symbol && strcmp(symbol, function->name) != 0)
		sl_json_set(&object, "symbol", sl_json_text(symbol));
	if (function->whole_title != function->name)
		sl_json_set(&object, "title", sl_json_text(function->whole_title));
	if (function->inlined)
		sl_json_set(&object, "inlined", json_true());
	sl_json_set(&object, "image", sl_json_text(sl_image_name(function->image)));
	return object;
}

void cli_set_self(json_t **object, const struct sl_analysis *analysis, struct sl_cost self)
{
	sl_json_set(object, "self", sl_json_number(self.weight));
	if (analysis->weighting.event)
		sl_json_set(object, "samples", sl_json_number(self.samples));
}

void cli_set_total(json_t **object, const struct sl_analysis *analysis, struct sl_cost total)
{
	sl_json_set(object, "total", sl_json_number(total.weight));
	if (analysis->weighting.event)
		sl_json_set(object, "total_samples", sl_json_number(total.samples));
}

json_t *cli_describe_tally(const struct sl_stacks *stacks, uint32_t function,
			   const struct sl_tally *tally)
{
	json_t *object = cli_describe_function(sl_calltree_function(&stacks->tree, function));

	cli_set_self(&object, stacks->analysis, tally->self);
	cli_set_total(&object, stacks->analysis, tally->total);
	if (sl_stacks_event(stacks))
		return object;
	sl_json_set(&object, "calls", sl_json_number(tally->calls));
	if (sl_stacks_have_time(stacks))
		sl_json_set(&object, "time",
			    sl_json_number(sl_whole_nanoseconds(tally->total_time)));
	return object;
}

json_t *cli_describe_inline_stack(const struct sl_source_frame *frames, size_t depth)
{
	json_t *list = json_array();

	for (const struct sl_source_frame *frame = frames; frame < frames + depth; frame++)
		sl_json_append(&list, json_pack("{so so so}", "function",
						sl_json_text_or_null(frame->function.name), "file",
						sl_json_text_or_null(frame->at.file), "line",
						json_integer(frame->at.line)));
	return list;
}

json_t *cli_describe_frames(struct sl_image *image, uint64_t offset)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];

	return cli_describe_inline_stack(frames, sl_image_frames(image, offset, frames));
}
