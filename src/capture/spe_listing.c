/* A capture's SPE records and packets, a line to each. */
#include <inttypes.h>

#include "capture/spe_samples.h"

#define LARGEST_PACKET 10

/* Steps @stream past the next thing to list, and describes it. False if there is none. */
typedef bool describer(const struct sl_capture *capture, const struct sl_spe_piece *piece,
		       struct sl_spe_stream *stream, struct sl_buffer *line);

static bool describe_record(const struct sl_capture *capture, const struct sl_spe_piece *piece,
			    struct sl_spe_stream *stream, struct sl_buffer *line)
{
	struct sl_spe_record record;
	struct sl_sample sample;
	uint64_t frames[SL_SPE_SAMPLE_WORDS];

	if (!sl_spe_next_record(stream, &record))
		return false;
	sl_spe_make_sample(capture, piece, &record, &sample, frames);
	sl_buffer_printf(line, "SPE");
	SL_BITS_EACH(kind, record.kinds & ~SL_BIT(SL_SPE_END)) {
		sl_buffer_printf(line, " ");
		sl_spe_describe(line, kind, record.values[kind]);
	}
	if (sample.fields & PERF_SAMPLE_DATA_SRC)
		sl_buffer_printf(line, " data_source=%#" PRIx64, sample.data_source);
	sl_buffer_printf(line, " [%d/%d", sample.pid, sample.tid);
	if (sample.cpu != SL_NO_CPU)
		sl_buffer_printf(line, " cpu=%d", sample.cpu);
	if (capture->timed && sample.time < SL_END_OF_TIME - 1)
		sl_buffer_printf(line, " time=%" PRIu64, sample.time);
	sl_buffer_printf(line, "]");
	return true;
}

static bool describe_packet(const struct sl_capture *capture, const struct sl_spe_piece *piece,
			    struct sl_spe_stream *stream, struct sl_buffer *line)
{
	const struct sl_spe_packet packet = sl_spe_peek(stream);
	const size_t shown = SL_MIN(packet.size, LARGEST_PACKET);

	(void)capture;
	sl_buffer_printf(line, "%2d %8zx  ", piece->cpu, stream->at);
	for (size_t i = 0; i < shown; i++)
		sl_buffer_printf(line, "%02x", stream->bytes[stream->at + i]);
	sl_buffer_printf(line, "%-*s", (int)(2 * (LARGEST_PACKET - shown) + 2),
			 shown < packet.size ? "+" : "");
	sl_spe_describe(line, packet.kind, packet.value);
	stream->at += packet.size;
	return true;
}

static enum sl_status list(const struct sl_capture *capture, describer *describe,
			   sl_line_visitor *visit, void *user, struct sl_error *err)
{
	struct sl_buffer line = { 0 };
	enum sl_status status = SL_OK;

	SL_VEC_EACH(piece, &capture->spe.pieces) {
		struct sl_spe_stream stream = { piece->bytes.data, .size = piece->bytes.size };

		while (status == SL_OK && stream.at < stream.size &&
		       describe(capture, piece, &stream, &line)) {
			status = sl_buffer_check(&line, err);
			if (status == SL_OK)
				status = visit(user, line.data, err);
			line.size = 0;
		}
	}
	sl_buffer_free(&line);
	return status;
}

enum sl_status sl_spe_list_records(const struct sl_capture *capture, sl_line_visitor *visit,
				   void *user, struct sl_error *err)
{
	return list(capture, describe_record, visit, user, err);
}

enum sl_status sl_spe_list_packets(const struct sl_capture *capture, sl_line_visitor *visit,
				   void *user, struct sl_error *err)
{
	return list(capture, describe_packet, visit, user, err);
}
