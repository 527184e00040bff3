/* A capture's samples, with any copies of stacks turned into frames. */
#include "arch/perf.h"
#include "capture/capture.h"

#define MAX_KERNEL_FRAMES (SL_PERF_RECORD_MAX / sizeof(uint64_t) + 1)
#define MAX_UNWOUND	  1024

struct unwinding {
	struct sl_capture *capture;
	sl_sample_visitor *visit;
	void *user;
	const struct sl_register_set *registers;
	struct sl_unwinder *unwinder; /* Made for the first sample that needs it. */
	uint64_t frames[MAX_KERNEL_FRAMES + MAX_UNWOUND];
};

static bool lacks_user_frames(const struct sl_sample *sample)
{
	return sample->depth <= SL_MAX(sample->kernel_depth, 1) &&
	       sample->depth <= MAX_KERNEL_FRAMES;
}

static enum sl_status visit_unwound(void *user, const struct sl_sample *sample,
				    struct sl_error *err)
{
	struct unwinding *self = user;
	const struct sl_system *system = &self->capture->system;
	const struct sl_thread *thread = NULL;
	struct sl_sample whole;
	size_t unwound;

	if (sample->stack.register_mask && lacks_user_frames(sample))
		thread = sl_system_thread(system, sample->tid, sample->time);
	if (!thread)
		return self->visit(self->user, sample, err);
	if (!self->unwinder)
		SL_TRY(sl_unwinder_new(system, self->registers, &self->unwinder, err));
	whole = *sample;
	memcpy(self->frames, sample->frames, sample->depth * sizeof(*sample->frames));
	unwound = sl_unwind(self->unwinder, sl_process_version(thread->process, sample->time, NULL),
			    &sample->stack, self->frames + sample->kernel_depth, MAX_UNWOUND);
	self->frames[0] = sample->frames[0];
	whole.frames = self->frames;
	whole.depth = SL_MAX(sample->kernel_depth + (uint32_t)unwound, 1);
	return self->visit(self->user, &whole, err);
}

enum sl_status sl_capture_samples(struct sl_capture *capture, sl_sample_visitor *visit, void *user,
				  struct sl_error *err)
{
	const struct sl_register_set *registers = sl_registers_of(capture->origin.architecture);
	struct unwinding *unwinding;
	enum sl_status status;

	if (!capture->samples || !capture->format->samples)
		return SL_OK;
	if (!registers)
		return capture->format->samples(capture, visit, user, err);
	unwinding = calloc(1, sizeof(*unwinding));
	if (!unwinding)
		return sl_fail_memory(err);
	unwinding->capture = capture;
	unwinding->visit = visit;
	unwinding->user = user;
	unwinding->registers = registers;
	status = capture->format->samples(capture, visit_unwound, unwinding, err);
	sl_unwinder_free(unwinding->unwinder);
	free(unwinding);
	return status;
}
