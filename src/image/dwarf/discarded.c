#include "image/dwarf/discarded.h"

#include <dwarf.h>
#include <stdbool.h>

#include "base/bits.h"
#include "base/bytes.h"

#define NOWHERE SL_BIT64(62)

struct stretch {
	uint8_t *at, *end;
};

/* The next @size bytes, or as many as there are. */
static struct stretch take(struct stretch *from, uint64_t size)
{
	struct stretch part = { from->at,
				from->at + SL_MIN(size, (uint64_t)(from->end - from->at)) };

	from->at = part.end;
	return part;
}

static uint64_t take_number(struct stretch *from, size_t size)
{
	struct stretch bytes = take(from, size);
	uint64_t number = 0;

	memcpy(&number, bytes.at, (size_t)(bytes.end - bytes.at));
	return number;
}

static uint64_t take_leb128(struct stretch *from)
{
	uint64_t number = 0, byte = 0x80;

	for (unsigned int shift = 0; byte & 0x80 && shift < 64; shift += 7) {
		byte = take_number(from, 1);
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

/* Returns whether it was of discarded code, which linkers mark with -2 to 1. */
static bool move_address(struct stretch address, bool discarded)
{
	if (address.end - address.at != sizeof(uint64_t))
		return discarded;
	discarded |= sl_load64(address.at) + 2 <= 3;
	if (discarded)
		sl_store64(address.at, NOWHERE);
	return discarded;
}

/* Returns whether the rows that follow are of discarded code. */
static bool move_extended(struct stretch operation, bool discarded)
{
	uint64_t opcode = take_number(&operation, 1);

	if (opcode == DW_LNE_set_address)
		return move_address(operation, discarded);
	return discarded && opcode != DW_LNE_end_sequence;
}

/* @operands has a byte for each standard opcode, from 1: how many it takes. */
static void move_program(struct stretch program, struct stretch operands)
{
	bool discarded = false;

	while (program.at < program.end) {
		uint8_t opcode = *program.at++;

		if (opcode == 0)
			discarded = move_extended(take(&program, take_leb128(&program)), discarded);
		else if (opcode > operands.end - operands.at)
			continue;
		else if (opcode == DW_LNS_fixed_advance_pc)
			take(&program, sizeof(uint16_t));
		else
			for (uint8_t left = operands.at[opcode - 1]; left; left--)
				take_leb128(&program);
	}
}

static void move_unit(struct stretch unit, size_t offset_size)
{
	uint64_t version = take_number(&unit, sizeof(uint16_t));
	struct stretch header;

	take(&unit, version >= 5 ? 2 : 0); /* The sizes of an address and a segment. */
	header = take(&unit, take_number(&unit, offset_size));
	take(&header, version >= 4 ? 5 : 4); /* What special opcodes mean. */
	move_program(unit, take(&header, take_number(&header, 1) - 1));
}

/* An entry of call frames. One that is shared by others has all ones first, and no address. */
static void move_frames(struct stretch entry, size_t offset_size)
{
	if (take_number(&entry, offset_size) != UINT64_MAX >> (64 - 8 * offset_size))
		move_address(take(&entry, sizeof(uint64_t)), false);
}

static void move_each(struct stretch rest, void (*move)(struct stretch unit, size_t offset_size))
{
	while (rest.at < rest.end) {
		uint64_t length = take_number(&rest, sizeof(uint32_t));

		if (length == DWARF3_LENGTH_64_BIT)
			move(take(&rest, take_number(&rest, sizeof(length))), sizeof(length));
		else
			move(take(&rest, length), sizeof(uint32_t));
	}
}

void sl_move_discarded_lines(uint8_t *section, size_t size)
{
	move_each((struct stretch){ section, section + size }, move_unit);
}

void sl_move_discarded_frames(uint8_t *section, size_t size)
{
	move_each((struct stretch){ section, section + size }, move_frames);
}
