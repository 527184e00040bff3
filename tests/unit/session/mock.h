/* A kernel that is only a table of files and a way to refuse, for machines that we do not have. */
#ifndef SL_TESTS_SESSION_MOCK_H
#define SL_TESTS_SESSION_MOCK_H

#include "kernel/backend.h"
#include "session/events/pmus.h"

#define PMU_FILE(path) SL_PERF_DEVICES "/" path

struct mock_file {
	const char *path, *text; /* A NULL path ends a table. */
};

/* What Linux's Arm PMUs make of a PMU's type in the upper half of a generic event's config. */
enum mock_release {
	MOCK_LINUX_6_6, /* They take it. */
	MOCK_LINUX_6_1, /* ENOENT. */
	MOCK_LINUX_5_10 /* EINVAL for a hardware event; a cache event's upper half is ignored. */
};

struct mock {
	struct sl_kernel kernel;
	struct sl_pmus pmus;
	const struct mock_file *files;
	int open_error, map_error, aux_error; /* errno values, or 0. */
	enum mock_release release;
	bool apple;		    /* The core PMUs need exclude_guest. */
	bool user_only;		    /* perf_event_paranoid is 2. */
	bool no_counters;	    /* The core PMUs have no generic events. */
	unsigned int counters;	    /* A group can have this many events; 0 for any number. */
	unsigned int in_group;	    /* So many have joined the last one. */
	struct sl_perf_attr opened; /* The last event that was taken, */
	const struct sl_pmu_info *opened_pmu; /* and the PMU that took it. */
	struct perf_event_mmap_page page;
};

/* An arm64 host with CPUs 0 to 3, and @files. Free it with sl_pmus_free(&mock->pmus). */
void mock_start(struct mock *mock, const struct mock_file *files);
void mock_start_release(struct mock *mock, const struct mock_file *files,
			enum mock_release release);

/* Two kinds of core, big (CPUs 0-1) and little (2-3), with some other PMUs. */
extern const struct mock_file mock_big_little[];
/* One kind of SPE on CPUs 0-1, another on 2, and none on 3; and a machine with only BRBE. */
extern const struct mock_file mock_spe[], mock_brbe[];

#endif
