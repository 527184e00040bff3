#include "capture/incidents.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/bits.h"

enum {
	PID,
	TID,
	TIME,
	NUMBER,
	FIELDS
};

static const char *const names[] = {
	[SL_INCIDENT_HANDLED] = SL_FACT_HANDLED,
	[SL_INCIDENT_KILLED] = SL_FACT_KILLED,
	[SL_INCIDENT_EXITED] = SL_FACT_EXITED,
};

struct sl_incident_fact sl_incident_format(const struct sl_incident *incident)
{
	struct sl_incident_fact fact = { .name = names[incident->kind] };

	snprintf(fact.value, sizeof(fact.value), "%d,%d,%" PRIu64 ",%u", incident->pid,
		 incident->tid, incident->time, incident->number);
	return fact;
}

bool sl_incident_parse(const struct sl_fact *fact, struct sl_incident *incident)
{
	int64_t fields[FIELDS];

	for (unsigned int kind = 0; kind < SL_COUNT(names); kind++) {
		if (!sl_fact_numbers(fact, names[kind], fields, FIELDS) || fields[TIME] < 0 ||
		    fields[NUMBER] <= 0 || fields[NUMBER] > UINT8_MAX)
			continue;
		*incident =
			(struct sl_incident){ kind, (int32_t)fields[PID], (int32_t)fields[TID],
					      (uint64_t)fields[TIME], (uint32_t)fields[NUMBER] };
		return true;
	}
	return false;
}
