/* The driver for a TMC with RAM of its own: an ETB, or an ETF, which can also be a link. */
#include "drivers/coresight/tmc.h"

#define FORMAT (SL_SINK_FFCR_FORMAT | SL_SINK_FFCR_INSERT_TRIGGERS)

struct tmc {
	struct sl_cs_device device;
	size_t size;
};

static size_t size_of(const struct sl_cs_device *tmc)
{
	return SL_CONTAINER_OF(tmc, struct tmc, device)->size;
}

static bool wait_until_ready(struct sl_cs_device *tmc)
{
	return sl_sink_wait_until_ready(tmc, SL_SINK_STS, SL_TMC_STS_READY);
}

bool sl_tmc_take(struct sl_cs_device *tmc)
{
	if (!sl_cs_claim(tmc))
		return false;
	if (wait_until_ready(tmc))
		return true;
	sl_cs_disclaim(tmc);
	return false;
}

void sl_tmc_start(const struct sl_cs_device *tmc)
{
	sl_cs_write(tmc, SL_SINK_FFCR,
		    FORMAT | SL_SINK_FFCR_FLUSH_ON_INPUT | SL_SINK_FFCR_FLUSH_ON_TRIGGER |
			    SL_SINK_FFCR_TRIGGER_ON_INPUT);
	sl_cs_write(tmc, SL_SINK_TRG, 0);
	sl_cs_write(tmc, SL_SINK_CTL, SL_SINK_CTL_CAPTURE);
}

bool sl_tmc_stop(struct sl_cs_device *tmc)
{
	if (!sl_sink_flush(tmc) || !wait_until_ready(tmc))
		return false;
	if (!(sl_cs_read(tmc, SL_SINK_STS) & SL_TMC_STS_MEMORY_ERROR))
		return true;
	tmc->trouble = "could not write to memory";
	return false;
}

void sl_tmc_disable(struct sl_cs_device *tmc)
{
	sl_cs_unlock(tmc);
	sl_tmc_stop(tmc);
	sl_cs_write(tmc, SL_SINK_CTL, 0);
	sl_cs_disclaim(tmc);
	sl_cs_lock(tmc);
}

static void start_fifo(const struct sl_cs_device *etf)
{
	sl_cs_write(etf, SL_SINK_FFCR, FORMAT);
	sl_cs_write(etf, SL_TMC_BUFWM, 0);
	sl_cs_write(etf, SL_SINK_CTL, SL_SINK_CTL_CAPTURE);
}

/* The claim is also what stops an ETF from being a link and a sink at once. */
static bool enable_as(struct sl_cs_device *tmc, enum sl_tmc_mode mode)
{
	bool taken;

	sl_cs_unlock(tmc);
	taken = sl_tmc_take(tmc);
	if (taken) {
		sl_cs_write(tmc, SL_TMC_MODE, mode);
		(mode == SL_TMC_CIRCULAR ? sl_tmc_start : start_fifo)(tmc);
	}
	sl_cs_lock(tmc);
	return taken;
}

static bool enable_link(struct sl_cs_device *etf, const struct sl_path_step *step)
{
	(void)step;
	return etf->link_users || enable_as(etf, SL_TMC_HARDWARE_FIFO);
}

static void disable_link(struct sl_cs_device *etf, const struct sl_path_step *step)
{
	(void)step;
	if (!etf->link_users)
		sl_tmc_disable(etf);
}

static bool enable_sink(struct sl_cs_device *tmc, struct sl_sink_buffer *buffer)
{
	(void)buffer;
	return enable_as(tmc, SL_TMC_CIRCULAR);
}

/* The read pointer must not be written until the TMC is disabled, so old trace is read away. */
static void fetch(const struct sl_sink_contents *contents, size_t position, uint8_t *to,
		  size_t size)
{
	const struct sl_cs_device *tmc = contents->sink;
	size_t offset = (contents->oldest + position) % size_of(tmc);
	size_t skipped = (offset - sl_cs_read(tmc, SL_SINK_RRP)) % size_of(tmc);

	for (size_t i = 0; i < skipped; i += SL_SINK_WORD)
		sl_cs_read(tmc, SL_SINK_RRD);
	sl_sink_read_ram(tmc, to, size);
}

static void deliver(struct sl_cs_device *tmc, struct sl_sink_buffer *buffer)
{
	struct sl_sink_contents contents = { .fetch = fetch, .sink = tmc, .size = size_of(tmc) };

	contents.wrapped = sl_cs_read(tmc, SL_SINK_STS) & SL_SINK_STS_FULL;
	contents.oldest = sl_cs_read(tmc, SL_SINK_RRP);
	if (!contents.wrapped)
		contents.size = (sl_cs_read(tmc, SL_SINK_RWP) - contents.oldest) % size_of(tmc);
	sl_sink_deliver(buffer, &contents);
}

static void update_buffer(struct sl_cs_device *tmc, struct sl_sink_buffer *buffer)
{
	sl_cs_unlock(tmc);
	if (sl_tmc_stop(tmc))
		deliver(tmc, buffer);
	else
		buffer->lost = true;
	sl_cs_lock(tmc);
}

static size_t room(struct sl_cs_device *tmc, size_t ring_room)
{
	if (sl_cs_read(tmc, SL_SINK_STS) & SL_SINK_STS_FULL)
		return 0;
	return sl_sink_room(size_of(tmc), sl_cs_read(tmc, SL_SINK_RWP), ring_room);
}

static enum sl_status probe(struct sl_cs_device *tmc, struct sl_error *err)
{
	SL_TRY(sl_cs_identify(tmc, SL_PID_TMC, err));
	SL_CONTAINER_OF(tmc, struct tmc, device)->size =
		(size_t)sl_cs_read(tmc, SL_SINK_RSZ) * SL_SINK_WORD;
	return SL_OK;
}

static const struct sl_link_ops link_ops = { enable_link, disable_link };

static const struct sl_sink_ops sink_ops = {
	.set_buffer = sl_sink_set_buffer,
	.unset_buffer = sl_sink_unset_buffer,
	.enable = enable_sink,
	.update_buffer = update_buffer,
	.disable = sl_tmc_disable,
	.room = room,
};

const struct sl_cs_driver sl_tmc_driver = { sizeof(struct tmc), probe, .link = &link_ops,
					    .sink = &sink_ops };
