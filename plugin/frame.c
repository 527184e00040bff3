/* Reads a signal's frame as its handler starts. That takes registers, which QEMU 7.2 hides. */
#include <string.h>

#include "base/bytes.h"
#include "plugin.h"

enum {
	X0 = 0,
	FP = 29,
	SP = 31
};

/* In Linux's rt_sigframe, which is at the stack pointer. */
#define SAVED_X0 312
#define SAVED_PC (SAVED_X0 + 32 * 8)

bool frame_is_visible(void)
{
	return qemu_plugin_get_registers && qemu_plugin_read_register && g_byte_array_new;
}

/* QEMU lists the general registers first, in order. */
static uint64_t read_register(struct glib_array *registers, unsigned int number)
{
	const char *entry = registers->data + (size_t)number * g_array_get_element_size(registers);
	struct glib_array *bytes = g_byte_array_new();
	uint64_t value;
	void *handle;

	memcpy(&handle, entry, sizeof(handle));
	qemu_plugin_read_register(handle, bytes);
	value = bytes->length == sizeof(value) ? sl_load64(bytes->data) : 0;
	g_byte_array_unref(bytes);
	return value;
}

bool frame_read(struct signal_frame *frame)
{
	struct glib_array *registers = qemu_plugin_get_registers();
	uint64_t record[2], saved[2], stack = read_register(registers, SP);
	/* A real frame comes with a frame record that repeats two of the registers saved in it. */
	bool is_real =
		memory_read(read_register(registers, FP), record, sizeof(record)) &&
		memory_read(stack + SAVED_X0 + FP * 8, saved, sizeof(saved)) &&
		memcmp(record, saved, sizeof(record)) == 0 &&
		memory_read(stack + SAVED_PC, &frame->interrupted, sizeof(frame->interrupted));

	frame->signal = read_register(registers, X0);
	g_array_unref(registers);
	return is_real && frame->signal >= 1 && frame->signal <= 64;
}
