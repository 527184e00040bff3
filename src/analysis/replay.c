/*
 * Decodes a capture's trace a little at a time, and gives it to the follower in the order of time.
 * Sinks fill side by side, so each has a decoder of its own, and the one that is behind goes next.
 */
#include "analysis/attribution.h"
#include "analysis/follower.h"
#include "analysis/lanes.h"
#include "analysis/sinks.h"
#include "analysis/stacks.h"
#include "arch/etm4.h"

#define BITE	    (4 * SL_KIB) /* Of trace. What comes out of it stays in the cache. */
#define MAX_WAITING (1U << 20)	 /* Ranges and events, in all lanes. */

#define UNUSED_EVENTS                                                                   \
	(SL_BIT(SL_TRACE_HANDLER) | SL_BIT(SL_TRACE_CYCLES) | SL_BIT(SL_TRACE_SIGNAL) | \
	 SL_BIT(SL_TRACE_TRANSACTION) | SL_BIT(SL_TRACE_INSTRUMENTATION))

/* One sink's fragments. */
struct source {
	struct sl_decoder *decoder;
	sl_piece_list pieces;
	size_t piece, offset; /* What is to be fed next. */
	uint64_t reached;     /* Nothing still to come from it is earlier. */
};

/* Who a stream's trace belongs to. A break comes before the context that says whose it is. */
struct tenant {
	struct sl_runner runner;
	struct source *source; /* That it has come from in the current fragment; else NULL. */
	bool has_run;	       /* In that fragment, and since the last gap. */
	bool has_debt;
	struct sl_trace_event debt; /* For whoever runs next. */
	bool sent;		    /* It has ever sent anything. */
};

struct replay {
	struct sl_attribution attribution;
	struct sl_capture *capture;
	struct sl_stacks *stacks;
	const struct sl_selection *selection;
	sl_piece_list by_sink[SL_MAX_PIECE_LISTS];
	SL_VEC(struct source) sources;
	struct source *feeding; /* NULL until the first is. */
	struct sl_lane *lanes;	/* These two are by stream. */
	struct tenant *tenants;
	size_t streams;
	bool stamped;	       /* A timestamp has been seen. */
	uint64_t start, clock; /* Of the first stretch; and the end of the latest. */
	struct sl_follower follower;
};

static struct replay *replay_of(void *user)
{
	return SL_CONTAINER_OF(user, struct replay, attribution);
}

/* From the decoders to the lanes */

static enum sl_status on_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				size_t count)
{
	struct replay *replay = replay_of(user);
	struct tenant *tenant = &replay->tenants[stream];
	struct sl_lane *lane = &replay->lanes[stream];

	if (!replay->feeding)
		return SL_E_STOPPED;
	if (tenant->has_debt && !sl_lane_add_event(lane, &tenant->runner, tenant->debt))
		return SL_E_MEMORY;
	tenant->has_debt = false;
	tenant->has_run = true;
	return sl_lane_add_ranges(lane, &tenant->runner, ranges, count) ? SL_OK : SL_E_MEMORY;
}

static void owe(struct tenant *tenant, enum sl_trace_event_kind kind, uint32_t number)
{
	if (!tenant->has_debt || tenant->debt.kind == SL_TRACE_BREAK)
		tenant->debt = (struct sl_trace_event){ .kind = kind, .number = number };
	tenant->has_debt = true;
}

/* A gap is marked once, and takes their stacks from the threads on both sides of it. */
static bool add_gap(struct tenant *tenant, struct sl_lane *lane, const struct sl_trace_event *gap)
{
	bool marked = tenant->has_run;

	if (marked && !sl_lane_add_event(lane, &tenant->runner, *gap))
		return false;
	owe(tenant, marked ? SL_TRACE_UNKNOWN_PATH : SL_TRACE_GAP, gap->number);
	tenant->has_run = false;
	sl_lane_break(lane);
	return true;
}

static void stamp(struct replay *replay, struct sl_lane *lane, uint64_t timestamp)
{
	const struct sl_trace_clock *clock = &replay->capture->clock;
	uint64_t time = clock->known ? sl_trace_clock_time(clock, timestamp) : timestamp;

	if (!timestamp) /* The timestamp source is not running. */
		return;
	replay->stamped = true;
	replay->feeding->reached = SL_MAX(replay->feeding->reached, time);
	sl_lane_stamp(lane, SL_MIN(time, INT64_MAX));
}

static bool find_tenant(struct replay *replay, const struct sl_trace_context *context)
{
	struct tenant *tenant = &replay->tenants[context->stream];
	struct sl_thread *thread = sl_attribution_thread(&replay->attribution, context);

	tenant->source = replay->feeding;
	if (tenant->sent && tenant->runner.thread == thread)
		return true;
	tenant->sent = replay->lanes[context->stream].sealed = true;
	return sl_stacks_runner(replay->stacks, thread,
				replay->capture->tracers.items[context->stream].cpu,
				&tenant->runner);
}

static enum sl_status on_event(void *user, const struct sl_trace_event *event)
{
	struct replay *replay = replay_of(user);
	struct tenant *tenant = &replay->tenants[event->context->stream];
	struct sl_lane *lane = &replay->lanes[event->context->stream];
	bool added;

	if (!replay->feeding)
		return SL_E_STOPPED;
	added = find_tenant(replay, event->context);
	if (event->kind == SL_TRACE_TIMESTAMP) {
		stamp(replay, lane, event->value);
	} else if (event->kind == SL_TRACE_BREAK) {
		owe(tenant, SL_TRACE_BREAK, 0);
		sl_lane_break(lane);
	} else if (event->kind == SL_TRACE_GAP && event->number != SL_GAP_NO_IMAGE) {
		added = added && add_gap(tenant, lane, event);
	} else if (event->kind != SL_TRACE_CONTEXT) {
		added = added && sl_lane_add_event(lane, &tenant->runner, *event);
	}
	return added ? SL_OK : SL_E_MEMORY;
}

/* From the lanes to the follower */

static bool is_selected(const struct replay *replay, const struct sl_stretch *stretch)
{
	return sl_selects(replay->selection, stretch->runner.thread, stretch->runner.cpu,
			  stretch->start);
}

/* Follows the ranges of @rest that start before @time, and leaves the others in it. */
static void follow_until(struct replay *replay, struct sl_stretch *rest, uint64_t time)
{
	struct sl_stretch head = { .runner = rest->runner, .start = rest->start, .end = time };
	double share;

	if (!rest->count || time <= rest->start || time >= rest->end)
		return;
	share = (double)(time - rest->start) / (double)(rest->end - rest->start);
	for (head.ranges = rest->ranges;
	     head.count < rest->count &&
	     (!head.count || (double)head.instructions < share * (double)rest->instructions);
	     head.count++)
		head.instructions += head.ranges[head.count].instructions;
	sl_follow_stretch(&replay->follower, &head, is_selected(replay, &head));
	rest->start = time;
	rest->ranges += head.count;
	rest->count -= head.count;
	rest->instructions -= head.instructions;
}

static void follow(struct replay *replay, const struct sl_lane_item *item)
{
	struct sl_stretch rest = item->stretch;

	if (!rest.count) {
		sl_follow_event(&replay->follower, &rest.runner, rest.start, &item->event,
				is_selected(replay, &rest));
		return;
	}
	replay->start = SL_MIN(replay->start, rest.start);
	replay->clock = SL_MAX(replay->clock, rest.end);
	follow_until(replay, &rest, replay->selection->from);
	follow_until(replay, &rest, replay->selection->until);
	if (rest.count)
		sl_follow_stretch(&replay->follower, &rest, is_selected(replay, &rest));
}

static bool is_dry(const struct source *source)
{
	return source->piece == source->pieces.count;
}

static bool has_timestamps(const struct replay *replay, size_t stream)
{
	const struct sl_trace_source *source = &replay->capture->tracers.items[stream].source;

	return source->protocol > SL_PROTOCOL_ETE || source->config & SL_TRCCONFIGR_TS;
}

/* With no timestamps at all, the lanes share one clock, so they keep the order of their arrival. */
static void estimate(struct replay *replay, size_t stream)
{
	struct source *source = replay->tenants[stream].source;
	struct sl_lane *lane = &replay->lanes[stream];
	uint64_t earliest = 0;

	if (!source || lane->timed == lane->items.count)
		return;
	if (!lane->running)
		earliest = source->reached;
	sl_lane_estimate(lane, earliest);
	if (!replay->stamped)
		source->reached = SL_MAX(source->reached, lane->clock);
}

static void release(struct replay *replay)
{
	uint64_t horizon = UINT64_MAX;
	const struct sl_lane_item *item;
	size_t waiting = 0;

	for (size_t i = 0; i < replay->streams; i++)
		waiting += replay->lanes[i].ranges.count + replay->lanes[i].items.count;
	for (size_t i = 0; i < replay->streams; i++) {
		if (waiting > MAX_WAITING || !has_timestamps(replay, i))
			estimate(replay, i);
		horizon = SL_MIN(horizon, sl_lane_horizon(&replay->lanes[i]));
	}
	SL_VEC_EACH(source, &replay->sources)
		if (source != replay->feeding && !is_dry(source) && waiting <= MAX_WAITING)
			horizon = SL_MIN(horizon, source->reached);
	if (replay->sources.count > 1 && !is_dry(replay->feeding) && waiting <= MAX_WAITING)
		horizon = SL_MIN(horizon, replay->feeding->reached);
	while ((item = sl_lanes_take(replay->lanes, replay->streams, horizon)))
		follow(replay, item);
	for (size_t i = 0; i < replay->streams; i++)
		sl_lane_compact(&replay->lanes[i]);
}

/* Feeding */

/* The fragment that is being fed, or else is next. */
static const struct sl_fragment *next_fragment(const struct replay *replay,
					       const struct source *source)
{
	return &replay->capture->fragments.items[source->pieces.items[source->piece].tag];
}

static void open_fragment(struct replay *replay, struct source *source)
{
	const struct sl_capture *capture = replay->capture;

	if (replay->stamped)
		return;
	source->reached = SL_MAX(source->reached, replay->clock);
	if (capture->timed && capture->clock.known)
		source->reached = SL_MAX(source->reached,
					 SL_MIN(next_fragment(replay, source)->after, INT64_MAX));
}

static enum sl_status close_fragment(struct replay *replay, struct source *source,
				     struct sl_error *err)
{
	SL_TRY(sl_decoder_finish(source->decoder, err));
	for (size_t i = 0; i < replay->streams; i++) {
		struct tenant *tenant = &replay->tenants[i];

		if (tenant->source != source)
			continue;
		estimate(replay, i);
		sl_lane_break(&replay->lanes[i]);
		owe(tenant, SL_TRACE_BREAK, 0);
		tenant->source = NULL;
		tenant->has_run = false;
	}
	return SL_OK;
}

static enum sl_status feed(struct replay *replay, struct source *source, size_t *fed,
			   struct sl_error *err)
{
	struct sl_trace_piece bite = source->pieces.items[source->piece];
	size_t whole = bite.size;

	if (source->offset) /* An empty piece has no data to point into. */
		bite.data = (const uint8_t *)bite.data + source->offset;
	bite.size = *fed = SL_MIN(whole - source->offset, BITE);
	bite.continues |= source->offset > 0;
	if (!bite.continues)
		open_fragment(replay, source);
	replay->feeding = source;
	SL_TRY(sl_decoder_feed(source->decoder, &bite, 1, sizeof(bite), err));
	source->offset += bite.size;
	if (source->offset < whole)
		return SL_OK;
	source->offset = 0;
	source->piece++;
	if (!is_dry(source) && source->pieces.items[source->piece].continues)
		return SL_OK;
	return close_fragment(replay, source, err);
}

/* With no timestamps to go by, fragments go in the order of their ends. */
static uint64_t standing(const struct replay *replay, const struct source *source)
{
	return replay->stamped ? source->reached : next_fragment(replay, source)->time;
}

static struct source *furthest_behind(struct replay *replay)
{
	struct source *chosen = NULL;

	SL_VEC_EACH(source, &replay->sources)
		if (!is_dry(source) &&
		    (!chosen || standing(replay, source) < standing(replay, chosen)))
			chosen = source;
	return chosen;
}

/*
 * A decoder that is fed knows of 32-bit code only from an earlier run. The first thing that a run
 * gives out comes after it has looked, so it is stopped there. Virtual boards have no such code.
 */
static enum sl_status look_for_32_bit_code(struct replay *replay, struct sl_error *err)
{
	SL_VEC_EACH(source, &replay->sources) {
		enum sl_status status =
			sl_decoder_run(source->decoder, source->pieces.items, source->pieces.count,
				       sizeof(*source->pieces.items), err);

		if (status != SL_E_STOPPED)
			SL_TRY(status);
		sl_decoder_reset(source->decoder);
	}
	return SL_OK;
}

static enum sl_status play(struct replay *replay, const struct sl_input *input,
			   struct sl_error *err)
{
	uint64_t done = 0, total = 0;
	struct source *source;

	SL_VEC_EACH(piece, &replay->capture->pieces)
		total += piece->size;
	if (!replay->capture->origin.board)
		SL_TRY(look_for_32_bit_code(replay, err));
	while ((source = furthest_behind(replay))) {
		size_t fed = 0;

		SL_TRY(feed(replay, source, &fed, err));
		SL_TRY(sl_attribution_check(&replay->attribution, err));
		release(replay);
		if (input->on_progress && done / SL_MIB != (done + fed) / SL_MIB)
			input->on_progress(input->progress_context, done, total);
		done += fed;
	}
	SL_VEC_EACH(each, &replay->sources)
		SL_TRY(sl_account_add_decoder(&replay->stacks->account, replay->capture,
					      each->decoder, err));
	return SL_OK;
}

/* Setting up */

static enum sl_status add_sources(struct replay *replay, const struct sl_decoder_options *options,
				  struct sl_error *err)
{
	SL_TRY(sl_sort_by_sink(replay->capture, replay->by_sink, err));
	for (size_t i = 0; i < SL_MAX_PIECE_LISTS; i++) {
		if (!replay->by_sink[i].count)
			continue;
		if (!sl_vec_push(&replay->sources, (struct source){ .pieces = replay->by_sink[i] }))
			return sl_fail_memory(err);
		SL_TRY(sl_decoder_new(options, &sl_vec_last(&replay->sources)->decoder, err));
	}
	return SL_OK;
}

static enum sl_status set_up(struct replay *replay, const struct sl_input *input,
			     struct sl_error *err)
{
	struct sl_decoder_options options = { .on_ranges = on_ranges,
					      .on_event = on_event,
					      .ignored_events = UNUSED_EVENTS };

	replay->streams = replay->capture->tracers.count;
	replay->lanes = calloc(replay->streams + 1, sizeof(*replay->lanes));
	replay->tenants = calloc(replay->streams + 1, sizeof(*replay->tenants));
	if (!replay->lanes || !replay->tenants)
		return sl_fail_memory(err);
	SL_TRY(sl_attribution_start(&replay->attribution, replay->capture, input, &options, err));
	return add_sources(replay, &options, err);
}

static enum sl_clock clock_of(const struct replay *replay)
{
	if (!replay->stamped)
		return SL_CLOCK_ESTIMATED;
	if (!replay->capture->clock.known)
		return SL_CLOCK_TICKS;
	return replay->capture->origin.board ? SL_CLOCK_MODELLED : SL_CLOCK_MEASURED;
}

static void free_replay(struct replay *replay)
{
	SL_VEC_EACH(source, &replay->sources)
		sl_decoder_free(source->decoder);
	for (size_t i = 0; i < SL_MAX_PIECE_LISTS; i++)
		sl_vec_free(&replay->by_sink[i]);
	for (size_t i = 0; replay->lanes && i < replay->streams; i++)
		sl_lane_free(&replay->lanes[i]);
	sl_vec_free(&replay->sources);
	sl_attribution_free(&replay->attribution);
	free(replay->lanes);
	free(replay->tenants);
	free(replay);
}

enum sl_status sl_stacks_add_trace(struct sl_stacks *stacks, struct sl_capture *capture,
				   const struct sl_input *input, struct sl_error *err)
{
	/* What is not selected is still followed, for the stacks of what is. */
	const struct sl_input everything = { .read = input->read, .log = input->log };
	struct replay *replay = calloc(1, sizeof(*replay));
	enum sl_status status;

	if (!replay)
		return sl_fail_memory(err);
	replay->capture = capture;
	replay->stacks = stacks;
	replay->selection = &input->selection;
	replay->start = UINT64_MAX;
	sl_follower_init(&replay->follower, &stacks->tree, stacks->observers, capture);
	status = set_up(replay, &everything, err);
	if (status == SL_OK)
		status = play(replay, input, err);
	if (input->on_progress)
		input->on_progress(input->progress_context, 1, 1);
	if (!sl_follower_finish(&replay->follower) || status == SL_E_MEMORY)
		status = sl_fail_memory(err);
	sl_stacks_add_time(stacks, clock_of(replay), replay->start, replay->clock);
	free_replay(replay);
	return status;
}
