#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void report_broken(const char *rule)
{
	fprintf(stderr, "this does not hold: %s\n", rule);
	abort();
}

harness *harness_named(const char *name)
{
#define TRY_HARNESS(known)             \
	if (strcmp(name, #known) == 0) \
		return fuzz_##known;
	FUZZ_HARNESSES(TRY_HARNESS)
	report_broken("the parser is one of those in fuzz.h");
}

enum sl_status run_trial(harness *run, struct trial *trial)
{
	enum sl_status status;

	*trial = (struct trial){ .input = trial->input };
	status = run(trial);
	require(status == SL_OK || trial->err.message[0], "a refusal has a reason");
	return status;
}
