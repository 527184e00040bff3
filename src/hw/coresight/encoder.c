#include "hw/coresight/encoder.h"

#include "base/bytes.h"

#define PATTERN_ATOMS	5U /* The longest packet that is not a run of E atoms. */
#define HELD_ATOMS	(SL_ETM4_ATOM_6_MOST + 1) /* Enough to fill any packet. */
#define MAX_CYCLE_COUNT SL_BITS(19, 0)

/* Atoms */

/* A table's entry: up to three headers, how many those are, and how many atoms they cover. */
#define ENTRY_PACKETS SL_BITS(25, 24)
#define ENTRY_ATOMS   SL_BITS(31, 26)

static inline uint64_t low_bits(uint64_t bits, unsigned int count)
{
	return bits & (SL_BIT64(count) - 1);
}

static inline void add_atoms(struct sl_atoms *atoms, uint64_t bits, unsigned int count)
{
	atoms->bits |= low_bits(bits, count) << atoms->count;
	atoms->count += count;
}

static inline struct sl_atoms without(struct sl_atoms atoms, uint32_t entry)
{
	unsigned int count = SL_GET(ENTRY_ATOMS, entry);

	return (struct sl_atoms){ atoms.bits >> count, atoms.count - count };
}

static inline unsigned int tail_index(struct sl_atoms atoms)
{
	return SL_BIT(atoms.count) | (unsigned int)atoms.bits;
}

static inline uint32_t one_packet(unsigned int header, unsigned int atoms)
{
	return header | SL_FIELD(ENTRY_PACKETS, 1) | SL_FIELD(ENTRY_ATOMS, atoms);
}

static uint32_t joined(uint32_t first, uint32_t rest)
{
	const uint32_t counts = ENTRY_PACKETS | ENTRY_ATOMS;

	return first + (rest & counts) + ((rest & ~counts) << 8 * SL_GET(ENTRY_PACKETS, first));
}

/* Format 6, or 0 if the atoms do not begin with enough E atoms for it. */
static inline uint32_t run_packet(struct sl_atoms atoms)
{
	unsigned int most = SL_MIN(atoms.count - 1, SL_ETM4_ATOM_6_MOST);
	unsigned int run = (unsigned int)__builtin_ctzll(~atoms.bits | SL_BIT64(most));
	unsigned int format = atoms.bits >> run & 1 ? SL_ETM4_ATOM_6 : SL_ETM4_ATOM_6_N;

	if (run < SL_ETM4_ATOM_6_FEWEST)
		return 0;
	return one_packet(format + run - SL_ETM4_ATOM_6_FEWEST, run + 1);
}

/* The one packet that says exactly each sequence of a few atoms, by tail_index(); else 0. */
typedef uint32_t patterns[2 << PATTERN_ATOMS];

/* The packet that covers the most. There is one for any 1, 2 or 3 atoms. */
static uint32_t first_packet(const patterns exact, struct sl_atoms atoms)
{
	uint32_t entry = run_packet(atoms);

	for (unsigned int count = SL_MIN(atoms.count, PATTERN_ATOMS); !entry; count--)
		entry = exact[tail_index((struct sl_atoms){ low_bits(atoms.bits, count), count })];
	return entry;
}

/* The packets that a window begins with, whatever comes after it. None, if it is all E. */
static uint32_t certain_packets(const patterns exact, struct sl_atoms window)
{
	uint32_t entry = 0;

	for (struct sl_atoms rest = window;
	     rest.count >= PATTERN_ATOMS && rest.bits != low_bits(UINT64_MAX, rest.count);
	     rest = without(window, entry))
		entry = joined(entry, first_packet(exact, rest));
	return entry;
}

void sl_encoder_init(struct sl_encoder *encoder)
{
	patterns exact = { 0 };

	for (unsigned int header = SL_ETM4_ATOM_6; header <= UINT8_MAX; header++) {
		struct sl_etm4_atoms said = sl_etm4_atoms(header);

		if (said.count <= PATTERN_ATOMS)
			exact[SL_BIT(said.count) | said.bits] = one_packet(header, said.count);
	}
	for (unsigned int count = 1; count < SL_ENCODER_WINDOW; count++)
		for (struct sl_atoms tail = { 0, count }; tail.bits < SL_BIT(count); tail.bits++) {
			uint32_t first = first_packet(exact, tail);

			encoder->tails[tail_index(tail)] =
				joined(first, encoder->tails[tail_index(without(tail, first))]);
		}
	for (unsigned int bits = 0; bits < SL_COUNT(encoder->windows); bits++)
		encoder->windows[bits] =
			certain_packets(exact, (struct sl_atoms){ bits, SL_ENCODER_WINDOW });
}

/* Writes past the end that it returns, as put_address() does. */
static inline uint8_t *put_entry(uint8_t *out, uint32_t entry)
{
	sl_store32(out, entry);
	return out + SL_GET(ENTRY_PACKETS, entry);
}

/* Writes packets until fewer than @limit atoms, which is at least a window, are left. */
static inline uint8_t *put_atoms(const struct sl_encoder *encoder, uint8_t *out,
				 struct sl_atoms *atoms, unsigned int limit)
{
	while (atoms->count >= limit) {
		uint32_t entry = encoder->windows[low_bits(atoms->bits, SL_ENCODER_WINDOW)];

		if (!entry)
			entry = run_packet(*atoms);
		out = put_entry(out, entry);
		*atoms = without(*atoms, entry);
	}
	return out;
}

static inline uint8_t *put_all_atoms(const struct sl_encoder *encoder, uint8_t *out,
				     struct sl_atoms *atoms)
{
	out = put_atoms(encoder, out, atoms, SL_ENCODER_WINDOW);
	out = put_entry(out, encoder->tails[tail_index(*atoms)]);
	*atoms = (struct sl_atoms){ 0 };
	return out;
}

/* Where the next packet goes, once the held atoms are out. */
static uint8_t *begin(struct sl_encoder *encoder)
{
	return put_all_atoms(encoder, encoder->bytes + encoder->size, &encoder->held);
}

static void end(struct sl_encoder *encoder, const uint8_t *out)
{
	encoder->size = (size_t)(out - encoder->bytes);
}

void sl_encode_atom(struct sl_encoder *encoder, bool taken)
{
	add_atoms(&encoder->held, taken, 1);
	end(encoder,
	    put_atoms(encoder, encoder->bytes + encoder->size, &encoder->held, HELD_ATOMS));
}

void sl_encode_flush(struct sl_encoder *encoder)
{
	end(encoder, begin(encoder));
}

/* Addresses */

static inline uint64_t long_payload(uint64_t address)
{
	return (address & SL_BITS64(63, 16)) | (address >> 1 & 0x7f00) | (address >> 2 & 0x7f);
}

static inline void remember(uint64_t *history, uint64_t address)
{
	history[2] = history[1];
	history[1] = history[0];
	history[0] = address;
}

struct address_packet {
	uint64_t payload;
	uint8_t header, size;
};

/* Which form an address takes is as good as random, so it is looked up and not branched on. */
static inline struct address_packet compress(uint64_t *history, uint64_t address)
{
	/* By the newest entry of the history that matches, else by how far up it has changed. */
	static const struct address_form {
		uint8_t header, size;
		uint32_t short_bits; /* What a two-byte short address has beyond a long one. */
	} forms[] = {
		{ SL_ETM4_ADDRESS_MATCH, 1, 0 },
		{ SL_ETM4_ADDRESS_MATCH + 1, 1, 0 },
		{ SL_ETM4_ADDRESS_MATCH + 2, 1, 0 },
		{ SL_ETM4_ADDRESS_64_IS0, 9, 0 },
		{ SL_ETM4_ADDRESS_32_IS0, 5, 0 },
		{ SL_ETM4_ADDRESS_SHORT_IS0, 3, SL_BIT(15) | SL_ETM4_VAR_MORE },
		{ SL_ETM4_ADDRESS_SHORT_IS0, 2, 0 },
	};
	uint64_t change = address ^ history[0];
	int near = (change < SL_BIT64(32)) + (change < SL_BIT64(17)) + (change < SL_BIT64(9));
	int fitting = (change == 0) + 2 * (address == history[1]) + 4 * (address == history[2]) +
		      (8 << near);
	const struct address_form *form = &forms[__builtin_ctz((unsigned int)fitting)];

	remember(history, address);
	return (struct address_packet){ long_payload(address) | ((address >> 1 | SL_ETM4_VAR_MORE) &
								 form->short_bits),
					form->header, form->size };
}

static inline uint8_t *put_address(uint8_t *out, struct address_packet packet)
{
	out[0] = packet.header;
	sl_store64(out + 1, packet.payload);
	return out + packet.size;
}

/* A branch to a register can go between instructions. The packets have no room to say so. */
static uint64_t aligned(uint64_t address)
{
	return sl_round_down(address, SL_A64_SIZE);
}

void sl_encode_address(struct sl_encoder *encoder, uint64_t address)
{
	end(encoder, put_address(begin(encoder), compress(encoder->history, aligned(address))));
}

/*
 * The hot path. A branch on each block's outcome would be mispredicted as often as the guest's own,
 * and a store to a computed place holds up the loads behind it. So a loop with neither sums up a
 * group of blocks in two words, and only the blocks with no direct branch get a second look.
 */

#define GROUP 32U /* With the held atoms, it must fit in a word. */

/* Bit n is for block n. */
struct survey {
	uint64_t not_taken, direct;
};

static inline struct survey survey_group(const struct sl_block *blocks, const uint32_t *path,
					 size_t count)
{
	uint64_t next = blocks[path[count]].address;
	struct survey survey = { 0 };

#pragma GCC unroll 4
	while (count--) {
		const struct sl_block *block = &blocks[path[count]];
		uint64_t falls_through = next == sl_block_end(block), class = block->class;

		survey.not_taken =
			2 * survey.not_taken + (falls_through & class / SL_A64_CONDITIONAL);
		survey.direct = 2 * survey.direct + (class & SL_A64_DIRECT);
		next = block->address;
	}
	return survey;
}

/* The encoder's state, in locals: a store of a byte could change anything in memory. */
struct pen {
	uint8_t *out;
	struct sl_atoms atoms;
	uint64_t history[SL_ETM4_HISTORY];
	uint64_t taken_branches;
};

static inline void put_group(const struct sl_encoder *encoder, struct pen *pen,
			     const struct sl_block *blocks, const uint32_t *path,
			     unsigned int count)
{
	const struct survey survey = survey_group(blocks, path, count);
	unsigned int done = 0;

	pen->taken_branches += (uint64_t)__builtin_popcountll(survey.direct & ~survey.not_taken);
	for (uint64_t others = low_bits(~survey.direct, count); others; others &= others - 1) {
		unsigned int index = (unsigned int)__builtin_ctzll(others);
		unsigned int class = blocks[path[index]].class;

		add_atoms(&pen->atoms, ~survey.not_taken >> done,
			  index - done + ((class & SL_A64_WAYPOINT) != 0));
		done = index + 1;
		if (class & SL_A64_INDIRECT) {
			struct address_packet target =
				compress(pen->history, blocks[path[done]].address);

			pen->out =
				put_address(put_all_atoms(encoder, pen->out, &pen->atoms), target);
			pen->taken_branches++;
		}
	}
	add_atoms(&pen->atoms, ~survey.not_taken >> done, count - done);
	pen->out = put_atoms(encoder, pen->out, &pen->atoms, HELD_ATOMS);
}

void sl_encode_blocks(struct sl_encoder *encoder, const struct sl_block *blocks,
		      const uint32_t *path, size_t count)
{
	struct pen pen = { encoder->bytes + encoder->size,
			   encoder->held,
			   { encoder->history[0], encoder->history[1], encoder->history[2] },
			   encoder->taken_branches };

	for (size_t i = 0; i < count; i += GROUP)
		put_group(encoder, &pen, blocks, path + i, (unsigned int)SL_MIN(count - i, GROUP));
	encoder->held = pen.atoms;
	encoder->taken_branches = pen.taken_branches;
	for (size_t i = 0; i < SL_ETM4_HISTORY; i++)
		encoder->history[i] = pen.history[i];
	end(encoder, pen.out);
}

/* The rarer packets */

static uint8_t *put_var(uint8_t *out, uint64_t value)
{
	for (; value >> 7; value >>= 7)
		*out++ = (uint8_t)(value | SL_ETM4_VAR_MORE);
	*out = (uint8_t)value;
	return out + 1;
}

void sl_encode_context(struct sl_encoder *encoder, uint64_t address,
		       const struct sl_context *context, bool with_id)
{
	uint8_t *out = begin(encoder);

	out[0] = SL_ETM4_ADDRESS_CONTEXT_64_IS0;
	sl_store64(out + 1, long_payload(address));
	out[9] = (uint8_t)(SL_FIELD(SL_ETM4_CONTEXT_EL, context->level) | SL_ETM4_CONTEXT_64_BIT |
			   SL_ETM4_CONTEXT_NON_SECURE | (with_id ? SL_ETM4_CONTEXT_HAS_ID : 0));
	sl_store32(out + 10, context->id);
	remember(encoder->history, aligned(address));
	end(encoder, out + (with_id ? 14 : 10));
}

void sl_encode_exception(struct sl_encoder *encoder, enum sl_exception exception,
			 uint64_t return_address)
{
	uint8_t *out = begin(encoder);

	*out++ = SL_ETM4_EXCEPTION;
	*out++ = (uint8_t)(SL_ETM4_EXCEPTION_E0 | SL_FIELD(SL_ETM4_EXCEPTION_TYPE, exception));
	end(encoder, put_address(out, compress(encoder->history, aligned(return_address))));
}

/* Only as many low bits as have changed. The ninth byte has eight. */
void sl_encode_timestamp(struct sl_encoder *encoder, uint64_t time)
{
	uint64_t change = time ^ encoder->timestamp;
	uint8_t *out = begin(encoder);
	unsigned int shift = 0;

	*out++ = SL_ETM4_TIMESTAMP;
	for (; shift < 56 && change >> shift >> 7; shift += 7)
		*out++ = (uint8_t)(time >> shift | SL_ETM4_VAR_MORE);
	*out++ = (uint8_t)(time >> shift & (shift < 56 ? 0x7f : 0xff));
	encoder->timestamp = time;
	end(encoder, out);
}

void sl_encode_cycles(struct sl_encoder *encoder, uint64_t excess)
{
	uint8_t *out = begin(encoder);

	if (excess < 4) {
		*out++ = (uint8_t)(SL_ETM4_CYCLES_3 | excess);
	} else {
		*out++ = excess < 16 ? SL_ETM4_CYCLES_2 : SL_ETM4_CYCLES_1;
		out = put_var(out, SL_MIN(excess, MAX_CYCLE_COUNT));
	}
	end(encoder, out);
}

void sl_encode_sync(struct sl_encoder *encoder, unsigned int cycle_threshold)
{
	uint8_t *out = begin(encoder);

	memset(out, 0, SL_ETM4_ASYNC_SIZE - 1);
	out += SL_ETM4_ASYNC_SIZE - 1;
	*out++ = SL_ETM4_ASYNC_END;
	*out++ = SL_ETM4_TRACE_INFO;
	*out++ = SL_ETM4_INFO_HAS_INFO | (cycle_threshold ? SL_ETM4_INFO_HAS_CYCT : 0);
	*out++ = cycle_threshold ? SL_ETM4_INFO_CYCLES_ON : 0;
	end(encoder, cycle_threshold ? put_var(out, cycle_threshold) : out);
	memset(encoder->history, 0, sizeof(encoder->history));
	encoder->timestamp = 0;
}

void sl_encode_overflow(struct sl_encoder *encoder)
{
	uint8_t *out = begin(encoder);

	*out++ = SL_ETM4_EXTENSION;
	*out++ = SL_ETM4_OVERFLOW;
	end(encoder, out);
}

void sl_encode_header(struct sl_encoder *encoder, enum sl_etm4_header header)
{
	uint8_t *out = begin(encoder);

	*out++ = (uint8_t)header;
	end(encoder, out);
}
