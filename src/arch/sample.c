#include "arch/sample.h"

#define WORD	     sizeof(uint64_t)
#define BRANCH_WORDS (sizeof(struct sl_branch_entry) / WORD)

/* The parts of PERF_SAMPLE_WEIGHT_STRUCT. Read as one word, they are the same in either order. */
#define LATENCY1 SL_BITS64(31, 0)
#define LATENCY2 SL_BITS64(47, 32)
#define LATENCY3 SL_BITS64(63, 48)

struct decoder {
	const struct sl_sample_codec *codec;
	struct sl_scanner body;
	struct sl_sample *sample;
};

struct encoder {
	const struct sl_sample_codec *codec;
	const struct sl_sample *sample;
	uint8_t *record;
	size_t size, room; /* The size goes on growing when the room has run out. */
};

static size_t count_bits(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits);
}

static struct sl_record_words take_words(struct sl_scanner *body, uint64_t count)
{
	const uint8_t *bytes = sl_take_array(body, count, WORD);

	return (struct sl_record_words){ bytes, bytes ? (uint32_t)count : 0, body->swapped };
}

static void put_bytes(struct encoder *out, const void *bytes, size_t size)
{
	if (size && sl_fits(out->size, size, out->room))
		memcpy(out->record + out->size, bytes, size);
	out->size += size;
}

#define DEFINE_PUT(bits)                                                            \
	static void put##bits(struct encoder *out, uint##bits##_t value)            \
	{                                                                           \
		value = out->codec->swapped ? __builtin_bswap##bits(value) : value; \
		put_bytes(out, &value, sizeof(value));                              \
	}

DEFINE_PUT(16)
DEFINE_PUT(32)
DEFINE_PUT(64)

static void put_words(struct encoder *out, struct sl_record_words words)
{
	if (words.swapped == out->codec->swapped)
		put_bytes(out, words.bytes, words.count * WORD);
	else
		for (size_t i = 0; i < words.count; i++)
			put64(out, sl_word_at(words, i));
}

/* Fields that are two halves */

static void take_thread(struct decoder *in)
{
	in->sample->pid = sl_take_id(&in->body);
	in->sample->tid = sl_take_id(&in->body);
}

static void put_thread(struct encoder *out)
{
	put32(out, (uint32_t)out->sample->pid);
	put32(out, (uint32_t)out->sample->tid);
}

static void take_cpu(struct decoder *in)
{
	in->sample->cpu = sl_take_id(&in->body);
	sl_take32(&in->body);
}

static void put_cpu(struct encoder *out)
{
	put32(out, (uint32_t)out->sample->cpu);
	put32(out, 0);
}

/* Counts */

static void take_counts(struct decoder *in)
{
	const uint64_t format = in->codec->read_format;
	const size_t times = count_bits(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	const size_t each = 1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	struct sl_scanner ahead = in->body;
	uint64_t words = times + each;

	if (format & PERF_FORMAT_GROUP) {
		const uint64_t members = sl_take64(&ahead);

		words = 1 + times + SL_MIN(members, UINT32_MAX) * each;
	}
	in->sample->counts = take_words(&in->body, words);
}

static void put_counts(struct encoder *out)
{
	put_words(out, out->sample->counts);
}

/* Call chains */

static void take_chain(struct decoder *in)
{
	in->sample->chain = take_words(&in->body, sl_take64(&in->body));
}

/*
 * A chain has a part for each privilege level, led by a marker. The part for the level that was
 * interrupted begins with the place itself, which the ip gives more precisely.
 */
static void find_frames(struct sl_sample *sample, uint64_t *frames)
{
	const struct sl_record_words chain = sample->chain;
	const size_t count = SL_MIN(chain.count, SL_MAX_STORED_FRAMES - 1);
	const bool hit_kernel = sample->kernel_depth != 0;
	uint32_t depth = 1, kernel_depth = sample->kernel_depth;
	bool in_kernel = hit_kernel, first = true;

	frames[0] = sample->ip;
	for (size_t i = 0; i < count; i++) {
		const uint64_t address = sl_word_at(chain, i);

		if (SL_UNLIKELY(address >= (uint64_t)PERF_CONTEXT_MAX)) {
			in_kernel = address == (uint64_t)PERF_CONTEXT_KERNEL;
			i += address == SL_PERF_CONTEXT_USER_DEFERRED; /* A cookie follows. */
			continue;
		}
		if (address && (!first || in_kernel != hit_kernel)) {
			kernel_depth += in_kernel && kernel_depth == depth;
			frames[depth++] = address;
		}
		first = false;
	}
	sample->frames = frames;
	sample->depth = depth;
	sample->kernel_depth = kernel_depth;
}

static void put_chain(struct encoder *out)
{
	const struct sl_sample *sample = out->sample;
	const uint32_t kernel = SL_MIN(sample->kernel_depth, sample->depth);
	const uint32_t user = sample->depth - kernel;

	put64(out, (uint64_t)sample->depth + (kernel != 0) + (user != 0));
	if (kernel) {
		put64(out, (uint64_t)PERF_CONTEXT_KERNEL);
		put_words(out,
			  (struct sl_record_words){ .bytes = sample->frames, .count = kernel });
	}
	if (user) {
		put64(out, (uint64_t)PERF_CONTEXT_USER);
		put_words(out, (struct sl_record_words){ .bytes = sample->frames + kernel,
							 .count = user });
	}
}

/* Branch stacks */

/* The flags are bit fields, which a big-endian compiler lays out from the other end of the word. */
static uint64_t mirror_flags(uint64_t flags, bool to_big_endian)
{
	static const uint64_t fields[] = {
		SL_BRANCH_MISPREDICTED, SL_BRANCH_PREDICTED, SL_BRANCH_IN_TRANSACTION,
		SL_BRANCH_ABORT,	SL_BRANCH_CYCLES,    SL_BRANCH_TYPE,
		SL_BRANCH_SPECULATION,	SL_BRANCH_NEW_TYPE,  SL_BRANCH_PRIVILEGE,
	};
	uint64_t mirrored = 0;

	for (size_t i = 0; i < SL_COUNT(fields); i++) {
		const int little = __builtin_ctzll(fields[i]), big = __builtin_clzll(fields[i]);

		mirrored |= to_big_endian ? (flags & fields[i]) >> little << big
					  : flags >> big << little & fields[i];
	}
	return mirrored;
}

struct sl_branch_entry sl_branch_at(struct sl_branch_stack stack, size_t index)
{
	const struct sl_record_words words = { .bytes = stack.entries, .swapped = stack.swapped };
	const size_t first = index * BRANCH_WORDS;
	const uint64_t flags = sl_word_at(words, first + 2);

	return (struct sl_branch_entry){ sl_word_at(words, first), sl_word_at(words, first + 1),
					 stack.swapped ? mirror_flags(flags, false) : flags };
}

/* The stacks that perf makes from a trace name no kind at all, and hold every kind. */
static bool is_filtered(uint64_t type)
{
	const uint64_t kinds = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
			       PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_ABORT_TX |
			       PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP |
			       PERF_SAMPLE_BRANCH_CALL;

	return type & PERF_SAMPLE_BRANCH_CALL_STACK ||
	       (type & kinds && !(type & PERF_SAMPLE_BRANCH_ANY));
}

static void take_branches(struct decoder *in)
{
	const uint64_t type = in->codec->branch_sample_type, count = sl_take64(&in->body);
	const uint8_t *entries;

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		sl_take(&in->body, WORD);
	entries = sl_take_array(&in->body, count, sizeof(struct sl_branch_entry));
	if (type & PERF_SAMPLE_BRANCH_COUNTERS)
		sl_take_array(&in->body, count, WORD);
	if (entries)
		in->sample->branches =
			(struct sl_branch_stack){ entries, (uint32_t)count, in->body.swapped,
						  is_filtered(type) };
}

static void put_branches(struct encoder *out)
{
	const struct sl_branch_stack stack = out->sample->branches;
	const uint64_t type = out->codec->branch_sample_type;

	put64(out, stack.count);
	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		put64(out, UINT64_MAX); /* Unknown. */
	if (stack.swapped == out->codec->swapped) {
		put_bytes(out, stack.entries, stack.count * sizeof(struct sl_branch_entry));
	} else {
		for (size_t i = 0; i < stack.count; i++) {
			const struct sl_branch_entry entry = sl_branch_at(stack, i);

			put64(out, entry.from);
			put64(out, entry.to);
			put64(out, stack.swapped ? entry.flags : mirror_flags(entry.flags, true));
		}
	}
	for (size_t i = 0; type & PERF_SAMPLE_BRANCH_COUNTERS && i < stack.count; i++)
		put64(out, 0);
}

/* Registers and stacks. Only those of 64-bit, little-endian programs are kept. */

static const uint8_t *take_registers(struct sl_scanner *body, uint64_t mask)
{
	const uint64_t abi = sl_take64(body);
	const uint8_t *values = abi ? sl_take(body, count_bits(mask) * WORD) : NULL;

	return abi == PERF_SAMPLE_REGS_ABI_64 && !body->swapped ? values : NULL;
}

static void take_user_registers(struct decoder *in)
{
	struct sl_stack_copy *stack = &in->sample->stack;

	stack->registers = take_registers(&in->body, in->codec->user_registers);
	stack->register_mask = stack->registers ? in->codec->user_registers : 0;
}

static void put_user_registers(struct encoder *out)
{
	const uint8_t *values = out->sample->stack.registers;
	const uint32_t count = values ? (uint32_t)count_bits(out->codec->user_registers) : 0;

	put64(out, values ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
	put_words(out, (struct sl_record_words){ .bytes = values, .count = count });
}

static void skip_interrupt_registers(struct decoder *in)
{
	take_registers(&in->body, in->codec->interrupt_registers);
}

static void take_user_stack(struct decoder *in)
{
	const uint64_t room = sl_take64(&in->body);
	const uint8_t *bytes = sl_take(&in->body, room);
	const uint64_t size = room ? sl_take64(&in->body) : 0;

	if (in->body.overrun || size > room)
		return;
	in->sample->stack.bytes = bytes;
	in->sample->stack.size = size;
}

static void put_user_stack(struct encoder *out)
{
	const struct sl_stack_copy *stack = &out->sample->stack;
	const uint64_t room = sl_round_up(stack->size, WORD), zeroes = 0;

	put64(out, room);
	put_bytes(out, stack->bytes, stack->size);
	put_bytes(out, &zeroes, room - stack->size);
	if (room)
		put64(out, stack->size);
}

/* The rest */

static void take_latencies(struct decoder *in)
{
	const uint64_t word = sl_take64(&in->body);

	in->sample->latency = SL_GET(LATENCY1, word);
	in->sample->latency2 = (uint16_t)SL_GET(LATENCY2, word);
	in->sample->latency3 = (uint16_t)SL_GET(LATENCY3, word);
}

static void put_latencies(struct encoder *out)
{
	const struct sl_sample *sample = out->sample;

	put64(out, SL_MIN(sample->latency, LATENCY1) | SL_FIELD(LATENCY2, sample->latency2) |
			   SL_FIELD(LATENCY3, sample->latency3));
}

static void skip_raw(struct decoder *in)
{
	sl_take(&in->body, sl_take32(&in->body));
}

/* The size includes the padding that makes the field a whole number of words. */
static void put_empty_raw(struct encoder *out)
{
	put32(out, sizeof(uint32_t));
	put32(out, 0);
}

static void skip_aux(struct decoder *in)
{
	sl_take(&in->body, sl_take64(&in->body));
}

static void skip_word(struct decoder *in)
{
	sl_take(&in->body, WORD);
}

static void put_zero(struct encoder *out)
{
	put64(out, 0);
}

#define AT(member) .offset = offsetof(struct sl_sample, member)

/* In the order of Linux's perf_output_sample(), which is not that of the bits. */
static const struct field {
	uint64_t bit;
	/* Without these, the field is one 64-bit number. */
	void (*take)(struct decoder *in);
	void (*put)(struct encoder *out);
	/* Where a sample has the same eight bytes as a little-endian record; else 0. */
	uint8_t offset;
} fields[] = {
	{ PERF_SAMPLE_IDENTIFIER, AT(id) },
	{ PERF_SAMPLE_IP, AT(ip) },
	{ PERF_SAMPLE_TID, take_thread, put_thread, AT(pid) },
	{ PERF_SAMPLE_TIME, AT(time) },
	{ PERF_SAMPLE_ADDR, AT(address) },
	{ PERF_SAMPLE_ID, AT(id) },
	{ PERF_SAMPLE_STREAM_ID, AT(stream_id) },
	{ PERF_SAMPLE_CPU, take_cpu, put_cpu, AT(cpu) },
	{ PERF_SAMPLE_PERIOD, AT(period) },
	{ PERF_SAMPLE_READ, take_counts, put_counts, 0 },
	{ PERF_SAMPLE_CALLCHAIN, take_chain, put_chain, 0 },
	{ PERF_SAMPLE_RAW, skip_raw, put_empty_raw, 0 },
	{ PERF_SAMPLE_BRANCH_STACK, take_branches, put_branches, 0 },
	{ PERF_SAMPLE_REGS_USER, take_user_registers, put_user_registers, 0 },
	{ PERF_SAMPLE_STACK_USER, take_user_stack, put_user_stack, 0 },
	{ PERF_SAMPLE_WEIGHT, AT(latency) },
	{ PERF_SAMPLE_WEIGHT_STRUCT, take_latencies, put_latencies, 0 },
	{ PERF_SAMPLE_DATA_SRC, AT(data_source) },
	{ PERF_SAMPLE_TRANSACTION, skip_word, put_zero, 0 },
	{ PERF_SAMPLE_REGS_INTR, skip_interrupt_registers, put_zero, 0 },
	{ PERF_SAMPLE_PHYS_ADDR, AT(physical_address) },
	{ PERF_SAMPLE_CGROUP, skip_word, put_zero, 0 },
	{ PERF_SAMPLE_DATA_PAGE_SIZE, skip_word, put_zero, 0 },
	{ PERF_SAMPLE_CODE_PAGE_SIZE, skip_word, put_zero, 0 },
	{ PERF_SAMPLE_AUX, skip_aux, put_zero, 0 },
};

_Static_assert(SL_COUNT(fields) == SL_SAMPLE_FIELD_COUNT, "a codec has room for every row");

/* How many of the codec's fields come before @bit. Up to the period, each is one word. */
static size_t fields_before(const struct sl_sample_codec *codec, uint64_t bit)
{
	size_t count = 0;

	for (const struct field *field = fields; field->bit != bit; field++)
		count += (codec->blank.fields & field->bit) != 0;
	return count;
}

void sl_sample_codec_init(struct sl_sample_codec *codec, const struct sl_perf_attr *attr,
			  bool swapped)
{
	const uint64_t period = attr->freq ? 1 : SL_MAX(attr->sample_period, 1);

	*codec = (struct sl_sample_codec){
		.blank = { attr->sample_type, .pid = -1, .tid = -1, .cpu = -1, .period = period,
			   .read_format = (uint8_t)attr->read_format, .inherited = attr->inherit,
			   .max_depth = attr->sample_max_stack },
		.read_format = attr->read_format,
		.branch_sample_type = attr->branch_sample_type,
		.user_registers = attr->sample_regs_user,
		.interrupt_registers = attr->sample_regs_intr,
		.swapped = swapped,
		.id_word = -1,
		.time_word = -1,
	};
	for (size_t row = 0; row < SL_COUNT(fields); row++) {
		if (!(attr->sample_type & fields[row].bit))
			continue;
		if (fields[row].offset == offsetof(struct sl_sample, id) && codec->id_word < 0)
			codec->id_word = (int16_t)codec->count;
		if (fields[row].bit == PERF_SAMPLE_TIME)
			codec->time_word = (int16_t)codec->count;
		if (fields[row].offset && !swapped && codec->copied == codec->count)
			codec->offsets[codec->copied++] = fields[row].offset;
		codec->rows[codec->count++] = (uint8_t)row;
	}
}

static bool take_fields(struct decoder *in, size_t from)
{
	for (size_t i = from; i < in->codec->count; i++) {
		const struct field *field = &fields[in->codec->rows[i]];

		if (field->take)
			field->take(in);
		else
			sl_store64((uint8_t *)in->sample + field->offset, sl_take64(&in->body));
	}
	return !in->body.overrun;
}

bool sl_sample_decode(const struct sl_sample_codec *codec, uint16_t misc, const void *body,
		      size_t size, struct sl_sample *sample, uint64_t *frames)
{
	const size_t copied = SL_MIN(codec->copied, size / WORD);
	const uint8_t *bytes = body;
	bool whole = true;

	*sample = codec->blank;
	for (size_t i = 0; i < copied; i++)
		memcpy((uint8_t *)sample + codec->offsets[i], bytes + i * WORD, WORD);
	if (copied < codec->count) {
		struct decoder in = {
			codec,
			{ bytes + copied * WORD, size - copied * WORD, .swapped = codec->swapped },
			sample,
		};

		whole = take_fields(&in, copied);
	}
	sample->kernel_depth = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	if (frames)
		find_frames(sample, frames);
	return whole;
}

size_t sl_sample_encode(const struct sl_sample_codec *codec, uint16_t misc,
			const struct sl_sample *sample, void *record, size_t room)
{
	struct encoder header = { codec, sample, record, 0, SL_MIN(room, SL_PERF_RECORD_MAX) };
	struct encoder out = header;

	out.size = sizeof(struct perf_event_header);
	for (size_t i = 0; i < codec->count; i++) {
		const struct field *field = &fields[codec->rows[i]];

		if (field->put)
			field->put(&out);
		else
			put64(&out, sl_load64((const uint8_t *)sample + field->offset));
	}
	if (out.size > out.room)
		return 0;
	put32(&header, PERF_RECORD_SAMPLE);
	put16(&header, misc);
	put16(&header, (uint16_t)out.size);
	return out.size;
}

bool sl_sample_set_period(const struct sl_sample_codec *codec,
			  const struct perf_event_header *record, uint64_t period,
			  struct perf_event_header *copy)
{
	const size_t at = sizeof(*record) + fields_before(codec, PERF_SAMPLE_PERIOD) * WORD;
	const size_t added = codec->blank.fields & PERF_SAMPLE_PERIOD ? 0 : WORD;
	const size_t size = record->size;

	if (size + added > SL_PERF_RECORD_MAX)
		return false;
	memmove((uint8_t *)copy + at + added, (const uint8_t *)record + at, size - at);
	memmove(copy, record, at);
	sl_store64((uint8_t *)copy + at, period);
	copy->size = (uint16_t)(size + added);
	return true;
}
