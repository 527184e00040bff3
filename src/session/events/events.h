/*
 * From what the user types to an open event. The syntax is perf's:
 *
 *	cycles:u   r11   inst_retired   syscalls:sys_enter_read   cycles/period=1000/
 *	l2cache_0/event=0x401,name=fetches/   {cs_etm/aux-action=start-paused/u,cycles}:P
 *
 * pmus.c reads the kernel's PMUs from sysfs. events.c cuts the text up and looks each name up:
 * among perf's generic names (generic.c), in sysfs, among the tracepoints, or in libpfm4
 * (vendor.c). terms.c then applies the terms. An event ends up with one form, an attr and its PMU,
 * for each PMU that has it. open.c opens a form in the way that this kernel takes it, and
 * diagnose.c turns a refusal into its cause and a way out.
 */
#ifndef SL_SESSION_EVENTS_EVENTS_H
#define SL_SESSION_EVENTS_EVENTS_H

#include "session/events/pmus.h"

#define SL_MAX_EVENTS 1024

/* An event as one PMU knows it. */
struct sl_event_form {
	/* Holds only what was typed: the type, configs, modifiers, period and aux-action. */
	struct sl_perf_attr attr;
	const struct sl_pmu_info *pmu; /* NULL if sysfs names none, as for cycles in most VMs. */
};

/* An event as the user asked for it. */
struct sl_event_spec {
	char *name;    /* As typed, or its name= term. */
	size_t leader; /* The index of its group's first event; its own if it stands alone. */
	/* One; or on big.LITTLE one per core PMU that has the event, whose counts add up. */
	SL_VEC(struct sl_event_form) forms;
	bool levels_given; /* It has a u, k or h modifier, so its exclude bits must stay. */
	bool guests_given; /* Likewise for G and H. */
	double scale;	   /* A count times this is in @unit. */
	char unit[32];	   /* Empty for plain counts. */
	char *probe_path;  /* A uprobe's file, which config1 points to. */
	char *filter;	   /* For PERF_EVENT_IOC_SET_FILTER, or NULL. */
};

typedef SL_VEC(struct sl_event_spec) sl_event_list;

/* Appends the events of one -e. They borrow from @pmus. A wrong name gets the nearest right one. */
enum sl_status sl_events_parse(const struct sl_pmus *pmus, const char *text, sl_event_list *events,
			       struct sl_error *err);
void sl_events_free(sl_event_list *events);
/* For an event that leads its group. */
void sl_events_move_to_front(sl_event_list *events, size_t index);

/* The form that counts on @cpu, or NULL. For a @cpu of -1, open every form instead. */
const struct sl_event_form *sl_event_form_on(const struct sl_event_spec *event, int cpu);

enum sl_event_kind {
	SL_EVENT_HARDWARE, /* perf's generic names; only opening one tells if it is supported. */
	SL_EVENT_CACHE,	   /* Likewise. */
	SL_EVENT_SOFTWARE,
	SL_EVENT_SYSFS,
	SL_EVENT_VENDOR, /* From libpfm4. */
	SL_EVENT_TRACEPOINT,
};

/* Valid during the call only. */
struct sl_event_name {
	enum sl_event_kind kind;
	const char *name;
	const char *alias;	       /* Another name for it, or NULL. */
	const struct sl_pmu_info *pmu; /* For SL_EVENT_SYSFS, */
	const char *detail;	       /* with its terms; a vendor's description; else NULL. */
};

typedef void sl_event_visitor(void *context, const struct sl_event_name *event);

/* Visits every event that has a name, in the order of enum sl_event_kind. */
enum sl_status sl_events_each(const struct sl_pmus *pmus, sl_event_visitor *visit, void *context,
			      struct sl_error *err);

#endif
