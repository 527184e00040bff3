/*
 * pprof's profile.proto, gzipped. A location is a line of a real function, with the lines that are
 * inlined there. The thread's name is a label.
 */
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

/* What is known of a node of the tree. */
struct place {
	uint32_t real;	   /* The node of the real function that it is in. */
	uint32_t location; /* Its ID, or 0 if it has not been needed. */
};

struct line {
	uint64_t function, number;
};

struct writer {
	FILE *out;
	const struct sl_calltree *tree;
	struct place *places;		    /* By node. */
	struct sl_map functions, locations; /* To their IDs. */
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

	return depth ? frames[depth - 1].function.declared : function->source;
}

static void put_function(struct writer *writer, const struct sl_function *function,
			 const char *path, uint64_t id)
{
	const struct sl_source_line declared = declaration_of(function);
	const char *linked = sl_function_linkage_name(function);
	const bool is_at_home = !path || (declared.file && strcmp(path, declared.file) == 0);
	struct sl_buffer *out = &writer->pending;
	uint64_t name = add_string(writer, function->whole_title);
	uint64_t symbol = linked ? add_string(writer, linked) : name;
	uint64_t file = path || declared.file ? add_string(writer, path ? path : declared.file) : 0;
	size_t start = sl_proto_begin(out, PROFILE_FUNCTION);

	sl_proto_number(out, FUNCTION_ID, id);
	sl_proto_number(out, FUNCTION_NAME, name);
	sl_proto_number(out, FUNCTION_SYMBOL, symbol);
	sl_proto_number(out, FUNCTION_FILE, file);
	sl_proto_number(out, FUNCTION_LINE, is_at_home ? declared.line : 0);
	sl_proto_end(out, start);
}

/* A line has no file of its own, so a function is added for each @path, which may be NULL. */
static uint64_t add_function(struct writer *writer, uint32_t function, const char *path)
{
	struct sl_map_entry *entry =
		sl_map_insert_key(&writer->functions, SL_KEY(function, (uintptr_t)path));

	writer->failed |= !entry;
	if (entry && !entry->value) {
		entry->value = writer->functions.count;
		put_function(writer, sl_calltree_function(writer->tree, function), path,
			     entry->value);
	}
	return entry ? entry->value : 0;
}

static const struct sl_function *function_of(const struct writer *writer, uint32_t node)
{
	return sl_calltree_function(writer->tree, writer->tree->nodes.items[node].function);
}

/* From @node out to its real function. Returns how many there are. */
static size_t gather_lines(struct writer *writer, uint32_t node,
			   struct line lines[SL_MAX_INLINE_DEPTH])
{
	const struct sl_call_node *nodes = writer->tree->nodes.items;
	struct sl_source_line at = { 0 };
	size_t count = 0;

	for (;; node = nodes[node].parent) {
		if (sl_function_is_line(function_of(writer, node))) {
			at = function_of(writer, node)->source;
			continue;
		}
		count = SL_MIN(count, SL_MAX_INLINE_DEPTH - 1);
		lines[count++] = (struct line){ add_function(writer, nodes[node].function, at.file),
						at.line };
		if (writer->places[node].real == node)
			return count;
		at = (struct sl_source_line){ 0 };
	}
}

/* Returns its ID. */
static uint32_t add_location(struct writer *writer, uint32_t node)
{
	const struct sl_image *image = function_of(writer, writer->places[node].real)->image;
	struct line lines[SL_MAX_INLINE_DEPTH];
	const size_t count = gather_lines(writer, node, lines);
	struct sl_map_entry *entry = sl_map_insert_key(
		&writer->locations, (struct sl_key){ lines, count * sizeof(*lines) });
	struct sl_buffer *out = &writer->pending;
	uint64_t mapping;
	size_t start;

	writer->failed |= !entry;
	if (!entry || entry->value)
		return entry ? (uint32_t)entry->value : 0;
	entry->value = writer->locations.count;
	mapping = image ? add_mapping(writer, image) : 0;
	start = sl_proto_begin(out, PROFILE_LOCATION);
	sl_proto_number(out, LOCATION_ID, entry->value);
	sl_proto_number(out, LOCATION_MAPPING, mapping);
	for (const struct line *line = lines; line < lines + count; line++)
		sl_proto_numbers(out, LOCATION_LINE, LINE_FUNCTION, line->function, LINE_NUMBER,
				 line->number);
	sl_proto_end(out, start);
	return (uint32_t)entry->value;
}

/* The node from which the real function around @node was called. */
static uint32_t caller_of(const struct writer *writer, uint32_t node)
{
	return writer->tree->nodes.items[writer->places[node].real].parent;
}

static void add_locations(struct writer *writer, uint32_t node)
{
	for (; writer->tree->nodes.items[node].depth > 1 && !writer->places[node].location;
	     node = caller_of(writer, node))
		writer->places[node].location = add_location(writer, node);
}

static void add_sample(struct writer *writer, const struct sl_stacks *stacks, uint32_t index,
		       uint64_t key, uint64_t thread)
{
	const struct sl_call_node *nodes = stacks->tree.nodes.items, *node = &nodes[index];
	struct sl_buffer *out = &writer->pending;
	size_t sample, list;

	add_locations(writer, index);
	sample = sl_proto_begin(out, PROFILE_SAMPLE);
	list = sl_proto_begin(out, SAMPLE_LOCATIONS);
	for (; nodes[index].depth > 1; index = caller_of(writer, index))
		sl_buffer_add_varint(out, writer->places[index].location);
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

	for (uint32_t i = 0; i < stacks->tree.nodes.count; i++) {
		const struct sl_call_node *node = &stacks->tree.nodes.items[i];
		const struct sl_function *function = function_of(writer, i);
		const bool is_real = !function->inlined && !sl_function_is_line(function);

		writer->places[i].real = is_real ? i : writer->places[node->parent].real;
		if (node->depth == 1)
			thread = add_string(writer, function->name);
		if (node->tally.self.weight || node->tally.calls)
			add_sample(writer, stacks, i, key, thread);
		if (writer->pending.size > CHUNK)
			compress_pending(writer, Z_NO_FLUSH);
	}
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	const struct sl_calltree *tree = &picture->stacks.tree;
	struct writer writer = { .out = out, .tree = tree };

	if (deflateInit2(&writer.zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return sl_fail_memory(err);
	writer.places = calloc(tree->nodes.count, sizeof(*writer.places));
	writer.failed = !writer.places;
	add_string(&writer, "");
	add_types(&writer, &picture->stacks);
	if (writer.places)
		add_samples(&writer, &picture->stacks);
	compress_pending(&writer, Z_FINISH);
	deflateEnd(&writer.zlib);
	free(writer.places);
	sl_map_free(&writer.functions);
	sl_map_free(&writer.locations);
	sl_map_free(&writer.images);
	sl_buffer_free(&writer.pending);
	return writer.failed ? sl_fail_memory(err) : SL_OK;
}

const struct sl_export_format sl_export_pprof = {
	.name = "pprof",
	.summary = "a profile for pprof",
	.draw = draw,
	.has_lines = true,
};
