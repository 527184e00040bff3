/* Drivers for funnels and replicators. The static ones need nothing done. */
#include "drivers/coresight/device.h"

#define FUNNEL_HOLD_TIME 7U

struct link {
	struct sl_cs_device device;
	unsigned int users[SL_FUNNEL_INPUTS]; /* By input or, for a replicator, by output. */
};

typedef void port_switch(const struct sl_cs_device *device, unsigned int port, bool open);

/* A link is claimed while any of its ports is open. */
static bool open_port(struct sl_cs_device *device, unsigned int port, port_switch *set)
{
	struct link *link = SL_CONTAINER_OF(device, struct link, device);
	bool claimed = true;

	if (!device->info->mapped)
		return true;
	if (!link->users[port]) {
		sl_cs_unlock(device);
		claimed = device->link_users || sl_cs_claim(device);
		if (claimed)
			set(device, port, true);
		sl_cs_lock(device);
	}
	link->users[port] += claimed;
	return claimed;
}

static void close_port(struct sl_cs_device *device, unsigned int port, port_switch *set)
{
	struct link *link = SL_CONTAINER_OF(device, struct link, device);

	if (!device->info->mapped || --link->users[port])
		return;
	sl_cs_unlock(device);
	set(device, port, false);
	if (!device->link_users)
		sl_cs_disclaim(device);
	sl_cs_lock(device);
}

static void switch_input(const struct sl_cs_device *funnel, unsigned int port, bool open)
{
	if (!open) {
		sl_cs_modify(funnel, SL_FUNNEL_CTRL, SL_BIT(port), 0);
		return;
	}
	sl_cs_modify(funnel, SL_FUNNEL_CTRL, SL_FUNNEL_CTRL_HOLD,
		     SL_FIELD(SL_FUNNEL_CTRL_HOLD, FUNNEL_HOLD_TIME) | SL_BIT(port));
	sl_cs_write(funnel, SL_FUNNEL_PRIORITY, 0);
}

static bool enable_funnel(struct sl_cs_device *funnel, const struct sl_path_step *step)
{
	return open_port(funnel, step->in, switch_input);
}

static void disable_funnel(struct sl_cs_device *funnel, const struct sl_path_step *step)
{
	close_port(funnel, step->in, switch_input);
}

static enum sl_status probe_funnel(struct sl_cs_device *funnel, struct sl_error *err)
{
	return sl_cs_identify(funnel, SL_PID_FUNNEL, err);
}

static unsigned int filter_of(unsigned int port)
{
	return SL_REPLICATOR_IDFILTER + 4 * port;
}

static void switch_output(const struct sl_cs_device *replicator, unsigned int port, bool open)
{
	if (!open) {
		sl_cs_write(replicator, filter_of(port), SL_REPLICATOR_BLOCK_ALL);
		return;
	}
	for (unsigned int i = 0; i < SL_REPLICATOR_OUTPUTS; i++)
		sl_cs_modify(replicator, filter_of(i), i == port ? SL_REPLICATOR_BLOCK_ALL : 0, 0);
}

static bool enable_replicator(struct sl_cs_device *replicator, const struct sl_path_step *step)
{
	return open_port(replicator, step->out, switch_output);
}

static void disable_replicator(struct sl_cs_device *replicator, const struct sl_path_step *step)
{
	close_port(replicator, step->out, switch_output);
}

static enum sl_status probe_replicator(struct sl_cs_device *replicator, struct sl_error *err)
{
	SL_TRY(sl_cs_identify(replicator, SL_PID_REPLICATOR, err));
	if (replicator->info->mapped) {
		sl_cs_unlock(replicator);
		if (sl_cs_claim(replicator)) {
			for (unsigned int i = 0; i < SL_REPLICATOR_OUTPUTS; i++)
				switch_output(replicator, i, false);
			sl_cs_disclaim(replicator);
		}
		sl_cs_lock(replicator);
	}
	return SL_OK;
}

static const struct sl_link_ops funnel_ops = { enable_funnel, disable_funnel };
static const struct sl_link_ops replicator_ops = { enable_replicator, disable_replicator };

const struct sl_cs_driver sl_funnel_driver = { sizeof(struct link), probe_funnel,
					       .link = &funnel_ops };
const struct sl_cs_driver sl_replicator_driver = { sizeof(struct link), probe_replicator,
						   .link = &replicator_ops };
