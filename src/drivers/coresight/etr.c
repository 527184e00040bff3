/* The driver for a TMC that writes to a buffer in memory, which is then copied to the ring. */
#include <sys/mman.h>

#include "base/bytes.h"
#include "drivers/coresight/tmc.h"

#define LEAST_SIZE SL_MIB
#define MOST_SIZE  (1024 * SL_MIB)

#define AXICTL_SET_BY_DRIVER (SL_BITS(11, 7) | SL_BITS(5, 0))
#define AXICTL_USUAL	     (SL_TMC_AXICTL_NON_SECURE | SL_TMC_AXICTL_CACHE | SL_TMC_AXICTL_BURST)

/* The data, then its scatter-gather table. Whether an ETR uses that table is up to the ETR. */
struct etr_buffer {
	struct sl_dma dma;
	size_t size; /* Of the data. */
	unsigned int references;
	struct etr *home; /* The ETR that offers it to further events, or NULL. */
};

struct etr {
	struct sl_cs_device device;
	bool scatter_gather;
	struct etr_buffer *shared, *active;
};

static struct etr *etr_of(const struct sl_cs_device *device)
{
	return SL_CONTAINER_OF(device, struct etr, device);
}

/* Buffers */

static size_t table_size(size_t size)
{
	return (size / SL_SG_PAGE / (SL_SG_ENTRIES - 1) + 1) * SL_SG_PAGE;
}

static uint32_t table_entry(uint64_t address, enum sl_sg_type type)
{
	return SL_FIELD(SL_SG_FRAME, address / SL_SG_PAGE) | type;
}

/* The last slot of a table's page links to the next page, unless it is the last of all. */
static void write_table(const struct etr_buffer *buffer)
{
	const struct sl_dma *dma = &buffer->dma;
	size_t slot = buffer->size;

	for (size_t page = 0; page < buffer->size; page += SL_SG_PAGE, slot += sizeof(uint32_t)) {
		bool is_last = page + SL_SG_PAGE == buffer->size;
		size_t next = slot + sizeof(uint32_t);

		if (next % SL_SG_PAGE == 0 && !is_last) {
			sl_store32(dma->memory + slot,
				   table_entry(dma->address + next, SL_SG_LINK));
			slot = next;
		}
		sl_store32(dma->memory + slot,
			   table_entry(dma->address + page, is_last ? SL_SG_LAST : SL_SG_DATA));
	}
}

static enum sl_status map_buffer(struct sl_bus *bus, struct etr_buffer *buffer, size_t size,
				 struct sl_error *err)
{
	struct sl_dma *dma = &buffer->dma;
	enum sl_status status;

	buffer->size = size;
	dma->size = size + table_size(size);
	dma->memory =
		mmap(NULL, dma->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (dma->memory == MAP_FAILED)
		return sl_fail_memory(err);
	status = bus->ops->map(bus, dma, err);
	if (status == SL_OK)
		write_table(buffer);
	else
		munmap(dma->memory, dma->size);
	return status;
}

static enum sl_status new_buffer(struct sl_bus *bus, size_t size, struct etr_buffer **buffer,
				 struct sl_error *err)
{
	struct etr_buffer *made = calloc(1, sizeof(*made));
	enum sl_status status = made ? map_buffer(bus, made, size, err) : sl_fail_memory(err);

	if (status == SL_OK)
		*buffer = made;
	else
		free(made);
	return status;
}

static void release(struct sl_bus *bus, struct etr_buffer *buffer)
{
	if (--buffer->references)
		return;
	if (buffer->home)
		buffer->home->shared = NULL;
	bus->ops->unmap(bus, &buffer->dma);
	munmap(buffer->dma.memory, buffer->dma.size);
	free(buffer);
}

static enum sl_status alloc_buffer(struct sl_cs_device *device, struct sl_sink_buffer *buffer,
				   bool shared, struct sl_error *err)
{
	struct etr *etr = etr_of(device);
	struct etr_buffer *memory = shared ? etr->shared : NULL;
	size_t size = SL_MIN(SL_MAX(buffer->area->size, LEAST_SIZE), MOST_SIZE);

	if (!memory)
		SL_TRY(new_buffer(device->bus, size, &memory, err));
	if (shared) {
		memory->home = etr;
		etr->shared = memory;
	}
	memory->references++;
	buffer->driver = memory;
	return SL_OK;
}

static void free_buffer(struct sl_cs_device *etr, struct sl_sink_buffer *buffer)
{
	release(etr->bus, buffer->driver);
}

/* The hardware */

static void program(const struct etr *etr)
{
	const struct sl_cs_device *device = &etr->device;
	const struct etr_buffer *buffer = etr->active;
	uint64_t base = buffer->dma.address + (etr->scatter_gather ? buffer->size : 0);

	sl_cs_write(device, SL_SINK_RSZ, (uint32_t)(buffer->size / SL_SINK_WORD));
	sl_cs_write(device, SL_TMC_MODE, SL_TMC_CIRCULAR);
	sl_cs_modify(device, SL_TMC_AXICTL, AXICTL_SET_BY_DRIVER,
		     AXICTL_USUAL | (etr->scatter_gather ? SL_TMC_AXICTL_SG : 0));
	sl_cs_write(device, SL_TMC_DBALO, (uint32_t)base);
	sl_cs_write(device, SL_TMC_DBAHI, (uint32_t)(base >> 32));
	sl_tmc_start(device);
}

/* It keeps the first user's memory for as long as anyone uses it. */
static bool enable(struct sl_cs_device *device, struct sl_sink_buffer *buffer)
{
	struct etr *etr = etr_of(device);

	sl_cs_unlock(device);
	if (sl_tmc_take(device)) {
		etr->active = buffer->driver;
		etr->active->references++;
		program(etr);
	}
	sl_cs_lock(device);
	return etr->active;
}

static void disable(struct sl_cs_device *device)
{
	sl_tmc_disable(device);
	release(device->bus, etr_of(device)->active);
	etr_of(device)->active = NULL;
}

/* The buffer is smaller than 4 GiB, so the low half of a pointer is enough. */
static size_t offset_in(const struct sl_cs_device *etr, unsigned int pointer)
{
	const struct etr_buffer *buffer = etr_of(etr)->active;

	return (sl_cs_read(etr, pointer) - buffer->dma.address) & (buffer->size - 1);
}

static void fetch(const struct sl_sink_contents *contents, size_t position, uint8_t *to,
		  size_t size)
{
	const struct etr_buffer *buffer = etr_of(contents->sink)->active;
	size_t offset = (contents->oldest + position) % buffer->size;
	size_t part = SL_MIN(size, buffer->size - offset);

	memcpy(to, buffer->dma.memory + offset, part);
	memcpy(to + part, buffer->dma.memory, size - part);
}

static void deliver(struct sl_cs_device *etr, struct sl_sink_buffer *buffer)
{
	struct sl_sink_contents contents = { .fetch = fetch, .sink = etr };
	size_t size = etr_of(etr)->active->size;

	contents.wrapped = sl_cs_read(etr, SL_SINK_STS) & SL_SINK_STS_FULL;
	contents.oldest = offset_in(etr, SL_SINK_RRP);
	contents.size =
		contents.wrapped ? size : (offset_in(etr, SL_SINK_RWP) - contents.oldest) % size;
	sl_sink_deliver(buffer, &contents);
}

static void update_buffer(struct sl_cs_device *etr, struct sl_sink_buffer *buffer)
{
	sl_cs_unlock(etr);
	if (sl_tmc_stop(etr))
		deliver(etr, buffer);
	else
		buffer->lost = true;
	sl_cs_lock(etr);
}

static size_t room(struct sl_cs_device *etr, size_t ring_room)
{
	if (sl_cs_read(etr, SL_SINK_STS) & SL_SINK_STS_FULL)
		return 0;
	return sl_sink_room(etr_of(etr)->active->size, offset_in(etr, SL_SINK_RWP), ring_room);
}

static enum sl_status probe(struct sl_cs_device *etr, struct sl_error *err)
{
	SL_TRY(sl_cs_identify(etr, SL_PID_TMC, err));
	if (~sl_cs_read(etr, SL_CS_AUTHSTATUS) & SL_CS_AUTH_INVASIVE)
		return sl_fail(err, SL_E_UNSUPPORTED, "firmware does not let %s write to memory",
			       etr->info->name);
	etr_of(etr)->scatter_gather =
		etr->info->scatter_gather && !(sl_cs_read(etr, SL_CS_DEVID) & SL_TMC_DEVID_NO_SG);
	return SL_OK;
}

static const struct sl_sink_ops etr_ops = {
	.alloc_buffer = alloc_buffer,
	.free_buffer = free_buffer,
	.set_buffer = sl_sink_set_buffer,
	.unset_buffer = sl_sink_unset_buffer,
	.enable = enable,
	.update_buffer = update_buffer,
	.disable = disable,
	.room = room,
};

const struct sl_cs_driver sl_etr_driver = { sizeof(struct etr), probe, .sink = &etr_ops };
