/*
 * libdw finds the rules for an address. They are applied here, and not by libdwfl, because the
 * images and what was mapped when are already known, and rules can then be kept between samples.
 */
#include "image/unwind.h"

#include <dwarf.h>

#include "arch/frame_record.h"
#include "base/bits.h"
#include "base/bytes.h"
#include "base/dynlib.h"
#include "image/dwarf/discarded.h"
#include "image/dwarf/file.h"

#define MAX_OPERANDS	16
#define MAX_ENTRY_SIZE	128   /* Of the code at which a program or its loader starts. */
#define MAX_KEPT_FRAMES 65536 /* For each image. */

#define LIBDW_CALLS(X)      \
	X(dwarf_getcfi_elf) \
	X(dwarf_getcfi)     \
	X(dwarf_cfi_end)    \
	X(dwarf_cfi_addrframe) X(dwarf_frame_info) X(dwarf_frame_cfa) X(dwarf_frame_register)
SL_DYNLIB(libdw, LIBDW_CALLS)

struct image_rules {
	bool loaded, debug_loaded;
	Dwarf_CFI *table, *debug_table; /* .eh_frame and .debug_frame; either may be NULL. */
	struct sl_dwarf_file debug;
	struct sl_map frames; /* From a linked address to a Dwarf_Frame, or to NULL. */
};

struct sl_unwinder {
	struct libdw dw;
	const struct sl_register_set *set;
	SL_VEC(struct image_rules) images; /* By index. */
};

struct registers {
	uint64_t known;
	uint64_t values[SL_MAX_REGISTERS];
};

/* One frame's view of the machine. */
struct machine {
	const struct sl_stack_copy *stack;
	uint64_t stack_start;
	struct registers registers;
	uint64_t frame_address;
	uint64_t operands[MAX_OPERANDS];
	size_t depth;
	bool failed;
};

enum sl_status sl_unwinder_new(const struct sl_register_set *set, struct sl_unwinder **unwinder,
			       struct sl_error *err)
{
	struct libdw dw;

	SL_TRY(libdw_load(&dw, SL_LIBDW, err));
	*unwinder = malloc(sizeof(**unwinder));
	if (!*unwinder)
		return sl_fail_memory(err);
	**unwinder = (struct sl_unwinder){ dw, .set = set };
	return SL_OK;
}

static void forget_frames(struct image_rules *rules)
{
	SL_MAP_EACH(entry, &rules->frames)
		free(entry->pointer);
	sl_map_free(&rules->frames);
}

void sl_unwinder_free(struct sl_unwinder *unwinder)
{
	if (!unwinder)
		return;
	SL_VEC_EACH(rules, &unwinder->images) {
		forget_frames(rules);
		if (rules->table)
			unwinder->dw.dwarf_cfi_end(rules->table);
		sl_dwarf_file_close(&rules->debug);
	}
	sl_vec_free(&unwinder->images);
	free(unwinder);
}

static struct image_rules *rules_of(struct sl_unwinder *unwinder, struct sl_image *image)
{
	struct image_rules *rules;

	if (!sl_vec_extend(&unwinder->images, (size_t)image->index + 1)) {
		(void)sl_fail_memory(&image->set->failure);
		return NULL;
	}
	rules = &unwinder->images.items[image->index];
	if (!rules->loaded && sl_image_load(image, NULL) == SL_OK && image->elf)
		rules->table = unwinder->dw.dwarf_getcfi_elf(image->elf->handle);
	rules->loaded = true;
	return rules;
}

static bool has_debug_frames(const struct sl_elf *elf)
{
	GElf_Shdr header;

	return elf && elf->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       (sl_elf_section_bytes(elf, ".debug_frame", &header) ||
		sl_elf_section_bytes(elf, ".zdebug_frame", &header));
}

static Dwarf_CFI *open_debug_table(const struct libdw *dw, struct sl_image *image,
				   struct sl_dwarf_file *file)
{
	const struct sl_elf *elf = image->elf;
	struct sl_error why;
	Elf_Data *frames;

	if (!has_debug_frames(elf) && sl_image_load_debug(image, NULL) == SL_OK)
		elf = image->debug;
	if (!has_debug_frames(elf))
		return NULL;
	if (sl_dwarf_file_open(file, elf, &why) != SL_OK) {
		sl_pass_shortage(&why, &image->set->failure);
		return NULL;
	}
	frames = sl_dwarf_file_section(file, elf, ".debug_frame");
	if (frames)
		sl_move_discarded_frames(frames->d_buf, frames->d_size);
	return dw->dwarf_getcfi(file->handle);
}

/* Debug information is costly to open, so that waits until .eh_frame has no answer. */
static Dwarf_Frame *look_up(const struct libdw *dw, struct sl_image *image,
			    struct image_rules *rules, uint64_t address)
{
	Dwarf_Frame *frame;

	if (dw->dwarf_cfi_addrframe(rules->table, address, &frame) == 0)
		return frame;
	if (!rules->debug_loaded)
		rules->debug_table = open_debug_table(dw, image, &rules->debug);
	rules->debug_loaded = true;
	return dw->dwarf_cfi_addrframe(rules->debug_table, address, &frame) == 0 ? frame : NULL;
}

static Dwarf_Frame *frame_in(struct sl_unwinder *unwinder, struct sl_image *image, uint64_t offset)
{
	struct image_rules *rules = rules_of(unwinder, image);
	struct sl_map_entry *entry;
	uint64_t address;

	if (!rules || !sl_image_link_address(image, offset, &address))
		return NULL;
	if (sl_map_find(&rules->frames, address))
		return sl_map_pointer(&rules->frames, address);
	if (rules->frames.count == MAX_KEPT_FRAMES)
		forget_frames(rules);
	entry = sl_map_insert(&rules->frames, address);
	if (!entry) {
		(void)sl_fail_memory(&image->set->failure);
		return NULL;
	}
	entry->pointer = look_up(&unwinder->dw, image, rules, address);
	return entry->pointer;
}

/* A loader's first code has no rules to say that nothing called it. */
static bool is_entry(const struct sl_image *image, uint64_t offset)
{
	uint64_t address;

	return sl_image_link_address(image, offset, &address) && image->elf->header.e_entry &&
	       address - image->elf->header.e_entry < MAX_ENTRY_SIZE;
}

/* DWARF expressions, as far as compilers, linkers and C libraries use them for frames */

static void push(struct machine *machine, uint64_t value)
{
	machine->failed |= machine->depth == MAX_OPERANDS;
	if (!machine->failed)
		machine->operands[machine->depth++] = value;
}

static uint64_t pop(struct machine *machine)
{
	machine->failed |= !machine->depth;
	return machine->failed ? 0 : machine->operands[--machine->depth];
}

static uint64_t read_register(struct machine *machine, uint64_t number)
{
	machine->failed |= number >= SL_MAX_REGISTERS || !(machine->registers.known >> number & 1);
	return machine->failed ? 0 : machine->registers.values[number];
}

static uint64_t read_stack(struct machine *machine, uint64_t address)
{
	const uint64_t offset = address - machine->stack_start;

	machine->failed |= !sl_fits(offset, sizeof(uint64_t), machine->stack->size);
	return machine->failed ? 0 : sl_load64(machine->stack->bytes + offset);
}

static uint64_t combine(struct machine *machine, uint8_t operation)
{
	const uint64_t right = pop(machine), left = pop(machine);

	switch (operation) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_shl:
		return left << (right & 63);
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	default:
		machine->failed = true;
		return 0;
	}
}

static uint64_t operate(struct machine *machine, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return op->atom - (uint64_t)DW_OP_lit0;
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return op->number;
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return read_register(machine, op->atom - (uint64_t)DW_OP_breg0) + op->number;
	switch (op->atom) {
	case DW_OP_bregx:
	case DW_OP_regx:
		return read_register(machine, op->number) + op->number2;
	case DW_OP_call_frame_cfa:
		return machine->frame_address;
	case DW_OP_plus_uconst:
		return pop(machine) + op->number;
	case DW_OP_deref:
		return read_stack(machine, pop(machine));
	case DW_OP_stack_value:
		return pop(machine);
	default:
		return combine(machine, op->atom);
	}
}

static uint64_t evaluate(struct machine *machine, const Dwarf_Op *ops, size_t count)
{
	machine->failed = false;
	machine->depth = 0;
	for (size_t i = 0; i < count && !machine->failed; i++)
		push(machine, operate(machine, &ops[i]));
	return pop(machine);
}

/* Stepping */

static void set_register(struct registers *registers, unsigned int number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= SL_BIT64(number);
}

/* With no rule, a register that callees preserve keeps its value. */
static void restore(const struct sl_unwinder *unwinder, struct machine *machine, Dwarf_Frame *frame,
		    unsigned int number, struct registers *caller)
{
	Dwarf_Op room[3], *ops;
	uint64_t value;
	size_t count;

	if (unwinder->dw.dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0)
		return;
	if (!count) {
		if ((machine->registers.known & unwinder->set->preserved) >> number & 1)
			set_register(caller, number, machine->registers.values[number]);
		return;
	}
	value = evaluate(machine, ops, count);
	if (ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx)
		value = read_stack(machine, value);
	if (!machine->failed)
		set_register(caller, number, value);
}

enum outcome {
	STEPPED,
	OUTERMOST,
	STUCK
};

/* For a register that keeps its value libdw gives NULL; for one that is undefined, an empty rule.
 */
static bool has_no_rule(const struct sl_unwinder *unwinder, Dwarf_Frame *frame, int number,
			bool *is_undefined)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (unwinder->dw.dwarf_frame_register(frame, number, room, &ops, &count) != 0 || count)
		return false;
	*is_undefined = ops;
	return true;
}

static enum outcome step(const struct sl_unwinder *unwinder, struct machine *machine,
			 Dwarf_Frame *frame, bool *interrupted)
{
	const struct sl_register_set *set = unwinder->set;
	const int link = unwinder->dw.dwarf_frame_info(frame, NULL, NULL, interrupted);
	const struct registers *callee = &machine->registers;
	struct registers caller = { 0 };
	bool is_undefined;
	Dwarf_Op *ops;
	size_t count;

	if (link < 0 || link >= SL_MAX_REGISTERS ||
	    unwinder->dw.dwarf_frame_cfa(frame, &ops, &count) != 0)
		return STUCK;
	if (has_no_rule(unwinder, frame, link, &is_undefined) && is_undefined)
		return OUTERMOST;
	machine->frame_address = evaluate(machine, ops, count);
	if (machine->failed)
		return STUCK;
	for (unsigned int number = 0; number <= set->pc; number++)
		restore(unwinder, machine, frame, number, &caller);
	if (!(caller.known >> link & 1))
		return STUCK;
	set_register(&caller, set->stack_pointer, machine->frame_address);
	set_register(&caller, set->pc, caller.values[link] & set->address_bits);
	/* A stale link register would make the outermost frame return to itself for ever. */
	if (link != set->pc)
		caller.known &= ~SL_BIT64(link);
	if (machine->frame_address < callee->values[set->stack_pointer])
		return STUCK;
	machine->registers = caller;
	return caller.values[set->pc] ? STEPPED : OUTERMOST;
}

static enum outcome step_from(struct sl_unwinder *unwinder, struct machine *machine,
			      struct sl_image *image, uint64_t offset, bool *interrupted)
{
	Dwarf_Frame *frame = frame_in(unwinder, image, offset);

	if (frame)
		return step(unwinder, machine, frame, interrupted);
	return is_entry(image, offset) ? OUTERMOST : STUCK;
}

static struct registers sampled_registers(const struct sl_register_set *set,
					  const struct sl_stack_copy *stack)
{
	struct registers registers = { 0 };
	const uint8_t *value = stack->registers;

	for (uint64_t left = stack->register_mask; left; left &= left - 1) {
		const int index = __builtin_ctzll(left);

		if (set->sampled >> index & 1)
			set_register(&registers, (unsigned int)set->number[index],
				     sl_load64(value));
		value += sizeof(uint64_t);
	}
	return registers;
}

size_t sl_unwind(struct sl_unwinder *unwinder, const struct sl_system *system,
		 const struct sl_version *version, const struct sl_stack_copy *stack,
		 uint64_t *frames, size_t capacity, bool *cut_short)
{
	const struct sl_register_set *set = unwinder->set;
	struct machine machine = { stack, .registers = sampled_registers(set, stack) };
	enum outcome outcome;
	bool interrupted = true;
	size_t depth = 0;

	machine.stack_start = read_register(&machine, set->stack_pointer);
	read_register(&machine, set->pc);
	for (outcome = machine.failed ? STUCK : STEPPED; outcome == STEPPED && depth < capacity;) {
		const uint64_t pc = machine.registers.values[set->pc];
		/* A return address may already be in the next function. */
		const uint64_t address = interrupted ? pc : pc - 1;
		struct sl_mapping mapping;

		frames[depth++] = pc;
		if (!sl_system_find(system, version, address, &mapping) || !mapping.image)
			break;
		outcome = step_from(unwinder, &machine, mapping.image,
				    address - mapping.start + mapping.offset, &interrupted);
	}
	*cut_short = outcome != OUTERMOST;
	return depth;
}

/* The callers of leaves */

static bool returns_through(const struct sl_unwinder *unwinder, Dwarf_Frame *frame, int link)
{
	bool is_undefined;

	return frame && unwinder->dw.dwarf_frame_info(frame, NULL, NULL, NULL) == link &&
	       has_no_rule(unwinder, frame, link, &is_undefined) && !is_undefined;
}

static enum sl_frame_record frame_record_in(struct sl_image *image, uint64_t offset)
{
	const struct sl_extent *code = sl_image_load(image, NULL) == SL_OK && image->elf
					       ? sl_image_code(image, offset)
					       : NULL;

	return code ? sl_frame_record_at(code->bytes, code->size, offset - code->offset)
		    : SL_FRAME_RECORD_UNKNOWN;
}

/*
 * Call-frame rules say whether the link register has been saved, and not whether the frame pointer
 * has been set. Some compilers also write none inside prologues and epilogues. There the code
 * decides.
 */
uint64_t sl_unwind_leaf_caller(struct sl_unwinder *unwinder, struct sl_image *image,
			       uint64_t offset, const struct sl_stack_copy *stack)
{
	const struct sl_register_set *set = unwinder->set;
	const int link = (uint8_t)set->number[__builtin_ctzll(set->link)];
	const enum sl_frame_record record = frame_record_in(image, offset);

	if (record == SL_FRAME_RECORD_LINKED ||
	    (record == SL_FRAME_RECORD_UNKNOWN &&
	     !returns_through(unwinder, frame_in(unwinder, image, offset), link)))
		return 0;
	return sampled_registers(set, stack).values[link] & set->address_bits;
}
