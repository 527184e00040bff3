/* A bare dump of SPE records. The harness of perf.data covers their headers. */
#include "arch/spe_shapes.h"
#include "fuzz.h"

static enum sl_status list_packets(struct sl_file input, struct sl_error *err)
{
	struct sl_spe_stream stream = { input.data, .size = input.size };
	struct sl_buffer text = { 0 };
	enum sl_status status;

	while (stream.at < stream.size) {
		const struct sl_spe_packet packet = sl_spe_peek(&stream);

		require(packet.size && packet.size <= stream.size - stream.at,
			"a packet lies inside its stream");
		text.size = 0;
		sl_spe_describe(&text, packet.kind, packet.value);
		stream.at += packet.size;
	}
	status = sl_buffer_check(&text, err);
	sl_buffer_free(&text);
	return status;
}

/* The sample index counts on this. */
static void read_each_record_alone(struct sl_file input)
{
	struct sl_spe_stream stream = { input.data, .size = input.size };
	struct sl_spe_record record, again;

	for (size_t start = 0; sl_spe_next_record(&stream, &record); start = stream.at) {
		struct sl_spe_stream alone = { input.data, start, .size = stream.at };

		require(sl_spe_next_record(&alone, &again) && alone.at == stream.at &&
				again.kinds == record.kinds,
			"a record reads the same without what follows it");
	}
}

static void read_by_shapes(struct sl_file input)
{
	struct sl_spe_stream slow = { input.data, .size = input.size }, fast = slow;
	struct sl_spe_shapes shapes = { 0 };
	struct sl_spe_record wanted, got;

	sl_spe_shapes_learn(&shapes, slow);
	while (sl_spe_next_record(&slow, &wanted)) {
		require(sl_spe_next_shaped(&shapes, &fast, UINT32_MAX, &got) &&
				fast.at == slow.at && got.kinds == wanted.kinds,
			"a shape finds the record that its packets make");
		for (enum sl_spe_kind kind = SL_SPE_PC; kind <= SL_SPE_END; kind++)
			require(sl_spe_value(&got, kind) == sl_spe_value(&wanted, kind),
				"a shape gives the values of the packets");
	}
}

enum sl_status fuzz_spe(struct trial *trial)
{
	read_each_record_alone(trial->input);
	read_by_shapes(trial->input);
	SL_TRY(list_packets(trial->input, &trial->err));
	return read_as_dump(trial, "spe");
}
