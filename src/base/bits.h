/* Bits, fields and small arithmetic. */
#ifndef SL_BASE_BITS_H
#define SL_BASE_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SL_MIN(a, b)	((a) < (b) ? (a) : (b))
#define SL_MAX(a, b)	((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define SL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SL_CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define SL_LIKELY(condition)   __builtin_expect(!!(condition), 1)
#define SL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define SL_KIB ((size_t)1 << 10)
#define SL_MIB ((size_t)1 << 20)

/* A field is declared once, as its mask; SL_FIELD() and SL_GET() find its position. */
#define SL_BIT(n)	      (1U << (n))
#define SL_BITS(high, low)    ((~0U >> (31 - (high))) & (~0U << (low)))
#define SL_BIT64(n)	      (UINT64_C(1) << (n))
#define SL_BITS64(high, low)  ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))
#define SL_FIELD(mask, value) (((__typeof__(mask))(value) << __builtin_ctzll(mask)) & (mask))
#define SL_GET(mask, word)    (((word) & (mask)) >> __builtin_ctzll(mask))

/* @n is the position of each set bit of @word in turn, from the lowest. */
#define SL_BITS_EACH(n, word) \
	for (unsigned int(n) = sl_next_bit(word, 0); (n) < 64; (n) = sl_next_bit(word, (n) + 1))

/* The position of the lowest set bit that is not below @from, or 64. */
static inline unsigned int sl_next_bit(uint64_t word, unsigned int from)
{
	return from < 64 && word >> from ? from + (unsigned int)__builtin_ctzll(word >> from) : 64;
}

static inline bool sl_is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

/* @unit is a power of two. */
static inline uint64_t sl_round_down(uint64_t value, uint64_t unit)
{
	return value & ~(unit - 1);
}

static inline uint64_t sl_round_up(uint64_t value, uint64_t unit)
{
	return sl_round_down(value + unit - 1, unit);
}

static inline int64_t sl_sign_extend(uint64_t value, unsigned int width)
{
	return (int64_t)(value << (64 - width)) >> (64 - width);
}

/* Whether @size bytes at @offset lie inside @total, with no overflow on hostile values. */
static inline bool sl_fits(uint64_t offset, uint64_t size, uint64_t total)
{
	return offset <= total && size <= total - offset;
}

#endif
