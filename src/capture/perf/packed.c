/* The records that "perf record -z" packs with zstd. They become a segment of their own. */
#include "base/unpack.h"
#include "capture/perf/reader.h"

enum sl_status sl_perf_unpack(struct sl_perf_reader *reader, struct sl_perf_record *record,
			      struct sl_error *err)
{
	struct sl_perf_unpacker *unpacker = &reader->unpacker;
	struct sl_capture *capture = reader->capture;
	const uint64_t size_before = unpacker->plain.size;
	struct sl_scanner packed = record->body;
	enum sl_status status;

	if (record->type == SL_RECORD_COMPRESSED2)
		packed = sl_take_part(&record->body, sl_take64(&record->body));
	if (!unpacker->stream)
		unpacker->stream = ZSTD_createDStream();
	if (!unpacker->stream)
		return sl_fail_memory(err);
	reader->simpleperf_packed = reader->from_simpleperf;
	unpacker->plain.limit = size_before + sl_capture_room_to_unpack(capture);
	status = sl_unpack_zstd(unpacker->stream, packed.at, packed.left, &unpacker->plain, err);
	capture->unpacked_size += unpacker->plain.size - size_before;
	if (status != SL_E_FORMAT)
		return status;
	capture->losses.damaged += record->size;
	ZSTD_DCtx_reset(unpacker->stream, ZSTD_reset_session_only);
	return SL_OK;
}

enum sl_status sl_perf_map_unpacked(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_perf_unpacker *unpacker = &reader->unpacker;
	struct sl_perf_segment plain = { .may_end_early = true, .unpacked = true };
	int fd;

	if (!unpacker->plain.size)
		return SL_OK;
	SL_TRY(sl_spool_flush(&unpacker->plain, &fd, err));
	SL_TRY(sl_capture_follow(reader->capture, fd, &unpacker->mapping, &plain.bytes, err));
	return sl_perf_set_segment(reader, &unpacker->segment, plain, err);
}

void sl_perf_unpacker_free(struct sl_perf_unpacker *unpacker)
{
	ZSTD_freeDStream(unpacker->stream);
	sl_spool_free(&unpacker->plain);
	*unpacker = (struct sl_perf_unpacker){ 0 };
}
