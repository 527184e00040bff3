#include "drivers/coresight/sink.h"

#include "base/bytes.h"

static void seek(struct sl_sink_buffer *buffer, uint64_t head)
{
	size_t wrapped = head & (buffer->area->size - 1);

	buffer->page = wrapped / SL_PERF_PAGE;
	buffer->offset = wrapped % SL_PERF_PAGE;
}

static uint8_t *cursor(const struct sl_sink_buffer *buffer)
{
	return buffer->area->memory + buffer->page * SL_PERF_PAGE + buffer->offset;
}

bool sl_sink_set_buffer(struct sl_cs_device *sink, struct sl_sink_buffer *buffer,
			struct sl_event *event)
{
	if (!sl_aux_begin(&buffer->handle, event))
		return false;
	buffer->handle.last_announced = &sink->last_announced;
	seek(buffer, buffer->handle.head);
	buffer->data_size = 0;
	return true;
}

void sl_sink_unset_buffer(struct sl_sink_buffer *buffer)
{
	struct sl_aux_handle *handle = &buffer->handle;

	if (handle->event) {
		/* A snapshot expects to lose old trace, and must not be disabled for it. */
		if (buffer->area->overwrite)
			handle->head += buffer->data_size;
		else if (buffer->lost)
			handle->flags |= PERF_AUX_FLAG_TRUNCATED;
		sl_aux_end(handle, buffer->data_size);
	}
	buffer->data_size = 0;
	buffer->lost = false;
}

/* It takes the place of the first frame. */
static void put_barrier(uint8_t *frame)
{
	for (size_t i = 0; i < SL_FRAME_SIZE; i += sizeof(uint32_t))
		sl_store32(frame + i, SL_FRAME_SYNC);
}

void sl_sink_deliver(struct sl_sink_buffer *buffer, const struct sl_sink_contents *contents)
{
	const struct sl_aux_area *area = buffer->area;
	size_t room = sl_aux_room(area);
	size_t size = SL_MIN(contents->size, sl_round_down(room, SL_FRAME_SIZE));
	bool lost = contents->wrapped || size < contents->size;
	uint8_t *first = cursor(buffer);

	for (size_t left = size, part; left; left -= part) {
		part = SL_MIN(left, (size_t)(area->memory + area->size - cursor(buffer)));
		contents->fetch(contents, contents->size - left, cursor(buffer), part);
		buffer->data_size += part;
		seek(buffer, buffer->handle.head + buffer->data_size);
	}
	if (lost && size)
		put_barrier(first);
	buffer->lost |= lost;
}

size_t sl_sink_room(size_t size, size_t held, size_t ring_room)
{
	size_t limit = SL_MIN(size, ring_room);

	return limit > held ? limit - held : 0;
}

void sl_sink_read_ram(const struct sl_cs_device *sink, uint8_t *to, size_t size)
{
	for (size_t i = 0; i < size; i += SL_SINK_WORD)
		sl_store32(to + i, sl_cs_read(sink, SL_SINK_RRD));
}

bool sl_sink_flush(struct sl_cs_device *sink)
{
	sl_cs_modify(sink, SL_SINK_FFCR, 0, SL_SINK_FFCR_STOP_ON_FLUSH);
	sl_cs_modify(sink, SL_SINK_FFCR, 0, SL_SINK_FFCR_FLUSH);
	if (sl_cs_wait(sink, SL_SINK_FFCR, SL_SINK_FFCR_FLUSH, 0))
		return true;
	sink->trouble = "did not finish a flush";
	return false;
}

bool sl_sink_wait_until_ready(struct sl_cs_device *sink, unsigned int offset, uint32_t bit)
{
	if (sl_cs_wait(sink, offset, bit, bit))
		return true;
	sink->trouble = "did not become ready";
	return false;
}
