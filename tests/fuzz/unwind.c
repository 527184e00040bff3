/* .eh_frame and .debug_frame: a stack is unwound from each instruction of a program. */
#include "image/unwind.h"

#include "base/bits.h"
#include "fuzz.h"

#define PID	    1
#define BASE	    0x10000
#define STACK	    0x7000
#define STACK_WORDS 32
#define MOST_PLACES 48
#define MOST_FRAMES 8

/* Each register points into the stack, and each word there, or a link register, into the code. */
static uint64_t unwind_at(struct sl_unwinder *unwinder, const struct sl_system *system,
			  const struct sl_register_set *set, struct sl_image *image, uint64_t first,
			  uint64_t offset)
{
	const struct sl_process *process = sl_system_thread(system, PID, 0)->process;
	uint64_t registers[SL_MAX_REGISTERS], stack[STACK_WORDS], frames[MOST_FRAMES];
	const struct sl_stack_copy copy = { set->sampled, (const uint8_t *)registers,
					    (const uint8_t *)stack, sizeof(stack) };
	size_t count = 0, depth;
	bool cut_short;

	for (size_t i = 0; i < STACK_WORDS; i++)
		stack[i] = BASE + first + 4 * i;
	for (unsigned int i = 0; i < 64; i++)
		if (set->sampled >> i & 1)
			registers[count++] = (uint8_t)set->number[i] == set->pc ? BASE + offset
					     : set->link >> i & 1		? stack[1]
										: STACK;
	depth = sl_unwind(unwinder, system, sl_process_version(process, 0, NULL), &copy, frames,
			  MOST_FRAMES, &cut_short);
	require(depth && frames[0] == BASE + offset, "a stack begins where it was sampled");
	return depth - 1 + (set->link && sl_unwind_leaf_caller(unwinder, image, offset, &copy));
}

static enum sl_status unwind_all(struct trial *trial, struct sl_system *system,
				 struct sl_image *image)
{
	const struct sl_side_band mapped = { .kind = SL_SIDE_BAND_MMAP,
					     .pid = PID,
					     .tid = PID,
					     .mapping = { BASE, UINT32_MAX, .image = image } };
	const struct sl_register_set *set;
	struct sl_unwinder *unwinder;
	GElf_Shdr text;

	SL_TRY(sl_image_load(image, &trial->err));
	if (!image->elf || !sl_elf_section_bytes(image->elf, ".text", &text))
		return sl_fail(&trial->err, SL_E_FORMAT, "it has no code");
	set = sl_registers_of(sl_elf_is_aarch64(image->elf) ? "aarch64" : "x86_64");
	SL_TRY(sl_system_note(system, mapped, &trial->err));
	SL_TRY(sl_system_settle(system, SL_END_OF_TIME, &trial->err));
	SL_TRY(sl_unwinder_new(set, &unwinder, &trial->err));
	for (uint64_t at = 0; at < SL_MIN(text.sh_size, 4 * MOST_PLACES); at += 4)
		trial->found += unwind_at(unwinder, system, set, image, text.sh_offset,
					  text.sh_offset + at);
	sl_unwinder_free(unwinder);
	return sl_images_check(image->set, &trial->err);
}

enum sl_status fuzz_unwind(struct trial *trial)
{
	struct sl_images images = { 0 };
	struct sl_system system = { .images = &images };
	struct sl_image *image =
		sl_images_get(&images, &(struct sl_image_identity){ .path = "program" });
	enum sl_status status;

	if (image)
		image->parts[SL_PART_PROGRAM] = trial->input;
	status = image ? unwind_all(trial, &system, image) : sl_fail_memory(&trial->err);
	sl_system_free(&system);
	sl_images_free(&images);
	return status;
}
