/* Captures for unit tests, of a guest with several threads and processes. */
#ifndef SL_TESTS_RECORDER_H
#define SL_TESTS_RECORDER_H

#include <sys/types.h>

/* @words are a command and its options, separated by single spaces. */
pid_t test_start_recorder(const char *words, const char *output);
/* The same, and waits for it to succeed. */
void test_record(const char *words, const char *output);
/* The same for another of tests/guests, which is followed by its arguments. */
void test_record_guest(const char *words, const char *guest, const char *output);
/* Gives a perf.data file the header that it has until its recorder ends. */
void test_make_unfinished(char *bytes);

#endif
