/*
 * Runs a harness without libFuzzer, and prints what came of each file.
 *
 *	survive replay PARSER FILE...	as it is: what it yields, or why it is refused
 *	survive cut PARSER FILE...	at every byte: each yield, where it first appears
 *	survive damage PARSER FILE...	COPIES of it: how many yield all, a part and nothing
 *	survive burst PARSER FILE...	COPIES with a run of bytes overwritten: where, and the yield
 *	survive starve PARSER FILE...	with each allocation failing in turn: how many there are
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "fuzz.h"

static uint64_t allocations, doomed_allocation;

static bool is_doomed(void)
{
	if (++allocations != doomed_allocation)
		return false;
	errno = ENOMEM;
	return true;
}

/* The linker sends our own calls here. Those of shared libraries go straight to libc. */
#define WRAP(type, name, parameters, arguments, failure)                  \
	type __real_##name parameters;                                    \
	type __wrap_##name parameters                                     \
	{                                                                 \
		return is_doomed() ? (failure) : __real_##name arguments; \
	}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists. */
WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(char *, strndup, (const char *text, size_t size), (text, size), NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static void replay(harness *run, struct trial *trial)
{
	if (run_trial(run, trial) == SL_OK)
		printf("%" PRIu64 "\n", trial->found);
	else
		printf("refused: %s\n", trial->err.message);
}

static void cut(harness *run, struct trial *trial)
{
	size_t whole = trial->input.size;
	uint64_t before = 0;

	for (trial->input.size = 0; trial->input.size <= whole; trial->input.size++) {
		run_trial(run, trial);
		if (trial->found != before)
			printf("%" PRIu64 " at %zu\n", trial->found, trial->input.size);
		before = trial->found;
	}
}

static uint64_t count_copies(void)
{
	const char *copies = getenv("COPIES");

	return copies ? strtoull(copies, NULL, 10) : 200;
}

/* Overwrites up to @most bytes from a random place on, and returns the place. */
static size_t hit(uint8_t *bytes, size_t size, long most, unsigned short state[3])
{
	size_t start = (size_t)nrand48(state) % size;
	size_t end = start + 1 + (size_t)(nrand48(state) % most);

	for (size_t at = start; at < end && at < size; at++)
		bytes[at] = (uint8_t)nrand48(state);
	return start;
}

static void damage(harness *run, struct trial *trial)
{
	const struct sl_file intact = trial->input;
	unsigned short state[3] = { 1 };
	uint8_t *copy = malloc(intact.size);
	uint64_t whole, all = 0, part = 0, nothing = 0;

	require(copy && run_trial(run, trial) == SL_OK, "the intact file is read");
	whole = trial->found;
	trial->input.data = copy;
	for (uint64_t left = count_copies(); left; left--) {
		memcpy(copy, intact.data, intact.size);
		for (long hits = 1 + nrand48(state) % 4; hits; hits--)
			hit(copy, intact.size, 1, state);
		run_trial(run, trial);
		++*(trial->found == whole ? &all : trial->found ? &part : &nothing);
	}
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", all, part, nothing);
	free(copy);
}

static void burst(harness *run, struct trial *trial)
{
	const struct sl_file intact = trial->input;
	unsigned short state[3] = { 1 };
	uint8_t *copy = malloc(intact.size);

	require(copy, "there is memory");
	trial->input.data = copy;
	for (uint64_t left = count_copies(); left; left--) {
		size_t place = hit(memcpy(copy, intact.data, intact.size), intact.size, 16, state);

		run_trial(run, trial);
		printf("%zu %" PRIu64 "\n", place, trial->found);
	}
	free(copy);
}

static void starve(harness *run, struct trial *trial)
{
	uint64_t whole, turn = 0;

	require(run_trial(run, trial) == SL_OK, "the file is read when there is memory");
	whole = trial->found;
	do {
		enum sl_status status;
		bool sound;

		allocations = 0;
		doomed_allocation = ++turn;
		status = run_trial(run, trial);
		sound = status == SL_E_MEMORY || (status == SL_OK && trial->found == whole);
		if (!sound)
			fprintf(stderr, "allocation %" PRIu64 ": found %" PRIu64 ": %s\n", turn,
				trial->found, trial->err.message);
		require(sound, "a failed allocation is reported as one, or changes nothing");
	} while (allocations >= turn);
	doomed_allocation = 0;
	printf("%" PRIu64 "\n", turn - 1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*try)(harness *run, struct trial *trial);
	} ways[] = { { "replay", replay },
		     { "cut", cut },
		     { "damage", damage },
		     { "burst", burst },
		     { "starve", starve } };
	size_t way = 0;

	while (argc > 3 && way < SL_COUNT(ways) && strcmp(argv[1], ways[way].name) != 0)
		way++;
	if (argc <= 3 || way == SL_COUNT(ways)) {
		fputs("usage: survive replay|cut|damage|burst|starve PARSER FILE...\n", stderr);
		return 2;
	}
	for (int i = 3; i < argc; i++) {
		struct sl_buffer file = { 0 };
		struct trial trial = { 0 };

		require(sl_file_read(argv[i], &file, &trial.err) == SL_OK, "the file is there");
		trial.input = (struct sl_file){ (const uint8_t *)sl_buffer_text(&file), file.size };
		ways[way].try(harness_named(argv[2]), &trial);
		sl_buffer_free(&file);
	}
	return 0;
}
