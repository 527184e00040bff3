/* Packets, written from the specification's tables and not from the decoder's. */
#include "scene.h"

void put_byte(struct encoder *out, uint64_t byte)
{
	scene_add_bytes(out->scene, out->stream, &(uint8_t){ (uint8_t)byte }, 1);
	out->size++;
}

static void put_bytes(struct encoder *out, uint64_t value, unsigned int count)
{
	for (; count--; value >>= 8)
		put_byte(out, value);
}

void put_var(struct encoder *out, uint64_t value)
{
	for (; value >> 7; value >>= 7)
		put_byte(out, value | 0x80);
	put_byte(out, value);
}

void put_sync(struct encoder *out, uint32_t depth, uint32_t cycle_threshold)
{
	put_bytes(out, 0, 11);
	put_byte(out, 0x80);
	put_byte(out, 0x01);
	put_byte(out, 1U | (depth ? 4U : 0U) | (cycle_threshold ? 8U : 0U));
	put_byte(out, cycle_threshold != 0);
	if (depth)
		put_var(out, depth);
	if (cycle_threshold)
		put_var(out, cycle_threshold);
	memset(out->history, 0, sizeof(out->history));
	out->time = 0;
}

/* Returns how many of @atoms the packet holds. */
static size_t put_atom_packet(struct encoder *out, const char *atoms)
{
	static const struct {
		const char *atoms;
		uint8_t header;
	} patterns[] = {
		{ "NEEEE", 0xf5 }, { "NNNNN", 0xd5 }, { "NENEN", 0xd6 }, { "ENENE", 0xd7 },
		{ "NEEE", 0xdc },  { "NNNN", 0xdd },  { "NENE", 0xde },	 { "ENEN", 0xdf }
	};
	static const uint8_t by_count[] = { 0, 0xf6, 0xd8, 0xf8 };
	size_t left = strlen(atoms), run = SL_MIN(SL_MIN(strspn(atoms, "E"), left - 1), 23);
	unsigned int bits = 0;

	if (run >= 3) {
		put_byte(out, (atoms[run] == 'E' ? 0xc0 : 0xe0) + run - 3);
		return run + 1;
	}
	for (size_t i = 0; i < SL_COUNT(patterns); i++) {
		if (strncmp(atoms, patterns[i].atoms, strlen(patterns[i].atoms)) == 0) {
			put_byte(out, patterns[i].header);
			return strlen(patterns[i].atoms);
		}
	}
	left = SL_MIN(left, 3);
	for (size_t i = 0; i < left; i++)
		bits |= (unsigned int)(atoms[i] == 'E') << i;
	put_byte(out, by_count[left] | bits);
	return left;
}

void put_atoms(struct encoder *out, const char *atoms)
{
	while (*atoms)
		atoms += put_atom_packet(out, atoms);
}

static void put_long(struct encoder *out, uint8_t header, uint64_t address, unsigned int size)
{
	put_byte(out, header);
	put_byte(out, address >> 2 & 0x7f);
	put_byte(out, address >> 9 & 0x7f);
	put_bytes(out, address >> 16, size - 2);
}

static void push(struct encoder *out, uint64_t address)
{
	memmove(out->history + 1, out->history, 2 * sizeof(address));
	out->history[0] = address;
}

void put_address(struct encoder *out, enum address_use use, uint64_t address)
{
	/* A match, then short, 32 and 64 bits. */
	static const uint8_t headers[][4] = { [AS_TARGET] = { 0x90, 0x95, 0x9a, 0x9d },
					      [AS_Q] = { 0xa0, 0xa5, 0xaa, 0x00 },
					      [AS_SOURCE] = { 0xb0, 0xb4, 0xb6, 0xb8 } };
	uint64_t changed = address ^ out->history[0];
	unsigned int match = 0;

	while (match < SL_COUNT(out->history) && out->history[match] != address)
		match++;
	if (match < SL_COUNT(out->history)) {
		put_byte(out, headers[use][0] + match);
	} else if (!(changed >> 17)) {
		put_byte(out, headers[use][1]);
		put_byte(out, (address >> 2 & 0x7f) | (changed >> 9 ? 0x80 : 0));
		put_bytes(out, address >> 9, changed >> 9 != 0);
	} else {
		put_long(out, headers[use][changed >> 32 ? 3 : 2], address, changed >> 32 ? 8 : 4);
	}
	push(out, address);
}

static void put_context_fields(struct encoder *out, const struct context *context)
{
	put_byte(out, context->level | (context->narrow ? 0U : 0x10U) | 0x20U |
			      (context->has_vmid ? 0x40U : 0U) | (context->has_id ? 0x80U : 0U));
	put_bytes(out, context->vmid, context->has_vmid ? 4 : 0);
	put_bytes(out, context->id, context->has_id ? 4 : 0);
}

void put_context(struct encoder *out, const struct context *context)
{
	put_byte(out, 0x81);
	put_context_fields(out, context);
}

void put_address_with_context(struct encoder *out, uint64_t address, const struct context *context)
{
	bool wide = (address ^ out->history[0]) >> 32;

	put_long(out, wide ? 0x85 : 0x82, address, wide ? 8 : 4);
	put_context_fields(out, context);
	push(out, address);
}

void put_exception(struct encoder *out, uint32_t type, bool at_target)
{
	put_byte(out, 0x06);
	put_byte(out, type << 1 | (at_target ? 0x40 : 0x01));
}

void put_timestamp(struct encoder *out, uint64_t time)
{
	uint64_t changed = time ^ out->time;
	unsigned int sent = 0;

	put_byte(out, 0x02);
	for (; sent < 56 && changed >> (sent + 7); sent += 7)
		put_byte(out, time >> sent | 0x80);
	put_byte(out, time >> sent & (sent == 56 ? 0xff : 0x7f));
	out->time = time;
}
