/* count-region [EVENTS]: counts what it takes to touch 1,000 fresh pages, and nothing else. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <sightline/count.h>

#define PAGES 1000

static void touch_pages(void)
{
	size_t page = (size_t)getpagesize();

	for (int i = 0; i < PAGES; i++) {
		volatile char *memory =
			mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (memory == MAP_FAILED)
			return;
		*memory = 1;
		munmap((void *)memory, page);
	}
}

static void print(const struct sl_meter *meter)
{
	struct sl_meter_reading reading = { .size = sizeof(reading) };

	for (size_t i = 0; sl_meter_read(meter, i, &reading, NULL) == SL_OK; i++) {
		if (reading.counted)
			printf("%s: %s%" PRIu64 "\n", reading.name,
			       reading.estimated ? "about " : "", reading.count);
		else
			printf("%s: not counted\n", reading.name);
	}
}

int main(int argc, char **argv)
{
	const struct sl_meter_options options = {
		.size = sizeof(options),
		.events = argc > 1 ? argv[1] : "page-faults,task-clock,instructions",
	};
	struct sl_meter *meter = NULL;
	struct sl_error err;
	bool failed = sl_meter_new(&options, &meter, &err) != SL_OK ||
		      sl_meter_start(meter, &err) != SL_OK;

	if (!failed) {
		touch_pages();
		failed = sl_meter_stop(meter, &err) != SL_OK;
	}
	if (failed)
		fprintf(stderr, "%s\n", err.message);
	else
		print(meter);
	sl_meter_free(meter);
	return failed;
}
