/* A program's DWARF. A .dwo, .dwp or dwz file may follow it in the input. */
#include <string.h>

#include "fuzz.h"
#include "image/dwarf/dwarf.h"

#define MOST_ROWS 1000

struct walk {
	struct sl_dwarf *dwarf;
	uint64_t rows, found;
	struct sl_file supplement;
};

static size_t length_of(const char *text)
{
	return text ? strlen(text) : 0;
}

static void read_function(struct walk *walk, const struct sl_source_function *function)
{
	walk->found += length_of(function->name) + length_of(function->linkage_name) +
		       length_of(function->declared.file);
}

static enum sl_status visit_row(void *context, const struct sl_line_row *row)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	struct walk *walk = context;
	struct sl_md5 md5;
	size_t depth;

	if (++walk->rows > MOST_ROWS)
		return SL_OK;
	depth = sl_dwarf_frames(walk->dwarf, row->address, frames);
	for (size_t i = 0; i < depth; i++) {
		read_function(walk, &frames[i].function);
		walk->found += length_of(frames[i].at.file);
	}
	walk->found += length_of(sl_dwarf_missing_part(walk->dwarf, row->address));
	if (row->at.file)
		walk->found += sl_dwarf_md5(walk->dwarf, row->at.file, &md5);
	return SL_OK;
}

static enum sl_status visit_function(void *walk, const struct sl_function_range *range)
{
	read_function(walk, &range->function);
	return SL_OK;
}

static enum sl_status visit_inlined(void *walk, const struct sl_inlined_call *call)
{
	read_function(walk, call->caller);
	read_function(walk, call->callee);
	return SL_OK;
}

static void visit_file(void *context, const char *file)
{
	struct walk *walk = context;

	walk->found += strlen(file);
}

static void offer(void *context, struct sl_dwarf_supplement *wanted)
{
	const struct walk *walk = context;

	if (walk->supplement.size)
		wanted->take(wanted, walk->supplement, NULL);
}

static enum sl_status walk_all(struct walk *walk, const struct sl_elf *elf, struct sl_error *err)
{
	const struct sl_dwarf_visitor visitor = { visit_row, visit_function, visit_inlined, walk };

	SL_TRY(sl_dwarf_open(elf, NULL, (struct sl_dwarf_finder){ offer, walk }, &walk->dwarf,
			     err));
	sl_dwarf_list_files(walk->dwarf, visit_file, walk);
	walk->found += sl_dwarf_has_unit(walk->dwarf, "tiny.cc");
	SL_TRY(sl_dwarf_check(walk->dwarf, err));
	return sl_dwarf_walk(walk->dwarf, &visitor, err);
}

enum sl_status fuzz_dwarf(struct trial *trial)
{
	struct walk walk = { .supplement = trial->input };
	const struct sl_file program = take_file(&walk.supplement);
	enum sl_status status;
	struct sl_elf *elf;

	SL_TRY(sl_elf_from_memory("program", program.data, program.size, &elf, &trial->err));
	status = walk_all(&walk, elf, &trial->err);
	trial->found = walk.found;
	sl_dwarf_close(walk.dwarf);
	sl_elf_close(elf);
	return status;
}
