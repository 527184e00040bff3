/* The driver for the ETB10. */
#include "drivers/coresight/sink.h"

struct etb {
	struct sl_cs_device device;
	size_t size; /* In bytes. */
};

static size_t size_of(const struct sl_cs_device *etb)
{
	return SL_CONTAINER_OF(etb, struct etb, device)->size;
}

static size_t read_pointer(const struct sl_cs_device *etb, unsigned int offset)
{
	return (size_t)sl_cs_read(etb, offset) * SL_SINK_WORD;
}

static bool is_full(const struct sl_cs_device *etb)
{
	return sl_cs_read(etb, SL_SINK_STS) & SL_SINK_STS_FULL;
}

static void start_capture(const struct sl_cs_device *etb)
{
	sl_cs_write(etb, SL_SINK_RWP, 0);
	for (size_t i = 0; i < size_of(etb); i += SL_SINK_WORD)
		sl_cs_write(etb, SL_SINK_RWD, 0);
	sl_cs_write(etb, SL_SINK_RWP, 0);
	sl_cs_write(etb, SL_SINK_RRP, 0);
	sl_cs_write(etb, SL_SINK_TRG, 0);
	sl_cs_write(etb, SL_SINK_FFCR, SL_SINK_FFCR_FORMAT | SL_SINK_FFCR_STOP_ON_TRIGGER);
	sl_cs_write(etb, SL_SINK_CTL, SL_SINK_CTL_CAPTURE);
}

/* False if what it holds cannot be trusted. */
static bool stop_capture(struct sl_cs_device *etb)
{
	const bool flushed = sl_sink_flush(etb);

	sl_cs_write(etb, SL_SINK_CTL, 0);
	return sl_sink_wait_until_ready(etb, SL_SINK_FFSR, SL_SINK_FFSR_STOPPED) && flushed;
}

static bool enable(struct sl_cs_device *etb, struct sl_sink_buffer *buffer)
{
	bool claimed;

	(void)buffer;
	sl_cs_unlock(etb);
	claimed = sl_cs_claim(etb);
	if (claimed)
		start_capture(etb);
	sl_cs_lock(etb);
	return claimed;
}

static void disable(struct sl_cs_device *etb)
{
	sl_cs_unlock(etb);
	stop_capture(etb);
	sl_cs_disclaim(etb);
	sl_cs_lock(etb);
}

static void fetch(const struct sl_sink_contents *contents, size_t position, uint8_t *to,
		  size_t size)
{
	size_t offset = (contents->oldest + position) % size_of(contents->sink);

	sl_cs_write(contents->sink, SL_SINK_RRP, (uint32_t)(offset / SL_SINK_WORD));
	sl_sink_read_ram(contents->sink, to, size);
}

static void deliver(struct sl_cs_device *etb, struct sl_sink_buffer *buffer)
{
	const size_t write = sl_round_down(read_pointer(etb, SL_SINK_RWP), SL_FRAME_SIZE);
	struct sl_sink_contents contents = { .fetch = fetch, .sink = etb };

	contents.wrapped = is_full(etb);
	contents.oldest = contents.wrapped ? write : read_pointer(etb, SL_SINK_RRP);
	contents.size = contents.wrapped ? size_of(etb) : write - contents.oldest;
	sl_sink_deliver(buffer, &contents);
}

static void update_buffer(struct sl_cs_device *etb, struct sl_sink_buffer *buffer)
{
	sl_cs_unlock(etb);
	if (stop_capture(etb))
		deliver(etb, buffer);
	else
		buffer->lost = true;
	sl_cs_write(etb, SL_SINK_RRP, 0);
	sl_cs_write(etb, SL_SINK_RWP, 0);
	start_capture(etb);
	sl_cs_lock(etb);
}

static size_t room(struct sl_cs_device *etb, size_t ring_room)
{
	return is_full(etb) ? 0
			    : sl_sink_room(size_of(etb), read_pointer(etb, SL_SINK_RWP), ring_room);
}

static enum sl_status probe(struct sl_cs_device *etb, struct sl_error *err)
{
	SL_TRY(sl_cs_identify(etb, SL_PID_ETB10, err));
	SL_CONTAINER_OF(etb, struct etb, device)->size = read_pointer(etb, SL_SINK_RSZ);
	return SL_OK;
}

static const struct sl_sink_ops etb_ops = {
	.set_buffer = sl_sink_set_buffer,
	.unset_buffer = sl_sink_unset_buffer,
	.enable = enable,
	.update_buffer = update_buffer,
	.disable = disable,
	.room = room,
};

const struct sl_cs_driver sl_etb10_driver = { sizeof(struct etb), probe, .sink = &etb_ops };
