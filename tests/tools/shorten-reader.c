/*
 * shorten-reader CAPTURE [FILE SIZE WHEN]: walks a capture through the public library, and prints
 * its instructions and a hash of its path. FILE is cut to SIZE when it has been "opened", when the
 * first "ranges" come, or by another thread after WHEN microseconds.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <sightline/read.h>

static struct {
	const char *file, *when;
	off_t size;
} plan = { .when = "" };
static struct sl_reader *reader;
static uint64_t hash;

static void shorten_if(const char *now)
{
	if (strcmp(plan.when, now) != 0)
		return;
	plan.when = "";
	if (truncate(plan.file, plan.size) != 0)
		exit(2);
}

static void *shorten_later(void *delay)
{
	usleep((useconds_t)strtoul(delay, NULL, 10));
	if (truncate(plan.file, plan.size) != 0)
		exit(2);
	return NULL;
}

static enum sl_status on_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				size_t count)
{
	(void)user;
	(void)stream;
	shorten_if("ranges");
	sl_reader_function(reader, ranges);
	for (size_t i = 0; i < count; i++)
		hash = hash * 31 + ranges[i].start;
	return SL_OK;
}

int main(int argc, char **argv)
{
	const struct sl_reader_walk_options walk = { .size = sizeof(walk), .on_ranges = on_ranges };
	struct sl_error err;
	enum sl_status status;
	pthread_t thread;

	if (argc == 5) {
		plan.file = argv[2];
		plan.size = (off_t)strtoull(argv[3], NULL, 10);
		plan.when = argv[4];
		if (strspn(argv[4], "0123456789") &&
		    (pthread_create(&thread, NULL, shorten_later, argv[4]) ||
		     pthread_detach(thread)))
			return 2;
	}
	status = sl_reader_open(argv[1], NULL, &reader, &err);
	shorten_if("opened");
	if (status == SL_OK)
		status = sl_reader_walk(reader, &walk, &err);
	if (status == SL_OK)
		printf("%" PRIu64 " %" PRIx64 "\n", sl_reader_account(reader)->total->instructions,
		       hash);
	else
		fprintf(stderr, "%s\n", err.message);
	sl_reader_close(reader);
	return status != SL_OK;
}
