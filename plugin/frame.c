/* Reads a signal's frame as its handler starts. That takes registers, which QEMU 7.2 hides. */
#include <string.h>

#include "plugin.h"

enum {
	X0,
	FP,
	SP,
	REGISTERS
};

static const unsigned int register_numbers[REGISTERS] = { [X0] = 0, [FP] = 29, [SP] = 31 };

/* In Linux's rt_sigframe, which is at the stack pointer. */
#define SAVED_X0 312
#define SAVED_FP (SAVED_X0 + 29 * 8)
#define SAVED_PC (SAVED_X0 + 32 * 8)

bool frame_read(struct signal_frame *frame)
{
	uint64_t registers[REGISTERS], record[2], saved[2];

	qemu_read_registers(REGISTERS, register_numbers, registers);
	frame->signal = registers[X0];
	/* A real frame comes with a frame record that repeats two of the registers saved in it. */
	return frame->signal >= 1 && frame->signal <= 64 &&
	       memory_read(registers[FP], record, sizeof(record)) &&
	       memory_read(registers[SP] + SAVED_FP, saved, sizeof(saved)) &&
	       memcmp(record, saved, sizeof(record)) == 0 &&
	       memory_read(registers[SP] + SAVED_PC, &frame->interrupted,
			   sizeof(frame->interrupted));
}
