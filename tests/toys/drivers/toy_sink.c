/* The least that a sink's driver can be. */
#include "base/bytes.h"
#include "drivers/coresight/sink.h"

#define RAM 0x400U

static bool control(struct sl_cs_device *toy, uint32_t value)
{
	bool claimed;

	sl_cs_unlock(toy);
	claimed = sl_cs_claim(toy);
	if (claimed) {
		sl_cs_write(toy, SL_SINK_CTL, value);
		sl_cs_disclaim(toy);
	}
	sl_cs_lock(toy);
	return claimed;
}

static bool has_wrapped(const struct sl_cs_device *toy)
{
	return sl_cs_read(toy, SL_SINK_STS) & SL_SINK_STS_FULL;
}

static bool enable(struct sl_cs_device *toy, struct sl_sink_buffer *buffer)
{
	(void)buffer;
	return control(toy, SL_SINK_CTL_CAPTURE);
}

static void disable(struct sl_cs_device *toy)
{
	control(toy, 0);
}

static void fetch(const struct sl_sink_contents *contents, size_t position, uint8_t *to,
		  size_t size)
{
	const struct sl_cs_device *toy = contents->sink;

	for (size_t i = 0; i < size; i += SL_SINK_WORD) {
		size_t offset = (contents->oldest + position + i) % toy->info->buffer_size;

		sl_store32(to + i, sl_cs_read(toy, RAM + (unsigned int)offset));
	}
}

static void update_buffer(struct sl_cs_device *toy, struct sl_sink_buffer *buffer)
{
	struct sl_sink_contents contents = { .fetch = fetch, .sink = toy };
	size_t write;

	disable(toy);
	write = sl_cs_read(toy, SL_SINK_RWP);
	contents.wrapped = has_wrapped(toy);
	contents.oldest = contents.wrapped ? write : 0;
	contents.size = contents.wrapped ? toy->info->buffer_size : write;
	sl_sink_deliver(buffer, &contents);
}

static size_t room(struct sl_cs_device *toy, size_t ring_room)
{
	if (has_wrapped(toy))
		return 0;
	return sl_sink_room(toy->info->buffer_size, sl_cs_read(toy, SL_SINK_RWP), ring_room);
}

static enum sl_status probe(struct sl_cs_device *toy, struct sl_error *err)
{
	(void)err;
	disable(toy);
	return SL_OK;
}

static const struct sl_sink_ops ops = {
	.set_buffer = sl_sink_set_buffer,
	.unset_buffer = sl_sink_unset_buffer,
	.enable = enable,
	.update_buffer = update_buffer,
	.disable = disable,
	.room = room,
};

const struct sl_cs_driver sl_toy_sink_driver = { sizeof(struct sl_cs_device), probe, .sink = &ops };
