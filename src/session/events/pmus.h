/* The PMUs that a kernel offers, as its sysfs view describes them. */
#ifndef SL_SESSION_EVENTS_PMUS_H
#define SL_SESSION_EVENTS_PMUS_H

#include "kernel/kernel.h"

enum sl_pmu_kind {
	SL_PMU_KIND_OTHER,  /* Software, probes, tracers. */
	SL_PMU_KIND_CORE,   /* One per kind of core. */
	SL_PMU_KIND_UNCORE, /* Counts for a part of the machine, never for a thread. */
};

struct sl_pmu_info {
	struct sl_kernel *kernel;
	char *name;
	uint32_t type;
	enum sl_pmu_kind kind;
	/* Core: where it counts. Uncore: one CPU per unit. Otherwise those that have it. */
	struct sl_cpuset cpus;
};

struct sl_pmus {
	struct sl_kernel *kernel; /* Borrowed. */
	SL_VEC(struct sl_pmu_info) list;
	struct sl_cpuset present, online; /* When the list was made. */
	/*
	 * There are several core PMUs, and a generic event can name one in the upper half of its
	 * config. Linux has that since 5.13, but Arm's PMUs only since 6.6.
	 */
	bool extended_types;
};

/* Free @pmus even if this fails. */
enum sl_status sl_pmus_load(struct sl_pmus *pmus, struct sl_kernel *kernel, struct sl_error *err);
void sl_pmus_free(struct sl_pmus *pmus);
/* As in perf, the @name "l2cache" stands for itself, and for l2cache_0, l2cache_1 and so on. */
bool sl_pmu_name_fits(const char *pmu, const char *name);
/* NULL if there is none. */
const struct sl_pmu_info *sl_pmus_named(const struct sl_pmus *pmus, const char *name);
const struct sl_pmu_info *sl_pmus_of_type(const struct sl_pmus *pmus, uint32_t type);
size_t sl_pmus_count_cores(const struct sl_pmus *pmus);

/* One short sysfs file. */
struct sl_pmu_text {
	char text[512];
};

/* Reads a file in @pmu's folder. False if it is not there. */
SL_PRINTF(3, 4)
bool sl_pmu_read(const struct sl_pmu_info *pmu, struct sl_pmu_text *out, const char *path, ...);
/* Fills an empty list with what one of @pmu's folders holds: nothing, if it is not there. */
enum sl_status sl_pmu_list(const struct sl_pmu_info *pmu, const char *folder, sl_names *names,
			   struct sl_error *err);
/* Likewise, with the names of its events. */
enum sl_status sl_pmu_list_events(const struct sl_pmu_info *pmu, sl_names *names,
				  struct sl_error *err);
/* Finds the event @name, in any case. @spelling gets it as the folder has it. */
bool sl_pmu_find_event(const struct sl_pmu_info *pmu, const char *name,
		       struct sl_pmu_text *spelling);

/* Stores @value in the bits that format/@term names. SL_E_NOT_FOUND if there is no such term. */
enum sl_status sl_pmu_set_term(const struct sl_pmu_info *pmu, const char *term, uint64_t value,
			       struct sl_perf_attr *attr, struct sl_error *err);
/* What those bits hold; 0 if there is no such term. */
uint64_t sl_pmu_get_term(const struct sl_pmu_info *pmu, const char *term,
			 const struct sl_perf_attr *attr);

#endif
