#include "support/recorder.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/perf/format.h"
#include "support/test.h"

#define FAMILY "family 250000"

static char **add_words(char **next, char *words)
{
	while ((*next = strsep(&words, " ")))
		next++;
	return next;
}

static pid_t start(const char *words, const char *guest, const char *output)
{
	char line[256], command[256], program[PATH_MAX], *argv[32] = { BUILD_DIR "/sightline" };
	char **first;
	pid_t recorder;

	snprintf(line, sizeof(line), "%s -q -o %s --", words, output);
	snprintf(command, sizeof(command), "%s", guest);
	first = add_words(argv + 1, line);
	add_words(first, command);
	snprintf(program, sizeof(program), "%s/tests/guests/%s", BUILD_DIR, *first);
	*first = program;
	assert_int_equal(posix_spawn(&recorder, argv[0], NULL, NULL, argv, environ), 0);
	return recorder;
}

pid_t test_start_recorder(const char *words, const char *output)
{
	return start(words, FAMILY, output);
}

void test_record_guest(const char *words, const char *guest, const char *output)
{
	int status;

	assert_true(waitpid(start(words, guest, output), &status, 0) > 0);
	assert_int_equal(status, 0);
}

void test_record(const char *words, const char *output)
{
	test_record_guest(words, FAMILY, output);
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
