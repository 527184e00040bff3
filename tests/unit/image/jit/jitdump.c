#include "image/jit/jitdump.h"

#include "support/test.h"

#define FIRST_END  (40 + 56 + 4 + 8)
#define SECOND_END (FIRST_END + 64)

static void put(struct sl_buffer *out, uint64_t value, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size; i++)
		sl_buffer_add(out,
			      &(uint8_t){ (uint8_t)(value >> 8 * (big_endian ? size - 1 - i : i)) },
			      1);
}

/* A function is loaded at 0x1000, and then moved to 0x2000. */
static struct sl_buffer sample(bool big_endian, uint64_t flags)
{
	const uint64_t header[] = { 0x4a695444, 1, 40, 183, 0, 7 };
	const uint64_t load[] = { 50, 0, 0x1000, 0x1000, 8, 3 };
	const uint64_t move[] = { 60, 0, 0x2000, 0x1000, 0x2000, 8, 3 };
	struct sl_buffer out = { 0 };

	for (size_t i = 0; i < 6; i++)
		put(&out, header[i], 4, big_endian);
	put(&out, 0, 8, big_endian);
	put(&out, flags, 8, big_endian);
	put(&out, 0, 4, big_endian);
	put(&out, FIRST_END - 40, 4, big_endian);
	for (size_t i = 0; i < 6; i++)
		put(&out, load[i], 8, big_endian);
	sl_buffer_add(&out, "one\0its code", 12);
	put(&out, 1, 4, big_endian);
	put(&out, 64, 4, big_endian);
	for (size_t i = 0; i < 7; i++)
		put(&out, move[i], 8, big_endian);
	return out;
}

static sl_jit_loads read_bytes(const void *bytes, size_t size)
{
	sl_jit_loads loads = { 0 };

	assert_true(sl_read_jitdump((struct sl_file){ bytes, size }, &loads));
	return loads;
}

TEST(a_jitdump_file_is_read_in_either_byte_order_and_a_counters_times_are_dropped)
{
	for (unsigned int form = 0; form < 4; form++) {
		struct sl_buffer file = sample(form & 1, form >> 1);
		sl_jit_loads loads = read_bytes(file.data, file.size);

		assert_int_equal(loads.count, 2);
		assert_int_equal(loads.items[0].address, 0x1000);
		assert_int_equal(loads.items[1].address, 0x2000);
		assert_int_equal(loads.items[1].time, form >> 1 ? 0 : 60);
		assert_string_equal(loads.items[1].name, "one");
		assert_memory_equal(loads.items[1].code, "its code", 8);
		sl_vec_free(&loads);
		sl_buffer_free(&file);
	}
}

TEST(a_jitdump_file_that_is_cut_or_damaged_gives_only_what_lies_within_it)
{
	struct sl_buffer file = sample(false, 0);

	for (size_t at = 0; at < file.size; at++) {
		sl_jit_loads loads = read_bytes(file.data, at);

		assert_int_equal(loads.count, at >= FIRST_END);
		sl_vec_free(&loads);
		file.data[at] = (char)~file.data[at];
		loads = read_bytes(file.data, file.size);
		SL_VEC_EACH(load, &loads)
			assert_true(load->code + load->size <= (uint8_t *)file.data + SECOND_END);
		sl_vec_free(&loads);
		file.data[at] = (char)~file.data[at];
	}
	sl_buffer_free(&file);
}
