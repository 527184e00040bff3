#include <inttypes.h>

#include "analysis/queries/endings.h"
#include "analysis/source/listing.h"
#include "arch/a64.h"
#include "arch/run.h"
#include "base/bytes.h"
#include "base/parse.h"
#include "cli/commands.h"
#include "cli/question.h"
#include "cli/render/json_objects.h"

#define DEFAULT_COUNT 32
#define FURTHER_BACK  16 /* Each try reads so many times as much as the one before. */
#define FRAMES_SHOWN  64 /* Half from each end of a deeper stack. */

struct settings {
	uint64_t count;
	const char *source_folder;
	bool json;
};

struct printer {
	struct sl_functions *functions;
	struct sl_lister lister;
	struct sl_buffer place, previous, text;
	bool json;
	json_t *path; /* With @json, the instructions go here instead. */
};

/* One instruction of the path. */
struct line {
	struct sl_image *image;
	uint64_t offset;
	const struct sl_function *function;
	struct sl_instruction_text instruction;
	const char *remark; /* On why it did not complete; NULL if it did. */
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

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 'n', "instructions", "N", set_count, AT(count), "how many to show (default: 32)" },
	CLI_SOURCE_OPTION(AT(source_folder)),
	CLI_JSON_OPTION(AT(json)),
	{ 0 },
};

/* Sets .place to the source line, and .text to what that says. */
static void find_source(struct printer *printer, struct sl_image *image, uint64_t offset)
{
	struct sl_source_frame all[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_image_frames(image, offset, all);
	const struct sl_source_frame *frames =
		depth && printer->lister.no_inline ? &all[depth - 1] : all;

	depth -= (size_t)(frames - all);
	sl_buffer_clear(&printer->place);
	sl_buffer_clear(&printer->text);
	sl_describe_frames(&printer->place, frames, depth);
	if (depth)
		sl_source_text(&printer->lister.sources, image, frames->at.file, frames->at.line,
			       &printer->text);
}

/* A function of the stack, and then those that are inlined where it has got to. */
static void print_frames(struct printer *printer, const struct sl_function *function,
			 uint64_t offset)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t left = sl_image_frames(function->image, offset, frames);

	fputs("  ", stdout);
	cli_put_function(function);
	while (left--) {
		sl_buffer_clear(&printer->text);
		sl_describe_line(&printer->text, frames[left].at);
		fputs("  ", stdout);
		cli_put_text(stdout, sl_buffer_text(&printer->text));
		if (!left || printer->lister.no_inline)
			break;
		sl_buffer_clear(&printer->text);
		sl_describe_function(&printer->text, &frames[left - 1].function);
		fputs("\n  ", stdout);
		cli_put_text(stdout, sl_buffer_text(&printer->text));
		cli_mark_inlined();
	}
	putchar('\n');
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
		print_frames(printer, function, entry->offset);
	}
	putchar('\n');
}

/* The source line goes above the first of the instructions that it has in a row. */
static void print_source(struct printer *printer)
{
	const char *text = sl_buffer_text(&printer->text), *place = sl_buffer_text(&printer->place);

	if (printer->text.size && strcmp(place, sl_buffer_text(&printer->previous)) != 0) {
		printf("%s%18s", cli_paint(CLI_CYAN), "");
		cli_put_text(stdout, text + strspn(text, " "));
		puts(cli_paint(CLI_PLAIN));
	}
	sl_buffer_clear(&printer->previous);
	sl_buffer_printf(&printer->previous, "%s", place);
}

static void print_offset(const struct line *line)
{
	uint64_t into;

	cli_put_text(stdout, sl_function_part(line->function, line->offset, &into));
	printf("+0x%" PRIx64, into);
}

static void print_line(struct printer *printer, const struct line *line)
{
	find_source(printer, line->image, line->offset);
	print_source(printer);
	printf("%16" PRIx64 "    %-36s  ", sl_shown_address(line->image, line->offset),
	       line->instruction.text);
	cli_put_text(stdout, line->function->title);
	if (line->function->symbol)
		print_offset(line);
	fputs(printer->place.size ? "  " : "", stdout);
	cli_put_text(stdout, sl_buffer_text(&printer->place));
	if (line->remark)
		printf("  <- %s", line->remark);
	putchar('\n');
}

static json_t *describe_place(const struct sl_function *function, uint64_t offset)
{
	json_t *place = cli_describe_function(function);

	sl_json_set(&place, "address", sl_json_address(sl_shown_address(function->image, offset)));
	sl_json_set(&place, "frames", cli_describe_frames(function->image, offset));
	return place;
}

static json_t *describe_line(const struct line *line)
{
	json_t *entry = describe_place(line->function, line->offset);

	sl_json_set(&entry, "text", sl_json_text(line->instruction.text));
	sl_json_set(&entry, "completed", json_boolean(!line->remark));
	return entry;
}

static enum sl_status show_instruction(struct printer *printer, const struct sl_mapping *code,
				       uint64_t address, const char *remark, struct sl_error *err)
{
	const uint8_t *bytes = sl_mapping_bytes(code, address, SL_A64_SIZE);
	struct line line = { .image = code->image,
			     .offset = address - code->start + code->offset,
			     .instruction.text = "(no code here)",
			     .remark = remark };
	uint32_t number;

	SL_TRY(sl_functions_at(printer->functions, line.image, line.offset, &number, NULL, err));
	line.function = &printer->functions->all.items[number];
	if (bytes)
		line.instruction = sl_lister_instruction(&printer->lister, line.image, line.offset,
							 bytes, SL_A64_SIZE);
	if (printer->json)
		sl_json_append(&printer->path, describe_line(&line));
	else
		print_line(printer, &line);
	return SL_OK;
}

/* For a part of the path whose instructions cannot be listed. */
static void show_hole(struct printer *printer, const char *what)
{
	if (printer->json)
		sl_json_append(&printer->path, json_pack("{ss}", "hole", what));
	else
		printf("%16s    [%s]\n", "...", what);
}

/* Shows the step's instructions from the one numbered @from. */
static enum sl_status show_step(struct printer *printer, const struct sl_last_step *step,
				uint32_t from, struct sl_error *err)
{
	const struct sl_mark mark = { .kind = step->mark, .number = step->cause };
	const struct sl_mapping *code = &step->code;
	char thumb[64];

	if (!step->instructions) {
		show_hole(printer, sl_mark_name(&mark));
	} else if (code->end - code->start != step->instructions * SL_A64_SIZE) {
		snprintf(thumb, sizeof(thumb), "%u Thumb instructions at %" PRIx64,
			 step->instructions, code->start);
		show_hole(printer, thumb);
	} else {
		for (uint32_t i = from; i < step->instructions; i++)
			SL_TRY(show_instruction(printer, code, code->start + i * SL_A64_SIZE, NULL,
						err));
	}
	return SL_OK;
}

/*
 * An instruction that faults does not complete, so it is in no step: the exception names it. Nor is
 * a branch through a bad pointer on a virtual board, where QEMU does not say where that went.
 */
static const char *remark_on_next(const struct sl_thread_ending *ending)
{
	const struct sl_mark *next = &ending->exception;
	const uint8_t *bytes = sl_mapping_bytes(&next->mapping, next->address, SL_A64_SIZE);

	if (sl_ending_fault(ending))
		return sl_ending_fault(ending);
	if (next->kind == SL_MARK_EXCEPTION && next->number == SL_EXCEPTION_IRQ && bytes &&
	    sl_a64_flow(sl_load32(bytes)).class & SL_A64_INDIRECT)
		return "the trace ends at this branch";
	return NULL;
}

static enum sl_status show_steps(struct printer *printer, const struct sl_thread_ending *ending,
				 uint64_t wanted, struct sl_error *err)
{
	const struct sl_last_step *end = ending->steps.items + ending->steps.count, *step = end;
	const char *remark = remark_on_next(ending);
	uint64_t found = remark != NULL, shown;

	while (step > ending->steps.items && found < wanted)
		found += (--step)->instructions;
	shown = SL_MIN(found, wanted);
	if (!printer->json)
		cli_heading("The last %s instruction%s, newest last", cli_count(shown).text,
			    cli_plural(shown));
	for (uint64_t skip = found - shown; step < end; step++, skip = 0)
		SL_TRY(show_step(printer, step, (uint32_t)skip, err));
	if (!remark)
		return SL_OK;
	return show_instruction(printer, &ending->exception.mapping, ending->exception.address,
				remark, err);
}

static const struct sl_thread_entry *thread_of(const struct sl_stacks *stacks,
					       const struct sl_thread_ending *ending)
{
	return &stacks->analysis->threads.all.items[ending->who.thread];
}

struct signal_name {
	char text[24];
};

static struct signal_name name_of(uint32_t signal)
{
	const char *abbreviation = sigabbrev_np((int)signal);
	struct signal_name name;

	if (abbreviation)
		snprintf(name.text, sizeof(name.text), "SIG%s", abbreviation);
	else
		snprintf(name.text, sizeof(name.text), "signal %u", signal);
	return name;
}

static void print_end(const struct sl_incident *end, int32_t tid)
{
	char who[32] = "This thread";

	if (end->tid != tid)
		snprintf(who, sizeof(who), "Thread %d", end->tid);
	if (end->tid == SL_NO_THREAD)
		printf("%s killed the process; the capture does not say which thread took it\n",
		       name_of(end->number).text);
	else if (end->kind == SL_INCIDENT_KILLED)
		printf("%s took %s, which killed the process\n", who, name_of(end->number).text);
	else
		printf("%s ended the process, with exit status %u\n", who, end->number);
}

static void print_head(const struct cli_question *question, struct sl_chosen_ending shown)
{
	const struct sl_thread_ending *ending = shown.ending;
	const char *fault = sl_ending_fault(ending);

	if (question->among_several)
		cli_heading("%s:", question->analysis.account.path);
	cli_print_statement("The capture", &question->analysis.account);
	cli_put_text(stdout, sl_thread_title(thread_of(&question->stacks, ending)).text);
	if (fault)
		printf(" stopped at %s", fault);
	else
		fputs(ending->handled ? " was interrupted" : " was last seen", stdout);
	if (ending->who.cpu != SL_NO_CPU)
		printf(" on CPU %d", ending->who.cpu);
	if (sl_stacks_have_time(&question->stacks))
		printf(", at %s of %s time", cli_instant(ending->time).text,
		       sl_clock_name(question->stacks.clock));
	if (question->stacks.clock == SL_CLOCK_MODELLED && question->analysis.account.origin.core) {
		fputs(" on ", stdout);
		cli_put_text(stdout, question->analysis.account.origin.core);
	}
	putchar('\n');
	if (ending->handled)
		printf("It took %s there, and ran a handler, which is not shown\n",
		       ending->signal ? name_of(ending->signal).text : "a signal");
	if (shown.end)
		print_end(shown.end, thread_of(&question->stacks, ending)->tid);
}

static json_t *describe_signal(uint32_t signal)
{
	return signal ? json_string(name_of(signal).text) : json_null();
}

static void describe_end(json_t **answer, struct sl_chosen_ending shown)
{
	const struct sl_incident *end = shown.end;
	const uint32_t fatal = end && end->kind == SL_INCIDENT_KILLED ? end->number : 0;

	sl_json_set(answer, "signal",
		    describe_signal(shown.ending->handled ? shown.ending->signal : fatal));
	sl_json_set(answer, "handled", json_boolean(shown.ending->handled));
	sl_json_set(answer, "killed_by", describe_signal(fatal));
	sl_json_set(answer, "exit_status",
		    end && !fatal ? sl_json_number(end->number) : json_null());
	sl_json_set(answer, "ending_tid", sl_json_id(end ? end->tid : SL_NO_THREAD));
}

static json_t *describe_ending(const struct sl_stacks *stacks, struct sl_chosen_ending shown,
			       json_t *path)
{
	const struct sl_thread_ending *ending = shown.ending;
	const struct sl_thread_entry *thread = thread_of(stacks, ending);
	const char *fault = sl_ending_fault(ending);
	json_t *answer = cli_describe_stacks(stacks), *stack = json_array();

	SL_VEC_EACH(entry, &ending->stack)
		sl_json_append(&stack,
			       describe_place(sl_calltree_function(&stacks->tree, entry->function),
					      entry->offset));
	sl_json_set(&answer, "capture", sl_json_text(stacks->analysis->account.path));
	sl_json_set(&answer, "pid", sl_json_id(thread->pid));
	sl_json_set(&answer, "tid", sl_json_id(thread->tid));
	sl_json_set(&answer, "cpu", sl_json_id(ending->who.cpu));
	if (sl_stacks_have_time(stacks))
		sl_json_set(&answer, "time", sl_json_number(ending->time));
	/* Without its article. */
	sl_json_set(&answer, "fault", sl_json_text_or_null(fault ? strchr(fault, ' ') + 1 : NULL));
	describe_end(&answer, shown);
	sl_json_set(&answer, "stack", stack);
	sl_json_set(&answer, "code", json_incref(path));
	return answer;
}

static enum sl_status show_ending(struct cli_question *question, const struct settings *settings,
				  struct sl_chosen_ending shown, struct sl_error *err)
{
	const struct sl_thread_ending *ending = shown.ending;
	struct printer printer = { .functions = &question->analysis.functions,
				   .lister.sources.folder = settings->source_folder,
				   .lister.sources.log = &cli_log,
				   .lister.no_inline = question->read.input.no_inline,
				   .json = settings->json,
				   .path = json_array() };
	enum sl_status status;

	if (!settings->json) {
		print_head(question, shown);
		print_stack(&printer, ending);
	}
	status = show_steps(&printer, ending, settings->count, err);
	if (status == SL_OK)
		status = sl_lister_check(&printer.lister, err);
	if (status == SL_OK && settings->json)
		status = sl_json_print(
			stdout, describe_ending(&question->stacks, shown, printer.path), err);
	else if (question->among_several)
		putchar('\n');
	json_decref(printer.path);
	sl_lister_free(&printer.lister);
	cli_buffer_free(&printer.place);
	cli_buffer_free(&printer.previous);
	cli_buffer_free(&printer.text);
	return status;
}

static void watch(struct cli_question *question, struct sl_endings *endings, size_t instructions,
		  size_t back)
{
	sl_endings_init(endings, &question->analysis, instructions, back);
	sl_stacks_watch(&question->stacks, &endings->observer);
	question->analysis.keeps_captures = true;
	question->stacks.no_inline = true; /* Only one stack is wanted, and it brings its places. */
	question->stacks.optional = true;  /* The first try may find nothing. */
}

static enum sl_status read_further_back(struct cli_question *question, struct sl_endings *endings,
					struct sl_error *err)
{
	struct sl_analysis earlier = question->analysis;
	enum sl_status status;

	sl_endings_free(endings);
	sl_stacks_free(&question->stacks);
	question->analysis = (struct sl_analysis){ .input = earlier.input };
	status = sl_stacks_init(&question->stacks, &question->analysis, err);
	watch(question, endings, endings->wanted, FURTHER_BACK * endings->back + 1);
	if (status == SL_OK)
		status = sl_analysis_reread(&question->analysis, &earlier, err);
	question->analysis.captures = earlier.captures;
	earlier.captures = (sl_capture_list){ 0 };
	sl_analysis_free(&earlier);
	return status;
}

static enum sl_status find_ending(struct cli_question *question, struct sl_endings *endings,
				  char **operands, struct sl_chosen_ending *shown,
				  struct sl_error *err)
{
	const struct sl_analysis *analysis = &question->analysis;

	SL_TRY(cli_question_read(question, operands, err));
	if (analysis->account.any_stored)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, analysis->account.path);
	SL_TRY(cli_need_trace(question, "last", err));
	SL_TRY(sl_endings_choose(endings, analysis, shown, err));
	while (!sl_endings_saw_enough(endings, *shown)) {
		SL_TRY(read_further_back(question, endings, err));
		SL_TRY(sl_endings_choose(endings, analysis, shown, err));
	}
	return shown->ending ? SL_OK : sl_analysis_explain_nothing(analysis, err);
}

static enum sl_status answer(struct cli_question *question, const void *context, char **operands,
			     struct sl_error *err)
{
	const struct settings *settings = context;
	struct sl_endings endings;
	struct sl_chosen_ending shown;
	enum sl_status status;

	watch(question, &endings, settings->count, 0);
	status = find_ending(question, &endings, operands, &shown, err);
	if (status == SL_OK)
		status = show_ending(question, settings, shown, err);
	sl_endings_free(&endings);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .count = DEFAULT_COUNT };
	const struct cli_asker asker = {
		.usage = "[OPTIONS] [CAPTURE...]",
		.description =
			"Shows the last instructions of each trace, under the stack at that moment.\n"
			"The thread is the first that crashed, up to its fault, or else the last to run.",
		.options = options,
		.settings = &settings,
		.one_by_one = true,
		.answer = answer,
	};

	return cli_ask(&asker, argc, argv);
}

const struct cli_command cli_last = { "last", "show the instructions before a crash or the end",
				      run };
