#include "analysis/source/listing.h"

#include "image/reach.h"

#include "arch/a64.h"
#include "base/bytes.h"
#include "base/text.h"
#include "image/clone_name.h"
#include "image/parts.h"
#include "image/saved.h"

#define CONTEXT_LINES	  3
#define MAX_LISTING_BYTES (4 * SL_MIB) /* Of code. */

/* An instruction's cost, charged to a source line. */
struct line_hit {
	struct sl_source_line at;
	bool elsewhere; /* Not in the function's own file. */
	struct sl_cost cost;
};

struct builder {
	struct sl_lister *lister;
	struct sl_image *image;
	const struct sl_hits *hits;
	struct sl_listing *listing;
	struct sl_buffer text, aside;
	SL_VEC(struct line_hit) lines;
	struct sl_source_line previous;
	const char *own_file; /* The function's. */
	bool failed;
};

static void describe_line(struct sl_buffer *text, struct sl_source_line at)
{
	sl_buffer_printf(text, "%s:%u", at.file ? sl_path_name(at.file) : "?", at.line);
}

void sl_describe_frames(struct sl_buffer *text, const struct sl_source_frame *frames, size_t depth)
{
	if (depth)
		describe_line(text, frames[0].at);
	for (size_t i = 1; i < depth; i++) {
		const char *name = frames[i - 1].function.name;

		sl_buffer_printf(text, " (%s, inlined at ", name ? name : "?");
		describe_line(text, frames[i].at);
		sl_buffer_printf(text, ")");
	}
}

static unsigned int machine_of(const struct sl_image *image)
{
	if (image && image->elf)
		return image->elf->header.e_machine;
	return image && image->machine ? image->machine : EM_AARCH64;
}

struct sl_instruction_text sl_lister_instruction(struct sl_lister *lister, struct sl_image *image,
						 uint64_t offset, const uint8_t *bytes, size_t size)
{
	if (lister->machine != machine_of(image)) {
		sl_disassembler_close(lister->disassembler);
		lister->disassembler = NULL;
		lister->machine = machine_of(image);
		sl_disassembler_open(lister->machine, &lister->disassembler, &lister->problem);
	}
	return sl_disassemble(lister->disassembler, bytes, size, sl_shown_address(image, offset));
}

enum sl_status sl_lister_check(const struct sl_lister *lister, struct sl_error *err)
{
	SL_TRY(sl_pass_shortage(&lister->sources.shortage, err));
	return sl_pass_shortage(&lister->problem, err);
}

void sl_lister_free(struct sl_lister *lister)
{
	sl_disassembler_close(lister->disassembler);
	sl_sources_free(&lister->sources);
}

/* Adds a row with the builder's text and aside, and empties those. */
static void add_row(struct builder *builder, sl_rows *rows, struct sl_row row)
{
	row.text = strdup(sl_buffer_text(&builder->text));
	row.aside = builder->aside.size ? strdup(builder->aside.data) : NULL;
	if (!row.text || (builder->aside.size && !row.aside) || builder->text.failed ||
	    builder->aside.failed || !sl_vec_push(rows, row)) {
		free(row.text);
		free(row.aside);
		builder->failed = true;
	}
	sl_buffer_clear(&builder->text);
	sl_buffer_clear(&builder->aside);
}

/* Assembly */

static void describe_branch(struct builder *builder, const struct sl_symbol *symbol,
			    struct sl_a64_flow flow, struct sl_hit hit, bool exact)
{
	uint64_t target = hit.offset + (uint64_t)flow.offset;
	const struct sl_symbol *callee = sl_symbols_at(&builder->image->symbols, target);

	if (flow.class & SL_A64_DIRECT && callee && (callee != symbol || flow.class & SL_A64_CALL))
		sl_demangle(&builder->aside, callee->name, false);
	if (flow.class & SL_A64_CONDITIONAL && exact && hit.cost.weight)
		sl_buffer_printf(&builder->aside, "%staken %s of %s (%.1f%%)",
				 builder->aside.size ? ", " : "", sl_text_number(hit.taken).text,
				 sl_text_number(hit.cost.weight).text,
				 100.0 * (double)hit.taken / (double)hit.cost.weight);
}

static void add_line(struct builder *builder, struct sl_hit hit)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_image_frames(builder->image, hit.offset, frames);
	struct sl_source_line at = depth ? frames[0].at : (struct sl_source_line){ 0 };
	size_t indent;

	if (!at.file || !at.line)
		return;
	if (!builder->own_file)
		builder->own_file = frames[depth - 1].at.file ? frames[depth - 1].at.file : at.file;
	if (!sl_vec_push(
		    &builder->lines,
		    (struct line_hit){ at, strcmp(builder->own_file, at.file) != 0, hit.cost }))
		builder->failed = true;
	if (at.file == builder->previous.file && at.line == builder->previous.line)
		return;
	builder->previous = at;
	sl_source_text(&builder->lister->sources, builder->image, at.file, at.line,
		       &builder->aside);
	indent = strspn(sl_buffer_text(&builder->aside), " ");
	sl_buffer_printf(&builder->text, "%s", sl_buffer_text(&builder->aside) + indent);
	sl_buffer_clear(&builder->aside);
	sl_describe_frames(&builder->aside, frames, depth);
	add_row(builder, &builder->listing->assembly, (struct sl_row){ .kind = SL_ROW_CAPTION });
}

/* Returns its size. @other is what it was rewritten to or from, if that differs. */
static size_t add_instruction(struct builder *builder, const struct sl_symbol *symbol, size_t at,
			      struct sl_file code, const uint8_t *other)
{
	const struct sl_hit hit = sl_hits_at(builder->hits, builder->image, symbol->offset + at);
	const struct sl_instruction_text instruction = sl_lister_instruction(
		builder->lister, builder->image, hit.offset, code.data + at, code.size - at);

	add_line(builder, hit);
	sl_buffer_printf(&builder->text, "%s", instruction.text);
	if (memcmp(code.data + at, other + at, instruction.size) != 0)
		sl_buffer_printf(&builder->aside, "rewritten as it ran; the count includes: %s",
				 sl_lister_instruction(builder->lister, builder->image, hit.offset,
						       other + at, code.size - at)
					 .text);
	else if (builder->lister->machine == EM_AARCH64 && instruction.size == SL_A64_SIZE)
		describe_branch(builder, symbol, sl_a64_flow(sl_load32(code.data + at)), hit,
				builder->hits->exact);
	add_row(builder, &builder->listing->assembly,
		(struct sl_row){ .cost = hit.cost,
				 .place = sl_shown_address(builder->image, hit.offset) });
	return instruction.size;
}

static void add_caption(struct builder *builder, const char *text)
{
	sl_buffer_printf(&builder->text, "%s", text);
	add_row(builder, &builder->listing->assembly, (struct sl_row){ .kind = SL_ROW_CAPTION });
}

static void add_part(struct builder *builder, const struct sl_symbol *symbol,
		     const struct sl_extent *extent)
{
	const uint64_t into = symbol->offset - extent->offset;
	const struct sl_file code = { extent->bytes + into,
				      SL_MIN(SL_MIN(symbol->size, extent->size - into),
					     MAX_LISTING_BYTES) };

	for (size_t at = 0; at < code.size && !builder->failed;)
		at += add_instruction(builder, symbol, at, code, code.data);
}

static void add_from_file(struct builder *builder, const struct sl_symbol *whole,
			  const struct sl_extent *extent)
{
	const struct sl_symbol *part = whole;

	add_part(builder, whole, extent);
	while ((part = sl_symbols_next_part(&builder->image->symbols, whole, part))) {
		extent = sl_image_code(builder->image, part->offset);
		if (!extent)
			continue;
		sl_buffer_printf(&builder->text, "[moved out of the function, as %s]",
				 sl_clone_ending(part->name));
		add_caption(builder, "");
		add_part(builder, part, extent);
	}
}

/* A virtual board saves only the code that runs. */
static void add_generated(struct builder *builder, const struct sl_symbol *symbol)
{
	const size_t size = SL_MIN(symbol->size, MAX_LISTING_BYTES);
	struct sl_saved_code code = { 0 };
	bool was_known = true;

	builder->failed |= !sl_image_saved_code(builder->image, symbol->offset, size, &code);
	for (size_t at = 0; at < size && !builder->failed;) {
		const char origin = code.origins.data[at];
		const bool is_known =
			origin == SL_BYTE_SAVED ||
			(origin == SL_BYTE_INHERITED && builder->hits->exact &&
			 sl_hits_at(builder->hits, builder->image, symbol->offset + at)
				 .cost.weight);

		if (!is_known && was_known)
			add_caption(builder, "[the capture has no copy of the code here]");
		was_known = is_known;
		at += is_known ? add_instruction(
					 builder, symbol, at,
					 (struct sl_file){ (const uint8_t *)code.bytes.data, size },
					 (const uint8_t *)code.others.data)
			       : SL_A64_SIZE;
	}
	sl_saved_code_free(&code);
}

/* Source */

static int compare_lines(const void *left, const void *right)
{
	const struct line_hit *a = left, *b = right;
	int order = strcmp(a->at.file, b->at.file);

	if (order)
		return a->elsewhere != b->elsewhere ? a->elsewhere - b->elsewhere : order;
	return SL_COMPARE(a->at.line, b->at.line);
}

static void add_source_row(struct builder *builder, const char *file, struct sl_row row)
{
	if (sl_source_text(&builder->lister->sources, builder->image, file, (uint32_t)row.place,
			   &builder->text))
		add_row(builder, &builder->listing->source, row);
}

static void add_context(struct builder *builder, const char *file, uint64_t from, uint64_t to)
{
	for (uint64_t line = from; line < to; line++)
		add_source_row(builder, file,
			       (struct sl_row){ .kind = SL_ROW_CONTEXT, .place = line });
}

/* Adds the lines from @first on that are near each other in one file. Returns the one after. */
static const struct line_hit *add_excerpt(struct builder *builder, const struct line_hit *first,
					  const struct line_hit *end)
{
	const char *file = first->at.file;
	uint64_t next = first->at.line - SL_MIN(first->at.line - 1, CONTEXT_LINES);
	bool readable = sl_source_text(&builder->lister->sources, builder->image, file,
				       first->at.line, &builder->text);
	const struct line_hit *hit = first;
	const char *stale = sl_source_stale(&builder->lister->sources, builder->image, file);

	sl_buffer_clear(&builder->text);
	if (readable ||
	    (stale && (first == builder->lines.items || strcmp(first[-1].at.file, file) != 0))) {
		sl_buffer_printf(&builder->text, "%s", stale ? stale : file);
		add_row(builder, &builder->listing->source,
			(struct sl_row){ .kind = SL_ROW_CAPTION });
	}
	while (hit < end && !strcmp(hit->at.file, file) &&
	       hit->at.line <= next + 3 * CONTEXT_LINES) {
		struct sl_row row = { .place = hit->at.line };

		for (const struct line_hit *same = hit; hit < end && !compare_lines(hit, same);
		     hit++)
			sl_cost_add(&row.cost, hit->cost);
		add_context(builder, file, next, row.place);
		add_source_row(builder, file, row);
		next = row.place + 1;
	}
	add_context(builder, file, next, next + 1);
	return hit;
}

static void add_source(struct builder *builder)
{
	const struct line_hit *hit = builder->lines.items;

	sl_vec_sort(&builder->lines, compare_lines);
	while (hit && hit < builder->lines.items + builder->lines.count)
		hit = add_excerpt(builder, hit, builder->lines.items + builder->lines.count);
}

bool sl_listing_has_code(const struct sl_function *function)
{
	return function->symbol && (sl_image_code(function->image, function->symbol->offset) ||
				    sl_image_has_saved_code(function->image, function->symbol));
}

enum sl_status sl_listing_make(struct sl_lister *lister, const struct sl_function *function,
			       const struct sl_hits *hits, struct sl_listing *listing,
			       struct sl_error *err)
{
	const struct sl_symbol *symbol = function->symbol;
	const struct sl_extent *code = sl_image_code(function->image, symbol->offset);
	struct builder builder = {
		.lister = lister, .image = function->image, .hits = hits, .listing = listing
	};

	if (!sl_listing_has_code(function))
		return sl_fail(
			err, SL_E_NOT_FOUND, "the code of %s is not at hand: %s", function->name,
			function->image->problem ? function->image->problem : "it has no file");
	if (!sl_reach_may_copy(function->image, SL_PART_PROGRAM))
		return sl_fail(err, SL_E_NOT_FOUND, "%s",
			       function->image->set->withheld_code.message);
	if (code)
		add_from_file(&builder, symbol, code);
	else
		add_generated(&builder, symbol);
	if (listing->assembly.count && !lister->disassembler)
		add_caption(&builder, lister->problem.message);
	add_source(&builder);
	sl_vec_free(&builder.lines);
	sl_buffer_free(&builder.text);
	sl_buffer_free(&builder.aside);
	SL_TRY(sl_lister_check(lister, err));
	return builder.failed ? sl_fail_memory(err) : sl_images_check(function->image->set, err);
}

bool sl_listing_take_withheld(const struct sl_image *image, const char *path, const char *folder,
			      struct sl_error *why)
{
	why->status = SL_OK;
	if (sl_reach_may_show(image, path, folder, why) || !why->status)
		return false;
	image->set->withheld_source.status = SL_OK;
	return true;
}

static void free_rows(sl_rows *rows)
{
	SL_VEC_EACH(row, rows) {
		free(row->text);
		free(row->aside);
	}
	sl_vec_free(rows);
}

void sl_listing_free(struct sl_listing *listing)
{
	free_rows(&listing->source);
	free_rows(&listing->assembly);
}
