/*
 * The profile that gcc -fauto-profile reads. All of it is little-endian, and none of it aligned.
 *
 *	GCC		Version	What it changed
 *	up to 11	1
 *	12		2	Strings are counted in bytes, and not in words.
 *	13 to 15	2	A count belongs to a discriminator, and not to a whole line.
 *	16		3	There is a summary, and functions have source files and times.
 */
#include "analysis/source/source_profile.h"
#include "export/per_binary.h"

#define MAGIC	      0x67636461U
#define SUMMARY_TAG   0xa8000000U
#define NAMES_TAG     0xaa000000U
#define FUNCTIONS_TAG 0xac000000U
#define MODULES_TAG   0xae000000U
#define CALL_TARGET   7U
#define ANY_FILE      UINT32_MAX

#define FIRST_OF_VERSION_2 12
#define FIRST_OF_VERSION_3 16
/* For a program that no GCC built. Releases 12 to 15 all read what is written for this one. */
#define USUAL_RELEASE 14
/* GCC's arithmetic goes wrong somewhere above this. */
#define LARGEST_COUNT UINT64_C(10000000000)
/* How many discriminators get a line's count, where we cannot know which ones GCC will ask for. */
#define GUESSED_DISCRIMINATORS 16

/* The shares of all counts, in millionths, for which a summary says how hot the hottest lines are.
 */
static const uint32_t cutoffs[] = {
	10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999
};

struct writer {
	uint32_t release, version;
	uint64_t divisor;
	struct sl_buffer head, names, functions;
	struct sl_map indexes;	 /* By name, from 1. */
	SL_VEC(uint64_t) counts; /* Of every line, for the summary. */
};

static void add_name(struct writer *writer, struct sl_linked_name name)
{
	size_t size = writer->version == 1 ? sl_round_up(name.length + 1, 4) : name.length + 1;

	sl_buffer_add32(&writer->names, (uint32_t)(writer->version == 1 ? size / 4 : size));
	sl_buffer_add(&writer->names, name.text, name.length);
	sl_buffer_add(&writer->names, NULL, size - name.length);
	if (writer->version >= 3)
		sl_buffer_add32(&writer->names, ANY_FILE);
}

static uint32_t index_of(struct writer *writer, struct sl_linked_name name)
{
	struct sl_map_entry *entry =
		sl_map_insert_key(&writer->indexes, (struct sl_key){ name.text, name.length });

	if (!entry) {
		writer->names.failed = true;
		return 0;
	}
	if (!entry->value) {
		entry->value = writer->indexes.count;
		add_name(writer, name);
	}
	return (uint32_t)entry->value - 1;
}

/* Rounds up, so that what ran is never taken for cold. */
static uint64_t scaled(const struct writer *writer, uint64_t count)
{
	return count / writer->divisor + (count % writer->divisor != 0);
}

static void add_spot(struct writer *writer, struct sl_source_spot spot)
{
	sl_buffer_add32(&writer->functions, spot.line << 16 | (spot.discriminator & UINT16_MAX));
}

/* GCC 11 crashes when it promotes an indirect call from a profile. */
static bool is_wanted(const struct writer *writer, const struct sl_call_target *target)
{
	return target->indirect && writer->version > 1;
}

/* GCC reads the profile before it makes clones such as "name.lto_priv.0". */
static void add_target(struct writer *writer, const struct sl_call_target *target)
{
	sl_buffer_add32(&writer->functions, CALL_TARGET);
	sl_buffer_add64(&writer->functions, index_of(writer, sl_name_of_original(target->name)));
	sl_buffer_add64(&writer->functions, scaled(writer, target->count));
}

static void add_line(struct writer *writer, const struct sl_counted_line *line,
		     uint32_t discriminator)
{
	uint32_t targets = 0;

	SL_VEC_EACH(target, &line->targets)
		targets += is_wanted(writer, target);
	add_spot(writer, (struct sl_source_spot){ line->spot.line, discriminator });
	sl_buffer_add32(&writer->functions, targets);
	sl_buffer_add64(&writer->functions, scaled(writer, line->count));
	SL_VEC_EACH(target, &line->targets)
		if (is_wanted(writer, target))
			add_target(writer, target);
}

static void add_body(struct writer *writer, const struct sl_body *body)
{
	bool must_guess = body->by_line && writer->release >= SL_FIRST_GCC_WITH_DISCRIMINATORS;
	uint32_t repeats = must_guess ? GUESSED_DISCRIMINATORS : 1;

	sl_buffer_add32(&writer->functions, index_of(writer, body->name));
	sl_buffer_add32(&writer->functions, (uint32_t)body->lines.count * repeats);
	sl_buffer_add32(&writer->functions, (uint32_t)body->inlined.count);
	SL_VEC_EACH(line, &body->lines) {
		for (uint32_t i = 0; i < repeats; i++)
			add_line(writer, line, line->spot.discriminator + i);
		if (!sl_vec_push(&writer->counts, scaled(writer, line->count)))
			writer->functions.failed = true;
	}
	SL_VEC_EACH(inlined, &body->inlined) {
		add_spot(writer, inlined->called_at);
		add_body(writer, inlined);
	}
}

static void add_function(struct writer *writer, const struct sl_body *function)
{
	sl_buffer_add64(&writer->functions, scaled(writer, function->entries));
	if (writer->version >= 3)
		sl_buffer_add64(&writer->functions, 0); /* When it first ran is not known. */
	add_body(writer, function);
}

static int compare_counts(const void *a, const void *b)
{
	return SL_COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* For each cutoff: the least count among the hottest lines that make up that share, and how many.
 */
static void add_cutoffs(struct writer *writer, uint64_t total)
{
	uint64_t sum = 0, least = 0;
	size_t lines = 0;

	sl_buffer_add64(&writer->head, SL_COUNT(cutoffs));
	for (size_t i = 0; i < SL_COUNT(cutoffs); i++) {
		while (lines < writer->counts.count &&
		       (double)sum < (double)total * cutoffs[i] / 1e6) {
			least = writer->counts.items[lines++];
			sum += least;
		}
		sl_buffer_add32(&writer->head, cutoffs[i]);
		sl_buffer_add64(&writer->head, least);
		sl_buffer_add64(&writer->head, lines);
	}
}

/* GCC takes from it the count above which code is hot. */
static void add_summary(struct writer *writer, const struct sl_body *root)
{
	uint64_t total = 0, most_entries = 0;

	sl_vec_sort(&writer->counts, compare_counts);
	SL_VEC_EACH(count, &writer->counts)
		total += *count;
	SL_VEC_EACH(function, &root->inlined)
		most_entries = SL_MAX(most_entries, scaled(writer, function->entries));
	sl_buffer_add32(&writer->head, SUMMARY_TAG);
	sl_buffer_add64(&writer->head, total);
	sl_buffer_add64(&writer->head, writer->counts.count ? writer->counts.items[0] : 0);
	sl_buffer_add64(&writer->head, most_entries);
	sl_buffer_add64(&writer->head, writer->counts.count);
	sl_buffer_add64(&writer->head, root->inlined.count);
	add_cutoffs(writer, total);
}

/* The 0 after a version or a tag is a field that GCC skips. */
static void add_head(struct writer *writer, const struct sl_body *root)
{
	sl_buffer_add(&writer->head, (uint32_t[]){ MAGIC, writer->version, 0 },
		      3 * sizeof(uint32_t));
	if (writer->version >= 3)
		add_summary(writer, root);
	sl_buffer_add(&writer->head, (uint32_t[]){ NAMES_TAG, 0 }, 2 * sizeof(uint32_t));
	if (writer->version >= 3)
		sl_buffer_add32(&writer->head, 0); /* No source file is named. */
	sl_buffer_add32(&writer->head, (uint32_t)writer->indexes.count);
}

static enum sl_status put_profile(struct writer *writer, const struct sl_body *root, FILE *out,
				  struct sl_error *err)
{
	/* GCC aborts if it has to look up the name with index 0. */
	index_of(writer, (struct sl_linked_name){ "", 0 });
	SL_VEC_EACH(function, &root->inlined)
		add_function(writer, function);
	add_head(writer, root);
	SL_TRY(sl_buffer_check(&writer->head, err));
	SL_TRY(sl_buffer_check(&writer->names, err));
	SL_TRY(sl_buffer_check(&writer->functions, err));
	fwrite(writer->head.data, 1, writer->head.size, out);
	fwrite(writer->names.data, 1, writer->names.size, out);
	fwrite((uint32_t[]){ FUNCTIONS_TAG, 0, (uint32_t)root->inlined.count }, sizeof(uint32_t), 3,
	       out);
	fwrite(writer->functions.data, 1, writer->functions.size, out);
	fwrite((uint32_t[]){ MODULES_TAG, 0, 0 }, sizeof(uint32_t), 3, out);
	return SL_OK;
}

static enum sl_status choose_release(const struct sl_binary_profile *binary,
				     const struct sl_export *request, uint32_t *release,
				     struct sl_error *err)
{
	*release = request->gcc;
	if (!*release)
		SL_TRY(sl_source_gcc(binary, release, err));
	if (!*release) {
		sl_warn(request->input->log,
			"GCC did not build %s, so its profile is for GCC 12 to 15; name another with --gcc",
			binary->image->name);
		*release = USUAL_RELEASE;
	}
	return SL_OK;
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	struct writer writer = { .divisor = 1 };
	struct sl_body root;
	enum sl_status status;

	SL_TRY(choose_release(binary, request, &writer.release, err));
	writer.version = 1U + (writer.release >= FIRST_OF_VERSION_2) +
			 (writer.release >= FIRST_OF_VERSION_3);
	SL_VEC_EACH(runs, &binary->run_counts)
		writer.divisor = SL_MAX(writer.divisor, runs->count / LARGEST_COUNT + 1);
	status = sl_source_profile(binary, (struct sl_compiler){ SL_COMPILER_GCC, writer.release },
				   request->allow_missing, &root, err);
	if (status == SL_OK)
		status = put_profile(&writer, &root, out, err);
	sl_body_free(&root);
	sl_buffer_free(&writer.head);
	sl_buffer_free(&writer.names);
	sl_buffer_free(&writer.functions);
	sl_map_free(&writer.indexes);
	sl_vec_free(&writer.counts);
	return status;
}

const struct sl_export_format sl_export_gcc_afdo = {
	.name = "gcc-afdo",
	.summary = "a profile for gcc -fauto-profile",
	.takes_gcc = true,
	.takes_allow_missing = true,
	.write_binary = write_file,
	.takes_estimates = true,
	.extension = "afdo",
};
