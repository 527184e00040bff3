#include "habits.h"

#include <fnmatch.h>

#include "arch/coresight.h"
#include "arch/etm4.h"

#define MOST_REGISTERS 8

/* Functions are no part of a habit, since compilers inline them as they please. */
static const struct habit {
	enum sl_rule rule;
	const char *devices; /* A pattern. */
	enum {
		READS,
		WRITES_ZERO,
		WRITES
	} how;
	uint16_t offsets[MOST_REGISTERS];
} habits[] = {
	/* docs/driver-checks.md has this table in words. */
	{ SL_RULE_LOCKED, "etm*", WRITES_ZERO, { SL_TRCOSLAR } },
	{ SL_RULE_RESERVED_REGISTER,
	  "etm*",
	  WRITES_ZERO,
	  { SL_TRCEXTINSELR, SL_TRCCIDCCTLR0, SL_TRCVMIDCCTLR0 } },
	{ SL_RULE_STOPPED,
	  "tmc_*",
	  WRITES,
	  { SL_SINK_RSZ, SL_SINK_RRP, SL_SINK_TRG, SL_TMC_MODE, SL_TMC_AXICTL, SL_TMC_DBALO,
	    SL_TMC_DBAHI } },
	{ SL_RULE_RESERVED_REGISTER,
	  "tmc_et[bf]*",
	  READS,
	  { SL_TMC_RRPHI, SL_TMC_RWPHI, SL_TMC_AXICTL, SL_TMC_DBALO, SL_TMC_DBAHI } },
};

static bool fits(const struct habit *habit, const struct sl_bus_access *breach)
{
	if (habit->rule != breach->breach || breach->is_write != (habit->how != READS) ||
	    (habit->how == WRITES_ZERO && breach->value) ||
	    fnmatch(habit->devices, breach->device, 0) != 0)
		return false;
	for (size_t i = 0; i < MOST_REGISTERS && habit->offsets[i]; i++)
		if (habit->offsets[i] == sl_bus_access_offset(breach))
			return true;
	return false;
}

bool is_habit(const struct sl_bus_access *breach)
{
	for (size_t i = 0; i < SL_COUNT(habits); i++)
		if (fits(&habits[i], breach))
			return true;
	return false;
}
