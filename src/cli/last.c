#include <inttypes.h>

#include "analysis/endings.h"
#include "analysis/listing.h"
#include "arch/a64.h"
#include "base/parse.h"
#include "cli/commands.h"
#include "cli/question.h"

#define FRAMES_SHOWN 64 /* Half from each end of a deeper stack. */

struct printer {
	struct sl_functions *functions;
	struct sl_lister lister;
	struct sl_buffer place, previous, text;
};

static enum sl_status set_count(void *field, const char *value, struct sl_error *err)
{
	uint64_t *count = field;

	SL_TRY(sl_parse_number(value, count, err));
	if (!*count || *count > SL_MAX_LAST_INSTRUCTIONS)
		return sl_fail(
			err, SL_E_INVALID,
			"ask for 1 to %d instructions; 'sightline dump --ranges' lists them all",
			SL_MAX_LAST_INSTRUCTIONS);
	return SL_OK;
}

static const struct cli_option options[] = {
	{ 'n', "instructions", "N", set_count, 0, "how many to show (default 32)" },
	{ 0 },
};

/* Sets .place to the source line, and .text to what that says. */
static void find_source(struct printer *printer, struct sl_image *image, uint64_t offset)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_image_frames(image, offset, frames);

	sl_buffer_clear(&printer->place);
	sl_buffer_clear(&printer->text);
	sl_describe_frames(&printer->place, frames, depth);
	if (depth)
		sl_source_text(&printer->lister.sources, frames->at.file, frames->at.line,
			       &printer->text);
}

static void print_stack(struct printer *printer, const struct sl_thread_ending *ending)
{
	size_t depth = ending->stack.count;

	putchar('\n');
	cli_heading("Stack, outermost first");
	for (size_t i = 0; i < depth; i++) {
		const struct sl_stack_entry *entry = &ending->stack.items[i];
		const struct sl_function *function =
			&printer->functions->all.items[entry->function];

		if (i == FRAMES_SHOWN / 2 && depth > FRAMES_SHOWN) {
			printf("  [%zu frames omitted]\n", depth - FRAMES_SHOWN);
			i = depth - FRAMES_SHOWN / 2 - 1;
			continue;
		}
		find_source(printer, function->image, entry->offset);
		fputs("  ", stdout);
		cli_put_function(function);
		fputs(printer->place.size ? "  " : "", stdout);
		cli_put_text(stdout, sl_buffer_text(&printer->place));
		putchar('\n');
	}
}

/* The source line goes above the first of the instructions that it has in a row. */
static void print_source(struct printer *printer)
{
	const char *text = sl_buffer_text(&printer->text), *place = sl_buffer_text(&printer->place);
	bool colour = cli_use_colour(stdout);

	if (printer->text.size && strcmp(place, sl_buffer_text(&printer->previous)) != 0) {
		printf("%s%18s", colour ? "\033[36m" : "", "");
		cli_put_text(stdout, text + strspn(text, " "));
		puts(colour ? "\033[0m" : "");
	}
	sl_buffer_clear(&printer->previous);
	sl_buffer_printf(&printer->previous, "%s", place);
}

static enum sl_status print_instruction(struct printer *printer, const struct sl_mapping *code,
					uint64_t address, const char *fault, struct sl_error *err)
{
	const uint8_t *bytes = sl_mapping_bytes(code, address, SL_A64_SIZE);
	uint64_t offset = address - code->start + code->offset;
	struct sl_instruction_text instruction = { .text = "(no code here)" };
	const struct sl_function *function;
	uint32_t number;

	SL_TRY(sl_functions_at(printer->functions, code->image, offset, &number, NULL, err));
	function = &printer->functions->all.items[number];
	if (bytes)
		instruction = sl_lister_instruction(&printer->lister, code->image, offset, bytes,
						    SL_A64_SIZE);
	find_source(printer, code->image, offset);
	print_source(printer);
	printf("%16" PRIx64 "    %-36s  ", sl_shown_address(code->image, offset), instruction.text);
	cli_put_text(stdout, function->name);
	if (function->symbol)
		printf("+0x%" PRIx64, offset - function->symbol->offset);
	fputs(printer->place.size ? "  " : "", stdout);
	cli_put_text(stdout, sl_buffer_text(&printer->place));
	printf(fault ? "  <- %s\n" : "%s\n", fault ? fault : "");
	return SL_OK;
}

/* Prints the step's instructions from the one numbered @from. */
static enum sl_status print_step(struct printer *printer, const struct sl_last_step *step,
				 uint32_t from, struct sl_error *err)
{
	const struct sl_mapping *code = &step->code;

	if (!step->instructions)
		printf("%16s    [%s]\n", "...",
		       sl_mark_name(
			       &(struct sl_mark){ .kind = step->mark, .number = step->cause }));
	else if (code->end - code->start != step->instructions * SL_A64_SIZE)
		printf("%16" PRIx64 "    [%u Thumb instructions]\n", code->start,
		       step->instructions);
	else
		for (uint32_t i = from; i < step->instructions; i++)
			SL_TRY(print_instruction(printer, code, code->start + i * SL_A64_SIZE, NULL,
						 err));
	return SL_OK;
}

/* An instruction that faults does not complete, so it is in no step: the exception names it. */
static enum sl_status print_steps(struct printer *printer, const struct sl_thread_ending *ending,
				  uint64_t wanted, struct sl_error *err)
{
	const struct sl_last_step *end = ending->steps.items + ending->steps.count, *step = end;
	const char *fault = sl_ending_fault(ending);
	uint64_t found = fault != NULL;

	while (step > ending->steps.items && found < wanted)
		found += (--step)->instructions;
	putchar('\n');
	cli_heading("The last %s instruction%s, newest last", cli_count(SL_MIN(found, wanted)).text,
		    SL_MIN(found, wanted) == 1 ? "" : "s");
	for (uint64_t skip = found - SL_MIN(found, wanted); step < end; step++, skip = 0)
		SL_TRY(print_step(printer, step, (uint32_t)skip, err));
	if (!fault)
		return SL_OK;
	return print_instruction(printer, &ending->exception.mapping, ending->exception.address,
				 fault, err);
}

static enum sl_status print_ending(struct cli_question *question,
				   const struct sl_thread_ending *ending, uint64_t wanted,
				   struct sl_error *err)
{
	struct printer printer = { .functions = &question->stacks.tree.functions,
				   .lister.sources.folder = question->source_folder };
	const char *fault = sl_ending_fault(ending);
	enum sl_status status;

	cli_put_text(stdout, sl_runner_name(&ending->runner).text);
	printf(" %s%s", fault ? "stopped at " : "was last seen", fault ? fault : "");
	if (ending->runner.cpu != SL_NO_CPU)
		printf(" on CPU %d", ending->runner.cpu);
	printf(", at %s of %s time\n", cli_instant(ending->time).text,
	       sl_clock_name(question->stacks.clock));
	print_stack(&printer, ending);
	status = print_steps(&printer, ending, wanted, err);
	sl_lister_free(&printer.lister);
	sl_buffer_free(&printer.place);
	sl_buffer_free(&printer.previous);
	sl_buffer_free(&printer.text);
	return status;
}

static enum sl_status answer(struct cli_question *question, const void *settings, char **operands,
			     struct sl_error *err)
{
	const uint64_t *wanted = settings;
	struct sl_endings endings;
	enum sl_status status;

	if (operands[0] && operands[1])
		return sl_fail(err, SL_E_INVALID, "last reads one capture; run it on each");
	sl_endings_init(&endings, *wanted);
	sl_stacks_watch(&question->stacks, &endings.observer);
	question->stacks.keeps_captures = true;
	status = cli_question_read(question, operands, err);
	if (status == SL_OK)
		status = cli_need_trace(question, "last", err);
	if (status == SL_OK)
		status = print_ending(question, sl_endings_choose(&endings), *wanted, err);
	sl_endings_free(&endings);
	return status;
}

static int run(int argc, char **argv)
{
	uint64_t wanted = 32;
	const struct cli_asker asker = {
		.usage = "[OPTIONS] [CAPTURE]",
		.description =
			"Shows the last instructions of a trace, under the stack at that moment.\n"
			"The thread is the one that a fault stopped, or else the last to run.",
		.options = options,
		.settings = &wanted,
		.answer = answer,
	};

	return cli_ask(&asker, argc, argv);
}

const struct cli_command cli_last = { "last", "show the instructions before a crash or the end",
				      run };
