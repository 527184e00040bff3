/* Reads a signal's frame as its handler starts, which takes three of the guest's registers. */
#include <string.h>
#include <unwind.h>

#include "plugin.h"

struct entry_registers {
	uint64_t x0, fp, sp;
};

/* In Linux's rt_sigframe, which is at the stack pointer. */
#define SAVED_REGISTERS 312
/* In QEMU's state of a CPU, after AArch32's sixteen. */
#define LIVE_REGISTERS 64

/* Both places hold them in this order. */
struct general_registers {
	uint64_t x[31], sp, pc;
};

#define FP 29

/* DWARF's number for the host register in which translated code keeps the address of that state. */
#if defined(__x86_64__)
#define STATE_REGISTER 6 /* rbp */
#elif defined(__aarch64__)
#define STATE_REGISTER 19
#endif

/* Translated code has no unwind tables, so it is the last frame that a walk visits. */
static _Unwind_Reason_Code note_state(struct _Unwind_Context *context, void *state)
{
#ifdef STATE_REGISTER
	*(uintptr_t *)state = _Unwind_GetGR(context, STATE_REGISTER);
#else
	(void)context, (void)state;
#endif
	return _URC_NO_REASON;
}

/* For where QEMU does not show registers. Between two blocks, its state is up to date. */
static bool peek_registers(struct entry_registers *entry)
{
	static FAST_TLS uintptr_t state;
	struct general_registers live;

	if (!state)
		_Unwind_Backtrace(note_state, &state);
	if (!memory_read(state + LIVE_REGISTERS - guest_base, &live, sizeof(live)))
		return false;
	*entry = (struct entry_registers){ live.x[0], live.x[FP], live.sp };
	return true;
}

static bool ask_for_registers(struct entry_registers *entry)
{
	uint64_t values[3];

	qemu_read_registers(SL_COUNT(values), (const unsigned int[]){ 0, FP, 31 }, values);
	*entry = (struct entry_registers){ values[0], values[1], values[2] };
	return true;
}

/* A real frame comes with a frame record that repeats two of the registers saved in it. */
static bool read_saved(struct entry_registers entry, uint64_t handler,
		       struct general_registers *saved)
{
	uint64_t record[2];

	return signals_may_start(entry.x0, handler) &&
	       memory_read(entry.fp, record, sizeof(record)) &&
	       memory_read(entry.sp + SAVED_REGISTERS, saved, sizeof(*saved)) &&
	       memcmp(record, &saved->x[FP], sizeof(record)) == 0;
}

bool frame_read(uint64_t handler, bool may_ask, struct signal_frame *frame)
{
	struct general_registers saved;
	struct entry_registers entry;

	if (!(may_ask && qemu_shows_registers() ? ask_for_registers : peek_registers)(&entry) ||
	    !read_saved(entry, handler, &saved))
		return false;
	frame->signal = (unsigned int)entry.x0;
	/* Of signals that come together, each interrupts the last one's handler before it starts.
	 */
	for (int depth = 0; depth < SIGNALS; depth++) {
		frame->interrupted = saved.pc;
		entry = (struct entry_registers){ saved.x[0], saved.x[FP], saved.sp };
		if (!signals_has_handler_at(saved.pc) || !read_saved(entry, saved.pc, &saved))
			break;
	}
	return true;
}
