/* An APC capture's XML files: what was recorded, on which CPUs, and what each counter means. */
#include "capture/apc/writer.h"

#include <ctype.h>

#include "base/parse.h"
#include "base/text.h"

static void put_attribute(struct sl_buffer *out, const char *name, const char *value)
{
	sl_buffer_printf(out, " %s=\"", name);
	sl_text_markup(out, value);
	sl_buffer_printf(out, "\"");
}

/* The key makes it unique, even for an event that was asked for twice. */
static void put_counter_name(struct sl_buffer *out, const char *attribute,
			     const struct sl_apc_writer *self,
			     const struct sl_recorded_event *event)
{
	sl_buffer_printf(out, " %s=\"Sightline_", attribute);
	for (const char *c = event->name; *c; c++)
		sl_buffer_add(out, isascii(*c) && isalnum(*c) ? c : "_", 1);
	sl_buffer_printf(out, "_%u\"", sl_apc_key(self->recording, event));
}

static void put_command(struct sl_buffer *out, char *const *words)
{
	sl_buffer_printf(out, " " SL_APC_COMMAND "=\"sightline");
	for (; *words; words++) {
		sl_buffer_printf(out, " ");
		sl_text_markup(out, *words);
	}
	sl_buffer_printf(out, "\"");
}

static void put_target(struct sl_buffer *out, const struct sl_apc_writer *self)
{
	const struct sl_recording *recording = self->recording;

	sl_buffer_printf(out, "  <target");
	put_attribute(out, "name", recording->board ? recording->board : recording->machine);
	sl_buffer_printf(out,
			 " sample_rate=\"0\" cores=\"%zu\" cpuid=\"%#x\" os=\"linux\""
			 " local_capture=\"yes\" supports_live=\"no\"",
			 self->cpus.count, sl_apc_cpu_id(recording, 0));
	put_attribute(out, SL_APC_MACHINE, recording->machine);
	if (recording->board) {
		put_attribute(out, SL_APC_BOARD, recording->board);
		put_attribute(out, SL_APC_CORE, recording->core ? recording->core : "");
	}
	if (recording->command)
		put_command(out, recording->command);
	put_attribute(out, SL_APC_FINISHED, "0");
	sl_buffer_printf(out, " />\n");
}

static void put_counter(struct sl_buffer *out, const struct sl_apc_writer *self,
			const struct sl_recorded_event *event)
{
	sl_buffer_printf(out, "    <counter key=\"%#x\"", sl_apc_key(self->recording, event));
	put_counter_name(out, "type", self, event);
	sl_buffer_printf(out, " event=\"0x%llx\"", (unsigned long long)event->attr.config);
	if (!event->attr.freq)
		sl_buffer_printf(out, " count=\"%llu\"",
				 (unsigned long long)event->attr.sample_period);
	put_attribute(out, "name", event->name);
	sl_buffer_printf(out, " />\n");
}

static void put_captured(struct sl_buffer *out, const struct sl_apc_writer *self)
{
	const bool has_stacks =
		self->recording->events.items[0].attr.sample_type & PERF_SAMPLE_CALLCHAIN;

	sl_buffer_printf(out, "<captured version=\"1\" protocol=\"%u\"", self->protocol);
	if (self->protocol >= SL_APC_FIRST_PERF_PROTOCOL)
		sl_buffer_printf(out, " type=\"Perf\" backtrace_processing=\"%s\"",
				 has_stacks ? "perf" : "none");
	sl_buffer_printf(out, " product_tag=\"sightline " SL_VERSION "\" created=\"%llu\">\n",
			 (unsigned long long)(self->started.real / SL_SECOND));
	put_target(out, self);
	sl_buffer_printf(out, "  <counters>\n");
	SL_VEC_EACH(event, &self->recording->events)
		if (sl_apc_is_counter(event))
			put_counter(out, self, event);
	sl_buffer_printf(out, "  </counters>\n</captured>\n");
}

/* CPUs of one kind form a cluster, which is numbered after the first of them. */
static int cluster_of(const struct sl_recording *recording, int cpu)
{
	SL_CPUSET_EACH(first, &recording->present)
		if (sl_apc_cpu_id(recording, first) == sl_apc_cpu_id(recording, cpu))
			return first;
	return cpu;
}

static void put_counters(struct sl_buffer *out, const struct sl_apc_writer *self)
{
	const struct sl_recording *recording = self->recording;

	sl_buffer_printf(out, "<counters supports-multiple-ebs=\"yes\">\n");
	SL_VEC_EACH(event, &recording->events) {
		if (!sl_apc_is_counter(event))
			continue;
		sl_buffer_printf(out, "  <counter");
		put_counter_name(out, "name", self, event);
		sl_buffer_printf(out, " />\n");
	}
	SL_CPUSET_EACH(cpu, &recording->present)
		if (cluster_of(recording, cpu) == cpu)
			sl_buffer_printf(out, "  <cluster id=\"%d\" name=\"Other\" />\n", cpu);
	SL_CPUSET_EACH(cpu, &recording->present)
		sl_buffer_printf(out, "  <cpu id=\"%d\" cluster=\"%d\" />\n", cpu,
				 cluster_of(recording, cpu));
	sl_buffer_printf(out, "</counters>\n");
}

static void put_events(struct sl_buffer *out, const struct sl_apc_writer *self)
{
	const char *description =
		self->recording->core
			? "From a virtual board: cycles, time and cache events are modelled"
			: "Sampled through perf_event_open";

	sl_buffer_printf(out, "<events>\n  <category name=\"Sightline\" per_cpu=\"yes\""
			      " supports_event_based_sampling=\"yes\">\n");
	SL_VEC_EACH(event, &self->recording->events) {
		if (!sl_apc_is_counter(event))
			continue;
		sl_buffer_printf(out, "    <event");
		put_counter_name(out, "counter", self, event);
		put_attribute(out, "title", "Sightline");
		put_attribute(out, "name", event->name);
		put_attribute(out, "description", description);
		sl_buffer_printf(out, " />\n");
	}
	sl_buffer_printf(out, "  </category>\n</events>\n");
}

const struct sl_apc_xml_file sl_apc_xml_files[SL_APC_XML_FILES] = {
	{ SL_APC_DESCRIPTION, put_captured },
	{ "counters.xml", put_counters },
	{ "events.xml", put_events },
};
