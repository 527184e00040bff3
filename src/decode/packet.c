#include "decode/packet.h"

#include "arch/run.h"

#define VAR_BITS	 7U
#define LONGEST_VAR	 5U
#define LONGEST_CYCLES	 3U
#define FIRST_WAIT_MINOR 3U /* ETMv4.3 */
#define ID_SIZE_MAX	 4U

struct sl_dialect sl_dialect_of(const struct sl_trace_source *source)
{
	bool ete = source->protocol == SL_PROTOCOL_ETE;
	bool waits = source->idr2 & SL_TRCIDR2_WFXMODE &&
		     (ete || SL_GET(SL_TRCIDR1_MINOR, source->idr1) >= FIRST_WAIT_MINOR);

	return (struct sl_dialect){
		.speculation = source->idr8,
		.waypoints =
			SL_A64_WAYPOINT | (waits ? SL_A64_WAIT : 0U) | (ete ? SL_A64_TSTART : 0U),
		.id_size = (uint8_t)SL_MIN(SL_GET(SL_TRCIDR2_CIDSIZE, source->idr2), ID_SIZE_MAX),
		.vmid_size =
			(uint8_t)SL_MIN(SL_GET(SL_TRCIDR2_VMIDSIZE, source->idr2), ID_SIZE_MAX),
		.ete = ete,
		.return_stack = source->config & SL_TRCCONFIGR_RS,
		.cycles_commit = !(source->idr0 & SL_TRCIDR0_COMMOPT),
		.transaction_is_p0 = !(source->idr0 & SL_TRCIDR0_COMMTRANS),
	};
}

/* Reading past the end gives zeroes, and shows in @at, so it is checked once a packet. */
struct cursor {
	const uint8_t *bytes;
	size_t at, size;
	bool bad;
	const struct sl_dialect *dialect;
	const struct sl_parser *parser;
	struct sl_packet *packet;
};

static uint32_t take(struct cursor *in)
{
	return in->at++ < in->size ? in->bytes[in->at - 1] : 0;
}

static uint64_t take_bytes(struct cursor *in, unsigned int count)
{
	uint64_t value = 0;

	if (in->at + sizeof(value) <= in->size && count) {
		in->at += count;
		return sl_replace_low_bits(0, sl_load64(in->bytes + in->at - count), 8 * count);
	}
	for (unsigned int i = 0; i < count; i++)
		value |= (uint64_t)take(in) << 8 * i;
	return value;
}

static uint32_t take_var(struct cursor *in, unsigned int longest)
{
	uint32_t value = 0;

	for (unsigned int i = 0; i < longest; i++) {
		uint32_t byte = take(in);

		value |= (byte & ~SL_ETM4_VAR_MORE) << VAR_BITS * i;
		if (!(byte & SL_ETM4_VAR_MORE))
			return value;
	}
	in->bad = true;
	return value;
}

static enum sl_packet_kind parse_extension(struct cursor *in)
{
	uint32_t byte = take(in);

	if (byte == SL_ETM4_DISCARD)
		return SL_PACKET_DISCARD;
	if (byte == SL_ETM4_OVERFLOW)
		return SL_PACKET_OVERFLOW;
	while (!byte && in->at < SL_ETM4_ASYNC_SIZE)
		byte = take(in);
	if (in->at == SL_ETM4_ASYNC_SIZE && byte == SL_ETM4_ASYNC_END)
		return SL_PACKET_ASYNC;
	if (byte || in->at > in->size)
		return SL_PACKET_BAD;
	in->at = 1; /* Too many zeroes: a sync may yet begin at the next. */
	return SL_PACKET_PADDING;
}

static enum sl_packet_kind parse_trace_info(struct cursor *in)
{
	uint32_t sections = take_var(in, LONGEST_VAR);

	if (sections & SL_ETM4_INFO_HAS_INFO)
		take_var(in, LONGEST_VAR);
	if (sections & SL_ETM4_INFO_HAS_KEY)
		take_var(in, LONGEST_VAR);
	if (sections & SL_ETM4_INFO_HAS_SPEC)
		in->packet->number = take_var(in, LONGEST_VAR);
	if (sections & SL_ETM4_INFO_HAS_CYCT)
		in->packet->value = take_var(in, LONGEST_VAR);
	return SL_PACKET_TRACE_INFO;
}

static void set_cycles(struct cursor *in, uint32_t cycles)
{
	in->packet->cycles = cycles;
	in->packet->flags |= SL_PACKET_HAS_CYCLES;
}

static enum sl_packet_kind parse_timestamp(struct cursor *in, unsigned int header)
{
	uint64_t low = 0, byte = SL_ETM4_VAR_MORE;
	unsigned int width = 0;

	for (; byte & SL_ETM4_VAR_MORE && width < 8 * VAR_BITS; width += VAR_BITS) {
		byte = take(in);
		low |= (byte & ~SL_ETM4_VAR_MORE) << width;
	}
	if (byte & SL_ETM4_VAR_MORE) {
		low |= (uint64_t)take(in) << width;
		width = 64;
	}
	in->packet->value = sl_replace_low_bits(in->parser->time, low, width);
	if (header == SL_ETM4_TIMESTAMP_CYCLES)
		set_cycles(in, take_var(in, LONGEST_CYCLES));
	return SL_PACKET_TIMESTAMP;
}

static enum sl_packet_kind parse_exception(struct cursor *in)
{
	uint32_t byte = take(in), type = SL_GET(SL_ETM4_EXCEPTION_TYPE, byte);

	if (in->dialect->ete && (type == SL_EXCEPTION_RESET || type == SL_ETE_TRANSACTION_FAILED)) {
		take(in); /* It stands for an unknown address. */
	} else {
		in->packet->flags = SL_PACKET_ADDRESS_FOLLOWS;
		if (byte & SL_ETM4_EXCEPTION_MORE)
			type |= (take(in) & 0x1f) << 5;
	}
	if ((byte & (SL_ETM4_EXCEPTION_E1 | SL_ETM4_EXCEPTION_E0)) == SL_ETM4_EXCEPTION_E1)
		in->packet->flags |= SL_PACKET_AT_TARGET;
	in->packet->number = type;
	return SL_PACKET_EXCEPTION;
}

static enum sl_packet_kind parse_cycles(struct cursor *in, unsigned int header)
{
	uint32_t threshold = in->parser->cycle_threshold, commits = 0;

	if (header >= SL_ETM4_CYCLES_3) {
		commits = (header >> 2 & 3) + 1;
		set_cycles(in, threshold + (header & 3));
	} else if (header >= SL_ETM4_CYCLES_1) {
		if (in->dialect->cycles_commit)
			commits = take_var(in, LONGEST_VAR);
		if (header != SL_ETM4_CYCLES_UNKNOWN)
			set_cycles(in, threshold + take_var(in, LONGEST_CYCLES));
	} else {
		uint32_t byte = take(in);

		commits = (byte >> 4) + (header & 1 ? in->dialect->speculation - 15 : 1);
		set_cycles(in, threshold + (byte & 15));
	}
	in->packet->number = in->dialect->cycles_commit ? commits : 0;
	return SL_PACKET_CYCLES;
}

static enum sl_packet_kind parse_cancel(struct cursor *in, unsigned int header)
{
	static const struct sl_etm4_atoms first[] = { { 0, 0 }, { 1, 1 }, { 3, 2 }, { 0, 1 } };
	struct sl_packet *packet = in->packet;

	if (header >= SL_ETM4_CANCEL_3) {
		packet->atoms = first[header & 1];
		packet->number = (header >> 1 & 3) + 2;
	} else if (header >= SL_ETM4_MISPREDICT) {
		packet->atoms = first[header & 3];
		packet->number = header >= SL_ETM4_CANCEL_2;
	} else {
		packet->number = take_var(in, LONGEST_VAR);
	}
	if (header != SL_ETM4_CANCEL_1)
		packet->flags = SL_PACKET_MISPREDICTS;
	return SL_PACKET_CANCEL;
}

static void take_context(struct cursor *in)
{
	struct sl_packet *packet = in->packet;

	packet->flags |= SL_PACKET_HAS_CONTEXT;
	packet->context = (uint8_t)take(in);
	if (packet->context & SL_ETM4_CONTEXT_HAS_VMID)
		packet->vmid = (uint32_t)take_bytes(in, in->dialect->vmid_size);
	if (packet->context & SL_ETM4_CONTEXT_HAS_ID)
		packet->id = (uint32_t)take_bytes(in, in->dialect->id_size);
}

/* How an address is sent. */
enum form {
	NO_ADDRESS,
	MATCH,
	SHORT_IS0,
	SHORT_IS1,
	LONG_32_IS0,
	LONG_32_IS1,
	LONG_64_IS0,
	LONG_64_IS1,
};

static uint64_t take_short_address(struct cursor *in, unsigned int shift)
{
	uint64_t low = take(in);
	unsigned int width = VAR_BITS + shift;

	if (!(low & SL_ETM4_VAR_MORE))
		return sl_replace_low_bits(in->parser->history[0], low << shift, width);
	low = (low & ~SL_ETM4_VAR_MORE) << shift | take(in) << width;
	return sl_replace_low_bits(in->parser->history[0], low, width + 8);
}

static uint64_t take_long_address(struct cursor *in, unsigned int size, bool is1)
{
	uint64_t payload = take_bytes(in, size);
	uint64_t low =
		is1 ? sl_replace_low_bits(payload, payload << 1, 8) : sl_unpack_address(payload);

	return sl_replace_low_bits(in->parser->narrow ? 0 : in->parser->history[0], low, 8 * size);
}

static uint64_t take_address(struct cursor *in, enum form form, unsigned int header)
{
	switch (form) {
	case MATCH:
		return in->parser->history[header & 3];
	case SHORT_IS0:
	case SHORT_IS1:
		return take_short_address(in, form == SHORT_IS0 ? 2 : 1);
	case LONG_32_IS0:
	case LONG_32_IS1:
		return take_long_address(in, 4, form == LONG_32_IS1);
	default:
		return take_long_address(in, 8, form == LONG_64_IS1);
	}
}

/* The headers from SL_ETM4_CONTEXT_SAME up to the atoms, which differ only in their parts. */
static const struct layout {
	uint8_t kind, form, flags;
} layouts[SL_ETM4_ATOM_6] = {
	[SL_ETM4_CONTEXT_SAME] = { SL_PACKET_CONTEXT, NO_ADDRESS, 0 },
	[SL_ETM4_CONTEXT] = { SL_PACKET_CONTEXT, NO_ADDRESS, SL_PACKET_HAS_CONTEXT },
	[SL_ETM4_ADDRESS_CONTEXT_32_IS0] = { SL_PACKET_ADDRESS, LONG_32_IS0,
					     SL_PACKET_HAS_CONTEXT },
	[SL_ETM4_ADDRESS_CONTEXT_32_IS1] = { SL_PACKET_ADDRESS, LONG_32_IS1,
					     SL_PACKET_HAS_CONTEXT },
	[SL_ETM4_ADDRESS_CONTEXT_64_IS0] = { SL_PACKET_ADDRESS, LONG_64_IS0,
					     SL_PACKET_HAS_CONTEXT },
	[SL_ETM4_ADDRESS_CONTEXT_64_IS1] = { SL_PACKET_ADDRESS, LONG_64_IS1,
					     SL_PACKET_HAS_CONTEXT },
	[SL_ETM4_TIMESTAMP_MARKER] = { SL_PACKET_TIMESTAMP_MARKER, NO_ADDRESS, 0 },
	[SL_ETM4_ADDRESS_MATCH... SL_ETM4_ADDRESS_MATCH + 2] = { SL_PACKET_ADDRESS, MATCH, 0 },
	[SL_ETM4_ADDRESS_SHORT_IS0] = { SL_PACKET_ADDRESS, SHORT_IS0, 0 },
	[SL_ETM4_ADDRESS_SHORT_IS1] = { SL_PACKET_ADDRESS, SHORT_IS1, 0 },
	[SL_ETM4_ADDRESS_32_IS0] = { SL_PACKET_ADDRESS, LONG_32_IS0, 0 },
	[SL_ETM4_ADDRESS_32_IS1] = { SL_PACKET_ADDRESS, LONG_32_IS1, 0 },
	[SL_ETM4_ADDRESS_64_IS0] = { SL_PACKET_ADDRESS, LONG_64_IS0, 0 },
	[SL_ETM4_ADDRESS_64_IS1] = { SL_PACKET_ADDRESS, LONG_64_IS1, 0 },
	[SL_ETM4_Q_MATCH... SL_ETM4_Q_MATCH + 2] = { SL_PACKET_Q, MATCH, SL_PACKET_HAS_COUNT },
	[SL_ETM4_Q_SHORT_IS0] = { SL_PACKET_Q, SHORT_IS0, SL_PACKET_HAS_COUNT },
	[SL_ETM4_Q_SHORT_IS1] = { SL_PACKET_Q, SHORT_IS1, SL_PACKET_HAS_COUNT },
	[SL_ETM4_Q_32_IS0] = { SL_PACKET_Q, LONG_32_IS0, SL_PACKET_HAS_COUNT },
	[SL_ETM4_Q_32_IS1] = { SL_PACKET_Q, LONG_32_IS1, SL_PACKET_HAS_COUNT },
	[SL_ETM4_Q_COUNT] = { SL_PACKET_Q, NO_ADDRESS,
			      SL_PACKET_HAS_COUNT | SL_PACKET_ADDRESS_FOLLOWS },
	[SL_ETM4_Q_BARE] = { SL_PACKET_Q, NO_ADDRESS, SL_PACKET_ADDRESS_FOLLOWS },
	[SL_ETE_SOURCE_MATCH... SL_ETE_SOURCE_MATCH + 2] = { SL_PACKET_SOURCE, MATCH, 0 },
	[SL_ETE_SOURCE_SHORT_IS0] = { SL_PACKET_SOURCE, SHORT_IS0, 0 },
	[SL_ETE_SOURCE_SHORT_IS1] = { SL_PACKET_SOURCE, SHORT_IS1, 0 },
	[SL_ETE_SOURCE_32_IS0] = { SL_PACKET_SOURCE, LONG_32_IS0, 0 },
	[SL_ETE_SOURCE_32_IS1] = { SL_PACKET_SOURCE, LONG_32_IS1, 0 },
	[SL_ETE_SOURCE_64_IS0] = { SL_PACKET_SOURCE, LONG_64_IS0, 0 },
	[SL_ETE_SOURCE_64_IS1] = { SL_PACKET_SOURCE, LONG_64_IS1, 0 },
};

static enum sl_packet_kind parse_by_layout(struct cursor *in, unsigned int header)
{
	const struct layout *layout = &layouts[header];
	struct sl_packet *packet = in->packet;

	if (!layout->kind || (layout->kind == SL_PACKET_SOURCE && !in->dialect->ete))
		return SL_PACKET_BAD;
	packet->flags = layout->flags;
	if (layout->form != NO_ADDRESS) {
		packet->value = take_address(in, layout->form, header);
		packet->flags |= SL_PACKET_HAS_ADDRESS;
	}
	if (layout->flags & SL_PACKET_HAS_CONTEXT)
		take_context(in);
	if (layout->flags & SL_PACKET_HAS_COUNT)
		packet->number = take_var(in, LONGEST_VAR);
	return layout->kind;
}

static enum sl_packet_kind parse_ete_only(struct cursor *in, unsigned int header)
{
	if (!in->dialect->ete)
		return SL_PACKET_BAD;
	if (header == SL_ETE_TRANSACTION_START)
		return SL_PACKET_TRANSACTION_START;
	if (header == SL_ETE_TRANSACTION_COMMIT)
		return SL_PACKET_TRANSACTION_COMMIT;
	in->packet->number = take(in) & SL_ETM4_CONTEXT_EL;
	in->packet->value = take_bytes(in, 8);
	return SL_PACKET_INSTRUMENTATION;
}

/* Data trace, conditional-instruction trace and Function Return do not exist for A64. */
static enum sl_packet_kind parse(struct cursor *in, unsigned int header)
{
	switch (header) {
	case SL_ETM4_EXTENSION:
		return parse_extension(in);
	case SL_ETM4_TRACE_INFO:
		return parse_trace_info(in);
	case SL_ETM4_TIMESTAMP:
	case SL_ETM4_TIMESTAMP_CYCLES:
		return parse_timestamp(in, header);
	case SL_ETM4_TRACE_ON:
		return SL_PACKET_TRACE_ON;
	case SL_ETM4_EXCEPTION:
		return parse_exception(in);
	case SL_ETM4_EXCEPTION_RETURN:
		return in->dialect->ete ? SL_PACKET_BAD : SL_PACKET_EXCEPTION_RETURN;
	case SL_ETE_INSTRUMENTATION ... SL_ETE_TRANSACTION_COMMIT:
		return parse_ete_only(in, header);
	case SL_ETM4_CYCLES_2 ... SL_ETM4_DATA_SYNC - 1:
		return parse_cycles(in, header);
	case SL_ETM4_COMMIT:
		in->packet->number = take_var(in, LONGEST_VAR);
		return SL_PACKET_COMMIT;
	case SL_ETM4_CANCEL_1 ... SL_ETM4_CONDITIONAL - 1:
		return parse_cancel(in, header);
	case SL_ETM4_IGNORE:
		return SL_PACKET_IGNORE;
	case SL_ETM4_EVENT ... SL_ETM4_CONTEXT_SAME - 1:
		in->packet->number = header & 15;
		return SL_PACKET_EVENT;
	case SL_ETM4_ATOM_6 ... UINT8_MAX:
		in->packet->atoms = sl_etm4_atoms(header);
		return SL_PACKET_ATOMS;
	default:
		return parse_by_layout(in, header);
	}
}

static void remember(struct sl_parser *parser, const struct sl_packet *packet)
{
	if (packet->flags & SL_PACKET_HAS_ADDRESS) {
		parser->history[2] = parser->history[1];
		parser->history[1] = parser->history[0];
		parser->history[0] = packet->value;
	}
	if (packet->flags & SL_PACKET_HAS_CONTEXT)
		parser->narrow = !(packet->context & SL_ETM4_CONTEXT_64_BIT);
	if (packet->kind == SL_PACKET_TIMESTAMP)
		parser->time = packet->value;
	if (packet->kind == SL_PACKET_TRACE_INFO)
		*parser = (struct sl_parser){ .cycle_threshold = (uint32_t)packet->value };
}

void sl_packet_parse(const struct sl_dialect *dialect, struct sl_parser *parser,
		     const uint8_t *bytes, size_t size, struct sl_packet *packet)
{
	struct cursor in = { bytes, 1, size, false, dialect, parser, packet };

	*packet = (struct sl_packet){ 0 };
	packet->kind = (uint16_t)parse(&in, bytes[0]);
	packet->size = (uint32_t)in.at;
	if (in.at > size)
		*packet = (struct sl_packet){ .kind = SL_PACKET_INCOMPLETE };
	else if (in.bad || packet->kind == SL_PACKET_BAD)
		*packet = (struct sl_packet){ .kind = SL_PACKET_BAD, .size = 1 };
	else
		remember(parser, packet);
}
