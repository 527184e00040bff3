#include "cli/render/script_line.h"

#include <inttypes.h>
#include <limits.h>

#include "analysis/source/frames.h"
#include "arch/frames.h"
#include "base/file.h"
#include "base/parse.h"
#include "cli/render/terminal.h"
#include "image/source.h"

#define COMM_WIDTH   16
#define CALL_WIDTH   32
#define INDENT_WIDTH 4

#define HAS(name) (printer->line->fields & CLI_FIELD(name))

struct printer {
	struct cli_script_form *form;
	const struct cli_script_line *line;
	enum sl_status status; /* Of the first look-up that failed. */
	struct sl_error *err;
};

uint32_t cli_script_fields_of(const struct sl_sample *sample)
{
#define NEEDS(upper, lower, needs) (needs),
	static const uint64_t needs[] = { CLI_SCRIPT_FIELDS(NEEDS) };
	uint32_t fields = 0;

	for (unsigned int field = 0; field < CLI_FIELDS; field++)
		if (!needs[field] || sample->fields & needs[field])
			fields |= SL_BIT(field);
	return fields & ~(CLI_FIELD(FLAGS) | CLI_FIELD(CALLINDENT));
}

static void put_right(const char *text, int width)
{
	printf("%*s", SL_MAX(width - (int)strnlen(text, (size_t)width), 0), "");
	cli_put_text(stdout, text);
}

static void put_start(const struct printer *printer, bool has_stack)
{
	const struct cli_script_line *line = printer->line;
	const bool nanoseconds = printer->form->nanoseconds;

	if (HAS(COMM)) {
		put_right(line->comm, has_stack ? 0 : COMM_WIDTH);
		putchar(' ');
	}
	if (HAS(PID) && HAS(TID))
		printf("%7d/%-7d ", line->pid, line->tid);
	else if (HAS(PID) || HAS(TID))
		printf("%7d ", HAS(PID) ? line->pid : line->tid);
	if (HAS(CPU))
		printf("[%03d] ", line->cpu);
	if (HAS(TIME))
		printf("%5" PRIu64 ".%0*" PRIu64 ": ", line->time / SL_SECOND, nanoseconds ? 9 : 6,
		       line->time % SL_SECOND / (nanoseconds ? 1 : 1000));
	if (HAS(PERIOD))
		printf("%10" PRIu64 " ", line->period);
	if (HAS(EVENT)) {
		put_right(line->event, printer->form->event_width);
		fputs(": ", stdout);
	}
}

/* Places */

/* NULL where the code has no name. */
static const struct sl_function *function_at(struct printer *printer, struct sl_path_place place)
{
	struct sl_functions *functions = printer->form->functions;
	uint32_t number = 0;

	if (printer->status == SL_OK)
		printer->status = sl_functions_at(functions, place.image, place.offset, &number,
						  NULL, printer->err);
	return printer->status == SL_OK && sl_function_numbered(functions, number)->symbol
		       ? sl_function_numbered(functions, number)
		       : NULL;
}

/* A caller's place is in its call, which is @back bytes before the address that is shown. */
static void put_symbol(struct printer *printer, struct sl_path_place place, uint64_t back,
		       const char *inlined, bool with_offset)
{
	const struct sl_function *function = function_at(printer, place);
	uint64_t into = 0;
	const char *part = function ? sl_function_part(function, place.offset, &into) : "";

	cli_put_text(stdout, inlined ? inlined : function ? function->name : SL_UNKNOWN);
	cli_put_text(stdout, inlined ? "" : part);
	if (function && with_offset)
		printf("+0x%" PRIx64, into + back);
}

/* perf names generated code after its map, and a module with no build ID as the kernel does. */
static void put_path(const struct sl_image *image)
{
	char name[NAME_MAX + 1];

	if (image && image->is.kind == SL_IMAGE_ANONYMOUS) {
		printf("/tmp/perf-%d.map", image->is.pid);
		return;
	}
	if (!image || image->is.build_id.size || image->is.kind != SL_IMAGE_MODULE ||
	    image->name[0] == '[') {
		cli_put_text(stdout, image ? image->is.path : SL_UNKNOWN);
		return;
	}
	snprintf(name, sizeof(name), "[%.*s]", (int)strcspn(image->name, "."), image->name);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	cli_put_text(stdout, name);
}

static void put_image(const struct printer *printer, struct sl_path_place place, uint64_t back)
{
	putchar('(');
	put_path(place.image);
	if (place.image && HAS(DSOFF))
		printf("+0x%" PRIx64, place.image->is.kind == SL_IMAGE_KERNEL
					      ? place.address
					      : place.offset + back);
	putchar(')');
}

static void put_names(struct printer *printer, struct sl_path_place place, uint64_t back,
		      const char *inlined)
{
	printf("%16" PRIx64, place.address);
	if (HAS(SYM)) {
		putchar(' ');
		put_symbol(printer, place, back, inlined, HAS(SYMOFF));
	}
	if (!inlined && (HAS(DSO) || HAS(DSOFF))) {
		putchar(' ');
		put_image(printer, place, back);
	}
}

static void put_source(const struct sl_source_frame *frame)
{
	fputs("\n  ", stdout);
	cli_put_text(stdout, frame && frame->at.file ? sl_path_name(frame->at.file) : "??");
	printf(":%" PRIu32, frame ? frame->at.line : 0);
}

static void put_source_of(struct sl_path_place place)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];

	put_source(sl_image_frames(place.image, place.offset, frames) ? frames : NULL);
}

/* Samples */

static void put_inlined(struct printer *printer, struct sl_path_place place, uint64_t back,
			const struct sl_source_frame *frame)
{
	struct sl_buffer name = { 0 };

	sl_demangle(&name, sl_source_name(&frame->function, SL_UNKNOWN), false);
	putchar('\t');
	put_names(printer, place, back, sl_buffer_text(&name));
	if (HAS(SRCLINE))
		put_source(frame);
	puts(" (inlined)");
	cli_buffer_free(&name);
}

/* Prints at most @room rows for one address of a stack, and returns how many. */
static uint64_t put_frame(struct printer *printer, struct sl_path_place place, uint64_t back,
			  uint64_t room)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const bool with_inlined = !printer->form->no_inline && HAS(SYM);
	const size_t depth = with_inlined || HAS(SRCLINE)
				     ? sl_image_frames(place.image, place.offset, frames)
				     : 0;
	uint64_t rows = 0;

	for (; with_inlined && rows + 1 < depth && rows < room; rows++)
		put_inlined(printer, place, back, &frames[rows]);
	if (rows == room)
		return rows;
	putchar('\t');
	put_names(printer, place, back, NULL);
	if (HAS(SRCLINE))
		put_source(depth ? &frames[depth - 1] : NULL);
	putchar('\n');
	return rows + 1;
}

static struct sl_path_place place_of_frame(const struct sl_item *item, uint32_t index)
{
	return (struct sl_path_place){ item->sample->frames[index], item->frames[index].image,
				       item->frames[index].offset };
}

static void put_stack(struct printer *printer, const struct sl_item *item)
{
	const struct sl_sample *sample = item->sample;
	uint64_t room = printer->form->max_stack ? printer->form->max_stack : UINT64_MAX;

	putchar('\n');
	for (uint32_t i = 0; i < sample->depth && room; i++)
		if (sample->frames[i] != SL_FRAMES_OMITTED)
			room -= put_frame(printer, place_of_frame(item, i),
					  i && i != sample->kernel_depth, room);
}

static struct sl_path_place find_place(const struct printer *printer, const struct sl_item *item,
				       uint64_t address)
{
	const struct sl_system *system = &printer->form->capture->system;
	const struct sl_process *owners[] = { item->thread ? item->thread->process : NULL,
					      system->kernel };
	struct sl_mapping mapping;

	for (size_t i = 0; i < SL_COUNT(owners); i++)
		if (owners[i] &&
		    sl_system_find(system, sl_process_version(owners[i], item->time, NULL), address,
				   &mapping))
			return (struct sl_path_place){ address, mapping.image,
						       address - mapping.start + mapping.offset };
	return (struct sl_path_place){ address, NULL, address };
}

static void put_branch_end(struct printer *printer, struct sl_path_place place)
{
	if (HAS(BRSTACK))
		printf("0x%" PRIx64, place.address);
	else if (HAS(BRSTACKSYM))
		put_symbol(printer, place, 0, NULL, true);
	else
		printf("0x%" PRIx64, place.offset);
	if (HAS(DSO) || HAS(DSOFF)) {
		putchar(' ');
		put_image(printer, place, 0);
	}
}

static void put_branch_flags(uint64_t flags)
{
	static const char *const types[16] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", "",
	};
	static const char *const outcomes[4] = { "-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						 "SPEC_CORRECT_PATH" };

	printf("/%c/%c/%c/%" PRIu64 "/%s/%s ",
	       flags & SL_BRANCH_MISPREDICTED ? 'M'
	       : flags & SL_BRANCH_PREDICTED  ? 'P'
					      : '-',
	       flags & SL_BRANCH_IN_TRANSACTION ? 'X' : '-', flags & SL_BRANCH_ABORT ? 'A' : '-',
	       SL_GET(SL_BRANCH_CYCLES, flags), types[SL_GET(SL_BRANCH_TYPE, flags)],
	       outcomes[SL_GET(SL_BRANCH_SPECULATION, flags)]);
}

static void put_branch_stack(struct printer *printer, const struct sl_item *item)
{
	for (size_t i = 0; i < item->sample->branches.count; i++) {
		const struct sl_branch_entry branch = sl_branch_at(item->sample->branches, i);

		if (HAS(BRSTACK) || !HAS(BRSTACKSYM))
			putchar(' ');
		put_branch_end(printer, find_place(printer, item, branch.from));
		putchar('/');
		put_branch_end(printer, find_place(printer, item, branch.to));
		put_branch_flags(branch.flags);
	}
}

static void put_data_source(struct cli_script_form *form, uint64_t source)
{
	struct sl_buffer text = { 0 };

	cli_script_data_source(&text, source);
	form->source_width = SL_MAX(form->source_width, (int)text.size);
	printf("%-*s", form->source_width, sl_buffer_text(&text));
	cli_buffer_free(&text);
}

static void put_access(const struct printer *printer, const struct sl_sample *sample)
{
	if (HAS(ADDR))
		printf("%16" PRIx64, sample->address);
	if (HAS(DATA_SRC))
		put_data_source(printer->form, sample->data_source);
	if (HAS(WEIGHT))
		printf("%16" PRIu64, sample->latency);
	if (HAS(INS_LAT))
		printf("%16u", sample->latency2);
	if (HAS(RETIRE_LAT))
		printf("%16u", sample->latency3);
}

static void put_ip(struct printer *printer, struct sl_path_place place)
{
	putchar(' ');
	put_names(printer, place, 0, NULL);
}

enum sl_status cli_script_sample(struct cli_script_form *form, const struct cli_script_line *line,
				 const struct sl_item *item, struct sl_error *err)
{
	struct printer *printer = &(struct printer){ form, line, SL_OK, .err = err };
	const struct sl_sample *sample = item->sample;
	const bool has_stack =
		HAS(IP) && sample->fields & PERF_SAMPLE_CALLCHAIN && !form->no_stacks;

	put_start(printer, has_stack);
	put_access(printer, sample);
	if (has_stack)
		put_stack(printer, item);
	else if (HAS(IP))
		put_ip(printer, place_of_frame(item, 0));
	if (HAS(IP) && HAS(SRCLINE) && !has_stack)
		put_source_of(place_of_frame(item, 0));
	if (HAS(BRSTACK) || HAS(BRSTACKSYM) || HAS(BRSTACKOFF))
		put_branch_stack(printer, item);
	if (HAS(PHYS_ADDR))
		printf("%16" PRIx64, sample->physical_address);
	putchar('\n');
	return printer->status;
}

/* Trace */

static void put_flags(const struct sl_path_entry *entry)
{
	static const char *const kinds[SL_PATH_INSTRUCTION + 1] = {
		[SL_PATH_NO_BRANCH] = "",	[SL_PATH_JUMP] = "jmp",
		[SL_PATH_CONDITIONAL] = "jcc",	[SL_PATH_CALL] = "call",
		[SL_PATH_RETURN] = "return",	[SL_PATH_SYSTEM_CALL] = "syscall",
		[SL_PATH_INTERRUPT] = "hw int", [SL_PATH_EXCEPTION_RETURN] = "iret",
		[SL_PATH_INSTRUCTION] = "",
	};
	const char *edge = entry->starts ? "tr strt " : entry->ends ? "tr end  " : "";

	printf("  %s%-*s ", edge, 21 - (int)strlen(edge), kinds[entry->kind]);
}

/* A call is named after the function that it enters, and a return after the one that it leaves. */
static void put_call(struct printer *printer, const struct sl_path_entry *entry)
{
	const bool enters = entry->kind == SL_PATH_CALL || entry->starts;
	const struct sl_path_place place = enters ? entry->to : entry->from;
	const struct sl_function *function = function_at(printer, place);
	const int indent = INDENT_WIDTH * (int)entry->depth;
	const char *name = function ? function->name : SL_UNKNOWN;

	if (!enters && !entry->ends && entry->kind != SL_PATH_RETURN)
		name = "";
	if (HAS(DSO) && !HAS(IP) && !HAS(ADDR)) {
		put_image(printer, entry->from, 0);
		putchar('\t');
	}
	printf("%*s", indent, "");
	cli_put_text(stdout, name);
	printf("%*s", SL_MAX(CALL_WIDTH - indent - (int)strnlen(name, CALL_WIDTH), 0), "");
}

enum sl_status cli_script_entry(struct cli_script_form *form, const struct cli_script_line *line,
				const struct sl_path_entry *entry, struct sl_error *err)
{
	struct printer *printer = &(struct printer){ form, line, SL_OK, .err = err };
	const bool is_branch = entry->kind != SL_PATH_INSTRUCTION;

	put_start(printer, false);
	if (HAS(FLAGS))
		put_flags(entry);
	if (HAS(CALLINDENT) && is_branch)
		put_call(printer, entry);
	if (HAS(IP))
		put_ip(printer, entry->from);
	if (HAS(ADDR) && is_branch) {
		fputs(" => ", stdout);
		put_names(printer, entry->to, 0, NULL);
	}
	if (HAS(IP) && HAS(SRCLINE))
		put_source_of(entry->from);
	putchar('\n');
	return printer->status;
}
