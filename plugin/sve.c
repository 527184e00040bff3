/* Works out what an SVE load, store or prefetch touches, where QEMU does not say. */
#include "plugin.h"

#define RN   SL_BITS(9, 5)
#define PG   SL_BITS(12, 10)
#define RM   SL_BITS(20, 16)
#define MSZ  SL_BITS(24, 23)
#define SIZE SL_BITS(22, 21) /* Of an element, or of a structure in registers, less one. */

#define USUAL_VECTOR_BYTES 64

enum shape {
	/* Elements follow each other in memory. */
	WIDENING_LOAD,
	NARROWING_STORE,
	STRUCTURES,
	REPLICATING,
	PREFETCH,
	/* Each has an address of its own. */
	SCALAR_PLUS_WORDS,
	SCALAR_PLUS_DOUBLEWORDS,
	VECTOR_PLUS_IMMEDIATE,
	VECTOR_PLUS_SCALAR,
	OTHER /* QEMU reports it, or it is a prefetch of scattered addresses. */
};

/* The first row that matches an opcode describes it. */
static const struct form {
	uint32_t mask, value;
	enum shape shape;
	bool indexed;	      /* A contiguous one has a register for its offset. */
	uint8_t element_size; /* Of any other, in bytes. */
} forms[] = {
	{ 0xfe00e000, 0xa400a000, WIDENING_LOAD, .indexed = false },
	{ 0xfe00c000, 0xa4004000, WIDENING_LOAD, .indexed = true },
	{ 0xfe10e000, 0xa400e000, STRUCTURES, .indexed = false },
	{ 0xfe00e000, 0xa400c000, STRUCTURES, .indexed = true },
	{ 0xfe50e000, 0xa4002000, REPLICATING, .indexed = false },
	{ 0xfe40e000, 0xa4000000, REPLICATING, .indexed = true },

	{ 0xffc0a000, 0xe5800000, .shape = OTHER }, /* STR */
	{ 0xfe10e000, 0xe400e000, NARROWING_STORE, .indexed = false },
	{ 0xfe00e000, 0xe4004000, NARROWING_STORE, .indexed = true },
	{ 0xfe10e000, 0xe410e000, STRUCTURES, .indexed = false },
	{ 0xfe00e000, 0xe4006000, STRUCTURES, .indexed = true },
	{ 0xfe40a000, 0xe4008000, SCALAR_PLUS_WORDS, .element_size = 8 },
	{ 0xfe40a000, 0xe4408000, SCALAR_PLUS_WORDS, .element_size = 4 },
	{ 0xfe40e000, 0xe400a000, SCALAR_PLUS_DOUBLEWORDS, .element_size = 8 },
	{ 0xfe60e000, 0xe440a000, VECTOR_PLUS_IMMEDIATE, .element_size = 8 },
	{ 0xfe60e000, 0xe460a000, VECTOR_PLUS_IMMEDIATE, .element_size = 4 },
	{ 0xfe60e000, 0xe4002000, VECTOR_PLUS_SCALAR, .element_size = 8 },
	{ 0xfe60e000, 0xe4402000, VECTOR_PLUS_SCALAR, .element_size = 4 },

	{ 0xffc08000, 0x85c00000, PREFETCH, .indexed = false },
	{ 0xfe60e000, 0x8400c000, PREFETCH, .indexed = true },
	{ 0xff808000, 0x85800000, .shape = OTHER }, /* LDR */
	{ 0xbfa08000, 0x84200000, .shape = OTHER },
	{ 0xffe08000, 0xc4608000, .shape = OTHER },
	{ 0xbe60e000, 0x8400e000, .shape = OTHER },
	{ 0xfe008000, 0x84000000, SCALAR_PLUS_WORDS, .element_size = 4 },
	{ 0xfe008000, 0xc4000000, SCALAR_PLUS_WORDS, .element_size = 8 },
	{ 0xfe408000, 0xc4408000, SCALAR_PLUS_DOUBLEWORDS, .element_size = 8 },
	{ 0xfe608000, 0x84208000, VECTOR_PLUS_IMMEDIATE, .element_size = 4 },
	{ 0xfe608000, 0xc4208000, VECTOR_PLUS_IMMEDIATE, .element_size = 8 },
	{ 0xfe608000, 0x84008000, VECTOR_PLUS_SCALAR, .element_size = 4 },
	{ 0xfe608000, 0xc4008000, VECTOR_PLUS_SCALAR, .element_size = 8 },
	{ 0, 0, .shape = OTHER },
};

/* What the program has asked for, or 0. Each thread has its own, but programs keep to one. */
static _Atomic unsigned int chosen_bytes;

void sve_set_length(unsigned int bytes)
{
	chosen_bytes = bytes;
}

static unsigned int vector_bytes(void)
{
	const unsigned int bytes =
		chosen_bytes ? chosen_bytes : control->launcher.features.sve_bytes;

	return bytes ? SL_MIN(bytes, SVE_LONGEST_VECTOR) : USUAL_VECTOR_BYTES;
}

static const struct form *form_of(uint32_t opcode)
{
	const struct form *form = forms;

	while ((opcode & form->mask) != form->value)
		form++;
	return form;
}

/* Of LDFF1 and LDNF1, later releases report at most the first element. */
static bool stops_at_a_fault(uint32_t opcode)
{
	return (opcode & 0xfe00e000) == 0xa4006000 || (opcode & 0xfe10e000) == 0xa410a000;
}

bool sve_is_unreported(uint32_t opcode)
{
	const enum shape shape = sve_is_access(opcode) ? form_of(opcode)->shape : OTHER;

	return shape == PREFETCH || stops_at_a_fault(opcode) ||
	       (shape != OTHER &&
		!(shape < PREFETCH ? qemu_shows_registers() : qemu_reports_scattered_accesses()));
}

static bool is_store(uint32_t opcode)
{
	return opcode >> 29 == 7;
}

/* Of the element at @byte of a vector. With no way to tell, all are. */
static bool is_active(const struct vector_registers *vectors, uint32_t opcode, unsigned int byte)
{
	return !vectors || vectors->p[SL_GET(PG, opcode)][byte / 8] >> byte % 8 & 1;
}

/* All in bytes. */
struct layout {
	unsigned int vector, element;
	unsigned int scale;  /* Of a register's offset. */
	unsigned int stride; /* What an element takes in memory. */
};

static struct layout layout_of(uint32_t opcode, enum shape shape)
{
	static const uint8_t in_memory[] = { 1, 1, 1, 1, 4, 2, 2, 2, 2, 2, 4, 4, 1, 1, 1, 8 };
	static const uint8_t in_register[] = { 1, 2, 4, 8, 8, 2, 4, 8, 8, 4, 4, 8, 8, 4, 2, 8 };
	const unsigned int type = SL_GET(MSZ | SIZE, opcode), size = SL_GET(SIZE, opcode);
	const unsigned int unit = 1U << SL_GET(MSZ, opcode), vector = vector_bytes();

	switch (shape) {
	case WIDENING_LOAD:
		return (struct layout){ vector, in_register[type], in_memory[type],
					in_memory[type] };
	case NARROWING_STORE:
		return (struct layout){ vector, 1U << size, unit, unit };
	case STRUCTURES:
		return (struct layout){ vector, unit, unit, unit * (size + 1) };
	case REPLICATING:
		return (struct layout){ 16U << size, unit, unit, unit };
	default:
		return (struct layout){ vector, 1, unit, 1 };
	}
}

/* From the first active element to the last. */
static void report_contiguous(uint32_t opcode, unsigned int index, const struct form *form)
{
	const struct layout layout = layout_of(opcode, form->shape);
	const unsigned int count = layout.vector / layout.element;
	const int64_t vectors = sl_sign_extend(opcode >> 16, form->shape == PREFETCH ? 6 : 4);
	const uint64_t offset = form->indexed ? cpu_data_register(SL_GET(RM, opcode)) * layout.scale
					      : (uint64_t)vectors * count * layout.stride;
	unsigned int first = 0, end = count;

	while (first < end && !is_active(cpu_vectors(), opcode, first * layout.element))
		first++;
	while (first < end && !is_active(cpu_vectors(), opcode, (end - 1) * layout.element))
		end--;
	if (first < end)
		accesses_report(index,
				cpu_base_register(SL_GET(RN, opcode)) + offset +
					(uint64_t)first * layout.stride,
				(end - first) * layout.stride, is_store(opcode));
}

static uint64_t element_of(const uint8_t *vector, unsigned int byte, unsigned int size)
{
	uint64_t value = 0;

	memcpy(&value, vector + byte, size);
	return value;
}

static uint64_t address_of(const struct vector_registers *vectors, uint32_t opcode,
			   const struct form *form, unsigned int byte)
{
	const unsigned int n = SL_GET(RN, opcode), m = SL_GET(RM, opcode),
			   msz = SL_GET(MSZ, opcode);
	const bool is_signed = opcode & (is_store(opcode) ? SL_BIT(14) : SL_BIT(22));
	uint64_t offset = element_of(vectors->z[m], byte, form->element_size);

	if (form->shape == VECTOR_PLUS_IMMEDIATE)
		return element_of(vectors->z[n], byte, form->element_size) + (m << msz);
	if (form->shape == VECTOR_PLUS_SCALAR)
		return element_of(vectors->z[n], byte, form->element_size) + cpu_data_register(m);
	if (form->shape == SCALAR_PLUS_WORDS)
		offset = is_signed ? (uint64_t)(int32_t)offset : (uint32_t)offset;
	return cpu_base_register(n) + (opcode & SL_BIT(21) ? offset << msz : offset);
}

/* Only those that the instruction could use. */
static const struct vector_registers *ask_for_vectors(uint32_t opcode,
						      struct vector_registers *copy)
{
	const unsigned int n = SL_GET(RN, opcode), m = SL_GET(RM, opcode), g = SL_GET(PG, opcode);

	qemu_read_vector(n, copy->z[n], sizeof(copy->z[n]));
	qemu_read_vector(m, copy->z[m], sizeof(copy->z[m]));
	qemu_read_vector(32 + g, copy->p[g], sizeof(copy->p[g]));
	return copy;
}

static void report_scattered(uint32_t opcode, unsigned int index, const struct form *form)
{
	struct vector_registers copy;
	const struct vector_registers *vectors =
		qemu_shows_registers() ? ask_for_vectors(opcode, &copy) : cpu_vectors();

	for (unsigned int byte = 0; vectors && byte < vector_bytes(); byte += form->element_size)
		if (is_active(vectors, opcode, byte))
			accesses_report(index, address_of(vectors, opcode, form, byte),
					1U << SL_GET(MSZ, opcode), is_store(opcode));
}

void sve_report(uint32_t opcode, unsigned int index)
{
	const struct form *form = form_of(opcode);

	(form->shape <= PREFETCH ? report_contiguous : report_scattered)(opcode, index, form);
}
