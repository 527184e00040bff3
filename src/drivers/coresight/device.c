#include "drivers/coresight/device.h"

#include "arch/etm4.h"

#define MAX_POLLS 100
#define PART_BITS SL_BITS(19, 0)

static uint64_t address_of(const struct sl_cs_device *device, unsigned int offset)
{
	if (device->info->mapped)
		return device->info->base + offset;
	return sl_sysreg_address(device->info->cpu, sl_etm4_sysreg(offset));
}

uint32_t sl_cs_read(const struct sl_cs_device *device, unsigned int offset)
{
	return sl_read32(device->bus, address_of(device, offset));
}

void sl_cs_write(const struct sl_cs_device *device, unsigned int offset, uint32_t value)
{
	sl_write32(device->bus, address_of(device, offset), value);
}

void sl_cs_write64(const struct sl_cs_device *device, unsigned int offset, uint64_t value)
{
	sl_write64(device->bus, address_of(device, offset), value);
}

void sl_cs_modify(const struct sl_cs_device *device, unsigned int offset, uint32_t clear,
		  uint32_t set)
{
	sl_cs_write(device, offset, (sl_cs_read(device, offset) & ~clear) | set);
}

bool sl_cs_wait(const struct sl_cs_device *device, unsigned int offset, uint32_t mask,
		uint32_t value)
{
	for (int i = 0; i < MAX_POLLS; i++)
		if ((sl_cs_read(device, offset) & mask) == value)
			return true;
	return false;
}

void sl_cs_unlock(const struct sl_cs_device *device)
{
	if (device->info->mapped)
		sl_cs_write(device, SL_CS_LAR, SL_CS_LAR_KEY);
}

void sl_cs_lock(const struct sl_cs_device *device)
{
	if (device->info->mapped)
		sl_cs_write(device, SL_CS_LAR, 0);
}

static uint32_t claim_tags(const struct sl_cs_device *device)
{
	return sl_cs_read(device, SL_CS_CLAIMCLR) & SL_CS_CLAIM_TAGS;
}

bool sl_cs_claim(struct sl_cs_device *device)
{
	uint32_t tags = claim_tags(device);

	if (!tags) {
		sl_cs_write(device, SL_CS_CLAIMSET, SL_CS_CLAIM_SELF);
		tags = claim_tags(device);
		if (tags == SL_CS_CLAIM_SELF)
			return true;
		sl_cs_disclaim(device); /* An external debugger claimed it at the same time. */
	}
	device->trouble = tags & SL_CS_CLAIM_EXTERNAL ? "is claimed by an external debugger"
						      : "is in use; choose another sink";
	return false;
}

void sl_cs_disclaim(const struct sl_cs_device *device)
{
	sl_cs_write(device, SL_CS_CLAIMCLR, SL_CS_CLAIM_SELF);
}

static uint32_t read_id(const struct sl_cs_device *device, unsigned int first)
{
	uint32_t id = 0;

	for (unsigned int i = 0; i < 4; i++)
		id |= (sl_cs_read(device, first + 4 * i) & 0xff) << 8 * i;
	return id;
}

enum sl_status sl_cs_identify(const struct sl_cs_device *device, enum sl_coresight_part part,
			      struct sl_error *err)
{
	if (!device->info->mapped)
		return SL_OK;
	if (read_id(device, SL_CS_CIDR) != SL_CS_CID ||
	    (read_id(device, SL_CS_PIDR) & PART_BITS) != part)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "%s is not at its address; check the device tree",
			       device->info->name);
	sl_cs_unlock(device);
	sl_cs_disclaim(device);
	sl_cs_lock(device);
	return SL_OK;
}
