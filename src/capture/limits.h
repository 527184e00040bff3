/* How much a capture may hold. docs/reliability.md lists these with the other limits. */
#ifndef SL_CAPTURE_LIMITS_H
#define SL_CAPTURE_LIMITS_H

#include "base/limit.h"

#define SL_MAX_CAPTURE_EVENTS SL_BIT(16)
#define SL_MAX_CAPTURE_FILES  SL_BIT(20) /* Programs and libraries, or the members of a bundle. */
#define SL_MAX_CAPTURE_FACTS  SL_BIT(22)
#define SL_MAX_DATA_FILES     SL_BIT(12) /* data.0 and on. */
/* Of each kind that is held in memory: IDs of events, AUX records, a profile's blocks and so on. */
#define SL_MAX_HELD_RECORDS SL_BIT(24)

#endif
