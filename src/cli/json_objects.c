#include "cli/json_objects.h"

#include "analysis/listing.h"

static const char *source_of(const struct sl_account *account)
{
	if (account->any_modelled && account->any_real)
		return "mixed sources";
	if (account->origin.board)
		return account->origin.board;
	return account->bare ? account->format : "host";
}

json_t *cli_describe_account(const struct sl_account *account)
{
	return json_pack("{so sb sb}", "source", cli_json_text(source_of(account)), "modelled",
			 account->any_modelled, "complete", !sl_account_has_loss(account));
}

json_t *cli_describe_stacks(const struct sl_stacks *stacks)
{
	json_t *object = cli_describe_account(&stacks->account);

	cli_json_set(&object, "event", cli_json_text_or_null(stacks->event));
	cli_json_set(&object, "clock", json_string(sl_clock_name(stacks->clock)));
	return object;
}

json_t *cli_describe_function(const struct sl_function *function)
{
	json_t *object = json_pack("{so}", "name", cli_json_text(function->name));

	if (function->symbol && strcmp(function->symbol->name, function->name) != 0)
		cli_json_set(&object, "symbol", cli_json_text(function->symbol->name));
	cli_json_set(&object, "image", cli_json_text(sl_image_name(function->image)));
	return object;
}

json_t *cli_describe_tally(const struct sl_stacks *stacks, const struct sl_function_tally *tally)
{
	json_t *object =
		cli_describe_function(sl_calltree_function(&stacks->tree, tally->function));

	cli_json_set(&object, "self", cli_json_number(tally->self.count));
	cli_json_set(&object, "total", cli_json_number(tally->total.count));
	if (stacks->event)
		return object;
	cli_json_set(&object, "calls", cli_json_number(tally->calls));
	cli_json_set(&object, "time", cli_json_number(sl_weight_cost(tally->total)));
	return object;
}

json_t *cli_describe_frames(struct sl_image *image, uint64_t offset)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_image_frames(image, offset, frames);
	json_t *list = json_array();

	for (const struct sl_source_frame *frame = frames; frame < frames + depth; frame++)
		cli_json_append(&list, json_pack("{so so so}", "function",
						 cli_json_text_or_null(frame->function.name),
						 "file", cli_json_text_or_null(frame->at.file),
						 "line", json_integer(frame->at.line)));
	return list;
}
