#include "capture/spe_samples.h"

#include "base/search.h"

#define CONTEXTS (SL_BIT(SL_SPE_CONTEXT_EL1) | SL_BIT(SL_SPE_CONTEXT_EL2))

static enum sl_status add_event(struct sl_capture *capture, const char *name, struct sl_error *err)
{
	if (!sl_vec_push(&capture->events, (struct sl_capture_event){ 0 }))
		return sl_fail_memory(err);
	return sl_capture_set_text(&sl_vec_last(&capture->events)->name, name, SIZE_MAX, err);
}

enum sl_status sl_spe_add_events(struct sl_capture *capture, size_t event, uint64_t period,
				 struct sl_error *err)
{
	/* As perf names them, in the order of their bits. */
	static const char *const misses[] = { "l1d-miss", "tlb-miss", "branch-miss", "llc-miss",
					      "remote-access" };

	capture->spe.event = (uint32_t)SL_MIN(event, capture->events.count);
	capture->spe.blank = (struct sl_sample){ .period = SL_MAX(period, 1),
						 .event = capture->spe.event,
						 .depth = 1 };
	if (event >= capture->events.count)
		SL_TRY(add_event(capture, "arm_spe", err));
	capture->spe.first_miss = (uint32_t)capture->events.count;
	for (size_t i = 0; i < SL_COUNT(misses); i++)
		SL_TRY(add_event(capture, misses[i], err));
	return SL_OK;
}

/*
 * Steps @span past its first record, and returns the piece of that; NULL if it has none. Spans end
 * where records do, so what follows in the piece can be looked at and changes nothing.
 */
static inline __attribute__((always_inline)) const struct sl_spe_piece *
take_record(const struct sl_capture *capture, struct sl_record_span *span, uint32_t wanted,
	    struct sl_spe_record *record)
{
	const struct sl_spe_piece *piece =
		&capture->spe.pieces.items[SL_GET(SL_SPE_POSITION_PIECE, span->start)];
	struct sl_spe_stream stream = { piece->bytes.data, span->start & SL_SPE_POSITION_OFFSET,
					.size = piece->bytes.size };
	const bool found = span->start < span->end &&
			   sl_spe_next_shaped(capture->spe.shapes, &stream, wanted, record);

	span->start = (span->start & ~SL_SPE_POSITION_OFFSET) | stream.at;
	return found ? piece : NULL;
}

/* Linux keeps the thread's ID in the context register of its own level, if it is built to. */
static int32_t tid_of(const struct sl_capture *capture, const struct sl_spe_piece *piece,
		      const struct sl_spe_record *record, uint64_t time)
{
	const sl_switches *switches;
	size_t before;

	if (record->kinds & CONTEXTS)
		return (int32_t)record->values[__builtin_ctz(record->kinds & CONTEXTS)];
	if (piece->cpu == SL_NO_CPU || !sl_spe_is_dated(capture, record))
		return piece->tid;
	switches = sl_system_switches(&capture->system, piece->cpu);
	before = sl_vec_count_up_to(switches, time, time);
	return before ? switches->items[before - 1].tid : piece->tid;
}

/* A bare dump has one memory, numbered 0, for all threads and levels. */
static int32_t pid_of(const struct sl_capture *capture, int32_t tid, uint64_t time)
{
	const struct sl_thread *thread = sl_system_thread(&capture->system, tid, time);

	if (thread)
		return thread->process->pid;
	return capture->bare && tid != SL_NO_THREAD ? 0 : tid;
}

static uint64_t fields_of(const struct sl_spe_record *record)
{
	return PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
	       PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT_STRUCT |
	       (sl_spe_has(record, SL_SPE_ADDRESS) ? PERF_SAMPLE_ADDR : 0) |
	       (sl_spe_has(record, SL_SPE_PHYSICAL_ADDRESS) ? PERF_SAMPLE_PHYS_ADDR : 0) |
	       (sl_spe_has(record, SL_SPE_LOAD_OR_STORE) ? PERF_SAMPLE_DATA_SRC : 0);
}

/* A core also samples branches on a wrong path. */
static bool is_taken_branch(const struct sl_spe_record *record)
{
	return sl_spe_has(record, SL_SPE_TARGET) &&
	       (sl_spe_value(record, SL_SPE_EVENTS) & (SL_SPE_RETIRED | SL_SPE_NOT_TAKEN)) ==
		       SL_SPE_RETIRED;
}

static void add_branch_stack(const struct sl_spe_record *record, struct sl_sample *sample,
			     uint64_t *entry)
{
	entry[0] = sample->ip;
	entry[1] = sl_spe_virtual_address(record->values[SL_SPE_TARGET]);
	entry[2] = sample->spe_events & SL_SPE_MISPREDICTED ? SL_BRANCH_MISPREDICTED
							    : SL_BRANCH_PREDICTED;
	sample->branches = (struct sl_branch_stack){ entry, .count = 1 };
	sample->fields |= PERF_SAMPLE_BRANCH_STACK;
}

void sl_spe_make_sample(const struct sl_capture *capture, const struct sl_spe_piece *piece,
			const struct sl_spe_record *record, struct sl_sample *sample,
			uint64_t *frames)
{
	const uint64_t pc = record->values[SL_SPE_PC],
		       time = sl_spe_time_of(capture, piece, record);
	const int32_t tid = tid_of(capture, piece, record, time);

	frames[0] = sl_spe_virtual_address(pc);
	*sample = capture->spe.blank;
	sample->fields = fields_of(record);
	sample->pid = pid_of(capture, tid, time);
	sample->tid = tid;
	sample->cpu = piece->cpu;
	sample->time = time;
	sample->ip = frames[0];
	sample->address = sl_spe_virtual_address(sl_spe_value(record, SL_SPE_ADDRESS));
	sample->physical_address =
		sl_spe_value(record, SL_SPE_PHYSICAL_ADDRESS) & SL_SPE_ADDRESS_BITS;
	sample->data_source = sl_spe_data_source(record, piece->midr);
	sample->latency = sl_spe_value(record, SL_SPE_TOTAL_LATENCY);
	sample->latency2 = (uint16_t)sl_spe_value(record, SL_SPE_ISSUE_LATENCY);
	sample->latency3 = (uint16_t)sl_spe_value(record, SL_SPE_TRANSLATION_LATENCY);
	sample->frames = frames;
	sample->kernel_depth = pc & SL_SPE_EL && !capture->bare;
	sample->spe_events = sl_spe_value(record, SL_SPE_EVENTS);
	if (is_taken_branch(record))
		add_branch_stack(record, sample, frames + 1);
}

bool sl_spe_read_sample(const struct sl_capture *capture, struct sl_record_span *span,
			struct sl_sample *sample, uint64_t *frames)
{
	struct sl_spe_record record;
	const struct sl_spe_piece *piece = take_record(capture, span, UINT32_MAX, &record);

	if (piece)
		sl_spe_make_sample(capture, piece, &record, sample, frames);
	return piece != NULL;
}

bool sl_spe_skip_sample(const struct sl_capture *capture, struct sl_record_span *span,
			uint64_t *time)
{
	struct sl_spe_record record;
	const struct sl_spe_piece *piece =
		take_record(capture, span, SL_BIT(SL_SPE_TIMESTAMP), &record);

	if (piece)
		*time = sl_spe_time_of(capture, piece, &record);
	return piece != NULL;
}
