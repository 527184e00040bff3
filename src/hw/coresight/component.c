#include "hw/coresight/component.h"

static uint64_t pid_byte(const struct sl_model *model, unsigned int n)
{
	return model->state[SL_WORD_PID] >> 8 * n & 0xff;
}

static uint64_t cid_byte(const struct sl_model *model, unsigned int n)
{
	(void)model;
	return SL_CS_CID >> 8 * n & 0xff;
}

static uint64_t implemented_tags(const struct sl_model *model, unsigned int n)
{
	(void)model, (void)n;
	return SL_CS_CLAIM_TAGS;
}

static void turn_key(struct sl_model *model, unsigned int n, uint64_t key)
{
	(void)n;
	model->state[SL_WORD_LOCKED] = key != SL_CS_LAR_KEY;
}

static uint64_t lock_status(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return SL_CS_LSR_PRESENT | (model->state[SL_WORD_LOCKED] ? SL_CS_LSR_LOCKED : 0);
}

static bool is_locked_out(const struct sl_model *model, const struct sl_reg *reg)
{
	return model->state[SL_WORD_LOCKED] && reg->index != SL_CS_LAR;
}

static const struct sl_reg component_regs[] = {
	{ "LAR", SL_CS_LAR, .written = turn_key },
	{ "LSR", SL_CS_LSR, .value = lock_status },
	{ "CLAIMSET", SL_CS_CLAIMSET, .state = SL_WORD_CLAIM, .w1s = SL_CS_CLAIM_TAGS,
	  .value = implemented_tags },
	{ "CLAIMCLR", SL_CS_CLAIMCLR, .state = SL_WORD_CLAIM, .w1c = SL_CS_CLAIM_TAGS },
	{ "AUTHSTATUS", SL_CS_AUTHSTATUS, .reset = SL_CS_AUTH_INVASIVE | SL_CS_AUTH_TRACE },
	{ "DEVARCH", SL_CS_DEVARCH, .state = SL_WORD_DEVARCH },
	{ "DEVID", SL_CS_DEVID, .state = SL_WORD_DEVID },
	{ "DEVTYPE", SL_CS_DEVTYPE, .state = SL_WORD_DEVTYPE },
	{ "PIDR", SL_CS_PIDR, .count = 4, .stride = 4, .value = pid_byte },
	{ "CIDR", SL_CS_CIDR, .count = 4, .stride = 4, .value = cid_byte },
	{ 0 },
};

const struct sl_model_type sl_component_type = { component_regs, .ignores = is_locked_out };

void *sl_component_new(size_t size, const struct sl_model_type *type, size_t state_offset,
		       const struct sl_device *device)
{
	struct sl_component *component = calloc(1, size);

	if (!component)
		return NULL;
	sl_model_init(&component->model, type, (void *)((char *)component + state_offset));
	component->model.state[SL_WORD_LOCKED] = device->mapped;
	return component;
}
