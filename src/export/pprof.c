/* pprof's profile.proto, gzipped. A location is a whole function; the thread's name is a label. */
#include <zlib.h>

#include "export/picture.h"
#include "export/protobuf.h"
#include "image/source.h"

#define CHUNK	  (64 * SL_KIB)
#define GZIP_BITS (16 + MAX_WBITS)

/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_DURATION = 10, PROFILE_COMMENT = 13, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_LINE };
/* clang-format on */

struct writer {
	FILE *out;
	z_stream zlib;
	struct sl_buffer pending;
	uint64_t strings;
	struct sl_map images; /* Those that have a mapping. */
	bool failed;
};

static void compress_pending(struct writer *writer, int flush)
{
	uint8_t chunk[CHUNK];

	writer->failed |= writer->pending.failed;
	writer->zlib.next_in = (uint8_t *)writer->pending.data;
	writer->zlib.avail_in = (uInt)writer->pending.size;
	do {
		writer->zlib.next_out = chunk;
		writer->zlib.avail_out = sizeof(chunk);
		deflate(&writer->zlib, flush);
		fwrite(chunk, 1, sizeof(chunk) - writer->zlib.avail_out, writer->out);
	} while (!writer->zlib.avail_out);
	sl_buffer_clear(&writer->pending);
}

/* Returns the string's index. Not for use inside a message. */
static uint64_t add_string(struct writer *writer, const char *text)
{
	sl_proto_text(&writer->pending, PROFILE_STRING, text);
	return writer->strings++;
}

static uint64_t add_type(struct writer *writer, const char *name, const char *unit)
{
	uint64_t first = add_string(writer, name), second = add_string(writer, unit);

	sl_proto_numbers(&writer->pending, PROFILE_SAMPLE_TYPE, TYPE_NAME, first, TYPE_UNIT,
			 second);
	return first;
}

static void add_types(struct writer *writer, const struct sl_stacks *stacks)
{
	struct sl_buffer text = { 0 };
	uint64_t weight;

	if (sl_stacks_event(stacks))
		add_type(writer, "samples", "count");
	weight = add_type(writer, sl_stacks_unit(stacks),
			  sl_counts_time(sl_stacks_unit(stacks)) ? "nanoseconds" : "count");
	if (!sl_stacks_event(stacks) && sl_stacks_have_time(stacks)) {
		sl_buffer_printf(&text, "%s_time", sl_clock_name(stacks->clock));
		add_type(writer, sl_buffer_text(&text), "nanoseconds");
		sl_buffer_clear(&text);
	}
	if (!sl_stacks_event(stacks))
		add_type(writer, "calls", "count");
	sl_proto_number(&writer->pending, PROFILE_DEFAULT_TYPE, weight);
	if (sl_stacks_have_time(stacks))
		sl_proto_number(&writer->pending, PROFILE_DURATION, stacks->duration);
	sl_stacks_summarise(stacks, &text);
	sl_proto_number(&writer->pending, PROFILE_COMMENT,
			add_string(writer, sl_buffer_text(&text)));
	writer->failed |= text.failed;
	sl_buffer_free(&text);
}

/* Returns its ID. */
static uint64_t add_mapping(struct writer *writer, const struct sl_image *image)
{
	struct sl_map_entry *entry = sl_map_insert(&writer->images, image->index);
	struct sl_buffer *out = &writer->pending;
	uint64_t file, build_id;
	size_t start;

	writer->failed |= !entry;
	if (!entry || entry->value)
		return entry ? entry->value : 0;
	entry->value = writer->images.count;
	file = add_string(writer, image->is.path);
	build_id = add_string(writer, image->is.build_id.is_digest
					      ? ""
					      : sl_build_id_hex(&image->is.build_id).text);
	start = sl_proto_begin(out, PROFILE_MAPPING);
	sl_proto_number(out, MAPPING_ID, entry->value);
	sl_proto_number(out, MAPPING_FILE, file);
	sl_proto_number(out, MAPPING_BUILD_ID, build_id);
	sl_proto_number(out, MAPPING_HAS_FUNCTIONS, true);
	sl_proto_end(out, start);
	return entry->value;
}

static struct sl_source_line declaration_of(const struct sl_function *function)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = function->symbol
			       ? sl_image_frames(function->image, function->symbol->offset, frames)
			       : 0;

	return depth ? frames[depth - 1].function.declared : (struct sl_source_line){ 0 };
}

/* Adds a function and a location, both with @id. */
static void add_function(struct writer *writer, const struct sl_function *function, uint64_t id)
{
	struct sl_source_line declared = declaration_of(function);
	struct sl_buffer *out = &writer->pending;
	uint64_t mapping = function->image ? add_mapping(writer, function->image) : 0;
	uint64_t name = add_string(writer, function->name);
	uint64_t symbol = function->symbol ? add_string(writer, function->symbol->name) : name;
	uint64_t file = declared.file ? add_string(writer, declared.file) : 0;
	size_t start = sl_proto_begin(out, PROFILE_FUNCTION);

	sl_proto_number(out, FUNCTION_ID, id);
	sl_proto_number(out, FUNCTION_NAME, name);
	sl_proto_number(out, FUNCTION_SYMBOL, symbol);
	sl_proto_number(out, FUNCTION_FILE, file);
	sl_proto_number(out, FUNCTION_LINE, declared.line);
	sl_proto_end(out, start);

	start = sl_proto_begin(out, PROFILE_LOCATION);
	sl_proto_number(out, LOCATION_ID, id);
	sl_proto_number(out, LOCATION_MAPPING, mapping);
	sl_proto_numbers(out, LOCATION_LINE, LINE_FUNCTION, id, LINE_NUMBER, declared.line);
	sl_proto_end(out, start);
}

static void add_sample(struct sl_buffer *out, const struct sl_stacks *stacks,
		       const struct sl_call_node *node, uint64_t key, uint64_t thread)
{
	size_t sample = sl_proto_begin(out, PROFILE_SAMPLE);
	size_t list = sl_proto_begin(out, SAMPLE_LOCATIONS);

	for (const struct sl_call_node *at = node; at->depth > 1;
	     at = &stacks->tree.nodes.items[at->parent])
		sl_buffer_add_varint(out, at->function);
	sl_proto_end(out, list);
	list = sl_proto_begin(out, SAMPLE_VALUES);
	if (sl_stacks_event(stacks))
		sl_buffer_add_varint(out, node->tally.self.samples);
	sl_buffer_add_varint(out, SL_MIN(node->tally.self.weight, INT64_MAX));
	if (!sl_stacks_event(stacks) && sl_stacks_have_time(stacks))
		sl_buffer_add_varint(out, sl_whole_nanoseconds(node->tally.self_time));
	if (!sl_stacks_event(stacks))
		sl_buffer_add_varint(out, node->tally.calls);
	sl_proto_end(out, list);
	sl_proto_numbers(out, SAMPLE_LABEL, LABEL_KEY, key, LABEL_TEXT, thread);
	sl_proto_end(out, sample);
}

static void add_samples(struct writer *writer, const struct sl_stacks *stacks)
{
	uint64_t key = add_string(writer, "thread"), thread = 0;

	SL_VEC_EACH(node, &stacks->tree.nodes) {
		if (node->depth == 1)
			thread = add_string(
				writer, sl_calltree_function(&stacks->tree, node->function)->name);
		if (node->tally.self.weight || node->tally.calls)
			add_sample(&writer->pending, stacks, node, key, thread);
		if (writer->pending.size > CHUNK)
			compress_pending(writer, Z_NO_FLUSH);
	}
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	const struct sl_calltree *tree = &picture->stacks.tree;
	struct writer writer = { .out = out };
	sl_tallies tallies = { 0 };

	if (deflateInit2(&writer.zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return sl_fail_memory(err);
	writer.failed = sl_calltree_tally(tree, SL_ALL_FUNCTIONS, NULL, &tallies, NULL) != SL_OK;
	add_string(&writer, "");
	add_types(&writer, &picture->stacks);
	SL_VEC_EACH(tally, &tallies)
		add_function(&writer, sl_calltree_function(tree, tally->function), tally->function);
	add_samples(&writer, &picture->stacks);
	compress_pending(&writer, Z_FINISH);
	deflateEnd(&writer.zlib);
	sl_vec_free(&tallies);
	sl_map_free(&writer.images);
	sl_buffer_free(&writer.pending);
	return writer.failed ? sl_fail_memory(err) : SL_OK;
}

const struct sl_export_format sl_export_pprof = {
	.name = "pprof",
	.summary = "a profile for pprof",
	.draw = draw,
};
