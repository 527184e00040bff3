/*
 * forge-capture [KEY[=VALUE]...] <SCRIPT >FILE: writes a perf.data with just the records of a
 * script, in any dialect. It shares no layout with the reader. tests/support/forge.sh describes the
 * script.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "arch/perf.h"
#include "base/bits.h"
#include "base/buffer.h"

#define MAX_WORDS   4096
#define FEATURES    192
#define FIRST_ID    100
#define HEADER_SIZE 104
#define SPE_PMU	    8
#define SPE_PERIOD  1024
#define SPE_CPUS    2
#define SPE_FIELDS \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

/* perf's own records, and the features of its header. */
enum {
	RECORD_ATTR = 64,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED2 = 83,
};

enum {
	BUILD_IDS = 2,
	HOST_NAME = 3,
	ARCHITECTURE = 6,
	CPU_ID = 9,
	EVENT_DESC = 12,
	COMPRESSED = 27,
	SIMPLEPERF_META_INFO = 129,
};

typedef char *words[MAX_WORDS];

static char **dialect;
static bool swapped;
static struct sl_buffer data, spe_clock, tracers, pending, features[FEATURES], event_names;
static ZSTD_CStream *packer;
static uint64_t pid = 1, tid = 1, cpu, now = 1, heads[256], event_count, tracer_count;

static const char *find(char **line, const char *key)
{
	size_t size = strlen(key);

	for (; *line; line++)
		if (strncmp(*line, key, size) == 0 && strchr("=", (*line)[size]))
			return *line + size + ((*line)[size] == '=');
	return NULL;
}

static uint64_t number(char **line, const char *key, uint64_t otherwise)
{
	return find(line, key) ? strtoull(find(line, key), NULL, 0) : otherwise;
}

static void put(struct sl_buffer *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		sl_buffer_add(out, &(uint8_t){ value >> 8 * (swapped ? size - 1 - i : i) }, 1);
}

#define PUT_WORDS(out, ...)                                   \
	do {                                                  \
		const uint64_t values[] = { __VA_ARGS__ };    \
		for (size_t i = 0; i < SL_COUNT(values); i++) \
			put(out, values[i], 8);               \
	} while (0)

static void put_pair(struct sl_buffer *out, uint64_t first, uint64_t second)
{
	put(out, first, 4);
	put(out, second, 4);
}

static void put_padded(struct sl_buffer *out, const char *text, size_t unit)
{
	sl_buffer_add(out, text, strlen(text));
	sl_buffer_add(out, NULL, unit - strlen(text) % unit);
}

static void put_string(struct sl_buffer *out, const char *text)
{
	put(out, sl_round_up(strlen(text) + 1, 64), 4);
	put_padded(out, text, 64);
}

static void put_hex(struct sl_buffer *out, const char *hex)
{
	for (; hex[0] && hex[1]; hex += 2)
		put(out, strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16), 1);
}

static void move(struct sl_buffer *to, struct sl_buffer *from)
{
	sl_buffer_add(to, from->data, from->size);
	sl_buffer_free(from);
}

static void put_record(struct sl_buffer *out, uint32_t type, uint16_t misc, struct sl_buffer *body)
{
	put(out, type, 4);
	put(out, misc, 2);
	put(out, body->size + 8, 2);
	move(out, body);
}

/* Packs a few bytes at a time, so that inner records straddle the packed ones. */
static void pack_pending(void)
{
	for (size_t at = 0; at < pending.size; at += 100) {
		ZSTD_inBuffer in = { pending.data + at, SL_MIN(pending.size - at, 100), 0 };
		char bytes[1024];
		ZSTD_outBuffer out = { bytes, sizeof(bytes), 0 };
		struct sl_buffer body = { 0 };
		uint64_t type = number(dialect, "zstd", 0);

		ZSTD_compressStream2(packer, &out, &in, ZSTD_e_flush);
		if (type == RECORD_COMPRESSED2)
			put(&body, out.pos, 8);
		sl_buffer_add(&body, bytes, out.pos);
		sl_buffer_align(&body, type == RECORD_COMPRESSED2 ? 8 : 1);
		put_record(&data, type, 0, &body);
	}
	sl_buffer_free(&pending);
}

static bool timed(void)
{
	return !find(dialect, "timeless");
}

static void put_stamp(struct sl_buffer *out)
{
	put_pair(out, pid, tid);
	if (timed())
		put(out, now++, 8);
	put_pair(out, cpu, 0);
}

static void kernel_record(uint32_t type, uint16_t misc, struct sl_buffer *body)
{
	if (type != PERF_RECORD_SAMPLE) {
		put_stamp(body);
		put(body, FIRST_ID, 8);
	}
	put_record(packer ? &pending : &data, type, misc, body);
}

static uint16_t mode(char **line)
{
	return find(line, "kernel") ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void put_attr(struct sl_buffer *out, uint64_t event)
{
	size_t size = number(dialect, "attr", 128), end = out->size + size;
	bool is_spe = find(dialect, "spe") && !event;

	put_pair(out, is_spe ? SPE_PMU : PERF_TYPE_SOFTWARE, size);
	PUT_WORDS(out, event, is_spe ? SPE_PERIOD : 1,
		  PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU |
			  PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			  (timed() ? PERF_SAMPLE_TIME : 0) | (is_spe ? SPE_FIELDS : 0),
		  0, SL_BIT64(swapped ? 63 - 18 : 18));
	sl_buffer_add(out, NULL, end - out->size);
}

static void add_event(char **line)
{
	put_attr(&event_names, event_count);
	put(&event_names, 1, 4);
	put_string(&event_names, line[1]);
	put(&event_names, FIRST_ID + event_count++, 8);
}

static void add_tracer(char **line)
{
	uint64_t version = number(dialect, "header", 1);

	PUT_WORDS(&tracers, UINT64_C(0x4040404040404040), cpu);
	if (version)
		put(&tracers, 8, 8);
	PUT_WORDS(&tracers, number(line, "config", 0x40), number(line, "id", 0x10 + 2 * cpu),
		  0x28000ea1, 0x4100f403, number(line, "idr2", 0x1088), 0, 0xcc);
	if (version)
		put(&tracers, number(line, "ts_source", 1), 8);
	tracer_count++;
}

static void add_hw_id(char **line)
{
	struct sl_buffer body = { 0 };

	put(&body, SL_BIT64(56) | number(line, "sink", 0) << 8 | number(line, "id", 0), 8);
	kernel_record(PERF_RECORD_AUX_OUTPUT_HW_ID, 0, &body);
}

static void add_clock(char **line)
{
	struct sl_buffer body = { 0 };

	PUT_WORDS(&body, number(line, "shift", 0), number(line, "mult", 1),
		  number(line, "zero", 0));
	/* perf takes SPE's clock from what comes before its description. */
	put_record(find(dialect, "spe") ? &spe_clock : &data, RECORD_TIME_CONV, 0, &body);
}

static void add_comm(char **line)
{
	struct sl_buffer body = { 0 };

	put_pair(&body, pid, tid);
	put_padded(&body, line[1], 8);
	kernel_record(PERF_RECORD_COMM, find(line, "exec") ? PERF_RECORD_MISC_COMM_EXEC : 0, &body);
}

static void add_fork(char **line)
{
	struct sl_buffer body = { 0 };

	put_pair(&body, pid, number(line, "parent", 1));
	put_pair(&body, tid, number(line, "parent", 1));
	put(&body, now, 8);
	kernel_record(PERF_RECORD_FORK, 0, &body);
}

static void add_mmap(char **line)
{
	struct sl_buffer body = { 0 };

	put_pair(&body, find(line, "kernel") ? UINT32_MAX : pid, tid);
	PUT_WORDS(&body, number(line, "at", 0), number(line, "size", 0x1000),
		  number(line, "offset", 0));
	put_padded(&body, line[1], 8);
	kernel_record(PERF_RECORD_MMAP, mode(line), &body);
}

static void add_data(char **line)
{
	struct sl_buffer body = { 0 };

	put_pair(&body, pid, tid);
	PUT_WORDS(&body, number(line, "at", 0), number(line, "size", 0x1000), 0, 0, 0, 0);
	put_pair(&body, number(line, "protection", 3), 0);
	put_padded(&body, line[1], 8);
	kernel_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA, &body);
}

static void add_poke(char **line)
{
	struct sl_buffer body = { 0 };

	put(&body, number(line, "at", 0), 8);
	put(&body, 0, 2);
	put(&body, strlen(line[1]) / 2, 2);
	put_hex(&body, line[1]);
	sl_buffer_align(&body, 8);
	kernel_record(PERF_RECORD_TEXT_POKE, mode(line), &body);
}

static void add_switch(char **line)
{
	kernel_record(PERF_RECORD_SWITCH, find(line, "out") ? PERF_RECORD_MISC_SWITCH_OUT : 0,
		      &(struct sl_buffer){ 0 });
}

static void add_lost(char **line)
{
	struct sl_buffer body = { 0 };

	PUT_WORDS(&body, FIRST_ID, strtoull(line[1], NULL, 0));
	kernel_record(PERF_RECORD_LOST, 0, &body);
}

static void add_sample(char **line)
{
	struct sl_buffer body = { 0 }, chain = { 0 };

	put(&chain, find(line, "kernel") ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER, 8);
	for (char **word = line + 1; *word; word++)
		if (**word == '0' || strcmp(*word, "user") == 0)
			put(&chain, **word == '0' ? strtoull(*word, NULL, 0) : PERF_CONTEXT_USER,
			    8);
	PUT_WORDS(&body, FIRST_ID + number(line, "event", 0), strtoull(line[1], NULL, 0));
	put_stamp(&body);
	PUT_WORDS(&body, number(line, "period", 1), chain.size / 8);
	move(&body, &chain);
	kernel_record(PERF_RECORD_SAMPLE, mode(line), &body);
}

static void add_build_id(char **line)
{
	struct sl_buffer body = { 0 };

	put(&body, UINT32_MAX, 4);
	put_hex(&body, line[2]);
	sl_buffer_add(&body, NULL, 28 - body.size);
	put_padded(&body, line[1], 64);
	put_record(&features[BUILD_IDS], RECORD_BUILD_ID, PERF_RECORD_MISC_USER, &body);
}

static void add_feature(char **line)
{
	put_hex(&features[strtoul(line[1], NULL, 0) % FEATURES], line[2]);
}

static void add_aux_info(uint32_t kind, struct sl_buffer *words_of_kind)
{
	struct sl_buffer body = { 0 };

	put_pair(&body, kind, 0);
	move(&body, words_of_kind);
	put_record(&data, RECORD_AUXTRACE_INFO, 0, &body);
}

static void add_foreign(char **line)
{
	add_aux_info(strtoul(line[1], NULL, 0), &(struct sl_buffer){ 0 });
}

static void put_packet(struct sl_buffer *out, const char *word)
{
	uint64_t value = strchr(word, ':') ? strtoull(strchr(word, ':') + 1, NULL, 0) : 0;

	if (strcmp(word, "sync") == 0) {
		put_hex(out, "000000000000000000000080"
			     "0100"
			     "04");
	} else if (strspn(word, "EN") == strlen(word)) {
		for (; *word; word++)
			put_hex(out, *word == 'E' ? "f7" : "f6");
	} else if (strncmp(word, "go:", 3) == 0) {
		put_hex(out, "9d");
		sl_buffer_add64(out, (value & ~UINT64_C(0xffff)) | (value >> 9 & 0x7f) << 8 |
					     (value >> 2 & 0x7f));
	} else if (strncmp(word, "el:", 3) == 0) {
		sl_buffer_add(out, (uint8_t[]){ 0x81, 0x30 | value }, 2);
	} else if (strncmp(word, "tid:", 4) == 0 || strncmp(word, "vmid:", 5) == 0) {
		put_hex(out, word[0] == 't' ? "81b0" : "8170");
		sl_buffer_add32(out, value);
	} else if (strncmp(word, "ts:", 3) == 0) {
		put_hex(out, "02");
		for (int i = 0; i < 4; i++)
			put(out, (value >> 7 * i & 0x7f) | (i < 3) << 7, 1);
	} else if (strncmp(word, "x:", 2) == 0) {
		put_hex(out, word + 2);
	}
}

/* Each frame names its ID and holds fourteen bytes. The last is filled with Trace On packets. */
static void put_frames(struct sl_buffer *out, struct sl_buffer *bytes, uint64_t id)
{
	while (bytes->size % 14)
		put_hex(bytes, "04");
	for (size_t at = 0; at < bytes->size; at += 14) {
		uint8_t frame[16] = { id << 1 | 1 };

		memcpy(frame + 1, bytes->data + at, 14);
		for (int i = 2; i < 15; i += 2) {
			frame[15] |= (frame[i] & 1) << i / 2;
			frame[i] &= 0xfe;
		}
		sl_buffer_add(out, frame, sizeof(frame));
	}
	sl_buffer_free(bytes);
}

static void put_payload(const char *bytes, size_t size, uint64_t offset)
{
	struct sl_buffer body = { 0 }, payload = { 0 };
	bool per_thread = find(dialect, "per-thread");

	sl_buffer_add(&payload, bytes, size);
	if (packer && find(dialect, "simpleperf")) {
		sl_buffer_add(&payload, NULL, 64);
		payload.size = ZSTD_compress(payload.data, payload.size, bytes, size, 1);
	}
	sl_buffer_align(&payload, 8);
	PUT_WORDS(&body, payload.size, offset, 0);
	put_pair(&body, find(dialect, "spe") && !per_thread ? cpu : 0, tid);
	put_pair(&body, per_thread ? UINT32_MAX : cpu, 0);
	put_record(&data, RECORD_AUXTRACE, 0, &body);
	move(&data, &payload);
}

static void add_trace(char **line)
{
	struct sl_buffer packets = { 0 }, bytes = { 0 }, body = { 0 };
	uint64_t *head = &heads[find(dialect, "per-thread") ? 0 : cpu % SL_COUNT(heads)];
	uint64_t flags = number(line, "flags", 0) | (find(line, "raw") ? 0x100 : 0);
	uint64_t skipped = number(line, "dropped", 0), chunk = number(line, "chunk", SL_MIB);

	for (char **word = line + 1; *word; word++)
		put_packet(&packets, *word);
	if (find(line, "raw"))
		move(&bytes, &packets);
	else
		put_frames(&bytes, &packets, number(line, "id", 0x10 + 2 * cpu));
	for (size_t at = skipped; at < bytes.size; at += chunk)
		put_payload(bytes.data + at, SL_MIN(chunk, bytes.size - at), *head + at);
	PUT_WORDS(&body, *head + (flags & PERF_AUX_FLAG_OVERWRITE ? bytes.size : 0), bytes.size,
		  flags);
	if (!find(line, "unannounced"))
		kernel_record(PERF_RECORD_AUX, 0, &body);
	*head += bytes.size;
	sl_buffer_free(&bytes);
	sl_buffer_free(&body);
}

static void run_line(char **line)
{
	static const struct {
		const char *name;
		void (*run)(char **);
	} commands[] = {
		{ "event", add_event }, { "tracer", add_tracer },   { "hw-id", add_hw_id },
		{ "clock", add_clock }, { "comm", add_comm },	    { "fork", add_fork },
		{ "mmap", add_mmap },	{ "poke", add_poke },	    { "switch", add_switch },
		{ "lost", add_lost },	{ "sample", add_sample },   { "build-id", add_build_id },
		{ "trace", add_trace }, { "foreign", add_foreign }, { "feature", add_feature },
		{ "data", add_data },
	};

	tid = number(line, "tid", number(line, "pid", tid));
	pid = number(line, "pid", pid);
	cpu = number(line, "cpu", cpu);
	now = number(line, "time", now);
	for (size_t i = 0; i < SL_COUNT(commands); i++) {
		if (strcmp(line[0], commands[i].name) == 0) {
			commands[i].run(line);
			return;
		}
	}
	fprintf(stderr, "forge-capture: there is no command '%s'\n", line[0]);
	exit(2);
}

static void run_script(void)
{
	char *text = NULL;
	size_t room = 0;
	words line;

	while (getline(&text, &room, stdin) > 0) {
		size_t count = 0;

		for (char *word = strtok(text, " \t\n"); word && count + 1 < MAX_WORDS;
		     word = strtok(NULL, " \t\n"))
			line[count++] = word;
		line[count] = NULL;
		if (count && line[0][0] != '#')
			run_line(line);
	}
	free(text);
	pack_pending();
}

static void describe_spe(void)
{
	const uint64_t midr = number(dialect, "midr", 0x410fd0c0);
	struct sl_buffer header = { 0 };
	char text[32];

	if (number(dialect, "spe", 0) == 1) {
		PUT_WORDS(&header, SPE_PMU, !find(dialect, "per-thread"));
		snprintf(text, sizeof(text), "0x%016llx", (unsigned long long)midr);
		put_string(&features[CPU_ID], text);
	} else {
		PUT_WORDS(&header, 2, 4, SPE_PMU, SPE_CPUS);
		for (uint64_t each = 0; each < SPE_CPUS; each++)
			PUT_WORDS(&header, UINT64_C(0x1010101010101010), each, 4, midr, SPE_PMU,
				  256, 0);
	}
	move(&data, &spe_clock);
	add_aux_info(4, &header);
}

/* Puts the description of the tracers in front of the records. */
static void finish_data(void)
{
	struct sl_buffer records = data, header = { 0 };

	data = (struct sl_buffer){ 0 };
	if (find(dialect, "spe"))
		describe_spe();
	if (tracer_count) {
		PUT_WORDS(&header, number(dialect, "header", 1), UINT64_C(8) << 32 | tracer_count,
			  0);
		move(&header, &tracers);
		add_aux_info(3, &header);
	}
	move(&data, &records);
}

static void finish_features(void)
{
	if (!event_count)
		add_event((char *[]){ "event", "cpu-clock", NULL });
	put_string(&features[HOST_NAME], "forge");
	put_string(&features[ARCHITECTURE], "aarch64");
	put_pair(&features[EVENT_DESC], event_count, number(dialect, "attr", 128));
	move(&features[EVENT_DESC], &event_names);
	if (packer) {
		put_pair(&features[COMPRESSED], 0, 1);
		put_pair(&features[COMPRESSED], 1, 1);
		put(&features[COMPRESSED], SL_MIB, 4);
	}
	if (find(dialect, "simpleperf"))
		sl_buffer_add(&features[SIMPLEPERF_META_INFO], "key\0value", sizeof("key\0value"));
	for (size_t i = 0; find(dialect, "featureless") && i < FEATURES; i++)
		sl_buffer_free(&features[i]);
}

static void put_pipe(struct sl_buffer *out)
{
	struct sl_buffer body = { 0 };

	put(out, 16, 8);
	for (uint64_t event = 0; event < event_count; event++) {
		put_attr(&body, event);
		put(&body, FIRST_ID + event, 8);
		put_record(out, RECORD_ATTR, 0, &body);
	}
	for (size_t i = HOST_NAME; i < FEATURES; i++) {
		if (!features[i].size)
			continue;
		put(&body, i, 8);
		move(&body, &features[i]);
		sl_buffer_align(&body, 8);
		put_record(out, RECORD_FEATURE, 0, &body);
	}
	move(out, &data);
	move(out, &features[BUILD_IDS]);
}

static void put_file(struct sl_buffer *out)
{
	const uint64_t entry = number(dialect, "attr", 128) + 16,
		       attrs = HEADER_SIZE + 8 * event_count;
	const uint64_t start = attrs + entry * event_count;
	uint64_t bits[4] = { 0 }, next = start + data.size;

	for (size_t i = 0; i < FEATURES; i++) {
		bits[i / 64] |= features[i].size ? SL_BIT64(i % 64) : 0;
		next += features[i].size ? 16 : 0;
	}
	PUT_WORDS(out, HEADER_SIZE, entry, attrs, entry * event_count, start,
		  find(dialect, "unfinished") ? 0 : data.size, 0, 0, bits[0], bits[1], bits[2],
		  bits[3]);
	for (uint64_t event = 0; event < event_count; event++)
		put(out, FIRST_ID + event, 8);
	for (uint64_t event = 0; event < event_count; event++) {
		put_attr(out, event);
		PUT_WORDS(out, HEADER_SIZE + 8 * event, 8);
	}
	move(out, &data);
	for (size_t at = 0; !find(dialect, "unfinished") && at < FEATURES;
	     next += features[at++].size)
		if (features[at].size)
			PUT_WORDS(out, next, features[at].size);
	for (size_t i = 0; !find(dialect, "unfinished") && i < FEATURES; i++)
		move(out, &features[i]);
}

int main(int argc, char **argv)
{
	struct sl_buffer out = { 0 };
	bool whole;

	dialect = argv + (argc > 0);
	swapped = find(dialect, "big-endian");
	packer = find(dialect, "zstd") ? ZSTD_createCStream() : NULL;
	run_script();
	finish_data();
	finish_features();
	if (!find(dialect, "records-only"))
		put(&out, UINT64_C(0x32454c4946524550), 8);
	if (find(dialect, "records-only"))
		move(&out, &data);
	else if (find(dialect, "pipe"))
		put_pipe(&out);
	else
		put_file(&out);
	whole = !out.failed && fwrite(out.data, 1, out.size, stdout) == out.size;
	sl_buffer_free(&out);
	ZSTD_freeCStream(packer);
	return !whole;
}
