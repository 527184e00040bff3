#include "support/recorder.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/perf/format.h"
#include "support/test.h"

#define FAMILY BUILD_DIR "/tests/guests/family"

pid_t test_start_recorder(const char *words, const char *output)
{
	char line[256], *rest = line, *argv[32] = { BUILD_DIR "/sightline" }, **next = argv + 1;
	pid_t recorder;

	snprintf(line, sizeof(line), "%s -q -o %s --", words, output);
	while ((*next = strsep(&rest, " ")))
		next++;
	*next++ = FAMILY;
	*next = "250000";
	assert_int_equal(posix_spawn(&recorder, argv[0], NULL, NULL, argv, environ), 0);
	return recorder;
}

void test_record(const char *words, const char *output)
{
	int status;

	assert_true(waitpid(test_start_recorder(words, output), &status, 0) > 0);
	assert_int_equal(status, 0);
}

/* Sightline also has its events' IDs in an earlier place. */
void test_make_unfinished(char *bytes)
{
	struct sl_perf_header *header = (void *)bytes;
	uint64_t early_ids = sizeof(*header);

	for (uint64_t end = header->attr_entry_size; end <= header->attrs.size;
	     end += header->attr_entry_size) {
		struct sl_perf_section *ids = (void *)(bytes + header->attrs.offset + end);

		if (ids[-1].offset > header->data.offset)
			ids[-1].offset = early_ids;
		early_ids += ids[-1].size;
	}
	header->data.size = 0;
}
