#include "cli/question.h"

static int ask(struct cli_question *question, const struct cli_asker *asker, char **operands)
{
	struct sl_error err;
	enum sl_status status = sl_stacks_init(&question->stacks, &err);
	int exit_status;

	if (status == SL_OK)
		status = asker->answer(question, asker->settings, operands, &err);
	fflush(stdout);
	/* Other code was decoded, so the failure does not mention what could not be. */
	if (status == SL_E_NOT_FOUND && question->stacks.account.total.instructions)
		cli_read_warn_of_rebuild(&question->read);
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
