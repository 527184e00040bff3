/* What a capture says of how it was made: its events, its machine and its facts. */
#include <inttypes.h>
#include <stdio.h>

#include "capture/perf/format.h"
#include "session/recorder/internal.h"

/* That of the AUX event, if there is one. */
static const struct sl_event_form *first_form(const struct sl_recorder *recorder)
{
	return recorder->options->events->items[0].forms.items;
}

/* A model runs no kernel code. Saying so keeps perf from asking for the kernel's symbols. */
static struct sl_perf_attr described(const struct sl_kernel_info *info,
				     const struct sl_evsel *evsel)
{
	struct sl_perf_attr attr = evsel->attr;

	if (info->modelled && (evsel->role == SL_ROLE_SAMPLES || sl_holds_samples(evsel)))
		attr.exclude_kernel = 1;
	if (evsel->adds_period)
		attr.sample_type |= PERF_SAMPLE_PERIOD;
	if (evsel->role == SL_ROLE_AUX && sl_aux_kind_of(evsel->pmu)->amend)
		sl_aux_kind_of(evsel->pmu)->amend(evsel->pmu, &attr);
	return attr;
}

static bool add_midrs(struct sl_recorder *recorder)
{
	struct sl_recording *recording = &recorder->recording;
	uint64_t midr;

	SL_CPUSET_EACH(cpu, &recording->online) {
		if (sl_kernel_view_number(recorder->kernel, &midr, NULL,
					  SL_PERF_CPUS "/cpu%d/" SL_PERF_MIDR, cpu) != SL_OK)
			continue;
		if (!sl_vec_extend(&recording->midrs, (size_t)cpu + 1))
			return false;
		recording->midrs.items[cpu] = (uint32_t)midr;
	}
	return true;
}

enum sl_status sl_recorder_describe(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(recorder->kernel);
	const struct sl_pmus *pmus = &recorder->target->pmus;
	struct sl_recording *recording = &recorder->recording;

	recording->board = info->modelled ? info->name : NULL;
	recording->core = info->core;
	recording->machine = info->machine;
	recording->command = recorder->target->options->command;
	recording->format_version = recorder->options->format_version;
	recording->cpu_wide = recorder->target->cpu_wide;
	recording->present = pmus->present;
	recording->online = pmus->online;
	SL_VEC_EACH(evsel, &recorder->evsels)
		if (sl_is_described(evsel))
			recording->events.items[evsel->recorded].attr = described(info, evsel);
	SL_VEC_EACH(event, &recording->events)
		sl_sample_codec_init(&event->codec, &event->attr, false);
	SL_VEC_EACH(pmu, &pmus->list)
		if (!sl_vec_push(&recording->pmus,
				 (struct sl_recorded_pmu){ pmu->name, pmu->type }))
			return sl_fail_memory(err);
	return add_midrs(recorder) ? SL_OK : sl_fail_memory(err);
}

/* From the timestamps in trace to the time of records. */
static enum sl_status add_clock(struct sl_recorder *recorder,
				const struct perf_event_mmap_page *page, struct sl_error *err)
{
	struct sl_perf_time_conv record = {
		.header = { .type = SL_RECORD_TIME_CONV, .size = sizeof(record) },
		.shift = page->time_shift,
		.mult = page->time_mult,
		.zero = page->time_zero,
		.cycles = page->time_cycles,
		.mask = page->time_mask,
		.zero_is_valid = page->cap_user_time_zero,
		.counter_is_short = page->cap_user_time_short,
	};

	return record.zero_is_valid ? sl_recorder_add(recorder, &record.header, err) : SL_OK;
}

enum sl_status sl_recorder_state(struct sl_recorder *recorder, const char *name, const char *value,
				 struct sl_error *err)
{
	return recorder->writer->ops->fact(recorder->writer, name, value, err);
}

enum sl_status sl_recorder_state_cpus(struct sl_recorder *recorder, const char *name,
				      const struct sl_cpuset *cpus, struct sl_error *err)
{
	struct sl_buffer list = { 0 };
	enum sl_status status;

	sl_cpuset_format(cpus, &list);
	status = sl_buffer_check(&list, err);
	if (status == SL_OK && list.size)
		status = sl_recorder_state(recorder, name, list.data, err);
	sl_buffer_free(&list);
	return status;
}

enum sl_status sl_recorder_state_drop(struct sl_recorder *recorder, const struct sl_cpuset *cpus,
				      struct sl_error *err)
{
	struct sl_buffer list = { 0 };
	struct sl_reason_text fact;

	if (!sl_cpuset_count(cpus))
		return SL_OK;
	sl_cpuset_format(cpus, &list);
	fact = sl_reason_fact(SL_REASON_DROPPED_CPUS, sl_buffer_text(&list));
	sl_buffer_free(&list);
	return sl_recorder_state(recorder, SL_FACT_PARTIAL, fact.text, err);
}

/* A thread that was already running on a dropped CPU may stay there, and so leave no record. */
static enum sl_status state_scope(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_target *target = recorder->target;
	struct sl_cpuset dropped = { 0 };

	if (sl_cpuset_count(&target->cpus) < sl_cpuset_count(&target->pmus.present))
		SL_TRY(sl_recorder_state_cpus(recorder, SL_FACT_CPUS, &target->cpus, err));
	if (target->starts_at_exec || sl_kernel_info(recorder->kernel)->modelled)
		return SL_OK;
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->dropped)
			sl_cpuset_add(&dropped, ring->cpu);
	return sl_recorder_state_drop(recorder, &dropped, err);
}

static enum sl_status state_versions(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_kernel_info *info = sl_kernel_info(recorder->kernel);
	char seed[24];

	if (!info->model)
		return SL_OK;
	snprintf(seed, sizeof(seed), "%" PRIu64, info->seed);
	if (info->repeatable)
		SL_TRY(sl_recorder_state(recorder, SL_FACT_SEED, seed, err));
	SL_TRY(sl_recorder_state(recorder, SL_FACT_MODEL, info->model, err));
	return sl_recorder_state(recorder, SL_FACT_QEMU, info->qemu, err);
}

enum sl_status sl_recorder_state_start(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_target_options *target = recorder->target->options;
	char pid[24];

	for (char *const *word = target->argv; word && *word; word++)
		SL_TRY(sl_recorder_state(recorder, SL_FACT_ARGUMENT, *word, err));
	snprintf(pid, sizeof(pid), "%" PRIu64, target->scope.pid);
	if (target->scope.pid)
		SL_TRY(sl_recorder_state(recorder, SL_FACT_PID, pid, err));
	SL_TRY(state_versions(recorder, err));
	SL_TRY(state_scope(recorder, err));
	if (recorder->options->snapshot)
		SL_TRY(sl_recorder_state(recorder, SL_FACT_SNAPSHOT, "", err));
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->map.aux)
			return add_clock(recorder, ring->map.control, err);
	return SL_OK;
}

enum sl_status sl_recorder_state_instructions(struct sl_recorder *recorder, struct sl_error *err)
{
	uint64_t instructions;
	char number[24];

	if (!sl_recorder_traces(recorder) ||
	    !sl_kernel_instructions(recorder->kernel, &instructions))
		return SL_OK;
	snprintf(number, sizeof(number), "%" PRIu64, instructions);
	return sl_recorder_state(recorder, SL_FACT_INSTRUCTIONS, number, err);
}

/* Those in scope, less the ones that had to be dropped. */
static struct sl_cpuset traced_cpus(const struct sl_recorder *recorder)
{
	struct sl_cpuset cpus = { 0 };

	SL_CPUSET_EACH(cpu, &recorder->aux_cpus)
		if (sl_cpuset_has(&recorder->target->cpus, cpu))
			sl_cpuset_add(&cpus, cpu);
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->dropped)
			sl_cpuset_remove(&cpus, ring->cpu);
	return cpus;
}

enum sl_status sl_recorder_describe_aux(struct sl_recorder *recorder, struct sl_error *err)
{
	const struct sl_cpuset cpus = traced_cpus(recorder);
	struct sl_buffer record = { 0 };
	enum sl_status status = recorder->aux_kind->describe(
		first_form(recorder), &cpus, recorder->options->snapshot, &record, err);

	if (status == SL_OK)
		status = sl_recorder_add(recorder, (const void *)record.data, err);
	sl_buffer_free(&record);
	return status;
}
