/* Decoding one scene in every way, which must all agree. */
#include <inttypes.h>

#include "decode/decoder.h"
#include "scene.h"

/* Threads get tasks this small, so that even a short trace is cut into many. */
#define SMALL_TASK 2048U

struct way {
	const struct sl_vector *vector;
	size_t piece;  /* Fragments are cut into pieces of this size... */
	uint64_t seed; /* ...or, if this is not 0, of random sizes up to it. */
	uint32_t threads;
	bool raw, ordered, packets, edges, quiet, no_cycles;
	bool strides; /* In place of the ranges. */
	bool singly;  /* As when very much code is hot. */
	bool twice;   /* Once before, to warm the graph. */
};

struct trial {
	const struct scene *scene;
	struct outcome outcome;
};

uint64_t hash_range(const void *image, uint64_t offset, uint32_t size, bool taken)
{
	return sl_hash(sl_hash(sl_hash((uintptr_t)image) + offset) + size + taken);
}

uint64_t hash_edge(const void *from_image, uint64_t from, const void *to_image, uint64_t to)
{
	return sl_hash(hash_range(from_image, from, 0, true) + hash_range(to_image, to, 0, false));
}

void outcome_free(struct outcome *outcome)
{
	for (size_t i = 0; i < MAX_STREAMS; i++)
		sl_buffer_free(&outcome->text[i]);
}

/* As the nearest label before it in @image, or in any image. */
static void print_address(const struct scene *scene, const struct image *image, uint64_t address,
			  struct sl_buffer *text)
{
	const struct label *best = NULL;

	SL_VEC_EACH(label, &scene->labels)
		if ((!image || label->image == image) && label->address <= address &&
		    address - label->image->address <= label->image->code.size &&
		    (!best || label->address > best->address))
			best = label;
	if (!best)
		sl_buffer_printf(text, "0x%" PRIx64, address);
	else if (best->address == address)
		sl_buffer_printf(text, "%s", best->name);
	else
		sl_buffer_printf(text, "%s+%" PRIu64, best->name, address - best->address);
}

static enum sl_status on_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				size_t count)
{
	struct trial *trial = user;
	struct sl_buffer *text = &trial->outcome.text[stream];

	for (const struct sl_range *range = ranges; range < ranges + count; range++) {
		trial->outcome.range_sum +=
			hash_range(range->region->image, range->start - range->region->address,
				   range->size, range->taken);
		if (!trial->scene->labels.count) {
			sl_buffer_add64(text, range->start);
			continue;
		}
		print_address(trial->scene, range->region->image, range->start, text);
		sl_buffer_printf(text, " %u%s%s%s\n", range->instructions,
				 range->taken ? " taken" : "",
				 range->ending & SL_ENDS_CALL ? " call" : "",
				 range->ending & SL_ENDS_RETURN ? " return" : "");
	}
	return SL_OK;
}

static bool is_summed_up(const struct sl_stride *stride, const struct sl_range *ranges)
{
	const struct sl_range *last = &ranges[stride->count - 1];
	uint64_t low = UINT64_MAX, high = 0, instructions = 0;

	for (const struct sl_range *range = ranges; range <= last; range++) {
		if (range < last && range->taken &&
		    range->ending & (SL_ENDS_CALL | SL_ENDS_INDIRECT))
			return false;
		low = SL_MIN(low, range->start);
		high = SL_MAX(high, range->start + range->size);
		instructions += range->instructions;
	}
	return stride->low == (int64_t)(low - ranges->start) && stride->span == high - low &&
	       stride->end == (int64_t)(last->start + last->size - ranges->start) &&
	       stride->instructions == instructions &&
	       stride->branch == (last->taken ? last->ending : 0);
}

static enum sl_status on_strides(void *user, uint32_t stream, const struct sl_stride_batch *batch)
{
	struct sl_range ranges[SL_STRIDE_MOST_RANGES] = { 0 };
	uint64_t count = 0, instructions = 0;

	for (const struct sl_placed_stride *at = batch->strides; at < batch->strides + batch->count;
	     at++)
		for (const struct sl_stride *stride = at->stride; stride; stride = stride->next) {
			sl_stride_ranges(stride, at->region, ranges);
			if (!is_summed_up(stride, ranges))
				die("a stride's summary does not fit its ranges");
			count += stride->count;
			instructions += stride->instructions;
			on_ranges(user, stream, ranges, stride->count);
		}
	if (count != batch->ranges || instructions != batch->instructions)
		die("a batch's totals do not fit its strides");
	return SL_OK;
}

static void print_context(const struct sl_trace_context *context, struct sl_buffer *text)
{
	sl_buffer_printf(text, " el=%u", context->level);
	if (context->has_id)
		sl_buffer_printf(text, " id=%u", context->id);
	if (context->has_vmid)
		sl_buffer_printf(text, " vmid=%u", context->vmid);
}

static enum sl_status on_event(void *user, const struct sl_trace_event *event)
{
	static const char *const causes[] = { "overflow", "lost", "no-image", "corrupt" };
	static const char *const transactions[] = { "start", "commit", "fail" };
	static const struct {
		const char *name;
		bool number, value, address;
	} kinds[] = {
		[SL_TRACE_BREAK] = { .name = "break" },
		[SL_TRACE_GAP] = { .name = "gap" },
		[SL_TRACE_UNKNOWN_PATH] = { .name = "unknown-path",
					    .number = true,
					    .address = true },
		[SL_TRACE_CONTEXT] = { .name = "context" },
		[SL_TRACE_EXCEPTION] = { .name = "exception", .number = true, .address = true },
		[SL_TRACE_HANDLER] = { .name = "handler", .address = true },
		[SL_TRACE_TIMESTAMP] = { .name = "timestamp", .value = true },
		[SL_TRACE_CYCLES] = { .name = "cycles", .value = true },
		[SL_TRACE_SIGNAL] = { .name = "event", .number = true },
		[SL_TRACE_TRANSACTION] = { .name = "transaction" },
		[SL_TRACE_INSTRUMENTATION] = { .name = "instrumentation",
					       .number = true,
					       .value = true },
	};
	struct trial *trial = user;
	struct sl_buffer *text = &trial->outcome.text[event->context->stream];

	sl_buffer_printf(text, "%s", kinds[event->kind].name);
	if (event->kind == SL_TRACE_GAP)
		sl_buffer_printf(text, " %s", causes[event->number]);
	if (event->image)
		sl_buffer_printf(text, " in %s", ((const struct image *)event->image)->name);
	if (event->kind == SL_TRACE_TRANSACTION)
		sl_buffer_printf(text, " %s", transactions[event->number]);
	if (event->kind == SL_TRACE_CONTEXT)
		print_context(event->context, text);
	if (kinds[event->kind].number)
		sl_buffer_printf(text, " %u", event->number);
	if (kinds[event->kind].value)
		sl_buffer_printf(text, " %" PRIu64, event->value);
	if (kinds[event->kind].address) {
		sl_buffer_printf(text, " ");
		print_address(trial->scene, NULL, event->value, text);
	}
	sl_buffer_printf(text, "\n");
	return SL_OK;
}

static enum sl_status on_packet(void *user, uint32_t stream, uint64_t offset, const uint8_t *bytes,
				size_t size, const char *text)
{
	struct trial *trial = user;

	(void)bytes, (void)size;
	sl_buffer_printf(&trial->outcome.text[stream], "%" PRIu64 " %s\n", offset, text);
	return SL_OK;
}

typedef SL_VEC(struct sl_trace_piece) piece_list;

/* Each piece is a copy of its own, so that a sanitizer sees any read past its end. */
static piece_list cut(const struct scene *scene, struct way way)
{
	piece_list pieces = { 0 };

	SL_VEC_EACH(fragment, &scene->fragments) {
		const struct sl_buffer *bytes = way.raw ? &fragment->raw : &fragment->frames;
		size_t at = 0;

		do {
			size_t most = way.seed ? 1 + draw(&way.seed, way.piece) : way.piece;
			size_t size = SL_MIN(bytes->size - at, most);
			void *copy = malloc(size ? size : 1);
			struct sl_trace_piece piece = {
				copy,
				size,
				at > 0,
				fragment->after_loss,
				way.raw ? SL_FRAMING_NONE : SL_FRAMING_MEMORY,
				0,
				0
			};

			if (!copy || !sl_vec_push(&pieces, piece))
				die("out of memory");
			memcpy(copy, sl_buffer_text(bytes) + at, size);
			at += size;
		} while (at < bytes->size);
	}
	return pieces;
}

static void sum_counts(const struct sl_trace_counts *counts, struct outcome *outcome)
{
	for (size_t i = 0; i < counts->range_count; i++) {
		const struct sl_range_count *range = &counts->ranges[i];

		outcome->range_sum +=
			hash_range(range->image, range->offset, range->size, true) * range->taken +
			hash_range(range->image, range->offset, range->size, false) *
				(range->runs - range->taken);
	}
	for (size_t i = 0; i < counts->edge_count; i++) {
		const struct sl_edge_count *edge = &counts->edges[i];

		outcome->edge_sum +=
			hash_edge(edge->from_image, edge->from, edge->to_image, edge->to) *
			edge->count;
	}
	for (size_t i = 0; i < counts->space_count; i++)
		outcome->other_sum +=
			sl_hash(counts->spaces[i].space + 1) * counts->spaces[i].instructions;
	for (size_t i = 0; i < counts->missing_count; i++)
		outcome->other_sum +=
			sl_hash(~(uintptr_t)counts->missing[i].image) * counts->missing[i].gaps;
}

static void check(enum sl_status status, const struct sl_error *err)
{
	if (status != SL_OK)
		die("the decoder failed: %s", err->message);
}

static struct sl_decoder *make_decoder(struct trial *trial, struct way way)
{
	struct sl_decoder_options options = scene_options(&trial->scene);
	struct sl_decoder *decoder;
	struct sl_error err;

	options.on_ranges = way.ordered ? on_ranges : NULL;
	options.on_event = way.ordered && !way.quiet ? on_event : NULL;
	options.on_packet = way.packets ? on_packet : NULL;
	options.ignored_events |= way.no_cycles ? SL_BIT(SL_TRACE_CYCLES) : 0;
	options.count_edges = way.edges;
	options.threads = way.threads;
	check(sl_decoder_new(&options, &decoder, &err), &err);
	decoder->least_task = decoder->largest_task = SMALL_TASK;
	decoder->workers[0]->steps.singly = way.singly;
	if (way.strides)
		sl_decoder_give_strides(decoder, on_strides);
	if (way.vector)
		decoder->setup.vector = way.vector;
	return decoder;
}

static void feed(struct sl_decoder *decoder, const piece_list *pieces, bool streaming)
{
	struct sl_error err;

	if (!streaming) {
		check(sl_decoder_run(decoder, pieces->items, pieces->count, sizeof(*pieces->items),
				     &err),
		      &err);
		return;
	}
	sl_decoder_reset(decoder);
	for (size_t i = 0; i < pieces->count; i += 3)
		check(sl_decoder_feed(decoder, pieces->items + i, SL_MIN(3, pieces->count - i),
				      sizeof(*pieces->items), &err),
		      &err);
	check(sl_decoder_finish(decoder, &err), &err);
}

static struct outcome decode(const struct scene *scene, struct way way)
{
	struct trial trial = { .scene = scene };
	struct sl_decoder *decoder = make_decoder(&trial, way);
	const struct sl_trace_account *account;
	const struct sl_trace_counts *counts;
	piece_list pieces = cut(scene, way);
	struct sl_error err;

	if (way.twice) {
		feed(decoder, &pieces, false);
		outcome_free(&trial.outcome);
		trial.outcome = (struct outcome){ 0 };
	}
	feed(decoder, &pieces, way.twice || (way.piece % 2 && !scene->has_32_bit_code));
	check(sl_decoder_counts(decoder, &counts, &err), &err);
	sum_counts(counts, &trial.outcome);
	account = sl_decoder_account(decoder);
	trial.outcome.total = *account->total;
	trial.outcome.other_sum +=
		sl_hash_key((struct sl_key){ account->unclaimed, sizeof(account->unclaimed) });
	trial.outcome.redone_slices = decoder->redone_slices;
	sl_decoder_free(decoder);
	SL_VEC_EACH(piece, &pieces)
		free((void *)piece->data);
	sl_vec_free(&pieces);
	return trial.outcome;
}

static const char *difference(const struct outcome *a, const struct outcome *b, struct way way)
{
	for (size_t i = 0; i < MAX_STREAMS && way.ordered && !way.quiet; i++)
		if (a->text[i].size != b->text[i].size ||
		    memcmp(sl_buffer_text(&a->text[i]), sl_buffer_text(&b->text[i]),
			   a->text[i].size) != 0)
			return "the path";
	if (a->range_sum != b->range_sum)
		return "the ranges";
	if (way.edges && a->edge_sum != b->edge_sum)
		return "the edges";
	if (a->other_sum != b->other_sum)
		return "the spaces, missing images or unclaimed bytes";
	return memcmp(&a->total, &b->total, sizeof(a->total)) != 0 ? "the account" : NULL;
}

static void compare(const struct scene *scene, struct outcome *wanted, struct way way)
{
	struct outcome got = decode(scene, way);
	const char *what = difference(wanted, &got, way);

	if (what)
		die("%s: differs when %s, %s, with %s, %u threads and pieces of %zu", what,
		    way.strides	  ? "in strides"
		    : way.ordered ? "ordered"
				  : "counting",
		    way.raw ? "unframed" : "framed",
		    way.vector ? way.vector->name : "the best vectors", way.threads, way.piece);
	wanted->redone_slices += got.redone_slices;
	outcome_free(&got);
}

static void compare_splits(const struct scene *scene, struct outcome *wanted, uint64_t seed)
{
	bool is_short = scene->fragments.items[0].frames.size < SMALL_TASK;

	for (size_t piece = 1; piece <= SL_FRAME_SIZE + 1; piece++) {
		if (!is_short && piece != 1 + seed % (SL_FRAME_SIZE + 1))
			continue;
		compare(scene, wanted, (struct way){ .piece = piece, .ordered = true });
		compare(scene, wanted,
			(struct way){ .piece = piece, .edges = true, .raw = !scene->needs_frames });
	}
	compare(scene, wanted,
		(struct way){
			.piece = 20 * SMALL_TASK + seed % 2, .seed = seed + 1, .threads = 3 });
}

static void compare_strides(const struct scene *scene, size_t piece)
{
	struct way way = { .piece = piece, .ordered = true, .no_cycles = true };
	struct outcome wanted = decode(scene, way);

	way.strides = true;
	compare(scene, &wanted, way);
	way.singly = true;
	compare(scene, &wanted, way);
	outcome_free(&wanted);
}

struct outcome decode_every_way(const struct scene *scene, uint64_t seed)
{
	const size_t whole = SL_BIT(30);
	const struct sl_vector *vectors[SL_VECTOR_KINDS];
	struct outcome first =
		decode(scene, (struct way){ &sl_vector_scalar, whole, .ordered = true });
	struct outcome counted = decode(scene, (struct way){ .piece = whole, .edges = true });

	first.edge_sum = counted.edge_sum;
	for (size_t i = sl_vector_list(vectors); i--;)
		compare(scene, &first, (struct way){ vectors[i], whole, .threads = 1 });
	compare(scene, &first,
		(struct way){ .piece = whole,
			      .ordered = true,
			      .raw = !scene->needs_frames,
			      .twice = true });
	compare(scene, &first, (struct way){ .piece = whole, .ordered = true, .quiet = true });
	compare(scene, &first,
		(struct way){ .piece = whole, .threads = 2, .edges = true, .twice = true });
	compare(scene, &first,
		(struct way){
			.piece = whole, .threads = 7, .edges = true, .raw = !scene->needs_frames });
	compare(scene, &first, (struct way){ .piece = whole, .edges = true, .singly = true });
	compare_strides(scene, whole + seed % 2);
	compare_splits(scene, &first, seed);
	return first;
}

struct outcome list_packets(const struct scene *scene)
{
	return decode(scene, (struct way){ .piece = 2, .packets = true });
}
