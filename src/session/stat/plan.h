/* Which events count in which run of the program. */
#ifndef SL_SESSION_STAT_PLAN_H
#define SL_SESSION_STAT_PLAN_H

#include "session/target.h"

/* The pass of an event that is switched off. */
#define SL_NO_PASS SIZE_MAX

/* In each of these, @passes has an element for each event, all 0 at first. */

/* Fails if two events of one group need the same column. */
enum sl_status sl_plan_check_groups(const sl_event_list *events, struct sl_error *err);
/* Switches off each group that needs a column which an earlier one has, and warns of it. */
void sl_plan_switch_off(const sl_event_list *events, size_t *passes, const struct sl_log *log);
/* Asks PMUs that would switch a clashing event off to let it take turns instead. */
void sl_plan_take_turns(sl_event_list *events);
/*
 * Shares the groups out among as few passes as let all count at once. @target must be started,
 * since it is the kernel that says what fits.
 */
enum sl_status sl_plan_passes(struct sl_target *target, const sl_event_list *events, size_t *passes,
			      struct sl_error *err);

#endif
