#include "cli/question.h"

static int ask(struct cli_question *question, const struct cli_asker *asker, char **operands)
{
	struct sl_error err;
	enum sl_status status;
	int exit_status;

	question->analysis = (struct sl_analysis){ .input = &question->read.input };
	status = sl_stacks_init(&question->stacks, &question->analysis, &err);
	if (status == SL_OK)
		status = asker->answer(question, asker->settings, operands, &err);
	fflush(stdout);
	/* Other code was decoded, so the failure does not mention what could not be. */
	if (status == SL_E_NOT_FOUND && question->analysis.account.total.instructions)
		cli_read_warn_of_rebuild(&question->read);
	else if (status == SL_E_NOT_FOUND && question->analysis.account.samples &&
		 question->analysis.account.missing.count)
		sl_statement_warn(&question->analysis.account, &cli_log);
	exit_status = status == SL_OK
			      ? cli_read_conclude(&question->read, &question->analysis.account)
			      : cli_read_fail(&question->read, &err);
	sl_stacks_free(&question->stacks);
	sl_analysis_free(&question->analysis);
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
	return sl_analysis_read(&question->analysis, err);
}

void cli_print_statement(const char *subject, const struct sl_account *account)
{
	const enum cli_style colour = sl_account_has_loss(account)  ? CLI_RED
				      : sl_account_reasons(account) ? CLI_YELLOW
								    : CLI_DIM;

	printf("%s%s is %s.%s\n", cli_paint(colour), subject, sl_statement_of(account).text,
	       cli_paint(CLI_PLAIN));
}

enum sl_status cli_need_trace(const struct cli_question *question, const char *command,
			      struct sl_error *err)
{
	if (!sl_stacks_event(&question->stacks))
		return SL_OK;
	return sl_fail(
		err, SL_E_UNSUPPORTED,
		"%s needs every instruction, and samples hold only some; record with 'sightline trace'",
		command);
}
