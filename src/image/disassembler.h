/* Instructions as text, for people. Decoding trace never comes here. */
#ifndef SL_IMAGE_DISASSEMBLER_H
#define SL_IMAGE_DISASSEMBLER_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct sl_instruction_text {
	char text[96];
	unsigned int size; /* In bytes; never 0. */
};

struct sl_disassembler;

/* @machine is ELF's number: EM_AARCH64 or, for samples of the host, EM_X86_64. */
enum sl_status sl_disassembler_open(unsigned int machine, struct sl_disassembler **disassembler,
				    struct sl_error *err);
/* Accepts NULL. */
void sl_disassembler_close(struct sl_disassembler *disassembler);

/*
 * The instruction at the start of @bytes, of which there is at least one. What is not known, and
 * everything if @disassembler is NULL, comes as a directive: ".inst 0x04a0e3e0".
 */
struct sl_instruction_text sl_disassemble(struct sl_disassembler *disassembler,
					  const uint8_t *bytes, size_t size, uint64_t address);

#endif
