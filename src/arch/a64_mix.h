/* The classes of instruction that a PMU tells apart, besides loads, stores and branches. */
#ifndef SL_ARCH_A64_MIX_H
#define SL_ARCH_A64_MIX_H

#include "arch/signals.h"

/* Those of SL_SIGNALS_OF_OPCODES that an instruction raises. */
uint64_t sl_a64_signals(uint32_t opcode);

#endif
