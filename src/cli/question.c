#include "cli/question.h"

#include "analysis/listing.h"
#include "cli/json.h"

static int ask(struct cli_question *question, const struct cli_asker *asker, char **operands)
{
	struct sl_error err;
	enum sl_status status = sl_stacks_init(&question->stacks, &err);
	int exit_status;

	if (status == SL_OK)
		status = asker->answer(question, asker->settings, operands, &err);
	fflush(stdout);
	exit_status = status == SL_OK
			      ? cli_read_conclude(&question->read, &question->stacks.account)
			      : cli_read_fail(&question->read, &err);
	sl_stacks_free(&question->stacks);
	return exit_status;
}

/* The status is that of the first that did not go well. */
static int ask_of_each(struct cli_question *question, const struct cli_asker *asker,
		       char **captures)
{
	int first = CLI_OK;

	question->among_several = true;
	for (; *captures; captures++) {
		int status = ask(question, asker, (char *[]){ *captures, NULL });

		first = first != CLI_OK ? first : status;
	}
	return first;
}

int cli_ask(const struct cli_asker *asker, int argc, char **argv)
{
	struct cli_question question = { 0 };
	const struct cli_group groups[] = { { "Output", asker->options, asker->settings },
					    CLI_READ_GROUPS(&question.read),
					    { 0 } };
	const struct cli_syntax syntax = { asker->usage, asker->description, groups, false };
	int status;
	char **operands = cli_parse(&syntax, argc, argv, &status);

	if (operands && asker->one_by_one && operands[0] && operands[1])
		status = ask_of_each(&question, asker, operands);
	else if (operands)
		status = ask(&question, asker, operands);
	cli_read_free(&question.read);
	return status;
}

enum sl_status cli_question_read(struct cli_question *question, char **captures,
				 struct sl_error *err)
{
	SL_TRY(cli_read_start(&question->read, captures, err));
	return sl_stacks_read(&question->stacks, &question->read.input, err);
}

enum sl_status cli_need_trace(const struct cli_question *question, const char *command,
			      struct sl_error *err)
{
	if (!question->stacks.event)
		return SL_OK;
	return sl_fail(
		err, SL_E_UNSUPPORTED,
		"%s needs every instruction, and samples hold only some; record with 'sightline trace'",
		command);
}

void cli_put_function(const struct sl_function *function)
{
	cli_put_text(stdout, function->name);
	if (!function->image)
		return;
	printf("  %s(", cli_paint(CLI_DIM));
	cli_put_text(stdout, function->image->name);
	printf(")%s", cli_paint(CLI_PLAIN));
}

void cli_put_rest(uint64_t top, size_t count)
{
	if (cli_top_rows(top, count) < count)
		printf("%s more; --top 0 shows all\n", cli_count(count - top).text);
}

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
