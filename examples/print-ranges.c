/* print-ranges CAPTURE: prints every range of instructions that ran, with its CPU and function. */
#include <inttypes.h>
#include <stdio.h>

#include <sightline/read.h>

static enum sl_status print(void *reader, uint32_t stream, const struct sl_range *ranges,
			    size_t count)
{
	for (const struct sl_range *range = ranges; range < ranges + count; range++) {
		const char *function = sl_reader_function(reader, range);

		printf("%d %" PRIx64 " %" PRIx64 " %" PRIu32 " %s\n", sl_reader_cpu(reader, stream),
		       range->start, range->start + range->size, range->instructions,
		       function ? function : sl_reader_image(reader, range));
	}
	return SL_OK;
}

static bool print_all(struct sl_reader *reader, struct sl_error *err)
{
	const struct sl_reader_walk_options options = { .size = sizeof(options),
							.user = reader,
							.on_ranges = print };

	if (sl_reader_walk(reader, &options, err) != SL_OK)
		return false;
	fprintf(stderr, "%" PRIu64 " instructions\n",
		sl_reader_account(reader)->total->instructions);
	return true;
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "perf.data";
	struct sl_reader *reader = NULL;
	struct sl_error err;
	bool failed =
		sl_reader_open(path, NULL, &reader, &err) != SL_OK || !print_all(reader, &err);

	if (failed)
		fprintf(stderr, "%s\n", err.message);
	sl_reader_close(reader);
	return failed;
}
