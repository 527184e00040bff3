/* Follows trace through a small program, in every way that the decoder has. All must agree. */
#include "decode/decoder.h"
#include "fuzz.h"

#define SLICE 96

/* clang-format off */
static const uint32_t program[] = {
	0xd503201f, 0x54ffffe1, 0x94000003, 0xb4000080, /* nop; b.ne -4; bl +12; cbz x0, +16 */
	0xd61f0000, 0xd5033fdf, 0xd65f03c0, 0x17fffff9, /* br x0; isb; ret; b -28 */
	0xd63f0000, 0xd503207f, 0x36000040, 0xd69f03e0, /* blr x0; wfi; tbz w0, 0, +8; eret */
	0xd5233060, 0xd4000001, 0x54fffe40, 0xd503201f, /* tstart x0; svc 0; b.eq -56; nop */
};
/* clang-format on */

/* The program is at nearly every address. Here and there its bytes are missing, or all is. */
static void find_code(void *user, uint64_t space, uint64_t address, struct sl_code_region *region)
{
	uint64_t page = address >> 12 & 0xff;

	(void)user, (void)space;
	if (page != 0xff)
		*region = (struct sl_code_region){
			.address = address - address % sizeof(program),
			.size = sizeof(program),
			.bytes = page == 0xfe ? NULL : (const uint8_t *)program,
			.image = program,
		};
}

/* Each thread has a space, until the next few timestamps. */
static void find_space(void *user, const struct sl_trace_context *context,
		       struct sl_code_space *space)
{
	(void)user;
	*space = (struct sl_code_space){ context->id % 4, context->time & ~UINT64_C(0xff),
					 context->time | 0xff };
}

static enum sl_status add_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				 size_t count)
{
	(void)stream;
	for (size_t i = 0; i < count; i++)
		*(uint64_t *)user += ranges[i].instructions;
	return SL_OK;
}

static enum sl_status check_event(void *user, const struct sl_trace_event *event)
{
	(void)user;
	require(event->kind != SL_TRACE_GAP || event->number < SL_GAP_CAUSES, "a gap has a cause");
	return SL_OK;
}

static enum sl_status check_packet(void *user, uint32_t stream, uint64_t offset,
				   const uint8_t *bytes, size_t size, const char *text)
{
	(void)user, (void)stream, (void)offset, (void)bytes;
	require(size <= SL_PACKET_MAX, "a packet is short");
	return *text ? SL_OK : SL_E_MEMORY;
}

static struct sl_trace_source choose_source(uint8_t choice, uint32_t trace_id)
{
	bool ete = choice & 1, return_stack = choice & 2, speculates = choice & 4,
	     has_extras = choice & 8; /* Cycle counts and Q packets. */

	return (struct sl_trace_source){
		.protocol = ete ? SL_PROTOCOL_ETE : SL_PROTOCOL_ETM4,
		.trace_id = trace_id,
		.config = 0x840 | (return_stack ? 0x1000 : 0) | (has_extras ? 0x6090 : 0),
		.idr0 = (speculates ? 0x08000ea1 : 0x280002a1) | (has_extras ? 0x418000 : 0),
		.idr1 = ete ? 0x4100fff0 : 0x4100f440,
		.idr2 = has_extras ? 0x90001088 : 0x10000088,
		.idr8 = speculates ? 32 : 0,
		.devarch = ete ? 0x47735a13 : 0,
	};
}

/* It feeds the decoder, as a whole run would hand 32-bit code to OpenCSD, which is not ours. */
static enum sl_status decode(const struct sl_decoder_options *options, struct sl_trace_piece piece,
			     size_t step, struct trial *trial)
{
	const uint8_t *end = trial->input.data + trial->input.size;
	const struct sl_trace_counts *counts;
	enum sl_status status = SL_OK;
	struct sl_decoder *decoder;

	SL_TRY(sl_decoder_new(options, &decoder, &trial->err));
	decoder->least_task = decoder->largest_task = options->threads ? SLICE : step;
	for (const uint8_t *at = trial->input.data; at < end && status == SL_OK; at += piece.size) {
		piece.data = at;
		piece.size = SL_MIN(step, (size_t)(end - at));
		status = sl_decoder_feed(decoder, &piece, 1, sizeof(piece), &trial->err);
		piece.continues = true;
	}
	if (status == SL_OK)
		status = sl_decoder_finish(decoder, &trial->err);
	if (status == SL_OK)
		status = sl_decoder_counts(decoder, &counts, &trial->err);
	if (status == SL_OK)
		trial->found = sl_decoder_account(decoder)->total->instructions;
	sl_decoder_free(decoder);
	return status;
}

enum sl_status decode_every_way(struct trial *trial, enum sl_framing framing)
{
	const size_t size = trial->input.size, odd_step = 1 + size % 127;
	const uint8_t choice = size ? trial->input.data[size - 1] : 0;
	const struct sl_trace_source sources[] = { choose_source(choice, 0x10),
						   choose_source(choice >> 4, 0x12) };
	const struct sl_trace_piece piece = { .framing = framing };
	uint64_t walked = 0;
	struct sl_decoder_options listing = { .size = sizeof(listing),
					      .sources = sources,
					      .source_count = SL_COUNT(sources),
					      .source_size = sizeof(*sources),
					      .user = &walked,
					      .find_space = find_space,
					      .find_code = find_code },
				  walking = listing, counting = listing;

	listing.on_packet = check_packet;
	walking.on_ranges = add_ranges;
	walking.on_event = check_event;
	counting.count_edges = size % 2;
	counting.threads = size % 3 ? 0 : 2;
	if (size % 5 == 0)
		SL_TRY(decode(&listing, piece, odd_step, trial));
	SL_TRY(decode(&walking, piece, size % 7 ? size : odd_step, trial));
	SL_TRY(decode(&counting, piece, size, trial));
	require(walked == trial->found, "the path has as many instructions as the counts");
	return SL_OK;
}
