/* A bare dump of an SPE buffer, whose core and code are described by options. */
#include <strings.h>

#include "base/parse.h"
#include "capture/formats.h"
#include "capture/snapshot/bare.h"
#include "capture/spe_samples.h"

#define MIDR_SETTING "MIDR_EL1="

static enum sl_status read_midr(const struct sl_read_options *options, uint64_t *midr,
				struct sl_error *err)
{
	SL_VEC_EACH(setting, &options->registers) {
		if (strncasecmp(*setting, MIDR_SETTING, strlen(MIDR_SETTING)) != 0)
			return sl_fail(err, SL_E_INVALID,
				       "decoding SPE does not use '%s'; give " MIDR_SETTING "VALUE",
				       *setting);
		SL_TRY(sl_parse_number(*setting + strlen(MIDR_SETTING), midr, err));
	}
	return SL_OK;
}

static enum sl_status open_raw_spe(struct sl_capture *capture,
				   const struct sl_read_options *options, struct sl_error *err)
{
	struct sl_spe_piece piece = { capture->file, .cpu = SL_NO_CPU, .tid = SL_NO_THREAD };
	uint64_t midr = 0;

	SL_TRY(read_midr(options, &midr, err));
	piece.midr = (uint32_t)midr;
	SL_TRY(sl_bare_open_dump(capture, options, err));
	SL_TRY(sl_spe_add_events(capture, SIZE_MAX, 1, err));
	SL_TRY(sl_spe_add_piece(capture, piece, err));
	return sl_spe_index(capture, err);
}

static bool recognises(const struct sl_capture *capture, const struct sl_read_options *options)
{
	(void)capture;
	return options->raw && strcasecmp(options->raw, "spe") == 0;
}

const struct sl_capture_format sl_raw_spe_format = {
	.name = "bare dump",
	.recognises = recognises,
	.open = open_raw_spe,
	.read_sample = sl_spe_read_sample,
	.skip_sample = sl_spe_skip_sample,
};
