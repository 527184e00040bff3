/* The bytes are written from the ETMv4 architecture's tables. */
#include <sightline/decode.h>

#include "support/test.h"

struct listing {
	struct sl_trace_packet packets[16];
	size_t count;
};

static enum sl_status keep(void *user, const struct sl_trace_packet *packet)
{
	struct listing *listing = user;

	assert_true(listing->count < 16);
	listing->packets[listing->count++] = *packet;
	return SL_OK;
}

TEST(packets_are_listed_with_their_fields)
{
	static const struct sl_trace_source source = { .trace_id = 0x10, .idr2 = 0x488 };
	static const uint8_t trace[] = {
		0x55, 0x55, /* Not yet in sync. */
		0,    0,    0,	  0,	0,    0,    0,	  0,	0, 0, 0, 0x80, /* A-sync */
		0x01, 0x00,						       /* Trace info */
		0x82, 0x00, 0x08, 0x40, 0x00, 0xb1, 0x39, 0x30, 0, 0, /* Address and context */
		0xf9,						      /* Atoms: E, N, N */
		0x95, 0x05,					      /* A short address */
		0x02, 0xac, 0x02,				      /* A timestamp */
	};
	struct listing listing = { 0 };
	const struct sl_trace_packet *packets = listing.packets;
	const struct sl_decoder_options options = { .size = sizeof(options),
						    .sources = &source,
						    .source_count = 1,
						    .source_size = sizeof(source),
						    .user = &listing,
						    .on_packet_fields = keep };
	const struct sl_trace_piece piece = { trace, sizeof(trace), .framing = SL_FRAMING_NONE };
	struct sl_decoder *decoder = NULL;

	assert_ok(sl_decoder_new(&options, &decoder, &test_error));
	assert_ok(sl_decoder_run(decoder, &piece, 1, sizeof(piece), &test_error));
	sl_decoder_free(decoder);

	assert_int_equal(listing.count, 7);
	assert_true(packets[0].kind == SL_PACKET_SKIPPED && packets[0].value == 2);
	assert_true(packets[1].kind == SL_PACKET_ASYNC && packets[1].offset == 2);
	assert_int_equal(packets[2].kind, SL_PACKET_TRACE_INFO);
	assert_int_equal(packets[3].flags, SL_PACKET_HAS_ADDRESS | SL_PACKET_HAS_CONTEXT);
	assert_true(packets[3].value == 0x401000 && packets[3].size == 10);
	assert_true(packets[3].level == 1 && packets[3].aarch64 && !packets[3].secure);
	assert_true(packets[3].has_id && packets[3].id == 12345 && !packets[3].has_vmid);
	assert_true(packets[4].kind == SL_PACKET_ATOMS && packets[4].atom_count == 3 &&
		    packets[4].atoms == 1);
	assert_true(packets[5].kind == SL_PACKET_ADDRESS && packets[5].value == 0x401014);
	assert_true(packets[6].kind == SL_PACKET_TIMESTAMP && packets[6].value == 300);
}
