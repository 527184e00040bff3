#include "analysis/cursor/tape.h"

struct sl_taped {
	enum {
		STRIDES,
		EVENT,
		END_OF_CHUNK
	} kind;
	struct sl_trace_context context; /* Strides have only its stream. */
	union {
		struct sl_stride_batch batch;
		struct sl_trace_event event;
	};
};

static enum sl_status add(struct sl_tape *tape, struct sl_taped entry)
{
	return sl_vec_push(&tape->entries, entry) ? SL_OK : SL_E_MEMORY;
}

enum sl_status sl_tape_add_strides(struct sl_tape *tape, uint32_t stream,
				   const struct sl_stride_batch *batch)
{
	if (!sl_vec_reserve(&tape->strides, tape->strides.count + batch->count))
		return SL_E_MEMORY;
	memcpy(tape->strides.items + tape->strides.count, batch->strides,
	       batch->count * sizeof(*batch->strides));
	tape->strides.count += batch->count;
	return add(tape, (struct sl_taped){ STRIDES, .context.stream = stream, .batch = *batch });
}

enum sl_status sl_tape_add_event(struct sl_tape *tape, const struct sl_trace_event *event)
{
	return add(tape, (struct sl_taped){ EVENT, *event->context, .event = *event });
}

enum sl_status sl_tape_end_chunk(struct sl_tape *tape)
{
	return add(tape, (struct sl_taped){ .kind = END_OF_CHUNK });
}

enum sl_status sl_tape_play_chunk(struct sl_tape *tape, sl_stride_visitor *on_strides,
				  sl_trace_event_visitor *on_event, void *user)
{
	for (;;) {
		struct sl_taped *entry = &tape->entries.items[tape->played++];

		if (entry->kind == END_OF_CHUNK)
			return SL_OK;
		if (entry->kind == EVENT) {
			entry->event.context = &entry->context;
			SL_TRY(on_event(user, &entry->event));
		} else {
			entry->batch.strides = tape->strides.items + tape->strides_played;
			tape->strides_played += entry->batch.count;
			SL_TRY(on_strides(user, entry->context.stream, &entry->batch));
		}
	}
}

void sl_tape_erase(struct sl_tape *tape)
{
	tape->entries.count = tape->strides.count = tape->played = tape->strides_played = 0;
}

void sl_tape_free(struct sl_tape *tape)
{
	sl_vec_free(&tape->entries);
	sl_vec_free(&tape->strides);
}
