/* Follows trace through a small program. The path and the counts must agree. */
#include "base/bits.h"
#include "fuzz.h"

/* nop; b.ne -4; bl +12; cbz x0, +16; br x0; isb; ret; b -28. It is at every address. */
static const uint32_t program[] = { 0xd503201f, 0x54ffffe1, 0x94000003, 0xb4000080,
				    0xd61f0000, 0xd5033fdf, 0xd65f03c0, 0x17fffff9 };

static void find_code(void *user, uint64_t space, uint64_t address, struct sl_code_region *region)
{
	(void)user, (void)space;
	*region = (struct sl_code_region){ .address = address - address % sizeof(program),
					   .size = sizeof(program),
					   .bytes = (const uint8_t *)program,
					   .image = program };
}

static enum sl_status add_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				 size_t count)
{
	(void)stream;
	for (size_t i = 0; i < count; i++)
		*(uint64_t *)user += ranges[i].instructions;
	return SL_OK;
}

static struct sl_trace_source choose_source(uint8_t choice, uint32_t trace_id)
{
	bool ete = choice & 1, return_stack = choice & 2, speculates = choice & 4;

	return (struct sl_trace_source){ .protocol = ete ? SL_PROTOCOL_ETE : SL_PROTOCOL_ETM4,
					 .trace_id = trace_id,
					 .config = return_stack ? 0x1840 : 0x840,
					 .idr0 = speculates ? 0x08018ea1 : 0x280002a1,
					 .idr1 = ete ? 0x4100fff0 : 0x4100f440,
					 .idr2 = 0x10000088,
					 .idr8 = speculates ? 32 : 0,
					 .devarch = ete ? 0x47735a13 : 0 };
}

/* It feeds the decoder, as a whole run would hand 32-bit code to OpenCSD, which is not ours. */
static enum sl_status decode(const struct sl_decoder_options *options,
			     const struct sl_trace_piece *piece, struct trial *trial)
{
	const struct sl_trace_counts *counts;
	struct sl_decoder *decoder;
	enum sl_status status;

	SL_TRY(sl_decoder_new(options, &decoder, &trial->err));
	status = sl_decoder_feed(decoder, piece, 1, sizeof(*piece), &trial->err);
	if (status == SL_OK)
		status = sl_decoder_finish(decoder, &trial->err);
	if (status == SL_OK)
		status = sl_decoder_counts(decoder, &counts, &trial->err);
	if (status == SL_OK)
		trial->found = sl_decoder_account(decoder)->total->instructions;
	sl_decoder_free(decoder);
	return status;
}

enum sl_status decode_both_ways(struct trial *trial, enum sl_framing framing)
{
	struct sl_trace_piece piece = { trial->input.data, trial->input.size, .framing = framing };
	uint8_t choice = piece.size ? trial->input.data[piece.size - 1] : 0;
	struct sl_trace_source sources[] = { choose_source(choice, 0x10),
					     choose_source(choice >> 3, 0x12) };
	uint64_t walked = 0;
	struct sl_decoder_options options = { .size = sizeof(options),
					      .sources = sources,
					      .source_count = SL_COUNT(sources),
					      .source_size = sizeof(*sources),
					      .user = &walked,
					      .find_code = find_code,
					      .on_ranges = add_ranges };

	SL_TRY(decode(&options, &piece, trial));
	options.on_ranges = NULL;
	options.count_edges = true;
	SL_TRY(decode(&options, &piece, trial));
	require(walked == trial->found, "the path has as many instructions as the counts");
	return SL_OK;
}
