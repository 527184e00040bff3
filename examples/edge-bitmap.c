/*
 * edge-bitmap CODE ADDRESS TRACE...: keeps an AFL-style map of the edges that many small traces
 * have taken, as a fuzzer would, and says which traces found new ones.
 *
 * CODE is the program's memory from ADDRESS on. Each TRACE is what a sink held after one run, in
 * frames, from the tracer with ID 0x10. One decoder serves them all, so code is disassembled once.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sightline/decode.h>

#define MAP_SIZE 65536

struct fuzzer {
	struct sl_code_region code;
	uint64_t previous; /* The latest branch, */
	bool connected;	   /* unless the path has been broken since. */
	uint8_t hits[MAP_SIZE], seen[MAP_SIZE];
};

static void find_code(void *user, uint64_t space, uint64_t address, struct sl_code_region *region)
{
	const struct fuzzer *fuzzer = user;

	(void)space;
	if (address - fuzzer->code.address < fuzzer->code.size)
		*region = fuzzer->code;
}

/* An interrupt cuts a range in two, so only ranges that end in a branch make edges. */
static enum sl_status add_edges(void *user, uint32_t stream, const struct sl_range *ranges,
				size_t count)
{
	struct fuzzer *fuzzer = user;

	(void)stream;
	for (size_t i = 0; i < count; i++) {
		uint64_t place = (ranges[i].start + ranges[i].size) * 0x9e3779b97f4a7c15 >> 48;

		if (!ranges[i].ending)
			continue;
		if (fuzzer->connected)
			fuzzer->hits[(place ^ fuzzer->previous) % MAP_SIZE] = 1;
		fuzzer->previous = place >> 1;
		fuzzer->connected = true;
	}
	return SL_OK;
}

/* What ran between the two sides of a break or gap is unknown, so no edge joins them. */
static enum sl_status note_event(void *user, const struct sl_trace_event *event)
{
	struct fuzzer *fuzzer = user;

	if (event->kind == SL_TRACE_BREAK || event->kind == SL_TRACE_GAP ||
	    event->kind == SL_TRACE_UNKNOWN_PATH)
		fuzzer->connected = false;
	return SL_OK;
}

static uint8_t *read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "rb");
	long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
	uint8_t *bytes = length < 0 ? NULL : malloc((size_t)length + 1);

	if (!bytes || fseek(file, 0, SEEK_SET) != 0) {
		perror(path);
		exit(1);
	}
	*size = fread(bytes, 1, (size_t)length, file);
	fclose(file);
	return bytes;
}

static enum sl_status try_trace(struct fuzzer *fuzzer, struct sl_decoder *decoder, const char *path,
				struct sl_error *err)
{
	struct sl_trace_piece piece = { .framing = SL_FRAMING_MEMORY };
	uint8_t *trace = read_file(path, &piece.size);
	unsigned int edges = 0, fresh = 0;
	enum sl_status status;

	piece.data = trace;
	fuzzer->connected = false;
	memset(fuzzer->hits, 0, MAP_SIZE);
	/* This takes one pass. sl_decoder_run() takes two, as it first looks for 32-bit code. */
	sl_decoder_reset(decoder);
	status = sl_decoder_feed(decoder, &piece, 1, sizeof(piece), err);
	if (status == SL_OK)
		status = sl_decoder_finish(decoder, err);
	free(trace);
	for (size_t i = 0; i < MAP_SIZE; i++) {
		edges += fuzzer->hits[i];
		fresh += fuzzer->hits[i] && !fuzzer->seen[i];
		fuzzer->seen[i] |= fuzzer->hits[i];
	}
	if (status == SL_OK)
		printf("%s: %u edges, %u new\n", path, edges, fresh);
	return status;
}

int main(int argc, char **argv)
{
	/* A Cortex-A53's tracer, with context IDs and timestamps on. */
	static const struct sl_trace_source tracer = {
		.protocol = SL_PROTOCOL_ETM4,
		.trace_id = 0x10,
		.config = 0x841,
		.idr0 = 0x28000ea1,
		.idr1 = 0x4100f403,
		.idr2 = 0x488,
	};
	static struct fuzzer fuzzer;
	const struct sl_decoder_options options = {
		.size = sizeof(options),
		.sources = &tracer,
		.source_count = 1,
		.source_size = sizeof(tracer),
		.user = &fuzzer,
		.find_code = find_code,
		.on_ranges = add_edges,
		.on_event = note_event,
	};
	struct sl_decoder *decoder = NULL;
	enum sl_status status;
	struct sl_error err;
	size_t size;

	if (argc < 4) {
		fputs("usage: edge-bitmap CODE ADDRESS TRACE...\n", stderr);
		return 2;
	}
	fuzzer.code.bytes = read_file(argv[1], &size);
	fuzzer.code.size = size;
	fuzzer.code.address = strtoull(argv[2], NULL, 0);
	status = sl_decoder_new(&options, &decoder, &err);
	for (int i = 3; status == SL_OK && i < argc; i++)
		status = try_trace(&fuzzer, decoder, argv[i], &err);
	if (status != SL_OK)
		fprintf(stderr, "%s\n", err.message);
	sl_decoder_free(decoder);
	return status != SL_OK;
}
