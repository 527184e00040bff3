/*
 * Tries the decoder on trace that is known, in every way that it can decode. It needs nothing but
 * the decoder, so it is also built for AArch64, to try NEON.
 *
 *	decode-check FILE.trace...
 *	decode-check whole|damaged FIRST_SEED COUNT	prints how many slices were decoded again
 *	decode-check vectors				names the instruction sets that are tried
 */
#include <inttypes.h>
#include <stdio.h>

#include "decode/vector.h"
#include "scene.h"

static void check_seeds(bool damaged, uint64_t first, uint64_t count)
{
	uint64_t redone = 0;

	for (uint64_t seed = first; seed < first + count; seed++) {
		fprintf(stderr, "seed %" PRIu64 "\n", seed);
		redone += check_random_scene(seed, damaged);
	}
	printf("%" PRIu64 "\n", redone);
}

int main(int argc, char **argv)
{
	const struct sl_vector *vectors[SL_VECTOR_KINDS];

	if (argc < 2)
		die("usage: decode-check FILE.trace... | whole|damaged FIRST_SEED COUNT | vectors");
	if (strcmp(argv[1], "vectors") == 0)
		for (size_t i = sl_vector_list(vectors); i--;)
			puts(vectors[i]->name);
	else if (argc == 4 && (strcmp(argv[1], "whole") == 0 || strcmp(argv[1], "damaged") == 0))
		check_seeds(strcmp(argv[1], "damaged") == 0, strtoull(argv[2], NULL, 0),
			    strtoull(argv[3], NULL, 0));
	else
		for (int i = 1; i < argc; i++)
			check_trace_file(argv[i]);
	return 0;
}
