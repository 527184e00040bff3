/* A kernel that is only a table of files and a way to refuse, for machines that we do not have. */
#ifndef SL_TESTS_SESSION_MOCK_H
#define SL_TESTS_SESSION_MOCK_H

#include "kernel/backend.h"
#include "session/pmus.h"

#define PMU_FILE(path) SL_PERF_DEVICES "/" path

struct mock_file {
	const char *path, *text; /* A NULL path ends a table. */
};

struct mock {
	struct sl_kernel kernel;
	struct sl_pmus pmus;
	const struct mock_file *files;
	int open_error, map_error, aux_error; /* errno values, or 0. */
	struct perf_event_mmap_page page;
};

/* An arm64 host with CPUs 0 to 3, and @files. Free it with sl_pmus_free(&mock->pmus). */
void mock_start(struct mock *mock, const struct mock_file *files);

#endif
