#include "analysis/source/unplaced.h"

#include "arch/a64.h"
#include "base/file.h"
#include "image/source.h"

/* A function is hot if it has both of these. The second spares the start-up code of a short run. */
#define HOT_PERCENT	 1
#define HOT_INSTRUCTIONS 100
#define LONGEST_NAME	 200

struct candidate {
	const struct sl_symbol *symbol; /* NULL for code that has none. */
	uint64_t address;		/* Of its first instruction that ran. */
	uint64_t weight;
};

typedef SL_VEC(struct candidate) candidate_list;

static bool add_weight(candidate_list *all, const struct sl_binary_profile *binary,
		       uint64_t address, uint64_t count)
{
	const struct sl_symbol *symbol = sl_binary_symbol(binary, address);

	if ((!all->count || sl_vec_last(all)->symbol != symbol) &&
	    !sl_vec_push(all, (struct candidate){ symbol, address, 0 }))
		return false;
	sl_vec_last(all)->weight += count;
	return true;
}

static int compare_weights(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->weight != b->weight ? SL_COMPARE(b->weight, a->weight)
				      : SL_COMPARE(a->address, b->address);
}

/* The functions that ran, the hottest first. A stored profile's blocks may lie outside the file. */
static bool weigh(const struct sl_binary_profile *binary, candidate_list *all)
{
	const struct sl_run_count *runs = binary->run_counts.items;
	uint64_t offset;

	for (size_t i = 0; i + 1 < binary->run_counts.count; i++)
		for (uint64_t at = runs[i].address; runs[i].count && at < runs[i + 1].address &&
						    sl_binary_file_offset(binary, at, &offset);
		     at += SL_A64_SIZE)
			if (!add_weight(all, binary, at, runs[i].count))
				return false;
	sl_vec_sort(all, compare_weights);
	return true;
}

/* Compilers make these up, and give them no line even with full debug information. */
static bool is_made_up(const struct sl_symbol *symbol)
{
	static const char *const prefixes[] = { "_GLOBAL__", "__cxx_global", "__clang_", "_ZT",
						"OUTLINED_FUNCTION" };

	for (size_t i = 0; i < SL_COUNT(prefixes); i++)
		if (strncmp(symbol->name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return symbol->kind == SL_SYMBOL_PLT || strstr(symbol->name, "_omp_fn") ||
	       strstr(symbol->name, "omp_outlined") || strstr(symbol->name, "_veneer");
}

/* A linker names the object file if that does not name its source, as a stripped one does not. */
static bool is_compiled_source(const char *file)
{
	const char *extension = file ? strrchr(file, '.') : NULL;
	static const char *const others[] = { ".o", ".oS", ".os", ".s", ".S", ".sx", ".asm" };

	for (size_t i = 0; extension && i < SL_COUNT(others); i++)
		if (strcmp(extension, others[i]) == 0)
			return false;
	return extension && strcmp(file, "crtstuff.c") != 0;
}

/* The file into which dwz moved the names, or NULL. */
static const char *shared_part(const struct sl_elf *elf)
{
	GElf_Shdr header;
	const char *name = (const char *)sl_elf_section_bytes(elf, ".gnu_debugaltlink", &header);

	return name && memchr(name, 0, header.sh_size) ? name : NULL;
}

enum verdict {
	PLACED,
	BEYOND_HELP, /* No flag or file is known that would place it. */
	UNPLACED
};

static enum verdict judge(const struct sl_binary_profile *binary, struct sl_dwarf *dwarf,
			  const struct candidate *function, struct sl_buffer *remedy)
{
	const struct sl_image *image = binary->image;
	const struct sl_elf *described = image->debug ? image->debug : image->elf;
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = sl_dwarf_frames(dwarf, function->address, frames);
	const struct sl_source_frame *own = depth ? &frames[depth - 1] : NULL;
	const char *part = sl_dwarf_missing_part(dwarf, function->address), *file;

	if (function->symbol && is_made_up(function->symbol))
		return PLACED;
	if (part) {
		sl_buffer_printf(remedy,
				 "%s is missing or of another build; put it where it was made or "
				 "beside the program, or build without -gsplit-dwarf",
				 part);
		return UNPLACED;
	}
	if (own && own->function.linkage_name && own->function.declared.line)
		return PLACED;
	file = own ? own->at.file : sl_elf_source_at(described, function->address);
	if (!is_compiled_source(file))
		return own ? PLACED : BEYOND_HELP;
	/* That file did have -g, so this is assembly in it, or the linker did not name the next. */
	if (!own && sl_dwarf_has_unit(dwarf, file))
		return BEYOND_HELP;
	if (own && !own->function.linkage_name && shared_part(described))
		sl_buffer_printf(remedy, "its debug information goes on in %s; put that file back",
				 shared_part(described));
	else if (own)
		sl_buffer_printf(remedy,
				 "its debug information has only lines; build %s with -g, or add "
				 "-fdebug-info-for-profiling to -gline-tables-only",
				 sl_path_name(file));
	else
		sl_buffer_printf(remedy, "it has no debug information; build %s with -g", file);
	return UNPLACED;
}

static uint64_t total_of(const candidate_list *all)
{
	uint64_t total = 0;

	SL_VEC_EACH(function, all)
		total += function->weight;
	return total;
}

static void describe(struct sl_buffer *text, const struct sl_binary_profile *binary,
		     const struct candidate *function, uint64_t total)
{
	if (function->symbol)
		sl_demangle(text, function->symbol->name, false);
	else
		sl_buffer_printf(text, "the code at %#llx", (unsigned long long)function->address);
	/* A template's name could leave no room in the message for the remedy. */
	if (text->size > LONGEST_NAME) {
		text->size = LONGEST_NAME;
		sl_buffer_printf(text, "...");
	}
	sl_buffer_printf(text, ", which ran %.1f%% of the instructions of %s",
			 100 * (double)function->weight / (double)total, binary->image->name);
}

static enum sl_status check(const struct sl_binary_profile *binary, struct sl_dwarf *dwarf,
			    const candidate_list *all, bool allowed, const struct sl_log *log,
			    struct sl_error *err)
{
	const struct candidate *unplaced = NULL, *helpless = NULL;
	struct sl_buffer text = { 0 }, remedy = { 0 };
	enum sl_status status = SL_OK;
	const uint64_t total = total_of(all);

	SL_VEC_EACH(function, all) {
		enum verdict verdict;

		if (unplaced ||
		    function->weight < SL_MAX(HOT_INSTRUCTIONS, total / 100 * HOT_PERCENT))
			break;
		verdict = judge(binary, dwarf, function, &remedy);
		unplaced = verdict == UNPLACED ? function : NULL;
		helpless = !helpless && verdict == BEYOND_HELP ? function : helpless;
	}
	if (unplaced || helpless)
		describe(&text, binary, unplaced ? unplaced : helpless, total);
	if (text.failed || remedy.failed)
		status = sl_fail_memory(err);
	else if (unplaced && !allowed)
		status = sl_fail(err, SL_E_FORMAT,
				 "the profile would lack %s: %s (--allow-missing writes it anyway)",
				 text.data, remedy.data);
	else if (unplaced)
		sl_warn(log, "the profile lacks %s: %s", text.data, remedy.data);
	else if (helpless)
		sl_warn(log,
			"the profile lacks %s: it has no debug information; if it is compiled from "
			"your source, build that with -g",
			text.data);
	sl_buffer_free(&text);
	sl_buffer_free(&remedy);
	return status;
}

enum sl_status sl_check_unplaced(const struct sl_binary_profile *binary, bool allowed,
				 const struct sl_log *log, struct sl_error *err)
{
	candidate_list all = { 0 };
	struct sl_dwarf *dwarf;
	enum sl_status status;

	SL_TRY(sl_image_dwarf(binary->image, &dwarf, err));
	status = weigh(binary, &all) ? check(binary, dwarf, &all, allowed, log, err)
				     : sl_fail_memory(err);
	sl_vec_free(&all);
	return status;
}

void sl_blame_hottest(const struct sl_binary_profile *binary, struct sl_error *err)
{
	candidate_list all = { 0 };
	struct sl_buffer text = { 0 };

	if (weigh(binary, &all) && all.count)
		describe(&text, binary, all.items, total_of(&all));
	if (text.size && !text.failed)
		sl_error_prefix(err, "the profile would lack %s", text.data);
	sl_buffer_free(&text);
	sl_vec_free(&all);
}
