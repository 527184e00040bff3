/* The profile that gcc -fauto-profile reads. All of it is little-endian, and none of it aligned. */
#include "analysis/source_profile.h"
#include "export/per_binary.h"

#define MAGIC	      0x67636461U
#define NAMES_TAG     0xaa000000U
#define FUNCTIONS_TAG 0xac000000U
#define MODULES_TAG   0xae000000U
#define CALL_TARGET   7U
/* The first release with version 2, whose strings are counted in bytes and not in words. */
#define FIRST_OF_VERSION_2 12
/* GCC's arithmetic goes wrong somewhere above this. */
#define LARGEST_COUNT UINT64_C(10000000000)

struct writer {
	uint32_t version;
	uint64_t divisor;
	struct sl_buffer names, functions;
	SL_VEC(struct sl_call_target) named; /* By index. */
	struct sl_map indexes;		     /* By the hash of a name, or the next free number. */
};

static void add_string(struct writer *writer, const char *text, size_t length)
{
	size_t size = writer->version == 1 ? sl_round_up(length + 1, 4) : length + 1;

	sl_buffer_add32(&writer->names, (uint32_t)(writer->version == 1 ? size / 4 : size));
	sl_buffer_add(&writer->names, text, length);
	sl_buffer_add(&writer->names, NULL, size - length);
}

static uint32_t index_of(struct writer *writer, const char *name, size_t length)
{
	uint64_t key = sl_hash_bytes(name, length);
	struct sl_map_entry *entry;

	for (; (entry = sl_map_find(&writer->indexes, key)); key++) {
		const struct sl_call_target *known = &writer->named.items[entry->value];

		if (known->length == length && memcmp(known->name, name, length) == 0)
			return (uint32_t)entry->value;
	}
	entry = sl_vec_push(&writer->named,
			    (struct sl_call_target){ .name = name, .length = length })
			? sl_map_insert(&writer->indexes, key)
			: NULL;
	if (!entry) {
		writer->names.failed = true;
		return 0;
	}
	add_string(writer, name, length);
	entry->value = writer->named.count - 1;
	return (uint32_t)entry->value;
}

/* Rounds up, so that what ran is never taken for cold. */
static void add_count(struct writer *writer, uint64_t count)
{
	sl_buffer_add64(&writer->functions,
			count / writer->divisor + (count % writer->divisor != 0));
}

/* GCC 11 crashes when it promotes an indirect call from a profile. */
static bool is_wanted(const struct writer *writer, const struct sl_call_target *target)
{
	return target->indirect && writer->version > 1;
}

static void add_line(struct writer *writer, const struct sl_counted_line *line)
{
	uint32_t targets = 0;

	SL_VEC_EACH(target, &line->targets)
		targets += is_wanted(writer, target);
	sl_buffer_add32(&writer->functions, line->spot.line << 16);
	sl_buffer_add32(&writer->functions, targets);
	add_count(writer, line->count);
	SL_VEC_EACH(target, &line->targets) {
		if (!is_wanted(writer, target))
			continue;
		sl_buffer_add32(&writer->functions, CALL_TARGET);
		sl_buffer_add64(&writer->functions, index_of(writer, target->name, target->length));
		add_count(writer, target->count);
	}
}

static void add_body(struct writer *writer, const struct sl_body *body)
{
	sl_buffer_add32(&writer->functions, index_of(writer, body->name, strlen(body->name)));
	sl_buffer_add32(&writer->functions, (uint32_t)body->lines.count);
	sl_buffer_add32(&writer->functions, (uint32_t)body->inlined.count);
	SL_VEC_EACH(line, &body->lines)
		add_line(writer, line);
	SL_VEC_EACH(inlined, &body->inlined) {
		sl_buffer_add32(&writer->functions, inlined->called_at.line << 16);
		add_body(writer, inlined);
	}
}

static void put_section(FILE *out, uint32_t tag, size_t count, const struct sl_buffer *contents)
{
	fwrite((uint32_t[]){ tag, 0, (uint32_t)count }, sizeof(uint32_t), 3, out);
	fwrite(sl_buffer_text(contents), 1, contents->size, out);
}

static enum sl_status put_profile(struct writer *writer, const struct sl_body *root, FILE *out,
				  struct sl_error *err)
{
	SL_VEC_EACH(function, &root->inlined) {
		add_count(writer, function->entries);
		add_body(writer, function);
	}
	SL_TRY(sl_buffer_check(&writer->names, err));
	SL_TRY(sl_buffer_check(&writer->functions, err));
	fwrite((uint32_t[]){ MAGIC, writer->version, 0 }, sizeof(uint32_t), 3, out);
	put_section(out, NAMES_TAG, writer->named.count, &writer->names);
	put_section(out, FUNCTIONS_TAG, root->inlined.count, &writer->functions);
	put_section(out, MODULES_TAG, 0, &(struct sl_buffer){ 0 });
	return SL_OK;
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	bool is_old = request->gcc && request->gcc < FIRST_OF_VERSION_2;
	struct writer writer = { .version = is_old ? 1 : 2, .divisor = 1 };
	struct sl_body root;
	enum sl_status status = sl_source_profile(binary, SL_NO_DISCRIMINATORS, &root, err);

	SL_VEC_EACH(level, &binary->levels)
		writer.divisor = SL_MAX(writer.divisor, level->count / LARGEST_COUNT + 1);
	if (status == SL_OK)
		status = put_profile(&writer, &root, out, err);
	sl_body_free(&root);
	sl_buffer_free(&writer.names);
	sl_buffer_free(&writer.functions);
	sl_vec_free(&writer.named);
	sl_map_free(&writer.indexes);
	return status;
}

const struct sl_export_format sl_export_gcc_afdo = {
	.name = "gcc-afdo",
	.summary = "a profile for gcc -fauto-profile",
	.takes_gcc = true,
	.write_binary = write_file,
	.extension = "afdo",
};
