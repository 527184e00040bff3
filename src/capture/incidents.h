/* Incidents, as the facts that a capture states them in. */
#ifndef SL_CAPTURE_INCIDENTS_H
#define SL_CAPTURE_INCIDENTS_H

#include "arch/witness.h"
#include "capture/facts.h"

struct sl_incident_fact {
	const char *name;
	char value[64];
};

struct sl_incident_fact sl_incident_format(const struct sl_incident *incident);
/* False if @fact states no incident. */
bool sl_incident_parse(const struct sl_fact *fact, struct sl_incident *incident);

#endif
