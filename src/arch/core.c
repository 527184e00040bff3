#include "arch/core.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "arch/core_builtin.h"
#include "arch/core_timings.h"
#include "base/ini.h"
#include "base/parse.h"
#include "base/text.h"

#define DEFAULT_CORE "neoverse-n1"

enum type {
	TEXT,
	YES_OR_NO,
	NUMBER,
	POWER_OF_TWO,
	SIZE
};
enum need {
	REQUIRED,
	OPTIONAL,
	WITH_SECTION /* Required if its section is there. */
};

#define AT(field) offsetof(struct sl_core, field)

static const struct key {
	const char *section, *name;
	size_t offset;
	enum type type;
	uint32_t least, most;
	enum need need;
} keys[] = {
	{ "core", "name", AT(name), TEXT, 1, 40, REQUIRED },
	{ "core", "also", AT(also), TEXT, 0, SL_CORE_TEXT - 1, OPTIONAL },
	{ "core", "stands-in-for", AT(stands_in_for), TEXT, 0, SL_CORE_TEXT - 1, OPTIONAL },
	{ "pmu", "lacks", AT(lacks), TEXT, 0, SL_CORE_TEXT - 1, OPTIONAL },
	{ "features", "hwcap", AT(features.hwcap), NUMBER, 0, UINT32_MAX, REQUIRED },
	{ "features", "hwcap2", AT(features.hwcap2), NUMBER, 0, UINT32_MAX, OPTIONAL },
	{ "features", "midr", AT(features.midr), NUMBER, 0, UINT32_MAX, OPTIONAL },
	{ "features", "ctr", AT(features.ctr), NUMBER, 0, UINT32_MAX, OPTIONAL },
	{ "features", "sve-bytes", AT(features.sve_bytes), POWER_OF_TWO, 16, 256, OPTIONAL },

	{ "pipeline", "in-order", AT(pipeline.in_order), YES_OR_NO, 0, 1, OPTIONAL },
	{ "pipeline", "thousands-in-detail", AT(pipeline.thousands_in_detail), NUMBER, 0,
	  UINT32_MAX, OPTIONAL },
	{ "pipeline", "width", AT(pipeline.width), NUMBER, 1, 16, REQUIRED },
	{ "pipeline", "slots", AT(pipeline.slots), NUMBER, 1, 16, REQUIRED },
	{ "pipeline", "window", AT(pipeline.window), NUMBER, 1, SL_CORE_LARGEST_WINDOW, REQUIRED },
	{ "pipeline", "queue", AT(pipeline.queue), NUMBER, 0, SL_CORE_LONGEST_QUEUE, OPTIONAL },
	{ "pipeline", "address-lead", AT(pipeline.address_lead), NUMBER, 0, 10, OPTIONAL },
	{ "pipeline", "mispredict-penalty", AT(pipeline.mispredict_penalty), NUMBER, 1, 100,
	  REQUIRED },
	{ "pipeline", "refill-front-end", AT(pipeline.refill_front_end), NUMBER, 0, 100, REQUIRED },
	{ "pipeline", "refill-back-end", AT(pipeline.refill_back_end), NUMBER, 0, 100, OPTIONAL },

	{ "fetch", "width", AT(fetch.width), POWER_OF_TWO, 1, 16, REQUIRED },
	{ "fetch", "queue", AT(fetch.queue), NUMBER, 0, 1000, REQUIRED },
	{ "fetch", "near-branches", AT(fetch.near_branches), POWER_OF_TWO, 1,
	  SL_CORE_MOST_NEAR_BRANCHES, REQUIRED },
	{ "fetch", "runs-ahead", AT(fetch.runs_ahead), YES_OR_NO, 0, 1, OPTIONAL },
	{ "fetch", "near-cycles", AT(fetch.near_cycles), NUMBER, 1, 100, REQUIRED },
	{ "fetch", "far-cycles", AT(fetch.far_cycles), NUMBER, 1, 100, REQUIRED },

	{ "predictor", "entries", AT(predictor.entries), POWER_OF_TWO, 64, 65536, REQUIRED },
	{ "predictor", "history", AT(predictor.history), NUMBER, 4, 64, REQUIRED },
	{ "predictor", "targets", AT(predictor.targets), POWER_OF_TWO, 4, 65536, REQUIRED },
	{ "predictor", "returns", AT(predictor.returns), POWER_OF_TWO, 1, 256, REQUIRED },

	{ "l1i", "size", AT(l1i.size), SIZE, SL_KIB, SL_MIB, REQUIRED },
	{ "l1i", "ways", AT(l1i.ways), NUMBER, 1, 16, REQUIRED },
	{ "l1d", "size", AT(l1d.size), SIZE, SL_KIB, SL_MIB, REQUIRED },
	{ "l1d", "ways", AT(l1d.ways), NUMBER, 1, 16, REQUIRED },
	{ "l1d", "latency", AT(l1d.latency), NUMBER, 1, 20, REQUIRED },
	{ "l1d", "misses", AT(l1d.misses), NUMBER, 1, SL_MOST_IN_FLIGHT, REQUIRED },
	{ "l2", "size", AT(l2.size), SIZE, 16 * SL_KIB, 64 * SL_MIB, REQUIRED },
	{ "l2", "ways", AT(l2.ways), NUMBER, 1, 32, REQUIRED },
	{ "l2", "latency", AT(l2.latency), NUMBER, 1, 200, REQUIRED },
	{ "l2", "misses", AT(l2.misses), NUMBER, 1, SL_MOST_IN_FLIGHT, REQUIRED },
	{ "l2", "bytes-per-cycle", AT(l2.bytes_per_cycle), NUMBER, 1, 256, REQUIRED },
	{ "l2", "banks", AT(l2.banks), POWER_OF_TWO, 1, SL_MOST_BANKS, REQUIRED },
	{ "l2", "shared", AT(l2.shared), YES_OR_NO, 0, 1, OPTIONAL },
	{ "itlb", "entries", AT(itlb.entries), NUMBER, 1, 256, REQUIRED },
	{ "dtlb", "entries", AT(dtlb.entries), NUMBER, 1, 256, REQUIRED },
	{ "l2-tlb", "entries", AT(l2_tlb.entries), NUMBER, 16, 16384, REQUIRED },
	{ "l2-tlb", "ways", AT(l2_tlb.ways), NUMBER, 1, 16, REQUIRED },
	{ "l2-tlb", "latency", AT(l2_tlb.latency), NUMBER, 0, 100, REQUIRED },
	{ "walker", "walks", AT(walker.walks), NUMBER, 1, SL_MOST_IN_FLIGHT, REQUIRED },
	{ "walker", "latency", AT(walker.latency), NUMBER, 0, 200, REQUIRED },
	{ "prefetcher", "lines", AT(prefetcher.lines), NUMBER, 0, 128, WITH_SECTION },
	{ "prefetcher", "stride", AT(prefetcher.stride), SIZE, 0, SL_MIB, WITH_SECTION },

	{ "chip", "megahertz", AT(megahertz), NUMBER, 10, 10000, REQUIRED },
	{ "l3", "size", AT(l3.size), SIZE, 64 * SL_KIB, 1024 * SL_MIB, WITH_SECTION },
	{ "l3", "ways", AT(l3.ways), NUMBER, 1, 32, WITH_SECTION },
	{ "l3", "nanoseconds", AT(l3.latency), NUMBER, 1, 1000, WITH_SECTION },
	{ "memory", "nanoseconds", AT(dram.latency), NUMBER, 1, 2000, REQUIRED },
	{ "memory", "peer-nanoseconds", AT(dram.peer_latency), NUMBER, 1, 2000, REQUIRED },
	{ "memory", "bandwidth", AT(dram.bandwidth), NUMBER, 100, 10000000, REQUIRED },
	{ "memory", "core-bandwidth", AT(dram.core_bandwidth), NUMBER, 100, 10000000, REQUIRED },
	{ "memory", "small-pages", AT(dram.small_pages), YES_OR_NO, 0, 1, OPTIONAL },
};

static enum sl_status read_text(const struct key *key, const char *value, char *text,
				struct sl_error *err)
{
	const size_t size = strlen(value);

	if (size < key->least || size > key->most)
		return sl_fail(err, SL_E_FORMAT, "it must have from %u to %u characters",
			       key->least, key->most);
	for (const char *at = value; *at; at++)
		if (*at < ' ' || *at > '~')
			return sl_fail(err, SL_E_FORMAT, "it must be printable ASCII");
	memcpy(text, value, size + 1);
	return SL_OK;
}

static enum sl_status read_yes_or_no(const char *value, bool *yes, struct sl_error *err)
{
	*yes = strcasecmp(value, "yes") == 0;
	if (!*yes && strcasecmp(value, "no") != 0)
		return sl_fail(err, SL_E_FORMAT, "it must be yes or no");
	return SL_OK;
}

static enum sl_status read_number(const struct key *key, const char *value, uint32_t *field,
				  struct sl_error *err)
{
	uint64_t number;

	SL_TRY((key->type == SIZE ? sl_parse_size : sl_parse_number)(value, &number, err));
	if (number < key->least || number > key->most)
		return sl_fail(err, SL_E_FORMAT, "it must be from %s to %s",
			       sl_text_number(key->least).text, sl_text_number(key->most).text);
	if (key->type == POWER_OF_TWO && !sl_is_power_of_two(number))
		return sl_fail(err, SL_E_FORMAT, "it must be a power of two");
	*field = (uint32_t)number;
	return SL_OK;
}

static enum sl_status read_value(const struct key *key, const char *value, struct sl_core *core,
				 struct sl_error *err)
{
	void *field = (char *)core + key->offset;

	switch (key->type) {
	case TEXT:
		return read_text(key, value, field, err);
	case YES_OR_NO:
		return read_yes_or_no(value, field, err);
	default:
		return read_number(key, value, field, err);
	}
}

static enum sl_status read_entry(const struct sl_ini_entry *entry, struct sl_core *core,
				 struct sl_error *err)
{
	struct sl_suggestion suggestion = { .typed = entry->key };

	if (sl_ini_is_in(entry, "ports"))
		return sl_core_read_port(entry->key, entry->value, core, err);
	if (sl_ini_is_in(entry, "instructions"))
		return sl_core_read_timing(entry->key, entry->value, core, err);
	for (const struct key *key = keys; key < keys + SL_COUNT(keys); key++) {
		if (!sl_ini_is_in(entry, key->section))
			continue;
		if (strcasecmp(entry->key, key->name) == 0)
			return read_value(key, entry->value, core, err);
		sl_suggest(&suggestion, key->name);
	}
	if (suggestion.best)
		return sl_fail(err, SL_E_FORMAT, "there is no such key; did you mean %s?",
			       suggestion.best);
	return sl_fail(err, SL_E_FORMAT, "there is no such key; docs/timing.md lists them");
}

static bool has_section(const struct sl_ini *ini, const char *section)
{
	SL_VEC_EACH(entry, &ini->entries)
		if (sl_ini_is_in(entry, section))
			return true;
	return false;
}

static enum sl_status check_complete(const struct sl_ini *ini, struct sl_error *err)
{
	for (const struct key *key = keys; key < keys + SL_COUNT(keys); key++) {
		if (key->need == OPTIONAL || sl_ini_text(ini, key->section, key->name, NULL))
			continue;
		if (key->need == REQUIRED || has_section(ini, key->section))
			return sl_fail(err, SL_E_FORMAT, "%s lacks the key %s under [%s]",
				       ini->path, key->name, key->section);
	}
	return SL_OK;
}

static enum sl_status check_pipeline(const char *path, const struct sl_core *core,
				     struct sl_error *err)
{
	const struct sl_core_pipeline *pipeline = &core->pipeline;
	const char *missing = sl_core_missing_timing(core);

	if (missing)
		return sl_fail(err, SL_E_FORMAT, "%s lacks the key %s under [instructions]", path,
			       missing);
	if (pipeline->slots < pipeline->width)
		return sl_fail(err, SL_E_FORMAT,
			       "%s: under [pipeline], slots must be at least the width", path);
	if (pipeline->refill_front_end + pipeline->refill_back_end > pipeline->mispredict_penalty)
		return sl_fail(
			err, SL_E_FORMAT,
			"%s: under [pipeline], refill-front-end and refill-back-end must add up to at most mispredict-penalty",
			path);
	return SL_OK;
}

static enum sl_status read_ini(const struct sl_ini *ini, struct sl_core *core, struct sl_error *err)
{
	*core = (struct sl_core){ .pipeline.thousands_in_detail = 2000 };
	SL_VEC_EACH(entry, &ini->entries) {
		if (read_entry(entry, core, err) == SL_OK)
			continue;
		sl_error_prefix(err, "%s, line %u: %.60s under [%s]", ini->path, entry->line,
				entry->key, entry->section);
		return err->status;
	}
	SL_TRY(check_complete(ini, err));
	return check_pipeline(ini->path, core, err);
}

static enum sl_status load_builtin(const struct sl_builtin_core *builtin, struct sl_core *core,
				   struct sl_error *err)
{
	const struct sl_file file = { (const uint8_t *)builtin->text, strlen(builtin->text) };
	struct sl_ini ini;
	enum sl_status status = sl_ini_parse(&file, builtin->name, &ini, err);

	if (status == SL_OK)
		status = read_ini(&ini, core, err);
	sl_ini_free(&ini);
	return status;
}

static enum sl_status load_file(const char *path, struct sl_core *core, struct sl_error *err)
{
	struct sl_inputs inputs = { .copies = true };
	struct sl_ini ini;
	enum sl_status status = sl_ini_read(&inputs, path, &ini, err);

	if (status == SL_OK)
		status = read_ini(&ini, core, err);
	sl_ini_free(&ini);
	sl_inputs_free(&inputs);
	return status;
}

/* Gives SL_E_NOT_FOUND, and leaves @err alone, if no built-in core answers to @name. */
static enum sl_status find_builtin(const char *name, bool or_alike, struct sl_core *core,
				   struct sl_error *err)
{
	for (const struct sl_builtin_core *builtin = sl_builtin_cores; builtin->name; builtin++) {
		if (!strcasestr(builtin->text, name))
			continue;
		SL_TRY(load_builtin(builtin, core, err));
		if (strcasecmp(core->name, name) == 0 || sl_ini_lists(core->also, name) ||
		    (or_alike && sl_ini_lists(core->stands_in_for, name)))
			return SL_OK;
	}
	return SL_E_NOT_FOUND;
}

static enum sl_status refuse_name(const char *name, struct sl_error *err)
{
	struct sl_buffer names = { 0 };

	for (const struct sl_builtin_core *builtin = sl_builtin_cores; builtin->name; builtin++)
		sl_buffer_printf(&names, "%s, ", builtin->name);
	sl_error_set(err, SL_E_NOT_FOUND, 0,
		     "there is no core \"%.200s\"; give one of %sor an .ini file", name,
		     sl_buffer_text(&names));
	sl_buffer_free(&names);
	return SL_E_NOT_FOUND;
}

enum sl_status sl_core_load(const char *name, struct sl_core *core, struct sl_error *err)
{
	const enum sl_status status = find_builtin(name, false, core, err);

	if (status != SL_E_NOT_FOUND)
		return status;
	if (!strpbrk(name, "./") && access(name, F_OK) != 0)
		return refuse_name(name, err);
	return load_file(name, core, err);
}

enum sl_status sl_core_load_compatible(const char *compatible, struct sl_core *core,
				       struct sl_error *err)
{
	const char *comma = strchr(compatible, ',');
	const enum sl_status status = find_builtin(comma ? comma + 1 : compatible, true, core, err);

	return status == SL_E_NOT_FOUND ? sl_core_load(DEFAULT_CORE, core, err) : status;
}

bool sl_core_has_event(const struct sl_core *core, const char *name)
{
	struct sl_ini_item item;

	for (const char *list = core->lacks; sl_ini_take_item(&list, &item);) {
		char pattern[SL_CORE_TEXT];

		snprintf(pattern, sizeof(pattern), "%.*s", (int)item.size, item.text);
		if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
			return false;
	}
	return true;
}
