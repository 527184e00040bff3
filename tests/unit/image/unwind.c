/* AArch64 stacks, laid out by hand. tests/cli/record-host.sh unwinds real ones of the host's. */
#include "image/unwind.h"

#include "support/test.h"

#define PID	  1
#define STACK	  0x7000
#define SIGNATURE 0x002a000000000000

struct scene {
	struct sl_images images;
	struct sl_system system;
	struct sl_unwinder *unwinder;
	uint64_t start, in_outer, leaf;
	uint64_t registers[SL_MAX_REGISTERS], stack[8];
	bool cut_short;
};

static void set_up(struct scene *scene)
{
	struct sl_side_band side_band = { .kind = SL_SIDE_BAND_MMAP, .pid = PID, .tid = PID };
	struct sl_image *image = sl_images_get(
		&scene->images,
		&(struct sl_image_identity){ .path = BUILD_DIR "/tests/guests/frames" });

	assert_non_null(image);
	assert_ok(sl_image_load(image, &test_error));
	assert_true(sl_elf_symbol_address(image->elf, "_start", &scene->start) &&
		    sl_elf_symbol_address(image->elf, "in_outer", &scene->in_outer) &&
		    sl_elf_symbol_address(image->elf, "leaf", &scene->leaf));
	side_band.mapping = (struct sl_mapping){ scene->start, scene->leaf + 4, .image = image };
	assert_true(sl_elf_offset_of(image->elf, scene->start, &side_band.mapping.offset));
	scene->system.images = &scene->images;
	assert_ok(sl_system_note(&scene->system, side_band, &test_error));
	assert_ok(sl_system_settle(&scene->system, SL_END_OF_TIME, &test_error));
	assert_ok(sl_unwinder_new(sl_registers_of("aarch64"), &scene->unwinder, &test_error));

	/* In the leaf, after outer has taken 32 more bytes of stack. */
	scene->registers[19] = STACK + 32;
	scene->registers[30] = scene->in_outer;
	scene->registers[31] = STACK;
	scene->registers[32] = scene->leaf;
	scene->stack[5] = (scene->start + 4) | SIGNATURE;
}

static size_t unwind(struct scene *scene, size_t copied, uint64_t frames[8])
{
	const struct sl_stack_copy copy = { sl_registers_of("aarch64")->sampled,
					    (const uint8_t *)scene->registers,
					    (const uint8_t *)scene->stack, copied };
	const struct sl_process *process = sl_system_thread(&scene->system, PID, 0)->process;

	return sl_unwind(scene->unwinder, &scene->system, sl_process_version(process, 0, NULL),
			 &copy, frames, 8, &scene->cut_short);
}

static void tear_down(struct scene *scene)
{
	sl_unwinder_free(scene->unwinder);
	sl_system_free(&scene->system);
	sl_images_free(&scene->images);
}

TEST(callers_come_from_the_link_register_and_signed_slots)
{
	struct scene scene = { 0 };
	uint64_t frames[8];

	set_up(&scene);
	assert_int_equal(unwind(&scene, sizeof(scene.stack), frames), 3);
	assert_memory_equal(frames, ((uint64_t[]){ scene.leaf, scene.in_outer, scene.start + 4 }),
			    24);
	assert_false(scene.cut_short);
	tear_down(&scene);
}

TEST(unwinding_stops_where_the_copy_ends)
{
	struct scene scene = { 0 };
	uint64_t frames[8];

	set_up(&scene);
	assert_int_equal(unwind(&scene, 47, frames), 2);
	assert_true(scene.cut_short);
	scene.registers[19] = UINT64_MAX - 8;
	assert_int_equal(unwind(&scene, sizeof(scene.stack), frames), 2);
	tear_down(&scene);
}
