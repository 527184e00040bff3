#include "capture/kcore.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/capture_file.h"
#include "image/elf/elf.h"
#include "support/test.h"

#define KERNEL UINT64_C(0xffff800080000000)

static void write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

static void write_text(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}

/* A /proc whose kernel has 256 bytes of memory, each holding its own offset. */
static void make_proc(void)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		uint8_t memory[256];
	} core = {
		.header = { .e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB,
					 EV_CURRENT },
			    .e_type = ET_CORE,
			    .e_version = EV_CURRENT,
			    .e_phoff = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1 },
		.segment = { .p_type = PT_LOAD,
			     .p_offset = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr),
			     .p_vaddr = KERNEL,
			     .p_filesz = 256 },
	};

	for (size_t i = 0; i < sizeof(core.memory); i++)
		core.memory[i] = (uint8_t)i;
	assert_int_equal(mkdir("proc", 0700), 0);
	write_file("proc/kcore", &core, sizeof(core));
	write_text("proc/kallsyms", "ffff800080000010 T _stext\nffff800080000030 T _etext\n");
	write_text("proc/modules", "funnel 16 0 - Live 0xffff800080000080\n");
}

static uint8_t byte_at(const struct sl_elf *elf, uint64_t address)
{
	uint64_t offset;

	assert_true(sl_elf_offset_of(elf, address, &offset));
	return elf->data[offset];
}

static void record(const char *path)
{
	struct sl_capture_file file;

	assert_ok(sl_capture_file_init(&file, path, &test_error));
	assert_ok(sl_capture_file_commit(&file, &test_error));
	sl_capture_file_free(&file);
}

TEST(the_code_of_the_kernel_and_its_modules_is_saved_beside_the_capture)
{
	struct sl_file file;
	struct sl_elf *elf;

	make_proc();
	record("perf.data");
	assert_ok(sl_kcore_save("perf.data", "proc", &test_error));
	assert_ok(sl_file_map("perf.data/kcore_dir/kcore", &file, &test_error));
	assert_ok(sl_elf_from_memory("kcore", file.data, file.size, &elf, &test_error));
	assert_int_equal(byte_at(elf, KERNEL + 0x2f), 0x2f);
	assert_int_equal(byte_at(elf, KERNEL + 0x84), 0x84);
	assert_false(sl_elf_offset_of(elf, KERNEL + 0x30, &(uint64_t){ 0 }));
	sl_elf_close(elf);
	sl_file_unmap(&file);
}

TEST(a_capture_that_is_a_folder_becomes_old_like_any_other)
{
	make_proc();
	for (int run = 0; run < 3; run++) {
		record("perf.data");
		assert_ok(sl_kcore_save("perf.data", "proc", &test_error));
	}
	record("perf.data");
	assert_true(sl_kcore_is_folder("perf.data.old"));
	record("perf.data");
	assert_false(sl_kcore_is_folder("perf.data.old"));
}

TEST(hidden_kernel_addresses_leave_the_capture_a_file)
{
	make_proc();
	write_text("proc/kallsyms", "0000000000000000 T _stext\n");
	record("perf.data");
	assert_fails(sl_kcore_save("perf.data", "proc", &test_error), "run as root");
	assert_false(sl_kcore_is_folder("perf.data"));
}
