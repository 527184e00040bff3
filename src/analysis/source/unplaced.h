/* Hot functions that a compiler's profile cannot hold, because their debug information falls short.
 */
#ifndef SL_ANALYSIS_SOURCE_UNPLACED_H
#define SL_ANALYSIS_SOURCE_UNPLACED_H

#include "analysis/source/binary.h"

/*
 * A compiler takes a function that its profile lacks for a cold one. So this fails with
 * SL_E_FORMAT, naming the hottest such function and the flag or file that it needs. It only warns
 * if @allowed, or if the code is assembly or came ready-built, so that no profile could change it.
 */
enum sl_status sl_check_unplaced(const struct sl_binary_profile *binary, bool allowed,
				 const struct sl_log *log, struct sl_error *err);
/* For a failure to find any debug information: puts the hottest function's name before it. */
void sl_blame_hottest(const struct sl_binary_profile *binary, struct sl_error *err);

#endif
