#include "board/sched/checkpoint.h"

#include <sightline/decode.h>

#include "board/sched/drain.h"
#include "board/sched/scheduler.h"
#include "board/sched/stack.h"

/*
 * In instructions. Checkpoints are a small share of the run apart, so that a part of any trace
 * costs only its share; within limits, so that a part of a long one is quick too.
 */
#define SHORTEST_INTERVAL SL_BIT(20)
#define LONGEST_INTERVAL  SL_BIT(23)
#define SHARE_OF_RUN	  128U

static bool is_due(const struct sl_scheduler *sched)
{
	const uint64_t share = sched->instructions / SHARE_OF_RUN;

	return sched->instructions - sched->checkpointed_at >=
	       SL_MIN(SL_MAX(share, SHORTEST_INTERVAL), LONGEST_INTERVAL);
}

/* A thread's callers must be all that there is to know: no coroutine may wait, for example. */
static bool callers_say_all(const struct sl_guest_thread *thread)
{
	const struct sl_callstack *calls = thread->stack ? &thread->stack->calls : NULL;

	return calls && !calls->in_doubt && !calls->suspended->all.count &&
	       !calls->suspended->unseen && !calls->live.omitted &&
	       sl_callstack_depth(calls) < SL_MAX_CHECKPOINT_DEPTH;
}

/* The drain makes every tracer start afresh, and stack.c then reports each thread's next start. */
void sl_checkpoint_if_due(struct sl_scheduler *sched)
{
	struct sl_checkpoint checkpoint = { sched->now, sched->now };

	if (!sched->has_trace_starts || !sched->witness || !sched->witness->checkpoint ||
	    !sched->threads.count || !is_due(sched))
		return;
	sched->checkpointed_at = sched->instructions;
	SL_VEC_EACH(thread, &sched->threads)
		if (!callers_say_all(*thread))
			return;
	sl_drain_all(sched);
	SL_CPU_EACH(cpu, sched)
		checkpoint.latest = SL_MAX(checkpoint.latest, cpu->time);
	sched->checkpoints++;
	sched->witness->checkpoint(sched->witness, &checkpoint);
}

void sl_checkpoint_finish(struct sl_scheduler *sched)
{
	if (!sched->checkpoints || !sched->witness || !sched->witness->checkpoint)
		return;
	SL_CPU_EACH(cpu, sched) {
		const struct sl_stream_account *sent = sl_soc_trace_sent(sched->soc, cpu->number);

		if (sent && sent->bytes && !sent->gaps[SL_GAP_OVERFLOW])
			sched->witness->traced(sched->witness, cpu->number, cpu->trace_buffer,
					       sent);
	}
}
