/*
 * QEMU's own state of the calling thread's CPU. The plugin interface shows none of it before 9.0,
 * and from then on is far too slow to be asked at each prefetch.
 *
 * Only the general registers are at a fixed place. All else is found by a value that QEMU's "max"
 * CPU is known to have, and is left alone if it is not found.
 */
#include <string.h>
#include <unwind.h>

#include "plugin.h"

#define GENERAL_REGISTERS 64 /* After AArch32's sixteen. */
#define LARGEST_CPU	  (256 * SL_KIB)

#define MAX_CTR	      UINT64_C(0x80038003)
#define MAX_FPSID     0x41034070U
#define MAX_ZERO_SIZE 7 /* As DCZID_EL0 has it: 512 bytes. */
#define OUR_ZERO_SIZE 4

/* How far from CTR_EL0 the size of DC ZVA is looked for, in words. */
#define BEFORE_CTR 64
#define AFTER_CTR  32

/* Up to QEMU 8.2, this much lies between the last predicate register and FPSID. */
#define BEFORE_FPSID 88

/* DWARF's number for the host register in which translated code keeps the address of that state. */
#if defined(__x86_64__)
#define STATE_REGISTER 6 /* rbp */
#elif defined(__aarch64__)
#define STATE_REGISTER 19
#endif

FAST_TLS const struct general_registers *cpu_registers;

/* Offsets in the state; 0 if they were not found. They are the same for all threads. */
static size_t zero_size_at, vectors_at;

/* Translated code has no unwind tables, so it is the last frame that a walk visits. */
static _Unwind_Reason_Code note_state(struct _Unwind_Context *context, void *state)
{
#ifdef STATE_REGISTER
	*(uintptr_t *)state = _Unwind_GetGR(context, STATE_REGISTER);
#else
	(void)context, (void)state;
#endif
	return _URC_NO_REASON;
}

static bool is_readable(const void *at)
{
	char byte;

	return memory_read((uintptr_t)at - guest_base, &byte, 1);
}

/* The first word from @word on whose low half is @value, or NULL. */
static uint64_t *find_word(uint64_t *word, const void *end, uint32_t value)
{
	for (; word < (const uint64_t *)end; word++) {
		if ((uintptr_t)word % SL_PAGE_SIZE == 0 && !is_readable(word))
			break;
		if ((uint32_t)*word == value)
			return word;
	}
	return NULL;
}

/* It is the only such byte among small numbers. A pointer may hold one too, but holds others. */
static uint8_t *find_zero_size(uint64_t *ctr)
{
	uint8_t *found = NULL;

	for (uint64_t *word = ctr - BEFORE_CTR; word < ctr + AFTER_CTR; word++) {
		uint8_t *byte = memchr(word, MAX_ZERO_SIZE, sizeof(*word));

		if (!byte || *word & UINT64_C(0xf8f8f8f8f8f8f8f8))
			continue;
		if (found)
			return NULL;
		found = byte;
	}
	return found;
}

static void learn_layout(char *state)
{
	uint64_t *first = (void *)state, *ctr = find_word(first, state + LARGEST_CPU, MAX_CTR);
	const uint8_t *zero_size = ctr ? find_zero_size(ctr) : NULL;
	const uint64_t *fpsid = ctr ? find_word(first, ctr, MAX_FPSID) : NULL;

	if (zero_size)
		zero_size_at = (size_t)((const char *)zero_size - state);
	if (fpsid && !qemu_shows_registers())
		vectors_at = (size_t)((const char *)fpsid - state) - BEFORE_FPSID -
			     sizeof(struct vector_registers);
}

static char *own_state(void)
{
	return (char *)cpu_registers - GENERAL_REGISTERS;
}

void cpu_adopt(bool is_first)
{
	char *state = NULL;

	_Unwind_Backtrace(note_state, &state);
	if (!is_readable(state + GENERAL_REGISTERS + sizeof(*cpu_registers)))
		return;
	cpu_registers = (void *)(state + GENERAL_REGISTERS);
	if (is_first)
		learn_layout(state);
	/* DCZID_EL0 and DC ZVA both read this, so they cannot disagree. */
	if (zero_size_at)
		state[zero_size_at] = OUR_ZERO_SIZE;
}

unsigned int cpu_zero_size(void)
{
	return SL_A64_SIZE << (zero_size_at ? OUR_ZERO_SIZE : MAX_ZERO_SIZE);
}

const struct vector_registers *cpu_vectors(void)
{
	return vectors_at ? (const void *)(own_state() + vectors_at) : NULL;
}

/* What MRS reads is a copy, in a description of the register that was allocated after the CPU. */
void cpu_set_cache_type(uint64_t ctr)
{
	const void *end = sbrk(0);

	for (uint64_t *word = (void *)own_state(); (word = find_word(word, end, MAX_CTR)); word++)
		if (*word == MAX_CTR)
			*word = ctr;
}
