#include "analysis/source/listing.h"

#include "image/reach.h"

#include "arch/a64.h"
#include "base/bytes.h"
#include "base/shorten.h"
#include "base/text.h"
#include "image/clone_name.h"
#include "image/parts.h"
#include "image/saved.h"

#define CONTEXT_LINES	  3
#define HOT_PARTS	  50 /* A library's line is hot if it has one of this many of the cost. */
#define MAX_LISTING_BYTES (4 * SL_MIB) /* Of code. */

/* The order in which source is listed. */
enum origin {
	OWN_FILE,
	OTHER_FILE,
	LIBRARY, /* Inlined from one. */
};

/* Cost that is charged to a source line. */
struct line_hit {
	struct sl_source_line at;
	enum origin origin;
	struct sl_cost cost, total;
	struct sl_columns columns, total_columns;
};

struct builder {
	struct sl_lister *lister;
	struct sl_image *image;
	const struct sl_function *inlined; /* If set, only its code is listed. */
	const struct sl_hits *hits;
	struct sl_listing *listing;
	struct sl_buffer text, aside;
	SL_VEC(struct line_hit) lines;
	struct sl_cost all;
	struct sl_source_frame leading, innermost; /* Of the previous instruction. */
	const char *own_file;			   /* The function's. */
	bool failed;
};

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

static void add_name(struct builder *builder, struct sl_buffer *text,
		     const struct sl_symbol *symbol)
{
	struct sl_buffer name = { 0 };

	sl_demangle(&name, symbol->name, false);
	sl_shorten(text, sl_buffer_text(&name), SL_NAME_WIDTH);
	builder->failed |= name.failed;
	sl_buffer_free(&name);
}

static void describe_branch(struct builder *builder, const struct sl_symbol *symbol,
			    struct sl_a64_flow flow, struct sl_hit hit, bool exact)
{
	uint64_t target = hit.offset + (uint64_t)flow.offset;
	const struct sl_symbol *callee = sl_symbols_at(&builder->image->symbols, target);

	if (flow.class & SL_A64_DIRECT && callee && (callee != symbol || flow.class & SL_A64_CALL))
		add_name(builder, &builder->aside, callee);
	if (flow.class & SL_A64_CONDITIONAL && exact && hit.runs)
		sl_buffer_printf(&builder->aside, "%staken %s of %s (%.1f%%)",
				 builder->aside.size ? ", " : "", sl_text_number(hit.taken).text,
				 sl_text_number(hit.runs).text,
				 100.0 * (double)hit.taken / (double)hit.runs);
}

static bool is_same_line(struct sl_source_line a, struct sl_source_line b)
{
	return a.line == b.line && a.file && b.file && strcmp(a.file, b.file) == 0;
}

static bool is_repeated(const struct sl_source_frame *frames, size_t index)
{
	for (size_t inner = 0; inner < index; inner++)
		if (is_same_line(frames[inner].at, frames[index].at))
			return true;
	return false;
}

/* A line that is in the stack twice has the cost in its total only once. */
static void charge_lines(struct builder *builder, const struct sl_source_frame *frames,
			 size_t depth, struct sl_hit instruction)
{
	const struct sl_columns *columns =
		sl_hits_columns_at(builder->hits, instruction.image, instruction.offset);
	bool is_charged = false;

	for (size_t i = 0; i < depth; i++) {
		struct line_hit hit = { .at = frames[i].at };

		if (!hit.at.file || !hit.at.line)
			continue;
		if (!is_charged) {
			hit.cost = instruction.cost;
			hit.columns = *columns;
		}
		is_charged = true;
		if (!is_repeated(frames, i)) {
			hit.total = instruction.cost;
			hit.total_columns = *columns;
		}
		if (i + 1 < depth && sl_is_library_source(hit.at.file))
			hit.origin = LIBRARY;
		else if (strcmp(builder->own_file, hit.at.file) != 0)
			hit.origin = OTHER_FILE;
		builder->failed |= !sl_vec_push(&builder->lines, hit);
	}
}

/* The text is that of the user's own line. Inside a library, only a new function gets a caption. */
static void add_line_caption(struct builder *builder, const struct sl_source_frame *frames,
			     size_t depth)
{
	const struct sl_source_frame *leading = &frames[sl_leading_frame(frames, depth)];
	const bool is_new_line = !is_same_line(leading->at, builder->leading.at);

	if (!leading->at.file || !leading->at.line ||
	    (!is_new_line && frames->function.name == builder->innermost.function.name))
		return;
	builder->leading = *leading;
	builder->innermost = *frames;
	if (is_new_line) {
		sl_source_text(&builder->lister->sources, builder->image, leading->at.file,
			       leading->at.line, &builder->aside);
		sl_buffer_printf(&builder->text, "%s",
				 sl_buffer_text(&builder->aside) +
					 strspn(sl_buffer_text(&builder->aside), " "));
		sl_buffer_clear(&builder->aside);
	}
	sl_describe_frames(&builder->aside, frames, depth);
	add_row(builder, &builder->listing->assembly, (struct sl_row){ .kind = SL_ROW_CAPTION });
}

/* The inline stack from the listed function inwards. It is empty outside an inlined one's code. */
static size_t frames_at(struct builder *builder, uint64_t offset, struct sl_source_frame *frames)
{
	size_t depth = sl_image_frames(builder->image, offset, frames);

	if (!builder->inlined || !depth)
		return depth;
	while (--depth && !sl_function_is_source(builder->inlined, &frames[depth - 1].function,
						 &builder->failed))
		;
	return depth;
}

static void add_line(struct builder *builder, struct sl_hit hit, const struct sl_source_frame *all,
		     size_t depth)
{
	const size_t skipped = depth && builder->lister->no_inline ? depth - 1 : 0;

	sl_cost_add(&builder->all, hit.cost);
	for (size_t i = depth; !builder->own_file && i-- > 0;)
		builder->own_file = all[i].at.file;
	if (!depth)
		return;
	charge_lines(builder, all + skipped, depth - skipped, hit);
	add_line_caption(builder, all + skipped, depth - skipped);
}

/* Returns its size. @other is what it was rewritten to or from, if that differs. */
static size_t add_instruction(struct builder *builder, const struct sl_symbol *symbol, size_t at,
			      struct sl_file code, const uint8_t *other)
{
	const struct sl_hit hit = sl_hits_at(builder->hits, builder->image, symbol->offset + at);
	const struct sl_instruction_text instruction = sl_lister_instruction(
		builder->lister, builder->image, hit.offset, code.data + at, code.size - at);
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = frames_at(builder, hit.offset, frames);

	if (builder->inlined && !depth)
		return instruction.size;
	add_line(builder, hit, frames, depth);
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
				 .offset = hit.offset,
				 .columns =
					 *sl_hits_columns_at(builder->hits, hit.image, hit.offset),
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

static void add_host(struct builder *builder, const struct sl_symbol *host)
{
	const struct sl_extent *extent = sl_image_code(builder->image, host->offset);

	sl_buffer_printf(&builder->text, "[inlined into ");
	add_name(builder, &builder->text, host);
	add_caption(builder, "]");
	builder->leading = builder->innermost = (struct sl_source_frame){ 0 };
	if (extent)
		add_part(builder, host, extent);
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
			 sl_hits_at(builder->hits, builder->image, symbol->offset + at).runs);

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

static int by_place(const void *left, const void *right)
{
	const struct line_hit *a = left, *b = right;
	int order = a->at.file == b->at.file ? 0 : strcmp(a->at.file, b->at.file);

	return order ? order : SL_COMPARE(a->at.line, b->at.line);
}

static int by_origin(const void *left, const void *right)
{
	const struct line_hit *a = left, *b = right;

	return a->origin != b->origin ? SL_COMPARE(a->origin, b->origin) : by_place(a, b);
}

static bool is_listed(const struct builder *builder, const struct line_hit *line)
{
	return line->origin != LIBRARY || builder->lister->all_lines ||
	       line->cost.weight > builder->all.weight / HOT_PARTS;
}

/* Leaves one entry for each line that is to be listed, in order. */
static void sum_lines(struct builder *builder)
{
	const size_t count = builder->lines.count;
	struct line_hit *hits = builder->lines.items;

	sl_vec_sort(&builder->lines, by_place);
	builder->lines.count = 0;
	for (size_t i = 0; i < count;) {
		struct line_hit line = hits[i];

		while (++i < count && !by_place(&line, &hits[i])) {
			sl_cost_add(&line.cost, hits[i].cost);
			sl_cost_add(&line.total, hits[i].total);
			sl_columns_add(&line.columns, &hits[i].columns);
			sl_columns_add(&line.total_columns, &hits[i].total_columns);
			line.origin = SL_MIN(line.origin, hits[i].origin);
		}
		builder->listing->has_inlining |= line.total.weight != line.cost.weight;
		if (is_listed(builder, &line))
			hits[builder->lines.count++] = line;
	}
	sl_vec_sort(&builder->lines, by_origin);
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
	const bool has_context = first->origin != LIBRARY;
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
	for (; hit < end && hit->origin == first->origin && !strcmp(hit->at.file, file) &&
	       (!has_context || hit->at.line <= next + 3 * CONTEXT_LINES);
	     hit++) {
		const struct sl_row row = { .cost = hit->cost,
					    .total = hit->total,
					    .columns = hit->columns,
					    .total_columns = hit->total_columns,
					    .place = hit->at.line };

		if (has_context)
			add_context(builder, file, next, row.place);
		add_source_row(builder, file, row);
		next = row.place + 1;
	}
	if (has_context)
		add_context(builder, file, next, next + 1);
	return hit;
}

static void add_source(struct builder *builder)
{
	const struct line_hit *hit = builder->lines.items;

	sum_lines(builder);
	while (hit && hit < builder->lines.items + builder->lines.count)
		hit = add_excerpt(builder, hit, builder->lines.items + builder->lines.count);
}

bool sl_listing_has_code(const struct sl_function *function)
{
	return function->symbol && (sl_image_code(function->image, function->symbol->offset) ||
				    sl_image_has_saved_code(function->image, function->symbol));
}

static enum sl_status check_reach(struct sl_image *image, struct sl_error *err)
{
	return sl_reach_may_copy(image, SL_PART_PROGRAM)
		       ? SL_OK
		       : sl_fail(err, SL_E_NOT_FOUND, "%s", image->set->withheld_code.message);
}

static enum sl_status finish(struct builder *builder, struct sl_error *err)
{
	if (builder->listing->assembly.count && !builder->lister->disassembler)
		add_caption(builder, builder->lister->problem.message);
	add_source(builder);
	sl_vec_free(&builder->lines);
	sl_buffer_free(&builder->text);
	sl_buffer_free(&builder->aside);
	SL_TRY(sl_lister_check(builder->lister, err));
	return builder->failed ? sl_fail_memory(err) : sl_images_check(builder->image->set, err);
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
			err, SL_E_NOT_FOUND, "the code of %s is not at hand: %s", function->title,
			function->image->problem ? function->image->problem : "it has no file");
	SL_TRY(check_reach(function->image, err));
	if (code)
		add_from_file(&builder, symbol, code);
	else
		add_generated(&builder, symbol);
	return finish(&builder, err);
}

enum sl_status sl_listing_make_inlined(struct sl_lister *lister, const struct sl_function *function,
				       const struct sl_symbol *const *hosts, size_t count,
				       const struct sl_hits *hits, struct sl_listing *listing,
				       struct sl_error *err)
{
	struct builder builder = { .lister = lister,
				   .image = function->image,
				   .inlined = function,
				   .hits = hits,
				   .listing = listing };

	SL_TRY(check_reach(function->image, err));
	for (size_t i = 0; i < count; i++)
		add_host(&builder, hosts[i]);
	return finish(&builder, err);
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
