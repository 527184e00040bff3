/* FUZZ_PARSER=NAME fuzzer [OPTION...] [FOLDER or FILE...]: a harness, under libFuzzer. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

void __asan_poison_memory_region(const volatile void *at, size_t size);
void __asan_unpoison_memory_region(const volatile void *at, size_t size);
void *__real_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset);
int __real_munmap(void *at, size_t size);

static size_t rest_of_page(size_t size)
{
	return -size % (size_t)getpagesize();
}

/* Captures are mapped, and AddressSanitizer does not know by itself where a mapped file ends. */
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
	char *memory = __real_mmap(at, size, protection, flags, fd, offset);

	if (memory != MAP_FAILED && fd >= 0)
		__asan_poison_memory_region(memory + size, rest_of_page(size));
	return memory;
}

int __wrap_munmap(void *at, size_t size)
{
	__asan_unpoison_memory_region((char *)at + size, rest_of_page(size));
	return __real_munmap(at, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *name = getenv("FUZZ_PARSER");
	struct trial trial = { .input = { data, size } };

	run_trial(harness_named(name ? name : ""), &trial);
	return 0;
}
