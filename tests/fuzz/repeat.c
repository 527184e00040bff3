/*
 * repeat COUNT [OFFSET...] <PATTERN: writes so many copies of a pattern. In each, the 32-bit word
 * at every OFFSET is one more than in the copy before.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"

#define MAX_OFFSETS 8

int main(int argc, char **argv)
{
	static char pattern[1 << 17];
	size_t size = fread(pattern, 1, sizeof(pattern) - sizeof(uint32_t), stdin);
	size_t offsets[MAX_OFFSETS], count = 0;

	if (argc < 2 || argc > 2 + MAX_OFFSETS || !size)
		return 2;
	for (int i = 2; i < argc; i++)
		offsets[count++] = strtoul(argv[i], NULL, 0) % size;
	for (unsigned long left = strtoul(argv[1], NULL, 0); left; left--) {
		fwrite_unlocked(pattern, size, 1, stdout);
		for (size_t i = 0; i < count; i++)
			sl_store32(pattern + offsets[i], sl_load32(pattern + offsets[i]) + 1);
	}
	return fclose(stdout) != 0;
}
