/* Decodes what a lab captured, and holds it against what ran. */
#ifndef SL_TESTS_DRIVERS_CORESIGHT_JUDGE_H
#define SL_TESTS_DRIVERS_CORESIGHT_JUDGE_H

#include "unit/drivers/coresight/lab.h"

struct verdict {
	const struct lab *lab;
	struct decoded {
		lab_path path;
		struct lab_step next; /* All but the address of the next step. */
		uint64_t cycles, cycle_packets, least_cycles, timestamps, exceptions, overflows;
	} cpus[LAB_CPUS];
	uint64_t headers[256]; /* How often OpenCSD saw each. */
};

typedef struct verdict *judge(const struct lab *lab);

/* Each fails the test if it finds the trace damaged. */
judge judge_by_opencsd, judge_by_sightline;
void verdict_free(struct verdict *verdict);

/* The same instructions, in the same threads, with breaks in the same places. */
void assert_same_path(const lab_path *decoded, const lab_path *ran);
/* Each unbroken stretch ran so, and they are in order. */
void assert_true_part(const lab_path *decoded, const lab_path *ran);
/* Finishes the lab, and has both judges check every CPU. */
void assert_exact(struct lab *lab);

#endif
