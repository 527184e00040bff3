#include "soc/interconnect.h"

#include <inttypes.h>

struct target {
	const struct sl_window *window; /* NULL where there is nothing. */
	uint32_t index;
};

static struct sl_interconnect *interconnect_of(struct sl_bus *bus)
{
	return SL_CONTAINER_OF(bus, struct sl_interconnect, bus);
}

static struct target decode_sysreg(const struct sl_interconnect *bus, uint64_t address)
{
	uint64_t cpu = SL_GET(SL_SYSREG_CPU, address);
	unsigned int number = (unsigned int)SL_GET(SL_SYSREG_NUMBER, address);

	if (cpu < bus->sysregs.count)
		SL_VEC_EACH(window, &bus->sysregs.items[cpu]) {
			uint32_t index = window->translate ? window->translate(number) : number;

			if (sl_model_find(window->model, index))
				return (struct target){ window, index };
		}
	return (struct target){ 0 };
}

static struct target decode(const struct sl_interconnect *bus, uint64_t address)
{
	uint32_t offset = address % SL_WINDOW_SIZE;

	if (address & SL_SYSREG_WINDOW)
		return decode_sysreg(bus, address);
	return (struct target){ sl_map_pointer(&bus->blocks, address - offset), offset };
}

static enum sl_rule judge(struct target target, unsigned int size, const uint64_t *value)
{
	return target.window ? sl_model_judge(target.window->model, target.index, size, value)
			     : SL_RULE_NONE;
}

static void report(struct sl_interconnect *bus, struct target target, struct sl_bus_access access)
{
	if (target.window) {
		const struct sl_reg *reg = sl_model_find(target.window->model, target.index);

		access.device = target.window->name;
		access.reg = reg ? reg->name : NULL;
	}
	if (access.breach && !bus->first_breach.breach)
		bus->first_breach = access;
	if (bus->watcher)
		bus->watcher(bus->watcher_context, &access);
}

static uint64_t bus_read(struct sl_bus *public, uint64_t address, unsigned int size)
{
	struct sl_interconnect *bus = interconnect_of(public);
	struct target at = decode(bus, address);
	const enum sl_rule breach = judge(at, size, NULL);
	uint64_t value = at.window ? sl_model_read(at.window->model, at.index, size) : 0;

	if (bus->watcher || breach)
		report(bus, at, (struct sl_bus_access){ address, value, .breach = breach });
	return value;
}

static void bus_write(struct sl_bus *public, uint64_t address, unsigned int size, uint64_t value)
{
	struct sl_interconnect *bus = interconnect_of(public);
	struct target at = decode(bus, address);
	const enum sl_rule breach = judge(at, size, &value);

	if (at.window)
		sl_model_write(at.window->model, at.index, size, value);
	if (bus->watcher || breach)
		report(bus, at,
		       (struct sl_bus_access){ address, value, .is_write = true,
					       .breach = breach });
}

uint64_t sl_interconnect_peek(const struct sl_interconnect *bus, uint64_t address,
			      unsigned int size)
{
	struct target at = decode(bus, address);

	return at.window ? sl_model_peek(at.window->model, at.index, size) : 0;
}

bool sl_interconnect_answers(const struct sl_interconnect *bus, uint64_t address)
{
	struct target at = decode(bus, address);

	return at.window && sl_model_find(at.window->model, at.index);
}

static enum sl_status map_dma(struct sl_bus *bus, struct sl_dma *dma, struct sl_error *err)
{
	return sl_memory_place(&interconnect_of(bus)->memory, dma, err);
}

static void unmap_dma(struct sl_bus *bus, const struct sl_dma *dma)
{
	sl_memory_remove(&interconnect_of(bus)->memory, dma);
}

static enum sl_status request_irq(struct sl_bus *bus, struct sl_irq *irq, struct sl_error *err)
{
	SL_VEC_EACH(line, &interconnect_of(bus)->lines)
		if (line->number == irq->line && (line->cpu < 0 || line->cpu == irq->cpu) &&
		    !line->handler) {
			line->handler = irq;
			return SL_OK;
		}
	return sl_fail(err, SL_E_NOT_FOUND,
		       "interrupt %u of CPU %d is not wired, or is taken; check the device tree",
		       irq->line, irq->cpu);
}

static void free_irq(struct sl_bus *bus, struct sl_irq *irq)
{
	SL_VEC_EACH(line, &interconnect_of(bus)->lines)
		if (line->handler == irq)
			line->handler = NULL;
}

struct sl_irq *sl_interconnect_pending(const struct sl_interconnect *bus, int cpu)
{
	if (bus->raised)
		SL_VEC_EACH(line, &bus->lines)
			if (line->model->irq && line->handler && line->handler->cpu == cpu)
				return line->handler;
	return NULL;
}

void sl_interconnect_init(struct sl_interconnect *bus)
{
	static const struct sl_bus_ops ops = {
		.read = bus_read,
		.write = bus_write,
		.map = map_dma,
		.unmap = unmap_dma,
		.request_irq = request_irq,
		.free_irq = free_irq,
	};

	*bus = (struct sl_interconnect){ .bus.ops = &ops };
}

void sl_interconnect_release(struct sl_interconnect *bus)
{
	SL_VEC_EACH(windows, &bus->sysregs)
		sl_vec_free(windows);
	sl_vec_free(&bus->sysregs);
	SL_MAP_EACH(block, &bus->blocks)
		free(block->pointer);
	sl_vec_free(&bus->lines);
	sl_map_free(&bus->blocks);
	sl_memory_free(&bus->memory);
}

enum sl_status sl_interconnect_map(struct sl_interconnect *bus, struct sl_window window,
				   struct sl_error *err)
{
	const struct sl_window *other = decode(bus, window.base).window;
	struct sl_map_entry *block;
	struct sl_window *made;

	if (window.base % SL_WINDOW_SIZE || window.base & SL_SYSREG_WINDOW)
		return sl_fail(err, SL_E_FORMAT,
			       "%s cannot be at %#" PRIx64
			       "; give it a multiple of 4 KiB below 2^63",
			       window.name, window.base);
	if (other)
		return sl_fail(err, SL_E_FORMAT, "%s and %s are both at %#" PRIx64 "; move one",
			       other->name, window.name, window.base);
	made = malloc(sizeof(*made));
	block = made ? sl_map_insert(&bus->blocks, window.base) : NULL;
	if (!block) {
		free(made);
		return sl_fail_memory(err);
	}
	*made = window;
	block->pointer = made;
	return SL_OK;
}

enum sl_status sl_interconnect_attach(struct sl_interconnect *bus, int cpu, struct sl_window window,
				      struct sl_error *err)
{
	if (!sl_vec_extend(&bus->sysregs, (size_t)cpu + 1) ||
	    !sl_vec_push(&bus->sysregs.items[cpu], window))
		return sl_fail_memory(err);
	return SL_OK;
}

enum sl_status sl_interconnect_wire_irq(struct sl_interconnect *bus, struct sl_model *model,
					unsigned int number, int cpu, struct sl_error *err)
{
	SL_VEC_EACH(line, &bus->lines)
		if (line->number == number && line->model != model &&
		    (line->cpu == cpu || line->cpu < 0 || cpu < 0))
			return sl_fail(err, SL_E_FORMAT,
				       "two devices have interrupt %u; give each its own", number);
	if (!sl_vec_push(&bus->lines, (struct sl_line){ model, number, cpu, NULL }))
		return sl_fail_memory(err);
	model->raised = &bus->raised;
	return SL_OK;
}
