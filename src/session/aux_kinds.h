/* What differs between AUX kinds when they are recorded. */
#ifndef SL_SESSION_AUX_KINDS_H
#define SL_SESSION_AUX_KINDS_H

#include "session/target.h"

/* X(name) stands for "sl_name_recorder". "trace" uses the first tracer that is there by default. */
#define SL_AUX_KIND_RECORDERS(X) X(cs_etm) X(arm_spe)

typedef SL_VEC(const char *) sl_texts;

bool sl_texts_mention(const sl_texts *typed, const char *term);

/* A kind is one of these, in a folder of its own. Each @form is that of the AUX event. */
struct sl_aux_kind_recorder {
	const char *pmu_name; /* Without the number of an instance. */
	/* It is for "record", and has no .why_no_data, .explain_silence, .check_filters or
	 * .can_strobe. */
	bool holds_samples;
	/* These give a cause and a way out. */
	const char *why_no_buffer; /* The kernel refuses the AUX ring with ENOMEM. */
	const char *why_no_data;   /* The event ran, and wrote nothing. */
	const char *(*why_not_on_cpu)(const struct sl_kernel *kernel);
	/* Each of these two fails: the kernel has no such PMU; a run has losses and nothing else.
	 */
	enum sl_status (*explain_absence)(const struct sl_pmus *pmus, struct sl_error *err);
	enum sl_status (*explain_silence)(const struct sl_event_spec *event, struct sl_error *err);

	/* Those that have the hardware. */
	struct sl_cpuset (*cpus)(const struct sl_pmu_info *pmu);
	/* Sets the period, and the usual terms that are not among the events as they were @typed.
	 */
	void (*set_defaults)(const struct sl_target *target, const sl_texts *typed,
			     struct sl_event_form *form);
	/* @filters are as PERF_EVENT_IOC_SET_FILTER wants them. */
	enum sl_status (*check_filters)(const struct sl_pmu_info *pmu, const char *filters,
					struct sl_error *err);
	/* Whether the kernel and every tracer have what arch/strobe.h takes. */
	bool (*can_strobe)(const struct sl_pmu_info *pmu);

	/* Builds the AUXTRACE_INFO record for @cpus in an empty buffer. */
	enum sl_status (*describe)(const struct sl_event_form *form, const struct sl_cpuset *cpus,
				   bool snapshot, struct sl_buffer *record, struct sl_error *err);

	/* The rest may be NULL. */

	/* Changes the event's @attr as the capture has it, for the sake of its readers. */
	void (*amend)(const struct sl_pmu_info *pmu, struct sl_perf_attr *attr);
	/* Whether an AUX record with @flags, from a ring that follows a thread, must name no CPU.
	 */
	bool (*omits_cpu)(const struct sl_pmus *pmus, uint64_t flags);
	/* The CPUs that the kernel will not trace, though it has accepted the event. */
	struct sl_cpuset (*blind_cpus)(const struct sl_target *target,
				       const struct sl_event_form *form);
	/* Warns of losses that the kernel hides, once several threads have run on @cpus. */
	void (*warn_of_threads)(const struct sl_target *target, const struct sl_event_form *form,
				const struct sl_cpuset *cpus);
};

#define SL_DECLARE_AUX_KIND_RECORDER(name) \
	extern const struct sl_aux_kind_recorder sl_##name##_recorder;
SL_AUX_KIND_RECORDERS(SL_DECLARE_AUX_KIND_RECORDER)

/* NULL if @pmu is NULL, or writes no AUX data that can be recorded. */
const struct sl_aux_kind_recorder *sl_aux_kind_of(const struct sl_pmu_info *pmu);
/* Those that have the hardware of an AUX event. Each kind of core may have a PMU of its own. */
struct sl_cpuset sl_aux_cpus(const struct sl_event_spec *event);
/* Its first PMU, or NULL. */
const struct sl_pmu_info *sl_aux_kind_pmu(const struct sl_aux_kind_recorder *kind,
					  const struct sl_pmus *pmus);
/* The tracer to use if the user names none. Fails, with the cause and a way out, if there is none.
 */
enum sl_status sl_aux_default_pmu(const struct sl_pmus *pmus, const struct sl_pmu_info **pmu,
				  struct sl_error *err);

#endif
