/* Where the trace lies in a perf.data file, which a private copy can do without: see copy.h. */
#include "capture/perf/reader.h"

#define TYPES_KNOWN 128U
#define ZSTD_MAGIC  0xfd2fb528U

/* Reading each record's header by itself would take a system call for every sample. */
struct walk {
	struct sl_copy *copy;
	uint64_t end;
	uint64_t start, size; /* Of what is in .bytes. */
	uint8_t bytes[4 * SL_KIB];
};

static bool peek(struct walk *walk, uint64_t at, void *bytes, size_t size)
{
	if (!sl_fits(at, size, walk->end))
		return false;
	if (at < walk->start || at + size > walk->start + walk->size) {
		walk->start = at;
		walk->size = SL_MIN(sizeof(walk->bytes), walk->end - at);
		if (!sl_copy_peek(walk->copy, at, walk->bytes, walk->size)) {
			walk->size = 0;
			return false;
		}
	}
	memcpy(bytes, walk->bytes + (at - walk->start), size);
	return true;
}

/* 0 for a record that makes no sense, or whose length only the reader proper can tell. */
static uint64_t record_size(struct walk *walk, uint64_t at, uint32_t *type)
{
	struct perf_event_header header;
	uint64_t size;

	if (!peek(walk, at, &header, sizeof(header)))
		return 0;
	*type = header.type;
	size = header.size | (header.type > SL_RECORD_SIMPLEPERF ? (uint64_t)header.misc << 16 : 0);
	if (header.type == SL_RECORD_TRACING_DATA || size < sizeof(header) ||
	    (header.type - 1 >= TYPES_KNOWN && header.type - SL_RECORD_SIMPLEPERF >= TYPES_KNOWN))
		return 0;
	return sl_fits(at, size, walk->end) ? size : 0;
}

/*
 * The reader looks into trace that simpleperf has packed, and for records in any trace that no
 * record follows. Those are no holes. Returns whether the walk can go on.
 */
static bool leave_out_payload(struct walk *walk, uint64_t at, uint64_t size)
{
	uint32_t first = 0, type;

	peek(walk, at, &first, sizeof(first));
	if (!sl_fits(at, size, walk->end) ||
	    (at + size < walk->end && !record_size(walk, at + size, &type)))
		return false;
	if (first != ZSTD_MAGIC)
		sl_copy_leave_out(walk->copy, at, size);
	return true;
}

/* From the first damage on, all is copied. */
static void walk_records(struct walk *walk, uint64_t at)
{
	const size_t header_size = sizeof(struct perf_event_header);
	uint64_t size, payload;
	uint32_t type;

	for (; (size = record_size(walk, at, &type)); at += size + payload) {
		payload = 0;
		if (type == SL_RECORD_AUXTRACE &&
		    (size < header_size + sizeof(payload) ||
		     !peek(walk, at + header_size, &payload, sizeof(payload)) ||
		     !leave_out_payload(walk, at + size, payload)))
			return;
	}
}

void sl_perf_find_holes(struct sl_copy *copy, uint64_t start, uint64_t size)
{
	struct walk walk = { .copy = copy, .end = start + size };
	struct sl_perf_header header;

	if (!peek(&walk, start, &header, sizeof(header)) || header.magic != SL_PERF_MAGIC)
		return;
	if (header.size == SL_PERF_PIPE_HEADER) {
		walk_records(&walk, start + SL_PERF_PIPE_HEADER);
	} else if (header.data.offset < size) {
		if (header.data.size && sl_fits(header.data.offset, header.data.size, size))
			walk.end = start + header.data.offset + header.data.size;
		walk_records(&walk, start + header.data.offset);
	}
}
