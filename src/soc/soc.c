#include "soc/soc.h"

#include <stdio.h>

#include "soc/aux_model.h"
#include "soc/counters.h"
#include "soc/inject.h"
#include "soc/interconnect.h"
#include "soc/kinds.h"

/* A line that its handler does not lower must not hang the board. */
#define MAX_IRQS_AT_ONCE 64

struct sl_soc {
	const struct sl_platform *platform;
	struct sl_interconnect bus;
	FILE *log; /* May be NULL. */
	struct sl_timing *timing;
	struct sl_counters *counters;
	SL_VEC(struct sl_aux_model *) aux; /* By row of SL_AUX_KINDS. */
};

static enum sl_status build_aux(struct sl_soc *soc, const struct sl_aux_hardware *hardware,
				struct sl_error *err)
{
	struct sl_aux_model *model = calloc(1, hardware->size);

	if (!model || !sl_vec_push(&soc->aux, model)) {
		free(model);
		return sl_fail_memory(err);
	}
	model->hardware = hardware;
	return hardware->build(model, soc->platform, &soc->bus, err);
}

static enum sl_status build(struct sl_soc *soc, struct sl_error *err)
{
	for (size_t row = 0; sl_aux_hardware_kinds[row]; row++)
		SL_TRY(build_aux(soc, sl_aux_hardware_kinds[row], err));
	SL_TRY(sl_timing_new(soc->platform, &soc->timing, err));
	return sl_counters_new(soc->platform, &soc->bus, &soc->counters, err);
}

enum sl_status sl_soc_new(const struct sl_platform *platform, struct sl_soc **soc,
			  struct sl_error *err)
{
	struct sl_soc *made = calloc(1, sizeof(*made));
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	made->platform = platform;
	sl_interconnect_init(&made->bus);
	status = build(made, err);
	if (status == SL_OK)
		*soc = made;
	else
		sl_soc_free(made);
	return status;
}

void sl_soc_free(struct sl_soc *soc)
{
	if (!soc)
		return;
	SL_VEC_EACH(model, &soc->aux) {
		(*model)->hardware->release(*model);
		free(*model);
	}
	sl_vec_free(&soc->aux);
	sl_counters_free(soc->counters);
	sl_timing_free(soc->timing);
	sl_interconnect_release(&soc->bus);
	if (soc->log)
		fclose(soc->log);
	free(soc);
}

struct sl_bus *sl_soc_bus(struct sl_soc *soc)
{
	return &soc->bus.bus;
}

struct sl_timing *sl_soc_timing(struct sl_soc *soc)
{
	return soc->timing;
}

void sl_soc_enter(struct sl_soc *soc, int cpu, const struct sl_context *context, uint64_t pc,
		  uint64_t time)
{
	sl_counters_advance(soc->counters, time);
	sl_timing_enter(soc->timing, cpu, context);
	sl_counters_enter(soc->counters, cpu, context);
	SL_VEC_EACH(model, &soc->aux)
		(*model)->hardware->enter(*model, cpu, context, pc);
}

/* NULL unless a device samples the instructions of @cpu. */
static struct sl_picker *picker_of(struct sl_soc *soc, int cpu)
{
	struct sl_picker *picker = NULL;

	SL_VEC_EACH(model, &soc->aux)
		if (!picker && (*model)->hardware->picker)
			picker = (*model)->hardware->picker(*model, cpu);
	return picker;
}

const struct sl_run_timeline *sl_soc_run(struct sl_soc *soc, int cpu, struct sl_run *run,
					 struct sl_time_slot slot)
{
	struct sl_signal_tally tally;
	const bool counts = sl_counters_prepare(soc->counters, cpu, &tally);
	const struct sl_run_timeline *timeline = sl_timing_run(
		soc->timing, cpu, run, slot, counts ? &tally : NULL, picker_of(soc, cpu));

	if (counts)
		sl_counters_add(soc->counters, cpu, timeline, &tally);
	SL_VEC_EACH(model, &soc->aux)
		if ((*model)->hardware->run)
			(*model)->hardware->run(*model, cpu, timeline);
	return timeline;
}

void sl_soc_exception(struct sl_soc *soc, int cpu, enum sl_exception exception,
		      uint64_t return_address, uint64_t time)
{
	sl_counters_advance(soc->counters, time);
	sl_counters_exception(soc->counters, cpu, exception);
	SL_VEC_EACH(model, &soc->aux)
		if ((*model)->hardware->exception)
			(*model)->hardware->exception(*model, cpu, exception, return_address, time);
}

void sl_soc_advance(struct sl_soc *soc, uint64_t time)
{
	sl_counters_advance(soc->counters, time);
}

void sl_soc_lose_track(struct sl_soc *soc, int cpu)
{
	SL_VEC_EACH(model, &soc->aux)
		if ((*model)->hardware->lose_track)
			(*model)->hardware->lose_track(*model, cpu);
}

const struct sl_stream_account *sl_soc_trace_sent(const struct sl_soc *soc, int cpu)
{
	SL_VEC_EACH(model, &soc->aux)
		if ((*model)->hardware->sent)
			return (*model)->hardware->sent(*model, cpu);
	return NULL;
}

bool sl_soc_irq_pending(const struct sl_soc *soc, int cpu)
{
	return sl_interconnect_pending(&soc->bus, cpu);
}

void sl_soc_deliver_irqs(struct sl_soc *soc, int cpu)
{
	for (int i = 0; i < MAX_IRQS_AT_ONCE; i++) {
		struct sl_irq *irq = sl_interconnect_pending(&soc->bus, cpu);

		if (!irq)
			return;
		irq->handle(irq);
	}
}

bool sl_soc_is_timed(const struct sl_soc *soc)
{
	return !soc->platform->untimed;
}

uint64_t sl_soc_peek(const struct sl_soc *soc, uint64_t address, unsigned int size)
{
	return sl_interconnect_peek(&soc->bus, address, size);
}

bool sl_soc_has_register(const struct sl_soc *soc, uint64_t address)
{
	return sl_interconnect_answers(&soc->bus, address);
}

enum sl_status sl_soc_add_ram(struct sl_soc *soc, const struct sl_dma *ram, struct sl_error *err)
{
	return sl_memory_add(&soc->bus.memory, ram, err);
}

void sl_soc_set_mmu(struct sl_soc *soc, struct sl_mmu *mmu)
{
	soc->bus.memory.mmu = mmu;
}

bool sl_soc_is_counting(const struct sl_soc *soc, int cpu)
{
	return sl_counters_are_on(soc->counters, cpu);
}

bool sl_soc_line(const struct sl_soc *soc, size_t index, struct sl_wired_line *line)
{
	const struct sl_line *wired;

	if (index >= soc->bus.lines.count)
		return false;
	wired = &soc->bus.lines.items[index];
	*line = (struct sl_wired_line){ wired->number, wired->cpu, wired->model->irq };
	return true;
}

unsigned int sl_soc_lines_raised(const struct sl_soc *soc)
{
	return soc->bus.raised;
}

void sl_soc_watch(struct sl_soc *soc, sl_bus_watcher *watcher, void *context)
{
	soc->bus.watcher = watcher;
	soc->bus.watcher_context = context;
}

enum sl_status sl_soc_check_rules(const struct sl_soc *soc, struct sl_error *err)
{
	struct sl_buffer text = { 0 };

	if (!soc->bus.first_breach.breach)
		return SL_OK;
	sl_bus_access_explain(&soc->bus.first_breach, &text);
	sl_error_set(err, SL_E_SYSTEM, 0,
		     "a driver of the board broke the rule %s; please report this",
		     sl_buffer_text(&text));
	sl_buffer_free(&text);
	return SL_E_SYSTEM;
}

enum sl_status sl_soc_inject(struct sl_soc *soc, const char *faults, struct sl_error *err)
{
	return sl_inject_faults(&soc->bus, faults, err);
}

static void log_access(void *log, const struct sl_bus_access *access)
{
	sl_bus_access_log(access, log);
	fputc('\n', log);
}

enum sl_status sl_soc_log_bus(struct sl_soc *soc, const char *path, struct sl_error *err)
{
	if (soc->log)
		return sl_fail(err, SL_E_INVALID, "the bus has a log already");
	soc->log = fopen(path, "we");
	if (!soc->log)
		return sl_fail_errno(err, "cannot write %s", path);
	setvbuf(soc->log, NULL, _IOLBF, 0); /* It is wanted most after a hang. */
	sl_soc_watch(soc, log_access, soc->log);
	return SL_OK;
}
