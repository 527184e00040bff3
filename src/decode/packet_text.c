/* Packets as they are listed: in words for people, and in fields for programs. */
#include <inttypes.h>

#include "decode/packet.h"

static const struct {
	const char *name;
	const char *number; /* What the packet's number means, if anything. */
} kinds[SL_PACKET_KINDS] = {
	[SL_PACKET_INCOMPLETE] = { "incomplete", NULL },
	[SL_PACKET_BAD] = { "bad-packet", NULL },
	[SL_PACKET_PADDING] = { "padding", NULL },
	[SL_PACKET_ASYNC] = { "async", NULL },
	[SL_PACKET_DISCARD] = { "discard", NULL },
	[SL_PACKET_OVERFLOW] = { "overflow", NULL },
	[SL_PACKET_TRACE_INFO] = { "trace-info", "depth" },
	[SL_PACKET_TRACE_ON] = { "trace-on", NULL },
	[SL_PACKET_TIMESTAMP] = { "timestamp", NULL },
	[SL_PACKET_TIMESTAMP_MARKER] = { "timestamp-marker", NULL },
	[SL_PACKET_CYCLES] = { "cycle-count", "commit" },
	[SL_PACKET_EXCEPTION] = { "exception", "type" },
	[SL_PACKET_EXCEPTION_RETURN] = { "exception-return", NULL },
	[SL_PACKET_INSTRUMENTATION] = { "instrumentation", "el" },
	[SL_PACKET_TRANSACTION_START] = { "transaction-start", NULL },
	[SL_PACKET_TRANSACTION_COMMIT] = { "transaction-commit", NULL },
	[SL_PACKET_COMMIT] = { "commit", "count" },
	[SL_PACKET_CANCEL] = { "cancel", "count" },
	[SL_PACKET_IGNORE] = { "ignore", NULL },
	[SL_PACKET_EVENT] = { "event", "mask" },
	[SL_PACKET_CONTEXT] = { "context", NULL },
	[SL_PACKET_ADDRESS] = { "address", NULL },
	[SL_PACKET_Q] = { "q", "count" },
	[SL_PACKET_SOURCE] = { "source", NULL },
	[SL_PACKET_ATOMS] = { "atoms", NULL },
};

static void describe_atoms(struct sl_etm4_atoms atoms, struct sl_buffer *text)
{
	sl_buffer_add(text, " ", 1);
	for (unsigned int i = 0; i < atoms.count; i++)
		sl_buffer_add(text, atoms.bits >> i & 1 ? "E" : "N", 1);
}

static void describe_context(const struct sl_packet *packet, struct sl_buffer *text)
{
	sl_buffer_printf(text, " el=%u %s %s", packet->context & SL_ETM4_CONTEXT_EL,
			 packet->context & SL_ETM4_CONTEXT_64_BIT ? "aarch64" : "aarch32",
			 packet->context & SL_ETM4_CONTEXT_NON_SECURE ? "non-secure" : "secure");
	if (packet->context & SL_ETM4_CONTEXT_HAS_VMID)
		sl_buffer_printf(text, " vmid=%u", packet->vmid);
	if (packet->context & SL_ETM4_CONTEXT_HAS_ID)
		sl_buffer_printf(text, " id=%u", packet->id);
}

static void describe_value(const struct sl_packet *packet, struct sl_buffer *text)
{
	if (packet->flags & SL_PACKET_HAS_ADDRESS || packet->kind == SL_PACKET_INSTRUMENTATION)
		sl_buffer_printf(text, " 0x%" PRIx64, packet->value);
	else if (packet->kind == SL_PACKET_TIMESTAMP)
		sl_buffer_printf(text, " %" PRIu64, packet->value);
	else if (packet->value)
		sl_buffer_printf(text, " threshold=%" PRIu64, packet->value);
}

void sl_packet_describe(const struct sl_packet *packet, struct sl_buffer *text)
{
	const char *name = kinds[packet->kind].name, *number = kinds[packet->kind].number;

	sl_buffer_add(text, name, strlen(name));
	if (packet->atoms.count)
		describe_atoms(packet->atoms, text);
	describe_value(packet, text);
	if (number && (packet->number || packet->kind == SL_PACKET_EXCEPTION))
		sl_buffer_printf(text, " %s=%u", number, packet->number);
	if (packet->flags & SL_PACKET_HAS_CYCLES)
		sl_buffer_printf(text, " cycles=%u", packet->cycles);
	if (packet->flags & SL_PACKET_HAS_CONTEXT)
		describe_context(packet, text);
	if (packet->flags & SL_PACKET_MISPREDICTS)
		sl_buffer_printf(text, " mispredict");
	if (packet->flags & SL_PACKET_AT_TARGET)
		sl_buffer_printf(text, " at-target");
}

struct sl_trace_packet sl_packet_fields(const struct sl_packet *packet)
{
	struct sl_trace_packet fields = {
		.kind = (enum sl_packet_kind)packet->kind,
		.size = packet->size,
		.value = packet->value,
		.number = packet->number,
		.flags = packet->flags,
		.cycles = packet->flags & SL_PACKET_HAS_CYCLES ? packet->cycles : 0,
		.atoms = packet->atoms.bits,
		.atom_count = packet->atoms.count,
	};

	if (packet->flags & SL_PACKET_HAS_CONTEXT) {
		fields.level = packet->context & SL_ETM4_CONTEXT_EL;
		fields.aarch64 = packet->context & SL_ETM4_CONTEXT_64_BIT;
		fields.secure = !(packet->context & SL_ETM4_CONTEXT_NON_SECURE);
		fields.has_id = packet->context & SL_ETM4_CONTEXT_HAS_ID;
		fields.has_vmid = packet->context & SL_ETM4_CONTEXT_HAS_VMID;
		fields.id = packet->id;
		fields.vmid = packet->vmid;
	}
	return fields;
}
