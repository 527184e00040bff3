/* The driver for the TRBE, which writes straight into a window of the AUX ring. */
#include "arch/etm4.h"
#include "drivers/coresight/sink.h"

/* A shorter window is passed over, if there is room behind it. */
#define LEAST_WINDOW 512U

struct trbe {
	struct sl_cs_device device;
	struct sl_irq irq;
	size_t alignment;
	struct sl_sink_buffer *buffer; /* From set_buffer() on. */
	uint64_t start, limit;	       /* Bus addresses. */
};

static struct trbe *trbe_of(const struct sl_cs_device *device)
{
	return SL_CONTAINER_OF(device, struct trbe, device);
}

static uint64_t get(const struct trbe *trbe, enum sl_trbe_register reg)
{
	return sl_read64(trbe->device.bus, sl_sysreg_address(trbe->device.info->cpu, reg));
}

static void set(const struct trbe *trbe, enum sl_trbe_register reg, uint64_t value)
{
	sl_write64(trbe->device.bus, sl_sysreg_address(trbe->device.info->cpu, reg), value);
}

static enum sl_status alloc_buffer(struct sl_cs_device *trbe, struct sl_sink_buffer *buffer,
				   bool shared, struct sl_error *err)
{
	struct sl_dma *dma;
	enum sl_status status;

	(void)shared;
	if (buffer->area->size < 2 * SL_TRBE_PAGE)
		return sl_refuse(err, ENOMEM, "a TRBE needs an AUX ring of at least 8 KiB");
	dma = malloc(sizeof(*dma));
	if (!dma)
		return sl_fail_memory(err);
	*dma = (struct sl_dma){ .memory = buffer->area->memory, .size = buffer->area->size };
	status = trbe->bus->ops->map(trbe->bus, dma, err);
	if (status == SL_OK)
		buffer->driver = dma;
	else
		free(dma);
	return status;
}

static void free_buffer(struct sl_cs_device *trbe, struct sl_sink_buffer *buffer)
{
	trbe->bus->ops->unmap(trbe->bus, buffer->driver);
	free(buffer->driver);
}

/* Windows. Their ends count bytes as the handle's head does, without wrapping. */

static uint64_t end_of_room(const struct sl_aux_handle *handle)
{
	if (handle->area->overwrite)
		return UINT64_MAX;
	return sl_round_down(handle->head + handle->size, SL_TRBE_PAGE);
}

static uint64_t end_of_window(const struct sl_aux_handle *handle, uint64_t start)
{
	uint64_t end = SL_MIN(end_of_room(handle), sl_round_up(start + 1, handle->area->size));

	if (!handle->area->overwrite && handle->wakeup > start)
		end = SL_MIN(end, sl_round_up(handle->wakeup, SL_TRBE_PAGE));
	return end;
}

/* No record covers padding, but one who reads the whole ring finds only Ignore packets there. */
static void pad_to(struct sl_aux_handle *handle, uint64_t start)
{
	size_t size = start - handle->head;

	memset(handle->area->memory + handle->head % handle->area->size, SL_ETM4_IGNORE, size);
	sl_aux_skip(handle, size);
}

static bool choose_window(struct trbe *trbe)
{
	struct sl_aux_handle *handle = &trbe->buffer->handle;
	const struct sl_dma *dma = trbe->buffer->driver;
	uint64_t start = sl_round_up(handle->head, trbe->alignment);
	uint64_t end = end_of_window(handle, start);

	if (end <= start)
		return false;
	pad_to(handle, start);
	if (end - start < LEAST_WINDOW && end < end_of_room(handle)) {
		pad_to(handle, end);
		start = end;
		end = end_of_window(handle, start);
	}
	trbe->start = dma->address + start % dma->size;
	trbe->limit = trbe->start + (end - start);
	return true;
}

static bool set_buffer(struct sl_cs_device *device, struct sl_sink_buffer *buffer,
		       struct sl_event *event)
{
	if (!sl_sink_set_buffer(device, buffer, event))
		return false;
	buffer->handle.flags |= PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
	trbe_of(device)->buffer = buffer;
	if (choose_window(trbe_of(device)))
		return true;
	buffer->lost = true;
	sl_sink_unset_buffer(buffer);
	return false;
}

/* The hardware */

static void stop(const struct trbe *trbe)
{
	set(trbe, SL_TRBLIMITR, get(trbe, SL_TRBLIMITR) & ~SL_TRBLIMITR_ENABLE);
}

static bool enable(struct sl_cs_device *device, struct sl_sink_buffer *buffer)
{
	const struct trbe *trbe = trbe_of(device);
	const struct sl_dma *dma = buffer->driver;

	stop(trbe);
	set(trbe, SL_TRBSR, 0);
	set(trbe, SL_TRBBASER, dma->address);
	set(trbe, SL_TRBPTR, trbe->start);
	set(trbe, SL_TRBLIMITR, trbe->limit | SL_TRBLIMITR_IGNORE_TRIGGER | SL_TRBLIMITR_ENABLE);
	return true;
}

/* A full window is a collision: some trace after it is lost, but the event goes on. */
static void update_buffer(struct sl_cs_device *device, struct sl_sink_buffer *buffer)
{
	const struct trbe *trbe = trbe_of(device);
	uint64_t status;

	stop(trbe);
	status = get(trbe, SL_TRBSR);
	set(trbe, SL_TRBSR, 0);
	if (status & SL_TRBSR_ABORT) {
		buffer->lost = true;
	} else if (status & SL_TRBSR_WRAP) {
		buffer->data_size = trbe->limit - trbe->start;
		buffer->handle.flags |= PERF_AUX_FLAG_COLLISION;
	} else {
		buffer->data_size = get(trbe, SL_TRBPTR) - trbe->start;
	}
}

static void disable(struct sl_cs_device *device)
{
	const struct trbe *trbe = trbe_of(device);

	stop(trbe);
	set(trbe, SL_TRBLIMITR, 0);
	set(trbe, SL_TRBPTR, 0);
	set(trbe, SL_TRBBASER, 0);
	set(trbe, SL_TRBSR, 0);
}

/* The line is raised only while a buffer is set. The tracer keeps running. */
static void handle_irq(struct sl_irq *irq)
{
	struct trbe *trbe = SL_CONTAINER_OF(irq, struct trbe, irq);
	struct sl_sink_buffer *buffer = trbe->buffer;
	struct sl_event *event = buffer->handle.event;
	bool fatal;

	update_buffer(&trbe->device, buffer);
	fatal = buffer->lost;
	sl_sink_unset_buffer(buffer);
	if (!fatal && set_buffer(&trbe->device, buffer, event))
		enable(&trbe->device, buffer);
}

/* The window is in the ring already. */
static size_t room(struct sl_cs_device *device, size_t ring_room)
{
	const struct trbe *trbe = trbe_of(device);

	(void)ring_room;
	return get(trbe, SL_TRBSR) & SL_TRBSR_STOPPED ? 0 : trbe->limit - get(trbe, SL_TRBPTR);
}

static enum sl_status probe(struct sl_cs_device *device, struct sl_error *err)
{
	struct trbe *trbe = trbe_of(device);

	trbe->alignment = SL_BIT64(SL_GET(SL_TRBIDR_ALIGN, get(trbe, SL_TRBIDR)));
	trbe->irq = (struct sl_irq){ device->info->irq, device->info->cpu, handle_irq };
	return device->bus->ops->request_irq(device->bus, &trbe->irq, err);
}

static void remove_trbe(struct sl_cs_device *device)
{
	device->bus->ops->free_irq(device->bus, &trbe_of(device)->irq);
}

static const struct sl_sink_ops trbe_ops = {
	.alloc_buffer = alloc_buffer,
	.free_buffer = free_buffer,
	.set_buffer = set_buffer,
	.unset_buffer = sl_sink_unset_buffer,
	.enable = enable,
	.update_buffer = update_buffer,
	.disable = disable,
	.room = room,
};

const struct sl_cs_driver sl_trbe_driver = { sizeof(struct trbe), probe, remove_trbe,
					     .sink = &trbe_ops };
