/* Numbers that follow from the seed. They are SplitMix64's, and no secret. */
#include "repeatable.h"

uint64_t random_next(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

bool random_fill(uint64_t address, uint64_t size)
{
	uint64_t words[512];

	for (uint64_t at = 0; at < size; at += sizeof(words)) {
		const size_t part = SL_MIN(size - at, sizeof(words));

		for (size_t i = 0; i * sizeof(*words) < part; i++)
			words[i] = random_next(&turns->guest_random);
		if (!memory_write(address + at, words, part))
			return false;
	}
	return true;
}

int64_t random_answer(const uint64_t *arguments)
{
	const uint64_t size = SL_MIN(arguments[1], INT_MAX);

	return random_fill(arguments[0], size) ? (int64_t)size : -EFAULT;
}
