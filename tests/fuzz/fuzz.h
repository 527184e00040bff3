/* One harness for each parser. libfuzzer.c drives them at length, and survive.c in the tests. */
#ifndef SL_TESTS_FUZZ_H
#define SL_TESTS_FUZZ_H

#include <sightline/decode.h>

#include "base/file.h"

/* X(name) stands for fuzz_name(), in name.c. */
#define FUZZ_HARNESSES(X) \
	X(perf)           \
	X(bundle)         \
	X(profile)        \
	X(snapshot)       \
	X(apc) X(frames) X(packets) X(spe) X(tree) X(syntax) X(feed) X(elf) X(dwarf) X(unwind) X(go)

struct trial {
	struct sl_file input;
	uint64_t found; /* Instructions and samples, or whatever else the parser yields. */
	struct sl_error err;
};

typedef enum sl_status harness(struct trial *trial);

#define DECLARE_HARNESS(name) harness fuzz_##name;
FUZZ_HARNESSES(DECLARE_HARNESS)

/* Aborts, so that libFuzzer keeps the input. */
_Noreturn void report_broken(const char *rule);
#define require(holds, rule) ((holds) ? (void)0 : report_broken(rule))

harness *harness_named(const char *name);
/* Runs a harness, and holds it to the rules that all parsers share. */
enum sl_status run_trial(harness *run, struct trial *trial);

/* Steps *@rest over one of the files of an input, which have "\n====\n" between them. */
struct sl_file take_file(struct sl_file *rest);

/* These write below the current folder. */

void write_file(const char *path, const uint8_t *data, size_t size);
enum sl_status read_capture(struct trial *trial, const char *path);
enum sl_status read_as_file(struct trial *trial);
/* @raw is as for --raw. */
enum sl_status read_as_dump(struct trial *trial, const char *raw);
/* The input is the contents of each of @names in turn. */
enum sl_status read_as_folder(struct trial *trial, const char *folder, const char *const *names,
			      size_t count);

/* The input is trace. Its last byte also chooses the tracers, and its size how it is cut up. */
enum sl_status decode_every_way(struct trial *trial, enum sl_framing framing);

#endif
