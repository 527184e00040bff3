#include "hw/model.h"

/* Where an index falls. */
struct place {
	const struct sl_reg *reg;
	unsigned int n;
	unsigned int shift; /* 32 for the upper half of a wide register. */
};

static bool locate_in(const struct sl_reg *reg, uint32_t index, struct place *place)
{
	uint32_t rest = index - reg->index, n = 0;

	if (index < reg->index)
		return false;
	if (reg->count) {
		n = rest / reg->stride;
		rest %= reg->stride;
		if (n >= reg->count)
			return false;
	}
	*place = (struct place){ reg, n, rest * 8 };
	return rest == 0 || (reg->wide && rest == 4);
}

static bool locate(const struct sl_model *model, uint32_t index, struct place *place)
{
	for (const struct sl_model_type *type = model->type; type; type = type->parent)
		for (const struct sl_reg *reg = type->regs; reg->name; reg++)
			if (locate_in(reg, index, place))
				return true;
	return false;
}

static uint64_t access_mask(const struct place *place, unsigned int size)
{
	return (size == 4 ? UINT32_MAX : UINT64_MAX) << place->shift;
}

void sl_model_init(struct sl_model *model, const struct sl_model_type *type, uint64_t *state)
{
	*model = (struct sl_model){ .type = type, .state = state };
	for (; type; type = type->parent)
		for (const struct sl_reg *reg = type->regs; reg->name; reg++)
			for (unsigned int n = 0; reg->state && n < SL_MAX(reg->count, 1U); n++)
				state[reg->state + n] |= reg->reset;
}

const struct sl_reg *sl_model_find(const struct sl_model *model, uint32_t index)
{
	struct place place;

	return locate(model, index, &place) ? place.reg : NULL;
}

static uint64_t value_at(const struct sl_model *model, const struct place *place, unsigned int size)
{
	const struct sl_reg *reg = place->reg;
	uint64_t value = reg->reset;

	if (reg->value)
		value = reg->value(model, place->n);
	else if (reg->state)
		value = model->state[reg->state + place->n];
	return (value & access_mask(place, size)) >> place->shift;
}

uint64_t sl_model_peek(const struct sl_model *model, uint32_t index, unsigned int size)
{
	struct place place;

	return locate(model, index, &place) ? value_at(model, &place, size) : 0;
}

uint64_t sl_model_read(struct sl_model *model, uint32_t index, unsigned int size)
{
	struct place place;
	uint64_t value;

	if (!locate(model, index, &place))
		return 0;
	value = value_at(model, &place, size);
	if (place.reg->was_read)
		place.reg->was_read(model, place.n);
	return value;
}

static bool is_ignored(const struct sl_model *model, const struct sl_reg *reg)
{
	for (const struct sl_model_type *type = model->type; type; type = type->parent)
		if (type->ignores && type->ignores(model, reg))
			return true;
	return false;
}

void sl_model_write(struct sl_model *model, uint32_t index, unsigned int size, uint64_t value)
{
	struct place place;
	const struct sl_reg *reg;

	if (!locate(model, index, &place) || is_ignored(model, place.reg))
		return;
	reg = place.reg;
	value = value << place.shift & access_mask(&place, size);
	if (reg->state) {
		uint64_t *word = &model->state[reg->state + place.n];
		uint64_t cleared = (reg->rw & access_mask(&place, size)) | (value & reg->w1c);

		*word = (*word & ~cleared) | (value & (reg->rw | reg->w1s));
	}
	if (reg->written)
		reg->written(model, place.n, value);
}

static bool is_complete(const struct sl_model_type *type)
{
	while (type && !type->is_complete)
		type = type->parent;
	return type;
}

/* A read-modify-write may put back whatever it has read. */
static enum sl_rule judge_bits(const struct sl_model *model, const struct place *place,
			       unsigned int size, uint64_t value)
{
	const struct sl_reg *reg = place->reg;
	const uint64_t writable = reg->rw | reg->w1s | reg->w1c | reg->unkept;

	if (!writable)
		return SL_RULE_READ_ONLY;
	value &= ~value_at(model, place, size);
	return value << place->shift & access_mask(place, size) & ~writable ? SL_RULE_RESERVED_BIT
									    : SL_RULE_NONE;
}

enum sl_rule sl_model_judge(const struct sl_model *model, uint32_t index, unsigned int size,
			    const uint64_t *value)
{
	enum sl_rule rule = SL_RULE_NONE;
	struct place place;

	if (!locate(model, index, &place))
		return is_complete(model->type) ? SL_RULE_RESERVED_REGISTER : SL_RULE_NONE;
	if (value && is_complete(model->type))
		rule = judge_bits(model, &place, size, *value);
	for (const struct sl_model_type *type = model->type; type; type = type->parent) {
		enum sl_rule broken = type->judge ? type->judge(model, place.reg, value) : 0;

		rule = broken ? broken : rule;
	}
	return rule;
}

bool sl_model_inject(struct sl_model *model, enum sl_injected_fault fault)
{
	for (const struct sl_model_type *type = model->type; type; type = type->parent)
		model->faults |= type->faults & SL_BIT(fault);
	return sl_model_has_fault(model, fault);
}

void sl_model_set_irq(struct sl_model *model, bool level)
{
	if (model->raised && level != model->irq)
		*model->raised += level ? 1U : -1U;
	model->irq = level;
}
