/* FUZZ_PARSER=NAME fuzzer [OPTION...] [FOLDER or FILE...]: a harness, under libFuzzer. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"
#include "fuzz.h"

#define LARGEST_COPY SL_MIB

void *__real_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset);
int __real_munmap(void *at, size_t size);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			  void *(*start)(void *), void *argument);

static bool trials_have_begun;

/* AddressSanitizer knows where memory from the heap ends, and whether it leaks. Of a mapping, not.
 */
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *copy;

	if (size > LARGEST_COPY)
		return __real_mmap(at, size, protection, flags, fd, offset);
	copy = calloc(1, size);
	if (fd < 0 || pread(fd, copy, size, offset) >= 0)
		return copy;
	free(copy);
	return MAP_FAILED;
}

int __wrap_munmap(void *at, size_t size)
{
	if (size > LARGEST_COPY)
		return __real_munmap(at, size);
	free(at);
	return 0;
}

/* With no threads to be had, the decoder does their tasks in turn, and coverage can be repeated. */
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			  void *(*start)(void *), void *argument)
{
	return trials_have_begun ? EAGAIN
				 : __real_pthread_create(thread, attributes, start, argument);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *name = getenv("FUZZ_PARSER");
	struct trial trial = { .input = { data, size } };

	trials_have_begun = true;
	run_trial(harness_named(name ? name : ""), &trial);
	return 0;
}
