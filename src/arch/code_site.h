/* What the rules for call stacks know about an address of code. */
#ifndef SL_ARCH_CODE_SITE_H
#define SL_ARCH_CODE_SITE_H

#include <stddef.h>

#include "arch/a64.h"

#define SL_SITE_PARTS 4

struct sl_code_span {
	uint64_t start, size;
};

struct sl_code_site {
	/* The function that holds it, then that one's cold parts. All zeroes if it is unknown. */
	struct sl_code_span parts[SL_SITE_PARTS];
	const char *name;    /* Of that function, or NULL. */
	const uint8_t *code; /* The instruction. NULL for generated code and the kernel's. */
	size_t before;	     /* How many instructions can be read before that one. */
	uint32_t previous;   /* The instruction before it, wherever that is; 0 if it is unknown. */
	bool is_generated;   /* It has no file. */
	bool is_entry;	     /* The function starts there. */
};

static inline bool sl_site_follows_call(const struct sl_code_site *site)
{
	return sl_a64_flow(site->previous).class & SL_A64_CALL;
}

static inline bool sl_site_holds(const struct sl_code_site *function, uint64_t address)
{
	for (size_t i = 0; i < SL_SITE_PARTS && function->parts[i].size; i++)
		if (address - function->parts[i].start < function->parts[i].size)
			return true;
	return false;
}

#endif
