#include "base/unpack.h"

#include <lzma.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/dynlib.h"

#define CHUNK		(64 * SL_KIB)
#define XZ_MEMORY_LIMIT (128 * SL_MIB)

#define XZ_CALLS(X) X(lzma_stream_decoder) X(lzma_code) X(lzma_end)
SL_DYNLIB(xz, XZ_CALLS)

enum sl_status sl_unpack_zstd(ZSTD_DStream *stream, const void *packed, size_t size,
			      struct sl_spool *plain, struct sl_error *err)
{
	char chunk[CHUNK];
	ZSTD_inBuffer in = { packed, size, 0 };
	ZSTD_outBuffer out;

	do {
		out = (ZSTD_outBuffer){ chunk, sizeof(chunk), 0 };
		if (ZSTD_isError(ZSTD_decompressStream(stream, &out, &in)))
			return SL_E_FORMAT;
		SL_TRY(sl_spool_add(plain, chunk, out.pos, err));
	} while (in.pos < in.size || out.pos == out.size);
	return SL_OK;
}

static enum sl_status from_zstd(const struct sl_file *packed, struct sl_spool *plain,
				struct sl_error *err)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	enum sl_status status;

	if (!stream)
		return sl_fail_memory(err);
	status = sl_unpack_zstd(stream, packed->data, packed->size, plain, err);
	ZSTD_freeDStream(stream);
	return status == SL_E_FORMAT ? SL_OK : status;
}

static enum sl_status from_gzip(const struct sl_file *packed, struct sl_spool *plain,
				struct sl_error *err)
{
	const int gzip_wrapper = 16;
	z_stream stream = { .next_in = packed->data };
	enum sl_status status = SL_OK;
	uint8_t chunk[CHUNK];
	int result = inflateInit2(&stream, MAX_WBITS + gzip_wrapper);

	while (result == Z_OK && status == SL_OK) {
		stream.avail_in = (uInt)SL_MIN(
			(size_t)(packed->data + packed->size - stream.next_in), SL_MIB);
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		result = inflate(&stream, Z_NO_FLUSH);
		status = sl_spool_add(plain, chunk, sizeof(chunk) - stream.avail_out, err);
		if (result == Z_STREAM_END)
			result = inflateReset(&stream);
	}
	inflateEnd(&stream);
	return result == Z_MEM_ERROR ? sl_fail_memory(err) : status;
}

static enum sl_status from_xz(const struct sl_file *packed, struct sl_spool *plain,
			      struct sl_error *err)
{
	lzma_stream stream = { .next_in = packed->data, .avail_in = packed->size };
	enum sl_status status = SL_OK;
	uint8_t chunk[CHUNK];
	lzma_ret result;
	struct xz xz;

	SL_TRY(xz_load(&xz, "liblzma.so.5", err));
	result = xz.lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, LZMA_CONCATENATED);
	while (result == LZMA_OK && status == SL_OK) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		result = xz.lzma_code(&stream, LZMA_FINISH);
		status = sl_spool_add(plain, chunk, sizeof(chunk) - stream.avail_out, err);
	}
	xz.lzma_end(&stream);
	return result == LZMA_MEM_ERROR ? sl_fail_memory(err) : status;
}

static const struct packing {
	const char *magic;
	enum sl_status (*unpack)(const struct sl_file *, struct sl_spool *, struct sl_error *);
} packings[] = {
	{ "\x28\xb5\x2f\xfd", from_zstd },
	{ "\x1f\x8b\x08", from_gzip },
	{ "\3757zXZ", from_xz },
};

static const struct packing *packing_of(const struct sl_file *file)
{
	for (size_t i = 0; i < SL_COUNT(packings); i++) {
		size_t size = strlen(packings[i].magic);

		if (file->size >= size && memcmp(file->data, packings[i].magic, size) == 0)
			return &packings[i];
	}
	return NULL;
}

enum sl_status sl_unpack(const struct sl_file *packed, struct sl_file *plain, struct sl_error *err)
{
	const struct packing *packing = packing_of(packed);
	struct sl_spool spool = { .limit = sl_unpack_limit(packed->size) };
	enum sl_status status;

	if (!packing)
		return sl_fail(err, SL_E_FORMAT, "the data is not packed with zstd, gzip or xz");
	status = packing->unpack(packed, &spool, err);
	if (status == SL_OK)
		status = sl_spool_map(&spool, plain, err);
	sl_spool_free(&spool);
	return status;
}

enum sl_status sl_unpack_in_place(struct sl_file *file, struct sl_error *err)
{
	struct sl_file plain;

	if (!packing_of(file))
		return SL_OK;
	SL_TRY(sl_unpack(file, &plain, err));
	sl_file_unmap(file);
	*file = plain;
	return SL_OK;
}
