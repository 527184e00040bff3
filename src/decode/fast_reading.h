/* Reading the common packets, for the fast loops. */
#ifndef SL_DECODE_FAST_READING_H
#define SL_DECODE_FAST_READING_H

#include "base/bytes.h"
#include "decode/packet.h"

#define SL_HOT static inline __attribute__((always_inline))

/* The loops read a packet without checking its size, so they stop this far from the end. */
#define SL_FAST_MARGIN 16U

/* A loop's place in the trace. It works on a copy, which stays in registers. */
struct sl_fast_reading {
	const uint8_t *at, *limit;
	uint64_t newest, second, third; /* The address history. */
};

/* As sl_peek_address(), for one who knows the @header. */
SL_HOT size_t sl_peek_address_of(const struct sl_fast_reading *in, unsigned int header,
				 uint64_t *address)
{
	uint64_t payload = sl_load64(in->at + 1);

	if (header == SL_ETM4_ADDRESS_SHORT_IS0) {
		if (payload & SL_ETM4_VAR_MORE) {
			*address = (in->newest & ~SL_BITS64(16, 0)) | (payload & 0xff00) << 1 |
				   (payload & 0x7f) << 2;
			return 3;
		}
		*address = (in->newest & ~SL_BITS64(8, 0)) | (payload & 0x7f) << 2;
		return 2;
	}
	if (header == SL_ETM4_ADDRESS_32_IS0) {
		*address = (in->newest & ~SL_BITS64(31, 0)) | (uint32_t)sl_unpack_address(payload);
		return 5;
	}
	if (header - SL_ETM4_ADDRESS_MATCH < SL_ETM4_HISTORY) {
		*address = header & 2 ? in->third : header & 1 ? in->second : in->newest;
		return 1;
	}
	*address = sl_unpack_address(payload);
	return header == SL_ETM4_ADDRESS_64_IS0 ? 9 : 0;
}

/* Returns the size of the next packet if it is a plain A64 address, and 0 if it is not. */
SL_HOT size_t sl_peek_address(const struct sl_fast_reading *in, uint64_t *address)
{
	return sl_peek_address_of(in, in->at[0], address);
}

SL_HOT void sl_pass_address(struct sl_fast_reading *in, uint64_t address, size_t size)
{
	in->third = in->second;
	in->second = in->newest;
	in->newest = address;
	in->at += size;
}

/* The size of the next packet if it is a cycle count whose header tells that, and else 0. */
SL_HOT size_t sl_peek_short_cycles(const struct sl_fast_reading *in)
{
	unsigned int header = in->at[0];

	if (header >= SL_ETM4_CYCLES_3)
		return header < SL_ETM4_DATA_SYNC;
	return (header & ~1U) == SL_ETM4_CYCLES_2 ? 2 : 0;
}

#endif
