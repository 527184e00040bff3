#include "image/disassembler.h"

#include <capstone.h>
#include <elf.h>
#include <stdlib.h>

#include "arch/a64.h"
#include "base/bytes.h"
#include "base/dynlib.h"

#define CAPSTONE_CALLS(X) X(cs_open) X(cs_close) X(cs_malloc) X(cs_free) X(cs_disasm_iter)
SL_DYNLIB(capstone, CAPSTONE_CALLS)

struct sl_disassembler {
	struct capstone cs;
	csh handle;
	cs_insn *instruction;
	bool is_a64;
};

/* Most functions have branch protection, and Capstone 4 has no names for it. */
static const char *protection_name(uint32_t opcode)
{
	static const struct {
		uint32_t opcode;
		const char *name;
	} names[] = {
		{ 0xd503233f, "paciasp" },    { 0xd503237f, "pacibsp" },
		{ 0xd50323bf, "autiasp" },    { 0xd50323ff, "autibsp" },
		{ 0xd503245f, "bti     c" },  { 0xd503249f, "bti     j" },
		{ 0xd50324df, "bti     jc" }, { 0xd50320ff, "xpaclri" },
		{ 0xd65f0bff, "retaa" },      { 0xd65f0fff, "retab" },
	};

	for (size_t i = 0; i < SL_COUNT(names); i++)
		if (names[i].opcode == opcode)
			return names[i].name;
	return NULL;
}

static enum sl_status start(struct sl_disassembler *made, struct sl_error *err)
{
	char soname[32];

	snprintf(soname, sizeof(soname), "libcapstone.so.%d", CS_API_MAJOR);
	SL_TRY(capstone_load(&made->cs, soname, err));
	if (made->cs.cs_open(made->is_a64 ? CS_ARCH_ARM64 : CS_ARCH_X86,
			     made->is_a64 ? CS_MODE_ARM : CS_MODE_64, &made->handle) != CS_ERR_OK)
		return sl_fail(err, SL_E_UNSUPPORTED, "%s was built without this architecture",
			       soname);
	made->instruction = made->cs.cs_malloc(made->handle);
	return made->instruction ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_disassembler_open(unsigned int machine, struct sl_disassembler **disassembler,
				    struct sl_error *err)
{
	struct sl_disassembler *made;
	enum sl_status status;

	if (machine != EM_AARCH64 && machine != EM_X86_64)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "only AArch64 and x86-64 code can be disassembled");
	made = calloc(1, sizeof(*made));
	if (!made)
		return sl_fail_memory(err);
	made->is_a64 = machine == EM_AARCH64;
	status = start(made, err);
	if (status == SL_OK)
		*disassembler = made;
	else
		sl_disassembler_close(made);
	return status;
}

void sl_disassembler_close(struct sl_disassembler *disassembler)
{
	if (!disassembler)
		return;
	if (disassembler->instruction)
		disassembler->cs.cs_free(disassembler->instruction, 1);
	if (disassembler->handle)
		disassembler->cs.cs_close(&disassembler->handle);
	free(disassembler);
}

struct sl_instruction_text sl_disassemble(struct sl_disassembler *disassembler,
					  const uint8_t *bytes, size_t size, uint64_t address)
{
	bool is_word = size >= SL_A64_SIZE && (!disassembler || disassembler->is_a64);
	struct sl_instruction_text out = { .size = is_word ? SL_A64_SIZE : 1 };
	const char *name = is_word && disassembler ? protection_name(sl_load32(bytes)) : NULL;

	if (name) {
		snprintf(out.text, sizeof(out.text), "%s", name);
	} else if (disassembler &&
		   disassembler->cs.cs_disasm_iter(disassembler->handle, &bytes, &size, &address,
						   disassembler->instruction)) {
		const cs_insn *found = disassembler->instruction;

		snprintf(out.text, sizeof(out.text), found->op_str[0] ? "%-7s %s" : "%s%s",
			 found->mnemonic, found->op_str);
		out.size = found->size;
	} else if (is_word) {
		snprintf(out.text, sizeof(out.text), ".inst   0x%08x", sl_load32(bytes));
	} else {
		snprintf(out.text, sizeof(out.text), ".byte   0x%02x", bytes[0]);
	}
	return out;
}
