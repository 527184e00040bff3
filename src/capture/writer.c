#include "capture/writer.h"

void sl_recording_free(struct sl_recording *recording)
{
	SL_VEC_EACH(event, &recording->events)
		sl_vec_free(&event->ids);
	sl_vec_free(&recording->events);
	sl_vec_free(&recording->pmus);
	sl_vec_free(&recording->midrs);
}

enum sl_status sl_record_make(struct sl_buffer *out, const void *head, size_t head_size,
			      struct iovec tail, const struct sl_record_trailer *trailer,
			      struct sl_error *err)
{
	sl_buffer_clear(out);
	sl_buffer_add(out, head, head_size);
	sl_buffer_add(out, tail.iov_base, tail.iov_len);
	sl_buffer_align(out, sizeof(uint64_t));
	sl_buffer_add(out, trailer, sizeof(*trailer));
	SL_TRY(sl_buffer_check(out, err));
	if (out->size > SL_PERF_RECORD_MAX)
		return SL_E_LIMIT;
	sl_store16(out->data + offsetof(struct perf_event_header, size), (uint16_t)out->size);
	return SL_OK;
}
