/* The terms of a cs_etm event, and the PMU's files in sysfs. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/bytes.h"
#include "drivers/coresight/coresight.h"
#include "drivers/publish.h"

#define DEFAULT_CYCLE_THRESHOLD 0x100U
/* A level of timestamps. Each below it asks for one every 2^(level - 1) cycles. */
#define TIMESTAMPS_ONLY_AT_SYNC 15U
/* Level 1, as Linux 6.1 spelled it. */
#define OLD_TIMESTAMP SL_BIT64(28)

enum term {
	PRESET,
	TIMESTAMP,
	BRANCH_BROADCAST,
	CYCACC,
	CONTEXTID,
	CONTEXTID1,
	CONTEXTID2,
	RETSTACK,
	STROBE_WINDOW,
	STROBE_PERIOD,
	SINKID,
	CONFIGID,
	CC_THRESHOLD,
	TERMS
};

static const struct {
	const char *name;
	unsigned int word; /* config, or config1 to 3. */
	unsigned int low, high;
	uint32_t option; /* What it turns on in TRCCONFIGR. */
} terms[TERMS] = {
	[PRESET] = { "preset", 0, 0, 3, 0 },
	[TIMESTAMP] = { "timestamp", 0, 4, 7, SL_TRCCONFIGR_TS },
	[BRANCH_BROADCAST] = { "branch_broadcast", 0, 8, 8, SL_TRCCONFIGR_BB },
	[CYCACC] = { "cycacc", 0, 12, 12, SL_TRCCONFIGR_CCI },
	[CONTEXTID] = { "contextid", 0, 14, 14, SL_TRCCONFIGR_CID },
	[CONTEXTID1] = { "contextid1", 0, 14, 14, SL_TRCCONFIGR_CID },
	[CONTEXTID2] = { "contextid2", 0, 15, 15, 0 },
	[RETSTACK] = { "retstack", 0, 29, 29, SL_TRCCONFIGR_RS },
	/* Linux has these two in configfs instead. */
	[STROBE_WINDOW] = { "strobe_window", 1, 0, 15, 0 },
	[STROBE_PERIOD] = { "strobe_period", 1, 16, 31, 0 },
	[SINKID] = { "sinkid", 2, 0, 31, 0 },
	[CONFIGID] = { "configid", 2, 32, 63, 0 },
	[CC_THRESHOLD] = { "cc_threshold", 3, 0, 11, 0 },
};

static uint32_t value_of(const struct sl_perf_attr *attr, enum term term)
{
	const uint64_t words[] = { attr->config, attr->config1, attr->config2, attr->config3 };
	uint64_t field = SL_BITS64(terms[term].high, terms[term].low);

	if (term == TIMESTAMP && attr->config & OLD_TIMESTAMP && !(attr->config & field))
		return 1;
	return (uint32_t)SL_GET(field, words[terms[term].word]);
}

static enum sl_status check_strobe(const struct sl_perf_attr *attr, struct sl_error *err)
{
	const uint32_t id = value_of(attr, CONFIGID);

	if (id && id != SL_STROBE_ID)
		return sl_refuse(err, EINVAL,
				 "no configuration has the ID %#" PRIx32
				 "; the board has only " SL_STROBE_NAME,
				 id);
	if (!id && (value_of(attr, PRESET) || value_of(attr, STROBE_WINDOW) ||
		    value_of(attr, STROBE_PERIOD)))
		return sl_refuse(
			err, EINVAL,
			"preset, strobe_window and strobe_period are for strobing; add the term " SL_STROBE_NAME);
	if (value_of(attr, PRESET) > SL_STROBE_PRESETS)
		return sl_refuse(err, EINVAL,
				 SL_STROBE_NAME
				 " has presets 1 to %u; use one of them, or strobe_period",
				 SL_STROBE_PRESETS);
	return SL_OK;
}

static struct sl_strobe read_strobe(const struct sl_perf_attr *attr)
{
	const struct sl_strobe preset = sl_strobe_preset(value_of(attr, PRESET));
	const uint32_t window = value_of(attr, STROBE_WINDOW),
		       period = value_of(attr, STROBE_PERIOD);

	return (struct sl_strobe){ window ? window : preset.window,
				   period ? period : preset.period };
}

enum sl_status sl_cs_check_terms(const struct sl_perf_attr *attr, struct sl_error *err)
{
	if (value_of(attr, CONTEXTID2))
		return sl_refuse(
			err, EINVAL,
			"contextid2 needs a kernel at EL2, which the board lacks; use contextid");
	return check_strobe(attr, err);
}

struct sl_etm_config sl_cs_read_terms(const struct sl_perf_attr *attr)
{
	uint32_t level = value_of(attr, TIMESTAMP), threshold = value_of(attr, CC_THRESHOLD);
	struct sl_etm_config config = {
		.cycle_threshold = threshold ? threshold : DEFAULT_CYCLE_THRESHOLD,
		.timestamp_period =
			level && level < TIMESTAMPS_ONLY_AT_SYNC ? SL_BIT(level - 1) : 0,
		.exclude_user = attr->exclude_user,
		.exclude_kernel = attr->exclude_kernel,
	};

	for (enum term term = 0; term < TERMS; term++)
		if (value_of(attr, term))
			config.options |= terms[term].option;
	if (value_of(attr, CONFIGID))
		config.strobe = read_strobe(attr);
	return config;
}

static uint64_t rotate_left(uint64_t word, unsigned int by)
{
	return word << by | word >> (64 - by);
}

/* The hash that an arm64 kernel gives file names, which sinks are known by. */
uint32_t sl_cs_sink_hash(const char *name)
{
	const uint64_t golden = UINT64_C(0x61c8864680b583eb);
	uint64_t x = 0, y = 0, rest = 0;
	size_t left = strlen(name);

	for (; left >= sizeof(x); left -= sizeof(x), name += sizeof(x)) {
		x ^= sl_load64(name);
		y ^= x;
		x = rotate_left(x, 12) + y;
		y = rotate_left(y, 45) * 9;
	}
	memcpy(&rest, name, left);
	return (uint32_t)((y ^ (x ^ rest) * golden) * golden >> 32);
}

static bool is_sink(const struct sl_device *device)
{
	return device->kind->sink != SL_SINK_NONE;
}

/* Linux falls back on the default sinks here, and does not say so. */
enum sl_status sl_cs_chosen_sink(const struct sl_coresight *cs, const struct sl_perf_attr *attr,
				 int *sink, struct sl_error *err)
{
	uint32_t hash = value_of(attr, SINKID);

	*sink = SL_NO_DEVICE;
	if (!hash)
		return SL_OK;
	SL_VEC_EACH(device, &cs->topology->devices)
		if (is_sink(device) && sl_cs_sink_hash(device->name) == hash) {
			*sink = (int)(device - cs->topology->devices.items);
			return SL_OK;
		}
	return sl_refuse(err, EINVAL, "no sink has the ID %#" PRIx32 "; name one with @NAME", hash);
}

/* The view */

SL_PRINTF(5, 6)
static enum sl_status publish(struct sl_pmu *pmu, const char *folder, const char *name,
			      struct sl_error *err, const char *format, ...)
{
	char path[64], text[32];
	va_list values;

	va_start(values, format);
	vsnprintf(text, sizeof(text), format, values);
	va_end(values);
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return sl_pmu_publish(pmu, path, err, "%s", text);
}

static enum sl_status publish_term(struct sl_pmu *pmu, enum term term, struct sl_error *err)
{
	static const char *const words[] = { "config", "config1", "config2", "config3" };

	return sl_pmu_publish_term(pmu, terms[term].name, words[terms[term].word],
				   SL_BITS64(terms[term].high, terms[term].low), err);
}

static enum sl_status publish_tracer(struct sl_pmu *pmu, const struct sl_cs_device *tracer,
				     struct sl_error *err)
{
	static const struct {
		const char *name;
		unsigned int offset;
	} files[] = {
		{ "trcidr/trcidr0", SL_TRCIDR0 },     { "trcidr/trcidr1", SL_TRCIDR1 },
		{ "trcidr/trcidr2", SL_TRCIDR2 },     { "trcidr/trcidr3", SL_TRCIDR3 },
		{ "trcidr/trcidr4", SL_TRCIDR4 },     { "trcidr/trcidr5", SL_TRCIDR5 },
		{ "trcidr/trcidr8", SL_TRCIDR8 },     { "mgmt/trcauthstatus", SL_CS_AUTHSTATUS },
		{ "mgmt/trcdevarch", SL_CS_DEVARCH },
	};
	char folder[16];

	snprintf(folder, sizeof(folder), "cpu%d", tracer->info->cpu);
	for (size_t i = 0; i < SL_COUNT(files); i++)
		SL_TRY(publish(pmu, folder, files[i].name, err, "0x%" PRIx32,
			       sl_cs_read(tracer, files[i].offset)));
	return publish(pmu, folder, "ts_source", err, "%u", SL_TRFCR_VIRTUAL);
}

enum sl_status sl_cs_publish(struct sl_coresight *cs, struct sl_error *err)
{
	for (enum term term = 0; term < TERMS; term++)
		SL_TRY(publish_term(&cs->pmu, term, err));
	SL_TRY(publish(&cs->pmu, "events", SL_STROBE_NAME, err, "configid=%#x", SL_STROBE_ID));
	SL_VEC_EACH(device, &cs->topology->devices)
		if (is_sink(device))
			SL_TRY(publish(&cs->pmu, "sinks", device->name, err, "0x%" PRIx32,
				       sl_cs_sink_hash(device->name)));
	SL_VEC_EACH(cpu, &cs->cpus)
		if (cpu->tracer)
			SL_TRY(publish_tracer(&cs->pmu, cpu->tracer, err));
	return sl_pmu_publish(&cs->pmu, "nr_addr_filters", err, "%d", SL_MAX_FILTERS);
}
