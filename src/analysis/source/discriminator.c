#include "analysis/source/discriminator.h"

#include "base/bits.h"

#define FIRST_GCC_THAT_PACKS 16

/* Each of LLVM's numbers takes 1, 7 or 14 bits. */
static uint32_t llvm_number(uint32_t packed)
{
	if (packed & 1)
		return 0;
	return (packed >> 1 & 0x1f) | (packed & 0x40 ? packed >> 2 & 0xfe0 : 0);
}

static struct sl_discriminator unpack_llvm(uint32_t packed)
{
	uint32_t rest = packed >> (packed & 1 ? 1 : packed & 0x40 ? 14 : 7);

	return (struct sl_discriminator){ llvm_number(packed), SL_MAX(llvm_number(rest), 1), 0 };
}

/* GCC's take 8, 7 and 11 bits. */
static struct sl_discriminator unpack_gcc(uint32_t packed)
{
	return (struct sl_discriminator){ packed & 0xff, SL_MAX(packed >> 8 & 0x7f, 1),
					  packed >> 15 & 0x7ff };
}

struct sl_discriminator sl_discriminator_unpack(struct sl_compiler compiler, uint32_t packed)
{
	if (compiler.family == SL_COMPILER_LLVM)
		return unpack_llvm(packed);
	if (compiler.gcc >= FIRST_GCC_THAT_PACKS)
		return unpack_gcc(packed);
	return (struct sl_discriminator){ packed, 1, 0 };
}
