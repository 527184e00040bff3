/* Reads a signal's frame as its handler starts, which takes three of the guest's registers. */
#include <string.h>

#include "plugin.h"

struct entry_registers {
	uint64_t x0, fp, sp;
};

/* In Linux's rt_sigframe, which is at the stack pointer: a struct general_registers. */
#define SAVED_REGISTERS 312
#define FP		29

/* For where QEMU does not show registers. */
static bool peek_registers(struct entry_registers *entry)
{
	if (!cpu_registers)
		return false;
	*entry = (struct entry_registers){ cpu_registers->x[0], cpu_registers->x[FP],
					   cpu_registers->sp };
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
