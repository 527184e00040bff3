/* What compilers pack into a DWARF discriminator. */
#ifndef SL_ANALYSIS_SOURCE_DISCRIMINATOR_H
#define SL_ANALYSIS_SOURCE_DISCRIMINATOR_H

#include "image/dwarf/compiler.h"

struct sl_discriminator {
	uint32_t base;	 /* Tells the blocks of one line apart. Profiles are keyed by this alone. */
	uint32_t passes; /* Of the source's loop that one run stands for, once it is vectorised. */
	uint32_t copy;	 /* Tells apart the copies of a block, whose counts add up. */
};

struct sl_discriminator sl_discriminator_unpack(struct sl_compiler compiler, uint32_t packed);

#endif
