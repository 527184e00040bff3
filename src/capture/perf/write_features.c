#include "capture/perf/write_features.h"

#include <stdio.h>
#include <sys/utsname.h>

/* A type that no PMU has. */
#define OPAQUE_TYPE INT32_MAX

/*
 * perf 6.1 refuses a larger attr than version 7, and the converters that take exports can be older
 * still. What came later has no bearing on how a capture is read.
 */
uint32_t sl_perf_attr_size(const struct sl_recording *recording)
{
	return recording->is_export ? PERF_ATTR_SIZE_VER5 : PERF_ATTR_SIZE_VER7;
}

void sl_perf_put_attr(struct sl_buffer *out, const struct sl_recording *recording,
		      const struct sl_perf_attr *attr)
{
	struct sl_perf_attr written = *attr;

	written.size = sl_perf_attr_size(recording);
	/* perf refuses a tracepoint without the layout of its fields, which we do not record. */
	if (written.type == PERF_TYPE_TRACEPOINT)
		written.type = OPAQUE_TYPE;
	sl_buffer_add(out, &written, written.size);
}

static void put_string(struct sl_buffer *out, const char *text)
{
	size_t length = strlen(text), size = sl_round_up(length + 1, SL_PERF_NAME_ALIGN);

	sl_buffer_add32(out, (uint32_t)size);
	sl_buffer_add(out, text, length);
	sl_buffer_add(out, NULL, size - length);
}

static void put_processor(struct sl_buffer *out, const struct sl_recording *recording)
{
	char text[512];

	snprintf(text, sizeof(text), "%s%s", recording->board ? SL_PERF_VIRTUAL_BOARD : "",
		 recording->board ? recording->board : recording->machine);
	put_string(out, text);
}

static void put_command(struct sl_buffer *out, char *const *command)
{
	uint32_t count = 0;

	while (command[count])
		count++;
	sl_buffer_add32(out, 1 + count);
	put_string(out, "sightline");
	for (uint32_t i = 0; i < count; i++)
		put_string(out, command[i]);
}

static void put_events(struct sl_buffer *out, const struct sl_recording *recording)
{
	sl_buffer_add32(out, (uint32_t)recording->events.count);
	sl_buffer_add32(out, sl_perf_attr_size(recording));
	SL_VEC_EACH(event, &recording->events) {
		sl_perf_put_attr(out, recording, &event->attr);
		sl_buffer_add32(out, (uint32_t)event->ids.count);
		put_string(out, event->name);
		sl_buffer_add(out, event->ids.items, event->ids.count * sizeof(uint64_t));
	}
}

static void put_pmus(struct sl_buffer *out, const struct sl_recording *recording)
{
	sl_buffer_add32(out, (uint32_t)recording->pmus.count);
	SL_VEC_EACH(pmu, &recording->pmus) {
		sl_buffer_add32(out, pmu->type);
		put_string(out, pmu->name);
	}
}

static void put_cpu_counts(struct sl_buffer *out, const struct sl_recording *recording)
{
	int highest = 0;

	SL_CPUSET_EACH(cpu, &recording->present)
		highest = cpu;
	sl_buffer_add32(out, (uint32_t)highest + 1);
	sl_buffer_add32(out, (uint32_t)sl_cpuset_count(&recording->online));
}

/* A board is one NUMA node, and "perf c2c" reads no capture that does not say so. */
static void put_node(struct sl_buffer *out, const struct sl_recording *recording)
{
	struct sl_buffer cpus = { 0 };

	sl_cpuset_format(&recording->present, &cpus);
	sl_buffer_add32(out, 1);
	sl_buffer_add(out, NULL, sizeof(uint32_t) + 2 * sizeof(uint64_t));
	put_string(out, sl_buffer_text(&cpus));
	out->failed |= cpus.failed;
	sl_buffer_free(&cpus);
}

/* perf reads SPE's data sources by this. */
static bool put_midr(struct sl_buffer *out, const struct sl_recording *recording)
{
	char text[24];

	SL_VEC_EACH(midr, &recording->midrs)
		if (*midr) {
			snprintf(text, sizeof(text), "0x%016x", *midr);
			put_string(out, text);
			return true;
		}
	return false;
}

static bool has_branch_stacks(const struct sl_recording *recording)
{
	SL_VEC_EACH(event, &recording->events)
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			return true;
	return false;
}

/* An export knows nothing of the host that its samples came from. */
static bool is_known(const struct sl_recording *recording, enum sl_perf_feature feature)
{
	switch (feature) {
	case SL_FEATURE_HOSTNAME:
	case SL_FEATURE_OS_RELEASE:
	case SL_FEATURE_CPU_COUNTS:
	case SL_FEATURE_PMU_MAPPINGS:
		return !recording->is_export;
	case SL_FEATURE_CPU_DESC:
		return !recording->is_export || recording->board;
	case SL_FEATURE_NODES:
		return !recording->is_export && recording->board;
	case SL_FEATURE_CMDLINE:
		return recording->command;
	default:
		return true;
	}
}

bool sl_perf_put_feature(struct sl_buffer *out, const struct sl_recording *recording,
			 enum sl_perf_feature feature)
{
	struct utsname host = { 0 };

	if (!is_known(recording, feature))
		return false;
	switch (feature) {
	case SL_FEATURE_HOSTNAME:
	case SL_FEATURE_OS_RELEASE:
		uname(&host);
		put_string(out, feature == SL_FEATURE_HOSTNAME ? host.nodename : host.release);
		return true;
	case SL_FEATURE_VERSION:
		put_string(out, "sightline " SL_VERSION);
		return true;
	case SL_FEATURE_ARCH:
		put_string(out, recording->machine);
		return true;
	case SL_FEATURE_CPU_COUNTS:
		put_cpu_counts(out, recording);
		return true;
	case SL_FEATURE_CPU_DESC:
		put_processor(out, recording);
		return true;
	case SL_FEATURE_CPU_ID:
		return put_midr(out, recording);
	case SL_FEATURE_CMDLINE:
		put_command(out, recording->command);
		return true;
	case SL_FEATURE_EVENT_DESC:
		put_events(out, recording);
		return true;
	case SL_FEATURE_NODES:
		put_node(out, recording);
		return true;
	case SL_FEATURE_BRANCH_STACK:
		return has_branch_stacks(recording);
	case SL_FEATURE_PMU_MAPPINGS:
		put_pmus(out, recording);
		return true;
	default:
		return false;
	}
}

void sl_perf_put_build_id(struct sl_buffer *out, const char *path, const struct sl_build_id *id,
			  uint16_t cpu_mode)
{
	size_t length = strlen(path), padded = sl_round_up(length + 1, SL_PERF_NAME_ALIGN);
	struct sl_perf_build_id record = { .pid = -1, .id_size = id->size };

	padded += -sizeof(record) % 8;
	record.header = (struct perf_event_header){
		.type = SL_RECORD_BUILD_ID,
		.misc = cpu_mode | SL_PERF_BUILD_ID_HAS_SIZE,
		.size = (uint16_t)(sizeof(record) + padded),
	};
	memcpy(record.id, id->bytes, sizeof(record.id));
	sl_buffer_add(out, &record, sizeof(record));
	sl_buffer_add(out, path, length);
	sl_buffer_add(out, NULL, padded - length);
}
