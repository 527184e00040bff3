#include "hw/encoder.h"

#include "base/bytes.h"

#define PATTERN_ATOMS	5U /* The longest packet that is not a run of E atoms. */
#define MAX_CYCLE_COUNT SL_BITS(19, 0)

/* Atoms */

struct atom_packet {
	unsigned int header, count;
};

static inline unsigned int table_index(uint64_t atoms, unsigned int count)
{
	unsigned int top = SL_BIT(count);

	return top | ((unsigned int)atoms & (top - 1));
}

/* The packet that covers the most of @count atoms. No branch here depends on the trace. */
static inline struct atom_packet first_packet(const struct sl_encoder *encoder, uint64_t atoms,
					      unsigned int count)
{
	const uint8_t *pattern =
		encoder->first_packet[table_index(atoms, SL_MIN(count, PATTERN_ATOMS))];
	unsigned int most = SL_MIN(count - 1, SL_ETM4_ATOM_6_MOST);
	unsigned int run = (unsigned int)__builtin_ctzll(~atoms | SL_BIT64(most));
	unsigned int last = (unsigned int)(atoms >> run) & 1;
	unsigned int header = SL_ETM4_ATOM_6_N - last * (SL_ETM4_ATOM_6_N - SL_ETM4_ATOM_6) + run -
			      SL_ETM4_ATOM_6_FEWEST;
	unsigned int is_run = -(unsigned int)(run >= SL_ETM4_ATOM_6_FEWEST);

	return (struct atom_packet){ (header & is_run) | (pattern[0] & ~is_run),
				     ((run + 1) & is_run) | (pattern[1] & ~is_run) };
}

static void learn_patterns(struct sl_encoder *encoder, unsigned int header)
{
	struct sl_etm4_atoms packet = sl_etm4_atoms(header);

	for (unsigned int count = packet.count; count <= PATTERN_ATOMS; count++)
		for (unsigned int rest = 0; rest < SL_BIT(count - packet.count); rest++) {
			uint8_t *best = encoder->first_packet[table_index(
				packet.bits | rest << packet.count, count)];

			if (packet.count > best[1]) {
				best[0] = (uint8_t)header;
				best[1] = (uint8_t)packet.count;
			}
		}
}

void sl_encoder_init(struct sl_encoder *encoder)
{
	for (unsigned int header = SL_ETM4_ATOM_6; header <= UINT8_MAX; header++)
		learn_patterns(encoder, header);
	for (unsigned int count = 1; count <= SL_ENCODER_TAIL_ATOMS; count++)
		for (unsigned int atoms = 0; atoms < SL_BIT(count); atoms++) {
			struct atom_packet first = first_packet(encoder, atoms, count);
			uint32_t rest = encoder->all_packets[table_index(atoms >> first.count,
									 count - first.count)];

			encoder->all_packets[table_index(atoms, count)] =
				((rest >> 24) + 1) << 24 | (rest & 0xffff) << 8 | first.header;
		}
}

/* Writes past the end that it returns, as put_address() does. */
static inline uint8_t *put_last_atoms(const struct sl_encoder *encoder, uint8_t *out,
				      uint64_t atoms, unsigned int count)
{
	uint32_t packets = encoder->all_packets[table_index(atoms, count)];

	sl_store32(out, packets);
	return out + (packets >> 24);
}

static void put_held_packet(struct sl_encoder *encoder)
{
	struct atom_packet packet = first_packet(encoder, encoder->atoms, encoder->atom_count);

	encoder->bytes[encoder->size++] = (uint8_t)packet.header;
	encoder->atoms >>= packet.count;
	encoder->atom_count -= packet.count;
}

void sl_encode_atom(struct sl_encoder *encoder, bool taken)
{
	encoder->atoms |= (uint64_t)taken << encoder->atom_count++;
	if (encoder->atom_count > SL_ENCODER_HELD_ATOMS)
		put_held_packet(encoder);
}

/* Where the next packet goes, once the held atoms are out. */
static uint8_t *begin(struct sl_encoder *encoder)
{
	uint8_t *out;

	while (encoder->atom_count > SL_ENCODER_TAIL_ATOMS)
		put_held_packet(encoder);
	out = put_last_atoms(encoder, encoder->bytes + encoder->size, encoder->atoms,
			     encoder->atom_count);
	encoder->atoms = encoder->atom_count = 0;
	return out;
}

static void end(struct sl_encoder *encoder, const uint8_t *out)
{
	encoder->size = (size_t)(out - encoder->bytes);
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

/* Which form an address takes is as good as random, so it is looked up and not branched on. */
static inline uint8_t *put_address(uint8_t *out, uint64_t *history, uint64_t address)
{
	static const struct address_form {
		uint8_t header, size;
		uint16_t more, bit_16; /* What a two-byte short address has beyond a long one. */
	} forms[] = {
		{ SL_ETM4_ADDRESS_SHORT_IS0, 2, 0, 0 },
		{ SL_ETM4_ADDRESS_SHORT_IS0, 3, SL_ETM4_VAR_MORE, 0x8000 },
		{ SL_ETM4_ADDRESS_32_IS0, 5, 0, 0 },
		{ SL_ETM4_ADDRESS_64_IS0, 9, 0, 0 },
		{ SL_ETM4_ADDRESS_MATCH, 1, 0, 0 },
		{ SL_ETM4_ADDRESS_MATCH + 1, 1, 0, 0 },
		{ SL_ETM4_ADDRESS_MATCH + 2, 1, 0, 0 },
	};
	/* By the history entries that match, then by how far up the address has changed. */
	static const uint8_t choice[8][4] = { { 0, 1, 2, 3 }, { 4, 4, 4, 4 }, { 5, 5, 5, 5 },
					      { 4, 4, 4, 4 }, { 6, 6, 6, 6 }, { 4, 4, 4, 4 },
					      { 5, 5, 5, 5 }, { 4, 4, 4, 4 } };
	uint64_t change = address ^ history[0];
	int matches = (change == 0) | (address == history[1]) << 1 | (address == history[2]) << 2;
	int reach = (change >= SL_BIT64(9)) + (change >= SL_BIT64(17)) + (change >= SL_BIT64(32));
	const struct address_form *form = &forms[choice[matches][reach]];

	out[0] = form->header;
	sl_store64(out + 1, long_payload(address) | form->more | (address >> 1 & form->bit_16));
	remember(history, address);
	return out + form->size;
}

/* A branch to a register can go between instructions. The packets have no room to say so. */
static uint64_t aligned(uint64_t address)
{
	return sl_round_down(address, SL_A64_SIZE);
}

void sl_encode_address(struct sl_encoder *encoder, uint64_t address)
{
	end(encoder, put_address(begin(encoder), encoder->history, aligned(address)));
}

/*
 * The hot path. A branch on the kind of each block would be mispredicted as often as the guest's
 * own, so one pass with no branches lists the atoms and the targets, and a second writes them.
 */

#define BATCH_ATOMS (SL_ENCODER_HELD_ATOMS + SL_ENCODER_BATCH)

struct batch {
	uint8_t atoms[BATCH_ATOMS / 8 + 16]; /* One bit each. */
	unsigned int atom_count, target_count;
	uint64_t targets[SL_ENCODER_BATCH];
	uint32_t atoms_before[SL_ENCODER_BATCH]; /* Each target. */
};

/* Adds @count atoms, given as a byte each, to those that were held. */
static void pack_atoms(struct batch *batch, const uint8_t *not_taken, unsigned int count,
		       const struct sl_encoder *encoder)
{
	uint64_t carried = encoder->atoms;
	uint8_t *out = batch->atoms;

	for (unsigned int i = 0; i < count; i += 8) {
		uint64_t eight = ~(sl_load64(not_taken + i) * UINT64_C(0x0102040810204080)) >> 56;

		carried |= eight << encoder->atom_count;
		*out++ = (uint8_t)carried;
		carried >>= 8;
	}
	sl_store64(out, carried);
	sl_store64(out + 8, 0);
	batch->atom_count = encoder->atom_count + count;
}

static uint64_t list_branches(const struct sl_encoder *encoder, const struct sl_block *blocks,
			      const uint32_t *path, size_t count, struct batch *batch)
{
	uint8_t not_taken[SL_ENCODER_BATCH + 8];
	const struct sl_block *block = &blocks[path[0]];
	size_t atoms = 0, targets = 0;
	uint64_t cycles = 0;

	for (size_t i = 1; i <= count; i++) {
		const struct sl_block *next = &blocks[path[i]];
		unsigned int class = block->class;

		not_taken[atoms] = (uint8_t)((next->address == sl_block_end(block)) &
					     SL_GET(SL_A64_CONDITIONAL, class));
		atoms += (class & SL_A64_WAYPOINT) != 0;
		batch->targets[targets] = next->address;
		batch->atoms_before[targets] = (uint32_t)atoms;
		targets += SL_GET(SL_A64_INDIRECT, class);
		cycles += block->cycles;
		block = next;
	}
	sl_store64(not_taken + atoms, 0);
	pack_atoms(batch, not_taken, (unsigned int)atoms, encoder);
	batch->target_count = (unsigned int)targets;
	return cycles;
}

static inline uint64_t atoms_at(const struct batch *batch, unsigned int index)
{
	return sl_load64(batch->atoms + index / 8) >> index % 8;
}

/* Writes packets from atom *@index on, until no more than @leave are left before @limit. */
static inline uint8_t *put_atoms(const struct sl_encoder *encoder, uint8_t *out,
				 const struct batch *batch, unsigned int *index, unsigned int limit,
				 unsigned int leave)
{
	while (limit - *index > leave) {
		struct atom_packet packet =
			first_packet(encoder, atoms_at(batch, *index), limit - *index);

		*out++ = (uint8_t)packet.header;
		*index += packet.count;
	}
	return out;
}

static void put_branches(struct sl_encoder *encoder, const struct batch *batch)
{
	uint64_t history[] = { encoder->history[0], encoder->history[1], encoder->history[2] };
	uint8_t *out = encoder->bytes + encoder->size;
	unsigned int index = 0, held = encoder->atom_count;

	for (unsigned int i = 0; i < batch->target_count; i++) {
		unsigned int limit = held + batch->atoms_before[i];

		out = put_atoms(encoder, out, batch, &index, limit, SL_ENCODER_TAIL_ATOMS);
		out = put_last_atoms(encoder, out, atoms_at(batch, index), limit - index);
		out = put_address(out, history, batch->targets[i]);
		index = limit;
	}
	out = put_atoms(encoder, out, batch, &index, batch->atom_count, SL_ENCODER_HELD_ATOMS);
	encoder->atom_count = batch->atom_count - index;
	encoder->atoms = atoms_at(batch, index) & (SL_BIT64(encoder->atom_count) - 1);
	for (size_t i = 0; i < SL_ETM4_HISTORY; i++)
		encoder->history[i] = history[i];
	end(encoder, out);
}

uint64_t sl_encode_blocks(struct sl_encoder *encoder, const struct sl_block *blocks,
			  const uint32_t *path, size_t count)
{
	struct batch batch;
	uint64_t cycles = list_branches(encoder, blocks, path, count, &batch);

	put_branches(encoder, &batch);
	return cycles;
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
	end(encoder, put_address(out, encoder->history, aligned(return_address)));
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
