#include "cli/options.h"

#include <getopt.h>
#include <math.h>
#include <unistd.h>

#include "base/cpuset.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/perf_habits.h"

#define MAX_OPTIONS	64
#define FIRST_LONG_CODE 256
#define HELP_COLUMN	28
#define HELP_WIDTH	(80 - HELP_COLUMN)

/* The groups' rows, laid out for getopt_long(). The last one is --help. */
struct parser {
	struct option longs[MAX_OPTIONS + 2];
	char letters[3 * MAX_OPTIONS + 4];
	struct {
		cli_setter *set;
		void *field;
	} targets[MAX_OPTIONS];
	int count;
};

enum sl_status cli_set_flag(void *field, const char *value, struct sl_error *err)
{
	(void)value, (void)err;
	*(bool *)field = true;
	return SL_OK;
}

enum sl_status cli_set_text(void *field, const char *value, struct sl_error *err)
{
	(void)err;
	*(const char **)field = value;
	return SL_OK;
}

enum sl_status cli_add_text(void *field, const char *value, struct sl_error *err)
{
	cli_strings *strings = field;

	return sl_vec_push(strings, value) ? SL_OK : sl_fail_memory(err);
}

/* A comma among a C++ name's arguments does not end it. */
static size_t name_length(const char *list)
{
	size_t length = 0, depth = 0;

	for (; list[length] && (depth || list[length] != ','); length++) {
		depth += list[length] == '<' || list[length] == '(';
		depth -= (list[length] == '>' || list[length] == ')') && depth;
	}
	return depth ? strcspn(list, ",") : length;
}

enum sl_status cli_add_names(void *field, const char *value, struct sl_error *err)
{
	sl_names *names = field;

	do {
		const size_t length = name_length(value);
		char *name = strndup(value, length);

		if (!name || !sl_vec_push(names, name)) {
			free(name);
			return sl_fail_memory(err);
		}
		value += length;
	} while (*value++);
	return SL_OK;
}

enum sl_status cli_set_number(void *field, const char *value, struct sl_error *err)
{
	return sl_parse_number(value, field, err);
}

enum sl_status cli_set_time(void *field, const char *value, struct sl_error *err)
{
	return sl_parse_time(value, field, err);
}

enum sl_status cli_set_cpus(void *field, const char *value, struct sl_error *err)
{
	SL_TRY(sl_cpuset_parse(value, field, err));
	if (sl_cpuset_count(field) == 0)
		return sl_fail(err, SL_E_INVALID, "the list of CPUs is empty; write it like 0,2-3");
	return SL_OK;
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

enum sl_status cli_ignore(void *field, const char *value, struct sl_error *err)
{
	(void)field, (void)value, (void)err;
	return SL_OK;
}

/* How much of @text goes on one line of help. */
static int fitting_length(const char *text)
{
	const char *blank = strlen(text) > HELP_WIDTH ? memrchr(text, ' ', HELP_WIDTH + 1) : NULL;

	return blank ? (int)(blank - text) : (int)strlen(text);
}

/* The manual pages and the completions are made from this: they look for the two blanks. */
static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s%s%s", option->name,
			option->value && strncmp(option->value, "[=", 2) != 0 ? " " : "",
			option->value ? option->value : "");
	if (width + 2 > HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	for (const char *text = option->help; *text; text += *text == ' ', width = 0) {
		int length = fitting_length(text);

		printf("%*s%.*s\n", HELP_COLUMN - width, "", length, text);
		text += length;
	}
}

static void print_help(const struct cli_syntax *syntax, const char *command)
{
	printf("usage: sightline %s %s\n\n%s\n", command, syntax->usage, syntax->description);
	for (const struct cli_group *group = syntax->groups; group->options; group++) {
		printf("\n%s:\n", group->title);
		for (const struct cli_option *option = group->options; option->name; option++)
			if (option->help)
				print_option(option);
	}
}

static void add_option(struct parser *parser, const struct cli_option *option, void *settings)
{
	char *letters = strchr(parser->letters, '\0');
	const bool is_optional = option->value && option->value[0] == '[';
	int index = parser->count++;

	parser->longs[index] = (struct option){
		.name = option->name,
		.has_arg = is_optional	   ? optional_argument
			   : option->value ? required_argument
					   : no_argument,
		.val = option->letter ? option->letter : FIRST_LONG_CODE + index,
	};
	parser->targets[index].set = option->set;
	parser->targets[index].field = (char *)settings + option->offset;
	if (option->letter) {
		letters[0] = option->letter;
		letters[1] = option->value ? ':' : '\0';
		letters[2] = is_optional ? ':' : '\0';
	}
}

static void prepare(struct parser *parser, const struct cli_syntax *syntax)
{
	snprintf(parser->letters, sizeof(parser->letters), "%s:h", syntax->runs_program ? "+" : "");
	for (const struct cli_group *group = syntax->groups; group->options; group++)
		for (const struct cli_option *row = group->options;
		     row->name && parser->count < MAX_OPTIONS; row++)
			add_option(parser, row, group->settings);
	parser->longs[parser->count] = (struct option){ .name = "help", .val = 'h' };
}

static int index_of(const struct parser *parser, int code)
{
	for (int i = 0; i < parser->count; i++)
		if (parser->longs[i].val == code)
			return i;
	return -1;
}

static const char *nearest_option(const struct parser *parser, const char *name)
{
	struct sl_suggestion nearest = { .typed = name };

	for (const struct option *option = parser->longs; option->name; option++) {
		if (*name && strncmp(option->name, name, strlen(name)) == 0)
			return option->name;
		sl_suggest(&nearest, option->name);
	}
	return nearest.best;
}

/* The option is -@letter, or if that is 0, @word. */
static void explain_unknown(const struct parser *parser, const char *command, int letter,
			    const char *word)
{
	char option[64] = { '-', (char)letter };
	const char *advice, *nearest;

	if (!letter)
		snprintf(option, sizeof(option), "%.*s", (int)strcspn(word, "="), word);
	advice = cli_perf_option_advice(command, option);
	nearest = letter ? NULL : nearest_option(parser, option + strspn(option, "-"));
	if (advice)
		cli_say("perf's %s is not taken; %s", option, advice);
	else if (nearest)
		cli_say("unknown option %s; did you mean --%s?", option, nearest);
	else
		cli_say("unknown option %s; see 'sightline %s --help'", option, command);
}

static bool apply(const struct parser *parser, int code, char **argv, struct sl_error *err)
{
	bool misused = code == ':' || code == '?';
	int index = index_of(parser, misused ? optopt : code);

	if (index < 0)
		explain_unknown(parser, argv[0], optopt, argv[optind - 1]);
	else if (misused)
		cli_say("--%s %s value; see 'sightline %s --help'", parser->longs[index].name,
			code == ':' ? "needs a" : "takes no", argv[0]);
	else if (parser->targets[index].set(parser->targets[index].field, optarg, err) != SL_OK)
		cli_say("--%s: %s", parser->longs[index].name, err->message);
	else
		return true;
	return false;
}

/* getopt_long() takes abbreviations. A script that used one would break when an option is added. */
static bool is_spelt_out(const struct parser *parser, int index, char **argv)
{
	const char *word = argv[optind - (optarg == argv[optind - 1] ? 2 : 1)];

	if (strcspn(word + 2, "=") == strlen(parser->longs[index].name))
		return true;
	explain_unknown(parser, argv[0], 0, word);
	return false;
}

/* As in perf, a value that can be left out may follow a blank, if it is no option or capture. */
static void find_optional_value(const struct parser *parser, int code, char **argv)
{
	const int index = index_of(parser, code);
	char *next = argv[optind];

	if (index < 0 || parser->longs[index].has_arg != optional_argument || optarg || !next)
		return;
	if (next[0] != '-' && !strchr(next, '/') && !strstr(next, ".data") &&
	    access(next, F_OK) != 0)
		optarg = argv[optind++];
}

char **cli_parse(const struct cli_syntax *syntax, int argc, char **argv, int *exit_status)
{
	struct parser parser = { 0 };
	struct sl_error err = { 0 };

	prepare(&parser, syntax);
	for (;;) {
		int index = -1;
		int code = getopt_long(argc, argv, parser.letters, parser.longs, &index);

		if (code == -1)
			return argv + optind;
		if (code == 'h') {
			print_help(syntax, argv[0]);
			*exit_status = CLI_OK;
			return NULL;
		}
		find_optional_value(&parser, code, argv);
		if ((index >= 0 && !is_spelt_out(&parser, index, argv)) ||
		    !apply(&parser, code, argv, &err)) {
			*exit_status = syntax->runs_program	   ? CLI_RUN_FAILED
				       : err.status == SL_E_MEMORY ? CLI_FAILED
								   : CLI_USAGE;
			return NULL;
		}
	}
}
