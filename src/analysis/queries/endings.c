#include "analysis/queries/endings.h"

#include "analysis/cursor/ranges.h"
#include "analysis/stacks/calltree.h"
#include "arch/linux.h"
#include "arch/run.h"
#include "capture/checkpoints.h"
#include "capture/incidents.h"

/* A handler that faults again, and so on. The first few are enough. */
#define MAX_OPEN_FAULTS 4

struct sl_thread_history {
	struct sl_thread_ending latest;
	SL_VEC(struct sl_thread_ending) faults; /* Handled, and not yet over. Oldest first. */
};

static struct sl_endings *endings_of(struct sl_observer *observer)
{
	return SL_CONTAINER_OF(observer, struct sl_endings, observer);
}

static struct sl_thread_history *find_history(struct sl_endings *endings,
					      struct sl_thread_on_cpu who)
{
	if (!sl_vec_extend(&endings->threads, (size_t)who.thread + 1))
		return NULL;
	return &endings->threads.items[who.thread];
}

static struct sl_thread_ending *find_ending(struct sl_endings *endings, struct sl_thread_on_cpu who)
{
	struct sl_thread_history *history = find_history(endings, who);

	return history ? &history->latest : NULL;
}

static void free_ending(struct sl_thread_ending *ending)
{
	sl_vec_free(&ending->steps);
	sl_vec_free(&ending->stack);
}

/* Incidents */

static bool read_incidents(struct sl_endings *endings, const struct sl_capture *capture)
{
	for (; endings->facts_read < capture->facts.count; endings->facts_read++) {
		struct sl_incident incident;
		struct sl_map_entry *entry;

		if (!sl_incident_parse(&capture->facts.items[endings->facts_read], &incident))
			continue;
		entry = incident.kind == SL_INCIDENT_HANDLED
				? sl_map_insert(&endings->handled, (uint32_t)incident.tid)
				: sl_map_insert(&endings->ends, (uint32_t)incident.pid);
		if (!entry || !sl_vec_push(&endings->earlier, entry->value) ||
		    !sl_vec_push(&endings->incidents, incident))
			return false;
		entry->value = endings->incidents.count;
	}
	return true;
}

/* The first incident under @id in @map that is not known to be before @time; or NULL. */
static const struct sl_incident *first_incident(const struct sl_endings *endings,
						const struct sl_map *map, int32_t id, uint64_t time)
{
	const struct sl_map_entry *entry = sl_map_find(map, (uint32_t)id);
	const struct sl_incident *first = NULL;

	for (size_t at = entry ? entry->value : 0; at; at = endings->earlier.items[at - 1]) {
		const struct sl_incident *incident = &endings->incidents.items[at - 1];

		if (incident->time && incident->time < time)
			break;
		first = incident;
	}
	return first;
}

/* For trace whose times are not the incidents': the signal, if the thread handled only one kind. */
static uint32_t only_signal(const struct sl_endings *endings, const struct sl_thread *thread)
{
	const struct sl_map_entry *entry =
		thread ? sl_map_find(&endings->handled, (uint32_t)thread->tid) : NULL;
	const uint32_t signal = entry ? endings->incidents.items[entry->value - 1].number : 0;

	for (size_t at = entry ? entry->value : 0; at; at = endings->earlier.items[at - 1])
		if (endings->incidents.items[at - 1].number != signal)
			return 0;
	return signal;
}

/* Handled faults */

static uint64_t offset_of(const struct sl_mark *mark)
{
	return mark->address - mark->mapping.start + mark->mapping.offset;
}

static bool is_unknown(const struct sl_stack_entry *entry)
{
	return entry->function == SL_LABEL_UNKNOWN_CALLER;
}

/*
 * Whether the outer @depth entries of @later's stack are @fault's, as far as both are known. The
 * innermost need only be in the same function.
 */
static bool has_same_calls(const struct sl_thread_ending *fault,
			   const struct sl_thread_ending *later, size_t depth)
{
	for (size_t i = 1; i <= SL_MIN(depth, fault->stack.count); i++) {
		const struct sl_stack_entry *then = &fault->stack.items[fault->stack.count - i];
		const struct sl_stack_entry *now = &later->stack.items[depth - i];

		if (is_unknown(then) || is_unknown(now))
			return i > 1;
		if (then->function != now->function || (i > 1 && then->offset != now->offset))
			return false;
	}
	if (depth + 1 == fault->stack.count)
		return is_unknown(fault->stack.items);
	if (depth == fault->stack.count + 1)
		return is_unknown(later->stack.items);
	return depth == fault->stack.count;
}

/* Whether @later is inside the handler of @fault, or inside what that sent the thread to. */
static bool stands_on(const struct sl_thread_ending *later, const struct sl_thread_ending *fault)
{
	for (size_t depth = 1; depth < later->stack.count; depth++)
		if (later->stack.items[depth - 1].offset == offset_of(&fault->exception) &&
		    has_same_calls(fault, later, depth))
			return true;
	return false;
}

/* A handler that only returns leaves the thread to fault again, or to take what it has raised. */
static bool is_back_at(const struct sl_thread_ending *later, const struct sl_thread_ending *fault)
{
	return has_same_calls(fault, later, later->stack.count) &&
	       (later->exception.address == fault->exception.address ||
		later->exception.number == SL_EXCEPTION_CALL);
}

static void drop_fault(struct sl_thread_history *history)
{
	free_ending(&history->faults.items[--history->faults.count]);
}

static bool keep_fault(struct sl_thread_history *history, uint32_t signal, size_t wanted)
{
	const struct sl_thread_ending *now = &history->latest;
	const size_t steps = SL_MIN(now->steps.count, 2 * wanted);
	struct sl_thread_ending *fault;

	while (history->faults.count && !stands_on(now, sl_vec_last(&history->faults)))
		drop_fault(history);
	if (history->faults.count == MAX_OPEN_FAULTS)
		return true;
	if (!sl_vec_extend(&history->faults, history->faults.count + 1))
		return false;
	fault = sl_vec_last(&history->faults);
	*fault = (struct sl_thread_ending){ now->who, now->time, .exception = now->exception,
					    .handled = true, .signal = signal };
	if (!sl_vec_extend(&fault->steps, steps) || !sl_vec_extend(&fault->stack, now->stack.count))
		return false;
	memcpy(fault->steps.items, now->steps.items + now->steps.count - steps,
	       steps * sizeof(*now->steps.items));
	memcpy(fault->stack.items, now->stack.items, now->stack.count * sizeof(*now->stack.items));
	return true;
}

/*
 * The capture may state its faults' signals. Otherwise a fault had a handler if the thread went on
 * in user code, and elsewhere.
 */
static bool on_diverted(struct sl_observer *observer, const struct sl_capture *capture,
			const struct sl_item *item)
{
	struct sl_endings *endings = endings_of(observer);
	struct sl_thread_history *history = find_history(endings, item->who);
	const bool is_timed = item->clock <= SL_CLOCK_MODELLED;
	const struct sl_incident *handled = NULL;
	const struct sl_thread_ending *now;

	if (!history || !read_incidents(endings, capture))
		return false;
	now = &history->latest;
	if (!now->steps.count || !now->stack.count || now->exception.kind != SL_MARK_EXCEPTION)
		return true;
	if (item->thread && is_timed)
		handled = first_incident(endings, &endings->handled, item->thread->tid, now->time);
	if (handled && handled->time <= item->time)
		return keep_fault(history, handled->number, endings->wanted);
	if (!sl_ending_fault(now) || capture->signs.triggered || (int64_t)item->ranges->start < 0)
		return true;
	return keep_fault(history, is_timed ? 0 : only_signal(endings, item->thread),
			  endings->wanted);
}

/* Following the path */

static bool add_step(struct sl_thread_ending *ending, struct sl_last_step step, size_t wanted)
{
	size_t enough = 2 * wanted; /* At least every other step has an instruction. */

	if (ending->steps.count == 2 * enough) {
		memcpy(ending->steps.items, ending->steps.items + enough, enough * sizeof(step));
		ending->steps.count = enough;
	}
	return sl_vec_push(&ending->steps, step);
}

static struct sl_last_step step_of(const struct sl_range *range)
{
	struct sl_mapping code = sl_mapping_clip(sl_mapping_of_region(range->region), range->start,
						 range->start + range->size);

	return (struct sl_last_step){ code, .instructions = range->instructions };
}

static bool on_ranges(struct sl_observer *observer, const struct sl_item *item)
{
	size_t wanted = endings_of(observer)->wanted;
	struct sl_thread_history *history = find_history(endings_of(observer), item->who);
	struct sl_thread_ending *ending;

	if (!history)
		return false;
	/* The instruction that was interrupted has run after all. */
	if (history->faults.count &&
	    item->ranges->start == sl_vec_last(&history->faults)->exception.address)
		drop_fault(history);
	ending = &history->latest;
	ending->who = item->who;
	ending->time = item->end;
	ending->exception = (struct sl_mark){ 0 };
	for (size_t i = item->range_count - SL_MIN(item->range_count, wanted);
	     i < item->range_count; i++)
		if (!add_step(ending, step_of(&item->ranges[i]), wanted))
			return false;
	return true;
}

static bool on_mark(struct sl_observer *observer, const struct sl_mark *mark)
{
	struct sl_thread_ending *ending = find_ending(endings_of(observer), mark->who);
	struct sl_last_step step = { .mark = (uint16_t)mark->kind,
				     .cause = (uint16_t)mark->number };

	if (!ending)
		return false;
	if (mark->kind == SL_MARK_EXCEPTION) {
		if (!sl_ending_fault(ending))
			ending->exception = *mark;
		return true;
	}
	if (!ending->steps.count || !sl_vec_last(&ending->steps)->instructions)
		return true;
	return add_step(ending, step, endings_of(observer)->wanted);
}

static bool on_stop(struct sl_observer *observer, struct sl_thread_on_cpu who,
		    const struct sl_stack_entry *stack, size_t depth)
{
	struct sl_thread_ending *ending = find_ending(endings_of(observer), who);

	if (!ending || !sl_vec_reserve(&ending->stack, depth))
		return false;
	memcpy(ending->stack.items, stack, depth * sizeof(*stack));
	ending->stack.count = depth;
	return true;
}

/* Whether it can make its thread the one to show, however much ran later. */
static bool may_be_crash(const struct sl_incident *incident)
{
	return incident->kind != SL_INCIDENT_EXITED && incident->tid != SL_NO_THREAD;
}

/* A fault comes a little before its incident, so a checkpoint may lie between them. */
static struct sl_checkpoint choose_start(struct sl_late_start *late,
					 const struct sl_capture *capture)
{
	const struct sl_endings *endings = SL_CONTAINER_OF(late, struct sl_endings, late_start);
	const uint64_t until = endings->analysis->input->selection.until;
	uint64_t time = until ? until : SL_END_OF_TIME;
	size_t back = endings->back;
	struct sl_incident incident;

	SL_VEC_EACH(fact, &capture->facts) {
		if (sl_incident_parse(fact, &incident) && may_be_crash(&incident) &&
		    incident.time < time) {
			time = incident.time;
			back = endings->back + 1;
		}
	}
	return sl_checkpoint_before(capture, time, back);
}

void sl_endings_init(struct sl_endings *endings, struct sl_analysis *analysis, size_t instructions,
		     size_t back)
{
	analysis->late_start = &endings->late_start;
	*endings = (struct sl_endings){
		.observer = { .ran = on_ranges,
			      .mark = on_mark,
			      .stopped = on_stop,
			      .diverted = on_diverted,
			      .needs_ranges = true },
		.late_start = { choose_start },
		.analysis = analysis,
		.wanted = instructions,
		.back = back,
	};
}

const char *sl_ending_fault(const struct sl_thread_ending *ending)
{
	static const char *const names[] = {
		[SL_EXCEPTION_TRAP] = "a trap",
		[SL_EXCEPTION_INSTRUCTION_DEBUG] = "a breakpoint",
		[SL_EXCEPTION_DATA_DEBUG] = "a watchpoint",
		[SL_EXCEPTION_ALIGNMENT] = "an alignment fault",
		[SL_EXCEPTION_INSTRUCTION_FAULT] = "an instruction fault",
		[SL_EXCEPTION_DATA_FAULT] = "a data fault",
	};
	const struct sl_mark *mark = &ending->exception;

	return mark->kind == SL_MARK_EXCEPTION && mark->number < SL_COUNT(names)
		       ? names[mark->number]
		       : NULL;
}

/* Choosing a thread */

/* What speaks for a thread as the one that crashed, from the least to the most. */
enum evidence {
	NO_EVIDENCE,
	IN_HANDLER, /* Of a fault, though its process is not known to have ended badly. */
	IN_ABORT,
	AT_FAULT,
	STATED,
};

struct suspect {
	struct sl_chosen_ending shown;
	enum evidence evidence;
	const struct sl_thread_entry *thread;
};

static bool is_in_abort(const struct sl_functions *functions, const struct sl_thread_ending *ending)
{
	static const char *const names[] = { "abort", "raise", "gsignal", "runtime.raise" };

	for (size_t i = ending->stack.count - SL_MIN(ending->stack.count, 4);
	     i < ending->stack.count; i++)
		for (size_t name = 0; name < SL_COUNT(names); name++)
			if (!strcmp(functions->all.items[ending->stack.items[i].function].name,
				    names[name]))
				return true;
	return false;
}

/* NULL if the thread is not known, or was not traced. */
static const struct sl_thread_ending *ending_of(const struct sl_endings *endings,
						const struct sl_threads *threads,
						const struct sl_incident *end)
{
	SL_VEC_EACH(history, &endings->threads) {
		const struct sl_thread_entry *thread =
			&threads->all.items[history->latest.who.thread];

		if (history->latest.steps.count && thread->pid == end->pid &&
		    thread->tid == end->tid)
			return &history->latest;
	}
	return NULL;
}

/*
 * A goroutine may move to another thread between its fault and its process's @end, whose ending is
 * @fatal. After a branch to address 0 the stack is lost, and only the signal links the two.
 */
static const struct sl_thread_ending *first_fault(const struct sl_thread_history *history,
						  const struct sl_incident *end,
						  const struct sl_thread_ending *fatal)
{
	SL_VEC_EACH(fault, &history->faults)
		if (stands_on(&history->latest, fault) || is_back_at(&history->latest, fault) ||
		    (fatal && stands_on(fatal, fault)) ||
		    (!fault->exception.address && fault->signal && end))
			return fault;
	return NULL;
}

static struct suspect examine(const struct sl_endings *endings, const struct sl_analysis *analysis,
			      const struct sl_thread_history *history)
{
	const struct sl_thread_ending *latest = &history->latest, *fault;
	const struct sl_thread_entry *thread = &analysis->threads.all.items[latest->who.thread];
	const struct sl_incident *end =
		first_incident(endings, &endings->ends, thread->pid, thread->process_born);
	const uint64_t until = analysis->input->selection.until;
	enum evidence evidence = NO_EVIDENCE;

	if (end && until &&
	    (!end->time || end->time >= until || !analysis->captures.items[0]->clock.known))
		end = NULL;
	fault = first_fault(
		history, end,
		end && history->faults.count ? ending_of(endings, &analysis->threads, end) : NULL);
	if (end && (fault || (end->kind == SL_INCIDENT_KILLED && end->tid == thread->tid &&
			      sl_linux_is_crash(end->number))))
		evidence = STATED;
	else if (sl_ending_fault(latest))
		evidence = AT_FAULT;
	else if (is_in_abort(&analysis->functions, latest))
		evidence = IN_ABORT;
	else if (fault)
		evidence = IN_HANDLER;
	return (struct suspect){ { fault ? fault : latest, end }, evidence, thread };
}

static bool ended_process(const struct suspect *suspect)
{
	return suspect->shown.end && suspect->shown.end->tid == suspect->thread->tid;
}

static bool says_more(const struct suspect *a, const struct suspect *b)
{
	if (a->evidence != b->evidence)
		return a->evidence > b->evidence;
	/* As where a selection ends. The order in which they were met depends on where reading
	 * began. */
	if (a->shown.ending->time == b->shown.ending->time)
		return a->thread->born != b->thread->born ? a->thread->born < b->thread->born
							  : a->thread->tid < b->thread->tid;
	return a->evidence ? a->shown.ending->time < b->shown.ending->time
			   : a->shown.ending->time > b->shown.ending->time;
}

enum sl_status sl_endings_choose(struct sl_endings *endings, const struct sl_analysis *analysis,
				 struct sl_chosen_ending *shown, struct sl_error *err)
{
	struct suspect chosen = { 0 }, other;

	if (!read_incidents(endings, analysis->captures.items[0]))
		return sl_fail_memory(err);
	SL_VEC_EACH(history, &endings->threads) {
		if (!history->latest.steps.count)
			continue;
		other = examine(endings, analysis, history);
		if (!chosen.thread || says_more(&other, &chosen))
			chosen = other;
	}
	*shown = chosen.shown;
	SL_VEC_EACH(history, &endings->threads) {
		if (chosen.evidence || !history->latest.steps.count)
			continue;
		other = examine(endings, analysis, history);
		if (other.shown.end == chosen.shown.end && ended_process(&other))
			*shown = other.shown;
	}
	return SL_OK;
}

static uint64_t instructions_in(const struct sl_thread_ending *ending)
{
	uint64_t instructions = 0;

	SL_VEC_EACH(step, &ending->steps)
		instructions += step->instructions;
	return instructions;
}

/* A thread that a signal killed in its sleep may have last run long before. */
bool sl_endings_saw_enough(const struct sl_endings *endings, struct sl_chosen_ending shown)
{
	const struct sl_analysis *analysis = endings->analysis;
	const uint64_t until = analysis->input->selection.until;

	if (analysis->checkpoint.latest <= analysis->input->selection.from)
		return true;
	SL_VEC_EACH(incident, &endings->incidents)
		if ((may_be_crash(incident) || incident == shown.end) &&
		    incident->tid != SL_NO_THREAD && (!until || incident->time < until) &&
		    !ending_of(endings, &analysis->threads, incident))
			return false;
	return shown.ending && instructions_in(shown.ending) >= endings->wanted;
}

void sl_endings_free(struct sl_endings *endings)
{
	SL_VEC_EACH(history, &endings->threads) {
		while (history->faults.count)
			drop_fault(history);
		sl_vec_free(&history->faults);
		free_ending(&history->latest);
	}
	sl_vec_free(&endings->threads);
	sl_vec_free(&endings->incidents);
	sl_vec_free(&endings->earlier);
	sl_map_free(&endings->handled);
	sl_map_free(&endings->ends);
}
