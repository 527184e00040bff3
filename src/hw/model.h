/*
 * This room has the register-level models of a board's devices. A model is a table of registers
 * over some words of state, with one interrupt line that it derives from that state. Drivers reach
 * it only by reads and writes over the bus, so Linux's drivers can take the place of Sightline's.
 *
 * A model never runs by itself. After each run the SoC gives a PMU (pmu.h) the counts of the timing
 * stage, and a tracer (coresight/) the run's timeline. Devices write to memory through memory.h.
 */
#ifndef SL_HW_MODEL_H
#define SL_HW_MODEL_H

#include "arch/rules.h"
#include "base/bits.h"

struct sl_model;

/*
 * One register, or an array of them. Several rows may be views of one state word, as a SET and CLR
 * pair are. Bits in none of the masks are read-only. Hooks get the element's number as @n.
 */
struct sl_reg {
	const char *name;	/* NULL ends a table. */
	uint32_t index;		/* An offset, or the number of a system register. */
	uint16_t count, stride; /* Of an array, whose element n has state word state + n. */
	uint16_t state;		/* 0 for none: the row then reads as its reset value. */
	bool wide; /* Memory-mapped and 64 bits, so either half can be reached alone. */
	uint64_t reset;
	uint64_t rw, w1s, w1c; /* Bits that a write stores; sets with a one; clears with a one. */
	uint64_t unkept; /* Further bits that may be written: pulses, and what is not modelled. */
	/* For a value that is derived. It must change nothing. */
	uint64_t (*value)(const struct sl_model *model, unsigned int n);
	void (*was_read)(struct sl_model *model, unsigned int n);
	/* Runs after the state has changed. @value has all that was written, pulses included. */
	void (*written)(struct sl_model *model, unsigned int n, uint64_t value);
};

struct sl_model_type {
	const struct sl_reg *regs;
	const struct sl_model_type *parent; /* Has the registers that this one lacks. */
	/* Whether a write to @reg is ignored at present. Parents are asked too. May be NULL. */
	bool (*ignores)(const struct sl_model *model, const struct sl_reg *reg);
	/* The rule that a read or write of @reg would break now. Parents come first. May be NULL.
	 */
	enum sl_rule (*judge)(const struct sl_model *model, const struct sl_reg *reg,
			      bool is_write);
	bool is_complete; /* It and its children list every register and bit: the rest are reserved.
			   */
	unsigned int faults; /* One bit for each enum sl_injected_fault that it acts out. */
};

/* Embed it, and find the device again with SL_CONTAINER_OF(). */
struct sl_model {
	const struct sl_model_type *type;
	uint64_t *state;
	bool irq;
	unsigned int faults;  /* Those that have been injected. */
	unsigned int *raised; /* If not NULL, counts the raised lines of many models. */
};

/* Gives the words of @state, which is borrowed and all zeroes, their reset values. */
void sl_model_init(struct sl_model *model, const struct sl_model_type *type, uint64_t *state);
/* The row that answers at @index, or NULL. */
const struct sl_reg *sl_model_find(const struct sl_model *model, uint32_t index);

/* @size is 4 or 8. Where there is no register, reads give 0 and writes are ignored. */
uint64_t sl_model_peek(const struct sl_model *model, uint32_t index, unsigned int size);
uint64_t sl_model_read(struct sl_model *model, uint32_t index, unsigned int size);
void sl_model_write(struct sl_model *model, uint32_t index, unsigned int size, uint64_t value);

/* The rule that an access would break. A read has no @value. */
enum sl_rule sl_model_judge(const struct sl_model *model, uint32_t index, unsigned int size,
			    const uint64_t *value);
/* False if this kind of device cannot have @fault. */
bool sl_model_inject(struct sl_model *model, enum sl_injected_fault fault);

static inline bool sl_model_has_fault(const struct sl_model *model, enum sl_injected_fault fault)
{
	return model->faults & SL_BIT(fault);
}

/* Call it from one function, which derives @level from the state. */
void sl_model_set_irq(struct sl_model *model, bool level);

#endif
