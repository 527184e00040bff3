/* The sample records of a perf.data file. */
#include "capture/perf_reader.h"

#define WORD sizeof(uint64_t)

static size_t words_for(uint64_t fields)
{
	return (size_t)__builtin_popcountll(fields);
}

/* perf sees to it that the ID is in the same place for every event. */
uint32_t sl_perf_sample_event(const struct sl_perf_reader *reader, struct sl_cursor body)
{
	const uint64_t before_id =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	uint64_t fields = reader->layouts.items[0].sample_type;

	if (reader->layouts.count == 1 || !(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return 0;
	if (!(fields & PERF_SAMPLE_IDENTIFIER))
		sl_take(&body, words_for(fields & before_id) * WORD);
	return sl_perf_event_of_id(reader, sl_take64(&body));
}

static void skip_counts(struct sl_cursor *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? sl_take64(body) : 1;

	sl_take(body, words_for(format &
				(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)) *
			      WORD);
	sl_take_array(body, count,
		      (1 + words_for(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))) * WORD);
}

static void skip_branches(struct sl_cursor *body, uint64_t branch_sample_type)
{
	const uint64_t with_counters = SL_BIT64(19);
	uint64_t count = sl_take64(body);

	if (branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		sl_take64(body);
	sl_take_array(body, count, sizeof(struct perf_branch_entry));
	if (branch_sample_type & with_counters)
		sl_take_array(body, count, WORD);
}

/*
 * A chain is made of parts, each led by a marker for its privilege level. The part for the level
 * that was interrupted begins with the place itself, which the sample gives more precisely.
 */
static void take_chain(struct sl_cursor *body, struct sl_sample *sample, uint64_t *frames)
{
	uint64_t count = sl_take64(body);
	struct sl_cursor chain = sl_take_part(body, SL_MIN(count, SL_PERF_MAX_FRAMES) * WORD);
	const bool hit_kernel = sample->kernel_depth != 0;
	bool in_kernel = hit_kernel, first = true;
	uint32_t depth = 1;

	while (chain.left) {
		uint64_t address = sl_take64(&chain);

		if (SL_UNLIKELY(address >= (uint64_t)PERF_CONTEXT_MAX)) {
			in_kernel = address == (uint64_t)PERF_CONTEXT_KERNEL;
			continue;
		}
		if (address && (!first || in_kernel != hit_kernel)) {
			sample->kernel_depth += in_kernel && sample->kernel_depth == depth;
			frames[depth++] = address;
		}
		first = false;
	}
	sample->depth = depth;
}

static void take_user_stack(struct sl_cursor *body, const struct sl_perf_layout *layout,
			    struct sl_stack_copy *stack)
{
	uint64_t room;

	if (layout->sample_type & PERF_SAMPLE_RAW)
		sl_take(body, sl_take32(body));
	if (layout->sample_type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(body, layout->branch_sample_type);
	if (sl_take64(body) != PERF_SAMPLE_REGS_ABI_64)
		return;
	stack->registers = sl_take(body, words_for(layout->user_registers) * WORD);
	room = sl_take64(body);
	stack->bytes = sl_take(body, room);
	stack->size = room ? sl_take64(body) : 0;
	if (!body->overrun && !body->swapped && stack->size <= room)
		stack->register_mask = layout->user_registers;
}

static uint64_t take_if(struct sl_cursor *body, uint64_t present, uint64_t otherwise)
{
	return present ? sl_take64(body) : otherwise;
}

void sl_perf_read_sample(const struct sl_perf_reader *reader, const struct sl_perf_record *record,
			 struct sl_sample *sample, uint64_t *frames)
{
	const uint64_t stack_fields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	struct sl_cursor body = record->body;
	uint32_t event = sl_perf_sample_event(reader, body);
	const struct sl_perf_layout *layout = &reader->layouts.items[event];
	uint64_t fields = layout->sample_type, time;

	*sample = (struct sl_sample){ event,	 SL_NO_THREAD,	   SL_NO_THREAD,
				      SL_NO_CPU, .frames = frames, .depth = 1 };
	sample->kernel_depth =
		(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	take_if(&body, fields & PERF_SAMPLE_IDENTIFIER, 0);
	frames[0] = take_if(&body, fields & PERF_SAMPLE_IP, 0);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = sl_take_id(&body);
		sample->tid = sl_take_id(&body);
	}
	time = take_if(&body, fields & PERF_SAMPLE_TIME, 0);
	sample->time = reader->capture->timed ? time : record->ordinal;
	take_if(&body, fields & PERF_SAMPLE_ADDR, 0);
	take_if(&body, fields & PERF_SAMPLE_ID, 0);
	take_if(&body, fields & PERF_SAMPLE_STREAM_ID, 0);
	if (fields & PERF_SAMPLE_CPU) {
		sample->cpu = sl_take_id(&body);
		sl_take32(&body);
	}
	sample->period = take_if(&body, fields & PERF_SAMPLE_PERIOD,
				 layout->frequency || !layout->period ? 1 : layout->period);
	if (fields & PERF_SAMPLE_READ)
		skip_counts(&body, layout->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		take_chain(&body, sample, frames);
	if ((fields & stack_fields) == stack_fields)
		take_user_stack(&body, layout, &sample->stack);
}

struct sample_walk {
	sl_sample_visitor *visit;
	void *user;
	uint64_t frames[SL_PERF_MAX_FRAMES];
};

static enum sl_status visit_record(struct sl_perf_reader *reader, struct sl_perf_record *record,
				   void *user, struct sl_error *err)
{
	struct sample_walk *walk = user;
	struct sl_sample sample;

	if (record->type != PERF_RECORD_SAMPLE)
		return SL_OK;
	sl_perf_read_sample(reader, record, &sample, walk->frames);
	return walk->visit(walk->user, &sample, err);
}

enum sl_status sl_perf_samples(struct sl_capture *capture, sl_sample_visitor *visit, void *user,
			       struct sl_error *err)
{
	struct sample_walk walk = { .visit = visit, .user = user };

	return sl_perf_walk(capture->reader, 0, NULL, visit_record, &walk, err);
}
