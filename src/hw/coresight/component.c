#include "hw/coresight/component.h"

#include "arch/etm4.h"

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

static uint64_t claim_tags(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return model->state[SL_WORD_CLAIM] |
	       (sl_model_has_fault(model, SL_INJECT_FOREIGN_CLAIM) ? SL_CS_CLAIM_EXTERNAL : 0);
}

/* A tracer's OS lock must be opened before its claim can be reached. */
static bool needs_claim(const struct sl_reg *reg)
{
	return reg->index < SL_CS_ITCTRL && reg->index != SL_TRCOSLAR;
}

static enum sl_rule judge(const struct sl_model *model, const struct sl_reg *reg, bool is_write)
{
	if (is_write && is_locked_out(model, reg))
		return SL_RULE_LOCKED;
	if (is_write && needs_claim(reg) && claim_tags(model, 0) != SL_CS_CLAIM_SELF)
		return SL_RULE_UNCLAIMED;
	return SL_RULE_NONE;
}

static const struct sl_reg component_regs[] = {
	{ "LAR", SL_CS_LAR, .unkept = UINT32_MAX, .written = turn_key },
	{ "LSR", SL_CS_LSR, .value = lock_status },
	{ "CLAIMSET", SL_CS_CLAIMSET, .state = SL_WORD_CLAIM, .w1s = SL_CS_CLAIM_TAGS,
	  .value = implemented_tags },
	{ "CLAIMCLR", SL_CS_CLAIMCLR, .state = SL_WORD_CLAIM, .w1c = SL_CS_CLAIM_TAGS,
	  .value = claim_tags },
	{ "AUTHSTATUS", SL_CS_AUTHSTATUS, .reset = SL_CS_AUTH_INVASIVE | SL_CS_AUTH_TRACE },
	{ "DEVARCH", SL_CS_DEVARCH, .state = SL_WORD_DEVARCH },
	{ "DEVID", SL_CS_DEVID, .state = SL_WORD_DEVID },
	{ "DEVTYPE", SL_CS_DEVTYPE, .state = SL_WORD_DEVTYPE },
	{ "PIDR", SL_CS_PIDR, .count = 4, .stride = 4, .value = pid_byte },
	{ "CIDR", SL_CS_CIDR, .count = 4, .stride = 4, .value = cid_byte },
	{ "ITCTRL", SL_CS_ITCTRL, .unkept = SL_BIT(0) },
	{ "DEVAFF", SL_CS_DEVAFF, .count = 2, .stride = 4 },
	{ "DEVID2/1", SL_CS_DEVID2, .count = 2, .stride = 4 },
	{ "PIDR4", SL_CS_PIDR4, .count = 4, .stride = 4 },
	{ 0 },
};

const struct sl_model_type sl_component_type = {
	component_regs,
	.ignores = is_locked_out,
	.judge = judge,
	.is_complete = true,
	.faults = SL_BIT(SL_INJECT_FOREIGN_CLAIM),
};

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
