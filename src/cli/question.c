#include "cli/question.h"

#include <math.h>
#include <stdarg.h>

#include "cli/json.h"

static const struct cli_option shared_options[] = {
	CLI_EVENT_OPTION(offsetof(struct cli_question, event)),
	CLI_SOURCE_OPTION(offsetof(struct cli_question, source_folder)),
	{ 0 },
};

static int ask(struct cli_question *question, const struct cli_asker *asker, char **operands)
{
	struct sl_error err;
	enum sl_status status = sl_stacks_init(&question->stacks, &err);

	if (status == SL_OK)
		status = asker->answer(question, asker->settings, operands, &err);
	fflush(stdout);
	return status == SL_OK ? cli_read_conclude(&question->read, &question->stacks.account)
			       : cli_read_fail(&question->read, &err);
}

int cli_ask(const struct cli_asker *asker, int argc, char **argv)
{
	struct cli_question question = { 0 };
	const struct cli_group groups[] = { { "Output", asker->options, asker->settings },
					    { "Sources", shared_options, &question },
					    CLI_READ_GROUPS(&question.read),
					    { 0 } };
	const struct cli_syntax syntax = { asker->usage, asker->description, groups, false };
	int status;
	char **operands = cli_parse(&syntax, argc, argv, &status);

	if (operands)
		status = ask(&question, asker, operands);
	sl_stacks_free(&question.stacks);
	cli_read_free(&question.read);
	return status;
}

enum sl_status cli_question_read(struct cli_question *question, char **captures,
				 struct sl_error *err)
{
	SL_TRY(cli_read_start(&question->read, captures, err));
	question->stacks.wanted_event = question->event;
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

enum sl_status cli_set_percent(void *field, const char *value, struct sl_error *err)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || end[strspn(end, "% ")] || !isfinite(percent) || percent < 0)
		return sl_fail(err, SL_E_INVALID, "'%s' is not a percentage; write it like 2.5",
			       value);
	*(double *)field = percent;
	return SL_OK;
}

void cli_put_function(const struct sl_function *function)
{
	bool colour = cli_use_colour(stdout);

	cli_put_text(stdout, function->name);
	if (!function->image)
		return;
	fputs(colour ? "  \033[2m(" : "  (", stdout);
	cli_put_text(stdout, function->image->name);
	fputs(colour ? ")\033[0m" : ")", stdout);
}

void cli_heading(const char *format, ...)
{
	bool colour = cli_use_colour(stdout);
	char line[2048];
	va_list values;

	va_start(values, format);
	vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	fputs(colour ? "\033[1m" : "", stdout);
	cli_put_text(stdout, line);
	puts(colour ? "\033[0m" : "");
}

json_t *cli_describe_stacks(const struct sl_stacks *stacks)
{
	return json_pack("{so ss sb}", "event", cli_json_text_or_null(stacks->event), "clock",
			 sl_clock_name(stacks->clock), "complete",
			 !sl_account_has_loss(&stacks->account));
}

json_t *cli_describe_function(const struct sl_function *function)
{
	return json_pack("{so so}", "name", cli_json_text(function->name), "image",
			 cli_json_text_or_null(function->image ? function->image->name : NULL));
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
	cli_json_set(&object, "nanoseconds", cli_json_number(sl_weight_cost(tally->total)));
	return object;
}
