/*
 * What a capture states about how it was made, beyond what perf's own records can say. A fact is a
 * name and a text. A name may come several times, a fact may come anywhere in the capture, and a
 * reader passes over names that it does not know. docs/formats.md describes each.
 */
#ifndef SL_CAPTURE_FACTS_H
#define SL_CAPTURE_FACTS_H

#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

/* It goes up only if a fact changes its meaning. A new name needs no new version. */
#define SL_FACTS_VERSION "1"

#define SL_FACTS_FILE "sightline.ini" /* Where a snapshot folder has them. */

#define SL_FACT_VERSION	      "version"
#define SL_FACT_BOARD	      "board"
#define SL_FACT_CORE	      "core"
#define SL_FACT_MODEL	      "model"
#define SL_FACT_QEMU	      "qemu"
#define SL_FACT_SEED	      "seed"
#define SL_FACT_UNTIMED	      "untimed"
#define SL_FACT_ARGUMENT      "argument"
#define SL_FACT_SEAL	      "seal"
#define SL_FACT_IMAGE	      "image"
#define SL_FACT_JIT_MAP	      "jit-map"
#define SL_FACT_JITDUMP	      "jitdump"
#define SL_FACT_PID	      "pid"
#define SL_FACT_FILTER	      "filter"
#define SL_FACT_SNAPSHOT      "snapshot"
#define SL_FACT_SNAPSHOT_ON   "snapshot-on"
#define SL_FACT_RESUME_ON     "resume-on"
#define SL_FACT_PAUSE_ON      "pause-on"
#define SL_FACT_ONLY	      "only"
#define SL_FACT_DUTY	      "duty"
#define SL_FACT_CPUS	      "cpus"
#define SL_FACT_UNTRACED_CPUS "untraced-cpus"
#define SL_FACT_INSTRUCTIONS  "instructions"
#define SL_FACT_HANDLED	      "handled"
#define SL_FACT_KILLED	      "killed"
#define SL_FACT_EXITED	      "exited"
#define SL_FACT_CHECKPOINT    "checkpoint"
#define SL_FACT_TRACED	      "traced"
#define SL_FACT_PARTIAL	      "partial"
#define SL_FACT_EXPORTED      "exported"

struct sl_fact {
	char *name; /* One allocation, which holds the value too. */
	const char *value;
};

typedef SL_VEC(struct sl_fact) sl_facts;

enum sl_status sl_facts_add(sl_facts *facts, const char *name, const char *value,
			    struct sl_error *err);
/* The last value that was stated for @name, or NULL. */
const char *sl_facts_find(const sl_facts *facts, const char *name);
/* Whether @fact is called @name and holds @count numbers, with commas between them. */
bool sl_fact_numbers(const struct sl_fact *fact, const char *name, int64_t *numbers, size_t count);
void sl_facts_free(sl_facts *facts);

#endif
