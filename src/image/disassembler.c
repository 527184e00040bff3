#include "image/disassembler.h"

#include <ctype.h>
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "arch/a64.h"
#include "base/bits.h"
#include "base/bytes.h"
#include "base/dynlib.h"

/* LLVM's C calls are stable, and declaring them here lets one build use whichever release it finds.
 */
void *LLVMCreateDisasmCPUFeatures(const char *triple, const char *cpu, const char *features,
				  void *context, int tag, void *operand_callback,
				  void *symbol_callback);
int LLVMSetDisasmOptions(void *handle, uint64_t options);
size_t LLVMDisasmInstruction(void *handle, const uint8_t *bytes, uint64_t size, uint64_t address,
			     char *text, size_t room);
void LLVMDisasmDispose(void *handle);

#define LLVM_CALLS(X)                  \
	X(LLVMCreateDisasmCPUFeatures) \
	X(LLVMSetDisasmOptions) X(LLVMDisasmInstruction) X(LLVMDisasmDispose)
SL_DYNLIB(llvm, LLVM_CALLS)

#define OPTION_HEXADECIMAL  2
#define OPTION_OTHER_SYNTAX 4 /* For x86, Intel's. */

#define OLDEST_RELEASE 14 /* The packaging names the same ones. */
#define NEWEST_RELEASE 30

/* Later releases have "+all". LLVM prints a warning for a feature that it does not know. */
#define FEATURES_OF_14                                                                         \
	"+v9.3a,+aes,+sha2,+sha3,+sm4,+fullfp16,+fp16fml,+f32mm,+f64mm,+mte,+ls64,+rand,+spe," \
	"+tme,+brbe,+sve2,+sve2-aes,+sve2-sha3,+sve2-sm4,+sve2-bitperm,+sme,+sme-f64,+sme-i64"

#define TARGET_CALLS(name)                                                            \
	{                                                                             \
		"LLVMInitialize" name "TargetInfo", "LLVMInitialize" name "TargetMC", \
			"LLVMInitialize" name "Disassembler", NULL                    \
	}

struct sl_disassembler {
	struct llvm llvm;
	void *handle;
	bool is_a64;
};

/* Opening */

static enum sl_status load_newest(struct llvm *llvm, char soname[32], int *release,
				  struct sl_error *err)
{
	for (*release = NEWEST_RELEASE; *release >= OLDEST_RELEASE; --*release) {
		if (*release >= 18)
			snprintf(soname, 32, "libLLVM.so.%d.1", *release);
		else
			snprintf(soname, 32, "libLLVM-%d.so.1", *release);
		if (llvm_load(llvm, soname, NULL) == SL_OK)
			return SL_OK;
	}
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"cannot load libLLVM; install release %d or a later one, as with 'apt install llvm'",
		OLDEST_RELEASE);
}

static enum sl_status start(struct sl_disassembler *made, struct sl_error *err)
{
	static const char *const a64[] = TARGET_CALLS("AArch64");
	static const char *const x86[] = TARGET_CALLS("X86");
	void (*prepare[SL_COUNT(a64) - 1])(void);
	const char *features;
	char soname[32];
	int release;

	SL_TRY(load_newest(&made->llvm, soname, &release, err));
	SL_TRY(sl_dynlib_load(soname, made->is_a64 ? a64 : x86, prepare, err));
	features = !made->is_a64 ? "" : release == 14 ? FEATURES_OF_14 : "+all";
	/* These fill in a list of targets that the whole process shares. */
	sl_dynlib_lock();
	for (size_t i = 0; i < SL_COUNT(prepare); i++)
		prepare[i]();
	made->handle = made->llvm.LLVMCreateDisasmCPUFeatures(made->is_a64 ? "aarch64" : "x86_64",
							      "", features, NULL, 0, NULL, NULL);
	sl_dynlib_unlock();
	if (!made->handle)
		return sl_fail(err, SL_E_UNSUPPORTED, "%s cannot disassemble this architecture",
			       soname);
	/* A change of syntax forgets the other options. */
	if (!made->is_a64)
		made->llvm.LLVMSetDisasmOptions(made->handle, OPTION_OTHER_SYNTAX);
	made->llvm.LLVMSetDisasmOptions(made->handle, OPTION_HEXADECIMAL);
	return SL_OK;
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
	if (disassembler->handle)
		disassembler->llvm.LLVMDisasmDispose(disassembler->handle);
	free(disassembler);
}

/* Targets. Through its C calls, LLVM gives only the distance to one, as the last operand. */

/* Whether the instruction has a target. If so, *@origin becomes what its distance counts from. */
static bool a64_origin(uint32_t opcode, uint64_t address, uint64_t *origin)
{
	static const struct {
		uint32_t mask, value;
	} relative[] = {
		{ 0x1f000000, 0x10000000 }, /* adr, adrp */
		{ 0x3b000000, 0x18000000 }, /* Loads of literals */
		{ 0x7c000000, 0x14000000 }, /* b, bl */
		{ 0xff000000, 0x54000000 }, /* b.cond, bc.cond */
		{ 0x7c000000, 0x34000000 }, /* cbz, cbnz, tbz, tbnz */
		{ 0x7e000000, 0x74000000 }, /* Compare and branch */
	};
	const bool is_adrp = (opcode & 0x9f000000) == 0x90000000;

	*origin = is_adrp ? sl_round_down(address, 4096) : address;
	for (size_t i = 0; i < SL_COUNT(relative); i++)
		if ((opcode & relative[i].mask) == relative[i].value)
			return true;
	return false;
}

static bool is_x86_branch(const char *text)
{
	return text[0] == 'j' || strstr(text, "call") || strstr(text, "loop") ||
	       strstr(text, "xbegin");
}

/* Does nothing unless the last operand is a plain number. */
static void add_origin(struct sl_instruction_text *out, uint64_t origin)
{
	char *operand = strrchr(out->text, ' '), *end;
	uint64_t distance;

	if (!operand)
		return;
	operand += operand[1] == '#' ? 2 : 1;
	distance = strtoull(operand, &end, 0);
	if (end > operand && !*end)
		snprintf(operand, sizeof(out->text) - (size_t)(operand - out->text), "0x%" PRIx64,
			 origin + distance);
}

/* Text */

/* LLVM puts tabs before and after the mnemonic, and after any prefix. */
static void lay_out(char *text, struct sl_instruction_text *out)
{
	char *operands;

	while (isspace((unsigned char)*text))
		text++;
	operands = strrchr(text, '\t');
	if (operands)
		*operands++ = '\0';
	if (operands && *operands)
		snprintf(out->text, sizeof(out->text), "%-7s %s", text, operands);
	else
		snprintf(out->text, sizeof(out->text), "%s", text);
	for (char *at = out->text; *at; at++)
		if (isspace((unsigned char)*at))
			*at = ' ';
}

static bool decode(const struct sl_disassembler *disassembler, const uint8_t *bytes, size_t size,
		   uint64_t address, struct sl_instruction_text *out)
{
	char text[sizeof(out->text)];
	uint64_t origin;

	out->size = (unsigned int)disassembler->llvm.LLVMDisasmInstruction(
		disassembler->handle, bytes, size, 0, text, sizeof(text));
	if (!out->size)
		return false;
	lay_out(text, out);
	if (disassembler->is_a64 && a64_origin(sl_load32(bytes), address, &origin))
		add_origin(out, origin);
	else if (!disassembler->is_a64 && is_x86_branch(out->text))
		add_origin(out, address + out->size);
	return true;
}

struct sl_instruction_text sl_disassemble(struct sl_disassembler *disassembler,
					  const uint8_t *bytes, size_t size, uint64_t address)
{
	const bool is_word = size >= SL_A64_SIZE && (!disassembler || disassembler->is_a64);
	struct sl_instruction_text out;

	if (disassembler && decode(disassembler, bytes, size, address, &out))
		return out;
	out.size = is_word ? SL_A64_SIZE : 1;
	if (is_word)
		snprintf(out.text, sizeof(out.text), ".inst   0x%08x", sl_load32(bytes));
	else
		snprintf(out.text, sizeof(out.text), ".byte   0x%02x", bytes[0]);
	return out;
}
